//! Keeps the rows that a mask selects.
//!
//! Each function returns how many rows it kept. The output needs room for that many, which
//! [`count`] tells beforehand. It may be overwritten past them, and 64 spare slots let the
//! last rows go as fast as the others.
//!
//! A dense mask compresses whole registers. A sparse one is read in *bursts*: a fixed number of set bits from each
//! word, whether or not it has that many, because a loop that stops at the last one mispredicts once a word. A sparse
//! one also has its empty words skipped.

use std::hint::{cold_path, select_unpredictable};

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::aggregate::count;
use super::concat::{concat_rows, push_range};
use super::width::{by_width, doubled};
use crate::bitmap::{BLOCK, Bitmap, SetBits, count_ones, selected_rows};
use crate::error::{check_len, check_room};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::Strings;
use crate::writer::Writer;
use crate::{Error, Result};

/// Copies the selected values to the start of `out`.
///
/// ```
/// use farro_kernels::slice::{Bitmap, filter::filter};
///
/// let mut out = [0; 4];
/// let kept = filter(&[10, 11, 12, 13], Bitmap::new(&[0b1010], 0, 4)?, &mut out)?;
/// assert_eq!(out[..kept], [11, 13]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn filter<T: Pod>(values: &[T], mask: Bitmap<'_>, out: &mut [T]) -> Result<usize> {
    check_len("the mask", mask.len(), values.len())?;
    let mask = Counted::new(mask)?;
    check_room("the output", out.len(), mask.count)?;
    mask.values(cast_slice(values), size_of::<T>(), &mut Writer::over(cast_slice_mut(out)))?;
    Ok(mask.count)
}

/// Packs the selected bits into `out`, 64 to a word.
///
/// ```
/// use farro_kernels::slice::{Bitmap, filter::filter_bits};
///
/// let mut out = [0];
/// let kept = filter_bits(Bitmap::new(&[0b1001], 0, 4)?, Bitmap::new(&[0b1010], 0, 4)?, &mut out)?;
/// assert_eq!((kept, out), (2, [0b10]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn filter_bits(values: Bitmap<'_>, mask: Bitmap<'_>, out: &mut [u64]) -> Result<usize> {
    check_len("the mask", mask.len(), values.len())?;
    let mask = Counted::new(mask)?;
    check_room("the output", out.len(), mask.count.div_ceil(BLOCK))?;
    mask.bits(values, &mut Writer::over(out))?;
    Ok(mask.count)
}

/// Copies the selected strings into `bytes`, and their bounds into `offsets`: one more than there are strings.
/// Returns the number of strings.
///
/// ```
/// use farro_kernels::slice::{Bitmap, Strings, filter::filter_strings};
///
/// let grains = Strings::new(&[0, 5, 8, 13], b"farroryespelt")?;
/// let (mut offsets, mut bytes) = ([0; 3], [0; 10]);
/// filter_strings(grains, Bitmap::new(&[0b101], 0, 3)?, &mut offsets, &mut bytes)?;
/// assert_eq!((offsets, &bytes), ([0, 5, 10], b"farrospelt"));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn filter_strings(values: Strings<'_>, mask: Bitmap<'_>, offsets: &mut [i32], bytes: &mut [u8]) -> Result<usize> {
    check_len("the mask", mask.len(), values.len())?;
    Ok(concat_rows(values, selected_rows(Some(mask), mask.len()), offsets, bytes)?.rows)
}

/// Writes the positions of the set bits, in order. Fails if the mask has more than `u32::MAX` rows.
///
/// ```
/// use farro_kernels::slice::{Bitmap, filter::indices};
///
/// let mut out = [0; 2];
/// indices(Bitmap::new(&[0b1010], 0, 4)?, &mut out)?;
/// assert_eq!(out, [1, 3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn indices(mask: Bitmap<'_>, out: &mut [u32]) -> Result<usize> {
    let mask = Counted::new(mask)?;
    check_room("the output", out.len(), mask.count)?;
    mask.indices(&mut Writer::over(out))?;
    Ok(mask.count)
}

/// A mask and the number of rows that it selects. Its methods take inputs that are at least as long as the mask.
#[derive(Clone, Copy)]
pub(crate) struct Counted<'a> {
    pub mask: Bitmap<'a>,
    pub count: usize,
}

/// The set bits that one burst reads. The first is enough for most words of a sparse mask.
const FIRST_BURST: usize = 8;
const LATER_BURST: usize = 4;
const SPARSE_BURST: usize = 3;

impl<'a> Counted<'a> {
    fn new(mask: Bitmap<'a>) -> Result<Self> {
        Ok(Self { mask, count: count(mask)? })
    }

    /// Appends the selected values, of `width` bytes each.
    pub fn values(self, values: &[u8], width: usize, out: &mut Writer<'_, u8>) -> Result<()> {
        let values = &values[..self.mask.len() * width];
        by_width!(width, N => dispatch(Values::<N> { values: values.as_chunks().0, selection: self, out }), _ => {
            self.rows().for_each(|row| push_range::<32>(values, row * width, width, out));
            Ok(())
        })
    }

    /// Appends the selected bits, and returns how many of them are set.
    pub fn bits(self, values: Bitmap<'_>, out: &mut Writer<'_, u64>) -> Result<usize> {
        dispatch(Bits { values, selection: self, out })
    }

    /// Appends the selected rows' numbers.
    pub fn indices(self, out: &mut Writer<'_, u32>) -> Result<()> {
        if u32::try_from(self.mask.len()).is_err() {
            let value = self.mask.len() as i128;
            return Err(Error::InvalidArgument { name: "the mask's length", value, allowed: "below 2^32" });
        }
        dispatch(Positions { selection: self, out })
    }

    /// The selected rows in an average word.
    #[inline(always)]
    pub fn per_word(self) -> usize {
        self.count.div_ceil(self.mask.len().div_ceil(BLOCK).max(1))
    }

    fn rows(self) -> impl Iterator<Item = usize> {
        selected_rows(Some(self.mask), self.mask.len())
    }

    /// Whether so many words are empty that it pays to skip them.
    #[inline(always)]
    pub fn is_sparse(self) -> bool {
        self.count <= self.mask.len() / 40
    }

    /// Calls `block` with the first row and the word of each block, and room for 64 values. Appends `row` of each
    /// selected row that comes after the room has run out, or if there is no whole block.
    #[inline(always)]
    fn walk<T: Pod>(
        self,
        out: &mut Writer<'_, T>,
        mut block: impl FnMut(usize, u64, &mut Writer<'_, T>),
        row: impl Fn(usize) -> T,
    ) {
        let (words, rows, mut index) = (self.mask.whole_words(), self.mask.len(), 0);
        while index * BLOCK < rows && rows >= BLOCK && out.room() >= BLOCK {
            // The last block overlaps the one before it.
            let (start, word) = match index < words.len() {
                true => (index * BLOCK, words.get(index)),
                false => (rows - BLOCK, self.mask.word(index) << (BLOCK - rows % BLOCK)),
            };
            out.window(
                BLOCK,
                #[inline(always)]
                |out| block(start, word, out),
            );
            index += 1;
        }
        for index in index..rows.div_ceil(BLOCK) {
            bit_by_bit(index, self.mask.word(index), &row, out);
        }
    }

    /// Appends `row` of each selected row of a sparse mask. `in_block` is the same for a whole block's number and a
    /// position in it.
    #[inline(always)]
    fn gather_sparse<S: Simd, T: Pod>(
        self,
        simd: S,
        out: &mut Writer<'_, T>,
        in_block: impl Fn(usize, usize) -> T,
        row: impl Fn(usize) -> T,
    ) {
        let words = self.mask.whole_words();
        words.for_each_occupied(
            simd,
            #[inline(always)]
            |index, word| {
                let count = word.count_ones() as usize;
                if count > SPARSE_BURST || out.room() < SPARSE_BURST {
                    cold_path();
                    return bit_by_bit(index, word, &row, out);
                }
                out.window(
                    SPARSE_BURST,
                    #[inline(always)]
                    |out| {
                        burst::<_, SPARSE_BURST>(word, |bit| in_block(index, bit), out);
                        out.truncate(count);
                    },
                );
            },
        );
        bit_by_bit(words.len(), self.mask.word(words.len()), &row, out);
    }
}

#[inline(always)]
fn bit_by_bit<T: Pod>(index: usize, word: u64, row: impl Fn(usize) -> T, out: &mut Writer<'_, T>) {
    for bit in SetBits(word) {
        out.push(row(index * BLOCK + bit));
    }
}

/// Appends `value` of the positions of the lowest `BITS` set bits, or of 0 where there are too few. Returns the rest.
#[inline(always)]
fn burst<T: Pod, const BITS: usize>(mut word: u64, value: impl Fn(usize) -> T, out: &mut Writer<'_, T>) -> u64 {
    out.window(
        BITS,
        #[inline(always)]
        |out| {
            for _ in 0..BITS {
                out.push(value(word.trailing_zeros() as usize % BLOCK));
                word &= word.wrapping_sub(1);
            }
        },
    );
    word
}

struct Values<'a, 'o, const N: usize> {
    values: &'a [[u8; N]],
    selection: Counted<'a>,
    out: &'a mut Writer<'o, u8>,
}

impl<const N: usize> Kernel for Values<'_, '_, N> {
    type Output = ();

    fn scalar(self) {
        self.selection.rows().for_each(|row| self.out.extend_from_slice(&self.values[row]));
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { values, selection, out } = self;
        let (blocks, _) = values.as_chunks::<BLOCK>();
        let lanes = if S::BYTES == 64 { 64 / N } else { (S::BYTES / N).min(8) };
        out.recast::<[u8; N], _>(
            #[inline(always)]
            |out| {
                if selection.is_sparse() {
                    return selection.gather_sparse(simd, out, |index, bit| blocks[index][bit], |row| values[row]);
                }
                // Compressing a register costs about as much as two rows of a burst.
                if lanes < 2 || selection.per_word() * lanes < BLOCK * 2 / 3 {
                    selection.walk(
                        out,
                        #[inline(always)]
                        |start, mut word, out| {
                            let (block, count) = (block_at(values, start), word.count_ones() as usize);
                            word = burst::<_, FIRST_BURST>(word, |bit| block[bit], out);
                            while word != 0 {
                                word = burst::<_, LATER_BURST>(word, |bit| block[bit], out);
                            }
                            out.truncate(count);
                        },
                        |row| values[row],
                    );
                } else {
                    selection.walk(
                        out,
                        #[inline(always)]
                        |start, word, out| compress(simd, block_at(values, start), word, out),
                        |row| values[row],
                    );
                }
            },
        );
    }
}

#[inline(always)]
fn block_at<T>(values: &[T], start: usize) -> &[T; BLOCK] {
    values[start..].first_chunk().expect("a block starts there")
}

/// [`Simd::compress`], for any values of which two fit a register.
#[inline(always)]
fn compress<S: Simd, const N: usize>(simd: S, block: &[[u8; N]; BLOCK], word: u64, out: &mut Writer<'_, [u8; N]>) {
    if 2 * N == S::BYTES {
        return compress_pairs(simd, block, word, out);
    }
    if N <= 8 {
        return simd.compress(block, word, out);
    }
    let (halves, _) = block.as_flattened().as_chunks::<8>().0.as_chunks::<BLOCK>();
    out.recast::<[u8; 8], _>(
        #[inline(always)]
        |out| {
            simd.compress(&halves[0], doubled(word as u32), out);
            simd.compress(&halves[1], doubled((word >> 32) as u32), out);
        },
    );
}

/// Two rows need no shuffle: they are moved together, starting from the second if the first is not selected.
#[inline(always)]
fn compress_pairs<S: Simd, const N: usize>(
    simd: S,
    block: &[[u8; N]; BLOCK],
    word: u64,
    out: &mut Writer<'_, [u8; N]>,
) {
    // Few enough to be unrolled, which removes every bounds check.
    const ROWS: usize = 16;
    for (part, rows) in block.as_chunks::<ROWS>().0.iter().enumerate() {
        let word = word >> (part * ROWS);
        out.window(
            ROWS,
            #[inline(always)]
            |out| {
                for pair in 0..ROWS / 2 - 1 {
                    let bits = word >> (2 * pair) & 0b11;
                    let from = rows[2 * pair..][..3].as_flattened();
                    let both = Vector::<S, u8>::load(simd, &from[(!bits & 1) as usize * N..]);
                    out.push_prefix(both.register, bits.count_ones() as usize);
                }
                // A move from the very last row would read past the others.
                out.push_prefix(rows[ROWS - 2], (word >> (ROWS - 2) & 1) as usize);
                out.push_prefix(rows[ROWS - 1], (word >> (ROWS - 1) & 1) as usize);
            },
        );
    }
}

struct Positions<'a, 'o> {
    selection: Counted<'a>,
    out: &'a mut Writer<'o, u32>,
}

impl Kernel for Positions<'_, '_> {
    type Output = ();

    fn scalar(self) {
        self.selection.rows().for_each(|row| self.out.push(row as u32));
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { selection, out } = self;
        out.window(
            out.room(),
            #[inline(always)]
            |out| {
                if selection.is_sparse() {
                    return selection.gather_sparse(
                        simd,
                        out,
                        |index, bit| (index * BLOCK + bit) as u32,
                        |row| row as u32,
                    );
                }
                let sparse = S::BYTES == 64 && selection.per_word() <= 10;
                selection.walk(
                    out,
                    #[inline(always)]
                    |start, word, out| positions(simd, start as u32, word, sparse, out),
                    |row| row as u32,
                );
            },
        );
    }
}

/// Appends `first` plus the position of each set bit. A `sparse` mask's words seldom fill more than one register.
#[inline(always)]
fn positions<S: Simd>(simd: S, first: u32, word: u64, sparse: bool, out: &mut Writer<'_, u32>) {
    const BYTES: [u8; BLOCK] = {
        let (mut bytes, mut position) = ([0; BLOCK], 0);
        while position < BLOCK {
            bytes[position] = position as u8;
            position += 1;
        }
        bytes
    };
    let (first, count, lanes) = (Vector::splat(simd, first), word.count_ones() as usize, Vector::<S, u32>::LANES);
    if sparse && count <= lanes {
        let mut kept = [0; BLOCK];
        simd.compress(&BYTES, word, &mut Writer::over(&mut kept));
        return out.push_prefix((first + widened(simd, &kept)).register, count);
    }
    let mut rows = [0u32; BLOCK];
    for start in (0..BLOCK).step_by(lanes) {
        (first + widened(simd, &BYTES[start..])).store(&mut rows[start..]);
    }
    simd.compress(&rows, word, out);
}

#[inline(always)]
fn widened<S: Simd>(simd: S, bytes: &[u8]) -> Vector<S, u32> {
    Vector::from_fn(
        simd,
        #[inline(always)]
        |lane| bytes[lane].into(),
    )
}

/// Joins short runs of bits into words.
#[derive(Default)]
struct Packer {
    pending: u64,
    filled: usize,
}

impl Packer {
    /// Appends `len` bits. The unfinished word is stored every time, since when it fills up cannot be predicted.
    #[inline(always)]
    fn push(&mut self, bits: u64, len: usize, out: &mut Writer<'_, u64>) {
        let (word, full) = (self.pending | bits << self.filled, self.filled + len >= BLOCK);
        out.push_prefix(word, usize::from(full));
        self.pending = select_unpredictable(full, bits >> 1 >> (BLOCK - 1 - self.filled), word);
        self.filled = (self.filled + len) % BLOCK;
    }
}

struct Bits<'a, 'o> {
    values: Bitmap<'a>,
    selection: Counted<'a>,
    out: &'a mut Writer<'o, u64>,
}

impl Kernel for Bits<'_, '_> {
    type Output = usize;

    fn scalar(self) -> usize {
        let mut ones = 0;
        for (kept, row) in self.selection.rows().enumerate() {
            if kept % BLOCK == 0 {
                self.out.push(0);
            }
            self.out.written()[kept / BLOCK] |= u64::from(self.values.get(row)) << (kept % BLOCK);
            ones += usize::from(self.values.get(row));
        }
        ones
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> usize {
        let Self { values, selection: Counted { mask, count }, out } = self;
        out.window(
            count.div_ceil(BLOCK),
            #[inline(always)]
            |out| {
                let mut packer = Packer::default();
                let (words, value_words) = (mask.whole_words(), values.slice(0, mask.len()).whole_words());
                for index in 0..words.len() {
                    if out.room() == 0 {
                        break;
                    }
                    let word = words.get(index);
                    packer.push(simd.extract_bits(value_words.get(index), word), word.count_ones() as usize, out);
                }
                let last = mask.len() / BLOCK;
                if let word @ 1.. = mask.word(last) {
                    packer.push(simd.extract_bits(values.word(last), word), word.count_ones() as usize, out);
                }
                if packer.filled > 0 {
                    out.push(packer.pending);
                }
                count_ones(out.written())
            },
        )
    }
}
