//! A routine as a function, after the tables that it reads.

use std::collections::BTreeSet;
use std::f64::consts::{LN_2, LOG2_E};

use super::expression::print_formula;
use super::printer::Printer;
use turaco_core::graph::{Node, Unary};
use turaco_model::routine::Precision;
use turaco_model::routine::{ArrayId, Formula, GIVEN, Read, Routine, Step};

/// Prints each table once, though a network's two routines both read it.
pub(super) fn print_tables(printer: &mut Printer, routines: &[&Routine]) {
    let mut printed = BTreeSet::new();
    for routine in routines {
        let read = routine.arrays_read();
        for array in routine.arrays.iter().zip(read).filter_map(|(array, read)| read.then_some(array)) {
            if let Some(table) = array.table.as_ref().filter(|_| printed.insert(&array.name)) {
                printer.gap();
                printer.table(&array.name, table);
            }
        }
    }
}

pub(super) fn needs_exponential(routine: &Routine) -> bool {
    routine.steps.iter().any(|step| {
        let Step::Sum { formula: Formula { graph, roots, .. }, .. } = step else { return false };
        graph
            .cone(roots, |id| graph.folded(id))
            .into_iter()
            .any(|id| matches!(graph.folded(id), Node::Unary(Unary::Exp, _)))
    })
}

/// `exp(x) = 2^k exp(r)` with a whole `k` and a small `r`, and zero where `2^k` would be too small to hold.
pub(super) fn print_exponential(printer: &mut Printer) {
    let Some(loops) = &printer.dialect.loops else { return };
    let (bits, mantissa, bias, degree, spare_bits) = match printer.precision {
        Precision::F64 => (64, 52, 1023.0, 13, 12),
        Precision::F32 => (32, 23, 127.0, 7, 41),
    };
    let literal = |value: f64| printer.literal(value);
    // Adding this rounds to a whole number, and leaves the exponent of its power of two in the low bits.
    let shift = literal(1.5 * 2f64.powi(mantissa) + bias);
    // With zeros at its end, the first part of ln 2 gives an exact product.
    let head = f64::from_bits(LN_2.to_bits() >> spare_bits << spare_bits);
    let tail = (LN_2 - head) + 2.3190468138462996e-17;
    let coefficient = |degree: u32| literal(1.0 / (1..=degree).map(f64::from).product::<f64>());
    let series = (0..degree).rev().fold(coefficient(degree), |series, degree| {
        let gap = if degree % 3 == 2 { "\n        " } else { " " };
        format!(
            "{} + r *{gap}{}",
            coefficient(degree),
            if series.contains('r') { format!("({series})") } else { series }
        )
    });
    let blanks = [
        format!("{}_exp", printer.prefix),
        format!("x * {} + {shift}", literal(LOG2_E)),
        format!("x + {}", literal(((bias - 2.0) * LN_2).floor())),
        bits.to_string(),
        mantissa.to_string(),
        format!("whole - {shift}"),
        format!("x - k * {} - k * {}", literal(head), literal(tail)),
        series,
    ];
    printer.gap();
    printer.comment("exp(x) for x <= 0. It has no branch and no call, so loops over it become vector instructions.");
    printer.say(loops.exponential, &blanks.each_ref().map(|blank| blank as _));
}

pub(super) fn print_function(printer: &mut Printer, routine: &Routine, name: &str, about: &str) {
    printer.gap();
    printer.comment(about);
    let name = format!("{}_{name}", printer.prefix);
    printer.say(printer.dialect.routine, &[&name, &routine.arrays[GIVEN].len, &routine.results()]);
    if !routine.arrays_read()[GIVEN] {
        printer.say(printer.dialect.ignore, &[&"x"]);
    }
    let arrays = routine.arrays.iter().enumerate().map(|(index, array)| match array.table {
        Some(_) => printer.table_name(&array.name),
        None if index == routine.result() => printer.fill(printer.dialect.written, &[&array.name]),
        None => array.name.clone(),
    });
    let mut function = Function { routine, arrays: arrays.collect(), names: 0 };
    routine.steps.iter().for_each(|step| function.step(printer, step));
    printer.close();
}

struct Function<'a> {
    routine: &'a Routine,
    /// As the code names them.
    arrays: Vec<String>,
    names: usize,
}

impl Function<'_> {
    fn step(&mut self, printer: &mut Printer, step: &Step) {
        match *step {
            Step::Fill { target, ref formula } => {
                let values = self.formula(printer, formula, "j", false);
                self.declare(printer, target, printer.dialect.array);
                for (index, value) in values.iter().enumerate() {
                    printer.line(&format!("{}[{index}] = {value};", self.arrays[target]));
                }
            }
            Step::Map { ref targets, ref formula, units } => {
                targets.iter().for_each(|&target| self.declare(printer, target, printer.dialect.array));
                printer.repeat("j", units, |printer| {
                    for (value, &target) in self.formula(printer, formula, "j", false).iter().zip(targets) {
                        printer.line(&format!("{}[j] = {value};", self.arrays[target]));
                    }
                });
            }
            Step::Sum { target, ref formula, units, lanes } => self.sum(printer, target, formula, units, lanes),
            Step::Dense { target, source, weights, biases } => {
                let [inputs, units] = [source, target].map(|array| self.routine.arrays[array].len);
                self.declare(
                    printer,
                    target,
                    if biases.is_some() { printer.dialect.array } else { printer.dialect.zeros },
                );
                let [target, source, weights] = [target, source, weights].map(|array| &self.arrays[array]);
                if let Some(biases) = biases {
                    printer.repeat("j", units, |printer| {
                        printer.line(&format!("{target}[j] = {}[j];", self.arrays[biases]))
                    });
                }
                let update = format!("{target}[j] += {weights}[i * {units} + j] * {source}[i];");
                printer.repeat("i", inputs, |printer| printer.repeat("j", units, |printer| printer.line(&update)));
            }
        }
    }

    fn sum(&mut self, printer: &mut Printer, target: ArrayId, formula: &Formula, units: usize, lanes: usize) {
        self.declare(printer, target, printer.dialect.zeros);
        let (name, count) = (self.arrays[target].clone(), formula.roots.len());
        if lanes == 1 {
            return printer.repeat("j", units, |printer| {
                for (index, value) in self.formula(printer, formula, "j", true).iter().enumerate() {
                    printer.line(&format!("{name}[{index}] += {value};"));
                }
            });
        }
        let lane = |index: usize| format!("{name}_lanes[{}]", shifted(index * lanes, "j"));
        printer.say(printer.dialect.zeros, &[&format!("{name}_lanes"), &(count * lanes)]);
        printer.repeat("i", units / lanes, |printer| {
            printer.repeat("j", lanes, |printer| {
                for (index, value) in
                    self.formula(printer, formula, &format!("i * {lanes} + j"), true).iter().enumerate()
                {
                    printer.line(&format!("{} += {value};", lane(index)));
                }
            });
        });
        printer.repeat("j", lanes, |printer| {
            (0..count).for_each(|index| printer.line(&format!("{name}[{index}] += {};", lane(index))));
        });
    }

    fn declare(&self, printer: &mut Printer, array: ArrayId, template: &str) {
        if array != self.routine.result() {
            printer.say(template, &[&self.arrays[array], &self.routine.arrays[array].len]);
        }
    }

    /// `decaying` says that every exponential is a unit's, whose argument is never positive.
    fn formula(&mut self, printer: &mut Printer, formula: &Formula, unit: &str, decaying: bool) -> Vec<String> {
        let read = |index: usize| {
            let Read { array, offset, by_unit } = self.routine.reads[index];
            format!("{}[{}]", self.arrays[array], if by_unit { shifted(offset, unit) } else { offset.to_string() })
        };
        let exponential = decaying.then(|| format!("{}_exp", printer.prefix));
        print_formula(printer, formula, read, (&mut self.names, exponential.as_deref()))
    }
}

pub(super) fn shifted(offset: usize, index: &str) -> String {
    if offset == 0 { index.to_owned() } else { format!("{offset} + {index}") }
}
