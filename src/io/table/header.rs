//! Which of a table's first rows is its header.

use super::margins::{Pattern, typical, typical_width};
use super::number::{CellValue, Decimal, any_value, is_number};
use crate::error::Setting;
use crate::io::ReadError;
use crate::io::cell::tidy;
use crate::io::records::{Delimiter, Row};

/// The most levels of an index that has no names.
const MOST_LEVELS: usize = 3;

pub(super) struct HeadParts<'a> {
    pub titles: &'a [Row],
    pub header: Option<Row>,
    pub data: &'a [Row],
}

/// Finds the header, if there is one.
pub(super) fn split<'a>(
    rows: &'a [Row],
    pattern: &Pattern,
    delimiter: Delimiter,
    (has_header, decimal): (Option<bool>, Option<Decimal>),
) -> Result<HeadParts<'a>, ReadError> {
    let width = typical_width(rows);
    let is_filled =
        |j: &usize| 2 * typical(rows).iter().filter(|row| !row.cell(*j).is_empty()).count() > typical(rows).len();
    let filled = (0..width).filter(is_filled).count();
    let first_data = rows.iter().position(|row| !pattern.is_comment(row) && pattern.fits(row)).unwrap_or(rows.len());
    let above = &rows[..first_data];

    // A header may lack the names of an index. Of two full rows, the first is the header,
    // unless a blank line or a shorter row sets it apart.
    let is_full = |row: &Row| {
        !row.is_comment()
            && row.filled() + row.cells.iter().take_while(|cell| tidy(cell).is_empty()).count().clamp(1, MOST_LEVELS)
                >= filled
            && row.cells.len() + 1 >= width
            && (row.filled() > 1 || row.cells.len() == width)
    };
    let mut header = above.iter().rposition(is_full);
    while let Some(i) = header.filter(|&i| i > 0 && rows[i - 1].line + 1 == rows[i].line) {
        let is_all_missing = rows[i].cells.iter().all(|cell| any_value(cell) == CellValue::Missing);
        let is_as_full = is_full(&rows[i - 1]) && rows[i - 1].filled() >= filled.min(rows[i].filled());
        if !(is_all_missing || (is_as_full && width > 1 && delimiter != Delimiter::Space)) {
            break;
        }
        header = Some(i - 1);
    }
    // A shorter row of several names, right above the data, is a header that does not fit.
    let last_above = above
        .last()
        .filter(|row| !row.is_comment() && rows.get(first_data).is_none_or(|data| data.line == row.line + 1));
    let header =
        header.or(last_above.filter(|row| row.filled() > 1 && delimiter != Delimiter::Space).map(|_| first_data - 1));

    let with_header = |i: usize| HeadParts { titles: &rows[..i], header: Some(rows[i].clone()), data: &rows[i + 1..] };
    let without_header = |i: usize| HeadParts { titles: &rows[..i], header: None, data: &rows[i..] };
    match (header, has_header) {
        (Some(i), Some(false)) => return Ok(without_header(i)),
        (Some(i), _) => return Ok(with_header(i)),
        (None, Some(false)) => return Ok(without_header(first_data)),
        (None, _) if first_data == rows.len() => {
            return Ok(with_header(rows.iter().position(|row| !row.is_comment()).unwrap_or(0)));
        }
        (None, _) => {}
    }
    if let Some(header) = above.last().and_then(|row| commented_header(row, width)) {
        return Ok(HeadParts { header: Some(header), ..without_header(first_data) });
    }
    let first = &rows[first_data];
    let ambiguous =
        |question: &str, option| Err(ReadError::Ambiguous { line: first.line, question: question.to_owned(), option });
    let all_digits =
        |row: &Row| row.cells.iter().all(|cell| cell.trim_start_matches('-').bytes().all(|b| b.is_ascii_digit()));
    if last_above.is_some()
        && decimal.is_none()
        && delimiter == Delimiter::Comma
        && width == 2
        && typical(rows).iter().all(all_digits)
    {
        return ambiguous("these may be two columns under a title, or one with decimal commas", Setting::Decimal);
    }
    match (has_header, counts_columns(first, typical(rows))) {
        (Some(true), _) => Ok(with_header(first_data)),
        (_, true) if tidy(&first.cells[0]).is_empty() => Ok(with_header(first_data)),
        (_, counts) if counts || pattern.words_among_numbers(first) > 0 => {
            ambiguous("this may be a header of numbers, or a row of data", Setting::Header)
        }
        _ => Ok(without_header(first_data)),
    }
}

/// The names in a comment such as `# a,b,c`, which is how NumPy writes a header.
fn commented_header(row: &Row, width: usize) -> Option<Row> {
    let mut header = row.clone();
    header.cells[0] = row.cells[0].trim_start().strip_prefix('#')?.into();
    if header.cells.len() == width + 1 && header.cells[0].is_empty() {
        header.cells.remove(0);
    }
    (header.cells.len() == width && !header.cells.iter().any(|cell| is_number(cell))).then_some(header)
}

/// Whether a row holds rising whole numbers, as column numbers and years do, while others do not.
fn counts_columns(row: &Row, others: &[Row]) -> bool {
    let numbers = |row: &Row| -> Option<Vec<i64>> {
        row.cells
            .iter()
            .map(|cell| tidy(cell))
            .skip_while(|cell| cell.is_empty())
            .map(|cell| cell.parse().ok())
            .collect()
    };
    let others_are_whole = 2 * others.iter().filter(|row| numbers(row).is_some()).count() >= others.len();
    numbers(row).is_some_and(|numbers| {
        let consecutive = numbers.windows(2).all(|pair| pair[0].checked_add(1) == Some(pair[1]));
        match others_are_whole {
            true => consecutive && (numbers.len() > 3 || tidy(&row.cells[0]).is_empty()),
            false => {
                numbers.is_sorted_by(|a, b| a < b)
                    && (numbers.len() > 2 || consecutive && (numbers.len() > 1 || numbers[0] == 0))
            }
        }
    })
}
