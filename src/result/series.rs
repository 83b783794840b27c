//! What a result of time series has besides its edges.

use std::fmt;

use super::Edge;

/// The part of a [`Discovery`](super::Discovery) that only series have.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Series {
    /// The furthest step back at which a cause was looked for.
    pub lags: usize,
    /// The names of the series.
    pub variables: Vec<String>,
    /// For each of those, the lags at which it follows its own past.
    pub own_lags: Vec<Vec<usize>>,
    /// The column of dates that gave the order.
    pub time: Option<String>,
    /// What was taken out of the series first.
    pub removed: Removed,
    /// The edges of the unrolled graph, in which `x(t-2)` is `x` two steps back.
    pub edges: Vec<Edge>,
}

/// What series owe to time itself, and so was taken out before the search. It prints as a list.
#[derive(Debug, Clone, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct Removed {
    /// Each run's own level.
    pub levels: bool,
    /// A smooth trend.
    pub trend: bool,
    /// The lengths of the seasons' waves, in steps.
    pub periods: Vec<f64>,
}

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let periods: Vec<String> = self.periods.iter().map(f64::to_string).collect();
        let seasons = format!("seasons, as waves of {} steps", periods.join(", "));
        let parts = [(self.levels, "each run's own level"), (self.trend, "a trend"), (!periods.is_empty(), &seasons)];
        let parts: Vec<&str> = parts.into_iter().filter(|part| part.0).map(|part| part.1).collect();
        f.write_str(&if parts.is_empty() { "nothing".to_owned() } else { parts.join("; ") })
    }
}
