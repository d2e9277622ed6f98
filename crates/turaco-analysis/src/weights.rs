//! Frequencies given by hand, on the command line or in a program's side file.

use std::collections::{BTreeMap, BTreeSet};

use super::AnalysisOptions;
use super::routing::Routing;
use super::survey::Survey;
use turaco_core::program::Path;
use turaco_core::{Error, Monitor, Problem, Result};

/// Puts given weights in place of the surveyed ones, and tells whether there were any. A path that is left out stays
/// listed with no weight.
pub(super) fn apply(
    survey: &mut Survey,
    program: &Problem,
    routing: &Routing,
    options: &AnalysisOptions,
    monitor: &dyn Monitor,
) -> Result<bool> {
    let is_preset = options.frequencies.is_empty();
    let given = if is_preset { &program.presets.frequencies } else { &options.frequencies };
    if given.is_empty() || (is_preset && options.workload.is_some()) {
        return Ok(false);
    }
    let mut weights = BTreeMap::<Path, f64>::new();
    let mut named = BTreeSet::new();
    for (path, weight) in given {
        let refuse = |problem: &str| Error::options(format!("the path `{path}` is given a frequency, but {problem}"));
        if !(weight.is_finite() && *weight >= 0.0) {
            return Err(refuse(&format!("{weight} is not a finite weight of at least 0")));
        }
        if !named.insert(path) {
            return Err(refuse("more than once"));
        }
        match program.decide(path) {
            None => return Err(refuse("it has more letters than it meets branches")),
            Some(decisions) if decisions.next.is_some() => {
                return Err(refuse("it needs more letters: one for each branch reached"));
            }
            Some(_) if *weight == 0.0 || (is_preset && program.presets.illegal_paths.contains(path)) => continue,
            Some(_) => monitor.check()?,
        }
        match survey.population.secure(routing, path, options.seed) {
            Ok(()) => drop(weights.insert(path.clone(), *weight)),
            // The side file may have been written for other ranges than the ones in force.
            Err(problem) if is_preset => monitor.note(&format!("{}, so it is left out", refuse(problem))),
            Err(problem) => return Err(refuse(problem)),
        }
    }
    let greatest = weights.values().copied().fold(0.0, f64::max);
    if greatest == 0.0 {
        return Err(Error::options("the frequencies give no weight to any path that can occur"));
    }
    weights.values_mut().for_each(|weight| *weight /= greatest);
    for (path, _) in survey.weights.drain(..) {
        weights.entry(path).or_insert(0.0);
    }
    (survey.weights, survey.unlisted, survey.unseen.probability) = (weights.into_iter().collect(), 0.0, 0.0);
    survey.unseen.absent.retain(|absent| {
        !named.iter().any(|path| path.starts_with(&absent.start) && survey.population.sighting(path).is_some())
    });
    Ok(true)
}
