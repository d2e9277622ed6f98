//! The contest between a group's candidates, which spends steps only on those that may still win.

use rayon::prelude::*;
use turaco_nn::kernel::{Noise, knob};

use super::candidate::{Candidate, Freedom, Labelled};
use super::hypotheses::Hypothesis;

/// With fewer labels, the program's own shape is taken untuned.
const FEWEST_LABELS: usize = 4;
/// The race is run on at most this many labels, and its winner tuned on at most the next.
const RACE_LABELS: usize = 400;
const POLISH_LABELS: usize = 1200;

pub(super) struct Race {
    /// The leader is first.
    candidates: Vec<Candidate>,
    /// The labels that the race was last run on.
    raced: usize,
}

impl Race {
    pub fn new(hypotheses: Vec<Hypothesis>, noise: Noise) -> Self {
        Self {
            candidates: hypotheses.into_iter().map(|hypothesis| Candidate::new(hypothesis, noise)).collect(),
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
        let unsuited = self.candidates[0].hypothesis.prepare(labelled, FEWEST_LABELS).is_none();
        if count > self.raced || unsuited {
            self.raced = count;
            self.heat(labelled, f64::INFINITY, knob("S1", 8.0));
            self.heat(labelled, knob("M2", 0.5), knob("S2", 20.0));
            for freedom in [Freedom::Shears, Freedom::Warps, Freedom::Roughness] {
                if knob(&format!("{freedom:?}"), 1.0) == 0.0 {
                    continue;
                }
                let leaders = self.candidates.iter_mut().take(knob("LEADERS", 1.0) as usize);
                let mut freer: Vec<Candidate> = leaders.filter_map(|leader| leader.offer(freedom, count)).collect();
                freer.par_iter_mut().for_each(|candidate| candidate.tune(labelled, count, knob("S3", 25.0) as usize));
                self.candidates.extend(freer);
                self.rank();
            }
            let limit = self.candidates[0].surprise + 20.0 + knob("DROP", 100.0) * count as f64;
            if limit.is_finite() {
                self.candidates.retain(|candidate| candidate.surprise <= limit || candidate.freedoms.is_empty());
            }
        }
        if labelled.values.len() > count {
            self.candidates[0].tune(labelled, POLISH_LABELS, 15);
        }
        if knob("TRACE", 0.0) > 0.0 {
            for c in &self.candidates {
                eprintln!(
                    "  n={count} {:9.1} {} {:?} terms {} settings {}",
                    c.surprise,
                    c.hypothesis.name,
                    c.freedoms,
                    c.hypothesis.features.shapes.len(),
                    c.covariance().settings()
                );
            }
            eprintln!();
        }
    }

    /// Tunes the candidates that trail the leader by at most `margin` for each label.
    fn heat(&mut self, labelled: &Labelled, margin: f64, steps: f64) {
        let limit = self.candidates[0].surprise + 10.0 + margin * self.raced as f64;
        let running = self.candidates.par_iter_mut().filter(|candidate| candidate.surprise <= limit);
        running.for_each(|candidate| candidate.tune(labelled, self.raced, steps as usize));
        self.rank();
    }

    fn rank(&mut self) {
        self.candidates.sort_by(|a, b| a.surprise.total_cmp(&b.surprise));
    }
}
