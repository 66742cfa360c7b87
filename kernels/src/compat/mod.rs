//! Kernels with arrow-rs's signatures, results and errors: change the import to use them.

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

use crate::Error;

/// With fewer rows, a loop that the compiler vectorizes for arrow-rs is done before a wider one has made up for its start.
const SHORT: usize = 384;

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
