//! Explicit-SIMD columnar kernels, in three modules over the same vector loops:
//!
//! - [`compat`] takes Arrow arrays, with arrow-rs's signatures, results and errors.
//! - [`spark`] takes Arrow arrays, and gives Apache Spark's results bit for bit.
//! - [`slice`](mod@slice) takes borrowed slices and bitmaps, and writes into the caller's buffer.
//!
//! [`map`] applies a function of one row to a column, such as those of strings in [`text`].
//!
//! One build runs on any x86-64 or aarch64 CPU, and picks its [`Level`] when it first runs.
//!
//! The traits name sets of types, for use as bounds. They are sealed, and their supertraits' items are no part of the API.
#![deny(missing_docs, missing_debug_implementations, clippy::exhaustive_enums, clippy::exhaustive_structs)]

#[cfg(target_endian = "big")]
compile_error!("farro-kernels reads bitmaps, views and decimals as little-endian words");

pub mod arrow;
mod bitmap;
pub mod compat;
mod datum;
mod decimal;
mod error;
mod formula;
mod level;
pub mod map;
mod masks;
mod number;
mod predicate;
mod simd;
pub mod slice;
pub mod spark;
mod strings;
pub mod text;
mod writer;

/// The bound of the kernels that move values of any type.
pub use bytemuck::Pod;
pub use error::{Error, Failure, Result};
pub use level::Level;
