//! Operators: each pulls batches from its input, on its caller's thread, and calls kernels.
//!
//! An operator knows nothing of threads or stages. What several of them share, such as a join's table, is built
//! beforehand by whoever drives them.

pub(crate) mod aggregate;
mod coalesce;
pub(crate) mod exchange;
pub(crate) mod explode;
pub(crate) mod join;
pub(crate) mod rowwise;
pub(crate) mod sort;
pub(crate) mod window;
