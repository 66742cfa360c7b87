//! Picks each row from one of two operands, by a mask.

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut};

use super::Operand;
use super::logic::{Bits, Gate, evaluate};
use super::width::{by_width, for_each_register, row_mask};
use crate::Result;
use crate::bitmap::last_block;
use crate::bitmap::{BLOCK, Bitmap, SetBits};
use crate::error::{check_len, check_room};
use crate::simd::{Kernel, Simd, Vector, autovectorize, dispatch};
use crate::writer::Writer;

/// Sets `out[i]` from `truthy` where the mask is set, and from `falsy` elsewhere.
///
/// ```
/// use farro_kernels::slice::{Bitmap, Operand, zip::zip};
///
/// let mut out = [0; 3];
/// zip(Bitmap::new(&[0b101], 0, 3)?, Operand::Array(&[1, 2, 3]), Operand::Scalar(-1), &mut out)?;
/// assert_eq!(out, [1, -1, 3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn zip<T: Pod>(mask: Bitmap<'_>, truthy: Operand<T>, falsy: Operand<T>, out: &mut [T]) -> Result<()> {
    truthy.check(mask.len())?;
    falsy.check(mask.len())?;
    check_len("the output", out.len(), mask.len())?;
    let operands = [&truthy, &falsy].map(|operand| match operand {
        Operand::Array(values) => cast_slice(values),
        Operand::Scalar(value) => bytes_of(value),
    });
    values(mask, operands, size_of::<T>(), &mut Writer::over(cast_slice_mut(out)))
}

/// Like [`zip`], for bits. `out` has a word for every 64 rows or part of that.
///
/// ```
/// use farro_kernels::slice::{Bitmap, zip::zip_bits};
///
/// let mut out = [0];
/// zip_bits(Bitmap::new(&[0b101], 0, 3)?, Bitmap::new(&[0b001], 0, 3)?, Bitmap::new(&[0b111], 0, 3)?, &mut out)?;
/// assert_eq!(out, [0b011]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn zip_bits(mask: Bitmap<'_>, truthy: Bitmap<'_>, falsy: Bitmap<'_>, out: &mut [u64]) -> Result<()> {
    [truthy, falsy].iter().try_for_each(|operand| check_len("an operand", operand.len(), mask.len()))?;
    check_len("the output", out.len(), mask.len().div_ceil(BLOCK))?;
    bits(mask, [truthy, falsy], &mut Writer::over(out)).map(drop)
}

/// Appends the picked values, of `width` bytes each. The operands are the truthy one and the falsy one, and each has
/// a value for every row or one for all.
pub(crate) fn values(mask: Bitmap<'_>, operands: [&[u8]; 2], width: usize, out: &mut Writer<'_, u8>) -> Result<()> {
    by_width!(width, N => dispatch(Values::<N> { mask, operands, out }), _ => {
        one_by_one(mask, operands, width, out);
        Ok(())
    })
}

/// [`values`], for a type.
pub(crate) fn scalars<T: Pod>(mask: Bitmap<'_>, operands: [&[T]; 2], out: &mut Writer<'_, T>) -> Result<()> {
    out.recast(|out| values(mask, operands.map(cast_slice), size_of::<T>(), out))
}

/// [`values`], for bits. Returns how many of them are set.
pub(crate) fn bits(mask: Bitmap<'_>, operands: [Bitmap<'_>; 2], out: &mut Writer<'_, u64>) -> Result<usize> {
    // To a gate, an absent input is all ones.
    let [truthy, falsy] = operands.map(|operand| (operand.len() != 1).then_some(operand));
    let (inputs, rows) = ([Some(mask), truthy, falsy], mask.len());
    match operands.map(|operand| operand.len() != 1 || operand.get(0)) {
        [true, true] => evaluate(Pick::<true, true>, inputs, rows, out),
        [true, false] => evaluate(Pick::<true, false>, inputs, rows, out),
        [false, true] => evaluate(Pick::<false, true>, inputs, rows, out),
        [false, false] => evaluate(Pick::<false, false>, inputs, rows, out),
    }
}

#[inline(always)]
fn one_by_one(mask: Bitmap<'_>, operands: [&[u8]; 2], width: usize, out: &mut Writer<'_, u8>) {
    for row in 0..mask.len() {
        let operand = operands[usize::from(!mask.get(row))];
        let start = if operand.len() == width { 0 } else { row * width };
        out.extend_from_slice(&operand[start..][..width]);
    }
}

struct Values<'a, 'o, const N: usize> {
    mask: Bitmap<'a>,
    operands: [&'a [u8]; 2],
    out: &'a mut Writer<'o, u8>,
}

impl<const N: usize> Kernel for Values<'_, '_, N> {
    type Output = ();

    fn scalar(self) {
        one_by_one(self.mask, self.operands, N, self.out);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { mask, operands, out } = self;
        let (words, rows) = (mask.whole_words(), mask.len());
        if rows < BLOCK {
            return one_by_one(mask, operands, N, out);
        }
        // A single value becomes one block that is read again and again, so one loop serves every shape.
        let operands = operands.map(|operand| match operand.as_chunks::<N>().0 {
            &[value] => Operand::Scalar(value),
            values => Operand::Array(values),
        });
        let (mut truthy_spare, mut falsy_spare) = (None, None);
        let (truthy, falsy) = (operands[0].blocks(&mut truthy_spare), operands[1].blocks(&mut falsy_spare));
        out.window(
            rows * N,
            #[inline(always)]
            |out| {
                for index in 0..rows.div_ceil(BLOCK) {
                    let start = last_block(rows).min(index * BLOCK);
                    let word = if index < words.len() { words.get(index) } else { mask.slice(start, BLOCK).word(0) };
                    let (truthy, falsy) = (truthy.at(start).as_flattened(), falsy.at(start).as_flattened());
                    out.truncate(start * N);
                    out.window(
                        BLOCK * N,
                        #[inline(always)]
                        |out| {
                            for_each_register::<S, [u8; N]>(
                                #[inline(always)]
                                |register| {
                                    let yes = Vector::load(simd, &truthy[register * S::BYTES..]);
                                    let no = Vector::load(simd, &falsy[register * S::BYTES..]);
                                    let mask = row_mask::<S, [u8; N], u8>(simd, word, register);
                                    out.push_all((no ^ ((yes ^ no) & mask)).register);
                                },
                            );
                        },
                    );
                }
            },
        );
    }
}

/// Picks by the first input. An operand that is not `KEPT` is all zeros, whatever stands in its place.
struct Pick<const TRUTHY_KEPT: bool, const FALSY_KEPT: bool>;

impl<const TRUTHY_KEPT: bool, const FALSY_KEPT: bool> Gate<3> for Pick<TRUTHY_KEPT, FALSY_KEPT> {
    #[inline(always)]
    fn apply<B: Bits>([mask, truthy, falsy]: [B; 3]) -> B {
        let (truthy, falsy) = (mask & truthy, !mask & falsy);
        match (TRUTHY_KEPT, FALSY_KEPT) {
            (true, true) => truthy | falsy,
            (true, false) => truthy,
            (false, true) => falsy,
            (false, false) => truthy & falsy,
        }
    }
}

/// Undoes a filter of bits: the `i`th row that `mask` sets gets `bits[i]`, and the other rows are clear.
///
/// ```
/// # use farro_kernels::slice::{Bitmap, zip::expand_bits};
/// let mut out = [0];
/// expand_bits(Bitmap::new(&[0b10], 0, 2)?, Bitmap::new(&[0b1010], 0, 4)?, &mut out)?;
/// assert_eq!(out, [0b1000]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn expand_bits(bits: Bitmap, mask: Bitmap, out: &mut [u64]) -> Result<()> {
    check_len("the bits", bits.len(), mask.count_ones())?;
    check_room("the output", out.len(), mask.len().div_ceil(BLOCK))?;
    autovectorize(
        #[inline(always)]
        || {
            let mut rank = 0;
            for (block, word) in out[..mask.len().div_ceil(BLOCK)].iter_mut().enumerate() {
                let mut expanded = 0;
                for row in SetBits(mask.word(block)) {
                    expanded |= u64::from(bits.get(rank)) << row;
                    rank += 1;
                }
                *word = expanded;
            }
        },
    );
    Ok(())
}

/// Stores `index(rank, row)` in each row that `mask` sets, where `rank` counts those rows. Done for each of several
/// masks, it gives the indices by which one `take` merges the branches of a `CASE`.
pub fn set_indices(mask: Bitmap, index: impl Fn(usize, usize) -> u32, out: &mut [u32]) -> Result<()> {
    check_len("the output", out.len(), mask.len())?;
    autovectorize(
        #[inline(always)]
        || {
            let mut rank = 0;
            for block in 0..mask.len().div_ceil(BLOCK) {
                for row in SetBits(mask.word(block)).map(|bit| block * BLOCK + bit) {
                    out[row] = index(rank, row);
                    rank += 1;
                }
            }
        },
    );
    Ok(())
}
