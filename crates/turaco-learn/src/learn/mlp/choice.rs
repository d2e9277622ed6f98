//! Which features and outputs to take the logarithm of, found by trying a small network each way.

use turaco_nn::compact::Method;

use super::trial::{Candidate, Course, Trainer};
use crate::learn::Examples;
use crate::learn::scaling::{Scaling, Warp, declared_warps, reach};
use turaco_core::Result;
use turaco_core::rows::extent;
use turaco_model::Link;

/// A logarithm is worth a try where the greatest value is this many times the least.
const LEAST_RATIO: f64 = 4.0;
/// It costs time in every prediction, and two trials differ by chance, so it must cut the error to this fraction.
const MARGIN: f64 = 0.7;
const PROBE_WIDTH: usize = 6;
const PROBE_STEPS: usize = 60;

pub(super) fn choose_scaling(trainer: &mut Trainer) -> Result<Scaling> {
    let examples = trainer.examples;
    let (plain, linked) = (vec![Link::Identity; examples.labels.width()], possible_links(examples));
    let (declared, guessed) = (declared_warps(examples), guessed_warps(examples));
    let mut best = (Scaling::new(examples, &declared, &plain), f64::INFINITY);
    if linked == plain && guessed == declared {
        return Ok(best.0);
    }
    for warps in std::iter::once(&declared).chain((guessed != declared).then_some(&guessed)) {
        let Some(without) = probe(trainer, warps, &plain)? else { continue };
        let with = if linked == plain { None } else { probe(trainer, warps, &linked)? };
        let (mut links, mut errors) = (plain.clone(), without.errors);
        for (output, error) in with.into_iter().flat_map(|with| with.errors).enumerate() {
            if error < MARGIN * errors[output] {
                (links[output], errors[output]) = (linked[output], error);
            }
        }
        if trainer.summarise(&errors) < MARGIN * best.1 {
            best = (Scaling::new(examples, warps, &links), trainer.summarise(&errors));
        }
    }
    Ok(best.0)
}

/// Nothing if this scaling leaves nothing to learn, or no room under the limit on cost.
fn probe(trainer: &mut Trainer, warps: &[Warp], links: &[Link]) -> Result<Option<Candidate>> {
    let scaling = Scaling::new(trainer.examples, warps, links);
    let least = scaling.widths(trainer.training.hidden.unwrap_or(PROBE_WIDTH / 2), 1);
    if scaling.is_trivial() || trainer.excess_cost(&scaling, &least).is_some() {
        return Ok(None);
    }
    let widths = scaling.widths(PROBE_WIDTH, 2);
    let course = match trainer.course(&widths) {
        course if course.method == Method::Marquardt => Course { steps: PROBE_STEPS, ..course },
        course => course,
    };
    trainer.start(&scaling, &widths, course).map(Some)
}

fn possible_links(examples: &Examples) -> Vec<Link> {
    let link = |output: usize| match extent(examples.labels.column(output)) {
        (low, high) if low > 0.0 && high > LEAST_RATIO * low => Link::Exp,
        (low, high) if high < 0.0 && low < LEAST_RATIO * high => Link::NegativeExp,
        _ => Link::Identity,
    };
    (0..examples.labels.width()).map(link).collect()
}

/// The declared logarithms, and one for each other feature that could take it.
fn guessed_warps(examples: &Examples) -> Vec<Warp> {
    let guess = |(feature, declared): (usize, Warp)| match reach(examples, feature) {
        (low, high) if declared == Warp::None && low > 0.0 && high > LEAST_RATIO * low => Warp::soft_log(low, high),
        _ => declared,
    };
    declared_warps(examples).into_iter().enumerate().map(guess).collect()
}
