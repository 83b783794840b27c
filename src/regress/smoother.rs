//! The settings and the choice of bandwidth of [`NadarayaWatson`](super::NadarayaWatson) and
//! [`LocalPolynomial`](super::LocalPolynomial).

use std::collections::BTreeMap;

use nalgebra::DMatrix;

use super::Fitted;
use super::points::{Queries, squared_error, trial_rows};
use super::standard::{StandardFit, Training};
use super::window::{Window, terms};
use crate::error::{Error, Result, check_positive, check_value};
use crate::numeric::stats::least_by;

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

    pub fn validate(&self) -> Result<()> {
        check_value(self.degree <= 2, "the degree", self.degree, "0, 1 or 2")?;
        self.bandwidth.map_or(Ok(()), |bandwidth| check_positive("the bandwidth", bandwidth))?;
        check_positive("the ridge", self.ridge)
    }

    fn training(&self, predictors: &DMatrix<f64>, targets: &DMatrix<f64>) -> Result<Training> {
        self.validate()?;
        if terms(self.degree, predictors.ncols()) > MOST_TERMS {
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

    fn window(&self, training: &Training, bandwidth: f64) -> Window {
        // Past these a window is one row or all rows anyway, and its powers stay finite.
        let bandwidth = bandwidth.clamp(1e-20, 1e20);
        let exact = self.bandwidth.is_some() && training.rows <= BIN_ABOVE_ROWS;
        let binned = self.binning && !exact && training.predictors.len() <= 2;
        Window::new(training, self.degree, bandwidth, self.ridge, binned.then_some(bandwidth / BINS_PER_BANDWIDTH))
    }

    /// Gives each target the bandwidth at which its leave-one-out error stops falling.
    fn tune(&self, training: &Training) -> TunedSmoother {
        let targets = 0..training.targets.len();
        if let Some(bandwidth) = self.bandwidth {
            return TunedSmoother {
                windows: vec![self.window(training, bandwidth)],
                of_target: vec![0; targets.len()],
            };
        }
        let rate = -1.0 / (4 + training.predictors.len()) as f64;
        let guess = (0.7 + 0.5 * self.degree as f64) * (training.rows as f64).powf(rate);
        let (rows, mut trials) = (trial_rows(training.rows), BTreeMap::new());
        let mut error = |step: i32, target: usize| {
            let trial = trials.entry(step).or_insert_with(|| {
                let window = self.window(training, guess * BANDWIDTH_STEP.powi(step));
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
        TunedSmoother { windows: trials.into_values().map(|trial| trial.1).collect(), of_target }
    }
}

/// One window for each bandwidth that some target chose.
struct TunedSmoother {
    windows: Vec<Window>,
    of_target: Vec<usize>,
}

impl TunedSmoother {
    fn smooth(&self, queries: Queries) -> Vec<Vec<f64>> {
        let mut all: Vec<_> = self.windows.iter().map(|window| window.smooth(queries)).collect();
        self.of_target.iter().enumerate().map(|(target, &window)| std::mem::take(&mut all[window][target])).collect()
    }
}

impl StandardFit for TunedSmoother {
    fn predict(&self, predictors: &[Vec<f64>]) -> Vec<Vec<f64>> {
        self.smooth(Queries::New(predictors))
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
