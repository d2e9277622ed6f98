//! A routine as a function, after the tables that it reads.

use std::collections::BTreeSet;

use super::expression::{Context, print_formula};
use super::printer::Printer;
use crate::options::Language;
use turaco_model::routine::{Array, ArrayId, Formula, GIVEN, Read, Routine, Step};

/// Prints each table once, though a network's two routines both read it.
pub(super) fn print_tables(printer: &mut Printer, routines: &[&Routine]) {
    let mut printed = BTreeSet::new();
    for routine in routines {
        let (read, indices) = (routine.arrays_read(), indices(printer, routine));
        for (at, array) in routine.arrays.iter().enumerate().filter(|&(at, _)| read[at]) {
            if let Some(table) = array.table.as_ref().filter(|_| printed.insert(&array.name)) {
                printer.gap();
                printer.table(&array.name, table, indices[at]);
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

/// Which arrays C holds as `int`: those that pick a part of a table, and those that they are read from. A conversion
/// for each row would lie on its longest chain of dependent steps.
fn indices(printer: &Printer, routine: &Routine) -> Vec<bool> {
    fn mark(steps: &[Step], indices: &mut [bool]) {
        for step in steps.iter().rev() {
            match *step {
                Step::Lookup { target, table, row } => (indices[row], indices[table]) = (true, indices[target]),
                Step::Repeat { state, ref steps, next, .. } => {
                    indices[next] = indices[state];
                    mark(steps, indices);
                }
                _ => {}
            }
        }
    }
    let mut indices = vec![false; routine.arrays.len()];
    if printer.language == Language::C {
        mark(&routine.steps, &mut indices);
    }
    indices
}

/// How an array of the routine lies in the code.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Layout {
    Plain,
    /// A part of this table, which a loop over units reads in place.
    View(ArrayId),
    /// For several rows, as `[index][lane]`.
    LaneLast,
    /// For several rows, as `[index / n][lane][index % n]`.
    Chunks(usize),
}

pub(super) struct Function<'a> {
    pub routine: &'a Routine,
    /// As the code names them.
    pub arrays: Vec<String>,
    pub layouts: Vec<Layout>,
    pub indices: Vec<bool>,
    names: usize,
}

impl<'a> Function<'a> {
    pub fn new(printer: &Printer, routine: &'a Routine) -> Self {
        let name = |(index, array): (usize, &Array)| match array.table {
            Some(_) => printer.table_name(&array.name),
            None if index == routine.result() => printer.fill(printer.dialect.written, &[&array.name]),
            None => array.name.clone(),
        };
        let mut layouts = vec![Layout::Plain; routine.arrays.len()];
        for step in &routine.steps {
            if let Step::Lookup { target, table, .. } = *step
                && routine.reads.iter().any(|read| read.array == target && read.by_unit)
            {
                layouts[target] = Layout::View(table);
            }
        }
        let arrays = routine.arrays.iter().enumerate().map(name).collect();
        Self { routine, arrays, layouts, indices: indices(printer, routine), names: 0 }
    }

    fn element(&self, printer: &Printer, array: ArrayId, index: impl std::fmt::Display) -> String {
        let name = &self.arrays[array];
        match (self.layouts[array], index.to_string().parse::<usize>()) {
            (Layout::Plain, _) => format!("{name}[{index}]"),
            (Layout::View(table), _) => printer.fill(printer.dialect.view[1], &[name, &self.arrays[table], &index]),
            (Layout::LaneLast, _) => format!("{name}[{index}][lane]"),
            (Layout::Chunks(n), Ok(index)) => format!("{name}[{}][lane][{}]", index / n, index % n),
            (Layout::Chunks(_), Err(_)) => format!("{name}[i][lane][j]"),
        }
    }

    /// Where the part of a table starts that `row` picks, given the size of a part.
    fn start(&self, printer: &Printer, row: ArrayId, size: usize) -> String {
        let row_number = self.element(printer, row, 0);
        let index = if self.indices[row] { row_number } else { printer.fill(printer.dialect.index, &[&row_number]) };
        if size == 1 { index } else { format!("{index} * {size}") }
    }

    /// The body of a [`Step::Map`].
    pub fn map_unit(&mut self, printer: &mut Printer, targets: &[ArrayId], formula: &Formula, unit: &str) {
        for (value, &target) in self.formula(printer, formula, unit, Context::Plain).iter().zip(targets) {
            printer.line(&format!("{} = {value};", self.element(printer, target, unit)));
        }
    }

    pub fn step(&mut self, printer: &mut Printer, step: &Step) {
        match *step {
            Step::Fill { target, ref formula } => {
                let is_lanewise = self.layouts[target] == Layout::LaneLast;
                let values =
                    self.formula(printer, formula, "j", if is_lanewise { Context::Lanes } else { Context::Plain });
                self.declare(printer, target, printer.dialect.array);
                for (index, value) in values.into_iter().enumerate() {
                    let value = if self.indices[target] { format!("(int)({value})") } else { value };
                    printer.line(&format!("{} = {value};", self.element(printer, target, index)));
                }
            }
            Step::Lookup { target, table, row } => {
                let width = self.routine.arrays[target].len;
                let start = self.start(printer, row, width);
                if self.layouts[target] == Layout::View(table) {
                    return printer
                        .say(printer.dialect.view[0], &[&self.arrays[target], &self.arrays[table], &start, &width]);
                }
                self.declare(printer, target, printer.dialect.array);
                for index in 0..width {
                    let value = self.element(printer, table, shifted(index, &start));
                    printer.line(&format!("{} = {value};", self.element(printer, target, index)));
                }
            }
            Step::Repeat { state, ref steps, next, most: _ } => {
                let zero = if self.indices[state] { "0".to_owned() } else { printer.literal(0.0) };
                let state = self.element(printer, state, 0);
                printer.say(printer.dialect.repeat_while, &[&format!("{state} < {zero}")]);
                steps.iter().for_each(|step| self.step(printer, step));
                printer.line(&format!("{state} = {};", self.element(printer, next, 0)));
                printer.close();
            }
            Step::Map { ref targets, ref formula, units } => {
                targets.iter().for_each(|&target| self.declare(printer, target, printer.dialect.array));
                if self.layouts.iter().any(|layout| matches!(layout, Layout::View(_))) {
                    printer.repeat_in_vectors("j", units, |printer| self.map_unit(printer, targets, formula, "j"));
                } else {
                    printer.repeat("j", units, |printer| self.map_unit(printer, targets, formula, "j"));
                }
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
            let template = if self.indices[array] { "int $0[$1];" } else { template };
            printer.say(template, &[&self.arrays[array], &self.routine.arrays[array].len]);
        }
    }

    fn formula(&mut self, printer: &mut Printer, formula: &Formula, unit: &str, context: Context) -> Vec<String> {
        let reads = self.routine.reads.iter().map(|&Read { array, offset, by_unit }| {
            let element =
                self.element(printer, array, if by_unit { shifted(offset, unit) } else { offset.to_string() });
            if self.indices[array] { printer.fill("($T)$0", &[&element]) } else { element }
        });
        let reads: Vec<String> = reads.collect();
        print_formula(printer, formula, |index| reads[index].clone(), (&mut self.names, context))
    }
}

pub(super) fn shifted(offset: usize, index: &str) -> String {
    if offset == 0 { index.to_owned() } else { format!("{offset} + {index}") }
}
