//! Dense products and Cholesky factors, on one thread, through faer.

use std::mem::MaybeUninit;

use faer::dyn_stack::MemStack;
use faer::linalg::cholesky::llt::factor::{LltRegularization, cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::{Accum, Mat, MatMut, MatRef, Par};
use nalgebra::DMatrix;

use super::simd::{add_scaled, dot, plus_scaled, vectorised};

/// The vectors that fill one of the widest registers, side by side.
pub const AT_ONCE: usize = 8;

pub fn view(matrix: &DMatrix<f64>) -> MatRef<'_, f64> {
    MatRef::from_column_major_slice(matrix.as_slice(), matrix.nrows(), matrix.ncols())
}

pub fn view_mut(matrix: &mut DMatrix<f64>) -> MatMut<'_, f64> {
    let (rows, columns) = matrix.shape();
    MatMut::from_column_major_slice_mut(matrix.as_mut_slice(), rows, columns)
}

#[inline(always)]
pub fn column(matrix: &DMatrix<f64>, j: usize) -> &[f64] {
    &matrix.as_slice()[j * matrix.nrows()..][..matrix.nrows()]
}

#[inline(always)]
pub fn column_mut(matrix: &mut DMatrix<f64>, j: usize) -> &mut [f64] {
    let rows = matrix.nrows();
    &mut matrix.as_mut_slice()[j * rows..][..rows]
}

/// `a b`.
pub fn product(a: MatRef<'_, f64>, b: MatRef<'_, f64>) -> DMatrix<f64> {
    let mut out = DMatrix::zeros(a.nrows(), b.ncols());
    add_product(view_mut(&mut out), a, b);
    out
}

/// `out += a b`.
pub fn add_product(out: MatMut<'_, f64>, a: MatRef<'_, f64>, b: MatRef<'_, f64>) {
    faer::linalg::matmul::matmul(out, Accum::Add, a, b, 1.0, Par::Seq);
}

/// `out += aᵀa`, in the lower triangle only.
pub fn add_gram(out: MatMut<'_, f64>, a: MatRef<'_, f64>) {
    let (lower, full) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
    triangular::matmul(out, lower, Accum::Add, a.transpose(), full, a, full, 1.0, Par::Seq);
}

/// The factor L of a symmetric matrix LLᵀ.
pub struct Cholesky(Mat<f64>);

impl Cholesky {
    /// Factors the lower triangle of a positive semidefinite matrix.
    ///
    /// A pivot that rounding takes below `least_pivot` is raised to it, so that a singular matrix
    /// still has a factor. Callers add a ridge of that size, which makes this rare.
    pub fn new(mut lower: Mat<f64>, least_pivot: f64) -> Self {
        let size = lower.nrows();
        let scratch = cholesky_in_place_scratch::<f64>(size, Par::Seq, Default::default());
        let repair = LltRegularization {
            dynamic_regularization_delta: least_pivot,
            dynamic_regularization_epsilon: least_pivot,
        };
        // An aligned allocation would take as long as a small factor does.
        let mut memory = vec![MaybeUninit::uninit(); scratch.unaligned_bytes_required()];
        let stack = MemStack::new(&mut memory);
        match cholesky_in_place(lower.as_mut(), repair, Par::Seq, stack, Default::default()) {
            Ok(info) if info.dynamic_regularization_count == 0 => Self(lower),
            Ok(_) if lower.is_all_finite() => {
                // faer divides a column by the raised pivot, and leaves the old one on the diagonal.
                (0..size).for_each(|k| lower[(k, k)] = lower[(k, k)].max(least_pivot.sqrt()));
                Self(lower)
            }
            // Only overflow gets here. A huge pivot everywhere gives zero coefficients.
            _ => Self(Mat::from_fn(size, size, |i, j| if i == j { 1e150 } else { 0.0 })),
        }
    }

    /// What is left of a diagonal entry once the earlier rows are taken out.
    pub fn pivot(&self, k: usize) -> f64 {
        self.0[(k, k)].powi(2)
    }

    pub fn log_determinant(&self) -> f64 {
        // A logarithm serves two pivots, which are roots and so have a finite product.
        let pivot = |i: usize| if i < self.0.nrows() { self.0[(i, i)] } else { 1.0 };
        2.0 * (0..self.0.nrows()).step_by(2).map(|i| (pivot(i) * pivot(i + 1)).ln()).sum::<f64>()
    }

    /// Replaces `b` by L⁻¹b, and returns its squared length, bᵀ(LLᵀ)⁻¹b.
    pub fn whiten(&self, b: &mut [f64]) -> f64 {
        vectorised(
            #[inline(always)]
            || {
                for j in b.iter().take_while(|&&value| value == 0.0).count()..b.len() {
                    let column = self.0.col_as_slice(j);
                    b[j] /= column[j];
                    let (head, tail) = b.split_at_mut(j + 1);
                    add_scaled(tail, -head[j], &column[j + 1..]);
                }
                dot(b, b)
            },
        )
    }

    /// [`Self::whiten`] for several vectors, side by side in `b`. All are 0 before the row `start`.
    pub fn whiten_several(&self, b: &mut [[f64; AT_ONCE]], start: usize) -> [f64; AT_ONCE] {
        vectorised(
            #[inline(always)]
            || {
                let mut lengths = [0.0; AT_ONCE];
                for j in start..b.len() {
                    let column = self.0.col_as_slice(j);
                    let solved = std::hint::black_box(plus_scaled([0.0; AT_ONCE], 1.0 / column[j], &b[j]));
                    for (row, &entry) in b[j + 1..].iter_mut().zip(&column[j + 1..]) {
                        *row = plus_scaled(*row, -entry, &solved);
                    }
                    b[j] = solved;
                    lengths.iter_mut().zip(solved).for_each(|(length, value)| *length += value * value);
                }
                lengths
            },
        )
    }

    /// Replaces `b` by L⁻ᵀb, which after [`Self::whiten`] completes a solve.
    pub fn back_substitute(&self, b: &mut [f64]) {
        vectorised(
            #[inline(always)]
            || {
                for j in (0..b.len()).rev() {
                    let column = self.0.col_as_slice(j);
                    b[j] = (b[j] - dot(&column[j + 1..], &b[j + 1..])) / column[j];
                }
            },
        );
    }

    /// Replaces `b` by (LLᵀ)⁻¹b, and returns bᵀ(LLᵀ)⁻¹b.
    pub fn solve(&self, b: &mut [f64]) -> f64 {
        let explained = self.whiten(b);
        self.back_substitute(b);
        explained
    }

    /// L⁻¹.
    pub fn inverse_factor(&self) -> Mat<f64> {
        let mut inverse = Mat::zeros(self.0.nrows(), self.0.nrows());
        invert_lower_triangular(inverse.as_mut(), self.0.as_ref(), Par::Seq);
        inverse
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cholesky_matches_nalgebra() {
        let a = DMatrix::from_fn(90, 40, |i, j| ((i * i + 3) as f64 * (j + 1) as f64).sin());
        let mut gram = Mat::zeros(40, 40);
        add_gram(gram.as_mut(), view(&a));
        let (ours, theirs) = (Cholesky::new(gram, 1e-12), a.tr_mul(&a));
        let mut solution = vec![1.0; 40];
        ours.solve(&mut solution);
        let back = &theirs * nalgebra::DVector::from_vec(solution);
        assert!(back.iter().all(|value| (value - 1.0).abs() < 1e-9));
        let mut several = vec![[0.0; AT_ONCE]; 40];
        (5..40).for_each(|row| several[row][3] = row as f64);
        let alone = ours.whiten(&mut several.iter().map(|row| row[3]).collect::<Vec<_>>());
        approx::assert_relative_eq!(ours.whiten_several(&mut several, 5)[3], alone, max_relative = 1e-9);
        assert!((ours.log_determinant() - theirs.determinant().ln()).abs() < 1e-9);
    }

    #[test]
    fn a_singular_matrix_has_a_finite_factor() {
        let mut b = [1.0; 3];
        let explained = Cholesky::new(Mat::from_fn(3, 3, |_, _| 1.0), 1e-9).solve(&mut b);
        assert!((explained - 1.0).abs() < 1e-6 && b.iter().all(|x| x.is_finite()));
    }
}
