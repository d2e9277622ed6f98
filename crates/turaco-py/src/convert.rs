//! Arrays, options and errors, between Python and the library.

use numpy::ndarray::{Array2, ArrayD};
use numpy::{Element, IntoPyArray, PyArray2, PyArrayDyn, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::{PyKeyboardInterrupt, PyOSError};
use pyo3::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use turaco_core::{Error, ErrorKind, Rows};

pub fn to_rows(array: &PyReadonlyArray2<'_, f64>) -> Rows {
    let mut rows = Rows::filled(array.shape()[0], array.shape()[1], 0.0);
    rows.values_mut().iter_mut().zip(array.as_array()).for_each(|(cell, value)| *cell = *value);
    rows
}

pub fn to_array(py: Python<'_>, rows: Rows) -> Bound<'_, PyArray2<f64>> {
    Array2::from_shape_vec((rows.len(), rows.width()), rows.into_values())
        .expect("rows are rectangular")
        .into_pyarray(py)
}

pub fn shaped<'py, T: Element>(py: Python<'py>, shape: &[usize], values: Vec<T>) -> Bound<'py, PyArrayDyn<T>> {
    ArrayD::from_shape_vec(shape, values).expect("the caller counted the values").into_pyarray(py)
}

/// Reads back what [`to_json`] wrote, which may have been another version's, on another machine.
pub fn from_json<T: DeserializeOwned>(text: &str) -> turaco_core::Result<T> {
    serde_json::from_str(text)
        .map_err(|error| Error::options(format!("this came from another version of Turaco: {error}")))
}

pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("results are plain data")
}

pub trait OrRaise<T> {
    fn or_raise(self) -> PyResult<T>;
}

impl<T> OrRaise<T> for turaco_core::Result<T> {
    fn or_raise(self) -> PyResult<T> {
        self.map_err(exception)
    }
}

pub fn exception(error: Error) -> PyErr {
    // Given its number, `OSError` becomes the right subclass.
    if let Error::File { path, cause } = &error {
        return match cause.raw_os_error() {
            Some(number) => PyOSError::new_err((number, cause.kind().to_string(), path.clone().into_os_string())),
            None => std::io::Error::new(cause.kind(), error.to_string()).into(),
        };
    }
    let class = match error.kind() {
        ErrorKind::Source => "SourceError",
        ErrorKind::Domain => "DomainError",
        ErrorKind::Options => "OptionsError",
        ErrorKind::Data => "DataError",
        ErrorKind::Simulator => "SimulatorError",
        ErrorKind::Training => "TrainingError",
        ErrorKind::Model => "ModelError",
        ErrorKind::Export => "ExportError",
        ErrorKind::Interrupted => return PyKeyboardInterrupt::new_err(()),
        ErrorKind::File => return PyOSError::new_err(error.to_string()),
    };
    Python::attach(|py| {
        let raised = py.import("turaco.errors").and_then(|errors| errors.call_method1(class, (error.to_string(),)));
        raised.map_or_else(|failure| failure, PyErr::from_value)
    })
}
