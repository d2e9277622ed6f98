//! A power series in many variables: its largest terms exactly and with their signs, and a bound on the rest.
//!
//! The variables are scaled so that the tilde is wanted at 1. A term that is not kept moves into the bound, which by
//! the triangle inequality can only raise the result.

use std::ops::{Add, Mul};

/// A bound on the tilde at 1 and on its derivative there: the paper's dual number.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Tilde {
    pub value: f64,
    pub slope: f64,
}

impl Tilde {
    pub fn is_finite(self) -> bool {
        self.value.is_finite() && self.slope.is_finite()
    }
}

impl Add for Tilde {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { value: self.value + other.value, slope: self.slope + other.slope }
    }
}

impl Mul for Tilde {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        Self { value: self.value * other.value, slope: self.value * other.slope + self.slope * other.value }
    }
}

impl Mul<f64> for Tilde {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        Self { value: self.value * factor.abs(), slope: self.slope * factor.abs() }
    }
}

#[derive(Clone, Copy, Debug)]
struct Term {
    /// Each variable is a prime, so that monomials multiply as integers and are equal only if they are the same.
    monomial: u64,
    degree: u32,
    coefficient: f64,
}

impl Term {
    fn tilde(&self) -> Tilde {
        Tilde { value: 1.0, slope: f64::from(self.degree) } * self.coefficient
    }
}

fn tilde_of(terms: &[Term]) -> Tilde {
    terms.iter().fold(Tilde::default(), |sum, term| sum + term.tilde())
}

#[derive(Clone, Debug, Default)]
pub(super) struct Series {
    pub constant: f64,
    /// Largest first, and none constant.
    terms: Vec<Term>,
    /// Bounds a series with no constant term.
    rest: Tilde,
}

impl Series {
    pub fn constant(constant: f64) -> Self {
        Self::bounded(constant, Tilde::default())
    }

    pub fn bounded(constant: f64, rest: Tilde) -> Self {
        Self { constant, terms: Vec::new(), rest }
    }

    /// `centre + scale * variable`. Here and below, `keep` is the number of terms to keep.
    pub fn variable(prime: u64, centre: f64, scale: f64, keep: usize) -> Self {
        let mut series = Self::constant(centre);
        series.absorb(Term { monomial: prime, degree: 1, coefficient: scale }, keep);
        series.settled(keep)
    }

    /// The tilde of all but the constant term.
    pub fn variation(&self) -> Tilde {
        tilde_of(&self.terms) + self.rest
    }

    pub fn is_constant(&self) -> bool {
        self.terms.is_empty() && self.rest.value == 0.0
    }

    pub fn scaled(&self, factor: f64) -> Self {
        let scale = |term: &Term| Term { coefficient: term.coefficient * factor, ..*term };
        let terms = self.terms.iter().map(scale).filter(|term| term.coefficient != 0.0).collect();
        Self { constant: self.constant * factor, terms, rest: self.rest * factor }
    }

    pub fn with_constant(self, constant: f64) -> Self {
        Self { constant, ..self }
    }

    pub fn with_more_rest(self, more: Tilde) -> Self {
        Self { rest: self.rest + more, ..self }
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: f64, other: &Self, keep: usize) -> Self {
        let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
        terms.extend_from_slice(&self.terms);
        let mut sum =
            Self { constant: self.constant + factor * other.constant, terms, rest: self.rest + other.rest * factor };
        for term in &other.terms {
            sum.absorb(Term { coefficient: factor * term.coefficient, ..*term }, keep);
        }
        sum.settled(keep)
    }

    pub fn times(&self, other: &Self, keep: usize) -> Self {
        if self.is_constant() {
            return other.scaled(self.constant);
        }
        if other.is_constant() {
            return self.scaled(other.constant);
        }
        let rest = self.rest * other.constant
            + other.rest * self.constant
            + self.rest * other.variation()
            + other.rest * tilde_of(&self.terms);
        let mut product = Self { constant: self.constant * other.constant, terms: Vec::with_capacity(4 * keep), rest };
        for (series, factor) in [(self, other.constant), (other, self.constant)] {
            for term in &series.terms {
                product.absorb(Term { coefficient: factor * term.coefficient, ..*term }, keep);
            }
        }
        for (rank, a) in self.terms.iter().enumerate() {
            // Both lists fall in size, so only these pairs can be among the largest products.
            let (large, small) = other.terms.split_at((keep / (rank + 1)).min(other.terms.len()));
            product.rest = product.rest + a.tilde() * tilde_of(small);
            for b in large {
                match a.monomial.checked_mul(b.monomial) {
                    Some(monomial) => {
                        let (degree, coefficient) = (a.degree + b.degree, a.coefficient * b.coefficient);
                        product.absorb(Term { monomial, degree, coefficient }, keep);
                    }
                    None => product.rest = product.rest + a.tilde() * b.tilde(),
                }
            }
        }
        product.settled(keep)
    }

    fn absorb(&mut self, term: Term, keep: usize) {
        if keep == 0 {
            self.rest = self.rest + term.tilde();
        } else if let Some(like) = self.terms.iter_mut().find(|like| like.monomial == term.monomial) {
            like.coefficient += term.coefficient;
        } else if term.coefficient != 0.0 {
            self.terms.push(term);
        }
    }

    fn settled(mut self, keep: usize) -> Self {
        self.terms.retain(|term| term.coefficient != 0.0);
        self.terms.sort_by(|a, b| b.coefficient.abs().total_cmp(&a.coefficient.abs()));
        if self.terms.len() > keep {
            self.rest = self.rest + tilde_of(&self.terms[keep..]);
            self.terms.truncate(keep);
        }
        self
    }
}

/// One for each variable.
pub(super) fn primes(count: usize) -> Vec<u64> {
    let is_prime =
        |n: &u64| (2..).take_while(|divisor| divisor * divisor <= *n).all(|divisor| !n.is_multiple_of(divisor));
    (2..).filter(is_prime).take(count).collect()
}
