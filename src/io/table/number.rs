//! From a cell to a value.

use crate::io::cell::{is_missing, tidy};

/// The signs that may stand before or after every number of a column.
const UNITS: [char; 12] = ['%', '‰', '$', '€', '£', '¥', '₹', '₩', '₽', '₺', '₪', '¢'];

/// The mark between a number's whole part and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Decimal {
    /// 1234.5, or 1,234.5
    Point,
    /// 1234,5, or 1.234,5
    Comma,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum CellValue {
    Number(f64),
    Missing,
    Infinite,
    Text,
}

/// What a number is written with. All numbers of a column must agree in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Mark {
    Plain,
    /// `TRUE` is 1 and `FALSE` is 0.
    Truth,
    Unit(char),
}

/// How a file writes its numbers.
#[derive(Debug, Clone, Copy)]
pub(super) struct Notation {
    pub decimal: Decimal,
    /// Whether the decimal mark is certain, so that the other mark can only group thousands.
    pub certain: bool,
}

impl Notation {
    pub const BOTH: [Self; 2] =
        [Self { decimal: Decimal::Point, certain: true }, Self { decimal: Decimal::Comma, certain: true }];

    /// The value of a plain finite number, which nearly every cell is.
    #[inline]
    pub fn plain(self, cell: &[u8]) -> Option<f64> {
        let value: f64 = match self.decimal {
            Decimal::Point => fast_float2::parse(cell).ok()?,
            Decimal::Comma => {
                let mut buffer = [0; 32];
                let swapped = buffer.get_mut(..cell.len())?;
                for (out, &byte) in swapped.iter_mut().zip(cell) {
                    *out = if matches!(byte, b',' | b'.') { byte ^ b',' ^ b'.' } else { byte };
                }
                fast_float2::parse(swapped).ok()?
            }
        };
        value.is_finite().then_some(value)
    }

    /// [`Notation::value`], for a cell that may have any mark.
    pub fn unmarked(self, cell: &str) -> CellValue {
        match self.value(cell) {
            CellValue::Text => self.marked(cell).map_or(CellValue::Text, |(value, _)| CellValue::Number(value)),
            value => value,
        }
    }

    pub fn value(self, cell: &str) -> CellValue {
        let cell = tidy(cell);
        if let Some(value) = self.plain(cell.as_bytes()) {
            return CellValue::Number(value);
        }
        if is_missing(cell) {
            return CellValue::Missing;
        }
        match self.in_rust_notation(cell).and_then(|text| text.parse::<f64>().ok()) {
            Some(value) if value.is_finite() => CellValue::Number(value),
            Some(_) => CellValue::Infinite,
            None => CellValue::Text,
        }
    }

    /// The value of a cell such as `12.5%`, `-$1,200`, `($3)` or `TRUE`, and how it is marked.
    pub fn marked(self, cell: &str) -> Option<(f64, Mark)> {
        let cell = tidy(cell);
        if let Some(truth) = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(cell)) {
            return Some((truth as f64, Mark::Truth));
        }
        let in_brackets = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let negative = in_brackets.or_else(|| cell.strip_prefix(['-', '\u{2212}']));
        let cell = negative.unwrap_or(cell);
        let unit = UNITS.into_iter().find(|&unit| cell.starts_with(unit) || cell.ends_with(unit))?;
        let digits = cell.strip_prefix(unit).or_else(|| cell.strip_suffix(unit))?;
        let CellValue::Number(value) = self.value(digits) else { return None };
        Some((if negative.is_some() { -value } else { value }, Mark::Unit(unit)))
    }

    /// The cell with a decimal point and without marks between thousands, if those stand right.
    fn in_rust_notation(self, cell: &str) -> Option<String> {
        let (mark, other) = if self.decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
        let cell = cell.replace('\u{2212}', "-");
        let (whole, fraction) =
            cell.split_once(mark).map_or((&cell[..], None), |(whole, fraction)| (whole, Some(fraction)));
        if whole.contains(other) && !self.certain {
            return None;
        }
        let groups: Vec<&str> = whole.split([other, ' ', '\'', '\u{2019}', '\u{a0}', '\u{202f}']).collect();
        let digits = |group: &str, sizes: std::ops::RangeInclusive<usize>| {
            sizes.contains(&group.len()) && group.bytes().all(|b| b.is_ascii_digit())
        };
        let first = groups[0].trim_start_matches(['+', '-']);
        let grouped =
            digits(first, 1..=3) && !first.starts_with('0') && groups[1..].iter().all(|group| digits(group, 3..=3));
        (groups.len() == 1 || grouped)
            .then(|| groups.concat() + &fraction.map_or_else(String::new, |digits| format!(".{digits}")))
    }
}

/// A cell's value in whichever notation gives it one.
pub(super) fn any_value(cell: &str) -> CellValue {
    Notation::BOTH
        .iter()
        .map(|notation| notation.unmarked(cell))
        .find(|value| *value != CellValue::Text)
        .unwrap_or(CellValue::Text)
}

pub(super) fn is_number(cell: &str) -> bool {
    matches!(any_value(cell), CellValue::Number(_) | CellValue::Infinite)
}

pub(super) fn is_word(cell: &str) -> bool {
    any_value(cell) == CellValue::Text
}
