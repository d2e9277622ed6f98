//! The quick way through an accelerated function: one call on plain numbers, with no Python code run.

use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyString, PyTuple};
use pyo3::{PyTraverseError, PyVisit, intern};

use crate::convert::OrRaise;
use crate::model::Model;

/// Inputs and outputs that are kept on the stack.
const FEW: usize = 16;

/// `turaco._callable.Parameter` is its Python side.
#[derive(FromPyObject)]
pub struct Parameter {
    name: Py<PyString>,
    by_position: bool,
    by_keyword: bool,
    /// Holds one value, or none.
    default: Vec<Py<PyAny>>,
    /// The model's input that it is, or else nothing.
    column: Option<usize>,
    /// For a parameter that is no input, the value that the model was fitted at.
    fixed: Py<PyAny>,
}

/// Its Python subclass has `_general`, which takes every call that this does not.
#[pyclass(frozen, subclass, module = "turaco._turaco")]
pub struct Accelerated {
    model: Py<Model>,
    function: Py<PyAny>,
    parameters: Vec<Parameter>,
    /// Makes the original's form of result from a tuple of the outputs. `float` and `tuple` are not called.
    pack: Py<PyAny>,
}

#[pymethods]
impl Accelerated {
    #[new]
    fn new(model: Py<Model>, function: Py<PyAny>, parameters: Vec<Parameter>, pack: Py<PyAny>) -> Self {
        Self { model, function, parameters, pack }
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        slf: &Bound<'py, Self>,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, this) = (slf.py(), slf.get());
        let (predictor, (width, count)) = (this.model.get().predictor(), this.model.get().shape());
        let (mut few, mut many) = ([0.0; FEW], Vec::new());
        let room = few.get_mut(..width + count).unwrap_or_else(|| {
            many.resize(width + count, 0.0);
            &mut many
        });
        let (row, outputs) = room.split_at_mut(width);
        if this.bind(args, kwargs, row).is_none() {
            return slf.call_method(intern!(py, "_general"), args, kwargs);
        }
        if predictor.predict_row(row, outputs, false).or_raise()?.is_some() {
            return this.function.bind(py).call(args, kwargs);
        }
        if this.pack.is(py.get_type::<PyFloat>()) {
            return Ok(PyFloat::new(py, outputs[0]).into_any());
        }
        let tuple = PyTuple::new(py, outputs.iter().copied())?;
        if this.pack.is(py.get_type::<PyTuple>()) { Ok(tuple.into_any()) } else { this.pack.bind(py).call1((tuple,)) }
    }

    fn __traverse__(&self, visit: PyVisit<'_>) -> Result<(), PyTraverseError> {
        let values = self.parameters.iter().flat_map(|parameter| parameter.default.iter().chain([&parameter.fixed]));
        values.chain([&self.function, &self.pack]).try_for_each(|value| visit.call(value))
    }
}

impl Accelerated {
    /// Fills `row`, unless the call is wrong, an input is not a plain number, or a fixed argument may differ.
    fn bind(&self, args: &Bound<'_, PyTuple>, kwargs: Option<&Bound<'_, PyDict>>, row: &mut [f64]) -> Option<()> {
        let (py, positional) = (args.py(), args.len());
        let mut unused = positional + kwargs.map_or(0, |kwargs| kwargs.len());
        for (position, parameter) in self.parameters.iter().enumerate() {
            let given = match kwargs {
                _ if position < positional && parameter.by_position => args.get_item(position).ok(),
                Some(kwargs) if parameter.by_keyword => kwargs.get_item(parameter.name.bind(py)).ok()?,
                _ => None,
            };
            unused -= usize::from(given.is_some());
            let value = given.as_ref().or_else(|| parameter.default.first().map(|value| value.bind(py)))?;
            match parameter.column {
                Some(column) => *row.get_mut(column)? = number(value)?,
                None => is_same(value, parameter.fixed.bind(py)).then_some(())?,
            }
        }
        (unused == 0).then_some(())
    }
}

fn number(value: &Bound<'_, PyAny>) -> Option<f64> {
    match value.cast::<PyFloat>() {
        Ok(value) => Some(value.value()),
        Err(_) if value.is_exact_instance_of::<PyInt>() || value.is_instance_of::<PyBool>() => value.extract().ok(),
        Err(_) => None,
    }
}

fn is_same(value: &Bound<'_, PyAny>, fixed: &Bound<'_, PyAny>) -> bool {
    let is_plain = || {
        value.is_exact_instance_of::<PyFloat>()
            || value.is_exact_instance_of::<PyInt>()
            || value.is_exact_instance_of::<PyString>()
    };
    value.is(fixed) || (value.get_type_ptr() == fixed.get_type_ptr() && is_plain() && value.eq(fixed).unwrap_or(false))
}
