//! Spark's functions of strings, where [`text`](crate::text) does not have them already.
//!
//! Most take one row, and [`map`](crate::map) applies them to a column. Those that take arrays take views. A string need
//! not be UTF-8: some functions go by its bytes as [`Text`](crate::text::Text) does, and those that say so
//! [decode](super::utf8) it first.
//!
//! ```
//! use farro_kernels::spark::string;
//!
//! assert_eq!(string::substring_index("www.apache.org".into(), b".", -2)?, 4..14);
//! assert_eq!(string::levenshtein("kitten".into(), "sitting".into()), 3);
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod case;
mod characters;
mod distance;
mod edit;
mod format;
mod join;
mod search;

pub use self::case::{Mapping, undecided_case};
pub use self::characters::{Masks, ascii, chr, luhn_check, mask, mask_code_points, soundex, translate};
pub use self::distance::{levenshtein, levenshtein_within};
pub use self::edit::{char_check, overlay, overlay_saturating, quote, substring, varchar_check};
pub use self::format::Format;
pub use self::join::concat_ws;
pub use self::search::{find_in_set, locate, split_part, substring_index, trim};
