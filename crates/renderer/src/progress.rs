//! Progress on standard error.

use indicatif::{ProgressBar, ProgressStyle};
use turaco_core::Monitor;

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{msg} [{bar:30}] {pos}/{len}").expect("the template is valid");
        Self(ProgressBar::new(0).with_style(style.progress_chars("=> ")))
    }
}

impl Monitor for Progress {
    fn stage(&self, name: &str, total: u64) {
        self.0.set_message(name.to_owned());
        self.0.set_position(0);
        self.0.set_length(total);
    }

    fn advance(&self, steps: u64) {
        self.0.inc(steps);
    }

    fn note(&self, text: &str) {
        // The bar is locked while it is suspended, so its clock must be read first.
        let seconds = self.0.elapsed().as_secs();
        self.0.suspend(|| eprintln!("[{seconds:4} s] {text}"));
    }
}
