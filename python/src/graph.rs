//! Graphs, and the distances between them.

use std::path::PathBuf;

use npvar::graph::{Link, MixedGraph, metrics};
use npvar::io::{open, read_graph};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::run::{exception, read_exception};

#[pyclass(frozen, module = "npvar._native")]
pub struct Graph(pub MixedGraph);

#[pymethods]
impl Graph {
    /// Each edge is its ends, whether it is decided, and whether it is confounded. If the graph `leans`,
    /// an undecided edge is written the way that fits best.
    #[new]
    fn new(names: Vec<String>, edges: Vec<(String, String, bool, bool)>, leans: bool) -> PyResult<Self> {
        let link = |decided, confounded| {
            if confounded {
                Link::Confounded
            } else if decided {
                Link::Directed
            } else {
                Link::Undecided
            }
        };
        let edges = edges.into_iter().map(|(from, to, decided, confounded)| (from, to, link(decided, confounded)));
        MixedGraph::with_leaning(names, edges, leans).map(Self).map_err(exception)
    }

    #[staticmethod]
    fn parse(text: &str) -> PyResult<Self> {
        text.parse().map(Self).map_err(read_exception)
    }

    #[staticmethod]
    fn read(path: PathBuf) -> PyResult<Self> {
        open(path)
            .and_then(|file| read_graph(file, Default::default()))
            .map(|file| Self(file.graph))
            .map_err(read_exception)
    }

    fn edges(&self) -> Vec<(&str, &str)> {
        self.0.edges().map(|(from, to, _)| (from, to)).collect()
    }
}

/// Every measure, over the variables that either graph names.
#[pyfunction]
pub fn compare<'py>(py: Python<'py>, found: &Graph, truth: &Graph) -> PyResult<Bound<'py, PyDict>> {
    let measure = || metrics::agreement(&found.0.without_latent(), &truth.0.without_latent());
    let (agreement, scores) = (py.detach(measure).map_err(exception)?, PyDict::new(py));
    let counts = agreement.edges;
    let whole = [
        ("shd", counts.shd()),
        ("correct", counts.correct),
        ("reversed", counts.reversed),
        ("missing", counts.missing),
        ("extra", counts.extra),
    ];
    let shares = [
        ("precision", counts.precision()),
        ("recall", counts.recall()),
        ("adjacency_precision", agreement.adjacency_precision),
        ("adjacency_recall", agreement.adjacency_recall),
        ("arrow_precision", agreement.arrow_precision),
        ("arrow_recall", agreement.arrow_recall),
    ];
    whole.into_iter().try_for_each(|(name, count)| scores.set_item(name, count))?;
    shares.into_iter().try_for_each(|(name, share)| scores.set_item(name, share))?;
    scores.set_item("sid", agreement.sid)?;
    Ok(scores)
}
