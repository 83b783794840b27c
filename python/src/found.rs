//! A learned graph, which pickles as its JSON.

use std::path::PathBuf;
use std::sync::OnceLock;

use npvar::error::Spell;
use npvar::report::{Format, Report};
use npvar::{CausalModel, Diagnostic, Discovery};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::graph::Graph;
use crate::run::{KEYWORDS, exception, run, settings};
use crate::table::Table;

pub fn sentences(diagnostics: &[Diagnostic]) -> Vec<String> {
    diagnostics.iter().map(|diagnostic| diagnostic.spelled(KEYWORDS)).collect()
}

#[pyclass(frozen, module = "npvar._native")]
pub struct Found {
    record: Discovery,
    /// A result that was unpickled has its mechanisms fitted again when they are first needed.
    model: OnceLock<CausalModel>,
}

impl From<CausalModel> for Found {
    fn from(model: CausalModel) -> Self {
        Self { record: Discovery::clone(&model), model: model.into() }
    }
}

impl Found {
    fn model(&self, table: &Table) -> npvar::Result<&CausalModel> {
        match self.model.get() {
            Some(model) => Ok(model),
            None => self.record.refit(&table.0).map(|model| self.model.get_or_init(|| model)),
        }
    }
}

#[pymethods]
impl Found {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        let record = Discovery::from_json(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(Self { record, model: OnceLock::new() })
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.record.to_json(),)
    }

    fn warnings(&self) -> Vec<String> {
        sentences(self.record.diagnostics())
    }

    fn graph(&self) -> Graph {
        Graph((&self.record).into())
    }

    fn render(&self, py: Python<'_>, table: &Table, format: &str, details: bool) -> PyResult<String> {
        let format: Format = format.parse().map_err(exception)?;
        run(py, 0, None, |_| {
            let report = Report::new(self.model(table).map_err(exception)?, &table.0);
            report.spelling(KEYWORDS).details(details).render(format).map_err(exception)
        })
    }

    fn sample(&self, py: Python<'_>, table: &Table, intervention: &str, rows: usize, seed: u64) -> PyResult<Table> {
        let intervention = settings(intervention)?;
        run(py, 0, None, |_| {
            self.model(table).and_then(|model| model.sample_if(&intervention, rows, seed)).map(Table).map_err(exception)
        })
    }

    fn replay(&self, py: Python<'_>, table: &Table, intervention: &str, rows: &Table) -> PyResult<Table> {
        let intervention = settings(intervention)?;
        run(py, 0, None, |_| {
            self.model(table).and_then(|model| model.replay(&rows.0, &intervention)).map(Table).map_err(exception)
        })
    }

    #[staticmethod]
    fn format_of(path: PathBuf, asked: Option<&str>) -> PyResult<String> {
        let format = asked.map(str::parse).transpose().and_then(|asked| Format::for_path(path, asked, Format::ALL));
        format.map(|format| format.to_string()).map_err(exception)
    }
}
