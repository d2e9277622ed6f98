//! From finished processes to a candidate for each stratum.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use turaco_core::Rows;
use turaco_model::{Answer, Link};
use turaco_nn::linalg::add_row_product;

use super::GaussianProcesses;
use super::findings::findings;
use super::modes::Basis;
use super::network::mixture;
use super::process::{Process, State};
use super::validation::Estimate;
use crate::learner::{Candidate, Uncertainty, average};
use crate::task::Task;
use crate::{PortableNetwork, StandIn};

impl GaussianProcesses {
    pub(super) fn offers(&self, task: &Task) -> Vec<Candidate> {
        let mut networks = FxHashMap::default();
        let offer = |stratum: usize| {
            let serving = self.serving(stratum)?;
            let estimates: Vec<Estimate> = serving
                .iter()
                .map(|&(at, member)| Some(self.processes[at].estimate(member)?.into_owned()))
                .collect::<Option<_>>()?;
            let processes: Vec<&Process> = serving.iter().map(|&(at, _)| &self.processes[at]).collect();
            let mut uncertainty = gather(task, stratum, &processes, &estimates);
            if let Some(basis) = &self.basis {
                return Some(through_modes(task, stratum, basis, &processes, uncertainty));
            }
            let (mut stand_in, mut description) = (StandIn::default(), None);
            for (output, (&(index, _), process)) in serving.iter().zip(&processes).enumerate() {
                let answer = match &process.state {
                    State::Constant(value, _) => Answer::Constant(*value),
                    State::Fitted(regression) => {
                        description.get_or_insert_with(|| format!("kernel: {}", regression.hypothesis.describe()));
                        let error = estimates[output].error / task.labels.units[output];
                        let found = process.selection.explorer.iter().flat_map(|own| findings(regression, own, error));
                        let name = &task.problem.outputs[output].name;
                        uncertainty.findings.extend(found.map(|finding| format!("`{name}` {finding}")));
                        let network = networks.entry(index).or_insert_with(|| Arc::new(regression.network()));
                        Answer::Network { network: stand_in.add(network.clone()), output: 0 }
                    }
                    State::Unlabelled => unreachable!("a process without labels is never assigned"),
                };
                stand_in.answers.push(answer);
            }
            let (errors, description) =
                (estimates.iter().map(|own| own.error).collect(), description.unwrap_or_else(|| "constant".to_owned()));
            let reads_program =
                processes.iter().any(|own| own.regression().is_some_and(|own| own.hypothesis.reads_program));
            Some(Candidate {
                uncertainty: Some(Arc::new(uncertainty)),
                reads_program,
                ..Candidate::new(stratum, stand_in, Some(errors), description)
            })
        };
        (0..task.labels.strata.len()).filter_map(offer).collect()
    }
}

/// With a column for each process.
fn gather(task: &Task, stratum: usize, processes: &[&Process], estimates: &[Estimate]) -> Uncertainty {
    let data = &task.labels.strata[stratum];
    let unknown = Rows::filled(data.inputs.len(), estimates.len(), f64::NAN);
    let mut all = Uncertainty {
        expected: Rows::filled(data.reference.len() + data.fringe.len(), estimates.len(), 0.0),
        residuals: unknown.clone(),
        left_out: unknown,
        noise: processes.iter().map(|own| own.regression().map_or(0.0, |regression| regression.noise)).collect(),
        optimism: estimates.iter().map(|own| own.optimism).collect(),
        ..Uncertainty::default()
    };
    for (column, estimate) in estimates.iter().enumerate() {
        for row in 0..all.expected.len() {
            all.expected.row_mut(row)[column] = estimate.expected.get(row).copied().unwrap_or(estimate.error);
        }
        for &(row, residual, size) in &estimate.left_out {
            (all.residuals.row_mut(row)[column], all.left_out.row_mut(row)[column]) = (residual, size);
        }
        all.coarse.extend(&estimate.coarse);
    }
    all
}

/// `modes` has a column for each mode, and the candidate's has one for each output.
fn through_modes(task: &Task, stratum: usize, basis: &Basis, processes: &[&Process], modes: Uncertainty) -> Candidate {
    let (data, outputs) = (&task.labels.strata[stratum], basis.scales.len());
    let stand_in = StandIn::from(mixture(processes, basis));
    let squares: Vec<f64> = basis.loadings.values()[..processes.len() * outputs].iter().map(|x| x * x).collect();
    // What the modes that are learnt leave of each label.
    let (raws, mut rest) = (basis.raw(&data.outputs), basis.raw(&data.outputs));
    let scores = raws
        .iter()
        .flat_map(|raws| basis.loadings.iter().take(processes.len()).map(move |own| turaco_nn::linalg::dot(raws, own)));
    let kept = basis.mix(&Rows::from_values(scores.collect(), processes.len()));
    rest.values_mut().iter_mut().zip(kept.values()).for_each(|(rest, kept)| *rest -= kept);
    // The modes were chosen to fit these very labels, so new rows leave more.
    let flattery = data.inputs.len() as f64 / (data.inputs.len() as f64 - 2.0 * processes.len() as f64).max(1.0);
    let left =
        |output: usize| flattery * average(rest.column(output).map(f64::abs).filter(|x| x.is_finite())).unwrap_or(0.0);
    let left: Vec<f64> = (0..outputs).map(left).collect();
    let slope = |output: usize, value: f64| {
        let own = basis.scales[output];
        own.scale * if own.link == Link::Identity { 1.0 } else { own.link.apply(own.link.undo(value)).1.abs() }
    };
    // The modes' errors are taken as independent.
    let combine = |sizes: &Rows, values: &Rows| {
        let (own, mut sums): (Vec<f64>, _) =
            (sizes.values().iter().map(|x| x * x).collect(), Rows::filled(sizes.len(), outputs, 0.0));
        add_row_product(sums.values_mut(), &own, &squares, processes.len());
        for (cell, (sum, &value)) in sums.values_mut().iter_mut().zip(values.values()).enumerate() {
            *sum = sum.sqrt().hypot(left[cell % outputs]) * slope(cell % outputs, value);
        }
        sums
    };
    let predicted = stand_in.predict(&data.judged(), PortableNetwork::predict);
    let (expected, mut residuals) = (combine(&modes.expected, &predicted), basis.mix(&modes.residuals));
    for (cell, (residual, &value)) in residuals.values_mut().iter_mut().zip(data.outputs.values()).enumerate() {
        *residual = (*residual + rest.values()[cell]) * slope(cell % outputs, value);
    }
    let error = |output: usize| {
        let rows = (0..data.reference.len())
            .map(|row| expected.row(row)[output] * task.labels.weight(output, predicted.row(row)[output]));
        average(rows).unwrap_or(f64::INFINITY)
    };
    let errors = (0..outputs).map(error).collect();
    let noise = |output: usize| {
        let variance: f64 =
            modes.noise.iter().zip(basis.loadings.column(output)).map(|(noise, by)| (noise * by).powi(2)).sum();
        variance.sqrt() * average(predicted.column(output).map(|value| slope(output, value))).unwrap_or(0.0)
    };
    let uncertainty = Uncertainty {
        left_out: combine(&modes.left_out, &data.outputs),
        noise: (0..outputs).map(noise).collect(),
        optimism: vec![modes.optimism[0]; outputs],
        findings: vec![format!("the {outputs} outputs are mixtures of {} modes", processes.len())],
        expected,
        residuals,
        ..modes
    };
    let description = format!("kernel: {} modes", processes.len());
    Candidate {
        uncertainty: Some(Arc::new(uncertainty)),
        ..Candidate::new(stratum, stand_in, Some(errors), description)
    }
}
