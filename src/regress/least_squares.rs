//! Linear regression.

use nalgebra::DMatrix;

use super::standard::{StandardFit, Training};
use super::{Fitted, Regressor};
use crate::error::Result;
use crate::numeric::gaussian::Bumps;

/// Ordinary least squares with an intercept.
///
/// [`Npvar`](crate::Npvar) with this regressor is the linear equal-variance method of Chen, Drton
/// and Wang (2019). A tiny ridge keeps collinear predictors sound; it rises to 1, in standard
/// units, when the coefficients number more than half the rows.
///
/// ```
/// use npvar::nalgebra::DMatrix;
/// use npvar::{LeastSquares, Regressor};
///
/// let x = DMatrix::from_fn(10, 1, |i, _| i as f64);
/// let fitted = LeastSquares.fit(&x, &x.map(|x| 2.0 * x + 1.0))?;
/// assert!((fitted.predict(&DMatrix::from_element(1, 1, 20.0))?[0] - 41.0).abs() < 1e-6);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LeastSquares;

impl Regressor for LeastSquares {
    fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
        Ok(Training::new(predictors, targets)?.fit(|training| {
            // A kernel ridge with no bumps leaves its lines.
            let none = Bumps::new(&training.predictors, 0, 1.0);
            let solutions = none.fit(&training.predictors, &training.targets, &[1.0]);
            LinearFit(none, solutions.into_iter().map(|solution| solution.coefficients).collect())
        }))
    }
}

struct LinearFit(Bumps, Vec<Vec<f64>>);

impl StandardFit for LinearFit {
    fn predict(&self, predictors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        self.1.iter().map(|coefficients| self.0.predict(predictors, predictors[0].len(), coefficients)).collect()
    }
}
