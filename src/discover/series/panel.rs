//! The linear dynamics of a panel whose runs each have their own level.
//!
//! A run's mean holds its later noise too, so taking it out biases each lagged effect by about one over the run's steps
//! (Nickell, 1981). That bias follows from the dynamics themselves, and so can be solved for.

use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};

use super::baseline::less;
use super::cleaning::standardised;
use crate::data::{DataTable, Timeline, group_means};
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{column, column_mut, cross_product, product};
use crate::numeric::ridge::plane;
use crate::numeric::simd::dot;
use crate::numeric::stats::{Scale, picked};

/// The dynamics are fitted if each coefficient of a series has so many complete rows. With fewer, the correction
/// would add more noise than it takes away bias.
const ROWS_PER_COEFFICIENT: usize = 10;
/// A shock is followed for at most so many steps, and a simulation starts so many before its first.
const HORIZON: usize = 50;
/// The correction is repeated until no coefficient moves by this much, at most so many times.
const TOLERANCE: f64 = 1e-3;
const MOST_ROUNDS: usize = 30;
/// A bias is the mean over so many simulated panels, and so has a quarter of a standard error of its own.
const SIMULATIONS: usize = 16;

/// A vector autoregression of the series that are numbers or have two categories, in their standard units.
pub(crate) struct Dynamics<'a> {
    timeline: &'a Timeline,
    lags: usize,
    /// Their columns.
    columns: Vec<usize>,
    scales: Vec<Scale>,
    /// For each row with a past: each series, and each at each lag. A missing value is 0.
    present: DMatrix<f64>,
    past: DMatrix<f64>,
    /// The run of each of those rows.
    runs: Vec<usize>,
    /// The places among them of the rows that lack nothing.
    complete: Vec<usize>,
    /// A column for each series, and a row for each column of `past`.
    coefficients: DMatrix<f64>,
    /// In the complete rows.
    innovations: DMatrix<f64>,
    /// What a row is worth once the levels are fitted, against one of a table without them.
    pub weight: f64,
}

impl<'a> Dynamics<'a> {
    /// `rows` are those with a past, in time order. `None` for one run, or if too few of them are complete.
    pub fn fit(series: &DataTable, timeline: &'a Timeline, rows: &[usize], lags: usize) -> Option<Self> {
        let is_line =
            |&j: &usize| series.described(j).levels.labels.len() <= 2 && series.described(j).left_out.is_none();
        let columns: Vec<usize> = (0..series.ncols()).filter(is_line).collect();
        let width = columns.len();
        if timeline.run_count == 1 || width == 0 || rows.len() < ROWS_PER_COEFFICIENT * width * lags {
            return None;
        }
        let (values, scales): (Vec<_>, Vec<_>) =
            columns.iter().map(|&j| standardised(series.column_at(j).to_vec())).unzip();
        let mut cells = DMatrix::from_fn(rows.len(), width * (lags + 1), |i, k| {
            timeline.shifted(rows[i], -((k / width) as isize)).map_or(f64::NAN, |row| values[k % width][row])
        });
        let complete: Vec<usize> = (0..rows.len()).filter(|&i| !cells.row(i).sum().is_nan()).collect();
        cells.apply(|cell| *cell = if cell.is_nan() { 0.0 } else { *cell });
        let mut dynamics = Self {
            timeline,
            lags,
            columns,
            scales,
            present: cells.columns(0, width).into_owned(),
            past: cells.columns(width, width * lags).into_owned(),
            runs: rows.iter().map(|&row| timeline.runs[row]).collect(),
            complete,
            coefficients: DMatrix::zeros(0, 0),
            innovations: DMatrix::zeros(0, 0),
            weight: 1.0,
        };
        let by_run: Vec<&[usize]> = dynamics.complete.chunk_by(|&a, &b| dynamics.runs[a] == dynamics.runs[b]).collect();
        let degrees_of_freedom = dynamics.complete.len() - by_run.len();
        let mut pairs = vec![0.0; HORIZON];
        for run in &by_run {
            for (k, &earlier) in run.iter().enumerate() {
                let distances =
                    run[k + 1..].iter().map(|&later| timeline.steps[rows[later]] - timeline.steps[rows[earlier]]);
                distances
                    .take_while(|&distance| distance < HORIZON)
                    .for_each(|distance| pairs[distance] += 1.0 / run.len() as f64);
            }
        }
        (degrees_of_freedom >= ROWS_PER_COEFFICIENT * width * lags).then(|| {
            dynamics.solve(&pairs, degrees_of_freedom as f64);
            dynamics
        })
    }

    /// The complete rows of some columns, less the means of their runs.
    fn within_runs(&self, cells: &DMatrix<f64>) -> DMatrix<f64> {
        let runs: Vec<usize> = self.complete.iter().map(|&i| self.runs[i]).collect();
        let mut within = cells.select_rows(&self.complete);
        for j in 0..within.ncols() {
            let centred = less(column(&within, j), &group_means(&runs, column(&within, j)));
            column_mut(&mut within, j).copy_from_slice(&centred);
        }
        within
    }

    /// The bias-corrected method of moments (Breitung, Kripfganz and Hayakawa, 2022). `pairs` has, for each distance d,
    /// the pairs of one run's rows that are so far apart, each over the rows of its run.
    ///
    /// # Formula
    ///
    /// Within runs, the past at lag l and the innovations have the cross-product −Σ_d pairs(d) Ψ(d − l) Σ, where Ψ is the
    /// response to a shock and Σ the innovations' covariance. The coefficients are those that leave just that.
    fn solve(&mut self, pairs: &[f64], degrees_of_freedom: f64) {
        let width = self.columns.len();
        let [present, past] = [&self.present, &self.past].map(|cells| self.within_runs(cells));
        let products = cross_product(&past, &past);
        let with_present = cross_product(&past, &present);
        self.coefficients = solved(&products, with_present.clone());
        let mut last_move = f64::INFINITY;
        for _ in 0..MOST_ROUNDS {
            self.innovations =
                (&present - product(&past, &self.coefficients)) * (past.nrows() as f64 / degrees_of_freedom).sqrt();
            let mut responses = vec![cross_product(&self.innovations, &self.innovations) / past.nrows() as f64];
            let mut corrected = with_present.clone();
            for ahead in 0..pairs.iter().rposition(|&count| count > 0.0).unwrap_or(0) {
                let mut next = DMatrix::zeros(width, width);
                for lag in 1..=self.lags {
                    let mut block = corrected.rows_mut((lag - 1) * width, width);
                    block += &responses[ahead] * pairs.get(ahead + lag).copied().unwrap_or(0.0);
                    if let Some(earlier) = (ahead + 1).checked_sub(lag) {
                        next += self.coefficients.rows((lag - 1) * width, width).tr_mul(&responses[earlier]);
                    }
                }
                responses.push(next);
            }
            let next = solved(&products, corrected);
            let moved = (&next - &self.coefficients).amax();
            // Near a unit root there may be no solution, and the moves then grow.
            if moved.is_nan() || moved >= last_move || last_move < TOLERANCE {
                break;
            }
            self.coefficients = next;
            last_move = moved;
        }
        let whole = self.past.select_rows(&self.complete);
        let share = |k: usize| products[(k, k)] / dot(column(&whole, k), column(&whole, k)).max(f64::MIN_POSITIVE);
        let within: f64 = (0..past.ncols()).map(share).sum::<f64>() / past.ncols() as f64;
        self.weight = within * degrees_of_freedom / past.nrows() as f64;
    }

    /// A series in the rows with a past, with its run's level taken out, such that least squares on the past gives the
    /// corrected coefficients. `None` if it is not one of these.
    pub fn corrected(&self, series: usize) -> Option<Vec<f64>> {
        let j = self.columns.iter().position(|&own| own == series)?;
        let predicted = &self.past * self.coefficients.column(j);
        let residuals = less(column(&self.present, j), predicted.as_slice());
        let mut of_complete = vec![f64::NAN; residuals.len()];
        self.complete.iter().for_each(|&i| of_complete[i] = residuals[i]);
        let residuals = less(&residuals, &group_means(&self.runs, &of_complete));
        let past = (0..self.past.ncols()).map(|k| picked(column(&self.past, k), &self.complete)).collect();
        let slopes = DMatrix::from_vec(self.past.ncols(), 1, plane(past, picked(&residuals, &self.complete)));
        let correction = predicted - &self.past * slopes;
        Some(
            residuals
                .iter()
                .zip(&correction)
                .map(|(residual, correction)| self.scales[j].restore(residual + correction))
                .collect(),
        )
    }

    /// How far taking out the runs' means moves the slope of an outcome on a cause, in their units, when that is fitted in
    /// these `rows` beside some covariates. Each is a series with the steps by which it is ahead of the row. The bias is
    /// found in panels that are simulated from these dynamics, with no levels.
    pub fn bias_of_slope(
        &self,
        rows: &[usize],
        outcome: (usize, isize),
        cause: usize,
        covariates: &[(usize, isize)],
    ) -> Option<f64> {
        let own = |&(series, steps): &(usize, isize)| Some((self.columns.iter().position(|&j| j == series)?, steps));
        let outcome = own(&outcome)?;
        let terms: Vec<(usize, isize)> =
            [own(&(cause, 0))?].into_iter().chain(covariates.iter().filter_map(own)).collect();
        let runs: Vec<usize> = rows.iter().map(|&row| self.timeline.runs[row]).collect();
        let mut rng = ChaCha8Rng::seed_from_u64(0);
        let mut bias = 0.0;
        for _ in 0..SIMULATIONS {
            let mut columns = vec![Vec::new(); terms.len() + 1];
            for run in rows.chunk_by(|&a, &b| self.timeline.runs[a] == self.timeline.runs[b]) {
                // A long pause counts as one that the series have forgotten.
                let mut places = vec![HORIZON + self.lags];
                for pair in run.windows(2) {
                    let distance = self.timeline.steps[pair[1]] - self.timeline.steps[pair[0]];
                    places.push(places[places.len() - 1] + distance.min(HORIZON + 2 * self.lags));
                }
                let path = self.simulate(places[places.len() - 1] + self.lags + 1, &mut rng);
                for (cells, &(j, steps)) in columns.iter_mut().zip(terms.iter().chain([&outcome])) {
                    cells.extend(places.iter().map(|place| path[(j, place.saturating_add_signed(steps))]));
                }
            }
            let [within, pooled] = [runs.clone(), vec![0; runs.len()]].map(|groups| {
                let mut centred: Vec<Vec<f64>> =
                    columns.iter().map(|cells| less(cells, &group_means(&groups, cells))).collect();
                let outcome = centred.pop().unwrap_or_default();
                plane(centred, outcome)[0]
            });
            bias += (within - pooled) / SIMULATIONS as f64;
        }
        Some(bias * self.scales[outcome.0].deviation / self.scales[terms[0].0].deviation)
            .filter(|bias| bias.is_finite())
    }

    /// A column for each step, with innovations that are drawn from those that were found.
    fn simulate(&self, steps: usize, rng: &mut ChaCha8Rng) -> DMatrix<f64> {
        let width = self.columns.len();
        let mut path = DMatrix::zeros(width, steps);
        for step in 0..steps {
            let row = rng.random_range(0..self.innovations.nrows());
            for j in 0..width {
                let by_lag = column(&self.coefficients, j).chunks(width).zip((0..step).rev());
                path[(j, step)] =
                    self.innovations[(row, j)] + by_lag.map(|(own, past)| dot(own, column(&path, past))).sum::<f64>();
            }
        }
        path
    }
}

/// The solution for each column, with a ridge that only keeps copied series solvable.
fn solved(products: &DMatrix<f64>, mut columns: DMatrix<f64>) -> DMatrix<f64> {
    let factor = Cholesky::with_ridge(products.clone(), TOLERANCE);
    (0..columns.ncols()).for_each(|j| _ = factor.solve(column_mut(&mut columns, j)));
    columns
}
