//! A compact network for one region, where many inputs leave polynomials slow or without hope.
//!
//! It has no cells to halve or give up, so it serves only if it holds everywhere.

use std::sync::Arc;

use rand::RngExt;
use turaco_core::random::Generator;
use turaco_core::sort::Arrange;
use turaco_core::{Problem, Result, Rows};
use turaco_learn::shrink::{Goal, Method, Teacher, shrink};
use turaco_learn::{PROGRESS, PortableNetwork, StandIn};
use turaco_model::{Answer, Link};

use crate::check::edges;
use crate::function::{Function, Witness, points_of, values_of};
use crate::measure::{Measure, row_miss};
use crate::region::Region;

/// It is tried in a shader or with this many inputs that vary, at this tolerance or looser, where polynomials add this many
/// nanoseconds to the mean row. Elsewhere it loses, and its training would be most of the fit.
pub const WORTH_TRYING: (usize, f64, f64) = (4, 5e-4, 40.0);
/// The cost model: nanoseconds for a row, and for each operation.
const ROW: f64 = 12.0;
const OPERATION: f64 = 0.09;
/// The rows that it learns from at first, those that it is then tried on, and the worst of those that it also learns.
const TAUGHT_ROWS: usize = 12_000;
const TRIED_ROWS: usize = 60_000;
const WORST_ROWS: usize = 3000;
/// The mean error that the first training aims at, as a share of the tolerance. The worst is tens of times the mean.
const FIRST_AIM: f64 = 0.03;
const TRAININGS: usize = 3;
/// It holds if no row misses by more than this share of the tolerance.
const ACCEPTED: f64 = 0.65;
/// A further training is expected to cut the worst error by this factor at best, where the mean can fall no more.
const HOPE: f64 = 4.0;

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
    // A relative tolerance is one error to aim at only where the values are logarithms.
    let unit = |measure: &Measure| measure.unit.or((measure.link != Link::Identity).then_some(1.0));
    let units: Option<Vec<f64>> = measures.iter().map(unit).collect();
    let Some(units) = units.filter(|_| tried.iter().chain(&taught).all(|row| !row.values[0].is_nan())) else {
        return Ok(None);
    };
    let rows = |witnesses: &[Witness]| -> Rows { space.rows(&points_of(witnesses, space.dimensions())) };
    let max_cost = Some(((time - ROW) / OPERATION) as u64);
    let mut error = FIRST_AIM * function.tolerance;
    for left in (0..TRAININGS as i32).rev() {
        function.monitor.stage("training a network", PROGRESS);
        let goal = Goal { max_cost, methods: &[Method::CompactNetwork], ..Goal::new(error, units.clone()) };
        let teacher = Teacher::from_rows(problem, &rows(&taught), &values_of(&taught, measures.len()));
        let Some(student) = shrink(&teacher, &goal, random.random(), function.monitor)? else { break };
        let guesses = student.stand_in.predict(&rows(&tried), PortableNetwork::predict);
        let misses =
            guesses.iter().zip(&tried).map(|(guesses, row)| row_miss(measures, guesses.iter().copied(), &row.values));
        let mut misses: Vec<(f64, &Witness)> = misses.zip(&tried).collect();
        misses.arrange_by(|a, b| b.0.total_cmp(&a.0));
        let (worst, own) = (misses[0].0, ROW + OPERATION * student.stand_in.cost() as f64);
        if worst <= ACCEPTED && own < time {
            let description = student.description;
            return Ok(linked(student.stand_in, measures).map(|stand_in| Rival { stand_in, description, time: own }));
        }
        if student.error > error && worst > ACCEPTED * HOPE.powi(left) {
            break;
        }
        error = student.error * (2.0 * ACCEPTED / worst).clamp(0.1, 0.7);
        taught.extend(misses.into_iter().take(WORST_ROWS).map(|(_, row)| row.clone()));
    }
    Ok(None)
}

/// From a stand-in for the values to one for the outputs. Nothing if it has a link of its own already.
fn linked(mut stand_in: StandIn, measures: &[Measure]) -> Option<StandIn> {
    for (answer, measure) in stand_in.answers.iter().zip(measures).filter(|(_, own)| own.link != Link::Identity) {
        let Answer::Network { network, output } = *answer else { return None };
        let link = &mut Arc::make_mut(&mut stand_in.networks[network]).network.outputs[output].link;
        (std::mem::replace(link, measure.link) == Link::Identity).then_some(())?;
    }
    Some(stand_in)
}
