//! The likelihood of counts, ratings and columns with heaps: the ordered probit.
//!
//! A value stands for an interval of a hidden normal variable. The cut points are the normal
//! quantiles of the column's own cumulative shares, so without parents the fit is exact.

use super::Case;
use super::glm::{self, Link};
use crate::model::Family;
use crate::numeric::simd::dot;
use crate::numeric::special::{normal_quantile, quick_exp, quick_ln, quick_normal};

/// The outer cut points, which are as good as infinite.
const FAR: f32 = 1e3;
/// The logarithm of the greatest precision, at which the parents fix the level exactly.
const MOST_LOG_PRECISION: f32 = 10.0;

pub(super) fn fit(case: &Case) -> Option<Family> {
    case.levels
        .filter(|_| !case.design.is_categorical(case.formula.child))
        .map(|levels| glm::fit::<Ordered>(case, levels))
}

/// The first index is the hidden variable's mean. The second, a constant, is minus the logarithm
/// of its standard deviation.
struct Ordered {
    /// Each level's upper end, and what its chance never falls below.
    levels: Vec<(f32, f32)>,
    weights: Vec<f32>,
    /// The ends of each row's interval.
    lower: Vec<f32>,
    upper: Vec<f32>,
    /// What a row's chance never falls below, so that no single row rules the fit.
    least: Vec<f32>,
}

impl Link for Ordered {
    fn new(counts: &[f64], levels: &[u8], weights: Vec<f32>) -> Self {
        let (n, mut below, mut cuts) = (counts.iter().sum::<f64>(), 0.0, vec![-FAR]);
        for count in &counts[..counts.len() - 1] {
            below += count;
            cuts.push(normal_quantile(below / n) as f32);
        }
        cuts.push(FAR);
        let by_row = |values: &[f32]| levels.iter().map(|&level| values[usize::from(level)]).collect();
        let least: Vec<f32> = counts.iter().map(|count| (count / (n * n)) as f32).collect();
        let levels = cuts[1..].iter().copied().zip(least.iter().copied()).collect();
        Self { levels, weights, lower: by_row(&cuts), upper: by_row(&cuts[1..]), least: by_row(&least) }
    }

    fn regressed(&self) -> usize {
        1
    }

    fn null(&self) -> Vec<(f64, f64)> {
        vec![(0.0, 1.0), (0.0, 2.0)]
    }

    #[inline(always)]
    fn loss(&self, indices: &mut [Vec<f32>]) -> f64 {
        let [means, log_precisions] = indices else { return 0.0 };
        let (rows, precision) = (means.len(), quick_exp(log_precisions[0].min(MOST_LOG_PRECISION)));
        let mut logs = vec![0.0; rows];
        let (lower, upper, least, weights) =
            (&self.lower[..rows], &self.upper[..rows], &self.least[..rows], &self.weights[..rows]);
        let (means, log_precisions) = (&mut means[..rows], &mut log_precisions[..rows]);
        for row in 0..rows {
            let (a, b) = (precision * (lower[row] - means[row]), precision * (upper[row] - means[row]));
            // The interval is mirrored into the upper tail, where small chances keep their digits.
            let side = 1f32.copysign(a + b);
            let ((density_a, tail_a), (density_b, tail_b)) = (quick_normal(side * a), quick_normal(side * b));
            let chance = (side * (tail_a - tail_b)).max(0.0) + least[row];
            let per_chance = weights[row] / chance;
            logs[row] = quick_ln(chance);
            means[row] = precision * (density_a - density_b) * per_chance;
            log_precisions[row] = (b * density_b - a * density_a) * per_chance;
        }
        -2.0 * f64::from(dot(&logs, weights))
    }

    /// The information that a row has on the mean is about 1 over the hidden variable's variance.
    fn variance_left(&self, residuals: &[Vec<f32>]) -> f64 {
        (residuals[0].len() as f64 / f64::from(dot(&residuals[0], &residuals[0]))).min(1.0)
    }

    fn chances(&self, indices: &[f64], chances: &mut [f64]) {
        let (precision, mut above) = (quick_exp((indices[1] as f32).min(MOST_LOG_PRECISION)), 1.0);
        for (chance, &(cut, least)) in chances.iter_mut().zip(&self.levels) {
            let beyond = if cut < FAR { quick_normal(precision * (cut - indices[0] as f32)).1 } else { 0.0 };
            (*chance, above) = (f64::from((above - beyond).max(0.0) + least), beyond);
        }
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
    }
}
