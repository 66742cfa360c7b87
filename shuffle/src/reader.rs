//! The decoder, fed from a `Read`.

use std::fmt;
use std::io::Read;

use farro_kernels::arrow::array::{RecordBatch, RecordBatchReader};
use farro_kernels::arrow::schema::{ArrowError, SchemaRef};

use crate::{Decoder, MAX_BLOCK_BYTES, Result};

/// The sizes of a reader's batches, and what it accepts as input.
#[derive(Clone, Debug)]
pub struct ReadOptions {
    pub(crate) batch_rows: usize,
    pub(crate) batch_bytes: usize,
    pub(crate) max_block_bytes: usize,
    pub(crate) expected_length: Option<u64>,
    pub(crate) start_offset: u64,
}

impl Default for ReadOptions {
    fn default() -> Self {
        Self {
            batch_rows: 8192,
            batch_bytes: 64 << 20,
            max_block_bytes: MAX_BLOCK_BYTES,
            expected_length: None,
            start_offset: 0,
        }
    }
}

impl ReadOptions {
    /// The rows in a full batch, at least one. The default is 8,192.
    pub fn with_batch_rows(self, rows: usize) -> Self {
        Self { batch_rows: rows.max(1), ..self }
    }

    /// The most bytes that the values of a batch take, unless it is a single row. The default is 64 MiB, and the
    /// greatest is [`MAX_BLOCK_BYTES`].
    pub fn with_batch_bytes(self, bytes: usize) -> Self {
        Self { batch_bytes: bytes.min(MAX_BLOCK_BYTES), ..self }
    }

    /// Refuses a block that would decode to more than this, before anything is allocated for it. The default, and
    /// the greatest, is [`MAX_BLOCK_BYTES`]. As a rule a block decodes to about 4 MiB or less, or is a single row.
    pub fn with_max_block_bytes(self, bytes: usize) -> Self {
        Self { max_block_bytes: bytes.min(MAX_BLOCK_BYTES), ..self }
    }

    /// The length of the input. Without it, a cut that falls between two blocks cannot be seen.
    pub fn with_expected_length(self, bytes: u64) -> Self {
        Self { expected_length: Some(bytes), ..self }
    }

    /// Where the input starts in a larger file, so that errors give their offsets in that file.
    pub fn with_start_offset(self, offset: u64) -> Self {
        Self { start_offset: offset.min(i64::MAX as u64), ..self }
    }
}

/// An iterator over the batches in any concatenation of blocks: a [`Decoder`] that pulls its own input.
///
/// It buffers, so the source need not. It ends after its first error.
///
/// ```
/// # use farro_shuffle::arrow::array::record_batch;
/// # use farro_shuffle::{MemorySink, Partitioning, WriteOptions, Writer};
/// # let batch = record_batch!(("id", Int64, [1, 2, 1]))?;
/// # let mut writer = Writer::new(batch.schema(), Partitioning::single(), MemorySink::new(), WriteOptions::default())?;
/// # writer.push(&batch)?;
/// # let (output, _) = writer.finish()?;
/// use farro_shuffle::{ReadOptions, Reader};
///
/// let options = ReadOptions::default().with_batch_rows(2).with_expected_length(output.len(0..1)?);
/// let batches = Reader::new(output.read(0..1)?, batch.schema(), options)?.collect::<Result<Vec<_>, _>>()?;
/// assert_eq!(batches, [batch.slice(0, 2), batch.slice(2, 1)]);
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
pub struct Reader<R> {
    source: R,
    decoder: Decoder,
    done: bool,
}

impl<R> fmt::Debug for Reader<R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Reader").field("decoder", &self.decoder).finish_non_exhaustive()
    }
}

impl<R: Read> Reader<R> {
    /// A reader of blocks that were written with the logical types of `schema`, which picks the batches' layout.
    pub fn new(source: R, schema: SchemaRef, options: ReadOptions) -> Result<Self> {
        Ok(Self { source, decoder: Decoder::new(schema, options)?, done: false })
    }

    /// The schema of the batches.
    pub fn schema(&self) -> &SchemaRef {
        self.decoder.schema()
    }

    /// The same reader as arrow-rs's [`RecordBatchReader`], whose errors are [`ArrowError`]s.
    ///
    /// ```
    /// # use farro_shuffle::arrow::array::{RecordBatchReader, record_batch};
    /// # use farro_shuffle::{ReadOptions, Reader};
    /// # let (blocks, schema) = (std::io::empty(), record_batch!(("id", Int64, [1]))?.schema());
    /// let reader = Reader::new(blocks, schema.clone(), ReadOptions::default())?;
    /// let reader: Box<dyn RecordBatchReader + Send> = Box::new(reader.into_arrow());
    /// assert_eq!(reader.schema(), schema);
    /// # Ok::<(), farro_shuffle::Error>(())
    /// ```
    pub fn into_arrow(self) -> ArrowReader<R> {
        ArrowReader(self)
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = Result<RecordBatch>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.done {
            return None;
        }
        let next = self.decoder.next_batch_from(&mut self.source).transpose();
        self.done = !matches!(next, Some(Ok(_)));
        next
    }
}

/// A [`Reader`] as a [`RecordBatchReader`], from [`Reader::into_arrow`].
pub struct ArrowReader<R>(Reader<R>);

impl<R> fmt::Debug for ArrowReader<R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("ArrowReader").field(&self.0).finish()
    }
}

impl<R: Read> Iterator for ArrowReader<R> {
    type Item = Result<RecordBatch, ArrowError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.next().map(|batch| Ok(batch?))
    }
}

impl<R: Read> RecordBatchReader for ArrowReader<R> {
    fn schema(&self) -> SchemaRef {
        self.0.schema().clone()
    }
}
