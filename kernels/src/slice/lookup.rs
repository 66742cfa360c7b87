//! Gathers bits by their indices: the validity of taken rows, or what a test gave for a dictionary's values.

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, count_ones, mask_word, push_words};
use crate::formula::{Operand, vectors};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::compare::row_by_row;
use crate::writer::Writer;

/// Appends the bit of `table` at each index, cleared where `valid` is, and returns how many are set. An index past the
/// end, such as the garbage under a null, gives the last bit, or none of an empty table.
#[inline]
pub(crate) fn look_up_bits(
    table: Bitmap,
    indices: &[u32],
    valid: Option<Bitmap>,
    out: &mut Writer<'_, u64>,
) -> Result<usize> {
    dispatch(LookUp { table, indices, valid, out })
}

struct LookUp<'a, 'o> {
    table: Bitmap<'a>,
    indices: &'a [u32],
    valid: Option<Bitmap<'a>>,
    out: &'a mut Writer<'o, u64>,
}

impl LookUp<'_, '_> {
    #[inline(always)]
    fn finish(self, first: usize) -> usize {
        let words = &mut self.out.written()[first..];
        if self.valid.is_some() {
            words
                .iter_mut()
                .enumerate()
                .for_each(|(block, word)| *word &= mask_word(self.valid, block, self.indices.len()));
        }
        count_ones(words)
    }

    /// `words` takes a vector of bit positions, and gives the 32 bits around each.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, simd: S, last: u32, shift: u32, words: impl Fn(Vector<S, u32>) -> Vector<S, u32>) {
        let (operand, mut spare) = (Operand::Array(self.indices), None);
        let (indices, last) = (operand.blocks(&mut spare), Vector::splat(simd, last));
        push_words(
            self.indices.len(),
            self.out,
            #[inline(always)]
            |start, _| {
                let (indices, mut word) = (indices.at(start), 0);
                for row in vectors::<S, u32>() {
                    let bits = Vector::load(simd, &indices[row..]).min(last) + last.constant(shift);
                    word |= words(bits).shl_each(!bits & last.constant(31)).sign_bits() << row;
                }
                word
            },
        );
    }
}

impl Kernel for LookUp<'_, '_> {
    type Output = usize;

    #[inline(always)]
    fn scalar(self) -> usize {
        let (first, last) = (self.out.len(), self.table.len().checked_sub(1));
        let bit = |row: usize| last.is_some_and(|last| self.table.get(last.min(self.indices[row] as usize)));
        self.out.window(self.indices.len().div_ceil(BLOCK), |out| row_by_row(self.indices.len(), out, bit));
        self.finish(first)
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, simd: S) -> usize {
        let (first, table) = (self.out.len(), self.table);
        let Some(last) = table.len().checked_sub(1).and_then(|last| u32::try_from(last + 8).ok()) else {
            return self.scalar();
        };
        let last = last - 8;
        if table.len() <= 8 * S::BYTES {
            // The whole table is one register.
            let mut words = [0; 8];
            (0..table.len().div_ceil(BLOCK)).for_each(|block| words[block] = table.word(block));
            let words = Vector::<S, u32>::load(simd, &words);
            self.sweep(
                simd,
                last,
                0,
                #[inline(always)]
                |bits| words.permute(bits >> 5),
            );
        } else {
            let (bytes, shift) = table.parts();
            // Each load ends inside the table, which for the last few bits puts them further up in their word.
            let last_start = Vector::splat(simd, ((table.len() + shift).div_ceil(8) - 4) as u32);
            self.sweep(
                simd,
                last,
                shift as u32,
                #[inline(always)]
                |bits| {
                    let aligned = bits >> 5 << 2;
                    let starts = aligned.min(last_start);
                    // SAFETY: no start is beyond `last_start`, from which the bitmap has four bytes.
                    unsafe { starts.gather_words(bytes) }.shr_each((aligned - starts) << 3)
                },
            );
        }
        self.finish(first)
    }
}
