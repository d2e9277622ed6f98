//! The cottage, its yard and the footbridge. The front faces −y.

use glam::{Vec3, vec3};

use super::land::{YARD, on_ground, river};
use super::material::{Material, Pattern};
use super::mesh::{Lamp, Mesh};

pub const CHIMNEY_TOP: Vec3 = vec3(-1.7, 0.3, YARD + 6.1);

const DOOR_X: f32 = 0.0;

fn timber() -> Material {
    Material::matte(0x5e4030)
}

fn stone() -> Material {
    Material::patterned(0x9a9fae, Pattern::Masonry)
}

pub fn build(mesh: &mut Mesh) {
    wing(mesh, vec3(0.0, 0.0, YARD), vec3(3.0, 2.1, 3.0));
    wing(mesh, vec3(4.0, 0.3, YARD), vec3(1.1, 1.45, 2.0));
    for x in [-1.85, 1.85] {
        window(mesh, vec3(x, -2.1, YARD + 1.75), -Vec3::Y, 0.5);
    }
    window(mesh, vec3(4.05, -1.15, YARD + 1.25), -Vec3::Y, 0.38);
    window(mesh, vec3(-3.0, 0.0, YARD + 1.75), -Vec3::X, 0.5);
    window(mesh, vec3(-3.0, 0.0, YARD + 3.8), -Vec3::X, 0.34);
    dormer(mesh, vec3(0.7, -1.0, YARD + 3.9));
    mesh.block(CHIMNEY_TOP - Vec3::Z * 1.0, vec3(0.36, 0.36, 0.9), stone());
    mesh.block(CHIMNEY_TOP - Vec3::Z * 0.1, vec3(0.45, 0.45, 0.09), Material::matte(0x686a74));
    mesh.block(CHIMNEY_TOP, vec3(0.25, 0.25, 0.01), Material::matte(0x18161a));
    mesh.block(vec3(DOOR_X, -2.1, YARD + 1.15), vec3(0.6, 0.09, 1.1), timber());
    mesh.block(vec3(DOOR_X, -2.1, YARD + 1.15), vec3(0.46, 0.12, 0.98), Material::matte(0x2f7f96));
    mesh.block(vec3(DOOR_X, -2.5, YARD), vec3(0.8, 0.4, 0.2), stone());
    for step in 0..3 {
        let slab = on_ground(DOOR_X + 0.15 * (step as f32 * 2.0).sin(), -3.25 - 0.5 * step as f32);
        mesh.blob(slab, vec3(0.5, 0.26, 0.08), step, Material::matte(0xb5b2ac));
    }
    fence(mesh, -6.2, -1.4);
    fence(mesh, 2.2, 6.4);
    bridge(mesh);
    lantern(mesh, on_ground(DOOR_X + 1.35, -3.7));
}

/// Timber-framed walls under a gabled roof. `size` holds the half width, the half depth and the walls' height.
fn wing(mesh: &mut Mesh, foot: Vec3, size: Vec3) {
    let at = |x: f32, y: f32, z: f32| foot + size * vec3(x, y, z);
    let ridge = at(-1.0, 0.0, 1.0) + Vec3::Z * size.y;
    let gable = [at(-1.0, -1.0, 0.0), at(-1.0, 1.0, 0.0), at(-1.0, 1.0, 1.0), ridge, at(-1.0, -1.0, 1.0)];
    mesh.prism(&gable, Vec3::X * 2.0 * size.x, Material::matte(0xe6e6f0));
    mesh.block(foot, vec3(size.x + 0.07, size.y + 0.07, 0.6), stone());
    let corners = [(-1.0, -1.0), (1.0, -1.0), (1.0, 1.0), (-1.0, 1.0), (-1.0, -1.0)];
    for pair in corners.windows(2) {
        let [(x, y), (next_x, next_y)] = [pair[0], pair[1]];
        mesh.beam(at(x, y, 0.0), at(x, y, 1.0), 0.11, timber());
        mesh.beam(at(x, y, 0.96), at(next_x, next_y, 0.96), 0.08, timber());
    }
    roof(mesh, ridge - Vec3::X * 0.4, Vec3::X * (2.0 * size.x + 0.8), size.y + 0.35);
}

/// Two slopes at 45° that fall by `drop` from a ridge.
fn roof(mesh: &mut Mesh, ridge: Vec3, length: Vec3, drop: f32) {
    let (thickness, across) = (Vec3::Z * 0.2, length.normalize().cross(Vec3::Z));
    for side in [-1.0, 1.0] {
        let eave = ridge + (across * side - Vec3::Z) * drop;
        let shingles = Material::patterned(0xb8574d, Pattern::Shingles);
        mesh.prism(&[ridge, eave, eave + thickness, ridge + thickness], length, shingles);
        [Vec3::ZERO, length].iter().for_each(|end| mesh.beam(ridge + end, eave + end, 0.08, timber()));
    }
    mesh.beam(ridge + thickness, ridge + thickness + length, 0.08, Material::matte(0x8a3f3a));
}

fn dormer(mesh: &mut Mesh, centre: Vec3) {
    let front = [(-0.6, -0.7), (0.6, -0.7), (0.6, 0.4), (0.0, 1.0), (-0.6, 0.4)];
    mesh.prism(&front.map(|(x, z)| centre + vec3(x, -0.7, z)), Vec3::Y * 1.6, Material::matte(0xe6e6f0));
    roof(mesh, centre + vec3(0.0, -0.9, 1.0), Vec3::Y * 1.9, 0.8);
    window(mesh, centre + vec3(0.0, -0.7, 0.1), -Vec3::Y, 0.3);
}

fn window(mesh: &mut Mesh, centre: Vec3, outward: Vec3, half: f32) {
    let (along, depth) = (outward.cross(Vec3::Z).abs(), outward.abs());
    mesh.block(centre, (along + Vec3::Z) * half + depth * 0.03, Material::lit_glass());
    for (offset, width) in [(-half, 0.06), (0.0, 0.035), (half, 0.06)] {
        for (across, run) in [(along, Vec3::Z), (Vec3::Z, along)] {
            mesh.block(centre + across * offset, across * width + run * (half + 0.06) + depth * 0.07, timber());
        }
    }
    mesh.lamps.push(Lamp { position: centre + outward * 0.55, power: 4.0 * half * half });
}

fn fence(mesh: &mut Mesh, from: f32, to: f32) {
    let wood = Material::matte(0xa8865e);
    let posts = (0..=5).map(|post| from + (to - from) * post as f32 / 5.0);
    let feet: Vec<Vec3> = posts.map(|x| on_ground(x, (river(x) + 3.3).max(-4.2))).collect();
    feet.iter().for_each(|foot| mesh.beam(foot - Vec3::Z * 0.2, foot + Vec3::Z * 0.75, 0.055, wood));
    for (pair, rail) in feet.windows(2).flat_map(|pair| [(pair, 0.3), (pair, 0.58)]) {
        mesh.beam(pair[0] + Vec3::Z * rail, pair[1] + Vec3::Z * rail, 0.03, wood);
    }
}

fn bridge(mesh: &mut Mesh) {
    let arch = |t: f32| vec3(DOOR_X, river(DOOR_X) + 2.6 * t, 1.05 - 0.55 * t * t);
    for plank in 0..17 {
        let centre = arch(plank as f32 / 8.0 - 1.0);
        mesh.block(centre, vec3(0.75, 0.145, 0.05), Material::matte([0xb08c62, 0x9c7a55, 0xa98058][plank % 3]));
    }
    for side in [Vec3::X * 0.7, Vec3::X * -0.7] {
        let feet = [-1.0, -0.5, 0.0, 0.5, 1.0].map(|t| arch(t) + side);
        feet.iter().for_each(|foot| mesh.beam(foot - Vec3::Z * 0.3, foot + Vec3::Z * 0.75, 0.055, timber()));
        for (pair, rail) in feet.windows(2).flat_map(|pair| [(pair, -0.1), (pair, 0.65)]) {
            mesh.beam(pair[0] + Vec3::Z * rail, pair[1] + Vec3::Z * rail, 0.05, timber());
        }
    }
}

fn lantern(mesh: &mut Mesh, foot: Vec3) {
    let (iron, head) = (Material::matte(0x33343c), foot + Vec3::Z * 2.0);
    mesh.beam(foot - Vec3::Z * 0.2, head, 0.04, iron);
    mesh.block(head, vec3(0.12, 0.12, 0.16), Material::lit_glass());
    mesh.cone(head + Vec3::Z * 0.16, 0.25, 0.2, 0, iron);
    mesh.lamps.push(Lamp { position: head, power: 4.5 });
}
