//! A column whose values tie so often that it has probabilities, and no density.

use crate::numeric::stats::sorted;

/// A column's values on the sample, as levels.
pub(crate) struct Ties {
    /// Each row's level. Levels rise with the values, or else are the classes.
    pub of_row: Vec<u8>,
    /// The rows at each level.
    pub counts: Vec<f64>,
    /// Whether each level is a single value. Otherwise rare neighbours share one.
    pub exact: bool,
}

impl Ties {
    /// `None` unless one value holds an eighth of the rows. In a normal column that is a step of a
    /// third of a standard deviation, whose rounding hides 1% of the variance.
    pub(super) fn new(values: &[f32], sorted: &[f64]) -> Option<Self> {
        let runs: Vec<&[f64]> = sorted.chunk_by(|&a, &b| a as f32 == b as f32).collect();
        if runs.iter().all(|run| run.len() < 3 || 8 * run.len() < sorted.len()) {
            return None;
        }
        // Many values are merged into levels of about a 50th of the rows.
        let least = if runs.len() <= 25 { 1 } else { sorted.len().div_ceil(50) };
        Some(Self::merging(values, &runs, least))
    }

    /// Whether values tie so often.
    pub fn are_many(values: &[f64]) -> bool {
        Self::new(&[], &sorted(values.to_vec())).is_some()
    }

    pub(super) fn of_classes(classes: &[u8]) -> Self {
        let mut rows = [0.0; 256];
        classes.iter().for_each(|&class| rows[usize::from(class)] += 1.0);
        let (mut levels, mut counts) = ([0; 256], Vec::new());
        for (level, count) in levels.iter_mut().zip(rows).filter(|&(_, count)| count > 0.0) {
            *level = counts.len() as u8;
            counts.push(count);
        }
        Self { of_row: classes.iter().map(|&class| levels[usize::from(class)]).collect(), counts, exact: true }
    }

    fn merging(values: &[f32], runs: &[&[f64]], least: usize) -> Self {
        let (mut starts, mut counts) = (Vec::new(), Vec::<f64>::new());
        for run in runs {
            match counts.last_mut() {
                Some(count) if *count < least as f64 && run.len() < least => *count += run.len() as f64,
                _ => {
                    starts.push(run[0] as f32);
                    counts.push(run.len() as f64);
                }
            }
        }
        let of_row = values.iter().map(|&x| (starts.partition_point(|&start| start <= x) - 1) as u8).collect();
        Self { of_row, exact: counts.len() == runs.len(), counts }
    }
}
