//! Runs a long job without the GIL, while the caller's thread watches for Ctrl-C and does the job's errands.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use turaco_core::{Error, Monitor};

use crate::convert::exception;
use crate::threads;

const POLL: Duration = Duration::from_millis(50);

type Errand = Box<dyn FnOnce(Python<'_>) + Send>;

#[derive(Default)]
struct State {
    cancelled: AtomicBool,
    /// An exception from Python: the interruption, or else the first failure.
    raised: Mutex<Option<PyErr>>,
}

pub struct Job<'a> {
    state: &'a State,
    errands: Sender<Errand>,
}

pub fn run<T: Send>(py: Python<'_>, work: impl FnOnce(&Job<'_>) -> turaco_core::Result<T> + Send) -> PyResult<T> {
    let (pool, state, mut outcome) = (threads::fresh()?, State::default(), Err(Error::Interrupted));
    py.detach(|| {
        let (errands, inbox) = mpsc::channel::<Errand>();
        pool.in_place_scope(|scope| {
            scope.spawn(|_| outcome = work(&Job { state: &state, errands }));
            loop {
                let errand = match inbox.recv_timeout(POLL) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    received => received.ok(),
                };
                Python::attach(|py| {
                    errand.into_iter().for_each(|errand| errand(py));
                    py.check_signals().unwrap_or_else(|signal| state.cancel(signal));
                });
            }
        });
    });
    match (outcome, state.raised.into_inner().unwrap_or_else(PoisonError::into_inner)) {
        (_, Some(interruption)) if state.cancelled.into_inner() => Err(interruption),
        (Ok(value), _) => Ok(value),
        (Err(error), cause) => {
            let raised = exception(error);
            raised.set_cause(py, cause);
            Err(raised)
        }
    }
}

impl State {
    fn cancel(&self, interruption: PyErr) {
        *self.raised.lock().unwrap_or_else(PoisonError::into_inner) = Some(interruption);
        self.cancelled.store(true, Ordering::Relaxed);
    }
}

impl Job<'_> {
    /// Runs Python code on the caller's thread, the only one where Ctrl-C can break into it.
    pub fn on_caller<T: Send + 'static>(&self, errand: impl FnOnce(Python<'_>) -> T + Send + 'static) -> T {
        let (reply, answer) = mpsc::channel();
        let sent = self.errands.send(Box::new(move |py| drop(reply.send(errand(py)))));
        sent.ok().and_then(|()| answer.recv().ok()).expect("the caller serves errands until the job ends")
    }

    /// Keeps an exception from Python for the caller, and gives the library's error that stands for it.
    pub fn fail(&self, raised: PyErr, error: impl FnOnce(String) -> Error) -> Error {
        let (is_failure, text) = Python::attach(|py| (raised.is_instance_of::<PyException>(py), raised.to_string()));
        if !is_failure {
            return self.raise(raised);
        }
        self.state.raised.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(raised);
        error(text)
    }

    /// Ends the job, and gives the caller this very exception.
    pub fn raise(&self, raised: PyErr) -> Error {
        self.state.cancel(raised);
        Error::Interrupted
    }

    fn log(&self, level: &'static str, text: String) {
        let logged = self.on_caller(move |py| {
            py.import("logging")?.call_method1("getLogger", ("turaco",))?.call_method1(level, ("%s", text)).map(drop)
        });
        logged.unwrap_or_else(|raised| self.state.cancel(raised));
    }
}

impl Monitor for Job<'_> {
    fn stage(&self, name: &str, total: u64) {
        self.log("info", if total == 0 { name.to_owned() } else { format!("{name} ({total} steps)") });
    }

    fn note(&self, text: &str) {
        self.log("warning", text.to_owned());
    }

    fn cancelled(&self) -> bool {
        self.state.cancelled.load(Ordering::Relaxed)
    }
}
