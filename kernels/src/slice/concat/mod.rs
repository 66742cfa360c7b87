//! Joins columns end to end. Fixed-width values need no kernel: `copy_from_slice` is the quickest way.

mod ranges;

use arrow_schema::ArrowError;

pub(crate) use self::ranges::{Extent, Mapped, concat, concat_after, concat_rows, concat_tails, push_range};
use super::logic::{Same, evaluate_and_count};
use super::runs;
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap};
use crate::error::check_room;
use crate::strings::{Layout, Strings};
use crate::writer::Writer;

/// Packs the parts' bits into `out`, 64 to a word, and returns how many they are.
///
/// ```
/// use farro_kernels::slice::{Bitmap, concat::concat_bits};
///
/// let mut out = [0];
/// assert_eq!(concat_bits(&[Bitmap::new(&[0b01], 0, 2)?, Bitmap::new(&[0b110], 1, 2)?], &mut out)?, 4);
/// assert_eq!(out, [0b1101]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn concat_bits(parts: &[Bitmap<'_>], out: &mut [u64]) -> Result<usize> {
    let total = parts.iter().fold(0usize, |total, part| total.saturating_add(part.len()));
    check_room("the output", out.len(), total.div_ceil(BLOCK))?;
    parts.iter().try_fold(0usize, |len, &part| {
        let (written, free) = out.split_at_mut(len.div_ceil(BLOCK));
        let rest = fill_last_word(written, len, part);
        copy_bits(rest, &mut Writer::over(free)).map(|()| len + part.len())
    })
}

/// Fills up the last of the words that hold `len` bits from the start of `bits`, and returns the others.
#[inline]
pub(crate) fn fill_last_word<'a>(words: &mut [u64], len: usize, bits: Bitmap<'a>) -> Bitmap<'a> {
    let (Some(last), filled @ 1..) = (words.last_mut(), len % BLOCK) else { return bits };
    *last |= bits.word(0) << filled;
    let taken = bits.len().min(BLOCK - filled);
    bits.slice(taken, bits.len() - taken)
}

/// Writes the bits to an empty output.
#[inline]
pub(crate) fn copy_bits(bits: Bitmap<'_>, out: &mut Writer<'_, u64>) -> Result<()> {
    evaluate_and_count(Same, &[Some(bits)], bits.len(), false, out).map(drop)
}

/// Copies the parts' strings into `bytes`, and their bounds into `offsets`: one more than there are strings. Returns
/// how many bytes they fill. `bytes` may be overwritten past them.
///
/// ```
/// use farro_kernels::slice::{Strings, concat::concat_strings};
///
/// let parts = [Strings::new(&[0, 3], b"rye")?, Strings::new(&[3, 8], b"oatfarro")?];
/// let (mut offsets, mut bytes) = ([0; 3], [0; 8]);
/// concat_strings(&parts, &mut offsets, &mut bytes)?;
/// assert_eq!((offsets, &bytes), ([0, 3, 8], b"ryefarro"));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn concat_strings(parts: &[Strings<'_>], offsets: &mut [i32], bytes: &mut [u8]) -> Result<usize> {
    check_room(
        "the output offsets",
        offsets.len(),
        parts.iter().fold(1, |rows, part| part.len().saturating_add(rows)),
    )?;
    let (mut rows, mut total) = (0, 0);
    offsets[0] = 0;
    for &part in parts {
        let offsets = &mut offsets[rows..][..=part.len()];
        let base = offsets[0];
        let len = if let Layout::Small(part) = part.0 {
            let (from, end) = (part.offsets(), part.offsets().len() - 1);
            let span = &part.bytes()[from[0] as usize..from[end] as usize];
            check_room("the output bytes", bytes.len(), fitting(total + span.len())?)?;
            bytes[total..][..span.len()].copy_from_slice(span);
            runs::offsets(std::slice::from_ref(&(0..end)), from, base, &mut Writer::over(&mut offsets[1..]))?;
            span.len()
        } else {
            let len = concat_rows(part, 0..part.len(), offsets, &mut bytes[total..])?.total;
            fitting(total + len)?;
            offsets.iter_mut().for_each(|offset| *offset += base);
            len
        };
        (rows, total) = (rows + part.len(), total + len);
    }
    Ok(total)
}

fn fitting(bytes: usize) -> Result<usize> {
    i32::try_from(bytes).map(|_| bytes).map_err(|_| ArrowError::OffsetOverflowError(bytes).into())
}
