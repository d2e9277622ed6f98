//! Model selection by marginal likelihood, which spends steps only on the hypotheses that may still win.

use rayon::prelude::*;
use turaco_nn::kernel::Noise;

use super::Ablation;
use super::hypotheses::Hypothesis;
use super::tuning::{Extension, Observations, TunedHypothesis};
use crate::constants::{AMPLE_LABELS, CHANCE_LEAD, CHEAP_LABELS, EXPLORING, FEWEST_LABELS, REFINING, TUNING_LABELS};

pub(super) struct ModelSelection {
    /// The leader is first.
    ranking: Vec<TunedHypothesis>,
    /// The two likeliest hypotheses, untuned, to restart from.
    restarts: Vec<TunedHypothesis>,
    /// What the leader may yet be given.
    extensions: Vec<Extension>,
    /// The labels that the hypotheses were last compared on.
    labels: usize,
}

impl ModelSelection {
    pub fn new(hypotheses: Vec<Hypothesis>, noise: Noise, without: &[Ablation]) -> Self {
        let ranking: Vec<_> =
            hypotheses.into_iter().map(|hypothesis| TunedHypothesis::new(hypothesis, noise)).collect();
        let extensions = [
            (Extension::Shears, Ablation::Shears),
            (Extension::Warps, Ablation::Warps),
            (Extension::Matern, Ablation::Matern),
        ];
        let extensions =
            extensions.into_iter().filter(|(_, part)| !without.contains(part)).map(|(extension, _)| extension);
        Self {
            restarts: ranking.iter().take(2).cloned().collect(),
            ranking,
            extensions: extensions.collect(),
            labels: 0,
        }
    }

    /// The best first.
    pub fn ranking(&self) -> &[TunedHypothesis] {
        &self.ranking
    }

    pub fn run(&mut self, observations: &Observations) {
        let count = observations.values.len().min(AMPLE_LABELS);
        if count < FEWEST_LABELS.0 {
            return;
        }
        // A large table is met in growing parts, so that hopeless hypotheses leave while steps are cheap.
        while self.labels < count {
            self.labels = count.min((2 * self.labels).max(CHEAP_LABELS));
            self.pass(observations);
        }
        if observations.values.len() > count {
            self.ranking[0].tune(observations, TUNING_LABELS, REFINING.steps_for_new);
        }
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
        for extension in self.extensions.clone() {
            let Some(mut extended) = self.ranking[0].extended(extension, count) else { continue };
            // Where the Matérn kernel is called for, a step or two shows it.
            let quick = !cheap && extension == Extension::Matern;
            extended.tune(observations, count, if quick { effort.steps_for_all } else { effort.steps_for_new });
            self.ranking.push(extended);
            self.sort();
        }
        let (limit, mut kept) = (self.limit(effort.hopeless), Vec::<TunedHypothesis>::new());
        for tuned in std::mem::take(&mut self.ranking) {
            // While steps are cheap a plainer form is kept too, in case the extended one has only fitted chance.
            let outdoes = |better: &TunedHypothesis| better.covers(&tuned) && (!cheap || tuned.covers(better));
            let hopeful = (count < FEWEST_LABELS.1 || tuned.score <= limit) && !kept.iter().any(outdoes);
            // A later label of the other sign ends every hypothesis about a logarithm, so one without is always kept.
            if hopeful || tuned.suits_any_labels() && !kept.iter().any(TunedHypothesis::suits_any_labels) {
                kept.push(tuned);
            }
        }
        self.ranking = kept;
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
