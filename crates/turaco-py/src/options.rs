//! Keyword options and tables, as the library's own types.

use std::path::PathBuf;
use std::str::FromStr;
use std::sync::Arc;

use numpy::PyReadonlyArray2;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use turaco_analysis::{AnalysisOptions, Workload};
use turaco_core::program::Path;
use turaco_core::{Error, Monitor, Program, Result, Rows};
use turaco_learn::fit::{FitOptions, Training};
use turaco_learn::simulator::{JournalFile, SimulatorOptions};
use turaco_read::table::{self, Labelled};

use crate::convert::{OrRaise, exception, to_rows};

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

    /// As [`table::read_known`].
    pub fn known(&self, program: &Program) -> Result<Rows> {
        match self {
            Self::Arrays(inputs, outputs) => table::join(inputs, outputs, program),
            Self::File(path) => table::read_known(&[path], program),
        }
    }
}

#[derive(FromPyObject)]
enum Recorded {
    Array(#[pyo3(from_py_with = owned_rows)] Rows),
    File(PathBuf),
}

/// The options of an analysis, with the workload still to be read.
pub struct Setting {
    options: AnalysisOptions,
    workload: Option<Recorded>,
}

impl Setting {
    pub fn read(self, program: &Program, monitor: &dyn Monitor) -> Result<AnalysisOptions> {
        let workload = self.workload.map(|recorded| match recorded {
            Recorded::Array(rows) => {
                let complete = table::complete_rows("workload", &rows, &program.input_names(), monitor)?;
                Workload::from_rows(program, &complete, self.options.seed)
            }
            Recorded::File(path) => Workload::read(&path, program, self.options.seed, monitor),
        });
        Ok(AnalysisOptions { workload: workload.transpose()?.map(Arc::new), ..self.options })
    }
}

/// A method's keyword arguments. One that is absent counts as None.
pub struct Keywords<'a, 'py>(pub &'a Bound<'py, PyDict>);

impl<'py> Keywords<'_, 'py> {
    pub fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else { return Ok(None) };
        value.extract::<T>().map(Some).map_err(|error| {
            let cause: PyErr = error.into();
            exception(Error::options(format!("{name} cannot be {value:?}: {}", cause.value(value.py()))))
        })
    }

    pub fn or_default<T: FromPyObjectOwned<'py> + Default>(&self, name: &str) -> PyResult<T> {
        self.get(name).map(Option::unwrap_or_default)
    }

    /// One of a library type's names.
    pub fn choice<T: FromStr<Err = Error>>(&self, name: &str) -> PyResult<Option<T>> {
        self.get::<String>(name)?.map(|word| word.parse().or_raise()).transpose()
    }

    pub fn setting(&self) -> PyResult<Setting> {
        let weighted = |(path, weight): (String, f64)| match Path::parse(&path) {
            Some(path) => Ok((path, weight)),
            None => Err(Error::options(format!("`{path}` is not a path, which is made of l and r"))),
        };
        let frequencies = self.or_default::<Vec<_>>("frequencies")?.into_iter().map(weighted);
        let options = AnalysisOptions {
            beta: self.get("beta")?,
            published: self.or_default("published")?,
            delta: self.get("delta")?,
            frequencies: frequencies.collect::<Result<_>>().or_raise()?,
            workload: None,
            seed: self.or_default("seed")?,
        };
        Ok(Setting { options, workload: self.get("workload")? })
    }

    pub fn fit(&self) -> PyResult<FitOptions> {
        let loss = self.get::<String>("loss")?.map(|name| serde_json::from_value(name.into())).transpose();
        let training = Training {
            hidden: self.get("hidden")?,
            steps: self.get("steps")?,
            batch: self.get("batch")?,
            learning_rate: self.get("lr")?,
            loss: loss.map_err(|error| Error::options(format!("loss: {error}"))).or_raise()?,
        };
        Ok(FitOptions {
            budget: self.get("budget")?,
            strategy: self.choice("strategy")?,
            learner: self.choice("learner")?.unwrap_or_default(),
            training,
            target_error: self.get("target_error")?,
            max_cost: self.get("max_cost")?,
            seed: self.or_default("seed")?,
            ..FitOptions::default()
        })
    }

    pub fn simulator(&self) -> PyResult<SimulatorOptions> {
        let journal =
            self.get("labels")?.map(JournalFile::Named).or(self.get("journal_stem")?.map(JournalFile::Beside));
        Ok(SimulatorOptions {
            journal: journal.unwrap_or(JournalFile::None),
            trust_journal: self.or_default("trust_labels")?,
            jobs: self.or_default("jobs")?,
            batch_rows: self.get("batch_rows")?,
            timeout: self.get("timeout")?,
        })
    }
}
