//! A Gaussian process solved again on its own values, with fewer centres and with weights that do not cancel.

use std::sync::Arc;

use rayon::prelude::*;
use turaco_core::eval::Tape;
use turaco_core::graph::{Graph, NodeId};
use turaco_core::{Monitor, Rows};
use turaco_model::{Answer, Body, Network, OutputScale};
use turaco_nn::kernel::{ForwardSelection, SelectionLimits, Term};

use super::offer::Offer;
use super::{Goal, Student, Teacher};
use crate::constants::{MOST_CENTRES, SELECTION_ROWS, STUDENT_AIM};
use crate::gp::{index_of, points};
use crate::{PortableNetwork, StandIn};

/// One network's centres, in the order in which they help.
struct Ranking {
    graph: Graph,
    features: Vec<NodeId>,
    output: OutputScale,
    selection: ForwardSelection,
}

/// Nothing unless all of the teacher's networks are kernel expansions.
pub(super) fn select(teacher: &Teacher, goal: &Goal, monitor: &dyn Monitor) -> Option<Student> {
    let stand_in = teacher.stand_in?;
    // No radial kernel costs under twenty operations, and a few rows for each centre are enough to place it.
    let most_centres = goal.max_cost.map_or(MOST_CENTRES, |limit| (limit as usize / 20 + 8).min(MOST_CENTRES));
    let (rows, count) = (&teacher.taught.0, teacher.taught.0.len().min(SELECTION_ROWS).min(500 + 20 * most_centres));
    let rows = rows.select((0..count).map(|index| index * rows.len() / count));
    let limits = SelectionLimits { rounding: goal.arithmetic.rounding, error: STUDENT_AIM * goal.error, most_centres };
    let rank = |(index, network): (usize, &Arc<PortableNetwork>)| {
        let is_served = |answer: &Answer| matches!(answer, Answer::Network { network, .. } if *network == index);
        let unit = goal.units[stand_in.answers.iter().position(is_served)?];
        // A narrow kernel often helps most at first, where wide ones would have done better together. So both are tried.
        [false, true]
            .into_iter()
            .map(|narrower| Ranking::new(network, narrower, &rows, unit, limits, monitor))
            .collect()
    };
    let rankings: Vec<Vec<Ranking>> = stand_in.networks.par_iter().enumerate().map(rank).collect::<Option<_>>()?;

    // The networks share the cost by all stopping at one error: the least that they can afford, in steps of 5%.
    let levels = std::iter::successors(Some(limits.error.max(1e-16)), |level| (*level < 1e3).then_some(1.05 * level));
    let levels: Vec<f64> = levels.collect();
    let student = |level: f64| StandIn {
        networks: rankings.iter().filter_map(|rankings| cheapest(rankings, level)).map(Arc::new).collect(),
        answers: stand_in.answers.clone(),
    };
    let affordable = levels.partition_point(|&level| goal.max_cost.is_some_and(|limit| student(level).cost() > limit));
    Some(teacher.judge(student(levels[affordable.min(levels.len() - 1)]), "kernel: fewer centres".to_owned(), goal))
}

/// The cheapest network that reaches an error. Short of that it comes near the least error, since the last centres buy
/// little for their cost.
fn cheapest(rankings: &[Ranking], level: f64) -> Option<PortableNetwork> {
    let least = |ranking: &Ranking| ranking.selection.errors().iter().copied().fold(f64::INFINITY, f64::min);
    let level = level.max(1.07 * rankings.iter().map(least).fold(f64::INFINITY, f64::min));
    let reaching = rankings.iter().filter(|ranking| least(ranking) <= level);
    reaching.map(|ranking| ranking.network(level)).min_by_key(PortableNetwork::cost)
}

impl Ranking {
    /// Errors count in `unit`.
    fn new(
        teacher: &PortableNetwork,
        narrower: bool,
        rows: &Rows,
        unit: f64,
        limits: SelectionLimits,
        monitor: &dyn Monitor,
    ) -> Option<Self> {
        let Network { inputs, body: Body::Kernel(expansion), outputs } = &teacher.network else { return None };
        let (features, mut targets) = (Tape::new(&teacher.graph, inputs).run_rows(rows), vec![0.0; rows.len()]);
        expansion.predict(features.values(), &mut targets);
        let weights: Vec<f64> = targets.iter().map(|&raw| outputs[0].apply(raw).1.abs() / unit).collect();

        let offer = Offer::new(teacher.graph.clone(), inputs.clone(), expansion, &features, narrower);
        let features = Tape::new(&offer.graph, &offer.nodes).run_rows(rows);
        let offered = offer.place_centres(&features);
        let selection =
            ForwardSelection::new(offered, points(&features), &targets, &weights, limits, &|| monitor.cancelled());
        Some(Self { graph: offer.graph, features: offer.nodes, output: outputs[0], selection })
    }

    /// The fewest centres that reach an error, and at least one.
    fn network(&self, level: f64) -> PortableNetwork {
        let errors = self.selection.errors();
        let count = errors.partition_point(|&error| error > level).max(1).min(errors.len() - 1);
        let (mut expansion, mut inputs) = (self.selection.first(count), Vec::new());
        // Only the features that the chosen terms read are computed.
        for Term { multiplier, powers, radial, .. } in &mut expansion.terms {
            for input in powers.iter_mut().map(|power| &mut power.input).chain(radial).chain(multiplier) {
                *input = index_of(&mut inputs, self.features[*input]);
            }
        }
        PortableNetwork::new(
            &Network { inputs, body: Body::Kernel(expansion), outputs: vec![self.output] },
            &self.graph,
        )
    }
}
