//! The command line, and the three sizes of the study.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, RangedU64ValueParser};
use clap::{Parser, ValueEnum};
use turaco_learn::fit::{Loss, Training};

use crate::recording::{DATA_SETS, DataSet};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    /// Section 2's example
    Example,
    /// Tables 1 to 3 and Figure 17, with the paper's learner
    Paper,
    /// Turaco's default learner on the same data sets
    Default,
    /// The scenes, the path masks, and renders by each learner that is among the parts
    Pictures,
}

/// Repeats the paper's experiments, and writes study.md with its tables and pictures.
///
/// An interrupted run resumes when it is started again with the same folder.
#[derive(Parser)]
pub struct Args {
    /// The folder for the results
    #[arg(long, short, value_name = "DIR")]
    output: PathBuf,

    /// A small run that shows that everything works, in under a minute
    #[arg(long, conflicts_with = "full")]
    quick: bool,

    /// The paper's 50,000 steps at a learning rate of 0.0001, on more budgets; takes many hours
    #[arg(long)]
    full: bool,

    /// Which parts to run [default: all]
    #[arg(long, value_delimiter = ',')]
    parts: Vec<Part>,

    /// Which data sets to compare on [default: all nine]
    #[arg(long, value_delimiter = ',', value_parser = PossibleValuesParser::new(DATA_SETS.map(|set| set.name)))]
    data_sets: Vec<String>,

    /// Budgets for the renderer, such as 61,206
    #[arg(long, value_delimiter = ',', value_parser = count(1, 100_000))]
    budgets: Vec<usize>,

    /// Trials of each budget; the example gets twice as many
    #[arg(long, value_parser = count(1, 1000))]
    trials: Option<usize>,

    /// Adam steps of the paper's learner on the renderer
    #[arg(long, value_parser = count(1, 10_000_000))]
    steps: Option<usize>,

    /// Its learning rate
    #[arg(long)]
    lr: Option<f64>,

    /// The pictures' width in pixels
    #[arg(long, value_parser = count(30, 2400))]
    width: Option<usize>,

    /// Seeds the labels and the networks. The scene is always the same
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

fn count(least: u64, most: u64) -> RangedU64ValueParser<usize> {
    (least..=most).into()
}

pub struct Settings {
    pub folder: PathBuf,
    parts: Vec<Part>,
    pub data_sets: Vec<DataSet>,
    pub budgets: Vec<usize>,
    pub trials: usize,
    /// The paper's learner on the renderer.
    pub training: Training,
    pub example_budgets: Vec<usize>,
    /// Section 2's recipe is the learner's own, so this is empty unless the run is quick.
    pub example_training: Training,
    /// Pixels recorded from each frame, for training and for testing.
    pub recorded: (usize, usize),
    pub width: usize,
    pub seed: u64,
}

impl Settings {
    pub fn has(&self, part: Part) -> bool {
        self.parts.is_empty() || self.parts.contains(&part)
    }
}

impl Args {
    pub fn settings(self) -> Settings {
        // Fewer steps need a higher rate to get as far.
        let (budgets, trials, steps, rate, recorded, width): (&[usize], _, _, _, _, _) = match (self.quick, self.full) {
            (true, _) => (&[61, 206], 1, 150, 3e-3, (100, 10), 240),
            (_, true) => (&[18, 33, 61, 112, 206, 380, 700], 5, 50_000, 1e-4, (2000, 100), 900),
            _ => (&[33, 61, 112, 206], 5, 2000, 1e-3, (600, 40), 600),
        };
        // Ten steps from 10 to 1,000, even on a logarithmic scale.
        let example_budgets = (0..10).map(|step| (10.0 * 100f64.powf(f64::from(step) / 9.0)).round() as usize);
        let is_chosen = |set: &DataSet| self.data_sets.is_empty() || self.data_sets.iter().any(|name| name == set.name);
        Settings {
            data_sets: DATA_SETS.into_iter().filter(is_chosen).collect(),
            folder: self.output,
            parts: self.parts,
            budgets: if self.budgets.is_empty() { budgets.to_vec() } else { self.budgets },
            trials: self.trials.unwrap_or(trials),
            training: Training {
                hidden: Some(512),
                steps: Some(self.steps.unwrap_or(steps)),
                batch: Some(256),
                learning_rate: Some(self.lr.unwrap_or(rate)),
                loss: Some(Loss::Squared),
            },
            example_budgets: example_budgets.step_by(if self.quick { 3 } else { 1 }).collect(),
            example_training: Training { steps: self.quick.then_some(1000), ..Training::default() },
            recorded,
            width: self.width.unwrap_or(width),
            seed: self.seed,
        }
    }
}
