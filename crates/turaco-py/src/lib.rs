//! The module `turaco._turaco`: conversions and exceptions only. `python/turaco` gives it its public face.

mod compare;
mod convert;
mod job;
mod model;
mod options;
mod program;
mod simulator;
mod threads;

#[pyo3::pymodule(name = "_turaco")]
mod module {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    use crate::convert::OrRaise;
    #[pymodule_export]
    use crate::model::Model;
    #[pymodule_export]
    use crate::program::Program;
    #[pymodule_export]
    use crate::threads::set_threads;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }

    #[pyfunction]
    fn main(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| turaco_cli::main(arguments))
    }

    #[pyfunction]
    fn match_columns(wanted: Vec<String>, header: Vec<String>) -> PyResult<Vec<Option<usize>>> {
        turaco_read::table::match_columns(&wanted, wanted.len(), &header).map_err(turaco_core::Error::Data).or_raise()
    }
}
