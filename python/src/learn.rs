//! Learning a graph, and asking questions of a table.

use std::path::PathBuf;

use npvar::io::{open, read_knowledge};
use npvar::report::{Format, Report};
use npvar::{Diagnostic, Discover, Discovery, Npvar, Question, Regressor};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::graph::Graph;
use crate::regressor::Callback;
use crate::run::{exception, read_exception, run};
use crate::table::Table;

type Pairs = Vec<(String, String)>;
/// An answer as JSON and as text, and its warnings.
type Answer = (String, String, Vec<String>);

fn sentences(diagnostics: &[Diagnostic]) -> Vec<String> {
    diagnostics.iter().map(Diagnostic::to_string).collect()
}

#[pyclass(frozen, module = "npvar._native")]
pub struct Knowledge(npvar::Knowledge);

#[pymethods]
impl Knowledge {
    #[new]
    fn new(
        file: Option<PathBuf>,
        tiers: Vec<Vec<String>>,
        first: Vec<String>,
        last: Vec<String>,
        forbidden: Pairs,
        required: Pairs,
    ) -> PyResult<Self> {
        let read = |path| open(path).and_then(|file| read_knowledge(file, Default::default())).map_err(read_exception);
        let mut knowledge = file.map(read).transpose()?.unwrap_or_default();
        knowledge = (1..).zip(tiers).fold(knowledge, |knowledge, (number, names)| knowledge.tier(number, names));
        knowledge = if first.is_empty() { knowledge } else { knowledge.first(first) };
        knowledge = if last.is_empty() { knowledge } else { knowledge.last(last) };
        knowledge = forbidden.into_iter().fold(knowledge, |knowledge, (from, to)| knowledge.forbid(from, to));
        Ok(Self(required.into_iter().fold(knowledge, |knowledge, (from, to)| knowledge.require(from, to))))
    }
}

/// The options of `npvar.discover` that are no knowledge.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    noise: String,
    penalty: f64,
    bootstrap: usize,
    keep_outliers: bool,
    group: Option<String>,
    intervened: Option<String>,
    seed: u64,
    threads: usize,
}

#[pyclass(frozen, module = "npvar._native")]
pub struct Settings {
    discover: Discover,
    threads: usize,
}

#[pymethods]
impl Settings {
    #[new]
    fn new(knowledge: &Knowledge, options: Options) -> PyResult<Self> {
        let mut discover = Discover::new().noise(options.noise.parse().map_err(exception)?).penalty(options.penalty);
        discover = discover.bootstrap(options.bootstrap).keep_outliers(options.keep_outliers).seed(options.seed);
        discover = options.group.into_iter().fold(discover, Discover::group);
        discover = options.intervened.into_iter().fold(discover, Discover::intervened);
        Ok(Self { discover: discover.knowledge(knowledge.0.clone()), threads: options.threads })
    }

    /// How the table is read: a sentence on the whole, and then one on each thing that was left out or merged.
    fn summary(&self, table: &Table) -> PyResult<Vec<String>> {
        let summary = self.discover.summary(&table.0).map_err(exception)?;
        Ok(summary.to_string().lines().map(str::to_owned).chain(summary.notes).collect())
    }

    fn discover(&self, py: Python<'_>, table: &Table, show: Option<Py<PyAny>>) -> PyResult<Found> {
        run(py, self.threads, show, |monitor| {
            self.discover.clone().observer(monitor).fit(&table.0).map(Found).map_err(exception)
        })
    }

    fn effect(
        &self,
        py: Python<'_>,
        table: &Table,
        ends: (String, String),
        values: (Option<String>, Option<String>),
        graph: Option<&Graph>,
        show: Option<Py<PyAny>>,
    ) -> PyResult<Answer> {
        let mut question =
            graph.into_iter().fold(Question::new(ends.0, ends.1), |question, graph| question.graph(&graph.0));
        question = values.1.into_iter().fold(values.0.into_iter().fold(question, Question::from), Question::to);
        let effect = run(py, self.threads, show, |monitor| {
            self.discover.clone().observer(monitor).effect(&table.0, &question).map_err(exception)
        })?;
        Ok((effect.to_json(), effect.to_string(), sentences(&effect.diagnostics)))
    }

    fn check(&self, py: Python<'_>, table: &Table, graph: &Graph, show: Option<Py<PyAny>>) -> PyResult<Answer> {
        let check = run(py, self.threads, show, |monitor| {
            self.discover.clone().observer(monitor).check(&table.0, &graph.0).map_err(exception)
        })?;
        Ok((check.to_json(), check.to_string(), sentences(&check.diagnostics)))
    }
}

#[pyclass(frozen, module = "npvar._native")]
pub struct Found(Discovery);

#[pymethods]
impl Found {
    #[new]
    fn new(json: &str) -> PyResult<Self> {
        Discovery::from_json(json).map(Self).map_err(|error| PyValueError::new_err(error.to_string()))
    }

    fn __getnewargs__(&self) -> (String,) {
        (self.0.to_json(),)
    }

    fn warnings(&self) -> Vec<String> {
        sentences(self.0.diagnostics())
    }

    fn graph(&self) -> Graph {
        Graph((&self.0).into())
    }

    fn render(&self, py: Python<'_>, table: &Table, format: &str, details: bool) -> PyResult<String> {
        let format: Format = format.parse().map_err(exception)?;
        run(py, 0, None, |_| Report::of_table(&self.0, &table.0).details(details).render(format).map_err(exception))
    }

    #[staticmethod]
    fn format_of(path: PathBuf) -> String {
        Format::of_path(path).unwrap_or_default().to_string()
    }
}

/// The parameters of `npvar.Npvar`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parameters {
    /// One of the crate's regressors, or else the description of `callback`.
    regressor: String,
    callback: Option<Py<PyAny>>,
    eta: Option<f64>,
    published: bool,
    allow_slow: bool,
    seed: u64,
    threads: usize,
}

#[pyfunction]
pub fn fit(
    py: Python<'_>,
    table: &Table,
    knowledge: &Knowledge,
    parameters: Parameters,
    show: Option<Py<PyAny>>,
) -> PyResult<Found> {
    let regressor: Box<dyn Regressor> = match parameters.callback {
        Some(fit) => Box::new(Callback { fit, name: parameters.regressor }),
        None => parameters.regressor.parse().map_err(exception)?,
    };
    let npvar = if parameters.published { Npvar::new(regressor) } else { Npvar::tuned(regressor) };
    let npvar =
        parameters.eta.into_iter().fold(npvar, Npvar::eta).allow_slow(parameters.allow_slow).seed(parameters.seed);
    let npvar = npvar.knowledge(knowledge.0.clone());
    run(py, parameters.threads, show, |monitor| {
        table.0.to_dataset().and_then(|data| npvar.observer(monitor).fit_graph(&data)).map(Found).map_err(exception)
    })
}
