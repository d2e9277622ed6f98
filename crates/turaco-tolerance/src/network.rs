//! A compact network for one region, where many inputs leave polynomials slow or without hope.
//!
//! It has no cells to halve or give up, so it serves only if it holds everywhere.

use rand::RngExt;
use turaco_core::random::Generator;
use turaco_core::{Problem, Result, Rows};
use turaco_learn::shrink::{Goal, Method, Teacher, shrink};
use turaco_learn::{PROGRESS, PortableNetwork, StandIn};

use crate::check::edges;
use crate::function::{Function, Witness, points_of, values_of};
use crate::measure::row_miss;
use crate::region::Region;

/// It is tried with this many inputs that vary, at this tolerance or looser, where polynomials add this many
/// nanoseconds to the mean row. Elsewhere it loses, and its training would be most of the fit.
pub const WORTH_TRYING: (usize, f64, f64) = (4, 5e-4, 40.0);
/// The cost model: nanoseconds for a row, and for each operation.
const ROW: f64 = 12.0;
const OPERATION: f64 = 0.09;
/// The rows that it learns from at first, those that it is then tried on, and the worst of those that it also learns.
const TAUGHT_ROWS: usize = 12_000;
const TRIED_ROWS: usize = 60_000;
const WORST_ROWS: usize = 3000;
/// The mean error that each training aims at, as a share of the tolerance. The worst is some tens of times the mean.
const AIMS: [f64; 2] = [0.03, 0.012];
/// It holds if no row misses by more than the first share of the tolerance, and is given up past the second.
const ACCEPTED: (f64, f64) = (0.6, 8.0);

pub struct Rival {
    pub stand_in: StandIn,
    pub description: String,
    /// Nanoseconds for a row.
    pub time: f64,
}

/// Nothing unless a network holds and takes less than `time`.
pub fn train(
    function: &mut Function,
    problem: &Problem,
    region: &Region,
    time: f64,
    random: &mut Generator,
) -> Result<Option<Rival>> {
    let (space, measures) = (function.space, function.measures);
    let mut sample = |count: usize| -> Result<Vec<Witness>> {
        let points = space.points(&space.rows(&edges(&space.frame(&region.bounds), count, random)));
        function.witnesses(&region.keep(space, &points))
    };
    let (mut taught, mut tried) = (sample(TAUGHT_ROWS)?, sample(TRIED_ROWS)?);
    tried.extend(region.witnesses.iter().cloned());
    // A relative tolerance has no unit, and no mean error to aim at.
    let units: Option<Vec<f64>> = measures.iter().map(|measure| measure.unit).collect();
    let Some(units) = units.filter(|_| tried.iter().chain(&taught).all(|row| !row.values[0].is_nan())) else {
        return Ok(None);
    };
    let rows = |witnesses: &[Witness]| -> Rows { space.rows(&points_of(witnesses, space.dimensions())) };
    let max_cost = Some(((time - ROW) / OPERATION) as u64);
    for aim in AIMS {
        function.monitor.stage("training a network", PROGRESS);
        let error = aim * function.tolerance;
        let goal = Goal { max_cost, methods: &[Method::CompactNetwork], ..Goal::new(error, units.clone()) };
        let teacher = Teacher::from_rows(problem, &rows(&taught), &values_of(&taught, measures.len()));
        let Some(student) = shrink(&teacher, &goal, random.random(), function.monitor)? else { break };
        let guesses = student.stand_in.predict(&rows(&tried), PortableNetwork::predict);
        let misses =
            guesses.iter().zip(&tried).map(|(guesses, row)| row_miss(measures, guesses.iter().copied(), &row.values));
        let mut misses: Vec<(f64, &Witness)> = misses.zip(&tried).collect();
        misses.sort_by(|a, b| b.0.total_cmp(&a.0));
        let (worst, own) = (misses[0].0, ROW + OPERATION * student.stand_in.cost() as f64);
        trace!("network {} mean={:.2e} worst={worst:.2} t={own:.1}", student.description, student.error);
        if worst <= ACCEPTED.0 && own < time {
            return Ok(Some(Rival { stand_in: student.stand_in, description: student.description, time: own }));
        }
        if worst > ACCEPTED.1 || student.error > 2.0 * error {
            break;
        }
        taught.extend(misses.into_iter().take(WORST_ROWS).map(|(_, row)| row.clone()));
    }
    Ok(None)
}
