//! How a long job tells of its progress, and is told to stop.

use crate::{Error, Message, Result};

/// The library never prints: callers pass one of these. It may be called from any thread.
pub trait Monitor: Sync {
    /// A stage of `total` steps begins.
    fn stage(&self, _name: &str, _total: u64) {}

    /// So many more steps of the stage are done.
    fn advance(&self, _steps: u64) {}

    /// Something that the user should know, though the job goes on.
    fn note(&self, _text: &str) {}

    /// A note that names options. An interface that has its own spelling for them overrides this.
    fn advise(&self, message: &Message) {
        self.note(&message.to_string());
    }

    /// Whether the job should stop. It is asked often.
    fn cancelled(&self) -> bool {
        false
    }

    /// Fails with [`Error::Interrupted`] once the job is cancelled.
    fn check(&self) -> Result<()> {
        if self.cancelled() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// A monitor that shows nothing and never cancels.
pub struct Silent;

impl Monitor for Silent {}
