//! A column, coded for each kind of regression.

use std::borrow::Cow;
use std::sync::Arc;

use super::MOST_TERMS;
use crate::data::{Clock, Kind, Levels};
use crate::features::{narrowed, widened};
use crate::numeric::basis::Basis;
use crate::numeric::simd::dot;
use crate::numeric::stats::{Scale, range, sorted};
use crate::numeric::trees::{Binned, Cuts, FEW_COLUMNS};
use crate::query::Action;

/// The commonest so many categories get an indicator each.
const MOST_INDICATORS: usize = 16;
/// A number gets at most so many functions, and fewer where the columns would have over `MOST_TERMS`
/// between them, or the rows and functions over `MOST_CELLS`.
const MOST_FUNCTIONS: usize = 10;
const MOST_CELLS: usize = 100_000_000;
/// A column whose values stand in at least so many rows each, on average, may be codes for sites.
const REPEATS: usize = 3;

#[derive(Clone)]
pub(crate) struct Covariate {
    /// Numbers, or places among categories. None is missing.
    pub values: Vec<f64>,
    /// A number's line and then its curves, from smooth to rough; or indicators of categories.
    pub functions: Vec<Vec<f32>>,
    /// The first of those, in full precision.
    pub line: Vec<f64>,
    pub(super) binned: Binned,
    /// Each row's place among the distinct values, if those may each have an effect of their own.
    pub(super) levels: Vec<usize>,
    coding: Arc<Coding>,
}

struct Coding {
    are_categories: bool,
    scale: Scale,
    /// With the number of its functions that are used.
    basis: Option<(Basis, usize)>,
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

    /// A regression's number of columns, rounded up so that regressions of about one width can share their codings.
    pub fn shared_width(columns: usize) -> usize {
        let widest = MOST_TERMS / (MOST_TERMS / columns.max(1)).clamp(1, MOST_FUNCTIONS);
        if columns <= FEW_COLUMNS { FEW_COLUMNS } else { widest.max(columns) }
    }

    /// The column is one of so many.
    pub fn new(values: Vec<f64>, are_categories: bool, columns: usize) -> Self {
        let (in_order, scale) = (sorted(values.clone()), Scale::of(&values));
        let mut runs: Vec<&[f64]> = in_order.chunk_by(|a, b| a == b).collect();
        let mut distinct: Vec<f64> = runs.iter().map(|run| run[0]).collect();
        let (are_categories, mut basis, mut indicated) = (are_categories && runs.len() > 2, None, Vec::new());
        if are_categories {
            runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
            indicated.extend(runs.iter().take(MOST_INDICATORS).map(|run| run[0]));
        } else if runs.len() > 2 {
            let (own, _) = Basis::new(&scale.standardise_all(&values), &scale.standardise_all(&in_order));
            let size = (MOST_TERMS.min(MOST_CELLS / values.len()) / columns).min(MOST_FUNCTIONS).min(own.size());
            basis = Some((own, size.max(1)));
        }
        let is_spanned = distinct.len() <= indicated.len().max(1 + basis.as_ref().map_or(1, |basis| basis.1));
        if is_spanned || (!are_categories && REPEATS * distinct.len() > values.len()) {
            distinct.clear();
        }
        let cuts = Cuts::new(&values, are_categories, columns);
        Self::coded(values, Arc::new(Coding { are_categories, scale, basis, indicated, cuts, distinct }))
    }

    fn coded(values: Vec<f64>, coding: Arc<Coding>) -> Self {
        let line = match coding.indicated.first() {
            Some(&commonest) => indicator(&values, commonest),
            None => coding.scale.standardise_all(&values),
        };
        let mut functions = vec![narrowed(&line)];
        functions.extend(coding.indicated.iter().skip(1).map(|&label| narrowed(&indicator(&values, label))));
        functions.extend(coding.basis.iter().flat_map(|(basis, size)| basis.curves_at(*size, &line)));
        // A value that was not seen gets the place after the last.
        let place = |value: &f64| {
            coding.distinct.binary_search_by(|seen| seen.total_cmp(value)).unwrap_or(coding.distinct.len())
        };
        let levels = if coding.distinct.is_empty() { Vec::new() } else { values.iter().map(place).collect() };
        Self { functions, line, binned: coding.cuts.apply(&values), levels, values, coding }
    }

    /// The column once an action is done to it.
    pub fn changed(&self, action: Action<f64>) -> Self {
        let (rows, coding) = (self.values.len(), Arc::clone(&self.coding));
        let Action::Set(value) = action else {
            return Self::coded(self.values.iter().map(|&value| action.apply(value)).collect(), coding);
        };
        let Self { values, functions, line, binned, levels, coding } = Self::coded(vec![value], coding);
        Self {
            values: values.repeat(rows),
            functions: functions.iter().map(|function| function.repeat(rows)).collect(),
            line: line.repeat(rows),
            binned: binned.picked(&vec![0; rows]),
            levels: levels.repeat(rows),
            coding,
        }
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
    pub fn lines(&self) -> Vec<Cow<'_, [f64]>> {
        let indicators = self.functions[1..].iter().filter(|_| self.is_categorical());
        [Cow::from(&self.line)].into_iter().chain(indicators.map(|own| widened(own).into())).collect()
    }

    /// So many of a number's functions, or all but one of the indicators.
    pub fn first_functions(&self, count: usize) -> &[Vec<f32>] {
        &self.functions
            [..if self.is_categorical() { self.functions.len() - 1 } else { count.min(self.functions.len()) }]
    }

    /// The greatest squared correlation of one of its lines with one of another column's.
    pub fn relation(&self, other: &Self) -> f64 {
        let mut greatest = 0.0;
        let lines = other.lines();
        for own in self.lines().iter().map(|line| Scale::of(line).standardise_all(line)) {
            for line in &lines {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_that_is_set_is_coded_as_each_of_its_rows_would_be() {
        for are_categories in [false, true] {
            let column = Covariate::new((0..300).map(|row| f64::from(row % 40)).collect(), are_categories, 3);
            let quick = column.changed(Action::Set(7.0));
            let plain = Covariate::coded(vec![7.0; 300], Arc::clone(&column.coding));
            assert_eq!((quick.functions, quick.line, quick.levels), (plain.functions, plain.line, plain.levels));
            assert_eq!(format!("{:?}", quick.binned), format!("{:?}", plain.binned));
        }
    }

    #[test]
    fn a_shared_width_leaves_a_column_as_many_functions() {
        let values: Vec<f64> = (0..2000).map(|row| f64::from(row).sin()).collect();
        let count = |columns: usize| Covariate::new(values.clone(), false, columns).functions.len();
        for columns in [1, 8, 9, 25, 26, 61, 125, 126, 251] {
            assert_eq!(count(Covariate::shared_width(columns)), count(columns), "{columns} columns");
        }
    }
}
