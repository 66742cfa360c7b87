//! Narrows digits to the bits in which they differ, and packs those above the rows' numbers into words to sort.

use super::words::{self, Word};
use crate::Result;
use crate::bitmap::{BLOCK, low_bits};
use crate::simd::{Kernel, Simd, Vector, autovectorize, dispatch};

/// The bits of each digit that order it: `(digit - base) >> shift`, which is below `2^bits`.
#[derive(Clone, Copy)]
pub(super) struct Field {
    pub base: i64,
    pub shift: u32,
    pub bits: u32,
}

impl Field {
    /// By the range of the digits, less the low bits that all share.
    pub fn of_numbers(digits: &[i64]) -> Self {
        let (least, greatest, varying) = autovectorize(
            #[inline(always)]
            move || {
                let (mut least, mut greatest, mut varying) = (digits[0], digits[0], 0);
                for &digit in digits {
                    (least, greatest, varying) = (least.min(digit), greatest.max(digit), varying | digit ^ digits[0]);
                }
                (least, greatest, varying)
            },
        );
        let shift = varying.trailing_zeros() % 64;
        Self { base: least, shift, bits: bit_width(greatest.abs_diff(least) >> shift) }
    }

    /// Rewrites each digit without the high bits that all share in each byte. Text varies in few of them: five for
    /// letters of one case, and four for numerals.
    pub fn of_bytes(digits: &mut [i64]) -> Self {
        let varying = autovectorize(
            #[inline(always)]
            || {
                let mut varying = 0;
                for &digit in &*digits {
                    varying |= digit ^ digits[0];
                }
                varying
            },
        );
        Self::of_varying_bytes(digits, varying)
    }

    /// [`Self::of_bytes`], given the bits in which digits differ.
    pub fn of_varying_bytes(digits: &mut [i64], varying: i64) -> Self {
        autovectorize(
            #[inline(always)]
            move || {
                let (mut masks, mut shifts, mut bits) = ([0; 8], [0; 8], 0);
                for (byte, varying) in varying.to_le_bytes().into_iter().enumerate() {
                    let width = bit_width(varying.into());
                    (masks[byte], shifts[byte]) = (low_bits(width as usize) << (8 * byte), 8 * byte as u32 - bits);
                    bits += width;
                }
                for digit in digits {
                    let (bytes, mut packed) = ((*digit ^ i64::MIN) as u64, 0);
                    for byte in 0..8 {
                        packed |= (bytes & masks[byte]) >> (shifts[byte] % 64);
                    }
                    *digit = packed as i64;
                }
                Self { base: 0, shift: 0, bits }
            },
        )
    }

    /// Its highest bits, at most `room` of them.
    pub fn truncated(self, room: u32) -> Self {
        let bits = self.bits.min(room);
        Self { base: self.base, shift: self.shift + (self.bits - bits), bits }
    }

    #[inline(always)]
    pub fn get(self, digit: i64) -> i64 {
        (digit.wrapping_sub(self.base) as u64 >> (self.shift % 64)) as i64
    }

    /// Puts the field `lower` of `digits` below this one of `packed`.
    pub fn append(self, packed: &mut [i64], lower: Self, digits: &[i64]) -> Self {
        autovectorize(
            #[inline(always)]
            move || {
                for (packed, &digit) in packed.iter_mut().zip(digits) {
                    *packed = self.get(*packed) << (lower.bits % 64) | lower.get(digit);
                }
            },
        );
        Self { base: 0, shift: 0, bits: self.bits + lower.bits }
    }
}

pub(super) fn bit_width(value: u64) -> u32 {
    64 - value.leading_zeros()
}

/// Where the bounds of each run of two or more rows that tie go.
pub(super) type Ties<'a> = Option<&'a mut Vec<(u32, u32)>>;

/// Sorts ascending `rows` by the field of their digits, stably. The field and `row_bits` fit 64 bits together.
pub(super) fn sort_rows(rows: &mut [u32], row_bits: u32, field: Field, digits: &mut [i64], ties: Ties) -> Result<()> {
    let (first, row_mask) = (rows[0], low_bits(row_bits as usize) as u32);
    if field.bits + row_bits <= 32 {
        let words: &mut [i32] = bytemuck::cast_slice_mut(rows);
        autovectorize(
            #[inline(always)]
            || {
                for (word, &digit) in words.iter_mut().zip(&*digits) {
                    *word = ((field.get(digit) as i32) << (row_bits % 32) | word.wrapping_sub(first as i32)) ^ i32::MIN;
                }
            },
        );
        words::sort(words)?;
        find_ties(words, row_bits, ties)?;
        autovectorize(
            #[inline(always)]
            move || rows.iter_mut().for_each(|row| *row = (*row & row_mask) + first),
        );
    } else {
        autovectorize(
            #[inline(always)]
            || {
                for (digit, &row) in digits.iter_mut().zip(&*rows) {
                    *digit = (field.get(*digit) << (row_bits % 64) | i64::from(row - first)) ^ i64::MIN;
                }
            },
        );
        words::sort(digits)?;
        find_ties(digits, row_bits, ties)?;
        autovectorize(
            #[inline(always)]
            move || {
                for (row, &word) in rows.iter_mut().zip(&*digits) {
                    *row = (word as u32 & row_mask) + first;
                }
            },
        );
    }
    Ok(())
}

/// Finds the sorted words that are equal but for their lowest `row_bits`.
pub(super) fn find_ties<W: Word>(words: &[W], row_bits: u32, ties: Ties) -> Result<()> {
    ties.map_or(Ok(()), |ties| dispatch(FindTies { words, key_mask: W::truncate(-1 << row_bits), ties }))
}

struct FindTies<'a, W> {
    words: &'a [W],
    key_mask: W,
    ties: &'a mut Vec<(u32, u32)>,
}

impl<W: Word> Kernel for FindTies<'_, W> {
    type Output = ();

    fn scalar(self) {
        let mut start = 0;
        for run in self.words.chunk_by(|&a, &b| a & self.key_mask == b & self.key_mask) {
            self.ties.extend((run.len() > 1).then_some((start, start + run.len() as u32)));
            start += run.len() as u32;
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { words, key_mask, ties }, lanes) = (self, Vector::<S, W>::LANES);
        let (mut start, mut carry) = (0, 0);
        for first in (0..words.len()).step_by(BLOCK) {
            // A bit for each word that ties with the next.
            let mut tied = 0;
            if let Some(block) = words.get(first..=first + BLOCK) {
                for at in (0..BLOCK / lanes).map(|vector| vector * lanes) {
                    let differences = Vector::<S, W>::load(simd, &block[at..]) ^ Vector::load(simd, &block[at + 1..]);
                    tied |= (differences & differences.constant(key_mask)).eq(Vector::zero(simd)).sign_bits() << at;
                }
            } else {
                for (at, pair) in words[first..].windows(2).enumerate() {
                    tied |= u64::from(pair[0] & key_mask == pair[1] & key_mask) << at;
                }
            }
            let mut edges = tied ^ (tied << 1 | carry);
            while edges != 0 {
                let at = edges.trailing_zeros();
                if tied >> at & 1 != 0 {
                    start = first as u32 + at;
                } else {
                    ties.push((start, first as u32 + at + 1));
                }
                edges &= edges - 1;
            }
            carry = tied >> 63;
        }
    }
}
