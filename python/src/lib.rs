//! The compiled part of the Python package: values in and out, and no logic.

mod found;
mod graph;
mod learn;
mod regressor;
mod run;
mod table;

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use npvar::io::OutputFile;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

/// Runs the `npvar` command, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<std::ffi::OsString>) -> u8 {
    py.detach(|| npvar::cli::main(words))
}

/// Writes a file whole or not at all, and never over one of the inputs.
#[pyfunction]
fn write(py: Python<'_>, path: PathBuf, text: &str, inputs: Vec<PathBuf>) -> PyResult<()> {
    let inputs: Vec<&Path> = inputs.iter().map(PathBuf::as_path).collect();
    let written = py.detach(|| OutputFile::new(&path, &inputs)?.write(|out| out.write_all(text.as_bytes())));
    written.map_err(|error| {
        let message = format!("{}: {error}", path.display());
        match error.kind() {
            ErrorKind::InvalidInput => PyValueError::new_err(message),
            kind => std::io::Error::new(kind, message).into(),
        }
    })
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
    use super::table::{Table, simulate, widened};
    #[pymodule_export]
    use super::{main, write};
}
