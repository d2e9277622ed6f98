//! The one stage that makes a model smaller: from a function, an error, a cost and a precision to a stand-in.
//!
//! The function is the *teacher*, and what imitates it is the *student*. A teacher's values are free, so this takes no
//! labels. A limit on cost, the `mlp` learner, an export in `f32` and a fit to a tolerance all come here.
//!
//! ```
//! use turaco_core::{Problem, Rows, Silent};
//! use turaco_learn::shrink::{Goal, Teacher, shrink};
//!
//! let problem = Problem::black_box("square", &["x"], &["y"])?;
//! let inputs = Rows::from_values((0..400).map(|row| (f64::from(row) * 0.618).fract()).collect(), 1);
//! let outputs = Rows::from_values(inputs.column(0).map(|x| x * x).collect(), 1);
//! let goal = Goal { max_cost: Some(200), ..Goal::new(1e-3, vec![1.0]) };
//! let student = shrink(&Teacher::from_rows(&problem, &inputs, &outputs), &goal, 0, &Silent)?.unwrap();
//! assert!(student.error < 1e-3 && student.stand_in.cost() <= 200);
//! # Ok::<(), turaco_core::Error>(())
//! ```

mod centres;
mod distil;
mod learner;
mod offer;
mod rows;

pub(crate) use learner::Students;
pub use rows::blend;
use turaco_core::{Monitor, Problem, Result, Rows};

use crate::constants::{COMPACT_ERROR, JUDGED_ROWS};
use crate::dense::mean_errors;
use crate::learner::{PROGRESS, relative};
use crate::options::Training;
use crate::{PortableNetwork, StandIn};

/// A way to make a student.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    /// Keeps the terms of a teacher that is a Gaussian process, and selects a few centres for them.
    FewerCentres,
    /// Trains a compact dense network, which suits any teacher but takes many times as long.
    CompactNetwork,
}

impl Method {
    /// Every method, the quickest first.
    pub const ALL: &[Self] = &[Self::FewerCentres, Self::CompactNetwork];
}

/// The arithmetic that a student will run in.
#[derive(Clone, Copy)]
pub struct Arithmetic<'a> {
    /// The relative error of one kernel, with room for the rounding of the sums.
    pub rounding: f64,
    /// Computes a network's outputs in it.
    pub run: &'a (dyn Fn(&PortableNetwork, &Rows) -> Rows + Sync),
}

impl Arithmetic<'static> {
    /// Double precision, as in a model file.
    pub const F64: Self = Self { rounding: 1e-13, run: &PortableNetwork::predict };
}

/// What a student should be like.
#[derive(Clone)]
pub struct Goal<'a> {
    /// A mean absolute difference from the teacher that is good enough, in `units`, averaged over the outputs.
    pub error: f64,
    /// The unit of error of each output.
    pub units: Vec<f64>,
    /// The most that [`StandIn::cost`] may be.
    pub max_cost: Option<u64>,
    /// What the student must keep its accuracy in.
    pub arithmetic: Arithmetic<'a>,
    /// The methods that may be tried.
    pub methods: &'a [Method],
    /// Changes to the recipe of a compact network.
    pub training: Training,
}

impl Goal<'_> {
    /// By any method, at any cost, in `f64`.
    pub fn new(error: f64, units: Vec<f64>) -> Self {
        let (arithmetic, training) = (Arithmetic::F64, Training::default());
        Self { error, units, max_cost: None, arithmetic, methods: Method::ALL, training }
    }
}

/// The function to imitate, known by its values at some rows.
pub struct Teacher<'a> {
    problem: &'a Problem,
    /// How the values were computed, if by networks. A student can then keep their features.
    stand_in: Option<&'a StandIn>,
    /// Inputs and outputs that students are judged on, and those that they learn from.
    judged: (Rows, Rows),
    taught: (Rows, Rows),
    /// The path that the rows lie on, for messages.
    name: String,
}

/// An imitation of a teacher.
#[derive(Clone, Debug)]
pub struct Student {
    /// Its networks.
    pub stand_in: StandIn,
    /// Each output's mean absolute difference from the teacher, in the user's units, on rows that it did not learn from.
    pub errors: Vec<f64>,
    /// The same as one figure, to set beside [`Goal::error`].
    pub error: f64,
    /// A few words on its networks.
    pub description: String,
}

impl<'a> Teacher<'a> {
    /// The first quarter of the rows judges the students, so it should be a fair sample. Rows whose outputs are not
    /// finite are left out.
    pub fn from_rows(problem: &'a Problem, inputs: &Rows, outputs: &Rows) -> Self {
        let finite: Vec<usize> =
            (0..inputs.len()).filter(|&row| outputs.row(row).iter().all(|y| y.is_finite())).collect();
        let part = |rows: &[usize]| (inputs.select(rows.iter().copied()), outputs.select(rows.iter().copied()));
        let (judged, taught) = finite.split_at(JUDGED_ROWS.min(finite.len().div_ceil(4)));
        Self { problem, stand_in: None, judged: part(judged), taught: part(taught), name: String::new() }
    }

    /// A stand-in's own values at `inputs`.
    pub fn from_stand_in(problem: &'a Problem, stand_in: &'a StandIn, inputs: &Rows) -> Self {
        let outputs = stand_in.predict(inputs, PortableNetwork::predict);
        Self { stand_in: Some(stand_in), ..Self::from_rows(problem, inputs, &outputs) }
    }

    /// The values that students are judged on.
    pub fn judged_outputs(&self) -> &Rows {
        &self.judged.1
    }

    /// Measures any stand-in in the goal's arithmetic, the teacher's own included.
    pub fn judge(&self, stand_in: StandIn, description: String, goal: &Goal) -> Student {
        let mut errors = mean_errors(&stand_in.predict(&self.judged.0, goal.arithmetic.run), &self.judged.1);
        errors.iter_mut().filter(|error| error.is_nan()).for_each(|error| *error = f64::INFINITY);
        Student { stand_in, error: relative(&errors, &goal.units), errors, description }
    }
}

/// The cheapest student found that meets the goal, or else the closest. It is over the limit on cost only if all were.
/// Nothing if there are no rows to learn from, or no method suits the teacher. Advances the monitor by [`PROGRESS`].
pub fn shrink(teacher: &Teacher, goal: &Goal, seed: u64, monitor: &dyn Monitor) -> Result<Option<Student>> {
    let uses = |method: Method| goal.methods.contains(&method) && !teacher.taught.0.is_empty();
    let rank = |student: &Student| {
        (goal.max_cost.map_or(0, |limit| student.stand_in.cost().saturating_sub(limit)), student.error)
    };
    let thinned = if uses(Method::FewerCentres) { centres::select(teacher, goal, monitor) } else { None };
    monitor.check()?;
    let will_do = thinned.as_ref().is_some_and(|student| rank(student) <= (0, goal.error.max(COMPACT_ERROR)));
    if will_do || !uses(Method::CompactNetwork) {
        monitor.advance(PROGRESS);
        return Ok(thinned);
    }
    let compact = distil::distil(teacher, goal, seed, monitor)?;
    Ok(thinned.filter(|thinned| rank(thinned) <= rank(&compact)).or(Some(compact)))
}
