//! A trained model.

use std::path::PathBuf;
use std::sync::OnceLock;

use numpy::{IntoPyArray, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};
use serde_json::json;
use turaco_cli::options::ExportArgs;
use turaco_core::{Original, Rows};
use turaco_export::{Constant, Flagged, Values};
use turaco_model::{Flag, IntervalPredictor, Prediction, Predictor, Request, Truth};

use crate::convert::{OrRaise, shaped, to_json, to_rows};
use crate::data::{Data, Spelling, spelling};
use crate::function::Function;
use crate::keywords::parse;
use crate::{job, threads};

/// The work, in the unit of a model's cost, that is done without giving up the GIL: a few tens of microseconds.
const BRIEF_WORK: u64 = 1 << 17;

/// The most rows that the library is sure to run on the calling thread.
const BRIEF_ROWS: usize = 64;

/// The work between two looks for Ctrl-C: about a second.
const SLICE_WORK: u64 = 1 << 33;

#[pyclass(frozen, module = "turaco._turaco")]
pub struct Model {
    model: turaco_model::Model,
    predictor: Predictor,
    /// Built when an interval is first asked for.
    intervals: OnceLock<IntervalPredictor>,
}

type Array<'py> = Bound<'py, PyArrayDyn<f64>>;

/// Values or gradients, and the code of each row's flag.
type Answers = (Vec<f64>, Vec<u8>);

impl Model {
    pub fn new(model: turaco_model::Model) -> turaco_core::Result<Self> {
        Ok(Self { predictor: Predictor::new(&model)?, model, intervals: OnceLock::new() })
    }

    pub fn predictor(&self) -> &Predictor {
        &self.predictor
    }

    /// The counts of inputs and of outputs.
    pub fn shape(&self) -> (usize, usize) {
        (self.model.problem.inputs.len(), self.model.problem.outputs.len())
    }

    fn answer(&self, inputs: &[f64], request: Request) -> turaco_core::Result<Answers> {
        let prediction = self.predictor.predict_values(inputs, request)?;
        let flags = prediction.flags.into_iter().map(|flag| flag.map_or(0, |flag| flag as u8)).collect();
        Ok((prediction.gradients.unwrap_or(prediction.outputs).into_values(), flags))
    }

    fn answer_all(&self, py: Python<'_>, inputs: &[f64], request: Request) -> PyResult<Answers> {
        let width = self.model.problem.inputs.len();
        let row_work = self.predictor.cost().max(1).saturating_mul(if request.gradients { width as u64 } else { 1 });
        if inputs.len() <= BRIEF_ROWS * width && row_work.saturating_mul((inputs.len() / width) as u64) <= BRIEF_WORK {
            return self.answer(inputs, request).or_raise();
        }
        let (pool, mut all) = (threads::shared(py)?, Answers::default());
        for slice in inputs.chunks((SLICE_WORK / row_work).max(1) as usize * width) {
            py.check_signals()?;
            let (values, flags) = py.detach(|| pool.install(|| self.answer(slice, request))).or_raise()?;
            if all.1.is_empty() {
                all = (values, flags);
            } else {
                all.0.extend(values);
                all.1.extend(flags);
            }
        }
        Ok(all)
    }

    /// Gathers the tables that `job` makes of each slice of the rows and its prediction.
    fn with_intervals<'py, const N: usize>(
        &self,
        x: &PyReadonlyArray2<'py, f64>,
        extrapolate: bool,
        job: impl Fn(&IntervalPredictor, &Rows, &Prediction) -> turaco_core::Result<[Rows; N]> + Sync,
    ) -> PyResult<[Array<'py>; N]> {
        let intervals = match self.intervals.get() {
            Some(intervals) => intervals,
            None => IntervalPredictor::new(&self.model).map(|new| self.intervals.get_or_init(|| new)).or_raise()?,
        };
        let (py, rows, outputs) = (x.py(), to_rows(x), self.shape().1);
        let size = (SLICE_WORK / (self.predictor.cost() + intervals.cost()).max(1)).max(1) as usize;
        let (pool, mut all) = (threads::shared(py)?, [(); N].map(|()| Rows::new(outputs)));
        // With no rows, the level must still be checked.
        for start in (0..rows.len().max(1)).step_by(size) {
            py.check_signals()?;
            let slice = rows.select(start..rows.len().min(start + size));
            let request = Request { extrapolate, ..Request::default() };
            let run = || job(intervals, &slice, &self.predictor.predict(&slice, request)?);
            let parts = py.detach(|| pool.install(run)).or_raise()?;
            all.iter_mut().zip(&parts).for_each(|(all, part)| all.append(part));
        }
        Ok(all.map(|table| shaped(py, &[rows.len(), outputs], table.into_values())))
    }

    /// The answers in the shape that goes with `x`. Nothing unless `x` is a plain float64 array of the right width.
    fn predict_array<'py>(&self, x: &Bound<'py, PyAny>, request: Request) -> PyResult<Option<(Array<'py>, Vec<u8>)>> {
        let (inputs, outputs) = self.shape();
        let Ok(array) = x.cast_exact::<PyArrayDyn<f64>>() else { return Ok(None) };
        let mut shape = match *array.shape() {
            _ if !array.is_c_contiguous() || !array.is_aligned() => return Ok(None),
            [rows, width] if width == inputs => vec![rows, outputs],
            [rows] if inputs == 1 => vec![rows, outputs],
            [width] if width == inputs => vec![outputs],
            _ => return Ok(None),
        };
        shape.extend(request.gradients.then_some(inputs));
        let (values, flags) = self.answer_all(x.py(), array.try_readonly()?.as_slice()?, request)?;
        Ok(Some((shaped(x.py(), &shape, values), flags)))
    }
}

#[pymethods]
impl Model {
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        job::run(py, |_| Self::new(turaco_model::Model::load(&path)?))
    }

    #[staticmethod]
    fn from_bytes(py: Python<'_>, bytes: &[u8]) -> PyResult<Self> {
        job::run(py, |_| Self::new(turaco_model::Model::from_bytes(bytes)?))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| turaco_workflow::check_output(&path, &[]).and_then(|()| self.model.save(&path))).or_raise()
    }

    #[pyo3(name = "to_bytes")]
    fn bytes(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        py.detach(|| self.model.to_bytes()).or_raise()
    }

    fn spelling(&self) -> Spelling {
        spelling(&self.model.problem)
    }

    fn describe(&self) -> String {
        let turaco_model::Model { problem: program, regions, truth, .. } = &self.model;
        let paths = regions.iter().map(|region| {
            let (path, frequency) = (region.reach.to_string(), region.frequency);
            json!({ "path": path, "frequency": frequency, "samples": region.labels, "estimated_error": region.estimated_error })
        });
        to_json(&json!({
            "inputs": program.input_names(),
            "outputs": program.output_names(),
            "labels": regions.iter().map(|region| region.labels).sum::<usize>(),
            "outside_labels": *truth == Truth::Outside,
            "cost": self.predictor.cost(),
            "paths": paths.collect::<Vec<_>>(),
        }))
    }

    fn predict<'py>(&self, x: &Bound<'py, PyAny>, extrapolate: bool, gradients: bool) -> PyResult<Option<Array<'py>>> {
        Ok(self.predict_array(x, Request { extrapolate, gradients, paths: false })?.map(|(values, _)| values))
    }

    fn interval<'py>(&self, x: PyReadonlyArray2<'py, f64>, level: f64, extrapolate: bool) -> PyResult<[Array<'py>; 2]> {
        self.with_intervals(&x, extrapolate, |intervals, rows, prediction| {
            intervals.around(rows, prediction, level).map(|interval| [interval.low, interval.high])
        })
    }

    fn deviations<'py>(&self, x: PyReadonlyArray2<'py, f64>, extrapolate: bool) -> PyResult<Array<'py>> {
        let [deviations] = self.with_intervals(&x, extrapolate, |intervals, rows, prediction| {
            Ok([intervals.deviations(rows, prediction)?])
        })?;
        Ok(deviations)
    }

    /// By their codes, from 1.
    #[staticmethod]
    fn flag_names() -> [&'static str; Flag::ALL.len()] {
        Flag::ALL.map(Flag::name)
    }

    fn flags<'py>(&self, x: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyArray1<u8>>>> {
        Ok(self.predict_array(x, Request::default())?.map(|(_, flags)| flags.into_pyarray(x.py())))
    }

    fn paths(&self, py: Python<'_>, x: PyReadonlyArray2<'_, f64>) -> PyResult<Vec<Option<String>>> {
        paths_of(py, &self.model.problem, &x)
    }

    fn evaluate(
        &self,
        py: Python<'_>,
        data: Option<Data>,
        rows: Option<usize>,
        seed: u64,
        function: Option<Py<PyAny>>,
    ) -> PyResult<String> {
        job::run(py, |job| {
            let mut function = function.map(|function| Function::new(function, job));
            let original = function.as_mut().map(|function| function as &mut dyn Original);
            let (inputs, truths) = match data.map(|data| data.labelled(&self.model.problem, job)).transpose()? {
                Some(labelled) => (labelled.inputs, Some(labelled.outputs)),
                None => (self.model.test_rows(rows.unwrap_or(turaco_workflow::default_rows(&self.model)), seed)?, None),
            };
            Ok(to_json(&turaco_workflow::evaluate(&self.model, &inputs, truths.as_ref(), original)?))
        })
    }

    fn export(&self, keywords: &Bound<'_, PyDict>) -> PyResult<String> {
        let options: ExportArgs = parse(keywords)?;
        job::run(keywords.py(), |job| Ok(to_json(&options.write(&self.model, job)?.0)))
    }

    /// Named arrays, and operations as (operator, inputs, output, attributes).
    fn tensor_graph<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        let graph = py.detach(|| turaco_export::tensor_graph(&self.model, Flagged::Guess)).or_raise()?;
        let constants = graph.constants.into_iter().map(|Constant { name, shape, values }| match values {
            Values::Numbers(numbers) => (name, shaped(py, &shape, numbers).into_any()),
            Values::Integers(integers) => (name, shaped(py, &shape, integers).into_any()),
        });
        let operations =
            graph.operations.into_iter().map(|step| (step.operator, step.inputs, step.output, step.attributes));
        (constants.collect::<Vec<_>>(), operations.collect::<Vec<_>>()).into_pyobject(py)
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
