//! The four scenes as recorded inputs of the shader, and the nine data sets that they combine into.

use glam::{UVec2, uvec2};
use rayon::prelude::*;
use turaco_core::Rows;

use crate::scene::noise::chance;
use crate::scene::{Clock, INPUTS, Scene, View};

/// The screen whose pixels are recorded.
const SCREEN: UVec2 = uvec2(600, 400);
const FRAMES: u32 = 120;
/// The part of the screen's pixels that only ever tests.
const TEST_SHARE: f32 = 0.2;
/// The shader's twilight lasts 0.18 degrees, so a frame must fall this close to sunset or sunrise to meet it.
const TWILIGHT: f32 = 0.09;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    Day,
    Night,
}

impl Time {
    /// Frames are evenly spaced. A night starts at sunset, and runs through sunrise at frame 100 into the morning.
    fn clock(self, frame: u32) -> Clock {
        Clock(match self {
            Self::Day => 190.0 + 160.0 * frame as f32 / (FRAMES - 1) as f32,
            Self::Night => TWILIGHT + (180.0 - 2.0 * TWILIGHT) * frame as f32 / 100.0,
        })
    }

    /// The moment of the pictures, which lies between two recorded frames.
    pub fn pose(self) -> Clock {
        Clock(match self {
            Self::Day => 305.0,
            Self::Night => 130.0,
        })
    }
}

pub const SCENES: [(View, Time); 4] =
    [(View::Front, Time::Day), (View::Front, Time::Night), (View::Top, Time::Day), (View::Top, Time::Night)];

#[derive(Clone, Copy, PartialEq)]
pub struct DataSet {
    pub name: &'static str,
    /// Indices into [`SCENES`].
    scenes: &'static [usize],
}

pub const FRONT_DAY: DataSet = DataSet { name: "front-day", scenes: &[0] };
pub const ALL: DataSet = DataSet { name: "all", scenes: &[0, 1, 2, 3] };
/// The first four are the scenes themselves.
pub const DATA_SETS: [DataSet; 9] = [
    FRONT_DAY,
    DataSet { name: "front-night", scenes: &[1] },
    DataSet { name: "top-day", scenes: &[2] },
    DataSet { name: "top-night", scenes: &[3] },
    DataSet { name: "front", scenes: &[0, 1] },
    DataSet { name: "top", scenes: &[2, 3] },
    DataSet { name: "day", scenes: &[0, 2] },
    DataSet { name: "night", scenes: &[1, 3] },
    ALL,
];

#[derive(Clone, Copy, PartialEq)]
pub enum Split {
    Training,
    Test,
}

impl Split {
    /// A pixel is on the same side in every frame and scene.
    fn of(pixel: UVec2) -> Self {
        if chance(&pixel.to_array()) < TEST_SHARE { Self::Test } else { Self::Training }
    }
}

/// The rows of each scene, on one side of the split.
pub struct Recording(Vec<Rows>);

impl Recording {
    /// Takes as many random pixels from each frame, leaving out the sky.
    pub fn new(scene: &Scene, split: Split, pixels_per_frame: usize) -> Self {
        let record = |(index, (view, time)): (u32, (View, Time))| {
            let frames = (0..FRAMES).into_par_iter().flat_map_iter(|frame| {
                let (clock, points) = (time.clock(frame), pixels(split, index * FRAMES + frame));
                let points = points.map(|pixel| (pixel.as_vec2() + 0.5) / SCREEN.as_vec2());
                let fragments = points.filter_map(move |point| scene.pixel(view, clock, point).frontmost());
                fragments.take(pixels_per_frame).flat_map(move |fragment| fragment.inputs(clock))
            });
            Rows::from_values(frames.collect(), INPUTS)
        };
        Self((0..).zip(SCENES).map(record).collect())
    }

    pub fn rows(&self, set: DataSet) -> Rows {
        Rows::from_values(set.scenes.iter().flat_map(|&scene| self.0[scene].values()).copied().collect(), INPUTS)
    }
}

/// One side's pixels, each once, in an order that scatters them over the screen.
fn pixels(split: Split, seed: u32) -> impl Iterator<Item = UVec2> {
    // A stride that shares no factor with the count visits every pixel.
    const STRIDE: u64 = 148_331;
    let count = u64::from(SCREEN.element_product());
    let start = (chance(&[seed]) * count as f32) as u64;
    let indices = (0..count).map(move |step| ((start + step * STRIDE) % count) as u32);
    indices.map(|index| uvec2(index % SCREEN.x, index / SCREEN.x)).filter(move |&pixel| Split::of(pixel) == split)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn training_and_test_pixels_are_disjoint_and_cover_the_screen() {
        let training: HashSet<UVec2> = pixels(Split::Training, 1).collect();
        let test: HashSet<UVec2> = pixels(Split::Test, 2).collect();
        assert!(training.is_disjoint(&test));
        assert_eq!(training.len() + test.len(), 240_000);
        assert!((46_000..50_000).contains(&test.len()));
    }

    #[test]
    fn no_recorded_frame_is_pictured() {
        for time in [Time::Day, Time::Night] {
            assert!((0..FRAMES).all(|frame| (time.clock(frame).0 - time.pose().0).abs() > 0.3));
        }
    }

    #[test]
    fn the_papers_nine_paths_occur_and_twilight_is_rare() {
        let rows = Recording::new(&Scene::new(), Split::Training, 100).rows(ALL);
        let paths = crate::study::shader().unwrap().route(&rows);
        let mut names: Vec<&str> = paths.distinct.iter().map(|path| path.as_str()).collect();
        names.sort_unstable();
        assert_eq!(names, crate::study::PATHS.map(|path| path.name));
        let twilight = (0..rows.len()).filter(|&row| paths.get(row).unwrap().as_str().starts_with("lrrl"));
        assert_eq!(twilight.count() * FRAMES as usize, rows.len(), "two frames in each of two nights");
    }
}
