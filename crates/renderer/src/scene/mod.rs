//! A procedural valley, ray traced into the shader's inputs.

mod bvh;
mod camera;
mod fragment;
mod house;
mod land;
mod material;
mod mesh;
pub mod noise;
mod sky;
mod smoke;

use std::f32::consts::TAU;

use bvh::{Bvh, Ray};
pub use camera::{ASPECT, View};
pub use fragment::INPUTS;
use fragment::{Fragment, Kind};
use glam::{Vec2, Vec3, vec2, vec3};
pub use material::GAMMA;
use material::{Material, colour};
use mesh::{Lamp, Mesh};
use noise::{chance, ramp, smooth};
pub use sky::Clock;

const OCCLUSION_RAYS: u32 = 20;
const OCCLUSION_REACH: f32 = 1.6;
const SHADOW_RAYS: u32 = 4;

/// What one pixel shows, from the back to the front.
pub struct Pixel {
    /// The sky, seen directly or in the river.
    pub sky: Vec3,
    pub surface: Option<Fragment>,
    /// What the river mirrors, where that is not the sky.
    pub mirrored: Option<Fragment>,
    /// The share of the pixel that the mirror image takes.
    pub reflectance: f32,
    pub smoke: Option<Fragment>,
}

impl Pixel {
    pub fn layers(&self) -> [Option<Fragment>; 3] {
        [self.surface, self.mirrored, self.smoke]
    }

    pub fn frontmost(&self) -> Option<Fragment> {
        self.smoke.or(self.surface)
    }
}

pub struct Scene {
    solids: Bvh,
    lamps: Vec<Lamp>,
}

impl Scene {
    pub fn new() -> Self {
        let mut mesh = Mesh::default();
        land::build(&mut mesh);
        house::build(&mut mesh);
        Self { solids: Bvh::new(mesh.triangles), lamps: mesh.lamps }
    }

    /// `point` runs from (0, 0) at the top left to (1, 1).
    pub fn pixel(&self, view: View, clock: Clock, point: Vec2) -> Pixel {
        let ray = view.ray(point);
        let lighting = Lighting { scene: self, clock, twist: chance(&[point.x.to_bits(), point.y.to_bits()]) };
        let solid = |ray: Ray, (distance, triangle): (f32, &mesh::Triangle)| {
            let normal = triangle.normal_against(ray.direction);
            lighting.shade(Kind::Solid, ray.at(distance), normal, ray.direction, triangle.material)
        };
        let hit = self.solids.nearest(ray);
        let mut pixel =
            Pixel { sky: clock.sky(ray.direction), surface: None, mirrored: None, reflectance: 0.0, smoke: None };
        match hit {
            Some((distance, _)) if ray.at(distance).z < 0.0 => {
                let point = ray.at(-ray.origin.z / ray.direction.z);
                let (normal, water) = river_at(point, clock);
                let mirror = Ray { origin: point + Vec3::Z * 0.01, direction: ray.direction.reflect(normal) };
                pixel.surface = Some(lighting.shade(Kind::Water, point, normal, ray.direction, water));
                pixel.mirrored = self.solids.nearest(mirror).map(|hit| solid(mirror, hit));
                pixel.sky = clock.sky(mirror.direction);
                pixel.reflectance = 0.22 + 0.6 * (1.0 + ray.direction.dot(normal)).powi(2);
            }
            _ => pixel.surface = hit.map(|hit| solid(ray, hit)),
        }
        pixel.smoke = smoke::along(ray, hit.map_or(f32::MAX, |hit| hit.0), clock).map(|plume| {
            let mut smoke =
                lighting.shade(Kind::Smoke, plume.point, plume.normal, ray.direction, Material::matte(0xd0dcf4));
            smoke.albedo.w = plume.opacity;
            smoke
        });
        pixel
    }
}

/// The rippled normal and the water's colour, which pales into foam at the banks.
fn river_at(point: Vec3, clock: Clock) -> (Vec3, Material) {
    let flow = vec2(point.x * 0.9 - clock.0 * 0.2, point.y * 2.6);
    let normal = vec3(smooth(flow) - 0.5, smooth(flow + 17.0) - 0.5, 11.0).normalize();
    let depth = -land::height(point.truncate());
    let water = colour(0x58c0d0).lerp(colour(0x1c78c0), ramp(0.0, 0.7, depth));
    let albedo = water.lerp(colour(0xe0f4ff), ramp(0.16, 0.0, depth * (0.5 + smooth(flow * 2.0))));
    (normal, Material { albedo, gloss: 1.0, ..Material::matte(0) })
}

/// The passes that come before the shader: lights, shadows and ambient occlusion.
struct Lighting<'a> {
    scene: &'a Scene,
    clock: Clock,
    /// Turns each pixel's pattern of rays, which trades bands for fine grain.
    twist: f32,
}

impl Lighting<'_> {
    fn shade(&self, kind: Kind, point: Vec3, normal: Vec3, view: Vec3, material: Material) -> Fragment {
        let (albedo, origin) = (material.albedo_at(point), point + normal * 0.01);
        let (mut diffuse, mut specular) = (Vec3::ZERO, Vec3::ZERO);
        let mut add_light = |toward: Vec3, light: Vec3| {
            diffuse += light * albedo * normal.dot(toward).max(0.0);
            specular += light * material.gloss * normal.dot((toward - view).normalize()).max(0.0).powi(40);
        };
        let (toward_sun, sunlight) = self.clock.light();
        if normal.dot(toward_sun) > 0.0 {
            add_light(toward_sun, sunlight * self.openness(origin, toward_sun, 0.03, SHADOW_RAYS, 40.0));
        }
        for lamp in &self.scene.lamps {
            let (toward, distance) = (lamp.position - origin).normalize_and_length();
            let power = lamp.power * self.clock.lamps() * ramp(9.0, 4.0, distance) / (1.2 + distance * distance);
            // The ray stops short, or the lantern's own glass would hide its flame.
            if power > 0.0 && !self.scene.solids.blocks(Ray { origin, direction: toward }, distance - 0.3) {
                add_light(toward, colour(0xffc070) * power);
            }
        }
        let open = self.openness(origin, normal, 1.0, OCCLUSION_RAYS, OCCLUSION_REACH);
        let edge = (1.0 + normal.dot(view)).clamp(0.0, 1.0).powi(3);
        Fragment {
            kind,
            normal,
            albedo: albedo.extend(1.0),
            occlusion: colour(0x40486c).lerp(Vec3::ONE, open * open),
            diffuse,
            specular,
            rim: (diffuse + albedo * vec3(0.05, 0.09, 0.2)) * 0.35 * edge,
            emission: material.emission,
        }
    }

    /// The share of rays about `axis` that get as far as `reach`. A `spread` of 1 fills the hemisphere.
    fn openness(&self, origin: Vec3, axis: Vec3, spread: f32, rays: u32, reach: f32) -> f32 {
        let (u, v) = axis.any_orthonormal_pair();
        let escapes = |ray: &u32| {
            let radius = spread * ((*ray as f32 + 0.5) / rays as f32).sqrt();
            let (y, x) = ((*ray as f32 * 0.381_966 + self.twist) * TAU).sin_cos();
            let direction = (u * x + v * y) * radius + axis * (1.0 - radius * radius).sqrt();
            !self.scene.solids.blocks(Ray { origin, direction }, reach)
        };
        (0..rays).filter(escapes).count() as f32 / rays as f32
    }
}
