//! Tables and workloads, as the library's own types.

use std::path::PathBuf;
use std::sync::Arc;

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use turaco_analysis::{AnalysisOptions, Workload};
use turaco_cli::options::AnalysisArgs;
use turaco_core::{Monitor, Program, Result, Rows};
use turaco_table::Labelled;

use crate::convert::to_rows;

fn owned_rows(array: &Bound<'_, PyAny>) -> PyResult<Rows> {
    Ok(to_rows(&array.extract::<PyReadonlyArray2<'_, f64>>()?))
}

/// Inputs with their outputs.
#[derive(FromPyObject)]
pub enum Data {
    Arrays(#[pyo3(from_py_with = owned_rows)] Rows, #[pyo3(from_py_with = owned_rows)] Rows),
    File(PathBuf),
}

impl Data {
    pub fn labelled(&self, program: &Program, monitor: &dyn Monitor) -> Result<Labelled> {
        match self {
            Self::Arrays(inputs, outputs) => Labelled::from_rows(inputs, outputs, program, monitor),
            Self::File(path) => Labelled::read(&[path], program, monitor),
        }
    }

    /// As [`turaco_table::read_known`].
    pub fn known(&self, program: &Program) -> Result<Rows> {
        match self {
            Self::Arrays(inputs, outputs) => turaco_table::join(inputs, outputs, program),
            Self::File(path) => turaco_table::read_known(&[path], program),
        }
    }
}

/// Recorded inputs that are given as an array. Those in a file are among the options.
#[derive(FromPyObject)]
pub struct Recorded(#[pyo3(from_py_with = owned_rows)] Rows);

/// A call's options, with its workload apart if that is an array.
pub type Keywords<'py> = (Bound<'py, PyDict>, Option<Recorded>);

/// The options of an analysis, with its workload read.
pub fn setting(
    options: &AnalysisArgs,
    recorded: Option<Recorded>,
    program: &Program,
    monitor: &dyn Monitor,
) -> Result<AnalysisOptions> {
    let mut setting = options.options(program, monitor)?;
    if let Some(Recorded(rows)) = recorded {
        let complete = turaco_table::complete_rows("workload", &rows, &program.input_names(), monitor)?;
        setting.workload = Some(Arc::new(Workload::from_rows(program, &complete, setting.seed)?));
    }
    Ok(setting)
}
