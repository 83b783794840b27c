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

/// The sums of tᵃ sᵇ for each pair of intervals, with `a`'s interval varying slowest.
pub fn cross(a: &Places, b: &Places) -> Vec<[Cubic; 4]> {
    #[derive(Clone, Copy, Default)]
    #[repr(align(64))]
    struct Cell([[f64; 8]; 2]);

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
    let unpack = |cell: &Cell| std::array::from_fn(|a| std::array::from_fn(|b| cell.0[a / 2][a % 2 * 4 + b]));
    cells.iter().map(unpack).collect()
}

/// The sums of `weights[i]` tᵃ in each interval, over the rows from `start` on.
pub fn weighted(places: &Places, start: usize, weights: &[f64]) -> Vec<Cubic> {
    let mut sums = vec![[0.0; 4]; places.intervals];
    let rows = start..start + weights.len();
    let (intervals, offsets) = (&places.interval[rows.clone()], &places.offset[rows]);
    vectorised(
        #[inline(always)]
        || {
            let mut table = [[0.0; 4]; TILE];
            for ((i, t), w) in intervals.chunks(TILE).zip(offsets.chunks(TILE)).zip(weights.chunks(TILE)) {
                for ((entry, &t), &w) in table.iter_mut().zip(t).zip(w) {
                    let p = powers(t);
                    *entry = [w, w * p[1], w * p[2], w * p[3]];
                }
                for (&i, entry) in i.iter().zip(&table) {
                    let (sum, entry) = (&mut sums[usize::from(i)], *entry);
                    *sum = [sum[0] + entry[0], sum[1] + entry[1], sum[2] + entry[2], sum[3] + entry[3]];
                }
            }
        },
    );
    sums
}

/// Adds a piecewise cubic's value at each row from `start` on to `out`.
pub fn add_values(out: &mut [f64], places: &Places, start: usize, pieces: &[Cubic]) {
    let (intervals, offsets) = (&places.interval[start..], &places.offset[start..]);
    vectorised(
        #[inline(always)]
        || {
            // A table with an entry for every byte lets the loop gather without checks.
            let mut table = [[0.0; 256]; 4];
            for (i, piece) in pieces.iter().enumerate() {
                (0..4).for_each(|power| table[power][i] = piece[power]);
            }
            for ((out, &i), &t) in out.iter_mut().zip(intervals).zip(offsets) {
                let i = usize::from(i);
                *out += evaluate(&[table[0][i], table[1][i], table[2][i], table[3][i]], f64::from(t));
            }
        },
    );
}
