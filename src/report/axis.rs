//! An axis of a plot: where values lie on it, and its ticks.

use crate::numeric::stats::{quantile, range, sorted};

/// An axis of numbers takes the widest round step that gives it this many ticks. That never gives more than the most.
const LEAST_TICKS: f64 = 3.0;
const MOST_TICKS: u8 = 8;
/// The characters that fit side by side under a plot.
const MOST_CHARACTERS: usize = 30;

#[derive(Default)]
pub(super) struct Axis {
    low: f64,
    high: f64,
    /// The pixels at which those two lie.
    pub ends: (f64, f64),
    /// Each tick's pixel and text.
    pub ticks: Vec<(f64, String)>,
}

impl Axis {
    /// An axis that holds this range, with round ticks.
    pub fn of_numbers(range: (f64, f64), ends: (f64, f64)) -> Self {
        Self::with_least_step(range, ends, 0.0)
    }

    /// The same, with no tick between two whole numbers.
    pub fn of_whole_numbers(range: (f64, f64), ends: (f64, f64)) -> Self {
        Self::with_least_step(range, ends, 1.0)
    }

    fn with_least_step((low, high): (f64, f64), ends: (f64, f64), least_step: f64) -> Self {
        // A range of one value gets room around it, and halves keep the span finite.
        let room = if low < high {
            0.0
        } else if high == 0.0 {
            1.0
        } else {
            high.abs() / 10.0
        };
        let (low, high) = ((low - room).max(f64::MIN), (high + room).min(f64::MAX));
        let reach = (high / 2.0 - low / 2.0).max(high.abs() * 1e-13).max(1e-300);
        let (wide_low, wide_high) = ((low - 0.08 * reach).max(f64::MIN), (high + 0.08 * reach).min(f64::MAX));
        let mut axis = Self { low: wide_low, high: wide_high, ends, ticks: Vec::new() };
        let unit = 10f64.powf((reach / 2.0).log10().floor());
        let ticks = |step: f64| (wide_high / step).floor() - (wide_low / step).ceil() + 1.0;
        let step = [10.0, 5.0, 2.0]
            .map(|times| times * unit)
            .into_iter()
            .find(|&step| ticks(step) >= LEAST_TICKS)
            .unwrap_or(unit)
            .max(least_step);
        for value in (0..MOST_TICKS)
            .map(|k| ((wide_low / step).ceil() + f64::from(k)) * step)
            .filter(|&value| value <= wide_high)
        {
            axis.ticks.push((axis.place(value), tick_text(value + 0.0, step)));
        }
        // Long texts would run into each other.
        if axis.ticks.iter().any(|(_, text)| text.len() * axis.ticks.len() > MOST_CHARACTERS) && ends.0 < ends.1 {
            axis.ticks = axis.ticks.into_iter().step_by(2).collect();
        }
        axis
    }

    /// An axis with a place for each label, from 0 on.
    pub fn of_labels(labels: Vec<String>, ends: (f64, f64)) -> Self {
        let mut axis = Self { low: -0.5, high: labels.len() as f64 - 0.5, ends, ticks: Vec::new() };
        axis.ticks = labels.into_iter().enumerate().map(|(k, label)| (axis.place(k as f64), label)).collect();
        axis
    }

    /// The pixel of a value, to a tenth.
    pub fn place(&self, value: f64) -> f64 {
        let share = (value.clamp(self.low, self.high) / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0);
        (10.0 * (self.ends.0 + share * (self.ends.1 - self.ends.0))).round() / 10.0
    }
}

/// A value with as many digits as tell it from the next tick.
fn tick_text(value: f64, step: f64) -> String {
    let decimals = -step.log10().floor();
    match value.abs() {
        0.0 => "0".to_owned(),
        size if (1e-4..1e7).contains(&size) => format!("{value:.*}", decimals.clamp(0.0, 15.0) as usize),
        size => format!("{value:.*e}", (size.log10().floor() + decimals).clamp(0.0, 15.0) as usize),
    }
}

/// The range of the values, less any that would squeeze the rest into a corner.
pub(super) fn bulk(values: Vec<f64>) -> (f64, f64) {
    let (whole, values) = (range(&values), sorted(values));
    let (low, high) = (quantile(&values, 0.01), quantile(&values, 0.99));
    let reach = high / 2.0 - low / 2.0;
    let inside: Vec<f64> = values.into_iter().filter(|&value| low - reach <= value && value <= high + reach).collect();
    if low < high && !inside.is_empty() { range(&inside) } else { whole }
}
