//! The mean of the nearest neighbours.

use nalgebra::DMatrix;

use super::points::{Points, Queries, by_target, trial_rows};
use super::standard::{StandardFit, Training};
use super::{Fitted, Regressor};
use crate::error::{Result, check_value};
use crate::numeric::dense::{column, column_mut};
use crate::numeric::kd_tree::KdTree;
use crate::numeric::parallel;
use crate::numeric::simd::add_scaled;
use crate::numeric::stats::least_by;

/// Queries for one task, which share their buffers.
const TASK: usize = 128;

/// The mean of the targets at the k rows nearest in the standardised predictors.
///
/// The search is exact, through a k-d tree. Rows with the same predictors share the last places
/// equally, so a column of few values does not favour the table's first rows.
///
/// ```
/// use npvar::nalgebra::dmatrix;
/// use npvar::{Knn, Regressor};
///
/// let fitted = Knn::default().k(2).fit(&dmatrix![0.0; 1.0; 9.0], &dmatrix![2.0; 4.0; 30.0])?;
/// assert!((fitted.predict(&dmatrix![0.2])?[0] - 3.0).abs() < 1e-12);
/// # Ok::<(), npvar::Error>(())
/// ```
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[must_use]
pub struct Knn {
    k: Option<usize>,
}

impl Knn {
    /// Fixes the number of neighbours; more than there are rows means all of them. By default
    /// each target gets the k with the least leave-one-out error, up to 3√n.
    pub fn k(mut self, k: usize) -> Self {
        self.k = Some(k);
        self
    }

    fn largest_k(&self, rows: usize) -> usize {
        self.k.unwrap_or((3.0 * (rows as f64).sqrt()) as usize).min(rows)
    }

    fn training(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Training> {
        self.validate()?;
        Training::new(predictors, targets)
    }

    fn tune(&self, training: &Training) -> TunedKnn {
        let points = Points::new(training, None);
        let index = Index { tree: KdTree::new(&points.columns, points.len()), points };
        let (targets, largest) = (training.targets.len(), self.largest_k(training.rows));
        if self.k.is_some() {
            return TunedKnn { index, ks: vec![largest], of_target: vec![0; targets] };
        }
        let mut ks: Vec<usize> = std::iter::successors(Some(largest), |&k| (k > 1).then_some(k * 3 / 4)).collect();
        ks.reverse();
        let rows = trial_rows(training.rows);
        let means = index.means(Queries::LeftOut(training, &rows), &ks);
        let error = |trial: usize, target: usize| {
            super::points::squared_error(&means[trial * targets + target], &training.targets[target], &rows)
        };
        let best = |target| least_by(0..ks.len(), |&trial| error(trial, target)).map_or(largest, |trial| ks[trial]);
        let chosen: Vec<usize> = (0..targets).map(best).collect();
        ks.retain(|k| chosen.contains(k));
        let of_target = chosen.iter().map(|k| ks.partition_point(|other| other < k)).collect();
        TunedKnn { index, ks, of_target }
    }
}

impl Regressor for Knn {
    fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
        Ok(self.training(predictors, targets)?.fit(|training| self.tune(training)))
    }

    fn leave_one_out(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Option<DMatrix<f64>>> {
        let rows: Vec<usize> = (0..predictors.nrows()).collect();
        let predict = |training: &Training| self.tune(training).means(Queries::LeftOut(training, &rows));
        Ok(self.training(predictors, targets)?.predict_own_rows(predict))
    }

    fn validate(&self) -> Result<()> {
        check_value(self.k != Some(0), "k", 0, "at least 1")
    }

    fn comparisons(&self, rows: usize) -> f64 {
        /// Finding and sorting one neighbour costs about as much as this many kernel weights.
        const PER_NEIGHBOUR: f64 = 20.0;
        PER_NEIGHBOUR * rows as f64 * self.largest_k(rows) as f64
    }

    fn name(&self) -> String {
        format!("{self:?}")
    }
}

struct TunedKnn {
    index: Index,
    /// The values of k that some target chose, rising.
    ks: Vec<usize>,
    of_target: Vec<usize>,
}

impl TunedKnn {
    fn means(&self, queries: Queries) -> Vec<Vec<f64>> {
        let (mut all, targets) = (self.index.means(queries, &self.ks), self.of_target.len());
        (0..targets).map(|target| std::mem::take(&mut all[self.of_target[target] * targets + target])).collect()
    }
}

impl StandardFit for TunedKnn {
    fn predict(&self, predictors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        self.means(Queries::New(predictors))
    }
}

struct Index {
    points: Points,
    tree: KdTree,
}

impl Index {
    /// A column of predictions for each of the rising `ks` and, within that, for each target.
    fn means(&self, queries: Queries, ks: &[usize]) -> Vec<Vec<f64>> {
        let (points, targets) = (&self.points, self.points.means.nrows());
        let available = points.of_row.len() - usize::from(matches!(queries, Queries::LeftOut(..)));
        let blocks = parallel::map(parallel::blocks(queries.len(), TASK), |task| {
            let mut out = DMatrix::zeros(ks.len() * targets, task.len());
            let mut search = self.tree.search(ks[ks.len() - 1] + points.of_row.len() - available);
            let (mut query, mut sums, mut others) =
                (vec![0.0; points.columns.len()], vec![0.0; targets], vec![0.0; targets]);
            for (i, number) in task.enumerate() {
                let own = queries.read(number, &mut query).map(|row| {
                    for (target, mean) in others.iter_mut().enumerate() {
                        *mean = points.mean_without(target, points.of_row[row], queries.own_value(target, row));
                    }
                    points.of_row[row]
                });
                let neighbours = self.tree.nearest(&query, &mut search);
                neighbours.sort_unstable();
                let mut wanted = ks
                    .iter()
                    .map(|&k| k.min(available) as f64)
                    .zip(column_mut(&mut out, i).chunks_mut(targets))
                    .peekable();
                let mut taken = 0.0;
                sums.fill(0.0);
                for point in neighbours.iter().map(|neighbour| neighbour.point()) {
                    let (count, means) = match own == Some(point) {
                        true => (points.counts[point] - 1.0, &others[..]),
                        false => (points.counts[point], column(&points.means, point)),
                    };
                    while let Some((k, out)) = wanted.next_if(|&(k, _)| k <= taken + count) {
                        add_scaled(out, 1.0 / k, &sums);
                        add_scaled(out, (k - taken) / k, means);
                    }
                    add_scaled(&mut sums, count, means);
                    taken += count;
                }
            }
            out
        });
        by_target(&blocks, ks.len() * targets)
    }
}
