//! Summaries of one column, and a fixed choice of rows.

use std::borrow::Cow;

use super::simd::{sum_by, vectorised};

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len().max(1) as f64
}

pub fn mean_square(values: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || sum_by(values, values, |a, b| a * b),
    ) / values.len().max(1) as f64
}

/// The least and the greatest value.
pub fn range(values: &[f64]) -> (f64, f64) {
    let lesser = |so_far: f64, next: f64| if next < so_far { next } else { so_far };
    // Several of each, so that a comparison need not wait for the last.
    let (mut lows, mut highs) = ([f64::INFINITY; 4], [f64::NEG_INFINITY; 4]);
    let (fours, rest) = values.as_chunks::<4>();
    for four in fours {
        for lane in 0..4 {
            (lows[lane], highs[lane]) = (lesser(lows[lane], four[lane]), greater(highs[lane], four[lane]));
        }
    }
    let low = lows.iter().chain(rest).copied().fold(f64::INFINITY, lesser);
    (low, highs.iter().chain(rest).copied().fold(f64::NEG_INFINITY, greater))
}

/// The greater of two numbers, for a running maximum over an array of fixed length. With `f64::max` there,
/// Rust 1.95 can vectorise the loop wrongly and skip its last items.
#[inline(always)]
pub fn greater(so_far: f64, next: f64) -> f64 {
    if next > so_far { next } else { so_far }
}

/// An integer in the order of `f64::total_cmp`. Integers sort faster.
pub fn sort_key(value: f64) -> i64 {
    flip_negatives(value.to_bits() as i64)
}

fn flip_negatives(bits: i64) -> i64 {
    bits ^ ((bits >> 63) & i64::MAX)
}

pub fn sorted(values: Vec<f64>) -> Vec<f64> {
    let mut keys: Vec<i64> = values.into_iter().map(sort_key).collect();
    keys.sort_unstable();
    keys.into_iter().map(|key| f64::from_bits(flip_negatives(key) as u64)).collect()
}

/// For each value, how many of at most 255 rising `bounds` are not above it.
pub fn intervals_of(values: &[f64], bounds: &[f64]) -> Vec<u8> {
    let mut intervals = vec![0; values.len()];
    vectorised(
        #[inline(always)]
        || {
            for (intervals, values) in intervals.chunks_mut(256).zip(values.chunks(256)) {
                let mut counts = [0u64; 256];
                for &bound in bounds {
                    counts.iter_mut().zip(values).for_each(|(count, &value)| *count += u64::from(bound <= value));
                }
                intervals.iter_mut().zip(counts).for_each(|(interval, count)| *interval = count as u8);
            }
        },
    );
    intervals
}

/// The value a share `p` of the way through a sorted slice that is not empty.
pub fn quantile(sorted: &[f64], p: f64) -> f64 {
    let position = p * (sorted.len() - 1) as f64;
    let (below, share) = (position.floor() as usize, position.fract());
    sorted[below] * (1.0 - share) + sorted[position.ceil() as usize] * share
}

pub fn median(values: Vec<f64>) -> f64 {
    quantile(&sorted(values), 0.5)
}

/// The item with the least key; the first of them in a tie.
pub fn least_by<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> f64) -> Option<T> {
    let keyed = items.into_iter().map(|item| (key(&item), item));
    keyed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, item)| item)
}

/// `count` rising row numbers spread over `0..rows`, or all of them.
///
/// One comes from each of `count` equal stretches, so that a sorted table is covered. Its place
/// in the stretch follows the golden ratio, so that a periodic table is covered too.
pub fn spread_rows(rows: usize, count: usize) -> Vec<usize> {
    const GOLDEN: f64 = 0.618_033_988_749_895;
    if count >= rows {
        return (0..rows).collect();
    }
    let start = |i: usize| (i as u64 * rows as u64 / count as u64) as usize;
    let offset = |i: usize| ((i as f64 * GOLDEN).fract() * (start(i + 1) - start(i)) as f64) as usize;
    (0..count).map(|i| start(i) + offset(i)).collect()
}

pub fn picked<T: Copy>(values: &[T], rows: &[usize]) -> Vec<T> {
    rows.iter().map(|&row| values[row]).collect()
}

/// The values, each repeated so that they fill the rows.
pub fn stretched(values: &[f64], rows: usize) -> Cow<'_, [f64]> {
    if values.len() >= rows || values.is_empty() {
        return values.into();
    }
    let mut all = vec![0.0; rows];
    all.chunks_mut(rows / values.len()).zip(values).for_each(|(same, &value)| same.fill(value));
    all.into()
}

/// A column's mean and standard deviation, which take it to standard units and back.
///
/// No step squares or sums a raw value, so any finite column is safe from overflow.
#[derive(Debug, Clone, Copy, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Scale {
    pub mean: f64,
    /// With divisor n. Zero for a constant column.
    pub deviation: f64,
}

impl Scale {
    pub fn of(values: &[f64]) -> Self {
        let (low, high) = range(values);
        let (middle, reach) = (low / 2.0 + high / 2.0, high / 2.0 - low / 2.0);
        if reach <= 0.0 {
            return Self { mean: values.first().copied().unwrap_or(0.0), deviation: 0.0 };
        }
        let n = values.len() as f64;
        vectorised(
            #[inline(always)]
            || {
                let centre = sum_by(values, values, |x, _| (x - middle) / reach) / n;
                let squares = sum_by(values, values, |x, _| ((x - middle) / reach - centre).powi(2));
                Self { mean: middle + centre * reach, deviation: (squares / n).sqrt() * reach }
            },
        )
    }

    /// A value in standard units. Values absurdly far out are held where powers stay finite.
    #[inline(always)]
    pub fn standardise(self, value: f64) -> f64 {
        const FARTHEST: f64 = 1e30;
        if self.deviation == 0.0 {
            return 0.0;
        }
        ((value / 2.0 - self.mean / 2.0) / self.deviation * 2.0).clamp(-FARTHEST, FARTHEST)
    }

    pub fn standardise_all(self, values: &[f64]) -> Vec<f64> {
        values.iter().map(|&value| self.standardise(value)).collect()
    }

    /// A value in the column's own units.
    pub fn restore(self, standard: f64) -> f64 {
        (self.mean + standard * self.deviation).clamp(f64::MIN, f64::MAX)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scale_holds_at_any_magnitude() {
        for unit in [1e-300, 1.0, 1e300] {
            let scale = Scale::of(&[2.0, 4.0, 4.0, 4.0, 5.0, 5.0, 7.0, 9.0].map(|x| x * unit));
            approx::assert_relative_eq!(scale.mean / unit, 5.0, epsilon = 1e-12);
            approx::assert_relative_eq!(scale.deviation / unit, 2.0, epsilon = 1e-12);
        }
        assert_eq!(Scale::of(&[f64::MIN, f64::MAX]).standardise(f64::MAX), 1.0);
    }

    #[test]
    fn sorting_and_placing_match_the_standard_library() {
        let values: Vec<f64> = (0..700).map(|i| (f64::from(i).sin() * 40.0).round() / 4.0).collect();
        let (mut expected, bounds) = (values.clone(), [-3.0, 0.0, 0.25, 7.5]);
        expected.sort_by(f64::total_cmp);
        assert_eq!(sorted(values.clone()), expected);
        assert!((1..700).all(|len| range(&expected[..len]) == (expected[0], expected[len - 1])));
        let place = |&value: &f64| bounds.partition_point(|&bound| bound <= value) as u8;
        assert_eq!(intervals_of(&values, &bounds), values.iter().map(place).collect::<Vec<_>>());
    }

    #[test]
    fn spread_rows_rise_and_meet_every_phase_of_a_period() {
        let rows = spread_rows(1000, 100);
        assert!(rows.is_sorted_by(|a, b| a < b) && rows[99] < 1000);
        assert!((0..10).all(|phase| rows.iter().any(|row| row % 10 == phase)));
        assert_eq!(spread_rows(3, 10), [0, 1, 2]);
    }
}
