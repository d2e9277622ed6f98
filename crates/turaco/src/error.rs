//! Everything that can go wrong, by who can put it right.

use std::path::{Path, PathBuf};

pub type Result<T> = std::result::Result<T, Error>;

/// Each message names the cause and, where there is one, the fix.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The program's text is wrong. The message shows the line with a caret.
    #[error("{0}")]
    Source(String),
    /// The program has no finite value at some input.
    #[error("{0}")]
    Domain(String),
    /// An option is out of range, or contradicts another or the program.
    #[error("{0}")]
    Options(String),
    /// A table or array does not hold what the program needs.
    #[error("{0}")]
    Data(String),
    #[error("{0}")]
    Simulator(String),
    #[error("{0}")]
    Training(String),
    /// A model file is cut, corrupt or of a newer format.
    #[error("{0}")]
    Model(String),
    #[error("{0}")]
    Export(String),
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// For `map_err`: names the file that an operation failed on.
    pub fn file(path: &Path) -> impl Fn(std::io::Error) -> Self {
        move |cause| Self::File { path: path.to_owned(), cause }
    }
}
