//! Unlabelled rows from a model's distribution: over all of it, and enough in each group of paths to train on.

use rand::RngExt;

use turaco_analysis::{AnalysisOptions, Design, Strategy, analyze};
use turaco_core::eval::Tape;
use turaco_core::program::{Distribution, Reach};
use turaco_core::{Monitor, Problem, Result, Rows, limits, random};
use turaco_learn::shrink::blend;
use turaco_model::Model;
use turaco_model::routing::{Routing, UNTRAINED};

/// One reference row in this many measures the export. The others may train it.
const MEASURED_EVERY: usize = 3;
/// With fewer recorded rows than this, a group is sampled from the box of the inputs too.
const FEW_RECORDED: usize = 8;
/// Draws from the whole distribution, for each row that a group should get.
const DRAWS_PER_ROW: usize = 8;
/// One row in this many of a group lies at the edge of the ranges: within this part of their ends, but not on them,
/// where a function may have a pole.
const EDGE_EVERY: usize = 10;
const EDGE: f64 = 0.002;
/// The most numbers in the rows of all groups, unless that would leave each with less than the second.
const ALL_NUMBERS: (usize, usize) = (1 << 23, 256);

/// Rows that [`by_group`] does not give, so that no network has trained on them.
pub(super) fn measured(model: &Model, count: usize, seed: u64) -> Result<Rows> {
    match model.reference_rows()? {
        Some(rows) => Ok(rows.select((0..rows.len()).step_by(MEASURED_EVERY).take(count))),
        None => model.test_rows(count, random::derive(seed, "export's measure")),
    }
}

/// Up to `count` rows for each group: random ones, and then some at the edges. A group that cannot be reached gets none.
pub(super) fn by_group(
    model: &Model,
    routing: &Routing,
    count: usize,
    seed: u64,
    monitor: &dyn Monitor,
) -> Result<Vec<Rows>> {
    let (program, seed) = (&model.problem, random::derive(seed, "export's training"));
    let count = count.min((ALL_NUMBERS.0 / routing.groups.len() / program.inputs.len()).max(ALL_NUMBERS.1));
    let mut graph = program.graph.clone();
    let route = routing.write(&mut graph);
    let (router, mut groups) =
        (Tape::new(&graph, &[route]), vec![Rows::new(program.inputs.len()); routing.groups.len()]);
    let file_up_to = |count: usize, groups: &mut [Rows], rows: &Rows| {
        for (row, &group) in rows.iter().zip(router.run_rows(rows).values()) {
            if group as usize != UNTRAINED && groups[group as usize].len() < count {
                groups[group as usize].push(row);
            }
        }
    };
    let (most, count) = (count, count - count / EDGE_EVERY);
    let file = |groups: &mut [Rows], rows: &Rows| file_up_to(count, groups, rows);
    let analysis = analyze(program, &AnalysisOptions::default(), monitor)?;
    let mut enough = count;
    if let Some(rows) = model.reference_rows()? {
        file(&mut groups, &rows.select((0..rows.len()).filter(|row| row % MEASURED_EVERY != 0)));
        let blends: Vec<Rows> = groups.iter().map(|rows| blend(&program.inputs, rows, count, seed)).collect();
        blends.iter().for_each(|rows| file(&mut groups, rows));
        enough = FEW_RECORDED;
    } else {
        file(&mut groups, &analysis.test_rows(program, count * DRAWS_PER_ROW, seed)?);
    }

    let plan = analysis.plan(Strategy::Uniform, limits::BUDGET)?;
    let group_of = |reach: &Reach| {
        let region = model.regions.iter().find(|region| region.reach == *reach)?;
        routing.groups.iter().position(|answers| *answers == region.answers)
    };
    let strata = plan.strata.iter().map(|stratum| group_of(&stratum.reach).or(group_of(&Reach::Rest)));
    let short: Vec<Option<usize>> =
        strata.map(|group| group.filter(|&at| at != UNTRAINED && groups[at].len() < enough)).collect();
    for (stratum, group) in short.iter().enumerate().filter(|(_, group)| group.is_some()) {
        let share = count.div_ceil(short.iter().filter(|other| *other == group).count());
        file(&mut groups, &analysis.draw(program, &plan, stratum, share, Design::Random, seed)?);
    }
    if model.reference.is_none() && program.constraint.is_none() {
        let edges: Vec<Rows> = groups.iter().map(|rows| edges(program, rows, seed)).collect();
        edges.iter().for_each(|rows| file_up_to(most, &mut groups, rows));
    }
    Ok(groups)
}

/// Rows with some inputs moved to the ends of their ranges. Random rows miss the corners, so a fit strays most there.
fn edges(program: &Problem, rows: &Rows, seed: u64) -> Rows {
    let (mut random, mut edges) = (random::generator(seed, "edge rows"), rows.select(0..rows.len() / EDGE_EVERY));
    for (x, input) in edges.values_mut().iter_mut().zip(program.inputs.iter().cycle()) {
        let bounded = matches!(input.distribution, Distribution::Uniform { .. } | Distribution::LogUniform { .. });
        if bounded && random.random_bool(0.5) {
            *x = input.distribution.quantile(if random.random() { EDGE } else { 1.0 - EDGE });
        }
    }
    edges
}
