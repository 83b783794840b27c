//! Which mechanism made each of some rows unusual.

use crate::data::{Diagnostic, Value};

/// For each of some rows, the variables whose own mechanism was surprised. It prints as a summary and a table.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Explanation {
    /// Each variable's mechanism over all the rows, the most surely changed first.
    pub mechanisms: Vec<Change>,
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
    /// Whether none of its causes is unusual. That holds in about 95 of 100 rows like the table's.
    pub ordinary: bool,
    /// The most surprised variables, the likeliest cause first. One with a missing value is not among them.
    pub causes: Vec<Cause>,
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
    /// The probability of a value as far from that. Below 1 in the table's rows, it is an extrapolation.
    pub p_value: f64,
    /// Minus the logarithm of that, which still ranks causes where the probability rounds to 0.
    pub surprise: f64,
    /// Whether it is enough to make the row unusual.
    pub unusual: bool,
}

/// One variable's mechanism, over all the rows.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Change {
    /// The variable.
    pub name: String,
    /// Whether its values lie to one side of what was expected, or further from it, by more than chance explains.
    pub changed: bool,
    /// The p-value of that test.
    pub p_value: f64,
    /// The unusual rows in which it is the first cause.
    pub first_in: usize,
    /// The mean of its surprises. In ordinary rows it is about 1.
    pub surprise: f64,
}
