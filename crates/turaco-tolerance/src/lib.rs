//! From a function whose labels are free to the fastest stand-in that holds a tolerance.
//!
//! The function is split where it breaks, each region gets the polynomial or network that the cost model likes
//! best, and the finished model is checked and corrected until no row is found that it answers wrongly.

mod breaks;
mod check;
mod correction;
mod draft;
mod function;
mod landmarks;
mod measure;
mod network;
mod options;
mod polynomial;
mod region;
mod space;
mod summary;

pub use options::ToleranceOptions;
use rand::RngExt;
pub use summary::{RegionSummary, Summary};
use turaco_analysis::Analysis;
use turaco_core::eval::Tape;
use turaco_core::graph::Node;
use turaco_core::limits::{TOLERANCE_INPUTS, TOLERANCE_OUTPUTS};
use turaco_core::{Error, LabelSource, Monitor, Problem, Result, Rows, message, option, random};
use turaco_model::{Guarantee, Model, Truth};

use self::breaks::{common_rows, condition_cost, roughness};
use self::check::{Findings, edges};
use self::draft::{Draft, unanswering, within_constraint};
use self::function::{Effort, Function, first_labels, witness};
use self::landmarks::Landmarks;
use self::measure::{Measure, greatest, miss, quantile};
use self::region::Region;
use self::space::Space;

/// The first rows, which give each output's unit, as a share of the labels allowed, at least and at most.
const PILOT_ROWS: (f64, usize, usize) = (0.02, 2048, 16_384);
/// The same for the fresh rows of each check.
const CHECK_ROWS: (f64, usize, usize) = (0.05, 4000, 160_000);
/// A stand-in that flags more than this share of the rows with a value has not met its tolerance.
const MOST_UNRESOLVED: f64 = 0.5;

/// Intervals over a longer function, such as an unrolled solver, find nothing and use up the effort meant for cells.
const SEARCHED_OPERATIONS: u64 = 1000;

/// Roughness is worth a note past this share of the tolerance, which should be this many times as large.
const ROUGH: f64 = 0.2;
const SMOOTH_ENOUGH: f64 = 10.0;

pub struct StandIn {
    pub model: Model,
    pub summary: Summary,
    /// Rows from the input distribution that have a value, with their labels.
    pub inputs: Rows,
    pub outputs: Rows,
}

/// A program as its own source of labels.
struct Formulas(Tape);

impl LabelSource for Formulas {
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        Ok(self.0.run_rows(inputs))
    }
}

/// With no `source`, the problem's own formulas give the labels. The same seed gives the same model on any number of
/// threads.
pub fn fit(
    problem: &Problem,
    analysis: &Analysis,
    source: Option<&mut dyn LabelSource>,
    options: &ToleranceOptions,
    monitor: &dyn Monitor,
) -> Result<StandIn> {
    options.check(problem)?;
    let truth = if source.is_none() { Truth::Program } else { Truth::Outside };
    let mut problem = Problem { inputs: analysis.inputs().to_vec(), ..problem.clone() };
    // What was read of a function that gives its own labels still tells where it may break.
    let forget_formulas = |problem: &mut Problem| problem.outputs.iter_mut().for_each(|output| output.node = None);
    if !problem.has_values() || truth == Truth::Outside && problem.cost() > SEARCHED_OPERATIONS {
        forget_formulas(&mut problem);
    }
    let (problem, space) = (&problem, &Space::new(&problem.inputs));
    check_size(problem, space, truth)?;
    let mut empty = unanswering(problem);
    if truth == Truth::Outside {
        forget_formulas(&mut empty.problem);
    }
    let allowance = options.allowance(problem, space.dimensions(), empty.to_bytes()?.len())?;
    let mut formulas = Formulas(Tape::new(&problem.graph, &problem.output_nodes()));
    let source: &mut dyn LabelSource = match source {
        Some(source) => source,
        None => &mut formulas,
    };
    let rows_for =
        |(share, least, most): (f64, usize, usize)| ((share * allowance.effort.labels) as usize).clamp(least, most);
    let draw = |count: usize, purpose: &str| draw(problem, analysis, count, random::derive(options.seed, purpose));

    monitor.stage("looking for jumps and kinks", 0);
    let pilot = draw(rows_for(PILOT_ROWS), "pilot")?;
    let assumed = (truth == Truth::Outside).then(|| 1e-9 * options.label_time(problem));
    let labels = first_labels(source, &pilot, problem.outputs.len(), assumed, monitor)?;
    let defined = || (0..pilot.len()).filter(|&row| labels.row(row).iter().all(|y| y.is_finite()));
    let (inputs, outputs) = (pilot.select(defined()), labels.select(defined()));
    if inputs.is_empty() {
        let first = problem.describe_row(pilot.row(0));
        return Err(Error::Domain(format!(
            "the function has no finite value on any of {} rows, such as {first}",
            pilot.len()
        )));
    }
    let measures = &Measure::of_columns(&outputs, options.tolerance, options.relative, options.is_single(problem));
    let mut graph = problem.graph.clone();
    let (ref landmarks, sightings) = Landmarks::find(problem, &mut graph, space);
    let spent = Effort { labels: pilot.len() as f64, operations: 0.0 };
    let (tolerance, price, is_shader) = (options.tolerance, options.price(problem), options.is_shader(problem));
    let function = &mut Function {
        source,
        monitor,
        space,
        measures,
        landmarks,
        has_breaks: false,
        tolerance,
        spent,
        price,
        is_shader,
    };

    let always = graph.push(Node::Truth(true));
    let holds = within_constraint(problem.constraint, &mut graph, always);
    let mut domain = Region::new(space, &graph, holds, &[]);
    let (points, values) = (space.points(&pilot), function.encode(labels));
    let typical =
        domain.adopt(space, &points.iter().zip(values.iter()).map(|(x, y)| witness(x, y)).collect::<Vec<_>>()).len();
    let mut random = random::generator(options.seed, "checks");
    let mut unusual = edges(&space.frame(&space.bounds()), pilot.len() / 4, &mut random);
    sightings.iter().for_each(|sighting| unusual.push(&sighting.point));
    let unusual = domain.keep(space, &space.points(&space.rows(&unusual)));
    domain.adopt(space, &function.witnesses(&unusual)?);

    note_roughness(function, &domain, &outputs)?;

    let common = common_rows(function, &mut graph, &sightings, &domain.witnesses[..typical], condition_cost(problem))?;
    let with_conditions = Problem { graph, ..problem.clone() };
    let mut draft = Draft::new(function, &with_conditions, (&domain, typical), common, allowance, options.seed)?;
    let fresh = |round: usize| Ok(space.points(&draw(rows_for(CHECK_ROWS), &format!("check {round}"))?));
    let single = options.is_single(problem);
    let (mut model, findings) = correction::settle(&mut draft, function, &mut domain, fresh, single, &mut random)?;

    let Findings { mean, worst, worst_point, unresolved, lost, rows, .. } = findings;
    let ToleranceOptions { relative, seed, .. } = *options;
    let (error, worst, labels) = (mean * tolerance, worst * tolerance, function.spent.labels as usize);
    let units = measures.iter().map(|measure| measure.unit).collect();
    let arguments = options.arguments.clone();
    model.truth = truth;
    if truth == Truth::Outside {
        forget_formulas(&mut model.problem);
    }
    model.guarantee =
        Some(Guarantee { tolerance, units, single, error, worst, checked_rows: rows, unresolved, seed, arguments });
    model.regions.iter_mut().for_each(|region| region.labels = (region.frequency * labels as f64) as usize);
    let paths = draft.parts.iter().map(|part| RegionSummary {
        path: part.path.to_string(),
        frequency: part.frequency,
        learner: part.describe(),
    });
    let summary = Summary {
        labels,
        error,
        error_is_estimate: false,
        tolerance,
        relative,
        worst,
        worst_input: worst_point.map_or(Vec::new(), |point| space.row(&point)),
        checked_rows: rows,
        unresolved,
        met: lost <= MOST_UNRESOLVED,
        bytes: model.to_bytes()?.len(),
        expected_nanoseconds: draft.expected_time(measures.len()),
        paths: paths.collect(),
    };
    Ok(StandIn { model, summary, inputs, outputs })
}

fn check_size(problem: &Problem, space: &Space, truth: Truth) -> Result<()> {
    let (inputs, outputs) = (space.dimensions(), problem.outputs.len());
    let problem = match inputs {
        _ if truth == Truth::Program && !problem.has_prior() => message!["nothing gives the labels"],
        0 => message!["no input varies, so there is nothing to fit; give one a range with ", option("domain")],
        _ if inputs > TOLERANCE_INPUTS || outputs > TOLERANCE_OUTPUTS => message![
            format!(
                "a fit to a tolerance takes at most {TOLERANCE_INPUTS} inputs that vary and {TOLERANCE_OUTPUTS} outputs, \
                 not {inputs} and {outputs}; give a "
            ),
            option("budget")
        ],
        _ => return Ok(()),
    };
    Err(Error::options(problem))
}

/// Fresh rows from the input distribution.
fn draw(problem: &Problem, analysis: &Analysis, count: usize, seed: u64) -> Result<Rows> {
    if problem.constraint.is_some() || analysis.workload().is_some() {
        return analysis.test_rows(problem, count, seed);
    }
    let (mut random, inputs) = (random::generator(seed, "rows"), problem.inputs.iter().cycle());
    let values = inputs.take(count * problem.inputs.len()).map(|input| input.distribution.quantile(random.random()));
    Ok(Rows::from_values(values.collect(), problem.inputs.len()))
}

/// Says so if the function's own values, or the numbers that hold them, are too coarse for the tolerance.
fn note_roughness(function: &mut Function, domain: &Region, outputs: &Rows) -> Result<()> {
    let rounding = function.measures.iter().enumerate().map(|(output, measure)| {
        let value = measure.value(quantile(outputs.column(output), 0.5));
        miss(measure.rounding * value, measure.allowed(value))
    });
    let (rounding, roughness) = (greatest(rounding).1, roughness(function, domain)?);
    let cause = match rounding > roughness {
        true => "the outputs vary so little for their size that rounding moves them",
        false => "the function's own values, like those of a solver that stops early, are rough",
    };
    if rounding.max(roughness) > ROUGH {
        let size = rounding.max(roughness) * function.tolerance;
        let advice = format!("a tolerance below {:.0e} will leave most rows unresolved", SMOOTH_ENOUGH * size);
        function.monitor.note(&format!("{cause} by about {size:.0e}; {advice}"));
    }
    Ok(())
}
