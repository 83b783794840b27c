//! Rows that are visits of named subjects.

use std::collections::HashMap;

use foldhash::fast::FixedState;

use super::Clusters;
use super::autocorrelation::as_series;
use super::dependent_rows::weigh;
use crate::data::{Frame, Study, observed, tally};
use crate::error::Result;
use crate::features::{Design, FitSettings, Formula};
use crate::numeric::stats::{least_by, picked, sorted};

/// A column with at most this many values is a rating, which cannot be centred.
const FEW_VALUES: usize = 10;
/// A variable with less than this share of its variance within subjects is fixed for each, but for rounding.
const FIXED: f64 = 1e-9;

/// Takes each subject's own level out of every many-valued variable, and weighs the study for what
/// the other variables keep of theirs. A row without a subject is its own.
///
/// The part of a level that follows from what is fixed for the subject stays, since a treatment that is given by
/// subject has no other trace.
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
    let share_within = |v: usize| {
        let series = as_series(frame, v);
        series.iter().zip(subject_means(&series)).map(|(value, mean)| (value - mean).powi(2)).sum::<f64>()
            / (n - count).max(1.0)
    };
    let within: Vec<f64> = (0..frame.width()).map(share_within).collect();
    let fixed: Vec<usize> = (0..frame.width()).filter(|&v| within[v] < FIXED && !frame.has_missing(v)).collect();
    let mut is_seen = vec![false; clusters.len()];
    let first_rows: Vec<usize> =
        (0..frame.height()).filter(|&row| !std::mem::replace(&mut is_seen[subjects[row]], true)).collect();

    let (mut centred, mut persistence) = (Vec::new(), Vec::new());
    for (v, within) in within.into_iter().enumerate() {
        let distinct = sorted(observed(&frame.raw(v)).into_owned()).chunk_by(|a, b| a == b).count();
        // Centring needs subjects that mostly have several rows.
        if frame.classes(v).is_some() || distinct <= FEW_VALUES || within < FIXED || 2.0 * count > n {
            persistence.push(vec![companions.sqrt() * (1.0 - within).max(0.0)]);
            continue;
        }
        let (values, scale) = (frame.standardised(v), frame.scale(v));
        let levels = subject_means(&values);
        let kept = explained(frame, &fixed, &levels, &first_rows);
        centred.push((v, (0..values.len()).map(|row| scale.restore(values[row] - levels[row] + kept[row])).collect()));
        persistence.push(Vec::new());
    }
    if !centred.is_empty() {
        study.weight *= (n - count) / n;
    }
    weigh(study, persistence);
    Ok((frame.with_values(centred), clusters))
}

/// In each row, the part of its subject's level that the `fixed` variables explain. They are chosen with one row for
/// each subject, so each must pay the edge penalty there.
fn explained(frame: &Frame, fixed: &[usize], levels: &[f64], first_rows: &[usize]) -> Vec<f64> {
    let rows: Vec<usize> = first_rows.iter().copied().filter(|&row| !levels[row].is_nan()).collect();
    if fixed.is_empty() || rows.len() < crate::data::RARE {
        return vec![0.0; levels.len()];
    }
    let mut columns: Vec<(Vec<f64>, bool)> =
        fixed.iter().map(|&v| (frame.raw_in(v, &rows), frame.classes(v).is_some())).collect();
    columns.push((picked(levels, &rows), false));
    let design = Design::new(
        Frame::of_values(columns.iter().map(|(values, has_classes)| (&values[..], *has_classes))),
        FitSettings::default(),
    );
    let (score, mut formula) =
        (|formula: &Formula| design.gaussian_score(&design.fit(formula)), Formula::new(fixed.len(), Vec::new()));
    while let Some(larger) =
        least_by((0..fixed.len()).map(|k| formula.with(&[k])), score).filter(|larger| score(larger) < score(&formula))
    {
        formula = larger;
    }
    let parents: Vec<_> = formula.parents.iter().map(|&k| frame.raw(fixed[k])).collect();
    let means = design.function(&design.fit(&formula)).predict(&parents, levels.len());
    means.into_iter().map(|mean| design.frame().scale(fixed.len()).restore(mean)).collect()
}
