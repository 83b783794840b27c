//! The steps of reading a table.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::body::{self, Body};
use super::dialect::Dialect;
use super::kinds::ParsedColumn;
use super::layout::{ColumnRole, Layout, SAMPLE_ROWS};
use super::pieces::Pieces;
use super::{Missing, TableReader, index};
use crate::data::{DataTable, Dataset, Levels, Names, Source, is_variable};
use crate::error::Error;
use crate::io::ReadError;
use crate::io::lines::{count_lines, is_line_end, lines};
use crate::io::note::Note;
use crate::io::text::{self, MOST_LINE_BYTES, as_text};
use crate::numeric::parallel;

/// The bytes from which the layout is worked out: a title, a header and a row of any length.
const HEAD_BYTES: usize = 3 * MOST_LINE_BYTES;
/// How the files that are no text start.
pub(super) const PARQUET: &[u8] = b"PAR1\x15";
pub(super) const WORKBOOK: &[u8] = b"PK\x03\x04";

impl TableReader {
    /// [`TableReader::read`] from a file. One with too many cells is refused before any of them is stored.
    pub fn read_path(&self, path: impl AsRef<Path>) -> Result<Dataset, ReadError> {
        let reader = self.for_path(path.as_ref());
        reader.read(reader.open(path.as_ref())?)
    }

    /// [`TableReader::read_table`] from a file. One with too many cells is refused before any of them is stored.
    pub fn read_table_path(&self, path: impl AsRef<Path>) -> Result<DataTable, ReadError> {
        let reader = self.for_path(path.as_ref());
        reader.read_table(reader.open(path.as_ref())?)
    }

    /// Reads complete numbers from any source, in parallel blocks. The peak memory is about twice the matrix.
    pub fn read(&self, source: impl Read) -> Result<Dataset, ReadError> {
        let missing = self.missing.filter(|&missing| missing != Missing::Use).unwrap_or(Missing::Refuse);
        let table = Self { ignores_index: true, ..self.clone() }.read_any(source, missing, false)?;
        table.to_dataset().map_err(|error| after_dropping(table.source.rows_dropped, error))
    }

    /// Reads numbers, categories and missing values from any source. The notes are in [`DataTable::summary`].
    ///
    /// ```
    /// let rows: String = (0..30).map(|i| format!("p{i},{},{}\n", ["north", "South", "south"][i % 3], ["", "12%", "7.5%"][i / 10])).collect();
    /// let table = npvar::io::TableReader::new().read_table(format!("patient,region,share\n{rows}").as_bytes())?;
    /// assert_eq!(table.labels("region").unwrap(), ["north", "South"]);
    /// assert_eq!((table.summary().variables().count(), table.summary().missing_cells()), (2, 10));
    /// # Ok::<(), npvar::io::ReadError>(())
    /// ```
    pub fn read_table(&self, source: impl Read) -> Result<DataTable, ReadError> {
        self.read_any(source, self.missing.unwrap_or(Missing::Use), true)
    }

    pub(super) fn for_path(&self, path: &Path) -> Self {
        let is_named_tsv = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("tsv"));
        Self { is_named_tsv, ..self.clone() }
    }

    fn open(&self, path: &Path) -> Result<impl Read + use<>, ReadError> {
        let file = text::open(path)?;
        // A cell takes two bytes at least, so a smaller file cannot be past the limit.
        if file.metadata()?.len() > 2 * Dataset::MAX_CELLS as u64 {
            let (layout, mut pieces, _) = self.start(text::open(path)?)?;
            let mut rows = 0;
            while let Ok(Some(piece)) = pieces.next() {
                rows += count_lines(&piece.bytes);
                Dataset::check_limits(rows, layout.columns().count())?;
            }
        }
        Ok(file)
    }

    /// A file's first bytes say whether it is text.
    fn read_any(&self, mut source: impl Read, missing: Missing, takes_labels: bool) -> Result<DataTable, ReadError> {
        let mut start = Vec::new();
        text::fill(&mut start, &mut source, PARQUET.len())?;
        match &start[..] {
            #[cfg(feature = "parquet")]
            PARQUET => {
                source.read_to_end(&mut start)?;
                self.clone().missing(missing).read_columns(super::parquet::columns(start, self)?)
            }
            #[cfg(feature = "xlsx")]
            _ if start.starts_with(WORKBOOK) => {
                source.read_to_end(&mut start)?;
                self.read_sheet(start, missing, takes_labels)
            }
            _ => self.read_text(std::io::Cursor::new(start).chain(source), missing, takes_labels),
        }
    }

    #[cfg(feature = "xlsx")]
    fn read_sheet(&self, bytes: Vec<u8>, missing: Missing, takes_labels: bool) -> Result<DataTable, ReadError> {
        let sheet = super::xlsx::Sheet::read(bytes, self.sheet.as_deref())?;
        let decimal = self.decimal.or(sheet.has_fractions().then_some(super::Decimal::Point));
        let delimiter = Some(crate::io::Delimiter::Comma);
        let reader = Self { encoding: Default::default(), delimiter, decimal, ..self.clone() };
        let text = sheet.to_csv(decimal);
        if !sheet.uncomputed.is_empty() {
            let roles = reader.start(text.as_bytes()).map(|(layout, ..)| layout.roles).unwrap_or_default();
            for mut place in sheet.uncomputed.iter().cloned() {
                let role = roles.get(place.column - 1);
                if role != Some(&ColumnRole::LeftOut) {
                    place.name = role.and_then(ColumnRole::name).cloned();
                    return Err(ReadError::UncomputedFormula { place });
                }
            }
        }
        let mut table =
            reader.read_text(text.as_bytes(), missing, takes_labels).map_err(|error| sheet.explain(error))?;
        Arc::make_mut(&mut table.source).notes.splice(0..0, sheet.note);
        Ok(table)
    }

    fn read_text(&self, source: impl Read, missing: Missing, takes_labels: bool) -> Result<DataTable, ReadError> {
        let (layout, mut pieces, lines) = self.start(source)?;
        let (body, notes) = body::read(|size| pieces.batch(size), &layout, lines, &self.observer.watch())?;
        self.table_of(body, [layout.notes.clone(), notes].concat(), &layout, missing, takes_labels)
    }

    pub(super) fn table_of(
        &self,
        mut body: Body,
        mut notes: Vec<Note>,
        layout: &Layout,
        missing: Missing,
        takes_labels: bool,
    ) -> Result<DataTable, ReadError> {
        let (mut levels, needed): (Vec<Option<Levels>>, Vec<bool>) =
            self.settle(&mut body, layout, missing, takes_labels)?.into_iter().unzip();

        let read = body.rows;
        if read == 0 {
            return Err(Error::TooFewRows { found: 0, needed: Dataset::MIN_ROWS }.into());
        }
        if missing == Missing::DropRows {
            let mut is_whole = vec![true; read];
            for (column, _) in body.values.chunks(read.max(1)).zip(needed).filter(|&(_, needed)| needed) {
                is_whole.iter_mut().zip(column).for_each(|(is_whole, value)| *is_whole &= !value.is_nan());
            }
            body.keep_rows(&is_whole);
        }
        let rows_dropped = read - body.rows;
        notes.extend((rows_dropped > 0).then_some(Note::RowsDropped { count: rows_dropped }));

        let mut names: Vec<&String> = layout.columns().map(|(_, name)| name).collect();
        while let Some(j) = levels.iter().position(Option::is_none) {
            levels.remove(j);
            names.remove(j);
            body.values.drain(j * body.rows..(j + 1) * body.rows);
            if !notes.contains(&Note::IndexLeftOut) {
                notes.push(Note::IndexLeftOut);
            }
        }
        let names = Names::new(names)?;
        let values = DMatrix::from_vec(body.rows, names.len(), body.values);
        let table = DataTable::assemble(names, values, levels.into_iter().flatten().collect())?;
        let mut table = index::leave_out_of_graph(table, &layout.roles)?;
        let sentences = notes.iter().map(Note::to_string).collect();
        table.source =
            Arc::new(Source { excluded: layout.excluded.clone(), rows_dropped, notes: sentences, ..body.source });
        Ok(table)
    }

    /// Settles the kind of each column. Returns its levels, and whether a whole row needs a value in it. An index that
    /// only counts the rows, or that mixes numbers with words, is not kept and has no levels.
    fn settle(
        &self,
        body: &mut Body,
        layout: &Layout,
        missing: Missing,
        takes_labels: bool,
    ) -> Result<Vec<(Option<Levels>, bool)>, ReadError> {
        let columns =
            body.values.chunks_mut(body.rows.max(1)).zip(std::mem::take(&mut body.texts)).zip(layout.columns());
        let outcomes = parallel::map(columns, |((values, texts), column @ (j, name))| {
            let mut cells = ParsedColumn::new(values, texts, column, &body.source, layout.notation, self);
            let is_said = matches!(layout.roles[j], ColumnRole::Labels(_));
            let holds_labels = is_said || (takes_labels && cells.holds_labels());
            let levels = if holds_labels { cells.settle_labels(is_said) } else { cells.settle_numbers() };
            if let ColumnRole::Index(_) = layout.roles[j] {
                let kept = levels.ok().filter(|_| holds_labels || !index::counts_rows(cells.values()));
                return Ok(((kept, false), None));
            }
            let levels = levels?;
            let needed = missing != Missing::Use
                && !self.annotations.contains(name)
                && (!holds_labels || is_variable(name, &levels, cells.values()));
            let gap = cells
                .refuse_missing(holds_labels)
                .filter(|_| needed && missing == Missing::Refuse && cells.values().iter().any(|value| value.is_nan()));
            Ok(((Some(levels), needed), gap))
        });
        let (mut settled, mut faults, mut gaps) = (Vec::new(), Vec::<ReadError>::new(), Vec::new());
        for outcome in outcomes {
            match outcome {
                Ok((column, gap)) => {
                    settled.push(column);
                    gaps.extend(gap);
                }
                Err(fault) => faults.push(fault),
            }
        }
        // One setting gets past all missing, so only the first is named.
        let line = |fault: &ReadError| fault.place().map(|place| place.line);
        let first_missing = gaps.into_iter().min_by_key(line);
        if !takes_labels && (!faults.is_empty() || first_missing.is_none()) && body.rows >= Dataset::MIN_ROWS {
            let is_constant = |(column, _): &(&[f64], _)| column.iter().all(|&value| value == column[0]);
            let constant = body.values.chunks(body.rows).zip(layout.columns()).filter(is_constant);
            faults.extend(constant.map(|(_, (_, name))| Error::ConstantColumn { column: name.clone() }.into()));
        }
        match faults.len() {
            0 => first_missing.map_or(Ok(settled), Err),
            1 => Err(faults.remove(0)),
            _ => Err(ReadError::BadColumns { faults }),
        }
    }

    /// The layout, the rows of data, and the number of lines above them.
    pub(super) fn start<R: Read>(&self, source: R) -> Result<(Layout, Pieces<impl Read + use<R>>, usize), ReadError> {
        let (mut source, mut buffer) = (text::decode(source, self.encoding)?, Vec::new());
        let ended = text::fill(&mut buffer, &mut source, HEAD_BYTES)?;
        text::refuse_binary(&buffer)?;
        let whole_lines =
            if ended { buffer.len() } else { buffer.iter().rposition(is_line_end).map_or(0, |last| last + 1) };
        let head = as_text(&buffer[..whole_lines])?;
        let unfinished = buffer.len() - whole_lines;
        if let Some(long) = lines(head).map(str::len).chain([unfinished]).position(|bytes| bytes > MOST_LINE_BYTES) {
            return Err(ReadError::LineTooLong { line: long + 1, limit: MOST_LINE_BYTES });
        }
        let delimiter = Layout::delimiter_of(head, self);
        let dialect = Dialect::of(head, delimiter, SAMPLE_ROWS);
        dialect.mend(&mut buffer, 0, delimiter);
        let layout = Layout::detect(as_text(&buffer[..whole_lines])?, delimiter, self)?;
        if layout.columns().next().is_none() {
            return Err(Error::NoColumns.into());
        }
        let lines = count_lines(&buffer[..layout.start]);
        buffer.drain(..layout.start);
        Ok((layout, Pieces { source, buffer, delimiter, dialect }, lines))
    }
}

fn after_dropping(dropped: usize, source: Error) -> ReadError {
    if dropped == 0 { source.into() } else { ReadError::AfterDropping { dropped, source } }
}
