//! The steps of light columnar encodings, and their reverses. Most work on *codes*: 32-bit numbers that stand for
//! values, with 0 for a null.
//!
//! | Step | To encode | To decode |
//! |---|---|---|
//! | Bit-packing, in the layout of Parquet's bit-packed runs | [`pack`] | [`unpack`] |
//! | Frame of reference | [`extent`](extent()), [`wide_extent`], [`narrow`](narrow()) | [`widen`] |
//! | Deltas | [`differences`], [`wide_differences`] | [`prefix_sum`], [`wide_prefix_sum`] |
//! | Codes in one or two bytes | [`gather`] | [`rebase`] |
//! | Leaving out nulls | [`compact`] | [`expand`], [`expand_wide`] |
//! | Text in four bits a byte | [`split_nibbles`] | [`join_nibbles`] |
//! | Hexadecimal text, such as UUIDs | [`pack_hex`] | [`unpack_hex`] |
//! | Text by a table of its substrings | [`encode_symbols`] | [`decode_symbols`] |
//! | Floats that are decimals | [`floats_to_integers`] | [`integers_to_floats`] |
//! | Multiples of a power of ten | [`strip_zeros`] | [`append_zeros`] |
//! | Rows of words, as in Spark's `UnsafeRow` | [`flag_nulls`], [`columns_to_rows`] | [`rows_to_columns`], [`unflagged`] |
//!
//! These kernels are made for short runs as much as for long ones, so they take a `len` apart from their slices.
//! A slice may be longer than `len`: the kernel then finishes with a whole vector step in place of a scalar tail.
//! It may read what follows an input, without effect on the result, and may overwrite what follows an output.
//! [`SLACK`] more values are always enough for that, and slices of the exact length work too.
//!
//! ```
//! use farro_kernels::slice::pack;
//!
//! let values = [1000, 1007, 1003];
//! let (least, width) = (1000, pack::width(7));
//! let mut bytes = vec![0; pack::packed_len(values.len(), width)];
//! pack::pack(&values, 3, width, least, &mut bytes)?;
//! assert_eq!(bytes, [0b11_111_000, 0b0]);
//!
//! let mut back = [0; 3];
//! pack::unpack(&bytes, 3, width, least, &mut back)?;
//! assert_eq!(back, values);
//! # Ok::<(), farro_kernels::Error>(())
//! ```

mod bits;
mod codes;
mod extent;
mod floats;
mod hex;
mod multiples;
mod narrow;
mod nibbles;
mod nulls;
mod steps;
mod symbols;
mod transpose;

pub(crate) use bits::Unpack;
pub use bits::{pack, packed_len, unpack, width};
pub use codes::{Code, gather, rebase};
pub use extent::{Extent, extent, wide_extent};
pub use floats::{Float, FloatScale, floats_to_integers, integers_to_floats};
pub use hex::{HexPattern, pack_hex, unpack_hex};
pub use multiples::{MAX_ZEROS, append_zeros, strip_zeros};
pub use narrow::{Integer, narrow, widen};
pub use nibbles::{Alphabet, Symbols, join_nibbles, split_nibbles};
pub use nulls::{compact, expand, expand_wide};
pub use steps::{differences, prefix_sum, wide_differences, wide_prefix_sum};
pub use symbols::{Sequences, SymbolCursor, SymbolEncoder, SymbolTable, decode_symbols, encode_symbols};
pub use transpose::{columns_to_rows, flag_nulls, rows_to_columns, unflagged};

use crate::simd::{Simd, Vector};

/// The 32-bit values past the end of a slice that let any kernel here do without a scalar tail. A later release
/// may raise it.
pub const SLACK: usize = 128;

type Words<S> = Vector<S, u32>;

/// The number of vector steps of `step` values to take towards `len`, when the shortest slice has `room` values.
#[inline(always)]
fn steps(len: usize, room: usize, step: usize) -> usize {
    rounded(len).div_ceil(step).min(room / step)
}

/// How far a vector loop goes if there is room. Short runs of like lengths then take the same number of steps, and
/// the loop's end is predicted.
#[inline(always)]
fn rounded(len: usize) -> usize {
    len.next_multiple_of(32)
}

/// 0, 1, 2 and so on.
#[inline(always)]
fn lane_numbers<S: Simd>(simd: S) -> Words<S> {
    Words::load(simd, &[0u32, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// One register of the low `bytes` bytes of each lane of `word(0)`, `word(1)` and so on.
#[inline(always)]
fn truncate<S: Simd>(bytes: usize, mut word: impl FnMut(usize) -> Words<S>) -> Words<S> {
    if bytes == 4 {
        return word(0);
    }
    let low = word(0).cast::<u16>().deinterleave(word(1).cast()).0;
    if bytes == 2 {
        return low.cast();
    }
    let high = word(2).cast::<u16>().deinterleave(word(3).cast()).0;
    low.cast::<u8>().deinterleave(high.cast()).0.cast()
}
