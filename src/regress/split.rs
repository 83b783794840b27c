//! Predictions of rows that a regressor was not fitted on.

use nalgebra::DMatrix;
use rand::SeedableRng;
use rand::rngs::ChaCha8Rng;
use rand::seq::SliceRandom;

use super::Regressor;
use crate::data::Frame;
use crate::error::{Error, Result, check_size};
use crate::numeric::dense::column;

/// Which rows a regressor is fitted on, and which its residual variance is estimated on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Split {
    /// Fit on a random half and estimate on the other, afresh for each layer, as published.
    Half,
    /// Predict each of this many random folds, at least 2, from the others.
    CrossFit(usize),
    /// Fit and estimate on all rows. Overfitting then makes the estimate too low.
    None,
    /// The regressor's own way: the spline model's penalised residual when screening, or
    /// [`Regressor::leave_one_out`], or else five folds.
    Auto,
}

/// It parses from `half`, `none`, `auto`, or a number of folds.
impl std::str::FromStr for Split {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match &text.trim().to_lowercase()[..] {
            "half" => Ok(Self::Half),
            "none" => Ok(Self::None),
            "auto" => Ok(Self::Auto),
            folds => folds.parse().map(Self::CrossFit).map_err(|_| Error::InvalidValue {
                what: "the split",
                value: format!("{text:?}"),
                expected: "half, none, auto or a number of folds",
            }),
        }
    }
}

/// The folds of [`Split::Auto`]. Each fit then sees 80% of the rows, for five times the work.
const FOLDS: usize = 5;

/// For each target, (value, prediction) in standard units at each row that is estimated on.
/// Unless the split is by halves, those are all the rows, in order.
pub(crate) fn held_out_predictions(
    regressor: &(impl Regressor + ?Sized),
    frame: &Frame,
    predictors: &[usize],
    targets: &[usize],
    split: Split,
    seed: u64,
) -> Result<Vec<Vec<(f64, f64)>>> {
    let (x, y, n) = (frame.matrix(predictors), frame.matrix(targets), frame.height());
    let checked = |predictions, rows| {
        check_predictions(predictions, rows, &targets.iter().map(|&v| frame.name(v)).collect::<Vec<_>>())
    };
    let mut rows: Vec<usize> = (0..n).collect();
    rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
    let predict = |train: &[usize], test: &[usize]| {
        let fitted = regressor.fit(&x.select_rows(train), &y.select_rows(train))?;
        checked(fitted.predict(&x.select_rows(test))?, test.len())
    };
    let cross_fit = |folds: usize| {
        let mut predictions = DMatrix::zeros(n, targets.len());
        for fold in 0..folds {
            let (start, end) = (fold * n / folds, (fold + 1) * n / folds);
            let part = predict(&[&rows[..start], &rows[end..]].concat(), &rows[start..end])?;
            rows[start..end].iter().zip(part.row_iter()).for_each(|(&row, values)| predictions.set_row(row, &values));
        }
        Ok::<_, Error>(predictions)
    };
    let pair_up = |y: &DMatrix<f64>, predictions: DMatrix<f64>| {
        (0..targets.len())
            .map(|t| column(y, t).iter().copied().zip(column(&predictions, t).iter().copied()).collect())
            .collect()
    };
    Ok(match split {
        _ if predictors.is_empty() => pair_up(&y, DMatrix::zeros(n, targets.len())),
        Split::Half => {
            let (train, test) = rows.split_at(n / 2);
            pair_up(&y.select_rows(test), predict(train, test)?)
        }
        Split::CrossFit(folds) => pair_up(&y, cross_fit(folds.min(n))?),
        Split::None => pair_up(&y, checked(regressor.fit(&x, &y)?.predict(&x)?, n)?),
        Split::Auto => match regressor.leave_one_out(&x, &y)? {
            Some(predictions) => pair_up(&y, checked(predictions, n)?),
            None => pair_up(&y, cross_fit(FOLDS.min(n))?),
        },
    })
}

/// Refuses what a faulty regressor returns. Predictions are in standard units, and absurd ones are
/// held where their squares stay finite.
pub(crate) fn check_predictions(predictions: DMatrix<f64>, rows: usize, targets: &[&str]) -> Result<DMatrix<f64>> {
    check_size("rows of predictions", rows, predictions.nrows())?;
    check_size("columns of predictions", targets.len(), predictions.ncols())?;
    match predictions.as_slice().iter().position(|value| !value.is_finite()) {
        Some(cell) => Err(Error::BadPrediction { column: targets[cell / rows].to_owned(), value: predictions[cell] }),
        None => Ok(predictions.map(|value| value.clamp(-1e6, 1e6))),
    }
}
