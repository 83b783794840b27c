//! Rows that are not independent: copies, visits of one subject, and series.
//!
//! Chance correlations between two columns vary more on such rows, by a factor that follows from how
//! each column is correlated with itself (Bartlett's formula; for clusters, Kish's design effect).

use std::collections::HashMap;
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use crate::data::{Dependence, Diagnostic, Frame, Study, tally};
use crate::error::Result;
use crate::features::{Design, FitSettings, Formula};
use crate::model::Clusters;
use crate::numeric::parallel;
use crate::numeric::simd::{dot, vectorised};
use crate::numeric::special::critical_value;
use crate::numeric::stats::{Scale, median, sorted, spread_rows};

/// Rows that are worth more than this share of independent ones get no warning, and no weight.
const NEGLIGIBLE: f64 = 0.8;

/// Looks for copied rows and for series, and weighs the study by what it finds. The frame must be in
/// the table's order. Returns the rows that a resampling should keep together.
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
    if let Some(persistence) = series(&distinct, study) {
        worst = weigh(study, persistence);
        // Stretches that are long beside the dependence are nearly independent.
        let length = ((4.0 * study.typical_inflation) as usize).clamp(1, (frame.height() / 20).max(1));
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
fn weigh(study: &mut Study, persistence: Vec<Vec<f64>>) -> f64 {
    let some = spread_rows(persistence.len(), 100);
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
    if weight > NEGLIGIBLE || kinds < crate::data::Dataset::MIN_ROWS || frame.width() < 2 {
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
        10 * values.chunk_by(|a, b| a == b).count() > 9 * kinds
    };
    if 10 * near.iter().sum::<usize>() > exact && !(kinds as f64 > n.sqrt() && (0..frame.width()).any(is_rich)) {
        return None;
    }
    let mut firsts: HashMap<u64, usize, FixedState> = HashMap::default();
    Some((hashes.iter().enumerate().map(|(row, &hash)| *firsts.entry(hash).or_insert(row)).collect(), weight))
}

/// A variable as one bounded number in each row, with mean 0 and variance 1. A gap is 0.
fn as_series(frame: &Frame, v: usize) -> Vec<f64> {
    let (raw, scale) = (frame.raw(v), frame.scale(v));
    let value = |&x: &f64| if x.is_nan() { 0.0 } else { scale.standardise(x).clamp(-3.0, 3.0) };
    let values: Vec<f64> = raw.iter().map(value).collect();
    Scale::of(&values).standardise_all(&values)
}

fn autocorrelation(values: &[f64], lag: usize) -> f64 {
    vectorised(
        #[inline(always)]
        || dot(&values[lag..], values),
    ) / values.len() as f64
}

/// Each variable's autocorrelations times √2, if two or more are series.
fn series(frame: &Frame, study: &Study) -> Option<Vec<Vec<f64>>> {
    let n = frame.height();
    let least = (critical_value(0.001, frame.width() as f64) / n as f64).sqrt().max(0.1);
    let is_series = parallel::map(0..frame.width(), |v| autocorrelation(&as_series(frame, v), 1).abs() > least);
    if is_series.iter().filter(|&&is| is).count() < 2 {
        return None;
    }
    // Sorting makes a series of every column that depends on the keys. What they leave of it is none.
    let mut keys = sort_keys(frame);
    keys.extend((0..frame.width()).find(|&v| is_series[v] && !keys.contains(&v) && is_cyclic(&frame.raw(v))));
    let mut of_keys = Vec::new();
    for &key in &keys {
        let filled =
            frame.raw(key).iter().map(|&x| if x.is_nan() { frame.scale(key).mean.floor() } else { x }).collect();
        of_keys.push((filled, frame.classes(key).is_some()));
    }
    // Experiments come in blocks, and so sort the rows too.
    of_keys.extend(study.conditions(frame).map(|conditions| (conditions, true)));
    let persistence = parallel::map(0..frame.width(), |v| {
        if keys.contains(&v) || !is_series[v] {
            return Vec::new();
        }
        let mut values = as_series(frame, v);
        if !of_keys.is_empty() {
            values = unexplained_by(&of_keys, values);
        }
        // Later lags are summed until the dependence has died away.
        let lags = (1..(n / 4).min(1000)).map(|lag| (lag, autocorrelation(&values, lag)));
        let lasting =
            lags.take_while(|&(lag, correlation)| correlation.abs() > if lag == 1 { least } else { least / 2.0 });
        lasting.map(|(_, correlation)| std::f64::consts::SQRT_2 * correlation).collect::<Vec<f64>>()
    });
    let mut strongest: Vec<&Vec<f64>> = persistence.iter().collect();
    strongest.sort_by(|a, b| dot(b, b).total_cmp(&dot(a, a)));
    let inflation: f64 = 1.0 + strongest[0].iter().zip(strongest[1]).map(|(a, b)| a * b).sum::<f64>();
    (1.0 / inflation < NEGLIGIBLE).then_some(persistence)
}

/// What the keys' curves leave of some values, in standard units. Each key says whether it holds classes.
fn unexplained_by(keys: &[(Vec<f64>, bool)], mut values: Vec<f64>) -> Vec<f64> {
    let columns = keys.iter().map(|(values, has_classes)| (&values[..], *has_classes));
    let design = Design::new(Frame::of_values(columns.chain([(&values[..], false)])), FitSettings::default());
    let fit = design.fit_with_interactions(&Formula::new(keys.len(), (0..keys.len()).collect()), 0);
    let means = design.function(&fit).predict(&keys.iter().map(|key| &key.0).collect::<Vec<_>>(), values.len());
    values.iter_mut().zip(means).for_each(|(value, mean)| *value -= mean);
    // What is left of an exact function is its misfit, which is smooth and no series.
    if fit.variance < 0.01 { vec![0.0; values.len()] } else { Scale::of(&values).standardise_all(&values) }
}

/// Whether a column goes round its values, as the members of pairs or the months of years do. That is
/// sorting too, by a key that the table may lack and then by this one.
fn is_cyclic(values: &[f64]) -> bool {
    let changes = |lag: usize| values.iter().zip(values.iter().skip(lag)).filter(|(before, now)| before != now).count();
    (2..=24.min(values.len() / 10)).any(|period| 2 * changes(period) < changes(1))
}

/// The variables by which the rows are sorted: each runs one way, or has its labels in blocks,
/// wherever the keys before it tie.
fn sort_keys(frame: &Frame) -> Vec<usize> {
    let (mut keys, mut starts_run) = (Vec::new(), vec![false; frame.height()]);
    let is_key = |v: usize, starts_run: &[bool]| {
        let (values, mut seen) = (frame.raw(v), std::collections::BTreeSet::new());
        let (mut rises, mut falls, mut returns, mut ties) = (0, 0, 0, 0);
        for row in 1..values.len() {
            if starts_run[row] {
                seen.clear();
                continue;
            }
            ties += 1;
            let (before, now) = (values[row - 1], values[row]);
            (rises, falls) = (rises + usize::from(now > before), falls + usize::from(now < before));
            if frame.classes(v).is_some() && (now - before).abs() > 0.0 {
                seen.insert(before as usize);
                returns += usize::from(seen.contains(&(now as usize)));
            }
        }
        2 * ties > values.len()
            && rises + falls > 0
            && if frame.classes(v).is_some() { returns == 0 } else { rises.min(falls) == 0 }
    };
    while let Some(key) = (0..frame.width()).find(|v| keys.len() < 3 && !keys.contains(v) && is_key(*v, &starts_run)) {
        let values = frame.raw(key);
        (1..values.len()).for_each(|row| starts_run[row] |= values[row] != values[row - 1]);
        keys.push(key);
    }
    keys
}

/// Takes each subject's own level out of every many-valued variable, and weighs the study for what
/// the other variables keep of theirs. A row without a subject is its own.
pub(crate) fn within_subjects(frame: &Frame, column: &str, study: &mut Study) -> Result<(Frame, Clusters)> {
    let cells = frame.table().column_at(frame.table().names.require(column)?);
    let mut firsts: HashMap<u64, usize, FixedState> = HashMap::default();
    let subject = |(row, cell): (usize, &f64)| {
        if cell.is_nan() { row } else { *firsts.entry((cell + 0.0).to_bits()).or_insert(row) }
    };
    let clusters: Clusters = cells.iter().enumerate().map(subject).collect();
    let subjects: Vec<usize> = (0..frame.height()).map(|row| clusters[frame.table_row(row)]).collect();
    let sizes = tally(&subjects.iter().map(|&subject| subject as f64).collect::<Vec<_>>(), clusters.len());
    let (n, count) = (frame.height() as f64, sizes.iter().filter(|&&size| size > 0).count() as f64);
    let companions = sizes.iter().map(|&size| (size * size) as f64).sum::<f64>() / n - 1.0;
    let subject_means = |values: &[f64]| {
        let mut sums = vec![(0.0, 0.0); clusters.len()];
        for (&subject, value) in subjects.iter().zip(values).filter(|(_, value)| !value.is_nan()) {
            sums[subject] = (sums[subject].0 + value, sums[subject].1 + 1.0);
        }
        subjects.iter().map(|&subject| sums[subject].0 / sums[subject].1).collect::<Vec<f64>>()
    };

    let (mut centred, mut persistence) = (Vec::new(), Vec::new());
    for v in 0..frame.width() {
        let series = as_series(frame, v);
        let within = series.iter().zip(subject_means(&series)).map(|(value, mean)| (value - mean).powi(2)).sum::<f64>()
            / (n - count).max(1.0);
        let distinct = sorted(crate::data::observed(&frame.raw(v)).into_owned()).chunk_by(|a, b| a == b).count();
        // Labels and ratings cannot be centred, nor can what is fixed for each subject. Centring
        // needs subjects that mostly have several rows.
        if frame.classes(v).is_some() || distinct <= 10 || within < 1e-9 || 2.0 * count > n {
            persistence.push(vec![companions.sqrt() * (1.0 - within).max(0.0)]);
            continue;
        }
        let (values, scale) = (frame.standardised(v), frame.scale(v));
        centred.push((
            v,
            values.iter().zip(subject_means(&values)).map(|(value, mean)| scale.restore(value - mean)).collect(),
        ));
        persistence.push(Vec::new());
    }
    if !centred.is_empty() {
        study.weight *= (n - count) / n;
    }
    weigh(study, persistence);
    Ok((frame.with_values(centred), clusters))
}
