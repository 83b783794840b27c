//! The kernel-weighted mean.

use nalgebra::DMatrix;

use super::smoother::{Smoother, kernel_regressor};
use super::{Fitted, Regressor};
use crate::error::Result;

/// The mean of the targets, weighted by a Gaussian kernel in the standardised predictors.
///
/// It assumes only that the mean is smooth. For n rows, m queries, p predictors and t targets it
/// takes O(n·m·(p + t)) time and O(n·(p + t)) memory.
///
/// ```
/// use npvar::nalgebra::dmatrix;
/// use npvar::{NadarayaWatson, Regressor};
///
/// let fitted = NadarayaWatson::default().bandwidth(1.0).fit(&dmatrix![0.0; 2.0], &dmatrix![1.0; 5.0])?;
/// assert_eq!(fitted.predict(&dmatrix![1.0])?[0], 3.0);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
#[must_use]
pub struct NadarayaWatson(Smoother);

impl Default for NadarayaWatson {
    fn default() -> Self {
        Self(Smoother::of_degree(0))
    }
}

kernel_regressor!(NadarayaWatson);
