//! The term by which two columns interact.

use nalgebra::DMatrix;

use super::column::{Column, Factors, degree_for};
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{column, column_mut, gram, product};
use crate::numeric::parallel;
use crate::numeric::simd::{dot, vectorised};
use crate::numeric::stats::mean;

/// Rows whose functions are held at once. A power of two would put all columns in the same few lines of the cache.
pub(super) const BLOCK: usize = 504;
/// The functions that are kept row by row, for models that are not fitted by least squares: all up
/// to a total degree of 6.
pub(super) const DENSE_FUNCTIONS: usize = 15;

/// Products of correlated columns are nearly dependent. This keeps the directions that only a few rows see from being
/// blown up to full size.
const RIDGE: f64 = 0.02;

/// Products of a factor of each column, centred, nearly orthonormal, and sorted by roughness.
pub(super) struct Pair {
    of_columns: [Factors; 2],
    /// The factors in each raw product, counted from 0.
    factors: Vec<(usize, usize)>,
    pub roughness: Vec<usize>,
    means: Vec<f64>,
    /// Takes the raw products (rows) to the term's functions (columns).
    mixing: DMatrix<f64>,
    /// The sums of products of the functions.
    pub gram: DMatrix<f64>,
}

impl Pair {
    /// Over so many rows, each of this weight.
    pub fn new(columns: [&Column; 2], rows: usize, weight: f64) -> Self {
        let of_columns = columns.map(|column| column.factors.clone());
        let roughness = |&(a, b): &(usize, usize)| of_columns[0].roughness(a) + of_columns[1].roughness(b);
        let by_degree = (0..degree_for(rows) - 1).flat_map(|sum| (0..=sum).map(move |a| (a, sum - a)));
        let mut factors: Vec<_> =
            by_degree.filter(|&(a, b)| a < of_columns[0].len() && b < of_columns[1].len()).collect();
        factors.sort_by_key(roughness);
        let (n, size, roughness) = (rows as f64, factors.len(), factors.iter().map(roughness).collect());
        let empty = DMatrix::zeros(size, size);
        let mut pair =
            Self { of_columns, factors, roughness, means: vec![0.0; size], mixing: empty.clone(), gram: empty };
        // The sums of products, and in a last column the means.
        let sums = parallel::sum(rows, BLOCK, |block| {
            let [a, b] = columns.map(|column| column.values(block.clone()));
            let products = pair.raw(&a, &b);
            let mut sums = gram(&products).insert_column(size, 0.0);
            (0..size).for_each(|k| sums[(k, size)] = a.len() as f64 / n * mean(column(&products, k)));
            sums
        });
        let means = column(&sums, size).to_vec();
        let gram = DMatrix::from_fn(size, size, |k, l| sums[(k.max(l), k.min(l))] - n * means[k] * means[l]);
        let ridged = DMatrix::from_fn(size, size, |k, l| gram[(k, l)] / n + if k == l { RIDGE } else { 0.0 });
        let inverse = Cholesky::new(ridged, RIDGE / 2.0).inverse_factor();
        pair.mixing = inverse.transpose();
        pair.gram = pair.mix(&pair.mix(&gram).transpose()) * weight;
        pair.means = means;
        pair
    }

    pub fn size(&self) -> usize {
        self.factors.len()
    }

    /// The centred products at some rows, before mixing.
    pub fn raw(&self, a: &[f64], b: &[f64]) -> DMatrix<f64> {
        let mut products = DMatrix::zeros(a.len(), self.size());
        let (a, b) = (self.of_columns[0].evaluate(a, usize::MAX), self.of_columns[1].evaluate(b, usize::MAX));
        vectorised(
            #[inline(always)]
            || {
                for (k, (&(i, j), mean)) in self.factors.iter().zip(&self.means).enumerate() {
                    for ((out, a), b) in column_mut(&mut products, k).iter_mut().zip(&a[i]).zip(&b[j]) {
                        *out = a * b - mean;
                    }
                }
            },
        );
        products
    }

    /// Turns a matrix with a column for each raw product into one with a column for each function.
    pub fn mix(&self, raw: &DMatrix<f64>) -> DMatrix<f64> {
        product(raw, &self.mixing)
    }

    /// Adds the values of the combination of the first functions with these coefficients.
    pub fn add_values(&self, out: &mut [f64], a: &[f64], b: &[f64], coefficients: &[f64]) {
        let mixed = self.mixing.columns(0, coefficients.len()) * nalgebra::DVector::from_column_slice(coefficients);
        let weights = &mixed.as_slice()[..coefficients.len()];
        let (offset, count) =
            (dot(weights, &self.means), self.factors[..weights.len()].iter().map(|&(i, j)| i.max(j) + 1).max());
        for block in parallel::blocks(out.len(), BLOCK) {
            let a = self.of_columns[0].evaluate(&a[block.clone()], count.unwrap_or(0));
            let b = self.of_columns[1].evaluate(&b[block.clone()], count.unwrap_or(0));
            let out = &mut out[block];
            vectorised(
                #[inline(always)]
                || {
                    for (&(i, j), weight) in self.factors.iter().zip(weights) {
                        for ((out, a), b) in out.iter_mut().zip(&a[i]).zip(&b[j]) {
                            *out += weight * a * b;
                        }
                    }
                    out.iter_mut().for_each(|value| *value -= offset);
                },
            );
        }
    }
}
