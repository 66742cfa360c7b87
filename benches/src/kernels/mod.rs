//! The kernels' cases.

pub mod compat;
pub mod hash;
pub mod pack;
#[cfg(feature = "parquet")]
pub mod parquet;
pub mod partition;
pub mod sort;
pub mod strings;
pub mod tables;

/// The rows in a batch of the standard groups.
pub const ROWS: usize = 8192;

/// The rows in the extra cases that do not fit the cache.
pub const LARGE_ROWS: usize = 1 << 22;
