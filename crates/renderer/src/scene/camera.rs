//! The two points of view.

use glam::{Vec2, Vec3, vec3};

use super::bvh::Ray;

/// Pictures are three units wide for every two high.
pub const ASPECT: f32 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum View {
    Front,
    Top,
}

impl View {
    /// The ray through a point of the picture, from (0, 0) at the top left to (1, 1).
    pub fn ray(self, point: Vec2) -> Ray {
        let (origin, target, half_height) = match self {
            Self::Front => (vec3(-9.0, -22.0, 5.8), vec3(0.4, 0.0, 2.6), 0.33),
            Self::Top => (vec3(-7.0, -18.0, 22.0), vec3(0.6, -1.4, 2.0), 0.3),
        };
        let forward = (target - origin).normalize();
        let right = forward.cross(Vec3::Z).normalize();
        let offset = (point * 2.0 - 1.0) * half_height;
        Ray { origin, direction: (forward + right * offset.x * ASPECT - right.cross(forward) * offset.y).normalize() }
    }
}
