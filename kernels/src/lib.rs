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

#[cfg(not(any(feature = "arrow-58", feature = "arrow-59", feature = "arrow-60")))]
compile_error!("farro-kernels needs one of the features arrow-58, arrow-59 and arrow-60");

/// Gives an earlier version's crates the names that the newest one's have.
macro_rules! rename {
    ($condition:meta; $($versioned:ident as $name:ident),*) => {$(
        #[cfg($condition)]
        extern crate $versioned as $name;
    )*};
}

rename!(all(feature = "arrow-58", not(any(feature = "arrow-59", feature = "arrow-60"))); arrow_arith_58 as arrow_arith, arrow_array_58 as arrow_array, arrow_buffer_58 as arrow_buffer, arrow_cast_58 as arrow_cast, arrow_data_58 as arrow_data, arrow_ord_58 as arrow_ord, arrow_row_58 as arrow_row, arrow_schema_58 as arrow_schema, arrow_select_58 as arrow_select, arrow_string_58 as arrow_string);
rename!(all(feature = "arrow-59", not(feature = "arrow-60")); arrow_arith_59 as arrow_arith, arrow_array_59 as arrow_array, arrow_buffer_59 as arrow_buffer, arrow_cast_59 as arrow_cast, arrow_data_59 as arrow_data, arrow_ord_59 as arrow_ord, arrow_row_59 as arrow_row, arrow_schema_59 as arrow_schema, arrow_select_59 as arrow_select, arrow_string_59 as arrow_string);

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
