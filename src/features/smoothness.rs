//! The levels of smoothness at which a term can enter.
//!
//! A term's functions are orthonormal and ranked by roughness. A level is a Gaussian prior on
//! their coefficients, whose precision is flat up to a cut-off and then rises steeply.

use crate::numeric::basis::MOST_FUNCTIONS;
use crate::numeric::simd::{plus_scaled, vectorised};
use crate::numeric::stats::{greater, least_by};

const LEVELS: usize = 32;
/// The noise variance over a coefficient's variance, and the cut-offs that are tried with it:
/// faint, moderate and strong curves, and then nearly noiseless ones.
const GRID: [(f64, &[f64]); 5] = [
    (100.0, &[1.2, 2.0, 3.0, 4.5, 7.0, 11.0, 18.0]),
    (8.0, &[0.8, 1.2, 2.0, 3.0, 4.5, 7.0, 11.0, 18.0]),
    (0.5, &[0.8, 1.2, 2.0, 3.0, 4.5, 7.0, 11.0, 18.0]),
    (1e-2, &[0.8, 2.0, 4.5, 11.0]),
    (1e-5, &[0.5, 1.2, 3.0, 11.0]),
];

/// A choice of prior for a term's coefficients.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Level(usize);

impl Level {
    /// The functions of no roughness, each at the BIC's penalty. For a curve that is its line.
    pub const PLAIN: Self = Self(0);

    /// The penalty for choosing any other level: twice the log of the few that really differ.
    pub(super) fn choice_penalty(self) -> f64 {
        if self == Self::PLAIN { 0.0 } else { 3.0 }
    }
}

pub(super) struct SmoothnessLevels {
    rows: f64,
    /// By roughness and then level. Infinite where the function is left out.
    precision: Vec<[f64; LEVELS]>,
    /// The share of its least-squares size that a coefficient keeps.
    share: Vec<[f64; LEVELS]>,
    /// What one function adds to −2 log marginal likelihood.
    penalty: Vec<[f64; LEVELS]>,
    /// Minus the penalty for choosing each level, which is infinite if the degrees of freedom are fixed.
    before_any_function: [f64; LEVELS],
    fixed: bool,
}

impl SmoothnessLevels {
    pub fn new(n: f64, degrees_of_freedom: Option<usize>) -> Self {
        let mut precision = vec![[f64::INFINITY; LEVELS]; MOST_FUNCTIONS];
        let priors = GRID.iter().flat_map(|&(flat, cut_offs)| cut_offs.iter().map(move |&cut_off| (flat, cut_off)));
        for (level, (flat, cut_off)) in priors.enumerate() {
            for (roughness, precision) in precision.iter_mut().enumerate() {
                let value = flat * (1.0 + (roughness as f64 / cut_off).powi(6));
                // A function whose coefficient would keep under a 25th of its size is left out.
                if roughness == 0 || value <= 24.0 * n {
                    precision[level + 1] = value;
                }
            }
        }
        // A precision of 1 is the prior behind the BIC. It barely shrinks, and its penalty is log n.
        precision.iter_mut().take(degrees_of_freedom.unwrap_or(1)).for_each(|precision| precision[0] = 1.0);
        let table = |entry: fn(f64, f64) -> f64| precision.iter().map(|row| row.map(|p| entry(n, p))).collect();
        let (share, penalty) = (table(|n, p| n / (n + p)), table(|n, p| (n / p).ln_1p()));
        let fixed = degrees_of_freedom.is_some();
        let mut before_any_function = [if fixed { f64::NEG_INFINITY } else { -Level(1).choice_penalty() }; LEVELS];
        before_any_function[0] = 0.0;
        Self { rows: n, precision, share, penalty, before_any_function, fixed }
    }

    pub fn precision(&self, level: Level, roughness: usize) -> f64 {
        self.precision[roughness][level.0]
    }

    pub fn share(&self, level: Level, roughness: usize) -> f64 {
        self.share[roughness][level.0]
    }

    pub fn penalty(&self, level: Level, roughness: usize) -> f64 {
        self.penalty[roughness][level.0]
    }

    /// The penalty for a coefficient with no prior, such as a line's slope.
    pub fn slope_penalty(&self) -> f64 {
        self.rows.ln()
    }

    /// A level with room for nearly any curve: that of strong ones, with a cut-off of 7.
    pub fn roomy(&self) -> Level {
        Level(if self.fixed { 0 } else { 1 + GRID[0].1.len() + GRID[1].1.len() + 5 })
    }

    /// As [`Self::best`], for functions that other terms partly share. Each is given as (roughness,
    /// its sum of squares beyond those terms, squared z-score).
    pub fn best_given_information(&self, functions: impl Iterator<Item = (usize, f64, f64)>) -> Level {
        let (mut gains, mut determinants) = (self.before_any_function, [1.0; LEVELS]);
        for (roughness, information, score) in functions {
            for (level, precision) in self.precision[roughness].iter().enumerate() {
                gains[level] += score * information / (information + precision);
                determinants[level] *= 1.0 + information / precision;
            }
        }
        Level(least_by(0..LEVELS, |&level| determinants[level].ln() - gains[level]).unwrap_or(0))
    }

    /// The best level for orthonormal functions, given as (roughness, squared z-score), and how
    /// far it lowers −2 log marginal likelihood. That is negative if the term is best left out.
    pub fn best(&self, functions: impl Iterator<Item = (usize, f64)>) -> (Level, f64) {
        vectorised(
            #[inline(always)]
            || {
                let mut gains = self.before_any_function;
                for (roughness, score) in functions {
                    gains = plus_scaled(gains, score, &self.share[roughness]);
                    gains = plus_scaled(gains, -1.0, &self.penalty[roughness]);
                }
                let gains = std::hint::black_box(gains);
                let mut quarter = [f64::NEG_INFINITY; LEVELS / 4];
                for (level, &gain) in gains.iter().enumerate() {
                    quarter[level % quarter.len()] = greater(quarter[level % quarter.len()], gain);
                }
                let most = quarter.into_iter().fold(f64::NEG_INFINITY, greater);
                (Level(gains.iter().position(|&gain| gain == most).unwrap_or(0)), most)
            },
        )
    }
}
