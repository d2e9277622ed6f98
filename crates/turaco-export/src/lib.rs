//! A surrogate as one file that needs no Turaco.
//!
//! A model is lowered to routines, which are printed as source or as ONNX, and which are also run here to measure what
//! was printed. For f32, networks that would not survive the rounding are replaced first.

#![deny(missing_docs)]

#[cfg(feature = "gpu")]
#[allow(missing_docs, reason = "not in the public API")]
pub mod gpu;
mod guarantee;
mod interval;
mod lower;
mod narrow;
#[allow(missing_docs, reason = "not in the public API")]
mod onnx;
mod options;
mod samples;
mod source;
mod student;
mod trial;

use std::borrow::Cow;

pub use guarantee::in_single_precision;
pub use onnx::{Constant, Operation, TensorGraph, Values};
use options::{DEFAULT_NAME, Language};
pub use options::{ExportOptions, Flagged};
use serde::Serialize;
pub use trial::Deviation;
pub use turaco_model::routine::{Precision, Target};

use self::interval::LoweredInterval;
use self::lower::Lowered;
use self::source::Naming;
use self::trial::Trial;
use turaco_core::limits::SHADER_OPERATIONS;
use turaco_core::{Error, Monitor, Result, message, option, option_set};
use turaco_model::Model;
use turaco_model::Truth;
use turaco_model::routine::Style;
use turaco_model::routing::networks_of;

/// What [`export`] gives.
#[derive(Clone, Debug)]
pub struct Export {
    /// The file: UTF-8 text, unless the target is ONNX.
    pub bytes: Vec<u8>,
    /// For C, the declarations of the file's functions.
    pub header: Option<Vec<u8>>,
    /// What was written, and how close it is to the model.
    pub summary: ExportSummary,
}

/// What `export --json` prints.
#[derive(Clone, Debug, Serialize)]
pub struct ExportSummary {
    /// The language or format.
    pub target: Target,
    /// The numbers that it computes with.
    pub precision: Precision,
    /// The function to call; for ONNX, the graph's name.
    pub function: String,
    /// The function on arrays that returns the flag. It is another only where `function` keeps a shader's signature.
    pub core_function: String,
    /// The number of inputs.
    pub inputs: usize,
    /// The number of outputs.
    pub outputs: usize,
    /// What it gives for a flagged row.
    pub flagged: Flagged,
    /// The level of its intervals, if it has any.
    pub interval: Option<f64>,
    /// How far it is from the model.
    #[serde(flatten)]
    pub deviation: Deviation,
    /// In f32, the greatest mean deviation that would have been accepted.
    pub allowed_deviation: Option<f64>,
    /// Networks that were replaced by ones that suit f32.
    pub replaced_networks: usize,
    /// See [`Model::cost`].
    pub cost: u64,
}

/// Writes the model for a target and measures the result. Fails with the cause if f32 cannot hold the model.
pub fn export(model: &Model, options: &ExportOptions, monitor: &dyn Monitor) -> Result<Export> {
    model.check()?;
    let (precision, flagged) = settle(model, options)?;
    let (target, program, name) = (options.target, &model.problem, options.name.as_deref());
    let naming = Language::of(target).map(|language| Naming::new(program, language, name)).transpose()?;
    let style = Style { target, precision, inputs: &program.inputs };

    let trial = Trial::new(model, options.seed)?;
    let (narrowed, replaced_networks) = match precision {
        Precision::F32 if model.guarantee.is_none() => narrow::narrow(model, style, &trial, options.seed, monitor)?,
        // Another network would not have been checked against the tolerance.
        _ => (Cow::Borrowed(model), 0),
    };
    let answers: Vec<_> = narrowed.regions.iter().flat_map(|region| region.answers.iter().copied()).collect();
    let operations: u64 = networks_of(&answers).into_iter().map(|at| narrowed.networks[at].body.cost()).sum();
    if target.is_shader() && operations > SHADER_OPERATIONS {
        return Err(Error::Export(format!(
            "the networks take {operations} operations in all, and a shader may hold {SHADER_OPERATIONS}"
        ))
        .advise(message!["fit with ", option("max_cost")]));
    }
    let lowered = Lowered::new(&narrowed, style, flagged, options.gradient)?;
    if target.is_shader() {
        guarantee::check_tables(&lowered)?;
    }
    let emulated = lowered.emulate(&trial.inputs, program.outputs.len(), precision);
    let deviation = trial.compare(&emulated);
    let allowed_deviation = match (precision, &model.guarantee) {
        (Precision::F64, _) => None,
        (Precision::F32, None) => Some(narrow::allowance(model)),
        (Precision::F32, Some(guarantee)) => Some(guarantee::check_rounding(model, guarantee, target, options.seed)?),
    };
    let interval = options.interval.map(|level| {
        LoweredInterval::new(model, (level, &trial.strays(&emulated, level)), (style, flagged), options.seed, monitor)
    });
    let interval = interval.transpose()?;
    let parts = (&lowered, interval.as_ref());
    let header =
        naming.as_ref().filter(|_| target == Target::C).map(|naming| source::header(model, parts, precision, naming));

    let (bytes, function, core_function) = match Language::of(target).zip(naming) {
        Some((language, naming)) => {
            (source::print(&narrowed, parts, language, precision, &naming).into_bytes(), naming.name, naming.core)
        }
        None => {
            let (name, graph) = (name.unwrap_or(DEFAULT_NAME), onnx::build(parts, program.outputs.len(), precision));
            (onnx::encode(graph, program, (precision, options.interval), name), name.to_owned(), name.to_owned())
        }
    };
    let summary = ExportSummary {
        target,
        precision,
        function,
        core_function,
        inputs: program.inputs.len(),
        outputs: program.outputs.len(),
        flagged,
        interval: options.interval,
        deviation,
        allowed_deviation,
        replaced_networks,
        cost: narrowed.cost()?,
    };
    Ok(Export { bytes, header: header.map(String::into_bytes), summary })
}

/// What the ONNX export in f64 holds, as plain data.
pub fn tensor_graph(model: &Model, flagged: Flagged) -> Result<TensorGraph> {
    model.check()?;
    let (precision, flagged) =
        settle(model, &ExportOptions { flagged: Some(flagged), ..ExportOptions::new(Target::Onnx) })?;
    let style = Style { target: Target::Onnx, precision, inputs: &model.problem.inputs };
    Ok(onnx::build((&Lowered::new(model, style, flagged, false)?, None), model.problem.outputs.len(), precision))
}

/// Fills in the defaults, and refuses what the target or the model cannot give.
fn settle(model: &Model, options: &ExportOptions) -> Result<(Precision, Flagged)> {
    let (target, exact) = (options.target, model.truth == Truth::Program);
    let replaces = Language::of(target).and_then(|language| source::signature_for(&model.problem, language)).is_some();
    let precision = options.precision.unwrap_or(if target.is_shader() { Precision::F32 } else { Precision::F64 });
    let flagged = options.flagged.unwrap_or(if replaces && exact { Flagged::Exact } else { Flagged::Nan });
    let problem = if target.is_shader() && precision == Precision::F64 {
        message!["shaders compute in f32, so ", option_set("precision", "f64"), " is for c, rust and onnx"]
    } else if options.gradient && ![Target::C, Target::Rust].contains(&target) {
        message![option("gradient"), " is for c and rust"]
    } else if options.interval.is_some() && target.is_shader() {
        message![option("interval"), " is for c, rust and onnx"]
    } else if flagged == Flagged::Exact && !exact {
        message![
            "this model learnt from outside labels, so it has no exact values for ",
            option_set("flagged", "exact")
        ]
    } else if options.name.as_deref() == Some("") {
        message![option("name"), " cannot be empty"]
    } else {
        options.interval.map(|level| model.widths(level)).transpose()?;
        return Ok((precision, flagged));
    };
    Err(Error::options(problem))
}
