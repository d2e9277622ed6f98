//! A Python function, or an executor that runs it, as a source of labels.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use turaco_core::{Error, Result, Rows};
use turaco_learn::simulator::{Backend, Batch, Identity};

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
    fn identity(&self) -> Identity {
        let mut identity = Identity::default();
        Python::attach(|py| {
            let parts = self.simulator.call_method0(py, "identity");
            match parts.and_then(|parts| parts.extract::<Vec<(String, bool, PyBackedBytes)>>(py)) {
                Ok(parts) => parts.into_iter().for_each(|(name, is_code, content)| {
                    if is_code { identity.add_code(name, &content) } else { identity.add_state(name, &content) }
                }),
                // A simulator that cannot be told from others must match no journal.
                Err(raised) => {
                    identity.add_code("the simulator", format!("{:?}", std::time::SystemTime::now()).as_bytes());
                    self.job.fail(raised, Error::Simulator);
                }
            }
        });
        identity
    }

    fn run(&self, inputs: &Rows, batch: &mut Batch<'_>) -> Result<()> {
        let fail = |raised| self.job.fail(raised, |cause| Error::Simulator(format!("the simulator failed: {cause}")));
        let steps = Python::attach(|py| self.simulator.call_method1(py, "run", (to_array(py, inputs.clone()),)));
        let steps = Arc::new(steps.map_err(fail)?);
        let outcome = loop {
            let steps = steps.clone();
            let step = move |py: Python<'_>| -> PyResult<Option<Rows>> {
                let answer = steps.call_method0(py, "__next__")?;
                Ok(answer.extract::<Option<_>>(py)?.as_ref().map(to_rows))
            };
            match (if self.on_caller { self.job.on_caller(step) } else { Python::attach(step) }).map_err(fail) {
                Ok(Some(outputs)) => break batch.deliver(&outputs),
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
