//! Tables and workloads, as the library's own types.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::slice;
use std::sync::Arc;

use numpy::{PyReadonlyArray1, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use turaco_analysis::{AnalysisOptions, Workload};
use turaco_cli::options::AnalysisArgs;
use turaco_core::{Error, Monitor, Program, Result, Rows};
use turaco_table::{Columns, Frame, Gaps, Labelled, Table, Values, Wanted};

use crate::convert::{OrRaise, to_rows};

fn owned_rows(array: &Bound<'_, PyAny>) -> PyResult<Rows> {
    Ok(to_rows(&array.extract::<PyReadonlyArray2<'_, f64>>()?))
}

/// One column of a frame.
#[derive(FromPyObject)]
pub enum Cells<'py> {
    Numbers(PyReadonlyArray1<'py, f64>),
    Text(Vec<String>),
}

impl From<Cells<'_>> for Values {
    fn from(cells: Cells<'_>) -> Self {
        match cells {
            Cells::Numbers(numbers) => Self::Numbers(numbers.as_array().to_vec()),
            Cells::Text(text) => Self::Text(text),
        }
    }
}

fn owned_frame(columns: &Bound<'_, PyAny>) -> PyResult<Frame> {
    let columns: Vec<(String, Cells<'_>)> = columns.extract()?;
    Ok(Frame(columns.into_iter().map(|(heading, cells)| (heading, cells.into())).collect()))
}

/// A table whose columns go by their headings.
#[derive(FromPyObject)]
pub enum Headed {
    File(PathBuf),
    Frame(#[pyo3(from_py_with = owned_frame)] Frame),
}

impl Headed {
    pub fn file(&self) -> Option<PathBuf> {
        if let Self::File(path) = self { Some(path.clone()) } else { None }
    }
}

impl From<Headed> for Table {
    fn from(table: Headed) -> Self {
        match table {
            Headed::File(path) => Self::File(path),
            Headed::Frame(frame) => Self::Frame(frame),
        }
    }
}

/// The rows of the table that posed a problem, so that it is read only once.
#[pyclass(frozen, module = "turaco._turaco")]
pub struct Read(pub Labelled);

/// Inputs with their outputs.
#[derive(FromPyObject)]
pub enum Data {
    Arrays(#[pyo3(from_py_with = owned_rows)] Rows, #[pyo3(from_py_with = owned_rows)] Rows),
    File(PathBuf),
    Read(Py<Read>),
}

impl Data {
    pub fn file(&self) -> Option<PathBuf> {
        if let Self::File(path) = self { Some(path.clone()) } else { None }
    }

    pub fn labelled(&self, program: &Program, monitor: &dyn Monitor) -> Result<Labelled> {
        self.rows(program, Wanted::Labelled, monitor)
    }

    pub fn rows(&self, program: &Program, wanted: Wanted, monitor: &dyn Monitor) -> Result<Labelled> {
        let table = match self {
            Self::Arrays(inputs, outputs) => Table::of_rows(inputs, outputs, program)?,
            Self::File(path) => Table::File(path.clone()),
            Self::Read(read) => return Ok(read.get().0.clone()),
        };
        Labelled::from_tables(&[table], program, wanted, monitor)
    }
}

/// The words of each input that has some, and the headings that stand for names.
pub type Spelling = (BTreeMap<String, Vec<String>>, Vec<(String, String)>);

pub fn spelling(problem: &Program) -> Spelling {
    let Columns { words, aliases, .. } = Columns::of(problem, &problem.input_names(), Gaps::Keep);
    (words.into_iter().collect(), aliases)
}

/// The position of each wanted name in a header.
#[pyfunction]
pub fn match_columns(
    wanted: Vec<String>,
    header: Vec<String>,
    aliases: Vec<(String, String)>,
) -> PyResult<Vec<Option<usize>>> {
    Columns { aliases, ..Columns::new(&wanted, Gaps::Keep) }.find(&header).map_err(Error::Data).or_raise()
}

/// The code of each cell among some words.
#[pyfunction]
pub fn word_codes(cells: Cells<'_>, words: Vec<String>) -> PyResult<Vec<f64>> {
    let name = "word".to_owned();
    let columns = Columns { words: vec![(name.clone(), words)], ..Columns::new(slice::from_ref(&name), Gaps::Keep) };
    Ok(Frame(vec![(name, cells.into())]).rows(&columns).or_raise()?.into_values())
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
        let complete = turaco_table::complete_rows("workload", &rows, program, monitor)?;
        setting.workload = Some(Arc::new(Workload::from_rows(program, &complete, setting.seed)?));
    }
    Ok(setting)
}
