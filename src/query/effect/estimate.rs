//! An estimate with each unit's share of its error, and intervals from those.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::sample::Rows;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::special::student_95;
use crate::numeric::stats::{Scale, mean};
use crate::query::Interval;

/// More units than this are put in so many random groups, which still give a variance to within 2%.
const MOST_GROUPS: usize = 5000;

#[derive(Clone)]
pub(super) struct Estimate {
    pub value: f64,
    /// The error is about the sum of these, which are independent: one for each group of rows, and two to spare.
    pub shares: Vec<f64>,
    /// The number of equal units that it rests on.
    pub units: f64,
}

impl Estimate {
    /// From each row's share of the error (its influence).
    pub fn new(value: f64, influence: impl IntoIterator<Item = f64>, units: f64, rows: &Rows) -> Self {
        let mut shares = vec![0.0; rows.unit_count.min(MOST_GROUPS) + 2];
        let group = |unit: usize| {
            if rows.unit_count <= MOST_GROUPS {
                unit
            } else {
                FixedState::with_seed(0).hash_one(unit) as usize % MOST_GROUPS
            }
        };
        rows.units.iter().zip(influence).for_each(|(&unit, share)| shares[group(unit)] += share);
        Self { value, shares, units }
    }

    /// This plus a multiple of another from the same rows.
    pub fn plus(&self, factor: f64, other: &Self) -> Self {
        let mut shares = self.shares.clone();
        add_scaled(&mut shares, factor, &other.shares);
        Self { value: self.value + factor * other.value, shares, units: self.units.min(other.units) }
    }

    pub fn variance(&self) -> f64 {
        dot(&self.shares, &self.shares)
    }
}

/// Kish's effective number of units, among rows with these weights.
pub(super) fn effective_units(weights: &[f64], rows: &Rows) -> f64 {
    let mut sums = vec![0.0; rows.unit_count];
    rows.units.iter().zip(weights).for_each(|(&unit, weight)| sums[unit] += weight.abs());
    sums.iter().sum::<f64>().powi(2) / dot(&sums, &sums).max(f64::MIN_POSITIVE)
}

/// One estimate from all draws of the gaps.
pub(super) struct Pooled {
    pub mean: Estimate,
    pub standard_error: f64,
    /// The standard errors that a 95% interval reaches to each side.
    pub reach: f64,
}

impl Pooled {
    /// By Rubin's rules, which overstate the error where the model that drew the gaps is smoother than the estimate.
    /// So it is held to a bound: the standard error of the rows, given that model, plus the model's own.
    pub fn of(draws: impl IntoIterator<Item = Estimate>) -> Self {
        let draws: Vec<Estimate> = draws.into_iter().collect();
        let (count, none) = (draws.len() as f64, draws[0].plus(-1.0, &draws[0]));
        let average = draws.iter().fold(none, |sum, draw| sum.plus(1.0 / count, draw));
        let between = Scale::of(&draws.iter().map(|draw| draw.value).collect::<Vec<_>>()).deviation.powi(2);
        let of_draws = mean(&draws.iter().map(Estimate::variance).collect::<Vec<_>>()) - average.variance();
        let of_model = ((between - of_draws).max(0.0) * (count + 1.0) / (count - 1.0).max(1.0)).sqrt();
        let freedom = (average.units - 1.0).max(1.0);
        let rubin = average.variance() + of_draws + between * (count + 1.0) / (count - 1.0).max(1.0);
        let standard_error =
            (average.variance().sqrt() + of_model).min(rubin.max(0.0).sqrt()) * ((freedom + 1.0) / freedom).sqrt();
        // Satterthwaite's degrees of freedom.
        let doubt = 1.0 / freedom + (of_model / standard_error.max(f64::MIN_POSITIVE)).powi(2) / (count - 1.0).max(1.0);
        Self { mean: average, standard_error, reach: student_95(1.0 / doubt) }
    }

    pub fn interval(&self) -> Interval {
        Interval::around(self.mean.value, self.reach * self.standard_error)
    }

    /// Wilson's interval for a share, which keeps a width when no row has the event.
    pub fn wilson(&self) -> Interval {
        let (share, step) = (self.mean.value.clamp(0.0, 1.0), 1.0 / self.mean.units.max(1.0));
        let rows = (share * (1.0 - share) + step) / (self.standard_error.powi(2) + step * step);
        let added = self.reach.powi(2) / rows;
        let reach = (added * (share * (1.0 - share) + added / 4.0)).sqrt();
        let [low, high] = [-reach, reach].map(|reach| ((share + added / 2.0 + reach) / (1.0 + added)).clamp(0.0, 1.0));
        Interval { estimate: share, low, high }
    }
}

/// The interval of `to` less `from`, from theirs and their correlation (Zou and Donner, 2008).
pub(super) fn difference(from: Interval, to: Interval, correlation: f64) -> Interval {
    let joined = |a: f64, b: f64| (a * a + b * b - 2.0 * correlation * a * b).max(0.0).sqrt();
    let estimate = to.estimate - from.estimate;
    Interval {
        estimate,
        low: estimate - joined(to.estimate - to.low, from.high - from.estimate),
        high: estimate + joined(to.high - to.estimate, from.estimate - from.low),
    }
}
