//! The push decoder: from any concatenation of blocks to full batches.

mod builder;
mod column;
mod finish;
mod input;
mod integers;
mod layout;
mod parser;
mod queue;
mod scaled;
mod strings;
mod text;

use std::fmt;
use std::io::Read;

use farro_kernels::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array, make_array};
use farro_kernels::arrow::buffer::Buffer;
use farro_kernels::arrow::schema::{ArrowError, SchemaRef};
use farro_kernels::compat::take::take_arrays;
pub(crate) use input::{Destination, Input};
pub(crate) use integers::Form;
pub(crate) use layout::Layout;
pub(crate) use text::Storage;

use self::builder::{Builder, Builders};
use self::column::{ColumnReader, Scratch};
use crate::shape::Shapes;
use crate::stage::ROW_WEIGHT;
use crate::{Error, ReadOptions, Result, dictionaries};

/// Turns bytes into batches without doing any I/O, so that an asynchronous engine can feed it.
///
/// The bytes may come in pieces of any size, and are not trusted. Blocks are joined and split so that every batch
/// but the last is full: it has [`batch_rows`](ReadOptions::with_batch_rows) rows, unless it first reaches
/// [`batch_bytes`](ReadOptions::with_batch_bytes) or the capacity of a dictionary's keys.
///
/// ```
/// # use std::sync::Arc;
/// # use farro_shuffle::arrow::array::{ArrayRef, Int32Array, RecordBatch};
/// use farro_shuffle::{Decoder, Partitioning, PushSink, ReadOptions, WriteOptions, Writer};
///
/// let batch = RecordBatch::try_from_iter([("n", Arc::new(Int32Array::from(vec![1, 2, 3])) as ArrayRef)])?;
/// let mut decoder = Decoder::new(batch.schema(), ReadOptions::default())?;
///
/// let sink = PushSink::new(1 << 20, |_partition, block: &[u8]| Ok(decoder.push(block)));
/// let mut writer = Writer::new(batch.schema(), Partitioning::single(), sink, WriteOptions::default())?;
/// writer.push(&batch)?;
/// writer.finish()?;
///
/// assert_eq!(decoder.next_batch()?, None); // Not full yet.
/// decoder.end();
/// assert_eq!(decoder.next_batch()?, Some(batch));
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
pub struct Decoder {
    schema: SchemaRef,
    shapes: Shapes,
    batch_rows: usize,
    batch_bytes: usize,
    input: Input,
    /// The rows of the current block that are still to be read.
    block_rows: usize,
    builders: Builders,
    scratch: Scratch,
    /// The rows in the builders, a bound on their weight, and the offset of their first block.
    rows: usize,
    weight: usize,
    offset: u64,
    /// Decoded rows that wait because a dictionary's keys could not take them all at once.
    overflow: Option<Decoded>,
    failed: bool,
}

impl fmt::Debug for Decoder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Decoder").field("schema", &self.schema).finish_non_exhaustive()
    }
}

/// Columns without their dictionaries.
struct Decoded {
    columns: Vec<ArrayRef>,
    rows: usize,
    /// The first row that has not been handed out, and how many to try at once.
    next: usize,
    step: usize,
}

impl Decoder {
    /// A decoder of blocks that were written with the logical types of `schema`. The batches have that schema, so it
    /// picks the layout of strings and lists, and which columns are dictionaries.
    pub fn new(schema: SchemaRef, options: ReadOptions) -> Result<Self> {
        // A level that cannot be had would otherwise show as a damaged block.
        farro_kernels::Level::current()?;
        let shapes = Shapes::of(&schema)?;
        let fields = schema.fields().iter().zip(&shapes.columns);
        Ok(Self {
            builders: Builders {
                batch_rows: options.batch_rows,
                columns: fields
                    .map(|(field, shape)| Builder::new(&dictionaries::expanded_type(field.data_type()), shape))
                    .collect(),
            },
            input: Input::new(&shapes, &options),
            schema,
            shapes,
            batch_rows: options.batch_rows,
            batch_bytes: options.batch_bytes,
            block_rows: 0,
            scratch: Scratch::default(),
            rows: 0,
            weight: 0,
            offset: 0,
            overflow: None,
            failed: false,
        })
    }

    /// The schema of the batches.
    pub fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    /// Copies the next bytes of the input. Call [`next_batch`](Self::next_batch) until it gives `None` before pushing
    /// more, and the decoder holds no more than those bytes, one block and one batch.
    pub fn push(&mut self, bytes: &[u8]) {
        self.input.push(bytes, &mut self.builders);
    }

    /// Like [`push`](Self::push), without the copy: blocks are decoded where they lie. A `Vec<u8>` or the `bytes` crate's
    /// `Bytes` becomes a [`Buffer`] for free. No batch refers to it.
    pub fn push_buffer(&mut self, bytes: Buffer) {
        self.input.lend(bytes);
    }

    /// Says that the input is complete, which releases the last batch or reveals a cut.
    pub fn end(&mut self) {
        self.input.end();
    }

    /// Says that one of several joined inputs is complete, once [`next_batch`](Self::next_batch) has given `None`. A cut
    /// in that input is then an error here, where it would otherwise show as damage to the next.
    pub fn end_part(&mut self) -> Result<()> {
        self.input.check_whole().inspect_err(|_| self.failed = true)
    }

    /// The next batch. `None` means that more input is needed or, after [`end`](Self::end), that all is read.
    ///
    /// After an error, every call returns [`Error::Aborted`].
    pub fn next_batch(&mut self) -> Result<Option<RecordBatch>> {
        if self.failed {
            return Err(Error::Aborted);
        }
        self.decode().inspect_err(|_| self.failed = true)
    }

    /// Like [`next_batch`](Self::next_batch), reading from `source` as needed. A failed read changes nothing.
    pub(crate) fn next_batch_from(&mut self, source: &mut dyn Read) -> Result<Option<RecordBatch>> {
        loop {
            match self.next_batch()? {
                None if !self.input.ended() => self.input.fill(source, &mut self.builders)?,
                batch => return Ok(batch),
            }
        }
    }

    fn decode(&mut self) -> Result<Option<RecordBatch>> {
        let invalid = |offset| move |source| Error::InvalidValues { offset, source };
        if self.overflow.is_none() {
            if !self.fill()? {
                return Ok(None);
            }
            let columns = self.builders.columns.iter_mut().map(|builder| builder.finish().map(make_array));
            let columns = columns.collect::<Result<_, _>>().map_err(invalid(self.offset))?;
            self.overflow = Some(Decoded { columns, rows: self.rows, next: 0, step: self.rows });
            (self.rows, self.weight) = (0, 0);
        }
        self.next_output().map(Some).map_err(invalid(self.offset))
    }

    /// Decodes rows into the builders. Returns whether they are to become a batch.
    fn fill(&mut self) -> Result<bool> {
        while self.rows < self.batch_rows {
            if self.block_rows == 0 {
                let Some(block) = self.input.advance(&self.shapes, &mut self.builders)? else {
                    return Ok(self.input.ended() && self.rows > 0);
                };
                self.block_rows = block.header.rows;
                continue;
            }
            let block = self.input.block.expect("rows are left in it");
            let mut rows = self.block_rows.min(self.batch_rows - self.rows);
            let mut weight = block.weight;
            let room = self.batch_bytes.saturating_sub(self.weight);
            // Rows are weighed one by one only when the whole block might pass the cap.
            if weight > room || (rows < block.header.rows && weight > self.batch_bytes / 8) {
                (rows, weight) = self.rows_that_fit(rows, room).map_err(|error| error.at(block.offset))?;
                if weight > room && self.rows > 0 {
                    break;
                }
            }
            if self.rows == 0 {
                self.offset = block.offset;
            }
            let (sections, layouts) = self.input.current();
            let mut reader = ColumnReader { sections, layouts, scratch: &mut self.scratch };
            for (shape, builder) in self.shapes.columns.iter().zip(&mut self.builders.columns) {
                reader.read(shape, rows, builder).map_err(|error| error.at(block.offset))?;
            }
            self.block_rows -= rows;
            self.rows += rows;
            self.weight += weight;
        }
        Ok(true)
    }

    /// Up to `rows` of the block's next rows that weigh no more than `room`, or else one row, and their weight.
    fn rows_that_fit(&mut self, mut rows: usize, room: usize) -> Result<(usize, usize)> {
        let (sections, layouts) = self.input.current();
        loop {
            let mut reader = ColumnReader { sections, layouts: &mut layouts.to_vec(), scratch: &mut self.scratch };
            let mut weight = rows * ROW_WEIGHT;
            for shape in &self.shapes.columns {
                weight += reader.weigh(shape, rows)?;
            }
            if weight <= room || rows == 1 {
                return Ok((rows, weight));
            }
            rows = ((rows as u64 * room as u64 / weight as u64) as usize).clamp(1, rows - rows.div_ceil(8));
        }
    }

    /// Makes a batch of as many decoded rows as the schema's dictionaries can take.
    fn next_output(&mut self) -> Result<RecordBatch, ArrowError> {
        let Decoded { columns, rows, next, mut step } = self.overflow.take().expect("the caller has decoded rows");
        loop {
            let count = step.min(rows - next);
            // A slice of a list would keep all of its items, so the rows are copied.
            let part = if count == rows {
                columns.clone()
            } else {
                take_arrays(&columns, &UInt32Array::from_iter_values(next as u32..(next + count) as u32), None)?
            };
            let encoded = part.into_iter().zip(self.schema.fields()).map(|(column, field)| match field.data_type() {
                target if target == column.data_type() => Ok(column),
                target => dictionaries::encode(column.to_data(), target).map(make_array),
            });
            match encoded.collect() {
                Err(ArrowError::DictionaryKeyOverflowError) if count > 1 => step = count / 2,
                encoded => {
                    if next + count < rows {
                        self.overflow = Some(Decoded { columns, rows, next: next + count, step });
                    }
                    let options = RecordBatchOptions::new().with_row_count(Some(count));
                    return RecordBatch::try_new_with_options(self.schema.clone(), encoded?, &options);
                }
            }
        }
    }
}
