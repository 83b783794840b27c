//! One column of a [`DataTable`](super::DataTable): numbers or categories, with missing values.

use std::collections::{BTreeMap, HashMap};

use unicode_normalization::UnicodeNormalization;

use super::dates::Clock;
use super::{Label, Number};
use crate::error::{Error, Result};

/// A category with fewer rows than this is rare: the usual least count for a cell of a contingency table.
pub(crate) const RARE: usize = 5;

/// What a column's values are.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Kind {
    /// Measurements, counts or ratings.
    #[strum(to_string = "numbers")]
    Number,
    /// Categories with an order, such as low, middle and high.
    #[strum(to_string = "ordered categories")]
    Ordered,
    /// Categories with no order, such as regions.
    #[strum(to_string = "categories")]
    Labels,
}

/// The values of one column, on their way into a [`DataTable`](super::DataTable).
///
/// Categories that differ only in their padding, their Unicode form or the case of their letters are one category, under
/// its commonest spelling. The table's summary lists them. Case is kept where it has meaning, as in `aa`, `Aa` and `AA`.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub(crate) levels: Levels,
    /// Numbers, or places in the levels. A missing value is NaN.
    pub(crate) values: Vec<f64>,
}

/// What a column's values stand for.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Levels {
    pub kind: Kind,
    /// None for numbers.
    pub labels: Vec<String>,
    /// The spellings that were taken for another category.
    pub merged: Vec<String>,
    /// For numbers that stand for dates or times.
    pub clock: Option<Clock>,
    /// Whether an empty cell stood for the value 0, as in a column of ticks. It then does so in new rows too.
    pub is_tick_box: bool,
}

impl Levels {
    pub const NUMBER: Self =
        Self { kind: Kind::Number, labels: Vec::new(), merged: Vec::new(), clock: None, is_tick_box: false };

    /// The place of a category, however it is padded or capitalised.
    pub fn place_of(&self, label: &str) -> Option<usize> {
        let (exact, wanted) = (composed(label), fold(label));
        let is_like = |other: &String| fold(other) == wanted;
        self.labels.iter().position(|other| composed(other) == exact).or_else(|| self.labels.iter().position(is_like))
    }
}

fn composed(label: &str) -> String {
    if label.is_ascii() { label.trim().to_owned() } else { label.trim().nfc().collect() }
}

fn fold(label: &str) -> String {
    composed(label).to_lowercase()
}

/// Whether spellings that differ in case are different categories: their letters pair up, as alleles do, or a
/// frequent one has capitals where no typist would put them. Each comes with its count.
fn case_has_meaning(spellings: &[(&str, usize)]) -> bool {
    let letters: Vec<char> = fold(spellings[0].0).chars().filter(|c| c.is_alphabetic()).collect();
    let are_alleles = !letters.is_empty() && letters.chunks(2).all(|pair| matches!(pair, [a, b] if a == b));
    let is_odd = |word: &str| word.starts_with(char::is_lowercase) && word.ends_with(char::is_uppercase);
    let frequent = spellings.iter().filter(|(_, count)| *count >= RARE);
    spellings.len() > 1
        && (are_alleles || (frequent.clone().count() > 1 && frequent.clone().any(|(word, _)| is_odd(word))))
}

impl Column {
    /// Numbers of any primitive type, `bool`s, or `Option`s of those. `None` and NaN are missing values.
    pub fn numbers(values: impl IntoIterator<Item = impl Number>) -> Self {
        let values = values.into_iter().map(|value| value.to_f64()).collect();
        Self { levels: Levels::NUMBER, values }
    }

    /// Dates and times, as days since the start of 1970. `None` and NaN are missing values.
    pub fn dates(days: impl IntoIterator<Item = impl Number>) -> Self {
        Self { levels: Levels { clock: Some(Clock::Days), ..Levels::NUMBER }, ..Self::numbers(days) }
    }

    /// Times of day, or times since a start, as hours. `None` and NaN are missing values.
    pub fn hours(hours: impl IntoIterator<Item = impl Number>) -> Self {
        Self { levels: Levels { clock: Some(Clock::Hours), ..Levels::NUMBER }, ..Self::numbers(hours) }
    }

    /// Categories with no order, as text or `Option`s of it. `None` and empty text are missing values.
    pub fn labels<Form>(values: impl IntoIterator<Item = impl Label<Form>>) -> Self {
        let mut spellings = Spellings::default();
        let mut code = |label: &str| if label.trim().is_empty() { f64::NAN } else { spellings.code(label) as f64 };
        let values = values.into_iter().map(|label| code(label.text())).collect();
        spellings.into_column(values)
    }

    /// Categories with an order, which `levels` gives from the lowest up. Empty text is a missing value.
    ///
    /// # Errors
    ///
    /// If a category is not among the levels, or a level is given twice.
    pub fn ordered<Form>(
        values: impl IntoIterator<Item = impl Label<Form>>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        Self::labels(values).into_ordered(levels.into_iter().map(Into::into).collect())
    }

    /// The same values as categories with no order.
    #[cfg(any(feature = "arrow", feature = "csv"))]
    pub(crate) fn into_categorical(mut self) -> Self {
        if self.levels.kind != Kind::Number {
            self.levels.kind = Kind::Labels;
            return self;
        }
        Self::labels(self.values.iter().map(|value| (!value.is_nan()).then(|| value.to_string())))
    }

    pub(crate) fn into_ordered(mut self, labels: Vec<String>) -> Result<Self> {
        let ordered = Levels { kind: Kind::Ordered, labels, merged: self.levels.merged, ..Levels::NUMBER };
        for (place, label) in ordered.labels.iter().enumerate() {
            if ordered.place_of(label) != Some(place) {
                return Err(Error::InvalidValue { what: "a level", value: label.clone(), expected: "given once" });
            }
        }
        let mut places = Vec::new();
        for label in &self.levels.labels {
            let unknown = || Error::UnknownLevel { level: label.clone(), levels: ordered.labels.clone() };
            places.push(ordered.place_of(label).ok_or_else(unknown)? as f64);
        }
        recode(&mut self.values, &places);
        Ok(Self { levels: ordered, values: self.values })
    }
}

/// Replaces each code by its entry in `codes`, and leaves the missing values.
pub(crate) fn recode(values: &mut [f64], codes: &[f64]) {
    for value in values.iter_mut().filter(|value| !value.is_nan()) {
        *value = codes[*value as usize];
    }
}

/// How many of the values are each of this many codes.
pub(crate) fn tally(values: &[f64], codes: usize) -> Vec<usize> {
    let mut counts = vec![0; codes];
    for value in values.iter().filter(|value| !value.is_nan()) {
        counts[*value as usize] += 1;
    }
    counts
}

/// The distinct spellings of a column, coded in the order in which they were met.
#[derive(Default)]
pub(crate) struct Spellings {
    codes: HashMap<String, usize, foldhash::fast::RandomState>,
    pub spellings: Vec<String>,
}

impl Spellings {
    pub fn code(&mut self, spelling: &str) -> usize {
        if let Some(&code) = self.codes.get(spelling) {
            return code;
        }
        self.codes.insert(spelling.to_owned(), self.spellings.len());
        self.spellings.push(spelling.to_owned());
        self.spellings.len() - 1
    }

    /// The column with these codes. Its categories are in alphabetical order.
    pub fn into_column(self, mut values: Vec<f64>) -> Column {
        let counts = tally(&values, self.spellings.len());
        let grouped = |key: fn(&str) -> String| {
            let mut alike: BTreeMap<(String, String), Vec<usize>> = BTreeMap::new();
            for (code, spelling) in self.spellings.iter().enumerate().filter(|&(code, _)| counts[code] > 0) {
                alike.entry((fold(spelling), key(spelling))).or_default().push(code);
            }
            alike
        };
        let with_counts = |codes: &Vec<usize>| {
            codes.iter().map(|&code| (self.spellings[code].trim(), counts[code])).collect::<Vec<_>>()
        };
        let mut alike = grouped(|_| String::new());
        let is_one_letter = alike.len() == 1
            && alike.keys().all(|(label, _)| label.chars().count() == 1)
            && counts.iter().filter(|&&count| count >= RARE).count() > 1;
        if is_one_letter || alike.values().any(|codes| case_has_meaning(&with_counts(codes))) {
            alike = grouped(composed);
        }
        let (mut levels, mut places) = (Levels { kind: Kind::Labels, ..Levels::NUMBER }, vec![0.0; counts.len()]);
        for mut codes in alike.into_values() {
            codes.sort_by_key(|&code| (std::cmp::Reverse(counts[code]), &self.spellings[code]));
            for &code in &codes {
                places[code] = levels.labels.len() as f64;
            }
            levels.labels.push(composed(&self.spellings[codes[0]]));
            levels.merged.extend(codes[1..].iter().map(|&code| self.spellings[code].clone()));
        }
        recode(&mut values, &places);
        Column { levels, values }
    }
}
