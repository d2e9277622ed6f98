//! What a fit has found and what its labels cannot tell, in plain words.

use serde::Serialize;
use turaco_core::names::list;
use turaco_core::sort::Arrange;
use turaco_core::{Result, Rows};
use turaco_model::{Model, Predictor, Request};

use super::assemble::bounds;
use super::choice::Chosen;
use crate::constants::{LABELS_PER_INPUT, MEAN_MAGNITUDE, MOST_SCREENED_OUTPUTS, MOST_SHARE_CELLS, UNEXPLAINED};
use crate::design::Support;
use crate::learner::{Uncertainty, average, relative};
use crate::task::{Border, Task};

/// A label that was left out, because nothing around it accounts for it.
#[derive(Clone, Debug, Serialize)]
pub struct Outlier {
    /// The inputs of its row.
    pub input: Vec<f64>,
    /// The output's name.
    pub output: String,
    /// The label.
    pub value: f64,
}

fn uncertainties(chosen: &Chosen) -> impl Iterator<Item = (usize, &Uncertainty)> {
    chosen.judges.iter().flatten().filter_map(|judge| Some((judge.stratum, judge.uncertainty.as_deref()?)))
}

fn is_star(task: &Task) -> bool {
    task.support.as_ref().is_some_and(|support| !support.star.is_empty())
}

pub(super) fn findings(task: &Task, chosen: &Chosen) -> Vec<String> {
    let names = |inputs: &[usize]| {
        let mut inputs = inputs.to_vec();
        inputs.arrange();
        list(&inputs.into_iter().map(|input| task.cube.inputs[input].name.clone()).collect::<Vec<_>>())
    };
    let mut found = Vec::new();
    for border @ Border { planned, within: sides, .. } in &task.partition.borders {
        let output = &task.problem.outputs[border.output].name;
        let path = format!(
            "{}{}",
            task.labels.planned[*planned].reach,
            sides.iter().map(|&side| if side { 'l' } else { 'r' }).collect::<String>()
        );
        let place = if path.is_empty() { String::new() } else { format!("on path {path}, ") };
        found.push(match border.joins {
            Some(other) => format!(
                "the labels put the border between paths {path} and {} a little off the program's, so it was moved",
                task.labels.planned[other].reach
            ),
            None => {
 format!(
                    "{place}`{output}` jumps or bends along a border in {}, so its sides {path}l and {path}r were learnt apart",
                    names(border.surface.inputs())
                )
            }
        });
    }
    found.extend(task.partition.failures.iter().map(|region| {
        format!(
            "the simulator fails past a border in {}, and rows there are flagged simulator-fails",
            names(region.inputs())
        )
    }));
    for (output, own) in task.problem.outputs.iter().enumerate().take(3) {
        let learnt = bounds(task, output);
        let ends = [(learnt.low, own.bounds.low, "floor"), (learnt.high, own.bounds.high, "ceiling")];
        found.extend(ends.into_iter().filter_map(|(end, given, kind)| {
            Some(format!(
                "`{}` rests on a {kind} of {:?}, which no prediction passes",
                own.name,
                end.filter(|_| given.is_none())?
            ))
        }));
    }
    for (stratum, own) in
        uncertainties(chosen).filter(|own| task.labels.strata[own.0].frequency > 0.05 && !is_star(task))
    {
        let place = if task.labels.strata.len() > 1 {
            format!("on path {}, ", task.labels.strata[stratum].reach)
        } else {
            String::new()
        };
        found.extend(own.findings.iter().map(|finding| format!("{place}{finding}")));
    }
    found
}

/// Reasons why the true error may be far over the estimate.
pub(super) fn cautions(
    task: &Task,
    chosen: &Chosen,
    partial: &[(usize, Support)],
    estimate: Option<f64>,
) -> Vec<String> {
    let (labels, mut found) = (&task.labels, Vec::new());
    let mut coarse: Vec<(usize, usize)> = uncertainties(chosen).flat_map(|own| own.1.coarse.iter().copied()).collect();
    coarse.arrange();
    coarse.dedup_by_key(|own| own.0);
    for (input, levels) in coarse {
        let name = &task.cube.inputs[input].name;
        found.push(format!(
            "the labels cannot tell what lies between the {levels} levels of `{name}`, so it needs more levels"
        ));
    }
    let constant = (0..labels.units.len())
        .filter(|&output| labels.values(output).all(|y| Some(y) == labels.values(output).next()));
    let constant: Vec<String> = constant.map(|output| task.problem.outputs[output].name.clone()).collect();
    if !constant.is_empty() {
        found.push(format!(
            "every label of {} is the same, so the labels cannot tell whether it differs anywhere",
            list(&constant)
        ));
    }
    if is_star(task) {
        found.push("the inputs were only changed one at a time, so the labels cannot tell what they do together, and rows that change two are flagged no-data".to_owned());
    }
    for (output, own) in task.problem.outputs.iter().enumerate().take(MOST_SCREENED_OUTPUTS) {
        let (outside, all) =
            (labels.values(output).filter(|&y| own.bounds.clamp(y) != y).count(), labels.values(output).count());
        found.extend(
            (4 * outside > all)
                .then(|| format!("{outside} of the {all} labels of `{}` lie outside its bounds", own.name)),
        );
    }
    for (output, _) in partial {
        let name = &task.problem.outputs[*output].name;
        found.push(format!("`{name}` is blank in a part of the ranges, so the labels cannot tell its values there, and its interval is wide"));
    }
    // A sliver as wide as the gap between rows would outweigh such an error.
    if !task.is_open
        && labels.planned.len() > 1
        && estimate.is_some_and(|error| error * (labels.labelled() as f64) < 0.3)
    {
        found.push("the labels cannot tell whether the paths end exactly where the program says, and the estimate takes it that they do".to_owned());
    }
    let distinct: usize = labels.strata.iter().map(|data| data.inputs.len()).sum();
    let inputs = (0..task.cube.inputs.len()).filter(|&input| task.cube.varies(input)).count();
    let noise: f64 =
        uncertainties(chosen).map(|(at, own)| labels.strata[at].frequency * relative(&own.noise, &labels.units)).sum();
    let is_unexplained = estimate
        .is_some_and(|error| error > UNEXPLAINED && error > 1.5 * MEAN_MAGNITUDE * noise || error > 2.0 * UNEXPLAINED);
    if distinct < LABELS_PER_INPUT.0 + LABELS_PER_INPUT.1 * inputs || is_unexplained {
        found.push(
            "the labels are too few or too rough to tell the error well, and it may be several times the estimate"
                .to_owned(),
        );
    }
    found
}

/// Each input's total effect on the model, as a share of them all. Nothing if that would take long.
pub(super) fn shares(task: &Task, model: &Model) -> Result<Vec<f64>> {
    let (width, outputs) = (task.cube.inputs.len(), task.labels.units.len());
    let count = (MOST_SHARE_CELLS / (width * (width + outputs))).min(512);
    if count < 32 {
        return Ok(Vec::new());
    }
    let mut rows = Rows::new(width);
    for data in &task.labels.strata {
        rows.append(
            &data.reference.select(0..data.reference.len().min((data.frequency * count as f64).ceil() as usize)),
        );
    }
    let (predictor, mut others) = (Predictor::new(model)?, (0..rows.len()).collect::<Vec<usize>>());
    rand::seq::SliceRandom::shuffle(&mut others[..], &mut turaco_core::random::generator(0, "shares"));
    let predict = |rows: &Rows| {
        predictor.predict(rows, Request { extrapolate: true, ..Request::default() }).map(|own| own.outputs)
    };
    let base = predict(&rows)?;
    let effect = |input: usize| {
        let mut swapped = rows.clone();
        others.iter().enumerate().for_each(|(row, &other)| swapped.row_mut(row)[input] = rows.row(other)[input]);
        let moved: Rows = predict(&swapped)?;
        let cells = moved.values().iter().zip(base.values()).zip(task.labels.units.iter().cycle());
        Ok(average(cells.map(|((new, old), unit)| ((new - old) / unit).powi(2)).filter(|square| square.is_finite()))
            .unwrap_or(0.0))
    };
    let effects: Vec<f64> = (0..width).map(effect).collect::<Result<_>>()?;
    let whole: f64 = effects.iter().sum();
    Ok(effects.iter().filter(|_| whole.is_normal()).map(|effect| effect / whole).collect())
}

pub(super) fn outliers(task: &Task) -> Vec<Outlier> {
    let outlier = |(planned, row, output): (usize, usize, usize)| {
        let data = &task.labels.planned[planned];
        Outlier {
            input: data.inputs.row(row).to_vec(),
            output: task.problem.outputs[output].name.clone(),
            value: data.outputs.row(row)[output],
        }
    };
    task.labels.outliers.iter().copied().map(outlier).collect()
}
