//! The module `turaco._turaco`: conversions, exceptions and the calls that must be quick. `python/turaco` gives it its public face.

mod accelerated;
mod compare;
mod convert;
mod data;
mod function;
mod job;
mod keywords;
mod live;
mod model;
mod program;
mod simulator;
mod threads;

#[pyo3::pymodule(name = "_turaco")]
mod module {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::accelerated::Accelerated;
    #[pymodule_export]
    use crate::data::{Read, match_columns, word_codes};
    #[pymodule_export]
    use crate::function::call_rows;
    #[pymodule_export]
    use crate::keywords::keywords;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::program::Program;
    #[pymodule_export]
    use crate::threads::set_threads;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("WHOLE_VALUES", turaco_core::limits::VECTOR_WIDTH)?;
        module.add("PYTHON_ITEMS", turaco_core::limits::PYTHON_ITEMS)?;
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| turaco_cli::main(arguments))
    }
}
