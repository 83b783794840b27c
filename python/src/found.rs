//! A fitted model, which pickles as its file.

use std::path::PathBuf;
use std::sync::OnceLock;

use npvar::data::Kind;
use npvar::io::{JsonError, open};
use npvar::model::Cause;
use npvar::report::{Format, Report};
use npvar::{CausalModel, Diagnostic, Discovery, Value};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::graph::Graph;
use crate::learn::Answer;
use crate::run::{KEYWORDS, exception, read_exception, run, settings};
use crate::table::Table;

pub fn sentences(diagnostics: &[Diagnostic]) -> Vec<String> {
    Diagnostic::warnings(diagnostics, KEYWORDS)
}

#[pyclass(frozen, module = "npvar._native")]
pub struct Found {
    record: Discovery,
    /// Earlier releases pickled a graph with its table. Its mechanisms are fitted again when they are first needed.
    model: OnceLock<CausalModel>,
}

impl From<CausalModel> for Found {
    fn from(model: CausalModel) -> Self {
        Self { record: Discovery::clone(&model), model: model.into() }
    }
}

impl Found {
    fn model(&self) -> PyResult<&CausalModel> {
        self.model.get().ok_or_else(|| json_exception(JsonError::NoModel))
    }

    fn model_of(&self, table: Option<&Table>) -> PyResult<&CausalModel> {
        if let (None, Some(table)) = (self.model.get(), table) {
            _ = self.model.set(self.record.refit(&table.0).map_err(exception)?);
        }
        self.model()
    }
}

fn json_exception(error: JsonError) -> PyErr {
    match error {
        JsonError::Io(error) => error.into(),
        error => PyValueError::new_err(error.to_string()),
    }
}

/// A number or a category, as Python has it.
#[derive(FromPyObject, IntoPyObject)]
enum Cell {
    Label(String),
    Number(f64),
}

impl From<Cell> for Value {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Label(label) => Self::Label(label),
            Cell::Number(number) => Self::Number(number),
        }
    }
}

impl From<Value> for Cell {
    fn from(value: Value) -> Self {
        match value {
            Value::Label(label) => Self::Label(label),
            Value::Number(number) => Self::Number(number),
        }
    }
}

/// The fields of a `Cause`, in their order.
type CauseFields = (String, Cell, Cell, f64, f64, bool, bool);

#[pymethods]
impl Found {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        match CausalModel::load(json.as_bytes()) {
            Err(JsonError::NoModel) => Discovery::from_json(json).map(|record| Self { record, model: OnceLock::new() }),
            model => model.map(Self::from),
        }
        .map_err(json_exception)
    }

    fn __getnewargs__(&self) -> PyResult<(String,)> {
        let Some(model) = self.model.get() else { return Ok((self.record.to_json(),)) };
        let mut file = Vec::new();
        model.save(&mut file)?;
        Ok((String::from_utf8(file)?,))
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| CausalModel::load(open(path).map_err(read_exception)?).map(Self::from).map_err(json_exception))
    }

    /// The names of the columns that are read of new rows, of those that are categorical, and of those that may be absent.
    #[pyo3(signature = (on = None))]
    fn variables(&self, on: Option<&str>) -> PyResult<(Vec<&str>, Vec<&str>, Vec<&str>)> {
        let constants = if on.is_none() { self.model()?.constants() } else { Vec::new() };
        let inputs = [self.model()?.inputs(on).map_err(exception)?, constants.clone()].concat();
        let categorical = inputs.iter().filter(|input| input.1 != Kind::Number).map(|input| input.0).collect();
        Ok((inputs.iter().map(|input| input.0).collect(), categorical, constants.iter().map(|input| input.0).collect()))
    }

    fn predictions(&self, py: Python<'_>, rows: &Table, on: &str) -> PyResult<Table> {
        run(py, 0, None, |_| self.model()?.predictions(&rows.0, on).map(Table).map_err(exception))
    }

    fn explain(
        &self,
        py: Python<'_>,
        rows: &Table,
        on: Option<&str>,
        threads: usize,
        show: Option<Py<PyAny>>,
    ) -> PyResult<Answer> {
        run(py, threads, show, |monitor| {
            let model = self.model()?.clone().observer(monitor);
            let answer =
                on.map_or_else(|| model.explain(&rows.0), |on| model.explain_on(&rows.0, on)).map_err(exception)?;
            Ok((answer.to_json(), answer.to_string(), sentences(&answer.diagnostics)))
        })
    }

    /// Whether the row is ordinary, and its causes. It takes microseconds, so it starts no thread.
    fn score(&self, row: Vec<(String, Option<Cell>)>) -> PyResult<(bool, Vec<CauseFields>)> {
        let scored = self.model()?.scorer().and_then(|scorer| scorer.score(row)).map_err(exception)?;
        let fields = |own: Cause| {
            (own.name, own.value.into(), own.expected.into(), own.p_value, own.surprise, own.unusual, own.candidate)
        };
        Ok((scored.ordinary, scored.causes.into_iter().map(fields).collect()))
    }

    fn warnings(&self) -> Vec<String> {
        sentences(self.record.diagnostics())
    }

    fn graph(&self) -> Graph {
        Graph((&self.record).into())
    }

    fn render(
        &self,
        py: Python<'_>,
        table: Option<&Table>,
        table_name: Option<PathBuf>,
        format: &str,
        details: bool,
    ) -> PyResult<String> {
        let format: Format = format.parse().map_err(exception)?;
        run(py, 0, None, |_| {
            let model = self.model_of(table)?;
            let report = table.map_or_else(|| Report::without_table(model), |table| Report::new(model, &table.0));
            let report = table_name.into_iter().fold(report, Report::table_name);
            report.spelling(KEYWORDS).details(details).render(format).map_err(exception)
        })
    }

    fn sample(
        &self,
        py: Python<'_>,
        table: Option<&Table>,
        intervention: &str,
        rows: usize,
        seed: u64,
    ) -> PyResult<Table> {
        let intervention = settings(intervention)?;
        run(py, 0, None, |_| self.model_of(table)?.sample_if(&intervention, rows, seed).map(Table).map_err(exception))
    }

    fn replay(&self, py: Python<'_>, table: Option<&Table>, intervention: &str, rows: &Table) -> PyResult<Table> {
        let intervention = settings(intervention)?;
        run(py, 0, None, |_| self.model_of(table)?.replay(&rows.0, &intervention).map(Table).map_err(exception))
    }

    #[staticmethod]
    fn format_of(path: PathBuf, asked: Option<&str>) -> PyResult<String> {
        let format = asked.map(str::parse).transpose().and_then(|asked| Format::for_path(path, asked, Format::ALL));
        format.map(|format| format.to_string()).map_err(exception)
    }
}
