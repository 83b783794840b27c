//! An index with no name, as pandas and R write one. It may be the time, so it is kept unless it cannot be.

use super::TableReader;
use super::layout::ColumnRole;
use crate::data::{Column, DataTable, Kind, LeftOut};
use crate::error::Result;

/// Whether this is the name under which pandas stores a level of its index that has none.
pub(super) fn is_unnamed(name: &str) -> bool {
    name.starts_with("__index_level_")
}

/// The role of an index that has these values, beside columns with these `roles`. Dates and times are an ordinary
/// column, "time". Numbers, and text that starts with one, are the column "index". Other row names are not read.
pub(super) fn role(index: &Column, roles: &[ColumnRole], reader: &TableReader) -> ColumnRole {
    let starts_with_digit = |label: &String| label.starts_with(|c: char| c.is_ascii_digit());
    if reader.ignores_index {
        ColumnRole::LeftOut
    } else if holds_times(index, reader) {
        ColumnRole::Read(unused_name("time", roles))
    } else if index.levels.labels.iter().all(starts_with_digit) {
        ColumnRole::Index(unused_name("index", roles))
    } else {
        ColumnRole::LeftOut
    }
}

/// Dates with a fault count too, so that the fault is reported.
fn holds_times(index: &Column, reader: &TableReader) -> bool {
    if index.levels.kind == Kind::Number {
        return index.levels.clock.is_some();
    }
    match index.clone().inferred(reader.dates) {
        Ok(inferred) => inferred.levels.clock.is_some(),
        Err(_) => true,
    }
}

fn unused_name(wanted: &str, roles: &[ColumnRole]) -> String {
    let mut name = wanted.to_owned();
    while roles.iter().any(|role| role.name() == Some(&name)) {
        name.push('_');
    }
    name
}

/// Whether the values are 0, 1, 2… or 1, 2, 3…, which say no more than the order of the rows does.
pub(super) fn counts_rows(values: &[f64]) -> bool {
    let counts_from = |first: usize| values.iter().enumerate().all(|(row, &value)| value == (first + row) as f64);
    counts_from(0) || counts_from(1)
}

/// The table with each index that it has kept out of the graph.
pub(super) fn leave_out_of_graph(mut table: DataTable, roles: &[ColumnRole]) -> Result<DataTable> {
    for role in roles {
        if let ColumnRole::Index(name) = role
            && table.names().contains(name)
        {
            table = table.leaving_out(name, LeftOut::Identifier)?;
        }
    }
    Ok(table)
}
