//! Model selection by marginal likelihood, which spends steps only on the hypotheses that may still win.

use rayon::prelude::*;
use turaco_model::Link;
use turaco_nn::kernel::{Noise, Profile};

use super::Ablation;
use super::effects::Effects;
use super::explorer::Explorer;
use super::features::points;
use super::hypothesis::Hypothesis;
use super::tuning::{Extension, Observations, TunedHypothesis};
use crate::constants::{
    AMPLE_LABELS, CHANCE_LEAD, CHEAP_LABELS, EXPLORATIONS, EXPLORING, Effort, FEWEST_LABELS, MOST_RANKED,
    MOST_VARIANTS, NEGLIGIBLE_ERROR, REFINING, SHORTER_LENGTHS, TUNING_LABELS, UNEXPLAINED,
};
use crate::learner::average;

#[derive(Clone)]
pub(super) struct ModelSelection {
    /// The leader is first.
    ranking: Vec<TunedHypothesis>,
    /// The two likeliest hypotheses, untuned, to restart from.
    restarts: Vec<TunedHypothesis>,
    /// What the leader may yet be given.
    extensions: Vec<Extension>,
    /// Something if the shape is not certain, so that the labels may suggest another.
    pub explorer: Option<Explorer>,
    /// The labels that the hypotheses were last compared on.
    labels: usize,
}

impl ModelSelection {
    pub fn new(hypotheses: Vec<Hypothesis>, explorer: Option<Explorer>, noise: Noise, without: &[Ablation]) -> Self {
        let ranking: Vec<_> =
            hypotheses.into_iter().map(|hypothesis| TunedHypothesis::new(hypothesis, noise)).collect();
        let mut extensions = vec![
            (Extension::Shears, Ablation::Shears),
            (Extension::Warps, Ablation::Warps),
            (Extension::Profile(Profile::Matern), Ablation::Matern),
        ];
        if explorer.is_some() {
            extensions.push((Extension::Detail, Ablation::Matern));
            let profiles = [Profile::Rational, Profile::Gaussian];
            extensions.extend(profiles.map(|profile| (Extension::Profile(profile), Ablation::Matern)));
            let links = [Link::Identity, Link::Exp, Link::Square, Link::Root];
            extensions.extend(links.map(|link| (Extension::Link(link), Ablation::Logarithms)));
        }
        let extensions =
            extensions.into_iter().filter(|(_, part)| !without.contains(part)).map(|(extension, _)| extension);
        let restarts = ranking.iter().take(2).cloned().collect();
        Self { restarts, ranking, extensions: extensions.collect(), explorer, labels: 0 }
    }

    /// The best first.
    pub fn ranking(&self) -> &[TunedHypothesis] {
        &self.ranking
    }

    /// The likeliest hypotheses, untuned.
    pub fn restarts(&self) -> &[TunedHypothesis] {
        &self.restarts
    }

    /// Tries no more than the leaders of other selections, whose functions are much like its own.
    pub fn follow(&mut self, leaders: Vec<TunedHypothesis>) {
        self.ranking = [leaders, self.restarts[..1].to_vec()].concat();
        (self.explorer, self.labels) = (None, AMPLE_LABELS / 2);
        self.extensions.clear();
    }

    pub fn run(&mut self, observations: &Observations) {
        let count = observations.len().min(AMPLE_LABELS);
        if count < FEWEST_LABELS.0 {
            return;
        }
        // A large table is met in growing parts, so that hopeless hypotheses leave while steps are cheap.
        loop {
            self.labels = count.min((2 * self.labels).max(CHEAP_LABELS));
            self.pass(observations);
            if self.labels == count {
                break;
            }
        }
        if observations.len() > count {
            self.ranking[0].tune(observations, TUNING_LABELS, REFINING.steps_for_new);
        }
    }

    /// Whether it has compared its hypotheses on as many labels as it ever will.
    pub fn is_decided(&self) -> bool {
        self.labels >= AMPLE_LABELS
    }

    /// Tunes the leader alone.
    pub fn refine(&mut self, observations: &Observations) {
        self.ranking[0].tune(observations, TUNING_LABELS, REFINING.steps_for_new);
    }

    /// Tunes the hypotheses, extends the leader, and drops those that cannot win.
    fn pass(&mut self, observations: &Observations) {
        let (count, cheap) = (self.labels, self.labels <= CHEAP_LABELS);
        let effort = if cheap { &EXPLORING } else { &REFINING };
        // Hyperparameters tuned on a handful of labels can be stuck far from where more labels would have led them.
        if cheap && self.ranking[0].score.is_finite() && count >= FEWEST_LABELS.1 {
            self.ranking.extend(self.restarts.iter().cloned());
        }
        self.tune_within(observations, f64::INFINITY, effort.steps_for_all);
        self.tune_within(observations, effort.near, effort.steps_for_near);
        if self.explorer.is_some() {
            self.ranking.iter_mut().for_each(|tuned| tuned.tried.clear());
        }
        self.extend(0, observations, effort);
        // A better shape shows its function more clearly, and so may suggest one that is better still.
        for _ in 0..EXPLORATIONS {
            let before = self.ranking[0].hypothesis.structure.clone();
            self.explore(observations, effort);
            if self.ranking[0].hypothesis.structure == before {
                break;
            }
        }
        let (limit, mut kept) = (self.limit(effort.hopeless), Vec::<TunedHypothesis>::new());
        for tuned in std::mem::take(&mut self.ranking) {
            // While steps are cheap a plainer form is kept too, in case the extended one has only fitted chance.
            let outdoes = |better: &TunedHypothesis| better.covers(&tuned) && (!cheap || tuned.covers(better));
            // Variants of one shape share its blind spots, so they leave room for other shapes.
            let variants = kept.iter().filter(|own| own.hypothesis.structure == tuned.hypothesis.structure).count();
            let is_full = kept.len() >= if cheap { 2 * MOST_RANKED } else { MOST_RANKED };
            let is_crowded = self.explorer.is_some()
                && (is_full || tuned.hypothesis.structure.is_some() && variants >= MOST_VARIANTS);
            let hopeful = (count < FEWEST_LABELS.1 || tuned.score <= limit) && !kept.iter().any(outdoes) && !is_crowded;
            // A later label of the other sign ends every hypothesis about a logarithm, so one without is always kept.
            if hopeful || tuned.suits_any_labels() && !kept.iter().any(TunedHypothesis::suits_any_labels) {
                kept.push(tuned);
            }
        }
        self.ranking = kept;
    }

    /// Gives a hypothesis each extension in turn, and goes on from those that pay.
    fn extend(&mut self, mut best: usize, observations: &Observations, effort: &Effort) {
        for &extension in &self.extensions {
            let Some(mut extended) = self.ranking[best].extended(extension, self.labels) else { continue };
            // Where another profile or link is called for, a few steps show it.
            let is_quick = matches!(extension, Extension::Profile(_) | Extension::Link(_));
            extended.tune(
                observations,
                self.labels,
                if is_quick { effort.steps_for_change } else { effort.steps_for_new },
            );
            if is_quick && extended.score < self.ranking[best].score + CHANCE_LEAD {
                extended.tune(observations, self.labels, effort.steps_for_near);
            }
            if extended.score < self.ranking[best].score {
                best = self.ranking.len();
            }
            self.ranking.push(extended);
        }
        self.sort();
    }

    /// Adds the shapes that the leader's own function suggests.
    fn explore(&mut self, observations: &Observations, effort: &Effort) {
        let leader = &self.ranking[0];
        let Some((posterior, _)) = leader.solve(observations, self.labels) else { return };
        let error = average(posterior.leave_one_out.iter().map(|label| label.residual.abs())).unwrap_or(0.0);
        // From long length scales, the search can take a quick wave for noise.
        let restarts = self.restarts.iter().take(1).filter(|_| error > UNEXPLAINED && self.labels >= FEWEST_LABELS.1);
        let mut new: Vec<TunedHypothesis> = restarts.flat_map(|it| SHORTER_LENGTHS.map(|by| it.shorter(by))).collect();
        let is_open = |_: &&Explorer| !leader.hypothesis.reads_program && error > NEGLIGIBLE_ERROR;
        if let Some(explorer) = self.explorer.as_ref().filter(is_open).filter(|_| self.labels >= FEWEST_LABELS.1) {
            let (own, mean) = (&leader.hypothesis, posterior.mean());
            let logarithmic = own
                .structure
                .as_ref()
                .map_or_else(|| explorer.logarithmic(own.link == Link::Exp), |it| it.logarithmic.clone());
            let function = |rows: &_| mean.predict(points(&own.features.at(rows)));
            let effects = Effects::of(&function, &explorer.cube, &explorer.sample, &logarithmic);
            let mut hypotheses = explorer.simpler(&effects, error, &logarithmic, own.link);
            hypotheses.extend(own.structure.as_ref().and_then(|structure| explorer.wider(structure, own.link)));
            let is_known = |new: &Hypothesis| {
                self.ranking
                    .iter()
                    .any(|it| (&it.hypothesis.structure, it.hypothesis.link) == (&new.structure, new.link))
            };
            new.extend(
                hypotheses.into_iter().filter(|it| !is_known(it)).map(|it| TunedHypothesis::new(it, Noise::Possible)),
            );
        }
        new.par_iter_mut().for_each(|tuned| tuned.tune(observations, self.labels, EXPLORING.steps_for_new));
        new.sort_by(|a, b| a.score.total_cmp(&b.score));
        let (best, limit) = (self.ranking.len(), self.limit(effort.hopeless + 0.5));
        self.ranking.extend(new);
        if self.ranking.get(best).is_some_and(|best| best.score <= limit) {
            self.extend(best, observations, effort);
        }
        self.sort();
    }

    /// The score that trails the leader's by `margin` for each label.
    fn limit(&self, margin: f64) -> f64 {
        self.ranking[0].score + CHANCE_LEAD + margin * self.labels as f64
    }

    fn tune_within(&mut self, observations: &Observations, margin: f64, steps: usize) {
        let limit = self.limit(margin);
        let near = self.ranking.par_iter_mut().filter(|tuned| tuned.score <= limit);
        near.for_each(|tuned| tuned.tune(observations, self.labels, steps));
        self.sort();
    }

    fn sort(&mut self) {
        self.ranking.sort_by(|a, b| a.score.total_cmp(&b.score));
    }
}
