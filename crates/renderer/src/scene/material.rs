//! What surfaces are made of.

use glam::{Vec3, vec2, vec3};

use super::noise::{ramp, smooth, tile};

pub const GAMMA: f32 = 2.2;

/// A colour as a paint program shows it, in linear light.
pub fn colour(hex: u32) -> Vec3 {
    let [_, red, green, blue] = hex.to_be_bytes();
    (vec3(red.into(), green.into(), blue.into()) / 255.0).powf(GAMMA)
}

#[derive(Clone, Copy)]
pub enum Pattern {
    Mottled,
    /// Turns to sand at the water's edge.
    Shore,
    Shingles,
    Masonry,
}

#[derive(Clone, Copy)]
pub struct Material {
    pub albedo: Vec3,
    pub emission: Vec3,
    /// The strength of highlights, from 0 to 1.
    pub gloss: f32,
    pub pattern: Pattern,
}

impl Material {
    pub fn matte(hex: u32) -> Self {
        Self { albedo: colour(hex), emission: Vec3::ZERO, gloss: 0.05, pattern: Pattern::Mottled }
    }

    pub fn patterned(hex: u32, pattern: Pattern) -> Self {
        Self { pattern, gloss: 0.2, ..Self::matte(hex) }
    }

    pub fn lit_glass() -> Self {
        Self { emission: colour(0xffcf70), gloss: 0.8, ..Self::matte(0x3c5468) }
    }

    pub fn albedo_at(&self, point: Vec3) -> Vec3 {
        let along = point.x + point.y;
        let mottle = 0.9 + 0.2 * smooth(vec2(point.x + point.z, point.y - point.z) * 2.5);
        match self.pattern {
            Pattern::Mottled => self.albedo * mottle,
            Pattern::Shore => colour(0xc2b08a).lerp(self.albedo, ramp(0.08, 0.16, point.z * mottle)) * mottle,
            Pattern::Shingles => self.albedo * courses(point.x / 0.34, point.z / 0.24),
            Pattern::Masonry => self.albedo * courses(along / 0.42, point.z / 0.22),
        }
    }
}

/// The shade of staggered blocks with dark joints.
fn courses(along: f32, up: f32) -> f32 {
    let block = vec2(along + 0.5 * up.floor(), up);
    let within = block - block.floor();
    if within.x < 0.08 || within.y < 0.16 { 0.55 } else { 0.8 + 0.35 * tile(block) }
}
