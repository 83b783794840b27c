//! The battery of checks that every regressor should pass.

use nalgebra::DMatrix;
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use super::Regressor;

/// A check that a regressor did not pass.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the check \"{check}\" failed: {reason}")]
#[non_exhaustive]
pub struct CheckFailure {
    /// What was checked.
    pub check: &'static str,
    /// What was found.
    pub reason: String,
}

type Matrix = DMatrix<f64>;
type Verdict<T = ()> = Result<T, String>;
type Property = fn(&dyn Regressor) -> Verdict;

/// Runs the checks that [`Npvar`](crate::Npvar) relies on, and returns the first failure.
///
/// A regressor must predict finite values of the right shape, repeat itself, fit each target and
/// each query on its own, learn a plain trend, follow a shift of the target, cope with degenerate
/// predictors and distant queries, and really leave a row out if it offers to. The data are seeded.
///
/// ```
/// npvar::regress::check(&npvar::Knn::default())?;
/// # Ok::<(), npvar::regress::CheckFailure>(())
/// ```
pub fn check(regressor: &dyn Regressor) -> Result<(), CheckFailure> {
    let checks: [(&str, Property); 9] = [
        ("repeats itself", repeats_itself),
        ("fits each target on its own", fits_targets_alone),
        ("predicts each row on its own", predicts_rows_alone),
        ("learns a trend", learns_a_trend),
        ("follows a shift of the target", follows_a_shift),
        ("copes with degenerate predictors", copes_with_degenerate_predictors),
        ("copes with few rows", copes_with_few_rows),
        ("stays finite far from the data", stays_finite_far_off),
        ("leaves each row out", leaves_rows_out),
    ];
    checks.into_iter().try_for_each(|(check, run)| run(regressor).map_err(|reason| CheckFailure { check, reason }))
}

fn noise(rows: usize, columns: usize, seed: u64) -> Matrix {
    let mut rng = ChaCha8Rng::seed_from_u64(seed);
    Matrix::from_fn(rows, columns, |_, _| rng.sample(StandardNormal))
}

/// Two predictors, and two targets that are each a trend in one of them plus noise.
fn sample(rows: usize) -> (Matrix, Matrix) {
    let x = noise(rows, 2, 1);
    let y = &x + noise(rows, 2, 2) * 0.5;
    (x, y)
}

fn well_formed(predictions: Matrix, shape: (usize, usize)) -> Verdict<Matrix> {
    if predictions.shape() != shape {
        return Err(format!("the predictions have shape {:?}, not {shape:?}", predictions.shape()));
    }
    match predictions.iter().find(|value| !value.is_finite()) {
        Some(value) => Err(format!("a prediction is {value}")),
        None => Ok(predictions),
    }
}

fn predict(regressor: &dyn Regressor, x: &Matrix, y: &Matrix, at: &Matrix) -> Verdict<Matrix> {
    let predictions = regressor.fit(x, y).and_then(|fitted| fitted.predict(at));
    well_formed(predictions.map_err(|error| error.to_string())?, (at.nrows(), y.ncols()))
}

fn agree(a: Matrix, b: Matrix) -> Verdict {
    let difference = (a - b).amax();
    if difference < 1e-5 { Ok(()) } else { Err(format!("predictions that should agree differ by {difference:.2e}")) }
}

fn repeats_itself(regressor: &dyn Regressor) -> Verdict {
    let (x, y) = sample(100);
    agree(predict(regressor, &x, &y, &x)?, predict(regressor, &x, &y, &x)?)
}

fn fits_targets_alone(regressor: &dyn Regressor) -> Verdict {
    let (x, y) = sample(100);
    let second = |matrix: &Matrix| matrix.columns(1, 1).into_owned();
    agree(second(&predict(regressor, &x, &y, &x)?), predict(regressor, &x, &second(&y), &x)?)
}

fn predicts_rows_alone(regressor: &dyn Regressor) -> Verdict {
    let ((x, y), at) = (sample(100), noise(30, 2, 3));
    let last = |matrix: &Matrix| matrix.rows(29, 1).into_owned();
    agree(last(&predict(regressor, &x, &y, &at)?), predict(regressor, &x, &y, &last(&at))?)
}

fn learns_a_trend(regressor: &dyn Regressor) -> Verdict {
    let ((x, y), at) = (sample(1000), noise(200, 2, 3));
    let error = (predict(regressor, &x, &y, &at)? - &at).norm_squared() / at.norm_squared();
    if error < 0.2 { Ok(()) } else { Err(format!("{:.0}% of a linear trend is left unexplained", 100.0 * error)) }
}

fn follows_a_shift(regressor: &dyn Regressor) -> Verdict {
    let (x, y) = sample(100);
    agree(predict(regressor, &x, &y, &x)?.add_scalar(3.0), predict(regressor, &x, &y.add_scalar(3.0), &x)?)
}

fn copes_with_degenerate_predictors(regressor: &dyn Regressor) -> Verdict {
    let (x, y) = sample(100);
    let column = |row: usize, j: usize| [x[(row, 0)], x[(row, 0)], x[(row, 1)].signum(), 1.0][j];
    let copied_binary_and_constant = Matrix::from_fn(100, 4, column);
    predict(regressor, &copied_binary_and_constant, &y, &noise(30, 4, 3)).map(drop)
}

fn copes_with_few_rows(regressor: &dyn Regressor) -> Verdict {
    predict(regressor, &noise(10, 12, 1), &noise(10, 1, 2), &noise(10, 12, 3)).map(drop)
}

fn stays_finite_far_off(regressor: &dyn Regressor) -> Verdict {
    let (x, y) = sample(100);
    predict(regressor, &x, &y, &(noise(30, 2, 3) * 1e6)).map(drop)
}

fn leaves_rows_out(regressor: &dyn Regressor) -> Verdict {
    let (x, y) = (noise(500, 2, 1), noise(500, 1, 2));
    let Some(predictions) = regressor.leave_one_out(&x, &y).map_err(|error| error.to_string())? else { return Ok(()) };
    let left = (well_formed(predictions, y.shape())? - &y).norm_squared() / y.norm_squared();
    if left > 0.97 { Ok(()) } else { Err(format!("{:.0}% of pure noise is explained", 100.0 * (1.0 - left))) }
}
