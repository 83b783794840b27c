//! Sums over rows of piecewise cubics.
//!
//! A spline is a cubic in each interval between knots. So any sum of products of splines follows
//! from the sums of the powers 1, t, t², t³ in each interval, where t is a row's place in its
//! interval. One row costs a few additions, however many basis functions there are.

use super::simd::{plus_scaled, vectorised};

/// The coefficients of a cubic, or sums of the powers of t.
pub type Cubic = [f64; 4];

/// Where each row of a column lies among the knots: five bytes a row.
#[derive(Debug, Clone, Default)]
pub struct Places {
    pub interval: Vec<u8>,
    /// From 0 at the interval's left knot to 1 at its right one.
    pub offset: Vec<f32>,
    pub intervals: usize,
}

#[inline(always)]
fn powers(t: f32) -> Cubic {
    let t = f64::from(t);
    let square = t * t;
    [1.0, t, square, square * t]
}

#[inline(always)]
pub fn evaluate(c: &Cubic, t: f64) -> f64 {
    (c[0] + c[1] * t) + (c[2] + c[3] * t) * (t * t)
}

/// Rows whose powers are tabulated at once: 8 KB a column, well inside the first cache.
const TILE: usize = 256;

/// The sums of tᵃ sᵇ over the rows that share a pair of intervals: for each power of t, those with each power of s.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Cell(pub [Cubic; 4]);

/// The cell of each pair of intervals, with `a`'s interval varying slowest.
pub fn cross(a: &Places, b: &Places) -> Vec<Cell> {
    let mut cells = vec![Cell::default(); a.intervals * b.intervals];
    vectorised(
        #[inline(always)]
        || {
            let (mut of_t, mut of_s, mut cell_of) = ([[0.0; TILE]; 3], [[0.0; 4]; TILE], [0; TILE]);
            let tiles_of_a = a.interval.chunks(TILE).zip(a.offset.chunks(TILE));
            let tiles_of_b = b.interval.chunks(TILE).zip(b.offset.chunks(TILE));
            for ((i, t), (j, s)) in tiles_of_a.zip(tiles_of_b) {
                // All that does not depend on the other rows is done first, for many rows at once.
                let rows = t.len().min(TILE);
                for row in 0..rows {
                    [_, of_t[0][row], of_t[1][row], of_t[2][row]] = powers(t[row]);
                }
                of_s.iter_mut().zip(s).for_each(|(of_s, &s)| *of_s = powers(s));
                for ((cell, &i), &j) in cell_of.iter_mut().zip(i).zip(j) {
                    *cell = u16::from(i) * b.intervals as u16 + u16::from(j);
                }
                for row in 0..rows {
                    let (cell, s) = (&mut cells[usize::from(cell_of[row])], of_s[row]);
                    let mut sums = cell.0;
                    sums[0] = plus_scaled(sums[0], 1.0, &s);
                    for power in 1..4 {
                        sums[power] = plus_scaled(sums[power], of_t[power - 1][row], &s);
                    }
                    cell.0 = sums;
                }
            }
        },
    );
    cells
}

/// Takes a piecewise cubic's value at each of the first rows from `out`, in single precision.
pub fn subtract_values(out: &mut [f32], places: &Places, pieces: &[Cubic]) {
    // With a place for every byte, no row's interval needs a check.
    let mut by_interval = [[0.0; 4]; 256];
    for (single, piece) in by_interval.iter_mut().zip(pieces) {
        *single = piece.map(|coefficient| coefficient as f32);
    }
    for ((out, &i), &t) in out.iter_mut().zip(&places.interval).zip(&places.offset) {
        let c = by_interval[usize::from(i)];
        *out -= c[0] + t * (c[1] + t * (c[2] + t * c[3]));
    }
}

/// Adds a piecewise cubic's value at each row from `start` on to `out`.
pub fn add_values(out: &mut [f64], places: &Places, start: usize, pieces: &[Cubic]) {
    for ((out, &i), &t) in out.iter_mut().zip(&places.interval[start..]).zip(&places.offset[start..]) {
        *out += evaluate(&pieces[usize::from(i)], f64::from(t));
    }
}
