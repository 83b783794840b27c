//! What the built-in regressors share: checked input, in standard units.

use nalgebra::DMatrix;

use super::Fitted;
use crate::error::{Error, Result, check_size};
use crate::numeric::dense::column;
use crate::numeric::stats::Scale;

/// Predictors and targets by column, each with mean 0 and variance 1 unless it is constant.
pub(super) struct Training {
    pub predictors: Vec<Vec<f64>>,
    pub targets: Vec<Vec<f64>>,
    pub rows: usize,
    units: Units,
}

/// A fit in standard units.
pub(super) trait StandardFit: Send + Sync + 'static {
    /// A column of predictions for each target. There is at least one predictor and one row.
    fn predict(&self, predictors: &[Vec<f64>]) -> Vec<Vec<f64>>;
}

#[derive(Clone)]
struct Units {
    predictors: Vec<Scale>,
    targets: Vec<Scale>,
}

impl Units {
    fn restore(&self, rows: usize, predictions: &[Vec<f64>]) -> DMatrix<f64> {
        let standard = |row: usize, target: usize| predictions.get(target).map_or(0.0, |column| column[row]);
        DMatrix::from_fn(rows, self.targets.len(), |row, target| self.targets[target].restore(standard(row, target)))
    }
}

fn check_finite(matrix: &DMatrix<f64>, what: &str) -> Result<()> {
    let Some(cell) = matrix.as_slice().iter().position(|value| !value.is_finite()) else { return Ok(()) };
    let (row, column) = (cell % matrix.nrows(), format!("{what} {}", cell / matrix.nrows() + 1));
    Err(Error::NotFinite { row, column, value: matrix[cell] })
}

fn standardise(matrix: &DMatrix<f64>, scales: &[Scale]) -> Vec<Vec<f64>> {
    scales.iter().enumerate().map(|(j, scale)| scale.standardise_all(column(matrix, j))).collect()
}

impl Training {
    pub fn new(predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Self> {
        let rows = predictors.nrows();
        check_size("rows of targets", rows, targets.nrows())?;
        if rows < 2 {
            return Err(Error::TooFewRows { found: rows, needed: 2 });
        }
        check_finite(predictors, "predictor")?;
        check_finite(targets, "target")?;
        let scales = |matrix: &DMatrix<f64>| (0..matrix.ncols()).map(|j| Scale::of(column(matrix, j))).collect();
        let units = Units { predictors: scales(predictors), targets: scales(targets) };
        let (predictors, targets) = (standardise(predictors, &units.predictors), standardise(targets, &units.targets));
        Ok(Self { predictors, targets, rows, units })
    }

    fn is_trivial(&self) -> bool {
        self.predictors.is_empty() || self.targets.is_empty()
    }

    /// Runs `fit`, and wraps the result to work in the data's units. Without a predictor `fit` is
    /// not called, and each target's mean is predicted.
    pub fn fit<F: StandardFit>(self, fit: impl FnOnce(&Self) -> F) -> Box<dyn Fitted> {
        Box::new(InUnits { fit: (!self.is_trivial()).then(|| fit(&self)), units: self.units })
    }

    /// Runs `predict` for predictions of the training rows, and puts them in the data's units.
    pub fn predict_own_rows(&self, predict: impl FnOnce(&Self) -> Vec<Vec<f64>>) -> Option<DMatrix<f64>> {
        (!self.is_trivial()).then(|| self.units.restore(self.rows, &predict(self)))
    }
}

struct InUnits<F> {
    fit: Option<F>,
    units: Units,
}

impl<F: StandardFit> Fitted for InUnits<F> {
    fn predict(&self, predictors: &DMatrix<f64>) -> Result<DMatrix<f64>> {
        check_size("predictors", self.units.predictors.len(), predictors.ncols())?;
        check_finite(predictors, "predictor")?;
        let fit = self.fit.as_ref().filter(|_| predictors.nrows() > 0);
        let predictions = fit.map(|fit| fit.predict(&standardise(predictors, &self.units.predictors)));
        Ok(self.units.restore(predictors.nrows(), &predictions.unwrap_or_default()))
    }
}
