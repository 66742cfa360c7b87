//! The column chunks of a Parquet row group while it is being encoded.

use std::io::Write;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{TimestampMicrosecondType, TimestampNanosecondType};
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::cast::{CastOptions, cast_with_options};
use farro_kernels::arrow::schema::{DataType, Field, TimeUnit};
use parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use parquet::basic::Type as Physical;
use parquet::column::writer::ColumnWriterImpl;
use parquet::data_type::{Int96, Int96Type};
use parquet::errors::{ParquetError, Result};
use parquet::file::writer::{SerializedFileWriter, SerializedPageWriter, TrackedWrite};

use super::page_checksums::{Pieces, append_chunk, append_column};

/// One column chunk.
pub struct Leaf(Values);

enum Values {
    Arrow(Box<ArrowColumnWriter>),
    /// Spark's default for a timestamp, which the library does not write from Arrow: each batch's values and levels.
    Int96(Vec<(Vec<Int96>, Vec<i16>)>),
}

impl Leaf {
    /// Those of the file's next row group. `INT96` must not be inside a nested column.
    pub fn all<W: Write + Send>(
        file: &SerializedFileWriter<W>,
        factory: &ArrowRowGroupWriterFactory,
    ) -> Result<Vec<Self>> {
        let writers = factory.create_column_writers(file.flushed_row_groups().len())?;
        let leaves = writers.into_iter().zip(file.schema_descr().columns()).map(|(writer, column)| {
            Self(match column.physical_type() {
                Physical::INT96 => Values::Int96(Vec::new()),
                _ => Values::Arrow(Box::new(writer)),
            })
        });
        Ok(leaves.collect())
    }

    /// Adds a column's values to as many of the next leaves as it has.
    pub fn write<'a>(leaves: &mut impl Iterator<Item = &'a mut Self>, field: &Field, column: &ArrayRef) -> Result<()> {
        for (values, leaf) in compute_leaves(field, column)?.iter().zip(leaves) {
            match &mut leaf.0 {
                Values::Arrow(writer) => writer.write(values)?,
                Values::Int96(batches) => {
                    let levels = (0..column.len()).map(|row| i16::from(column.is_valid(row))).collect();
                    batches.push((to_int96(column)?, levels));
                }
            }
        }
        Ok(())
    }

    /// The memory that it holds.
    pub fn held_bytes(&self) -> usize {
        match &self.0 {
            Values::Arrow(writer) => writer.memory_size(),
            Values::Int96(batches) => {
                batches.iter().map(|(values, levels)| 12 * values.capacity() + 2 * levels.capacity()).sum()
            }
        }
    }

    /// About how much it will take in the file.
    pub fn encoded_bytes(&self) -> usize {
        match &self.0 {
            Values::Arrow(writer) => writer.get_estimated_total_bytes(),
            Values::Int96(batches) => batches.iter().map(|(values, _)| 12 * values.len()).sum(),
        }
    }

    /// Writes them as a row group, with a checksum on each page. What has been written is freed as it goes.
    pub fn flush<W: Write + Send>(leaves: Vec<Self>, file: &mut SerializedFileWriter<W>) -> Result<()> {
        let (schema, properties) = (file.schema_descr().clone(), file.properties().clone());
        let mut group = file.next_row_group()?;
        for (leaf, column) in leaves.into_iter().zip(schema.columns()) {
            match leaf.0 {
                Values::Arrow(writer) => append_column(&mut group, *writer)?,
                Values::Int96(batches) => {
                    let mut bytes = TrackedWrite::new(Pieces::default());
                    let pages = Box::new(SerializedPageWriter::new(&mut bytes));
                    let mut writer = ColumnWriterImpl::<Int96Type>::new(column.clone(), properties.clone(), pages);
                    for (values, levels) in batches {
                        writer.write_batch(&values, Some(&levels), None)?;
                    }
                    let close = writer.close()?;
                    append_chunk(&mut group, bytes.into_inner()?, close)?;
                }
            }
        }
        group.close().map(drop)
    }
}

/// The timestamps that are not null.
fn to_int96(column: &ArrayRef) -> Result<Vec<Int96>> {
    let mut values = Vec::with_capacity(column.len() - column.null_count());
    match column.data_type() {
        DataType::Timestamp(TimeUnit::Nanosecond, _) => {
            let nanos = column.as_primitive::<TimestampNanosecondType>().iter().flatten();
            values.extend(nanos.map(|nanos| int96(nanos.div_euclid(1000), nanos.rem_euclid(1000))));
        }
        DataType::Timestamp(_, zone) => {
            let (micros, strict) = (TimeUnit::Microsecond, CastOptions { safe: false, ..CastOptions::default() });
            let micros = cast_with_options(column, &DataType::Timestamp(micros, zone.clone()), &strict)?;
            values.extend(micros.as_primitive::<TimestampMicrosecondType>().iter().flatten().map(|at| int96(at, 0)));
        }
        other => return Err(ParquetError::General(format!("{other} cannot be stored as INT96"))),
    }
    Ok(values)
}

/// A Julian day and the nanoseconds in it, as Spark computes them.
fn int96(micros: i64, nanos: i64) -> Int96 {
    const DAY: i64 = 86_400_000_000;
    const JULIAN_EPOCH: i64 = 2_440_588;
    let julian = micros.wrapping_add(JULIAN_EPOCH * DAY);
    let (mut value, nanos) = (Int96::new(), julian % DAY * 1000 + nanos);
    value.set_data(nanos as u32, (nanos >> 32) as u32, (julian / DAY) as u32);
    value
}
