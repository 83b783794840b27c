//! The term by which two columns interact.

use std::ops::Range;

use nalgebra::DMatrix;

use super::column::{ColumnBasis, Factors, MOST_DEGREE, degree_for, narrowed};
use crate::numeric::cholesky::Cholesky;
use crate::numeric::dense::{column, product};
use crate::numeric::parallel;
use crate::numeric::simd::{dot, vectorised};
use crate::numeric::single::{BLOCK, add_combinations, cross_products, slices};

/// The functions that are kept row by row, for models that are not fitted by least squares: all up
/// to a total degree of 6.
pub(super) const DENSE_FUNCTIONS: usize = 15;

/// Products of correlated columns are nearly dependent. This keeps the directions that only a few rows see from being
/// blown up to full size.
const RIDGE: f64 = 0.02;
/// For each row, a hundred times the rounding error of a sum of products. It is added to each product's sum of squares,
/// so that rounding cannot make a fit seem perfect.
const ROUNDING: f64 = 1e-5;

/// Products of a factor of each column, centred, nearly orthonormal, and sorted by roughness.
pub(super) struct Pair {
    of_columns: [Factors; 2],
    /// The factors in each raw product, counted from 0.
    factors: Vec<(usize, usize)>,
    pub roughness: Vec<usize>,
    means: Vec<f64>,
    /// Takes the raw products (rows) to the term's functions (columns). It is upper triangular.
    mixing: DMatrix<f64>,
    /// The sums of products of the functions.
    pub gram: DMatrix<f64>,
}

impl Pair {
    /// Over this many rows, each of this weight.
    pub fn new(columns: [&ColumnBasis; 2], rows: usize, weight: f64) -> Self {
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
        // The sums of products, and in a last column the plain sums.
        let sums = parallel::sum(rows, BLOCK, |block| {
            let mut products = pair.raw(columns, block.clone(), size);
            products.push(vec![1.0; block.len()]);
            cross_products(&slices(&products[..size]), &slices(&products))
        });
        let means: Vec<f64> = column(&sums, size).iter().map(|sum| sum / n).collect();
        let identity = DMatrix::<f64>::identity(size, size);
        let gram = DMatrix::from_fn(size, size, |k, l| sums[(k, l)] - n * means[k] * means[l]);
        pair.mixing = Cholesky::new(&gram / n + &identity * RIDGE, RIDGE / 2.0).inverse_factor().transpose();
        pair.gram = pair.mix(&pair.mix(&(gram + identity * ROUNDING * n)).transpose()) * weight;
        pair.means = means;
        pair
    }

    pub fn size(&self) -> usize {
        self.factors.len()
    }

    /// The first `count` centred products in some rows of the two columns, before mixing.
    pub fn raw(&self, columns: [&ColumnBasis; 2], rows: Range<usize>, count: usize) -> Vec<Vec<f32>> {
        let [a, b] = columns.map(|column| column.values(rows.clone()));
        let [a, b] = factor_values(&self.of_columns, &self.factors[..count], [&a, &b]);
        let mut products = vec![vec![0.0; rows.len()]; count];
        vectorised(
            #[inline(always)]
            || {
                for ((product, &(i, j)), &mean) in products.iter_mut().zip(&self.factors).zip(&self.means) {
                    for ((product, a), b) in product.iter_mut().zip(&a[i]).zip(&b[j]) {
                        *product = a * b - mean as f32;
                    }
                }
            },
        );
        products
    }

    /// The first `count` functions, in some rows of the two columns.
    pub fn functions(&self, columns: [&ColumnBasis; 2], rows: Range<usize>, count: usize) -> Vec<Vec<f32>> {
        let mut functions = vec![vec![0.0; rows.len()]; count];
        let weights = narrowed(self.mixing.view((0, 0), (count, count)).into_owned().as_slice());
        add_combinations(&mut functions, &slices(&self.raw(columns, rows, count)), &weights);
        functions
    }

    /// Turns a matrix with a column for each raw product into one with a column for each function.
    pub fn mix(&self, raw: &DMatrix<f64>) -> DMatrix<f64> {
        product(raw, &self.mixing)
    }

    /// The combination of the first functions with these coefficients.
    pub fn surface(&self, coefficients: &[f64]) -> Surface {
        let mixed = self.mixing.columns(0, coefficients.len()) * nalgebra::DVector::from_column_slice(coefficients);
        let weights = &mixed.as_slice()[..coefficients.len()];
        Surface {
            of_columns: self.of_columns.clone(),
            factors: self.factors[..weights.len()].to_vec(),
            weights: narrowed(weights),
            offset: dot(weights, &self.means) as f32,
        }
    }
}

/// The values of those factors of each column that some products need.
fn factor_values(of_columns: &[Factors; 2], products: &[(usize, usize)], [a, b]: [&[f32]; 2]) -> [Vec<Vec<f32>>; 2] {
    let (mut of_a, mut of_b) = (0, 0);
    for &(i, j) in products {
        (of_a, of_b) = (of_a.max(i + 1), of_b.max(j + 1));
    }
    [of_columns[0].evaluate(a, of_a), of_columns[1].evaluate(b, of_b)]
}

/// A fitted function of two columns: a weighted sum of products of their factors.
#[derive(Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Surface {
    of_columns: [Factors; 2],
    factors: Vec<(usize, usize)>,
    weights: Vec<f32>,
    offset: f32,
}

impl Surface {
    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        let [a, b] = &self.of_columns;
        a.is_valid()
            && b.is_valid()
            && self.factors.len() == self.weights.len()
            && self.factors.iter().all(|&(i, j)| i < a.len() && j < b.len())
    }

    pub fn at_one(&self, values: [f64; 2]) -> f64 {
        let [mut a, mut b] = [[0.0; MOST_DEGREE]; 2];
        self.of_columns[0].evaluate_one(values[0] as f32, &mut a);
        self.of_columns[1].evaluate_one(values[1] as f32, &mut b);
        let products = self.factors.iter().zip(&self.weights).map(|(&(i, j), weight)| weight * a[i] * b[j]);
        f64::from(products.sum::<f32>() - self.offset)
    }

    pub fn add_values(&self, out: &mut [f32], [a, b]: [&[f32]; 2]) {
        for block in parallel::blocks(out.len(), BLOCK) {
            let [a, b] = factor_values(&self.of_columns, &self.factors, [&a[block.clone()], &b[block.clone()]]);
            let out = &mut out[block];
            vectorised(
                #[inline(always)]
                || {
                    for (&(i, j), weight) in self.factors.iter().zip(&self.weights) {
                        for ((out, a), b) in out.iter_mut().zip(&a[i]).zip(&b[j]) {
                            *out += weight * a * b;
                        }
                    }
                    out.iter_mut().for_each(|value| *value -= self.offset);
                },
            );
        }
    }
}
