//! A column, coded for each kind of regression.

use std::sync::Arc;

use super::MOST_TERMS;
use crate::data::{Clock, Kind, Levels};
use crate::numeric::basis::{Basis, Curve};
use crate::numeric::simd::dot;
use crate::numeric::stats::{Scale, range, sorted};
use crate::numeric::trees::{Binned, Cuts};
use crate::query::Action;

/// The commonest so many categories get an indicator each.
const MOST_INDICATORS: usize = 16;
/// A number gets at most so many functions, and fewer where the columns would have over `MOST_TERMS`
/// between them, or the rows and functions over `MOST_CELLS`.
const MOST_FUNCTIONS: usize = 10;
const MOST_CELLS: usize = 50_000_000;
/// A column whose values stand in at least so many rows each, on average, may be codes for sites.
const REPEATS: usize = 3;

#[derive(Clone)]
pub(crate) struct Covariate {
    /// Numbers, or places among categories. None is missing.
    pub values: Vec<f64>,
    /// A number's line and then its curves, from smooth to rough; or indicators of categories.
    pub functions: Vec<Vec<f64>>,
    pub(super) binned: Binned,
    /// Each row's place among the distinct values, if those may each have an effect of their own.
    pub(super) levels: Vec<usize>,
    coding: Arc<Coding>,
}

struct Coding {
    are_categories: bool,
    scale: Scale,
    curves: Vec<Curve>,
    indicated: Vec<f64>,
    cuts: Cuts,
    /// Sorted, or none if the values have no effects of their own.
    distinct: Vec<f64>,
}

impl Covariate {
    /// A column itself. A date is a trend, and so is followed by each cycle that it spans: the hour, the weekday and the
    /// season. The column is one of so many.
    pub fn codings(cells: Vec<f64>, levels: &Levels, columns: usize) -> Vec<Self> {
        let (first, last) = range(&cells);
        let mut cycles = Vec::new();
        if levels.clock == Some(Clock::Days) {
            for (days, are_categories) in [(1.0, false), (7.0, true), (365.2425, false)] {
                let phase = |date: &f64| if days > 1.0 { date.rem_euclid(days).floor() } else { date.rem_euclid(1.0) };
                let phases: Vec<f64> = cells.iter().map(phase).collect();
                if last - first > days && phases.iter().any(|&phase| phase != phases[0]) {
                    cycles.push(Self::new(phases, are_categories, columns));
                }
            }
        }
        [Self::new(cells, levels.kind == Kind::Labels, columns)].into_iter().chain(cycles).collect()
    }

    /// The column is one of so many.
    pub fn new(values: Vec<f64>, are_categories: bool, columns: usize) -> Self {
        let (in_order, scale) = (sorted(values.clone()), Scale::of(&values));
        let mut runs: Vec<&[f64]> = in_order.chunk_by(|a, b| a == b).collect();
        let mut distinct: Vec<f64> = runs.iter().map(|run| run[0]).collect();
        let (are_categories, mut curves, mut indicated) = (are_categories && runs.len() > 2, Vec::new(), Vec::new());
        if are_categories {
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            indicated.extend(runs.iter().take(MOST_INDICATORS).map(|run| run[0]));
        } else if runs.len() > 2 {
            let (basis, _) = Basis::new(&scale.standardise_all(&values), &scale.standardise_all(&in_order));
            let size = (MOST_TERMS.min(MOST_CELLS / values.len()) / columns).min(MOST_FUNCTIONS).min(basis.size());
            curves.extend((1..size).map(|k| basis.curve(&(0..=k).map(|j| f64::from(j == k)).collect::<Vec<_>>())));
        }
        let is_spanned = distinct.len() <= indicated.len().max(2 + curves.len());
        if is_spanned || (!are_categories && REPEATS * distinct.len() > values.len()) {
            distinct.clear();
        }
        let cuts = Cuts::new(&values, are_categories, columns);
        Self::coded(values, Arc::new(Coding { are_categories, scale, curves, indicated, cuts, distinct }))
    }

    fn coded(values: Vec<f64>, coding: Arc<Coding>) -> Self {
        let mut functions: Vec<Vec<f64>> = coding.indicated.iter().map(|&label| indicator(&values, label)).collect();
        if !coding.are_categories {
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

    /// The column once an action is done to it.
    pub fn changed(&self, action: Action<f64>) -> Self {
        Self::coded(self.values.iter().map(|&value| action.apply(value)).collect(), Arc::clone(&self.coding))
    }

    /// Only the line of that.
    pub fn changed_line(&self, action: Action<f64>) -> Vec<f64> {
        self.values.iter().map(|&value| self.standardised(action.apply(value))).collect()
    }

    pub fn standardised(&self, value: f64) -> f64 {
        self.coding.scale.standardise(value)
    }

    /// Whether it holds more than two unordered categories.
    pub fn is_categorical(&self) -> bool {
        self.coding.are_categories
    }

    pub fn has_two_values(&self) -> bool {
        let (least, greatest) = range(&self.values);
        self.values.iter().all(|&value| value == least || value == greatest)
    }

    /// A number's line, or the indicators of categories.
    pub fn lines(&self) -> &[Vec<f64>] {
        &self.functions[..if self.is_categorical() { self.functions.len() } else { 1 }]
    }

    /// So many of a number's functions, or all but one of the indicators.
    pub fn first_functions(&self, count: usize) -> &[Vec<f64>] {
        &self.functions
            [..if self.is_categorical() { self.functions.len() - 1 } else { count.min(self.functions.len()) }]
    }

    /// The greatest squared correlation of one of its lines with one of another column's.
    pub fn relation(&self, other: &Self) -> f64 {
        let mut greatest = 0.0;
        for own in self.lines().iter().map(|line| Scale::of(line).standardise_all(line)) {
            for line in other.lines() {
                let correlation = dot(&own, line) / Scale::of(line).deviation.max(f64::MIN_POSITIVE) / own.len() as f64;
                greatest = f64::max(greatest, correlation * correlation);
            }
        }
        greatest
    }

    /// One more than the greatest of `levels` can be.
    pub(super) fn level_count(&self) -> usize {
        self.coding.distinct.len() + 1
    }

    /// As a user's regressor takes it: a number in standard units, or an indicator of each category.
    pub(super) fn plain(&self, rows: &[usize]) -> Vec<Vec<f64>> {
        let values = crate::numeric::stats::picked(&self.values, rows);
        let labels = if self.coding.distinct.is_empty() { &self.coding.indicated } else { &self.coding.distinct };
        match self.is_categorical() {
            true => labels.iter().map(|&label| indicator(&values, label)).collect(),
            false => vec![self.coding.scale.standardise_all(&values)],
        }
    }
}

fn indicator(values: &[f64], label: f64) -> Vec<f64> {
    values.iter().map(|&value| f64::from(value == label)).collect()
}
