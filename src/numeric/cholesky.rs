//! Cholesky factors, and the solves that use them.

use nalgebra::DMatrix;
use pulp::{Simd, WithSimd};

use super::dense::{PANEL, Panel, column, column_mut};
use super::simd::{add_scaled, dot, plus_scaled, vectorised};

/// The vectors that fill one of the widest registers, side by side.
pub const AT_ONCE: usize = 8;
/// A pivot that gives zero coefficients, and whose square is still finite.
const HUGE_PIVOT: f64 = 1e150;

/// The factor L of a symmetric matrix LLᵀ. What lies above its diagonal has no meaning.
pub struct Cholesky(DMatrix<f64>);

struct Factoring<'a> {
    matrix: &'a mut DMatrix<f64>,
    least_pivot: f64,
}

impl WithSimd for Factoring<'_> {
    /// Whether every pivot is finite.
    type Output = bool;

    /// A few columns at a time lose what the earlier ones explain, and then what they share with each other.
    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> bool {
        let (rows, mut is_finite) = (self.matrix.nrows(), true);
        let mut weights = Vec::with_capacity(if rows > PANEL { rows } else { 0 });
        for first in (0..rows).step_by(PANEL) {
            let (columns, rest) = self.matrix.as_mut_slice().split_at_mut(first * rows);
            let out = &mut rest[..PANEL.min(rows - first) * rows];
            if first > 0 {
                weights.clear();
                for earlier in columns.chunks_exact(rows) {
                    weights.push(std::array::from_fn(|j| -earlier[(first + j).min(rows - 1)]));
                }
                Panel { out, columns, weights: &weights, rows }.add(simd, first);
            }
            for j in first..rows.min(first + PANEL) {
                let (earlier, own) = out.split_at_mut((j - first) * rows);
                let own = &mut own[j..rows];
                for earlier in earlier.chunks_exact(rows) {
                    add_scaled(own, -earlier[j], &earlier[j..]);
                }
                is_finite &= own[0].is_finite();
                own[0] = own[0].max(self.least_pivot);
                let per_root = own[0].sqrt().recip();
                own.iter_mut().for_each(|value| *value *= per_root);
            }
        }
        is_finite
    }
}

impl Cholesky {
    /// Factors the lower triangle of a positive semidefinite matrix.
    ///
    /// A pivot that rounding takes below `least_pivot` is raised to it, so that a singular matrix
    /// still has a factor. Callers add a ridge of that size, which makes this rare.
    pub fn new(mut lower: DMatrix<f64>, least_pivot: f64) -> Self {
        if !pulp::Arch::new().dispatch(Factoring { matrix: &mut lower, least_pivot }) {
            lower.fill(0.0);
            lower.fill_diagonal(HUGE_PIVOT);
        }
        Self(lower)
    }

    /// The factor of XᵀX + penalty·I, from XᵀX. Its `solve` is ridge regression.
    pub fn with_ridge(mut gram: DMatrix<f64>, penalty: f64) -> Self {
        (0..gram.nrows()).for_each(|j| gram[(j, j)] += penalty);
        Self::new(gram, penalty)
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
                    let column = column(&self.0, j);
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
                    let column = column(&self.0, j);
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
                    let column = column(&self.0, j);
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
    pub fn inverse_factor(&self) -> DMatrix<f64> {
        let size = self.0.nrows();
        let (mut inverse, mut units) = (DMatrix::zeros(size, size), vec![[0.0; AT_ONCE]; size]);
        for first in (0..size).step_by(AT_ONCE) {
            let count = AT_ONCE.min(size - first);
            units.fill([0.0; AT_ONCE]);
            (0..count).for_each(|k| units[first + k][k] = 1.0);
            self.whiten_several(&mut units, first);
            for k in 0..count {
                column_mut(&mut inverse, first + k).iter_mut().zip(&units).for_each(|(out, row)| *out = row[k]);
            }
        }
        inverse
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cholesky_matches_nalgebra() {
        let a = DMatrix::from_fn(90, 40, |i, j| ((i * i + 3) as f64 * (j + 1) as f64).sin());
        let (ours, theirs) = (Cholesky::new(crate::numeric::dense::gram(&a), 1e-12), a.tr_mul(&a));
        let mut solution = vec![1.0; 40];
        ours.solve(&mut solution);
        let back = &theirs * nalgebra::DVector::from_vec(solution);
        assert!(back.iter().all(|value| (value - 1.0).abs() < 1e-9));
        let mut several = vec![[0.0; AT_ONCE]; 40];
        (5..40).for_each(|row| several[row][3] = row as f64);
        let alone = ours.whiten(&mut several.iter().map(|row| row[3]).collect::<Vec<_>>());
        approx::assert_relative_eq!(ours.whiten_several(&mut several, 5)[3], alone, max_relative = 1e-9);
        assert!((ours.inverse_factor() * theirs.clone().cholesky().unwrap().l()).is_identity(1e-9));
        assert!((ours.log_determinant() - theirs.determinant().ln()).abs() < 1e-9);
    }

    #[test]
    fn a_singular_matrix_has_a_finite_factor() {
        let mut b = [1.0; 3];
        let explained = Cholesky::new(DMatrix::from_fn(3, 3, |_, _| 1.0), 1e-9).solve(&mut b);
        assert!((explained - 1.0).abs() < 1e-6 && b.iter().all(|x| x.is_finite()));
    }
}
