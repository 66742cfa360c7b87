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
mod crossover;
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
