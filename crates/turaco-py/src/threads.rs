//! Thread pools that survive a fork. Rayon's global one does not: a worker of `multiprocessing` would wait for ever.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use turaco_core::{Error, limits};

use crate::convert::exception;

/// As much as the command's main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Zero means one for each core.
static THREADS: AtomicUsize = AtomicUsize::new(0);

/// The process and the count of threads that a pool was made for.
type Owner = (u32, usize);

static SHARED: Mutex<Option<(Owner, Arc<ThreadPool>)>> = Mutex::new(None);

/// Sets how many threads Turaco uses, or one for each core if `count` is None. No result depends on it.
#[pyfunction]
pub fn set_threads(count: Option<usize>) -> PyResult<()> {
    if count.is_some_and(|count| !(1..=limits::THREADS).contains(&count)) {
        return Err(exception(Error::options(format!("threads must be from 1 to {}", limits::THREADS))));
    }
    THREADS.store(count.unwrap_or(0), Ordering::Relaxed);
    Ok(())
}

/// For a long job, which may call back into Python and so must not hold up the shared pool.
pub fn fresh() -> PyResult<ThreadPool> {
    let builder = ThreadPoolBuilder::new().num_threads(THREADS.load(Ordering::Relaxed)).stack_size(STACK_BYTES);
    builder.build().map_err(|error| PyRuntimeError::new_err(error.to_string()))
}

/// Takes the interpreter so that no fork can happen while the lock is held.
pub fn shared(_attached: Python<'_>) -> PyResult<Arc<ThreadPool>> {
    let owner = (std::process::id(), THREADS.load(Ordering::Relaxed));
    let mut shared = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, pool)) = shared.as_ref().filter(|(made_for, _)| *made_for == owner) {
        return Ok(pool.clone());
    }
    let pool = Arc::new(fresh()?);
    if let Some(((process, _), old)) = shared.replace((owner, pool.clone()))
        && process != owner.0
    {
        // Dropping the parent's pool would take locks that its threads may have held.
        std::mem::forget(old);
    }
    Ok(pool)
}
