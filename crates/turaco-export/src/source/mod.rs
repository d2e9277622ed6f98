//! An export as one file of C, Rust, GLSL or WGSL.

mod batch;
mod dialect;
mod drop_in;
mod elementary;
mod entry;
mod expression;
mod function;
mod header;
mod interval;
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
use self::entry::{Entry, print_entry};
use self::function::{print_function, print_tables};
use self::header::print_fast;
use self::interval::print_interval;
use self::introduction::print_introduction;
use self::printer::Printer;
use super::lower::Lowered;
use crate::interval::Parts;
use crate::options::Language;
use turaco_model::Model;
use turaco_model::routine::{Precision, Routine};

pub(super) fn print(model: &Model, parts: Parts, language: Language, precision: Precision, naming: &Naming) -> String {
    let (mut printer, (lowered, interval)) = (Printer::new(language, precision, &naming.prefix), parts);
    let printer = &mut printer;
    print_introduction(printer, model, parts, naming);
    printer.gap();
    printer.say(printer.dialect.preamble, &[&naming.prefix]);
    print_routines(printer, model, lowered, &if language == Language::C { lanewise(lowered) } else { Vec::new() });
    print_entry(printer, model, lowered, &naming.core, Entry::Values);
    if lowered.gradients.is_some() {
        print_entry(printer, model, lowered, &format!("{}_gradient", naming.prefix), Entry::Gradients);
    }
    if let Some(interval) = interval {
        if let Some((deviations, lowered)) = &interval.deviations {
            let name = format!("{}_deviations", naming.prefix);
            printer.prefix.clone_from(&name);
            print_routines(printer, deviations, lowered, &[]);
            print_entry(printer, deviations, lowered, &name, Entry::Private);
            printer.prefix.clone_from(&naming.prefix);
        }
        print_interval(printer, &model.problem, interval, &naming.core);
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

/// All that an entry calls.
fn print_routines(printer: &mut Printer, model: &Model, lowered: &Lowered, lanewise: &[&Routine]) {
    print_elementary(printer, lowered.values.networks.values(), lanewise);
    if let Some(resolve) = &lowered.resolve {
        print_function(printer, resolve, "resolve", "A fixed or listed value may arrive rounded to a float.");
    }
    let about =
        "y[0] is 0 outside the domain, and inside it 1 or a flag. y[1] is the row's group of paths, or 0 if untrained.";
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
}
