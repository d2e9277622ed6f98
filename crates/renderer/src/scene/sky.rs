//! The time of day, and the light and sky that go with it.

use glam::{Vec3, vec2, vec3};

use super::material::colour;
use super::noise::{ramp, smooth, tile};

/// The shader's clock, in degrees: the sun sets at 0, midnight is 90, it rises at 180 and noon is 270.
#[derive(Clone, Copy, Debug)]
pub struct Clock(pub f32);

impl Clock {
    /// 1 at noon and −1 at midnight.
    fn sun_height(self) -> f32 {
        -self.0.to_radians().sin()
    }

    /// The direction and colour of the sun by day, and of the moon by night.
    pub fn light(self) -> (Vec3, Vec3) {
        let height = self.sun_height();
        let direction = vec3(-self.0.to_radians().cos() * height.signum(), -0.55, 0.12 + 0.7 * height.abs());
        let sun = colour(0xffb070).lerp(colour(0xd8f0ff), ramp(0.0, 0.7, height)) * 0.85 * ramp(-0.02, 0.15, height);
        (direction.normalize(), sun + colour(0x7094ff) * 0.3 * ramp(0.0, -0.4, height))
    }

    /// How far the lamps are turned up, from 0 to 1.
    pub fn lamps(self) -> f32 {
        ramp(0.15, -0.3, self.sun_height())
    }

    /// The backdrop, which the shader never sees.
    pub fn sky(self, direction: Vec3) -> Vec3 {
        let (height, up) = (self.sun_height(), ramp(0.0, 0.22, direction.z));
        let gradient = |horizon: u32, zenith: u32| colour(horizon).lerp(colour(zenith), up);
        let plan = vec2(direction.x, direction.z * 5.0);
        let cloud = ramp(0.52, 0.8, 0.65 * smooth(plan * 5.0 + 3.0) + 0.35 * smooth(plan * 14.0));
        let day = gradient(0xdcecf4, 0x6fb0e8).lerp(colour(0xfffaf2), cloud);
        let star = ramp(0.993, 1.0, tile(vec2(direction.x, direction.z) * 600.0));
        let night = gradient(0x2c4068, 0x0d1430) + star * 0.7;
        let dusk = gradient(0xffb27a, 0x8a7cb4).lerp(colour(0xffc4b0), cloud);
        dusk.lerp(day, ramp(0.0, 0.45, height)).lerp(night, ramp(0.0, -0.35, height))
    }
}
