//! Typed expressions over Arrow batches, and the functions that they call.

pub mod aggregate;
pub mod array;
mod error;
mod expr;
pub mod function;
pub mod signature;
pub mod types;

pub use farro_kernels::arrow;

pub use self::error::{BoxError, Error, Result};
pub use self::expr::*;
