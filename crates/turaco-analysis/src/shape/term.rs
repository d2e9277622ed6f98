//! One product in a shape, and how two of them multiply or merge.

use std::collections::BTreeMap;

use super::variables::{Kind, Monomial, Sign, Variable, Variables, WHOLE, alone};

/// A polynomial of a higher degree in one variable is taken as any smooth function of it.
const MOST_DEGREE: i32 = 3;
const MOST_EXPONENT: i32 = 12 * WHOLE;

/// `x^(quarters / 4)` times a polynomial in `x` of this degree.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Factor {
    pub quarters: i32,
    pub degree: i32,
}

impl Factor {
    fn top(self) -> i32 {
        self.quarters + self.degree * WHOLE
    }

    /// The least factor that covers both, if their exponents differ by whole numbers.
    fn hull(self, other: Self) -> Option<Self> {
        let quarters = self.quarters.min(other.quarters);
        let degree = (self.top().max(other.top()) - quarters) / WHOLE;
        ((self.quarters - other.quarters) % WHOLE == 0 && degree <= MOST_DEGREE).then_some(Self { quarters, degree })
    }

    /// The power that divides both.
    fn common(self, other: Self) -> Self {
        let (a, b) = (self.quarters, other.quarters);
        Self { quarters: if a.signum() == b.signum() { a.signum() * a.abs().min(b.abs()) } else { 0 }, degree: 0 }
    }
}

/// Where a term is present, for one gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Side {
    Then,
    Else,
    /// On both sides, but perhaps with other coefficients.
    Either,
}

/// An unknown coefficient, times each factor, times some smooth function of the `general` arguments.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    pub factors: BTreeMap<Variable, Factor>,
    pub gates: BTreeMap<Variable, Side>,
    pub general: Vec<Monomial>,
}

impl Term {
    pub(super) fn power(monomial: &Monomial, variables: &Variables) -> Self {
        let factors = monomial.iter().map(|(&variable, &quarters)| (variable, Factor { quarters, degree: 0 }));
        Self { factors: factors.collect(), ..Self::default() }.tidy(variables)
    }

    /// `a + b x`.
    pub fn linear(variable: Variable) -> Self {
        Self { factors: BTreeMap::from([(variable, Factor { quarters: 0, degree: 1 })]), ..Self::default() }
    }

    pub fn of(general: Vec<Monomial>) -> Self {
        Self { general, ..Self::default() }
    }

    /// The powers that the whole term is proportional to.
    pub fn monomial(&self) -> Monomial {
        let powers = self.factors.iter().map(|(&variable, factor)| (variable, factor.quarters));
        powers.filter(|power| power.1 != 0).collect()
    }

    /// All that the term's value depends on, but for its monomial.
    pub(super) fn inner_arguments(&self) -> impl Iterator<Item = Monomial> {
        let polynomial = self.factors.iter().filter(|factor| factor.1.degree > 0).map(|factor| *factor.0);
        polynomial.chain(self.gates.keys().copied()).map(alone).chain(self.general.iter().cloned())
    }

    pub(super) fn arguments(&self) -> impl Iterator<Item = Monomial> {
        self.inner_arguments().chain([self.monomial()])
    }

    /// About how many labels the term takes to learn.
    pub fn size(&self) -> f64 {
        let polynomial: f64 = self.factors.values().map(|factor| f64::from(factor.degree + 1)).product();
        let sides = self.gates.values().filter(|side| **side == Side::Either).count();
        let general: f64 = (1..=self.general.len()).map(|rank| 1.0 + 5.0 / rank as f64).product();
        polynomial * general * 2f64.powi(sides as i32)
    }

    /// Nothing where the two are on opposite sides of a gate.
    pub(super) fn times(&self, other: &Self, variables: &Variables) -> Option<Self> {
        let mut product = self.clone();
        for (&variable, factor) in &other.factors {
            let own = product.factors.entry(variable).or_default();
            *own = Factor { quarters: own.quarters + factor.quarters, degree: own.degree + factor.degree };
        }
        for (&gate, &side) in &other.gates {
            product = product.gated(gate, side)?;
        }
        product.general.extend(other.general.iter().cloned());
        Some(product.tidy(variables))
    }

    pub(super) fn gated(mut self, gate: Variable, side: Side) -> Option<Self> {
        let own = self.gates.entry(gate).or_insert(side);
        match (*own, side) {
            (Side::Then, Side::Else) | (Side::Else, Side::Then) => return None,
            (Side::Either, _) => *own = side,
            _ => {}
        }
        Some(self)
    }

    /// Moves what a factor cannot hold into the general part, and drops what that part makes needless.
    pub(super) fn tidy(mut self, variables: &Variables) -> Self {
        for (&variable, factor) in &mut self.factors {
            let extent = variables.extent(variable);
            if extent.is_narrow() && factor.quarters != 0 {
                let whole = factor.quarters > 0 && factor.quarters % WHOLE == 0;
                *factor = Factor { quarters: 0, degree: if whole { factor.top() / WHOLE } else { MOST_DEGREE + 1 } };
            }
            let needs = match factor.quarters {
                ..0 => Sign::Positive,
                quarters if quarters % WHOLE != 0 => Sign::NotNegative,
                _ => Sign::Any,
            };
            let lost = extent.sign() < needs || factor.quarters.abs() > MOST_EXPONENT;
            if lost || factor.degree > MOST_DEGREE {
                self.general.push(alone(variable));
                *factor = Factor { quarters: if lost { 0 } else { factor.quarters }, degree: 0 };
            }
        }
        if !self.general.is_empty() {
            let general = variables.reduce(std::mem::take(&mut self.general));
            let free = |variable: &Variable| variables.spans(&general, &alone(*variable));
            self.factors.iter_mut().filter(|factor| free(factor.0)).for_each(|factor| factor.1.degree = 0);
            self.gates.retain(|gate, side| *side != Side::Either || !free(gate));
            self.general = general;
        }
        self.factors.retain(|_, factor| *factor != Factor::default());
        self
    }

    /// The least term that can stand for the sum of both.
    pub(super) fn hull(&self, other: &Self, variables: &Variables) -> Self {
        let mut hull = Self::of(variables.reduce(self.general.iter().chain(&other.general).cloned()));
        for &variable in self.factors.keys().chain(other.factors.keys()) {
            let [a, b] = [self, other].map(|term| term.factors.get(&variable).copied().unwrap_or_default());
            let free = !hull.general.is_empty() && variables.spans(&hull.general, &alone(variable));
            let factor = a.hull(b).filter(|_| !free).unwrap_or_else(|| {
                hull.general.push(alone(variable));
                a.common(b)
            });
            hull.factors.insert(variable, factor);
        }
        for &gate in self.gates.keys().chain(other.gates.keys()) {
            let side = self.gates.get(&gate).filter(|side| other.gates.get(&gate) == Some(side));
            hull.gates.insert(gate, side.copied().unwrap_or(Side::Either));
        }
        hull.tidy(variables)
    }

    /// One term for both, where that takes hardly more to learn than the two.
    pub(super) fn merged(&self, other: &Self, variables: &Variables) -> Option<Self> {
        if self == other {
            return Some(self.clone());
        }
        let within = |a: &Self, b: &Self| a.general.iter().all(|argument| variables.spans(&b.general, argument));
        if self.general.len() != other.general.len() || self.general != other.general && !within(self, other) {
            return None;
        }
        if !self.general.is_empty() && self.gates == other.gates {
            let polynomial = |term: &Self| term.inner_arguments().count() - term.general.len() - term.gates.len();
            let ratio = divide(&self.monomial(), &other.monomial());
            let exact = ratio.len() > 1 && variables.sign(&ratio) == Sign::Positive;
            if exact && polynomial(self) + polynomial(other) == 0 && variables.spans(&self.general, &ratio) {
                return Some(self.min(other).clone());
            }
        }
        let hull = self.hull(other, variables);
        (hull.general.len() == self.general.len() && hull.size() <= self.size() + other.size()).then_some(hull)
    }

    /// The same term in another variable.
    pub(super) fn renamed(&self, old: Variable, new: Variable, variables: &Variables) -> Self {
        let swap = |variable: Variable| if variable == old { new } else { variable };
        let rename = |monomial: &Monomial| monomial.iter().map(|(&variable, &power)| (swap(variable), power)).collect();
        let factors = self.factors.iter().map(|(&variable, &factor)| (swap(variable), factor)).collect();
        Self { factors, gates: self.gates.clone(), general: self.general.iter().map(rename).collect() }.tidy(variables)
    }

    pub(super) fn reads(&self, variable: Variable, variables: &Variables) -> bool {
        let has = |read: &Variable| match variables.kind(*read) {
            Kind::Log(monomial) => monomial.contains_key(&variable),
            Kind::Value(_) | Kind::Gate(_) => *read == variable,
        };
        self.factors.keys().chain(self.general.iter().flat_map(Monomial::keys)).any(has)
    }
}

pub(super) fn divide(top: &Monomial, bottom: &Monomial) -> Monomial {
    let mut ratio = top.clone();
    bottom.iter().for_each(|(&variable, quarters)| *ratio.entry(variable).or_default() -= quarters);
    ratio.retain(|_, quarters| *quarters != 0);
    ratio
}
