//! A long text, cut into pieces of whole rows that threads can parse apart.

use std::io::Read;

use super::dialect::Dialect;
use crate::io::ReadError;
use crate::io::lines::is_line_end;
use crate::io::records::{Delimiter, record_start};
use crate::io::text::{MOST_LINE_BYTES, fill};

/// The bytes that are read past a piece, so that any footnotes fall whole into the last one.
const LOOK_AHEAD: usize = 1 << 14;

pub(super) struct Piece {
    pub bytes: Vec<u8>,
    pub is_last: bool,
}

pub(super) struct Pieces<R> {
    pub source: R,
    /// What has been read and not yet handed out.
    pub buffer: Vec<u8>,
    pub delimiter: Delimiter,
    pub dialect: Dialect,
}

impl<R: Read> Pieces<R> {
    /// The next piece. If there is a line too long for one, the error counts lines from its start.
    pub fn next(&mut self) -> Result<Option<Piece>, ReadError> {
        let mended = self.buffer.len();
        let ended = fill(&mut self.buffer, &mut self.source, MOST_LINE_BYTES + LOOK_AHEAD)?;
        self.dialect.mend(&mut self.buffer, mended, self.delimiter);
        if ended {
            return Ok(
                (!self.buffer.is_empty()).then(|| Piece { bytes: std::mem::take(&mut self.buffer), is_last: true })
            );
        }
        let window = &self.buffer[..=MOST_LINE_BYTES];
        let mut end = window.iter().rposition(is_line_end).map_or(0, |last| last + 1);
        if window.contains(&b'"') {
            // A line end may be inside quotes, which only the parser can tell.
            let (mut reader, mut record) = (self.delimiter.reader(window), csv::ByteRecord::new());
            let mut last = None;
            while reader.read_byte_record(&mut record).unwrap_or(false) {
                last = record.position().cloned();
            }
            end = record_start(window, last.as_ref());
        }
        if end == 0 {
            self.delimiter.check_quotes(window)?;
            return Err(ReadError::LineTooLong { line: 1, limit: MOST_LINE_BYTES });
        }
        end += usize::from(self.buffer[end - 1..=end] == *b"\r\n");
        let mut rest = Vec::with_capacity(MOST_LINE_BYTES + LOOK_AHEAD);
        rest.extend(self.buffer.drain(end..));
        Ok(Some(Piece { bytes: std::mem::replace(&mut self.buffer, rest), is_last: false }))
    }

    /// At most `size` more pieces, up to the first that fails.
    pub fn batch(&mut self, size: usize) -> Vec<Result<Piece, ReadError>> {
        let mut batch = Vec::new();
        while batch.len() < size && batch.last().is_none_or(Result::is_ok) {
            let Some(piece) = self.next().transpose() else { break };
            batch.push(piece);
        }
        batch
    }
}
