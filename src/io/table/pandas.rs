//! What pandas records in a Parquet file beside the columns: its index, and the frequency of its periods.

use arrow_schema::{DataType, Field, Schema};
use serde_json::Value;

use super::index;
use crate::data::{Column, days};

const MONTHS: [&str; 12] = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS: [&str; 7] = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

/// It is null for a file of another program.
pub(super) struct Pandas(Value);

impl Pandas {
    pub fn of(schema: &Schema) -> Self {
        let record = schema.metadata().get("pandas").and_then(|text| serde_json::from_str(text).ok());
        Self(record.unwrap_or_default())
    }

    fn list(&self, key: &str) -> &[Value] {
        self.0[key].as_array().map_or(&[], Vec::as_slice)
    }

    /// The record of the column that is stored under this name.
    fn column(&self, stored_as: &str) -> Option<&Value> {
        self.list("columns").iter().find(|column| column["field_name"] == stored_as)
    }

    pub fn is_index(&self, stored_as: &str) -> bool {
        index::is_unnamed(stored_as) || self.list("index_columns").iter().any(|level| level == stored_as)
    }

    /// Whether this is an index that has a column's name, as `set_index(drop=False)` leaves it.
    pub fn copies_a_column(&self, stored_as: &str) -> bool {
        let own_name = || self.column(stored_as)?["name"].as_str();
        index::is_unnamed(stored_as) && own_name().is_some_and(|name| name != stored_as && self.column(name).is_some())
    }

    /// An index in even steps, of which the file has only the start, the end and the step.
    pub fn range_index(&self, rows: usize) -> Option<(String, Column)> {
        let range = self.list("index_columns").iter().find(|level| level["kind"] == "range")?;
        let start = range["start"].as_f64()?;
        let step = range["step"].as_f64()?;
        let length = ((range["stop"].as_f64()? - start) / step).ceil();
        let name = range["name"].as_str().unwrap_or("__index_level_0__");
        // Other programs filter the rows, and copy the record as it was.
        if length != rows as f64 || self.column(name).is_some() {
            return None;
        }
        Some((name.to_owned(), Column::numbers((0..rows).map(|row| start + step * row as f64))))
    }

    /// Periods as their first days, an index of durations as hours, and any other column as it is.
    pub fn restored(&self, field: &Field, column: Column) -> Column {
        if matches!(field.data_type(), DataType::Duration(_)) && self.is_index(field.name()) {
            return Column::hours(column.values.iter().map(|seconds| seconds / 3600.0));
        }
        let pandas_type = self.column(field.name()).and_then(|record| record["numpy_type"].as_str());
        let frequency = pandas_type.and_then(|name| name.strip_prefix("period[")?.strip_suffix(']'));
        let starts = frequency.and_then(|frequency| period_starts(&column, frequency));
        starts.map_or(column, Column::dates)
    }
}

/// The start of each period in days since 1970. pandas numbers periods from the one that holds that year's first day.
fn period_starts(ordinals: &Column, frequency: &str) -> Option<Vec<f64>> {
    let frequency = frequency.trim_start_matches(|c: char| c.is_ascii_digit());
    let (unit, last) = frequency.split_once('-').unwrap_or((frequency, ""));
    // A fiscal year that ends before December starts in the calendar year before.
    let months_early = MONTHS.iter().position(|&month| month == last).map_or(0, |month| 11 - month) as f64;
    let days_late = WEEKDAYS.iter().position(|&day| day == last).unwrap_or(0) as f64;
    let mut starts = Vec::new();
    for &ordinal in ordinals.values.iter().filter(|_| ordinals.levels.labels.is_empty()) {
        starts.push(match unit {
            _ if ordinal.is_nan() => ordinal,
            "Y" | "A" => month_start(12.0 * ordinal - months_early)?,
            "Q" => month_start(3.0 * ordinal - months_early)?,
            "M" => month_start(ordinal)?,
            // Of the weeks that end on a Sunday, number 1 starts three days before 1970.
            "W" => 7.0 * (ordinal - 1.0) - 3.0 + days_late,
            "D" => ordinal,
            "h" | "H" => ordinal / 24.0,
            "min" | "T" => ordinal / 1440.0,
            "s" | "S" => ordinal / 86_400.0,
            _ => return None,
        });
    }
    (!starts.is_empty()).then_some(starts)
}

fn month_start(months_since_1970: f64) -> Option<f64> {
    let months = months_since_1970 as i64;
    days(1970 + months.div_euclid(12), 1 + months.rem_euclid(12), 1)
}
