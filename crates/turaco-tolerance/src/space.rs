//! The inputs that vary, as coordinates. A *point* has one number for each; a *row* has one for every input.

use turaco_core::Rows;
use turaco_core::graph::{Binary, Comparison, Graph, Node, NodeId};
use turaco_core::program::{Distribution, Input};
use turaco_core::simd::dispatch;
use turaco_model::family::piecewise::{Axis, FINEST_LEVEL, Scale, Warp};

/// The least and the greatest value of each coordinate.
pub type Bounds = Vec<(f64, f64)>;

/// An input with listed values gives each one a slot of width 1. The slots are padded to a power of two, so that
/// halving the axis ends with one value in each cell.
#[derive(Clone, Debug)]
pub struct Coordinate {
    pub input: usize,
    pub distribution: Distribution,
}

#[derive(Clone, Debug)]
pub struct Space {
    pub coordinates: Vec<Coordinate>,
    /// A row that holds the inputs which do not vary.
    fixed: Vec<f64>,
}

impl Coordinate {
    pub fn choices(&self) -> Option<&[f64]> {
        match &self.distribution {
            Distribution::Choice(values) => Some(values),
            _ => None,
        }
    }

    pub fn bounds(&self) -> (f64, f64) {
        self.choices().map_or(self.distribution.bounds(), |values| (0.0, values.len().next_power_of_two() as f64))
    }

    /// How often its axis may be halved.
    pub fn finest_level(&self) -> u8 {
        self.choices().map_or(FINEST_LEVEL, |values| (values.len().next_power_of_two().ilog2() as u8).min(FINEST_LEVEL))
    }

    /// The input's value at a coordinate.
    pub fn value(&self, x: f64) -> f64 {
        self.choices().map_or(x, |values| values[(x as usize).min(values.len() - 1)])
    }

    /// The coordinate at which a model evaluates an input's value.
    fn of(&self, value: f64) -> f64 {
        self.choices().map_or(value, |values| values.partition_point(|&other| other < value) as f64 + 0.5)
    }

    pub fn probability(&self, from: f64, to: f64) -> f64 {
        if let Some(values) = self.choices() {
            return (to.min(values.len() as f64) - from).max(0.0) / values.len() as f64;
        }
        let (below, above) = self.distribution.levels(from, to);
        above - below
    }

    /// The coordinate as a node. Thresholds lie halfway between listed values, where no rounding crosses them.
    pub fn write(&self, graph: &mut Graph) -> NodeId {
        let x = graph.push(Node::Input(self.input as u32));
        let Some(values) = self.choices() else { return x };
        let step = values[1] - values[0];
        if values.windows(2).all(|pair| pair[1] - pair[0] == step) {
            let [origin, step] = [values[0] - step / 2.0, step].map(|value| graph.number(value));
            let distance = graph.binary(Binary::Sub, x, origin);
            return graph.binary(Binary::Div, distance, step);
        }
        let first = graph.number(0.5);
        values.windows(2).zip(1..).fold(first, |below, (pair, slot)| {
            let [threshold, own] = [pair[0].midpoint(pair[1]), f64::from(slot) + 0.5].map(|value| graph.number(value));
            let is_past = graph.push(Node::Compare(Comparison::Less, threshold, x));
            graph.push(Node::Select(is_past, own, below))
        })
    }
}

impl Space {
    pub fn new(inputs: &[Input]) -> Self {
        let coordinates = inputs.iter().enumerate().filter_map(|(input, Input { distribution, .. })| {
            let (low, high) = distribution.bounds();
            (low < high).then(|| Coordinate { input, distribution: distribution.clone() })
        });
        let fixed = inputs.iter().map(|input| input.distribution.bounds().0).collect();
        Self { coordinates: coordinates.collect(), fixed }
    }

    pub fn dimensions(&self) -> usize {
        self.coordinates.len()
    }

    pub fn bounds(&self) -> Bounds {
        self.coordinates.iter().map(Coordinate::bounds).collect()
    }

    pub fn row(&self, point: &[f64]) -> Vec<f64> {
        self.rows(&Rows::from_values(point.to_vec(), point.len())).into_values()
    }

    pub fn rows(&self, points: &Rows) -> Rows {
        let mut rows = Rows::from_values(self.fixed.repeat(points.len()), self.fixed.len());
        for (index, point) in points.iter().enumerate() {
            let row = rows.row_mut(index);
            self.coordinates.iter().zip(point).for_each(|(coordinate, &x)| row[coordinate.input] = coordinate.value(x));
        }
        rows
    }

    pub fn points(&self, rows: &Rows) -> Rows {
        let values = rows.iter().flat_map(|row| self.coordinates.iter().map(|own| own.of(row[own.input])));
        Rows::from_values(values.collect(), self.dimensions())
    }

    /// Axes over a box, logarithmic where the inputs were declared so.
    pub fn frame(&self, bounds: &Bounds) -> Frame {
        let axis = |(coordinate, &(low, high)): (&Coordinate, &(f64, f64))| Axis {
            low,
            high,
            warp: if coordinate.distribution.is_logarithmic() { Warp::Logarithm(0.0) } else { Warp::Linear },
        };
        Frame::new(self.coordinates.iter().zip(bounds).map(axis).collect())
    }
}

/// An axis for each coordinate, which turns a box into the unit cube of *places*.
#[derive(Clone, Debug)]
pub struct Frame {
    pub axes: Vec<Axis>,
    scales: Vec<Scale>,
}

impl Frame {
    pub fn new(axes: Vec<Axis>) -> Self {
        Self { scales: axes.iter().map(Axis::scale).collect(), axes }
    }

    pub fn place(&self, axis: usize, x: f64) -> f64 {
        dispatch(
            #[inline(always)]
            || self.scales[axis].place(x),
        )
    }

    /// Never outside the box, and exactly on it at 0 and 1.
    pub fn coordinate(&self, axis: usize, place: f64) -> f64 {
        let Axis { low, high, .. } = self.axes[axis];
        match place {
            ..=0.0 => low,
            1.0.. => high,
            _ => dispatch(
                #[inline(always)]
                || self.scales[axis].input(place).clamp(low, high),
            ),
        }
    }

    pub fn places(&self, points: &Rows) -> Rows {
        map_cells(points, |axis, x| self.place(axis, x))
    }

    pub fn points(&self, places: &Rows) -> Rows {
        map_cells(places, |axis, place| self.coordinate(axis, place))
    }
}

/// Each number changed by a function of its column and itself.
pub fn map_cells(rows: &Rows, change: impl Fn(usize, f64) -> f64) -> Rows {
    let columns = (0..rows.width()).cycle();
    Rows::from_values(rows.values().iter().zip(columns).map(|(&x, column)| change(column, x)).collect(), rows.width())
}

/// Halves each segment `steps` times, and keeps the half whose first end passes the test and whose second does not.
pub fn bisect(passing: &mut Rows, failing: &mut Rows, steps: usize, mut test: impl FnMut(&Rows) -> Vec<bool>) {
    for _ in 0..steps {
        let middles = passing.values().iter().zip(failing.values()).map(|(a, &b)| a.midpoint(b));
        let middles = Rows::from_values(middles.collect(), passing.width());
        for (index, passes) in test(&middles).into_iter().enumerate() {
            (if passes { &mut *passing } else { &mut *failing }).row_mut(index).copy_from_slice(middles.row(index));
        }
    }
}
