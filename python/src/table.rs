//! Tables, from and to NumPy's arrays.

use std::path::PathBuf;

use npvar::data::{Kind, Number};
use npvar::io::TableReader;
use npvar::nalgebra::DMatrix;
use npvar::simulate::Simulation;
use npvar::{Column, DataTable, Dataset};
use numpy::ndarray::{ArrayView1, Axis};
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::graph::Graph;
use crate::run::{exception, read_exception, run, settings};

/// A column: its name, its numbers or places among its categories, any categories, and whether those are ordered.
type Parts<Values> = (String, Values, Option<Vec<String>>, bool);
type Arrays<'py> = Vec<Parts<Bound<'py, PyArray1<f64>>>>;

#[pyclass(frozen, module = "npvar._native")]
pub struct Table(pub DataTable);

#[pymethods]
impl Table {
    /// The columns just as they are, which is how a table pickles.
    #[new]
    #[pyo3(signature = (columns, dates = Vec::new()))]
    fn new(columns: Vec<Parts<PyReadonlyArray1<'_, f64>>>, dates: Vec<String>) -> PyResult<Self> {
        let named = columns.iter().map(|(name, values, labels, ordered)| match dates.contains(name) {
            true => Ok((name, Column::dates(values.as_array().iter().copied()))),
            false => Ok((name, column(name, values.as_array(), labels, *ordered)?)),
        });
        DataTable::from_columns(named.collect::<PyResult<Vec<_>>>()?).map(Self).map_err(exception)
    }

    /// The names of the variables, and of those that hold categories.
    fn variables(&self) -> (Vec<String>, Vec<String>) {
        let summary = self.0.summary();
        let names = |labelled: bool| summary.variables().filter(move |column| !labelled || !column.labels.is_empty());
        [false, true].map(|labelled| names(labelled).map(|column| column.name.clone()).collect()).into()
    }

    /// The columns as a reader takes them. Those that `dates` names are days since 1970, and those that `hours` names are times.
    #[staticmethod]
    fn of_columns(
        py: Python<'_>,
        columns: Vec<Parts<PyReadonlyArray1<'_, f64>>>,
        dates: Vec<String>,
        hours: Vec<String>,
        reader: &str,
    ) -> PyResult<Self> {
        let views: Vec<_> =
            columns.iter().map(|(name, values, labels, ordered)| (name, values.as_array(), labels, *ordered)).collect();
        let rows = views.first().map_or(0, |view| view.1.len());
        let has_index = views.iter().any(|view| view.0.starts_with("__index_level_"));
        let is_plain = reader == "{}" && dates.is_empty() && hours.is_empty() && !has_index;
        let reader: TableReader = settings(reader)?;
        run(py, 0, None, |_| {
            // Plain numbers go straight into their matrix, which saves a copy.
            if is_plain && views.iter().all(|(_, values, labels, _)| labels.is_none() && values.len() == rows) {
                let mut all = matrix_for(rows, views.len())?;
                all.chunks_mut(rows.max(1)).zip(&views).for_each(|(column, view)| view.1.assign_to(column));
                return Self::of_numbers(views.iter().map(|view| view.0), rows, all);
            }
            let mut columns = Vec::new();
            for &(name, values, labels, ordered) in &views {
                let own = if dates.contains(name) {
                    Column::dates(values.iter().copied())
                } else if hours.contains(name) {
                    Column::hours(values.iter().copied())
                } else {
                    column(name, values, labels, ordered)?
                };
                columns.push((name.clone(), own));
            }
            reader.read_columns(columns).map(Self).map_err(read_exception)
        })
    }

    #[staticmethod]
    fn of_matrix(py: Python<'_>, names: Vec<String>, matrix: PyReadonlyArray2<'_, f64>) -> PyResult<Self> {
        let (matrix, rows) = (matrix.as_array(), matrix.as_array().nrows());
        run(py, 0, None, |_| {
            let mut all = matrix_for(rows, matrix.ncols())?;
            // A block of rows stays in the cache while each of its columns is copied.
            for (start, block) in (0..).step_by(512).zip(matrix.axis_chunks_iter(Axis(0), 512)) {
                for (column, values) in all.chunks_mut(rows).zip(block.columns()) {
                    values.assign_to(&mut column[start..start + values.len()]);
                }
            }
            Self::of_numbers(&names, rows, all)
        })
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, reader: &str) -> PyResult<Self> {
        let reader: TableReader = settings(reader)?;
        run(py, 0, None, |monitor| reader.observer(monitor).read_table_path(path).map(Self).map_err(read_exception))
    }

    fn names(&self) -> Vec<String> {
        self.0.names().to_vec()
    }

    fn columns<'py>(&self, py: Python<'py>) -> Arrays<'py> {
        let parts = |name: &String| {
            let (kind, values) = (self.0.kind(name)?, PyArray1::from_slice(py, self.0.column(name)?));
            Some((
                name.clone(),
                values,
                self.0.labels(name).filter(|_| kind != Kind::Number).map(<[String]>::to_vec),
                kind == Kind::Ordered,
            ))
        };
        self.0.names().iter().filter_map(parts).collect()
    }

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Arrays<'py>, Vec<String>) {
        let dated = self.0.summary().columns.into_iter().filter(|column| column.unit.is_some());
        (self.columns(py), dated.map(|column| column.name).collect())
    }
}

impl Table {
    fn of_numbers<'a>(names: impl IntoIterator<Item = &'a String>, rows: usize, values: Vec<f64>) -> PyResult<Self> {
        let names: Vec<&String> = names.into_iter().collect();
        let columns = values.len().checked_div(rows).unwrap_or(names.len());
        DataTable::from_numbers(names, DMatrix::from_vec(rows, columns, values)).map(Self).map_err(exception)
    }
}

fn column(name: &str, values: ArrayView1<'_, f64>, labels: &Option<Vec<String>>, ordered: bool) -> PyResult<Column> {
    let Some(labels) = labels else { return Ok(Column::numbers(values.iter().copied())) };
    let texts =
        values.iter().map(|&place| labels.get(place as usize).filter(|_| place >= 0.0).map_or("", String::as_str));
    let column = if ordered { Column::ordered(texts, labels) } else { Ok(Column::labels(texts)) };
    column.map_err(|error| PyValueError::new_err(format!("column {name:?}: {error}")))
}

/// Numbers of single precision, as the library reads them.
#[pyfunction]
pub fn widened<'py>(py: Python<'py>, values: PyReadonlyArray1<'py, f32>) -> Bound<'py, PyArray1<f64>> {
    PyArray1::from_iter(py, values.as_array().iter().map(Number::to_f64))
}

/// Room for a table, unless it is past the limit.
fn matrix_for(rows: usize, columns: usize) -> PyResult<Vec<f64>> {
    match rows.saturating_mul(columns) {
        cells @ ..=Dataset::MAX_CELLS => Ok(vec![0.0; cells]),
        _ => Err(exception(npvar::Error::TooLarge { what: "cells", limit: Dataset::MAX_CELLS })),
    }
}

/// The arguments of `npvar.simulate`.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Recipe {
    variables: usize,
    edges: usize,
    rows: usize,
    mechanism: String,
    noise: String,
    noise_variance: (f64, f64),
    standardise: bool,
    labels: f64,
    counts: f64,
    gaps: f64,
    lags: usize,
    seed: u64,
}

#[pyfunction]
pub fn simulate(py: Python<'_>, shape: &str, given: Option<&Graph>, recipe: Recipe) -> PyResult<(Table, Graph)> {
    let simulation = match (given, shape) {
        (Some(graph), _) => Simulation::from_dag(graph.0.to_dag().map_err(exception)?),
        (None, "chain") => Simulation::chain(recipe.variables),
        (None, "scale-free") => {
            Simulation::scale_free(recipe.variables, recipe.edges.div_ceil(recipe.variables.max(1)))
        }
        (None, _) => Simulation::erdos_renyi(recipe.variables, recipe.edges),
    };
    let simulation = simulation
        .mechanism(recipe.mechanism.parse().map_err(exception)?)
        .noise(recipe.noise.parse().map_err(exception)?);
    let simulation = simulation
        .noise_variance_between(recipe.noise_variance.0, recipe.noise_variance.1)
        .standardise(recipe.standardise);
    let simulation =
        simulation.labels(recipe.labels).counts(recipe.counts).gaps(recipe.gaps).lags(recipe.lags).seed(recipe.seed);
    let sample = run(py, 0, None, |_| simulation.sample_table(recipe.rows).map_err(exception))?;
    Ok((Table(sample.data), Graph((&sample.dag).into())))
}
