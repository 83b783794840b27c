//! A basis as step functions, for screens that test one residual against thousands of columns.
//!
//! A row then costs one addition. The steps keep 99% of a smooth function's sum of squares, and at
//! least 85% of the roughest one's.

use super::basis::Basis;
use super::moments::{Places, evaluate};
use super::simd::{add_scaled, vectorised};

/// Functions that are summed at once.
const LANES: usize = 16;

pub struct Cells {
    of_row: Vec<u8>,
    /// For each group of functions, their values at the mean place of each cell.
    values: Vec<Vec<[f32; LANES]>>,
    size: usize,
}

impl Cells {
    /// The cells of the first `rows` rows.
    pub fn new(basis: &Basis, places: &Places, rows: usize) -> Self {
        // All cells can be numbered in a byte.
        let per_interval = (256 / places.intervals).min(6);
        let mut sums = vec![(0.0, 0.0f64); places.intervals * per_interval];
        let cell = |(&interval, &t): (&u8, &f32)| {
            let cell =
                usize::from(interval) * per_interval + ((t * per_interval as f32) as usize).min(per_interval - 1);
            sums[cell] = (sums[cell].0 + f64::from(t), sums[cell].1 + 1.0);
            cell as u8
        };
        let of_row = places.interval.iter().zip(&places.offset).take(rows).map(cell).collect();
        let mut values = vec![vec![[0.0; LANES]; sums.len()]; basis.size().div_ceil(LANES)];
        for k in 0..basis.size() {
            for (cell, (sum, count)) in sums.iter().enumerate() {
                let value = evaluate(&basis.function(k)[cell / per_interval], sum / count.max(1.0));
                values[k / LANES][cell][k % LANES] = value as f32;
            }
        }
        Self { of_row, values, size: basis.size() }
    }

    /// Appends each function's sum of products with `weights`.
    pub fn project(&self, weights: &[f32], projection: &mut Vec<f64>) {
        let mut sums = [0.0f32; 256];
        for (&cell, &weight) in self.of_row.iter().zip(weights) {
            sums[usize::from(cell)] += weight;
        }
        let end = projection.len() + self.size;
        projection.reserve(LANES * self.values.len());
        for values in &self.values {
            let lanes = vectorised(
                #[inline(always)]
                || {
                    // Two sums, so that each addition need not wait for the last.
                    let (mut even, mut odd, (pairs, rest)) = ([0.0; LANES], [0.0; LANES], values.as_chunks::<2>());
                    for ([first, second], sums) in pairs.iter().zip(sums.as_chunks::<2>().0) {
                        add_scaled(&mut even, sums[0], first);
                        add_scaled(&mut odd, sums[1], second);
                    }
                    rest.iter().for_each(|last| add_scaled(&mut even, sums[values.len() - 1], last));
                    add_scaled(&mut even, 1.0, &odd);
                    even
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
        for rows in [1000, 20_000] {
            let raw: Vec<f64> = (0..rows).map(|i| (2.0 * (i as f64 * 0.618_034).fract()).exp()).collect();
            let values = Scale::of(&raw).standardise_all(&raw);
            let (basis, places) = Basis::new(&values, &sorted(values.clone()));
            let cells = Cells::new(&basis, &places, rows);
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
