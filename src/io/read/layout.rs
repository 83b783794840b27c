//! The form of a table, worked out from its first lines.

use std::collections::HashMap;

use super::error::excerpt;
use super::number::{Decimal, Notation, Value, any_value, is_number};
use super::records::{Delimiter, Row};
use super::text::{count_lines, lines};
use super::{Note, Place, ReadError, TableReader};
use crate::data::Dataset;
use crate::error::Error;
use crate::io::cell::{self, tidy};
use crate::numeric::stats::least_by;

/// The rows that are looked at, which bounds a title or comment block too.
const SAMPLE_ROWS: usize = 200;
/// The last rows of those, which show what a typical row is like.
const TYPICAL_ROWS: usize = 20;

/// What becomes of a column of the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Role {
    Read(String),
    LeftOut,
    /// It has no name and no values, and must stay so.
    Blank,
}

pub(super) struct Layout {
    pub delimiter: Delimiter,
    pub notation: Notation,
    pub roles: Vec<Role>,
    /// The first byte of the first row of data.
    pub start: usize,
    pub notes: Vec<Note>,
}

impl Layout {
    pub fn detect(head: &str, options: &TableReader) -> Result<Self, ReadError> {
        let skipped: usize = lines(head).take(options.skip_lines).map(str::len).sum();
        let (text, lines_skipped) = (&head[skipped..], count_lines(&head.as_bytes()[..skipped]));
        let delimiter =
            options.delimiter.or(Delimiter::declared(text)).unwrap_or_else(|| choose_delimiter(text, options.decimal));
        let mut rows = delimiter.rows(text, SAMPLE_ROWS);
        rows.iter_mut().for_each(|row| (row.start, row.line) = (row.start + skipped, row.line + lines_skipped));
        if rows.iter().all(Row::is_comment) {
            return Err(ReadError::Empty);
        }
        let Parts { titles, header, data } = split(&rows, delimiter, options.header)?;
        let mut notes = Vec::new();
        let titles: Vec<usize> = titles.iter().filter(|row| !row.is_comment()).map(|row| row.line).collect();
        if !titles.is_empty() {
            notes.push(Note::TitleSkipped { lines: titles });
        }
        let roles = assign_roles(header.as_ref(), data, options, &mut notes)?;
        let notation = match options.decimal {
            Some(decimal) => Notation { decimal, certain: true },
            None => choose_notation(data, &roles, delimiter)?,
        };
        // With no row of data in sight, all that was looked at is behind us.
        Ok(Self { delimiter, notation, roles, start: data.first().map_or(head.len(), |row| row.start), notes })
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.roles.iter().filter_map(|role| if let Role::Read(name) = role { Some(name) } else { None })
    }
}

/// The later half of the rows, or the last few: those least likely to be a title or a header.
fn typical(rows: &[Row]) -> &[Row] {
    &rows[(rows.len() / 2).max(rows.len().saturating_sub(TYPICAL_ROWS))..]
}

fn typical_width(rows: &[Row]) -> usize {
    let mut widths: Vec<usize> = typical(rows).iter().map(|row| row.cells.len()).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(0)
}

/// Of the delimiters that split a typical row, the one that leaves the most text in numbers.
fn choose_delimiter(text: &str, decimal: Option<Decimal>) -> Delimiter {
    let scored = Delimiter::ALL.into_iter().filter(|delimiter| text.as_bytes().contains(&delimiter.byte())).filter_map(
        |delimiter| {
            let rows = delimiter.rows(text, SAMPLE_ROWS);
            let cells = || typical(&rows).iter().flat_map(|row| &row.cells);
            // Told of decimal commas, a comma separates cells only if they are quoted.
            let is_the_mark = delimiter == Delimiter::Comma && decimal == Some(Decimal::Comma) && !text.contains('"');
            let in_numbers: usize = cells().filter(|cell| is_number(cell)).map(|cell| tidy(cell).len()).sum();
            (typical_width(&rows) > 1 && !is_the_mark).then_some((delimiter, in_numbers))
        },
    );
    // A single column has no delimiter, and a tab is the least likely to stand in its name.
    least_by(scored, |&(_, in_numbers)| -(in_numbers as f64)).map_or(Delimiter::Tab, |(delimiter, _)| delimiter)
}

struct Parts<'a> {
    titles: &'a [Row],
    header: Option<Row>,
    data: &'a [Row],
}

/// Finds the header, if there is one.
fn split(rows: &[Row], delimiter: Delimiter, has_header: Option<bool>) -> Result<Parts<'_>, ReadError> {
    let width = typical_width(rows);
    let mostly = |j: usize, test: fn(&str) -> bool| {
        2 * typical(rows).iter().filter(|row| row.cells.get(j).is_some_and(|cell| test(cell))).count()
            > typical(rows).len()
    };
    let numeric: Vec<bool> = (0..width).map(|j| !mostly(j, |cell| any_value(cell) == Value::Text)).collect();
    let filled = (0..width).filter(|&j| mostly(j, |cell| !tidy(cell).is_empty())).count();
    // A row's numbers, and its words in columns that hold numbers.
    let tally = |row: &Row| {
        let words =
            row.cells.iter().zip(&numeric).filter(|&(cell, &numeric)| numeric && any_value(cell) == Value::Text);
        (row.cells.iter().filter(|cell| is_number(cell)).count(), words.count())
    };
    let is_data = |row: &Row| !row.is_comment() && matches!(tally(row), (numbers, words) if numbers > words);
    let first_data = rows.iter().position(is_data).unwrap_or(rows.len());
    let above = &rows[..first_data];

    // A header may lack the name of an index column. Of two full rows, the first is the header,
    // unless a blank line or a shorter row sets it apart.
    let is_full = |row: &Row| {
        !row.is_comment()
            && row.filled() + 1 >= filled
            && row.cells.len() + 1 >= width
            && (row.filled() > 1 || row.cells.len() == width)
    };
    let mut header = above.iter().rposition(is_full);
    while let Some(i) = header.filter(|&i| i > 0 && rows[i - 1].line + 1 == rows[i].line) {
        let is_all_missing = rows[i].cells.iter().all(|cell| any_value(cell) == Value::Missing);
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

    let with_header = |i: usize| Parts { titles: &rows[..i], header: Some(rows[i].clone()), data: &rows[i + 1..] };
    let without_header = |i: usize| Parts { titles: &rows[..i], header: None, data: &rows[i..] };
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
        return Ok(Parts { header: Some(header), ..without_header(first_data) });
    }
    let first = &rows[first_data];
    let ambiguous =
        |question: &str, option| Err(ReadError::Ambiguous { line: first.line, question: question.to_owned(), option });
    let all_digits =
        |row: &Row| row.cells.iter().all(|cell| cell.trim_start_matches('-').bytes().all(|b| b.is_ascii_digit()));
    if last_above.is_some() && delimiter == Delimiter::Comma && width == 2 && typical(rows).iter().all(all_digits) {
        return ambiguous(
            "these may be two columns under a title, or one with decimal commas",
            "--decimal comma or --header no",
        );
    }
    match (has_header, counts_columns(first, typical(rows))) {
        (Some(true), _) => Ok(with_header(first_data)),
        (_, true) if tidy(&first.cells[0]).is_empty() => Ok(with_header(first_data)),
        (_, counts) if counts || tally(first).1 > 0 => {
            ambiguous("this may be a header of numbers, or a row of data", "--header yes or --header no")
        }
        _ => Ok(without_header(first_data)),
    }
}

/// The names in a comment such as `# a,b,c`, which is how NumPy writes a header.
fn commented_header(row: &Row, width: usize) -> Option<Row> {
    let mut header = row.clone();
    header.cells[0] = row.cells[0].trim_start().strip_prefix('#')?.to_owned();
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

/// Whether the first cells look like R's row names: distinct, and words or whole numbers.
fn has_row_names(data: &[Row]) -> bool {
    let mut seen = std::collections::HashSet::new();
    let is_name = |cell: &str| tidy(cell).parse::<u64>().is_ok() || any_value(cell) == Value::Text;
    data.iter().all(|row| is_name(&row.cells[0]) && seen.insert(&row.cells[0]))
}

fn assign_roles(
    header: Option<&Row>,
    data: &[Row],
    options: &TableReader,
    notes: &mut Vec<Note>,
) -> Result<Vec<Role>, ReadError> {
    let width = typical_width(data);
    let mut cells = header.map_or_else(|| vec![String::new(); width], |header| header.cells.clone());
    if header.is_some() && cells.len() + 1 == width && has_row_names(data) {
        cells.insert(0, String::new());
    }
    let is_blank = |j: usize| data.iter().all(|row| row.cells.get(j).is_none_or(|cell| tidy(cell).is_empty()));
    let (mut roles, mut numbered) = (Vec::new(), 0);
    for (j, cell) in cells.iter().enumerate() {
        let unnamed = tidy(cell).is_empty();
        let is_first = roles.iter().all(|role| *role == Role::Blank);
        roles.push(if unnamed && is_blank(j) {
            Role::Blank
        } else if header.is_some() && is_first && (unnamed || tidy(cell) == "Unnamed: 0") {
            notes.push(Note::IndexLeftOut);
            Role::LeftOut
        } else {
            numbered += 1;
            Role::Read(if unnamed { format!("x{}", numbered - 1) } else { cell::name(cell).to_owned() })
        });
    }
    notes.extend(header.is_none().then_some(Note::NoHeader));
    choose_columns(&mut roles, options)?;
    let mut seen = HashMap::new();
    for (j, role) in roles.iter().enumerate() {
        let Role::Read(name) = role else { continue };
        if let Some(first) = seen.insert(name, j + 1) {
            let place = Place { line: header.map_or(1, |header| header.line), column: j + 1, name: Some(name.clone()) };
            return Err(ReadError::RepeatedName { place, first });
        }
    }
    Dataset::check_limits(0, seen.len())?;
    Ok(roles)
}

fn choose_columns(roles: &mut [Role], options: &TableReader) -> Result<(), Error> {
    let mut named = options.columns.iter().flatten().chain(&options.exclude);
    if let Some(unknown) =
        named.find(|name| !roles.iter().any(|role| matches!(role, Role::Read(other) if other == *name)))
    {
        return Err(Error::unknown(unknown));
    }
    let is_wanted = |name: &String| {
        options.columns.as_ref().is_none_or(|chosen| chosen.contains(name)) && !options.exclude.contains(name)
    };
    for role in roles.iter_mut().filter(|role| matches!(role, Role::Read(name) if !is_wanted(name))) {
        *role = Role::LeftOut;
    }
    Ok(())
}

/// The decimal mark that the cells show. `1,234` and `1.234` show nothing, so if there are only
/// such cells, the mark must be the usual one for the delimiter.
fn choose_notation(data: &[Row], roles: &[Role], delimiter: Delimiter) -> Result<Notation, ReadError> {
    let usual = usize::from(delimiter == Delimiter::Semicolon);
    let (mut votes, mut unusual) = ([0, 0], None);
    let cells = data.iter().flat_map(|row| row.cells.iter().zip(roles).map(move |(cell, role)| (row.line, cell, role)));
    for (line, cell, _) in cells.filter(|(.., role)| matches!(role, Role::Read(_))) {
        match Notation::BOTH.map(|notation| notation.value(cell)) {
            [Value::Number(_), Value::Text] => votes[0] += 1,
            [Value::Text, Value::Number(_)] => votes[1] += 1,
            [a, b] if a != b && cell.contains([',', '.'][usual]) => unusual = unusual.or(Some((line, cell))),
            _ => {}
        }
        if votes[0] + votes[1] >= SAMPLE_ROWS {
            break;
        }
    }
    match (votes, unusual) {
        ([0, 0], Some((line, cell))) => Err(ReadError::Ambiguous {
            line,
            question: format!("the mark in {:?} may be decimal or group thousands", excerpt(cell)),
            option: "--decimal point or --decimal comma",
        }),
        ([0, 0], None) => Ok(Notation { certain: false, ..Notation::BOTH[usual] }),
        _ => Ok(Notation::BOTH[usize::from(votes[1] > votes[0])]),
    }
}
