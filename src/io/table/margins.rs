//! Telling data from what people write around it: headers, units and footnotes.

use std::collections::HashMap;

use super::number::{is_number, is_word};
use super::summaries::names_statistic;
use crate::io::cell::is_missing;
use crate::io::lines::is_line_end;
use crate::io::note::Note;
use crate::io::records::{Delimiter, Row};

/// A longer run of odd rows is no footnote.
const MOST_FOOTNOTES: usize = 20;

/// What the first rows hold in each column.
pub(super) struct Pattern {
    /// For a column of words, how often each stands there. `None` for a column of numbers.
    columns: Vec<Option<HashMap<String, usize>>>,
    /// Whether each column has any word below its first number, so that its numbers may be codes.
    mixed: Vec<bool>,
}

impl Pattern {
    /// `typical` are those of the rows that are surest to be data.
    pub fn of(rows: &[Row], typical: &[Row], width: usize) -> Self {
        let words_of = |j: usize| {
            let count = |test: fn(&str) -> bool| typical.iter().filter(|row| test(row.cell(j))).count();
            (count(is_word) > count(is_number)).then(|| {
                let mut counts = HashMap::new();
                rows.iter().for_each(|row| *counts.entry(row.cell(j).to_lowercase()).or_default() += 1);
                counts
            })
        };
        let is_mixed = |j: usize| {
            rows.iter().skip_while(|row| !is_number(row.cell(j))).any(|row| is_word(row.cell(j)) && row.width >= width)
        };
        Self { columns: (0..width).map(words_of).collect(), mixed: (0..width).map(is_mixed).collect() }
    }

    pub fn holds_words(&self, j: usize) -> bool {
        self.columns.get(j).is_some_and(Option::is_some)
    }

    /// Whether a column's numbers must be kept as they are spelled, since `250.1` and `250.10` may be two categories.
    pub fn keeps_spelling(&self, j: usize) -> bool {
        self.holds_words(j) || self.mixed.get(j) == Some(&true)
    }

    /// Whether a row is a comment, and not a full row whose first category is such as `#3`.
    pub fn is_comment(&self, row: &Row) -> bool {
        row.is_comment() && !(row.width >= self.columns.len() && self.holds_words(0) && self.fits(row))
    }

    /// Whether a cell is a category that stands more than once in its column.
    fn repeats(&self, row: &Row, j: usize) -> bool {
        let count = self.columns.get(j).and_then(|words| words.as_ref()?.get(&row.cell(j).to_lowercase()));
        !is_missing(row.cell(j)) && count.is_some_and(|&count| count > 1)
    }

    /// A row's numbers and familiar categories.
    fn familiar(&self, row: &Row) -> usize {
        (0..row.cells.len()).filter(|&j| is_number(row.cell(j)) || self.repeats(row, j)).count()
    }

    pub fn words_among_numbers(&self, row: &Row) -> usize {
        (0..self.columns.len()).filter(|&j| !self.holds_words(j) && is_word(row.cell(j))).count()
    }

    /// Whether a row is more like the data than unlike it.
    pub fn fits(&self, row: &Row) -> bool {
        let is_new_label = |&j: &usize| {
            let has_labels = |words: &HashMap<String, usize>| 2 * words.len() < words.values().sum();
            self.columns[j].as_ref().is_some_and(has_labels) && is_word(row.cell(j)) && !self.repeats(row, j)
        };
        self.familiar(row) > self.words_among_numbers(row) + (0..self.columns.len()).filter(is_new_label).count()
    }
}

/// Whether the row under a header has words such as `kg` where the others have numbers, and nothing like data.
pub(super) fn is_units(row: &Row, pattern: &Pattern) -> bool {
    let is_unit =
        |j: usize| is_word(row.cell(j)) && !row.cell(j).starts_with(|c: char| c.is_ascii_digit() || "<>".contains(c));
    // A pure number has the unit 1.
    let ones = (0..row.cells.len()).filter(|&j| row.cell(j) == "1").count();
    let units = (0..pattern.columns.len()).filter(|&j| !pattern.holds_words(j) && is_unit(j)).count();
    pattern.familiar(row) == ones && units > 2 * ones
}

/// A footnote is words that stand alone, or a phrase that commas happen to cut into cells.
fn is_footnote(row: &Row, pattern: &Pattern, delimiter: Delimiter) -> bool {
    let (first, width) = (row.cell(0), pattern.columns.len());
    let has_words = first.chars().filter(|c| c.is_alphabetic()).count() > 1 && is_word(first);
    let is_phrase = first.contains([' ', ':', '*']) || (delimiter == Delimiter::Space && row.width > 2);
    let is_foreign = pattern.familiar(row) == 0 && pattern.words_among_numbers(row) > 0;
    let stands_alone = row.filled() == 1 && width > 1;
    let is_cut = is_phrase && (is_foreign || (row.width != width && !pattern.fits(row)));
    pattern.is_comment(row)
        || ((has_words || first == "*")
            && !pattern.repeats(row, 0)
            && (stands_alone || is_cut)
            && (stands_alone || !names_statistic(first)))
}

/// The note for a row that is skipped, given its line.
pub(super) type NoteAt = fn(usize) -> Note;

/// Where the data end in the last piece of a file, and the first byte of each row below that.
pub(super) fn end_of_data(piece: &[u8], pattern: &Pattern, delimiter: Delimiter) -> (usize, Vec<(usize, NoteAt)>) {
    let (mut end, mut skipped) = (piece.len(), Vec::<(usize, NoteAt)>::new());
    while let Some(last) = piece[..end].iter().rposition(|byte| !is_line_end(byte)) {
        let start = piece[..last].iter().rposition(is_line_end).map_or(0, |before| before + 1);
        let line = String::from_utf8_lossy(&piece[start..=last]);
        // Such a line may end a quoted cell.
        if line.matches('"').count() % 2 == 1 || skipped.len() == MOST_FOOTNOTES {
            break;
        }
        match delimiter.rows(&line, 1).first() {
            None => {}
            Some(row) if is_footnote(row, pattern, delimiter) => {
                skipped.push((start, |line| Note::FootnoteSkipped { line }))
            }
            Some(_) => break,
        }
        end = start;
    }
    skipped.reverse();
    (skipped.first().map_or(piece.len(), |&(start, _)| start), skipped)
}

/// The last rows of a sample, which show what a typical row is like.
const TYPICAL_ROWS: usize = 20;

/// The later half of the rows, or the last few: those least likely to be a title or a header.
pub(super) fn typical(rows: &[Row]) -> &[Row] {
    &rows[(rows.len() / 2).max(rows.len().saturating_sub(TYPICAL_ROWS))..]
}

pub(super) fn typical_width(rows: &[Row]) -> usize {
    median_width(rows, |row| row.cells.len())
}

pub(super) fn median_width(rows: &[Row], width: fn(&Row) -> usize) -> usize {
    let mut widths: Vec<usize> = typical(rows).iter().map(width).collect();
    widths.sort_unstable();
    widths.get(widths.len() / 2).copied().unwrap_or(0)
}
