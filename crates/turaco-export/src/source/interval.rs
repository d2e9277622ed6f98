//! `NAME_interval`: the function that gives the ends of each output's interval.

use super::function::{print_function, print_tables};
use super::printer::Printer;
use crate::interval::LoweredInterval;
use turaco_core::Problem;
use turaco_model::routine::GIVEN;

pub(super) fn print_interval(printer: &mut Printer, problem: &Problem, interval: &LoweredInterval, core: &str) {
    let (dialect, prefix, outputs) = (printer.dialect, printer.prefix.clone(), problem.outputs.len());
    let Some(loops) = &dialect.loops else { return };
    print_tables(printer, &[&interval.ends]);
    let about = "From the outputs, any deviations and the flag, to the low ends and then the high ones.";
    print_function(printer, &interval.ends, "ends", about);

    let [part, given, ends] = ["part", "given", "ends"].map(|array| printer.fill(dialect.lent, &[&array]));
    let (input, count) = (dialect.entry_arrays[0], interval.ends.arrays[GIVEN].len);
    printer.gap();
    printer.say(loops.interval_entry, &[&format!("{prefix}_interval"), &problem.inputs.len(), &outputs]);
    for (array, len) in [("part", outputs), ("given", count), ("ends", 2 * outputs)] {
        printer.say(dialect.array, &[&array, &len]);
    }
    printer.say(dialect.let_truth, &[&"flag", &format!("{core}({input}, {part})")]);
    printer.repeat("j", outputs, |printer| printer.line("given[j] = part[j];"));
    if interval.deviations.is_some() {
        printer.line(&format!("{prefix}_deviations({input}, {part});"));
        printer.repeat("j", outputs, |printer| printer.line(&format!("given[{outputs} + j] = part[j];")));
    }
    printer.line(&format!("given[{}] = {};", count - 1, printer.fill(loops.number, &[&"flag"])));
    printer.line(&format!("{prefix}_ends({given}, {ends});"));
    printer.repeat("j", outputs, |printer| printer.line(&format!("low[j] = ends[j];\nhigh[j] = ends[{outputs} + j];")));
    printer.say(dialect.leave, &[&"flag"]);
    printer.close();
}
