//! Products of long columns in single precision, which are twice as quick as in double.
//!
//! A few columns meet a few others at once, so that each number that is loaded serves several sums.

use nalgebra::DMatrix;
use pulp::{Simd, WithSimd};

use super::parallel::blocks;

/// A sum over more rows than this goes on in double precision. This many rows also stay in the processor's cache.
pub const BLOCK: usize = 1024;
/// The sums of a tile, with their operands, fill sixteen registers, as long as the narrow side is the inner loop.
const NARROW: usize = 3;
const WIDE: usize = 4;

/// The columns as slices.
pub fn slices<C: AsRef<[f32]>>(columns: &[C]) -> Vec<&[f32]> {
    columns.iter().map(AsRef::as_ref).collect()
}

/// The sum of products of each of `left` (rows) with each of `right` (columns). It is quickest if `left` are the more.
pub fn cross_products(left: &[&[f32]], right: &[&[f32]]) -> DMatrix<f64> {
    pulp::Arch::new().dispatch(ProductsKernel { left, right })
}

/// Adds a weighted sum of `columns` to each of `outs`. `weights` has a column for each of `outs`.
pub fn add_combinations(outs: &mut [Vec<f32>], columns: &[&[f32]], weights: &[f32]) {
    pulp::Arch::new().dispatch(Combinations { outs, columns, weights });
}

/// A weighted sum of columns that have this many rows.
#[cfg(feature = "query")]
pub fn combination(rows: usize, columns: &[&[f32]], weights: &[f32]) -> Vec<f32> {
    let mut sums = vec![0.0; rows];
    super::simd::vectorised(
        #[inline(always)]
        || {
            for block in blocks(rows, 4 * BLOCK) {
                for (column, &weight) in columns.iter().zip(weights) {
                    super::simd::add_scaled(&mut sums[block.clone()], weight, &column[block.clone()]);
                }
            }
        },
    );
    sums
}

/// The most that rounding moves an entry of a Gram matrix, as a share of its diagonal.
#[cfg(feature = "query")]
pub const GRAM_ERROR: f64 = 1e-5;

/// Grows the weighted Gram matrix XᵀWX of the first columns, which may be none, to that of them all.
#[cfg(feature = "query")]
pub fn extend_gram(gram: &mut DMatrix<f64>, columns: &[&[f32]], weights: &[f32]) {
    let known = gram.nrows();
    gram.resize_mut(columns.len(), columns.len(), 0.0);
    let mut weighted = [[0.0; BLOCK]; NARROW];
    for rows in blocks(weights.len(), BLOCK) {
        let parts: Vec<&[f32]> = columns.iter().map(|column| &column[rows.clone()]).collect();
        for first in (known..columns.len()).step_by(NARROW) {
            let end = columns.len().min(first + NARROW);
            let mut right = Vec::new();
            for (out, part) in weighted.iter_mut().zip(&parts[first..end]) {
                super::simd::multiply(out, part, &weights[rows.clone()]);
                right.push(&out[..rows.len()]);
            }
            let mut corner = gram.view_mut((0, first), (end, end - first));
            corner += cross_products(&parts[..end], &right);
        }
    }
    gram.fill_lower_triangle_with_upper_triangle();
}

struct ProductsKernel<'a> {
    left: &'a [&'a [f32]],
    right: &'a [&'a [f32]],
}

impl WithSimd for ProductsKernel<'_> {
    type Output = DMatrix<f64>;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> DMatrix<f64> {
        let mut sums = DMatrix::zeros(self.left.len(), self.right.len());
        for rows in blocks(self.left.first().map_or(0, |column| column.len()), BLOCK) {
            for i in (0..self.left.len()).step_by(WIDE) {
                for j in (0..self.right.len()).step_by(NARROW) {
                    match self.right.len() - j {
                        1 => self.add_tile::<S, 1>(simd, &mut sums, (i, j), rows.clone()),
                        2 => self.add_tile::<S, 2>(simd, &mut sums, (i, j), rows.clone()),
                        _ => self.add_tile::<S, NARROW>(simd, &mut sums, (i, j), rows.clone()),
                    }
                }
            }
        }
        sums
    }
}

impl ProductsKernel<'_> {
    /// Adds the products over some rows to the tile of `out` that starts at a corner.
    #[inline(always)]
    fn add_tile<S: Simd, const COLUMNS: usize>(
        &self,
        simd: S,
        out: &mut DMatrix<f64>,
        (top, first): (usize, usize),
        rows: std::ops::Range<usize>,
    ) {
        let (mut left, mut right) = ([(&[][..], &[][..]); WIDE], [(&[][..], &[][..]); COLUMNS]);
        for (i, vectors) in left.iter_mut().enumerate() {
            // Past the last column, that one stands in and its sums are dropped.
            *vectors = S::as_simd_f32s(&self.left[(top + i).min(self.left.len() - 1)][rows.clone()]);
        }
        for (j, vectors) in right.iter_mut().enumerate() {
            *vectors = S::as_simd_f32s(&self.right[first + j][rows.clone()]);
        }
        let mut sums = [[simd.splat_f32s(0.0); WIDE]; COLUMNS];
        for step in 0..left[0].0.len() {
            for i in 0..WIDE {
                for j in 0..COLUMNS {
                    sums[j][i] = simd.mul_add_e_f32s(left[i].0[step], right[j].0[step], sums[j][i]);
                }
            }
        }
        for j in 0..COLUMNS {
            for i in 0..WIDE {
                let (a, b) = (simd.partial_load_f32s(left[i].1), simd.partial_load_f32s(right[j].1));
                let sum = simd.reduce_sum_f32s(simd.mul_add_e_f32s(a, b, sums[j][i]));
                if let Some(total) = out.get_mut((top + i, first + j)) {
                    *total += f64::from(sum);
                }
            }
        }
    }
}

struct Combinations<'a> {
    outs: &'a mut [Vec<f32>],
    columns: &'a [&'a [f32]],
    weights: &'a [f32],
}

impl WithSimd for Combinations<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (rows, length) = (self.outs.first().map_or(0, Vec::len), WIDE * S::F32_LANES);
        let whole = rows - rows % length;
        for start in (0..whole).step_by(length) {
            for first in (0..self.outs.len()).step_by(NARROW) {
                match self.outs.len() - first {
                    1 => self.add_tile::<S, 1>(simd, first, start),
                    2 => self.add_tile::<S, 2>(simd, first, start),
                    _ => self.add_tile::<S, NARROW>(simd, first, start),
                }
            }
        }
        for (out, weights) in self.outs.iter_mut().zip(self.weights.chunks(self.columns.len().max(1))) {
            for (column, &weight) in self.columns.iter().zip(weights) {
                super::simd::add_scaled(&mut out[whole..], weight, &column[whole..]);
            }
        }
    }
}

impl Combinations<'_> {
    /// A few vectors of rows from `start` on, of this many `outs` from the `first` on.
    #[inline(always)]
    fn add_tile<S: Simd, const OUTS: usize>(&mut self, simd: S, first: usize, start: usize) {
        let (length, count) = (WIDE * S::F32_LANES, self.columns.len());
        let (mut sums, mut weights) = ([[simd.splat_f32s(0.0); WIDE]; OUTS], [&[][..]; OUTS]);
        for (j, weights) in weights.iter_mut().enumerate() {
            *weights = &self.weights[(first + j) * count..][..count];
        }
        for (k, column) in self.columns.iter().enumerate() {
            let values = S::as_simd_f32s(&column[start..][..length]).0;
            for i in 0..WIDE {
                for j in 0..OUTS {
                    sums[j][i] = simd.mul_add_e_f32s(simd.splat_f32s(weights[j][k]), values[i], sums[j][i]);
                }
            }
        }
        for (out, sums) in self.outs[first..].iter_mut().zip(sums) {
            for (out, sum) in S::as_mut_simd_f32s(&mut out[start..][..length]).0.iter_mut().zip(sums) {
                *out = simd.add_f32s(*out, sum);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn products_match_nalgebra_s_at_every_size() {
        let filled = |rows, columns| DMatrix::from_fn(rows, columns, |i, j| ((i * i + 3 * j) % 7) as f32 - 3.0);
        let listed = |matrix: &DMatrix<f32>| -> Vec<Vec<f32>> {
            matrix.column_iter().map(|column| column.as_slice().to_vec()).collect()
        };
        for (rows, left, right) in (1..50).map(|k| (k * k, 1 + k * 7 % 13, 1 + k * 5 % 8)) {
            let (a, b, weights) = (filled(rows, left), filled(rows, right), filled(left, right));
            let (columns, mut outs) = (listed(&a), listed(&b));
            assert_eq!(cross_products(&slices(&columns), &slices(&outs)), a.tr_mul(&b).cast::<f64>());
            add_combinations(&mut outs, &slices(&columns), weights.as_slice());
            assert_eq!(outs, listed(&(b + a * weights)));
        }
    }

    #[test]
    #[cfg(feature = "query")]
    fn a_gram_matrix_that_grows_matches_nalgebra_s() {
        for (rows, width) in [(0, 2), (5, 1), (70, 8), (2500, 13), (9000, 4)] {
            // Few values, whose rounding errors add up.
            let a = DMatrix::from_fn(rows, width, |i, j| ((i * i + 3 * j) % 3) as f32 / 0.7 - 1.1);
            let weights: Vec<f32> = (0..rows).map(|i| 1.0 + (i % 2) as f32).collect();
            let columns: Vec<Vec<f32>> = a.column_iter().map(|column| column.iter().copied().collect()).collect();
            let mut gram = DMatrix::zeros(0, 0);
            extend_gram(&mut gram, &slices(&columns[..width / 2]), &weights);
            extend_gram(&mut gram, &slices(&columns), &weights);
            let a = a.cast::<f64>();
            let plain = a.tr_mul(&DMatrix::from_fn(rows, width, |i, j| f64::from(weights[i]) * a[(i, j)]));
            assert!((gram - &plain).iter().all(|error| error.abs() <= GRAM_ERROR * plain[(0, 0)]), "{rows} rows");
            let sums = combination(rows, &slices(&columns), &vec![2.0; width]);
            assert!(sums.iter().zip(a.row_iter()).all(|(&sum, row)| (f64::from(sum) - 2.0 * row.sum()).abs() < 1e-4));
        }
    }
}
