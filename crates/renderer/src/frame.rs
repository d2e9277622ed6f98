//! A whole frame: every call of the shader, and the picture that their results make.

use glam::{Vec3, Vec4, Vec4Swizzles, vec2};
use rayon::prelude::*;
use turaco_core::Rows;

use crate::picture::Picture;
use crate::scene::{ASPECT, Clock, GAMMA, INPUTS, Pixel, Scene, View};

pub struct Frame {
    width: usize,
    pixels: Vec<Pixel>,
    /// One row for each fragment: the surface, its mirror image and the smoke of each pixel in turn.
    pub inputs: Rows,
}

impl Frame {
    pub fn trace(scene: &Scene, view: View, clock: Clock, width: usize) -> Self {
        let size = vec2(width as f32, (width as f32 / ASPECT).round());
        let centre = |index: usize| (vec2((index % width) as f32, (index / width) as f32) + 0.5) / size;
        let indices = (0..size.element_product() as usize).into_par_iter();
        let pixels: Vec<Pixel> = indices.map(|index| scene.pixel(view, clock, centre(index))).collect();
        let fragments = pixels.iter().flat_map(Pixel::layers).flatten();
        let inputs = Rows::from_values(fragments.flat_map(|fragment| fragment.inputs(clock)).collect(), INPUTS);
        Self { width, pixels, inputs }
    }

    /// Which pixels the shader has a part in: all but the bare sky.
    pub fn shaded(&self) -> Vec<bool> {
        self.pixels.iter().map(|pixel| pixel.frontmost().is_some()).collect()
    }

    /// Red where the frontmost fragment's row is `chosen`, and black elsewhere.
    pub fn mask(&self, chosen: impl Fn(usize) -> bool) -> Picture {
        let mut rows = 0;
        let paint = |pixel: &Pixel| {
            let first = rows;
            rows += pixel.layers().iter().flatten().count();
            let frontmost = if pixel.smoke.is_some() { Some(rows - 1) } else { pixel.surface.map(|_| first) };
            if frontmost.is_some_and(&chosen) { Vec3::X } else { Vec3::ZERO }
        };
        Picture { width: self.width, pixels: self.pixels.iter().map(paint).collect() }
    }

    /// Blends the shader's outputs, one row for each row of `inputs`, and corrects for gamma.
    pub fn compose(&self, outputs: &Rows) -> Picture {
        // Each row is a colour and its alpha, then a highlight and its strength.
        let mut colours = outputs.iter().map(|row| {
            let [base, shine] = [0, 4].map(|start| Vec4::from_array(std::array::from_fn(|i| row[start + i] as f32)));
            (base.xyz() + shine.xyz() * shine.w).extend(base.w.clamp(0.0, 1.0))
        });
        let blend = |pixel: &Pixel| {
            let [surface, mirrored, smoke] =
                pixel.layers().map(|fragment| fragment.map(|_| colours.next().expect("a row for each fragment")));
            let mirrored = mirrored.map_or(pixel.sky, Vec4::xyz);
            let behind = surface.map_or(pixel.sky, |surface| surface.xyz().lerp(mirrored, pixel.reflectance));
            let linear = smoke.map_or(behind, |smoke| behind.lerp(smoke.xyz(), smoke.w));
            linear.clamp(Vec3::ZERO, Vec3::ONE).powf(GAMMA.recip())
        };
        Picture { width: self.width, pixels: self.pixels.iter().map(blend).collect() }
    }
}

/// Rows that a surrogate did not answer show as black.
pub fn blacken_gaps(mut outputs: Rows) -> Rows {
    outputs.values_mut().iter_mut().filter(|value| !value.is_finite()).for_each(|value| *value = 0.0);
    outputs
}
