//! A program, and the jobs that start from one.

use std::path::{Path, PathBuf};

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;
use serde::{Deserialize, Serialize};
use turaco_analysis::{AnalysisOptions, analyze};
use turaco_cli::options::{FitArgs, PlanArgs};
use turaco_core::graph::{Graph, Node, NodeId};
use turaco_core::program::{Input, Output, Presets, Site};
use turaco_core::{Monitor, Problem, Source, Span, file};
use turaco_front::{Language, Live, ReadOptions};
use turaco_learn::simulator::{Backend, Command, JournalFile, Labeller};
use turaco_table::{Outline, Table, Wanted};
use turaco_workflow::{Labels, Outcome};

use crate::convert::{OrRaise, from_json, to_array, to_json, to_rows};
use crate::data::{Data, Headed, Keywords, Read, Spelling, setting, spelling};
use crate::function::Function;
use crate::keywords::parse;
use crate::live::{Interpreter, keep_useful_guards, trial_rows, trial_values};
use crate::model::{Model, paths_of};
use crate::simulator::Callable;
use crate::{compare, job, threads};

#[pyclass(frozen, module = "turaco._turaco")]
pub struct Program {
    program: turaco_core::Program,
    reading: Reading,
    ranges_are_set: bool,
}

/// How the source was read.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Reading {
    function: Option<String>,
    /// Parameters that are inputs although they have a default.
    varying: Vec<String>,
    /// Those that were read, which no fit may write over.
    #[serde(skip)]
    files: Vec<PathBuf>,
}

impl Reading {
    /// The paths are made whole, since the working folder may change before a fit.
    fn of_files(files: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { files: files.into_iter().filter_map(|file| std::path::absolute(file).ok()).collect(), ..Self::default() }
    }

    fn options(&self, (with, include, define): Surroundings) -> ReadOptions {
        ReadOptions { function: self.function.clone(), varying: self.varying.clone(), with, include, define }
    }
}

/// A shader's further files, its folders to include from, and its macros.
type Surroundings = (Vec<PathBuf>, Vec<PathBuf>, Vec<String>);

/// What a pickle holds: the source, and what a side file or the user has changed since it was read.
#[derive(Serialize, Deserialize)]
struct State {
    source: Source,
    reading: Reading,
    inputs: Vec<Input>,
    presets: Presets,
    #[serde(default)]
    aliases: Vec<(String, String)>,
    ranges_are_set: bool,
    /// For Python, whose source alone does not tell what it imports or what the interpreter held.
    #[serde(default)]
    formulas: Option<Formulas>,
}

#[derive(Serialize, Deserialize)]
struct Formulas {
    nodes: Vec<(Node, Span)>,
    outputs: Vec<Output>,
    sites: Vec<Site>,
    constraint: Option<NodeId>,
}

impl Formulas {
    fn of(program: &Problem) -> Self {
        let Problem { graph, outputs, sites, constraint, .. } = program;
        let nodes = graph.ids().map(|id| (graph.node(id), graph.span(id))).collect();
        Self { nodes, outputs: outputs.clone(), sites: sites.clone(), constraint: *constraint }
    }

    fn program(self, source: Source) -> Problem {
        let (Self { nodes, outputs, sites, constraint }, mut graph) = (self, Graph::default());
        nodes.into_iter().for_each(|(node, span)| _ = graph.add(node, span));
        Problem { source, graph, outputs, sites, constraint, ..Problem::default() }
    }
}

#[derive(FromPyObject)]
enum Simulator {
    Command(String),
    Callable(Py<PyAny>),
}

impl Program {
    fn from_source(py: Python<'_>, source: &Source, reading: Reading, around: Surroundings) -> PyResult<Self> {
        let (language, options) = (Language::of(Path::new(&source.name)), reading.options(around));
        Ok(Self::as_read(py.detach(|| turaco_front::read_with(source, language, &options)).or_raise()?, reading))
    }

    fn as_read(program: turaco_core::Program, mut reading: Reading) -> Self {
        reading.files.extend(program.source.parts.iter().filter_map(|part| part.path.clone()));
        Self { program, reading, ranges_are_set: false }
    }
}

#[pymethods]
impl Program {
    /// The extension of `name` tells the language.
    #[new]
    #[pyo3(signature = (name, text, function, varying, around = Surroundings::default()))]
    fn read(
        py: Python<'_>,
        name: String,
        text: String,
        function: Option<String>,
        varying: Vec<String>,
        around: Surroundings,
    ) -> PyResult<Self> {
        Self::from_source(py, &Source::new(name, text), Reading { function, varying, files: Vec::new() }, around)
    }

    #[staticmethod]
    fn load(
        py: Python<'_>,
        path: PathBuf,
        function: Option<String>,
        varying: Vec<String>,
        around: Surroundings,
    ) -> PyResult<Self> {
        let reading =
            Reading { function, varying, ..Reading::of_files([path.clone(), turaco_front::side_file(&path)]) };
        let options = reading.options(around);
        Ok(Self::as_read(job::run(py, |job| turaco_front::load_with(&path, &options, job))?, reading))
    }

    /// Also gives what could not be read, and whether the reading holds only on this domain.
    #[staticmethod]
    fn read_live(
        py: Python<'_>,
        source: (String, String),
        host: Py<PyAny>,
        domain: Vec<(String, String)>,
        has_ranges: bool,
        rows: Vec<f64>,
    ) -> PyResult<(Self, Vec<String>, bool)> {
        let read = job::run(py, |job| {
            let host = &Interpreter { host: host.into(), job };
            turaco_front::read_live(
                &Source::new(source.0, source.1),
                &Live { host, domain: &domain, has_ranges, rows: &rows },
            )
        })?;
        let program = Self { program: read.program, reading: Reading::default(), ranges_are_set: !domain.is_empty() };
        Ok((program, read.unread, read.is_partial))
    }

    /// Rows to check a reading on.
    fn trial_rows<'py>(&self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyArray2<f64>>> {
        Ok(to_array(py, job::run(py, |job| trial_rows(&self.program, count, job))?))
    }

    /// The outputs, which may be NaN; whether each row's are free of `unknown`; and a number for its path.
    #[allow(clippy::type_complexity)]
    fn trial_values<'py>(
        &self,
        py: Python<'py>,
        x: PyReadonlyArray2<'py, f64>,
    ) -> PyResult<(Bound<'py, PyArray2<f64>>, Vec<bool>, Vec<Option<u32>>)> {
        let rows = to_rows(&x);
        let ((outputs, is_known), paths) =
            job::run(py, |_| Ok((trial_values(&self.program, &rows), self.program.route(&rows).of_row)))?;
        Ok((to_array(py, outputs), is_known, paths))
    }

    /// The same formulas under the names that a black box has, to guide the fit of that.
    fn named_as(&self, py: Python<'_>, other: &Self) -> PyResult<Self> {
        let mut program = self.program.clone();
        if program.constraint.is_some() {
            job::run(py, |job| keep_useful_guards(&mut program, job))?;
        }
        program.source.name.clone_from(&other.program.source.name);
        program.outputs.iter_mut().zip(other.outputs()).for_each(|(output, name)| output.name = name);
        Ok(Self { program, reading: self.reading.clone(), ranges_are_set: self.ranges_are_set })
    }

    /// A function that is known only by the names of its inputs and outputs.
    #[staticmethod]
    fn black_box(name: &str, inputs: Vec<String>, outputs: Vec<String>) -> PyResult<Self> {
        let program = Problem::black_box(name, &inputs, &outputs).or_raise()?;
        Ok(Self { program, reading: Reading::default(), ranges_are_set: false })
    }

    /// The problem that some tables and ranges pose, and the tables' rows. `names` are the outputs, and those ignored.
    #[staticmethod]
    fn outline(
        py: Python<'_>,
        name: String,
        tables: Vec<Headed>,
        names: (Vec<String>, Vec<String>),
        domain: Vec<(String, String)>,
        aliases: Vec<(String, String)>,
        needs_labels: bool,
    ) -> PyResult<(Self, Read)> {
        let reading = Reading::of_files(tables.iter().filter_map(Headed::file));
        let (outline, tables): (_, Vec<Table>) = (
            Outline { name, outputs: names.0, ignore: names.1, domain, aliases },
            tables.into_iter().map(Into::into).collect(),
        );
        let wanted = if needs_labels { Wanted::Labelled } else { Wanted::Run };
        let (program, labelled) = job::run(py, |job| outline.read(&tables, wanted, job))?;
        Ok((Self { program, reading, ranges_are_set: !outline.domain.is_empty() }, Read(labelled)))
    }

    #[staticmethod]
    fn from_state(py: Python<'_>, state: &str) -> PyResult<Self> {
        let State { source, reading, inputs, presets, aliases, ranges_are_set, formulas } =
            from_json(state).or_raise()?;
        let program = match formulas {
            Some(formulas) => formulas.program(source),
            None => Self::from_source(py, &source, reading.clone(), Surroundings::default())?.program,
        };
        Ok(Self { program: turaco_core::Program { inputs, presets, aliases, ..program }, reading, ranges_are_set })
    }

    fn state(&self) -> String {
        let turaco_core::Program { source, inputs, presets, aliases, .. } = self.program.clone();
        to_json(&State {
            formulas: (Language::of(&source.name) == Language::Python).then(|| Formulas::of(&self.program)),
            source,
            reading: self.reading.clone(),
            inputs,
            presets,
            aliases,
            ranges_are_set: self.ranges_are_set,
        })
    }

    fn source(&self) -> (&str, &str) {
        (&self.program.source.name, &self.program.source.text)
    }

    fn has_values(&self) -> bool {
        self.program.has_values()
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

    fn with_aliases(&self, aliases: Vec<(String, String)>) -> PyResult<Self> {
        let mut program = self.program.clone();
        aliases.iter().try_for_each(|(heading, name)| program.set_alias(heading, name)).or_raise()?;
        Ok(Self { program, reading: self.reading.clone(), ranges_are_set: self.ranges_are_set })
    }

    fn spelling(&self) -> Spelling {
        spelling(&self.program)
    }

    fn convert(&self, py: Python<'_>) -> PyResult<String> {
        let program = &self.program;
        py.detach(|| program.check_precision(&program.inputs).map(|()| turaco_front::print_program(program))).or_raise()
    }

    fn run<'py>(&self, py: Python<'py>, x: PyReadonlyArray2<'py, f64>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (rows, pool) = (to_rows(&x), threads::shared(py)?);
        Ok(to_array(py, py.detach(|| pool.install(|| self.program.run(&rows))).or_raise()?.outputs))
    }

    fn paths(&self, py: Python<'_>, x: PyReadonlyArray2<'_, f64>) -> PyResult<Vec<Option<String>>> {
        paths_of(py, &self.program, &x)
    }

    /// Random rows from the inputs' distributions.
    fn rows<'py>(&self, py: Python<'py>, count: usize) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let draw = |job: &dyn Monitor| {
            analyze(&self.program, &AnalysisOptions::default(), job)?.test_rows(&self.program, count, 0)
        };
        Ok(to_array(py, job::run(py, |job| draw(job))?))
    }

    fn analyze(&self, keywords: Keywords<'_>) -> PyResult<String> {
        let (py, plan, recorded) = (keywords.0.py(), parse::<PlanArgs>(&keywords.0)?, keywords.1);
        job::run(py, |job| {
            let analysis = analyze(&self.program, &setting(&plan.analysis, recorded, &self.program, job)?, job)?;
            Ok(to_json(&analysis.listing(&self.program, plan.strategy.unwrap_or_default(), plan.budget)?))
        })
    }

    fn sample<'py>(&self, keywords: Keywords<'py>, known: Option<Data>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let (py, plan, recorded) = (keywords.0.py(), parse::<PlanArgs>(&keywords.0)?, keywords.1);
        let rows = job::run(py, |job| {
            let known = known.map(|known| known.rows(&self.program, Wanted::Run, job)).transpose()?;
            let setting = setting(&plan.analysis, recorded, &self.program, job)?;
            turaco_workflow::sample(&self.program, known.as_ref(), &setting, &plan.options(), job)
        })?;
        Ok(to_array(py, rows))
    }

    /// Either `function`, or `data` and `simulator`, give the labels. `journal` is the stem of an unnamed one.
    #[pyo3(signature = (keywords, *, data=None, simulator=None, journal=None, function=None))]
    fn fit(
        &self,
        keywords: Keywords<'_>,
        data: Option<Data>,
        simulator: Option<Simulator>,
        journal: Option<PathBuf>,
        function: Option<Py<PyAny>>,
    ) -> PyResult<(Model, String)> {
        let (py, options, recorded, program) =
            (keywords.0.py(), parse::<FitArgs>(&keywords.0)?, keywords.1, &self.program);
        if simulator.is_none() {
            options.check_without_simulator(false).or_raise()?;
        }
        let running = options.simulator(journal.map_or(JournalFile::None, JournalFile::Shared));
        let command = match &simulator {
            Some(Simulator::Command(line)) => Some(Command::new(line)),
            _ => None,
        };
        let mut inputs = self.reading.files.clone();
        inputs.extend(
            data.as_ref().and_then(Data::file).into_iter().chain(options.plan.analysis.workload().map(Path::to_owned)),
        );
        let outputs = Vec::from_iter(options.report.as_deref());
        turaco_workflow::check_fit_files(&outputs, inputs, &running.journal, command.as_ref()).or_raise()?;
        job::run(py, |job| {
            let mut function = function.map(|function| Function::new(function, job));
            let labelled = data.map(|data| data.labelled(program, job)).transpose()?;
            let backend = simulator.map(|simulator| -> Box<dyn Backend> {
                match simulator {
                    Simulator::Command(line) => Box::new(Command::new(&line)),
                    Simulator::Callable(simulator) => {
                        Box::new(Callable { simulator, job, on_caller: running.jobs == 1 })
                    }
                }
            });
            let labels = match (&mut function, &labelled, &backend) {
                (Some(function), ..) => Labels::Function(function),
                (.., Some(backend)) => {
                    let mut labeller = Labeller::new(backend.as_ref(), &running, job)?;
                    labelled.iter().for_each(|labelled| labeller.add_table(labelled));
                    Labels::Simulator(Box::new(labeller))
                }
                (_, Some(labelled), _) => Labels::Table { labelled, ranges_are_set: self.ranges_are_set },
                _ => Labels::Program,
            };
            let setting = setting(&options.plan.analysis, recorded, program, job)?;
            let fitted = turaco_workflow::fit(program, labels, setting, &options.goal(), job)?;
            if let Some(path) = &options.report {
                file::write_bytes(path, fitted.page(program)?.as_bytes())?;
            }
            let is_for_speed = matches!(fitted.outcome, Outcome::StandIn(_));
            fitted
                .speed
                .iter()
                .filter(|speed| is_for_speed && speed.is_slower())
                .for_each(|speed| job.note(&speed.to_string()));
            fitted.shortfall.iter().for_each(|how| job.note(&format!("the model was made, but {how}")));
            Ok((Model::new(fitted.model().clone())?, to_json(&fitted.summary())))
        })
    }

    fn compare(&self, keywords: Keywords<'_>, output: Option<PathBuf>, runner: Option<Py<PyAny>>) -> PyResult<String> {
        compare::compare(&self.program, keywords, output, runner)
    }

    fn run_trial(&self, keywords: Keywords<'_>, trial: &str) -> PyResult<String> {
        compare::run_trial(&self.program, keywords, trial)
    }
}
