//! Arrow's record batches as tables.

use arrow_array::cast::AsArray;
use arrow_array::types::{self, ArrowPrimitiveType};
use arrow_array::{Array, RecordBatch};
use arrow_schema::{DataType, Field, TimeUnit};

use super::{AsTable, Column, DataTable, Number};
use crate::error::{Error, Result};

/// Past this, whole numbers that differ may be one `f64`.
const EXACT: f64 = (1u64 << 53) as f64;
const SECONDS_IN_A_DAY: f64 = 86_400.0;

/// Each column is taken by its type, and a null is a missing value.
///
/// | Arrow | Table |
/// |---|---|
/// | integers, floats, 128-bit decimals and booleans | numbers; integers past 2⁵³ are codes, and so categories |
/// | strings, and dictionaries of them | categories, which are ordered if the dictionary is |
/// | dates and timestamps | days since 1970 |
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

fn column(field: &Field, array: &dyn Array) -> Result<Column> {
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
        DataType::Decimal128(_, scale) => Column::numbers(counts(array, 10f64.powi((*scale).into()))),
        DataType::Date32 => Column::dates(counts(array, 1.0)),
        DataType::Date64 => Column::dates(counts(array, 1e3 * SECONDS_IN_A_DAY)),
        DataType::Timestamp(unit, _) => Column::dates(counts(array, in_a_second(unit) * SECONDS_IN_A_DAY)),
        DataType::Time32(unit) | DataType::Time64(unit) => Column::numbers(counts(array, in_a_second(unit) * 3600.0)),
        DataType::Duration(unit) => Column::numbers(counts(array, in_a_second(unit))),
        DataType::Utf8 => Column::labels(array.as_string::<i32>()),
        DataType::LargeUtf8 => Column::labels(array.as_string::<i64>()),
        DataType::Utf8View => Column::labels(array.as_string_view()),
        DataType::Dictionary(..) => decoded(field, array)?,
        other => {
            let value = format!("{other} for {:?}", field.name());
            return Err(Error::InvalidValue {
                what: "the type of a column",
                value,
                expected: "one of numbers, text or times",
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

fn in_a_second(unit: &TimeUnit) -> f64 {
    match unit {
        TimeUnit::Second => 1.0,
        TimeUnit::Millisecond => 1e3,
        TimeUnit::Microsecond => 1e6,
        TimeUnit::Nanosecond => 1e9,
    }
}

/// The integers in which times and decimals are held, over those that make one unit.
fn counts(array: &dyn Array, in_a_unit: f64) -> impl Iterator<Item = Option<f64>> {
    let data = array.to_data();
    let count = move |row: usize| match data.data_type().primitive_width() {
        Some(4) => data.buffer::<i32>(0)[row].to_f64(),
        Some(8) => data.buffer::<i64>(0)[row].to_f64(),
        _ => data.buffer::<i128>(0)[row].to_f64(),
    };
    (0..array.len()).map(move |row| array.is_valid(row).then(|| count(row) / in_a_unit))
}

fn decoded(field: &Field, array: &dyn Array) -> Result<Column> {
    let dictionary = array.as_any_dictionary();
    let Column { levels, values: entries } = column(field, dictionary.values())?;
    let keys = if entries.is_empty() { Vec::new() } else { dictionary.normalized_keys() };
    let cells = (0..array.len()).map(|row| if array.is_valid(row) { entries[keys[row]] } else { f64::NAN });
    if levels.labels.is_empty() {
        return Ok(Column { values: cells.collect(), levels });
    }
    let label = |cell: f64| (!cell.is_nan()).then(|| &levels.labels[cell as usize]);
    match field.dict_is_ordered() {
        Some(true) => Column::ordered(cells.map(label), entries.iter().copied().filter_map(label)),
        _ => Ok(Column::labels(cells.map(label))),
    }
}
