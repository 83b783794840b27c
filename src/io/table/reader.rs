//! The settings of the reader of tables.

use std::collections::BTreeMap;

use super::Decimal;
use crate::data::{DataTable, DateOrder, Kind};
use crate::io::note::Note;
use crate::io::{Delimiter, Encoding};
use crate::progress::{Observer, SharedObserver};

/// What to do about a missing value.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::not_a_choice::<Self>)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Missing {
    /// Fail, with its line and column.
    #[default]
    Refuse,
    /// Leave out its row. The summary gives the count.
    DropRows,
    /// Keep it as a missing value. A [`Dataset`](crate::Dataset) has none, so [`TableReader::read`] still refuses it.
    Use,
}

/// Reads a table as people really save it.
///
/// [`TableReader::read_table`] takes categories and missing values, and gives a [`DataTable`](crate::DataTable).
/// [`TableReader::read`] takes only complete numbers, and gives a [`Dataset`](crate::Dataset).
///
/// The delimiter, the decimal mark, any title and the header are worked out from the first 200
/// rows. Where those leave two readings, the error names the setting that decides.
/// [Files and limits](crate::manual::files) has the rules.
///
/// ```
/// use npvar::io::{Missing, TableReader};
///
/// let rows: String = (0..30).map(|i| format!("{i},5;{};p{i}\r\n", i * i % 7)).collect();
/// let file = format!("Trial 4\r\n\r\ndose;effect;patient\r\n{rows}NA;1;p30\r\n");
/// let table = TableReader::new().exclude(["patient"]).missing(Missing::DropRows).read(file.as_bytes())?;
/// assert_eq!(table.names(), ["dose", "effect"]);
/// assert_eq!(table.values()[(2, 0)], 2.5);
/// assert_eq!(table.summary().rows_dropped, 1);
/// # Ok::<(), npvar::io::ReadError>(())
/// ```
#[derive(Debug, Clone, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(default, deny_unknown_fields))]
#[must_use]
pub struct TableReader {
    pub(super) encoding: Encoding,
    pub(super) missing: Option<Missing>,
    pub(super) missing_codes: Vec<String>,
    pub(super) no_default_missing: bool,
    pub(super) dates: Option<DateOrder>,
    pub(super) sheet: Option<String>,
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) observer: SharedObserver,
    pub(super) categorical: Vec<String>,
    pub(super) ordinal: BTreeMap<String, Vec<String>>,
    pub(super) annotations: Vec<String>,
    pub(super) delimiter: Option<Delimiter>,
    pub(super) decimal: Option<Decimal>,
    pub(super) header: Option<bool>,
    pub(super) skip_lines: usize,
    pub(super) columns: Option<Vec<String>>,
    pub(super) exclude: Vec<String>,
    /// The names among `columns` and `categorical` that the file need not have.
    pub(super) optional: Vec<String>,
    /// They may be too few to show what a column is.
    pub(super) are_further_rows: bool,
    /// Whether a row of empty cells is a row, so that predictions line up with the file.
    pub(super) keeps_empty_rows: bool,
    /// Whether an index with no name is never read, as for a table of nothing but variables.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) ignores_index: bool,
    /// Whether the file's name says that it has tabs, and so that spaces part no cells.
    #[cfg_attr(feature = "serde", serde(skip))]
    pub(super) is_named_tsv: bool,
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
    /// refuses it, and [`TableReader::read_table`] keeps it as a missing value.
    pub fn missing(mut self, missing: Missing) -> Self {
        self.missing = Some(missing);
        self
    }

    /// Adds a mark for a missing value, such as `-999` or `unknown`. It holds in every column.
    pub fn missing_code(mut self, code: impl Into<String>) -> Self {
        self.missing_codes.push(code.into());
        self
    }

    /// Reads these columns as unordered categories, even if they are coded as numbers.
    pub fn categorical(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.categorical.extend(names.into_iter().map(Into::into));
        self
    }

    /// Reads a column as categories in this order, from the lowest up.
    pub fn ordinal(mut self, name: impl Into<String>, levels: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.ordinal.insert(name.into(), levels.into_iter().map(Into::into).collect());
        self
    }

    /// Names the columns for [`Discover::group`](crate::Discover::group) and
    /// [`Discover::intervened`](crate::Discover::intervened). They are always read, as categories, and
    /// their empty cells are never refused and drop no row.
    pub fn annotations(mut self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.annotations.extend(names.into_iter().map(Into::into));
        self
    }

    /// Reads further rows for a table: only its variables, and as categories where it has categories. A missing value is
    /// always kept, and an infinity is read as the greatest finite number of its sign.
    pub fn rows_for(self, table: &DataTable) -> Self {
        let summary = table.summary();
        let inputs: Vec<_> = summary.variables().map(|column| (&column.name[..], column.kind)).collect();
        self.further_rows(&inputs, &[], &summary.notes)
    }

    /// The same for a model: only the [`inputs`](crate::CausalModel::inputs) that it needs, and without `on`
    /// any of its constants. Fails if `on` is unknown.
    #[cfg(feature = "discover")]
    pub fn rows_for_model(self, model: &crate::CausalModel, on: Option<&str>) -> crate::Result<Self> {
        let constants = if on.is_none() { model.constants() } else { Vec::new() };
        let reader =
            self.further_rows(&model.inputs(on)?, &constants, model.table().map_or(&[], |summary| &summary.notes));
        Ok(Self { keeps_empty_rows: on.is_some(), ..reader })
    }

    /// `notes` are those of the first table. With no `inputs`, any columns will do to count the rows.
    fn further_rows(self, inputs: &[(&str, Kind)], optional: &[(&str, Kind)], notes: &[String]) -> Self {
        let inputs = [inputs, optional].concat();
        let labelled = inputs.iter().filter(|input| input.1 != Kind::Number).map(|input| input.0.to_owned());
        let columns = (!inputs.is_empty()).then(|| inputs.iter().map(|input| input.0.to_owned()).collect());
        let header = self.header.or(Some(!notes.contains(&Note::NoHeader.to_string())));
        let (ordinal, annotations, exclude) = Default::default();
        Self {
            categorical: labelled.collect(),
            columns,
            optional: optional.iter().map(|input| input.0.to_owned()).collect(),
            header,
            are_further_rows: true,
            missing: Some(Missing::Use),
            ordinal,
            annotations,
            exclude,
            ..self
        }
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

    /// Whether only an empty cell and the [`missing_code`](TableReader::missing_code)s are missing values, so that `NA`
    /// is text.
    pub fn no_default_missing(mut self, no_default_missing: bool) -> Self {
        self.no_default_missing = no_default_missing;
        self
    }

    /// Says whether the day or the month comes first in a date such as `01/02/2024`.
    pub fn dates(mut self, order: DateOrder) -> Self {
        self.dates = Some(order);
        self
    }

    /// Reads this sheet of a workbook, in place of its first.
    pub fn sheet(mut self, name: impl Into<String>) -> Self {
        self.sheet = Some(name.into());
        self
    }

    /// Is called now and then during a long read, and may cancel it.
    pub fn observer(mut self, observer: impl Observer + 'static) -> Self {
        self.observer = SharedObserver::new(observer);
        self
    }
}
