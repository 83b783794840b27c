//! What a column is, once all its cells are known: numbers, categories, or a fault.

use super::body::Texts;
use super::layout::thousands_or_decimals;
use super::number::{CellValue, Mark, Notation, is_number};
use super::reader::TableReader;
use crate::data::{Column, DateFault, Levels, RARE, Source, Spellings, class_start, settle_tick_box};
use crate::error::Setting;
use crate::io::cell::{self, is_missing, tidy};
use crate::io::error::excerpt;
use crate::io::{Advice, Place, ReadError};
use crate::numeric::stats::sorted;

/// A column with more distinct numbers than this is a measurement, and not a few classes.
const FEW_NUMBERS: usize = 15;

/// What a spelling stands for.
#[derive(Clone, Copy, PartialEq)]
enum Meaning {
    Number(f64, Mark),
    Missing,
    /// `None`, or an `NA` that is text: a missing value among numbers and a category among categories.
    Nothing,
    Infinite,
    Word,
}

/// One column as it was parsed.
pub(super) struct ParsedColumn<'a> {
    /// NaN in each row that is in `texts`.
    values: &'a mut [f64],
    texts: Texts,
    /// By the code of a spelling.
    meanings: Vec<Meaning>,
    counts: Vec<usize>,
    /// The column's place in the file, counted from 0, and its name.
    column: (usize, &'a String),
    source: &'a Source,
    notation: Notation,
    reader: &'a TableReader,
}

impl<'a> ParsedColumn<'a> {
    pub fn new(
        values: &'a mut [f64],
        mut texts: Texts,
        column: (usize, &'a String),
        source: &'a Source,
        notation: Notation,
        reader: &'a TableReader,
    ) -> Self {
        let codes = &reader.missing_codes;
        let as_number = |code: &String| {
            if let CellValue::Number(value) = notation.value(code) { Some(value) } else { code.parse().ok() }
        };
        let coded: Vec<f64> = codes.iter().filter_map(as_number).collect();
        let rows = if coded.is_empty() { 0 } else { values.len() };
        for (row, value) in values[..rows].iter_mut().enumerate().filter(|(_, value)| coded.contains(value)) {
            texts
                .cells
                .push((row as u32, texts.spellings.code(&std::mem::replace(value, f64::NAN).to_string()) as u32));
        }
        texts.cells.sort_unstable();
        let spellings = || texts.spellings.spellings.iter().map(|spelling| tidy(spelling));
        let has_stars = spellings().any(|text| text == "**");
        // Among codes of two capitals, such as those of continents or countries, NA is one more.
        let is_code = |text: &str| text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_uppercase());
        let has_codes = spellings().filter(|text| is_code(text)).count() > 2
            && spellings().all(|text| is_code(text) || is_missing(text));
        let meaning = |spelling: &String| match (tidy(spelling), notation.value(spelling)) {
            (text, _) if codes.iter().any(|code| code.trim().eq_ignore_ascii_case(text)) => Meaning::Missing,
            (text, _) if text.parse().is_ok_and(|value| coded.contains(&value)) => Meaning::Missing,
            ("", _) => Meaning::Missing,
            (_, CellValue::Missing) if reader.no_default_missing => Meaning::Word,
            (text, _) if text.eq_ignore_ascii_case("none") || text == "'NA" => Meaning::Nothing,
            ("NA", _) if has_codes => Meaning::Nothing,
            ("*", _) if has_stars => Meaning::Word,
            (text, _) if is_missing(text) => Meaning::Missing,
            (_, CellValue::Number(value)) => Meaning::Number(value, Mark::Plain),
            (text, CellValue::Infinite) if reader.are_further_rows => {
                Meaning::Number(if text.starts_with(['-', '\u{2212}']) { f64::MIN } else { f64::MAX }, Mark::Plain)
            }
            (_, CellValue::Infinite) => Meaning::Infinite,
            (text, _) => notation.marked(text).map_or(Meaning::Word, |(value, mark)| Meaning::Number(value, mark)),
        };
        let meanings: Vec<Meaning> = texts.spellings.spellings.iter().map(meaning).collect();
        let mut counts = vec![0; meanings.len()];
        texts.cells.iter().for_each(|&(_, code)| counts[code as usize] += 1);
        Self { values, texts, meanings, counts, column, source, notation, reader }
    }

    /// The cells that have such a meaning, and their distinct spellings.
    fn count(&self, test: impl Fn(Meaning) -> bool) -> (usize, usize) {
        let matching = self.meanings.iter().zip(&self.counts).filter(|&(&meaning, &count)| count > 0 && test(meaning));
        matching.fold((0, 0), |(cells, spellings), (_, count)| (cells + count, spellings + 1))
    }

    /// The place and the text of the first cell that has such a meaning.
    fn first(&self, test: impl Fn(Meaning) -> bool) -> Option<(Place, String)> {
        self.first_of(|code| test(self.meanings[code]))
    }

    fn first_of(&self, has_code: impl Fn(usize) -> bool) -> Option<(Place, String)> {
        let &(row, code) = self.texts.cells.iter().find(|&&(_, code)| has_code(code as usize))?;
        Some((self.place(row as usize), excerpt(cell::name(&self.texts.spellings.spellings[code as usize]))))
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

    /// The distinct numbers, in order.
    fn numbers(&self) -> Vec<f64> {
        let spelled = self.meanings.iter().zip(&self.counts).filter_map(|(meaning, &count)| match meaning {
            Meaning::Number(value, mark) if *mark != Mark::Truth && count > 0 => Some(*value),
            _ => None,
        });
        let mut numbers = sorted(self.values.iter().copied().filter(|value| !value.is_nan()).chain(spelled).collect());
        numbers.dedup();
        numbers
    }

    /// Whether the column holds categories, and not numbers with a few slips. It does if words fill a fifth of it, or if it
    /// has few numbers and each word is a real one or a class. But a few words beside many different numbers, as `<0.01`
    /// is, are no categories however many cells they fill, and nor are many different numbers in a notation that is not
    /// read.
    pub fn holds_labels(&self) -> bool {
        let ((words, distinct_words), (nothing, _)) =
            (self.count(|meaning| meaning == Meaning::Word), self.count(|meaning| meaning == Meaning::Nothing));
        if words + nothing == 0 {
            return false;
        }
        let numbers = self.numbers();
        if words == 0 {
            // `None`, 1, 2 counts from none.
            let is_none = |text: &String| tidy(text).eq_ignore_ascii_case("none");
            let counts_up = numbers.first() == Some(&1.0)
                && numbers.len() <= FEW_NUMBERS
                && numbers.iter().all(|number| number.fract() == 0.0);
            return counts_up && nothing >= RARE && self.texts.spellings.spellings.iter().any(is_none);
        }
        let all = self.texts.spellings.spellings.iter().zip(&self.counts).zip(&self.meanings);
        let spellings = all
            .filter(|&((_, &count), &meaning)| meaning == Meaning::Word && count > 0)
            .map(|((text, &count), _)| (tidy(text), count));
        let disguised =
            spellings.clone().filter(|(text, _)| is_disguised_number(text) && class_start(text).is_none()).count();
        let is_label = |(text, count): (&str, usize)| {
            count >= RARE
                || class_start(text).is_some()
                || (text.len() > 2 && !text.contains(|c: char| c.is_ascii_digit()))
        };
        let of_numbers = self.values.len()
            - self.count(|meaning| !matches!(meaning, Meaning::Number(_, mark) if mark != Mark::Truth)).0;
        match numbers.len() {
            _ if disguised > FEW_NUMBERS && 2 * disguised > distinct_words => false,
            few if few <= FEW_NUMBERS => 4 * words > of_numbers || spellings.clone().all(is_label),
            many => {
                let codes = spellings.filter(|(text, _)| class_start(text).is_none()).count();
                4 * words > of_numbers && many <= FEW_NUMBERS + 5 * codes
            }
        }
    }

    /// The first missing value, as an error.
    pub fn refuse_missing(&self, holds_labels: bool) -> Option<ReadError> {
        let is_missing_value = |meaning| meaning == Meaning::Missing || (meaning == Meaning::Nothing && !holds_labels);
        self.first(is_missing_value).map(|(place, text)| ReadError::MissingValue { place, text })
    }

    /// Writes the numbers among the texts into the values, or refuses the first cell that is none.
    pub fn settle_numbers(&mut self) -> Result<Levels, ReadError> {
        let usual = self.usual_mark();
        let is_odd = |meaning| meaning == Meaning::Word || matches!(meaning, Meaning::Number(_, mark) if mark != usual);
        let unmarked = self.values.iter().position(|value| !value.is_nan()).filter(|_| usual != Mark::Plain);
        let unmarked = unmarked.map(|row| (self.place(row), self.values[row].to_string()));
        if let Some((place, text)) = self.first(is_odd).or(unmarked) {
            let advice = if self.holds_labels() {
                Advice::HoldsLabels
            } else if !is_number(&text) {
                Advice::Word
            } else if usual != Mark::Plain || Notation::BOTH[0].marked(&text).is_some() {
                Advice::OtherMark
            } else {
                Advice::OtherDecimal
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
        self.refuse_late_thousands()?;
        let mut levels = Levels::NUMBER;
        if !self.reader.are_further_rows {
            settle_tick_box(&mut levels, self.values);
        }
        Ok(levels)
    }

    /// Where the first rows did not show the decimal mark, numbers under 1,000 that are whole there and later have
    /// three decimals may be thousands.
    fn refuse_late_thousands(&self) -> Result<(), ReadError> {
        let is_fraction = |value: &f64| value.fract().abs() > 0.0;
        let first = self
            .values
            .iter()
            .position(is_fraction)
            .filter(|&row| !self.notation.certain && row >= super::layout::SAMPLE_ROWS / 2);
        let Some(row) = first else { return Ok(()) };
        let has_decimals =
            |value: f64, digits: i32| (value * 10f64.powi(digits) - (value * 10f64.powi(digits)).round()).abs() < 1e-6;
        let fractions = || self.values.iter().copied().filter(is_fraction);
        let may_be_thousands = fractions().all(|value| (1.0..1000.0).contains(&value.abs()) && has_decimals(value, 3));
        match may_be_thousands && fractions().any(|value| !has_decimals(value, 2)) {
            true => Err(thousands_or_decimals(self.place(row).line, &format!("{:.3}", self.values[row]))),
            false => Ok(()),
        }
    }

    /// Writes each row's place among the categories into the values. Unless the user `said` that they are categories,
    /// they may turn out to be dates, classes or ticks.
    pub fn settle_labels(&mut self, said: bool) -> Result<Levels, ReadError> {
        if let Some(row) = self.values.iter().position(|value| value.fract().abs() > 0.0) {
            let question = format!(
                "{:?} holds categories further down, so {} may be one of them",
                self.column.1, self.values[row]
            );
            return Err(ReadError::Ambiguous { line: self.place(row).line, question, option: Setting::Categorical });
        }
        let order = self.reader.ordinal.get(self.column.1);
        let mut labels = Spellings::default();
        let code_of = |(spelling, meaning): (&String, &Meaning)| {
            if *meaning == Meaning::Missing {
                f64::NAN
            } else {
                labels.code(if cell::is_guarded(spelling) { cell::name(spelling) } else { spelling }) as f64
            }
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
                self.meanings[code] != Meaning::Missing
                    && known.place_of(cell::name(&self.texts.spellings.spellings[code])).is_none()
            };
            let unknown: Vec<bool> = (0..codes.len()).map(is_unknown).collect();
            if let Some((place, text)) = self.first_of(|code| unknown[code]) {
                return Err(ReadError::UnknownLevel { place, text });
            }
            column = column.into_ordered(order.clone())?;
        } else if !said {
            column = infer(column, self.reader, |row| self.place(row))?;
        }
        self.values.copy_from_slice(&column.values);
        Ok(column.levels)
    }

    pub fn values(&self) -> &[f64] {
        self.values
    }
}

/// [`Column::inferred`], with the place of a fault.
pub(super) fn infer(column: Column, reader: &TableReader, place: impl Fn(usize) -> Place) -> Result<Column, ReadError> {
    let cell = |label: usize| {
        let row = column.values.iter().position(|&value| value == label as f64).unwrap_or(0);
        (place(row), excerpt(&column.levels.labels[label]))
    };
    column.clone().inferred(reader.dates).map_err(|fault| match fault {
        DateFault::Ambiguous(label) => {
            let (place, text) = cell(label);
            ReadError::Ambiguous {
                line: place.line,
                question: format!("either the day or the month may come first in {text:?}"),
                option: Setting::Dates,
            }
        }
        DateFault::NoDate(label) => {
            let (place, text) = cell(label);
            ReadError::NotANumber { place, text, advice: Advice::NoDate }
        }
    })
}

/// Whether a cell is a number with a short unit or a sign after it, or in brackets: `39.1 mm`, `2.5-` or `(2.5)`.
fn is_disguised_number(cell: &str) -> bool {
    let cell = tidy(cell).trim_start_matches('(');
    let number = cell.trim_end_matches(|c: char| !c.is_ascii_digit());
    cell[number.len()..].chars().count() <= 5 && is_number(number)
}
