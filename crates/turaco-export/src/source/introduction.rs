//! The comment that opens a file.

use super::drop_in::borrowed_names;
use super::naming::Naming;
use super::printer::Printer;
use crate::interval::Parts;
use crate::options::{Flagged, Language};
use turaco_core::Problem;
use turaco_core::program::{CSignature, Distribution, Input};
use turaco_model::{Flag, Guarantee, Model};

pub(super) fn print_introduction(printer: &mut Printer, model: &Model, (lowered, interval): Parts, naming: &Naming) {
    let program = &model.problem;
    let [inputs, outputs] = printer.dialect.entry_arrays;
    let source = if program.source.name.is_empty() { "a program" } else { &program.source.name };
    printer.comment(&format!("A surrogate of {source}, written by Turaco {}.", env!("CARGO_PKG_VERSION")));
    printer.comment("");
    if let Some(guarantee) = &model.guarantee {
        print_guarantee(printer, program, guarantee);
    }
    if let Some(signature) = naming.signature {
        printer.comment(&format!("{} has the signature of the original function, and takes its place.", naming.name));
        let borrowed = borrowed_names(signature);
        if !borrowed.is_empty() {
            printer
                .comment(&format!("Like the original, it needs the shader's declarations of {}.", borrowed.join(", ")));
        }
        printer.comment("");
    }
    printer.comment(&format!("{} reads", naming.core));
    for (index, input) in program.inputs.iter().enumerate() {
        let range = match (&input.distribution, input.distribution.bounds()) {
            (Distribution::Choice(codes), _) if !input.words.is_empty() => {
                let meaning = |&code: &f64| format!("{code} for {}", input.word(code).unwrap_or_default());
                codes.iter().map(meaning).collect::<Vec<_>>().join(", ")
            }
            (Distribution::Choice(values), _) => format!("one of {values:?}"),
            (_, (low, high)) => format!("from {low:?} to {high:?}"),
        };
        printer.comment(&format!("    {inputs}[{index}]  {}, {range}", input.name));
    }
    printer.comment("and writes");
    for (index, output) in program.outputs.iter().enumerate() {
        printer.comment(&format!("    {outputs}[{index}]  {}", output.name));
    }
    printer.comment("It returns 0 for a row that the surrogate covers, or else a flag:");
    for &flag in [Flag::OutsideDomain, lowered.gaps.untrained].iter().chain(&lowered.guarded) {
        printer.comment(&format!("    {}  {}: the row is {}", flag as u8, flag.name(), flag.meaning()));
    }
    printer.comment(match lowered.flagged {
        Flagged::Nan => "The outputs of a flagged row are NaN.",
        Flagged::Exact => "The outputs of a flagged row are the exact program's.",
        Flagged::Guess => "The outputs of a flagged row are a guess, or NaN where there is none.",
    });
    if printer.language == Language::C {
        printer.comment("");
        printer.comment(&format!(
            "{}_batch does the same for rows that lie one after another, with a flag for each.",
            naming.prefix
        ));
        if let Some(CSignature { name, .. }) = &program.c_signature {
            printer.comment(&format!("{name}_fast has the signature of {name}, and calls it for a flagged row."));
        }
        printer.comment("Compile with -O3 and your processor's flags, such as -march=native.");
    }
    if lowered.gradients.is_some() {
        let (prefix, width) = (&naming.prefix, program.inputs.len());
        printer.comment("");
        printer.comment(&format!(
            "{prefix}_gradient also writes gradient[i * {width} + j], the derivative of output i by input j."
        ));
    }
    if let Some(interval) = interval {
        printer.comment("");
        printer.comment(&format!("{}_interval writes low[i] and high[i], and returns the same flag.", naming.prefix));
        printer.comment(&match interval.deviations {
            Some(_) => format!("Output i of a new run lies between them with the probability {}.", interval.level),
            None => "The original's output i lies between them, by the tolerance.".to_owned(),
        });
    }
}

fn print_guarantee(printer: &mut Printer, problem: &Problem, guarantee: &Guarantee) {
    let Guarantee { tolerance, units, single, error, worst, checked_rows, unresolved, seed, arguments } = guarantee;
    let prototype = problem.c_signature.as_ref().map(|signature| signature.prototype(&signature.name));
    prototype.iter().for_each(|prototype| printer.comment(&format!("It stands in for {prototype}.")));
    printer.comment("It was fitted by");
    let mut words = vec![format!("turaco fit {} --tolerance {tolerance:e}", problem.source.name)];
    // A library has no source to read the signature from.
    let declared = problem.c_signature.as_ref().filter(|_| problem.source.name.ends_with(".c"));
    let function =
        declared.map(|own| &own.name).or(prototype.as_ref()).or(problem.signature.as_ref().map(|own| &own.name));
    words.extend(function.map(|function| format!("--function '{function}'")));
    words.extend(
        problem
            .inputs
            .iter()
            .map(|Input { name, distribution, .. }| format!("--domain '{name}={}'", domain(distribution))),
    );
    words.extend(units.is_none().then(|| "--relative".to_owned()));
    words.extend(single.then(|| "--precision f32".to_owned()));
    words.extend((*seed != 0).then(|| format!("--seed {seed}")));
    words.extend((!arguments.is_empty()).then(|| arguments.clone()));
    words
        .iter()
        .enumerate()
        .for_each(|(at, word)| printer.comment(&format!("    {}{word}", if at == 0 { "" } else { "    " })));
    let unit = if units.is_some() { "standard deviations of each output" } else { "shares of the true value" };
    printer
        .comment(&format!("In {unit}, the tolerance is {tolerance:e}. The mean error was {error:.1e}, and the worst"));
    printer.comment(&format!(
        "was {worst:.1e} on the {checked_rows} rows that were checked. {:.3}% of rows are unresolved.",
        100.0 * unresolved
    ));
    printer.comment("");
}

/// As `--domain` takes it.
fn domain(distribution: &Distribution) -> String {
    match (distribution, distribution.bounds()) {
        (Distribution::Choice(values), _) => format!("{values:?}").replace('[', "{").replace(']', "}"),
        (Distribution::Normal { mean, deviation }, _) => format!("normal({mean:?}, {deviation:?})"),
        (Distribution::LogUniform { .. }, (low, high)) => format!("loguniform({low:?}, {high:?})"),
        (Distribution::Uniform { .. } | Distribution::Unknown, (low, high)) => format!("{low:?}..{high:?}"),
    }
}
