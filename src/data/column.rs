//! One column of a [`DataTable`](super::DataTable): numbers or labels, with gaps.

use std::collections::{BTreeMap, HashMap};

use crate::error::{Error, Result};

/// What a column's values are.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(rename_all = "snake_case"))]
#[non_exhaustive]
pub enum Kind {
    /// Measurements, counts or ratings.
    Number,
    /// Labels with an order, such as low, middle and high.
    Ordered,
    /// Labels with no order, such as regions.
    Labels,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Number => "numbers",
            Self::Ordered => "ordered labels",
            Self::Labels => "labels",
        })
    }
}

/// The values of one column, on their way into a [`DataTable`](super::DataTable).
///
/// Labels that differ only in their padding or the case of their letters are one label, under its
/// commonest spelling. The table's summary lists them.
#[derive(Debug, Clone, PartialEq)]
pub struct Column {
    pub(crate) levels: Levels,
    /// Numbers, or places in the levels. A gap is NaN.
    pub(crate) values: Vec<f64>,
}

/// What a column's values stand for.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Levels {
    pub kind: Kind,
    /// None for numbers.
    pub labels: Vec<String>,
    /// The spellings that were taken for another label.
    pub merged: Vec<String>,
}

impl Levels {
    pub const NUMBER: Self = Self { kind: Kind::Number, labels: Vec::new(), merged: Vec::new() };

    /// The place of a label, however it is padded or capitalised.
    pub fn place_of(&self, label: &str) -> Option<usize> {
        let wanted = fold(label);
        self.labels.iter().position(|other| fold(other) == wanted)
    }
}

fn fold(label: &str) -> String {
    label.trim().to_lowercase()
}

impl Column {
    /// Numbers, as `f64` or `Option<f64>`. `None` and NaN are gaps.
    pub fn numbers(values: impl IntoIterator<Item = impl Into<Option<f64>>>) -> Self {
        let values = values.into_iter().map(|value| value.into().unwrap_or(f64::NAN)).collect();
        Self { levels: Levels::NUMBER, values }
    }

    /// Labels with no order. An empty one is a gap.
    pub fn labels(values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut spellings = Spellings::default();
        let mut code = |label: &str| if label.trim().is_empty() { f64::NAN } else { spellings.code(label) as f64 };
        let values = values.into_iter().map(|label| code(label.as_ref())).collect();
        spellings.into_column(values)
    }

    /// Labels with an order, which `levels` gives from the lowest up. An empty label is a gap.
    ///
    /// # Errors
    ///
    /// If a label is not among the levels, or a level is given twice.
    pub fn ordered(
        values: impl IntoIterator<Item = impl AsRef<str>>,
        levels: impl IntoIterator<Item = impl Into<String>>,
    ) -> Result<Self> {
        Self::labels(values).into_ordered(levels.into_iter().map(Into::into).collect())
    }

    pub(crate) fn into_ordered(mut self, labels: Vec<String>) -> Result<Self> {
        let ordered = Levels { kind: Kind::Ordered, labels, merged: self.levels.merged };
        for (place, label) in ordered.labels.iter().enumerate() {
            if ordered.place_of(label) != Some(place) {
                return Err(Error::InvalidOption { option: "a level", value: label.clone(), expected: "given once" });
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

/// Replaces each code by its entry in `codes`, and leaves the gaps.
pub(crate) fn recode(values: &mut [f64], codes: &[f64]) {
    for value in values.iter_mut().filter(|value| !value.is_nan()) {
        *value = codes[*value as usize];
    }
}

/// How many of the values are each of so many codes.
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

    /// The column with these codes. Its labels are in alphabetical order.
    pub fn into_column(self, mut values: Vec<f64>) -> Column {
        let counts = tally(&values, self.spellings.len());
        let mut alike: BTreeMap<String, Vec<usize>> = BTreeMap::new();
        for (code, spelling) in self.spellings.iter().enumerate().filter(|&(code, _)| counts[code] > 0) {
            alike.entry(fold(spelling)).or_default().push(code);
        }
        let (mut levels, mut places) = (Levels { kind: Kind::Labels, ..Levels::NUMBER }, vec![0.0; counts.len()]);
        for mut codes in alike.into_values() {
            codes.sort_by_key(|&code| (std::cmp::Reverse(counts[code]), &self.spellings[code]));
            for &code in &codes {
                places[code] = levels.labels.len() as f64;
            }
            levels.labels.push(self.spellings[codes[0]].trim().to_owned());
            levels.merged.extend(codes[1..].iter().map(|&code| self.spellings[code].clone()));
        }
        recode(&mut values, &places);
        Column { levels, values }
    }
}
