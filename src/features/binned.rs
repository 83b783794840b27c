//! A quick screen of many residuals against thousands of columns.
//!
//! A column's rows are sorted into a few bins, in which its smoothest functions are nearly constant. A residual's sums over
//! those bins then give its score tests, at one addition for each row. Many residuals go side by side, in the lanes of the
//! processor's vectors.

use super::{Design, Residuals, Transformation};
use crate::numeric::simd::{plus_scaled, vectorise_lanes_only, vectorised};

/// So many bins of equal counts keep 98% of a normal column's line, and most of this many functions.
const BINS: usize = 20;
const FUNCTIONS: usize = 8;
/// What each function after the line must add to the sum of squared z-scores. By chance it adds 1.
const PENALTY: f32 = 3.0;

type Lanes = [f32; Binned::LANES];

pub(crate) struct Binned {
    /// The sample's rows, by rising value.
    rows: Vec<u16>,
    /// Each function's mean in each bin.
    means: [[f32; BINS]; FUNCTIONS],
}

fn bin(rows: &[u16], number: usize) -> &[u16] {
    &rows[number * rows.len() / BINS..(number + 1) * rows.len() / BINS]
}

impl Design {
    pub fn binned(&self, variable: usize) -> Binned {
        let (column, count) = (self.variable(variable, Transformation::Recorded), self.sample().len());
        let (values, mut rows) = (column.values(0..count), Vec::from_iter(0..count as u16));
        rows.sort_by(|&a, &b| values[usize::from(a)].total_cmp(&values[usize::from(b)]));
        let mut means = [[0.0; BINS]; FUNCTIONS];
        for (k, means) in means.iter_mut().enumerate().take(column.size()) {
            let function = column.function_on(k, 0..count);
            let mean = |rows: &[u16]| {
                rows.iter().map(|&row| function[usize::from(row)]).sum::<f64>() / rows.len().max(1) as f64
            };
            *means = std::array::from_fn(|number| mean(bin(&rows, number)) as f32);
        }
        Binned { rows, means }
    }
}

impl Binned {
    pub const LANES: usize = 32;

    /// For each of at most [`Self::LANES`] residuals, the places of the `count` columns that it follows most. Each comes with
    /// the number of the first columns that are open to it.
    pub fn likeliest(columns: &[Self], residuals: &[(&Residuals, usize)], count: usize) -> Vec<Vec<usize>> {
        let mut by_row = vec![[0.0; Self::LANES]; columns[0].rows.len()];
        for (lane, (own, _)) in residuals.iter().enumerate() {
            let scale = (own.mean_square * by_row.len() as f64).sqrt().recip() as f32;
            by_row.iter_mut().zip(&own.values).for_each(|(row, value)| row[lane] = value * scale);
        }
        let (mut best, mut floors) = (vec![Vec::<(f32, usize)>::new(); residuals.len()], [0.0; Self::LANES]);
        let cut = |own: &mut Vec<(f32, usize)>| {
            own.sort_by(|a, b| b.0.total_cmp(&a.0));
            own.truncate(count);
        };
        for (place, column) in columns[..residuals.iter().map(|own| own.1).max().unwrap_or(0)].iter().enumerate() {
            let scores = vectorised(
                #[inline(always)]
                || column.scores(&by_row),
            );
            for (lane, own) in best.iter_mut().enumerate() {
                if scores[lane] > floors[lane] && place < residuals[lane].1 {
                    own.push((scores[lane], place));
                    if own.len() == 2 * count {
                        cut(own);
                        floors[lane] = own[count - 1].0;
                    }
                }
            }
        }
        best.iter_mut().for_each(cut);
        best.into_iter().map(|own| own.into_iter().map(|(_, place)| place).collect()).collect()
    }

    /// The greatest penalised sum of the first few squared z-scores.
    #[inline(always)]
    fn scores(&self, by_row: &[Lanes]) -> Lanes {
        let mut sums = [[0.0; Self::LANES]; BINS];
        for (number, sums) in sums.iter_mut().enumerate() {
            let mut own: Lanes = [0.0; Self::LANES];
            for &row in bin(&self.rows, number) {
                vectorise_lanes_only();
                let values = &by_row[usize::from(row)];
                for lane in 0..Self::LANES {
                    own[lane] += values[lane];
                }
            }
            *sums = own;
        }
        let (mut total, mut best) = ([PENALTY; Self::LANES], [0.0_f32; Self::LANES]);
        for means in &self.means {
            let mut z = [0.0; Self::LANES];
            for (&mean, sums) in means.iter().zip(&sums) {
                z = plus_scaled(z, mean, sums);
            }
            for lane in 0..Self::LANES {
                total[lane] += z[lane] * z[lane] - PENALTY;
                best[lane] = if total[lane] > best[lane] { total[lane] } else { best[lane] };
            }
        }
        best
    }
}
