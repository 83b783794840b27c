//! The reader of tables, and its settings.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use nalgebra::DMatrix;

use super::body::{self, Body};
use super::kinds::Cells;
use super::layout::{Layout, Role};
use super::pieces::Pieces;
use super::text::{self, MOST_LINE_BYTES, as_text, count_lines, is_line_end};
use super::{Decimal, Delimiter, Encoding, Note, ReadError};
use crate::data::{DataTable, Dataset, Levels, Names, Source, is_variable};
use crate::error::Error;
use crate::numeric::parallel;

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
    /// Keep it as a gap. A [`Dataset`] has none, so [`TableReader::read`] still refuses it.
    Use,
}

crate::named_options!(Missing, "what to do about a missing value": Use = "use", Refuse = "refuse", DropRows = "drop-rows");

/// A table that was read.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// Its values and names.
    pub data: Dataset,
    /// What was left out or made up on the way.
    pub notes: Vec<Note>,
}

/// Reads a table as people really save it.
///
/// [`TableReader::read_table`] takes labels and gaps, and gives a [`DataTable`].
/// [`TableReader::read`] takes only complete numbers, and gives a [`Dataset`].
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
    missing: Option<Missing>,
    missing_codes: Vec<String>,
    pub(super) categorical: Vec<String>,
    pub(super) ordinal: BTreeMap<String, Vec<String>>,
    pub(super) annotations: Vec<String>,
    pub(super) delimiter: Option<Delimiter>,
    pub(super) decimal: Option<Decimal>,
    pub(super) header: Option<bool>,
    pub(super) skip_lines: usize,
    pub(super) columns: Option<Vec<String>>,
    pub(super) exclude: Vec<String>,
}

impl TableReader {
    /// A reader that works everything out, and reads every column.
    pub fn new() -> Self {
        Self::default()
    }

    /// The encoding of a file that is not UTF-8 and has no byte-order mark.
    pub fn encoding(mut self, encoding: Encoding) -> Self {
        self.encoding = encoding;
        self
    }

    /// What to do about a missing value in a column that is read. By default [`TableReader::read`]
    /// refuses it, and [`TableReader::read_table`] keeps it as a gap.
    pub fn missing(mut self, missing: Missing) -> Self {
        self.missing = Some(missing);
        self
    }

    /// Adds a mark for a missing value, such as `-999` or `unknown`. It holds in every column.
    pub fn missing_code(mut self, code: impl Into<String>) -> Self {
        self.missing_codes.push(code.into());
        self
    }

    /// Reads these columns as unordered labels, even if they are coded as numbers.
    pub fn categorical(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.categorical.extend(names.into_iter().map(Into::into));
        self
    }

    /// Reads a column as labels in this order, from the lowest up.
    pub fn ordinal(mut self, name: impl Into<String>, levels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.ordinal.insert(name.into(), levels.into_iter().map(Into::into).collect());
        self
    }

    /// Names the columns for [`Discover::group`](crate::Discover::group) and
    /// [`Discover::intervened`](crate::Discover::intervened). They are always read, as labels, and
    /// their empty cells are never refused and drop no row.
    pub fn annotations(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.annotations.extend(names.into_iter().map(Into::into));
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

    /// [`TableReader::read`] from a file. One with too many cells is refused before any of them is stored.
    pub fn read_path(&self, path: impl AsRef<Path>) -> Result<Table, ReadError> {
        self.read(self.open(path.as_ref())?)
    }

    /// [`TableReader::read_table`] from a file. One with too many cells is refused before any of them is stored.
    pub fn read_table_path(&self, path: impl AsRef<Path>) -> Result<DataTable, ReadError> {
        self.read_table(self.open(path.as_ref())?)
    }

    /// Reads complete numbers from any source, in parallel blocks. The peak memory is about twice the matrix.
    pub fn read(&self, source: impl Read) -> Result<Table, ReadError> {
        let missing = self.missing.filter(|&missing| missing != Missing::Use).unwrap_or(Missing::Refuse);
        let (table, notes) = self.read_columns(source, missing, false)?;
        let data = table.to_dataset().map_err(|error| after_dropping(table.source.rows_dropped, error))?;
        Ok(Table { data, notes })
    }

    /// Reads numbers, labels and gaps from any source. The notes are in [`DataTable::summary`].
    ///
    /// ```
    /// let rows: String = (0..30).map(|i| format!("p{i},{},{}\n", ["north", "South", "south"][i % 3], ["", "12%", "7.5%"][i / 10])).collect();
    /// let table = npvar::io::TableReader::new().read_table(format!("patient,region,share\n{rows}").as_bytes())?;
    /// assert_eq!(table.labels("region").unwrap(), ["north", "South"]);
    /// assert_eq!((table.summary().variables().count(), table.summary().missing_cells()), (2, 10));
    /// # Ok::<(), npvar::io::ReadError>(())
    /// ```
    pub fn read_table(&self, source: impl Read) -> Result<DataTable, ReadError> {
        Ok(self.read_columns(source, self.missing.unwrap_or(Missing::Use), true)?.0)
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

    fn read_columns(
        &self,
        source: impl Read,
        missing: Missing,
        takes_labels: bool,
    ) -> Result<(DataTable, Vec<Note>), ReadError> {
        let (layout, pieces, lines) = self.start(source)?;
        let (mut body, of_body) = body::read(pieces, &layout, lines)?;
        let mut notes = [layout.notes.clone(), of_body].concat();
        let (levels, needed): (Vec<Levels>, Vec<bool>) =
            self.settle(&mut body, &layout, missing, takes_labels)?.into_iter().unzip();

        let read = body.rows;
        if missing == Missing::DropRows {
            let mut is_whole = vec![true; read];
            for (column, _) in body.values.chunks(read.max(1)).zip(needed).filter(|&(_, needed)| needed) {
                is_whole.iter_mut().zip(column).for_each(|(is_whole, value)| *is_whole &= !value.is_nan());
            }
            body.keep_rows(&is_whole);
        }
        let rows_dropped = read - body.rows;
        notes.extend((rows_dropped > 0).then_some(Note::RowsDropped { count: rows_dropped }));

        let names = Names::new(layout.columns().map(|(_, name)| name))?;
        let values = DMatrix::from_vec(body.rows, names.len(), body.values);
        let mut table =
            DataTable::assemble(names, values, levels).map_err(|error| after_dropping(rows_dropped, error))?;
        let sentences = notes.iter().map(Note::to_string).collect();
        table.source = Arc::new(Source { excluded: layout.excluded, rows_dropped, notes: sentences, ..body.source });
        Ok((table, notes))
    }

    /// Settles the kind of each column. Returns its levels, and whether a whole row needs a value in it.
    fn settle(
        &self,
        body: &mut Body,
        layout: &Layout,
        missing: Missing,
        takes_labels: bool,
    ) -> Result<Vec<(Levels, bool)>, ReadError> {
        let columns =
            body.values.chunks_mut(body.rows.max(1)).zip(std::mem::take(&mut body.texts)).zip(layout.columns());
        let outcomes = parallel::map(columns, |((values, texts), column @ (j, name))| {
            let mut cells = Cells::new(values, texts, column, &body.source, layout.notation, &self.missing_codes);
            let holds_labels = matches!(layout.roles[j], Role::Labels(_)) || (takes_labels && cells.holds_labels());
            let levels = if holds_labels {
                cells.settle_labels(self.ordinal.get(name))?
            } else {
                cells.settle_numbers().map(|()| Levels::NUMBER)?
            };
            let needed = missing != Missing::Use
                && !self.annotations.contains(name)
                && (!holds_labels || is_variable(name, &levels, cells.values()));
            let gap = cells.refuse_gap(holds_labels).filter(|_| needed && missing == Missing::Refuse);
            Ok(((levels, needed), gap))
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
        // One setting gets past all gaps, so only the first is named.
        let line = |fault: &ReadError| fault.place().map(|place| place.line);
        let first_gap = gaps.into_iter().min_by_key(line);
        if !takes_labels && (!faults.is_empty() || first_gap.is_none()) && body.rows >= Dataset::MIN_ROWS {
            let is_constant = |(column, _): &(&[f64], _)| column.iter().all(|&value| value == column[0]);
            let constant = body.values.chunks(body.rows).zip(layout.columns()).filter(is_constant);
            faults.extend(constant.map(|(_, (_, name))| Error::ConstantColumn { column: name.clone() }.into()));
        }
        match faults.len() {
            0 => first_gap.map_or(Ok(settled), Err),
            1 => Err(faults.remove(0)),
            _ => Err(ReadError::BadColumns { faults }),
        }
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
        if layout.columns().next().is_none() {
            return Err(Error::NoColumns.into());
        }
        let lines = count_lines(&buffer[..layout.start]);
        buffer.drain(..layout.start);
        let delimiter = layout.delimiter;
        Ok((layout, Pieces { source, buffer, delimiter }, lines))
    }
}

fn after_dropping(dropped: usize, source: Error) -> ReadError {
    if dropped == 0 { source.into() } else { ReadError::AfterDropping { dropped, source } }
}
