//! Whether one network keeps its accuracy in f32, and its replacement if it does not.

use std::sync::Arc;

use turaco_core::{Monitor, Result, Rows, random};
use turaco_learn::shrink::{Arithmetic, Goal, Method, Teacher, shrink};
use turaco_learn::{PROGRESS, PortableNetwork, StandIn};
use turaco_model::routine::Style;
use turaco_model::{Model, Spread};

use super::Precision;

/// The part of the allowance within which a network is kept. A GPU's `exp` is a few times coarser than the one here.
const KEPT: f64 = 0.25;
/// The part within which a student is accepted. Its weights do not cancel, so it needs less room.
const ACCEPTED: f64 = 0.7;
/// A kernel's relative error in f32, with room for the rounding of the sums and for a GPU's `exp`.
const ROUNDING: f64 = 4e-7;
/// In a shader, a Gaussian process that costs more than this gives way to a cheaper one that is close enough.
const SHADER_COST: u64 = 2_000;

/// One of a model's networks, with the rows that it serves.
pub(super) struct Original<'a> {
    pub model: &'a Model,
    pub index: usize,
    pub rows: Rows,
    /// The unit of error of each of its outputs.
    pub units: Vec<f64>,
}

impl Original<'_> {
    /// Nothing if the network is best as it is. Also gives the mean deviation of whichever is to be used.
    pub fn student(
        &self,
        style: Style,
        allowed: f64,
        seed: u64,
        monitor: &dyn Monitor,
    ) -> Result<(Option<Arc<PortableNetwork>>, f64)> {
        let (problem, network) = (&self.model.problem, &self.model.networks[self.index]);
        let original = StandIn::from(PortableNetwork::new(network, &problem.graph));
        let teacher = Teacher::from_stand_in(problem, &original, &self.rows);
        // On a rare path an output may vary far more than it does overall.
        let spreads = Spread::of_columns(teacher.judged_outputs());
        let units = self.units.iter().zip(spreads).map(|(unit, spread)| unit.max(spread.deviation)).collect();
        let run = |PortableNetwork { graph, network }: &PortableNetwork, rows: &Rows| {
            network.lower(0, graph, style, false).emulate(rows, Precision::F32)
        };
        let mut goal =
            Goal { arithmetic: Arithmetic { rounding: ROUNDING, run: &run }, ..Goal::new(ACCEPTED * allowed, units) };
        let own = teacher.judge(original.clone(), String::new(), &goal).error;
        let survives = own <= KEPT * allowed;
        if survives && !(style.target.is_shader() && network.body.cost() > SHADER_COST) {
            monitor.advance(PROGRESS);
            return Ok((None, own));
        }
        if survives {
            // Speed alone is not worth the time that a dense network takes to train.
            goal.methods = &[Method::FewerCentres];
        }
        let student = shrink(&teacher, &goal, random::derive(seed, &format!("student {}", self.index)), monitor)?;
        let better = student.filter(|student| match survives {
            true => student.error <= goal.error && student.stand_in.cost() < original.cost(),
            false => student.error - goal.error < own - KEPT * allowed,
        });
        Ok(better.map_or((None, own), |mut student| (student.stand_in.networks.pop(), student.error)))
    }
}
