//! From a data set and a method to an experiment.

use std::sync::Arc;

use anyhow::Result;
use turaco_analysis::{Analysis, AnalysisOptions, Strategy, Workload, analyze};
use turaco_core::{Program, Silent};
use turaco_learn::fit::{FitOptions, Learner};
use turaco_workflow::compare::{CompareOptions, Experiment};

use crate::recording::{DATA_SETS, DataSet, Recording, Split};
use crate::scene::Scene;
use crate::settings::{Part, Settings};

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    /// The paper's analysis and learner, under four strategies.
    Paper,
    /// What `turaco fit` does with no options.
    Default,
}

impl Method {
    pub fn chosen(settings: &Settings) -> impl Iterator<Item = Self> {
        let methods = [(Self::Paper, Part::Paper), (Self::Default, Part::Default)];
        methods.into_iter().filter(|(_, part)| settings.has(*part)).map(|(method, _)| method)
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Paper => "paper",
            Self::Default => "default",
        }
    }

    /// What the study calls one of the method's strategies.
    pub fn label(self, strategy: Strategy) -> &'static str {
        match self {
            Self::Paper => strategy.name(),
            Self::Default => "default learner",
        }
    }

    pub fn analysis(self) -> AnalysisOptions {
        match self {
            Self::Paper => {
                AnalysisOptions { beta: Some(1.0), published: true, delta: Some(0.001), ..Default::default() }
            }
            Self::Default => AnalysisOptions::default(),
        }
    }
}

pub struct Data<'a> {
    pub settings: &'a Settings,
    pub scene: Scene,
    pub shader: Program,
    pub training: Recording,
    test: Recording,
}

impl<'a> Data<'a> {
    pub fn record(scene: Scene, settings: &'a Settings) -> Result<Self> {
        let training = Recording::new(&scene, Split::Training, settings.recorded.0);
        let test = Recording::new(&scene, Split::Test, settings.recorded.1);
        Ok(Self { settings, scene, shader: super::shader()?, training, test })
    }

    /// Over the training pixels alone.
    pub fn analyse(&self, set: DataSet, options: AnalysisOptions) -> Result<Analysis> {
        let workload = Some(Arc::new(Workload::from_table(&self.shader, &self.training.rows(set))?));
        Ok(analyze(&self.shader, &AnalysisOptions { workload, ..options }, &Silent)?)
    }

    pub fn experiment<'b>(&'b self, set: DataSet, method: Method, analysis: &'b Analysis) -> Result<Experiment<'b>> {
        let Settings { budgets, trials, training, seed, .. } = self.settings;
        // Each data set has seeds of its own, so that the mean over them rests on independent trials.
        let index = DATA_SETS.iter().take_while(|&&other| other != set).count();
        let seed = seed.wrapping_mul(DATA_SETS.len() as u64).wrapping_add(index as u64);
        let common = CompareOptions { budgets: budgets.clone(), trials: *trials, seed, ..Default::default() };
        let options = match method {
            Method::Paper => CompareOptions { learner: Learner::Paper, training: training.clone(), ..common },
            Method::Default => CompareOptions { strategies: vec![FitOptions::default().strategy()], ..common },
        };
        Ok(Experiment::with_test_rows(&self.shader, analysis, options, self.test.rows(set))?)
    }
}
