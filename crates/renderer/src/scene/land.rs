//! The valley: ground, river bed, trees, flowers and rocks. The water is the plane z = 0.

use glam::{Vec2, Vec3, vec2, vec3};

use super::material::{Material, Pattern, colour};
use super::mesh::Mesh;
use super::noise::{chance, ramp, scatter, smooth};

/// The height of the clearing on which the house stands.
pub const YARD: f32 = 0.7;

/// The y of the river's middle.
pub fn river(x: f32) -> f32 {
    -7.4 + 1.5 * (0.2 * x + 0.5).sin() + 0.12 * x
}

pub fn height(point: Vec2) -> f32 {
    let distance = point.length();
    let swell = (smooth(point * 0.18) - 0.4) * 1.5 * ramp(6.0, 14.0, distance);
    let hills = ramp(7.0, 45.0, point.y) * (1.0 + 5.0 * smooth(point * 0.07));
    let peaks = ramp(45.0, 100.0, point.y) * (22.0 * smooth(point * 0.04 + 7.0) + 6.0 * smooth(point * 0.13) - 6.0);
    // The near bank is low, so that it does not hide the water from the front.
    let across = point.y - river(point.x);
    let level = if across < 0.0 { 0.3 + 0.15 * swell } else { YARD + swell + hills + peaks };
    -0.7 + ramp(1.0, 3.3, across.abs()) * (0.7 + level)
}

pub fn on_ground(x: f32, y: f32) -> Vec3 {
    vec3(x, y, height(vec2(x, y)))
}

pub fn build(mesh: &mut Mesh) {
    ground(mesh);
    for (seed, &(x, y, size)) in
        (0..).zip(&[(-6.6, 1.2, 1.25), (-8.6, -1.6, 0.9), (-4.6, 5.2, 1.45), (9.6, 2.6, 1.2), (3.2, 6.0, 1.4)])
    {
        pine(mesh, on_ground(x, y), size, seed);
    }
    broadleaf(mesh, on_ground(7.3, -0.6), 1.15, 0xe08a2c, 1);
    broadleaf(mesh, on_ground(-11.0, 2.5), 1.1, 0xd8b23a, 2);
    for seed in 100..620 {
        let spot = scatter(seed) * vec3(42.0, 30.0, 0.25) + vec3(0.0, 20.0, 1.0);
        let crowds_the_house = spot.truncate().length() < 11.5 || spot.y < river(spot.x) + 3.6;
        if !crowds_the_house && smooth(spot.truncate() * 0.12) > 0.35 {
            match [0xc9622a, 0xd9a732, 0x86a83c].get(seed as usize % 12) {
                Some(&leaves) => broadleaf(mesh, on_ground(spot.x, spot.y), spot.z, leaves, seed),
                None => pine(mesh, on_ground(spot.x, spot.y), spot.z, seed),
            }
        }
    }
    for seed in 2000..2400 {
        let spot = scatter(seed) * vec3(14.0, 7.0, 0.0) - Vec3::Y * 8.0;
        let foot = on_ground(spot.x, spot.y);
        if foot.z > 0.22 && smooth(spot.truncate() * 0.5) > 0.55 {
            let petals = Material::matte([0xfff4d8, 0xffd84a, 0xf08aa8][seed as usize % 3]);
            mesh.blob(foot + Vec3::Z * 0.06, Vec3::splat(0.06), seed, petals);
        }
    }
    for seed in 1000..1090 {
        let random = scatter(seed);
        let (x, size) = (random.x * 18.0, 0.16 + 0.34 * random.z * random.z);
        let foot = on_ground(x, river(x) + random.y.signum() * 2.0 + random.y * 1.1);
        let material = Material::matte(if foot.z < 0.25 { 0x979ba3 } else { 0x4f8f45 });
        mesh.blob(foot + Vec3::Z * 0.2 * size, vec3(1.3, 1.1, 0.85) * size, seed, material);
    }
}

fn ground(mesh: &mut Mesh) {
    // The cells widen with distance, so that they look about as large everywhere.
    let corner = |column: i32, row: i32| {
        let jitter = scatter((column * 1000 + row) as u32).truncate() * 0.3;
        let point = (vec2(column as f32, row as f32) + jitter).map(|cell| 11.0 * (cell / 15.0).sinh());
        on_ground(point.x, point.y - 3.0)
    };
    for (column, row) in (-44..44).flat_map(|column| (-20..48).map(move |row| (column, row))) {
        let [a, b, c, d] = [(0, 0), (1, 0), (1, 1), (0, 1)].map(|(right, up)| corner(column + right, row + up));
        for corners in [[a, b, c], [a, c, d]] {
            let albedo = soil(corners.iter().sum::<Vec3>() / 3.0);
            mesh.face(&corners, Material { albedo, pattern: Pattern::Shore, ..Material::matte(0) });
        }
    }
}

fn soil(point: Vec3) -> Vec3 {
    let grass = colour(0x4f9a52).lerp(colour(0x8cb857), smooth(point.truncate() * 0.22));
    let rock = colour(0x6f8fc0).lerp(colour(0xdfeaff), ramp(13.0, 17.0, point.z));
    grass.lerp(rock, ramp(25.0, 70.0, point.y)) * (0.92 + 0.16 * chance(&[point.x.to_bits()]))
}

fn pine(mesh: &mut Mesh, foot: Vec3, size: f32, seed: u32) {
    mesh.beam(foot - Vec3::Z * 0.3, foot + Vec3::Z * size, 0.13 * size, Material::matte(0x6b4a35));
    let albedo = colour(0x2a6f58).lerp(colour(0x4c8c50), chance(&[seed]));
    for tier in 0..4 {
        let (level, needles) = (tier as f32, Material { albedo, pattern: Pattern::Shore, ..Material::matte(0) });
        let base = foot + Vec3::Z * size * (0.7 + 0.8 * level);
        mesh.cone(base, size * (1.3 - 0.24 * level), size * (1.7 - 0.1 * level), seed * 4 + tier, needles);
    }
}

fn broadleaf(mesh: &mut Mesh, foot: Vec3, size: f32, leaves: u32, seed: u32) {
    let (bark, fork) = (Material::matte(0x75553f), foot + Vec3::Z * 1.4 * size);
    mesh.beam(foot - Vec3::Z * 0.3, fork, 0.14 * size, bark);
    let crowns = [(0.0, 0.1, 1.7, 1.1), (-0.85, -0.2, 0.9, 0.8), (0.85, -0.3, 1.0, 0.85), (0.1, 0.8, 0.9, 0.8)];
    for (crown, (x, y, z, radius)) in (0..).zip(crowns) {
        let centre = fork + vec3(x, y, z) * size;
        mesh.beam(fork, centre, 0.08 * size, bark);
        mesh.blob(centre, vec3(1.0, 1.0, 0.85) * radius * size, seed * 4 + crown, Material::matte(leaves));
    }
}
