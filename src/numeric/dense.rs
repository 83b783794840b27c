//! Products of dense matrices, on one thread.
//!
//! nalgebra holds the numbers. Its own products pack their operands first, which takes longer than
//! multiplying the small matrices that a search has thousands of.

use nalgebra::DMatrix;
use pulp::{Simd, WithSimd};

/// The columns of a result that are worked on together.
pub const PANEL: usize = 4;
/// The vectors that meet a panel at once. With their sums, they fill sixteen registers.
const DEPTH: usize = 3;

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
pub fn product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    let mut out = DMatrix::zeros(a.nrows(), b.ncols());
    pulp::Arch::new().dispatch(MatrixProduct { out: &mut out, a, b });
    out
}

/// `aᵀb`.
pub fn cross_product(a: &DMatrix<f64>, b: &DMatrix<f64>) -> DMatrix<f64> {
    let mut out = DMatrix::zeros(a.ncols(), b.ncols());
    pulp::Arch::new().dispatch(CrossProduct { out: &mut out, a, b, is_symmetric: false });
    out
}

/// `aᵀa`. Only its lower triangle is filled.
pub fn gram(a: &DMatrix<f64>) -> DMatrix<f64> {
    let mut out = DMatrix::zeros(a.ncols(), a.ncols());
    pulp::Arch::new().dispatch(CrossProduct { out: &mut out, a, b: a, is_symmetric: true });
    out
}

struct MatrixProduct<'a> {
    out: &'a mut DMatrix<f64>,
    a: &'a DMatrix<f64>,
    b: &'a DMatrix<f64>,
}

impl WithSimd for MatrixProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (rows, mut weights) = (self.a.nrows(), vec![[0.0; PANEL]; self.b.nrows()]);
        for (number, out) in self.out.as_mut_slice().chunks_mut(PANEL * rows.max(1)).enumerate() {
            for j in 0..out.len() / rows {
                for (weights, &weight) in weights.iter_mut().zip(column(self.b, PANEL * number + j)) {
                    weights[j] = weight;
                }
            }
            Panel { out, columns: self.a.as_slice(), weights: &weights, rows }.add(simd, 0);
        }
    }
}

/// Up to [`PANEL`] columns `out`, each of which gains a weighted sum of `columns`. All have this many `rows`.
pub(super) struct Panel<'a> {
    pub out: &'a mut [f64],
    pub columns: &'a [f64],
    /// For each of `columns`, its weight in each of `out`.
    pub weights: &'a [[f64; PANEL]],
    pub rows: usize,
}

impl Panel<'_> {
    /// Adds the sums, from the row `start` on.
    #[inline(always)]
    pub fn add<S: Simd>(&mut self, simd: S, mut start: usize) {
        while start + DEPTH * S::F64_LANES <= self.rows {
            self.add_vectors::<S, DEPTH>(simd, start, 0);
            start += DEPTH * S::F64_LANES;
        }
        // The last rows are reached by stepping back over some that are done.
        let left = self.rows - start;
        match left.div_ceil(S::F64_LANES) {
            vectors if vectors * S::F64_LANES > self.rows => self.add_singly(start),
            0 => {}
            1 => self.add_vectors::<S, 1>(simd, self.rows - S::F64_LANES, S::F64_LANES - left),
            2 => self.add_vectors::<S, 2>(simd, self.rows - 2 * S::F64_LANES, 2 * S::F64_LANES - left),
            _ => self.add_vectors::<S, DEPTH>(simd, self.rows - DEPTH * S::F64_LANES, DEPTH * S::F64_LANES - left),
        }
    }

    /// This many vectors of rows from `start` on, of which the first `done` rows are left alone.
    #[inline(always)]
    fn add_vectors<S: Simd, const VECTORS: usize>(&mut self, simd: S, start: usize, done: usize) {
        let (length, mut sums) = (VECTORS * S::F64_LANES, [[simd.splat_f64s(0.0); VECTORS]; PANEL]);
        for (values, weights) in self.columns.chunks_exact(self.rows).zip(self.weights) {
            let values = S::as_simd_f64s(&values[start..][..length]).0;
            for j in 0..PANEL {
                let weight = simd.splat_f64s(weights[j]);
                for v in 0..VECTORS {
                    sums[j][v] = simd.mul_add_e_f64s(weight, values[v], sums[j][v]);
                }
            }
        }
        for (out, sums) in self.out.chunks_exact_mut(self.rows).zip(&sums) {
            let sums: &[f64] = pulp::bytemuck::cast_slice(sums);
            for (out, sum) in out[start + done..start + length].iter_mut().zip(&sums[done..]) {
                *out += sum;
            }
        }
    }

    #[inline(always)]
    fn add_singly(&mut self, start: usize) {
        for (j, out) in self.out.chunks_exact_mut(self.rows).enumerate() {
            for (values, weights) in self.columns.chunks_exact(self.rows).zip(self.weights) {
                super::simd::add_scaled(&mut out[start..], weights[j], &values[start..]);
            }
        }
    }
}

struct CrossProduct<'a> {
    out: &'a mut DMatrix<f64>,
    a: &'a DMatrix<f64>,
    b: &'a DMatrix<f64>,
    is_symmetric: bool,
}

impl WithSimd for CrossProduct<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { out, a, b, is_symmetric } = self;
        for j in (0..b.ncols()).step_by(PANEL) {
            // Past the last column, that one stands in and its sums are dropped.
            let right = std::array::from_fn(|k| column(b, (j + k).min(b.ncols() - 1)));
            for i in (if is_symmetric { j } else { 0 }..a.ncols()).step_by(DEPTH) {
                let left = std::array::from_fn(|k| column(a, (i + k).min(a.ncols() - 1)));
                for (l, sums) in inner_products(simd, left, right).iter().enumerate().take(b.ncols() - j) {
                    column_mut(out, j + l)[i..].iter_mut().zip(sums).for_each(|(out, &sum)| *out = sum);
                }
            }
        }
    }
}

#[inline(always)]
fn inner_products<S: Simd>(simd: S, left: [&[f64]; DEPTH], right: [&[f64]; PANEL]) -> [[f64; DEPTH]; PANEL] {
    let (rows, mut sums) = (left[0].len(), [[simd.splat_f64s(0.0); DEPTH]; PANEL]);
    let steps = rows / S::F64_LANES;
    let a = [0, 1, 2].map(
        #[inline(always)]
        |i: usize| &S::as_simd_f64s(left[i]).0[..steps],
    );
    let b = [0, 1, 2, 3].map(
        #[inline(always)]
        |j: usize| &S::as_simd_f64s(right[j]).0[..steps],
    );
    for step in 0..steps {
        for j in 0..PANEL {
            for i in 0..DEPTH {
                sums[j][i] = simd.mul_add_e_f64s(a[i][step], b[j][step], sums[j][i]);
            }
        }
    }
    let mut totals = [[0.0; DEPTH]; PANEL];
    for j in 0..PANEL {
        for i in 0..DEPTH {
            totals[j][i] = simd.reduce_sum_f64s(sums[j][i]);
        }
    }
    for row in steps * S::F64_LANES..rows {
        for j in 0..PANEL {
            for i in 0..DEPTH {
                totals[j][i] += left[i][row] * right[j][row];
            }
        }
    }
    totals
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_match_nalgebra_s_at_every_size() {
        let filled = |rows, columns| DMatrix::from_fn(rows, columns, |i, j| ((i * i + 3 * j) as f64).sin());
        for (rows, inner, columns) in (1..60).map(|k| (k, 1 + k * 7 % 23, 1 + k * 5 % 11)) {
            let (a, b) = (filled(rows, inner), filled(inner, columns));
            assert!((product(&a, &b) - &a * &b).amax() < 1e-12);
            assert!((cross_product(&a.transpose(), &b) - &a * &b).amax() < 1e-12);
            assert!((gram(&a) - a.tr_mul(&a)).lower_triangle().amax() < 1e-12);
        }
    }
}
