//! The cross-products of two terms' functions.

use std::sync::Arc;

use nalgebra::DMatrix;

use crate::numeric::dense::column;
use crate::numeric::simd::plus_scaled;

/// A block has a row for each function of one term. It is stored once for both orders of the two.
pub(super) struct Block<'a> {
    pub stored: Stored<'a>,
    pub is_transposed: bool,
}

pub(super) enum Stored<'a> {
    Kept(&'a DMatrix<f64>),
    Cached(Arc<DMatrix<f64>>),
}

impl Block<'_> {
    #[inline(always)]
    fn matrix(&self) -> &DMatrix<f64> {
        match &self.stored {
            Stored::Kept(matrix) => matrix,
            Stored::Cached(matrix) => matrix,
        }
    }

    /// The cross-product of the two first functions.
    pub fn first(&self) -> f64 {
        self.matrix()[0]
    }

    pub fn column(&self, k: usize) -> Vec<f64> {
        let mut out = vec![0.0; if self.is_transposed { self.matrix().ncols() } else { self.matrix().nrows() }];
        self.copy_column(k, &mut out);
        out
    }

    /// Fills `out` from the top of a column.
    #[inline(always)]
    pub fn copy_column(&self, k: usize, out: &mut [f64]) {
        let matrix = self.matrix();
        if self.is_transposed {
            out.iter_mut().zip(matrix.as_slice().chunks_exact(matrix.nrows())).for_each(|(out, row)| *out = row[k]);
        } else {
            out.copy_from_slice(&column(matrix, k)[..out.len()]);
        }
    }

    /// `out -= block * coefficients`, over as many columns as there are coefficients.
    #[inline(always)]
    pub fn subtract_product(&self, out: &mut [f64], coefficients: &[f64]) {
        let matrix = self.matrix();
        if self.is_transposed {
            for (out, row) in out.iter_mut().zip(matrix.as_slice().chunks_exact(matrix.nrows())) {
                *out -= coefficients.iter().zip(row).map(|(coefficient, sum)| coefficient * sum).sum::<f64>();
            }
            return;
        }
        let (fours, rest) = out.as_chunks_mut::<4>();
        for (l, &coefficient) in coefficients.iter().enumerate() {
            let (of_fours, of_rest) = column(matrix, l).as_chunks::<4>();
            for (out, sums) in fours.iter_mut().zip(of_fours) {
                *out = plus_scaled(*out, -coefficient, sums);
            }
            rest.iter_mut().zip(of_rest).for_each(|(out, sum)| *out -= coefficient * sum);
        }
    }
}
