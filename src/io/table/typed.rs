//! Columns that know their own types, as those of Parquet and of data frames do.

use std::sync::Arc;

use super::kinds::infer;
use super::layout::{ColumnRole, choose_columns};
use super::{Missing, TableReader, index};
use crate::data::{Column, DataTable, Kind, Number, Source, is_variable, recode};
use crate::io::note::Note;
use crate::io::{Place, ReadError};

impl TableReader {
    /// A table from named columns, with the settings that are not about text: which columns are read, which are
    /// categories, and what is a missing value. Categories that show themselves to be dates, classes or ticks are taken
    /// for those. A row's line is its number. A column with a name such as `__index_level_0__` is pandas' unnamed index,
    /// and is [taken as in a file](crate::manual::files).
    pub fn read_columns(&self, columns: Vec<(String, Column)>) -> Result<DataTable, ReadError> {
        let mut roles: Vec<ColumnRole> = columns.iter().map(|(name, _)| ColumnRole::Read(name.clone())).collect();
        for (j, (name, column)) in columns.iter().enumerate() {
            if index::is_unnamed(name) {
                roles[j] = index::role(column, &roles, self);
            }
        }
        let (excluded, mut taken) = (choose_columns(&mut roles, self)?, Vec::new());
        let mut is_whole = vec![true; columns.iter().map(|(_, column)| column.values.len()).max().unwrap_or(0)];
        for (j, ((_, mut column), role)) in columns.into_iter().zip(&roles).enumerate() {
            let Some(name) = role.name().cloned() else { continue };
            if self.are_further_rows {
                column.values.iter_mut().for_each(|value| *value = value.clamp(f64::MIN, f64::MAX));
            }
            let place = |row: usize| Place { line: row + 1, column: j + 1, name: Some(name.clone()) };
            let column = match (role, self.ordinal.get(&name)) {
                (ColumnRole::Labels(_), Some(order)) => in_order(self.without_codes(column), order, place)?,
                (ColumnRole::Labels(_), None) => self.without_codes(column).into_categorical(),
                // New rows may be too few to show a tick box.
                (ColumnRole::Read(_), _) if self.are_further_rows && column.levels.kind == Kind::Number => {
                    self.without_codes(column)
                }
                (ColumnRole::Read(_), _) => infer(self.without_codes(column), self, place)?,
                (ColumnRole::Index(_), _)
                    if column.levels.kind != Kind::Number || !index::counts_rows(&column.values) =>
                {
                    column
                }
                _ => continue,
            };
            let missing = self.missing.unwrap_or(Missing::Use);
            if missing != Missing::Use
                && !matches!(role, ColumnRole::Index(_))
                && !self.annotations.contains(&name)
                && is_variable(&name, &column.levels, &column.values)
            {
                is_whole.iter_mut().zip(&column.values).for_each(|(is_whole, value)| *is_whole &= !value.is_nan());
            }
            if let Some(row) = is_whole.iter().position(|is_whole| !is_whole).filter(|_| missing == Missing::Refuse) {
                return Err(ReadError::MissingValue { place: place(row), text: String::new() });
            }
            taken.push((name, column));
        }
        let rows_dropped = is_whole.iter().filter(|is_whole| !**is_whole).count();
        for (_, column) in taken.iter_mut().filter(|_| rows_dropped > 0) {
            let mut kept = is_whole.iter();
            column.values.retain(|_| kept.next() == Some(&true));
        }
        let notes = (rows_dropped > 0).then(|| Note::RowsDropped { count: rows_dropped }.to_string());
        let mut table = index::leave_out_of_graph(DataTable::from_columns(taken)?, &roles)?;
        table.source =
            Arc::new(Source { excluded, rows_dropped, notes: notes.into_iter().collect(), ..Source::default() });
        Ok(table)
    }

    fn without_codes(&self, mut column: Column) -> Column {
        for code in &self.missing_codes {
            if let Some(place) = column.levels.place_of(code) {
                let shifted = (0..column.levels.labels.len())
                    .map(|own| if own == place { f64::NAN } else { (own - usize::from(own > place)) as f64 });
                recode(&mut column.values, &shifted.collect::<Vec<_>>());
                column.levels.labels.remove(place);
            } else if let (Kind::Number, Some(code)) = (column.levels.kind, number(code)) {
                // A column of single precision holds the code as that rounds it.
                let is_code = |value: f64| value == code || value == (code as f32).to_f64();
                column.values.iter_mut().filter(|value| is_code(**value)).for_each(|value| *value = f64::NAN);
            }
        }
        column
    }
}

fn number(text: &str) -> Option<f64> {
    text.trim().to_lowercase().parse::<bool>().map(f64::from).or_else(|_| text.trim().parse()).ok()
}

fn in_order(column: Column, order: &[String], place: impl Fn(usize) -> Place) -> Result<Column, ReadError> {
    let known = crate::data::Levels { labels: order.to_vec(), ..column.levels.clone() };
    let mut labels = Vec::new();
    for (row, &value) in column.values.iter().enumerate() {
        let label = column.levels.labels.get(value as usize).cloned().unwrap_or_else(|| value.to_string());
        let as_number =
            || order.iter().position(|level| column.levels.kind == Kind::Number && number(level) == Some(value));
        labels.push(match known.place_of(&label).or_else(as_number) {
            _ if value.is_nan() => "",
            Some(level) => &order[level],
            None => return Err(ReadError::UnknownLevel { place: place(row), text: label }),
        });
    }
    Ok(Column::ordered(labels, order)?)
}
