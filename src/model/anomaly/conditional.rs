//! What a mechanism expects in some rows, and how far a value lies from that.

use std::ops::Range;

use super::past::Past;
use crate::error::Result;
use crate::model::{Given, Mechanism};
use crate::numeric::special::normal_quantile;
use crate::numeric::stats::{Scale, picked};

/// No value counts as further outside the data than this many standard deviations, which keeps squares finite.
pub(super) const FARTHEST: f64 = 1e6;
/// Past the data, a parent's effect may stop, or go on at up to this many times the slope that it ended with.
const STEEPEST: f64 = 2.0;
/// No mechanism is taken to be right to within less than this share of its variable's standard deviation. What an
/// exact formula leaves is the error of its splines, and no noise.
const RESOLUTION: f64 = 0.01;

/// A fitted effect may be wrong by this share of how far the parents have moved what is expected. In a series, most of that
/// is its own memory, which is known better.
const MISFIT: f64 = 0.1;
const MISFIT_OF_MEMORY: f64 = 0.02;

/// The least and the greatest that a mean or a probability could be.
pub(super) type Bounds = [f64; 2];

/// One variable in one row.
#[derive(Clone, Copy)]
pub(super) struct Deviation {
    /// The noise as a z-score, less what parents outside the data could explain. Unordered categories have no sign.
    pub z: f64,
    /// What `z` is in the variable's own units.
    pub residual: f64,
    /// The standard deviation of that over the draws of parents that are missing.
    pub doubt: f64,
}

/// One variable's law in some rows. A row whose missing values are imputed stands several times, once for each draw.
pub(super) struct Conditional<'a> {
    pub mechanism: &'a Mechanism,
    pub given: Given<'a>,
    /// For each draw in which a parent lies outside the data, or that an exact product gives, the bounds of each of its
    /// centres. It is empty if there is none.
    bounds: Vec<Vec<Bounds>>,
    /// The places of the parents that are its own past. A lasting fault takes those outside the data, so they excuse nothing.
    own_past: Vec<usize>,
}

impl<'a> Conditional<'a> {
    pub fn new(mechanism: &'a Mechanism, parents: &[impl AsRef<[f64]>], draws: usize, pasts: &[Past]) -> Result<Self> {
        let is_own_past = |&k: &usize| {
            pasts.iter().any(|past| past.series == mechanism.child && past.variable == mechanism.causes[k])
        };
        let own_past = (0..parents.len()).filter(is_own_past).collect();
        let mut law = Self { mechanism, given: mechanism.given(parents, draws)?, bounds: Vec::new(), own_past };
        let has_outlying_parent =
            |&draw: &usize| (0..parents.len()).any(|k| law.is_outlying(k, parents[k].as_ref()[draw]));
        let outlying: Vec<usize> = (0..draws).filter(has_outlying_parent).collect();
        if !outlying.is_empty() {
            let values: Vec<Vec<f64>> = parents.iter().map(|values| picked(values.as_ref(), &outlying)).collect();
            let bounds = law.bounds_past_the_data(&values)?;
            law.bounds.resize(draws, Vec::new());
            outlying.into_iter().zip(bounds).for_each(|(draw, bounds)| law.bounds[draw] = bounds);
        }
        if let Some(product) = mechanism.summary.product.as_ref().filter(|_| !law.has_classes()) {
            law.bounds.resize(draws, Vec::new());
            let margin = RESOLUTION * mechanism.summary.own.deviation;
            for (draw, bounds) in law.bounds.iter_mut().enumerate() {
                if let Some(value) = product.at(parents.iter().map(|values| values.as_ref()[draw])) {
                    *bounds = vec![[value - margin, value + margin]];
                }
            }
        }
        Ok(law)
    }

    fn is_outlying(&self, k: usize, value: f64) -> bool {
        let (low, high) = self.mechanism.summary.parents[k].bulk;
        (value < low || value > high)
            && !self.own_past.contains(&k)
            && self.mechanism.schema.classes(self.mechanism.causes[k]).is_none()
    }

    /// A parent excuses its child only as far as its own fitted effect goes. From the edge of the data, that effect may
    /// go on as [`STEEPEST`] says, and may bend by as much as it moved between the median and that edge.
    fn bounds_past_the_data(&self, parents: &[Vec<f64>]) -> Result<Vec<Vec<Bounds>>> {
        let (mechanism, draws) = (self.mechanism, parents[0].len());
        let mut at_edge = parents.to_vec();
        for (k, values) in at_edge.iter_mut().enumerate() {
            let (low, high) = mechanism.summary.parents[k].bulk;
            values
                .iter_mut()
                .filter(|value| self.is_outlying(k, **value))
                .for_each(|value| *value = value.max(low).min(high));
        }
        let law_at_edge = mechanism.given(&at_edge, draws)?;
        let centres: Vec<Vec<f64>> = (0..draws).map(|draw| self.centres_of(&law_at_edge, draw)).collect();
        let mut bounds: Vec<Vec<Bounds>> =
            centres.iter().map(|own| own.iter().map(|&centre| [centre; 2]).collect()).collect();

        for (k, marginal) in mechanism.summary.parents.iter().enumerate() {
            let outlying: Vec<usize> = (0..draws).filter(|&draw| parents[k][draw] != at_edge[k][draw]).collect();
            if outlying.is_empty() {
                continue;
            }
            // Each such draw stands twice: a standard deviation inside the edge, and at the median.
            let mut inside: Vec<Vec<f64>> = at_edge.iter().map(|values| picked(values, &outlying).repeat(2)).collect();
            let (near, middle) = inside[k].split_at_mut(outlying.len());
            near.iter_mut().for_each(|edge| {
                *edge = marginal.median().max(*edge - marginal.deviation).min(*edge + marginal.deviation)
            });
            middle.fill(marginal.median());
            let law_inside = mechanism.given(&inside, 2 * outlying.len())?;
            for (i, &draw) in outlying.iter().enumerate() {
                let distance = marginal.beyond(marginal.bulk, parents[k][draw]).abs();
                let [near, middle] = [i, outlying.len() + i].map(|row| self.centres_of(&law_inside, row));
                for (c, [low, high]) in bounds[draw].iter_mut().enumerate() {
                    let slope = centres[draw][c] - near[c];
                    let bend = slope.abs().max((centres[draw][c] - middle[c]).abs()) * distance.min(1.0);
                    *low += (STEEPEST * slope * distance).min(0.0) - bend;
                    *high += (STEEPEST * slope * distance).max(0.0) + bend;
                }
            }
        }
        Ok(bounds)
    }

    /// What is expected: one typical value, or each class's probability.
    fn centres_of(&self, given: &Given, draw: usize) -> Vec<f64> {
        (0..self.centre_count()).map(|class| self.centre_of(given, draw, class)).collect()
    }

    pub fn centre_count(&self) -> usize {
        self.mechanism.schema.class_count(self.mechanism.child).unwrap_or(1)
    }

    fn centre_of(&self, given: &Given, draw: usize, class: usize) -> f64 {
        match (self.has_classes(), given.has_density()) {
            (true, _) => given.density(draw, class as f64),
            // On a transformed scale, the mean would be an integral.
            (false, true) => given.value(draw, 0.0),
            (false, false) => given.mean(draw),
        }
    }

    /// The share by which its fitted effects may be wrong.
    pub fn misfit(&self) -> f64 {
        if self.own_past.is_empty() { MISFIT } else { MISFIT_OF_MEMORY }
    }

    pub fn has_classes(&self) -> bool {
        self.mechanism.schema.classes(self.mechanism.child).is_some()
    }

    /// A centre in one draw, and how far below and above it the truth could be.
    fn centre(&self, draw: usize, class: usize) -> (f64, Bounds) {
        let (centre, summary) = (self.centre_of(&self.given, draw, class), &self.mechanism.summary);
        let [low, high] = self.bounds.get(draw).and_then(|bounds| bounds.get(class)).copied().unwrap_or([centre; 2]);
        let unresolved = (RESOLUTION - summary.unexplained.sqrt()).max(0.0) * summary.own.deviation;
        (
            centre,
            [
                (low - centre).clamp(f64::MIN, 0.0).min(-unresolved),
                (high - centre).clamp(0.0, f64::MAX).max(unresolved),
            ],
        )
    }

    /// The same, on average over some draws.
    pub fn centre_over(&self, draws: Range<usize>, class: usize) -> (f64, Bounds) {
        let (count, mut centre, mut bounds) = (draws.len() as f64, 0.0, [0.0; 2]);
        for draw in draws {
            let (own, [below, above]) = self.centre(draw, class);
            centre += own / count;
            bounds = [bounds[0] + below / count, bounds[1] + above / count];
        }
        (centre, bounds)
    }

    /// That of a finite cell, over the draws of its row.
    pub fn deviation(&self, draws: Range<usize>, cell: f64) -> Deviation {
        let value = self.mechanism.schema.to_class(self.mechanism.child, cell);
        if self.has_classes() {
            let p_value = over(draws.clone(), |draw| self.mid_p_value(draw, cell)).mean;
            let gain = over(draws, |draw| self.centre(draw, value as usize).1[1]).mean;
            let z = -z_score((p_value + gain / 2.0).min(1.0) / 2.0);
            return Deviation { z, residual: z, doubt: 0.0 };
        }
        let excused = |draw: usize| {
            let (centre, [below, above]) = self.centre(draw, 0);
            (value - (value - centre).max(below).min(above), centre)
        };
        let unexcused_z = self.z(draws.clone(), |_| value);
        let is_excused = draws.clone().any(|draw| self.bounds.get(draw).is_some_and(|own| !own.is_empty()))
            || self.mechanism.summary.unexplained < RESOLUTION * RESOLUTION;
        let z = if is_excused { self.z(draws.clone(), |draw| excused(draw).0) } else { unexcused_z };
        let residual = over(draws, |draw| {
            let (left, centre) = excused(draw);
            left - centre
        });
        Deviation {
            z: if z.abs() < unexcused_z.abs() { z } else { unexcused_z },
            residual: residual.mean,
            doubt: residual.deviation,
        }
    }

    /// The z-score of a value that may differ by draw. What the draws leave in doubt counts as further noise.
    pub fn z(&self, draws: Range<usize>, value: impl Fn(usize) -> f64) -> f64 {
        let noise = over(draws.clone(), |draw| self.given.noise(draw, value(draw)));
        if self.given.has_density() {
            return noise.mean / noise.deviation.hypot(1.0);
        }
        // Past the values that were seen, it goes on as a normal noise would.
        let summary = &self.mechanism.summary;
        let beyond = summary.own.beyond(summary.own.range, self.given.without_offset(draws.start, value(draws.start)));
        let further = beyond.clamp(-FARTHEST, FARTHEST) * summary.unexplained.sqrt().recip().min(FARTHEST);
        z_score(noise.mean) + further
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

/// The normal quantile of a probability, which rounding may have taken to 0 or 1.
fn z_score(below: f64) -> f64 {
    normal_quantile(below.clamp(f64::EPSILON, 1.0 - f64::EPSILON))
}

/// The mean and the standard deviation of a measure over some draws.
fn over(draws: Range<usize>, measure: impl Fn(usize) -> f64) -> Scale {
    let finite = |draw: usize| measure(draw).clamp(f64::MIN, f64::MAX);
    match draws.len() {
        1 => Scale { mean: finite(draws.start), deviation: 0.0 },
        _ => Scale::of(&draws.map(finite).collect::<Vec<_>>()),
    }
}
