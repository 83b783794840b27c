//! An axis of a plot: where values lie on it, and its ticks.

use crate::numeric::stats::{quantile, range, sorted};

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
    pub fn of_numbers((low, high): (f64, f64), ends: (f64, f64)) -> Self {
        // Halves keep the span finite, and a range of one value gets room around it.
        let reach = (high / 2.0 - low / 2.0).max(high.abs() * 1e-13).max(1e-300);
        let (wide_low, wide_high) = ((low - 0.08 * reach).max(f64::MIN), (high + 0.08 * reach).min(f64::MAX));
        let mut axis = Self { low: wide_low, high: wide_high, ends, ticks: Vec::new() };
        let unit = 10f64.powf((reach / 2.0).log10().floor());
        let step = [1.0, 2.0, 5.0, 10.0]
            .into_iter()
            .map(|times| times * unit)
            .find(|&step| step >= reach / 2.0)
            .unwrap_or(unit);
        for value in
            (0..6).map(|k| ((wide_low / step).ceil() + f64::from(k)) * step).filter(|&value| value <= wide_high)
        {
            axis.ticks.push((axis.place(value), tick_text(value + 0.0, step)));
        }
        // Long texts would run into each other.
        if axis.ticks.iter().any(|(_, text)| text.len() > 7) && ends.0 < ends.1 {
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
