//! Spark's functions of arrays, on Arrow's `List`.
//!
//! A kernel goes through the offsets to find the items of its result, and then takes them all at once, so items may have
//! any type. Two items are equal if they are so in Spark's order: all NaNs are, and -0.0 and 0.0. A row is null where an
//! operand is, unless the kernel says otherwise.
//!
//! Where lists come as a [`Datum`](arrow_array::Datum), they may be a scalar or a dictionary with `Int32` keys. Their
//! items are then not repeated for each row.
//!
//! ```
//! use farro_kernels::arrow::array::{BooleanArray, Int32Array, ListArray, cast::AsArray, types::Int32Type};
//! use farro_kernels::spark::list;
//!
//! let of = |items: &[i32]| ListArray::from_iter_primitive::<Int32Type, _, _>([Some(items.iter().copied().map(Some))]);
//! assert_eq!(list::distinct(&of(&[3, 1, 3]))?.as_list(), &of(&[3, 1]));
//! assert_eq!(list::contains(&of(&[3, 1]), &Int32Array::new_scalar(1))?, BooleanArray::from(vec![true]));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod access;
mod combine;
pub mod datafusion;
mod explode;
mod generate;
mod lambda;
pub(super) mod operand;
mod order;
pub(super) mod picks;
pub(super) mod search;
mod set;

pub use self::access::{element_at, field, get, reverse, size, slice};
pub use self::combine::{concat, flatten, join, zip};
pub use self::explode::{Exploded, Exploder};
pub use self::generate::{MAX_BATCH_ITEMS, insert, month_sequence, repeat, sequence};
pub use self::lambda::{Items, fold};
pub use self::order::{Zeros, max, min, sort};
pub use self::search::{contains, position, remove};
pub use self::set::{distinct, except, intersect, overlap, union};
