//! The `PLAIN` encoding, which is that of dictionary pages too.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::first_16;
use crate::bitmap::BLOCK;
use crate::simd::{Kernel, Simd, dispatch};
use crate::writer::{Writer, append};
use crate::{Error, Result};

const CUT_SHORT: &str = "a page ends in the middle of its values";

/// Which of a page's values to decode.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Rows<'a> {
    /// These, in order.
    Range(Range<usize>),
    /// Those at these indices, such as a dictionary's codes.
    Indices(&'a [u32]),
}

/// The physical type of a decimal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DecimalStorage {
    /// `INT32`.
    Int32,
    /// `INT64`.
    Int64,
    /// `FIXED_LEN_BYTE_ARRAY` of 1 to 16 bytes, which is big-endian.
    Bytes(usize),
}

impl DecimalStorage {
    /// The bytes of one value.
    pub fn width(self) -> usize {
        match self {
            Self::Int32 => 4,
            Self::Int64 => 8,
            Self::Bytes(width) => width,
        }
    }
}

/// Appends numbers that are stored as they are in memory. The page may have any alignment.
///
/// ```
/// use farro_kernels::slice::parquet::{Rows, plain_values};
///
/// let mut out = Vec::<i32>::new();
/// plain_values(&[7, 0, 0, 0, 8, 0, 0, 0], Rows::Indices(&[1, 1, 0]), &mut out)?;
/// assert_eq!(out, [8, 8, 7]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn plain_values<T: Pod>(page: &[u8], rows: Rows<'_>, out: &mut Vec<T>) -> Result<()> {
    decode(page, LittleEndian::<T>(PhantomData), rows, out)
}

/// Appends the unscaled values of decimals.
///
/// ```
/// use farro_kernels::slice::parquet::{DecimalStorage, Rows, plain_decimals};
///
/// let mut out = Vec::new();
/// plain_decimals(&[1, 0, 0xFF, 0xFE], DecimalStorage::Bytes(2), Rows::Range(0..2), &mut out)?;
/// assert_eq!(out, [256, -2]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn plain_decimals(page: &[u8], storage: DecimalStorage, rows: Rows<'_>, out: &mut Vec<i128>) -> Result<()> {
    match storage {
        DecimalStorage::Int32 => decode(page, LittleEndian::<i32>(PhantomData), rows, out),
        DecimalStorage::Int64 => decode(page, LittleEndian::<i64>(PhantomData), rows, out),
        DecimalStorage::Bytes(width @ 1..=16) => decode(page, BigEndian(width), rows, out),
        DecimalStorage::Bytes(width) => {
            Err(Error::InvalidArgument { name: "the width", value: width as i128, allowed: "1 to 16" })
        }
    }
}

/// How values of a fixed width are stored. The rows that are asked for lie in the page.
trait Stored<T>: Copy {
    fn width(self) -> usize;

    /// The value that has exactly these bytes.
    fn value(self, bytes: &[u8]) -> T;

    fn extend(self, page: &[u8], rows: Rows<'_>, out: &mut Writer<'_, T>);
}

/// As an `S`, which converts to the result.
#[derive(Clone, Copy)]
struct LittleEndian<S>(PhantomData<S>);

/// An `S` at any address.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Unaligned<S>(S);

impl<S: Pod + Into<T>, T: Pod> Stored<T> for LittleEndian<S> {
    fn width(self) -> usize {
        const { assert!(size_of::<S>() > 0) };
        size_of::<S>()
    }

    fn value(self, bytes: &[u8]) -> T {
        bytemuck::pod_read_unaligned::<S>(bytes).into()
    }

    /// The compiler vectorizes a range at each level's width. A gather is slower than plain loads.
    #[inline(always)]
    fn extend(self, page: &[u8], rows: Rows<'_>, out: &mut Writer<'_, T>) {
        let values: &[Unaligned<S>] = bytemuck::cast_slice(&page[..page.len() - page.len() % size_of::<S>()]);
        match rows {
            Rows::Range(rows) => out.extend(values[rows].iter().map(|&Unaligned(value)| value.into())),
            Rows::Indices(rows) => out.extend(rows.iter().map(|&row| { values[row as usize].0 }.into())),
        }
    }
}

/// In this many bytes.
#[derive(Clone, Copy)]
struct BigEndian(usize);

impl Stored<i128> for BigEndian {
    fn width(self) -> usize {
        self.0
    }

    fn value(self, bytes: &[u8]) -> i128 {
        bytes[1..].iter().fold((bytes[0] as i8).into(), |value, &byte| value << 8 | i128::from(byte))
    }

    /// Loads 16 bytes whatever the width, and shifts out those of the next values.
    #[inline(always)]
    fn extend(self, page: &[u8], rows: Rows<'_>, out: &mut Writer<'_, i128>) {
        let value = |row: usize| (first_16(&page[row * self.0..]).swap_bytes() as i128) >> (128 - 8 * self.0);
        match rows {
            Rows::Range(rows) => out.extend(rows.map(value)),
            Rows::Indices(rows) => out.extend(rows.iter().map(|&row| value(row as usize))),
        }
    }
}

fn decode<T: Pod>(page: &[u8], stored: impl Stored<T>, rows: Rows<'_>, out: &mut Vec<T>) -> Result<()> {
    let (len, end) = match rows {
        Rows::Range(ref rows) if rows.is_empty() => return Ok(()),
        Rows::Range(ref rows) => (rows.len(), rows.end),
        Rows::Indices(rows) => {
            (rows.len(), crate::slice::aggregate::max(rows, None)?.map_or(0, |last| (last as usize).saturating_add(1)))
        }
    };
    if end > page.len() / stored.width() {
        return Err(Error::malformed(CUT_SHORT));
    }
    append(out, len, |out| dispatch(Decode { page, stored, rows, out }))
}

struct Decode<'a, 'o, E, T> {
    page: &'a [u8],
    stored: E,
    rows: Rows<'a>,
    out: &'a mut Writer<'o, T>,
}

impl<E: Stored<T>, T: Pod> Kernel for Decode<'_, '_, E, T> {
    type Output = ();

    fn scalar(self) {
        let Self { page, stored, rows, out } = self;
        let mut push = |row: usize| out.push(stored.value(&page[row * stored.width()..][..stored.width()]));
        match rows {
            Rows::Range(rows) => rows.for_each(push),
            Rows::Indices(rows) => rows.iter().for_each(|&row| push(row as usize)),
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        self.stored.extend(self.page, self.rows, self.out);
    }
}

/// Appends Arrow's views of the first `count` values of a page of `BYTE_ARRAY`, and returns the bytes that those take
/// up. The page is not copied: it is the views' buffer zero, and they are valid with it.
///
/// ```
/// use farro_kernels::slice::parquet::plain_views;
///
/// let mut views = Vec::new();
/// assert_eq!(plain_views(b"\x03\0\0\0rye", 1, &mut views)?, 7);
/// assert_eq!(views[0].to_le_bytes(), *b"\x03\0\0\0rye\0\0\0\0\0\0\0\0\0");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn plain_views(page: &[u8], count: usize, out: &mut Vec<u128>) -> Result<usize> {
    if count > page.len() / 4 || page.len() > i32::MAX as usize {
        return Err(Error::malformed(CUT_SHORT));
    }
    append(out, count, |out| dispatch(Views { page, count, out })?.ok_or_else(|| Error::malformed(CUT_SHORT)))
}

struct Views<'a, 'o> {
    page: &'a [u8],
    count: usize,
    out: &'a mut Writer<'o, u128>,
}

impl Kernel for Views<'_, '_> {
    type Output = Option<usize>;

    fn scalar(self) -> Option<usize> {
        let mut rest = self.page;
        for _ in 0..self.count {
            let value = next_byte_array(&mut rest)?;
            let start = self.page.len() - rest.len() - value.len();
            self.out.push(arrow_array::builder::make_view(value, 0, start as u32));
        }
        Some(self.page.len() - rest.len())
    }

    /// A stored value starts as its view does, with a length of four bytes, so one load makes either kind of view.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) -> Option<usize> {
        let (page, count, mut at) = (self.page, self.count, 0);
        self.out.window(
            count,
            #[inline(always)]
            |out| {
                let long = |head: u128, start: usize| u128::from(head as u64) | (start as u128) << 96;
                for rows in (0..count).step_by(BLOCK).map(|first| BLOCK.min(count - first)) {
                    // Codes and ids have one length, and then no row waits for the length before it.
                    if let Some(length) = one_length(&page[at..], rows) {
                        for start in (at..).step_by(4 + length).take(rows) {
                            let head = first_16(&page[start..]);
                            out.push(if length <= 12 { head & KEPT[length] } else { long(head, start + 4) });
                        }
                        at += rows * (4 + length);
                        continue;
                    }
                    for _ in 0..rows {
                        let head = first_16(&page[at..]);
                        let (start, length) = (at + 4, head as u32 as usize);
                        at = start.saturating_add(length);
                        if at > page.len() {
                            return None;
                        }
                        let short = head & KEPT[length.min(12)];
                        out.push(std::hint::select_unpredictable(length <= 12, short, long(head, start)));
                    }
                }
                Some(at)
            },
        )
    }
}

/// The bits of a view that an inline value of each length fills.
const KEPT: [u128; 13] = {
    let (mut kept, mut length) = ([0; 13], 0);
    while length < kept.len() {
        kept[length] = u128::MAX >> (96 - 8 * length);
        length += 1;
    }
    kept
};

/// The length of the first `rows` values, if they all have one and are whole.
#[inline(always)]
fn one_length(page: &[u8], rows: usize) -> Option<usize> {
    let first = page.first_chunk::<4>()?;
    let length = u32::from_le_bytes(*first) as usize;
    let mut values = page.get(..length.checked_add(4)?.checked_mul(rows)?)?.chunks_exact(4 + length);
    values.all(|value| value.starts_with(first)).then_some(length)
}

/// The length of the longest whole value in a page of `BYTE_ARRAY`, or zero.
///
/// ```
/// assert_eq!(farro_kernels::slice::parquet::longest_byte_array(b"\x01\0\0\0a\x03\0\0\0rye"), 3);
/// ```
pub fn longest_byte_array(mut page: &[u8]) -> usize {
    std::iter::from_fn(|| next_byte_array(&mut page)).map(<[u8]>::len).max().unwrap_or(0)
}

#[inline(always)]
fn next_byte_array<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
    let (length, after) = rest.split_first_chunk()?;
    *rest = after;
    rest.split_off(..u32::from_le_bytes(*length) as usize)
}
