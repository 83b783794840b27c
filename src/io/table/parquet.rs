//! The columns of a Parquet file, each by its own type.

use parquet::basic::{ConvertedType, LogicalType, TimeUnit};
use parquet::column::page::Page;
use parquet::column::reader::{ColumnReader, ColumnReaderImpl};
use parquet::data_type::DataType;
use parquet::errors::ParquetError;
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::schema::types::ColumnDescriptor;
use serde_json::Value;

use super::TableReader;
use crate::data::{Column, Dataset};
use crate::io::ReadError;

type File = SerializedFileReader<bytes::Bytes>;

/// Past this, whole numbers that differ may be one `f64`.
const EXACT: u64 = 1 << 53;
const SECONDS_IN_A_DAY: f64 = 86_400.0;

/// A column's cells, with `None` for a missing value.
#[derive(Default)]
struct TypedCells {
    numbers: Vec<Option<f64>>,
    whole: Vec<Option<i64>>,
    bytes: Vec<Option<Vec<u8>>>,
}

pub(super) fn columns(bytes: Vec<u8>, reader: &TableReader) -> Result<Vec<(String, Column)>, ReadError> {
    let damaged = |error: ParquetError| ReadError::Container(error.into());
    let file = File::new(bytes.into()).map_err(damaged)?;
    let (about, watch) = (file.metadata().file_metadata(), reader.observer.watch());
    let rows = usize::try_from(about.num_rows()).unwrap_or(0);
    Dataset::check_limits(rows, about.schema_descr().num_columns())?;
    if rows == 0 {
        return Err(ReadError::Empty);
    }
    let of_pandas =
        about.key_value_metadata().and_then(|pairs| pairs.iter().find(|pair| pair.key == "pandas")?.value.as_ref());
    let of_pandas: Value = of_pandas.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default();

    let mut columns: Vec<(String, Column)> = Vec::new();
    for (j, described) in about.schema_descr().columns().iter().enumerate() {
        watch.check()?;
        let name =
            if described.max_rep_level() > 0 { described.path().parts()[0].clone() } else { described.path().string() };
        let is_read =
            !reader.exclude.contains(&name) && reader.columns.as_ref().is_none_or(|chosen| chosen.contains(&name));
        let is_ordered = |column: &Value| column["name"] == name && column["metadata"]["ordered"] == true;
        let column = if name.starts_with("__index_level_") || columns.last().is_some_and(|(last, _)| *last == name) {
            continue;
        } else if !is_read && !reader.annotations.contains(&name) {
            Column::numbers([0.0; 0])
        } else if described.max_rep_level() > 0 {
            return Err(ReadError::Container(
                format!("column {name:?} holds lists, which no variable does; leave it out").into(),
            ));
        } else {
            let column = typed(read_cells(&file, j, described).map_err(damaged)?, described);
            let has_order = of_pandas["columns"].as_array().is_some_and(|columns| columns.iter().any(is_ordered));
            let order = (has_order && !column.levels.labels.is_empty()).then(|| dictionary(&file, j)).flatten();
            order.and_then(|order| column.clone().into_ordered(order).ok()).unwrap_or(column)
        };
        columns.push((name, column));
    }
    Ok(columns)
}

fn read_cells(file: &File, j: usize, described: &ColumnDescriptor) -> Result<TypedCells, ParquetError> {
    let (mut cells, depth) = (TypedCells::default(), described.max_def_level());
    let is_unsigned = described.converted_type() == ConvertedType::UINT_32;
    for group in 0..file.num_row_groups() {
        match file.get_row_group(group)?.get_column_reader(j)? {
            ColumnReader::BoolColumnReader(reader) => append(reader, depth, &mut cells.numbers, |&truth| truth.into())?,
            ColumnReader::FloatColumnReader(reader) => {
                append(reader, depth, &mut cells.numbers, |&number| number.into())?
            }
            ColumnReader::DoubleColumnReader(reader) => append(reader, depth, &mut cells.numbers, |&number| number)?,
            ColumnReader::Int32ColumnReader(reader) => {
                append(
                    reader,
                    depth,
                    &mut cells.whole,
                    |&whole| if is_unsigned { (whole as u32).into() } else { whole.into() },
                )?
            }
            ColumnReader::Int64ColumnReader(reader) => append(reader, depth, &mut cells.whole, |&whole| whole)?,
            ColumnReader::Int96ColumnReader(reader) => {
                append(reader, depth, &mut cells.whole, |time| time.to_millis())?
            }
            ColumnReader::ByteArrayColumnReader(reader) => {
                append(reader, depth, &mut cells.bytes, |bytes| bytes.data().to_vec())?
            }
            ColumnReader::FixedLenByteArrayColumnReader(reader) => {
                append(reader, depth, &mut cells.bytes, |bytes| bytes.data().to_vec())?
            }
        }
    }
    Ok(cells)
}

/// A value is there if it is defined to the column's whole `depth`.
fn append<T: DataType, Cell>(
    mut reader: ColumnReaderImpl<T>,
    depth: i16,
    cells: &mut Vec<Option<Cell>>,
    convert: impl Fn(&T::T) -> Cell,
) -> Result<(), ParquetError> {
    let (mut depths, mut values) = (Vec::new(), Vec::new());
    while reader.read_records(1 << 16, Some(&mut depths), None, &mut values)?.0 > 0 {
        depths.resize(depths.len().max(values.len()), depth);
        let mut present = values.iter().map(&convert);
        cells.extend(depths.iter().map(|&own| if own == depth { present.next() } else { None }));
        depths.clear();
        values.clear();
    }
    Ok(())
}

fn typed(TypedCells { numbers, whole, bytes }: TypedCells, described: &ColumnDescriptor) -> Column {
    let divided = |by: f64| whole.iter().map(move |cell| cell.map(|whole| whole as f64 / by));
    let in_a_second = |unit: &TimeUnit| match unit {
        TimeUnit::MILLIS => 1e3,
        TimeUnit::MICROS => 1e6,
        TimeUnit::NANOS => 1e9,
    };
    let decoded = |decode: &dyn Fn(&[u8]) -> f64| Column::numbers(bytes.iter().map(|cell| cell.as_deref().map(decode)));
    let tens = 10f64.powi(described.type_scale());
    match (described.logical_type_ref(), described.converted_type()) {
        _ if !numbers.is_empty() => Column::numbers(numbers),
        (Some(LogicalType::Timestamp(time)), _) => Column::dates(divided(SECONDS_IN_A_DAY * in_a_second(&time.unit))),
        (Some(LogicalType::Time(time)), _) => Column::numbers(divided(3600.0 * in_a_second(&time.unit))),
        (Some(LogicalType::Float16), _) => decoded(&half_precision),
        (_, ConvertedType::DATE) => Column::dates(divided(1.0)),
        (_, ConvertedType::DECIMAL) if bytes.is_empty() => Column::numbers(divided(tens)),
        (_, ConvertedType::DECIMAL) => decoded(&|bytes| twos_complement(bytes) / tens),
        _ if described.physical_type() == parquet::basic::Type::INT96 => Column::dates(divided(1e3 * SECONDS_IN_A_DAY)),
        _ if whole.iter().flatten().any(|whole| whole.unsigned_abs() > EXACT) => {
            Column::labels(whole.iter().map(|cell| cell.map_or_else(String::new, |whole| whole.to_string())))
        }
        _ if bytes.is_empty() => Column::numbers(divided(1.0)),
        _ => Column::labels(bytes.into_iter().map(|cell| {
            String::from_utf8(cell.unwrap_or_default())
                .unwrap_or_else(|error| error.as_bytes().escape_ascii().to_string())
        })),
    }
}

/// The highest byte comes first.
fn twos_complement(bytes: &[u8]) -> f64 {
    let sign = -i128::from(bytes.first().is_some_and(|&byte| byte >= 0x80));
    bytes.iter().fold(sign, |sum, &byte| sum << 8 | i128::from(byte)) as f64
}

/// IEEE 754's numbers of 16 bits: a sign, five of exponent and ten of fraction.
fn half_precision(bytes: &[u8]) -> f64 {
    let bits = bytes.try_into().map_or(u16::MAX, u16::from_le_bytes);
    let (exponent, fraction) = (i32::from(bits >> 10 & 31), f64::from(bits & 1023) / 1024.0);
    let size = match exponent {
        0 => fraction * 2f64.powi(-14),
        31 if fraction > 0.0 => f64::NAN,
        31 => f64::INFINITY,
        _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 1 { -size } else { size }
}

/// The texts of a column's dictionary, which has the order of pandas' categories. Each follows its length in four bytes.
fn dictionary(file: &File, j: usize) -> Option<Vec<String>> {
    let page = file.get_row_group(0).ok()?.get_column_page_reader(j).ok()?.get_next_page().ok()??;
    let Page::DictionaryPage { buf, .. } = page else { return None };
    let (mut rest, mut texts) = (&buf[..], Vec::new());
    while let Some((length, after)) = rest.split_first_chunk() {
        let text;
        (text, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize)?;
        texts.push(String::from_utf8(text.to_vec()).ok()?);
    }
    Some(texts)
}
