//! A program, and the jobs that start from one.

use std::path::{Path, PathBuf};

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use serde::{Deserialize, Serialize};
use turaco_analysis::analyze;
use turaco_core::program::{Input, Presets};
use turaco_core::{Source, file};
use turaco_learn::simulator::{Backend, Command};
use turaco_read::front::{self, Language};
use turaco_workflow::Truths;
use turaco_workflow::report;

use crate::convert::{OrRaise, from_json, to_array, to_json, to_rows};
use crate::model::Model;
use crate::options::{Data, Keywords};
use crate::simulator::Callable;
use crate::{compare, job, threads};

#[pyclass(frozen, module = "turaco._turaco")]
pub struct Program {
    program: turaco_core::Program,
    reading: Reading,
    ranges_are_set: bool,
}

/// How the source was read.
#[derive(Clone, Serialize, Deserialize)]
struct Reading {
    function: Option<String>,
    /// Parameters that are inputs although they have a default.
    varying: Vec<String>,
}

impl Reading {
    fn varying(&self) -> Vec<&str> {
        self.varying.iter().map(String::as_str).collect()
    }
}

/// What a pickle holds: the source, and what a side file or the user has changed since it was read.
#[derive(Serialize, Deserialize)]
struct State {
    source: Source,
    reading: Reading,
    inputs: Vec<Input>,
    presets: Presets,
    ranges_are_set: bool,
}

#[derive(FromPyObject)]
enum Simulator {
    Command(String),
    Callable(Py<PyAny>),
}

#[pymethods]
impl Program {
    /// The extension of `name` tells the language.
    #[new]
    fn read(
        py: Python<'_>,
        name: String,
        text: String,
        function: Option<String>,
        varying: Vec<String>,
    ) -> PyResult<Self> {
        let (language, source, reading) =
            (Language::of(Path::new(&name)), Source::new(name, text), Reading { function, varying });
        let program =
            py.detach(|| front::read_varying(&source, language, reading.function.as_deref(), &reading.varying()));
        Ok(Self { program: program.or_raise()?, reading, ranges_are_set: false })
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf, function: Option<String>, varying: Vec<String>) -> PyResult<Self> {
        let reading = Reading { function, varying };
        let program =
            job::run(py, |job| front::load_varying(&path, reading.function.as_deref(), &reading.varying(), job))?;
        Ok(Self { program, reading, ranges_are_set: false })
    }

    #[staticmethod]
    fn from_state(py: Python<'_>, state: &str) -> PyResult<Self> {
        let State { source, reading, inputs, presets, ranges_are_set } = from_json(state).or_raise()?;
        let Self { program, reading, .. } =
            Self::read(py, source.name, source.text, reading.function, reading.varying)?;
        Ok(Self { program: turaco_core::Program { inputs, presets, ..program }, reading, ranges_are_set })
    }

    fn state(&self) -> String {
        let turaco_core::Program { source, inputs, presets, .. } = self.program.clone();
        to_json(&State { source, reading: self.reading.clone(), inputs, presets, ranges_are_set: self.ranges_are_set })
    }

    fn source(&self) -> (&str, &str) {
        (&self.program.source.name, &self.program.source.text)
    }

    fn inputs(&self) -> Vec<String> {
        self.program.input_names()
    }

    fn outputs(&self) -> Vec<String> {
        self.program.output_names()
    }

    fn with_domain(&self, domain: Vec<(String, String)>) -> PyResult<Self> {
        let mut program = self.program.clone();
        domain.iter().try_for_each(|(name, range)| program.set_domain(name, range)).or_raise()?;
        Ok(Self { program, reading: self.reading.clone(), ranges_are_set: self.ranges_are_set || !domain.is_empty() })
    }

    fn convert(&self, py: Python<'_>) -> String {
        py.detach(|| front::print_program(&self.program))
    }

    fn run<'py>(&self, py: Python<'py>, x: PyReadonlyArray2<'py, f64>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (rows, pool) = (to_rows(&x), threads::shared(py)?);
        Ok(to_array(py, py.detach(|| pool.install(|| self.program.run(&rows))).or_raise()?.outputs))
    }

    fn paths(&self, py: Python<'_>, x: PyReadonlyArray2<'_, f64>) -> PyResult<Vec<Option<String>>> {
        paths_of(py, &self.program, &x)
    }

    fn analyze(&self, options: &Bound<'_, PyDict>) -> PyResult<String> {
        let (py, setting, options) = (options.py(), Keywords(options).setting()?, Keywords(options).fit()?);
        job::run(py, |job| {
            let analysis = analyze(&self.program, &setting.read(&self.program, job)?, job)?;
            Ok(to_json(&analysis.listing(&self.program, options.strategy.unwrap_or_default(), options.budget)?))
        })
    }

    fn sample<'py>(&self, options: &Bound<'py, PyDict>, known: Option<Data>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, setting, options) = (options.py(), Keywords(options).setting()?, Keywords(options).fit()?);
        let rows = job::run(py, |job| {
            let known = known.map(|known| known.known(&self.program)).transpose()?;
            turaco_workflow::sample(&self.program, known.as_ref(), &setting.read(&self.program, job)?, &options, job)
        })?;
        Ok(to_array(py, rows))
    }

    fn fit(&self, options: &Bound<'_, PyDict>, data: Option<Data>) -> PyResult<(Model, String)> {
        let (py, keywords, program) = (options.py(), Keywords(options), &self.program);
        let (setting, options, running) = (keywords.setting()?, keywords.fit()?, keywords.simulator()?);
        let (simulator, report) = (keywords.get::<Simulator>("simulator")?, keywords.get::<PathBuf>("report")?);
        job::run(py, |job| {
            report.as_deref().map_or(Ok(()), file::check_writable)?;
            let labelled = data.map(|data| data.labelled(program, job)).transpose()?;
            let backend = simulator.map(|simulator| -> Box<dyn Backend> {
                match simulator {
                    Simulator::Command(line) => Box::new(Command::new(&line, program)),
                    Simulator::Callable(simulator) => {
                        Box::new(Callable { simulator, job, on_caller: running.jobs == 1 })
                    }
                }
            });
            let truths = match (&labelled, &backend) {
                (Some(labelled), _) => Truths::Table { labelled, ranges_are_set: self.ranges_are_set },
                (None, Some(backend)) => Truths::Simulator(backend.as_ref(), &running),
                (None, None) => Truths::Program,
            };
            let fitted = turaco_workflow::fit(program, truths, setting.read(program, job)?, &options, job)?;
            if let Some(path) = &report {
                file::write_bytes(path, report::fit_page(program, &fitted.analysis, &fitted.fit)?.as_bytes())?;
            }
            let summary = to_json(&fitted.summary());
            Ok((Model::new(fitted.fit.model)?, summary))
        })
    }

    fn compare(&self, options: &Bound<'_, PyDict>, runner: Option<Py<PyAny>>) -> PyResult<String> {
        compare::compare(&self.program, &Keywords(options), runner)
    }

    fn run_trial(&self, options: &Bound<'_, PyDict>, trial: &str) -> PyResult<String> {
        compare::run_trial(&self.program, &Keywords(options), trial)
    }
}

pub fn paths_of(
    py: Python<'_>,
    program: &turaco_core::Program,
    x: &PyReadonlyArray2<'_, f64>,
) -> PyResult<Vec<Option<String>>> {
    let (rows, pool) = (to_rows(x), threads::shared(py)?);
    program.check_width(rows.width()).or_raise()?;
    let paths = py.detach(|| pool.install(|| program.route(&rows)));
    Ok((0..rows.len()).map(|row| paths.get(row).map(ToString::to_string)).collect())
}
