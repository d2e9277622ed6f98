//! What a shape is written in: variables, products of their powers, and sets of such products.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use turaco_core::graph::NodeId;
use turaco_core::sort::Arrange;

/// Exponents are counted in quarters, so that two square roots in a row stay exact. This is an exponent of one.
pub const WHOLE: i32 = 4;
/// A function of more gates than this is read as a rough function of what their conditions depend on.
const MOST_GATES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Variable(u32);

/// A product of powers: each variable's exponent, in quarters and never zero.
pub type Monomial = BTreeMap<Variable, i32>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// An input, or a value that routing computes.
    Value(NodeId),
    /// 1 where a condition holds and 0 where it does not.
    Gate(NodeId),
    Log(Monomial),
}

/// The values that a variable takes where the shape applies.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
    /// A bound on every value, where `low` is only the least that was seen.
    pub proven_low: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sign {
    Any,
    NotNegative,
    Positive,
}

impl Extent {
    pub const UNKNOWN: Self = Self { low: f64::NEG_INFINITY, high: f64::INFINITY, proven_low: f64::NEG_INFINITY };

    pub fn sign(&self) -> Sign {
        // Samples that come close to zero may have missed it by chance.
        if self.proven_low > 0.0 || self.low > 0.03 * self.high.abs() {
            Sign::Positive
        } else if self.low >= 0.0 {
            Sign::NotNegative
        } else {
            Sign::Any
        }
    }

    /// So far from zero that its powers are nearly equal up to a factor, and cannot be told apart in floating point.
    pub fn is_narrow(&self) -> bool {
        100.0 * (self.high - self.low) < self.high.abs()
    }
}

#[derive(Clone, Debug)]
struct Entry {
    kind: Kind,
    extent: Extent,
    /// For a gate, what its condition depends on.
    arguments: Vec<Monomial>,
}

#[derive(Clone, Debug, Default)]
pub struct Variables {
    entries: Vec<Entry>,
    ids: FxHashMap<Kind, Variable>,
}

pub(super) fn alone(variable: Variable) -> Monomial {
    Monomial::from([(variable, WHOLE)])
}

impl Variables {
    pub(super) fn add(&mut self, kind: Kind, extent: Extent, arguments: Vec<Monomial>) -> Variable {
        *self.ids.entry(kind).or_insert_with_key(|kind| {
            self.entries.push(Entry { kind: kind.clone(), extent, arguments });
            Variable(self.entries.len() as u32 - 1)
        })
    }

    pub fn kind(&self, variable: Variable) -> &Kind {
        &self.entries[variable.0 as usize].kind
    }

    pub fn extent(&self, variable: Variable) -> Extent {
        self.entries[variable.0 as usize].extent
    }

    pub fn is_gate(&self, variable: Variable) -> bool {
        matches!(self.kind(variable), Kind::Gate(_))
    }

    pub fn sign(&self, monomial: &Monomial) -> Sign {
        monomial.keys().map(|&variable| self.extent(variable).sign()).min().unwrap_or(Sign::Positive)
    }

    /// The fewest arguments from which all of `arguments` can be computed. Where that is no fewer than their variables,
    /// it is the variables.
    pub(super) fn reduce(&self, arguments: impl IntoIterator<Item = Monomial>) -> Vec<Monomial> {
        let mut arguments: Vec<Monomial> =
            arguments.into_iter().filter_map(|argument| self.simplest(argument)).collect();
        arguments.arrange_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        arguments.dedup();
        let gate = |argument: &Monomial| argument.keys().copied().find(|&variable| self.is_gate(variable));
        if arguments.iter().filter_map(gate).count() > MOST_GATES {
            let expand = |argument: Monomial| match gate(&argument) {
                Some(gate) => self.entries[gate.0 as usize].arguments.clone(),
                None => vec![argument],
            };
            return self.reduce(arguments.into_iter().flat_map(expand).collect::<Vec<_>>());
        }
        if arguments.iter().all(|argument| argument.values().eq([&WHOLE])) {
            return arguments;
        }
        // Plain variables first, so that they absorb their own even powers.
        arguments.arrange_by_key(|argument| !argument.values().eq([&WHOLE]));
        let mut basis: Vec<Monomial> = Vec::new();
        for argument in arguments {
            if !self.spans(&basis, &argument) {
                basis.push(argument);
            }
        }
        let mut variables: Vec<Variable> = basis.iter().flat_map(|argument| argument.keys().copied()).collect();
        variables.arrange();
        variables.dedup();
        if basis.len() >= variables.len() && basis.iter().any(|argument| argument.len() > 1) {
            return variables.into_iter().map(alone).collect();
        }
        basis.arrange();
        basis
    }

    /// Whether `monomial` can be computed from `basis`.
    pub(super) fn spans(&self, basis: &[Monomial], monomial: &Monomial) -> bool {
        let given = |variable: &Variable| basis.iter().any(|argument| argument.iter().eq([(variable, &WHOLE)]));
        let Some(simplest) = self.simplest(monomial.clone()) else { return true };
        if simplest.keys().all(given) || basis.contains(&simplest) {
            return true;
        }
        // Under a logarithm, products of positive variables are sums: eliminate as for any linear system.
        let positive = |monomial: &&Monomial| self.sign(monomial) == Sign::Positive;
        let exact = |monomial: &Monomial| monomial.iter().map(|(&key, &value)| (key, f64::from(value))).collect();
        let mut rows: Vec<BTreeMap<Variable, f64>> = basis.iter().filter(positive).map(exact).collect();
        let mut rest: BTreeMap<Variable, f64> = exact(&simplest);
        rest.retain(|variable, _| !given(variable) || self.extent(*variable).sign() == Sign::Positive);
        while let Some(row) = rows.pop() {
            let Some((pivot, size)) = row.iter().find(|entry| entry.1.abs() > 1e-9) else { continue };
            for other in rows.iter_mut().chain([&mut rest]) {
                if let Some(factor) = other.get(pivot).map(|value| value / size) {
                    row.iter().for_each(|(&variable, value)| *other.entry(variable).or_default() -= factor * value);
                }
            }
        }
        rest.values().all(|value| value.abs() < 1e-9)
    }

    /// An argument that tells as much, in a standard form. Nothing for a constant.
    fn simplest(&self, mut monomial: Monomial) -> Option<Monomial> {
        let (&first, &leading) = monomial.iter().next()?;
        if let Kind::Log(inner) = self.kind(first) {
            return self.simplest(inner.clone());
        }
        let sign = self.sign(&monomial);
        if monomial.len() == 1 {
            // An even power forgets the sign, which halves what there is to learn.
            let even = sign == Sign::Any && leading % (2 * WHOLE) == 0;
            return Some(Monomial::from([(first, if even { 2 * WHOLE } else { WHOLE })]));
        }
        if sign == Sign::Positive {
            let common = monomial.values().fold(0, |common, exponent| divisor(common, exponent.abs()));
            monomial.values_mut().for_each(|exponent| *exponent = *exponent / common * leading.signum() * WHOLE);
        }
        Some(monomial)
    }
}

fn divisor(a: i32, b: i32) -> i32 {
    if b == 0 { a } else { divisor(b, a % b) }
}
