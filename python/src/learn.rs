//! Learning a graph, and asking questions of a table.

use std::path::PathBuf;

use npvar::error::Spell;
use npvar::io::{open, read_knowledge};
use npvar::progress::Observer;
use npvar::query::impulse_response;
use npvar::{CausalModel, Discover, Npvar, Question};
use pyo3::prelude::*;

use crate::found::{Found, sentences};
use crate::graph::Graph;
use crate::regressor::Chosen;
use crate::run::{KEYWORDS, exception, read_exception, run, settings};
use crate::table::Table;

type Pairs = Vec<(String, String)>;
/// An answer as JSON and as text, and its warnings.
pub type Answer = (String, String, Vec<String>);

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

#[pyclass(frozen, module = "npvar._native")]
pub struct Settings {
    discover: Discover,
    knowledge: npvar::Knowledge,
    threads: usize,
}

#[pymethods]
impl Settings {
    #[new]
    fn new(knowledge: &Knowledge, options: &str, threads: usize) -> PyResult<Self> {
        let discover = Discover::new().options(settings(options)?).knowledge(knowledge.0.clone());
        Ok(Self { discover, knowledge: knowledge.0.clone(), threads })
    }

    /// The same, with the knowledge that only these variables came before the causes.
    fn before(&self, causes: Vec<String>, names: Vec<String>) -> Self {
        let knowledge = self.knowledge.clone().before(causes, names);
        Self { discover: self.discover.clone().knowledge(knowledge.clone()), knowledge, threads: self.threads }
    }

    /// How the table is read: a sentence on the whole, and then one on each thing that was left out or merged.
    fn summary(&self, table: &Table) -> PyResult<Vec<String>> {
        let summary = self.discover.summary(&table.0).map_err(exception)?;
        Ok(summary.to_string().lines().map(str::to_owned).chain(summary.notes).collect())
    }

    /// The answer, and each row's effect.
    fn effect(
        &self,
        py: Python<'_>,
        table: &Table,
        question: &str,
        regressors: [Option<Chosen>; 2],
        graph: Option<&Graph>,
        show: Option<Py<PyAny>>,
    ) -> PyResult<(Answer, Vec<Option<f64>>)> {
        let question = asked(question, regressors)?;
        let effect = run(py, self.threads, show, |monitor| {
            let discover = self.discover.clone().observer(monitor);
            let of_graph = |graph: &Graph| npvar::effect(&table.0, &discover.fit_to(&table.0, &graph.0)?, &question);
            graph.map_or_else(|| discover.effect(&table.0, &question), of_graph).map_err(exception)
        })?;
        Ok(((effect.to_json(), effect.spelled(KEYWORDS), sentences(&effect.diagnostics)), effect.row_effects))
    }

    /// The response over time.
    fn response(
        &self,
        py: Python<'_>,
        table: &Table,
        question: &str,
        regressors: [Option<Chosen>; 2],
        show: Option<Py<PyAny>>,
    ) -> PyResult<Answer> {
        let question = asked(question, regressors)?;
        let response = run(py, self.threads, show, |monitor| {
            let model = self.discover.clone().observer(monitor).fit(&table.0);
            model.and_then(|model| impulse_response(&table.0, &model, &question)).map_err(exception)
        })?;
        Ok((response.to_json(), response.spelled(KEYWORDS), sentences(&response.diagnostics)))
    }

    /// The answer, and the model that gave it.
    fn what_if(
        &self,
        py: Python<'_>,
        table: &Table,
        intervention: &str,
        graph: Option<&Graph>,
        show: Option<Py<PyAny>>,
    ) -> PyResult<(Answer, Found)> {
        let intervention = settings(intervention)?;
        run(py, self.threads, show, |monitor| {
            let model = self.model(table, graph, monitor)?;
            let answer = npvar::what_if(&table.0, &model, &intervention).map_err(exception)?;
            Ok(((answer.to_json(), answer.spelled(KEYWORDS), sentences(&answer.diagnostics)), model.into()))
        })
    }

    fn drivers(
        &self,
        py: Python<'_>,
        table: &Table,
        outcome: &str,
        graph: Option<&Graph>,
        show: Option<Py<PyAny>>,
    ) -> PyResult<Answer> {
        run(py, self.threads, show, |monitor| {
            let answer = npvar::drivers(&table.0, &self.model(table, graph, monitor)?, outcome).map_err(exception)?;
            Ok((answer.to_json(), answer.spelled(KEYWORDS), sentences(&answer.diagnostics)))
        })
    }

    /// The model of the graph, or else one that is learned.
    fn fit(&self, py: Python<'_>, table: &Table, graph: Option<&Graph>, show: Option<Py<PyAny>>) -> PyResult<Found> {
        run(py, self.threads, show, |monitor| self.model(table, graph, monitor).map(Found::from))
    }

    fn check(&self, py: Python<'_>, table: &Table, graph: &Graph, show: Option<Py<PyAny>>) -> PyResult<Answer> {
        let check = run(py, self.threads, show, |monitor| {
            let model = self.discover.clone().observer(monitor).fit_to(&table.0, &graph.0);
            model.and_then(|model| npvar::check(&table.0, &model)).map_err(exception)
        })?;
        Ok((check.to_json(), check.to_string(), sentences(&check.diagnostics)))
    }
}

impl Settings {
    /// That of the graph, or else one that is learned.
    fn model(&self, table: &Table, graph: Option<&Graph>, monitor: impl Observer + 'static) -> PyResult<CausalModel> {
        let discover = self.discover.clone().observer(monitor);
        graph.map_or_else(|| discover.fit(&table.0), |graph| discover.fit_to(&table.0, &graph.0)).map_err(exception)
    }
}

/// A question, with the regressors of its outcome and of its cause.
fn asked(question: &str, regressors: [Option<Chosen>; 2]) -> PyResult<Question> {
    let [of_outcome, of_cause] = regressors.map(|chosen| chosen.map(Chosen::regressor).transpose());
    let question = of_outcome?.into_iter().fold(settings(question)?, Question::outcome_regressor);
    Ok(of_cause?.into_iter().fold(question, Question::cause_regressor))
}

/// The parameters of `npvar.Npvar`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Parameters {
    regressor: Chosen,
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
    let regressor = parameters.regressor.regressor()?;
    let npvar = if parameters.published { Npvar::new(regressor) } else { Npvar::tuned(regressor) };
    let npvar =
        parameters.eta.into_iter().fold(npvar, Npvar::eta).allow_slow(parameters.allow_slow).seed(parameters.seed);
    let npvar = npvar.knowledge(knowledge.0.clone());
    run(py, parameters.threads, show, |monitor| {
        npvar.observer(monitor).fit_graph(&table.0).map(Found::from).map_err(exception)
    })
}
