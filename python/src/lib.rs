//! The compiled part of the Python package: values in and out, and no logic.

mod found;
mod graph;
mod learn;
mod regressor;
mod run;
mod table;

use pyo3::prelude::*;

/// Runs the `npvar` command, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| npvar::cli::main(words))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::found::Found;
    #[pymodule_export]
    use super::graph::{Graph, compare};
    #[pymodule_export]
    use super::learn::{Knowledge, Settings, fit};
    #[pymodule_export]
    use super::main;
    #[pymodule_export]
    use super::table::{Table, simulate};
}
