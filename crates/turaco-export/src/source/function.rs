//! A routine as a function, after the tables that it reads.

use std::collections::BTreeSet;

use super::expression::{Context, print_formula};
use super::printer::Printer;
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

pub(super) fn print_function(printer: &mut Printer, routine: &Routine, name: &str, about: &str) {
    printer.gap();
    printer.comment(about);
    let name = format!("{}_{name}", printer.prefix);
    printer.say(printer.dialect.routine, &[&name, &routine.arrays[GIVEN].len, &routine.results()]);
    if !routine.arrays_read()[GIVEN] {
        printer.say(printer.dialect.ignore, &[&"x"]);
    }
    let mut function = Function::new(printer, routine);
    routine.steps.iter().for_each(|step| function.step(printer, step));
    printer.close();
}

/// How an array of the routine lies in the code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Plain,
    /// A table of f32 in code that computes in f64.
    Narrow,
    /// For several rows, with the current one's lane as the last index, or as the first.
    LaneLast,
    LaneFirst,
}

pub(super) struct Function<'a> {
    pub routine: &'a Routine,
    /// As the code names them.
    pub arrays: Vec<String>,
    pub layouts: Vec<Layout>,
    names: usize,
}

impl<'a> Function<'a> {
    pub fn new(printer: &Printer, routine: &'a Routine) -> Self {
        let arrays = routine.arrays.iter().enumerate().map(|(index, array)| match &array.table {
            Some(table) if printer.table_precision(table) != printer.precision => {
                (printer.table_name(&array.name), Layout::Narrow)
            }
            Some(_) => (printer.table_name(&array.name), Layout::Plain),
            None if index == routine.result() => (printer.fill(printer.dialect.written, &[&array.name]), Layout::Plain),
            None => (array.name.clone(), Layout::Plain),
        });
        let (arrays, layouts) = arrays.unzip();
        Self { routine, arrays, layouts, names: 0 }
    }

    pub fn element(&self, printer: &Printer, array: ArrayId, index: impl std::fmt::Display) -> String {
        let name = &self.arrays[array];
        match self.layouts[array] {
            Layout::Plain => format!("{name}[{index}]"),
            Layout::Narrow => printer.fill(printer.dialect.widened, &[&format!("{name}[{index}]")]),
            Layout::LaneLast => format!("{name}[{index}][lane]"),
            Layout::LaneFirst => format!("{name}[lane][{index}]"),
        }
    }

    /// Where the part of a table starts that `row` picks, given the size of a part.
    fn start(&self, printer: &Printer, row: ArrayId, size: usize) -> String {
        let index = printer.fill(printer.dialect.index, &[&self.element(printer, row, 0)]);
        if size == 1 { index } else { format!("{index} * {size}") }
    }

    pub fn step(&mut self, printer: &mut Printer, step: &Step) {
        match *step {
            Step::Fill { target, ref formula } => {
                let is_lanewise = self.layouts[target] == Layout::LaneLast;
                let values =
                    self.formula(printer, formula, "j", if is_lanewise { Context::Lanes } else { Context::Plain });
                self.declare(printer, target, printer.dialect.array);
                for (index, value) in values.iter().enumerate() {
                    printer.line(&format!("{} = {value};", self.element(printer, target, index)));
                }
            }
            Step::Lookup { target, table, row } => {
                let width = self.routine.arrays[target].len;
                self.declare(printer, target, printer.dialect.array);
                for index in 0..width {
                    let value = self.element(printer, table, shifted(index, &self.start(printer, row, width)));
                    printer.line(&format!("{} = {value};", self.element(printer, target, index)));
                }
            }
            Step::Product { target, source, table, row } => {
                let [inputs, units] = [source, target].map(|array| self.routine.arrays[array].len);
                let start = row.map_or(String::new(), |row| format!("{} + ", self.start(printer, row, inputs * units)));
                self.declare(printer, target, printer.dialect.zeros);
                let weight = self.element(printer, table, format!("{start}i * {units} + j"));
                let update = format!("{}[j] += {weight} * {}[i];", self.arrays[target], self.arrays[source]);
                printer.repeat("i", inputs, |printer| {
                    printer.repeat_in_vectors("j", units, |printer| printer.line(&update))
                });
            }
            Step::Repeat { state, ref steps, next, most: _ } => {
                let state = self.element(printer, state, 0);
                printer.say(printer.dialect.repeat_while, &[&format!("{state} < {}", printer.literal(0.0))]);
                steps.iter().for_each(|step| self.step(printer, step));
                printer.line(&format!("{state} = {};", self.element(printer, next, 0)));
                printer.close();
            }
            Step::Map { ref targets, ref formula, units } => {
                targets.iter().for_each(|&target| self.declare(printer, target, printer.dialect.array));
                printer.repeat("j", units, |printer| {
                    for (value, &target) in self.formula(printer, formula, "j", Context::Plain).iter().zip(targets) {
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
                let weight = self.element(printer, weights, format!("i * {units} + j"));
                let [target, source] = [target, source].map(|array| &self.arrays[array]);
                if let Some(biases) = biases {
                    printer.repeat("j", units, |printer| {
                        printer.line(&format!("{target}[j] = {};", self.element(printer, biases, "j")))
                    });
                }
                let update = format!("{target}[j] += {weight} * {source}[i];");
                printer.repeat("i", inputs, |printer| printer.repeat("j", units, |printer| printer.line(&update)));
            }
        }
    }

    fn sum(&mut self, printer: &mut Printer, target: ArrayId, formula: &Formula, units: usize, lanes: usize) {
        self.declare(printer, target, printer.dialect.zeros);
        let (name, count) = (self.arrays[target].clone(), formula.roots.len());
        if lanes == 1 {
            return printer.repeat("j", units, |printer| {
                for (index, value) in self.formula(printer, formula, "j", Context::Units).iter().enumerate() {
                    printer.line(&format!("{name}[{index}] += {value};"));
                }
            });
        }
        let lane = |index: usize| format!("{name}_lanes[{}]", shifted(index * lanes, "j"));
        printer.say(printer.dialect.zeros, &[&format!("{name}_lanes"), &(count * lanes)]);
        printer.repeat("i", units / lanes, |printer| {
            printer.repeat("j", lanes, |printer| {
                for (index, value) in
                    self.formula(printer, formula, &format!("i * {lanes} + j"), Context::Units).iter().enumerate()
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
        if array != self.routine.result() && self.layouts[array] == Layout::Plain {
            printer.say(template, &[&self.arrays[array], &self.routine.arrays[array].len]);
        }
    }

    fn formula(&mut self, printer: &mut Printer, formula: &Formula, unit: &str, context: Context) -> Vec<String> {
        let reads = self.routine.reads.iter().map(|&Read { array, offset, by_unit }| {
            self.element(printer, array, if by_unit { shifted(offset, unit) } else { offset.to_string() })
        });
        let reads: Vec<String> = reads.collect();
        print_formula(printer, formula, |index| reads[index].clone(), (&mut self.names, context))
    }
}

pub(super) fn shifted(offset: usize, index: &str) -> String {
    if offset == 0 { index.to_owned() } else { format!("{offset} + {index}") }
}
