//! A routine as a function, after the tables that it reads.

use std::collections::{BTreeMap, BTreeSet};

use super::expression::{Context, print_formula};
use super::printer::Printer;
use crate::options::Language;
use turaco_core::graph::Node;
use turaco_model::routine::{Array, ArrayId, Formula, GIVEN, Read, Routine, Step};

/// An array this long is copied by a loop.
const LONG_COPY: usize = 16;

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
    /// A part of a table, which a loop over units reads in place.
    View,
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
            if let Step::Lookup { target, .. } = *step
                && printer.dialect.loops.is_some()
                && routine.reads.iter().any(|read| read.array == target && read.by_unit)
            {
                layouts[target] = Layout::View;
            }
        }
        let arrays = routine.arrays.iter().enumerate().map(name).collect();
        Self { routine, arrays, layouts, indices: indices(printer, routine), names: 0 }
    }

    fn element(&self, array: ArrayId, index: impl std::fmt::Display) -> String {
        let name = &self.arrays[array];
        match (self.layouts[array], index.to_string().parse::<usize>()) {
            (Layout::Plain | Layout::View, _) => format!("{name}[{index}]"),
            (Layout::LaneLast, _) => format!("{name}[{index}][lane]"),
            (Layout::Chunks(n), Ok(index)) => format!("{name}[{}][lane][{}]", index / n, index % n),
            (Layout::Chunks(_), Err(_)) => format!("{name}[i][lane][j]"),
        }
    }

    fn look_up(&self, printer: &mut Printer, target: ArrayId, table: ArrayId, row: ArrayId) {
        let (width, number) = (self.routine.arrays[target].len, self.element(row, 0));
        self.declare(printer, target, printer.dialect.array);
        let Some(loops) = &printer.dialect.loops else {
            let parts = self.routine.arrays[table].table.as_deref().unwrap_or_default().chunks(width);
            let mut runs: Vec<(usize, &[f64])> = parts.enumerate().collect();
            runs.dedup_by_key(|run| run.1);
            return self.branch(printer, target, &number, &runs);
        };
        let index = if self.indices[row] { number } else { printer.fill(loops.index, &[&number]) };
        let start = if width == 1 { index } else { format!("{index} * {width}") };
        if self.layouts[target] == Layout::View {
            return printer.say(loops.view, &[&self.arrays[target], &self.arrays[table], &start, &width]);
        }
        for index in 0..width {
            printer.line(&format!(
                "{} = {};",
                self.element(target, index),
                self.element(table, shifted(index, &start))
            ));
        }
    }

    /// A binary search among runs of equal parts, each with its first row. Neighbouring pixels mostly branch alike.
    fn branch(&self, printer: &mut Printer, target: ArrayId, row: &str, runs: &[(usize, &[f64])]) {
        if let [(_, part)] = runs {
            let assign = |(index, &value)| format!("{} = {};", self.element(target, index), printer.literal(value));
            let assignments: Vec<String> = part.iter().enumerate().map(assign).collect();
            return assignments.chunks(4).for_each(|line| printer.line(&line.join(" ")));
        }
        let (before, after) = runs.split_at(runs.len() / 2);
        printer.when(&format!("{row} < {}", printer.literal(after[0].0 as f64)), |printer| {
            self.branch(printer, target, row, before);
            printer.otherwise();
            self.branch(printer, target, row, after);
        });
    }

    /// The body of a [`Step::Map`].
    pub fn map_unit(&mut self, printer: &mut Printer, targets: &[ArrayId], formula: &Formula, unit: &str) {
        for (value, &target) in self.formula(printer, formula, unit, Context::Plain).iter().zip(targets) {
            printer.line(&format!("{} = {value};", self.element(target, unit)));
        }
    }

    pub fn step(&mut self, printer: &mut Printer, step: &Step) {
        match *step {
            Step::Fill { target, ref formula } => {
                let is_lanewise = self.layouts[target] == Layout::LaneLast;
                let values =
                    self.formula(printer, formula, "j", if is_lanewise { Context::Lanes } else { Context::Plain });
                self.declare(printer, target, printer.dialect.array);
                let copied = self.copy_arrays(printer, target, formula);
                for (index, value) in values.into_iter().enumerate().filter(|&(index, _)| !copied[index]) {
                    let value = if self.indices[target] { format!("(int)({value})") } else { value };
                    printer.line(&format!("{} = {value};", self.element(target, index)));
                }
            }
            Step::Lookup { target, table, row } => self.look_up(printer, target, table, row),
            Step::Repeat { state, ref steps, next, most: _ } => {
                let zero = if self.indices[state] { "0".to_owned() } else { printer.literal(0.0) };
                let state = self.element(state, 0);
                printer.say(printer.dialect.repeat_while, &[&format!("{state} < {zero}")]);
                steps.iter().for_each(|step| self.step(printer, step));
                printer.line(&format!("{state} = {};", self.element(next, 0)));
                printer.close();
            }
            Step::Map { ref targets, ref formula, units } => {
                targets.iter().for_each(|&target| self.declare(printer, target, printer.dialect.array));
                if printer.dialect.loops.is_none() {
                    (0..units).for_each(|unit| self.map_unit(printer, targets, formula, &unit.to_string()));
                } else if self.layouts.contains(&Layout::View) {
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
                let weight = self.element(weights, format!("i * {units} + j"));
                let [target, source] = [target, source].map(|array| &self.arrays[array]);
                if let Some(biases) = biases {
                    printer.repeat("j", units, |printer| {
                        printer.line(&format!("{target}[j] = {};", self.element(biases, "j")))
                    });
                }
                let update = format!("{target}[j] += {weight} * {source}[i];");
                printer.repeat("i", inputs, |printer| printer.repeat("j", units, |printer| printer.line(&update)));
            }
        }
    }

    /// Prints a loop for each long array that a [`Step::Fill`] only copies, to evenly spaced places. Tells which
    /// places it has filled.
    fn copy_arrays(&self, printer: &mut Printer, target: ArrayId, formula: &Formula) -> Vec<bool> {
        let (mut copied, mut places) = (vec![false; formula.roots.len()], BTreeMap::<ArrayId, Vec<_>>::new());
        for (index, &root) in formula.roots.iter().enumerate() {
            if let Node::Input(read) = formula.graph.node(root) {
                let Read { array, offset, .. } = self.routine.reads[read as usize];
                places.entry(array).or_default().push((index, offset));
            }
        }
        let is_plain = |array: ArrayId| self.layouts[array] == Layout::Plain && !self.indices[array];
        for (array, places) in places.into_iter().filter(|(_, places)| places.len() >= LONG_COPY) {
            let (first, stride) = (places[0].0, places[1].0 - places[0].0);
            let is_even = places.iter().zip(0..).all(|(&place, unit)| place == (first + unit * stride, unit));
            if is_even && is_plain(array) && is_plain(target) && printer.dialect.loops.is_some() {
                let place = shifted(first, &if stride == 1 { "j".to_owned() } else { format!("j * {stride}") });
                let copy = format!("{} = {};", self.element(target, place), self.element(array, "j"));
                printer.repeat("j", places.len(), |printer| printer.line(&copy));
                places.into_iter().for_each(|(index, _)| copied[index] = true);
            }
        }
        copied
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
            let element = self.element(array, if by_unit { shifted(offset, unit) } else { offset.to_string() });
            if self.indices[array] { printer.fill("($T)$0", &[&element]) } else { element }
        });
        let reads: Vec<String> = reads.collect();
        print_formula(printer, formula, |index| reads[index].clone(), (&mut self.names, context))
    }
}

pub(super) fn shifted(offset: usize, index: &str) -> String {
    match index.parse::<usize>() {
        Ok(index) => (offset + index).to_string(),
        Err(_) if offset == 0 => index.to_owned(),
        Err(_) => format!("{offset} + {index}"),
    }
}
