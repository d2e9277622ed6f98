//! The values of a term's kernels, a vector of centres at a time. Training and prediction both go through here.

use std::array::from_fn;

use super::{KernelExpansion, Profile, Term};
use turaco_core::simd::dispatch;

pub(super) const LANES: usize = 16;
pub(super) type Lanes = [f64; LANES];

/// The values from `start` on, filled out with zeros.
#[inline(always)]
pub(super) fn load(values: &[f64], start: usize) -> Lanes {
    match values[start..].first_chunk() {
        Some(lanes) => *lanes,
        None => from_fn(|lane| values.get(start + lane).copied().unwrap_or(0.0)),
    }
}

/// `f(lane)` for each lane, as a loop that is sure to be inlined with the caller's vector instructions.
#[inline(always)]
pub(super) fn lanes(mut f: impl FnMut(usize) -> f64) -> Lanes {
    let mut result = [0.0; LANES];
    for (lane, cell) in result.iter_mut().enumerate() {
        *cell = f(lane);
    }
    result
}

#[inline(always)]
pub(super) fn total(values: Lanes) -> f64 {
    let halves: [f64; 8] = from_fn(|lane| values[lane] + values[lane + 8]);
    let quarters: [f64; 4] = from_fn(|lane| halves[lane] + halves[lane + 4]);
    (quarters[0] + quarters[2]) + (quarters[1] + quarters[3])
}

/// Some centres' weighted kernels, without the multiplier, and their derivatives by the squared distance.
pub(super) struct KernelValues {
    pub value: Lanes,
    pub slope: Lanes,
}

impl Term {
    /// The centres' coordinates in one power or radial input. Lanes past the last have weights of zero.
    #[inline(always)]
    pub(super) fn coordinates(&self, row: usize, first: usize) -> Lanes {
        load(&self.centres, row * self.weights.len() + first)
    }

    /// `1 + x c` for one power. It is never quite zero, so that derivatives can divide by it.
    #[inline(always)]
    pub(super) fn factor(&self, power: usize, x: f64, first: usize) -> Lanes {
        let coordinates = self.coordinates(power, first);
        lanes(
            #[inline(always)]
            |lane| x.mul_add(coordinates[lane], 1.0) + 1e-60,
        )
    }

    #[inline(always)]
    pub(super) fn kernel_values(&self, x: &[f64], first: usize) -> KernelValues {
        let mut product = load(&self.weights, first);
        for (row, power) in self.powers.iter().enumerate() {
            let factor = self.factor(row, x[power.input], first);
            for _ in 0..power.degree {
                product = lanes(
                    #[inline(always)]
                    |lane| product[lane] * factor[lane],
                );
            }
        }
        if self.radial.is_empty() {
            return KernelValues { value: product, slope: [0.0; LANES] };
        }
        let mut squares = [0.0; LANES];
        for (row, &input) in self.radial.iter().enumerate() {
            let (centres, x) = (self.coordinates(self.powers.len() + row, first), x[input]);
            squares = lanes(
                #[inline(always)]
                |lane| (x - centres[lane]).mul_add(x - centres[lane], squares[lane]),
            );
        }
        // A constant profile in each arm keeps the choice out of the vector loop.
        match self.profile {
            Profile::Gaussian => decay(Profile::Gaussian, product, squares),
            Profile::Matern => decay(Profile::Matern, product, squares),
            Profile::Rational => decay(Profile::Rational, product, squares),
        }
    }

    #[inline(always)]
    pub(super) fn multiplier_at(&self, x: &[f64]) -> f64 {
        self.multiplier.map_or(1.0, |input| x[input])
    }

    /// The sum over the centres, without the multiplier.
    #[inline(always)]
    pub(super) fn sum(&self, x: &[f64]) -> f64 {
        let mut sums = [0.0; LANES];
        for first in (0..self.weights.len()).step_by(LANES) {
            let value = self.kernel_values(x, first).value;
            sums = lanes(
                #[inline(always)]
                |lane| sums[lane] + value[lane],
            );
        }
        total(sums)
    }

    #[inline(always)]
    fn add_gradient(&self, x: &[f64], gradient: &mut [f64]) {
        let multiplier = self.multiplier_at(x);
        for first in (0..self.weights.len()).step_by(LANES) {
            let KernelValues { value, slope } = self.kernel_values(x, first);
            if let Some(input) = self.multiplier {
                gradient[input] += total(value);
            }
            for (row, power) in self.powers.iter().enumerate() {
                let (coordinates, factor) = (self.coordinates(row, first), self.factor(row, x[power.input], first));
                let parts = lanes(
                    #[inline(always)]
                    |lane| value[lane] * coordinates[lane] / factor[lane],
                );
                gradient[power.input] += multiplier * f64::from(power.degree) * total(parts);
            }
            for (row, &input) in self.radial.iter().enumerate() {
                let centres = self.coordinates(self.powers.len() + row, first);
                let parts = lanes(
                    #[inline(always)]
                    |lane| slope[lane] * (x[input] - centres[lane]),
                );
                gradient[input] += multiplier * 2.0 * total(parts);
            }
        }
    }
}

#[inline(always)]
fn decay(profile: Profile, product: Lanes, squares: Lanes) -> KernelValues {
    let mut response = KernelValues { value: product, slope: product };
    for (lane, square) in squares.into_iter().enumerate() {
        let (value, slope) = profile.at(square);
        response.value[lane] *= value;
        response.slope[lane] *= slope;
    }
    response
}

impl KernelExpansion {
    /// Writes one output for each row of `inputs`. A row's result does not depend on the rows beside it.
    pub fn predict(&self, inputs: &[f64], outputs: &mut [f64]) {
        let width = inputs.len() / outputs.len().max(1);
        dispatch(
            #[inline(always)]
            || {
                for (row, output) in outputs.iter_mut().enumerate() {
                    let x = &inputs[row * width..][..width];
                    *output = 0.0;
                    for term in &self.terms {
                        *output += term.multiplier_at(x) * term.sum(x);
                    }
                }
            },
        );
    }

    /// As [`KernelExpansion::predict`], and also writes the derivatives as `[row][input]`.
    pub fn gradient(&self, inputs: &[f64], outputs: &mut [f64], gradients: &mut [f64]) {
        self.predict(inputs, outputs);
        let width = (inputs.len() / outputs.len().max(1)).max(1);
        gradients.fill(0.0);
        dispatch(
            #[inline(always)]
            || {
                for (x, gradient) in inputs.chunks(width).zip(gradients.chunks_mut(width)) {
                    for term in &self.terms {
                        term.add_gradient(x, gradient);
                    }
                }
            },
        );
    }
}
