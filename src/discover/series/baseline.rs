//! What series owe to time itself: each run's own level, and either each period's shock or else a trend, seasons and
//! shifts of level.
//!
//! Levels, shocks, a line and the calendar's own cycle are always taken out. Further terms that one series shows are
//! taken from all, so that their effects on each other are as they were (Frisch and Waugh, 1933).

use std::f64::consts::{PI, TAU};

use nalgebra::DMatrix;

use super::seasons::{LEAST_CYCLES, sharpest_peak};
use crate::data::{Timeline, group_means, period_effects};
use crate::model::Removed;
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{column, gram};
use crate::numeric::parallel;
use crate::numeric::ridge::plane;
use crate::numeric::simd::{add_scaled, dot};
use crate::numeric::special::critical_value;
use crate::numeric::stats::{least_by, picked};

/// The probability that series are given a wave or a shift that they do not have. That would do little harm.
pub(super) const ERROR_RATE: f64 = 0.01;
/// With so many runs at each step, on average, each step gets its own shock. Without a time, runs share no steps.
const LEAST_RUNS: usize = 3;
/// A trend is a line and at most so many half waves, with so many rows for each but the first few.
const MOST_TREND_TERMS: usize = 16;
const FIRST_TREND_TERMS: usize = 3;
const ROWS_PER_TERM: usize = 50;
/// The waves that make up the seasons. A day of hours has 12.
const MOST_WAVES: usize = 24;
/// The most shifts of level, and the fewest steps between two. A shorter spell is a run of odd rows.
const MOST_SHIFTS: usize = 8;
const LEAST_SPELL: usize = 10;
/// The share of a series' innovations that a shift must explain. Two lesser ones make less than the weakest edge.
const LEAST_SHIFT: f64 = 0.02;
/// What a term leaves of the others is held above this, for each row.
pub(super) const RIDGE: f64 = 1e-9;

#[derive(Clone)]
pub(super) struct Baseline<'a> {
    timeline: &'a Timeline,
    /// For each row, the number of its step among those that any row has. There are none unless each has its shock.
    periods: Vec<usize>,
    trend_terms: usize,
    /// In cycles for each step.
    frequencies: Vec<f64>,
    /// The first step of each new level.
    pub shifts: Vec<usize>,
    /// In each row, less the mean of its run. The trend's come last.
    terms: Vec<Vec<f64>>,
}

impl<'a> Baseline<'a> {
    /// What is taken from any series on this timeline.
    pub fn new(timeline: &'a Timeline) -> Self {
        let mut steps = timeline.steps.clone();
        steps.sort_unstable();
        steps.dedup();
        let mut baseline = Self {
            timeline,
            periods: Vec::new(),
            trend_terms: 0,
            frequencies: Vec::new(),
            shifts: Vec::new(),
            terms: Vec::new(),
        };
        if timeline.steps.len() >= LEAST_RUNS * steps.len() && !timeline.clock.is_empty() {
            baseline.periods = timeline.steps.iter().map(|step| steps.partition_point(|other| other < step)).collect();
            return baseline;
        }
        let cycle = timeline.cycle.filter(|cycle| timeline.span() >= LEAST_CYCLES * cycle).unwrap_or(0);
        baseline.frequencies = (1..=cycle / 2).map(|harmonic| harmonic as f64 / cycle as f64).collect();
        baseline.with_trend(1)
    }

    /// With the further terms that any of these series shows. They are in standard units, with NaN for a missing value.
    pub fn extended(mut self, series: &[Vec<f64>], lags: usize) -> Self {
        if self.has_shocks() {
            return self;
        }
        let timeline = self.timeline;
        while self.frequencies.len() < MOST_WAVES {
            let peaks = parallel::map(series, |values| sharpest_peak(timeline, &self.residuals(values), series.len()));
            let Some((_, frequency)) = least_by(peaks.into_iter().flatten(), |peak| -peak.0) else { break };
            self.frequencies.push(frequency);
            self = self.with_trend(1);
        }
        // A shift must stand out against the most flexible trend, or else a curve would be cut into steps.
        let most =
            (timeline.steps.len() / ROWS_PER_TERM).clamp(FIRST_TREND_TERMS, MOST_TREND_TERMS).min(timeline.span() - 1);
        self = self.with_trend(most);
        while self.shifts.len() < MOST_SHIFTS {
            let shifts = parallel::map(series, |values| self.clearest_shift(values, lags, series.len()));
            let Some((_, step)) = least_by(shifts.into_iter().flatten(), |shift| -shift.0) else { break };
            self.shifts.push(step);
            self = self.with_trend(most);
        }
        let wanted = parallel::map(series, |values| self.trend_terms_of(values, lags));
        self.with_trend(wanted.into_iter().max().unwrap_or(1))
    }

    fn with_trend(mut self, trend_terms: usize) -> Self {
        let timeline = self.timeline;
        let span = timeline.span() as f64;
        let mut terms = Vec::new();
        let mut add = |term: &dyn Fn(f64) -> f64| {
            terms
                .push(within_runs(timeline, &timeline.steps.iter().map(|&step| term(step as f64)).collect::<Vec<_>>()));
        };
        for frequency in &self.frequencies {
            add(&|step| (TAU * frequency * step).cos());
            add(&|step| (TAU * frequency * step).sin());
        }
        self.shifts.iter().for_each(|&first| add(&|step| f64::from(step >= first as f64)));
        // The first half wave is nearly a line, so the line takes its place.
        add(&|step| 2.0 * step / span - 1.0);
        (2..=trend_terms).for_each(|k| add(&|step| (PI * k as f64 * (step + 0.5) / span).cos()));
        self.terms = terms;
        self.trend_terms = trend_terms.max(1);
        self
    }

    pub fn has_shocks(&self) -> bool {
        !self.periods.is_empty()
    }

    /// The numbers that it fits to each series, besides the runs' levels.
    pub fn degrees_of_freedom(&self) -> usize {
        self.terms.len() + self.periods.iter().max().map_or(0, |last| last + 1)
    }

    pub fn removed(&self) -> Removed {
        let mut periods: Vec<f64> =
            self.frequencies.iter().map(|frequency| (10.0 / frequency).round() / 10.0).collect();
        periods.sort_by(|a, b| b.total_cmp(a));
        periods.dedup();
        let mut shifts: Vec<usize> = self.shifts.iter().map(|step| step + 1).collect();
        shifts.sort_unstable();
        let levels = self.timeline.run_count > 1;
        Removed { levels, shocks: self.has_shocks(), trend: !self.has_shocks(), periods, shifts, ..Removed::default() }
    }

    /// A series less its baseline, with its missing values.
    pub fn residuals(&self, values: &[f64]) -> Vec<f64> {
        less(values, &self.fitted(values))
    }

    /// A series' baseline, in every row.
    pub fn fitted(&self, values: &[f64]) -> Vec<f64> {
        let mut fitted = self.over_time(values);
        let levels = self.timeline.run_means(&less(values, &fitted));
        add_scaled(&mut fitted, 1.0, &levels);
        fitted
    }

    /// The part of that which all runs share.
    pub fn over_time(&self, values: &[f64]) -> Vec<f64> {
        let mut fitted = vec![0.0; values.len()];
        if self.has_shocks() {
            return period_effects(values, &self.timeline.runs, &self.periods);
        }
        let rows: Vec<usize> = (0..values.len()).filter(|&row| !values[row].is_nan()).collect();
        let runs: Vec<usize> = rows.iter().map(|&row| self.timeline.runs[row]).collect();
        let centred = |values: &[f64]| less(&picked(values, &rows), &group_means(&runs, &picked(values, &rows)));
        let weights = plane(self.terms.iter().map(|term| centred(term)).collect(), centred(values));
        self.terms.iter().zip(weights).for_each(|(term, weight)| add_scaled(&mut fitted, weight, term));
        fitted
    }

    /// The regression of a series on its own past and then the terms, in the rows that have a value and the one before.
    fn autoregression(&self, values: &[f64], lags: usize) -> (Vec<usize>, DMatrix<f64>, Cholesky, Vec<f64>, f64) {
        let within = within_runs(self.timeline, values);
        let past =
            |row: usize, lag: usize| self.timeline.shifted(row, -(lag as isize)).map_or(f64::NAN, |row| within[row]);
        let rows: Vec<usize> =
            (0..values.len()).filter(|&row| !within[row].is_nan() && !past(row, 1).is_nan()).collect();
        let mut cells = vec![1.0; rows.len()];
        for lag in 1..=lags.min(MOST_TREND_TERMS) {
            cells.extend(rows.iter().map(|&row| past(row, lag)).map(|value| if value.is_nan() { 0.0 } else { value }));
        }
        self.terms.iter().chain([&within]).for_each(|term| cells.extend(picked(term, &rows)));
        let size = 1 + lags.min(MOST_TREND_TERMS) + self.terms.len();
        let design = DMatrix::from_vec(rows.len(), size + 1, cells);
        let products = gram(&design);
        let ridge = RIDGE * rows.len().max(1) as f64;
        let factor = Cholesky::with_ridge(products.view((0, 0), (size, size)).into(), ridge);
        let mut parts: Vec<f64> = (0..size).map(|j| column(&products, j)[size]).collect();
        factor.whiten(&mut parts);
        (rows, design, factor, parts, products[(size, size)])
    }

    /// The terms of the trend that pay for themselves, beside the series' own past.
    fn trend_terms_of(&self, values: &[f64], lags: usize) -> usize {
        let (rows, _, _, parts, total) = self.autoregression(values, lags);
        let others = parts.len() - self.trend_terms;
        let n = rows.len() as f64;
        let score = |&count: &usize| {
            let left = (total - dot(&parts[..others + count], &parts[..others + count])).max(RIDGE * n);
            // The other series are not in this fit, and their slow parts pass for a trend, so a term pays the BIC twice.
            n * left.ln() + 2.0 * count as f64 * n.ln()
        };
        least_by(1..=self.trend_terms, score).unwrap_or(1)
    }

    /// The step at which a shift of level explains most, with its deviance, if noise cannot explain that (Andrews, 1993).
    fn clearest_shift(&self, values: &[f64], lags: usize, tests: usize) -> Option<(f64, usize)> {
        let (rows, design, factor, parts, total) = self.autoregression(values, lags);
        let size = parts.len();
        let n = rows.len() as f64;
        let left = (total - dot(&parts, &parts)).max(RIDGE * n);
        let step = |i: usize| self.timeline.steps[rows[i]];
        let mut latest_first = Vec::from_iter(0..rows.len());
        latest_first.sort_by_key(|&i| std::cmp::Reverse(step(i)));

        // The sums over the rows from a step on give the shift's cross-products with each column.
        let mut sums = vec![0.0; size + 1];
        let ends = [&[0, self.timeline.span()], &self.shifts[..]].concat();
        let mut best = None;
        let mut greatest = (critical_value(ERROR_RATE, tests as f64 * n) + n.ln()).max(LEAST_SHIFT * n);
        for (count, pair) in (1..).zip(latest_first.windows(2)) {
            (0..=size).for_each(|j| sums[j] += design[(pair[0], j)]);
            if step(pair[0]) == step(pair[1])
                || ends.iter().map(|end| end.abs_diff(step(pair[0]))).min() < Some(LEAST_SPELL)
            {
                continue;
            }
            let mut shared = sums[..size].to_vec();
            factor.whiten(&mut shared);
            let explained =
                (sums[size] - dot(&shared, &parts)).powi(2) / (f64::from(count) - dot(&shared, &shared)).max(1.0);
            let deviance = -(n - size as f64) * (1.0 - explained / left).max(RIDGE).ln();
            if deviance > greatest {
                greatest = deviance;
                best = Some((deviance, step(pair[0])));
            }
        }
        best
    }
}

pub(super) fn less(values: &[f64], others: &[f64]) -> Vec<f64> {
    values.iter().zip(others).map(|(value, other)| value - other).collect()
}

fn within_runs(timeline: &Timeline, values: &[f64]) -> Vec<f64> {
    less(values, &timeline.run_means(values))
}
