//! A regressor written in Python.

use npvar::nalgebra::DMatrix;
use npvar::{Error, Fitted, Regressor};
use numpy::ndarray::Array2;
use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

/// The name of one of the crate's regressors, or else a description and a callback.
#[derive(FromPyObject)]
pub struct Chosen(String, Option<Py<PyAny>>);

impl Chosen {
    pub fn regressor(self) -> PyResult<Box<dyn Regressor>> {
        match self {
            Self(name, Some(fit)) => Ok(Box::new(Callback { fit, name })),
            Self(name, None) => name.parse().map_err(crate::run::exception),
        }
    }
}

/// A function that takes predictors and targets, and returns one that takes predictors and returns predictions.
struct Callback {
    fit: Py<PyAny>,
    name: String,
}

struct Predictor(Py<PyAny>);

fn to_array<'py>(py: Python<'py>, matrix: &DMatrix<f64>) -> Bound<'py, PyArray2<f64>> {
    PyArray2::from_owned_array(py, Array2::from_shape_fn(matrix.shape(), |cell| matrix[cell]))
}

impl Regressor for Callback {
    fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> npvar::Result<Box<dyn Fitted>> {
        let predictor = Python::attach(|py| self.fit.call1(py, (to_array(py, predictors), to_array(py, targets))));
        Ok(Box::new(Predictor(predictor.map_err(Error::regressor)?)))
    }

    fn name(&self) -> String {
        self.name.clone()
    }
}

impl Fitted for Predictor {
    fn predict(&self, predictors: &DMatrix<f64>) -> npvar::Result<DMatrix<f64>> {
        let predict = |py: Python<'_>| -> PyResult<DMatrix<f64>> {
            let array: PyReadonlyArray2<'_, f64> = self.0.bind(py).call1((to_array(py, predictors),))?.extract()?;
            let array = array.as_array();
            Ok(DMatrix::from_fn(array.nrows(), array.ncols(), |row, column| array[(row, column)]))
        };
        Python::attach(predict).map_err(Error::regressor)
    }
}
