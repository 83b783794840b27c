//! The reader of tables, and its settings.

use std::fmt;
use std::io::Read;
use std::path::Path;

use super::body::{self, Pieces};
use super::layout::Layout;
use super::text::{self, MOST_LINE_BYTES, as_text, count_lines, is_line_end};
use super::{Decimal, Delimiter, Encoding, ReadError};
use crate::data::Dataset;
use crate::error::Error;

/// The bytes from which the layout is worked out: a title, a header and a row of any length.
const HEAD_BYTES: usize = 3 * MOST_LINE_BYTES;

/// What to do about a missing value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Missing {
    /// Fail, with its line and column.
    #[default]
    Refuse,
    /// Leave out its row. [`Note::RowsDropped`] gives the count.
    DropRows,
}

/// Something that a reader left out or made up. It prints as a sentence.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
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
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TitleSkipped { lines } => match lines[..] {
                [first, .., last] => write!(f, "Lines {first} to {last} were skipped as a title."),
                _ => write!(f, "Line {} was skipped as a title.", lines.first().unwrap_or(&1)),
            },
            Self::NoHeader => f.write_str("There is no header, so the first row was read as data."),
            Self::IndexLeftOut => f.write_str("The unnamed first column was left out as an index."),
            Self::RowsDropped { count: 1 } => f.write_str("1 row with missing values was dropped."),
            Self::RowsDropped { count } => write!(f, "{count} rows with missing values were dropped."),
        }
    }
}

/// A table that was read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// Its values and names.
    pub data: Dataset,
    /// What was left out or made up on the way.
    pub notes: Vec<Note>,
}

/// Reads a table of numbers as people really save it.
///
/// The delimiter, the decimal mark, any title and the header are worked out from the first 200
/// rows. Where those leave two readings, the error names the setting that decides.
/// [Files and limits](crate::manual::files) has the rules.
///
/// ```
/// use npvar::io::{Missing, Note, TableReader};
///
/// let rows: String = (0..30).map(|i| format!("{i},5;{};p{i}\r\n", i * i % 7)).collect();
/// let file = format!("Trial 4\r\n\r\ndose;effect;patient\r\n{rows}NA;1;p30\r\n");
/// let table = TableReader::new().exclude(["patient"]).missing(Missing::DropRows).read(file.as_bytes())?;
/// assert_eq!(table.data.names(), ["dose", "effect"]);
/// assert_eq!(table.data.values()[(2, 0)], 2.5);
/// assert!(table.notes.contains(&Note::RowsDropped { count: 1 }));
/// # Ok::<(), npvar::io::ReadError>(())
/// ```
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct TableReader {
    encoding: Encoding,
    missing: Missing,
    pub(super) delimiter: Option<Delimiter>,
    pub(super) decimal: Option<Decimal>,
    pub(super) header: Option<bool>,
    pub(super) skip_lines: usize,
    pub(super) columns: Option<Vec<String>>,
    pub(super) exclude: Vec<String>,
}

impl TableReader {
    /// A reader that works everything out, reads every column, and refuses missing values.
    pub fn new() -> Self {
        Self::default()
    }

    /// The encoding of a file that is not UTF-8 and has no byte-order mark.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.encoding = encoding;
        self
    }

    /// What to do about a missing value in a column that is read.
    pub fn missing(mut self, missing: Missing) -> Self {
        self.missing = missing;
        self
    }

    /// Fixes the delimiter.
    pub fn delimiter(mut self, delimiter: Delimiter) -> Self {
        self.delimiter = Some(delimiter);
        self
    }

    /// Fixes the decimal mark.
    pub fn decimal(mut self, decimal: Decimal) -> Self {
        self.decimal = Some(decimal);
        self
    }

    /// Says whether there is a header. Without one, the columns are named `x0`, `x1` and so on.
    pub fn header(mut self, header: bool) -> Self {
        self.header = Some(header);
        self
    }

    /// Skips this many lines at the top, whatever they hold.
    pub fn skip_lines(mut self, lines: usize) -> Self {
        self.skip_lines = lines;
        self
    }

    /// Reads only these columns, in the file's order. The others may hold anything.
    pub fn columns(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.columns = Some(names.into_iter().map(Into::into).collect());
        self
    }

    /// Leaves out these columns, which may hold anything.
    pub fn exclude(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.exclude = names.into_iter().map(Into::into).collect();
        self
    }

    /// Reads a file. One with too many cells is refused before any of them is stored.
    pub fn read_path(&self, path: impl AsRef<Path>) -> Result<Table, ReadError> {
        let file = text::open(&path)?;
        // A cell takes two bytes at least, so a smaller file cannot be past the limit.
        if file.metadata()?.len() > 2 * Dataset::MAX_CELLS as u64 {
            let (layout, mut pieces, _) = self.start(text::open(&path)?)?;
            let mut rows = 0;
            while let Ok(Some(piece)) = pieces.next() {
                rows += count_lines(&piece);
                Dataset::check_limits(rows, layout.names().count())?;
            }
        }
        self.read(file)
    }

    /// Reads from any source, in parallel blocks. The peak memory is about twice the matrix.
    pub fn read(&self, source: impl Read) -> Result<Table, ReadError> {
        let (layout, pieces, lines) = self.start(source)?;
        let (values, dropped) = body::read(pieces, &layout, self.missing, lines)?;
        let data = Dataset::new(layout.names(), values).map_err(|source| match dropped {
            0 => source.into(),
            _ => ReadError::AfterDropping { dropped, source },
        })?;
        let mut notes = layout.notes;
        notes.extend((dropped > 0).then_some(Note::RowsDropped { count: dropped }));
        Ok(Table { data, notes })
    }

    /// The layout, the rows of data, and the number of lines above them.
    fn start<R: Read>(&self, source: R) -> Result<(Layout, Pieces<impl Read + use<R>>, usize), ReadError> {
        let (mut source, mut buffer) = (text::decode(source, self.encoding)?, Vec::new());
        let ended = text::fill(&mut buffer, &mut source, HEAD_BYTES)?;
        text::refuse_binary(&buffer)?;
        let whole_lines =
            if ended { buffer.len() } else { buffer.iter().rposition(is_line_end).map_or(0, |last| last + 1) };
        let head = as_text(&buffer[..whole_lines])?;
        let unfinished = buffer.len() - whole_lines;
        if let Some(long) =
            text::lines(head).map(str::len).chain([unfinished]).position(|bytes| bytes > MOST_LINE_BYTES)
        {
            return Err(ReadError::LineTooLong { line: long + 1, limit: MOST_LINE_BYTES });
        }
        let layout = Layout::detect(head, self)?;
        if layout.names().next().is_none() {
            return Err(Error::NoColumns.into());
        }
        let lines = count_lines(&buffer[..layout.start]);
        buffer.drain(..layout.start);
        let delimiter = layout.delimiter;
        Ok((layout, Pieces { source, buffer, delimiter }, lines))
    }
}
