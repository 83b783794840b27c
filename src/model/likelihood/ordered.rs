//! The likelihood of counts, ratings and columns with point masses: the ordered probit.
//!
//! A value stands for an interval of a hidden normal variable. The cut points are the normal
//! quantiles of the column's own cumulative shares, so without parents the fit is exact.

use super::glm::{self, GlmLink, Indices, InverseLink};
use super::{Case, Law, support};
use crate::features::Design;
use crate::numeric::simd::dot;
use crate::numeric::special::{normal_quantile, quick_exp, quick_ln, quick_normal};
use crate::score::Family;

/// The outer cut points, which are as good as infinite.
const FAR: f32 = 1e3;
/// The logarithm of the greatest precision, at which the parents fix the level exactly.
const MOST_LOG_PRECISION: f32 = 10.0;

pub(super) fn fit(case: &Case) -> Option<Family> {
    case.levels
        .filter(|_| !case.design.is_categorical(case.formula.child))
        .map(|levels| glm::fit::<Ordered>(case, levels))
}

pub(super) fn law(design: &Design, family: &Family) -> Option<Law> {
    let indices = Indices::of::<Ordered>(design, family)?;
    let cut_points = CutPoints::new(&design.ties(family.child())?.counts);
    Some(Law::Ordered(indices, cut_points, support(design, family.child())))
}

/// Each level's upper end, and what its probability never falls below, so that no single row rules the fit.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::model) struct CutPoints(Vec<(f32, f32)>);

impl CutPoints {
    fn new(counts: &[f64]) -> Self {
        let n: f64 = counts.iter().sum();
        let mut levels = Vec::new();
        let mut below = 0.0;
        for (level, count) in counts.iter().enumerate() {
            below += count;
            let cut = if level + 1 < counts.len() { normal_quantile(below / n) as f32 } else { FAR };
            levels.push((cut, (count / (n * n)) as f32));
        }
        Self(levels)
    }
}

impl InverseLink for CutPoints {
    fn levels(&self) -> usize {
        self.0.len()
    }

    fn weigh(&self, indices: &[f64], weights: &mut [f64]) {
        let precision = quick_exp((indices[1] as f32).min(MOST_LOG_PRECISION));
        let mut above = 1.0;
        for (weight, &(cut, least)) in weights.iter_mut().zip(&self.0) {
            let beyond = if cut < FAR { quick_normal(precision * (cut - indices[0] as f32)).1 } else { 0.0 };
            *weight = f64::from((above - beyond).max(0.0) + least);
            above = beyond;
        }
    }

    #[cfg(feature = "serde")]
    fn is_valid(&self, indices: usize) -> bool {
        indices == 2 && self.0.iter().all(|&(_, least)| least > 0.0)
    }
}

/// The first index is the hidden variable's mean. The second, a constant, is minus the logarithm
/// of its standard deviation.
struct Ordered {
    weights: Vec<f32>,
    /// The ends of each row's interval.
    lower: Vec<f32>,
    upper: Vec<f32>,
    /// What each row's probability never falls below.
    least: Vec<f32>,
}

impl GlmLink for Ordered {
    fn new(counts: &[f64], levels: &[u8], weights: Vec<f32>) -> Self {
        let (cuts, least): (Vec<f32>, Vec<f32>) = CutPoints::new(counts).0.into_iter().unzip();
        let by_row = |values: &[f32]| levels.iter().map(|&level| values[usize::from(level)]).collect();
        Self { weights, lower: by_row(&[&[-FAR], &cuts[..]].concat()), upper: by_row(&cuts), least: by_row(&least) }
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
            // The interval is mirrored into the upper tail, where small probabilities keep their digits.
            let side = 1f32.copysign(a + b);
            let ((density_a, tail_a), (density_b, tail_b)) = (quick_normal(side * a), quick_normal(side * b));
            let probability = (side * (tail_a - tail_b)).max(0.0) + least[row];
            let per_probability = weights[row] / probability;
            logs[row] = quick_ln(probability);
            means[row] = precision * (density_a - density_b) * per_probability;
            log_precisions[row] = (b * density_b - a * density_a) * per_probability;
        }
        -2.0 * f64::from(dot(&logs, weights))
    }

    /// The information that a row has on the mean is about 1 over the hidden variable's variance.
    fn variance_left(&self, residuals: &[Vec<f32>]) -> f64 {
        (residuals[0].len() as f64 / f64::from(dot(&residuals[0], &residuals[0]))).min(1.0)
    }
}
