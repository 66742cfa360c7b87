//! The definition levels of a flat column: as a page's encoder takes them, and where they put a row's value.

use crate::bitmap::{BLOCK, Bitmap, low_bits};
use crate::error::{check_len, check_room};
use crate::simd::{Kernel, Simd, autovectorize, dispatch};
use crate::{Result, slice};

/// Finds some rows among a page's values, which leave out the nulls. It sets a bit of `valid` for each of `rows` that is
/// `present`, writes the positions of those rows' values to the start of `out`, and returns their number.
///
/// ```
/// use farro_kernels::slice::{Bitmap, parquet::value_positions};
///
/// let (mut valid, mut out) = ([0], [0; 3]);
/// let count = value_positions(Bitmap::new(&[0b11010], 0, 5)?, &[1, 2, 4], &mut valid, &mut out)?;
/// assert_eq!((valid, &out[..count]), ([0b101], &[0, 2][..]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn value_positions(present: Bitmap<'_>, rows: &[u32], valid: &mut [u64], out: &mut [u32]) -> Result<usize> {
    check_len("the validity", valid.len(), rows.len().div_ceil(BLOCK))?;
    check_room("the output", out.len(), rows.len())?;
    let end = slice::aggregate::max(rows, None)?.map_or(0, |last| last as usize + 1);
    check_room("the bitmap", present.len(), end)?;
    Ok(autovectorize(
        #[inline(always)]
        move || {
            let (mut words, mut before) = (vec![(0, 0); end.div_ceil(BLOCK)], 0u32);
            for (block, entry) in words.iter_mut().enumerate() {
                *entry = (present.word(block), before);
                before = before.wrapping_add(entry.0.count_ones());
            }
            let mut count = 0;
            for (rows, valid) in rows.chunks(BLOCK).zip(valid) {
                let mut bits = 0;
                for (at, &row) in rows.iter().enumerate() {
                    let ((word, before), bit) = (words[row as usize / BLOCK], row as usize % BLOCK);
                    out[count] = before + (word & low_bits(bit)).count_ones();
                    count += (word >> bit & 1) as usize;
                    bits |= (word >> bit & 1) << at;
                }
                *valid = bits;
            }
            count
        },
    ))
}

/// Writes 1 for each row that is valid, and 0 for each null.
///
/// ```
/// use farro_kernels::slice::{Bitmap, parquet::definition_levels};
///
/// let mut levels = [0; 3];
/// definition_levels(Bitmap::new(&[0b101], 0, 3)?, &mut levels)?;
/// assert_eq!(levels, [1, 0, 1]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn definition_levels(valid: Bitmap<'_>, out: &mut [i16]) -> Result<()> {
    check_len("the output", out.len(), valid.len())?;
    dispatch(Levels { valid, out })
}

struct Levels<'a> {
    valid: Bitmap<'a>,
    out: &'a mut [i16],
}

impl Kernel for Levels<'_> {
    type Output = ();

    fn scalar(self) {
        self.out.iter_mut().enumerate().for_each(|(row, level)| *level = self.valid.get(row).into());
    }

    /// The compiler vectorizes the shifts of one word.
    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        for (block, levels) in self.out.chunks_mut(BLOCK).enumerate() {
            let word = self.valid.word(block);
            for (row, level) in levels.iter_mut().enumerate() {
                *level = (word >> row & 1) as i16;
            }
        }
    }
}
