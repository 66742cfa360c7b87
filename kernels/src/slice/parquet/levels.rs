//! The definition levels of a flat column, as a page's encoder takes them.

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap};
use crate::error::check_len;
use crate::simd::{Kernel, Simd, dispatch};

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
