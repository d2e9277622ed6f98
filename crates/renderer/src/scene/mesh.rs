//! The few solids that everything is built from. Z is up.

use std::f32::consts::{PI, TAU};

use glam::{Vec3, vec3};

use super::material::Material;
use super::noise::chance;

#[derive(Clone, Copy)]
pub struct Triangle {
    pub corners: [Vec3; 3],
    pub material: Material,
}

impl Triangle {
    pub fn centre(&self) -> Vec3 {
        self.corners.iter().sum::<Vec3>() / 3.0
    }

    /// The normal on the side that a ray along `direction` meets.
    pub fn normal_against(&self, direction: Vec3) -> Vec3 {
        let [a, b, c] = self.corners;
        let normal = (b - a).cross(c - a).normalize();
        -normal * normal.dot(direction).signum()
    }
}

#[derive(Default)]
pub struct Mesh {
    pub triangles: Vec<Triangle>,
    /// Points that shine at night.
    pub lamps: Vec<Lamp>,
}

pub struct Lamp {
    pub position: Vec3,
    pub power: f32,
}

impl Mesh {
    /// A convex polygon.
    pub fn face(&mut self, corners: &[Vec3], material: Material) {
        let fan = corners[1..].windows(2).map(|edge| Triangle { corners: [corners[0], edge[0], edge[1]], material });
        self.triangles.extend(fan.filter(|triangle| triangle.normal_against(Vec3::ONE).is_finite()));
    }

    /// The walls between two rings with as many corners.
    fn band(&mut self, lower: &[Vec3], upper: &[Vec3], material: Material) {
        for (this, next) in (0..lower.len()).map(|this| (this, (this + 1) % lower.len())) {
            self.face(&[lower[this], lower[next], upper[next], upper[this]], material);
        }
    }

    /// A convex polygon, swept along a line.
    pub fn prism(&mut self, base: &[Vec3], sweep: Vec3, material: Material) {
        let top: Vec<Vec3> = base.iter().map(|corner| corner + sweep).collect();
        self.face(base, material);
        self.face(&top, material);
        self.band(base, &top, material);
    }

    pub fn block(&mut self, centre: Vec3, half: Vec3, material: Material) {
        let base = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0)].map(|(x, y)| centre + half * vec3(x, y, -1.0));
        self.prism(&base, Vec3::Z * 2.0 * half.z, material);
    }

    /// A square bar between two points.
    pub fn beam(&mut self, from: Vec3, to: Vec3, half_width: f32, material: Material) {
        let along = (to - from).normalize();
        let side = along.cross(Vec3::Z).normalize_or(Vec3::X) * half_width;
        let up = along.cross(side);
        self.prism(&[from + side + up, from + side - up, from - side - up, from - side + up], to - from, material);
    }

    pub fn cone(&mut self, foot: Vec3, radius: f32, height: f32, seed: u32, material: Material) {
        let rim = ring(foot, Vec3::splat(radius), seed);
        self.face(&rim, material);
        self.band(&rim, &[foot + Vec3::Z * height; SIDES], material);
    }

    /// A faceted, uneven ball.
    pub fn blob(&mut self, centre: Vec3, radii: Vec3, seed: u32, material: Material) {
        let rings = [0, 1, 2, 3, 4].map(|level| {
            let (across, up) = (level as f32 * PI / 4.0).sin_cos();
            ring(centre + Vec3::Z * radii.z * up, radii * across.max(0.0), seed.wrapping_mul(5).wrapping_add(level))
        });
        rings.windows(2).for_each(|pair| self.band(&pair[0], &pair[1], material));
    }
}

const SIDES: usize = 7;

fn ring(centre: Vec3, radii: Vec3, seed: u32) -> [Vec3; SIDES] {
    std::array::from_fn(|corner| {
        let jitter = |purpose: u32| chance(&[seed, corner as u32, purpose]) - 0.5;
        let (y, x) = ((corner as f32 + 0.5 * jitter(0)) * TAU / SIDES as f32).sin_cos();
        centre + radii * vec3(x, y, 0.2 * jitter(1)) * (1.0 + 0.25 * jitter(2))
    })
}
