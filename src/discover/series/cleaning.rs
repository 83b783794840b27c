//! Each series with its baseline taken out, and the rows that are odd in several of them.

use super::baseline::{Baseline, less};
use crate::data::{DataTable, Frame, Kind, Timeline, observed};
use crate::error::Result;
use crate::features::Ties;
use crate::model::Removed;
use crate::numeric::parallel;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::special::{chi_squared_tail, normal_quantile};
use crate::numeric::stats::{Scale, mean, mean_square, median};

/// So many of the commonest categories get a baseline.
const MOST_BASELINES: usize = 3;
/// An innovation is odd beyond so many robust standard deviations. A row is if so many series are odd there that, were
/// they independent, only this share of the rows would have as many.
const ODD: f64 = 3.5;
const ODD_ROWS: f64 = 0.02;

pub(super) struct Cleaned {
    /// Only the series. Categories and counts would not stay what they are, so they keep their cells.
    pub series: DataTable,
    /// For each variable that keeps its cells, what would have been taken out.
    pub baselines: Vec<Vec<Vec<f64>>>,
    pub removed: Removed,
    /// For each row, whether a level shifts there, or several series are odd.
    pub is_odd: Vec<bool>,
    /// The share of the degrees of freedom that the terms over time leave.
    pub weight: f64,
}

/// A series as numbers in standard units, with NaN for a missing value.
struct Signal {
    /// Its values, their logarithms, or whether it has each of its commonest categories.
    parts: Vec<Vec<f64>>,
    /// If it has many values, what takes them back to its units, and whether by way of logarithms.
    scale: Option<(Scale, bool)>,
}

impl Cleaned {
    pub fn new(frame: &Frame, timeline: &Timeline, lags: usize, keeps_odd_rows: bool) -> Result<Self> {
        let baseline = Baseline::new(timeline);
        let signals = parallel::map(0..frame.width(), |v| Signal::new(frame, v, timeline, &baseline));
        let baseline =
            baseline.extended(&signals.iter().flat_map(|signal| signal.parts.clone()).collect::<Vec<_>>(), lags);
        let many_valued = signals.iter().filter(|signal| signal.scale.is_some());
        let mut is_odd = vec![false; frame.height()];
        if !keeps_odd_rows && !baseline.has_shocks() {
            is_odd = odd_rows(
                &parallel::map(many_valued, |signal| innovations(timeline, &baseline.residuals(&signal.parts[0]))),
                frame.height(),
            );
        }
        let is_divided = |&v: &usize| signals[v].scale.is_some_and(|(_, in_logs)| in_logs);
        let removed = Removed {
            odd_rows: is_odd.iter().filter(|&&is_odd| is_odd).count(),
            divided: frame.variables().into_iter().filter(is_divided).map(|v| frame.name(v).to_owned()).collect(),
            ..baseline.removed()
        };
        is_odd.iter_mut().zip(&timeline.steps).for_each(|(is_odd, step)| *is_odd |= baseline.shifts.contains(step));

        let cleaned = parallel::map(signals.iter().enumerate(), |(v, Signal { parts, scale })| match *scale {
            Some((scale, in_logs)) => {
                let restored =
                    |value: f64| if in_logs { scale.restore(value).exp().min(f64::MAX) } else { scale.restore(value) };
                let residuals = without_levels(timeline, &less(&parts[0], &baseline.over_time(&parts[0])));
                (
                    residuals.into_iter().map(|value| if value.is_nan() { value } else { restored(value) }).collect(),
                    Vec::new(),
                )
            }
            None => (frame.recorded(v), parts.iter().map(|part| baseline.fitted(part)).collect()),
        });
        let (cells, baselines) = cleaned.into_iter().unzip();
        let mut series = frame.to_table(cells)?;
        series.source = frame.table().source.clone();
        let weight = 1.0 - baseline.degrees_of_freedom() as f64 / frame.height() as f64;
        Ok(Self { series, baselines, removed, is_odd, weight })
    }
}

impl Signal {
    fn new(frame: &Frame, v: usize, timeline: &Timeline, baseline: &Baseline) -> Self {
        let values = frame.raw(v);
        if let Some(classes) = frame.classes(v) {
            let indicator = |class: usize| {
                values.iter().map(|&own| if own.is_nan() { own } else { f64::from(own == class as f64) }).collect()
            };
            let parts = (0..classes.len().min(MOST_BASELINES)).map(|class| standardised(indicator(class)).0);
            return Self { parts: parts.collect(), scale: None };
        }
        let (plain, scale) = standardised(values.to_vec());
        if frame.levels(v).kind != Kind::Number || Ties::are_many(&observed(&plain)) {
            return Self { parts: vec![plain], scale: None };
        }
        // A positive series whose baseline is most of it moves by percentages, if its logarithm's innovations are the
        // likelier by the BIC's margin.
        if values.iter().all(|value| value.is_nan() || *value > 0.0) {
            let (logs, of_logs) = standardised(values.iter().map(|value| value.ln()).collect());
            let spread =
                |values: &[f64]| mean_square(&observed(&innovations(timeline, &baseline.residuals(values)))).ln();
            let jacobian = 2.0 * (of_logs.deviation.ln() + of_logs.mean - scale.deviation.ln());
            let rows = observed(&values).len() as f64;
            let is_mostly_baseline = mean_square(&observed(&baseline.residuals(&logs))) < 0.5;
            if is_mostly_baseline && rows * (spread(&plain) - spread(&logs) - jacobian) > rows.ln() {
                return Self { parts: vec![logs], scale: Some((of_logs, true)) };
            }
        }
        Self { parts: vec![plain], scale: Some((scale, false)) }
    }
}

pub(super) fn standardised(mut values: Vec<f64>) -> (Vec<f64>, Scale) {
    let scale = Scale::of(&observed(&values));
    values.iter_mut().filter(|value| !value.is_nan()).for_each(|value| *value = scale.standardise(*value));
    (values, scale)
}

/// What a centred series' last value leaves of each. It is NaN where either is missing.
pub(super) fn innovations(timeline: &Timeline, values: &[f64]) -> Vec<f64> {
    let last: Vec<f64> =
        (0..values.len()).map(|row| timeline.shifted(row, -1).map_or(f64::NAN, |last| values[last])).collect();
    let pairs = || values.iter().zip(&last).filter(|(value, last)| !(*value + *last).is_nan());
    let memory = pairs().map(|(value, last)| value * last).sum::<f64>()
        / pairs().map(|(_, last)| last * last).sum::<f64>().max(f64::MIN_POSITIVE);
    let mut innovations = values.to_vec();
    add_scaled(&mut innovations, -memory, &last);
    innovations
}

/// A holiday or an outage moves several series at once, and none of them is the cause of the others.
fn odd_rows(innovations: &[Vec<f64>], rows: usize) -> Vec<bool> {
    let mut counts = vec![0.0; rows];
    for own in innovations.iter().filter(|own| own.iter().any(|value| !value.is_nan())) {
        let centre = median(observed(own).into_owned());
        let spread = median(observed(own).iter().map(|value| (value - centre).abs()).collect()) / normal_quantile(0.75);
        counts
            .iter_mut()
            .zip(own)
            .for_each(|(count, value)| *count += f64::from((value - centre).abs() > ODD * spread));
    }
    let expected = mean(&counts);
    // The upper tail of a Poisson count is the lower tail of a chi-squared.
    counts.iter().map(|&count| count > 1.0 && 1.0 - chi_squared_tail(2.0 * expected, 2.0 * count) < ODD_ROWS).collect()
}

/// A series less the best linear predictor of each run's level. A short run's mean is mostly its own noise, and taking all
/// of that out would blur the curves along which the series acts. The levels' share of the means' variance is the
/// covariance of each run's first quarter with its last.
fn without_levels(timeline: &Timeline, values: &[f64]) -> Vec<f64> {
    let mut runs = vec![Vec::new(); timeline.run_count];
    for row in (0..values.len()).filter(|&row| !values[row].is_nan()) {
        runs[timeline.runs[row]].push((timeline.steps[row], values[row]));
    }
    let centre = mean(&observed(values));
    let [mut starts, mut ends, mut means] = [const { Vec::new() }; 3];
    for run in runs.iter_mut().filter(|run| run.len() > 1) {
        run.sort_by_key(|point| point.0);
        let run: Vec<f64> = run.iter().map(|point| point.1 - centre).collect();
        let quarter = run.len().div_ceil(4);
        starts.push(mean(&run[..quarter]));
        ends.push(mean(&run[run.len() - quarter..]));
        means.push(mean(&run));
    }
    let share = (dot(&starts, &ends) / dot(&means, &means).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
    let levels = timeline.run_means(values);
    values.iter().zip(levels).map(|(value, level)| value - centre - share * (level - centre)).collect()
}
