//! The form of a table, worked out from its first lines.

use std::collections::HashMap;

use super::error::excerpt;
use super::margins::{Pattern, is_units};
use super::number::{Decimal, Notation, Value, any_value, is_number, is_word};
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
    /// It is read, and the user says that its cells are labels whatever they look like.
    Labels(String),
    LeftOut,
    /// It has no name and no values, and must stay so.
    Blank,
}

impl Role {
    pub fn name(&self) -> Option<&String> {
        if let Self::Read(name) | Self::Labels(name) = self { Some(name) } else { None }
    }
}

pub(super) struct Layout {
    pub delimiter: Delimiter,
    pub notation: Notation,
    pub roles: Vec<Role>,
    /// What the first rows hold in each column.
    pub pattern: Pattern,
    /// The columns that are not read, by name.
    pub excluded: Vec<String>,
    /// The first byte below the header.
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
        let pattern = Pattern::of(&rows, typical(&rows), typical_width(&rows));
        let Parts { titles, header, mut data } = split(&rows, &pattern, delimiter, options.header)?;
        let mut notes = Vec::new();
        let titles: Vec<usize> = titles.iter().filter(|row| !row.is_comment()).map(|row| row.line).collect();
        if !titles.is_empty() {
            notes.push(Note::TitleSkipped { lines: titles });
        }
        let mut last_above = header.as_ref();
        if let [units, rest @ ..] = data
            && header.is_some()
            && is_units(units, &pattern)
        {
            notes.push(Note::UnitsSkipped { line: units.line });
            (last_above, data) = (Some(units), rest);
        }
        let start = match last_above {
            Some(row) => row.start + delimiter.end_of_row(&head[row.start..]),
            None => data.first().map_or(head.len(), |row| row.start),
        };
        delimiter.check_quotes(&head.as_bytes()[skipped..start]).map_err(|error| error.below(lines_skipped))?;
        let mut roles = assign_roles(header.as_ref(), data, &mut notes);
        let excluded = choose_columns(&mut roles, options)?;
        check_names(&roles, header.map_or(1, |header| header.line))?;
        let notation = match options.decimal {
            Some(decimal) => Notation { decimal, certain: true },
            None => choose_notation(data, &roles, &pattern, delimiter)?,
        };
        Ok(Self { delimiter, notation, roles, pattern, excluded, start, notes })
    }

    /// The place in the file and the name of each column that is read.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &String)> {
        self.roles.iter().enumerate().filter_map(|(j, role)| Some((j, role.name()?)))
    }
}

/// The later half of the rows, or the last few: those least likely to be a title or a header.
fn typical(rows: &[Row]) -> &[Row] {
    &rows[(rows.len() / 2).max(rows.len().saturating_sub(TYPICAL_ROWS))..]
}

fn typical_width(rows: &[Row]) -> usize {
    median_width(rows, |row| row.cells.len())
}

fn median_width(rows: &[Row], width: fn(&Row) -> usize) -> usize {
    let mut widths: Vec<usize> = typical(rows).iter().map(width).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(0)
}

/// Of the delimiters that split the rows evenly, the one that leaves the most text in numbers.
fn choose_delimiter(text: &str, decimal: Option<Decimal>) -> Delimiter {
    let mut scored = Vec::new();
    for delimiter in Delimiter::ALL.into_iter().filter(|delimiter| text.as_bytes().contains(&delimiter.byte())) {
        let rows = delimiter.rows(text, SAMPLE_ROWS);
        let (width, some) = (median_width(&rows, |row| row.width), typical(&rows));
        let is_even = 4 * some.iter().filter(|row| row.width == width).count() >= 3 * some.len();
        let mut in_numbers = 0.0;
        for cell in some.iter().flat_map(|row| &row.cells) {
            if is_number(cell) {
                in_numbers += tidy(cell).len() as f64;
            } else if delimiter == Delimiter::Space && cell.contains([',', ';', '|']) {
                // Labels have spaces, and splitting at those leaves the real delimiter inside cells.
                in_numbers -= cell.len() as f64;
            }
        }
        // Told of decimal commas, a comma separates cells only if they are quoted.
        let is_the_mark = delimiter == Delimiter::Comma && decimal == Some(Decimal::Comma) && !text.contains('"');
        let splits_labels = delimiter == Delimiter::Space && in_numbers < 0.0;
        if width > 1 && !is_the_mark && !splits_labels {
            scored.push((delimiter, is_even, in_numbers));
        }
    }
    let any_even = scored.iter().any(|&(_, is_even, _)| is_even);
    scored.retain(|&(_, is_even, _)| is_even == any_even);
    // A single column has no delimiter, and a tab is the least likely to stand in its name.
    least_by(scored, |&(.., in_numbers)| -in_numbers).map_or(Delimiter::Tab, |(delimiter, ..)| delimiter)
}

struct Parts<'a> {
    titles: &'a [Row],
    header: Option<Row>,
    data: &'a [Row],
}

/// Finds the header, if there is one.
fn split<'a>(
    rows: &'a [Row],
    pattern: &Pattern,
    delimiter: Delimiter,
    has_header: Option<bool>,
) -> Result<Parts<'a>, ReadError> {
    let width = typical_width(rows);
    let is_filled =
        |j: &usize| 2 * typical(rows).iter().filter(|row| !row.cell(*j).is_empty()).count() > typical(rows).len();
    let filled = (0..width).filter(is_filled).count();
    let first_data = rows.iter().position(|row| !row.is_comment() && pattern.fits(row)).unwrap_or(rows.len());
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
            "`decimal(Decimal::Comma)` or `header(false)`",
        );
    }
    match (has_header, counts_columns(first, typical(rows))) {
        (Some(true), _) => Ok(with_header(first_data)),
        (_, true) if tidy(&first.cells[0]).is_empty() => Ok(with_header(first_data)),
        (_, counts) if counts || pattern.words_among_numbers(first) > 0 => {
            ambiguous("this may be a header of numbers, or a row of data", "`header(true)` or `header(false)`")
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
    let is_name = |cell: &str| tidy(cell).parse::<u64>().is_ok() || is_word(cell);
    data.iter().all(|row| is_name(&row.cells[0]) && seen.insert(&row.cells[0]))
}

fn assign_roles(header: Option<&Row>, data: &[Row], notes: &mut Vec<Note>) -> Vec<Role> {
    let width = typical_width(data);
    let mut cells =
        header.map_or_else(|| vec![String::new(); median_width(data, |row| row.width)], |header| header.cells.clone());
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
    roles
}

fn check_names(roles: &[Role], line: usize) -> Result<(), ReadError> {
    let mut seen = HashMap::new();
    for (j, role) in roles.iter().enumerate() {
        let Some(name) = role.name() else { continue };
        if let Some(first) = seen.insert(name, j + 1) {
            return Err(ReadError::RepeatedName {
                place: Place { line, column: j + 1, name: Some(name.clone()) },
                first,
            });
        }
    }
    Ok(Dataset::check_limits(0, seen.len())?)
}

/// Gives the columns the roles that the user chose, and returns the names of those not read.
fn choose_columns(roles: &mut [Role], options: &TableReader) -> Result<Vec<String>, Error> {
    let as_labels = || options.categorical.iter().chain(options.ordinal.keys()).chain(&options.annotations);
    let mut named = options.columns.iter().flatten().chain(&options.exclude).chain(as_labels());
    if let Some(unknown) = named.find(|&name| !roles.iter().any(|role| role.name() == Some(name))) {
        return Err(Error::unknown(unknown));
    }
    let mut excluded = Vec::new();
    for role in roles {
        let Some(name) = role.name().cloned() else { continue };
        let is_wanted =
            options.columns.as_ref().is_none_or(|chosen| chosen.contains(&name)) && !options.exclude.contains(&name);
        if !is_wanted && !options.annotations.contains(&name) {
            *role = Role::LeftOut;
            excluded.push(name);
        } else if as_labels().any(|other| *other == name) {
            *role = Role::Labels(name);
        }
    }
    Ok(excluded)
}

/// The decimal mark that the cells show. `1,234` and `1.234` show nothing, so if there are only
/// such cells, the mark must be the usual one for the delimiter.
fn choose_notation(
    data: &[Row],
    roles: &[Role],
    pattern: &Pattern,
    delimiter: Delimiter,
) -> Result<Notation, ReadError> {
    let usual = usize::from(delimiter == Delimiter::Semicolon);
    let (mut votes, mut unusual) = ([0, 0], None);
    let is_money = |cell: &str| cell.contains(['$', '£']) && cell.contains(',');
    let numeric: Vec<usize> =
        (0..roles.len()).filter(|&j| matches!(roles[j], Role::Read(_)) && !pattern.holds_words(j)).collect();
    for (line, cell) in data.iter().flat_map(|row| numeric.iter().map(|&j| (row.line, row.cell(j)))) {
        match Notation::BOTH.map(|notation| notation.unmarked(cell)) {
            [Value::Number(_), Value::Text] => votes[0] += 1,
            [Value::Text, Value::Number(_)] => votes[1] += 1,
            // Where dollars and pounds are written, a comma groups thousands.
            [Value::Number(a), Value::Number(b)] if a != b && is_money(cell) => votes[0] += 1,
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
            option: "`decimal(Decimal::Point)` or `decimal(Decimal::Comma)`",
        }),
        ([0, 0], None) => Ok(Notation { certain: false, ..Notation::BOTH[usual] }),
        _ => Ok(Notation::BOTH[usize::from(votes[1] > votes[0])]),
    }
}
