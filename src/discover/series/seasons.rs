//! Seasons that the calendar does not name, as sharp peaks of the periodogram.

use std::f64::consts::LN_2;

use super::baseline::{ERROR_RATE, RIDGE};
use crate::data::Timeline;
use crate::numeric::spectrum::{periodogram, power_at};
use crate::numeric::stats::{least_by, mean, median};

/// What repeats less often than this is left to the trend.
pub(super) const LEAST_CYCLES: usize = 3;
/// A season stands out against so many independent frequencies on each side, and against the nearest few.
const NEIGHBOURS: usize = 16;
const SKIRT: usize = 3;
/// The periodogram is this many times as fine as independent frequencies are.
const FINENESS: usize = 4;
/// If the steps outnumber the rows by more than this, too many are skipped for a periodogram.
const MOST_STEPS_PER_ROW: usize = 8;

/// The frequency that stands highest above its neighbours, with that ratio, if noise cannot explain it.
pub(super) fn sharpest_peak(timeline: &Timeline, residuals: &[f64], tests: usize) -> Option<(f64, f64)> {
    let span = timeline.span();
    if span < 2 * NEIGHBOURS || span > MOST_STEPS_PER_ROW * residuals.len() {
        return None;
    }
    let mut sums = vec![0.0; span];
    for (&step, residual) in timeline.steps.iter().zip(residuals).filter(|(_, residual)| !residual.is_nan()) {
        sums[step] += residual;
    }
    let size = (FINENESS * span).next_power_of_two();
    let (powers, spacing) = (periodogram(&sums, size), size.div_ceil(span));
    // A power has an exponential law, whose median is log 2 times its mean.
    let background = |k: usize, side: isize| {
        let places = (2..2 + NEIGHBOURS).filter_map(|far| k.checked_add_signed(side * (far * spacing) as isize));
        let near: Vec<f64> = places.filter_map(|place| powers.get(place).copied()).collect();
        if near.is_empty() { 0.0 } else { median(near) / LN_2 }
    };
    // A swing that keeps no strict time, as a chaotic one, also fills the nearest frequencies.
    let skirt = |k: usize| {
        let places = (2..=SKIRT).flat_map(|far| [k.checked_sub(far * spacing), Some(k + far * spacing)]);
        mean(&places.filter_map(|place| powers.get(place?).copied()).collect::<Vec<_>>())
    };
    let least = RIDGE * (residuals.len() as f64).powi(2);
    let is_peak = |&k: &usize| powers[k] > powers[k - 1] && powers.get(k + 1).is_none_or(|&next| powers[k] >= next);
    let peaks = (LEAST_CYCLES * size / span..powers.len()).filter(is_peak);
    let ratios = peaks.map(|k| (powers[k] / background(k, -1).max(background(k, 1)).max(skirt(k)).max(least), k));
    let (ratio, k) = least_by(ratios, |peak| -peak.0)?;
    // The background is itself uncertain, which makes the ratio's law that of F with 2 and these degrees of freedom.
    let freedom = 2.0 * NEIGHBOURS as f64;
    let critical = freedom / 2.0 * (((tests * span) as f64 / ERROR_RATE).powf(2.0 / freedom) - 1.0);
    (ratio > critical).then(|| (ratio, summit(&sums, k as f64 / size as f64, 1.0 / size as f64)))
}

/// The frequency of greatest power within `reach` of another, by halving.
fn summit(values: &[f64], mut frequency: f64, mut reach: f64) -> f64 {
    const HALVINGS: usize = 10;
    for _ in 0..HALVINGS {
        reach /= 2.0;
        let near = [frequency - reach, frequency + reach].into_iter().filter(|&other| other <= 0.5);
        frequency = least_by(near.chain([frequency]), |&other| -power_at(values, other)).unwrap_or(frequency);
    }
    frequency
}
