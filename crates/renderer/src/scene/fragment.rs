//! One call of the shader: what the passes before it have found out about a point.

use glam::{Vec3, Vec4};

use super::material::GAMMA;
use super::sky::Clock;

/// The numbers that the shader takes.
pub const INPUTS: usize = 35;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Water,
    Smoke,
    Solid,
}

#[derive(Clone, Copy)]
pub struct Fragment {
    pub kind: Kind,
    pub normal: Vec3,
    pub albedo: Vec4,
    pub occlusion: Vec3,
    pub diffuse: Vec3,
    pub specular: Vec3,
    pub rim: Vec3,
    pub emission: Vec3,
}

impl Fragment {
    /// In the order of the shader's parameters. Its switches and uniforms are pairs, as in the paper.
    pub fn inputs(&self, clock: Clock) -> [f64; INPUTS] {
        let switch = |kind: Kind| [f32::from(self.kind == kind); 2];
        let cel_shading = [0.0; 2];
        let parts: [&[f32]; 12] = [
            &self.rim.extend(1.0).to_array(),
            &cel_shading,
            &[clock.0, 0.0],
            &[GAMMA, GAMMA.recip()],
            &self.normal.to_array(),
            &self.occlusion.to_array(),
            &self.albedo.to_array(),
            &self.diffuse.extend(1.0).to_array(),
            &self.specular.extend(1.0).to_array(),
            &self.emission.to_array(),
            &switch(Kind::Water),
            &switch(Kind::Smoke),
        ];
        let values = parts.concat();
        std::array::from_fn(|index| values[index].into())
    }
}
