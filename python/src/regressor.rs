//! A regressor written in Python.

use npvar::nalgebra::DMatrix;
use npvar::{Error, Fitted, Regressor};
use numpy::ndarray::Array2;
use numpy::{PyArray2, PyReadonlyArray2};
use pyo3::prelude::*;

/// A function that takes predictors and targets, and returns one that takes predictors and returns predictions.
pub struct Callback {
    pub fit: Py<PyAny>,
    pub name: String,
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
