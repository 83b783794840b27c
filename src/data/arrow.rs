//! Arrow's record batches as tables.

use std::fmt::Display;

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType, DecimalType};
use arrow_array::{AnyDictionaryArray, Array, RecordBatch};
use arrow_schema::{DataType, Field, TimeUnit};

use super::{AsTable, Column, DataTable, Number, observed};
use crate::error::{Error, Result};
use crate::numeric::stats::sorted;

/// Past this, whole numbers that differ may be one `f64`.
const EXACT: f64 = (1u64 << 53) as f64;
const SECONDS_IN_A_DAY: f64 = 86_400.0;

/// Each column is taken by its type, and a null is a missing value.
///
/// | Arrow | Table |
/// |---|---|
/// | integers, floats, decimals and booleans | numbers; integers past 2⁵³ are codes, and so categories |
/// | strings, bytes, and dictionaries of those or of numbers | categories, which are ordered if the dictionary is |
/// | dates and timestamps | days since 1970, in UTC if they have a time zone |
/// | times of day, and durations | hours, and seconds |
///
/// Any other type is an error. `examples/polars` brings a polars frame this way.
impl AsTable for RecordBatch {
    fn as_table(&self) -> Result<DataTable> {
        let mut columns = Vec::new();
        for (field, array) in self.schema_ref().fields().iter().zip(self.columns()) {
            columns.push((field.name(), column(field, array)?));
        }
        DataTable::from_columns(columns)
    }
}

/// The array of a field that is a dictionary may have been decoded already. Its numbers are then in order of size.
pub(crate) fn column(field: &Field, array: &dyn Array) -> Result<Column> {
    let Some(is_ordered) = field.dict_is_ordered() else { return by_type(field, array) };
    let (cells, entries) = match array.as_any_dictionary_opt() {
        Some(dictionary) => {
            let entries = by_type(field, dictionary.values())?;
            (looked_up(dictionary, &entries), entries)
        }
        None => {
            let cells = by_type(field, array)?;
            let mut values = sorted(observed(&cells.values).into_owned());
            values.dedup();
            let entries = Column { levels: cells.levels.clone(), values };
            (cells, entries)
        }
    };
    if cells.levels.clock.is_some() {
        return Ok(cells);
    }
    if !is_ordered {
        return Ok(without_unused(cells.into_categorical()));
    }
    let entries = entries.into_categorical();
    let label = |place: f64| (!place.is_nan()).then(|| &entries.levels.labels[place as usize]);
    cells.into_categorical().into_ordered(entries.values.iter().copied().filter_map(label).cloned().collect())
}

fn looked_up(dictionary: &dyn AnyDictionaryArray, entries: &Column) -> Column {
    let mut values = vec![f64::NAN; dictionary.len()];
    let keys = if entries.values.is_empty() { Vec::new() } else { dictionary.normalized_keys() };
    for (row, key) in keys.into_iter().enumerate().filter(|&(row, _)| dictionary.is_valid(row)) {
        values[row] = entries.values[key];
    }
    Column { levels: entries.levels.clone(), values }
}

/// A dictionary may have entries that no row has.
fn without_unused(column: Column) -> Column {
    Column::labels(column.values.iter().map(|&place| (!place.is_nan()).then(|| &column.levels.labels[place as usize])))
}

fn by_type(field: &Field, array: &dyn Array) -> Result<Column> {
    Ok(match array.data_type() {
        DataType::Null => Column::numbers(vec![f64::NAN; array.len()]),
        DataType::Boolean => Column::numbers(array.as_boolean()),
        DataType::Float16 => {
            Column::numbers(array.as_primitive::<types::Float16Type>().iter().map(|cell| cell.map(f64::from)))
        }
        DataType::Float32 => Column::numbers(array.as_primitive::<types::Float32Type>()),
        DataType::Float64 => Column::numbers(array.as_primitive::<types::Float64Type>()),
        DataType::Int8 => integers::<types::Int8Type>(array),
        DataType::Int16 => integers::<types::Int16Type>(array),
        DataType::Int32 => integers::<types::Int32Type>(array),
        DataType::Int64 => integers::<types::Int64Type>(array),
        DataType::UInt8 => integers::<types::UInt8Type>(array),
        DataType::UInt16 => integers::<types::UInt16Type>(array),
        DataType::UInt32 => integers::<types::UInt32Type>(array),
        DataType::UInt64 => integers::<types::UInt64Type>(array),
        DataType::Decimal32(_, scale) => decimals::<types::Decimal32Type>(array, *scale),
        DataType::Decimal64(_, scale) => decimals::<types::Decimal64Type>(array, *scale),
        DataType::Decimal128(_, scale) => decimals::<types::Decimal128Type>(array, *scale),
        DataType::Decimal256(_, scale) => decimals::<types::Decimal256Type>(array, *scale),
        DataType::Date32 => Column::dates(counts(array, 1.0)),
        DataType::Date64 => Column::dates(counts(array, 1e3 * SECONDS_IN_A_DAY)),
        DataType::Timestamp(unit, _) => Column::dates(counts(array, in_a_second(unit) * SECONDS_IN_A_DAY)),
        DataType::Time32(unit) | DataType::Time64(unit) => Column::hours(counts(array, in_a_second(unit) * 3600.0)),
        DataType::Duration(unit) => Column::numbers(counts(array, in_a_second(unit))),
        DataType::Utf8 => Column::labels(array.as_string::<i32>()),
        DataType::LargeUtf8 => Column::labels(array.as_string::<i64>()),
        DataType::Utf8View => Column::labels(array.as_string_view()),
        DataType::Binary => texts(array.as_binary::<i32>()),
        DataType::LargeBinary => texts(array.as_binary::<i64>()),
        DataType::BinaryView => texts(array.as_binary_view()),
        DataType::FixedSizeBinary(_) => texts(array.as_fixed_size_binary()),
        other => {
            let value = format!("{other} for {:?}", field.name());
            return Err(Error::InvalidValue {
                what: "the type of a column",
                value,
                expected: "one of numbers, text or times; leave the column out",
            });
        }
    })
}

fn integers<T: ArrowPrimitiveType<Native: Number + ToString>>(array: &dyn Array) -> Column {
    let cells = array.as_primitive::<T>();
    match cells.iter().any(|cell| cell.to_f64().abs() > EXACT) {
        true => Column::labels(cells.iter().map(|cell| cell.map(|code| code.to_string()))),
        false => Column::numbers(cells),
    }
}

/// By way of their digits, so that each is the number that the same digits are in a text file.
fn decimals<T: DecimalType<Native: Display>>(array: &dyn Array, scale: i8) -> Column {
    let number = |digits: T::Native| format!("{digits}e{}", -i32::from(scale)).parse::<f64>().ok();
    Column::numbers(array.as_primitive::<T>().iter().map(|cell| cell.and_then(number)))
}

/// Bytes that are not UTF-8 are escaped, which keeps them apart.
fn texts<'a>(cells: impl IntoIterator<Item = Option<&'a [u8]>>) -> Column {
    let text = |bytes: &[u8]| str::from_utf8(bytes).map_or_else(|_| bytes.escape_ascii().to_string(), str::to_owned);
    Column::labels(cells.into_iter().map(|cell| cell.map(text)))
}

fn in_a_second(unit: &TimeUnit) -> f64 {
    match unit {
        TimeUnit::Second => 1.0,
        TimeUnit::Millisecond => 1e3,
        TimeUnit::Microsecond => 1e6,
        TimeUnit::Nanosecond => 1e9,
    }
}

/// The integers in which times are held, over those that make one unit.
fn counts(array: &dyn Array, in_a_unit: f64) -> impl Iterator<Item = Option<f64>> {
    let data = array.to_data();
    let count = move |row: usize| match data.data_type().primitive_width() {
        Some(4) => data.buffer::<i32>(0)[row].to_f64(),
        _ => data.buffer::<i64>(0)[row].to_f64(),
    };
    (0..array.len()).map(move |row| array.is_valid(row).then(|| count(row) / in_a_unit))
}
