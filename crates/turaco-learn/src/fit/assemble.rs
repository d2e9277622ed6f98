//! From a candidate for each stratum to a model.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use turaco_core::Problem;
use turaco_core::program::Reach;
use turaco_model::{Answer, Model, Region, Truth};

use crate::learner::{Candidate, Task};

/// A model with no estimates and no reference rows. A stratum without a label of its own stays untrained.
pub(super) fn assemble(task: &Task, chosen: &[Option<&Candidate>]) -> Model {
    let mut problem = Problem { inputs: task.analysis.inputs().to_vec(), ..task.problem.clone() };
    let (mut networks, mut installed, mut regions) = (Vec::new(), FxHashMap::default(), Vec::new());
    for (data, candidate) in task.labels.strata.iter().zip(chosen) {
        let mut answers = Vec::new();
        if let Some(Candidate { stand_in, .. }) = candidate.filter(|_| !data.inputs.is_empty()) {
            answers.clone_from(&stand_in.answers);
            for answer in &mut answers {
                let Answer::Network { network, .. } = answer else { continue };
                let portable = &stand_in.networks[*network];
                *network = *installed.entry(Arc::as_ptr(portable)).or_insert_with(|| {
                    networks.push(portable.install(&mut problem.graph));
                    networks.len() - 1
                });
            }
        }
        let (reach, frequency, labels) = (data.reach.clone(), data.frequency, data.inputs.len());
        regions.push(Region { reach, answers, frequency, labels, estimated_error: None });
    }
    regions.extend(task.plan.untrained.iter().map(|path| Region {
        reach: Reach::Path(path.clone()),
        answers: Vec::new(),
        frequency: 0.0,
        labels: 0,
        estimated_error: None,
    }));
    let truth = if task.exact { Truth::Program } else { Truth::Outside };
    Model { regions, networks, ..Model::new(problem, truth) }
}
