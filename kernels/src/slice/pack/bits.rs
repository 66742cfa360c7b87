//! Values of 0 to 32 bits, back to back, lowest bit first. It is the layout of Parquet's bit-packed runs, which
//! needs no minimum run length.
//!
//! Narrow values are first *folded*: neighbours are joined in pairs until a lane holds 16 to 32 bits. A word of the
//! output then draws on at most three lanes, and a lane on at most two words, which permutes and shifts line up.

use super::{Words, lane_numbers, rounded, steps};
use crate::bitmap::BLOCK;
use crate::error::check_room;
use crate::simd::{Kernel, Simd, dispatch};
use crate::{Error, Result};

/// The bits that `value` needs.
#[inline]
pub fn width(value: u32) -> u32 {
    u32::BITS - value.leading_zeros()
}

/// The bytes that `len` values of `width` bits take.
#[inline]
pub fn packed_len(len: usize, width: u32) -> usize {
    len.saturating_mul(width as usize).div_ceil(8)
}

/// Writes the low `width` bits of `value - base` for the first `len` values. Spare bits of the last byte are 0.
///
/// ```
/// # use farro_kernels::slice::pack::pack;
/// let mut bytes = [0];
/// pack(&[101, 102], 2, 4, 100, &mut bytes)?;
/// assert_eq!(bytes, [0x21]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[inline]
pub fn pack(values: &[u32], len: usize, width: u32, base: u32, out: &mut [u8]) -> Result<()> {
    check(values.len(), out.len(), len, width)?;
    if width > 0 { dispatch(Pack { values, len, width, base, out }) } else { Ok(()) }
}

/// Reads `len` values of `width` bits and adds `base` to each, wrapping.
///
/// ```
/// # use farro_kernels::slice::pack::unpack;
/// let mut values = [0; 2];
/// unpack(&[0x21], 2, 4, 100, &mut values)?;
/// assert_eq!(values, [101, 102]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[inline]
pub fn unpack(bytes: &[u8], len: usize, width: u32, base: u32, out: &mut [u32]) -> Result<()> {
    check(out.len(), bytes.len(), len, width)?;
    if width == 0 {
        out[..len].fill(base);
        return Ok(());
    }
    dispatch(Unpack { bytes, len, width, base, out })
}

#[inline]
fn check(values: usize, bytes: usize, len: usize, width: u32) -> Result<()> {
    if width > 32 {
        return Err(Error::InvalidArgument { name: "the width", value: width.into(), allowed: "at most 32" });
    }
    check_room("the slice of values", values, len)?;
    check_room("the slice of bytes", bytes, packed_len(len, width))
}

/// For a width of 1 to 32.
#[inline(always)]
fn mask(width: u32) -> u32 {
    u32::MAX >> (32 - width)
}

/// By lane width, for each output word: the first lane that reaches into it, and how many of its bits come before.
static FIRST_LANES: [[[u32; 16]; 2]; 33] = {
    let mut table = [[[0; 16]; 2]; 33];
    let mut entry = 16;
    while entry < 33 * 16 {
        let (width, word) = (entry / 16, entry % 16);
        table[width][0][word] = (32 * word / width) as u32;
        table[width][1][word] = (32 * word % width) as u32;
        entry += 1;
    }
    table
};

struct Pack<'a> {
    values: &'a [u32],
    len: usize,
    width: u32,
    base: u32,
    out: &'a mut [u8],
}

impl Pack<'_> {
    /// Packs from value `start` on, which begins a byte.
    fn tail(&mut self, start: usize) {
        let (mut position, mut pending, mut bits) = (start * self.width as usize / 8, 0u64, 0);
        for &value in &self.values[start..self.len] {
            pending |= u64::from(value.wrapping_sub(self.base) & mask(self.width)) << bits;
            bits += self.width;
            if bits >= 32 {
                self.out[position..position + 4].copy_from_slice(&(pending as u32).to_le_bytes());
                (position, pending, bits) = (position + 4, pending >> 32, bits - 32);
            }
        }
        let rest = bits.div_ceil(8) as usize;
        self.out[position..position + rest].copy_from_slice(&pending.to_le_bytes()[..rest]);
    }

    /// Folds `FOLD` registers into one at each step. Returns the number of values done.
    #[inline(always)]
    fn folded<S: Simd, const FOLD: usize>(&mut self, simd: S) -> usize {
        let (lanes, folded_width) = (Words::<S>::LANES, self.width * FOLD as u32);
        let (base, mask) = (Words::splat(simd, self.base), Words::splat(simd, mask(self.width)));
        let [first, skipped] = &FIRST_LANES[folded_width as usize];
        let (first, skipped) = (Words::load(simd, first), Words::load(simd, skipped));
        let (second, third) = (first + first.constant(1), first + first.constant(2));
        let second_shift = first.constant(folded_width) - skipped;
        let third_shift = second_shift + first.constant(folded_width);

        let (mut done, mut position) = (0, 0);
        while done < rounded(self.len)
            && let Some(values) = self.values.get(done..done + FOLD * lanes)
            && let Some(out) = self.out.get_mut(position..position + S::BYTES)
        {
            let mut words = [base; FOLD];
            for (index, word) in words.iter_mut().enumerate() {
                *word = (Words::load(simd, &values[index * lanes..]) - base) & mask;
            }
            for round in 0..FOLD.ilog2() {
                for index in 0..FOLD >> (round + 1) {
                    let (even, odd) = words[2 * index].deinterleave(words[2 * index + 1]);
                    words[index] = even | (odd << (self.width << round));
                }
            }
            let word = words[0];
            if lanes == 4 {
                // SSE2 can neither permute nor shift by lane, and four lanes are quickly joined as integers.
                let low = u64::from(word.lane(0)) | u64::from(word.lane(1)) << folded_width;
                let high = u64::from(word.lane(2)) | u64::from(word.lane(3)) << folded_width;
                out.copy_from_slice(&(u128::from(low) | u128::from(high) << (2 * folded_width)).to_le_bytes());
            } else {
                let rest = word.permute(second).shl_each(second_shift) | word.permute(third).shl_each(third_shift);
                (word.permute(first).shr_each(skipped) | rest).store(out);
            }
            (done, position) = (done + FOLD * lanes, position + lanes * folded_width as usize / 8);
        }
        done
    }

    #[inline(always)]
    fn single_bits<S: Simd>(&mut self, simd: S) -> usize {
        let blocks = steps(self.len, self.values.len().min(self.out.len().saturating_mul(8)), BLOCK);
        let (values, out) = (self.values.as_chunks::<BLOCK>().0, self.out.as_chunks_mut::<8>().0);
        for (values, out) in values[..blocks].iter().zip(out) {
            let mut bits = 0;
            for start in (0..BLOCK).step_by(Words::<S>::LANES) {
                bits |=
                    ((Words::load(simd, &values[start..]) - Words::splat(simd, self.base)) << 31).sign_bits() << start;
            }
            *out = bits.to_le_bytes();
        }
        blocks * BLOCK
    }
}

impl Kernel for Pack<'_> {
    type Output = ();

    fn scalar(mut self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, simd: S) {
        let done = match self.width {
            1 => self.single_bits(simd),
            2..=4 => self.folded::<S, 8>(simd),
            5..=8 => self.folded::<S, 4>(simd),
            9..=16 => self.folded::<S, 2>(simd),
            // Four values of an odd width do not fill their last byte.
            _ if Words::<S>::LANES == 4 => 0,
            _ => self.folded::<S, 1>(simd),
        };
        let bits = self.len * self.width as usize;
        if done < self.len {
            self.tail(done);
        } else if let Some(last) = self.out.get_mut(bits / 8) {
            *last &= (1 << (bits % 8)) - 1;
        }
    }
}

/// For a width of 1 to 32, and slices that hold `len` values.
pub(crate) struct Unpack<'a> {
    pub bytes: &'a [u8],
    pub len: usize,
    pub width: u32,
    pub base: u32,
    pub out: &'a mut [u32],
}

impl Unpack<'_> {
    fn tail(&mut self, start: usize) {
        for (row, out) in self.out[..self.len].iter_mut().enumerate().skip(start) {
            let bit = row * self.width as usize;
            let bytes = &self.bytes[bit / 8..];
            let word = match bytes.first_chunk() {
                Some(word) => u64::from_le_bytes(*word),
                None => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
            };
            *out = ((word >> (bit % 8)) as u32 & mask(self.width)).wrapping_add(self.base);
        }
    }

    /// Unfolds one register into `FOLD` at each step. Returns the number of values done.
    #[inline(always)]
    fn folded<S: Simd, const FOLD: usize>(&mut self, simd: S) -> usize {
        let (lanes, folded_width) = (Words::<S>::LANES, self.width * FOLD as u32);
        let (base, mask) = (Words::splat(simd, self.base), Words::splat(simd, mask(self.width)));
        let bit = lane_numbers(simd) * base.constant(folded_width);
        let (first, skipped) = (bit >> 5, bit & bit.constant(31));
        let (second, second_shift) = (first + bit.constant(1), bit.constant(32) - skipped);

        let (mut done, mut position) = (0, 0);
        while done < rounded(self.len)
            && let Some(bytes) = self.bytes.get(position..position + S::BYTES)
            && let Some(out) = self.out.get_mut(done..done + FOLD * lanes)
        {
            // Each lane gets its bits at the bottom. What lies above them is masked off at the end.
            let word = if lanes == 4 {
                let all: u128 = bytemuck::pod_read_unaligned(bytes);
                let (low, high) = (all as u64, (all >> (2 * folded_width)) as u64);
                Words::load(
                    simd,
                    &[low as u32, (low >> folded_width) as u32, high as u32, (high >> folded_width) as u32],
                )
            } else {
                let all = Words::load(simd, bytes);
                all.permute(first).shr_each(skipped) | all.permute(second).shl_each(second_shift)
            };
            let mut words = [word; FOLD];
            for round in (0..FOLD.ilog2()).rev() {
                for index in (0..FOLD >> (round + 1)).rev() {
                    (words[2 * index], words[2 * index + 1]) =
                        words[index].interleave(words[index] >> (self.width << round));
                }
            }
            for (index, &word) in words.iter().enumerate() {
                ((word & mask) + base).store(&mut out[index * lanes..]);
            }
            (done, position) = (done + FOLD * lanes, position + lanes * folded_width as usize / 8);
        }
        done
    }

    #[inline(always)]
    fn single_bits<S: Simd>(&mut self, simd: S) -> usize {
        let blocks = steps(self.len, self.out.len().min(self.bytes.len().saturating_mul(8)), BLOCK);
        let (bytes, out) = (self.bytes.as_chunks::<8>().0, self.out.as_chunks_mut::<BLOCK>().0);
        for (bytes, out) in bytes[..blocks].iter().zip(out) {
            for start in (0..BLOCK).step_by(Words::<S>::LANES) {
                // A set lane of a mask is -1.
                let set = Words::from_bits(simd, u64::from_le_bytes(*bytes) >> start);
                (Words::splat(simd, self.base) - set).store(&mut out[start..]);
            }
        }
        blocks * BLOCK
    }
}

impl Kernel for Unpack<'_> {
    type Output = ();

    fn scalar(mut self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, simd: S) {
        let done = match self.width {
            1 => self.single_bits(simd),
            // Wide registers reach any width with their permutes, which cost less than unfolding.
            _ if Words::<S>::LANES > 4 => self.folded::<S, 1>(simd),
            2..=4 => self.folded::<S, 8>(simd),
            5..=8 => self.folded::<S, 4>(simd),
            9..=16 => self.folded::<S, 2>(simd),
            _ => 0,
        };
        if done < self.len {
            self.tail(done);
        }
    }
}
