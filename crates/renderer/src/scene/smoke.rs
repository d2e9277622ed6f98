//! The chimney's plume: soft balls that rise, swell and fade.

use glam::{Vec3, vec3};

use super::bvh::Ray;
use super::house::CHIMNEY_TOP;
use super::noise::{ramp, scatter};
use super::sky::Clock;

const PUFFS: u32 = 26;

pub struct Plume {
    pub point: Vec3,
    pub normal: Vec3,
    pub opacity: f32,
}

/// All the smoke along a ray up to `reach`, as one layer.
pub fn along(ray: Ray, reach: f32, clock: Clock) -> Option<Plume> {
    let (mut clear, mut point, mut normal) = (1.0, Vec3::ZERO, Vec3::ZERO);
    for puff in 0..PUFFS {
        let age = (puff as f32 / PUFFS as f32 + clock.0 * 0.013).fract();
        let drift = vec3(5.5 * age * age + 0.6 * age, 1.2 * age, 3.6 * age - 1.1 * age * age);
        let (centre, radius) = (CHIMNEY_TOP + drift + scatter(puff) * 0.6 * age, 0.26 + 0.9 * age);
        let distance = (centre - ray.origin).dot(ray.direction);
        let offset = (ray.at(distance) - centre) / radius;
        let depth = 1.0 - offset.length_squared();
        if depth > 0.0 && distance < reach {
            let cover = clear * 0.62 * ramp(0.0, 0.6, depth) * ramp(1.05, 0.15, age);
            let outward = offset - ray.direction * depth.sqrt();
            (clear, point, normal) = (clear - cover, point + centre * cover, normal + outward * cover);
        }
    }
    let opacity = 1.0 - clear;
    (opacity > 0.01).then(|| Plume { point: point / opacity, normal: normal.normalize(), opacity })
}
