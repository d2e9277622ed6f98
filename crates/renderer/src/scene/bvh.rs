//! Casting rays at triangles, through a hierarchy of boxes.

use glam::Vec3;

use super::mesh::Triangle;

const LEAF_SIZE: usize = 3;

#[derive(Clone, Copy)]
pub struct Ray {
    pub origin: Vec3,
    /// Of length 1.
    pub direction: Vec3,
}

impl Ray {
    pub fn at(&self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }
}

struct Node {
    low: Vec3,
    high: Vec3,
    /// A leaf's triangles; empty for an inner node, whose first child follows it.
    triangles: std::ops::Range<usize>,
    /// Where to go on once this node is missed or done, so that a walk needs no stack.
    skip: usize,
}

pub struct Bvh {
    nodes: Vec<Node>,
    triangles: Vec<Triangle>,
}

impl Bvh {
    pub fn new(triangles: Vec<Triangle>) -> Self {
        let mut bvh = Self { nodes: Vec::new(), triangles };
        bvh.split(0..bvh.triangles.len());
        bvh
    }

    fn split(&mut self, range: std::ops::Range<usize>) {
        let triangles = &mut self.triangles[range.clone()];
        let corners = || triangles.iter().flat_map(|triangle| triangle.corners);
        let (low, high) = (corners().fold(Vec3::MAX, Vec3::min), corners().fold(Vec3::MIN, Vec3::max));
        let index = self.nodes.len();
        self.nodes.push(Node { low, high, triangles: range.clone(), skip: 0 });
        if range.len() > LEAF_SIZE {
            let axis = (high - low).max_position();
            triangles.sort_by(|a, b| a.centre()[axis].total_cmp(&b.centre()[axis]));
            let middle = range.start + range.len() / 2;
            self.nodes[index].triangles = 0..0;
            self.split(range.start..middle);
            self.split(middle..range.end);
        }
        self.nodes[index].skip = self.nodes.len();
    }

    pub fn nearest(&self, ray: Ray) -> Option<(f32, &Triangle)> {
        self.walk(ray, f32::MAX, false)
    }

    pub fn blocks(&self, ray: Ray, reach: f32) -> bool {
        self.walk(ray, reach, true).is_some()
    }

    fn walk(&self, ray: Ray, mut reach: f32, any_will_do: bool) -> Option<(f32, &Triangle)> {
        let (inverse, mut index, mut hit) = (ray.direction.recip(), 0, None);
        while let Some(node) = self.nodes.get(index) {
            let (a, b) = ((node.low - ray.origin) * inverse, (node.high - ray.origin) * inverse);
            if a.min(b).max_element().max(0.0) > a.max(b).min_element().min(reach) {
                index = node.skip;
                continue;
            }
            for triangle in &self.triangles[node.triangles.clone()] {
                if let Some(distance) = distance_to(triangle, ray).filter(|&distance| distance < reach) {
                    (reach, hit) = (distance, Some((distance, triangle)));
                    if any_will_do {
                        return hit;
                    }
                }
            }
            index += 1;
        }
        hit
    }
}

/// The test of Möller and Trumbore.
fn distance_to(triangle: &Triangle, ray: Ray) -> Option<f32> {
    let [a, b, c] = triangle.corners;
    let (first, second, offset) = (b - a, c - a, ray.origin - a);
    let (p, q) = (ray.direction.cross(second), offset.cross(first));
    let scale = first.dot(p).recip();
    let (u, v, distance) = (offset.dot(p) * scale, ray.direction.dot(q) * scale, second.dot(q) * scale);
    // The slack closes the cracks that rounding opens between neighbours.
    (u >= -1e-5 && v >= -1e-5 && u + v <= 1.0 + 1e-5 && distance > 0.0).then_some(distance)
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::super::material::Material;
    use super::super::mesh::Mesh;
    use super::super::noise::scatter;
    use super::*;

    #[test]
    fn the_hierarchy_finds_what_a_search_of_every_triangle_finds() {
        let mut mesh = Mesh::default();
        (0..30).for_each(|seed| mesh.blob(scatter(seed) * 5.0, Vec3::ONE, seed, Material::matte(0xffffff)));
        let (all, bvh) = (mesh.triangles.clone(), Bvh::new(mesh.triangles));
        let mut hits = 0;
        for seed in 100..400 {
            let ray = Ray { origin: vec3(0.0, 0.0, 9.0), direction: (scatter(seed) - Vec3::Z * 2.0).normalize() };
            let expected = all.iter().filter_map(|triangle| distance_to(triangle, ray)).reduce(f32::min);
            assert_eq!(bvh.nearest(ray).map(|hit| hit.0), expected);
            assert_eq!(bvh.blocks(ray, 8.0), expected.is_some_and(|distance| distance < 8.0));
            hits += usize::from(expected.is_some());
        }
        assert!((50..290).contains(&hits), "{hits}");
    }
}
