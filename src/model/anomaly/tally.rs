//! What many rows add up to for one mechanism.

use super::ranking::Finding;
use super::signal::{Reading, Sums};

/// The mean surprises after a change, for each of which its start is looked for. Before it, the mean is 1.
const CHANGES: [f64; 3] = [2.0, 8.0, 64.0];
/// A surprise counts for no more than this in a sum, which keeps that finite.
const MOST_SUMMED: f64 = 1e12;

#[derive(Clone, Default)]
pub(super) struct Tally {
    pub rows: usize,
    pub signals: Vec<Sums>,
    surprises: f64,
    sizes: f64,
    distances: f64,
    /// The unusual rows in which it is the first cause.
    pub first_in: usize,
    /// For a constant, the rows in which it differs.
    pub changes: usize,
}

impl Tally {
    pub fn add(&mut self, finding: Finding) {
        self.rows += 1;
        self.surprises += finding.surprise.min(MOST_SUMMED);
        self.sizes += finding.size;
        self.distances += finding.distance;
    }

    pub fn read(&mut self, signal: usize, reading: Reading) {
        self.signals.resize(self.signals.len().max(signal + 1), Sums::default());
        self.signals[signal].add(reading);
    }

    pub fn merge(&mut self, other: &Self) {
        self.signals.resize(self.signals.len().max(other.signals.len()), Sums::default());
        self.signals.iter_mut().zip(&other.signals).for_each(|(sums, other)| sums.merge(other));
        self.rows += other.rows;
        self.surprises += other.surprises;
        self.sizes += other.sizes;
        self.distances += other.distances;
        self.first_in += other.first_in;
        self.changes += other.changes;
    }

    pub fn mean_surprise(&self) -> f64 {
        self.surprises / self.rows.max(1) as f64
    }

    /// The rows as a set, whose test gave this surprise.
    pub fn finding(&self, surprise: f64) -> Finding {
        let rows = self.rows.max(1) as f64;
        Finding { surprise, size: self.sizes / rows, distance: self.distances / rows }
    }
}

/// The row from which a mechanism's surprises are raised, by Page's CUSUM for each of [`CHANGES`].
#[derive(Clone, Default)]
pub(super) struct Onset {
    /// The log likelihood ratio so far, and the row at which it last rose from 0.
    running: [(f64, usize); CHANGES.len()],
    /// The same where it was greatest.
    best: (f64, usize),
}

impl Onset {
    pub fn add(&mut self, row: usize, surprise: f64) {
        for ((ratio, start), mean) in self.running.iter_mut().zip(CHANGES) {
            if *ratio <= 0.0 {
                (*ratio, *start) = (0.0, row);
            }
            *ratio += surprise.min(MOST_SUMMED) * (1.0 - 1.0 / mean) - mean.ln();
            if *ratio > self.best.0 {
                self.best = (*ratio, *start);
            }
        }
    }

    pub fn row(&self) -> Option<usize> {
        (self.best.0 > 0.0).then_some(self.best.1)
    }
}
