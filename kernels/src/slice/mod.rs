//! Kernels that read borrowed slices and write into the caller's buffer, with no threads or I/O. Only the tables,
//! the sets and the sorts allocate.
//!
//! After an error the output holds any values of its type, unless the kernel promises more.

pub mod aggregate;
pub mod arithmetic;
pub mod calendar;
pub(crate) mod canonical;
pub mod cast;
pub mod clock;
pub mod compare;
pub mod concat;
mod cycles;
pub mod filter;
pub mod hash;
pub mod interleave;
pub mod join;
pub mod logic;
pub(crate) mod lookup;
pub mod pack;
pub mod parquet;
pub mod partition;
pub mod random;
pub mod round;
pub(crate) mod runs;
pub mod set;
pub mod sort;
pub mod table;
pub mod take;
pub mod text;
pub(crate) mod views;
mod width;
pub mod window;
pub mod zip;

pub use crate::bitmap::Bitmap;
pub use crate::decimal::DecimalType;
pub use crate::formula::{Checks, Mode, Operand};
pub use crate::number::{Integer, Number};
pub use crate::strings::Strings;
