//! Taking the nulls out of codes, and putting them back.

use super::{Words, steps};
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, low_bits};
use crate::error::check_room;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::Writer;

/// Copies those of the first `len` codes that are not 0 to `dense`, sets their bits in `bitmap`, and returns their
/// number. Spare bits of the bitmap's last byte are 0.
#[inline]
pub fn compact(codes: &[u32], len: usize, bitmap: &mut [u8], dense: &mut [u32]) -> Result<usize> {
    check_room("the slice of codes", codes.len(), len)?;
    check_room("the bitmap", bitmap.len(), len.div_ceil(8))?;
    check_room("the output", dense.len(), len)?;
    dispatch(Compact { codes, len, bitmap, dense })
}

/// Writes the next of `dense` for each bit of `mask` that is set, and 0 for the others.
#[inline]
pub fn expand(dense: &[u32], mask: Bitmap<'_>, out: &mut [u32]) -> Result<()> {
    check_room("the output", out.len(), mask.len())?;
    if dense.len() < mask.len() {
        check_room("the slice of codes", dense.len(), mask.count_ones())?;
    }
    dispatch(Expand { dense, mask, out })
}

/// Like [`expand`], for 64-bit values, which `dense` holds at any alignment.
#[inline]
pub fn expand_wide(dense: &[[u8; 8]], mask: Bitmap<'_>, out: &mut [i64]) -> Result<()> {
    check_room("the output", out.len(), mask.len())?;
    if dense.len() < mask.len() {
        check_room("the slice of values", dense.len(), mask.count_ones())?;
    }
    dispatch(ExpandWide { dense, mask, out })
}

struct Compact<'a> {
    codes: &'a [u32],
    len: usize,
    bitmap: &'a mut [u8],
    dense: &'a mut [u32],
}

impl Compact<'_> {
    #[inline(always)]
    fn tail(self, start: usize, mut kept: usize) -> usize {
        for row in start..self.len {
            let valid = self.codes[row] != 0;
            let earlier = if row % 8 == 0 { 0 } else { self.bitmap[row / 8] };
            self.bitmap[row / 8] = earlier | u8::from(valid) << (row % 8);
            self.dense[kept] = self.codes[row];
            kept += usize::from(valid);
        }
        kept
    }
}

impl Kernel for Compact<'_> {
    type Output = usize;

    fn scalar(self) -> usize {
        self.tail(0, 0)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> usize {
        let room = self.codes.len().min(self.dense.len()).min(self.bitmap.len().saturating_mul(8));
        let blocks = &self.codes.as_chunks::<BLOCK>().0[..steps(self.len, room, BLOCK)];
        let mut dense = Writer::over(self.dense);
        for (block, (codes, word)) in blocks.iter().zip(self.bitmap.as_chunks_mut::<8>().0).enumerate() {
            let nulls = Words::block_sign_bits(
                simd,
                #[inline(always)]
                |start| Words::load(simd, &codes[start..]).eq(Words::zero(simd)),
            );
            let valid = !nulls & low_bits(self.len - block * BLOCK);
            *word = valid.to_le_bytes();
            dense.window(
                BLOCK,
                #[inline(always)]
                |dense| simd.compress(codes, valid, dense),
            );
        }
        let kept = dense.len();
        self.tail(blocks.len() * BLOCK, kept)
    }
}

/// For each mask of eight lanes, the number of set bits before each lane.
static RANKS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut entry = 0;
    while entry < 256 * 8 {
        let (mask, lane) = (entry / 8, entry % 8);
        table[mask][lane] = (mask & ((1 << lane) - 1)).count_ones() as u8;
        entry += 1;
    }
    table
};

struct Expand<'a> {
    dense: &'a [u32],
    mask: Bitmap<'a>,
    out: &'a mut [u32],
}

impl Expand<'_> {
    #[inline(always)]
    fn tail(self, start: usize, mut taken: usize) {
        for row in start..self.mask.len() {
            let valid = self.mask.get(row);
            self.out[row] = if valid { self.dense[taken] } else { 0 };
            taken += usize::from(valid);
        }
    }
}

impl Kernel for Expand<'_> {
    type Output = ();

    fn scalar(self) {
        self.tail(0, 0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (lanes, mut block, mut taken) = (Words::<S>::LANES, 0, 0);
        while block * BLOCK < self.mask.len()
            && let Some(dense) = self.dense.get(taken..taken + BLOCK)
            && let Some(out) = self.out.get_mut(block * BLOCK..(block + 1) * BLOCK)
        {
            let valid = self.mask.word(block);
            for start in (0..BLOCK).step_by(lanes) {
                let (low, high) = ((valid >> start) as u8, (valid >> start >> 8) as u8);
                let ranks = Words::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| match lane {
                        ..8 => RANKS[usize::from(low)][lane].into(),
                        _ => u32::from(RANKS[usize::from(high)][lane - 8]) + low.count_ones(),
                    },
                );
                let next = Words::load(simd, &dense[(valid & low_bits(start)).count_ones() as usize..]);
                (next.permute(ranks) & Words::from_bits(simd, valid >> start)).store(&mut out[start..]);
            }
            (block, taken) = (block + 1, taken + valid.count_ones() as usize);
        }
        self.tail(block * BLOCK, taken);
    }
}

struct ExpandWide<'a> {
    dense: &'a [[u8; 8]],
    mask: Bitmap<'a>,
    out: &'a mut [i64],
}

impl ExpandWide<'_> {
    #[inline(always)]
    fn tail(self, start: usize, mut taken: usize) {
        for row in start..self.mask.len() {
            let valid = self.mask.get(row);
            self.out[row] = self.dense.get(taken).map_or(0, |&value| i64::from_ne_bytes(value)) * i64::from(valid);
            taken += usize::from(valid);
        }
    }
}

impl Kernel for ExpandWide<'_> {
    type Output = ();

    fn scalar(self) {
        self.tail(0, 0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (lanes, mut block, mut taken) = (Vector::<S, u64>::LANES, 0, 0);
        while block * BLOCK < self.mask.len()
            && let Some(dense) = self.dense.get(taken..taken + BLOCK)
            && let Some(out) = self.out.get_mut(block * BLOCK..(block + 1) * BLOCK)
        {
            let valid = self.mask.word(block);
            for start in (0..BLOCK).step_by(lanes) {
                let ranks = &RANKS[usize::from((valid >> start) as u8)];
                let ranks = Vector::<S, u64>::from_fn(
                    simd,
                    #[inline(always)]
                    |lane| ranks[lane].into(),
                );
                // A value's two words.
                let words = (ranks << 1) | (ranks << 33) | ranks.constant(1 << 32);
                let next = Words::load(simd, &dense[(valid & low_bits(start)).count_ones() as usize..]);
                let values = next.permute(words.cast()).cast::<u64>();
                (values & Vector::from_bits(simd, valid >> start)).store(&mut out[start..]);
            }
            (block, taken) = (block + 1, taken + valid.count_ones() as usize);
        }
        self.tail(block * BLOCK, taken);
    }
}
