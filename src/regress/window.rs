//! A kernel smoother at one bandwidth.
//!
//! A local fit is a weighted mean of the targets, whose weights depend on the predictors alone. So
//! the weights are found once for all targets, for a tile of queries with one in each SIMD lane.

use std::ops::Range;

use nalgebra::DMatrix;

use super::points::{Points, Queries, by_target};
use super::standard::Training;
use crate::numeric::lanes::{LANES, Lanes, first_row_of_inverse, row_start};
use crate::numeric::parallel;
use crate::numeric::simd::{can_fuse, gaussian_rate, vectorised};
use crate::numeric::stats::range;

/// Queries for one task, which share their buffers.
const TASK: usize = 16 * LANES;
/// Points or targets taken at once: enough sums to keep the multipliers busy, and few enough for
/// the registers.
const BLOCK: usize = 4;

/// The terms of a polynomial, the constant included.
pub(super) fn terms(degree: usize, predictors: usize) -> usize {
    [1, 1 + predictors, row_start(1 + predictors)][degree]
}

pub(super) struct Window {
    degree: usize,
    bandwidth: f64,
    ridge: f64,
    points: Points,
    /// For each block of points, each predictor in bandwidths. The last point fills the last block.
    blocks: Vec<[f64; BLOCK]>,
    /// For each block of targets, each point's means. A lone target has blocks of points instead.
    means: Vec<[f64; BLOCK]>,
    /// The binary logarithm of each point's count of rows.
    log_counts: Vec<f64>,
    /// Each target's range. Predictions stay inside it, since Theorem 2 needs a bound.
    bounds: Vec<(f64, f64)>,
}

impl Window {
    /// With a `cell`, the rows in each cell of that width are merged.
    pub fn new(training: &Training, degree: usize, bandwidth: f64, ridge: f64, cell: Option<f64>) -> Self {
        fn block(values: &[f64], start: usize) -> [f64; BLOCK] {
            std::array::from_fn(|i| values[(start + i).min(values.len() - 1)])
        }
        let (points, targets) = (Points::new(training, cell), training.targets.len());
        let starts = |len| (0..len).step_by(BLOCK);
        let in_bandwidths = |x: &[f64], j: usize| block(x, j).map(|x| x / bandwidth);
        let blocks =
            starts(points.len()).flat_map(|j| points.columns.iter().map(move |x| in_bandwidths(x, j))).collect();
        let by_point = || points.means.as_slice().chunks(targets);
        let means = match targets {
            1 => starts(points.len()).map(|j| block(points.means.as_slice(), j)).collect(),
            _ => starts(targets).flat_map(|t| by_point().map(move |means| block(means, t))).collect(),
        };
        let log_counts = points.counts.iter().map(|count| count.log2()).collect();
        let bounds = training.targets.iter().map(|y| range(y)).collect();
        Self { degree, bandwidth, ridge, points, blocks, means, log_counts, bounds }
    }

    /// A column of predictions for each target.
    pub fn smooth(&self, queries: Queries) -> Vec<Vec<f64>> {
        let smooth_task = if can_fuse() { Self::smooth_task::<true> } else { Self::smooth_task::<false> };
        let blocks = parallel::map(parallel::blocks(queries.len(), TASK), |task| smooth_task(self, queries, task));
        let mut predictions = by_target(&blocks, self.bounds.len());
        for (column, &(low, high)) in predictions.iter_mut().zip(&self.bounds) {
            column.iter_mut().for_each(|value| *value = value.max(low).min(high));
        }
        predictions
    }

    fn smooth_task<const F: bool>(&self, queries: Queries, task: Range<usize>) -> DMatrix<f64> {
        let (points, mut tile) = (&self.points, Tile::<F>::new(self));
        let mut out = DMatrix::zeros(self.bounds.len(), task.len());
        let (mut query, mut own_points) = (vec![0.0; points.columns.len()], Vec::new());
        for lanes in parallel::blocks(task.len(), LANES) {
            let mut own_rows = [None; LANES];
            for (lane, i) in lanes.clone().enumerate() {
                own_rows[lane] = queries.read(task.start + i, &mut query);
                tile.queries.iter_mut().zip(&query).for_each(|(lanes, &x)| lanes.0[lane] = x / self.bandwidth);
            }
            own_points.clear();
            own_points.extend(own_rows.iter().flatten().map(|&row| points.of_row[row]));
            let scale = vectorised(
                #[inline(always)]
                || tile.smooth(&own_points),
            );
            for (lane, i) in lanes.enumerate() {
                for target in 0..self.bounds.len() {
                    let mut sum = tile.sums[target / BLOCK][target % BLOCK].0[lane];
                    if let Some(row) = own_rows[lane] {
                        let own = own_points[lane];
                        let others = points.mean_without(target, own, queries.own_value(target, row));
                        sum += tile.weights.as_flattened()[own].0[lane] * (others - points.means[(target, own)]);
                    }
                    out[(target, i)] = sum * scale.0[lane];
                }
            }
        }
        out
    }
}

/// The buffers for one query in each lane.
struct Tile<'a, const F: bool> {
    window: &'a Window,
    /// By predictor, in bandwidths.
    queries: Vec<Lanes<F>>,
    /// By point.
    weights: Vec<[Lanes<F>; BLOCK]>,
    /// The polynomial's terms at one block of points, without the constant.
    terms: Vec<[Lanes<F>; BLOCK]>,
    /// The weighted sums of products of the terms: a lower triangle, by rows.
    moments: Vec<Lanes<F>>,
    coefficients: Vec<Lanes<F>>,
    /// The weighted sum of each target.
    sums: Vec<[Lanes<F>; BLOCK]>,
}

impl<'a, const F: bool> Tile<'a, F> {
    fn new(window: &'a Window) -> Self {
        let predictors = window.points.columns.len();
        let terms = terms(window.degree, predictors);
        let blocks = |len: usize| vec![[Lanes::ZERO; BLOCK]; len];
        Self {
            window,
            queries: vec![Lanes::ZERO; predictors],
            weights: blocks(window.points.len().div_ceil(BLOCK)),
            terms: blocks(terms - 1),
            moments: vec![Lanes::ZERO; row_start(terms)],
            coefficients: vec![Lanes::ZERO; terms],
            sums: blocks(window.bounds.len().div_ceil(BLOCK)),
        }
    }

    /// Fills the weights and the sums, and returns what they must be multiplied by. Each lane may
    /// have a point in `own`, of which one row is left out.
    #[inline(always)]
    fn smooth(&mut self, own: &[usize]) -> Lanes<F> {
        let nearest = self.measure_distances(own);
        let total = self.weigh(nearest, own);
        let scale = if self.window.degree == 0 {
            Lanes::all(1.0).zip(total, |one, total| one / total)
        } else {
            self.solve_polynomial(total);
            self.weigh_by_polynomial();
            Lanes::all(1.0)
        };
        if self.window.bounds.len() == 1 {
            self.sum_lone_target();
        } else {
            self.sum_targets();
        }
        scale
    }

    /// Fills the weights with squared distances, and returns the least. A point that is only a row
    /// to leave out is infinitely far.
    #[inline(always)]
    fn measure_distances(&mut self, own: &[usize]) -> Lanes<F> {
        let (counts, mut nearest) = (&self.window.points.counts, Lanes::all(f64::INFINITY));
        let blocks = self.window.blocks.chunks_exact(self.queries.len());
        for (out, block) in self.weights.iter_mut().zip(blocks) {
            let mut squares = [Lanes::ZERO; BLOCK];
            for (x, &query) in block.iter().zip(&self.queries) {
                for j in 0..BLOCK {
                    let difference = Lanes::all(x[j]) - query;
                    squares[j].add_product(difference, difference);
                }
            }
            nearest = nearest.min(squares[0].min(squares[1]).min(squares[2].min(squares[3])));
            *out = squares;
        }
        if !own.is_empty() {
            let distances = self.weights.as_flattened_mut();
            for (lane, &own) in own.iter().enumerate().filter(|&(_, &own)| counts[own] == 1.0) {
                distances[own].0[lane] = f64::INFINITY;
            }
            nearest = Lanes::all(f64::INFINITY);
            for &distance in &distances[..counts.len()] {
                nearest = nearest.min(distance);
            }
        }
        nearest
    }

    /// Turns squared distances into Gaussian weights, and returns their sum. The nearest row has
    /// weight 1, so they cannot all underflow, however far off the query is.
    #[inline(always)]
    fn weigh(&mut self, nearest: Lanes<F>, own: &[usize]) -> Lanes<F> {
        let counts = &self.window.points.counts;
        let (weights, filling) = self.weights.as_flattened_mut().split_at_mut(counts.len());
        filling.fill(Lanes::ZERO);
        let (rate, mut total) = (Lanes::all(gaussian_rate(1.0)), Lanes::ZERO);
        for (weight, &log_count) in weights.iter_mut().zip(&self.window.log_counts) {
            let mut power = Lanes::all(log_count);
            power.add_product(rate, *weight - nearest);
            *weight = power.exp2();
            total = total + *weight;
        }
        for (lane, &own) in own.iter().enumerate() {
            let one_row = weights[own].0[lane] / counts[own];
            weights[own].0[lane] -= one_row;
            total.0[lane] -= one_row;
        }
        total
    }

    /// Fills the terms, centred on the queries, at one block of points.
    #[inline(always)]
    fn expand(&mut self, block: usize) {
        let predictors = self.queries.len();
        let (lines, squares) = self.terms.split_at_mut(predictors);
        for ((line, x), &query) in lines.iter_mut().zip(&self.window.blocks[block * predictors..]).zip(&self.queries) {
            for j in 0..BLOCK {
                line[j] = Lanes::all(x[j]) - query;
            }
        }
        let (mut a, mut b) = (0, 0);
        for square in squares {
            for j in 0..BLOCK {
                square[j] = lines[a][j] * lines[b][j];
            }
            (a, b) = if b < a { (a, b + 1) } else { (a + 1, 0) };
        }
    }

    /// Finds the polynomial by which the kernel's weights become those of the local fit.
    #[inline(always)]
    fn solve_polynomial(&mut self, total: Lanes<F>) {
        self.moments.fill(Lanes::ZERO);
        self.moments[0] = total;
        for block in 0..self.weights.len() {
            self.expand(block);
            for (a, term) in self.terms.iter().enumerate() {
                let row = &mut self.moments[row_start(a + 1)..row_start(a + 2)];
                let mut weighted = self.weights[block];
                for j in 0..BLOCK {
                    weighted[j] = weighted[j] * term[j];
                }
                row[0] = row[0] + ((weighted[0] + weighted[1]) + (weighted[2] + weighted[3]));
                for (moment, other) in row[1..].iter_mut().zip(&self.terms) {
                    let mut sum = *moment;
                    for j in 0..BLOCK {
                        sum.add_product(weighted[j], other[j]);
                    }
                    *moment = sum;
                }
            }
        }
        for a in 1..self.coefficients.len() {
            // The relative part keeps the system definite when the query is very far off.
            let diagonal = &mut self.moments[row_start(a) + a];
            *diagonal = *diagonal * Lanes::all(1.0 + 1e-12) + Lanes::all(self.window.ridge);
        }
        first_row_of_inverse(&mut self.coefficients, &mut self.moments, self.window.ridge.min(1.0) / 2.0);
    }

    #[inline(always)]
    fn weigh_by_polynomial(&mut self) {
        let predictors = self.queries.len();
        for (block, points) in self.window.blocks.chunks_exact(predictors).enumerate() {
            let mut values = [self.coefficients[0]; BLOCK];
            for ((x, &query), &slope) in points.iter().zip(&self.queries).zip(&self.coefficients[1..]) {
                for j in 0..BLOCK {
                    values[j].add_product(Lanes::all(x[j]) - query, slope);
                }
            }
            if self.window.degree == 2 {
                self.expand(block);
                for (term, &coefficient) in self.terms.iter().zip(&self.coefficients[1..]).skip(predictors) {
                    for j in 0..BLOCK {
                        values[j].add_product(term[j], coefficient);
                    }
                }
            }
            for (weight, value) in self.weights[block].iter_mut().zip(&values) {
                *weight = *weight * *value;
            }
        }
    }

    #[inline(always)]
    fn sum_lone_target(&mut self) {
        let mut sums = [Lanes::ZERO; BLOCK];
        for (weights, means) in self.weights.iter().zip(&self.window.means) {
            for j in 0..BLOCK {
                sums[j].add_product(weights[j], Lanes::all(means[j]));
            }
        }
        self.sums[0][0] = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }

    #[inline(always)]
    fn sum_targets(&mut self) {
        for (out, means) in self.sums.iter_mut().zip(self.window.means.chunks_exact(self.window.points.len())) {
            let mut sums = [Lanes::ZERO; BLOCK];
            for (&weight, means) in self.weights.as_flattened().iter().zip(means) {
                for t in 0..BLOCK {
                    sums[t].add_product(weight, Lanes::all(means[t]));
                }
            }
            *out = sums;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn processors_that_cannot_fuse_get_the_same_predictions() {
        let wave = |columns| DMatrix::from_fn(45, columns, |i, j| ((i * i + 3) as f64 * (j + columns) as f64).sin());
        let (training, rows) = (Training::new(&wave(2), &wave(5)).unwrap(), (0..45).collect::<Vec<_>>());
        for degree in 0..3 {
            let (window, queries) =
                (Window::new(&training, degree, 0.5, 0.1, None), Queries::LeftOut(&training, &rows));
            let (fused, plain) =
                (window.smooth_task::<true>(queries, 0..45), window.smooth_task::<false>(queries, 0..45));
            assert!(fused.amax() > 0.1 && (fused - plain).amax() < 1e-10);
        }
    }
}
