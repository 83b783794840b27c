//! What a reader tells its user.

use std::fmt;

/// Something that a reader left out or made up. It prints as a sentence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Note {
    /// Lines above the header were taken for a title.
    TitleSkipped {
        /// The lines, counted from 1.
        lines: Vec<usize>,
    },
    /// There is no header.
    NoHeader,
    /// The first column has no name, and was taken for an index or row names.
    IndexLeftOut,
    /// Rows with missing values were left out.
    RowsDropped {
        /// How many.
        count: usize,
    },
    /// The row under the header was taken for units.
    UnitsSkipped {
        /// Its line.
        line: usize,
    },
    /// A line under the data was taken for a footnote.
    FootnoteSkipped {
        /// The line.
        line: usize,
    },
    /// A row under the data was taken for a summary of them, such as their totals or means.
    TotalsSkipped {
        /// Its line.
        line: usize,
    },
    /// Cells in columns with no name were taken for notes beside the table.
    NotesBeside {
        /// The line of the first.
        line: usize,
    },
    /// Rows with nothing but delimiters were skipped.
    EmptyRows {
        /// How many.
        count: usize,
    },
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TitleSkipped { lines } => match lines[..] {
                [first, .., last] => write!(f, "Lines {first} to {last} were skipped as a title."),
                _ => write!(f, "Line {} was skipped as a title.", lines.first().unwrap_or(&1)),
            },
            Self::UnitsSkipped { line } => write!(f, "Line {line} was skipped as a row of units."),
            Self::FootnoteSkipped { line } => write!(f, "Line {line} was skipped as a footnote."),
            Self::TotalsSkipped { line } => write!(f, "Line {line} was skipped as a summary of the rows above it."),
            Self::NotesBeside { line } => {
                write!(f, "Cells with no header, the first on line {line}, were skipped as notes beside the table.")
            }
            Self::EmptyRows { count: 1 } => f.write_str("1 empty row was skipped."),
            Self::EmptyRows { count } => write!(f, "{count} empty rows were skipped."),
            Self::NoHeader => f.write_str("There is no header, so the first row was read as data."),
            Self::IndexLeftOut => f.write_str("An unnamed column at the start was left out as an index."),
            Self::RowsDropped { count: 1 } => f.write_str("1 row with missing values was dropped."),
            Self::RowsDropped { count } => write!(f, "{count} rows with missing values were dropped."),
        }
    }
}
