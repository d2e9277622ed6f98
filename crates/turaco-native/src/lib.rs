//! Calls a function of a C file or a shared library.
//!
//! A parser finds the function's declaration, and the user's compiler settles its types and builds a worker around it.
//! The user's code runs only in those workers.

mod build;
mod call;
mod compiler;
mod declaration;
mod function;
mod pool;
mod probe;
mod worker;

use std::path::{Path, PathBuf};

pub use function::NativeFunction;

/// A kind of file whose function is called and not read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// C source.
    Source,
    /// A shared library with a C interface.
    Library,
}

impl Kind {
    /// By the file's extension, which for a library may be followed by a version.
    pub fn of(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        let extension = name.split('.').skip(1).filter(|part| part.parse::<u32>().is_err()).last()?;
        match extension {
            "c" | "h" => Some(Self::Source),
            "so" | "dylib" | "dll" => Some(Self::Library),
            _ => None,
        }
    }
}

/// Which function to call, and how to build it.
#[derive(Clone, Debug, Default)]
pub struct NativeOptions {
    /// A name or a whole prototype. A library needs the prototype, and a C file with one function needs neither.
    pub function: Option<String>,
    /// Folders in which to look for headers.
    pub include: Vec<PathBuf>,
    /// Macros, as `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// The compiler and its flags, as a shell would split them. By default `$CC`, or else `cc`.
    pub compiler: Option<String>,
    /// The most processes that call the function at once. Zero counts as one.
    pub workers: usize,
    /// The most seconds that one call may take; 10 by default.
    pub timeout: Option<f64>,
}
