//! Runs Substrait plans on farro's kernels and shuffle.
//!
//! Load a [`Plan`], say where its [`Tables`] are, and give both to a [`Runner`]. The [`Query`] that it returns is an
//! iterator of Arrow batches.
//!
//! ```
//! use farro_kernels::arrow::array::record_batch;
//! use farro_plan::{Plan, Runner, Tables};
//!
//! let plan = Plan::load(br#"{"relations": [{"root": {"names": ["n"], "input": {"fetch": {
//!     "count": 2,
//!     "input": {"read": {
//!         "namedTable": {"names": ["numbers"]},
//!         "baseSchema": {"names": ["n"], "struct": {"types": [{"i32": {"nullability": "NULLABILITY_NULLABLE"}}]}}
//!     }}
//! }}}}]}"#)?;
//! let numbers = record_batch!(("n", Int32, [7, 8, 9]))?;
//! let tables = Tables::new().with_batches("numbers", numbers.schema(), vec![numbers.clone()]);
//!
//! let query = Runner::new().with_memory_limit(64 << 20).run(&plan, &tables)?;
//! let monitor = query.monitor();
//! assert_eq!(query.collect::<Result<Vec<_>, _>>()?, [numbers.slice(0, 2)]);
//! println!("{}", monitor.metrics());
//! # Ok::<(), farro_plan::Error>(())
//! ```

#![deny(missing_docs, missing_debug_implementations, clippy::exhaustive_enums, clippy::exhaustive_structs)]

mod batch;
mod error;
mod exec;
mod io;
mod operator;
mod plan;
mod rel;
mod rewrite;
mod runner;
mod substrait;

pub use error::{BoxError, Error, Refusal, Result, SeveralMatches};
pub use exec::Metrics;
pub use farro_expr::function::{Functions, Jvm, ScalarFunction};
pub use farro_kernels::arrow;
pub use farro_shuffle::{Budget, Pool, StreamWrapper};
pub use io::{
    BatchSource, Batches, ChecksumMismatch, DeferredSplit, DeletedKeys, FileReader, FileWriter, HostFile, LocalFile,
    ParquetSplit, ParquetWriter, Prefetch, Quirks, Recovery, Split, Tables,
};
pub use operator::join::SharedTable;
/// The version of the crate that [`ParquetWriter`] takes its file from.
pub use parquet;
pub use plan::{Plan, supports};
pub use rel::FileFormat;
pub use runner::{Monitor, Progress, Query, Runner};

/// Cuts a batch into slices of at most 8,192 rows and 16 MiB, unless one row is larger, without a copy. A value that
/// rows share, through a dictionary or views, counts once for each, as it does for a host that converts them to rows.
///
/// ```
/// let batch = farro_plan::arrow::array::record_batch!(("n", Int32, [7, 8, 9]))?;
/// assert!(farro_plan::split_batch(batch.clone()).eq([batch]));
/// # Ok::<(), farro_plan::Error>(())
/// ```
pub fn split_batch(batch: arrow::array::RecordBatch) -> impl Iterator<Item = arrow::array::RecordBatch> + Send {
    batch::slices(batch)
}

/// Runs the example in the project's README.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
