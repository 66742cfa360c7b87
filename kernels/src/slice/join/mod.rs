//! The steps of a hash join once its keys have ids: listing the pairs of rows, and flagging the rows that matched.

mod chains;
mod flags;
mod pairs;

pub use chains::{Chains, Cursor};
pub use flags::{flag_found, flag_rows, flag_shared_rows, has_repeats, test_flags, with_unmatched};
