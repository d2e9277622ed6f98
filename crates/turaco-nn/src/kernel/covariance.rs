//! The prior covariance: a sum of products of kernels, and its hyperparameters.

use std::ops::Range;
use turaco_core::sort::Arrange;

use super::{Power, Profile, Warp};

/// One product, over columns of the points. Every column but a multiplier is scaled to about [-1, 1].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TermShape {
    /// A column that the term is proportional to.
    pub multiplier: Option<usize>,
    /// Columns in which the term is a polynomial.
    pub powers: Vec<Power>,
    /// Columns on which the term depends in some smooth way.
    pub radial: Vec<usize>,
    /// Expected to be absent, unless the labels say otherwise.
    pub optional: bool,
}

/// What to expect of the labels' noise. It is learnt either way: to a smooth model, roughness is noise too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Noise {
    Unlikely,
    Possible,
}

/// A hyperparameter with its prior, whose negative log is quadratic within `spread` of `mode`, and linear beyond.
#[derive(Clone, Copy, Debug)]
pub(super) struct Hyperparameter {
    pub value: f64,
    mode: f64,
    spread: f64,
}

impl Hyperparameter {
    fn new(mode: f64, spread: f64) -> Self {
        Self { value: mode, mode, spread }
    }

    /// The negative log prior and its derivative.
    pub fn penalty(&self) -> (f64, f64) {
        let distance = (self.value - self.mode) / self.spread;
        let root = (1.0 + distance * distance).sqrt();
        (root - 1.0, distance / root / self.spread)
    }
}

/// Where a term's hyperparameters lie in the list.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub shape: TermShape,
    pub log_weight: usize,
    /// `ln c` of each power.
    pub log_slopes: Range<usize>,
    /// The log of the inverse length scale of each radial direction.
    pub log_inverse_lengths: Range<usize>,
    /// `(direction, later radial column, hyperparameter)`: how much of that column the direction takes in.
    pub shears: Vec<(usize, usize, usize)>,
}

#[derive(Clone, Debug)]
pub struct Covariance {
    pub(super) terms: Vec<Layout>,
    pub(super) profile: Profile,
    /// Each warped column with the first of its two hyperparameters.
    pub(super) warps: Vec<(usize, usize)>,
    /// The first is the log of the noise's variance.
    pub(super) hyperparameters: Vec<Hyperparameter>,
}

/// Only a term's fastest directions are sheared, which bounds the hyperparameters of a term with many columns.
const SHEARED_DIRECTIONS: usize = 6;

impl Covariance {
    pub fn new(shapes: Vec<TermShape>, profile: Profile, noise: Noise) -> Self {
        let mut hyperparameters = vec![match noise {
            Noise::Unlikely => Hyperparameter { value: -14.0, mode: -25.0, spread: 5.0 },
            Noise::Possible => Hyperparameter { value: -8.0, mode: -20.0, spread: 8.0 },
        }];
        let mut add = |count: usize, hyperparameter: Hyperparameter| {
            hyperparameters.extend(std::iter::repeat_n(hyperparameter, count));
            hyperparameters.len() - count..hyperparameters.len()
        };
        let terms = shapes.into_iter().map(|shape| {
            // Smooth at first: the labels soon shorten a length scale that is too long, but hardly lengthen a short one.
            let rate = 0.7 / (shape.radial.len() as f64).sqrt();
            Layout {
                log_weight: add(1, Hyperparameter::new(if shape.optional { -6.0 } else { 0.0 }, 2.0)).start,
                log_slopes: add(shape.powers.len(), Hyperparameter::new(-1.0, 3.0)),
                log_inverse_lengths: add(shape.radial.len(), Hyperparameter::new(rate.ln(), 0.7)),
                shears: Vec::new(),
                shape,
            }
        });
        Self { terms: terms.collect(), profile, warps: Vec::new(), hyperparameters }
    }

    pub fn hyperparameters(&self) -> usize {
        self.hyperparameters.len()
    }

    /// Whether every term is a polynomial, so that enough labels make the fit exact.
    pub fn is_polynomial(&self) -> bool {
        self.terms.iter().all(|term| term.shape.radial.is_empty())
    }

    pub fn with_profile(&self, profile: Profile) -> Self {
        Self { profile, ..self.clone() }
    }

    /// Starts the search, and no more than that, with every length scale divided by `factor`.
    pub fn with_shorter_lengths(mut self, factor: f64) -> Self {
        let rates = self.terms.iter().flat_map(|term| term.log_inverse_lengths.clone());
        rates.for_each(|rate| self.hyperparameters[rate].value += factor.ln());
        self
    }

    /// With a noise of this variance, where a term's is one.
    pub fn with_noise(mut self, variance: f64) -> Self {
        self.hyperparameters[0].value = variance.ln();
        self
    }

    /// Expects a long length scale in each radial column of two values: its two sides may well be one function.
    pub fn with_binary_columns(mut self, continuous: impl Fn(usize) -> bool) -> Self {
        for Layout { shape, log_inverse_lengths, .. } in &self.terms {
            let binary =
                shape.radial.iter().zip(log_inverse_lengths.clone()).filter(|(column, _)| !continuous(**column));
            binary
                .for_each(|(_, hyperparameter)| self.hyperparameters[hyperparameter] = Hyperparameter::new(-2.0, 2.0));
        }
        self
    }

    /// Adds a small term of short length scales, over the columns of the term that has the most. The others are then free
    /// to be smoother.
    pub fn with_finer_term(&self) -> Self {
        let Some(widest) = self.terms.iter().max_by_key(|term| term.shape.radial.len()) else { return self.clone() };
        let mut finer = self.clone().with_shorter_lengths(0.7);
        let rates = &self.hyperparameters[widest.log_inverse_lengths.clone()];
        let (log_weight, fastest) =
            (self.hyperparameters.len(), rates.iter().map(|rate| rate.value).fold(0.0, f64::max));
        finer.hyperparameters.push(Hyperparameter { value: -4.0, mode: -5.0, spread: 2.0 });
        let rate = |own: &Hyperparameter| Hyperparameter::new(0.5 * (own.value.max(-2.0) + fastest) + 1.2, 1.0);
        finer.hyperparameters.extend(rates.iter().map(rate));
        let shape = TermShape { radial: widest.shape.radial.clone(), optional: true, ..TermShape::default() };
        let (log_slopes, log_inverse_lengths) = (0..0, log_weight + 1..finer.hyperparameters.len());
        finer.terms.push(Layout { shape, log_weight, log_slopes, log_inverse_lengths, shears: Vec::new() });
        finer
    }

    /// Adds a learnt warp to each radial column for which `continuous` holds.
    pub fn with_warps(&self, continuous: impl Fn(usize) -> bool) -> Self {
        let mut warped = self.clone();
        for &column in self.terms.iter().flat_map(|term| &term.shape.radial) {
            if continuous(column) && warped.warp(column).is_none() {
                warped.warps.push((column, warped.hyperparameters.len()));
                warped.hyperparameters.extend([Hyperparameter::new(-1.0, 0.6), Hyperparameter::new(0.0, 1.0)]);
            }
        }
        warped
    }

    /// Makes the length scales a full triangular matrix, for functions that vary along a combination of columns.
    pub fn with_shears(&self, continuous: impl Fn(usize) -> bool) -> Self {
        let mut sheared = self.clone();
        for term in sheared.terms.iter_mut().filter(|term| term.shears.is_empty()) {
            // Fastest column first, as in a pivoted factorisation, so that small shears reach any direction.
            let rates = &mut sheared.hyperparameters[term.log_inverse_lengths.clone()];
            let mut order: Vec<(usize, Hyperparameter)> =
                term.shape.radial.iter().copied().zip(rates.to_vec()).collect();
            order.arrange_by(|a, b| b.1.value.total_cmp(&a.1.value));
            for (index, (column, rate)) in order.into_iter().enumerate() {
                (term.shape.radial[index], rates[index]) = (column, rate);
            }
            let turning: Vec<usize> = (0..rates.len()).filter(|&index| continuous(term.shape.radial[index])).collect();
            for (rank, &direction) in turning.iter().enumerate().take(SHEARED_DIRECTIONS) {
                for &later in &turning[rank + 1..] {
                    term.shears.push((direction, later, sheared.hyperparameters.len()));
                    sheared.hyperparameters.push(Hyperparameter::new(0.0, 0.4));
                }
            }
        }
        sheared
    }

    pub fn warp(&self, column: usize) -> Option<Warp> {
        let &(_, first) = self.warps.iter().find(|warp| warp.0 == column)?;
        Some(Warp::new(self.value(first), self.value(first + 1)))
    }

    /// Whether a warp has become all but a step inside its column's range.
    pub fn has_step(&self) -> bool {
        self.warps
            .iter()
            .filter_map(|warp| self.warp(warp.0))
            .any(|warp| warp.sharpness > 30.0 && warp.centre.abs() < 0.98)
    }

    pub fn shapes(&self) -> impl Iterator<Item = &TermShape> {
        self.terms.iter().map(|term| &term.shape)
    }

    /// Each radial direction of a term, as `(column, factor)` pairs to sum over the warped columns.
    pub fn directions(&self, term: usize) -> Vec<Vec<(usize, f64)>> {
        let Layout { shape, log_inverse_lengths, shears, .. } = &self.terms[term];
        let rate = |direction: usize| self.value(log_inverse_lengths.start + direction).exp();
        let mut directions: Vec<_> =
            shape.radial.iter().enumerate().map(|(direction, &column)| vec![(column, rate(direction))]).collect();
        for &(direction, later, hyperparameter) in shears {
            directions[direction].push((shape.radial[later], rate(direction) * self.value(hyperparameter)));
        }
        directions
    }

    /// One term, without noise.
    pub(super) fn term_alone(&self, term: usize) -> Self {
        let mut alone = Self { terms: vec![self.terms[term].clone()], ..self.clone() };
        alone.hyperparameters[0].value = f64::MIN_POSITIVE.ln();
        alone
    }

    pub(super) fn value(&self, hyperparameter: usize) -> f64 {
        self.hyperparameters[hyperparameter].value
    }

    pub(super) fn noise(&self) -> f64 {
        self.value(0).exp()
    }
}
