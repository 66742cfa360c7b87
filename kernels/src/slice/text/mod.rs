//! Kernels on columns of strings, in any of Arrow's layouts.
//!
//! They work on 64 rows at a time. One sweep over the bytes of those rows rules most of them out, such as the ones that
//! are ASCII or lack a searched part. The others are read in rounds, a vector of each at a time, so that no branch
//! depends on one string's length.
//!
//! Nulls are the caller's: every row is computed. A string of about 2 GiB or more is an
//! [`Error::TooLong`](crate::Error::TooLong). [`map`](crate::map) has these kernels for arrays.
//!
//! ```
//! use farro_kernels::slice::Strings;
//! use farro_kernels::slice::text::{Encoding, char_length};
//!
//! let (grains, mut out) = (Strings::new(&[0, 3, 12], "oatépeautre".as_bytes())?, [0; 2]);
//! char_length(grains, Encoding::Utf8, &mut out)?;
//! assert_eq!(out, [3, 8]);
//! # Ok::<(), farro_kernels::Error>(())
//! ```

pub(crate) mod case;
pub(crate) mod equal;
mod find;
pub(crate) mod length;
pub(crate) mod like;
pub(crate) mod pack;
pub(crate) mod parse;
pub(crate) mod parts;
mod piece;
pub(crate) mod print;
pub(crate) mod search;
pub(crate) mod spans;
mod sweep;
pub(crate) mod utf8;
pub(crate) mod views;

pub use self::case::{Case, change_case};
pub use self::length::{byte_length, char_length};
pub use self::like::{Folding, like};
pub use self::parse::{parse_dates, parse_decimals, parse_floats, parse_integers};
pub use self::parts::{Part, parts};
pub use self::print::{MAX_PRINTED, print_dates, print_decimals};
pub use self::search::position;
pub use self::utf8::validate_utf8;
pub use crate::text::Encoding;
