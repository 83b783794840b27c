//! Maps that run on the caller's rayon pool, or in turn without the `rayon` feature.
//!
//! Results keep the order of their inputs, and the work is never divided by thread count, so
//! every sum is taken in the same order on any pool.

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

/// Consecutive ranges of at most `size` that cover `0..len`.
pub fn blocks(len: usize, size: usize) -> impl Iterator<Item = std::ops::Range<usize>> {
    (0..len).step_by(size).map(move |start| start..len.min(start + size))
}
