//! Running an experiment's jobs side by side on this machine.

use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc;

use super::{Comparison, Experiment, Journal};
use turaco_core::{Error, Monitor, Result};

impl Experiment<'_> {
    /// Runs every job that the folder's journal lacks, on rayon's number of threads, and sums up.
    pub fn run(&self, folder: Option<&Path>, monitor: &dyn Monitor) -> Result<Comparison> {
        let mut journal = Journal::open(self, folder, monitor)?;
        let (jobs, next) = (journal.pending(), AtomicUsize::new(0));
        let halt = Halt { monitor, failed: AtomicBool::new(false) };
        let (threads, mut failure) = (rayon::current_num_threads(), None);
        let workers = threads.min(jobs.len());
        // In one shared pool a waiting fit would take up another, and none would reach the journal for a long time.
        let pools = (0..workers).map(|_| rayon::ThreadPoolBuilder::new().num_threads(threads / workers).build());
        let pools = pools.collect::<std::result::Result<Vec<_>, _>>();
        let pools = pools.map_err(|cause| Error::options(format!("cannot start {threads} threads: {cause}")))?;
        monitor.stage("fitting", jobs.len() as u64);
        std::thread::scope(|scope| {
            let (sender, outcomes) = mpsc::channel();
            for pool in &pools {
                let (sender, jobs, next, halt) = (sender.clone(), &jobs, &next, &halt);
                scope.spawn(move || {
                    while let Some(&job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                        let outcome = halt.check().and_then(|()| pool.install(|| self.run_job(job, halt)));
                        let failed = outcome.is_err();
                        if sender.send(outcome).is_err() || failed {
                            break;
                        }
                    }
                });
            }
            drop(sender);
            for outcome in outcomes {
                match outcome.and_then(|outcome| journal.record(outcome)) {
                    Ok(()) => monitor.advance(1),
                    Err(error) => {
                        failure.get_or_insert(error);
                        halt.failed.store(true, Ordering::Relaxed);
                    }
                }
            }
        });
        failure.map_or_else(|| self.summarise(&journal), Err)
    }
}

/// Stops every worker once the caller cancels or one of them fails.
struct Halt<'a> {
    monitor: &'a dyn Monitor,
    failed: AtomicBool,
}

impl Monitor for Halt<'_> {
    fn cancelled(&self) -> bool {
        self.failed.load(Ordering::Relaxed) || self.monitor.cancelled()
    }
}
