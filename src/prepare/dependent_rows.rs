//! Rows that are not independent: copies, and what they and series are worth.
//!
//! Chance correlations between two columns vary more on such rows, by a factor that follows from how
//! each column is correlated with itself (Bartlett's formula; for clusters, Kish's design effect).

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::Clusters;
use crate::data::{Dataset, Dependence, Diagnostic, Frame, Study};
use crate::numeric::parallel;
use crate::numeric::stats::{median, sorted, spread_rows};

/// Rows that are worth more than this share of independent ones get no warning, and no weight.
pub(super) const NEGLIGIBLE: f64 = 0.8;

/// The pairs among so many columns show what is typical.
const SOME_COLUMNS: usize = 100;
/// Copies outnumber the pairs that differ in one column by this factor. A column is rich if all but one in this many
/// kinds of row have a value of their own.
const CLEAR_EXCESS: usize = 10;

/// Looks for copied rows and for series, and weighs the study by what it finds. The frame must be in
/// time order, or else the table's. Returns the rows that a resampling should keep together.
pub(crate) fn detect(frame: &Frame, study: &mut Study, diagnostics: &mut Vec<Diagnostic>) -> Option<Clusters> {
    let (mut rows, mut clusters, mut causes) = ((0..frame.height()).collect::<Vec<_>>(), None, Vec::new());
    let mut by_table_row = vec![0; frame.table().nrows()];
    if let Some((firsts, weight)) = copies(frame) {
        study.weight *= weight;
        rows.retain(|&row| firsts[row] == row);
        (0..frame.height()).for_each(|row| by_table_row[frame.table_row(row)] = firsts[row]);
        (clusters, causes) = (Some(by_table_row.clone()), vec![Dependence::Repeats]);
    }
    let distinct = if clusters.is_some() { frame.with_rows(&rows) } else { frame.clone() };
    let mut worst = 1.0;
    if let Some(persistence) = super::autocorrelation::persistence(&distinct, study) {
        worst = weigh(study, persistence);
        // Stretches that are long beside the dependence are nearly independent.
        let length =
            ((Study::STRETCH * study.typical_inflation) as usize).clamp(1, (frame.height() / Dataset::MIN_ROWS).max(1));
        (0..frame.height()).for_each(|row| by_table_row[frame.table_row(row)] = row / length);
        clusters = clusters.or(Some(by_table_row));
        causes.push(Dependence::Sequence);
    }
    // If only a few columns are series, the count is that for an edge between them.
    let share = if study.weight < NEGLIGIBLE { study.weight } else { study.weight * study.typical_inflation / worst };
    let independent_rows = ((frame.height() as f64 * share) as usize).max(1);
    diagnostics.extend(causes.into_iter().map(|cause| Diagnostic::DependentRows { cause, independent_rows }));
    clusters
}

/// Gives the study these persistences, weighs its rows by the median pair of variables, and returns
/// the inflation of the worst.
pub(super) fn weigh(study: &mut Study, persistence: Vec<Vec<f64>>) -> f64 {
    let some = spread_rows(persistence.len(), SOME_COLUMNS);
    study.persistence = persistence;
    let mut inflations = vec![];
    for (i, &a) in some.iter().enumerate() {
        inflations.extend(some[..i].iter().map(|&b| study.inflation(a, b)));
    }
    let worst = inflations.iter().copied().fold(1.0, f64::max);
    study.typical_inflation = if inflations.is_empty() { 1.0 } else { median(inflations) };
    study.weight /= study.typical_inflation;
    worst
}

/// If rows repeat by more than chance: for each row the first that is like it, and what a row is worth.
///
/// Rows of few-valued columns repeat by chance, but then they also often differ in just one column.
fn copies(frame: &Frame) -> Option<(Vec<usize>, f64)> {
    let hash = |v: usize, value: f64| FixedState::with_seed(v as u64).hash_one((value + 0.0).to_bits());
    let mut hashes = vec![0u64; frame.height()];
    for v in 0..frame.width() {
        hashes.iter_mut().zip(frame.raw(v).iter()).for_each(|(sum, &value)| *sum = sum.wrapping_add(hash(v, value)));
    }
    // The ordered pairs of different rows that are alike, and the number of kinds of row.
    let alike = |mut hashes: Vec<u64>| {
        hashes.sort_unstable();
        hashes
            .chunk_by(|a, b| a == b)
            .fold((0, 0), |(pairs, kinds), run| (pairs + run.len() * (run.len() - 1), kinds + 1))
    };
    let (n, (exact, kinds)) = (frame.height() as f64, alike(hashes.clone()));
    let weight = n / (n + exact as f64);
    if weight > NEGLIGIBLE || kinds < Dataset::MIN_ROWS || frame.width() < 2 {
        return None;
    }
    let near = parallel::map(0..frame.width(), |v| {
        let without =
            hashes.iter().zip(frame.raw(v).iter()).map(|(sum, &value)| sum.wrapping_sub(hash(v, value))).collect();
        alike(without).0 - exact
    });
    // One column that no other row matches by chance is enough to show that the copies are real.
    let is_rich = |v: usize| {
        let values = sorted(frame.raw(v).into_owned());
        CLEAR_EXCESS * values.chunk_by(|a, b| a == b).count() > (CLEAR_EXCESS - 1) * kinds
    };
    if CLEAR_EXCESS * near.iter().sum::<usize>() > exact
        && !(kinds as f64 > n.sqrt() && (0..frame.width()).any(is_rich))
    {
        return None;
    }
    let mut firsts: HashMap<u64, usize, FixedState> = HashMap::default();
    Some((hashes.iter().enumerate().map(|(row, &hash)| *firsts.entry(hash).or_insert(row)).collect(), weight))
}
