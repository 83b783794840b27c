//! What a column is, once all its cells are known: numbers, labels, or a fault.

use super::body::Texts;
use super::error::excerpt;
use super::number::{Mark, Notation, Value, is_missing, is_number};
use super::{Place, ReadError};
use crate::data::{Column, Levels, Source, Spellings};
use crate::io::cell::tidy;
use crate::numeric::stats::sorted;

/// What a spelling stands for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Number(f64, Mark),
    Gap,
    /// `None`, which is a gap among numbers and a label among labels.
    Nothing,
    Infinite,
    Word,
}

/// One column as it was parsed.
pub(super) struct Cells<'a> {
    /// NaN in each row that is in `texts`.
    values: &'a mut [f64],
    texts: Texts,
    /// By the code of a spelling.
    meanings: Vec<Meaning>,
    counts: Vec<usize>,
    /// The column's place in the file, counted from 0, and its name.
    column: (usize, &'a String),
    source: &'a Source,
}

impl<'a> Cells<'a> {
    /// `codes` are the user's further marks for a missing value.
    pub fn new(
        values: &'a mut [f64],
        mut texts: Texts,
        column: (usize, &'a String),
        source: &'a Source,
        notation: Notation,
        codes: &[String],
    ) -> Self {
        let as_number = |code: &String| {
            if let Value::Number(value) = notation.value(code) { Some(value) } else { code.parse().ok() }
        };
        let coded: Vec<f64> = codes.iter().filter_map(as_number).collect();
        let rows = if coded.is_empty() { 0 } else { values.len() };
        for (row, value) in values[..rows].iter_mut().enumerate().filter(|(_, value)| coded.contains(value)) {
            texts
                .cells
                .push((row as u32, texts.spellings.code(&std::mem::replace(value, f64::NAN).to_string()) as u32));
        }
        texts.cells.sort_unstable();
        let has_stars = texts.spellings.spellings.iter().any(|spelling| tidy(spelling) == "**");
        let meaning = |spelling: &String| match (tidy(spelling), notation.value(spelling)) {
            (text, _) if codes.iter().any(|code| code.trim().eq_ignore_ascii_case(text)) => Meaning::Gap,
            (text, _) if text.parse().is_ok_and(|value| coded.contains(&value)) => Meaning::Gap,
            (text, _) if text.eq_ignore_ascii_case("none") => Meaning::Nothing,
            ("*", _) if has_stars => Meaning::Word,
            (text, _) if is_missing(text) => Meaning::Gap,
            (_, Value::Number(value)) => Meaning::Number(value, Mark::Plain),
            (_, Value::Infinite) => Meaning::Infinite,
            (text, _) => notation.marked(text).map_or(Meaning::Word, |(value, mark)| Meaning::Number(value, mark)),
        };
        let meanings: Vec<Meaning> = texts.spellings.spellings.iter().map(meaning).collect();
        let mut counts = vec![0; meanings.len()];
        texts.cells.iter().for_each(|&(_, code)| counts[code as usize] += 1);
        Self { values, texts, meanings, counts, column, source }
    }

    /// The cells that have such a meaning, and their distinct spellings.
    fn count(&self, test: impl Fn(Meaning) -> bool) -> (usize, usize) {
        let matching = self.meanings.iter().zip(&self.counts).filter(|(meaning, _)| test(**meaning));
        matching.fold((0, 0), |(cells, spellings), (_, count)| (cells + count, spellings + 1))
    }

    /// The place and the text of the first cell that has such a meaning.
    fn first(&self, test: impl Fn(Meaning) -> bool) -> Option<(Place, String)> {
        self.first_of(|code| test(self.meanings[code]))
    }

    fn first_of(&self, has_code: impl Fn(usize) -> bool) -> Option<(Place, String)> {
        let &(row, code) = self.texts.cells.iter().find(|&&(_, code)| has_code(code as usize))?;
        Some((self.place(row as usize), excerpt(tidy(&self.texts.spellings.spellings[code as usize]))))
    }

    fn place(&self, row: usize) -> Place {
        Place {
            line: self.source.line_of(row).unwrap_or(0),
            column: self.column.0 + 1,
            name: Some(self.column.1.clone()),
        }
    }

    /// The mark that most of the numbers have.
    fn usual_mark(&self) -> Mark {
        let mut marks = vec![(Mark::Plain, self.values.len() - self.texts.cells.len())];
        for (meaning, &count) in self.meanings.iter().zip(&self.counts) {
            let Meaning::Number(_, mark) = *meaning else { continue };
            match marks.iter_mut().find(|(other, _)| *other == mark) {
                Some((_, total)) => *total += count,
                None => marks.push((mark, count)),
            }
        }
        marks.into_iter().max_by_key(|&(_, count)| count).map_or(Mark::Plain, |(mark, _)| mark)
    }

    /// Whether words are too many to be slips among numbers. A few words that recur beside many
    /// different numbers, as `<0.01` does, are no labels however many cells they fill. Nor are many
    /// different numbers in a notation that is not read.
    pub fn holds_labels(&self) -> bool {
        let (words, distinct_words) = self.count(|meaning| meaning == Meaning::Word);
        let spellings = self.meanings.iter().zip(&self.texts.spellings.spellings);
        let disguised =
            spellings.filter(|&(&meaning, text)| meaning == Meaning::Word && is_disguised_number(text)).count();
        if words == 0 || (disguised > 10 && 2 * disguised > distinct_words) {
            return false;
        }
        let (spelled, distinct_spelled) =
            self.count(|meaning| matches!(meaning, Meaning::Number(_, mark) if mark != Mark::Truth));
        let plain = sorted(self.values.iter().copied().filter(|value| !value.is_nan()).collect());
        let distinct_numbers = distinct_spelled + plain.chunk_by(|a, b| a == b).count();
        4 * words > spelled + plain.len() && distinct_numbers <= 10 + 5 * distinct_words
    }

    /// The first gap, as an error.
    pub fn refuse_gap(&self, holds_labels: bool) -> Option<ReadError> {
        let is_gap = |meaning| meaning == Meaning::Gap || (meaning == Meaning::Nothing && !holds_labels);
        self.first(is_gap).map(|(place, text)| ReadError::MissingValue { place, text })
    }

    /// Writes the numbers among the texts into the values, or refuses the first cell that is none.
    pub fn settle_numbers(&mut self) -> Result<(), ReadError> {
        let usual = self.usual_mark();
        let is_odd = |meaning| meaning == Meaning::Word || matches!(meaning, Meaning::Number(_, mark) if mark != usual);
        let unmarked = self.values.iter().position(|value| !value.is_nan()).filter(|_| usual != Mark::Plain);
        let unmarked = unmarked.map(|row| (self.place(row), self.values[row].to_string()));
        if let Some((place, text)) = self.first(is_odd).or(unmarked) {
            let advice = if self.holds_labels() {
                "leave the column out with `exclude`, or use `discover`, which takes labels"
            } else if !is_number(&text) {
                "correct it, name it with `missing_code`, or leave the column out with `exclude`; if the column holds labels, say so with `categorical`"
            } else if usual != Mark::Plain || Notation::BOTH[0].marked(&text).is_some() {
                "it is marked unlike the rest of its column, and all cells must have the same mark"
            } else {
                "the first rows suggest the other decimal mark, which `decimal` can change"
            };
            return Err(ReadError::NotANumber { place, text, advice });
        }
        if let Some((place, text)) = self.first(|meaning| meaning == Meaning::Infinite) {
            return Err(ReadError::Infinite { place, text });
        }
        for &(row, code) in &self.texts.cells {
            if let Meaning::Number(value, _) = self.meanings[code as usize] {
                self.values[row as usize] = value;
            }
        }
        Ok(())
    }

    /// Writes each row's place among the labels into the values. `order` is the labels' own, if they have one.
    pub fn settle_labels(&mut self, order: Option<&Vec<String>>) -> Result<Levels, ReadError> {
        let mut labels = Spellings::default();
        let code_of = |(spelling, meaning): (&String, &Meaning)| {
            if *meaning == Meaning::Gap { f64::NAN } else { labels.code(spelling) as f64 }
        };
        let codes: Vec<f64> = self.texts.spellings.spellings.iter().zip(&self.meanings).map(code_of).collect();
        let mut values: Vec<f64> = self
            .values
            .iter()
            .map(|&value| if value.is_nan() { value } else { labels.code(&value.to_string()) as f64 })
            .collect();
        self.texts.cells.iter().for_each(|&(row, code)| values[row as usize] = codes[code as usize]);
        let mut column: Column = labels.into_column(values);
        if let Some(order) = order {
            let known = Levels { labels: order.clone(), ..Levels::NUMBER };
            let is_unknown = |code: usize| {
                self.meanings[code] != Meaning::Gap && known.place_of(&self.texts.spellings.spellings[code]).is_none()
            };
            let unknown: Vec<bool> = (0..codes.len()).map(is_unknown).collect();
            if let Some((place, text)) = self.first_of(|code| unknown[code]) {
                return Err(ReadError::UnknownLevel { place, text });
            }
            column = column.into_ordered(order.clone())?;
        }
        self.values.copy_from_slice(&column.values);
        Ok(column.levels)
    }

    pub fn values(&self) -> &[f64] {
        self.values
    }
}

/// Whether a cell is a number with a short unit or a sign after it, or in brackets: `39.1 mm`, `2.5-` or `(2.5)`.
fn is_disguised_number(cell: &str) -> bool {
    let cell = tidy(cell).trim_start_matches('(');
    let number = cell.trim_end_matches(|c: char| !c.is_ascii_digit());
    cell[number.len()..].chars().count() <= 5 && is_number(number)
}
