//! Functions of strings, over bytes. They serve UTF-8 and Spark's strings, which need not be UTF-8, alike.
//!
//! Each takes one row, and reads it 16 bytes at a time. [`map`](crate::map) applies it to a column. A function whose
//! result is a part of its input returns that range of bytes, and the others append to a [`TextWriter`].
//!
//! ```
//! use farro_kernels::text::{self, Text};
//!
//! let grain = Text::from("épeautre");
//! assert_eq!((grain.count(), text::position(grain, b"au")), (8, 4));
//! ```

mod case;
mod characters;
mod column;
mod edit;
mod like;
mod substring;
mod writer;

pub use self::case::{Letters, fold_case, initcap, lower, title, title_of, upper};
pub(crate) use self::characters::{CHUNK, chunk_at, continues};
pub use self::characters::{Encoding, Text};
pub use self::column::TextColumn;
pub use self::edit::{hex, pad, replace, reverse};
pub use self::like::{Pattern, Shape};
pub use self::substring::{Side, count_matches, left, position, right, split_part, substring, trim};
pub use self::writer::TextWriter;
