//! Runs a routine's steps on any kind of value.

use turaco_core::eval::Domain;
use turaco_core::graph::{Binary, Comparison, Graph};

use super::form::{ArrayId, Formula, GIVEN, Read, Routine, Step};
use crate::slopes::Writer;

/// A domain whose numbers can pick from a table.
pub(super) trait Tables: Domain {
    /// `table[row * stride]`
    fn gather(&mut self, table: &[f64], row: &Self::Value, stride: usize) -> Self::Value;
}

impl Tables for Writer<'_> {
    fn gather(&mut self, _: &[f64], _: &Self::Value, _: usize) -> Self::Value {
        unreachable!("a routine with lookups is never unrolled")
    }
}

impl Routine {
    /// Performs the operations in the order in which they are printed.
    pub(super) fn run<D: Tables<Value: Clone>>(&self, domain: &mut D) -> Vec<D::Value> {
        let mut arrays = vec![Vec::new(); self.arrays.len()];
        arrays[GIVEN] = (0..self.arrays[GIVEN].len).map(|column| domain.input(column)).collect();
        self.run_steps(&self.steps, domain, &mut arrays);
        arrays.swap_remove(self.result())
    }

    fn run_steps<D: Tables<Value: Clone>>(&self, steps: &[Step], domain: &mut D, arrays: &mut [Vec<D::Value>]) {
        let table = |array: ArrayId| self.arrays[array].table.as_deref().unwrap_or_default();
        for step in steps {
            let at = |domain: &mut D, array: ArrayId, index: usize| match &self.arrays[array].table {
                Some(table) => domain.number(table[index]),
                None => D::Value::clone(&arrays[array][index]),
            };
            let values = |domain: &mut D, formula: &Formula, unit: usize| {
                formula.run(domain, |domain, read| {
                    let Read { array, offset, by_unit } = self.reads[read];
                    at(domain, array, offset + unit * usize::from(by_unit))
                })
            };
            let add = |domain: &mut D, a: Vec<D::Value>, b: Vec<D::Value>| -> Vec<D::Value> {
                a.iter().zip(&b).map(|(a, b)| domain.binary(Binary::Add, a, b)).collect()
            };
            match *step {
                Step::Fill { target, ref formula } => arrays[target] = values(domain, formula, 0),
                Step::Map { ref targets, ref formula, units } => {
                    for unit in (0..units).map(|unit| values(domain, formula, unit)).collect::<Vec<_>>() {
                        targets.iter().zip(unit).for_each(|(&target, value)| arrays[target].push(value));
                    }
                }
                Step::Sum { target, ref formula, units, lanes } => {
                    let mut total = Vec::new();
                    for lane in 0..lanes {
                        let mut sums = values(domain, formula, lane);
                        for unit in (lane..units).step_by(lanes).skip(1) {
                            let terms = values(domain, formula, unit);
                            sums = add(domain, sums, terms);
                        }
                        total = if lane == 0 { sums } else { add(domain, total, sums) };
                    }
                    arrays[target] = total;
                }
                Step::Dense { target, source, weights, biases } => {
                    let units = self.arrays[target].len;
                    let sum = |unit: usize| {
                        let bias = domain.number(biases.map_or(0.0, |biases| table(biases)[unit]));
                        weighted(domain, bias, &arrays[source], |domain, index| {
                            at(domain, weights, index * units + unit)
                        })
                    };
                    arrays[target] = (0..units).map(sum).collect();
                }
                Step::Lookup { target, table: own, row } => {
                    let width = self.arrays[target].len;
                    arrays[target] =
                        (0..width).map(|at| domain.gather(&table(own)[at..], &arrays[row][0], width)).collect();
                }
                Step::Repeat { state, ref steps, next, most } => {
                    for _ in 0..most {
                        self.run_steps(steps, domain, arrays);
                        arrays[state][0] = repeated(domain, &arrays[state][0], &arrays[next][0]);
                    }
                }
            }
        }
    }

    /// The same operations as one formula. A GPU keeps such code in registers, but would copy a table for each pixel.
    pub fn unrolled(&self) -> Self {
        let (mut graph, given) = (Graph::default(), &self.arrays[GIVEN]);
        let roots = self.run(&mut Writer(&mut graph));
        Self {
            arrays: vec![given.clone(), self.arrays[self.result()].clone()],
            reads: self.reads[..given.len].to_vec(),
            steps: vec![Step::Fill { target: 1, formula: Formula::new(graph, roots) }],
        }
    }
}

/// The state after one turn of a [`Step::Repeat`] that is taken whatever the state.
pub fn repeated<D: Domain>(domain: &mut D, state: &D::Value, next: &D::Value) -> D::Value {
    let zero = domain.number(0.0);
    let goes_on = domain.compare(Comparison::Less, state, &zero);
    domain.select(&goes_on, next, state)
}

/// `start + Σ weight(i) * values[i]`
fn weighted<D: Domain>(
    domain: &mut D,
    start: D::Value,
    values: &[D::Value],
    weight: impl Fn(&mut D, usize) -> D::Value,
) -> D::Value {
    values.iter().enumerate().fold(start, |sum, (index, value)| {
        let weight = weight(domain, index);
        let product = domain.binary(Binary::Mul, &weight, value);
        domain.binary(Binary::Add, &sum, &product)
    })
}
