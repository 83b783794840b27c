//! Regressors: estimates of a conditional mean.
//!
//! [`Spline`] is the default. [Choosing a regressor](crate::manual::regressors) compares them all.
//! To use your own, implement [`Regressor`] and [`Fitted`], and run [`check`] on it.

mod boosted_trees;
mod check;
mod kernel_ridge;
mod knn;
mod least_squares;
mod local_polynomial;
mod nadaraya_watson;
mod points;
mod smoother;
mod spline;
mod split;
mod standard;
mod subsets;
mod window;

use std::sync::Arc;

use nalgebra::DMatrix;

pub use boosted_trees::BoostedTrees;
pub use check::{CheckFailure, check};
pub use kernel_ridge::KernelRidge;
pub use knn::Knn;
pub use least_squares::LeastSquares;
pub use local_polynomial::LocalPolynomial;
pub use nadaraya_watson::NadarayaWatson;
pub use spline::Spline;
pub use split::Split;
pub(crate) use split::{check_predictions, held_out_predictions};
pub use subsets::{Columns, Subset, SubsetFit, Subsets};
pub(crate) use subsets::{CrossProducts, SubsetErrors};

use crate::error::{Error, Result};

/// A way to estimate the mean of some targets, given the same predictors.
///
/// Matrices have one row per observation. [`Npvar`](crate::Npvar) hands over at least one
/// predictor, and puts every column in standard units first.
///
/// ```
/// use npvar::nalgebra::DMatrix;
/// use npvar::{Error, Fitted, Npvar, Regressor, Result, simulate::Simulation};
///
/// struct Line;
/// struct Slopes(DMatrix<f64>);
///
/// impl Regressor for Line {
///     fn fit(&self, x: &DMatrix<f64>, y: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
///         let design = x.clone().insert_column(0, 1.0).svd(true, true);
///         Ok(Box::new(Slopes(design.solve(y, 1e-9).map_err(Error::regressor)?)))
///     }
/// }
///
/// impl Fitted for Slopes {
///     fn predict(&self, x: &DMatrix<f64>) -> Result<DMatrix<f64>> {
///         Ok(x.clone().insert_column(0, 1.0) * &self.0)
///     }
/// }
///
/// let sample = Simulation::chain(3).sample(1000)?;
/// assert_eq!(Npvar::tuned(Line).fit(&sample.data)?.order(), &sample.dag.order());
/// # Ok::<(), Error>(())
/// ```
pub trait Regressor: Send + Sync {
    /// Fits every column of `targets`. They come together so that they can share work, but each
    /// one's fit must not depend on the others.
    fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>>;

    /// Each row's targets as predicted from the other rows, if there is a quick way to get them.
    /// By default there is none, and five-fold cross-fitting is used in its place.
    fn leave_one_out(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Option<DMatrix<f64>>> {
        let _ = (predictors, targets);
        Ok(None)
    }

    /// Refuses settings that are out of range; by default none are. A run calls it first, since it
    /// may find nothing to regress.
    fn validate(&self) -> Result<()> {
        Ok(())
    }

    /// About how many pairs of rows are compared to fit and predict this many rows; by default
    /// none. A run that would take minutes is refused with [`Error::TooSlow`](crate::Error).
    fn comparisons(&self, rows: usize) -> f64 {
        let _ = rows;
        0.0
    }

    /// A description for reports, best with the settings. By default it is the type's name.
    fn name(&self) -> String {
        let paths = std::any::type_name::<Self>().split_inclusive(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        paths.filter_map(|path| path.rsplit("::").next()).collect()
    }

    /// The fast path. A tuned run tries thousands of sets of predictors on one table, and asks this how
    /// well each does. By default each is fitted on the rows. Override it if work on the whole table can
    /// be shared among them, as [`Spline`] shares its cross-products.
    fn subsets<'a>(&'a self, columns: &'a Columns) -> Box<dyn Subsets + 'a> {
        Box::new(subsets::HeldOut { regressor: self, columns })
    }
}

/// A fitted [`Regressor`].
pub trait Fitted: Send + Sync {
    /// One row of predictions for each row of `predictors`, with one column for each target.
    fn predict(&self, predictors: &DMatrix<f64>) -> Result<DMatrix<f64>>;
}

/// The names by which the crate's own regressors parse, as `Box<dyn Regressor>`.
pub const NAMES: &[&str] =
    &["spline", "nadaraya-watson", "knn", "local-polynomial", "kernel-ridge", "boosted-trees", "least-squares"];

/// One of the crate's regressors, with its default settings; see [`NAMES`].
impl std::str::FromStr for Box<dyn Regressor> {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Ok(match &name.trim().to_lowercase().replace('_', "-")[..] {
            "spline" => Box::new(Spline::default()),
            "nadaraya-watson" => Box::new(NadarayaWatson::default()),
            "knn" => Box::new(Knn::default()),
            "local-polynomial" => Box::new(LocalPolynomial::default()),
            "kernel-ridge" => Box::new(KernelRidge::default()),
            "boosted-trees" => Box::new(BoostedTrees),
            "least-squares" => Box::new(LeastSquares),
            _ => return Err(Error::NotAChoice { text: name.to_owned(), names: NAMES }),
        })
    }
}

impl std::fmt::Debug for dyn Regressor {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.name())
    }
}

macro_rules! forward_regressor {
    ($($pointer:ty),*) => {$(
        impl<R: Regressor + ?Sized> Regressor for $pointer {
            fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
                (**self).fit(predictors, targets)
            }

            fn leave_one_out(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Option<DMatrix<f64>>> {
                (**self).leave_one_out(predictors, targets)
            }

            fn validate(&self) -> Result<()> {
                (**self).validate()
            }

            fn comparisons(&self, rows: usize) -> f64 {
                (**self).comparisons(rows)
            }

            fn name(&self) -> String {
                (**self).name()
            }

            fn subsets<'a>(&'a self, columns: &'a Columns) -> Box<dyn Subsets + 'a> {
                (**self).subsets(columns)
            }
        }
    )*};
}

forward_regressor!(Box<R>, Arc<R>, &R);
