//! Keeps a tolerance in f32.

use rand::RngExt;

use crate::lower::{Lowered, lower_route};
use crate::options::Flagged;
use turaco_core::limits::SHADER_TABLE;
use turaco_core::{Error, Result, Rows, message, option, option_set, random};
use turaco_model::routine::{Precision, Style, Target};
use turaco_model::routing::Routing;
use turaco_model::{Guarantee, Model, Predictor, Request};

const MEASURED_ROWS: usize = 1 << 15;

/// A function that gives what an export of the model in f32 would, with NaN for a flagged row.
///
/// A row that f32 sends across a border gets NaN too. It lies within rounding of the border, where the original in f32
/// could take either side.
pub fn in_single_precision(model: &Model, target: Target) -> Result<impl Fn(&Rows) -> Rows + use<>> {
    let style = Style { target, precision: Precision::F32, inputs: &model.problem.inputs };
    let (lowered, outputs) = (Lowered::new(model, style, Flagged::Nan, false)?, model.problem.outputs.len());
    let exact = lower_route(model, &Routing::new(model)?, Style { precision: Precision::F64, ..style });
    Ok(move |rows: &Rows| {
        let mut results = lowered.emulate(rows, outputs, Precision::F32);
        let groups = lowered
            .route
            .emulate_groups(rows, Precision::F32)
            .into_iter()
            .zip(exact.emulate_groups(rows, Precision::F64));
        groups
            .enumerate()
            .filter(|(_, (own, exact))| own != exact)
            .for_each(|(row, _)| results.row_mut(row).fill(f64::NAN));
        results
    })
}

/// Fails if rounding to f32 takes more than the fit left of the tolerance, and otherwise gives what it left.
pub(super) fn check_rounding(model: &Model, guarantee: &Guarantee, target: Target, seed: u64) -> Result<f64> {
    let spare = guarantee.tolerance - guarantee.worst;
    if guarantee.single {
        return Ok(spare);
    }
    let (mut rows, mut random) = (model.test_rows(MEASURED_ROWS, seed)?, random::generator(seed, "edge rows"));
    // Functions tend to be steepest at the ends of their ranges.
    let cells = rows.values_mut().iter_mut().zip(model.problem.inputs.iter().cycle());
    for (x, input) in cells.take(MEASURED_ROWS / 4 * model.problem.inputs.len()) {
        let near = random.random::<f64>().powi(12);
        *x =
            [*x, input.distribution.quantile(near), input.distribution.quantile(1.0 - near)][random.random_range(0..3)];
    }
    let (own, rounded) =
        (Predictor::new(model)?.predict(&rows, Request::default())?, in_single_precision(model, target)?(&rows));
    let (mut deviations, mut lost) = (Vec::new(), 0);
    for ((values, rounded), _) in
        own.outputs.iter().zip(rounded.iter()).zip(own.flags).filter(|(_, flag)| flag.is_none())
    {
        lost += usize::from(rounded[0].is_nan());
        let pairs = values.iter().zip(rounded).enumerate();
        deviations
            .extend(pairs.map(|(output, (&value, rounded))| (value - rounded).abs() / guarantee.unit(output, value)));
    }
    let problem = match deviations.into_iter().fold(0.0, f64::max) {
        worst if worst > spare => format!(
            "rounding moves a row by {worst:.1e}, and the fit left {spare:.1e} of its tolerance of {:e}",
            guarantee.tolerance
        ),
        _ if lost > rows.len() / 100 => format!("{lost} of {} rows overflow or change their region", rows.len()),
        _ => return Ok(spare),
    };
    let advice = message!["fit with ", option_set("precision", "f32"), ", or export to c, rust or onnx in f64"];
    Err(Error::Export(format!("cannot export in f32: {problem}")).advise(advice))
}

pub(super) fn check_tables(lowered: &Lowered) -> Result<()> {
    let arrays = lowered.values.networks.values().flat_map(|routine| &routine.arrays);
    match arrays.filter(|array| array.table.is_some()).map(|table| table.len).max() {
        Some(numbers) if numbers > SHADER_TABLE => {
            let problem = format!("the model has a table of {numbers} numbers, and a shader's may hold {SHADER_TABLE}");
            Err(Error::Export(problem).advise(message![
                "fit with ",
                option_set("max_size", "128KiB"),
                " or a looser ",
                option("tolerance")
            ]))
        }
        _ => Ok(()),
    }
}
