//! What a fit is asked for: a budget, a target or a tolerance, and which options go with each.

use turaco_analysis::AnalysisOptions;
use turaco_core::program::Bounds;
use turaco_core::{Error, Result, message, option};
use turaco_learn::fit::{FitOptions, Learner};
use turaco_model::routine::Precision;
use turaco_tolerance::ToleranceOptions;

/// With no budget, target or tolerance, a program or a function is fitted to a tolerance of 1e-4.
#[derive(Clone, Debug, Default)]
pub struct Goal {
    /// With a tolerance, only its seed may be set.
    pub learning: FitOptions,
    /// The greatest error that an answered row may have, in standard deviations of each output.
    pub tolerance: Option<f64>,
    /// Makes the tolerance, or the errors and the target, shares of each true value.
    pub relative: bool,
    /// Outputs by name, each with the range that a learnt model's predictions keep within.
    pub bounds: Vec<(String, Bounds)>,
    /// The most bytes in a model that is fitted to a tolerance; 16 MiB by default.
    pub max_size: Option<usize>,
    /// The narrowest numbers in which the tolerance must hold: by default f32 for a shader function, and otherwise f64.
    pub precision: Option<Precision>,
    /// About how many seconds a call of the original takes. A fit to a tolerance calls a slower one less often.
    pub call_time: Option<f64>,
    /// Words of the command that the problem does not tell, such as `-D N=3`, for an export's comment.
    pub arguments: String,
}

impl Goal {
    /// The least error from so many labels.
    pub fn budget(labels: usize) -> Self {
        Self { learning: FitOptions { budget: Some(labels), ..FitOptions::default() }, ..Self::default() }
    }

    /// The options of a fit from a budget or to a target.
    pub(crate) fn learning(&self) -> FitOptions {
        FitOptions { relative: self.relative || self.learning.relative, ..self.learning.clone() }
    }

    /// Nothing if the fit is from a budget or to a target. `is_free` tells that a program or a function gives the labels.
    pub(crate) fn tolerance(&self, is_free: bool, setting: &AnalysisOptions) -> Result<Option<ToleranceOptions>> {
        let FitOptions { budget, target_error, seed, ref training, .. } = self.learning;
        let first = |options: &[(&'static str, bool)]| options.iter().find(|each| each.1).map(|each| option(each.0));
        let own = [
            ("tolerance", self.tolerance.is_some()),
            ("max_size", self.max_size.is_some()),
            ("precision", self.precision.is_some()),
            ("call_time", self.call_time.is_some()),
        ];
        if !is_free {
            let cause = " is for a fit to a tolerance, which needs more labels than a table or a simulator can give; \
                         use it where a program or a function gives the labels";
            return first(&own).map_or(Ok(None), |name| Err(Error::options(message![name, cause])));
        }
        if self.tolerance.is_none() && (budget.is_some() || target_error.is_some()) {
            let refusal =
                |name| message![name, " is for a fit to a tolerance; add ", option("tolerance"), ", or leave it out"];
            return first(&own).map_or(Ok(None), |name| Err(Error::options(refusal(name))));
        }
        let learners = [
            ("budget", budget.is_some()),
            ("target_error", target_error.is_some()),
            ("bounds", !self.bounds.is_empty()),
            ("learner", self.learning.learner != Learner::Auto),
            ("strategy", self.learning.strategy.is_some()),
            ("max_cost", self.learning.max_cost.is_some()),
            ("hidden", training.hidden.is_some()),
            ("steps", training.steps.is_some()),
            ("batch", training.batch.is_some()),
            ("lr", training.learning_rate.is_some()),
            ("loss", training.loss.is_some()),
            ("workload", setting.workload.is_some()),
            ("frequencies", !setting.frequencies.is_empty()),
            ("delta", setting.delta.is_some()),
            ("beta", setting.beta.is_some()),
            ("published", setting.published),
        ];
        if let Some(name) = first(&learners) {
            let cause = message![name, " does not apply to a fit to a tolerance, which takes the labels and the form "];
            return Err(Error::options(cause.then("that it needs on the whole domain; leave it out, or ").then(
                match self.tolerance {
                    Some(_) => message!["leave out ", option("tolerance")],
                    None => message!["give ", option("budget"), " or ", option("target_error")],
                },
            )));
        }
        let (defaults, mut arguments) = (ToleranceOptions::default(), vec![self.arguments.clone()]);
        arguments.extend(self.max_size.map(|bytes| format!("--max-size {bytes}")));
        arguments.extend(self.call_time.map(|seconds| format!("--call-time {seconds:e}")));
        Ok(Some(ToleranceOptions {
            tolerance: self.tolerance.unwrap_or(defaults.tolerance),
            relative: self.learning().relative,
            max_bytes: self.max_size.map_or(defaults.max_bytes, |bytes| bytes as u64),
            precision: self.precision,
            seed,
            arguments: arguments.join(" ").trim().to_owned(),
            row_cost: self.call_time.map(|seconds| 1e9 * seconds),
        }))
    }
}
