//! Maps that run on the caller's rayon pool, or in turn without the `rayon` feature.
//!
//! Results keep the order of their inputs, and the work is never divided by thread count, so
//! every sum is taken in the same order on any pool.

use std::ops::{Add, Range};

/// Applies `f` to each item.
pub fn map<T: Send, R: Send>(items: impl IntoIterator<Item = T>, f: impl Fn(T) -> R + Send + Sync) -> Vec<R> {
    #[cfg(feature = "rayon")]
    if rayon::current_num_threads() > 1 {
        use rayon::prelude::*;
        let items: Vec<T> = items.into_iter().collect();
        if items.len() < 2 {
            return items.into_iter().map(f).collect();
        }
        // Items differ widely in cost, so each is a task that an idle thread may take.
        return items.into_par_iter().with_max_len(1).map(f).collect();
    }
    items.into_iter().map(f).collect()
}

/// Applies `f` to each item, and returns the error of the first item that fails.
pub fn try_map<T: Send, R: Send, E: Send>(
    items: impl IntoIterator<Item = T>,
    f: impl Fn(T) -> Result<R, E> + Send + Sync,
) -> Result<Vec<R>, E> {
    map(items, f).into_iter().collect()
}

/// Runs `elsewhere` on any thread that is free, while this one runs `here`.
pub fn alongside<A: Send + Default, B>(elsewhere: impl FnOnce() -> A + Send, here: impl FnOnce() -> B) -> (A, B) {
    #[cfg(feature = "rayon")]
    if rayon::current_num_threads() > 1 {
        let mut first = A::default();
        let second = rayon::in_place_scope(|scope| {
            scope.spawn(|_| first = elsewhere());
            here()
        });
        return (first, second);
    }
    (elsewhere(), here())
}

/// The sum of `part` over the [`blocks`] of `0..len`.
pub fn sum<R: Send + Add<Output = R>>(len: usize, size: usize, part: impl Fn(Range<usize>) -> R + Send + Sync) -> R {
    /// Blocks for one task. Only each task's sum is kept, which bounds the memory.
    const SHARE: usize = 8;
    let add_up = |share: Range<usize>| {
        let mut parts = blocks(share.len(), size).map(|block| part(share.start + block.start..share.start + block.end));
        parts.next().map(|first| parts.fold(first, Add::add))
    };
    map(blocks(len, SHARE * size), add_up).into_iter().flatten().reduce(Add::add).unwrap_or_else(|| part(0..0))
}

/// Consecutive ranges of at most `size` that cover `0..len`.
pub fn blocks(len: usize, size: usize) -> impl Iterator<Item = Range<usize>> {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sum_by_blocks_matches_a_plain_one() {
        for len in 0..200 {
            assert_eq!(sum(len, 7, Iterator::sum::<usize>), (0..len).sum::<usize>());
        }
    }
}
