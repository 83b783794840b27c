//! Tables, from and to NumPy's arrays.

use std::path::PathBuf;

use npvar::io::TableReader;
use npvar::nalgebra::DMatrix;
use npvar::simulate::Simulation;
use npvar::{Column, DataTable, Dataset, Kind};
use numpy::ndarray::Axis;
use numpy::{PyArray1, PyReadonlyArray1, PyReadonlyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::graph::Graph;
use crate::run::{exception, read_exception, run};

/// A column: its name, its numbers or places among its labels, any labels, and whether those are ordered.
type Parts<Values> = (String, Values, Option<Vec<String>>, bool);

#[pyclass(frozen, module = "npvar._native")]
pub struct Table(pub DataTable);

#[pymethods]
impl Table {
    #[new]
    fn new(py: Python<'_>, columns: Vec<Parts<PyReadonlyArray1<'_, f64>>>) -> PyResult<Self> {
        let views: Vec<_> =
            columns.iter().map(|(name, values, labels, ordered)| (name, values.as_array(), labels, *ordered)).collect();
        let rows = views.first().map_or(0, |view| view.1.len());
        run(py, 0, None, |_| {
            // Plain numbers go straight into their matrix, which saves a copy.
            if views.iter().all(|(_, values, labels, _)| labels.is_none() && values.len() == rows) {
                let mut all = matrix_for(rows, views.len())?;
                all.chunks_mut(rows.max(1)).zip(&views).for_each(|(column, view)| view.1.assign_to(column));
                return Self::of_numbers(views.iter().map(|view| view.0), rows, all);
            }
            let mut columns = Vec::new();
            for (name, values, labels, ordered) in &views {
                let label = |&place: &f64| {
                    labels
                        .iter()
                        .filter(|_| place >= 0.0)
                        .find_map(|labels| labels.get(place as usize))
                        .map_or("", String::as_str)
                };
                let column = match labels {
                    None => Ok(Column::numbers(values.iter().copied())),
                    Some(levels) if *ordered => Column::ordered(values.iter().map(label), levels),
                    Some(_) => Ok(Column::labels(values.iter().map(label))),
                };
                columns
                    .push((*name, column.map_err(|error| PyValueError::new_err(format!("column {name:?}: {error}")))?));
            }
            DataTable::from_columns(columns).map(Self).map_err(exception)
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
    fn read(
        py: Python<'_>,
        path: PathBuf,
        exclude: Vec<String>,
        categorical: Vec<String>,
        ordinal: Vec<(String, Vec<String>)>,
        missing_codes: Vec<String>,
        annotations: Vec<String>,
    ) -> PyResult<Self> {
        let mut reader = TableReader::new().exclude(exclude).categorical(categorical).annotations(annotations);
        reader = ordinal.into_iter().fold(reader, |reader, (name, levels)| reader.ordinal(name, levels));
        reader = missing_codes.into_iter().fold(reader, TableReader::missing_code);
        run(py, 0, None, |_| reader.read_table_path(path).map(Self).map_err(read_exception))
    }

    fn names(&self) -> Vec<String> {
        self.0.names().to_vec()
    }

    fn columns<'py>(&self, py: Python<'py>) -> Vec<Parts<Bound<'py, PyArray1<f64>>>> {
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

    fn __getnewargs__<'py>(&self, py: Python<'py>) -> (Vec<Parts<Bound<'py, PyArray1<f64>>>>,) {
        (self.columns(py),)
    }
}

impl Table {
    fn of_numbers<'a>(names: impl IntoIterator<Item = &'a String>, rows: usize, values: Vec<f64>) -> PyResult<Self> {
        let names: Vec<&String> = names.into_iter().collect();
        let columns = values.len().checked_div(rows).unwrap_or(names.len());
        DataTable::from_numbers(names, DMatrix::from_vec(rows, columns, values)).map(Self).map_err(exception)
    }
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
    seed: u64,
}

#[pyfunction]
pub fn simulate(py: Python<'_>, shape: &str, given: Option<&Graph>, recipe: Recipe) -> PyResult<(Table, Graph)> {
    let simulation = match (given, shape) {
        (Some(graph), _) => Simulation::from_dag(graph.0.to_dag()),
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
    let simulation = simulation.labels(recipe.labels).counts(recipe.counts).gaps(recipe.gaps).seed(recipe.seed);
    let sample = run(py, 0, None, |_| simulation.sample_table(recipe.rows).map_err(exception))?;
    Ok((Table(sample.table), Graph((&sample.dag).into())))
}
