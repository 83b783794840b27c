//! Caches for pure functions, shared among threads.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use foldhash::fast::FixedState;

/// Values by key. A value must depend on its key alone, so that neither a race between threads
/// nor forgetting changes any result.
///
/// The keys are spread over several locks, so that threads seldom wait for each other, and only a
/// part is forgotten at a time.
pub struct Memo<K, V> {
    shards: [Mutex<HashMap<K, Arc<V>, FixedState>>; 16],
    capacity: usize,
    trimming: Option<Trimming<V>>,
}

/// The new values after which those that are not in use are made smaller, and how.
type Trimming<V> = (usize, fn(&mut V));

impl<K: Hash + Eq + Clone, V> Memo<K, V> {
    /// A cache that holds at most about `capacity` values.
    pub fn new(capacity: usize) -> Self {
        Self { shards: Default::default(), capacity, trimming: None }
    }

    /// After about every `period` new values, `trim` frees what the idle ones can do without.
    pub fn trimming(self, period: usize, trim: fn(&mut V)) -> Self {
        Self { trimming: Some((period.div_ceil(self.shards.len()), trim)), ..self }
    }

    fn shard(&self, key: &K) -> MutexGuard<'_, HashMap<K, Arc<V>, FixedState>> {
        // The map itself uses the lowest and the highest bits.
        let shard = (FixedState::default().hash_one(key) >> 32) as usize % self.shards.len();
        self.shards[shard].lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, key: &K) -> Option<Arc<V>> {
        self.shard(key).get(key).cloned()
    }

    pub fn insert(&self, key: K, value: V) -> Arc<V> {
        let (value, mut entries) = (Arc::new(value), self.shard(&key));
        // The old values are freed after the lock is released.
        let forgotten = (entries.len() > self.capacity / self.shards.len()).then(|| std::mem::take(&mut *entries));
        entries.insert(key, Arc::clone(&value));
        if let Some((_, trim)) = self.trimming.filter(|(period, _)| entries.len().is_multiple_of(*period)) {
            entries.values_mut().filter_map(Arc::get_mut).for_each(trim);
        }
        drop(entries);
        drop(forgotten);
        value
    }

    /// The value for `key`. The lock is not held while `compute` runs.
    pub fn get_or(&self, key: &K, compute: impl FnOnce() -> V) -> Arc<V> {
        self.get(key).unwrap_or_else(|| self.insert(key.clone(), compute()))
    }
}

impl<K: Clone, V> Clone for Memo<K, V> {
    fn clone(&self) -> Self {
        let copy = |shard: &Mutex<HashMap<K, Arc<V>, FixedState>>| {
            Mutex::new(shard.lock().unwrap_or_else(PoisonError::into_inner).clone())
        };
        Self { shards: self.shards.each_ref().map(copy), ..*self }
    }
}

/// Numbers by index, each found when it is first asked for and kept to `f32` precision.
#[derive(Default)]
pub struct LazyNumbers(OnceLock<Box<[AtomicU64]>>);

impl LazyNumbers {
    /// The number at `index`. Indexes that differ by a multiple of `slots` take turns in one slot.
    pub fn get_or(&self, index: usize, slots: usize, compute: impl FnOnce() -> f64) -> f64 {
        let slot = &self.0.get_or_init(|| (0..slots).map(|_| AtomicU64::new(u64::MAX)).collect())[index % slots];
        let mut held = slot.load(Ordering::Relaxed);
        if held >> 32 != index as u64 {
            held = (index as u64) << 32 | u64::from((compute() as f32).to_bits());
            slot.store(held, Ordering::Relaxed);
        }
        f32::from_bits(held as u32).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_idle_values_are_trimmed() {
        let memo = Memo::new(usize::MAX).trimming(32, Vec::clear);
        let in_use = memo.insert(0, vec![0]);
        (1..1000).for_each(|key| drop(memo.insert(key, vec![key])));
        let whole = (0..1000).filter(|key| !memo.get(key).unwrap().is_empty()).count();
        assert!(*in_use == [0] && (16..=33).contains(&whole), "{whole}");
    }
}
