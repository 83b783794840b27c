//! Inverse-propensity weights, which make the rows of an arm stand for all the rows that an average is over.

use super::overlap;
use super::sample::Rows;
use super::treatment::{Arm, Treatment, least_score};
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::stats::mean;
use crate::query::{Action, Caveat};

/// The rows that an average is over.
#[derive(Clone)]
pub(super) struct Target<'a> {
    /// The weight of each row that may be among them, and otherwise 0.
    pub eligible: Vec<f64>,
    /// If only the members of an arm are, that arm.
    pub among: Option<&'a Arm>,
}

impl Target<'_> {
    pub fn only(&self, is_kept: impl Fn(usize) -> bool) -> Self {
        let kept = |(row, &weight): (usize, &f64)| if is_kept(row) { weight } else { 0.0 };
        Self { eligible: self.eligible.iter().enumerate().map(kept).collect(), among: self.among }
    }

    /// They sum to 1.
    pub fn weights(&self) -> Vec<f64> {
        let weight = |(row, weight): (usize, &f64)| weight * self.among.map_or(1.0, |arm| arm.members[row]);
        normalised(self.eligible.iter().enumerate().map(weight).collect())
    }
}

/// The weights of one regime's mean. Each list sums to 1.
pub(super) struct Weights {
    /// Those of the target, and then those of the rows that have followed the regime up to each stage.
    pub stages: Vec<Vec<f64>>,
    /// The effective sample size of the last.
    pub effective_size: f64,
    /// The rows that follow the regime throughout.
    pub followers: Vec<usize>,
    /// Why the mean cannot be given, if it cannot.
    pub obstacle: Option<Caveat>,
}

impl Weights {
    /// There is an action for each treatment, or none for the natural course. Fails if one lies outside the data.
    pub fn new(
        rows: &Rows,
        treatments: &[Treatment],
        actions: &[Action<f64>],
        target: &Target,
    ) -> Result<Self, Caveat> {
        let mut stages = vec![target.weights()];
        let mut effective_size = rows.effective_size(&stages[0]);
        let mut followers: Vec<usize> = (0..rows.len()).filter(|&row| target.eligible[row] > 0.0).collect();
        let mut obstacle = None;
        let mut target = target.clone();
        for (stage, (treatment, &action)) in treatments.iter().zip(actions).enumerate() {
            let arm = treatment.arm(action)?;
            let mut weights = inverse_propensity(arm, &target);
            followers.retain(|&row| arm.members[row] > 0.0);
            effective_size = rows.effective_size(&weights);
            obstacle =
                obstacle.or_else(|| overlap::obstacle(treatment, arm, &followers, &stages[stage], effective_size));
            calibrate(&mut weights, treatment, arm, &stages[stage]);
            target = Target { eligible: weights.clone(), among: None };
            stages.push(weights);
        }
        Ok(Self { stages, effective_size, followers, obstacle })
    }

    pub fn last(&self) -> &[f64] {
        &self.stages[self.stages.len() - 1]
    }
}

fn inverse_propensity(arm: &Arm, target: &Target) -> Vec<f64> {
    let most = 1.0 / least_score(mean(&arm.members), arm.members.len());
    let weight = |(row, eligible): (usize, &f64)| {
        let odds = target.among.map_or(1.0, |among| among.scores[row]) / arm.scores[row].max(f64::MIN_POSITIVE);
        eligible * arm.members[row] * arm.density_ratios.as_ref().map_or(odds.min(most), |ratios| ratios[row])
    };
    normalised(target.eligible.iter().enumerate().map(weight).collect())
}

/// Calibration (Deville and Särndal, 1992). The weights are moved until they give the cause the mean that the action
/// does, so that the estimate is exact for a line. For a dose that is local linear smoothing. Where subjects are compared
/// with themselves, each also gets the weight that it has in the target, so that whatever is fixed for it cancels.
fn calibrate(weights: &mut [f64], treatment: &Treatment, arm: &Arm, target: &[f64]) {
    let rows = treatment.sample.rows;
    let is_indicator = !treatment.is_dose() && arm.density_ratios.is_none();
    let changed = (!is_indicator).then(|| treatment.values().changed_line(arm.action));
    let line = if is_indicator { &arm.members } else { &treatment.values().line };
    let goal = changed.map_or(1.0, |changed| dot(target, &changed));

    let direction: Vec<f64> = if treatment.within.is_some() {
        let of_unit = rows.unit_means(target);
        let own = rows.unit_means(weights);
        add_scaled(weights, -1.0, &own);
        add_scaled(weights, 1.0, &of_unit);
        let centres = rows.unit_means(line);
        (0..rows.len()).map(|row| of_unit[row].abs() * (line[row] - centres[row])).collect()
    } else {
        let sizes = normalised(weights.iter().map(|weight| weight.abs()).collect());
        let centre = dot(&sizes, line);
        sizes.iter().zip(line).map(|(size, value)| size * (value - centre)).collect()
    };
    let leverage = dot(&direction, line);
    if leverage > f64::EPSILON.sqrt() {
        add_scaled(weights, (goal - dot(weights, line)) / leverage, &direction);
    }
}

fn normalised(mut weights: Vec<f64>) -> Vec<f64> {
    let sum: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight = if sum > 0.0 { *weight / sum } else { 0.0 });
    weights
}
