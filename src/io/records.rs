//! From text to rows of cells.

use std::borrow::Cow;

use smol_str::SmolStr;

use super::ReadError;
use super::cell::{is_missing, tidy};
use super::lines::{count_lines, is_line_end};

/// What separates the cells of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Delimiter {
    /// A tab.
    Tab,
    /// `;`
    Semicolon,
    /// `,`
    Comma,
    /// `|`
    Pipe,
    /// Any run of spaces and tabs.
    Space,
}

impl Delimiter {
    /// In order of preference: each is less likely to stand inside a cell than the next.
    pub(super) const ALL: [Self; 5] = [Self::Tab, Self::Semicolon, Self::Comma, Self::Pipe, Self::Space];

    pub(super) fn byte(self) -> u8 {
        match self {
            Self::Tab => b'\t',
            Self::Semicolon => b';',
            Self::Comma => b',',
            Self::Pipe => b'|',
            Self::Space => b' ',
        }
    }

    /// The text as [`Self::reader`] should see it. No byte moves.
    pub(super) fn prepare(self, text: &str) -> Cow<'_, str> {
        if self == Self::Space && text.contains('\t') { text.replace('\t', " ").into() } else { text.into() }
    }

    pub(super) fn reader(self, bytes: &[u8]) -> csv::Reader<&[u8]> {
        csv::ReaderBuilder::new().delimiter(self.byte()).has_headers(false).flexible(true).from_reader(bytes)
    }

    /// The rows of a text that are not blank.
    pub(super) fn rows(self, text: &str, most: usize) -> Vec<Row> {
        let text = self.prepare(text);
        let (mut reader, mut record) = (self.reader(text.as_bytes()), csv::StringRecord::new());
        let (mut rows, mut line, mut counted) = (Vec::new(), 1, 0);
        while rows.len() < most && reader.read_record(&mut record).unwrap_or(false) {
            let start = record_start(text.as_bytes(), record.position());
            (line, counted) = (line + count_lines(&text.as_bytes()[counted..start]), start);
            let mut cells = Vec::with_capacity(record.len());
            cells.extend(record.iter().filter(|cell| self != Self::Space || !cell.is_empty()).map(SmolStr::new));
            let width = cells.len();
            if let Some(last) = cells.iter().rposition(|cell| !tidy(cell).is_empty()) {
                cells.truncate(last + 1);
                rows.push(Row { start, line, width, cells });
            }
        }
        rows
    }

    /// Refuses a quote that opens a cell and is never closed, or that runs over a line end and is
    /// closed in the middle of a cell. The parser would take the rows in between for that cell's text.
    pub(super) fn check_quotes(self, bytes: &[u8]) -> Result<(), ReadError> {
        let ends_cell =
            |byte: &u8| *byte == self.byte() || is_line_end(byte) || (self == Self::Space && *byte == b'\t');
        let next_quote = |from: usize| bytes[from..].iter().position(|&byte| byte == b'"').map(|offset| from + offset);
        let mut from = if bytes.contains(&b'"') { 0 } else { bytes.len() };
        while let Some(open) = next_quote(from) {
            from = open + 1;
            if open > 0 && !ends_cell(&bytes[open - 1]) {
                continue;
            }
            let unclosed = || ReadError::UnclosedQuote { line: 1 + count_lines(&bytes[..open]) };
            from = next_quote(from).ok_or_else(unclosed)? + 1;
            while bytes.get(from) == Some(&b'"') {
                from = next_quote(from + 1).ok_or_else(unclosed)? + 1;
            }
            let after = bytes[from..].iter().find(|&byte| ends_cell(byte) || *byte != b' ');
            if !after.is_none_or(ends_cell) && bytes[open..from].iter().any(is_line_end) {
                return Err(unclosed());
            }
        }
        Ok(())
    }

    /// Where the row that starts a text ends, with any blank lines after it.
    pub(super) fn end_of_row(self, text: &str) -> usize {
        let text = self.prepare(text);
        let mut reader = self.reader(text.as_bytes());
        let read = reader.read_byte_record(&mut csv::ByteRecord::new());
        record_start(text.as_bytes(), read.ok().map(|_| reader.position()))
    }

    /// The delimiter that a first line such as `sep=;` names, as Excel reads and writes it.
    pub(super) fn declared(text: &str) -> Option<Self> {
        let rest = text.trim_start_matches('"').strip_prefix("sep=")?;
        Self::ALL.into_iter().find(|delimiter| rest.as_bytes().first() == Some(&delimiter.byte()))
    }
}

/// A row, without the empty cells at its end.
#[derive(Clone)]
pub(super) struct Row {
    /// Its first byte.
    pub start: usize,
    pub line: usize,
    /// Its cells, with the empty ones.
    pub width: usize,
    /// Most are short enough to need no memory of their own.
    pub cells: Vec<SmolStr>,
}

impl Row {
    pub fn is_comment(&self) -> bool {
        let first = self.cells[0].trim_start();
        let is_name = first.starts_with("# of ") || first.trim_end() == "#";
        (first.starts_with('#') && !is_missing(first.trim_end()) && !(is_name && self.filled() > 1))
            || first.starts_with("//")
            || first.starts_with("sep=")
    }

    /// A cell without its padding. It is empty past the row's end.
    pub fn cell(&self, j: usize) -> &str {
        self.cells.get(j).map_or("", |cell| tidy(cell))
    }

    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !tidy(cell).is_empty()).count()
    }
}

/// Where a record starts. The parser's own position is that of any line ends before it.
pub(super) fn record_start(bytes: &[u8], position: Option<&csv::Position>) -> usize {
    let from = position.map_or(0, |position| position.byte() as usize);
    from + bytes[from..].iter().take_while(|byte| is_line_end(byte)).count()
}

pub(super) fn write_rows(out: impl std::io::Write, rows: impl Iterator<Item = Vec<String>>) -> std::io::Result<()> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(out);
    for row in rows {
        // The kind of an I/O error is kept, so that a closed pipe can be told from a full disk.
        writer.write_record(row).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => std::io::Error::other(format!("{other:?}")),
        })?;
    }
    writer.flush()
}

pub(super) fn to_text(header: Vec<String>, rows: impl Iterator<Item = Vec<String>>) -> String {
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    let _ = write_rows(&mut bytes, [header].into_iter().chain(rows));
    String::from_utf8_lossy(&bytes).into_owned()
}
