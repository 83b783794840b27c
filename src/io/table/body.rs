//! The rows of a table, parsed a block of lines to a task. What is not a number is kept as text.

use super::layout::{ColumnRole, Layout};
use super::margins::{NoteAt, end_of_data};
use super::number::{CellValue, Decimal};
use super::pieces::Piece;
use super::summaries::{self, names_statistic};
use crate::data::{Dataset, Source, Spellings};
use crate::io::cell::{self, tidy};
use crate::io::lines::count_lines;
use crate::io::note::Note;
use crate::io::records::{Delimiter, record_start};
use crate::io::text::as_text;
use crate::io::{Place, ReadError};
use crate::numeric::parallel;
use crate::progress::Watch;

/// Blocks parsed at once. Each is at most as long as the longest line.
pub(super) const BATCH: usize = 16;

/// The cells of one column that are not plain numbers.
#[derive(Default)]
pub(super) struct Texts {
    pub spellings: Spellings,
    /// Each cell's row, and the code of its spelling.
    pub cells: Vec<(u32, u32)>,
}

impl Texts {
    fn push(&mut self, row: usize, spelling: &str) {
        self.cells.push((row as u32, self.spellings.code(spelling) as u32));
    }
}

/// Some rows. Lines are counted from their first.
#[derive(Default)]
pub(super) struct Body {
    /// Column after column, with NaN for each cell that is in `texts`.
    pub values: Vec<f64>,
    pub texts: Vec<Texts>,
    pub rows: usize,
    pub source: Source,
    pub lines: usize,
    empty_rows: usize,
    /// The line of the first note beside the table.
    first_beside: Option<usize>,
    skipped: Vec<(usize, NoteAt)>,
}

/// The rows of all the pieces that `next_batch` gives, and notes of what was no row. `lines` lines came before them.
pub(super) fn read(
    mut next_batch: impl FnMut(usize) -> Vec<Result<Piece, ReadError>>,
    layout: &Layout,
    lines: usize,
    watch: &Watch,
) -> Result<(Body, Vec<Note>), ReadError> {
    let width = layout.columns().count();
    let (mut body, mut blocks) = (Body { lines, ..Body::default() }, Vec::new());
    // Threads idle until the first batch is read, so it is short.
    let (mut batch, mut has_ended) = (next_batch(2), false);
    while !batch.is_empty() {
        has_ended |= batch.iter().flatten().any(|piece| piece.is_last);
        let parse_all = || parallel::map(batch, |piece| parse(&piece?, layout, width));
        let parsed;
        (parsed, batch) = parallel::alongside(parse_all, || next_batch(BATCH));
        for block in parsed {
            let block = block.map_err(|error| error.below(body.lines))?;
            block.source.lines.iter().for_each(|&(row, line)| body.source.place(body.rows + row, body.lines + line));
            body.skipped.extend(block.skipped.iter().map(|&(line, note)| (body.lines + line, note)));
            body.empty_rows += block.empty_rows;
            body.first_beside = body.first_beside.or(block.first_beside.map(|line| body.lines + line));
            (body.lines, body.rows) = (body.lines + block.lines, body.rows + block.rows);
            blocks.push(block);
        }
        Dataset::check_limits(body.rows, width)?;
        watch.check()?;
    }
    body.join(&blocks, width);
    parallel::map(blocks, drop);
    if has_ended {
        body.skip_summaries(layout);
    }
    let empty = (body.empty_rows > 0).then_some(Note::EmptyRows { count: body.empty_rows });
    let beside = body.first_beside.map(|line| Note::NotesBeside { line });
    let notes = empty.into_iter().chain(beside).chain(body.skipped.iter().map(|(line, note)| note(*line))).collect();
    Ok((body, notes))
}

impl Body {
    fn join(&mut self, blocks: &[Body], width: usize) {
        self.values = vec![0.0; self.rows * width];
        self.texts = parallel::map(self.values.chunks_mut(self.rows.max(1)).enumerate(), |(j, column)| {
            let (mut texts, mut start) = (Texts::default(), 0);
            for block in blocks {
                column[start..][..block.rows].copy_from_slice(&block.values[j * block.rows..][..block.rows]);
                let Texts { spellings, cells } = &block.texts[j];
                let codes: Vec<usize> =
                    spellings.spellings.iter().map(|spelling| texts.spellings.code(spelling)).collect();
                texts.cells.extend(cells.iter().map(|&(row, code)| (start as u32 + row, codes[code as usize] as u32)));
                start += block.rows;
            }
            texts
        });
    }

    /// Takes off the last rows, if they summarise the others.
    fn skip_summaries(&mut self, layout: &Layout) {
        let notation = layout.notation;
        // An index numbers such a row like any other.
        let summed: Vec<usize> = (0..)
            .zip(layout.columns())
            .filter(|(_, (j, _))| !matches!(layout.roles[*j], ColumnRole::Index(_)))
            .map(|(place, _)| place)
            .collect();
        let column = |k: usize| {
            let j = summed[k];
            let (mut values, Texts { spellings, cells }) =
                (self.values[j * self.rows..][..self.rows].to_vec(), &self.texts[j]);
            let number = |spelling: &String| {
                if let CellValue::Number(value) = notation.unmarked(spelling) { value } else { f64::NAN }
            };
            let numbers: Vec<f64> = spellings.spellings.iter().map(number).collect();
            cells.iter().for_each(|&(row, code)| values[row as usize] = numbers[code as usize]);
            values
        };
        let is_named = |row: usize| {
            let text = |texts: &Texts| {
                texts
                    .cells
                    .binary_search_by_key(&(row as u32), |cell| cell.0)
                    .is_ok_and(|at| names_statistic(&texts.spellings.spellings[texts.cells[at].1 as usize]))
            };
            self.texts.iter().any(text)
        };
        let kept = self.rows - summaries::count(self.rows, summed.len(), column, is_named);
        if kept < self.rows {
            let note =
                |row: usize| (self.source.line_of(row).unwrap_or(0), (|line| Note::TotalsSkipped { line }) as NoteAt);
            self.skipped.splice(0..0, (kept..self.rows).map(note).collect::<Vec<_>>());
            self.texts.iter_mut().for_each(|texts| texts.cells.retain(|&(row, _)| (row as usize) < kept));
            self.keep_rows(&(0..self.rows).map(|row| row < kept).collect::<Vec<_>>());
        }
    }

    /// Keeps the values and the lines of some rows.
    pub fn keep_rows(&mut self, keep: &[bool]) {
        let (mut source, mut kept) = (Source::default(), keep.iter().cycle());
        for (place, row) in (0..self.rows).filter(|&row| keep[row]).enumerate() {
            source.place(place, self.source.line_of(row).unwrap_or(0));
        }
        self.values.retain(|_| kept.next() == Some(&true));
        (self.rows, self.source) = (keep.iter().filter(|&&keep| keep).count(), source);
    }
}

fn parse(Piece { bytes, is_last }: &Piece, layout: &Layout, width: usize) -> Result<Body, ReadError> {
    let text = layout.delimiter.prepare(as_text(bytes)?);
    let mut block =
        Body { lines: count_lines(bytes), texts: (0..width).map(|_| Texts::default()).collect(), ..Body::default() };
    let (end, skipped) =
        if *is_last { end_of_data(bytes, &layout.pattern, layout.delimiter) } else { (bytes.len(), Vec::new()) };
    block.skipped = skipped.into_iter().map(|(start, note)| (1 + count_lines(&bytes[..start]), note)).collect();
    block.source.place(0, 1);

    let mut by_row = Vec::with_capacity(((block.lines + 1) * width).min(bytes.len()));
    let mut rest = &text.as_bytes()[..end];
    while let Some(after) = push_bare(rest, layout, &mut by_row) {
        (rest, block.rows) = (after, block.rows + 1);
    }
    by_row.truncate(block.rows * width);
    layout.delimiter.check_quotes(rest).map_err(|error| error.below(block.rows))?;
    let (mut reader, mut record) = (layout.delimiter.reader(rest), csv::StringRecord::new());
    let (mut line, mut counted) = (1 + block.rows, 0);
    while reader.read_record(&mut record).map_err(std::io::Error::from)? {
        let start = record_start(rest, record.position());
        (line, counted) = (line + count_lines(&rest[counted..start]), start);
        if layout.header_width == Some(record.len()) && clear_notes(&mut record, layout) {
            block.first_beside.get_or_insert(line);
        }
        let is_kept =
            layout.keeps_empty_rows && record.len() == layout.roles.len() && layout.delimiter != Delimiter::Space;
        if !is_kept && record.iter().all(|cell| tidy(cell).is_empty()) {
            block.empty_rows += usize::from(
                record.len() > 1 && layout.delimiter != Delimiter::Space || record[0].is_empty() && width == 1,
            );
            continue;
        }
        let cells = record.iter().filter(|cell| layout.delimiter != Delimiter::Space || !cell.is_empty());
        if let Err(j) = push_cells(cells.clone(), layout, &mut block, &mut by_row) {
            let place = Place { line, column: j + 1, name: layout.roles.get(j).and_then(ColumnRole::name).cloned() };
            return Err(ReadError::Ragged { place, found: cells.count(), expected: layout.roles.len() });
        }
        block.source.place(block.rows, line);
        block.rows += 1;
    }
    block.values.reserve_exact(by_row.len());
    for j in 0..width {
        block.values.extend(by_row.chunks_exact(width).map(|row| row[j]));
    }
    Ok(block)
}

/// Empties the cells of a row that are notes beside the table, and says whether there were any.
fn clear_notes(record: &mut csv::StringRecord, layout: &Layout) -> bool {
    let is_note = |j: usize| layout.is_beside(j) && !tidy(&record[j]).is_empty();
    let has_notes = layout.delimiter != Delimiter::Space && (0..record.len()).any(is_note);
    if has_notes {
        *record = record.iter().enumerate().map(|(j, cell)| if layout.is_beside(j) { "" } else { cell }).collect();
    }
    has_notes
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
            ColumnRole::Read(_) | ColumnRole::Index(_)
                if layout.notation.decimal == Decimal::Point && layout.is_plain =>
            {
                let (value, length) = fast_float2::parse_partial::<f64, _>(text).ok()?;
                out.push(value.is_finite().then_some(value)?);
                length
            }
            ColumnRole::LeftOut => {
                text.iter().position(|b| [delimiter, b'"', b'\n', b'\r'].contains(b)).filter(|&n| n > 0)?
            }
            _ => return None,
        };
        text = &text[length..];
    }
    text.strip_prefix(b"\n").or_else(|| text.strip_prefix(b"\r\n"))
}

/// Appends any row, or gives the place of the first cell that is lacking or extra.
#[inline]
fn push_cells<'a>(
    mut cells: impl Iterator<Item = &'a str>,
    layout: &Layout,
    block: &mut Body,
    out: &mut Vec<f64>,
) -> Result<(), usize> {
    let mut read = 0;
    for (j, role) in layout.roles.iter().enumerate() {
        let cell = cells.next().ok_or(j)?;
        let number = match role {
            ColumnRole::Blank if !tidy(cell).is_empty() => return Err(j),
            ColumnRole::Blank | ColumnRole::LeftOut => continue,
            ColumnRole::Read(_) | ColumnRole::Index(_) if !layout.pattern.keeps_spelling(j) => number_in(cell, layout),
            ColumnRole::Read(_) | ColumnRole::Index(_) | ColumnRole::Labels(_) => None,
        };
        if number.is_none() {
            // Padding is kept, for the note on categories that differ only in it.
            block.texts[read]
                .push(block.rows, if cell.contains('"') && !cell::is_guarded(cell) { tidy(cell) } else { cell });
        }
        out.push(number.unwrap_or(f64::NAN));
        read += 1;
    }
    cells.position(|cell| !tidy(cell).is_empty()).map_or(Ok(()), |extra| Err(layout.roles.len() + extra))
}

#[inline]
fn number_in(cell: &str, layout: &Layout) -> Option<f64> {
    let in_any_form = || if let CellValue::Number(value) = layout.notation.value(cell) { Some(value) } else { None };
    layout.notation.plain(cell.as_bytes().trim_ascii()).or_else(in_any_form)
}
