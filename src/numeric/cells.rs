//! A basis as step functions, for screens that test one residual against thousands of columns.
//!
//! A row then costs one addition. The steps keep 99% of a smooth function's sum of squares, and at
//! least 85% of the roughest one's.

use super::basis::Basis;
use super::moments::{Places, evaluate};
use super::simd::{plus_scaled, vectorised};

/// Functions that are summed at once.
const LANES: usize = 16;

pub struct Steps {
    /// `None` if each row is a cell.
    of_row: Option<Vec<u8>>,
    /// For each group of functions, their values at the mean place of each cell.
    values: Vec<Vec<[f32; LANES]>>,
    size: usize,
}

impl Steps {
    /// Up to this many rows, steps would save nothing, and each row is a cell of its own.
    pub const FEW_ROWS: usize = 128;

    /// The cells of the first `rows` rows.
    pub fn new(basis: &Basis, places: &Places, rows: usize) -> Self {
        let of_rows =
            places.interval.iter().zip(&places.offset).take(rows).map(|(&i, &t)| (usize::from(i), f64::from(t)));
        if rows <= Self::FEW_ROWS {
            return Self::at(basis, &of_rows.collect::<Vec<_>>(), None);
        }
        // All cells can be numbered in a byte.
        let per_interval = (256 / places.intervals).min(6);
        let (mut sums, mut of_row) = (vec![(0.0, 0.0f64); places.intervals * per_interval], Vec::with_capacity(rows));
        for (interval, t) in of_rows {
            let cell = interval * per_interval + ((t * per_interval as f64) as usize).min(per_interval - 1);
            sums[cell] = (sums[cell].0 + t, sums[cell].1 + 1.0);
            of_row.push(cell as u8);
        }
        let middles = sums.iter().enumerate().map(|(cell, (sum, count))| (cell / per_interval, sum / count.max(1.0)));
        Self::at(basis, &middles.collect::<Vec<_>>(), Some(of_row))
    }

    /// Cells at these places, each an interval and an offset in it.
    fn at(basis: &Basis, places: &[(usize, f64)], of_row: Option<Vec<u8>>) -> Self {
        let mut values = vec![vec![[0.0; LANES]; places.len()]; basis.size().div_ceil(LANES)];
        for k in 0..basis.size() {
            for (cell, &(interval, t)) in places.iter().enumerate() {
                values[k / LANES][cell][k % LANES] = evaluate(&basis.function(k)[interval], t) as f32;
            }
        }
        Self { of_row, values, size: basis.size() }
    }

    /// Appends each function's sum of products with `weights`.
    pub fn project(&self, weights: &[f32], projection: &mut Vec<f64>) {
        let Some(of_row) = &self.of_row else { return self.project_cells(weights, projection) };
        let mut sums = [0.0f32; 256];
        for (&cell, &weight) in of_row.iter().zip(weights) {
            sums[usize::from(cell)] += weight;
        }
        self.project_cells(&sums, projection);
    }

    fn project_cells(&self, sums: &[f32], projection: &mut Vec<f64>) {
        let end = projection.len() + self.size;
        for values in &self.values {
            let lanes = vectorised(
                #[inline(always)]
                || {
                    // Three sums, so that each addition need not wait for the last.
                    let (mut a, mut b, mut c) = ([0.0; LANES], [0.0; LANES], [0.0; LANES]);
                    let ((threes, rest), (of_threes, of_rest)) =
                        (values.as_chunks::<3>(), sums[..values.len()].as_chunks::<3>());
                    for (values, sums) in threes.iter().zip(of_threes) {
                        a = plus_scaled(a, sums[0], &values[0]);
                        b = plus_scaled(b, sums[1], &values[1]);
                        c = plus_scaled(c, sums[2], &values[2]);
                    }
                    let [mut a, b, c] = std::hint::black_box([a, b, c]);
                    for (values, &sum) in rest.iter().zip(of_rest) {
                        a = plus_scaled(a, sum, values);
                    }
                    plus_scaled(plus_scaled(a, 1.0, &b), 1.0, &c)
                },
            );
            projection.extend(lanes.map(f64::from));
        }
        projection.truncate(end);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numeric::moments::add_values;
    use crate::numeric::stats::{Scale, sorted};

    #[test]
    fn each_function_projects_on_itself_as_the_exact_basis_would() {
        for rows in [100, 1000, 20_000] {
            let raw: Vec<f64> = (0..rows).map(|i| (2.0 * (i as f64 * 0.618_034).fract()).exp()).collect();
            let values = Scale::of(&raw).standardise_all(&raw);
            let (basis, places) = Basis::new(&values, &sorted(values.clone()));
            let cells = Steps::new(&basis, &places, rows);
            for k in 0..basis.size() {
                let mut function = vec![0.0; rows];
                add_values(&mut function, &places, 0, basis.function(k));
                let mut projection = Vec::new();
                cells.project(&function.iter().map(|&value| value as f32).collect::<Vec<_>>(), &mut projection);
                for (l, sum) in projection.into_iter().enumerate() {
                    let error = (sum / rows as f64 - f64::from(l == k)).abs();
                    assert!(error < if k.max(l) < 4 { 0.01 } else { 0.15 }, "{error} at {k}, {l}");
                }
            }
        }
    }
}
