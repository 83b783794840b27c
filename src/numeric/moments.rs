//! Sums over rows of piecewise cubics.
//!
//! A spline is a cubic in each interval between knots. So any sum of products of splines follows
//! from the sums of the powers 1, t, t², t³ in each interval, where t is a row's place in its
//! interval. One row costs a few additions, however many basis functions there are.

use super::simd::vectorised;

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

#[inline(always)]
fn tabulate(table: &mut [Cubic; TILE], offsets: &[f32]) {
    for (entry, &t) in table.iter_mut().zip(offsets) {
        *entry = powers(t);
    }
}

/// The sums of tᵃ sᵇ over the rows that share a pair of intervals, laid out as two wide registers.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub struct Cell([[f64; 8]; 2]);

impl Cell {
    /// The sums of this power of t, times each power of s.
    pub fn of_power(&self, a: usize) -> &Cubic {
        &self.0.as_flattened().as_chunks().0[a]
    }
}

/// The cell of each pair of intervals, with `a`'s interval varying slowest.
pub fn cross(a: &Places, b: &Places) -> Vec<Cell> {
    let mut cells = vec![Cell::default(); a.intervals * b.intervals];
    vectorised(
        #[inline(always)]
        || {
            let (mut left, mut right) = ([[0.0; 4]; TILE], [[0.0; 4]; TILE]);
            let tiles_of_a = a.interval.chunks(TILE).zip(a.offset.chunks(TILE));
            let tiles_of_b = b.interval.chunks(TILE).zip(b.offset.chunks(TILE));
            for ((i, t), (j, s)) in tiles_of_a.zip(tiles_of_b) {
                tabulate(&mut left, t);
                tabulate(&mut right, s);
                for (((&i, &j), t), s) in i.iter().zip(j).zip(&left).zip(&right) {
                    let cell = &mut cells[usize::from(i) * b.intervals + usize::from(j)];
                    let (t, s, mut sums) = (*t, *s, cell.0);
                    for lane in 0..8 {
                        sums[0][lane] += t[lane / 4] * s[lane % 4];
                        sums[1][lane] += t[2 + lane / 4] * s[lane % 4];
                    }
                    cell.0 = sums;
                }
            }
        },
    );
    cells
}

/// Adds a piecewise cubic's value at each row from `start` on to `out`.
pub fn add_values(out: &mut [f64], places: &Places, start: usize, pieces: &[Cubic]) {
    for ((out, &i), &t) in out.iter_mut().zip(&places.interval[start..]).zip(&places.offset[start..]) {
        *out += evaluate(&pieces[usize::from(i)], f64::from(t));
    }
}
