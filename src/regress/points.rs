//! Training rows merged into weighted points, and the queries that are put to them.

use nalgebra::DMatrix;

use super::standard::Training;
use crate::numeric::stats::spread_rows;

/// Rows with the same predictors, or in the same small cell, as one point with a count.
pub(super) struct Points {
    /// The mean predictors of each point, by column.
    pub columns: Vec<Vec<f64>>,
    pub counts: Vec<f64>,
    /// The mean of each target (row) at each point (column).
    pub means: DMatrix<f64>,
    /// Each training row's point.
    pub of_row: Vec<usize>,
}

impl Points {
    /// Merges the rows in each cell of a grid, or without one the rows that are the same.
    pub fn new(training: &Training, cell: Option<f64>) -> Self {
        /// Keeps the edges of cells off round values, where rounding would decide a row's cell.
        const OFFSET: f64 = 0.382;
        let key = |&x: &f64| cell.map_or(x, |width| (x / width + OFFSET).floor()) + 0.0;
        let keys: Vec<Vec<f64>> = training.predictors.iter().map(|x| x.iter().map(key).collect()).collect();
        let compare = |&a: &usize, &b: &usize| {
            let mut orderings = keys.iter().map(|key| key[a].total_cmp(&key[b]));
            orderings.find(|ordering| ordering.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
        };
        let mut rows: Vec<usize> = (0..training.rows).collect();
        rows.sort_unstable_by(compare);
        let groups: Vec<&[usize]> = rows.chunk_by(|a, b| compare(a, b).is_eq()).collect();
        let mean =
            |values: &[f64], group: &[usize]| group.iter().map(|&row| values[row]).sum::<f64>() / group.len() as f64;
        let mut of_row = vec![0; training.rows];
        for (point, group) in groups.iter().enumerate() {
            group.iter().for_each(|&row| of_row[row] = point);
        }
        Self {
            columns: training.predictors.iter().map(|x| groups.iter().map(|group| mean(x, group)).collect()).collect(),
            counts: groups.iter().map(|group| group.len() as f64).collect(),
            means: DMatrix::from_fn(training.targets.len(), groups.len(), |t, p| mean(&training.targets[t], groups[p])),
            of_row,
        }
    }

    pub fn len(&self) -> usize {
        self.counts.len()
    }

    /// The mean of a target at a point, without one of its rows, whose value is `own`.
    pub fn mean_without(&self, target: usize, point: usize, own: f64) -> f64 {
        (self.means[(target, point)] * self.counts[point] - own) / (self.counts[point] - 1.0).max(1.0)
    }
}

/// Where predictions are wanted.
#[derive(Clone, Copy)]
pub(super) enum Queries<'a> {
    /// At new rows, given by column.
    New(&'a [Vec<f64>]),
    /// At these training rows, each from the other rows.
    LeftOut(&'a Training, &'a [usize]),
}

impl Queries<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::New(columns) => columns[0].len(),
            Self::LeftOut(_, rows) => rows.len(),
        }
    }

    /// Writes a query's predictors, and returns the training row to leave out, if any.
    pub fn read(self, query: usize, out: &mut [f64]) -> Option<usize> {
        let (columns, left_out) = match self {
            Self::New(columns) => (columns, None),
            Self::LeftOut(training, rows) => (&training.predictors[..], Some(rows[query])),
        };
        for (out, column) in out.iter_mut().zip(columns) {
            *out = column[left_out.unwrap_or(query)];
        }
        left_out
    }

    /// A target's value at a training row that is left out.
    pub fn own_value(self, target: usize, row: usize) -> f64 {
        match self {
            Self::New(_) => 0.0,
            Self::LeftOut(training, _) => training.targets[target][row],
        }
    }
}

/// The rows on which a bandwidth or k is tried. The errors of two settings are compared row by
/// row, so a few hundred rows tell them apart.
pub(super) fn trial_rows(rows: usize) -> Vec<usize> {
    spread_rows(rows, (rows / 8).clamp(256, 2048))
}

/// The squared error of predictions at some rows of a target.
pub(super) fn squared_error(predictions: &[f64], target: &[f64], rows: &[usize]) -> f64 {
    predictions.iter().zip(rows).map(|(prediction, &row)| (prediction - target[row]).powi(2)).sum()
}

/// Joins blocks of predictions, each with a column per query, into one column per target.
pub(super) fn by_target(blocks: &[DMatrix<f64>], targets: usize) -> Vec<Vec<f64>> {
    let column =
        |t: usize| blocks.iter().flat_map(|block| block.as_slice()[t..].iter().step_by(targets)).copied().collect();
    (0..targets).map(column).collect()
}
