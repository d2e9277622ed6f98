//! The deviation of each prediction, as a stand-in of its own.
//!
//! It is a sum of fields that are never negative: a smooth surface that follows the errors to expect, a band along each
//! border, and a ramp away from the labels. The surface keeps none of the posterior's dips, which would show the labels.

use rayon::prelude::*;
use turaco_core::Rows;
use turaco_core::graph::{Binary, Graph, NodeId, Unary};
use turaco_core::sort::Arrange;
use turaco_model::family::Modes;
use turaco_model::{Answer, Body, Intervals, Link, Network, OutputScale, USUAL_REACH};
use turaco_nn::KernelExpansion;
use turaco_nn::kernel::Term;

use super::Validation;
use super::assemble::Assembly;
use super::choice::Chosen;
use super::trend::trend;
use crate::constants::{BORDER_BAND, DEVIATION_SURFACES, INTERVAL_REACH};
use crate::design::Support;
use crate::learner::{Candidate, average, quantile};
use crate::task::Task;
use crate::{PortableNetwork, StandIn};

/// How the labels that were left out fell, against the errors that were expected of them.
pub(super) struct Calibration {
    /// For each output, the deviation that goes with an expected error of one.
    factors: Vec<f64>,
    tails: Vec<f64>,
    /// See [`Task::partial_supports`].
    pub partial: Vec<(usize, Support)>,
}

impl Calibration {
    pub fn new(task: &Task, chosen: &Chosen) -> Self {
        let judged = chosen.judges.iter().flatten().filter_map(|judge| judge.uncertainty.as_deref());
        let output = |output: usize| {
            let pairs = judged.clone().flat_map(|own| own.residuals.column(output).zip(own.left_out.column(output)));
            let ratios: Vec<f64> =
                pairs.map(|(residual, size)| (residual / size).abs()).filter(|ratio| ratio.is_finite()).collect();
            // Few labels say little of the tails, so they are taken to be middling.
            let (trust, (least, most)) = (ratios.len() as f64 / (ratios.len() as f64 + 60.0), INTERVAL_REACH);
            let steadied = |level: f64, usual: f64| {
                Some(quantile(ratios.iter().copied(), level))
                    .filter(|own| own.is_finite())
                    .map_or(usual, |own| usual + trust * (own - usual))
            };
            let (reach, middle) = (steadied(0.95, 2.7).clamp(least, most), steadied(0.5, 0.75));
            let miss = |&shape: &f64| {
                (Intervals { deviations: Vec::new(), tails: vec![shape] }.reach(0, 0.5) / USUAL_REACH - middle / reach)
                    .abs()
            };
            let shapes = (0..13).map(|step| Intervals::NORMAL - 0.05 * f64::from(step));
            (
                task.distrust * reach / USUAL_REACH,
                shapes.min_by(|a, b| miss(a).total_cmp(&miss(b))).unwrap_or(Intervals::NORMAL),
            )
        };
        let (factors, tails) = (0..task.problem.outputs.len()).map(output).unzip();
        Self { factors, tails, partial: task.partial_supports() }
    }

    /// Gives the model its intervals.
    pub fn add_to(&self, assembly: &mut Assembly, task: &Task, chosen: &Chosen) {
        let stand_in = |stratum: usize| {
            Some(self.deviations(task, stratum, chosen.candidates[stratum].as_ref()?, chosen.judges[stratum].as_ref()?))
        };
        let stand_ins: Vec<Option<StandIn>> = (0..chosen.candidates.len()).into_par_iter().map(stand_in).collect();
        let mut deviations = vec![Vec::new(); assembly.model.regions.len()];
        for (stratum, stand_in) in stand_ins.iter().enumerate() {
            let trained = stand_in.as_ref().filter(|_| !assembly.model.regions[stratum].answers.is_empty());
            deviations[stratum] = trained.map(|own| assembly.install(own)).unwrap_or_default();
        }
        assembly.model.intervals = Some(Intervals { deviations, tails: self.tails.clone() });
    }

    /// The labels, each as it was predicted with its twins left out. Nothing if no chosen candidate can tell that.
    pub fn validation(&self, task: &Task, chosen: &Chosen) -> Option<Validation> {
        let none = Rows::new(self.factors.len());
        let mut all = Validation { truths: none.clone(), predicted: none.clone(), deviations: none };
        for (data, candidate) in task.labels.strata.iter().zip(&chosen.candidates) {
            let Some(own) = candidate.as_ref().and_then(|own| own.uncertainty.as_ref()) else { continue };
            for row in (0..data.inputs.len()).filter(|&row| own.residuals.row(row).iter().any(|x| x.is_finite())) {
                all.truths.push(data.outputs.row(row));
                all.predicted.push(
                    &data
                        .outputs
                        .row(row)
                        .iter()
                        .zip(own.residuals.row(row))
                        .map(|(y, miss)| y - miss)
                        .collect::<Vec<_>>(),
                );
                all.deviations.push(
                    &own.left_out.row(row).iter().zip(&self.factors).map(|(size, by)| size * by).collect::<Vec<_>>(),
                );
            }
        }
        (!all.truths.is_empty()).then_some(all)
    }

    fn deviations(&self, task: &Task, stratum: usize, candidate: &Candidate, judge: &Candidate) -> StandIn {
        let (data, units) = (&task.labels.strata[stratum], &task.labels.units);
        let (rows, mut graph) = (data.judged(), Graph::default());
        let (expected, places) = (expected_errors(task, &rows, candidate, judge), task.cube.nodes(&mut graph));
        // Each field comes with the deviation that a unit of it gives each output.
        let mut fields: Vec<(NodeId, Vec<f64>)> = Vec::new();
        for (members, logarithms) in alike_outputs(&expected) {
            let (surface, values) =
                trend(&mut graph, &places, &task.cube.places(&rows), &logarithms, data.inputs.len());
            let mut loadings = vec![0.0; units.len()];
            for output in members {
                let ratios = expected
                    .column(output)
                    .zip(&values)
                    .take(data.reference.len())
                    .map(|(size, value)| size / value.exp());
                loadings[output] = self.factors[output] * average(ratios).unwrap_or(0.0);
            }
            fields.push((graph.unary(Unary::Exp, surface), loadings));
        }
        for border in task.partition.along(data.planned, &data.sides) {
            let (value, edge) =
                (border.surface.node(&mut graph), graph.number((BORDER_BAND * border.doubt.width).powi(2)));
            let square = graph.binary(Binary::Mul, value, value);
            let is_near = graph.less(square, edge);
            fields.push((
                graph.indicator(is_near),
                border.doubt.jumps.iter().map(|jump| 1.2 * jump / USUAL_REACH).collect(),
            ));
        }
        if fields.is_empty() && task.exact {
            return StandIn { networks: Vec::new(), answers: vec![Answer::Constant(0.0); units.len()] };
        }
        fields.push((ramp(task, &places, &mut graph), units.clone()));
        for (output, support) in &self.partial {
            let own = units.iter().enumerate().map(|(at, unit)| if at == *output { 4.0 * unit } else { 0.0 });
            fields.push((support.excess(&places, &mut graph), own.collect()));
        }

        let mode = |field: usize| KernelExpansion {
            terms: vec![Term { weights: vec![1.0], ..Term::multiple_of(Some(field)) }],
        };
        let loadings = fields
            .iter()
            .flat_map(|field| &field.1)
            .zip(units.iter().cycle())
            .map(|(by, unit)| Some(by / unit).filter(|by| by.is_finite()).unwrap_or(1e30));
        let body = Body::Modes(Modes { modes: (0..fields.len()).map(mode).collect(), loadings: loadings.collect() });
        let outputs = units.iter().map(|&unit| OutputScale::new(0.0, unit, Link::Identity)).collect();
        StandIn::from(PortableNetwork {
            network: Network { inputs: fields.iter().map(|field| field.0).collect(), body, outputs },
            graph,
        })
    }
}

/// The absolute error to expect of a candidate at its stratum's judged rows. One that cannot tell that itself is taken to
/// err where its judge does, and where it differs from its judge.
fn expected_errors(task: &Task, rows: &Rows, candidate: &Candidate, judge: &Candidate) -> Rows {
    let mut expected = judge.uncertainty.as_ref().expect("a judge has an uncertainty").expected.clone();
    if candidate.uncertainty.is_none() {
        let [own, theirs] = [candidate, judge].map(|each| each.stand_in.predict(rows, PortableNetwork::predict));
        let differences = own.values().iter().zip(theirs.values()).map(|(a, b)| a - b);
        expected.values_mut().iter_mut().zip(differences).for_each(|(size, difference)| *size = size.hypot(difference));
        for (output, &error) in candidate.errors.iter().flatten().enumerate() {
            let weighted = expected
                .column(output)
                .zip(own.column(output))
                .map(|(size, value)| size * task.labels.weight(output, value));
            let scale =
                average(weighted.take(task.labels.strata[candidate.stratum].reference.len())).map(|mean| error / mean);
            let scale = scale.filter(|scale| scale.is_finite()).unwrap_or(1.0);
            (0..rows.len()).for_each(|row| expected.row_mut(row)[output] *= scale);
        }
    }
    let worst: Vec<f64> = (0..expected.width()).map(|output| expected.column(output).fold(0.0, f64::max)).collect();
    for (size, (unit, worst)) in
        expected.values_mut().iter_mut().zip(task.labels.units.iter().zip(&worst).cycle()).filter(|own| *own.0 != 0.0)
    {
        *size = if size.is_nan() { *worst } else { *size }.clamp(1e-13 * unit, 1e12 * unit);
    }
    expected
}

/// Outputs whose errors rise and fall together, with the mean of their logarithms less its own mean. An output that is
/// expected to be exact is in no group.
fn alike_outputs(expected: &Rows) -> Vec<(Vec<usize>, Vec<f64>)> {
    let profile = |output: usize| {
        let least = 1e-9 * expected.column(output).fold(0.0, f64::max);
        let logarithms: Vec<f64> = expected.column(output).map(|size| size.max(least).ln()).collect();
        let mean = average(logarithms.iter().copied()).filter(|mean| mean.is_finite())?;
        Some((output, logarithms.into_iter().map(|own| own - mean).collect::<Vec<f64>>()))
    };
    let profiles: Vec<(usize, Vec<f64>)> = (0..expected.width()).filter_map(profile).collect();
    let distance = |a: &[f64], b: &[f64]| a.iter().zip(b).take(256).map(|(a, b)| (a - b) * (a - b)).sum::<f64>();
    // Each new group starts from the output that is least like any so far.
    let mut nearest = vec![(f64::INFINITY, 0); profiles.len()];
    for group in 0..DEVIATION_SURFACES.min(profiles.len()) {
        let seed = (0..profiles.len()).max_by(|&a, &b| nearest[a].0.total_cmp(&nearest[b].0)).unwrap_or(0);
        for (own, (_, profile)) in nearest.iter_mut().zip(&profiles) {
            *own = Some((distance(profile, &profiles[seed].1), group)).filter(|new| new.0 < own.0).unwrap_or(*own);
        }
    }
    let mut groups: Vec<usize> = nearest.iter().map(|own| own.1).collect();
    groups.arrange();
    groups.dedup();
    let gather = |group: usize| {
        let members: Vec<&(usize, Vec<f64>)> =
            profiles.iter().zip(&nearest).filter(|own| own.1.1 == group).map(|own| own.0).collect();
        let mean =
            (0..expected.len()).map(|row| members.iter().map(|own| own.1[row]).sum::<f64>() / members.len() as f64);
        (members.iter().map(|own| own.0).collect(), mean.collect())
    };
    groups.into_iter().map(gather).collect()
}

/// Zero where the labels are, and rising outside their support and outside the ranges.
fn ramp(task: &Task, places: &[NodeId], graph: &mut Graph) -> NodeId {
    let mut parts: Vec<NodeId> =
        task.support.iter().filter(|_| task.guards_support).map(|own| own.excess(places, graph)).collect();
    for &place in places {
        let square = graph.binary(Binary::Mul, place, place);
        // Rounding may put the end of a range just past one.
        let beyond = graph.affine(square, 1.0, -1.000_01);
        parts.push(graph.at_least(beyond, 0.0));
    }
    graph.sum(&parts)
}
