//! Kernels with arrow-rs's signatures, results and errors: change the import to use them.
//!
//! This module stands for all of `arrow::compute`. It has that one's flat names, and its [`kernels`].
//!
//! ```
//! use farro_kernels::arrow::array::{Int32Array, cast::AsArray, types::Int32Type};
//! use farro_kernels::compat as compute; // use arrow::compute;
//!
//! let values = Int32Array::from(vec![7, 8, 9]);
//! let kept = compute::filter(&values, &compute::kernels::cmp::gt(&values, &Int32Array::new_scalar(7))?)?;
//! assert_eq!(compute::sum::<Int32Type>(kept.as_primitive()), Some(17));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

pub mod aggregate;
mod assemble;
pub mod boolean;
mod builder;
pub mod cast;
pub mod cmp;
pub mod coalesce;
pub mod concat;
pub mod filter;
pub mod interleave;
pub mod kernels;
pub mod length;
pub mod like;
mod mask;
pub mod nullif;
pub mod numeric;
mod selection;
pub mod sort;
pub mod substring;
pub mod take;
pub mod temporal;
pub mod zip;
mod zone;

use arrow_schema::ArrowError;

#[doc(no_inline)]
pub use self::kernels::{
    aggregate::*, arithmetic::*, arity::*, boolean::*, cast::*, coalesce::*, comparison::*, concat::*, filter::*,
    interleave::*, nullif::*, partition::*, rank::*, regexp::*, sort::*, take::*, temporal::*, union_extract::*,
    window::*,
};
use crate::Error;

/// Whether arrow-rs is at version 60. Earlier ones round some casts otherwise, and check sums a row at a time.
const NEWEST: bool = cfg!(feature = "arrow-60");

/// Whether this build lets the compiler vectorize arrow-rs's loops as widely as any of ours.
const WIDEST: bool = cfg!(target_feature = "avx512bw");

/// With fewer rows, a loop that the compiler vectorizes for arrow-rs is done before a wider one has made up for its start.
const SHORT: usize = if WIDEST { usize::MAX } else { 384 };

/// With fewer rows, so is a loop of arrow-rs's that takes a cycle or two for each.
const TINY: usize = 128;

/// Our result if there is one. A type without a kernel goes to arrow-rs, and so does input that fails, which gives
/// the error in arrow-rs's own words.
#[inline(always)]
fn or_arrow<T>(ours: Result<Option<T>, Error>, arrow: impl FnOnce() -> Result<T, ArrowError>) -> Result<T, ArrowError> {
    match ours {
        Ok(Some(result)) => Ok(result),
        Err(level @ (Error::UnknownLevel(_) | Error::UnavailableLevel(_))) => Err(level.into()),
        _ => arrow(),
    }
}
