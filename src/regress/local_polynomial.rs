//! The kernel-weighted polynomial.

use nalgebra::DMatrix;

use super::smoother::{Smoother, kernel_regressor};
use super::{Fitted, Regressor};
use crate::error::Result;

/// A polynomial fitted around each query, with a Gaussian kernel in the standardised predictors.
///
/// It has less bias than [`NadarayaWatson`](super::NadarayaWatson) at the edges of the data.
/// Predictions are held inside each target's range. For n rows, m queries, q terms in the
/// polynomial (at most 500) and t targets it takes O(n·m·(q² + t)) time and O(n·(q + t)) memory.
///
/// ```
/// use npvar::nalgebra::DMatrix;
/// use npvar::{LocalPolynomial, Regressor};
///
/// let x = DMatrix::from_fn(100, 1, |i, _| i as f64 / 10.0);
/// let fitted = LocalPolynomial::default().degree(2).bandwidth(0.5).fit(&x, &x.map(|x| x * x))?;
/// assert!((fitted.predict(&DMatrix::from_element(1, 1, 3.0))?[0] - 9.0).abs() < 0.05);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct LocalPolynomial(Smoother);

impl Default for LocalPolynomial {
    fn default() -> Self {
        Self(Smoother::of_degree(1))
    }
}

impl LocalPolynomial {
    /// The degree: 0, 1 (the default) or 2.
    pub fn degree(mut self, degree: usize) -> Self {
        self.0.degree = degree;
        self
    }

    /// The penalty on every coefficient but the constant, which keeps a singular local design
    /// sound. Distances are in bandwidths and the nearest row has weight 1. The default is 0.1;
    /// a tiny value gives the textbook estimator.
    pub fn ridge(mut self, ridge: f64) -> Self {
        self.0.ridge = ridge;
        self
    }
}

kernel_regressor!(LocalPolynomial);
