//! Encodes one column of a row group, with dictionaries only where they pay, and in pages like parquet-mr's.

use std::cell::Cell;
use std::io::{self, Write};
use std::sync::Arc;

use farro_expr::types::retyped;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{TimestampMicrosecondType, TimestampNanosecondType};
use farro_kernels::arrow::array::{Array, ArrayRef, FixedSizeBinaryArray, make_array};
use farro_kernels::arrow::buffer::Buffer;
use farro_kernels::arrow::schema::{ArrowError, DataType, FieldRef, Schema, TimeUnit};
use farro_kernels::slice::parquet::to_int96;
use farro_kernels::spark::size::array_bytes;
use parquet::arrow::arrow_writer::{ArrowColumnChunk, ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::{Compression, Encoding, Type as Physical};
use parquet::errors::{ParquetError, Result};
use parquet::file::properties::{EnabledStatistics, WriterProperties, WriterPropertiesBuilder};
use parquet::file::writer::{SerializedFileWriter, SerializedRowGroupWriter};
use parquet::schema::types::{ColumnDescPtr, Type, TypePtr};

use super::page_checksums::{append_chunk, close_chunk};
use super::written_statistics::for_all_readers;
use crate::batch;
use crate::io::conform::strict_cast;

/// The library does not write `INT96` from Arrow. It is given bytes of this length, whose pages are the same.
const INT96_BYTES: i32 = 12;

/// About what an array takes besides its values.
const ARRAY_BYTES: usize = 256;

/// The library ends a page only between two writes, so a page's rows are written in this many parts.
const WRITES_PER_PAGE: usize = 10;

/// The bytes of some rows of a leaf, and those of its dictionary among them.
struct Trial {
    bytes: usize,
    dictionary: usize,
}

pub(super) struct ColumnWriter {
    field: FieldRef,
    leaves: Vec<ColumnDescPtr>,
    /// The column as the library is given it, and a Parquet schema of that alone.
    encoded: (FieldRef, TypePtr),
    properties: WriterProperties,
    /// The first page's rows, which wait until they show which leaves gain by a dictionary.
    sample: Vec<ArrayRef>,
    sample_bytes: usize,
    /// One for each leaf, from then on.
    writers: Vec<ArrowColumnWriter>,
    rows: usize,
}

impl ColumnWriter {
    pub fn new(
        field: &FieldRef,
        stored: &TypePtr,
        leaves: Vec<ColumnDescPtr>,
        properties: &WriterProperties,
    ) -> Result<Self> {
        let (mut properties, mut encoded) = (properties.clone().into_builder(), field.clone());
        let is_int96 = |leaf: &&ColumnDescPtr| leaf.physical_type() == Physical::INT96;
        for leaf in leaves.iter().filter(is_int96) {
            properties = properties.set_column_encoding(leaf.path().clone(), Encoding::PLAIN);
        }
        if leaves.iter().any(|leaf| is_int96(&leaf)) {
            let position = Cell::new(0);
            encoded = retyped(field, &|data_type| {
                let is_leaf = !data_type.is_nested() && !matches!(data_type, DataType::Dictionary(..));
                let leaf = is_leaf.then(|| leaves.get(position.replace(position.get() + 1))).flatten();
                if leaf.filter(is_int96).is_some() { DataType::FixedSizeBinary(INT96_BYTES) } else { data_type }
            });
            if position.get() != leaves.len() {
                return Err(ParquetError::General(format!("{} does not fit its type in Parquet", field.name())));
            }
        }
        let root = Type::group_type_builder("").with_fields(vec![without_int96(stored)?]).build()?;
        let writer = Self {
            field: field.clone(),
            leaves,
            encoded: (encoded, Arc::new(root)),
            properties: properties.build(),
            sample: Vec::new(),
            sample_bytes: 0,
            writers: Vec::new(),
            rows: 0,
        };
        writer.factory(|properties| properties)?;
        Ok(writer)
    }

    pub fn write(&mut self, column: &ArrayRef) -> Result<()> {
        let column = with_int96_bytes(strict_cast(column, self.field.data_type())?, self.encoded.0.data_type())?;
        let first_row = self.rows;
        self.rows += column.len();
        if !self.writers.is_empty() {
            return self.encode(&column, first_row);
        }
        let column = batch::compact(&column).map_err(|error| ParquetError::External(error.into()))?;
        self.sample_bytes += array_bytes(&column) + ARRAY_BYTES;
        self.sample.push(column);
        let is_full = self.rows >= self.properties.data_page_row_count_limit()
            || self.sample_bytes >= self.properties.data_page_size_limit().saturating_mul(self.leaves.len());
        if is_full { self.end_sample() } else { Ok(()) }
    }

    pub fn encoded_size(&self) -> usize {
        self.sample_bytes + self.writers.iter().map(ArrowColumnWriter::get_estimated_total_bytes).sum::<usize>()
    }

    pub fn memory_size(&self) -> usize {
        self.sample_bytes + self.writers.iter().map(ArrowColumnWriter::memory_size).sum::<usize>()
    }

    /// Appends its leaves to a row group, and is then ready for the next.
    pub fn flush<W: Write + Send>(&mut self, group: &mut SerializedRowGroupWriter<'_, W>) -> Result<()> {
        if self.writers.is_empty() {
            self.end_sample()?;
        }
        self.rows = 0;
        for (writer, leaf) in std::mem::take(&mut self.writers).into_iter().zip(&self.leaves) {
            let (pages, close) = close_chunk(writer)?;
            append_chunk(group, pages, for_all_readers(close, leaf)?)?;
        }
        Ok(())
    }

    fn factory(
        &self,
        change: impl FnOnce(WriterPropertiesBuilder) -> WriterPropertiesBuilder,
    ) -> Result<ArrowRowGroupWriterFactory> {
        let (field, stored) = self.encoded.clone();
        let properties = Arc::new(change(self.properties.clone().into_builder()).build());
        let file = SerializedFileWriter::new(io::sink(), stored, properties)?;
        ArrowRowGroupWriterFactory::try_new(&file, Arc::new(Schema::new([field])))
    }

    /// What each leaf takes for the first rows.
    fn trial(&self, mut rows: usize, has_dictionaries: bool, is_compressed: bool) -> Result<Vec<Trial>> {
        let factory = self.factory(|properties| {
            let properties = properties.set_dictionary_enabled(has_dictionaries);
            let properties = properties.set_statistics_enabled(EnabledStatistics::None);
            if is_compressed { properties } else { properties.set_compression(Compression::UNCOMPRESSED) }
        })?;
        let mut writers = factory.create_column_writers(0)?;
        for column in &self.sample {
            let column = column.slice(0, column.len().min(rows));
            rows -= column.len();
            write_leaves(&mut writers, &self.encoded.0, &column)?;
        }
        let trial = |chunk: ArrowColumnChunk| {
            let (bytes, pages) = (chunk.close().bytes_written as usize, chunk.close().offset_index.iter());
            let data = pages.flat_map(|index| index.page_locations()).map(|page| page.compressed_page_size as usize);
            Trial { bytes, dictionary: bytes.saturating_sub(data.sum()) }
        };
        writers.into_iter().map(|writer| writer.close().map(trial)).collect()
    }

    /// For each leaf, whether a dictionary makes its first page larger.
    ///
    /// Like parquet-mr it measures before compression, as one page does not show what a dictionary saves on all the
    /// others, and readers skip row groups by their dictionaries. But none does by `INT96`, and a dictionary of times
    /// often grows in step with the rows, so that it saves no more on later pages.
    fn is_better_plain(&self) -> Result<Vec<bool>> {
        let rows = self.rows.min(self.properties.data_page_row_count_limit());
        let is_larger = |(with, without): (&Trial, Trial)| with.bytes > without.bytes;
        let whole = self.trial(rows, true, false)?;
        let mut is_plain = Vec::from_iter(whole.iter().zip(self.trial(rows, false, false)?).map(is_larger));
        let is_int96 = |at: usize| self.leaves[at].physical_type() == Physical::INT96;
        let mut growing = Vec::from_iter((0..whole.len()).filter(|&at| !is_plain[at] && is_int96(at)));
        if !growing.is_empty() {
            let half = self.trial(rows / 2, true, false)?;
            growing.retain(|&at| whole[at].dictionary * 10 >= half[at].dictionary * 19);
        }
        if !growing.is_empty() {
            let (with, without) = (self.trial(rows, true, true)?, self.trial(rows, false, true)?);
            growing.into_iter().for_each(|at| is_plain[at] = with[at].bytes > without[at].bytes);
        }
        Ok(is_plain)
    }

    fn end_sample(&mut self) -> Result<()> {
        let has_choice = self.leaves.iter().any(|leaf| self.properties.dictionary_enabled(leaf.path()));
        let is_plain = if has_choice { self.is_better_plain()? } else { Vec::new() };
        let factory = self.factory(|properties| {
            let plain = self.leaves.iter().zip(is_plain).filter(|(_, is_plain)| *is_plain).map(|(leaf, _)| leaf.path());
            plain.fold(properties, |properties, path| properties.set_column_dictionary_enabled(path.clone(), false))
        })?;
        (self.writers, self.sample_bytes) = (factory.create_column_writers(0)?, 0);
        let mut first_row = 0;
        for column in std::mem::take(&mut self.sample) {
            self.encode(&column, first_row)?;
            first_row += column.len();
        }
        Ok(())
    }

    /// Writes rows of which the first has that number in the row group.
    fn encode(&mut self, column: &ArrayRef, first_row: usize) -> Result<()> {
        let (step, mut start) = (self.properties.data_page_row_count_limit().div_ceil(WRITES_PER_PAGE), 0);
        while start < column.len() {
            let rows = (step - (first_row + start) % step).min(column.len() - start);
            write_leaves(&mut self.writers, &self.encoded.0, &column.slice(start, rows))?;
            start += rows;
        }
        Ok(())
    }
}

fn write_leaves(writers: &mut [ArrowColumnWriter], field: &FieldRef, column: &ArrayRef) -> Result<()> {
    compute_leaves(field, column)?.iter().zip(writers).try_for_each(|(values, writer)| writer.write(values))
}

fn without_int96(stored: &TypePtr) -> Result<TypePtr> {
    Ok(Arc::new(match stored.as_ref() {
        Type::GroupType { basic_info, fields } => Type::GroupType {
            basic_info: basic_info.clone(),
            fields: fields.iter().map(without_int96).collect::<Result<_>>()?,
        },
        Type::PrimitiveType { basic_info, physical_type: Physical::INT96, .. } => {
            let bytes = Type::primitive_type_builder(basic_info.name(), Physical::FIXED_LEN_BYTE_ARRAY);
            bytes.with_length(INT96_BYTES).with_repetition(basic_info.repetition()).build()?
        }
        Type::PrimitiveType { .. } => return Ok(stored.clone()),
    }))
}

/// The column as `encoded`, which is its own type but for the bytes of an `INT96` in place of some timestamps.
fn with_int96_bytes(column: ArrayRef, encoded: &DataType) -> Result<ArrayRef, ArrowError> {
    use DataType::*;
    let parts = match encoded {
        _ if column.data_type() == encoded => return Ok(column),
        List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => vec![item.data_type()],
        Struct(fields) => fields.iter().map(|field| field.data_type()).collect(),
        Dictionary(_, values) => vec![values.as_ref()],
        _ => return int96_bytes(&column),
    };
    let data = column.to_data();
    let children = data.child_data().iter().zip(parts);
    let children = children.map(|(child, part)| Ok(with_int96_bytes(make_array(child.clone()), part)?.to_data()));
    let children = children.collect::<Result<_, ArrowError>>()?;
    Ok(make_array(data.into_builder().data_type(encoded.clone()).child_data(children).build()?))
}

fn int96_bytes(column: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    let (timestamps, per_micro) = match column.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            (column.as_primitive::<TimestampNanosecondType>().values().clone(), 1000)
        }
        DataType::Timestamp(_, zone) => {
            let micros = strict_cast(column, &DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))?;
            (micros.as_primitive::<TimestampMicrosecondType>().values().clone(), 1)
        }
        other => return Err(ArrowError::ParquetError(format!("{other} cannot be stored as INT96"))),
    };
    let mut values = Vec::new();
    to_int96(&timestamps, per_micro, None, &mut values)?;
    let bytes = Buffer::from_vec(values.into_flattened());
    Ok(Arc::new(FixedSizeBinaryArray::try_new(INT96_BYTES, bytes, column.nulls().cloned())?))
}
