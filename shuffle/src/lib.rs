//! A columnar shuffle for Arrow batches, with bounded memory and Spark's placement and file layout.
//!
//! A [`Writer`] splits batches by a [`Partitioning`], encodes each partition's rows into checksummed blocks, and
//! hands those to a [`PartitionSink`]. A [`Reader`], or its core the [`Decoder`], turns any concatenation of blocks
//! back into full batches, and so does `AsyncReader` under the feature `async`. A [`RowConverter`] goes
//! between columns and Spark's `UnsafeRow`.
//!
//! ```
//! use std::sync::Arc;
//!
//! use farro_shuffle::arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
//! use farro_shuffle::{MemorySink, Partitioning, ReadOptions, Reader, WriteOptions, Writer};
//!
//! let batch = RecordBatch::try_from_iter([
//!     ("id", Arc::new(Int64Array::from(vec![1, 2, 1])) as ArrayRef),
//!     ("name", Arc::new(StringArray::from(vec!["a", "b", "c"]))),
//! ])?;
//!
//! let options = WriteOptions::default().with_memory_limit(64 << 20);
//! let mut writer = Writer::new(batch.schema(), Partitioning::hash(vec![0], 200), MemorySink::new(), options)?;
//! writer.push(&batch)?;
//! let (output, summary) = writer.finish()?;
//! assert_eq!(summary.partition_rows[69], 2); // Spark sends the long 1 to partition 69 of 200.
//!
//! let mut reader = Reader::new(output.read(69..70)?, batch.schema(), ReadOptions::default())?;
//! assert_eq!(**reader.next().unwrap()?.column(1), StringArray::from(vec!["a", "c"]));
//! # Ok::<(), farro_shuffle::Error>(())
//! ```
#![deny(missing_docs, missing_debug_implementations, clippy::exhaustive_enums, clippy::exhaustive_structs)]

#[cfg(not(all(target_endian = "little", target_pointer_width = "64")))]
compile_error!("farro-shuffle needs a 64-bit, little-endian target");

#[cfg(feature = "async")]
mod async_reader;
mod bits;
mod budget;
mod cache;
mod decode;
mod dictionaries;
mod encode;
mod error;
mod format;
mod inspect;
mod padded;
mod partition;
mod reader;
mod schema;
mod shape;
mod sink;
mod spill;
mod stage;
mod stream;
mod strings;
mod unsafe_row;
mod writer;

#[cfg(feature = "async")]
pub use async_reader::AsyncReader;
pub use budget::{Budget, Pool};
pub use decode::Decoder;
pub use error::{Damage, Error, Result};
pub use farro_kernels::arrow;
pub use format::{Codec, FORMAT_VERSION, MAX_BLOCK_BYTES};
pub use inspect::{ColumnStatistics, Statistics};
pub use partition::{MAX_PARTITIONS, Partitioning, RangeSampler};
pub use reader::{ArrowReader, ReadOptions, Reader};
pub use schema::{decode_schema, encode_schema};
pub use shape::MAX_NESTING;
pub use sink::{
    Checksum, CommittedFiles, FileSink, MapFiles, MapOutput, MapRead, MemorySink, OverflowFile, PartitionSink,
    PendingFile, PushSink,
};
pub use spill::{SpillFile, SpillStore};
pub use stream::StreamWrapper;
pub use unsafe_row::RowConverter;
pub use writer::{PhaseTimes, SpillHandle, Summary, WriteOptions, Writer};
