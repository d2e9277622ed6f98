//! An export as one file of C, Rust, GLSL or WGSL.

mod dialect;
mod drop_in;
mod entry;
mod expression;
mod function;
mod names;
mod printer;

pub(super) use drop_in::signature_for;

use self::drop_in::{borrowed_names, check_signature, is_native, print_drop_in};
use self::entry::print_entry;
use self::function::{needs_exponential, print_exponential, print_function, print_tables};
use self::names::{check_name, is_reserved};
use self::printer::Printer;
use super::lower::Lowered;
use crate::options::{DEFAULT_NAME, Flagged, Language};
use turaco_core::program::Distribution;
use turaco_core::program::signature::Signature;
use turaco_core::{Problem, Result};
use turaco_model::Model;
use turaco_model::routine::Precision;

/// What the file's functions are called.
pub(super) struct Naming<'a> {
    /// The function that users call.
    pub name: String,
    /// The function on arrays that returns the flag. It is the same one, unless there is a signature to keep.
    pub core: String,
    prefix: String,
    signature: Option<&'a Signature>,
}

impl<'a> Naming<'a> {
    pub fn new(program: &'a Problem, language: Language, chosen: Option<&str>) -> Result<Self> {
        chosen.map(|name| check_name(name, language)).transpose()?;
        let signature = signature_for(program, language);
        signature.map(|signature| check_signature(signature, program)).transpose()?;
        let original =
            signature.filter(|signature| is_native(signature, language) || !is_reserved(&signature.name, language));
        let name = chosen.or(original.map(|signature| signature.name.as_str())).unwrap_or(DEFAULT_NAME).to_owned();
        // GLSL reserves names with two underscores in a row.
        let prefix = name.trim_end_matches('_').to_owned();
        Ok(Self {
            core: if signature.is_some() { format!("{prefix}_core") } else { name.clone() },
            name,
            prefix,
            signature,
        })
    }
}

pub(super) fn print(
    model: &Model,
    lowered: &Lowered,
    language: Language,
    precision: Precision,
    naming: &Naming,
) -> String {
    let mut printer = Printer::new(language, precision, &naming.prefix);
    let printer = &mut printer;
    print_introduction(printer, &model.problem, lowered, naming);
    printer.gap();
    printer.say(printer.dialect.preamble, &[&naming.prefix]);
    if lowered.values.networks.values().any(needs_exponential) {
        print_exponential(printer);
    }
    let about =
        "y[0] is 1 inside the domain. y[1] is the group of paths that the row is in, or 0 if that is untrained.";
    print_function(printer, &lowered.route, "route", about);

    let sloped = "The same, followed by the derivatives of each output.";
    for (index, values) in &lowered.values.networks {
        let gradients = lowered.gradients.as_ref().map(|routines| &routines.networks[index]);
        print_tables(printer, &[values].into_iter().chain(gradients).collect::<Vec<_>>());
        print_function(printer, values, &format!("network{index}"), &model.networks[*index].describe());
        if let Some(gradients) = gradients {
            print_function(printer, gradients, &format!("network{index}_gradient"), sloped);
        }
    }
    if let Some(exact) = &lowered.values.exact {
        print_function(printer, exact, "exact", "The program itself, for flagged rows.");
    }
    if let Some(exact) = lowered.gradients.as_ref().and_then(|routines| routines.exact.as_ref()) {
        print_function(printer, exact, "exact_gradient", sloped);
    }

    printer.gap();
    print_entry(printer, model, lowered, &naming.core, false);
    if lowered.gradients.is_some() {
        printer.gap();
        print_entry(printer, model, lowered, &format!("{}_gradient", naming.prefix), true);
    }
    if let Some(signature) = naming.signature {
        printer.gap();
        print_drop_in(printer, signature, model.problem.outputs.len(), &naming.name, &naming.core);
    }
    std::mem::take(&mut printer.text)
}

fn print_introduction(printer: &mut Printer, program: &Problem, lowered: &Lowered, naming: &Naming) {
    let [inputs, outputs] = printer.dialect.entry_arrays;
    let source = if program.source.name.is_empty() { "a program" } else { &program.source.name };
    printer.comment(&format!("A surrogate of {source}, written by Turaco {}.", env!("CARGO_PKG_VERSION")));
    printer.comment("");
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
            (Distribution::Choice(values), _) => format!("one of {values:?}"),
            (_, (low, high)) => format!("from {low:?} to {high:?}"),
        };
        printer.comment(&format!("    {inputs}[{index}]  {}, {range}", input.name));
    }
    printer.comment("and writes");
    for (index, output) in program.outputs.iter().enumerate() {
        printer.comment(&format!("    {outputs}[{index}]  {}", output.name));
    }
    printer.comment(
        "It returns 0 for a row that the surrogate covers, 1 for one outside the domain, and 2 for one on a path",
    );
    printer.comment(match lowered.flagged {
        Flagged::Nan => "that was not trained. The outputs of those are NaN.",
        Flagged::Exact => "that was not trained. The outputs of those are the exact program's.",
        Flagged::Guess => "that was not trained. The outputs of those are a guess, or NaN where there is none.",
    });
    if lowered.gradients.is_some() {
        let (prefix, width) = (&naming.prefix, program.inputs.len());
        printer.comment("");
        printer.comment(&format!(
            "{prefix}_gradient also writes gradient[i * {width} + j], the derivative of output i by input j."
        ));
    }
}
