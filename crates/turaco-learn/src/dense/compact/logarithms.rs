//! Which features and outputs to take the logarithm of, found by trying a small network each way.

use turaco_nn::compact::Method;

use super::trainer::{Schedule, Trainer, Trial};
use crate::constants::{LOGARITHM_MARGIN, LOGARITHM_PROBE, LOGARITHM_RATIO};
use crate::dense::TrainingData;
use crate::dense::scaling::{Scaling, Warp, declared_warps, reach};
use turaco_core::Result;
use turaco_core::rows::extent;
use turaco_model::Link;

pub(super) fn choose_scaling(trainer: &mut Trainer) -> Result<Scaling> {
    let data = trainer.data;
    let (plain, linked) = (vec![Link::Identity; data.labels.width()], possible_links(data));
    let (declared, guessed) = (declared_warps(data), guessed_warps(data));
    let mut best = (Scaling::new(data, &declared, &plain), f64::INFINITY);
    if linked == plain && guessed == declared {
        return Ok(best.0);
    }
    for warps in std::iter::once(&declared).chain((guessed != declared).then_some(&guessed)) {
        let Some(without) = probe(trainer, warps, &plain)? else { continue };
        let with = if linked == plain { None } else { probe(trainer, warps, &linked)? };
        let (mut links, mut errors) = (plain.clone(), without.errors);
        for (output, error) in with.into_iter().flat_map(|with| with.errors).enumerate() {
            if error < LOGARITHM_MARGIN * errors[output] {
                (links[output], errors[output]) = (linked[output], error);
            }
        }
        if trainer.summarise(&errors) < LOGARITHM_MARGIN * best.1 {
            best = (Scaling::new(data, warps, &links), trainer.summarise(&errors));
        }
    }
    Ok(best.0)
}

/// Nothing if this scaling leaves nothing to learn, or no room under the limit on cost.
fn probe(trainer: &mut Trainer, warps: &[Warp], links: &[Link]) -> Result<Option<Trial>> {
    let scaling = Scaling::new(trainer.data, warps, links);
    let least = scaling.widths(trainer.training.hidden.unwrap_or(LOGARITHM_PROBE.0 / 2), 1);
    if scaling.is_trivial() || !trainer.affords(&scaling, &least) {
        return Ok(None);
    }
    let widths = scaling.widths(LOGARITHM_PROBE.0, 2);
    let schedule = match trainer.schedule(&widths) {
        schedule if schedule.method == Method::Marquardt => Schedule { steps: LOGARITHM_PROBE.1, ..schedule },
        schedule => schedule,
    };
    trainer.start(&scaling, &widths, schedule).map(Some)
}

fn possible_links(data: &TrainingData) -> Vec<Link> {
    let link = |output: usize| match extent(data.labels.column(output)) {
        (low, high) if low > 0.0 && high > LOGARITHM_RATIO * low => Link::Exp,
        (low, high) if high < 0.0 && low < LOGARITHM_RATIO * high => Link::NegativeExp,
        _ => Link::Identity,
    };
    (0..data.labels.width()).map(link).collect()
}

/// The declared logarithms, and one for each other feature that could take it.
fn guessed_warps(data: &TrainingData) -> Vec<Warp> {
    let guess = |(feature, declared): (usize, Warp)| match reach(data, feature) {
        (low, high) if declared == Warp::None && low > 0.0 && high > LOGARITHM_RATIO * low => Warp::soft_log(low, high),
        _ => declared,
    };
    declared_warps(data).into_iter().enumerate().map(guess).collect()
}
