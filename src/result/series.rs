//! What a result of time series has besides its edges.

use std::fmt;

use super::Edge;
use crate::data::listed;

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
    /// The column that gave the order.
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
    /// Each period's shock, which all runs share.
    #[cfg_attr(feature = "serde", serde(default))]
    pub shocks: bool,
    /// A smooth trend.
    pub trend: bool,
    /// The lengths of the seasons' waves, in steps.
    pub periods: Vec<f64>,
    /// The steps at which a level shifts, counted from 1.
    #[cfg_attr(feature = "serde", serde(default))]
    pub shifts: Vec<usize>,
    /// How many rows are odd in several series at once, and were set aside.
    #[cfg_attr(feature = "serde", serde(default))]
    pub odd_rows: usize,
    /// The series that were divided by what the others had subtracted, since they move by percentages.
    #[cfg_attr(feature = "serde", serde(default))]
    pub divided: Vec<String>,
}

impl fmt::Display for Removed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let periods = listed(self.periods.iter().map(f64::to_string), true);
        let shifts = listed(self.shifts.iter().map(usize::to_string), true);
        let at_steps = if self.shifts.len() == 1 { "a shift of level at step" } else { "shifts of level at steps" };
        let parts = [
            (self.levels, "each run's own level".to_owned()),
            (self.shocks, "each period's shock".to_owned()),
            (self.trend, "a trend".to_owned()),
            (!periods.is_empty(), format!("seasons, as waves of {periods} steps")),
            (!shifts.is_empty(), format!("{at_steps} {shifts}")),
            (self.odd_rows > 0, format!("rows that are odd in several series at once: {}", self.odd_rows)),
            (!self.divided.is_empty(), format!("as percentages in {}", listed(self.divided.iter().cloned(), false))),
        ];
        let parts: Vec<String> = parts.into_iter().filter(|part| part.0).map(|part| part.1).collect();
        f.write_str(&if parts.is_empty() { "nothing".to_owned() } else { parts.join("; ") })
    }
}
