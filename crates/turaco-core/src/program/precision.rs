//! Whether a source that computes in f32 is the same function in f64. A hash, which lives on rounding, is not.

use rand::RngExt;

use super::{Distribution, Input, Problem};
use crate::eval::{Domain, Scalar, Tape};
use crate::graph::{Binary, Comparison, Logic, Node, NodeId, Unary};
use crate::{Error, Result, Rows, random};

/// The greatest mean gap between the two precisions, as a share of an output's scale. Sums with a planet's radius in
/// metres stay below it, and hashes lie above.
const GAP: f64 = 3e-3;
/// The least scale of an output. Without it, one that is 0 but for rounding would be refused.
const LEAST_SCALE: f64 = 1e-3;
/// Over a domain, an output's scale is its standard deviation, but at least this share of its value.
const LEAST_SHARE: f64 = 0.01;
/// Rows that are compared: the fewest, the most, and the operations that they may take in between.
const ROWS: (usize, usize, usize) = (16, 1024, 4_000_000);
/// The share of given rows that may disagree, as those beside a pole do.
const STRAY_ROWS: f64 = 0.05;
/// So few rows may agree by luck, as a hash does at round numbers, so their neighbours are tried in any case.
const LUCKY_ROWS: usize = 4;
/// A row's neighbours: how many, and by what share each input differs.
const NEIGHBOURS: (usize, f64) = (32, 0.01);

/// Evaluates as the source does.
struct Single<'a> {
    exact: Scalar<'a>,
    single: &'a [NodeId],
    rounds: bool,
}

impl Single<'_> {
    fn round(&self, value: f64) -> f64 {
        if self.rounds { f64::from(value as f32) } else { value }
    }
}

impl Domain for Single<'_> {
    type Value = f64;

    fn enter(&mut self, node: NodeId) {
        self.rounds = self.single.binary_search(&node).is_ok();
    }

    fn input(&mut self, column: usize) -> f64 {
        self.round(self.exact.0[column])
    }

    fn number(&mut self, value: f64) -> f64 {
        self.round(value)
    }

    fn truth(&mut self, value: bool) -> f64 {
        self.exact.truth(value)
    }

    fn unary(&mut self, op: Unary, x: &f64) -> f64 {
        self.round(op.apply(*x))
    }

    fn binary(&mut self, op: Binary, a: &f64, b: &f64) -> f64 {
        self.round(op.apply(*a, *b))
    }

    fn compare(&mut self, op: Comparison, a: &f64, b: &f64) -> f64 {
        self.exact.compare(op, a, b)
    }

    fn logic(&mut self, op: Logic, a: &f64, b: &f64) -> f64 {
        self.exact.logic(op, a, b)
    }

    fn not(&mut self, x: &f64) -> f64 {
        self.exact.not(x)
    }

    fn select(&mut self, condition: &f64, then: &f64, otherwise: &f64) -> f64 {
        self.exact.select(condition, then, otherwise)
    }
}

/// Some nodes, in both precisions.
struct Both<'a> {
    problem: &'a Problem,
    tape: Tape,
}

impl<'a> Both<'a> {
    fn new(problem: &'a Problem, roots: &[NodeId]) -> Self {
        Self { problem, tape: Tape::with(&problem.graph, roots, |id| problem.graph.node(id)) }
    }

    fn affordable_rows(&self) -> usize {
        (ROWS.2 / self.tape.len().max(1)).clamp(ROWS.0, ROWS.1)
    }

    /// Each root in f64 and in f32.
    fn at(&self, row: &[f64]) -> Vec<(f64, f64)> {
        let single = self.tape.run(&mut Single { exact: Scalar(row), single: &self.problem.single, rounds: false });
        self.tape.run(&mut Scalar(row)).into_iter().zip(single).collect()
    }

    /// The first output whose mean gap is too wide, with a row that shows it. Rows with no value in f64 are left out.
    fn disagreement<'r>(&self, rows: &'r [Vec<f64>], least_share: f64) -> Option<(usize, &'r [f64])> {
        let runs = rows.iter().map(|row| (row.as_slice(), self.at(row)));
        let runs: Vec<_> = runs.filter(|(_, values)| values.iter().all(|pair| pair.0.is_finite())).collect();
        let mean = |of: &dyn Fn(usize) -> f64| (0..runs.len()).map(of).sum::<f64>() / runs.len() as f64;
        (0..self.tape.roots()).find_map(|output| {
            let pair = |run: usize| runs[run].1[output];
            let centre = mean(&|run| pair(run).0);
            let deviation = mean(&|run| (pair(run).0 - centre).powi(2)).sqrt();
            let gap = |run: usize| gap(pair(run), deviation.max(least_share * pair(run).0.abs()));
            let mean_gap = Some(mean(&gap)).filter(|&mean_gap| mean_gap > GAP)?;
            (0..runs.len()).find(|&run| gap(run) >= mean_gap).map(|run| (output, runs[run].0))
        })
    }
}

/// From 0 to 1, which is also the gap to a value that is not finite.
fn gap((double, single): (f64, f64), scale: f64) -> f64 {
    ((single - double).abs() / scale.max(LEAST_SCALE)).min(1.0)
}

impl Problem {
    /// Fails with the cause if the source computes in f32, and that gives another function where `inputs` are drawn.
    pub fn check_precision(&self, inputs: &[Input]) -> Result<()> {
        if self.single.is_empty() || inputs.iter().any(|input| input.distribution == Distribution::Unknown) {
            return Ok(());
        }
        let (both, mut random) = (Both::new(self, &self.output_nodes()), random::generator(0, "precision"));
        let constraint = Tape::new(&self.graph, &Vec::from_iter(self.constraint));
        let draw = |_| inputs.iter().map(|input| input.distribution.quantile(random.random())).collect::<Vec<_>>();
        let rows = (0..both.affordable_rows()).map(draw);
        let rows: Vec<_> = rows.filter(|row| constraint.run(&mut Scalar(row)) != [0.0]).collect();
        both.disagreement(&rows, LEAST_SHARE).map_or(Ok(()), |(output, row)| Err(self.precision_error(output, row)))
    }

    /// As [`Self::check_precision`], around some rows. A row that merely lies on a jump has neighbours that agree.
    pub(super) fn check_precision_at(&self, rows: &Rows) -> Result<()> {
        if self.single.is_empty() || rows.is_empty() {
            return Ok(());
        }
        let (both, mut random) = (Both::new(self, &self.output_nodes()), random::generator(0, "precision"));
        // A table comes here block by block, and its speed must not suffer.
        let count = rows.len().min(both.affordable_rows() / ROWS.0).max(rows.len().min(ROWS.0));
        let mut strays = (0..count).map(|index| rows.row(index * rows.len() / count)).filter_map(|row| {
            let agrees = || both.at(row).into_iter().all(|pair| gap(pair, pair.0.abs()) <= GAP);
            if count > LUCKY_ROWS && agrees() {
                return None;
            }
            let mut near = |(&x, input): (&f64, &Input)| match input.distribution {
                Distribution::Choice(_) => x,
                _ => x * (1.0 - NEIGHBOURS.1 * random.random::<f64>()),
            };
            let around = (0..NEIGHBOURS.0).map(|_| row.iter().zip(&self.inputs).map(&mut near).collect());
            let around: Vec<Vec<f64>> = around.collect();
            both.disagreement(&around, 1.0).map(|(output, row)| (output, row.to_vec()))
        });
        let stray = strays.nth((STRAY_ROWS * count as f64) as usize);
        stray.map_or(Ok(()), |(output, row)| Err(self.precision_error(output, &row)))
    }

    /// Follows the gap back from an output to the operation whose operands still agree.
    fn precision_error(&self, output: usize, row: &[f64]) -> Error {
        let values = Both::new(self, &self.graph.ids().collect::<Vec<_>>()).at(row);
        let pair = |id: NodeId| values[id.index()];
        let share = |id: NodeId| match pair(id) {
            (double, single) if double == single => 0.0,
            (double, single) => ((single - double) / double).abs().min(1.0),
        };
        let result = self.output_nodes()[output];
        let mut culprit = result;
        loop {
            let operands = match self.graph.node(culprit) {
                Node::Select(condition, ..) if share(condition) > 0.0 => vec![condition],
                Node::Select(condition, then, otherwise) => {
                    vec![if pair(condition).0 == 1.0 { then } else { otherwise }]
                }
                node => node.operands().collect(),
            };
            match operands.into_iter().max_by(|&a, &b| share(a).total_cmp(&share(b))) {
                Some(operand) if share(operand) > GAP.min(share(culprit)) / 10.0 => culprit = operand,
                _ => break,
            }
        }
        let (name, at, (double, single)) = (&self.outputs[output].name, self.describe_row(row), pair(result));
        let problem = format!(
            "f32 and f64 disagree on this function, so it cannot be read as it runs: at {at}, `{name}` is {single:.4e} in \
             f32 and {double:.4e} in f64"
        );
        let given = self.graph.node(culprit).operands().map(pair).filter(|(double, single)| double != single);
        let cause = match given.max_by(|a, b| a.0.abs().total_cmp(&b.0.abs())) {
            Some((double, single)) if pair(culprit).1.is_finite() => {
                format!("this depends on the last digits of {double:?}, which f32 has as {single:?}")
            }
            _ => format!("this is {:?}, which f32 has as {:?}", pair(culprit).0, pair(culprit).1),
        };
        let advice = format!("{cause}; narrow the ranges, or pass this value in as a parameter");
        self.source.error(self.graph.span(culprit), &problem, &advice)
    }
}
