//! A file that may not fit in memory, as one table after another.

use std::io::{Cursor, Read};
use std::path::Path;

use super::read::{PARQUET, WORKBOOK};
use super::{Missing, TableReader, body};
use crate::data::DataTable;
use crate::io::{ReadError, text};

/// The parts of a file, in their order.
pub type Parts = Box<dyn Iterator<Item = Result<DataTable, ReadError>>>;

impl TableReader {
    /// Reads text about 16 MiB at a time. Each part's columns get their kinds by themselves, so this is for rows whose kinds
    /// are known, as with [`TableReader::rows_for`]. A workbook is one part, and so is Parquet unless it comes from a path.
    pub fn read_parts(&self, mut source: impl Read + 'static) -> Result<Parts, ReadError> {
        let mut start = Vec::new();
        text::fill(&mut start, &mut source, PARQUET.len())?;
        let is_text = start != PARQUET && !start.starts_with(WORKBOOK);
        let source = Cursor::new(start).chain(source);
        if !is_text {
            return Ok(Box::new(std::iter::once(self.read_table(source))));
        }
        let (layout, mut pieces, mut lines) = self.start(source)?;
        let (reader, mut first_notes) = (self.clone(), Some(layout.notes.clone()));
        let mut next = move || {
            loop {
                let mut batch = pieces.batch(body::BATCH);
                let has_ended = batch.is_empty();
                let (body, notes) =
                    body::read(|_| std::mem::take(&mut batch), &layout, lines, &reader.observer.watch())?;
                lines = body.lines;
                // A file with no row at all is an error, which its first part gives.
                if body.rows > 0 || (has_ended && first_notes.is_some()) {
                    let notes = [first_notes.take().unwrap_or_default(), notes].concat();
                    return reader
                        .table_of(body, notes, &layout, reader.missing.unwrap_or(Missing::Use), true)
                        .map(Some);
                }
                if has_ended {
                    return Ok(None);
                }
            }
        };
        Ok(Box::new(std::iter::from_fn(move || next().transpose())))
    }

    /// [`TableReader::read_parts`] from a file.
    pub fn read_parts_path(&self, path: impl AsRef<Path>) -> Result<Parts, ReadError> {
        let reader = self.for_path(path.as_ref());
        #[cfg(feature = "parquet")]
        if path.as_ref().is_file()
            && let Some(parts) = super::parquet::parts(text::open(path.as_ref())?, &reader)
        {
            return Ok(parts);
        }
        reader.read_parts(text::open(path.as_ref())?)
    }
}
