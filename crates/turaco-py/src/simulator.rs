//! A Python function, or an executor that runs it, as a source of labels.

use std::sync::Arc;

use pyo3::prelude::*;
use turaco_core::{Error, Result, Rows};
use turaco_learn::simulator::{Backend, Batch};

use crate::convert::{to_array, to_rows};
use crate::job::Job;

pub struct Callable<'a> {
    /// A `turaco._simulator.Simulator`.
    pub simulator: Py<PyAny>,
    pub job: &'a Job<'a>,
    /// Whether calls go to the caller's thread, which takes only one at a time.
    pub on_caller: bool,
}

impl Backend for Callable<'_> {
    fn run(&self, inputs: &Rows, batch: &mut Batch<'_>) -> Result<()> {
        let fail = |raised| self.job.fail(raised, |cause| Error::Simulator(format!("the simulator failed: {cause}")));
        let steps = Python::attach(|py| self.simulator.call_method1(py, "run", (to_array(py, inputs.clone()),)));
        let steps = Arc::new(steps.map_err(fail)?);
        let outcome = loop {
            let steps = steps.clone();
            let step = move |py: Python<'_>| steps.call_method0(py, "__next__")?.extract::<Option<(Py<PyAny>,)>>(py);
            match (if self.on_caller { self.job.on_caller(step) } else { Python::attach(step) }).map_err(fail) {
                Ok(Some((answer,))) => break self.read(&answer, inputs.len(), batch, fail),
                waiting => match waiting.and_then(|_| batch.check()) {
                    Ok(()) => {}
                    stop => break stop,
                },
            }
        };
        // Dropping the generator cancels a future that still waits.
        Python::attach(|_| drop(steps));
        outcome
    }
}

impl Callable<'_> {
    /// Delivers what the function returned for so many rows.
    fn read(
        &self,
        answer: &Py<PyAny>,
        rows: usize,
        batch: &mut Batch<'_>,
        fail: impl Fn(PyErr) -> Error,
    ) -> Result<()> {
        let names = batch.names();
        let outputs = Python::attach(|py| -> Result<Rows> {
            let simulator = self.simulator.bind(py);
            let columns = || simulator.call_method1("columns", (answer, rows))?.extract::<(Vec<String>, Vec<String>)>();
            let learn = || columns().map_err(&fail).and_then(|(numbers, words)| names.learn(&numbers, &words));
            let outputs = names.outputs().map_or_else(learn, Ok)?;
            let matrix =
                || -> PyResult<Rows> { Ok(to_rows(&simulator.call_method1("matrix", (answer, outputs))?.extract()?)) };
            matrix().map_err(&fail)
        })?;
        batch.deliver(&outputs)
    }
}
