//! What series owe to time itself: each run's own level, a trend, and seasons.
//!
//! Whatever one series shows is taken from all. Their effects on each other are then as they were (Frisch and Waugh, 1933).

use std::f64::consts::{LN_2, PI, TAU};

use nalgebra::DMatrix;

use crate::data::Timeline;
use crate::model::Removed;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{column, gram};
use crate::numeric::parallel;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::special::{critical_value, normal_quantile};
use crate::numeric::spectrum::{periodogram, power_at};
use crate::numeric::stats::{Scale, least_by, mean, median, picked};

/// The probability that series with no levels, no trend or no season are taken to have one. That would do little harm.
const ERROR_RATE: f64 = 0.01;
/// A trend is a line and at most this many half waves, with this many rows for each.
const MOST_TREND_TERMS: usize = 16;
const ROWS_PER_TERM: usize = 50;
/// The waves that make up the seasons. A day of hours has 12.
const MOST_WAVES: usize = 24;
/// What repeats less often than this is left to the trend.
const LEAST_CYCLES: usize = 3;
/// A season stands out against this many independent frequencies on each side, and against the nearest few.
const NEIGHBOURS: usize = 16;
const SKIRT: usize = 3;
/// The periodogram is this many times as fine as independent frequencies are.
const FINENESS: usize = 4;
/// If the steps outnumber the rows by more than this, too many are skipped for a periodogram.
const MOST_STEPS_PER_ROW: usize = 8;
/// What a term leaves of the others is held above this, for each row.
const RIDGE: f64 = 1e-9;

pub(super) struct Baseline<'a> {
    timeline: &'a Timeline,
    has_levels: bool,
    trend_terms: usize,
    /// In cycles for each step.
    frequencies: Vec<f64>,
    /// In each row.
    terms: Vec<Vec<f64>>,
}

impl<'a> Baseline<'a> {
    /// From series in standard units, with NaN for a missing value.
    pub fn find(timeline: &'a Timeline, series: &[Vec<f64>], lags: usize) -> Self {
        let most_terms = MOST_TREND_TERMS.min(timeline.steps.len() / ROWS_PER_TERM).max(1).min(timeline.span() - 1);
        let mut baseline = Self::new(timeline, has_levels(timeline, series), 1, Vec::new());
        while baseline.frequencies.len() < MOST_WAVES {
            let peaks = parallel::map(series, |values| baseline.sharpest_peak(values, series.len()));
            let Some((_, frequency)) = least_by(peaks.into_iter().flatten(), |peak| -peak.0) else { break };
            baseline = Self::new(timeline, baseline.has_levels, 1, [baseline.frequencies, vec![frequency]].concat());
        }
        let widest = Self::new(timeline, baseline.has_levels, most_terms, baseline.frequencies);
        let wanted = parallel::map(series, |values| widest.trend_terms_of(values, lags, series.len()));
        Self::new(timeline, widest.has_levels, wanted.into_iter().max().unwrap_or(0), widest.frequencies)
    }

    fn new(timeline: &'a Timeline, has_levels: bool, trend_terms: usize, frequencies: Vec<f64>) -> Self {
        let over_time = |term: &dyn Fn(f64) -> f64| timeline.steps.iter().map(|&step| term(step as f64)).collect();
        let (span, mut terms): (f64, Vec<Vec<f64>>) = (timeline.span() as f64, vec![over_time(&|_| 1.0)]);
        for frequency in &frequencies {
            terms.push(over_time(&|step| (TAU * frequency * step).cos()));
            terms.push(over_time(&|step| (TAU * frequency * step).sin()));
        }
        for k in 0..trend_terms {
            // The first half wave is nearly a line, so the line stands in for it.
            let half_wave = |step: f64| (PI * (k + 1) as f64 * (step + 0.5) / span).cos();
            terms.push(over_time(&|step| if k == 0 { 2.0 * step / span - 1.0 } else { half_wave(step) }));
        }
        let mut baseline = Self { timeline, has_levels, trend_terms, frequencies, terms: Vec::new() };
        baseline.terms = terms.iter().map(|term| baseline.within_runs(term)).collect();
        baseline
    }

    pub fn removed(&self) -> Removed {
        let mut periods: Vec<f64> =
            self.frequencies.iter().map(|frequency| (10.0 / frequency).round() / 10.0).collect();
        periods.sort_by(|a, b| b.total_cmp(a));
        periods.dedup();
        Removed { levels: self.has_levels, trend: self.trend_terms > 0, periods }
    }

    fn within_runs(&self, values: &[f64]) -> Vec<f64> {
        let mut within = values.to_vec();
        if self.has_levels {
            add_scaled(&mut within, -1.0, &self.timeline.run_means(values));
        }
        within
    }

    /// A series less its baseline, with its missing values.
    pub fn residuals(&self, values: &[f64]) -> Vec<f64> {
        values.iter().zip(self.fitted(values)).map(|(value, fitted)| value - fitted).collect()
    }

    /// A series' baseline, in every row.
    pub fn fitted(&self, values: &[f64]) -> Vec<f64> {
        let rows: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
        let within = self.within_runs(values);
        let (factor, mut weights, _) =
            normal_equations(self.terms.iter().chain([&within]).map(|term| picked(term, &rows)).collect());
        factor.solve(&mut weights);
        let mut fitted = if self.has_levels { self.timeline.run_means(values) } else { vec![0.0; values.len()] };
        self.terms.iter().zip(weights).for_each(|(term, weight)| add_scaled(&mut fitted, weight, term));
        fitted
    }

    /// The terms of the trend that pay for themselves, beside the series' own past.
    fn trend_terms_of(&self, values: &[f64], lags: usize, tests: usize) -> usize {
        let within = self.within_runs(values);
        let past =
            |row: usize, lag: usize| self.timeline.shifted(row, -(lag as isize)).map_or(f64::NAN, |row| within[row]);
        let rows: Vec<usize> =
            (0..values.len()).filter(|&row| !within[row].is_nan() && !past(row, 1).is_nan()).collect();
        let lagged =
            |lag: usize| rows.iter().map(|&row| past(row, lag)).map(|x| if x.is_nan() { 0.0 } else { x }).collect();
        let mut columns: Vec<Vec<f64>> = (1..=lags).map(lagged).collect();
        columns.extend(self.terms.iter().chain([&within]).map(|term| picked(term, &rows)));
        let (factor, mut parts, total) = normal_equations(columns);
        factor.whiten(&mut parts);
        let (others, n) = (parts.len() - self.trend_terms, rows.len() as f64);
        let cost = |&count: &usize| {
            let left = (total - dot(&parts[..others + count], &parts[..others + count])).max(RIDGE * n);
            // The other series are not in this fit, and their slow parts pass for a trend, so a term pays the BIC's charge twice.
            let charge = critical_value(ERROR_RATE, tests as f64) + 2.0 * (count as f64 - 1.0) * n.ln();
            n * left.ln() + if count > 0 { charge } else { 0.0 }
        };
        least_by(0..=self.trend_terms, cost).unwrap_or(0)
    }

    /// The frequency that stands highest above its neighbours, with that ratio, if chance cannot explain it.
    fn sharpest_peak(&self, values: &[f64], tests: usize) -> Option<(f64, f64)> {
        let (span, residuals) = (self.timeline.span(), self.residuals(values));
        if span < 2 * NEIGHBOURS || span > MOST_STEPS_PER_ROW * values.len() {
            return None;
        }
        let mut sums = vec![0.0; span];
        for (&step, residual) in self.timeline.steps.iter().zip(residuals).filter(|(_, residual)| !residual.is_nan()) {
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
        let least = RIDGE * (values.len() as f64).powi(2);
        let is_peak = |&k: &usize| powers[k] > powers[k - 1] && powers.get(k + 1).is_none_or(|&next| powers[k] >= next);
        let peaks = (LEAST_CYCLES * size / span..powers.len()).filter(is_peak);
        let ratios = peaks.map(|k| (powers[k] / background(k, -1).max(background(k, 1)).max(skirt(k)).max(least), k));
        let (ratio, k) = least_by(ratios, |peak| -peak.0)?;
        // The background is itself uncertain, which makes the ratio's law that of F with 2 and these degrees of freedom.
        let freedom = 2.0 * NEIGHBOURS as f64;
        let critical = freedom / 2.0 * (((tests * span) as f64 / ERROR_RATE).powf(2.0 / freedom) - 1.0);
        (ratio > critical).then(|| (ratio, summit(&sums, k as f64 / size as f64, 1.0 / size as f64)))
    }
}

/// The factored cross-products of all columns but the last, theirs with the last, and its own.
fn normal_equations(columns: Vec<Vec<f64>>) -> (Cholesky, Vec<f64>, f64) {
    let (size, rows) = (columns.len() - 1, columns[0].len());
    let (products, ridge) = (gram(&DMatrix::from_vec(rows, size + 1, columns.concat())), RIDGE * rows.max(1) as f64);
    let factor = Cholesky::with_ridge(products.view((0, 0), (size, size)).into(), ridge);
    (factor, (0..size).map(|j| column(&products, j)[size]).collect(), products[(size, size)])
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

/// Taking out a run's mean biases an effect by about 1 over its steps (Nickell, 1981). It is done where that is lost in
/// the noise, and in shorter runs only if the two ends of a run are more alike than a fading memory would leave them.
fn has_levels(timeline: &Timeline, series: &[Vec<f64>]) -> bool {
    let length = timeline.steps.len() / timeline.run_count;
    if timeline.run_count <= length {
        return timeline.run_count > 1;
    }
    // A memory that fades has c(2k) c(0) = c(k)², where c is the covariance at a lag. A level makes the first greater.
    let (near, mut excess, mut influences) = ((length - 1) / 2, 0.0, vec![0.0; timeline.run_count]);
    for values in series {
        let products = |lag: usize| {
            let later = |row: usize| timeline.shifted(row, lag as isize).map_or(f64::NAN, |later| values[later]);
            let of_rows: Vec<f64> = (0..values.len()).map(|row| values[row] * later(row)).collect();
            let mut of_runs = vec![0.0; timeline.run_count];
            timeline.runs.iter().zip(timeline.run_means(&of_rows)).for_each(|(&run, mean)| of_runs[run] = mean);
            of_runs
        };
        let by_run = [0, near, 2 * near].map(products);
        let [none, half, whole] = by_run.each_ref().map(|products| mean(products));
        excess += whole * none - half * half;
        for (products, slope) in by_run.iter().zip([whole, -2.0 * half, none]) {
            add_scaled(&mut influences, slope, products);
        }
    }
    excess > normal_quantile(1.0 - ERROR_RATE) * Scale::of(&influences).deviation / (timeline.run_count as f64).sqrt()
}
