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

use self::graph::{Tensor, Tensors, element};
use super::lower::Lowered;
use crate::interval::Parts;
use crate::options::Flagged;
use turaco_core::eval::Domain;
use turaco_core::graph::{Comparison, Logic};
use turaco_model::routine::Precision;
use turaco_model::routing::{ADMITTED, UNTRAINED, networks_of};
use turaco_model::{Answer, Flag};

pub(super) fn build((lowered, interval): Parts, outputs: usize, precision: Precision) -> TensorGraph {
    let mut tensors = Tensors::new(precision);
    let (t, x) = (&mut tensors, Tensor::by_row("x"));
    let ((y, flag), zero) = (answer(t, lowered, &x, outputs, precision), t.number(0.0));
    let covered = t.compare(Comparison::Equal, &flag, &zero);
    let code = t.flatten(&flag, &x);
    let code = t.apply("Cast", &[&code], &[("to", element::INT64.into())]);
    let mut results = vec![(t.transpose(&y), "y"), (t.flatten(&covered, &x), "covered"), (code, "flag")];
    if let Some(interval) = interval {
        t.scope = "deviations_";
        let deviations = interval.deviations.as_ref().map(|(_, own)| answer(t, own, &x, outputs, precision).0);
        t.scope = "";
        let given: Vec<&Tensor> = [&y].into_iter().chain(&deviations).chain([&flag]).collect();
        let given = t.apply("Concat", &given, &[("axis", 0)]);
        let ends = t.run_on(&interval.ends, given, &x);
        for (columns, name) in ends.chunks(outputs).zip(["low", "high"]) {
            let end = t.side_by_side(columns, &x);
            results.push((t.transpose(&end), name));
        }
    }
    tensors.finish(&results)
}

/// The outputs as `[outputs, rows]`, and each row's flag as a number.
fn answer(t: &mut Tensors, lowered: &Lowered, x: &Tensor, outputs: usize, precision: Precision) -> (Tensor, Tensor) {
    let resolved = lowered.resolve.as_ref().map(|resolve| {
        let columns = t.run(resolve, x);
        let whole = t.side_by_side(&columns, x);
        t.transpose(&whole)
    });
    let x = resolved.as_ref().unwrap_or(x);
    let route = t.run(&lowered.route, x);
    let (admission, group) = (&route[0], &route[1]);
    let [zero, one, admitted, nan, most] = [0.0, 1.0, ADMITTED, f64::NAN, precision.max()].map(|value| t.number(value));
    let is_untrained = t.compare(Comparison::Equal, group, &zero);
    let spare = lowered.spare.map(|spare| t.number(spare as f64));
    let answering = spare.map_or_else(|| group.clone(), |spare| t.select(&is_untrained, &spare, group));
    let y = run_groups(t, lowered, &answering, x, outputs);

    let size = t.apply("Abs", &[&y], &[]);
    let mut is_finite = t.compare(Comparison::LessEqual, &size, &most);
    if outputs > 1 {
        let (faults, axis) = (t.select(&is_finite, &zero, &one), t.integer(0));
        let faults = t.apply("ReduceSum", &[&faults, &axis], &[]);
        is_finite = t.compare(Comparison::Equal, &faults, &zero);
    }
    let [outside, untrained, unanswered] = [Flag::OutsideDomain, lowered.gaps.untrained, lowered.gaps.unanswered]
        .map(|flag| t.number(f64::from(flag as u8)));
    // Each choice overrules those before it.
    let mut flag = t.select(&is_finite, &zero, &unanswered);
    if !lowered.guarded.is_empty() {
        let is_guarded = t.compare(Comparison::Less, &admitted, admission);
        flag = t.select(&is_guarded, admission, &flag);
    }
    let flag = t.select(&is_untrained, &untrained, &flag);
    let (is_inside, is_routed) =
        (t.compare(Comparison::LessEqual, &admitted, admission), t.compare(Comparison::LessEqual, &zero, group));
    let is_inside = t.logic(Logic::And, &is_inside, &is_routed);
    let flag = t.select(&is_inside, &flag, &outside);

    let answered =
        if lowered.flagged == Flagged::Guess { is_finite } else { t.compare(Comparison::Equal, &flag, &zero) };
    let fallback = lowered.values.exact.as_ref().map_or(nan, |exact| {
        let missing = t.not(&answered);
        let columns = t.run_where(exact, x, &missing);
        t.side_by_side(&columns, x)
    });
    (t.select(&answered, &y, &fallback), flag)
}

/// What each row's group gives, or NaN.
fn run_groups(t: &mut Tensors, lowered: &Lowered, group: &Tensor, x: &Tensor, outputs: usize) -> Tensor {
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
            t.run(routine, x)
        } else {
            let mask = users[1..].iter().fold(users[0].clone(), |mask, other| t.logic(Logic::Or, &mask, other));
            t.run_where(routine, x, &mask)
        };
        networks.insert(*index, columns);
    }
    let nan = t.number(f64::NAN);
    let none = if groups.is_empty() { t.expand(&nan, x, outputs) } else { nan };
    groups.iter().fold(none, |otherwise, (mask, answers)| {
        let column = |answer: &Answer| match *answer {
            Answer::Constant(value) => t.number(value),
            Answer::Network { network, output } => networks[&network][output].clone(),
        };
        let columns: Vec<Tensor> = answers.iter().map(column).collect();
        let values = t.side_by_side(&columns, x);
        t.select(mask, &values, &otherwise)
    })
}
