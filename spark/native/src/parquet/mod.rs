//! Parquet files, as Spark reads and writes them.

mod exact;
mod files;
mod local;
mod widening;
mod write;
