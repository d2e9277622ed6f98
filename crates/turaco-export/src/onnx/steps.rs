//! A routine's steps on tensors. The units of a loop become an axis, so each formula is written once.

use super::graph::{Tensor, Tensors, Values, element};
use turaco_core::eval::Domain;
use turaco_model::routine::{ArrayId, Formula, GIVEN, Read, Routine, Step, repeated};

/// An array for each row.
#[derive(Clone)]
enum Held {
    /// Of shape `[length, rows]`.
    Whole(Tensor),
    Columns(Vec<Tensor>),
}

impl Tensors {
    /// The routine's results as columns. Here and below, `x` has shape `[rows, inputs]`.
    pub fn run(&mut self, routine: &Routine, x: &Tensor) -> Vec<Tensor> {
        let given = self.transpose(x);
        self.run_on(routine, given, x)
    }

    /// The same for a routine that is given other numbers than `x`, as `[numbers, rows]`.
    pub fn run_on(&mut self, routine: &Routine, given: Tensor, x: &Tensor) -> Vec<Tensor> {
        let mut arrays = vec![Held::Columns(Vec::new()); routine.arrays.len()];
        arrays[GIVEN] = Held::Whole(given);
        self.run_steps(routine, &routine.steps, x, &mut arrays);
        (0..routine.results()).map(|index| self.column(&arrays[routine.result()], index)).collect()
    }

    fn run_steps(&mut self, routine: &Routine, steps: &[Step], x: &Tensor, arrays: &mut [Held]) {
        for step in steps {
            let mut values = |formula: &Formula, units: usize| {
                formula.run(self, |tensors, read| {
                    let Read { array, offset, by_unit } = routine.reads[read];
                    match (by_unit, routine.arrays[array].table.is_some()) {
                        (true, true) => tensors.table(routine, array, offset, [units, 1]),
                        (true, false) if routine.arrays[array].len == units => tensors.whole(&arrays[array], x),
                        (true, false) => {
                            let whole = tensors.whole(&arrays[array], x);
                            tensors.slice(&whole, offset, units)
                        }
                        (false, _) => tensors.column(&arrays[array], offset),
                    }
                })
            };
            match *step {
                Step::Fill { target, ref formula } => arrays[target] = Held::Columns(values(formula, 0)),
                Step::Map { ref targets, ref formula, units } => {
                    targets.iter().zip(values(formula, units)).for_each(|(&at, value)| arrays[at] = Held::Whole(value));
                }
                Step::Sum { target, ref formula, units, lanes: _ } => {
                    let (terms, axis) = (values(formula, units), self.integer(0));
                    let sums = terms.iter().map(|terms| self.apply("ReduceSum", &[terms, &axis], &[]));
                    arrays[target] = Held::Columns(sums.collect());
                }
                Step::Dense { target, source, weights, biases } => {
                    let shape = [target, source].map(|array| routine.arrays[array].len);
                    let (source, weights) = (self.whole(&arrays[source], x), self.table(routine, weights, 0, shape));
                    let biases = biases.map(|biases| self.table(routine, biases, 0, [shape[0], 1]));
                    let inputs: Vec<&Tensor> = [&weights, &source].into_iter().chain(&biases).collect();
                    arrays[target] = Held::Whole(self.apply("Gemm", &inputs, &[]));
                }
                Step::Lookup { target, table, row } => {
                    let rows = self.rows_of(routine, table, &arrays[row], routine.arrays[target].len, x);
                    arrays[target] = Held::Whole(self.transpose(&rows));
                }
                Step::Repeat { state, ref steps, next, most } => {
                    for _ in 0..most {
                        self.run_steps(routine, steps, x, arrays);
                        let [own, next] = [state, next].map(|array| self.column(&arrays[array], 0));
                        arrays[state] = Held::Columns(vec![repeated(self, &own, &next)]);
                    }
                }
            }
        }
    }

    /// The part of a table that each row picks, with the rows along the first axis.
    fn rows_of(&mut self, routine: &Routine, table: ArrayId, row: &Held, width: usize, x: &Tensor) -> Tensor {
        let (table, row) = (&routine.arrays[table], self.column(row, 0));
        let shape = [table.len / width, width];
        let table = self.constant(format!("{}{}", self.scope, table.name), &shape, || {
            Values::Numbers(table.table.clone().unwrap_or_default())
        });
        let row = self.flatten(&row, x);
        let row = self.apply("Cast", &[&row], &[("to", element::INT64.into())]);
        self.apply("Gather", &[&table, &row], &[("axis", 0)])
    }

    /// As [`Tensors::run`], but computed only for the rows of a mask. Other rows get zero.
    pub fn run_where(&mut self, routine: &Routine, x: &Tensor, mask: &Tensor) -> Vec<Tensor> {
        let mask = self.flatten(mask, x);
        let indices = self.apply("NonZero", &[&mask], &[]);
        let indices = self.transpose(&indices);
        let rows = self.apply("Compress", &[x, &mask], &[("axis", 0)]);
        let columns = self.run(routine, &rows);
        let (results, zero) = (self.side_by_side(&columns, &rows), self.number(0.0));
        let zeros = self.expand(&zero, x, columns.len());
        let [zeros, results] = [zeros, results].map(|tensor| self.transpose(&tensor));
        let all = self.apply("ScatterND", &[&zeros, &indices, &results], &[]);
        let all = Held::Whole(self.transpose(&all));
        (0..columns.len()).map(|index| self.column(&all, index)).collect()
    }

    pub fn transpose(&mut self, tensor: &Tensor) -> Tensor {
        self.apply("Transpose", &[tensor], &[])
    }

    fn slice(&mut self, whole: &Tensor, start: usize, len: usize) -> Tensor {
        let [start, end] = [start, start + len].map(|at| self.integer(at as i64));
        self.apply("Slice", &[whole, &start, &end], &[])
    }

    /// Joins columns into a tensor of shape `[columns, rows]`. Those that lay side by side before are moved as one.
    pub fn side_by_side(&mut self, columns: &[Tensor], x: &Tensor) -> Tensor {
        let columns: Vec<_> = columns.iter().map(|column| (column, self.origins.get(&column.name).cloned())).collect();
        let runs =
            columns.chunk_by(|a, b| matches!((&a.1, &b.1), (Some((a, i)), Some((b, j))) if a == b && i + 1 == *j));
        let part = |run: &[(&Tensor, Option<(Tensor, usize)>)]| match &run[0] {
            (_, Some((whole, start))) if run.len() > 1 => self.slice(whole, *start, run.len()),
            (column, _) => self.with_rows(column, x),
        };
        let columns: Vec<Tensor> = runs.map(part).collect();
        match columns.as_slice() {
            [column] => column.clone(),
            _ => self.apply("Concat", &columns.iter().collect::<Vec<_>>(), &[("axis", 0)]),
        }
    }

    /// From a column to a tensor of shape `[rows]`.
    pub fn flatten(&mut self, column: &Tensor, x: &Tensor) -> Tensor {
        let (column, axis) = (self.with_rows(column, x), self.integer(0));
        self.apply("Squeeze", &[&column, &axis], &[])
    }

    fn with_rows(&mut self, column: &Tensor, x: &Tensor) -> Tensor {
        if column.by_row { column.clone() } else { self.expand(column, x, 1) }
    }

    pub fn expand(&mut self, value: &Tensor, x: &Tensor, width: usize) -> Tensor {
        let (rows, width) = (self.apply("Shape", &[x], &[("end", 1)]), self.integer(width as i64));
        let shape = self.apply("Concat", &[&width, &rows], &[("axis", 0)]);
        self.apply("Expand", &[value, &shape], &[])
    }

    fn whole(&mut self, array: &Held, x: &Tensor) -> Tensor {
        match array {
            Held::Whole(tensor) => tensor.clone(),
            Held::Columns(columns) => self.side_by_side(columns, x),
        }
    }

    fn column(&mut self, array: &Held, index: usize) -> Tensor {
        match array {
            Held::Whole(tensor) => {
                let place = self.integer(index as i64);
                let column = self.apply("Gather", &[tensor, &place], &[("axis", 0)]);
                if tensor.by_row {
                    self.origins.insert(column.name.clone(), (tensor.clone(), index));
                }
                column
            }
            Held::Columns(columns) => columns[index].clone(),
        }
    }

    /// The part of a table that starts at `offset`, where it lies with the units side by side.
    fn table(&mut self, routine: &Routine, array: ArrayId, offset: usize, [units, width]: [usize; 2]) -> Tensor {
        let (array, len) = (&routine.arrays[array], units * width);
        let name = if len == array.len { array.name.clone() } else { format!("{}{}", array.name, offset / len) };
        let table = &array.table.as_deref().unwrap_or_default()[offset..][..len];
        let by_unit = (0..units).flat_map(|unit| table[unit..].iter().copied().step_by(units));
        self.constant(format!("{}{name}", self.scope), &[units, width], || Values::Numbers(by_unit.collect()))
    }
}
