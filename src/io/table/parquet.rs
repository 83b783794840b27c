//! The columns of a Parquet file, through Arrow.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, RecordBatch};
use arrow_schema::{DataType, Field, Schema, TimeUnit};
use bytes::Bytes;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Type;

use super::pandas::Pandas;
use super::{Parts, TableReader, index};
use crate::data::{Column, Dataset, arrow, matches_pattern};
use crate::io::ReadError;
use crate::numeric::parallel;

type Named = (String, Column);

/// A part of a long file has about this many cells.
const PART_CELLS: usize = 2_000_000;

struct File<'a> {
    reader: &'a TableReader,
    bytes: Bytes,
    /// With the types in which the columns are decoded.
    metadata: ArrowReaderMetadata,
    rows: usize,
}

fn damaged(error: impl std::fmt::Display) -> ReadError {
    ReadError::Container(format!("this Parquet file is damaged: {error}").into())
}

/// Any index comes first, as it does in text. A column that the reader leaves out has no values.
pub(super) fn columns(bytes: Vec<u8>, reader: &TableReader) -> Result<Vec<Named>, ReadError> {
    let bytes = Bytes::from(bytes);
    let stored = ArrowReaderMetadata::load(&bytes, ArrowReaderOptions::new()).map_err(damaged)?;
    let rows = usize::try_from(stored.metadata().file_metadata().num_rows()).unwrap_or(0);
    Dataset::check_limits(rows, stored.parquet_schema().num_columns())?;
    let in_groups: i128 = stored.metadata().row_groups().iter().map(|group| i128::from(group.num_rows())).sum();
    if in_groups != rows as i128 {
        return Err(damaged("its counts of rows disagree"));
    }
    if rows == 0 {
        return Err(ReadError::Empty);
    }
    let file = File { reader, bytes, metadata: for_decoding(&stored)?, rows };
    let pandas = Pandas::of(stored.schema());
    let watch = reader.observer.watch();

    let mut fields: Vec<_> = stored.schema().fields().iter().enumerate().collect();
    fields.retain(|(_, field)| !pandas.copies_a_column(field.name()));
    fields.sort_by_key(|(_, field)| !pandas.is_index(field.name()));
    let mut columns = Vec::from_iter(pandas.range_index(rows));
    for read in parallel::map(fields, |(j, field)| {
        watch.check()?;
        file.columns_of(j, field, &pandas)
    }) {
        columns.extend(read?);
    }
    Ok(columns)
}

/// The parts of a file, unless it is no sound Parquet file or is short enough to be read whole.
pub(super) fn parts(source: std::fs::File, reader: &TableReader) -> Option<Parts> {
    let stored = ArrowReaderMetadata::load(&source, ArrowReaderOptions::new()).ok()?;
    let rows = (PART_CELLS / stored.parquet_schema().num_columns().max(1)).max(1);
    if stored.metadata().file_metadata().num_rows() <= rows as i64 {
        return None;
    }
    let (metadata, reader) = (for_decoding(&stored).ok()?, reader.clone());
    let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(source, metadata.clone());
    let table_of = move |batch: Result<RecordBatch, _>| {
        let (batch, pandas) = (batch.map_err(damaged)?, Pandas::of(stored.schema()));
        let file = File { reader: &reader, bytes: Bytes::new(), metadata: metadata.clone(), rows };
        let mut columns = Vec::new();
        for (field, array) in stored.schema().fields().iter().zip(batch.columns()) {
            if !pandas.copies_a_column(field.name()) {
                let own = file.flattened(field.name().clone(), field, array)?;
                columns.extend(own.into_iter().map(|(name, column)| (name, pandas.restored(field, column))));
            }
        }
        reader.read_columns(columns)
    };
    Some(Box::new(builder.with_batch_size(rows).build().ok()?.map(table_of)))
}

/// The stored types, but for two that would not be decoded whole: a dictionary of anything but text, and Spark's
/// timestamps, which overflow as nanoseconds outside the years 1677 to 2262.
fn for_decoding(stored: &ArrowReaderMetadata) -> Result<ArrowReaderMetadata, ReadError> {
    let mut fields = Vec::new();
    for (field, column) in stored.schema().fields().iter().zip(stored.parquet_schema().root_schema().get_fields()) {
        let data_type = match field.data_type() {
            DataType::Dictionary(_, entries) if !matches!(**entries, DataType::Utf8 | DataType::LargeUtf8) => {
                DataType::clone(entries)
            }
            DataType::Timestamp(_, zone) if column.is_primitive() && column.get_physical_type() == Type::INT96 => {
                DataType::Timestamp(TimeUnit::Microsecond, zone.clone())
            }
            other => other.clone(),
        };
        fields.push(Field::clone(field).with_data_type(data_type));
    }
    let options = ArrowReaderOptions::new().with_schema(Arc::new(Schema::new(fields)));
    ArrowReaderMetadata::try_new(Arc::clone(stored.metadata()), options).map_err(damaged)
}

impl File<'_> {
    /// The columns of the field at place `j`: one, unless it is a struct.
    fn columns_of(&self, j: usize, field: &Field, pandas: &Pandas) -> Result<Vec<Named>, ReadError> {
        let name = field.name().clone();
        if let DataType::Struct(_) = field.data_type() {
            return self.flattened(name, field, &self.decode(j, self.rows)?);
        }
        if !self.is_wanted(&name) {
            return Ok(vec![(name, Column::numbers([0.0; 0]))]);
        }
        let mut column = arrow::column(field, &self.decode(j, self.rows)?)?;
        if field.dict_is_ordered() == Some(true) && self.metadata.metadata().num_row_groups() > 1 {
            // Across row groups, the decoder makes a dictionary of its own, in another order.
            let first_group = self.metadata.metadata().row_group(0).num_rows() as usize;
            let first = arrow::column(field, &self.decode(j, first_group.clamp(1, self.rows))?)?;
            column = column.clone().into_ordered(first.levels.labels).unwrap_or(column);
        }
        let column = pandas.restored(field, column);
        Ok(vec![(name, column)])
    }

    /// The first `rows` values of the field at place `j`.
    fn decode(&self, j: usize, rows: usize) -> Result<ArrayRef, ReadError> {
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.bytes.clone(), self.metadata.clone());
        let only = ProjectionMask::roots(self.metadata.parquet_schema(), [j]);
        let mut batches = builder.with_projection(only).with_batch_size(rows).build().map_err(damaged)?;
        let batch = batches.next().transpose().map_err(damaged)?;
        let array = batch.and_then(|batch| batch.columns().first().cloned());
        array.filter(|array| array.len() == rows).ok_or_else(|| damaged("a column lacks some of its rows"))
    }

    /// Each member of a struct is a column, with a name such as `address.town`.
    fn flattened(&self, name: String, field: &Field, array: &dyn Array) -> Result<Vec<Named>, ReadError> {
        let Some(members) = array.as_struct_opt() else {
            let column = if self.is_wanted(&name) { arrow::column(field, array)? } else { Column::numbers([0.0; 0]) };
            return Ok(vec![(name, column)]);
        };
        let mut columns = Vec::new();
        for (member, values) in members.fields().iter().zip(members.columns()) {
            columns.extend(self.flattened(format!("{name}.{}", member.name()), member, values)?);
        }
        Ok(columns)
    }

    /// Whether the reader takes a column, which must then be decoded.
    fn is_wanted(&self, name: &String) -> bool {
        let TableReader { columns, exclude, annotations, .. } = self.reader;
        // A column that has the very name wins over those that match it as a pattern.
        let is_matched = |pattern: &String| {
            pattern == name || (matches_pattern(pattern, name) && self.metadata.schema().index_of(pattern).is_err())
        };
        let is_chosen = columns.as_ref().is_none_or(|chosen| chosen.iter().any(is_matched));
        index::is_unnamed(name) || annotations.contains(name) || (is_chosen && !exclude.iter().any(is_matched))
    }
}
