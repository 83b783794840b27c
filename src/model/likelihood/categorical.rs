//! The likelihood of unordered categories and of two values: the multinomial logit.

use super::glm::{self, GlmLink, Indices, InverseLink};
use super::{Case, Law, support};
use crate::features::Design;
use crate::numeric::simd::{dot, sum_by};
use crate::numeric::special::{quick_exp, quick_ln};
use crate::numeric::stats::greater;
use crate::score::Family;

/// Each class but the commonest takes a pass over the rows. So while a search compares thousands of formulas, the
/// classes from this rank on are one. The law that is kept tells them all apart.
const SEARCHED_CLASSES: usize = 10;

pub(super) fn fit(case: &Case) -> Option<Family> {
    case.levels
        .filter(|_| case.design.is_categorical(case.formula.child))
        .map(|levels| glm::fit::<Categorical<SEARCHED_CLASSES>>(case, levels))
}

pub(super) fn law(design: &Design, family: &Family) -> Option<Law> {
    type Unpooled = Categorical<{ usize::MAX }>;
    let mut indices = Indices::of::<Categorical<SEARCHED_CLASSES>>(design, family)?;
    let levels = design.ties(family.child())?;
    if levels.counts.len() > SEARCHED_CLASSES {
        indices = Indices::of::<Unpooled>(design, &glm::fit::<Unpooled>(&Case::new(design, &family.formula), levels))?;
    }
    Some(Law::Categorical(indices, Classes::new(&levels.counts), support(design, family.child())))
}

/// The levels, from the commonest down. The first is the baseline, and each other has an index: its log odds against that.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(in crate::model) struct Classes(Vec<usize>);

impl Classes {
    fn new(counts: &[f64]) -> Self {
        let mut by_count: Vec<usize> = (0..counts.len()).collect();
        by_count.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
        Self(by_count)
    }
}

impl InverseLink for Classes {
    fn levels(&self) -> usize {
        self.0.len()
    }

    fn weigh(&self, indices: &[f64], weights: &mut [f64]) {
        // With many classes, several may be past the range of `quick_exp`.
        let greatest = indices.iter().copied().fold(0.0, greater);
        for (&level, index) in self.0.iter().zip([0.0].iter().chain(indices)) {
            weights[level] = quick_exp((index - greatest) as f32).into();
        }
    }

    #[cfg(feature = "serde")]
    fn is_valid(&self, indices: usize) -> bool {
        self.0.len() == indices + 1 && (0..self.0.len()).all(|level| self.0.contains(&level))
    }
}

/// The classes from rank `MOST` on are pooled.
struct Categorical<const MOST: usize> {
    weights: Vec<f32>,
    /// For each class, 1 in its rows and 0 in the others.
    indicators: Vec<Vec<f32>>,
    shares: Vec<f64>,
}

impl<const MOST: usize> GlmLink for Categorical<MOST> {
    fn new(counts: &[f64], levels: &[u8], weights: Vec<f32>) -> Self {
        let (size, n) = (counts.len().min(MOST), counts.iter().sum::<f64>());
        let (mut classes, mut shares) = (vec![0; counts.len()], vec![0.0; size]);
        for (rank, level) in Classes::new(counts).0.into_iter().enumerate() {
            classes[level] = rank.min(size - 1);
            shares[classes[level]] += counts[level] / n;
        }
        let mut indicators = vec![vec![0.0; levels.len()]; size];
        for (row, &level) in levels.iter().enumerate() {
            indicators[classes[usize::from(level)]][row] = 1.0;
        }
        Self { weights, indicators, shares }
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
}
