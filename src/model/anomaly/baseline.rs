//! One mechanism in the ordinary rows that it was not fitted to, and new values against that.

use std::ops::Range;

use super::conditional::{Conditional, Deviation, FARTHEST};
use super::signal::{Reading, Signal, Sums};
use super::tails::Tails;
use crate::numeric::special::normal_tail;
use crate::numeric::stats::{Scale, mean};

/// A noise counts for at most this many standard deviations in the mean of many rows, so that no one row moves it.
const CLIP: f64 = 4.0;
/// For the same reason, a surprise counts for at most this. It is that of a p-value of three in ten million.
const MOST_SURPRISE: f64 = 15.0;
/// The noise drifts if its level in one half of the rows is this many standard deviations from what the other half
/// expects, and that is as many standard errors.
const DRIFT: f64 = 0.5;
const DRIFT_Z: f64 = 3.5;

/// Some rows that a mechanism was not fitted to, in time order.
pub(super) struct HeldOut<'a> {
    pub law: Conditional<'a>,
    /// Each row that counts, with its cell.
    pub cells: Vec<(usize, f64)>,
}

#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Baseline {
    /// Of the z-scores, and of the residuals over their root mean square.
    tails: [Tails; 2],
    /// The root mean squares of the z-scores and of the residuals.
    noise: f64,
    pub residual: f64,
    pub drifts: bool,
    /// The surprises, and then the noise or each class's residual.
    signals: Vec<Signal>,
}

impl Baseline {
    /// It comes with the surprise of each cell. At least one half has a cell.
    pub fn new(halves: &[HeldOut]) -> (Self, Vec<Vec<f64>>) {
        let of_half =
            |half: &HeldOut| half.cells.iter().map(|&(row, cell)| half.law.deviation(row..row + 1, cell)).collect();
        let deviations: Vec<Vec<Deviation>> = halves.iter().map(of_half).collect();
        let z_scores = |some: &[Deviation]| some.iter().map(|own| own.z.clamp(-FARTHEST, FARTHEST)).collect::<Vec<_>>();
        let all = deviations.concat();
        let is_off = |half: &Vec<Deviation>| {
            let clipped: Vec<f64> = half.iter().map(|own| own.z.clamp(-CLIP, CLIP)).collect();
            // Its own mean and the other half's both have an error.
            !half.is_empty() && mean(&clipped).abs() > DRIFT.max(DRIFT_Z * (2.0 / half.len() as f64).sqrt())
        };
        let residuals: Vec<f64> = all.iter().map(|own| own.residual).collect();
        let residual = root_mean_square(&residuals);
        let residuals = Scale { mean: 0.0, deviation: residual }.standardise_all(&residuals);
        let mut baseline = Self {
            tails: [z_scores(&all), residuals].map(Tails::new),
            noise: root_mean_square(&z_scores(&all)).max(1.0),
            residual,
            drifts: !halves[0].law.has_classes() && deviations.iter().all(is_off),
            signals: Vec::new(),
        };

        // By signal, half and row.
        let mut readings = vec![vec![Vec::new(); halves.len()]; 1 + halves[0].law.centre_count()];
        let mut surprises = vec![Vec::new(); halves.len()];
        for (h, HeldOut { law, cells }) in halves.iter().enumerate() {
            for (&(row, cell), &deviation) in cells.iter().zip(&deviations[h]) {
                let surprise = baseline.surprise(law, deviation);
                baseline.read(law, row..row + 1, cell, surprise, |k, reading| readings[k][h].push(reading));
                surprises[h].push(surprise);
            }
        }
        baseline.signals.push(Signal::of_surprises(&readings[0]));
        baseline.signals.extend(readings[1..].iter().map(|own| Signal::new(own, (halves.len() == 1).then_some(0.0))));
        (baseline, surprises)
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self, centres: usize) -> bool {
        self.tails.iter().all(Tails::is_valid)
            && self.noise >= 1.0
            && self.residual >= 0.0
            && self.signals.len() == 1 + centres
            && self.signals.iter().all(Signal::is_valid)
    }

    /// A z-score over the spread that z-scores had in the ordinary rows.
    fn standardised(&self, z: f64) -> f64 {
        z / self.noise
    }

    /// Minus the logarithm of a p-value.
    pub fn surprise(&self, law: &Conditional, Deviation { z, residual, doubt }: Deviation) -> f64 {
        let of_z = self.tails[0].surprise(z);
        if !law.given.has_density() {
            // Ties can make any other value look far out, so a discrete one must be rare by its own law too.
            return of_z.min(-(2.0 * normal_tail(z.abs())).ln());
        }
        // A transformed scale can make a huge residual look mild. As a second test, that must be e times as rare.
        let residual = Scale { mean: 0.0, deviation: self.residual.hypot(doubt) }.standardise(residual);
        of_z.max(self.tails[1].surprise(residual) - 1.0)
    }

    /// Hands over each signal's reading in one row, with its number. A cell that is NaN has only a surprise.
    pub fn read(
        &self,
        law: &Conditional,
        draws: Range<usize>,
        cell: f64,
        surprise: f64,
        mut take: impl FnMut(usize, Reading),
    ) {
        let size = surprise.min(MOST_SURPRISE);
        take(0, Reading { value: size, bounds: [size; 2], expected: 0.0 });
        if cell.is_nan() {
            return;
        }
        let (mechanism, own) = (law.mechanism, &law.mechanism.summary.own);
        let value = mechanism.schema.to_class(mechanism.child, cell);
        for class in 0..law.centre_count() {
            let (centre, [below, above]) = law.centre_over(draws.clone(), class);
            let in_noises = |mean: f64, value: f64| Scale { mean, deviation: self.residual }.standardise(value);
            let signal = |shift: f64| match (law.has_classes(), law.given.has_density()) {
                (true, _) => f64::from(value == class as f64) - (centre + shift).clamp(0.0, 1.0),
                (false, true) => self.standardised(law.z(draws.clone(), |_| value - shift)).clamp(-CLIP, CLIP),
                // Only the residual of a discrete value has the same mean whatever the parents are.
                (false, false) => {
                    let [value, mean] = [value, centre + shift].map(|x| x.max(own.range.0).min(own.range.1));
                    in_noises(mean, value)
                }
            };
            let exact = signal(0.0);
            let bounds = if below == above { [exact; 2] } else { [signal(above).min(exact), signal(below).max(exact)] };
            let expected =
                if law.has_classes() { centre } else { in_noises(0.0, centre.max(own.range.0).min(own.range.1)) };
            take(1 + class, Reading { value: exact, bounds, expected: law.misfit() * expected });
        }
    }

    /// The surprise of some rows as a set, by Bonferroni's correction over its signals.
    pub fn test(&self, sums: &[Sums], rows: usize) -> f64 {
        let (rows, mut least) = (rows.max(1) as f64, 1.0_f64);
        for (k, (signal, sums)) in self.signals.iter().zip(sums).enumerate() {
            let p_value = match k {
                0 => signal.p_value(signal.shift(sums, rows).max(0.0), rows, 0.0),
                _ => 2.0 * signal.p_value(signal.shift(sums, rows), rows, Signal::variance_in(sums, rows)),
            };
            least = least.min(p_value * self.signals.len() as f64);
        }
        -least.max(f64::MIN_POSITIVE).ln()
    }
}

fn root_mean_square(values: &[f64]) -> f64 {
    let Scale { mean, deviation } = Scale::of(values);
    mean.hypot(deviation).min(f64::MAX)
}
