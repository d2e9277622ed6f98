//! Pictures as the screen shows them, and how far two of them differ.

use std::path::Path;

use anyhow::Result;
use glam::Vec3;

/// How much a difference image is brightened.
pub const GAIN: f32 = 8.0;

/// Pictures are held in f32, so any that are closer than this in decibels differ only by rounding.
pub const GREATEST_PSNR: f64 = 120.0;

/// Display values from 0 to 1, row by row.
#[derive(Clone)]
pub struct Picture {
    pub width: usize,
    pub pixels: Vec<Vec3>,
}

impl Picture {
    fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// The absolute difference, magnified so that it can be seen.
    pub fn difference(&self, other: &Self, gain: f32) -> Self {
        let pixels = self.pixels.iter().zip(&other.pixels).map(|(a, b)| ((a - b).abs() * gain).min(Vec3::ONE));
        Self { width: self.width, pixels: pixels.collect() }
    }

    /// The peak signal-to-noise ratio in decibels, before rounding to bytes, over the pixels that `counted` marks.
    pub fn psnr(&self, other: &Self, counted: &[bool]) -> f64 {
        let pairs = self.pixels.iter().zip(&other.pixels).zip(counted).filter(|(_, counted)| **counted);
        let squares: Vec<f64> = pairs.map(|((a, b), _)| f64::from(a.distance_squared(*b)) / 3.0).collect();
        (-10.0 * (squares.iter().sum::<f64>() / squares.len() as f64).log10()).clamp(0.0, GREATEST_PSNR)
    }

    /// Half as wide and high, which also smooths the edges.
    pub fn halved(&self) -> Self {
        let width = self.width / 2;
        let mean = |index: usize| {
            let corner = 2 * (index / width * self.width + index % width);
            [0, 1, self.width, self.width + 1].iter().map(|offset| self.pixels[corner + offset]).sum::<Vec3>() / 4.0
        };
        Self { width, pixels: (0..width * (self.height() / 2)).map(mean).collect() }
    }

    /// Pictures of one size, in rows of `columns`, with white lines between them.
    pub fn grid(panels: &[Self], columns: usize) -> Self {
        const GAP: usize = 4;
        let (across, down) = (panels[0].width + GAP, panels[0].height() + GAP);
        let (width, height) = (columns * across - GAP, panels.len().div_ceil(columns) * down - GAP);
        let mut pixels = vec![Vec3::ONE; width * height];
        for (index, panel) in panels.iter().enumerate() {
            for (y, row) in panel.pixels.chunks(panel.width).enumerate() {
                let start = (index / columns * down + y) * width + index % columns * across;
                pixels[start..start + row.len()].copy_from_slice(row);
            }
        }
        Self { width, pixels }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        let bytes: Vec<u8> =
            self.pixels.iter().flat_map(|pixel| (pixel * 255.0).round().as_u8vec3().to_array()).collect();
        Ok(turaco_core::file::write_bytes(path, &turaco_workflow::report::png(self.width, &bytes))?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn grey(levels: &[f32]) -> Picture {
        Picture { width: 2, pixels: levels.iter().map(|&level| Vec3::splat(level)).collect() }
    }

    #[test]
    fn an_error_of_a_hundredth_is_40_decibels_and_uncounted_pixels_do_not_dilute_it() {
        let psnr = grey(&[0.5, 0.5, 0.5, 0.5]).psnr(&grey(&[0.51, 0.49, 0.5, 0.5]), &[true, true, false, false]);
        assert!((psnr - 40.0).abs() < 1e-3, "{psnr}");
    }

    #[test]
    fn halving_takes_means() {
        assert_eq!(grey(&[0.0, 1.0, 0.5, 0.5]).halved().pixels, [Vec3::splat(0.5)]);
    }
}
