//! Telling data from what people write around it: headers, units, footnotes and totals.

use std::collections::HashMap;

use super::Note;
use super::number::{is_missing, is_number, is_word};
use super::records::{Delimiter, Row};
use super::text::is_line_end;

/// What the first rows hold in each column.
pub(super) struct Pattern {
    /// For a column of words, how often each stands there. `None` for a column of numbers.
    columns: Vec<Option<HashMap<String, usize>>>,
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
        Self { columns: (0..width).map(words_of).collect() }
    }

    pub fn holds_words(&self, j: usize) -> bool {
        self.columns.get(j).is_some_and(Option::is_some)
    }

    /// Whether a cell is a label that stands more than once in its column.
    fn repeats(&self, row: &Row, j: usize) -> bool {
        let count = self.columns.get(j).and_then(|words| words.as_ref()?.get(&row.cell(j).to_lowercase()));
        !is_missing(row.cell(j)) && count.is_some_and(|&count| count > 1)
    }

    /// A row's numbers and familiar labels.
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

fn is_labelled_total(row: &Row, pattern: &Pattern) -> bool {
    let words = ["total", "totals", "sum", "mean", "average", "gesamt", "summe", "totale", "totaal"];
    let Some(j) = (0..row.cells.len()).find(|&j| !row.cell(j).is_empty()) else { return false };
    let label = row.cell(j).to_lowercase();
    !pattern.repeats(row, j) && label.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
}

/// A footnote is words that stand alone, or a phrase that commas happen to cut into cells.
fn is_footnote(row: &Row, pattern: &Pattern, delimiter: Delimiter) -> bool {
    let (first, width) = (row.cell(0), pattern.columns.len());
    let has_words = first.chars().filter(|c| c.is_alphabetic()).count() > 1 && is_word(first);
    let is_phrase = first.contains([' ', ':', '*']) || (delimiter == Delimiter::Space && row.width > 2);
    let is_foreign = pattern.familiar(row) == 0 && pattern.words_among_numbers(row) > 0;
    let stands_alone = row.filled() == 1 && width > 1;
    let is_cut = is_phrase && (is_foreign || (row.width != width && !pattern.fits(row)));
    row.is_comment() || ((has_words || first == "*") && !pattern.repeats(row, 0) && (stands_alone || is_cut))
}

/// The note for a row that is skipped, given its line.
pub(super) type NoteAt = fn(usize) -> Note;

/// Where the data end in the last piece of a file, and the first byte of each row below that.
pub(super) fn end_of_data(piece: &[u8], pattern: &Pattern, delimiter: Delimiter) -> (usize, Vec<(usize, NoteAt)>) {
    let (mut end, mut skipped) = (piece.len(), Vec::<(usize, NoteAt)>::new());
    while let Some(last) = piece[..end].iter().rposition(|byte| !is_line_end(byte)) {
        let start = piece[..last].iter().rposition(is_line_end).map_or(0, |before| before + 1);
        let line = String::from_utf8_lossy(&piece[start..=last]);
        // Such a line may end a quoted cell. And a long run of odd rows is no footnote.
        if line.matches('"').count() % 2 == 1 || skipped.len() == 20 {
            break;
        }
        match delimiter.rows(&line, 1).first() {
            None => {}
            Some(row) if is_footnote(row, pattern, delimiter) => {
                skipped.push((start, |line| Note::FootnoteSkipped { line }))
            }
            Some(row) if is_labelled_total(row, pattern) => skipped.push((start, |line| Note::TotalsSkipped { line })),
            Some(_) => break,
        }
        end = start;
    }
    skipped.reverse();
    (skipped.first().map_or(piece.len(), |&(start, _)| start), skipped)
}

/// Whether the last row holds the sum of the others in every column in which it has a number.
pub(super) fn ends_with_sums<'a>(columns: impl Iterator<Item = &'a [f64]>) -> bool {
    let mut stands_out = false;
    for column in columns {
        let Some((last, others)) = column.split_last().filter(|(last, _)| !last.is_nan()) else { continue };
        let (mut sum, mut size, mut greatest) = (0.0, 0.0, 0.0f64);
        for value in others.iter().filter(|value| !value.is_nan()) {
            (sum, size, greatest) = (sum + value, size + value.abs(), greatest.max(value.abs()));
        }
        // The file may round the cells after they were added.
        if !size.is_finite() || (sum - last).abs() > 1e-3 * size {
            return false;
        }
        stands_out |= last.abs() > 2.0 * greatest;
    }
    stands_out
}
