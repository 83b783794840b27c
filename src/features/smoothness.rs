//! The levels of smoothness at which a term can enter.
//!
//! A term's functions are orthonormal and ranked by roughness. A level is a Gaussian prior on
//! their coefficients, whose precision is flat up to a cut-off and then rises steeply.

use crate::numeric::basis::MOST_FUNCTIONS;
use crate::numeric::simd::vectorised;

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
    /// The functions of no roughness, each at the BIC's charge. For a curve that is its line.
    pub const PLAIN: Self = Self(0);

    /// The cost of choosing any other level: twice the log of the few that really differ.
    pub(super) fn choice_cost(self) -> f64 {
        if self == Self::PLAIN { 0.0 } else { 3.0 }
    }
}

pub(super) struct Levels {
    rows: f64,
    /// By roughness and then level. Infinite where the function is left out.
    precision: Vec<[f64; LEVELS]>,
    /// The share of its least-squares size that a coefficient keeps.
    share: Vec<[f64; LEVELS]>,
    /// What one function adds to −2 log marginal likelihood.
    cost: Vec<[f64; LEVELS]>,
    fixed: bool,
}

impl Levels {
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
        // A precision of 1 is the prior behind the BIC. It barely shrinks, and costs log n.
        precision.iter_mut().take(degrees_of_freedom.unwrap_or(1)).for_each(|precision| precision[0] = 1.0);
        let table = |entry: fn(f64, f64) -> f64| precision.iter().map(|row| row.map(|p| entry(n, p))).collect();
        let (share, cost) = (table(|n, p| n / (n + p)), table(|n, p| (n / p).ln_1p()));
        Self { rows: n, precision, share, cost, fixed: degrees_of_freedom.is_some() }
    }

    pub fn precision(&self, level: Level, roughness: usize) -> f64 {
        self.precision[roughness][level.0]
    }

    pub fn share(&self, level: Level, roughness: usize) -> f64 {
        self.share[roughness][level.0]
    }

    pub fn cost(&self, level: Level, roughness: usize) -> f64 {
        self.cost[roughness][level.0]
    }

    /// The cost of a coefficient with no prior, such as a line's slope.
    pub fn line_cost(&self) -> f64 {
        self.rows.ln()
    }

    /// A level with room for nearly any curve: that of strong ones, with a cut-off of 7.
    pub fn roomy(&self) -> Level {
        Level(if self.fixed { 0 } else { 1 + GRID[0].1.len() + GRID[1].1.len() + 5 })
    }

    /// As [`Self::best`], for functions that other terms partly share. Each is given as (roughness,
    /// its sum of squares beyond those terms, squared z-score).
    pub fn best_given_information(&self, functions: impl Iterator<Item = (usize, f64, f64)>) -> Level {
        let (mut gains, mut determinants) = ([-Level(1).choice_cost(); LEVELS], [1.0; LEVELS]);
        gains[0] = 0.0;
        for (roughness, information, score) in functions {
            for (level, precision) in self.precision[roughness].iter().enumerate() {
                gains[level] += score * information / (information + precision);
                determinants[level] *= 1.0 + information / precision;
            }
        }
        let open = if self.fixed { 1 } else { LEVELS };
        Level(crate::numeric::stats::least_by(0..open, |&level| determinants[level].ln() - gains[level]).unwrap_or(0))
    }

    /// The best level for orthonormal functions, given as (roughness, squared z-score), and how
    /// far it lowers −2 log marginal likelihood. That is negative if the term is best left out.
    pub fn best(&self, functions: impl Iterator<Item = (usize, f64)>) -> (Level, f64) {
        let mut gains = [-Level(1).choice_cost(); LEVELS];
        gains[0] = 0.0;
        vectorised(
            #[inline(always)]
            || {
                for (roughness, score) in functions {
                    let (share, cost) = (&self.share[roughness], &self.cost[roughness]);
                    for level in 0..LEVELS {
                        gains[level] += score * share[level] - cost[level];
                    }
                }
            },
        );
        let open = if self.fixed { 1 } else { LEVELS };
        let level = (1..open).fold(0, |best, level| if gains[level] > gains[best] { level } else { best });
        (Level(level), gains[level])
    }
}
