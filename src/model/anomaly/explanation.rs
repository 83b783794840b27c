//! Which mechanism made each of some rows unusual.

use crate::data::{Diagnostic, Value};

/// For each of some rows, the variables whose own mechanism was surprised. It prints as a summary and a table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Explanation {
    /// Each variable's mechanism over all the rows, the likeliest cause first. Columns that were constant are among them,
    /// and the time is not.
    pub mechanisms: Vec<Change>,
    /// For the variable that was asked about, how its mean has moved.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub mean_change: Option<MeanChange>,
    /// The rows that were scored.
    pub row_count: usize,
    /// Those of them that are not ordinary.
    pub unusual_count: usize,
    /// The ordinary rows that they were judged against. A p-value below 1 in these is an extrapolation.
    pub calibration_rows: usize,
    /// The variables whose noise has one level in the earlier half of the ordinary rows, and another in the later.
    /// That much change is taken to be ordinary.
    pub drifting: Vec<String>,
    /// Each row, in their order.
    pub rows: Vec<ExplainedRow>,
    /// Reasons to doubt the table, or the graph that was learned.
    pub diagnostics: Vec<Diagnostic>,
}

/// One row.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct ExplainedRow {
    /// Its number, counted from 1.
    pub row: usize,
    /// Whether none of its causes is unusual or a candidate. That holds in at least 95 of 100 rows like the table's.
    pub ordinary: bool,
    /// The most surprised variables, the likeliest cause first. One with a missing value is not among them.
    pub causes: Vec<Cause>,
}

impl ExplainedRow {
    /// The greatest surprise among its causes.
    pub(crate) fn surprise(&self) -> f64 {
        self.causes.iter().map(|cause| cause.surprise).fold(0.0, f64::max)
    }
}

/// One variable in one row.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Cause {
    /// The variable.
    pub name: String,
    /// Its value.
    pub value: Value,
    /// Its mean given its parents, or its likeliest category.
    pub expected: Value,
    /// The probability of a value as far from that. Below 1 in [`Explanation::calibration_rows`], it is an extrapolation.
    pub p_value: f64,
    /// Minus the logarithm of that, which is still finite where the probability rounds to 0.
    pub surprise: f64,
    /// Whether it is enough to make the row unusual, whichever way the undecided edges point.
    pub unusual: bool,
    /// Whether it is one of several that the row cannot tell apart. It is then not `unusual`.
    pub candidate: bool,
}

/// One variable's mechanism, over all the rows.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Change {
    /// The variable.
    pub name: String,
    /// Whether its values lie to one side of what was expected, or further from it, at an error rate of 1 in 100 over
    /// all the variables.
    pub changed: bool,
    /// Whether it is one of several that the rows cannot tell apart. It is then not `changed`.
    pub candidate: bool,
    /// The p-value of that test.
    pub p_value: f64,
    /// The unusual rows in which it is the first cause.
    pub first_in: usize,
    /// The mean of its surprises. In ordinary rows it is about 1.
    pub surprise: f64,
    /// If it has changed, or is a candidate, the row in which it first went wrong.
    pub since: Option<usize>,
    /// Its share of [`Explanation::mean_change`]. The shares sum to 1, and one that works against the change is negative.
    /// There are none unless the mean has clearly moved.
    #[cfg_attr(feature = "serde", serde(skip_serializing_if = "Option::is_none"))]
    pub share: Option<f64>,
}

/// How one variable's mean has moved.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct MeanChange {
    /// The variable.
    pub name: String,
    /// Its mean in the ordinary rows. Categories count by their places, so that of two is the share of the second.
    pub before: f64,
    /// Its mean in the new ones.
    pub after: f64,
}
