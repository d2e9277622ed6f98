//! `NAME_batch`: the C function for many rows.
//!
//! The loops over rows answer those that are plainly covered. Every other row goes to `NAME`, which alone decides its
//! flag and what it holds.

use super::lanes::{LANES, is_lanewise, print_lanes};
use super::printer::Printer;
use crate::lower::Lowered;
use turaco_model::routine::Routine;
use turaco_model::routing::{UNTRAINED, networks_of};
use turaco_model::{Answer, Model};

/// With several groups, this many rows are sorted at a time, so that most of each group's vectors are full.
const SORTED_ROWS: usize = 32 * LANES;
/// Each group takes a pass over those rows.
const MOST_GROUPS: usize = 32;
/// The most numbers in the arrays for one row. They lie on the stack, once for each lane.
const MOST_NUMBERS: usize = 1500;

pub(super) const HEAD: &str = "void $0_batch(size_t rows, const $T *in, $T *out, int *flags)";

/// The routines that run on many rows at once: all that a row may meet, or none.
pub(super) fn lanewise(lowered: &Lowered) -> Vec<&Routine> {
    let routines: Vec<&Routine> = [&lowered.route].into_iter().chain(lowered.values.networks.values()).collect();
    let is_small = |routine: &Routine| {
        let numbers: usize = routine.arrays.iter().filter(|array| array.table.is_none()).map(|array| array.len).sum();
        numbers <= MOST_NUMBERS
    };
    let suit = routines.iter().all(|routine| is_lanewise(routine) && is_small(routine));
    if suit && (2..=MOST_GROUPS).contains(&lowered.groups.len()) { routines } else { Vec::new() }
}

pub(super) fn print_batch(printer: &mut Printer, model: &Model, lowered: &Lowered, name: &str) {
    let (width, outputs, prefix) = (model.problem.inputs.len(), model.problem.outputs.len(), printer.prefix.clone());
    let is_lanewise = !lanewise(lowered).is_empty();
    if is_lanewise {
        print_lanes(printer, &lowered.route, "route");
        lowered
            .values
            .networks
            .iter()
            .for_each(|(index, routine)| print_lanes(printer, routine, &format!("network{index}")));
    }
    printer.gap();
    printer.say(&format!("{HEAD} {{"), &[&prefix]);
    let batch = Batch {
        model,
        width,
        outputs,
        one_by_one: format!("flags[row] = {name}(in + row * {width}, out + row * {outputs});"),
    };
    if is_lanewise {
        printer.line(&format!("while (rows >= {LANES}) {{"));
        match &lowered.groups[..] {
            [_, only] => batch.in_order(printer, only),
            groups => batch.sorted(printer, groups),
        }
        printer
            .line(&format!("rows -= (size_t)count, in += count * {width}, out += count * {outputs}, flags += count;"));
        printer.close();
    }
    printer.line(&format!("for (size_t row = 0; row < rows; row++) {}", batch.one_by_one));
    printer.close();
}

struct Batch<'a> {
    model: &'a Model,
    width: usize,
    outputs: usize,
    /// The statement that hands `row` to the function for one row.
    one_by_one: String,
}

impl Batch<'_> {
    fn in_order(&self, printer: &mut Printer, answers: &[Answer]) {
        printer.line(&format!("const size_t count = {LANES};"));
        self.route(printer, "lane");
        let (values, is_answered) = self.answer(printer, answers);
        printer.line("int any = 0;");
        printer.repeat("lane", LANES, |printer| {
            self.write(printer, "lane", &values);
            printer.line(&format!("flags[lane] = !((route[0][lane] == 1) & (route[1][lane] == 1) & {is_answered});"));
            printer.line("any |= flags[lane];");
        });
        printer.line(&format!("for (size_t row = 0; any && row < count; row++) if (flags[row]) {}", self.one_by_one));
    }

    /// Until a row is answered, its flag holds its group as a negative number.
    fn sorted(&self, printer: &mut Printer, groups: &[Vec<Answer>]) {
        printer
            .line(&format!("const int count = rows < {SORTED_ROWS} ? (int)rows / {LANES} * {LANES} : {SORTED_ROWS};"));
        printer.line(&format!("for (int first = 0; first < count; first += {LANES}) {{"));
        self.route(printer, "(first + lane)");
        printer.repeat("lane", LANES, |printer| {
            printer.say("const $T group = route[1][lane];", &[]);
            printer.line("route[1][lane] = (route[0][lane] == 1) & (group >= 1) ? group : -1;");
        });
        printer.repeat("lane", LANES, |printer| printer.line("flags[first + lane] = -(int)route[1][lane];"));
        printer.close();
        printer.line(&format!("int members[{SORTED_ROWS} + {LANES}], found, any = 0;"));
        for (group, answers) in groups.iter().enumerate().filter(|(group, _)| *group != UNTRAINED) {
            printer.line("found = 0;");
            printer.line(&format!(
                "for (int row = 0; row < count; row++) members[found] = row, found += flags[row] == -{group};"
            ));
            printer.line(&format!(
                "for (int spare = 0; found && spare < {LANES}; spare++) members[found + spare] = members[found - 1];"
            ));
            printer.line(&format!("for (const int *member = members; member < members + found; member += {LANES}) {{"));
            if !networks_of(answers).is_empty() {
                self.read(printer, "member[lane]");
            }
            let (values, is_answered) = self.answer(printer, answers);
            printer.repeat("lane", LANES, |printer| {
                self.write(printer, "member[lane]", &values);
                printer.line(&format!("flags[member[lane]] = !({is_answered});"));
            });
            printer.close();
        }
        printer.line(&format!("for (int first = 0; first < count; first += {LANES}, any = 0) {{"));
        printer.line(&format!("for (int row = first; row < first + {LANES}; row++) any |= flags[row];"));
        printer.line(&format!(
            "for (int row = first; any && row < first + {LANES}; row++) if (flags[row]) {}",
            self.one_by_one
        ));
        printer.close();
    }

    fn read(&self, printer: &mut Printer, row: &str) {
        printer.say("TURACO_ALIGNED $T x[$0][$1];", &[&self.width, &LANES]);
        printer.repeat("lane", LANES, |printer| {
            (0..self.width)
                .for_each(|input| printer.line(&format!("x[{input}][lane] = in[{row} * {} + {input}];", self.width)));
        });
    }

    fn route(&self, printer: &mut Printer, row: &str) {
        self.read(printer, row);
        printer.say("TURACO_ALIGNED $T route[2][$1];\n$0_route_lanes(x, route);", &[&printer.prefix.clone(), &LANES]);
    }

    /// Runs a group's networks. Gives an expression for each output in a lane, and one for whether all are answers.
    fn answer(&self, printer: &mut Printer, answers: &[Answer]) -> (Vec<String>, String) {
        for network in networks_of(answers) {
            let blanks = (printer.prefix.clone(), self.model.networks[network].outputs.len());
            printer.say(
                "TURACO_ALIGNED $T network$1[$2][$3];\n$0_network$1_lanes(x, network$1);",
                &[&blanks.0, &network, &blanks.1, &LANES],
            );
        }
        let value = |answer: &Answer| match *answer {
            Answer::Constant(value) => printer.literal(value),
            Answer::Network { network, output } => format!("network{network}[{output}][lane]"),
        };
        let (values, most): (Vec<String>, _) =
            (answers.iter().map(value).collect(), printer.literal(printer.precision.max()));
        let tests: Vec<String> = values
            .iter()
            .map(|value| format!("({} <= {most})", printer.call([printer.dialect.abs; 4], value)))
            .collect();
        (values, tests.join(" & "))
    }

    fn write(&self, printer: &mut Printer, row: &str, values: &[String]) {
        for (output, value) in values.iter().enumerate() {
            printer.line(&format!("out[{row} * {} + {output}] = {value};", self.outputs));
        }
    }
}
