//! Ridge regression on a few columns.

use nalgebra::DMatrix;

use super::cholesky::Cholesky;
use super::dense::{column, gram};

/// For each row, the penalty that keeps copied columns solvable and changes nothing else.
const NEGLIGIBLE_PENALTY: f64 = 1e-9;

/// The coefficients (XᵀX + penalty·I)⁻¹Xᵀy, with no intercept.
pub fn ridge(mut columns: Vec<Vec<f64>>, target: Vec<f64>, penalty: f64) -> Vec<f64> {
    let size = columns.len();
    let rows = target.len();
    columns.push(target);
    let products = gram(&DMatrix::from_vec(rows, size + 1, columns.concat()));
    let mut coefficients: Vec<f64> = (0..size).map(|j| column(&products, j)[size]).collect();
    Cholesky::with_ridge(products.view((0, 0), (size, size)).into(), penalty).solve(&mut coefficients);
    coefficients
}

/// The least-squares slopes of a centred target on centred columns.
pub fn plane(columns: Vec<Vec<f64>>, target: Vec<f64>) -> Vec<f64> {
    let penalty = NEGLIGIBLE_PENALTY * target.len().max(1) as f64;
    ridge(columns, target, penalty)
}
