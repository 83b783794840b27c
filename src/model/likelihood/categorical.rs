//! The likelihood of unordered labels and of two values: the multinomial logit.

use super::Case;
use super::glm::{self, Link};
use crate::model::Family;
use crate::numeric::simd::{dot, sum_by};
use crate::numeric::special::{quick_exp, quick_ln};

/// The commonest class is the baseline, and each other has an index: its log odds against that.
/// Past this many classes, the rarest share one index, since each takes a pass over the rows.
const MOST_CLASSES: usize = 10;

pub(super) fn fit(case: &Case) -> Option<Family> {
    case.levels
        .filter(|_| case.design.is_categorical(case.formula.child))
        .map(|levels| glm::fit::<Categorical>(case, levels))
}

struct Categorical {
    weights: Vec<f32>,
    /// For each class, 1 in its rows and 0 in the others.
    indicators: Vec<Vec<f32>>,
    shares: Vec<f64>,
    /// Each level's class, and its part of that class.
    classes: Vec<(usize, f64)>,
}

impl Link for Categorical {
    fn new(counts: &[f64], levels: &[u8], weights: Vec<f32>) -> Self {
        let mut by_count: Vec<usize> = (0..counts.len()).collect();
        by_count.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
        let (size, n) = (counts.len().min(MOST_CLASSES), counts.iter().sum::<f64>());
        let (mut classes, mut shares) = (vec![0; counts.len()], vec![0.0; size]);
        for (rank, &level) in by_count.iter().enumerate() {
            classes[level] = rank.min(size - 1);
            shares[classes[level]] += counts[level] / n;
        }
        let mut indicators = vec![vec![0.0; levels.len()]; size];
        for (row, &level) in levels.iter().enumerate() {
            indicators[classes[usize::from(level)]][row] = 1.0;
        }
        let classes = classes.iter().zip(counts).map(|(&class, count)| (class, count / n / shares[class])).collect();
        Self { weights, indicators, shares, classes }
    }

    fn regressed(&self) -> usize {
        self.shares.len() - 1
    }

    fn null(&self) -> Vec<(f64, f64)> {
        self.shares[1..].iter().map(|share| ((share / self.shares[0]).ln(), share * (1.0 - share))).collect()
    }

    #[inline(always)]
    fn loss(&self, indices: &mut [Vec<f32>]) -> f64 {
        let (mut totals, mut observed) = (vec![1.0; self.weights.len()], self.indicators[0].clone());
        for (odds, indicator) in indices.iter_mut().zip(&self.indicators[1..]) {
            for (((odds, total), observed), is) in odds.iter_mut().zip(&mut totals).zip(&mut observed).zip(indicator) {
                *odds = quick_exp(*odds);
                *total += *odds;
                *observed += is * *odds;
            }
        }
        for (total, observed) in totals.iter_mut().zip(&mut observed) {
            *total = 1.0 / *total;
            *observed = quick_ln(*observed * *total);
        }
        for (odds, indicator) in indices.iter_mut().zip(&self.indicators[1..]) {
            for (((odds, per_total), is), weight) in odds.iter_mut().zip(&totals).zip(indicator).zip(&self.weights) {
                *odds = weight * (is - *odds * per_total);
            }
        }
        -2.0 * f64::from(dot(&observed, &self.weights))
    }

    /// The Brier score, over that of the overall shares. The baseline's residual is minus the sum of the others.
    fn variance_left(&self, residuals: &[Vec<f32>]) -> f64 {
        let (mut baseline, mut squares) = (vec![0.0; residuals.first().map_or(0, Vec::len)], 0.0);
        for residuals in residuals {
            baseline.iter_mut().zip(residuals).for_each(|(sum, residual)| *sum -= residual);
            squares += sum_by(residuals, residuals, |a, b| a * b);
        }
        let total = baseline.len() as f64 * (1.0 - dot(&self.shares, &self.shares));
        if total > 0.0 { f64::from(squares + dot(&baseline, &baseline)) / total } else { 1.0 }
    }

    fn chances(&self, indices: &[f64], chances: &mut [f64]) {
        for (chance, &(class, part)) in chances.iter_mut().zip(&self.classes) {
            *chance = part * if class == 0 { 1.0 } else { quick_exp(indices[class - 1] as f32).into() };
        }
        let total: f64 = chances.iter().sum();
        chances.iter_mut().for_each(|chance| *chance /= total);
    }
}
