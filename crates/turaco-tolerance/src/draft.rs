//! A stand-in while it is being made: its regions, each with the search for what serves it.

use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::program::{Path, Presets, Reach};
use turaco_core::sort::Arrange;
use turaco_core::{Problem, Result, random};
use turaco_model::family::piecewise::Shared;
use turaco_model::{Answer, Body, Model, Network, OutputScale, Truth};

use crate::breaks::{Border, borders, partition};
use crate::function::{Function, Witness, points_of};
use crate::network::{self, Rival, WORTH_TRYING};
use crate::options::Allowance;
use crate::polynomial::{Remedy, Search, timing};
use crate::region::Region;

/// Where there are borders, the shares of the effort for their regions and for doing without them.
const CONTEST_SHARES: [f64; 2] = [0.7, 0.5];
/// Room in the file for what each region adds besides its tables, as a share of all the room, at most.
const HEADER_BYTES: (f64, f64) = (0.3, 16e3);

/// Each takes some seconds to train.
const MOST_NETWORKS: usize = 2;

pub struct Draft {
    /// With the regions' conditions in place of the program's branches.
    problem: Problem,
    pub parts: Vec<Part>,
}

pub struct Part {
    pub path: Path,
    /// The share of the input distribution.
    pub frequency: f64,
    pub search: Search,
    built: Option<Shared>,
    /// Serves in place of the polynomials, until a check finds that it misses.
    network: Option<Rival>,
}

impl Draft {
    /// Finds the borders, and keeps them if that makes a row faster. The first `typical` of the domain's witnesses are
    /// from the input distribution. Rows where `common` does not hold are left unresolved.
    pub fn new(
        function: &mut Function,
        problem: &Problem,
        (domain, typical): (&Region, usize),
        common: Option<NodeId>,
        allowance: Allowance,
        seed: u64,
    ) -> Result<Self> {
        let allowance =
            Allowance { bytes: allowance.bytes - (HEADER_BYTES.0 * allowance.bytes).min(HEADER_BYTES.1), ..allowance };
        let (mut graph, random) = (problem.graph.clone(), &mut random::generator(seed, "breaks"));
        let borders = borders(function, (problem, &mut graph), domain, allowance.effort.labels, random)?;
        let mut plan = |mut graph: Graph, borders: &[Border], share: f64, rival: f64| -> Result<(Self, f64)> {
            let first = common.map(|common| Border::of(common, &mut graph));
            let (sites, mut regions) = partition(&[first.as_slice(), borders].concat(), &mut graph);
            regions.retain(|(path, _)| first.is_none() || path.turns().next() == Some(true));
            let problem = Problem { graph, sites, presets: Presets::default(), ..problem.clone() };
            let allowance = Allowance { effort: allowance.effort * share, ..allowance };
            let mut draft = Self::with_regions(function, problem, regions, (domain, typical), allowance, seed)?;
            let time = draft.routing_time() + draft.plan(function, &domain.witnesses[..typical], rival)?;
            Ok((draft, time))
        };
        let split =
            (!borders.is_empty()).then(|| plan(graph, &borders, CONTEST_SHARES[0], f64::INFINITY)).transpose()?;
        let (share, rival) = split.as_ref().map_or((1.0, f64::INFINITY), |(_, time)| (CONTEST_SHARES[1], *time));
        let (draft, time) = plan(problem.graph.clone(), &[], share, rival)?;
        let mut draft = split.filter(|_| rival < time).map_or(draft, |(split, _)| split);
        draft.try_networks(function, seed)?;
        Ok(draft)
    }

    /// In the regions where polynomials take the most of a row's time.
    fn try_networks(&mut self, function: &mut Function, seed: u64) -> Result<()> {
        let stake = |part: &Part| part.frequency * part.search.time();
        let mut parts: Vec<&mut Part> = self.parts.iter_mut().filter(|part| stake(part) > WORTH_TRYING.2).collect();
        let has_hope = function.is_shader || function.space.dimensions() >= WORTH_TRYING.0;
        parts.retain(|_| has_hope && function.tolerance >= WORTH_TRYING.1);
        parts.arrange_by(|a, b| stake(b).total_cmp(&stake(a)));
        for Part { path, search, network, .. } in parts.into_iter().take(MOST_NETWORKS) {
            let random = &mut random::generator(seed, &format!("network of {path}"));
            *network = network::train(function, &self.problem, &search.region, search.time(), random)?;
        }
        Ok(())
    }

    /// Leaves out the regions in which no witness has a value.
    fn with_regions(
        function: &mut Function,
        mut problem: Problem,
        regions: Vec<(Path, NodeId)>,
        (domain, typical): (&Region, usize),
        allowance: Allowance,
        seed: u64,
    ) -> Result<Self> {
        let (space, typical) = (function.space, points_of(&domain.witnesses[..typical], function.space.dimensions()));
        let region = |(path, holds): (Path, NodeId)| {
            let holds = within_constraint(problem.constraint, &mut problem.graph, holds);
            let region = Region::new(space, &problem.graph, holds, &domain.witnesses);
            let frequency =
                region.contains(space, &typical).iter().filter(|&&inside| inside).count() as f64 / typical.len() as f64;
            region.witnesses.iter().any(|witness| !witness.values[0].is_nan()).then_some((path, frequency, region))
        };
        let regions: Vec<(Path, f64, Region)> = regions.into_iter().filter_map(region).collect();
        // A rare region may be as hard as a common one, though its time matters less.
        let stake = |frequency: f64| frequency.sqrt() + 0.1;
        let (whole, mut parts) = (regions.iter().map(|region| stake(region.1)).sum::<f64>(), Vec::new());
        for (path, frequency, region) in regions {
            let random = random::generator(seed, &format!("cells of {path}"));
            let search = Search::new(function, region, allowance.share(stake(frequency) / whole), random)?;
            parts.push(Part { path, frequency, search, built: None, network: None });
        }
        Ok(Self { problem, parts })
    }

    /// The expected nanoseconds for a row, but for routing. Rows without a value are flagged either way, and not counted.
    fn plan(&mut self, function: &mut Function, typical: &[Witness], rival: f64) -> Result<f64> {
        let defined =
            points_of(typical.iter().filter(|witness| !witness.values[0].is_nan()), function.space.dimensions());
        let (mut time, mut left) = (0.0, 1.0);
        for Part { search, .. } in &mut self.parts {
            search.plan(function, rival)?;
            let inside = search.region.contains(function.space, &defined).into_iter().filter(|&inside| inside).count();
            let share = inside as f64 / defined.len() as f64;
            (time, left) = (if inside > 0 { time + share * search.time() } else { time }, left - share);
        }
        Ok(time + left * function.price)
    }

    /// Fits what is still open. The model's flagged rows have no values.
    pub fn build(&mut self, function: &mut Function) -> Result<Model> {
        let mut model = unanswering(&self.problem);
        let inputs: Vec<NodeId> =
            function.space.coordinates.iter().map(|own| own.write(&mut model.problem.graph)).collect();
        let outputs: Vec<OutputScale> =
            function.measures.iter().map(|measure| OutputScale::linked(measure.link)).collect();
        for part in &mut self.parts {
            let first = model.networks.len();
            let answers = if let Some(Rival { stand_in, .. }) = &part.network {
                model.networks.extend(stand_in.networks.iter().map(|own| own.install(&mut model.problem.graph)));
                let moved = |answer: &Answer| match *answer {
                    Answer::Network { network, output } => Answer::Network { network: first + network, output },
                    constant => constant,
                };
                stand_in.answers.iter().map(moved).collect()
            } else {
                let built = match &part.built {
                    Some(built) => built,
                    None => part.built.insert(Shared::new(part.search.build(function)?)),
                };
                let body = Body::Piecewise(built.clone());
                model.networks.push(Network { inputs: inputs.clone(), body, outputs: outputs.clone() });
                (0..outputs.len()).map(|output| Answer::Network { network: first, output }).collect()
            };
            let (reach, frequency) = (Reach::Path(part.path.clone()), part.frequency);
            model.regions.push(turaco_model::Region { reach, answers, frequency, labels: 0, estimated_error: None });
        }
        Ok(model)
    }

    /// Learns of points at which the last model missed.
    pub fn correct(&mut self, function: &Function, misses: &[Witness], remedy: Remedy) {
        for part in &mut self.parts {
            if part.search.correct(function, misses, remedy) {
                (part.built, part.network) = (None, None);
            }
        }
    }

    fn routing_time(&self) -> f64 {
        let conditions: Vec<NodeId> = self.problem.sites.iter().map(|site| site.condition).collect();
        let sorting = if self.parts.len() > 1 { timing::ROUTING } else { 0.0 };
        sorting + timing::OPERATION * self.problem.graph.cone_cost(&conditions) as f64
    }

    /// The nanoseconds that the cost model expects for a resolved row.
    pub fn expected_time(&self, outputs: usize) -> f64 {
        let time = |part: &Part| part.network.as_ref().map_or_else(|| part.search.built_time(outputs), |own| own.time);
        self.routing_time() + self.parts.iter().map(|part| part.frequency * time(part)).sum::<f64>()
    }
}

impl Part {
    pub fn describe(&self) -> String {
        match (&self.network, &self.built) {
            (Some(network), _) => network.description.clone(),
            (None, Some(built)) => built.tables().to_string(),
            (None, None) => "unresolved".to_owned(),
        }
    }
}

/// A truth value that also asks for the problem's precondition.
pub fn within_constraint(constraint: Option<NodeId>, graph: &mut Graph, holds: NodeId) -> NodeId {
    constraint.map_or(holds, |constraint| graph.push(Node::Logic(turaco_core::graph::Logic::And, constraint, holds)))
}

/// A model that flags every row.
pub fn unanswering(problem: &Problem) -> Model {
    Model::new(problem.clone(), Truth::Outside)
}
