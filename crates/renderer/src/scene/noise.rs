//! Randomness that is a function of its arguments, so that a pixel never depends on the order of threads.

use glam::{Vec2, Vec3, vec3};

/// Uniform on [0, 1).
pub fn chance(keys: &[u32]) -> f32 {
    let bits = keys.iter().fold(0x9e37_79b9_u32, |state, key| {
        let state = (state ^ key).wrapping_mul(0x7feb_352d);
        let state = (state ^ (state >> 15)).wrapping_mul(0x846c_a68b);
        state ^ (state >> 16)
    });
    (bits >> 8) as f32 / (1 << 24) as f32
}

/// Uniform on the cube from −1 to 1.
pub fn scatter(seed: u32) -> Vec3 {
    vec3(chance(&[seed, 0]), chance(&[seed, 1]), chance(&[seed, 2])) * 2.0 - 1.0
}

/// One value in [0, 1) for each unit square.
pub fn tile(point: Vec2) -> f32 {
    chance(&point.floor().as_ivec2().as_uvec2().to_array())
}

/// Smooth, between 0 and 1, with features about one unit wide.
pub fn smooth(point: Vec2) -> f32 {
    let blend = (point - point.floor()).map(|t| ramp(0.0, 1.0, t));
    let row = |point: Vec2| tile(point) + (tile(point + Vec2::X) - tile(point)) * blend.x;
    row(point) + (row(point + Vec2::Y) - row(point)) * blend.y
}

/// Eases from 0 at `from` to 1 at `to`.
pub fn ramp(from: f32, to: f32, value: f32) -> f32 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}
