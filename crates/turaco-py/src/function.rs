//! A Python callable of numbers as the original of a model.

use std::sync::Arc;

use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::exceptions::{PyException, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString, PyTuple};
use turaco_core::{Error, LabelSource, Original, Result, Rows};

use crate::convert::{to_array, to_rows};
use crate::job::Job;

/// Calls between two looks for Ctrl-C, which a function that is not written in Python takes none of itself.
const CALLS_BETWEEN_SIGNALS: usize = 256;

/// Where an input goes in a call.
#[derive(FromPyObject)]
pub enum Place<'py> {
    Position(usize),
    Keyword(Bound<'py, PyString>),
}

/// A call with a place for each input. `turaco._call.Call` is its Python side.
#[derive(FromPyObject)]
pub struct Call<'py> {
    function: Bound<'py, PyAny>,
    args: Vec<Bound<'py, PyAny>>,
    kwargs: Bound<'py, PyDict>,
    /// Each with the type that its whole values are passed as: `float`, `int` or `bool`.
    places: Vec<(Place<'py>, Bound<'py, PyAny>)>,
}

/// Calls a function on each row. `flatten` turns a result that is not plainly `outputs` floats into a list of them.
///
/// Unless `is_strict`, a row that raises holds NaN, and the first such row comes back with its exception.
#[pyfunction]
#[allow(clippy::type_complexity)]
pub fn call_rows<'py>(
    call: Call<'py>,
    x: PyReadonlyArray2<'py, f64>,
    outputs: usize,
    flatten: &Bound<'py, PyAny>,
    is_strict: bool,
) -> PyResult<(Bound<'py, PyArray2<f64>>, Option<(usize, Py<PyAny>)>)> {
    let (py, rows, Call { function, mut args, kwargs, places }) = (flatten.py(), to_rows(&x), call);
    let (kwargs, mut results, mut first) = (kwargs.copy()?, Rows::filled(rows.len(), outputs, f64::NAN), None);
    let (int, boolean) = (py.get_type::<PyInt>(), py.get_type::<PyBool>());
    for (index, row) in rows.iter().enumerate() {
        for ((place, kind), &x) in places.iter().zip(row) {
            let value = match x {
                0.0 | 1.0 if kind.is(&boolean) => PyBool::new(py, x == 1.0).to_owned().into_any(),
                _ if kind.is(&int) && x == x as i64 as f64 => PyInt::new(py, x as i64).into_any(),
                _ => PyFloat::new(py, x).into_any(),
            };
            match place {
                Place::Position(position) => args[*position] = value,
                Place::Keyword(name) => kwargs.set_item(name, value)?,
            }
        }
        let result = function.call(PyTuple::new(py, &args)?, Some(&kwargs).filter(|kwargs| !kwargs.is_empty()));
        match result.and_then(|result| store(&result, flatten, results.row_mut(index))) {
            Err(raised) if is_strict || !raised.is_instance_of::<PyException>(py) => return Err(raised),
            Err(raised) => {
                results.row_mut(index).fill(f64::NAN);
                first.get_or_insert_with(|| (index, raised.into_value(py).into_any()));
            }
            Ok(()) if index % CALLS_BETWEEN_SIGNALS == 0 => py.check_signals()?,
            Ok(()) => {}
        }
    }
    Ok((to_array(py, results), first))
}

fn store(result: &Bound<'_, PyAny>, flatten: &Bound<'_, PyAny>, outputs: &mut [f64]) -> PyResult<()> {
    let is_stored = match (result.cast::<PyFloat>(), result.cast::<PyTuple>()) {
        (Ok(_), _) => store_floats([result.clone()].into_iter(), outputs),
        (_, Ok(tuple)) => store_floats(tuple.iter(), outputs),
        _ => false,
    };
    if is_stored || store_floats(flatten.call1((result,))?.cast_into::<PyList>()?.iter(), outputs) {
        return Ok(());
    }
    Err(PyValueError::new_err(format!(
        "the result {result:?} does not have the {} numbers of the others",
        outputs.len()
    )))
}

fn store_floats<'py>(values: impl ExactSizeIterator<Item = Bound<'py, PyAny>>, outputs: &mut [f64]) -> bool {
    values.len() == outputs.len()
        && values
            .zip(outputs)
            .all(|(value, output)| value.cast::<PyFloat>().map(|value| *output = value.value()).is_ok())
}

/// A `turaco._original.Original`, as the library calls it. Calls go to the caller's thread, where Ctrl-C can reach them.
pub struct Function<'a> {
    function: Arc<Py<PyAny>>,
    job: &'a Job<'a>,
}

impl<'a> Function<'a> {
    pub fn new(function: Py<PyAny>, job: &'a Job<'a>) -> Self {
        Self { function: Arc::new(function), job }
    }

    fn on_rows<T: Send + 'static>(
        &self,
        method: &'static str,
        inputs: &Rows,
        read: fn(&Bound<'_, PyAny>) -> PyResult<T>,
    ) -> Result<T> {
        let (function, inputs) = (self.function.clone(), inputs.clone());
        let answer =
            self.job.on_caller(move |py| read(&function.bind(py).call_method1(method, (to_array(py, inputs),))?));
        answer.map_err(|raised| self.job.raise(raised))
    }
}

impl LabelSource for Function<'_> {
    fn label(&mut self, inputs: &Rows) -> Result<Rows> {
        let outputs = self.on_rows("label", inputs, |array| Ok(to_rows(&array.extract()?)))?;
        Error::check_count("rows of labels", inputs.len(), outputs.len()).map(|()| outputs)
    }

    fn label_surely(&mut self, inputs: &Rows) -> Result<Rows> {
        self.on_rows("label_surely", inputs, |array| Ok(to_rows(&array.extract()?)))
    }
}

impl Original for Function<'_> {
    fn name(&self) -> String {
        Python::attach(|py| self.function.bind(py).to_string())
    }

    fn nanoseconds(&mut self, inputs: &Rows) -> Result<f64> {
        self.on_rows("nanoseconds", inputs, |time| time.extract())
    }

    fn nominal_nanoseconds(&self) -> f64 {
        10_000.0
    }
}
