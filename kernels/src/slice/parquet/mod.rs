//! Parquet's encodings, over the bytes of a page that has been decompressed. Those bytes are untrusted: a page that is
//! damaged or cut short gives [`Error::Malformed`](crate::Error::Malformed).
//!
//! The kernels that append to a `Vec` write into its spare capacity, which need not be zeroed first. They allocate only
//! if that is too small.

mod delta;
mod delta_strings;
mod int96;
mod levels;
mod plain;
mod rle;
mod split;
mod varint;

pub use self::delta::{DeltaDecoder, delta_max};
pub use self::delta_strings::DeltaStringDecoder;
pub use self::int96::{Int96, int96_fit_nanoseconds, to_int96};
pub use self::levels::{definition_levels, value_positions};
pub use self::plain::{DecimalStorage, Rows, longest_byte_array, plain_decimals, plain_values, plain_views};
pub use self::rle::RleDecoder;
pub use self::split::byte_stream_split;
pub use self::varint::{read_varint, read_zigzag};

/// The first 16 bytes as a little-endian number, with zeros for any that are past the end.
#[inline(always)]
fn first_16(bytes: &[u8]) -> u128 {
    bytes.first_chunk().map_or_else(|| padded(bytes), |first| u128::from_le_bytes(*first))
}

/// The same for 8.
#[inline(always)]
fn first_8(bytes: &[u8]) -> u64 {
    bytes.first_chunk().map_or_else(|| padded(bytes) as u64, |first| u64::from_le_bytes(*first))
}

/// Inlined, or as an array, it makes the compiler load the whole words a byte at a time too.
#[cold]
#[inline(never)]
fn padded(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |word, &byte| word << 8 | u128::from(byte))
}

/// Value `index` of those that are bit-packed in `bytes`. A width over 32 gives the low 32 bits.
#[inline(always)]
fn extract(bytes: &[u8], width: usize, index: usize) -> u32 {
    let word = first_8(&bytes[index * width / 8..]);
    (word >> (index * width % 8) & ((1 << width.min(32)) - 1)) as u32
}
