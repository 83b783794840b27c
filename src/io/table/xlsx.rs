//! A sheet of a workbook as the CSV that is saved from it, so that it is read by the same rules.

use std::io::Cursor;

use calamine::{Data, Dimensions, Reader, SheetType, SheetVisible, Xlsx};

use super::Decimal;
use crate::data::Dataset;
use crate::error::{Error, Setting};
use crate::io::records::to_text;
use crate::io::{Place, ReadError};

type Workbook = Xlsx<Cursor<Vec<u8>>>;

#[derive(Default)]
pub(super) struct Sheet {
    name: String,
    /// The names of the other visible sheets.
    others: Vec<String>,
    /// Each ends with its last value.
    rows: Vec<Vec<Data>>,
    /// In each column that has one, the first formula that has no value.
    pub uncomputed: Vec<Place>,
    /// Which sheet it is, if it is one of several.
    pub note: Option<String>,
}

fn damaged(error: calamine::XlsxError) -> ReadError {
    ReadError::Container(format!("this zip archive is no .xlsx workbook, or a damaged one: {error}").into())
}

impl Sheet {
    /// The sheet of that name, or else the first that is visible and no chart.
    pub fn read(bytes: Vec<u8>, wanted: Option<&str>) -> Result<Self, ReadError> {
        let mut workbook = Xlsx::new(Cursor::new(bytes)).map_err(damaged)?;
        let worksheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
        let visible = worksheets.clone().filter(|sheet| sheet.visible == SheetVisible::Visible);
        let mut names: Vec<String> = visible.map(|sheet| sheet.name.clone()).collect();
        let name = wanted.or(names.first().map(String::as_str)).ok_or(ReadError::Empty)?.to_owned();
        if !worksheets.clone().any(|sheet| sheet.name == name) {
            let expected = "the name of a sheet that has cells";
            return Err(Error::InvalidOption { option: Setting::Sheet, value: format!("{name:?}"), expected }.into());
        }
        let mut sheet = Self::of_cells(&mut workbook, &name)?;
        sheet.fill_merged(&workbook.merge_cells_by_sheet_name(&name).map_err(damaged)?);
        if wanted.is_none() && names.len() > 1 {
            sheet.note = Some(format!("Sheet {name:?} was read, the first of {names:?}."));
        }
        names.retain(|other| *other != name);
        Ok(Self { name, others: names, ..sheet })
    }

    /// An error of its text, which points to the other sheets if this one has no rows of data, as a cover has none.
    pub fn explain(&self, error: ReadError) -> ReadError {
        match error {
            ReadError::Empty | ReadError::Invalid(Error::TooFewRows { .. }) if !self.others.is_empty() => {
                ReadError::EmptySheet { name: self.name.clone(), others: self.others.clone() }
            }
            error => error,
        }
    }

    fn of_cells(workbook: &mut Workbook, name: &str) -> Result<Self, ReadError> {
        let mut cells = workbook.worksheet_cells_reader(name).map_err(damaged)?;
        let mut sheet = Self::default();
        let mut width = 0;
        while let Some(cell) = cells.next_cell_with_formula_metadata().map_err(damaged)? {
            let (row, column) = (cell.pos.0 as usize, cell.pos.1 as usize);
            let value = Data::from(cell.value);
            if value != Data::Empty {
                width = width.max(column + 1);
                Dataset::check_limits(sheet.rows.len().max(row + 1), width)?;
                sheet.set(row, column, value);
            } else if cell.formula.is_some() && sheet.uncomputed.iter().all(|place| place.column != column + 1) {
                sheet.uncomputed.push(Place { line: row + 1, column: column + 1, name: None });
            }
        }
        Ok(sheet)
    }

    fn set(&mut self, row: usize, column: usize, value: Data) {
        self.rows.resize(self.rows.len().max(row + 1), Vec::new());
        let cells = &mut self.rows[row];
        cells.resize(cells.len().max(column + 1), Data::Empty);
        cells[column] = value;
    }

    /// Gives every row of a cell that is merged down its column the value, which is stored only in the first.
    /// A title, a header and a footnote that are merged stay one cell.
    fn fill_merged(&mut self, ranges: &[Dimensions]) {
        let has_several = |cells: &Vec<Data>| cells.iter().filter(|&cell| *cell != Data::Empty).count() > 1;
        let header = self.rows.iter().position(has_several).unwrap_or(0);
        for range in ranges.iter().filter(|range| range.start.1 == range.end.1) {
            let (first, column) = (range.start.0 as usize, range.start.1 as usize);
            let value = self.rows.get(first).and_then(|cells| cells.get(column)).cloned();
            let Some(value) = value.filter(|_| first > header) else { continue };
            for row in first..self.rows.len().min(range.end.0 as usize + 1) {
                self.set(row, column, value.clone());
            }
        }
    }

    /// Whether a cell is stored as a number with a fraction, which the text needs a decimal mark for.
    pub fn has_fractions(&self) -> bool {
        self.rows.iter().flatten().any(|cell| number(cell).is_some_and(|number| number.fract() != 0.0))
    }

    pub fn to_csv(&self, decimal: Option<Decimal>) -> String {
        let width = self.rows.iter().map(Vec::len).max().unwrap_or(0);
        let mut lines = self.rows.iter().map(|cells| {
            let mut texts: Vec<String> = cells.iter().map(|cell| written(cell, decimal)).collect();
            texts.resize(width, String::new());
            texts
        });
        to_text(lines.next().unwrap_or_default(), lines)
    }
}

/// A cell that is stored as a number. A duration counts hours.
fn number(cell: &Data) -> Option<f64> {
    match cell {
        Data::Float(number) => Some(*number),
        Data::DateTime(time) if time.is_duration() => Some(24.0 * time.as_f64()),
        _ => None,
    }
}

fn written(cell: &Data, decimal: Option<Decimal>) -> String {
    match (number(cell), cell) {
        (Some(number), _) if decimal == Some(Decimal::Comma) => number.to_string().replace('.', ","),
        (Some(number), _) => number.to_string(),
        (_, Data::Error(_)) => String::new(),
        (_, Data::DateTime(time)) => {
            let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
            let date = format!("{year}-{month:02}-{day:02}");
            let time_of_day = format!("{hour:02}:{minute:02}:{second:02}.{milli:03}");
            match time.as_f64() {
                days if days < 1.0 => time_of_day,
                days if days.fract() == 0.0 => date,
                _ => format!("{date} {time_of_day}"),
            }
        }
        (_, other) => other.to_string(),
    }
}
