//! Ridge regression with a Gaussian kernel of low rank, plus a line in each predictor.
//!
//! The function is a sum of Gaussian bumps at a few of the rows, the landmarks (Nyström's
//! method). The sums of products are gathered in blocks of rows, so time is O(n·rank²) and the
//! memory does not grow with n.

use nalgebra::DMatrix;

use super::cholesky::Cholesky;
use super::dense::{column, column_mut, gram};
use super::parallel;
use super::simd::{add_scaled, exp2, gaussian_rate, squared_distances, vectorised};
use super::stats::{greater, least_by, spread_rows};

/// Rows whose bumps are held at once: with 128 landmarks they fit the second cache. A power of two would put
/// all columns in the same few lines of the first.
const BLOCK: usize = 248;
/// Added to the diagonal of the landmarks' kernel matrix, which is nearly singular.
const JITTER: f64 = 1e-6;
/// A hundred times the rounding error of the sums of products, for each row and landmark. The
/// penalty must outweigh that error, or a long table's system is indefinite and its fit seems perfect.
const ROUNDING: f64 = 2e-14;
/// The ratios of noise variance to signal variance from which the marginal likelihood picks.
pub const RIDGES: [f64; 4] = [0.003, 0.05, 0.5, 4.0];

/// Gaussian bumps of one width at fixed landmarks.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bumps {
    landmarks: Vec<Vec<f64>>,
    length_scale: f64,
}

impl Bumps {
    pub fn new(predictors: &[Vec<f64>], rank: usize, length_scale: f64) -> Self {
        let rows = spread_rows(predictors.first().map_or(0, Vec::len), rank);
        let landmarks = rows.iter().map(|&row| predictors.iter().map(|x| x[row]).collect()).collect();
        Self { landmarks, length_scale }
    }

    #[cfg(feature = "serde")]
    pub fn is_valid(&self, predictors: usize, coefficients: &[f64]) -> bool {
        predictors > 0
            && self.length_scale > 0.0
            && self.landmarks.iter().all(|landmark| landmark.len() == predictors)
            && coefficients.len() == 1 + predictors + self.landmarks.len()
    }

    #[inline(always)]
    fn bump(&self, out: &mut [f64], landmark: &[f64], predictors: &[Vec<f64>], start: usize) {
        let rate = gaussian_rate(self.length_scale);
        squared_distances(out, predictors, start, landmark);
        for value in out {
            *value = exp2::<false>(rate * *value);
        }
    }

    /// The values at the first `rows` rows of the function with a [`Solution`]'s coefficients.
    pub fn predict(&self, predictors: &[Vec<f64>], rows: usize, coefficients: &[f64]) -> Vec<f64> {
        let (slopes, heights) = coefficients[1..].split_at(predictors.len());
        let mut values = vec![coefficients[0]; rows];
        vectorised(
            #[inline(always)]
            || {
                let mut bump = [0.0; BLOCK];
                for block in parallel::blocks(rows, BLOCK) {
                    let (out, bump) = (&mut values[block.clone()], &mut bump[..block.len()]);
                    for (x, &slope) in predictors.iter().zip(slopes) {
                        add_scaled(out, slope, &x[block.clone()]);
                    }
                    for (landmark, &height) in self.landmarks.iter().zip(heights) {
                        self.bump(bump, landmark, predictors, block.start);
                        add_scaled(out, height, bump);
                    }
                }
            },
        );
        values
    }

    /// [`Bumps::predict`] for one row, which is vectorised over the landmarks.
    pub fn predict_one(&self, point: &[f64], coefficients: &[f64]) -> f64 {
        let rate = gaussian_rate(self.length_scale);
        let squared_distance =
            |landmark: &Vec<f64>| point.iter().zip(landmark).map(|(x, centre)| (x - centre) * (x - centre)).sum();
        let mut bumps: Vec<f64> = self.landmarks.iter().map(squared_distance).collect();
        vectorised(
            #[inline(always)]
            || bumps.iter_mut().for_each(|value| *value = exp2::<false>(rate * *value)),
        );
        let terms = point.iter().chain(&bumps).zip(&coefficients[1..]);
        terms.fold(coefficients[0], |sum, (value, coefficient)| sum + coefficient * value)
    }

    /// The sums of products of the constant, the predictors, the bumps and the targets.
    fn gram(&self, predictors: &[Vec<f64>], targets: &[Vec<f64>]) -> DMatrix<f64> {
        let size = 1 + predictors.len() + self.landmarks.len() + targets.len();
        parallel::sum(targets[0].len(), BLOCK, |block| {
            let mut features = DMatrix::zeros(block.len(), size);
            let (lines, rest) = features.as_mut_slice().split_at_mut((1 + predictors.len()) * block.len());
            let (bumps, rest) = rest.split_at_mut(self.landmarks.len() * block.len());
            lines[..block.len()].fill(1.0);
            let copies = lines[block.len()..].chunks_mut(block.len()).chain(rest.chunks_mut(block.len()));
            for (out, values) in copies.zip(predictors.iter().chain(targets)) {
                out.copy_from_slice(&values[block.clone()]);
            }
            vectorised(
                #[inline(always)]
                || {
                    for (out, landmark) in bumps.chunks_mut(block.len()).zip(&self.landmarks) {
                        self.bump(out, landmark, predictors, block.start);
                    }
                },
            );
            gram(&features)
        })
    }

    fn kernel_matrix(&self, jitter: f64) -> DMatrix<f64> {
        let rank = self.landmarks.len();
        let width = self.landmarks.first().map_or(0, Vec::len);
        let columns: Vec<Vec<f64>> = (0..width).map(|j| self.landmarks.iter().map(|x| x[j]).collect()).collect();
        let mut kernel = DMatrix::zeros(rank, rank);
        vectorised(
            #[inline(always)]
            || {
                for (j, landmark) in self.landmarks.iter().enumerate() {
                    self.bump(column_mut(&mut kernel, j), landmark, &columns, 0);
                    kernel[(j, j)] += jitter;
                }
            },
        );
        kernel
    }

    /// Fits each target, in standard units, with whichever of `ridges` suits it best.
    pub fn fit(&self, predictors: &[Vec<f64>], targets: &[Vec<f64>], ridges: &[f64]) -> Vec<Solution> {
        self.fit_weighted(predictors, targets, ridges, 1.0)
    }

    /// [`Bumps::fit`], when each row counts for `weight` of one.
    pub fn fit_weighted(
        &self,
        predictors: &[Vec<f64>],
        targets: &[Vec<f64>],
        ridges: &[f64],
        weight: f64,
    ) -> Vec<Solution> {
        let (n, lines, rank) = (weight * targets[0].len() as f64, 1 + predictors.len(), self.landmarks.len());
        let size = lines + rank;
        let mut gram = self.gram(predictors, targets) * weight;
        // Lines are as good as unpenalised, unless there are nearly as many as rows.
        let line_ridge = if 2 * lines > targets[0].len() { 1.0 } else { 1e-9 * n };
        for j in 1..lines {
            gram[(j, j)] += line_ridge;
        }
        let jitter = ridges.iter().map(|ridge| ROUNDING * n * rank as f64 / ridge).fold(JITTER, greater);
        let kernel = self.kernel_matrix(jitter);
        let unpenalised = Cholesky::new(gram.view((0, 0), (lines, lines)).into_owned(), line_ridge);
        let prior = Cholesky::new(kernel.clone(), jitter / 2.0).log_determinant() + unpenalised.log_determinant();
        let factors: Vec<(Cholesky, f64)> = ridges
            .iter()
            .map(|&ridge| {
                let mut system = gram.view((0, 0), (size, size)).into_owned();
                for j in 0..rank {
                    add_scaled(&mut column_mut(&mut system, lines + j)[lines..], ridge, column(&kernel, j));
                }
                let factor = Cholesky::new(system, ridge * jitter / 2.0);
                let complexity = factor.log_determinant() - prior - rank as f64 * ridge.ln();
                (factor, complexity)
            })
            .collect();
        let solve = |target: usize, (factor, complexity): &(Cholesky, f64)| {
            let row = size + target;
            let mut coefficients: Vec<f64> = (0..size).map(|j| gram[(row, j)]).collect();
            let unexplained = (gram[(row, row)] - factor.solve(&mut coefficients)).max(1e-12 * n);
            Solution { coefficients, unexplained, complexity: *complexity }
        };
        let best = |target| least_by(factors.iter().map(|factor| solve(target, factor)), |s| s.score(n));
        (0..targets.len()).filter_map(best).collect()
    }
}

/// The fit of one target.
#[derive(Debug, Clone)]
pub struct Solution {
    /// The constant, the slopes, and the height of each bump.
    pub coefficients: Vec<f64>,
    /// The residual sum of squares, plus the penalty.
    pub unexplained: f64,
    /// What the bumps add to −2 log marginal likelihood for their freedom.
    pub complexity: f64,
}

impl Solution {
    /// −2 log marginal likelihood on `n` rows, up to a constant.
    pub fn score(&self, n: f64) -> f64 {
        n * (self.unexplained / n).ln() + self.complexity
    }
}
