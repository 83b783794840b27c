//! How each column of a table was read, and which columns cannot be variables.

use std::fmt;

use super::column::{Kind, Levels, tally};
use super::diagnostic::listed;
use super::{DataTable, Dataset};
use crate::numeric::stats::{Scale, range, sorted};

/// Why a column is not a variable of the graph. It prints as a clause.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum LeftOut {
    /// It names or numbers the rows.
    Identifier,
    /// It holds sentences that seldom repeat.
    FreeText,
    /// It holds dates or times, and the result was stored by a release that left those out.
    Date,
    /// It does not vary.
    Constant,
    /// It has values in under a twentieth of the rows, or in too few to learn from.
    MostlyGaps,
    /// It has more than [`DataTable::MAX_LABELS`] categories.
    TooManyLabels,
    /// The user chose not to read it.
    Excluded,
    /// It says which rows share a subject.
    Group,
    /// It says which variables were set by experiment.
    Intervened,
    /// It weighs the rows.
    Weights,
    /// It says where a duration ended in its event.
    Event,
    /// It recodes the cause that was asked about.
    Copy,
    /// In a series, it only marks the time.
    Time,
    /// In a panel, it never changes within a run.
    FixedInRuns,
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Identifier => f.write_str("it is an identifier"),
            Self::FreeText => f.write_str("it is free text"),
            Self::Date => f.write_str("it holds dates or times"),
            Self::Constant => f.write_str("it is constant"),
            Self::MostlyGaps => f.write_str("nearly all its values are missing"),
            Self::TooManyLabels => write!(f, "it has more than {} categories", DataTable::MAX_LABELS),
            Self::Excluded => f.write_str("it was excluded"),
            Self::Group => f.write_str("it names each row's subject"),
            Self::Intervened => f.write_str("it names the variables that were set"),
            Self::Weights => f.write_str("it weighs the rows"),
            Self::Event => f.write_str("it says where a duration ended in its event"),
            Self::Copy => f.write_str("it recodes the cause"),
            Self::Time => f.write_str("it marks the time"),
            Self::FixedInRuns => f.write_str("it never changes within a run"),
        }
    }
}

/// How one column was read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct ColumnSummary {
    /// Its name.
    pub name: String,
    /// What its values are.
    pub kind: Kind,
    /// Its categories, unless it is left out.
    pub labels: Vec<String>,
    /// Spellings that differ from a category only in padding or case, and were taken for it.
    pub merged: Vec<String>,
    /// The number of its missing values.
    pub missing: usize,
    /// Why it is not a variable, if it is not.
    pub left_out: Option<LeftOut>,
    /// For dates and times, what their numbers count.
    #[cfg_attr(feature = "serde", serde(default, skip_serializing_if = "Option::is_none"))]
    pub unit: Option<String>,
}

impl ColumnSummary {
    pub(super) fn new(name: &str, levels: &Levels, missing: usize, left_out: Option<LeftOut>) -> Self {
        let Levels { labels, merged, .. } = if left_out.is_none() { levels.clone() } else { Levels::NUMBER };
        Self {
            name: name.to_owned(),
            kind: levels.kind,
            labels,
            merged,
            missing,
            left_out,
            unit: levels.clock.map(|clock| clock.to_string()),
        }
    }
}

/// How a table was read. It prints as a few sentences, one to a line.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub struct TableSummary {
    /// The rows of the table.
    pub rows: usize,
    /// The further rows that the reader was told to drop for their missing values.
    pub rows_dropped: usize,
    /// Each column.
    pub columns: Vec<ColumnSummary>,
    /// What the reader skipped or made up.
    pub notes: Vec<String>,
}

impl TableSummary {
    /// The columns that are variables.
    pub fn variables(&self) -> impl Iterator<Item = &ColumnSummary> {
        self.columns.iter().filter(|column| column.left_out.is_none())
    }

    /// The number of missing values in those.
    pub fn missing_cells(&self) -> usize {
        self.variables().map(|column| column.missing).sum()
    }
}

impl fmt::Display for TableSummary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut kinds = Vec::new();
        for kind in [Kind::Number, Kind::Ordered, Kind::Labels] {
            let names: Vec<&String> = self.variables().filter(|c| c.kind == kind).map(|c| &c.name).collect();
            match names.len() {
                0 => {}
                count if kind == Kind::Number => kinds.push(format!("{count} of {kind}")),
                count => kinds.push(format!(
                    "{count} of {kind} ({})",
                    listed(names.iter().map(|n| format!("{n:?}")), f.alternate())
                )),
            }
        }
        write!(f, "Read {} rows and {} variables: {}.", self.rows, self.variables().count(), kinds.join(", "))?;
        match self.missing_cells() {
            0 => writeln!(f, " No cell is missing.")?,
            cells => {
                let share = 100.0 * cells as f64 / (self.rows as f64 * self.variables().count() as f64);
                let share = if share < 0.1 { "under 0.1".to_owned() } else { format!("{share:.1}") };
                writeln!(f, " Missing cells: {cells} ({share}%), which are taken to be missing at random.")?;
            }
        }
        for ColumnSummary { name, merged, left_out, unit, .. } in &self.columns {
            if let Some(reason) = left_out.filter(|&reason| reason != LeftOut::Excluded) {
                writeln!(f, "Column {name:?} is left out of the graph: {reason}.")?;
            } else if let Some(unit) = unit {
                writeln!(f, "Column {name:?} holds dates or times, which were read as {unit}.")?;
            } else if !merged.is_empty() {
                let spellings = listed(merged.iter().map(|spelling| format!("{spelling:?}")), f.alternate());
                writeln!(
                    f,
                    "In {name:?}, categories that differ only in case, padding or Unicode form are one: {spellings}."
                )?;
            }
        }
        Ok(())
    }
}

/// Whether a column, with NaN for its missing values, can be a variable.
#[cfg(feature = "csv")]
pub(crate) fn is_variable(name: &str, levels: &Levels, values: &[f64]) -> bool {
    let present = super::observed(values);
    why_left_out(name, levels, &present, values.len(), Scale::of(&present)).is_none()
}

/// Why a column with these values present, out of this many rows, cannot be a variable.
pub(super) fn why_left_out(name: &str, levels: &Levels, present: &[f64], rows: usize, scale: Scale) -> Option<LeftOut> {
    if 20 * present.len() < rows || 2 * present.len() < Dataset::MIN_ROWS {
        return Some(LeftOut::MostlyGaps);
    }
    if scale.deviation == 0.0 {
        return Some(LeftOut::Constant);
    }
    if levels.kind == Kind::Number {
        return (levels.clock.is_none() && numbers_the_rows(name, present)).then_some(LeftOut::Identifier);
    }
    let labels = &levels.labels;
    let mostly = |test: fn(&str) -> bool| 2 * labels.iter().filter(|label| test(label)).count() > labels.len();
    // Good and Turing: the share of the rows whose category is theirs alone is the probability that the next is new.
    let unique = tally(present, labels.len()).iter().filter(|&&count| count == 1).count();
    if levels.kind == Kind::Labels && 2 * unique > present.len() {
        let is_sentence = |label: &str| label.split_whitespace().count() > 3;
        Some(if mostly(is_sentence) { LeftOut::FreeText } else { LeftOut::Identifier })
    } else {
        (labels.len() > DataTable::MAX_LABELS).then_some(LeftOut::TooManyLabels)
    }
}

/// Whether the values are distinct whole numbers that leave next to none out, or that go by an
/// identifier's name.
fn numbers_the_rows(name: &str, values: &[f64]) -> bool {
    if values.iter().any(|value| value.fract() != 0.0) {
        return false;
    }
    let (low, high) = range(values);
    let last_word = name.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or(name);
    let named = last_word.eq_ignore_ascii_case("id") || name.ends_with("Id") || name.ends_with("ID");
    (named || high - low < 2.0 * values.len() as f64) && sorted(values.to_vec()).is_sorted_by(|a, b| a < b)
}
