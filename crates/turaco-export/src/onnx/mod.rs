//! An export as a graph of operations on tensors.
//!
//! Between `x` and `y` the rows lie along the last axis, so a number for each row has shape `[1, rows]`. Runtimes
//! vectorise along that axis alone.

mod graph;
mod proto;
mod steps;

use std::collections::BTreeMap;

pub use graph::{Constant, Operation, TensorGraph, Values};
pub(super) use proto::encode;

use self::graph::{Tensor, Tensors};
use super::lower::Lowered;
use crate::options::Flagged;
use turaco_core::eval::Domain;
use turaco_core::graph::{Comparison, Logic};
use turaco_model::Answer;
use turaco_model::routine::Precision;
use turaco_model::routing::{UNTRAINED, networks_of};

pub(super) fn build(lowered: &Lowered, outputs: usize, precision: Precision) -> TensorGraph {
    let mut tensors = Tensors::new(precision);
    let (t, x) = (&mut tensors, Tensor::by_row("x"));
    let route = t.run(&lowered.route, &x);
    let [zero, one, nan, most] = [0.0, 1.0, f64::NAN, precision.max()].map(|value| t.number(value));
    let (inside, group) = (t.compare(Comparison::Equal, &route[0], &one), &route[1]);
    let trained = t.compare(Comparison::Less, &zero, group);
    let covered = t.logic(Logic::And, &inside, &trained);

    let groups: Vec<(Tensor, &Vec<Answer>)> = (lowered.groups.iter().enumerate())
        .filter(|(index, _)| *index != UNTRAINED)
        .map(|(index, answers)| {
            let index = t.number(index as f64);
            (t.compare(Comparison::Equal, group, &index), answers)
        })
        .collect();
    let mut networks = BTreeMap::new();
    for (index, routine) in &lowered.values.networks {
        let users: Vec<&Tensor> =
            groups.iter().filter(|(_, answers)| networks_of(answers).contains(index)).map(|(mask, _)| mask).collect();
        let columns = if users.len() == groups.len() {
            t.run(routine, &x)
        } else {
            let mask = users[1..].iter().fold(users[0].clone(), |mask, other| t.logic(Logic::Or, &mask, other));
            t.run_where(routine, &x, &mask)
        };
        networks.insert(*index, columns);
    }
    let column = |output: usize| {
        groups.iter().fold(nan.clone(), |otherwise, (mask, answers)| {
            let value = match answers[output] {
                Answer::Constant(value) => t.number(value),
                Answer::Network { network, output } => networks[&network][output].clone(),
            };
            t.select(mask, &value, &otherwise)
        })
    };
    let columns: Vec<Tensor> = (0..outputs).map(column).collect();

    let finite = columns.iter().fold(trained, |all, column| {
        let size = t.apply("Abs", &[column], &[]);
        let finite = t.compare(Comparison::LessEqual, &size, &most);
        t.logic(Logic::And, &all, &finite)
    });
    let covered = t.logic(Logic::And, &covered, &finite);
    let answered = if lowered.flagged == Flagged::Guess { &finite } else { &covered };
    let fallback = lowered.values.exact.as_ref().map_or(nan, |exact| {
        let missing = t.not(answered);
        let columns = t.run_where(exact, &x, &missing);
        t.side_by_side(&columns, &x)
    });
    let y = t.side_by_side(&columns, &x);
    let (y, covered) = (t.select(answered, &y, &fallback), t.flatten(&covered, &x));
    let y = t.transpose(&y);
    tensors.finish([(y, "y"), (covered, "covered")])
}
