//! The contest between a group's candidates, which spends steps only on those that may still win.

use rayon::prelude::*;
use turaco_nn::kernel::Noise;

use super::Idea;
use super::candidate::{Candidate, Labelled};
use super::hypotheses::Hypothesis;

/// With fewer labels, the program's own shape is taken untuned.
const FEWEST_LABELS: usize = 4;
/// The race is run on at most this many labels, and its winner tuned on at most the next.
const RACE_LABELS: usize = 400;
const POLISH_LABELS: usize = 1200;
/// Up to this many labels a step costs next to nothing, and a candidate that trails may only be short of labels.
const CHEAP_LABELS: usize = 80;

/// No candidate leaves on fewer labels than this.
const TELLING_LABELS: usize = 20;
const RESTARTED: usize = 2;
/// A lead in log probability that chance alone may give.
const CHANCE: f64 = 12.0;

/// How much work a lap takes. Margins are in log probability for each label.
struct Pace {
    steps_for_all: usize,
    near: f64,
    steps_for_near: usize,
    steps_for_new: usize,
    hopeless: f64,
}

const EXPLORING: Pace = Pace { steps_for_all: 8, near: 0.5, steps_for_near: 20, steps_for_new: 25, hopeless: 1.5 };
const REFINING: Pace = Pace { steps_for_all: 3, near: 0.1, steps_for_near: 8, steps_for_new: 15, hopeless: 0.3 };

pub(super) struct Race {
    /// The leader is first.
    candidates: Vec<Candidate>,
    /// The likeliest hypotheses, to start again from.
    untuned: Vec<Candidate>,
    /// What the leader may yet be given.
    freedoms: Vec<Idea>,
    /// The labels that the race was last run on.
    raced: usize,
}

impl Race {
    pub fn new(hypotheses: Vec<Hypothesis>, noise: Noise, without: &[Idea]) -> Self {
        let candidates: Vec<Candidate> =
            hypotheses.into_iter().map(|hypothesis| Candidate::new(hypothesis, noise)).collect();
        let freedoms = [Idea::Shears, Idea::Warps, Idea::Roughness].into_iter().filter(|idea| !without.contains(idea));
        Self {
            untuned: candidates.iter().take(RESTARTED).cloned().collect(),
            candidates,
            freedoms: freedoms.collect(),
            raced: 0,
        }
    }

    /// The best first.
    pub fn ranking(&self) -> &[Candidate] {
        &self.candidates
    }

    pub fn run(&mut self, labelled: &Labelled) {
        let count = labelled.values.len().min(RACE_LABELS);
        if count < FEWEST_LABELS {
            return;
        }
        // A large table is met in growing parts, so that hopeless candidates leave while steps are cheap.
        while self.raced < count {
            self.raced = count.min((2 * self.raced).max(CHEAP_LABELS));
            self.lap(labelled);
        }
        if labelled.values.len() > count {
            self.candidates[0].tune(labelled, POLISH_LABELS, 15);
        }
    }

    fn lap(&mut self, labelled: &Labelled) {
        let count = self.raced;
        let cheap = count <= CHEAP_LABELS;
        let pace = if cheap { &EXPLORING } else { &REFINING };
        // Settings tuned on a handful of labels can be stuck far from where more labels would have led them.
        if cheap && self.candidates[0].surprise.is_finite() && count >= TELLING_LABELS {
            self.candidates.extend(self.untuned.iter().cloned());
        }
        self.heat(labelled, f64::INFINITY, pace.steps_for_all);
        self.heat(labelled, pace.near, pace.steps_for_near);
        for &freedom in &self.freedoms.clone() {
            let Some(mut freer) = self.candidates[0].offer(freedom, count) else { continue };
            // Where rough units are called for, a step or two shows it.
            let quick = !cheap && freedom == Idea::Roughness;
            freer.tune(labelled, count, if quick { pace.steps_for_all } else { pace.steps_for_new });
            self.candidates.push(freer);
            self.rank();
        }
        let limit = self.candidates[0].surprise + CHANCE + pace.hopeless * count as f64;
        let mut kept: Vec<Candidate> = Vec::new();
        for candidate in std::mem::take(&mut self.candidates) {
            // While steps are cheap a plainer form is kept too, in case the freer one has only fitted chance.
            let outdoes = |better: &Candidate| better.covers(&candidate) && (!cheap || candidate.covers(better));
            let hopeful = (count < TELLING_LABELS || candidate.surprise <= limit) && !kept.iter().any(outdoes);
            // A later label of the other sign ends every hypothesis about a logarithm, so one without is always kept.
            if hopeful || candidate.suits_any_labels() && !kept.iter().any(Candidate::suits_any_labels) {
                kept.push(candidate);
            }
        }
        self.candidates = kept;
    }

    /// Tunes the candidates that trail the leader by at most `margin` for each label.
    fn heat(&mut self, labelled: &Labelled, margin: f64, steps: usize) {
        let limit = self.candidates[0].surprise + CHANCE + margin * self.raced as f64;
        let running = self.candidates.par_iter_mut().filter(|candidate| candidate.surprise <= limit);
        running.for_each(|candidate| candidate.tune(labelled, self.raced, steps));
        self.rank();
    }

    fn rank(&mut self) {
        self.candidates.sort_by(|a, b| a.surprise.total_cmp(&b.surprise));
    }
}
