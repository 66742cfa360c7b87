//! Gathers from tables that may fit a few registers: the validity of taken rows, what a test gave for a dictionary's
//! values, or those values themselves.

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

/// So few bits are quicker one by one than padded to a block.
const FEW: usize = 32;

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

    /// `signs` takes a vector's worth of indices, and gives their bits at the top of each lane.
    #[inline(always)]
    fn sweep<S: Simd>(&mut self, signs: impl Fn(&[u32]) -> Vector<S, u32>) {
        let (operand, mut spare) = (Operand::Array(self.indices), None);
        let indices = operand.blocks(&mut spare);
        push_words(
            self.indices.len(),
            self.out,
            #[inline(always)]
            |start, _| {
                let (indices, mut word) = (indices.at(start), 0);
                for row in vectors::<S, u32>() {
                    word |= signs(&indices[row..]).sign_bits() << row;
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
        let Some(last) = table.len().checked_sub(1).and_then(|last| u32::try_from(last).ok()) else {
            return self.scalar();
        };
        if self.indices.len() <= FEW {
            return self.scalar();
        }
        let registers = table.len().div_ceil(8 * S::BYTES);
        // A permute of each register that a small table fills is quicker than a load for each lane.
        if registers <= S::BYTES * S::BYTES / 256 && 64 * registers <= 64 + self.indices.len() {
            let (mut one, mut many) = ([0; 8], None);
            let words = if registers == 1 { &mut one[..] } else { &mut many.insert([0; 128])[..] };
            (0..table.len().div_ceil(BLOCK)).for_each(|block| words[block] = table.word(block));
            let words: &[u32] = bytemuck::cast_slice(&words[..registers * S::BYTES / 8]);
            self.sweep(
                #[inline(always)]
                |indices| {
                    let bits = Vector::load(simd, indices).min(Vector::splat(simd, last));
                    permute(words, bits >> 5).shl_each(!bits & bits.constant(31))
                },
            );
        } else {
            let (bytes, shift) = table.parts();
            self.sweep(
                #[inline(always)]
                |indices| {
                    let last = Vector::splat(simd, last);
                    let (all, mut clamped) = (Vector::load(simd, indices), None);
                    let bits = all.min(last);
                    let indices = match all.gt(last).any() {
                        false => indices,
                        true => {
                            let clamped = clamped.insert([0; 16]);
                            bits.store(clamped);
                            clamped
                        }
                    };
                    let held = Vector::<S, u32>::from_fn(
                        simd,
                        #[inline(always)]
                        // SAFETY: no index is past the table's last bit, and its bytes hold all its bits.
                        |lane| unsafe { *bytes.get_unchecked((indices[lane] as usize + shift) / 8) }.into(),
                    );
                    held.shl_each(held.constant(31) - ((bits + held.constant(shift as u32)) & held.constant(7)))
                },
            );
        }
        self.finish(first)
    }
}

/// The words at `indices`, which are below 2^31, of a table that fills some registers.
#[inline(always)]
fn permute<S: Simd>(table: &[u32], indices: Vector<S, u32>) -> Vector<S, u32> {
    let (simd, lanes, mut passed) = (indices.simd, Vector::<S, u32>::LANES, indices.constant(0));
    let mut found = Vector::<S, u32>::load(simd, table).permute(indices);
    for words in table[lanes..].chunks_exact(lanes) {
        passed = passed + indices.constant(lanes as u32);
        let is_before: Vector<S, u32> = indices.cast::<i32>().lt(passed.cast()).cast();
        found = is_before.select(found, Vector::load(simd, words).permute(indices));
    }
    found
}

/// A take from at most 64 values of 4 or 8 bytes, by at least a vector of indices. It gives false if one is out of range,
/// or if the level's registers are too narrow for this to pay.
pub(super) struct FromRegisters<'a, 'o> {
    pub values: &'a [u8],
    pub width: usize,
    pub rows: &'a [u32],
    pub out: &'a mut Writer<'o, u8>,
}

impl Kernel for FromRegisters<'_, '_> {
    type Output = bool;

    fn scalar(self) -> bool {
        false
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        let (Self { values, width, rows, out }, lanes) = (self, Vector::<S, u32>::LANES);
        let (len, mut planes) = (values.len() / width, [[0u32; 64]; 2]);
        if lanes < 8 || len == 0 || values.len() > lanes / 2 * S::BYTES {
            return false;
        }
        for (at, word) in values.as_chunks::<4>().0.iter().enumerate() {
            let (plane, row) = if width == 4 { (0, at) } else { (at % 2, at / 2) };
            planes[plane][row] = u32::from_le_bytes(*word);
        }
        let [low, high] = planes.each_ref().map(|plane| &plane[..len.next_multiple_of(lanes)]);
        let (last, mut greatest) = (rows.len() - lanes, Vector::<S, u32>::zero(simd));
        out.window(
            rows.len() * width,
            #[inline(always)]
            |out| {
                for start in (0..rows.len()).step_by(lanes) {
                    let indices = Vector::load(simd, &rows[start.min(last)..]);
                    greatest = greatest.max(indices);
                    out.truncate(last * width);
                    if width == 4 {
                        out.push_all(permute(low, indices).register);
                    } else {
                        let (first, second) = permute(low, indices).interleave(permute(high, indices));
                        out.push_all([first.register, second.register]);
                    }
                }
            },
        );
        !greatest.gt(greatest.constant(len as u32 - 1)).any()
    }
}
