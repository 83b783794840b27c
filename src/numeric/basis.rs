//! A cubic spline basis for one column: orthonormal, and sorted from smooth to rough.
//!
//! This is the Demmler–Reinsch basis. Function 0 is the column itself in standard units, and
//! function k crosses zero about k + 1 times. Each has mean 0 and mean square 1 over the rows.

use nalgebra::DMatrix;

use super::dense::{column, cross_product, product};
use super::moments::{self, Cubic, Places};
use super::simd::add_scaled;
use super::stats;

/// The most intervals that a column is cut into.
pub const MOST_INTERVALS: usize = 30;
/// The most functions in a basis.
pub const MOST_FUNCTIONS: usize = MOST_INTERVALS + 2;

/// A function whose share of data, against roughness, is below this is not seen by the rows.
const LEAST_VISIBLE: f64 = 1e-7;

#[derive(Debug, Clone)]
pub struct Basis {
    knots: Vec<f64>,
    /// One column per function, with four coefficients for each interval.
    pieces: DMatrix<f64>,
}

impl Basis {
    /// The basis of a column in standard units, and the places of its rows. `sorted` is a sorted
    /// sample of the values, from which the knots are chosen.
    pub fn new(values: &[f64], sorted: &[f64]) -> (Self, Places) {
        let (low, high) = stats::range(values);
        let knots = choose_knots(sorted, low, high, intervals_for(values.len()));
        let places = places_among(&knots, values);
        let pieces = demmler_reinsch(&knots, &places);
        (Self { knots, pieces }, places)
    }

    /// The basis of a column of classes, numbered from 0: each class against those after it
    /// (Helmert's contrasts). A class is an interval on which every function is constant.
    pub fn of_classes(classes: &[f64]) -> (Self, Places) {
        let (n, intervals) = (classes.len() as f64, stats::range(classes).1 as usize + 1);
        let mut counts = vec![0.0; intervals];
        classes.iter().for_each(|&class| counts[class as usize] += 1.0);
        let (mut pieces, mut after) = (Vec::new(), n);
        for (class, &count) in counts.iter().enumerate() {
            after -= count;
            if count > 0.0 && after > 0.0 {
                let size = (n / (1.0 / count + 1.0 / after)).sqrt();
                let value = |other: usize| {
                    if other < class {
                        0.0
                    } else if other == class {
                        size / count
                    } else {
                        -size / after
                    }
                };
                pieces.extend((0..intervals).flat_map(|other| [value(other), 0.0, 0.0, 0.0]));
            }
        }
        // A single class has one function, of zeros, as a constant number has.
        pieces.resize(pieces.len().max(4 * intervals), 0.0);
        let pieces = DMatrix::from_vec(4 * intervals, pieces.len() / (4 * intervals), pieces);
        let interval = classes.iter().map(|&class| class as u8).collect();
        let knots = (0..=intervals).map(|class| class as f64).collect();
        (Self { knots, pieces }, Places { interval, offset: vec![0.0; classes.len()], intervals })
    }

    /// The number of functions.
    pub fn size(&self) -> usize {
        self.pieces.ncols()
    }

    /// One function, by interval.
    pub fn function(&self, k: usize) -> &[Cubic] {
        column(&self.pieces, k).as_chunks().0
    }

    /// The combination of the first functions with these coefficients.
    pub fn combine(&self, coefficients: &[f64]) -> Vec<Cubic> {
        let mut pieces = vec![[0.0; 4]; self.knots.len() - 1];
        for (k, &coefficient) in coefficients.iter().enumerate() {
            add_scaled(pieces.as_flattened_mut(), coefficient, column(&self.pieces, k));
        }
        pieces
    }

    /// That combination as a function. Past the data it goes on with the slope of its line alone.
    pub fn curve(&self, coefficients: &[f64]) -> Curve {
        Curve { knots: self.knots.clone(), pieces: self.combine(coefficients), slope: coefficients[0] }
    }

    /// The first functions but the line, at these values. Past the data each is constant.
    #[cfg(feature = "query")]
    pub fn curves_at(&self, count: usize, values: &[f64]) -> Vec<Vec<f32>> {
        let places = places_among(&self.knots, values);
        let mut curves = vec![vec![0.0; values.len()]; count.saturating_sub(1)];
        for (k, curve) in curves.iter_mut().enumerate() {
            let negated: Vec<Cubic> = self.function(k + 1).iter().map(|piece| piece.map(|own| -own)).collect();
            moments::subtract_values(curve, &places, &negated);
        }
        curves
    }

    /// The sums of products of this basis (rows) with another (columns).
    pub fn cross(&self, places: &Places, other: &Self, other_places: &Places) -> DMatrix<f64> {
        let cells = moments::cross(places, other_places);
        let (rows, columns) = (4 * places.intervals, 4 * other_places.intervals);
        let mut sums = Vec::with_capacity(rows * other_places.intervals);
        for cells in cells.chunks(other_places.intervals) {
            for power in 0..4 {
                sums.extend(cells.iter().map(|cell| cell.0[power]));
            }
        }
        let transposed = DMatrix::from_vec(columns, rows, sums.into_flattened());
        cross_product(&product(&transposed, &self.pieces), &other.pieces)
    }
}

/// A fitted function of one column.
#[derive(Debug, Clone)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Curve {
    knots: Vec<f64>,
    pieces: Vec<Cubic>,
    slope: f64,
}

impl Curve {
    #[cfg(feature = "serde")]
    pub fn is_valid(&self) -> bool {
        self.knots.len() == self.pieces.len() + 1
            && (1..=usize::from(u8::MAX)).contains(&self.pieces.len())
            && self.knots.is_sorted_by(|a, b| a < b)
    }

    pub fn at(&self, values: &[f64]) -> Vec<f64> {
        let intervals = stats::intervals_of(values, &self.knots[1..self.pieces.len()]);
        intervals.into_iter().zip(values).map(|(i, &x)| self.in_interval(i.into(), x)).collect()
    }

    pub fn at_one(&self, x: f64) -> f64 {
        self.in_interval(self.knots[1..self.pieces.len()].iter().filter(|&&knot| knot <= x).count(), x)
    }

    #[inline(always)]
    fn in_interval(&self, i: usize, x: f64) -> f64 {
        let inside = x.clamp(self.knots[0], self.knots[self.knots.len() - 1]);
        moments::evaluate(&self.pieces[i], offset_in(&self.knots, i, inside)) + self.slope * (x - inside)
    }
}

/// Ten intervals at 1,000 rows, growing as the fifth root, the rate that suits a smooth curve.
/// A basis that did not grow would leave a misfit that other columns seem to explain.
fn intervals_for(rows: usize) -> usize {
    let intervals = (10.0 * (rows as f64 / 1000.0).powf(0.2)).round() as usize;
    intervals.min(rows / 8).clamp(1, MOST_INTERVALS)
}

/// A value past the knots gets the place of the nearest.
fn places_among(knots: &[f64], values: &[f64]) -> Places {
    let interval = stats::intervals_of(values, &knots[1..knots.len() - 1]);
    let offset = interval.iter().zip(values).map(|(&i, &x)| offset_in(knots, i.into(), x).clamp(0.0, 1.0) as f32);
    Places { offset: offset.collect(), interval, intervals: knots.len() - 1 }
}

/// From 0 at an interval's left knot to 1 at its right one.
#[inline(always)]
fn offset_in(knots: &[f64], interval: usize, x: f64) -> f64 {
    (x - knots[interval]) / (knots[interval + 1] - knots[interval])
}

/// Knots whose density follows the square root of the data's. Plain quantiles would leave each
/// long tail to a single cubic, and equal steps would waste knots on a lone outlier.
fn choose_knots(sorted: &[f64], low: f64, high: f64, intervals: usize) -> Vec<f64> {
    /// Closer values count as one. Places are kept in `f32`, so nothing finer would be seen.
    const RESOLUTION: f64 = 1e-9;
    if high - low <= RESOLUTION {
        return vec![low, low + 1.0];
    }
    let mut distinct = vec![low];
    distinct.extend(sorted);
    distinct.push(high);
    distinct.dedup_by(|next, kept| *next - *kept <= RESOLUTION);
    let gaps: Vec<f64> = distinct.windows(2).map(|pair| (pair[1] - pair[0]).sqrt()).collect();
    // No gap counts for more than a tenth of an interval, so each interval holds several values.
    let cap = gaps.iter().sum::<f64>() / (10 * intervals).min(gaps.len()) as f64;
    let step = gaps.iter().map(|gap| gap.min(cap)).sum::<f64>() / intervals as f64;
    let (mut knots, mut covered) = (vec![low], 0.0);
    for (gap, pair) in gaps.iter().zip(distinct.windows(2)) {
        let (width, next) = (gap.min(cap), knots.len() as f64 * step);
        if covered + width >= next && knots.len() < intervals.min(gaps.len()) {
            let share = ((next - covered) / width).clamp(0.01, 0.99);
            knots.push(pair[0] + share * (pair[1] - pair[0]));
        }
        covered += width;
    }
    knots.push(high);
    knots
}

/// The four B-splines that are not zero in interval `i`, as cubics in t (Cox–de Boor).
fn b_splines(knots: &[f64], i: usize) -> [Cubic; 4] {
    let knot = |k: isize| knots[(i as isize + k).clamp(0, knots.len() as isize - 1) as usize];
    let (left, width) = (knots[i], knots[i + 1] - knots[i]);
    let mut splines = [[1.0, 0.0, 0.0, 0.0], [0.0; 4], [0.0; 4], [0.0; 4]];
    for degree in 1..4 {
        let mut next = [[0.0; 4]; 4];
        for r in 0..degree {
            let (start, end) = (knot(r as isize + 1 - degree as isize), knot(r as isize + 1));
            let (at_zero, slope) = ((left - start) / (end - start), width / (end - start));
            for power in 0..4 {
                let lower = if power == 0 { 0.0 } else { splines[r][power - 1] };
                let rising = at_zero * splines[r][power] + slope * lower;
                next[r + 1][power] += rising;
                next[r][power] += splines[r][power] - rising;
            }
        }
        splines = next;
    }
    splines
}

/// The mean products of the B-splines over the rows, and their roughness.
///
/// Roughness is the integral of the squared second derivative in t, not in x. Lines are still
/// perfectly smooth, and a long sparse tail does not get all the smooth functions.
fn mass_and_roughness(splines: &[[Cubic; 4]], places: &Places) -> (DMatrix<f64>, DMatrix<f64>) {
    let size = splines.len() + 3;
    let (mut mass, mut roughness) = (DMatrix::zeros(size, size), DMatrix::zeros(size, size));
    let cells = moments::cross(places, places);
    for (i, local) in splines.iter().enumerate() {
        let sums = &cells[i * splines.len() + i];
        for (r, f) in local.iter().enumerate() {
            for (s, g) in local.iter().enumerate() {
                let sum: f64 = (0..4).map(|a| f[a] * (0..4).map(|b| sums.0[a][b] * g[b]).sum::<f64>()).sum();
                mass[(i + r, i + s)] += sum / places.offset.len() as f64;
                roughness[(i + r, i + s)] += 4.0 * f[2] * g[2] + 6.0 * (f[2] * g[3] + f[3] * g[2]) + 12.0 * f[3] * g[3];
            }
        }
    }
    (mass, roughness)
}

/// The coefficients of the line, and then of the curved functions that the rows can tell apart.
fn demmler_reinsch(knots: &[f64], places: &Places) -> DMatrix<f64> {
    let splines: Vec<_> = (0..places.intervals).map(|i| b_splines(knots, i)).collect();
    let mut pieces: Vec<f64> = knots.windows(2).flat_map(|pair| [pair[0], pair[1] - pair[0], 0.0, 0.0]).collect();
    let (mass, roughness) = mass_and_roughness(&splines, places);
    for weights in curved_functions(mass, &roughness).unwrap_or_default() {
        for (i, local) in splines.iter().enumerate() {
            pieces.extend((0..4).map(|a| (0..4).map(|r| weights[i + r] * local[r][a]).sum::<f64>()));
        }
    }
    DMatrix::from_vec(4 * places.intervals, pieces.len() / (4 * places.intervals), pieces)
}

/// Solves `mass v = μ (mass + roughness) v`. The constant and the line have μ = 1, rougher
/// functions less, and those that a column of few values cannot show have μ = 0.
fn curved_functions(mass: DMatrix<f64>, roughness: &DMatrix<f64>) -> Option<Vec<Vec<f64>>> {
    /// Far more than a symmetric matrix of this size needs.
    const ITERATIONS: usize = 10_000;
    let factor = (&mass + roughness).cholesky()?.unpack();
    let half = factor.solve_lower_triangular(&mass)?;
    let whitened = factor.solve_lower_triangular(&half.transpose())?;
    let eigen = whitened.try_symmetric_eigen(f64::EPSILON, ITERATIONS)?;
    let vectors = factor.tr_solve_lower_triangular(&eigen.eigenvectors)?;
    let mut order: Vec<usize> = (0..vectors.ncols()).collect();
    order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
    let visible = order[2..].iter().filter(|&&k| eigen.eigenvalues[k] > LEAST_VISIBLE);
    let normalised = |&k: &usize| column(&vectors, k).iter().map(|v| v / eigen.eigenvalues[k].sqrt()).collect();
    Some(visible.map(normalised).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::stats::Scale;

    /// A basis, its places, and the value of each function at each row, found one by one.
    fn built(value: impl Fn(f64) -> f64) -> (Basis, Places, DMatrix<f64>) {
        let raw: Vec<f64> = (0..700).map(|i| value((f64::from(i) * 0.618_034).fract())).collect();
        let values = Scale::of(&raw).standardise_all(&raw);
        let (basis, places) = Basis::new(&values, &stats::sorted(values.clone()));
        let dense = DMatrix::from_fn(700, basis.size(), |row, k| {
            let unit: Vec<f64> = (0..=k).map(|l| f64::from(l == k)).collect();
            basis.curve(&unit).at(&[values[row]])[0]
        });
        (basis, places, dense)
    }

    #[test]
    fn the_functions_are_centred_and_orthonormal_on_awkward_columns() {
        let columns: [fn(f64) -> f64; 5] = [
            |u| u,
            |u| (12.0 * u).exp(),
            |u| (3.0 * u).floor(),
            |u| (u - 0.95).max(0.0),
            |u| if u == 0.0 { 1e6 } else { u },
        ];
        for (case, value) in columns.into_iter().enumerate() {
            let (basis, _, dense) = built(value);
            let identity = DMatrix::identity(basis.size(), basis.size());
            assert!((dense.tr_mul(&dense) / 700.0 - identity).amax() < 1e-4, "case {case}");
            assert!(dense.row_mean().amax() < 1e-5, "case {case}");
        }
    }

    #[test]
    #[cfg(feature = "query")]
    fn the_curves_together_match_each_alone_and_stay_flat_past_the_data() {
        let (basis, values) = (built(|u| u * u).0, [-9.0, -0.7, 0.0, 0.3, 1.9, 1e30]);
        for (k, curve) in basis.curves_at(4, &values).into_iter().enumerate() {
            let alone = basis.curve(&Vec::from_iter((0..4).map(|l| f64::from(l == k + 1)))).at(&values);
            assert!(curve.into_iter().zip(alone).all(|(own, alone)| (f64::from(own) - alone).abs() < 1e-4));
        }
    }

    #[test]
    fn few_values_give_few_functions() {
        for count in [2, 3, 5] {
            assert_eq!(built(|u| (u * count as f64).floor()).0.size(), count - 1);
        }
    }

    #[test]
    fn sums_from_moments_match_dense_products() {
        let (a, a_places, a_dense) = built(|u| u * u);
        let (b, b_places, b_dense) = built(|u| (9.0 * u).sin());
        let expected = a_dense.tr_mul(&b_dense);
        assert!((a.cross(&a_places, &b, &b_places) - &expected).amax() < 1e-3);
    }
}
