//! An estimate with its influence values, from which the variance of any sum of estimates follows.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::sample::Rows;
use crate::numeric::simd::{add_scaled, dot};

/// More units than this are put in so many random groups, which still give a variance to within 2%.
const MOST_GROUPS: usize = 5000;

/// Its error is about the sum of its parts, which are independent.
#[derive(Clone)]
pub(crate) struct Estimate {
    pub value: f64,
    /// Summed over each unit, or group of units.
    influence: Vec<f64>,
    /// What smoothing over a dose may have added.
    pub(super) smoothing_error: f64,
    /// What rare values that the baseline's rows lack may add, and those that the other regime's do.
    pub(super) unseen_errors: [f64; 2],
    /// The number of equal units that it rests on.
    pub effective_size: f64,
}

impl Estimate {
    /// From each row's influence value.
    pub(super) fn new(value: f64, of_rows: impl IntoIterator<Item = f64>, effective_size: f64, rows: &Rows) -> Self {
        let mut influence = rows.unit_sums(of_rows);
        if influence.len() > MOST_GROUPS {
            let of_units = std::mem::replace(&mut influence, vec![0.0; MOST_GROUPS]);
            for (unit, own) in of_units.into_iter().enumerate() {
                influence[FixedState::with_seed(0).hash_one(unit) as usize % MOST_GROUPS] += own;
            }
        }
        Self { value, influence, smoothing_error: 0.0, unseen_errors: [0.0; 2], effective_size }
    }

    /// This plus a multiple of another from the same rows.
    pub fn plus(&self, factor: f64, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.value += factor * other.value;
        add_scaled(&mut sum.influence, factor, &other.influence);
        sum.smoothing_error += factor * other.smoothing_error;
        add_scaled(&mut sum.unseen_errors, factor, &other.unseen_errors);
        sum.effective_size = self.effective_size.min(other.effective_size);
        sum
    }

    pub fn times(&self, factor: f64) -> Self {
        self.plus(-1.0, self).plus(factor, self)
    }

    pub fn covariance(&self, other: &Self) -> f64 {
        dot(&self.influence, &other.influence)
            + self.smoothing_error * other.smoothing_error
            + dot(&self.unseen_errors, &other.unseen_errors)
    }

    pub fn variance(&self) -> f64 {
        self.covariance(self)
    }
}
