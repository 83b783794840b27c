//! How far one variable's own mechanism is surprised in a row, given its parents there.

use std::ops::Range;

use super::tails::Tails;
use crate::model::{Given, Mechanism};
use crate::numeric::stats::Scale;

/// No value counts as further outside the data than this many standard deviations, which keeps squares finite.
const FARTHEST: f64 = 1e6;

/// One variable in one row.
#[derive(Clone, Copy)]
pub(super) struct Surprise {
    /// Minus the logarithm of the p-value.
    pub size: f64,
    /// 1 above what was expected, −1 below it, and 0 for unordered categories. It nears 0 as the parents leave the data.
    pub side: f64,
}

impl Surprise {
    /// About a z-score, over √2.
    pub fn signed_root(&self) -> f64 {
        self.side * self.size.sqrt()
    }
}

/// One variable's law in some rows. A row whose missing values are imputed stands several times, once for each draw.
pub(super) struct Conditional<'a> {
    pub mechanism: &'a Mechanism,
    pub given: Given<'a>,
    /// For each draw, the standard error of what is expected, in units of the noise. It is empty if all are 0.
    errors: Vec<f64>,
}

impl<'a> Conditional<'a> {
    /// Past the data, a curve may bend by the child's whole standard deviation in one of its parent's, and more and
    /// more beyond.
    pub fn new(mechanism: &'a Mechanism, parents: &[impl AsRef<[f64]>], draws: usize) -> crate::Result<Self> {
        let mut errors = Vec::new();
        for ((&v, marginal), values) in mechanism.causes.iter().zip(&mechanism.summary.parents).zip(parents) {
            let is_outside = |value: f64| value < marginal.bulk.0 || value > marginal.bulk.1;
            for (draw, &value) in values.as_ref().iter().enumerate() {
                if is_outside(value) && mechanism.schema.classes(v).is_none() {
                    let distance = marginal.beyond(marginal.bulk, value).abs();
                    errors.resize(draws, 0.0);
                    errors[draw] = f64::max(errors[draw], distance * (1.0 + distance) * per_noise(mechanism));
                }
            }
        }
        Ok(Self { mechanism, given: mechanism.given(parents, draws)?, errors })
    }

    /// The surprise of a finite cell, over the draws of its row. `tails` are those of a variable that has a density.
    pub fn surprise(&self, tails: Option<&Tails>, draws: Range<usize>, cell: f64) -> Surprise {
        let Self { mechanism, given, .. } = self;
        let value = mechanism.schema.to_class(mechanism.child, cell);
        let error = self.errors.get(draws.start).copied().unwrap_or(0.0);
        let trust = 1.0 / (1.0 + error * error);
        let noises = || over(draws.clone(), |draw| given.noise(draw, value));
        if let Some(tails) = tails {
            let Scale { mean: noise, deviation } = noises();
            let size = tails.surprise(noise, if deviation > 0.0 { error.hypot(deviation) } else { error });
            return Surprise { size, side: trust * (noise - tails.median()).signum() };
        }
        let (p_value, side) = if mechanism.schema.classes(mechanism.child).is_some() {
            (over(draws.clone(), |draw| self.mid_p_value(draw, cell)).mean, 0.0)
        } else {
            let below = noises().mean;
            (2.0 * below.min(1.0 - below), (below - 0.5).signum())
        };
        // Past the values that were seen, it goes on as a normal noise would.
        let own = &mechanism.summary.own;
        let beyond = own.beyond(own.range, given.without_offset(draws.start, value)).abs().min(FARTHEST);
        let size = -p_value.clamp(f64::MIN_POSITIVE, 1.0).ln() + 0.5 * (beyond * per_noise(mechanism)).powi(2);
        Surprise { size: trust * size, side: trust * side }
    }

    /// The probability of the categories that are less likely than this one, and half of its own.
    fn mid_p_value(&self, draw: usize, cell: f64) -> f64 {
        let probabilities = self.mechanism.expected(&self.given, draw);
        let own = probabilities[cell as usize];
        probabilities.iter().filter(|&&probability| probability <= own).sum::<f64>() - own / 2.0
    }

    /// The cell that was expected: a mean, or the likeliest category.
    pub fn expected(&self, draws: Range<usize>) -> f64 {
        match self.mechanism.kind() {
            crate::data::Kind::Number => over(draws, |draw| self.given.mean(draw)).mean,
            _ => self.mechanism.likeliest(&self.given, draws),
        }
    }
}

/// A variable's standard deviation over that of its residual.
fn per_noise(mechanism: &Mechanism) -> f64 {
    mechanism.summary.unexplained.sqrt().recip().min(FARTHEST)
}

/// The mean and the standard deviation of a measure over some draws.
fn over(draws: Range<usize>, measure: impl Fn(usize) -> f64) -> Scale {
    let finite = |draw: usize| measure(draw).clamp(f64::MIN, f64::MAX);
    match draws.len() {
        1 => Scale { mean: finite(draws.start), deviation: 0.0 },
        _ => Scale::of(&draws.map(finite).collect::<Vec<_>>()),
    }
}
