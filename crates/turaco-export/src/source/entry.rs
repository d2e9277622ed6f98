//! The functions that users call: route the row, run its group's networks, and flag what the surrogate cannot answer.

use super::function::shifted;
use super::printer::Printer;
use crate::lower::Lowered;
use crate::options::Flagged;
use turaco_model::Model;
use turaco_model::routing::{ADMITTED, UNTRAINED, networks_of};
use turaco_model::{Answer, Flag};

const LISTED_PATHS: usize = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Entry {
    Values,
    Gradients,
    /// Values, for the file's own use.
    Private,
}

pub(super) fn print_entry(printer: &mut Printer, model: &Model, lowered: &Lowered, name: &str, entry: Entry) {
    let (dialect, prefix, gradient) = (printer.dialect, printer.prefix.clone(), entry == Entry::Gradients);
    let (width, outputs) = (model.problem.inputs.len(), model.problem.outputs.len());
    let (slopes, suffix) = if gradient { (outputs * width, "_gradient") } else { (0, "") };
    let head = match (&dialect.loops, entry) {
        (Some(loops), Entry::Gradients) => loops.gradient_entry,
        (Some(loops), Entry::Private) => loops.private_entry,
        _ => dialect.entry,
    };
    printer.gap();
    printer.say(head, &[&name, &width, &outputs, &slopes]);
    let mut input = dialect.entry_arrays[0].to_owned();
    if lowered.resolve.is_some() {
        let resolved = printer.fill(dialect.lent, &[&"resolved"]);
        printer.say(dialect.array, &[&"resolved", &width]);
        printer.line(&format!("{prefix}_resolve({input}, {resolved});"));
        input = resolved;
    }
    let call = |printer: &mut Printer, routine: &str, target: &str| {
        printer.line(&format!("{prefix}_{routine}({input}, {});", printer.fill(dialect.lent, &[&target])));
    };
    let [outside, untrained, unanswered] =
        [Flag::OutsideDomain, lowered.gaps.untrained, lowered.gaps.unanswered].map(|flag| flag as u8);
    let [zero, one] = [0.0, 1.0].map(|value| printer.literal(value));

    printer.say(dialect.array, &[&"route", &2]);
    call(printer, "route", "route");
    printer.say(dialect.var_integer, &[&"flag", &outside]);
    printer.when(&format!("{one} <= route[0] && route[1] == {zero}"), |printer| {
        printer.line(&format!("flag = {untrained};"))
    });
    let guarded = lowered.guarded.iter().map(|&flag| (f64::from(flag as u8), flag as u8));
    for (admission, flag) in [(ADMITTED, 0)].into_iter().chain(guarded) {
        let test = format!("route[0] == {} && {one} <= route[1]", printer.literal(admission));
        printer.when(&test, |printer| printer.line(&format!("flag = {flag};")));
    }
    if let Some(spare) = lowered.spare.map(|group| printer.literal(group as f64)) {
        printer.comment("The path with the most labels guesses for an untrained one.");
        printer.when(&format!("route[1] == {zero}"), |printer| printer.line(&format!("route[1] = {spare};")));
    }

    printer.say(dialect.zeros, &[&"result", &(outputs + slopes)]);
    let wanted = if lowered.flagged == Flagged::Guess { "" } else { "flag == 0 && " };
    for (group, answers) in lowered.groups.iter().enumerate().filter(|(group, _)| *group != UNTRAINED) {
        printer.comment(&describe_group(model, answers));
        printer.when(&format!("{wanted}route[1] == {}", printer.literal(group as f64)), |printer| {
            for network in networks_of(answers) {
                let (array, own) = (format!("network{network}"), model.networks[network].outputs.len());
                printer.say(dialect.array, &[&array, &(own * if gradient { 1 + width } else { 1 })]);
                call(printer, &format!("{array}{suffix}"), &array);
            }
            let mut index = 0;
            for run in answers.chunk_by(are_neighbours) {
                print_answers(printer, model, index, run, gradient);
                index += run.len();
            }
        });
    }

    // A shader may assume that no NaN arises, so whether a network ran cannot be read from the result.
    printer.say(dialect.var_integer, &[&"missing", &0]);
    let skipped = if wanted.is_empty() { format!("!({one} <= route[1])") } else { "flag != 0".to_owned() };
    printer.when(&skipped, |printer| printer.line("missing = 1;"));
    printer.repeat("j", outputs, |printer| {
        let (size, most) = (printer.call([dialect.abs; 4], "result[j]"), printer.literal(printer.precision.max()));
        printer.when(&format!("!({size} <= {most})"), |printer| printer.line("missing = 1;"));
    });
    printer.when("missing == 1", |printer| {
        printer.when("flag == 0", |printer| printer.line(&format!("flag = {unanswered};")));
        if lowered.flagged == Flagged::Exact {
            call(printer, &format!("exact{suffix}"), "result");
        } else {
            printer.repeat("j", outputs + slopes, |printer| {
                printer.line(&format!("result[j] = {};", printer.literal(f64::NAN)))
            });
        }
    });

    let output = printer.fill(dialect.written, &[&dialect.entry_arrays[1]]);
    printer.repeat("j", outputs, |printer| printer.line(&format!("{output}[j] = result[j];")));
    if gradient {
        printer.repeat("j", slopes, |printer| printer.line(&format!("gradient[j] = result[{outputs} + j];")));
    }
    printer.say(dialect.leave, &[&"flag"]);
    printer.close();
}

fn are_neighbours(answer: &Answer, next: &Answer) -> bool {
    matches!(*answer, Answer::Network { network, output } if *next == Answer::Network { network, output: output + 1 })
}

/// A constant, or some outputs of a network in order, as the results from `index` on.
fn print_answers(printer: &mut Printer, model: &Model, index: usize, run: &[Answer], gradient: bool) {
    let (width, outputs) = (model.problem.inputs.len(), model.problem.outputs.len());
    match run[0] {
        Answer::Constant(value) => printer.line(&format!("result[{index}] = {};", printer.literal(value))),
        Answer::Network { network, output } => {
            let mut copy = |to: usize, from: usize, count: usize| {
                let line = |at: &str| format!("result[{}] = network{network}[{}];", shifted(to, at), shifted(from, at));
                match count {
                    1 => printer.line(&line("0")),
                    _ => printer.repeat("j", count, |printer| printer.line(&line("j"))),
                }
            };
            copy(index, output, run.len());
            if gradient {
                let own = model.networks[network].outputs.len();
                copy(outputs + index * width, own + output * width, run.len() * width);
            }
        }
    }
}

fn describe_group(model: &Model, answers: &[Answer]) -> String {
    let regions = model.regions.iter().filter(|region| region.answers == answers);
    let names: Vec<String> =
        regions.clone().take(LISTED_PATHS).map(|region| format!("{:.40}", region.reach.to_string())).collect();
    match regions.count() {
        1 if names[0].is_empty() => "The only path".to_owned(),
        1 => format!("Path {}", names[0]),
        ..=LISTED_PATHS => format!("Paths {}", names.join(", ")),
        count => format!("Paths {} and {} more", names.join(", "), count - LISTED_PATHS),
    }
}
