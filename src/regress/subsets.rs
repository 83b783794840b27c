//! Many regressions among the columns of one table.

use std::sync::{Arc, OnceLock};

use nalgebra::DMatrix;

use super::{Regressor, Split, held_out_predictions};
use crate::data::Frame;
use crate::error::Result;
use crate::features::{Design, Fit, FitSettings, Formula};

/// The table that [`Npvar`](crate::Npvar) or an [`EdgeSelector`](crate::EdgeSelector) works on. Its columns go by number.
pub struct Columns {
    frame: Frame,
    seed: u64,
    design: OnceLock<Arc<Design>>,
}

impl Columns {
    pub(crate) fn new(frame: Frame, seed: u64) -> Self {
        Self { frame, seed, design: OnceLock::new() }
    }

    /// The number of columns.
    pub fn count(&self) -> usize {
        self.frame.width()
    }

    /// Some of the columns, in standard units.
    pub fn matrix(&self, columns: &[usize]) -> DMatrix<f64> {
        self.frame.matrix(columns)
    }

    /// The columns' spline bases. They are built once, with the settings of whoever asks first.
    pub(crate) fn design(&self, settings: FitSettings) -> &Arc<Design> {
        self.design.get_or_init(|| Arc::new(Design::new(self.frame.clone(), settings)))
    }
}

/// One regression among [`Columns`].
#[derive(Clone, Copy)]
pub struct Subset<'a>(pub(crate) &'a Formula);

impl Subset<'_> {
    /// The column to predict.
    pub fn target(&self) -> usize {
        self.0.child
    }

    /// The columns to predict it from, in rising order. There may be none.
    pub fn predictors(&self) -> &[usize] {
        &self.0.parents
    }
}

/// How well a [`Subset`] predicts.
pub struct SubsetFit(pub(crate) SubsetErrors);

pub(crate) enum SubsetErrors {
    HeldOut(Vec<f64>),
    /// By its marginal likelihood, which needs no pass over the rows.
    FromCrossProducts(Fit),
}

impl SubsetFit {
    /// From each row's error in standard units, when it is predicted from other rows.
    pub fn held_out(errors: Vec<f64>) -> Self {
        Self(SubsetErrors::HeldOut(errors))
    }
}

/// A regressor at work on one table; see [`Regressor::subsets`].
pub trait Subsets: Sync {
    /// A fit for each of some subsets, which all have the same predictors. It must depend on that subset alone.
    fn fit(&self, subsets: &[Subset]) -> Result<Vec<SubsetFit>>;

    /// Whether several targets take less time together than one by one. By default they do.
    fn shares_work(&self) -> bool {
        true
    }
}

/// The way of any regressor: a fit on the rows for each set of predictors. The same folds serve every
/// fit, so that their errors compare row by row.
pub(super) struct HeldOut<'a, R: ?Sized> {
    pub regressor: &'a R,
    pub columns: &'a Columns,
}

impl<R: Regressor + ?Sized> Subsets for HeldOut<'_, R> {
    fn fit(&self, subsets: &[Subset]) -> Result<Vec<SubsetFit>> {
        let (Columns { frame, seed, .. }, targets) =
            (self.columns, subsets.iter().map(Subset::target).collect::<Vec<_>>());
        let predictors = subsets.first().map_or(&[][..], Subset::predictors);
        let mut fits = Vec::new();
        for rows in held_out_predictions(self.regressor, frame, predictors, &targets, Split::Auto, *seed)? {
            fits.push(SubsetFit::held_out(rows.iter().map(|(value, predicted)| value - predicted).collect()));
        }
        Ok(fits)
    }
}

/// The way of the spline model.
pub(crate) struct CrossProducts(pub Arc<Design>);

impl Subsets for CrossProducts {
    fn fit(&self, subsets: &[Subset]) -> Result<Vec<SubsetFit>> {
        Ok(subsets.iter().map(|subset| SubsetFit(SubsetErrors::FromCrossProducts(self.0.fit(subset.0)))).collect())
    }

    fn shares_work(&self) -> bool {
        false
    }
}
