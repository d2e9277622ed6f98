//! A fit to a tolerance.

use serde::Serialize;
use turaco_core::{Error, Monitor, Original, Problem, Result, Rows};
use turaco_model::{Model, Verdict};

use crate::goal::Tolerance;

pub struct StandIn {
    pub model: Model,
    pub asked: Tolerance,
    pub worst: (f64, Vec<f64>),
    pub unresolved: f64,
    pub labels: usize,
    pub description: String,
    pub(crate) inputs: Rows,
}

impl StandIn {
    pub(crate) fn summary(&self) -> impl Serialize {}
    pub(crate) fn shortfall(&self) -> Option<String> {
        None
    }
    pub(crate) fn page(&self, _: &Problem, _: Option<&Verdict>) -> Result<String> {
        Ok(String::new())
    }
}

pub fn fit(_: &Problem, _: Option<&mut (dyn Original + '_)>, _: &Tolerance, _: &dyn Monitor) -> Result<StandIn> {
    Err(Error::options("this build cannot fit to a tolerance; give a budget"))
}
