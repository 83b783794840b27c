//! The likelihood of counts, ratings and columns with heaps: the ordered probit.
//!
//! A value stands for an interval of a hidden normal variable. The cut points are the normal
//! quantiles of the column's own cumulative shares, so without parents the fit is exact.

use super::glm::Link;
use crate::numeric::simd::dot;
use crate::numeric::special::{normal_quantile, quick_exp, quick_ln, quick_normal};

/// The first index is the hidden variable's mean. The second, a constant, is minus the logarithm
/// of its standard deviation.
pub(super) struct Ordered {
    weights: Vec<f32>,
    /// The ends of each row's interval.
    lower: Vec<f32>,
    upper: Vec<f32>,
    /// What a row's chance never falls below, so that no single row rules the fit.
    least: Vec<f32>,
}

impl Link for Ordered {
    fn new(counts: &[f64], levels: &[u8], weights: Vec<f32>) -> Self {
        let (n, mut below, mut cuts) = (counts.iter().sum::<f64>(), 0.0, vec![-1e3]);
        for count in &counts[..counts.len() - 1] {
            below += count;
            cuts.push(normal_quantile(below / n) as f32);
        }
        cuts.push(1e3);
        let by_row = |values: &[f32]| levels.iter().map(|&level| values[usize::from(level)]).collect();
        let least: Vec<f32> = counts.iter().map(|count| (count / (n * n)) as f32).collect();
        Self { weights, lower: by_row(&cuts), upper: by_row(&cuts[1..]), least: by_row(&least) }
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
        let (rows, precision) = (means.len(), quick_exp(log_precisions[0].min(10.0)));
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
}
