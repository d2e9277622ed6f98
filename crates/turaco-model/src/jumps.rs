//! Steps that a surrogate takes where two paths meet, though the program is continuous there.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Predictor, Request, Spread};
use turaco_core::eval::Tape;
use turaco_core::program::Distribution;
use turaco_core::sort::Arrange;
use turaco_core::{Problem, Result, Rows};

/// Pairs of rows on different paths that are followed to a border.
const PAIRS: usize = 1024;
/// Halvings that bring a pair within rounding of each other.
const HALVINGS: usize = 52;
/// A step in the program below this, in units of the output's deviation, is rounding or the error of a formula.
const CONTINUOUS: f64 = 1e-6;
const LISTED: usize = 20;

/// The step across one border, in units of each output's standard deviation.
#[derive(Clone, Debug, Serialize)]
pub struct Jump {
    /// The paths on either side.
    pub paths: [String; 2],
    /// Points on the border at which the step was measured.
    pub points: usize,
    /// The mean step.
    pub mean: f64,
    /// The greatest step.
    pub worst: f64,
    /// Where that is.
    pub worst_input: Vec<f64>,
}

pub(super) fn find_jumps(predictor: &Predictor, exact: &Tape, inputs: &Rows, spreads: &[Spread]) -> Result<Vec<Jump>> {
    let problem = predictor.problem();
    let sides = borders(problem, inputs);
    let (paths, truths) = (problem.route(&sides), exact.run_rows(&sides));
    let prediction = predictor.predict(&sides, Request::default())?;
    let mut jumps = BTreeMap::new();
    for (near, far) in (0..sides.len()).step_by(2).map(|near| (near, near + 1)) {
        let (Some(a), Some(b)) = (paths.get(near), paths.get(far)) else { continue };
        let step = |rows: &Rows, output: usize| spreads[output].miss(rows.row(near)[output], rows.row(far)[output]);
        let continuous = (0..spreads.len()).filter(|&output| step(&truths, output) < CONTINUOUS);
        let Some(size) = continuous.map(|output| step(&prediction.outputs, output)).reduce(f64::max) else { continue };
        if a == b || prediction.flags[near].or(prediction.flags[far]).is_some() {
            continue;
        }
        let jump = jumps.entry([a.min(b), a.max(b)]).or_insert_with_key(|paths| Jump {
            paths: paths.map(ToString::to_string),
            points: 0,
            mean: 0.0,
            worst: -1.0,
            worst_input: Vec::new(),
        });
        jump.points += 1;
        jump.mean += (size - jump.mean) / jump.points as f64;
        if size > jump.worst {
            (jump.worst, jump.worst_input) = (size, sides.row(near).to_vec());
        }
    }
    let mut jumps: Vec<Jump> = jumps.into_values().collect();
    jumps.arrange_by(|a, b| b.worst.total_cmp(&a.worst));
    jumps.truncate(LISTED);
    Ok(jumps)
}

/// Pairs of rows, one after the other, that lie within rounding of each other on the two sides of a border.
fn borders(problem: &Problem, inputs: &Rows) -> Rows {
    // An input that takes only listed values cannot be halved, so both ends of a pair get the same one.
    let listed = |input: usize| matches!(problem.inputs[input].distribution, Distribution::Choice(_));
    let mut pairs = inputs.select(0..inputs.len() / 2 * 2);
    for near in (0..pairs.len()).step_by(2) {
        (0..pairs.width()).filter(|&x| listed(x)).for_each(|x| pairs.row_mut(near + 1)[x] = inputs.row(near)[x]);
    }
    let paths = problem.route(&pairs);
    let split = (0..pairs.len()).step_by(2).filter(|&near| paths.of_row[near] != paths.of_row[near + 1]);
    let split: Vec<usize> = split.take(PAIRS).collect();
    let mut sides = pairs.select(split.iter().flat_map(|&near| [near, near + 1]));
    for _ in 0..HALVINGS {
        let mut middles = sides.select((0..sides.len()).step_by(2));
        for pair in 0..split.len() {
            let far = sides.row(2 * pair + 1);
            middles.row_mut(pair).iter_mut().zip(far).for_each(|(x, far)| *x = x.midpoint(*far));
        }
        let taken = problem.route(&middles);
        for (pair, &near) in split.iter().enumerate() {
            let side = usize::from(taken.get(pair) != paths.get(near));
            sides.row_mut(2 * pair + side).copy_from_slice(middles.row(pair));
        }
    }
    sides
}
