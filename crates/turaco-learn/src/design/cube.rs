//! Coordinates in which every input runs from -1 to 1, so that distances between rows have a meaning.

use turaco_core::Rows;
use turaco_core::graph::{Graph, Node, NodeId, Unary};
use turaco_core::program::{Distribution, Input};
use turaco_core::sort::Arrange;
use turaco_model::Axis;

use crate::constants::{LOGARITHM_SPAN, WIDE_RATIO};

#[derive(Clone, Debug)]
pub(crate) struct Cube {
    pub inputs: Vec<Input>,
    /// One for each input.
    pub axes: Vec<Axis>,
}

impl Cube {
    /// An axis is logarithmic if it is declared so, or if the `recorded` rows are spread that way.
    pub fn new(inputs: &[Input], recorded: Option<&Rows>) -> Self {
        let axis = |(column, input): (usize, &Input)| {
            let (low, high) = input.distribution.bounds();
            let looks_logarithmic = |rows: &Rows| {
                let mut values: Vec<f64> = rows.column(column).collect();
                values.arrange_by(f64::total_cmp);
                let middle = values[values.len() / 2];
                (middle / low).ln() / (high / low).ln() - 0.5 < 0.5 - (middle - low) / (high - low)
            };
            let is_wide =
                low > 0.0 && high > WIDE_RATIO * low && !matches!(input.distribution, Distribution::Choice(_));
            Axis::new(
                low,
                high,
                input.distribution.is_logarithmic() || is_wide && recorded.is_some_and(looks_logarithmic),
            )
        };
        Self { inputs: inputs.to_vec(), axes: inputs.iter().enumerate().map(axis).collect() }
    }

    /// The same with every axis logarithmic that can be, if that is another cube.
    pub fn logarithmic(&self) -> Option<Self> {
        let axis = |(input, &own): (&Input, &Axis)| match input.distribution.bounds() {
            (low, high) if low > 0.0 && high > LOGARITHM_SPAN * low => Axis::new(low, high, true),
            _ => own,
        };
        let axes: Vec<Axis> = self.inputs.iter().zip(&self.axes).map(axis).collect();
        (axes != self.axes).then(|| Self { axes, inputs: self.inputs.clone() })
    }

    /// Whether an input takes every value in a range.
    pub fn is_continuous(&self, column: usize) -> bool {
        !matches!(self.inputs[column].distribution, Distribution::Choice(_)) && self.varies(column)
    }

    pub fn varies(&self, column: usize) -> bool {
        let (low, high) = self.inputs[column].distribution.bounds();
        low < high
    }

    pub fn places(&self, rows: &Rows) -> Rows {
        let mut places = rows.clone();
        places.values_mut().iter_mut().zip(self.axes.iter().cycle()).for_each(|(x, axis)| *x = axis.place(*x));
        places
    }

    /// The rows of the domain at some places, which are reflected into the cube.
    pub fn rows(&self, places: &Rows) -> Rows {
        let mut rows = places.clone();
        let columns = self.axes.iter().zip(&self.inputs).cycle();
        rows.values_mut().iter_mut().zip(columns).for_each(|(u, (axis, input))| *u = axis.value(*u, input));
        rows
    }

    /// Halves segments between places `steps` times, and gives the last places short of where `is_past` holds for their rows.
    pub fn bisect(
        &self,
        (mut starts, mut ends): (Rows, Rows),
        steps: usize,
        is_past: impl Fn(&Rows) -> Vec<bool>,
    ) -> Rows {
        let mut middles = starts.clone();
        for _ in 0..steps {
            middles
                .values_mut()
                .iter_mut()
                .zip(starts.values().iter().zip(ends.values()))
                .for_each(|(x, (a, b))| *x = 0.5 * (a + b));
            for (row, is_past) in is_past(&self.rows(&middles)).into_iter().enumerate() {
                if is_past { &mut ends } else { &mut starts }.row_mut(row).copy_from_slice(middles.row(row));
            }
        }
        starts
    }

    /// [`Self::places`] as nodes.
    pub fn nodes(&self, graph: &mut Graph) -> Vec<NodeId> {
        let node = |(column, axis): (usize, &Axis)| {
            let mut x = graph.push(Node::Input(column as u32));
            if axis.logarithmic {
                // A row outside the ranges may still be asked for a guess.
                let positive = graph.at_least(x, 1e-3 * self.inputs[column].distribution.bounds().0);
                x = graph.unary(Unary::Ln, positive);
            }
            let moved = graph.affine(x, 1.0, -axis.middle);
            graph.affine(moved, axis.half.recip(), 0.0)
        };
        self.axes.iter().enumerate().map(node).collect()
    }
}
