//! An export as one file of C, Rust, GLSL or WGSL.

mod batch;
mod dialect;
mod drop_in;
mod elementary;
mod entry;
mod expression;
mod function;
mod header;
mod introduction;
mod lanes;
mod names;
mod naming;
mod printer;

pub(super) use drop_in::signature_for;
pub(super) use header::header;
pub(super) use naming::Naming;

use self::batch::{lanewise, print_batch};
use self::drop_in::print_drop_in;
use self::elementary::print_elementary;
use self::entry::print_entry;
use self::function::{print_function, print_tables};
use self::header::print_fast;
use self::introduction::print_introduction;
use self::printer::Printer;
use super::lower::Lowered;
use crate::options::Language;
use turaco_model::Model;
use turaco_model::routine::Precision;

pub(super) fn print(
    model: &Model,
    lowered: &Lowered,
    language: Language,
    precision: Precision,
    naming: &Naming,
) -> String {
    let mut printer = Printer::new(language, precision, &naming.prefix);
    let printer = &mut printer;
    print_introduction(printer, model, lowered, naming);
    printer.gap();
    printer.say(printer.dialect.preamble, &[&naming.prefix]);
    print_elementary(
        printer,
        lowered.values.networks.values(),
        &if language == Language::C { lanewise(lowered) } else { Vec::new() },
    );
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
    if language == Language::C {
        print_batch(printer, model, lowered, &naming.core);
        print_fast(printer, &model.problem, &naming.core);
    }
    if let Some(signature) = naming.signature {
        printer.gap();
        print_drop_in(printer, signature, model.problem.outputs.len(), &naming.name, &naming.core);
    }
    std::mem::take(&mut printer.text)
}
