//! Makes a model fit for f32, or says why none can be.
//!
//! A Gaussian process's weights are large and cancel, which f32 does not survive. Such a network is replaced by a
//! student. Only the model's own answers are used, so this takes no labels.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::lower::{Lowered, lower_route};
use super::student::Original;
use super::trial::Trial;
use super::{Flagged, Precision, samples};
use turaco_core::program::Distribution;
use turaco_core::{Error, Monitor, Result, Rows};
use turaco_learn::PROGRESS;
use turaco_learn::PortableNetwork;
use turaco_model::Model;
use turaco_model::routine::Style;
use turaco_model::routing::{Routing, networks_of};
use turaco_model::{Answer, Request};

/// With this deviation the error is within the larger of 1e-3 and three times the model's own, whatever that is.
const ALWAYS_ALLOWED: f64 = 6e-4;
/// With this much less the model's own error, the export's is within 1e-3. The rest is room for sampling error.
const NEARLY_ALL: f64 = 9e-4;
/// The parts of the allowance that networks are given: the second if the first leaves the whole model over it.
const ATTEMPTS: [f64; 2] = [1.0, 0.4];
/// A network may deviate on its own rows by this many times the allowance, if those rows are rare.
const LOCAL_SLACK: f64 = 10.0;
const GROUP_ROWS: usize = 8000;
const ADVICE: &str = "export to c, rust or onnx in f64";

/// The mean deviation that an export in f32 may have. Twice the model's error would do, but that is only estimated.
pub(super) fn allowance(model: &Model) -> f64 {
    let errors = model.regions.iter().map(|region| Some(region.frequency * region.estimated_error?));
    let beside_own = errors.clone().sum::<Option<f64>>().map_or(0.0, |own| NEARLY_ALL - 10.0 * own);
    errors.flatten().sum::<f64>().max(ALWAYS_ALLOWED).max(beside_own)
}

fn shortfall(subject: &str, deviation: f64, allowed: f64) -> Error {
    Error::Export(format!(
        "cannot export in f32: {subject} from the model by {deviation:.1e} standard deviations, and {allowed:.1e} is \
         allowed; {ADVICE}"
    ))
}

/// The model with networks that suit f32, and how many of them are new.
pub(super) fn narrow<'a>(
    model: &'a Model,
    style: Style,
    trial: &Trial,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<(Cow<'a, Model>, usize)> {
    let (routing, allowed) = (Routing::new(model)?, allowance(model));
    let (route, groups) =
        (lower_route(model, &routing, style), samples::by_group(model, &routing, GROUP_ROWS, seed, monitor)?);
    for rows in &groups {
        check_range(model, rows, &trial.predictor.predict(rows, Request::default())?.outputs, trial)?;
    }
    check_resolution(model, trial, allowed)?;
    check_routing(model, &routing, style, trial)?;

    // A path may be so thin that no f32 lies on it.
    let reached = |(group, rows): (usize, &Rows)| {
        let taken = route.emulate_groups(rows, Precision::F32);
        rows.select((0..rows.len()).filter(|&row| taken[row] == group))
    };
    let groups: Vec<Rows> = groups.iter().enumerate().map(reached).collect();
    let mut deviation = f64::INFINITY;
    for part in ATTEMPTS {
        let student = |index: usize| {
            original_of(model, &routing, index, &groups, trial).student(style, part * allowed, seed, monitor)
        };
        let (narrowed, replaced) = replace_networks(model, &routing, student, monitor)?;
        let lowered = Lowered::new(&narrowed, style, Flagged::Nan, false)?;
        deviation = trial.compare(&lowered.emulate(&trial.inputs, model.problem.outputs.len(), Precision::F32)).mean;
        if deviation <= allowed {
            return Ok((narrowed, replaced));
        }
    }
    Err(shortfall("the best networks found deviate", deviation, allowed))
}

/// `student` gives a network's student, if it needs one, and the deviation on its own rows.
fn replace_networks<'a>(
    model: &'a Model,
    routing: &Routing,
    student: impl Fn(usize) -> Result<(Option<Arc<PortableNetwork>>, f64)> + Sync,
    monitor: &dyn Monitor,
) -> Result<(Cow<'a, Model>, usize)> {
    let (used, allowed) = (networks_of(&routing.groups.concat()), allowance(model));
    monitor.stage("checking networks in f32", used.len() as u64 * PROGRESS);
    let students = used.par_iter().map(|&index| {
        let (student, deviation) = student(index)?;
        let own = model.regions.iter().filter(|region| networks_of(&region.answers).contains(&index));
        let local = LOCAL_SLACK * own.clone().filter_map(|region| region.estimated_error).fold(allowed, f64::max);
        match own.map(|region| region.reach.to_string()).next().filter(|_| deviation > local) {
            Some(path) => {
                Err(shortfall(&format!("on path `{path:.40}` the best network found deviates"), deviation, local))
            }
            None => Ok(student),
        }
    });
    let (mut narrowed, mut replaced) = (Cow::Borrowed(model), 0);
    for (index, student) in used.iter().zip(students.collect::<Vec<_>>()) {
        if let Some(student) = student? {
            let Model { problem: program, networks, .. } = narrowed.to_mut();
            let old = std::mem::replace(&mut networks[*index], student.install(&mut program.graph));
            networks[*index].outputs.iter_mut().zip(old.outputs).for_each(|(new, old)| new.bounds = old.bounds);
            replaced += 1;
        }
    }
    Ok((narrowed, replaced))
}

/// Rows from each group that uses a network, in turn, and the unit of error for each of its outputs.
fn original_of<'a>(
    model: &'a Model,
    routing: &Routing,
    network: usize,
    groups: &[Rows],
    trial: &Trial,
) -> Original<'a> {
    let (mut units, mut sources) = (vec![f64::INFINITY; model.networks[network].outputs.len()], Vec::new());
    for (answers, rows) in routing.groups.iter().zip(groups) {
        for (answer, spread) in answers.iter().zip(&trial.spreads) {
            if let Answer::Network { network: used, output } = *answer
                && used == network
            {
                units[output] = units[output].min(spread.unit);
            }
        }
        sources.extend(networks_of(answers).contains(&network).then_some(rows));
    }
    let turns = (0..GROUP_ROWS)
        .flat_map(|row| sources.iter().filter(move |rows| row < rows.len()).map(move |rows| rows.row(row)));
    let mut rows = Rows::new(model.problem.inputs.len());
    turns.take(GROUP_ROWS).for_each(|row| rows.push(row));
    Original { model, index: network, rows, units }
}

fn check_routing(model: &Model, routing: &Routing, style: Style, trial: &Trial) -> Result<()> {
    let [narrow, wide] = [Precision::F32, Precision::F64].map(|precision| {
        lower_route(model, routing, Style { precision, ..style }).emulate_groups(&trial.inputs, precision)
    });
    let strays = narrow.iter().zip(&wide).filter(|(narrow, wide)| narrow != wide).count();
    if strays as f64 > 0.01 * wide.len() as f64 {
        return Err(Error::Export(format!(
            "cannot export in f32: the program's conditions overflow or lose their digits, and send {strays} of {} rows \
             down another path, or flag them; {ADVICE}",
            wide.len()
        )));
    }
    Ok(())
}

fn check_range(model: &Model, inputs: &Rows, outputs: &Rows, trial: &Trial) -> Result<()> {
    let program = &model.problem;
    let named =
        [(program.input_names(), inputs), (program.output_names(), outputs), (program.output_names(), &trial.outputs)];
    for (names, rows) in named {
        for (column, name) in names.iter().enumerate() {
            let size = rows.column(column).map(f64::abs).fold(0.0, f64::max);
            if size > Precision::F32.max() {
                return Err(Error::Export(format!(
                    "cannot export in f32: `{name}` reaches {size:.1e}, which overflows the largest f32, 3.4e38; scale \
                     it down, or {ADVICE}"
                )));
            }
        }
    }
    Ok(())
}

/// Rounding the inputs or the outputs must not by itself use up the allowance: no network could make up for that.
fn check_resolution(model: &Model, trial: &Trial, allowed: f64) -> Result<()> {
    // A GPU may take a subnormal number for zero.
    let round = |value: f64| if (value as f32).is_normal() { f64::from(value as f32) } else { 0.0 };
    let rounded = |rows: &Rows, column: usize| {
        let mut rows = rows.clone();
        (0..rows.len()).for_each(|row| rows.row_mut(row)[column] = round(rows.row(row)[column]));
        rows
    };
    let blame = |name: &str, outputs: &Rows| match trial.compare(outputs).mean {
        deviation if deviation > allowed => {
            let subject =
                format!("`{name}` is too small, or varies too little for its size: rounding it alone deviates");
            Err(shortfall(&subject, deviation, allowed))
        }
        _ => Ok(()),
    };
    for (column, output) in model.problem.outputs.iter().enumerate() {
        blame(&output.name, &rounded(&trial.outputs, column))?;
    }
    for (column, input) in model.problem.inputs.iter().enumerate() {
        let (low, high) = input.distribution.bounds();
        let coarse = high - low < 1e-2 * low.abs().max(high.abs()) || high - low < 1e-30;
        if coarse && !matches!(input.distribution, Distribution::Choice(_)) {
            let request = Request { extrapolate: true, ..Request::default() };
            blame(&input.name, &trial.predictor.predict(&rounded(&trial.inputs, column), request)?.outputs)?;
        }
    }
    Ok(())
}
