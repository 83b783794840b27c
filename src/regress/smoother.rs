//! The kernel smoother behind [`NadarayaWatson`](super::NadarayaWatson) and
//! [`LocalPolynomial`](super::LocalPolynomial).
//!
//! A local fit is a weighted mean of the targets, whose weights depend on the predictors alone.
//! So the weights of a tile of queries are found once, and one product applies them to all targets.

use std::collections::BTreeMap;

use faer::{Mat, MatRef};
use nalgebra::DMatrix;

use super::Fitted;
use super::points::{Points, Queries, by_target, squared_error, trial_rows};
use super::standard::{StandardFit, Training};
use crate::error::{Error, Result, check_option, check_positive};
use crate::numeric::dense::{Cholesky, add_product, view};
use crate::numeric::parallel;
use crate::numeric::simd::{add_scaled, dot, exp, minimum, multiply, squared_distances, sum_by, vectorised};
use crate::numeric::stats::{least_by, range};

/// Queries whose weights are held at once.
const TILE: usize = 16;
/// Queries for one task, which share their buffers.
const TASK: usize = 8 * TILE;
/// A given bandwidth gets the exact estimator up to this many rows. A chosen one moves predictions
/// more by chance than binning does, so it is binned at any size.
const BIN_ABOVE_ROWS: usize = 10_000;
/// The bins in one bandwidth. The error this leaves is about 7% of the estimate's standard error.
const BINS_PER_BANDWIDTH: f64 = 4.0;
/// The most terms in a local polynomial: degree 2 in 30 predictors.
const MOST_TERMS: usize = 500;
/// The ratio of one trial bandwidth to the next. The error is flat near its least.
const BANDWIDTH_STEP: f64 = 1.4;
/// The trials go this many steps either way from the first guess, a factor of about 30.
const MOST_STEPS: i32 = 10;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Smoother {
    pub degree: usize,
    pub bandwidth: Option<f64>,
    pub ridge: f64,
    pub binning: bool,
}

impl Smoother {
    pub const fn of_degree(degree: usize) -> Self {
        // A tenth of one row's weight: felt only where the neighbourhood is nearly empty.
        Self { degree, bandwidth: None, ridge: 0.1, binning: true }
    }

    fn terms(&self, predictors: usize) -> usize {
        [1, 1 + predictors, (predictors + 1) * (predictors + 2) / 2][self.degree]
    }

    pub fn validate(&self) -> Result<()> {
        check_option(self.degree <= 2, "the degree", self.degree, "0, 1 or 2")?;
        self.bandwidth.map_or(Ok(()), |bandwidth| check_positive("the bandwidth", bandwidth))?;
        check_positive("the ridge", self.ridge)
    }

    fn training(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Training> {
        self.validate()?;
        if self.terms(predictors.ncols()) > MOST_TERMS {
            return Err(Error::TooLarge { what: "terms in a local polynomial", limit: MOST_TERMS });
        }
        Training::new(predictors, targets)
    }

    pub fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
        Ok(self.training(predictors, targets)?.fit(|training| self.tune(training)))
    }

    pub fn leave_one_out(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Option<DMatrix<f64>>> {
        let rows: Vec<usize> = (0..predictors.nrows()).collect();
        let predict = |training: &Training| self.tune(training).smooth(Queries::LeftOut(training, &rows));
        Ok(self.training(predictors, targets)?.predict_own_rows(predict))
    }

    /// Gives each target the bandwidth at which its leave-one-out error stops falling.
    fn tune(&self, training: &Training) -> Tuned {
        let targets = 0..training.targets.len();
        if let Some(bandwidth) = self.bandwidth {
            return Tuned { windows: vec![Window::new(*self, training, bandwidth)], of_target: vec![0; targets.len()] };
        }
        let rate = -1.0 / (4 + training.predictors.len()) as f64;
        let guess = (0.7 + 0.5 * self.degree as f64) * (training.rows as f64).powf(rate);
        let (rows, mut trials) = (trial_rows(training.rows), BTreeMap::new());
        let mut error = |step: i32, target: usize| {
            let trial = trials.entry(step).or_insert_with(|| {
                let window = Window::new(*self, training, guess * BANDWIDTH_STEP.powi(step));
                (window.smooth(Queries::LeftOut(training, &rows)), window)
            });
            squared_error(&trial.0[target], &training.targets[target], &rows)
        };
        let mut descend = |target: usize| {
            let mut step = 0;
            loop {
                let near = [step, (step + 1).min(MOST_STEPS), (step - 1).max(-MOST_STEPS)];
                let errors = near.map(|step| (step, error(step, target)));
                match least_by(errors, |&(_, error)| error) {
                    Some((best, _)) if best != step => step = best,
                    _ => return step,
                }
            }
        };
        let steps: Vec<i32> = targets.map(&mut descend).collect();
        trials.retain(|step, _| steps.contains(step));
        let of_target = steps.iter().map(|step| trials.range(..step).count()).collect();
        Tuned { windows: trials.into_values().map(|trial| trial.1).collect(), of_target }
    }
}

/// One window for each bandwidth that some target chose.
struct Tuned {
    windows: Vec<Window>,
    of_target: Vec<usize>,
}

impl Tuned {
    fn smooth(&self, queries: Queries) -> Vec<Vec<f64>> {
        let mut all: Vec<_> = self.windows.iter().map(|window| window.smooth(queries)).collect();
        self.of_target.iter().enumerate().map(|(target, &window)| std::mem::take(&mut all[window][target])).collect()
    }
}

impl StandardFit for Tuned {
    fn predict(&self, predictors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        self.smooth(Queries::New(predictors))
    }
}

/// The smoother at one bandwidth.
struct Window {
    settings: Smoother,
    bandwidth: f64,
    points: Points,
    /// Each target's range. Predictions stay inside it, since Theorem 2 needs a bound.
    bounds: Vec<(f64, f64)>,
}

impl Window {
    fn new(settings: Smoother, training: &Training, bandwidth: f64) -> Self {
        // Past these a window is one row or all rows anyway, and its powers stay finite.
        let bandwidth = bandwidth.clamp(1e-20, 1e20);
        let exact = settings.bandwidth.is_some() && training.rows <= BIN_ABOVE_ROWS;
        let binned = settings.binning && !exact && training.predictors.len() <= 2;
        let points = Points::new(training, binned.then_some(bandwidth / BINS_PER_BANDWIDTH));
        Self { settings, bandwidth, points, bounds: training.targets.iter().map(|y| range(y)).collect() }
    }

    fn smooth(&self, queries: Queries) -> Vec<Vec<f64>> {
        let blocks = parallel::map(parallel::blocks(queries.len(), TASK), |task| self.smooth_task(queries, task));
        let mut predictions = by_target(&blocks, self.bounds.len());
        for (column, &(low, high)) in predictions.iter_mut().zip(&self.bounds) {
            column.iter_mut().for_each(|value| *value = value.max(low).min(high));
        }
        predictions
    }

    fn smooth_task(&self, queries: Queries, task: std::ops::Range<usize>) -> DMatrix<f64> {
        let (points, size) = (&self.points, self.points.len());
        let mut out = DMatrix::zeros(self.bounds.len(), task.len());
        let mut weights = vec![0.0; size * TILE];
        let mut terms = vec![0.0; size * self.settings.terms(points.columns.len())];
        let mut query = vec![0.0; points.columns.len()];
        for tile in parallel::blocks(task.len(), TILE) {
            for (i, weights) in tile.clone().zip(weights.chunks_mut(size)) {
                let left_out = queries.read(task.start + i, &mut query);
                vectorised(
                    #[inline(always)]
                    || {
                        self.kernel_weights(weights, &query, left_out.map(|row| points.of_row[row]));
                        self.fit_polynomial(weights, &query, &mut terms);
                    },
                );
                let Some(row) = left_out else { continue };
                let own = points.of_row[row];
                for target in 0..self.bounds.len() {
                    let others = points.mean_without(target, own, queries.own_value(target, row));
                    out[(target, i)] = weights[own] * (others - points.means[(target, own)]);
                }
            }
            let weights = MatRef::from_column_major_slice(&weights[..size * tile.len()], size, tile.len());
            let out = crate::numeric::dense::view_mut(&mut out).subcols_mut(tile.start, tile.len());
            add_product(out, view(&points.means), weights);
        }
        out
    }

    /// Gaussian weights, scaled so that the nearest row has weight 1. They then cannot all
    /// underflow, however far off the query is. One row of the point `own` is left out.
    #[inline(always)]
    fn kernel_weights(&self, weights: &mut [f64], query: &[f64], own: Option<usize>) {
        let counts = &self.points.counts;
        squared_distances(weights, &self.points.columns, 0, query);
        if let Some(own) = own.filter(|&own| counts[own] == 1.0) {
            weights[own] = f64::INFINITY;
        }
        let (nearest, rate) = (minimum(weights), -0.5 / (self.bandwidth * self.bandwidth));
        for (weight, &count) in weights.iter_mut().zip(counts) {
            *weight = count * exp(rate * (*weight - nearest));
        }
        if let Some(own) = own {
            weights[own] *= 1.0 - 1.0 / counts[own];
        }
    }

    /// Turns kernel weights into the weights that give the local polynomial's value at the query.
    #[inline(always)]
    fn fit_polynomial(&self, weights: &mut [f64], query: &[f64], terms: &mut [f64]) {
        let (size, total) = (weights.len(), sum_by(weights, weights, |weight, _| weight));
        if self.settings.degree == 0 {
            let share = 1.0 / total;
            return weights.iter_mut().for_each(|weight| *weight *= share);
        }
        // The constant term needs no storage, so its place serves as scratch.
        let (scratch, terms) = terms.split_at_mut(size);
        let (lines, squares) = terms.split_at_mut(size * query.len());
        let per_bandwidth = 1.0 / self.bandwidth;
        for ((line, x), &centre) in lines.chunks_mut(size).zip(&self.points.columns).zip(query) {
            for (line, &x) in line.iter_mut().zip(x) {
                *line = (x - centre) * per_bandwidth;
            }
        }
        let pairs = (0..query.len()).flat_map(|a| (0..=a).map(move |b| (a, b)));
        for (square, (a, b)) in squares.chunks_mut(size).zip(pairs) {
            multiply(square, &lines[a * size..][..size], &lines[b * size..][..size]);
        }
        let count = 1 + terms.len() / size;
        let mut moments = Mat::zeros(count, count);
        moments[(0, 0)] = total;
        for (a, term) in terms.chunks(size).enumerate() {
            multiply(scratch, weights, term);
            moments[(a + 1, 0)] = sum_by(scratch, scratch, |value, _| value);
            for (b, other) in terms.chunks(size).enumerate().take(a + 1) {
                moments[(a + 1, b + 1)] = dot(scratch, other);
            }
            // The relative part keeps the system definite when the query is very far off.
            moments[(a + 1, a + 1)] += self.settings.ridge + 1e-12 * moments[(a + 1, a + 1)];
        }
        let mut first_row = vec![0.0; count];
        first_row[0] = 1.0;
        Cholesky::new(moments, self.settings.ridge.min(1.0) / 2.0).solve(&mut first_row);
        scratch.fill(first_row[0]);
        for (term, &coefficient) in terms.chunks(size).zip(&first_row[1..]) {
            add_scaled(scratch, coefficient, term);
        }
        for (weight, &factor) in weights.iter_mut().zip(&*scratch) {
            *weight *= factor;
        }
    }
}

/// The methods and the [`Regressor`](super::Regressor) of a wrapper around a [`Smoother`].
macro_rules! kernel_regressor {
    ($name:ident) => {
        impl $name {
            /// Fixes the kernel's standard deviation, in standard deviations of each predictor.
            /// By default each target gets the one with the least leave-one-out error.
            pub fn bandwidth(mut self, bandwidth: f64) -> Self {
                self.0.bandwidth = Some(bandwidth);
                self
            }

            /// Whether to merge rows into cells a quarter of a bandwidth wide, when there are at
            /// most two predictors. It moves predictions by about a tenth of their own standard
            /// error. On by default, but a given bandwidth stays exact up to 10,000 rows.
            pub fn binning(mut self, binning: bool) -> Self {
                self.0.binning = binning;
                self
            }
        }

        impl Regressor for $name {
            fn fit(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Box<dyn Fitted>> {
                self.0.fit(predictors, targets)
            }

            fn leave_one_out(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Option<DMatrix<f64>>> {
                self.0.leave_one_out(predictors, targets)
            }

            fn validate(&self) -> Result<()> {
                self.0.validate()
            }

            fn comparisons(&self, rows: usize) -> f64 {
                (1.0 + self.0.degree as f64) * (rows as f64).powi(2)
            }

            fn name(&self) -> String {
                format!("{self:?}").replace("(Smoother", "").replace("})", "}")
            }
        }
    };
}

pub(super) use kernel_regressor;
