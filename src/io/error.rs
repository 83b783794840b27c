//! Why a file could not be read.

use std::fmt;

use crate::error::{Error, Setting, Spell, Spelling};

/// A cell of a file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Place {
    /// The line, counted from 1.
    pub line: usize,
    /// The column, counted from 1.
    pub column: usize,
    /// The column's name, if it has one.
    pub name: Option<String>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "line {}, column {}", self.line, self.column)?;
        self.name.as_ref().map_or(Ok(()), |name| write!(f, " ({:?})", excerpt(name)))
    }
}

/// The start of a text that may be long.
pub(super) fn excerpt(text: &str) -> String {
    const SHOWN: usize = 60;
    text.char_indices().nth(SHOWN).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

/// What to do about a cell that is not a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Advice {
    /// Its column holds categories, and the method takes none.
    HoldsLabels,
    /// It is a word among numbers.
    Word,
    /// It has another mark, such as a currency, than the rest of its column.
    OtherMark,
    /// It has the other decimal mark.
    OtherDecimal,
    /// Its column holds dates, and it is none.
    NoDate,
}

impl Advice {
    fn spelled(self, spelling: Spelling) -> String {
        let exclude = spelling.of(Setting::Exclude);
        match self {
            Self::HoldsLabels => {
                format!("leave the column out with {exclude}, or use discover, which takes categories")
            }
            Self::Word => format!(
                "correct it, name it with {}, or leave the column out with {exclude}; if the column holds categories, say so with {}",
                spelling.of(Setting::MissingCode),
                spelling.of(Setting::Categorical)
            ),
            Self::NoDate => format!(
                "nor is it a date like the rest of its column, so correct it, name it with {}, or leave the column out with {exclude}",
                spelling.of(Setting::MissingCode)
            ),
            Self::OtherMark => {
                "it is marked unlike the rest of its column, and all cells must have the same mark".into()
            }
            Self::OtherDecimal => format!(
                "the first rows suggest the other decimal mark, which {} can change",
                spelling.of(Setting::Decimal)
            ),
        }
    }
}

/// Why a file could not be read. Lines are counted from 1. A message names the option that would help; see [`Spell`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReadError {
    /// The system could not read it.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// It is not a text file.
    #[error("this is {what}, not a text file; {advice}")]
    NotText {
        /// What it is, such as "a folder".
        what: &'static str,
        /// What to do.
        advice: &'static str,
    },
    /// It holds nothing but blank lines and comments.
    #[error("the file is empty")]
    Empty,
    /// It is not UTF-8, and does not say what it is.
    #[error("{}", self.spelled(Spelling::default()))]
    Encoding {
        /// The first such line.
        line: usize,
    },
    /// A line is past the limit.
    #[error("line {line} is longer than {limit} bytes, which is the limit, or has a quote that is never closed")]
    LineTooLong {
        /// The line.
        line: usize,
        /// The limit.
        limit: usize,
    },
    /// A quote opens a cell, and nothing closes it.
    #[error("line {line}: a quote opens here and is never closed")]
    UnclosedQuote {
        /// The line on which it opens.
        line: usize,
    },
    /// It can be read in two ways.
    #[error("{}", self.spelled(Spelling::default()))]
    Ambiguous {
        /// The line that raises the question.
        line: usize,
        /// The two readings.
        question: String,
        /// The option that settles it.
        option: Setting,
    },
    /// A value is missing.
    #[error("{}", self.spelled(Spelling::default()))]
    MissingValue {
        /// Where.
        place: Place,
        /// What stands there.
        text: String,
    },
    /// A value is infinite, or too large to hold.
    #[error("{place}: {text:?} is not finite; correct it, or mark it as missing")]
    Infinite {
        /// Where.
        place: Place,
        /// What stands there.
        text: String,
    },
    /// A cell holds text or a date.
    #[error("{}", self.spelled(Spelling::default()))]
    NotANumber {
        /// Where.
        place: Place,
        /// What stands there.
        text: String,
        /// What to do.
        advice: Advice,
    },
    /// A cell of an ordinal column is none of its levels.
    #[error("{}", self.spelled(Spelling::default()))]
    UnknownLevel {
        /// Where.
        place: Place,
        /// What stands there.
        text: String,
    },
    /// Several columns cannot be read.
    #[error("{}", self.spelled(Spelling::default()))]
    BadColumns {
        /// The first fault of each, in the file's order.
        faults: Vec<ReadError>,
    },
    /// A row has too few or too many cells.
    #[error("{place}: expected {expected} cells in the row, found {found}")]
    Ragged {
        /// The first cell that is lacking or extra.
        place: Place,
        /// The cells in this row.
        found: usize,
        /// The cells in the others.
        expected: usize,
    },
    /// Two columns have one name.
    #[error("{place}: column {first} has the same name; rename one")]
    RepeatedName {
        /// The second of them.
        place: Place,
        /// The first, counted from 1.
        first: usize,
    },
    /// A line of a knowledge file or a graph is malformed.
    #[error("line {line}: expected {expected}, found {found:?}")]
    Syntax {
        /// The line.
        line: usize,
        /// What should stand there.
        expected: &'static str,
        /// What does.
        found: String,
    },
    /// A graph has a mark whose meaning no edge here has.
    #[error(
        "line {line}: {mark:?} belongs to an ancestral graph, whose edges may each hide a common cause; redraw it with \
         arrows for causes, <-> for hidden causes and -- for undecided edges"
    )]
    UnsupportedMark {
        /// The line.
        line: usize,
        /// The mark.
        mark: String,
    },
    /// It has NUL bytes.
    #[error("{}", self.spelled(Spelling::default()))]
    Binary,
    /// A workbook or a Parquet file is damaged, or holds what no table does.
    #[error("{0}")]
    Container(#[source] Box<dyn std::error::Error + Send + Sync>),
    /// The sheet that was read has no rows of data, and the workbook has other sheets.
    #[error("{}", self.spelled(Spelling::default()))]
    EmptySheet {
        /// Its name.
        name: String,
        /// Theirs.
        others: Vec<String>,
    },
    /// A cell of a sheet has a formula, and no spreadsheet has computed it yet.
    #[error("{place}: the formula has no value; open the workbook in a spreadsheet and save it, which computes it")]
    UncomputedFormula {
        /// Where.
        place: Place,
    },
    /// It is JSON, and no stored result.
    #[cfg(feature = "serde")]
    #[error(transparent)]
    Json(crate::io::JsonError),
    /// Leaving out the rows with missing values left no valid table.
    #[error("{source} (after {dropped} rows with missing values were dropped)")]
    AfterDropping {
        /// The rows left out.
        dropped: usize,
        /// What is wrong with the rest.
        source: Error,
    },
    /// The file was read, and what it holds is not valid.
    #[error(transparent)]
    Invalid(#[from] Error),
}

impl Spell for ReadError {
    fn spelled(&self, spelling: Spelling) -> String {
        let of = |setting| spelling.of(setting);
        match self {
            Self::Encoding { line } => {
                format!("line {line} is not UTF-8 text; give its {}, such as windows-1252", of(Setting::Encoding))
            }
            Self::Binary => format!(
                "this is a binary file, not a text file; if it is UTF-16 without a byte-order mark, use {}",
                spelling.with(Setting::Encoding, "utf-16le")
            ),
            Self::Ambiguous { line, question, option } => {
                let choices = match option {
                    Setting::Header => &["yes", "no"][..],
                    Setting::Decimal => &["point", "comma"],
                    Setting::Dates => &["day-first", "month-first"],
                    _ => &[],
                };
                let ways: Vec<String> = choices.iter().map(|value| spelling.with(*option, value)).collect();
                format!(
                    "line {line}: {question}; settle it with {}",
                    if ways.is_empty() { of(*option) } else { ways.join(" or ") }
                )
            }
            Self::MissingValue { place, text } => format!(
                "{place}: the value is missing ({text:?}); to leave out such rows, use {}, or let discover use them with {}",
                spelling.with(Setting::Missing, "drop-rows"),
                spelling.with(Setting::Missing, "use")
            ),
            Self::NotANumber { place, text, advice } => {
                format!("{place}: {text:?} is not a number; {}", advice.spelled(spelling))
            }
            Self::UnknownLevel { place, text } => {
                format!("{place}: {text:?} is not among the levels that were given with {}", of(Setting::Ordinal))
            }
            Self::BadColumns { faults } => {
                faults.iter().map(|fault| fault.spelled(spelling)).collect::<Vec<_>>().join("\n")
            }
            Self::EmptySheet { name, others } => {
                format!("sheet {name:?} has no rows of data; choose one of {others:?} with {}", of(Setting::Sheet))
            }
            Self::Invalid(error) => error.spelled(spelling),
            _ => self.to_string(),
        }
    }
}

impl ReadError {
    pub(super) fn circle(line: usize, mark: &str) -> Self {
        Self::UnsupportedMark { line, mark: mark.to_owned() }
    }

    /// The columns to exclude in order to get past this error.
    pub fn bad_columns(&self) -> Vec<&str> {
        match self {
            Self::BadColumns { faults } => faults.iter().flat_map(Self::bad_columns).collect(),
            Self::Invalid(Error::ConstantColumn { column }) => vec![column],
            _ => self.place().and_then(|place| place.name.as_deref()).into_iter().collect(),
        }
    }

    /// The cell whose value is at fault.
    pub(super) fn place(&self) -> Option<&Place> {
        match self {
            Self::MissingValue { place, .. }
            | Self::Infinite { place, .. }
            | Self::UncomputedFormula { place }
            | Self::NotANumber { place, .. }
            | Self::UnknownLevel { place, .. } => Some(place),
            _ => None,
        }
    }

    /// The same error, for text that had `lines` lines above it.
    pub(super) fn below(mut self, lines: usize) -> Self {
        match &mut self {
            Self::Encoding { line }
            | Self::LineTooLong { line, .. }
            | Self::UnclosedQuote { line }
            | Self::Ragged { place: Place { line, .. }, .. } => *line += lines,
            _ => {}
        }
        self
    }
}
