//! The functions that users call: route the row, run its group's networks, and flag what the surrogate cannot answer.

use super::function::shifted;
use super::printer::Printer;
use crate::lower::Lowered;
use crate::options::Flagged;
use turaco_model::Model;
use turaco_model::routing::{UNTRAINED, networks_of};
use turaco_model::{Answer, Flag};

const LISTED_PATHS: usize = 6;

pub(super) fn print_entry(printer: &mut Printer, model: &Model, lowered: &Lowered, name: &str, gradient: bool) {
    let (dialect, prefix) = (printer.dialect, printer.prefix.clone());
    let (width, outputs) = (model.problem.inputs.len(), model.problem.outputs.len());
    let (slopes, suffix) = if gradient { (outputs * width, "_gradient") } else { (0, "") };
    let head = dialect.loops.as_ref().filter(|_| gradient).map_or(dialect.entry, |loops| loops.gradient_entry);
    let call = |printer: &mut Printer, routine: &str, target: &str| {
        let (input, target) = (dialect.entry_arrays[0], printer.fill(dialect.lent, &[&target]));
        printer.line(&format!("{prefix}_{routine}({input}, {target});"));
    };
    let [outside, untrained, unanswered] =
        [Flag::OutsideDomain, model.gaps().untrained, model.gaps().unanswered].map(|flag| flag as u8);
    let [zero, one] = [0.0, 1.0].map(|value| printer.literal(value));

    printer.say(head, &[&name, &width, &outputs, &slopes]);
    printer.say(dialect.array, &[&"route", &2]);
    call(printer, "route", "route");
    printer.say(dialect.var_integer, &[&"flag", &outside]);
    printer.when(&format!("route[0] == {one} && route[1] == {zero}"), |printer| {
        printer.line(&format!("flag = {untrained};"))
    });
    printer.when(&format!("route[0] == {one} && {one} <= route[1]"), |printer| printer.line("flag = 0;"));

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
            answers
                .iter()
                .enumerate()
                .for_each(|(index, answer)| print_answer(printer, model, index, answer, gradient));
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

fn print_answer(printer: &mut Printer, model: &Model, index: usize, answer: &Answer, gradient: bool) {
    let (width, outputs) = (model.problem.inputs.len(), model.problem.outputs.len());
    match *answer {
        Answer::Constant(value) => printer.line(&format!("result[{index}] = {};", printer.literal(value))),
        Answer::Network { network, output } => {
            printer.line(&format!("result[{index}] = network{network}[{output}];"));
            if gradient {
                let own = model.networks[network].outputs.len();
                let (to, from) = (shifted(outputs + index * width, "j"), shifted(own + output * width, "j"));
                printer
                    .repeat("j", width, |printer| printer.line(&format!("result[{to}] = network{network}[{from}];")));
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
