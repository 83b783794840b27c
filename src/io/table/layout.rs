//! The form of a table, worked out from its first lines.

use std::collections::HashMap;

use super::header::{HeadParts, split};
use super::margins::{Pattern, is_units, median_width, typical, typical_width};
use super::number::{CellValue, Decimal, Notation, is_number, is_word};
use super::{TableReader, index};
use crate::data::{Column, Dataset, matches_pattern};
use crate::error::{Error, Setting};
use crate::io::cell::{self, tidy};
use crate::io::error::excerpt;
use crate::io::lines::{count_lines, lines};
use crate::io::note::Note;
use crate::io::records::{Delimiter, Row};
use crate::io::{Place, ReadError};
use crate::numeric::stats::least_by;

/// The rows that are looked at, which bounds a title or comment block too.
pub(super) const SAMPLE_ROWS: usize = 200;

/// What becomes of a column of the file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum ColumnRole {
    Read(String),
    /// It is read, and the user says that its cells are categories whatever they look like.
    Labels(String),
    /// It is an index with no name of its own, which is read since it may give the order of the rows.
    Index(String),
    LeftOut,
    /// It has no name, and no values but for notes beside the table.
    Blank,
}

impl ColumnRole {
    pub fn name(&self) -> Option<&String> {
        if let Self::Read(name) | Self::Labels(name) | Self::Index(name) = self { Some(name) } else { None }
    }
}

pub(super) struct Layout {
    pub delimiter: Delimiter,
    pub notation: Notation,
    pub roles: Vec<ColumnRole>,
    /// The cells in the header's row, with the empty ones at its end. Under those, a cell is a note beside the table.
    pub header_width: Option<usize>,
    /// What the first rows hold in each column.
    pub pattern: Pattern,
    /// Whether no column's spelling must be kept.
    pub is_plain: bool,
    pub keeps_empty_rows: bool,
    /// The columns that are not read, by name.
    pub excluded: Vec<String>,
    /// The first byte below the header.
    pub start: usize,
    pub notes: Vec<Note>,
}

impl Layout {
    pub fn detect(head: &str, delimiter: Delimiter, options: &TableReader) -> Result<Self, ReadError> {
        let skipped: usize = lines(head).take(options.skip_lines).map(str::len).sum();
        let (text, lines_skipped) = (&head[skipped..], count_lines(&head.as_bytes()[..skipped]));
        let mut rows = delimiter.rows(text, SAMPLE_ROWS);
        rows.iter_mut().for_each(|row| (row.start, row.line) = (row.start + skipped, row.line + lines_skipped));
        let pattern = Pattern::of(&rows, typical(&rows), typical_width(&rows));
        if rows.iter().all(|row| pattern.is_comment(row)) {
            return Err(ReadError::Empty);
        }
        let HeadParts { titles, header, mut data } =
            split(&rows, &pattern, delimiter, (options.header, options.decimal))?;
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
        let mut roles = assign_roles(header.as_ref(), data, head);
        for j in 0..roles.len() {
            if roles[j] == ColumnRole::LeftOut {
                let words = data.iter().map(|row| row.cell(j));
                let sample = if pattern.holds_words(j) { Column::labels(words) } else { Column::numbers([0.0; 0]) };
                roles[j] = index::role(&sample, &roles, options);
            }
        }
        notes.extend(roles.contains(&ColumnRole::LeftOut).then_some(Note::IndexLeftOut));
        notes.extend(header.is_none().then_some(Note::NoHeader));
        // An unnamed column at the end that most rows fill is no note.
        let header_width = header.as_ref().map(|header| header.width).filter(|_| typical_width(data) <= roles.len());
        let excluded = choose_columns(&mut roles, options)?;
        check_names(&roles, header.map_or(1, |header| header.line))?;
        let notation = match options.decimal {
            Some(decimal) => Notation { decimal, certain: true },
            None => choose_notation(data, &roles, &pattern, delimiter)?,
        };
        let is_plain = !(0..roles.len()).any(|j| roles[j].name().is_some() && pattern.keeps_spelling(j));
        Ok(Self {
            delimiter,
            notation,
            roles,
            header_width,
            pattern,
            is_plain,
            keeps_empty_rows: options.keeps_empty_rows,
            excluded,
            start,
            notes,
        })
    }

    pub fn delimiter_of(head: &str, options: &TableReader) -> Delimiter {
        let text = &head[lines(head).take(options.skip_lines).map(str::len).sum()..];
        options.delimiter.or(Delimiter::declared(text)).unwrap_or_else(|| choose_delimiter(text, options))
    }

    /// Whether a cell in this column of the file is a note beside the table.
    pub fn is_beside(&self, j: usize) -> bool {
        self.roles.get(j).is_none_or(|role| *role == ColumnRole::Blank)
    }

    /// The place in the file and the name of each column that is read.
    pub fn columns(&self) -> impl Iterator<Item = (usize, &String)> {
        self.roles.iter().enumerate().filter_map(|(j, role)| Some((j, role.name()?)))
    }
}

/// Of the delimiters that split the rows evenly, the one that leaves the most text in numbers. Categories have spaces
/// in them, so spaces count only if no tab, semicolon or bar parts the rows evenly.
fn choose_delimiter(text: &str, options: &TableReader) -> Delimiter {
    let mut scored = Vec::new();
    let mut rules_out_spaces = options.is_named_tsv;
    for delimiter in Delimiter::ALL.into_iter().filter(|delimiter| text.as_bytes().contains(&delimiter.byte())) {
        let rows = delimiter.rows(text, SAMPLE_ROWS);
        let (width, some) = (median_width(&rows, |row| row.width), typical(&rows));
        let is_even = 4 * some.iter().filter(|row| row.width == width).count() >= 3 * some.len();
        if delimiter == Delimiter::Space && rules_out_spaces {
            continue;
        }
        // A comma may be the decimal mark of numbers that spaces part.
        rules_out_spaces |= delimiter != Delimiter::Comma && is_even && median_width(&rows, Row::filled) > 1;
        let mut in_numbers = 0.0;
        for cell in some.iter().flat_map(|row| &row.cells) {
            if is_number(cell) {
                in_numbers += tidy(cell).len() as f64;
            } else if delimiter == Delimiter::Space && cell.contains([',', ';', '|']) {
                // Categories have spaces, and splitting at those leaves the real delimiter inside cells.
                in_numbers -= cell.len() as f64;
            }
        }
        // Told of decimal commas, a comma separates cells only if they are quoted.
        let is_the_mark =
            delimiter == Delimiter::Comma && options.decimal == Some(Decimal::Comma) && !text.contains('"');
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

/// Whether the first cells look like R's row names: distinct, and quoted or else mostly words or whole numbers.
fn has_row_names(data: &[Row], head: &str) -> bool {
    let mut seen = std::collections::HashSet::new();
    let is_name =
        |row: &&Row| head[row.start..].starts_with('"') || row.cell(0).parse::<u64>().is_ok() || is_word(row.cell(0));
    data.iter().all(|row| seen.insert(&row.cells[0])) && 2 * data.iter().filter(is_name).count() >= data.len()
}

/// An index with no name is left out here.
fn assign_roles(header: Option<&Row>, data: &[Row], head: &str) -> Vec<ColumnRole> {
    let width = typical_width(data);
    let mut cells =
        header.map_or_else(|| vec!["".into(); median_width(data, |row| row.width)], |header| header.cells.clone());
    if header.is_some() && cells.len() + 1 == width && has_row_names(data, head) {
        cells.insert(0, "".into());
    }
    // Under a header, a column with no name that few rows fill holds notes.
    let most_notes = if header.is_some() { data.len() / 4 } else { 0 };
    let is_blank = |j: usize| data.iter().filter(|row| !row.cell(j).is_empty()).count() <= most_notes;
    let (mut roles, mut numbered) = (Vec::new(), 0);
    for (j, cell) in cells.iter().enumerate() {
        let unnamed = tidy(cell).is_empty();
        let is_first = roles.iter().all(|role| matches!(role, ColumnRole::Blank | ColumnRole::LeftOut));
        roles.push(if unnamed && is_blank(j) {
            ColumnRole::Blank
        } else if header.is_some() && is_first && (unnamed || tidy(cell) == format!("Unnamed: {j}")) {
            ColumnRole::LeftOut
        } else {
            numbered += 1;
            ColumnRole::Read(if unnamed { format!("x{}", numbered - 1) } else { cell::name(cell).to_owned() })
        });
    }
    roles
}

fn check_names(roles: &[ColumnRole], line: usize) -> Result<(), ReadError> {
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
pub(super) fn choose_columns(roles: &mut [ColumnRole], options: &TableReader) -> Result<Vec<String>, Error> {
    let names: Vec<&String> = roles.iter().filter_map(ColumnRole::name).collect();
    // A column that has the very name wins over those that match it as a pattern.
    let expanded = |list: &[String]| {
        let mut all = Vec::new();
        for pattern in list {
            let (is_exact, before) = (names.contains(&pattern), all.len());
            all.extend(
                names
                    .iter()
                    .filter(|&&name| name == pattern || (!is_exact && matches_pattern(pattern, name)))
                    .map(|&name| name.clone()),
            );
            if all.len() == before && !options.optional.contains(pattern) {
                return Err(Error::unknown(pattern));
            }
        }
        Ok(all)
    };
    let (chosen, unwanted) = (options.columns.as_deref().map(expanded).transpose()?, expanded(&options.exclude)?);
    let labelled = options.categorical.iter().chain(options.ordinal.keys()).chain(&options.annotations);
    let (labelled, mut excluded) = (expanded(&labelled.cloned().collect::<Vec<_>>())?, Vec::new());
    for role in roles {
        let Some(name) = role.name().cloned() else { continue };
        let is_wanted = chosen.as_ref().is_none_or(|chosen| chosen.contains(&name)) && !unwanted.contains(&name);
        let is_index = matches!(role, ColumnRole::Index(_));
        if options.annotations.contains(&name) {
            *role = ColumnRole::Labels(name);
        } else if !is_wanted {
            *role = ColumnRole::LeftOut;
            excluded.extend((!is_index).then_some(name));
        } else if labelled.contains(&name) && !is_index {
            *role = ColumnRole::Labels(name);
        }
    }
    Ok(excluded)
}

/// The decimal mark that the cells show. `1,234` and `1.234` show nothing. If there are only such cells, they are
/// decimals only if their mark is the usual one for the delimiter, and nothing suggests thousands.
fn choose_notation(
    data: &[Row],
    roles: &[ColumnRole],
    pattern: &Pattern,
    delimiter: Delimiter,
) -> Result<Notation, ReadError> {
    let usual = usize::from(delimiter == Delimiter::Semicolon);
    let (mut votes, mut doubtful) = ([0, 0], None);
    for j in (0..roles.len()).filter(|&j| matches!(roles[j], ColumnRole::Read(_)) && !pattern.holds_words(j)) {
        let (mut either_way, mut suggests_thousands) = (None, false);
        for (line, cell) in data.iter().map(|row| (row.line, row.cell(j))) {
            match Notation::BOTH.map(|notation| notation.unmarked(cell)) {
                [CellValue::Number(_), CellValue::Text] => votes[0] += 1,
                [CellValue::Text, CellValue::Number(_)] => votes[1] += 1,
                // Where dollars and pounds are written, a comma groups thousands.
                [CellValue::Number(a), CellValue::Number(b)] if a != b && cell.contains(['$', '£']) => votes[0] += 1,
                [CellValue::Number(a), CellValue::Number(b)] if a != b => {
                    either_way = either_way.or(Some((line, cell)));
                    suggests_thousands |= cell.contains([',', '.'][usual])
                        || Notation::BOTH[0].marked(cell).is_some_and(|_| !cell.contains('%'));
                }
                // Whoever groups with points has decimal commas, and so does not part cells with them.
                [CellValue::Number(whole), _] => suggests_thousands |= whole != 0.0 && delimiter != Delimiter::Comma,
                _ => {}
            }
        }
        doubtful = doubtful.or(either_way.filter(|_| suggests_thousands));
        if votes[0] + votes[1] >= SAMPLE_ROWS / 2 {
            break;
        }
    }
    match (votes, doubtful) {
        ([0, 0], Some((line, cell))) => Err(thousands_or_decimals(line, cell)),
        ([0, 0], None) => Ok(Notation { certain: false, ..Notation::BOTH[usual] }),
        _ => Ok(Notation::BOTH[usize::from(votes[1] > votes[0])]),
    }
}

pub(super) fn thousands_or_decimals(line: usize, cell: &str) -> ReadError {
    let question = format!("the mark in {:?} may be decimal or group thousands", excerpt(cell));
    ReadError::Ambiguous { line, question, option: Setting::Decimal }
}
