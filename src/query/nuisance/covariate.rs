//! A column, coded for each kind of regression.

use std::sync::Arc;

use crate::numeric::basis::{Basis, Curve};
use crate::numeric::stats::{Scale, sorted};
use crate::numeric::trees::{Binned, Cuts};

/// The commonest so many labels get an indicator each.
const MOST_INDICATORS: usize = 16;
/// A number gets at most so many functions, and fewer where the columns would have over `ALL_FUNCTIONS`
/// between them, or the rows and functions over `MOST_CELLS`.
const MOST_FUNCTIONS: usize = 10;
const ALL_FUNCTIONS: usize = 250;
const MOST_CELLS: usize = 50_000_000;
/// A column whose values stand in at least so many rows each, on average, may be codes for sites.
const REPEATS: usize = 3;

#[derive(Clone)]
pub(crate) struct Covariate {
    /// Numbers, or places among labels. There is no gap.
    pub values: Vec<f64>,
    /// A number's line and then its curves, from smooth to rough; or indicators of labels.
    pub functions: Vec<Vec<f64>>,
    pub(super) binned: Binned,
    /// Each row's place among the distinct values, if those may each have an effect of their own.
    pub(super) levels: Vec<usize>,
    coding: Arc<Coding>,
}

struct Coding {
    are_labels: bool,
    scale: Scale,
    curves: Vec<Curve>,
    indicated: Vec<f64>,
    cuts: Cuts,
    /// Sorted, or none if the values have no effects of their own.
    distinct: Vec<f64>,
}

impl Covariate {
    /// The column is one of so many.
    pub fn new(values: Vec<f64>, are_labels: bool, columns: usize) -> Self {
        let (in_order, scale) = (sorted(values.clone()), Scale::of(&values));
        let mut runs: Vec<&[f64]> = in_order.chunk_by(|a, b| a == b).collect();
        let mut distinct: Vec<f64> = runs.iter().map(|run| run[0]).collect();
        let (are_labels, mut curves, mut indicated) = (are_labels && runs.len() > 2, Vec::new(), Vec::new());
        if are_labels {
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            indicated.extend(runs.iter().take(MOST_INDICATORS).map(|run| run[0]));
        } else if runs.len() > 2 {
            let (basis, _) = Basis::new(&scale.standardise_all(&values), &scale.standardise_all(&in_order));
            let size = (ALL_FUNCTIONS.min(MOST_CELLS / values.len()) / columns).min(MOST_FUNCTIONS).min(basis.size());
            curves.extend((1..size).map(|k| basis.curve(&(0..=k).map(|j| f64::from(j == k)).collect::<Vec<_>>())));
        }
        let is_spanned = distinct.len() <= indicated.len().max(2 + curves.len());
        if is_spanned || (!are_labels && REPEATS * distinct.len() > values.len()) {
            distinct.clear();
        }
        let cuts = Cuts::new(&values, are_labels, columns);
        Self::coded(values, Arc::new(Coding { are_labels, scale, curves, indicated, cuts, distinct }))
    }

    fn coded(values: Vec<f64>, coding: Arc<Coding>) -> Self {
        let mut functions: Vec<Vec<f64>> = coding.indicated.iter().map(|&label| indicator(&values, label)).collect();
        if !coding.are_labels {
            let line = coding.scale.standardise_all(&values);
            functions.extend(coding.curves.iter().map(|curve| curve.at(&line)));
            functions.insert(0, line);
        }
        // A value that was not seen gets the place after the last.
        let place = |value: &f64| {
            coding.distinct.binary_search_by(|seen| seen.total_cmp(value)).unwrap_or(coding.distinct.len())
        };
        let levels = if coding.distinct.is_empty() { Vec::new() } else { values.iter().map(place).collect() };
        Self { functions, binned: coding.cuts.apply(&values), levels, values, coding }
    }

    /// The column with one value in every row.
    pub fn set_to(&self, value: f64) -> Self {
        Self::coded(vec![value; self.values.len()], Arc::clone(&self.coding))
    }

    /// Whether it holds more than two unordered labels.
    pub fn are_labels(&self) -> bool {
        self.coding.are_labels
    }

    /// A number's line, or the indicators of labels.
    pub fn lines(&self) -> &[Vec<f64>] {
        &self.functions[..if self.are_labels() { self.functions.len() } else { 1 }]
    }

    /// Whether it is no set of labels with more of them than have indicators.
    pub fn is_spanned(&self) -> bool {
        !self.are_labels() || self.levels.is_empty()
    }

    /// One more than the greatest of `levels` can be.
    pub(super) fn level_count(&self) -> usize {
        self.coding.distinct.len() + 1
    }

    /// As a user's regressor takes it: a number in standard units, or an indicator of each label.
    pub(super) fn plain(&self, rows: &[usize]) -> Vec<Vec<f64>> {
        let values = crate::numeric::stats::picked(&self.values, rows);
        let labels = if self.coding.distinct.is_empty() { &self.coding.indicated } else { &self.coding.distinct };
        match self.are_labels() {
            true => labels.iter().map(|&label| indicator(&values, label)).collect(),
            false => vec![self.coding.scale.standardise_all(&values)],
        }
    }
}

fn indicator(values: &[f64], label: f64) -> Vec<f64> {
    values.iter().map(|&value| f64::from(value == label)).collect()
}
