//! Ctrl-C: first a request that the job stop and tidy up, then an exit.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use signal_hook::consts::{SIGINT, SIGTERM};

use crate::INTERRUPTED;

/// How long a job may take to stop. One that waits for input never sees the request.
const PATIENCE: Duration = Duration::from_secs(3);

/// A flag that Ctrl-C or a request to terminate sets. A second one ends the process at once.
pub fn watch() -> Arc<AtomicBool> {
    let requested = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // If this fails, the signal ends the process as it would have.
        let _ = signal_hook::flag::register_conditional_shutdown(signal, INTERRUPTED.into(), requested.clone())
            .and_then(|_| signal_hook::flag::register(signal, requested.clone()));
    }
    let flag = requested.clone();
    thread::spawn(move || {
        while !flag.load(Ordering::Relaxed) {
            thread::sleep(PATIENCE / 20);
        }
        thread::sleep(PATIENCE);
        std::process::exit(INTERRUPTED.into());
    });
    requested
}
