//! A sheet of a workbook as CSV, so that its titles, footnotes and totals are found as in any table.

use std::collections::HashSet;

use calamine::{Data, Reader, SheetVisible, Xlsx};

use crate::data::{DataTable, Dataset};
use crate::error::{Error, Setting};
use crate::io::ReadError;
use crate::io::cell::is_guarded;
use crate::io::records::to_text;

/// The sheet's text, and a note if it is one of several.
pub(super) fn as_text(bytes: Vec<u8>, sheet: Option<&str>) -> Result<(String, Option<String>), ReadError> {
    let damaged = |error: calamine::XlsxError| {
        ReadError::Container(format!("this zip archive is no .xlsx workbook, or a damaged one: {error}").into())
    };
    let mut workbook = Xlsx::new(std::io::Cursor::new(bytes)).map_err(damaged)?;
    let visible = workbook.sheets_metadata().iter().filter(|sheet| sheet.visible == SheetVisible::Visible);
    let names: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
    let name = sheet.or(names.first().map(String::as_str)).ok_or(ReadError::Empty)?;
    if !workbook.sheet_names().iter().any(|other| other == name) {
        return Err(Error::InvalidOption {
            option: Setting::Sheet,
            value: format!("{name:?}"),
            expected: "the name of a sheet",
        }
        .into());
    }
    let note =
        (sheet.is_none() && names.len() > 1).then(|| format!("Sheet {name:?} was read, the first of {names:?}."));

    let (mut reader, mut rows, mut width) =
        (workbook.worksheet_cells_reader(name).map_err(damaged)?, Vec::<Vec<Data>>::new(), 0);
    while let Some(cell) = reader.next_cell().map_err(damaged)? {
        let ((row, column), value) = (cell.get_position(), Data::from(cell.get_value().clone()));
        let (row, column) = (row as usize, column as usize);
        if value != Data::Empty {
            width = width.max(column + 1);
            Dataset::check_limits(rows.len().max(row + 1), width)?;
            rows.resize(rows.len().max(row + 1), Vec::new());
            let length = rows[row].len().max(column + 1);
            rows[row].resize(length, Data::Empty);
            rows[row][column] = value;
        }
    }
    let holds_labels: Vec<bool> = (0..width).map(|j| holds_labels(rows.iter().filter_map(|row| row.get(j)))).collect();
    let line = |row: &Vec<Data>| {
        (0..width).map(|j| row.get(j).map_or_else(String::new, |cell| written(cell, holds_labels[j]))).collect()
    };
    let mut lines = rows.iter().map(line);
    Ok((to_text(lines.next().ok_or(ReadError::Empty)?, lines), note))
}

/// Whether a column has nothing but a few texts. Many are numbers that were stored as text, or free text.
fn holds_labels<'a>(cells: impl Iterator<Item = &'a Data>) -> bool {
    let mut texts = HashSet::new();
    for cell in cells {
        match cell {
            Data::String(text) => _ = texts.insert(text),
            Data::Empty | Data::Error(_) => {}
            _ => return false,
        }
    }
    texts.len() <= DataTable::MAX_LABELS
}

fn written(cell: &Data, is_label: bool) -> String {
    match cell {
        Data::String(text) if is_label && !text.trim().is_empty() && is_guarded(&format!("'{text}")) => {
            format!("'{text}")
        }
        Data::Error(_) => String::new(),
        Data::DateTime(time) if time.is_duration() => (24.0 * time.as_f64()).to_string(),
        Data::DateTime(time) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = if time.as_f64() < 1.0 { String::new() } else { format!("{year}-{month}-{day} ") };
            format!("{date}{hour}:{minute:02}:{second:02}.{milli:03}")
        }
        other => other.to_string(),
    }
}
