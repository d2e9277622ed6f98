//! Fits, judged on fresh rows against functions written again in Rust.

mod budget;
mod honesty;
mod outside;
mod shape;
mod sources;
mod values;

use turaco_analysis::{Analysis, AnalysisOptions, analyze};
use turaco_core::LabelSource;
use turaco_core::{Program, Result, Rows, Silent};
use turaco_learn::fit::{Fit, FitOptions, ProgramLabels, fit};
use turaco_model::{Prediction, Predictor, Request, evaluate};

struct Case {
    program: Program,
    analysis: Analysis,
}

/// A simulator that is a function of one row, and counts its calls.
struct Function<F>(F, usize);

impl<F: FnMut(&[f64]) -> f64> LabelSource for Function<F> {
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        self.1 += inputs.len();
        Ok(Rows::from_values(inputs.iter().map(&mut self.0).collect(), 1))
    }
}

fn budget(budget: usize) -> FitOptions {
    FitOptions { budget: Some(budget), ..FitOptions::default() }
}

fn predict(fit: &Fit, row: &[f64]) -> Prediction {
    let request = Request { gradients: true, ..Request::default() };
    Predictor::new(&fit.model).unwrap().predict(&Rows::from_values(row.to_vec(), row.len()), request).unwrap()
}

impl Case {
    fn new(source: &str) -> Self {
        let program = turaco_front::parse(source).unwrap();
        Self { analysis: analyze(&program, &AnalysisOptions::default(), &Silent).unwrap(), program }
    }

    fn example(name: &str) -> Self {
        Self::new(&std::fs::read_to_string(format!("{}/../../examples/{name}.t", env!("CARGO_MANIFEST_DIR"))).unwrap())
    }

    fn try_fit(&self, labels: &mut dyn LabelSource, options: &FitOptions) -> Result<Fit> {
        fit(&self.program, &self.analysis, labels, options, &Silent)
    }

    fn fit(&self, options: &FitOptions) -> Fit {
        self.try_fit(&mut ProgramLabels(&self.program), options).unwrap()
    }

    fn error(&self, labels: usize) -> f64 {
        self.fit(&budget(labels)).summary.error.unwrap()
    }

    fn simulate(&self, labels: usize, function: impl FnMut(&[f64]) -> f64) -> Fit {
        self.try_fit(&mut Function(function, 0), &budget(labels)).unwrap()
    }

    fn error_against(&self, fit: &Fit, function: impl FnMut(&[f64]) -> f64) -> f64 {
        let rows = self.analysis.test_rows(&self.program, 2000, 99).unwrap();
        evaluate(&fit.model, &rows, &Function(function, 0).label(&rows).unwrap()).unwrap().overall.error
    }
}
