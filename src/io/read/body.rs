//! The rows of a table, parsed a block of lines to a task.

use std::io::Read;

use nalgebra::DMatrix;

use super::error::excerpt;
use super::layout::{Layout, Role};
use super::number::{Value, is_number};
use super::records::{Delimiter, record_start};
use super::text::{MOST_LINE_BYTES, as_text, count_lines, fill, is_line_end};
use super::{Decimal, Missing, Place, ReadError};
use crate::data::Dataset;
use crate::io::cell::tidy;
use crate::numeric::parallel;

/// Blocks parsed at once. Each is at most as long as the longest line.
const BATCH: usize = 16;

/// The values of some rows, column after column.
#[derive(Default)]
struct Block {
    values: Vec<f64>,
    rows: usize,
    lines: usize,
    dropped: usize,
}

/// A text, cut into pieces of whole rows.
pub(super) struct Pieces<R> {
    pub source: R,
    /// What has been read and not yet handed out.
    pub buffer: Vec<u8>,
    pub delimiter: Delimiter,
}

impl<R: Read> Pieces<R> {
    /// The next piece. If there is a line too long for one, the error counts lines from its start.
    pub fn next(&mut self) -> Result<Option<Vec<u8>>, ReadError> {
        // The byte past the limit shows whether a line end is the first half of CR LF.
        if fill(&mut self.buffer, &mut self.source, MOST_LINE_BYTES + 2)? {
            return Ok(Some(std::mem::take(&mut self.buffer)).filter(|rest| !rest.is_empty()));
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
            return Err(ReadError::LineTooLong { line: 1, limit: MOST_LINE_BYTES });
        }
        end += usize::from(self.buffer[end - 1..=end] == *b"\r\n");
        let mut rest = Vec::with_capacity(MOST_LINE_BYTES + 2);
        rest.extend(self.buffer.drain(end..));
        Ok(Some(std::mem::replace(&mut self.buffer, rest)))
    }

    /// At most `size` more pieces, up to the first that fails.
    fn batch(&mut self, size: usize) -> Vec<Result<Vec<u8>, ReadError>> {
        let mut batch = Vec::new();
        while batch.len() < size && batch.last().is_none_or(Result::is_ok) {
            let Some(piece) = self.next().transpose() else { break };
            batch.push(piece);
        }
        batch
    }
}

/// The matrix, and the number of rows dropped. `lines` lines came before the pieces.
pub(super) fn read(
    mut pieces: Pieces<impl Read>,
    layout: &Layout,
    missing: Missing,
    mut lines: usize,
) -> Result<(DMatrix<f64>, usize), ReadError> {
    let width = layout.names().count();
    let (mut blocks, mut rows) = (Vec::new(), 0);
    // Threads idle until the first batch is read, so it is short.
    let mut batch = pieces.batch(2);
    while !batch.is_empty() {
        let parse_all = || parallel::map(batch, |piece| parse(&piece?, layout, width, missing));
        let parsed;
        (parsed, batch) = parallel::alongside(parse_all, || pieces.batch(BATCH));
        for block in parsed {
            let block = block.map_err(|error| error.below(lines))?;
            (lines, rows) = (lines + block.lines, rows + block.rows);
            blocks.push(block);
        }
        Dataset::check_limits(rows, width)?;
    }
    let mut values = vec![0.0; rows * width];
    parallel::map(values.chunks_mut(rows.max(1)).enumerate(), |(j, mut column)| {
        for block in &blocks {
            let (part, rest) = column.split_at_mut(block.rows);
            part.copy_from_slice(&block.values[j * block.rows..][..block.rows]);
            column = rest;
        }
    });
    let dropped = parallel::map(blocks, |block| block.dropped).into_iter().sum();
    Ok((DMatrix::from_vec(rows, width, values), dropped))
}

fn parse(piece: &[u8], layout: &Layout, width: usize, missing: Missing) -> Result<Block, ReadError> {
    let text = layout.delimiter.prepare(as_text(piece)?);
    let mut block = Block { lines: count_lines(piece), ..Block::default() };
    let mut by_row = Vec::with_capacity(((block.lines + 1) * width).min(piece.len()));
    let mut rest = text.as_bytes();
    while let Some(after) = push_bare(rest, layout, &mut by_row) {
        (rest, block.rows) = (after, block.rows + 1);
    }
    by_row.truncate(block.rows * width);
    let (mut reader, mut record) = (layout.delimiter.reader(rest), csv::ByteRecord::new());
    while reader.read_byte_record(&mut record).map_err(std::io::Error::from)? {
        let cells = || record.iter().filter(|cell| layout.delimiter != Delimiter::Space || !cell.is_empty());
        if !push_plain(cells(), layout, &mut by_row) {
            by_row.truncate(block.rows * width);
            let cells: Vec<_> = cells().map(String::from_utf8_lossy).collect();
            if cells.iter().all(|cell| tidy(cell).is_empty()) {
                continue;
            }
            let start = piece.len() - rest.len() + record_start(rest, record.position());
            let locate = |error: ReadError| error.below(count_lines(&piece[..start]));
            if !push_carefully(&cells, layout, missing, &mut by_row).map_err(locate)? {
                by_row.truncate(block.rows * width);
                block.dropped += 1;
                continue;
            }
        }
        block.rows += 1;
    }
    block.values.reserve_exact(by_row.len());
    for j in 0..width {
        block.values.extend(by_row.chunks_exact(width).map(|row| row[j]));
    }
    Ok(block)
}

/// Appends the first row, and returns the text after it, if that row is as programs write them:
/// decimal points, and no quotes or padding. Each number then shows where its cell ends, which
/// saves the pass that splits the row.
#[inline]
fn push_bare<'a>(mut text: &'a [u8], layout: &Layout, out: &mut Vec<f64>) -> Option<&'a [u8]> {
    let delimiter = layout.delimiter.byte();
    for (j, role) in layout.roles.iter().enumerate() {
        if j > 0 {
            text = text.strip_prefix(&[delimiter])?;
        }
        let length = match role {
            Role::Read(_) if layout.notation.decimal == Decimal::Point => {
                let (value, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
                out.push(value.is_finite().then_some(value)?);
                length
            }
            Role::LeftOut => {
                text.iter().position(|b| [delimiter, b'"', b'\n', b'\r'].contains(b)).filter(|&n| n > 0)?
            }
            _ => return None,
        };
        text = &text[length..];
    }
    text.strip_prefix(b"\n").or_else(|| text.strip_prefix(b"\r\n"))
}

/// Appends a row of plain numbers, or says that it is not one.
#[inline]
fn push_plain<'a>(mut cells: impl Iterator<Item = &'a [u8]>, layout: &Layout, out: &mut Vec<f64>) -> bool {
    for role in &layout.roles {
        match (role, cells.next()) {
            (Role::Read(_), Some(cell)) => match layout.notation.plain(cell.trim_ascii()) {
                Some(value) => out.push(value),
                None => return false,
            },
            (Role::LeftOut, Some(_)) | (Role::Blank, Some([])) => {}
            _ => return false,
        }
    }
    cells.all(<[u8]>::is_empty)
}

/// Appends any row, and says whether it was complete. Errors place it on line 1.
fn push_carefully(
    cells: &[impl AsRef<str>],
    layout: &Layout,
    missing: Missing,
    out: &mut Vec<f64>,
) -> Result<bool, ReadError> {
    let place = |j: usize| {
        let name =
            layout.roles.get(j).and_then(|role| if let Role::Read(name) = role { Some(name.clone()) } else { None });
        Place { line: 1, column: j + 1, name }
    };
    let is_stray =
        |&j: &usize| layout.roles.get(j).is_none_or(|role| *role == Role::Blank) && !tidy(cells[j].as_ref()).is_empty();
    if let Some(j) = (0..cells.len()).find(is_stray).or((cells.len() < layout.roles.len()).then_some(cells.len())) {
        return Err(ReadError::Ragged { place: place(j), found: cells.len(), expected: layout.roles.len() });
    }
    let mut complete = true;
    for (j, cell) in cells.iter().enumerate().filter(|&(j, _)| matches!(layout.roles.get(j), Some(Role::Read(_)))) {
        let (cell, text) = (cell.as_ref(), || excerpt(tidy(cell.as_ref())));
        match layout.notation.value(cell) {
            Value::Number(value) => out.push(value),
            Value::Missing if missing == Missing::DropRows => complete = false,
            Value::Missing => return Err(ReadError::MissingValue { place: place(j), text: text() }),
            Value::Infinite => return Err(ReadError::Infinite { place: place(j), text: text() }),
            Value::Text => {
                let advice = match is_number(cell) {
                    true => "the first rows suggest the other decimal mark, which --decimal can change",
                    false => "correct it, leave the column out with --exclude, or skip a title with --skip-lines",
                };
                return Err(ReadError::NotANumber { place: place(j), text: text(), advice });
            }
        }
    }
    Ok(complete)
}
