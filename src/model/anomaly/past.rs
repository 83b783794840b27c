//! Rows of series, each beside its recent past.

use crate::data::{Column, DataTable, Timeline};
use crate::error::Result;
use crate::numeric::stats::picked;

/// A variable that is another's value some steps back.
#[derive(Clone, Copy)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Past {
    pub variable: usize,
    pub series: usize,
    pub lag: usize,
}

/// The name of a series some steps back.
pub(crate) fn lagged_name(series: &str, lag: usize) -> String {
    if lag == 0 { series.to_owned() } else { format!("{series}(t-{lag})") }
}

/// Some rows of a table, with a column for each of these series and lags. A step that the table lacks is a missing value.
pub(crate) fn with_past(
    table: &DataTable,
    timeline: &Timeline,
    rows: &[usize],
    columns: &[(&str, usize)],
) -> Result<DataTable> {
    let mut lagged = Vec::new();
    for &(name, lag) in columns {
        let Some(j) = table.names.index_of(name) else { continue };
        let cells = table.column_at(j);
        let earlier = |&row: &usize| timeline.shifted(row, -(lag as isize)).map_or(f64::NAN, |row| cells[row]);
        let values = if lag == 0 { picked(cells, rows) } else { rows.iter().map(earlier).collect() };
        lagged.push((lagged_name(name, lag), Column { levels: table.described(j).levels.clone(), values }));
    }
    DataTable::from_columns(lagged)
}
