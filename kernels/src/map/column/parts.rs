//! Substrings and trims.

use arrow_array::{Array, ArrayRef};
use arrow_buffer::NullBuffer;

use super::builder::{self, Ends};
use super::{strings_of, through_values};
use crate::bitmap::{BLOCK, Bitmap, SetBits};
use crate::map::strings::{self, not_utf8};
use crate::slice::text::pack::SLACK;
use crate::slice::text::parts::{Cuts, for_each_cut};
use crate::slice::text::spans::{Spans, contiguous};
use crate::slice::text::{Encoding, Part};
use crate::strings::Layout;
use crate::text::Side;
use crate::{Error, Result};

/// A part of each string, in the array's type. Views share their buffers. Fails rather than cut a character of UTF-8.
///
/// ```
/// use farro_kernels::arrow::array::{StringArray, cast::AsArray};
/// use farro_kernels::{map, slice::text::Part};
///
/// let ends = map::parts(&StringArray::from(vec!["épeautre", "blé"]), Part::Characters { start: -2, count: 2 })?;
/// assert_eq!(ends.as_string::<i32>().value(1), "lé");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn parts(strings: &dyn Array, part: Part) -> Result<ArrayRef> {
    through_values(strings, &|strings| narrowed(strings, part, strings.nulls()))
}

/// [`text::substring`](crate::text::substring) of each string.
///
/// ```
/// use farro_kernels::arrow::array::{StringViewArray, cast::AsArray};
///
/// let grains = StringViewArray::from(vec!["épeautre", "oat"]);
/// assert_eq!(farro_kernels::map::substring(&grains, 1, 3)?.as_string_view().value(0), "pea");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn substring(strings: &dyn Array, skipped: i64, count: i64) -> Result<ArrayRef> {
    parts(
        strings,
        Part::Characters { start: skipped.max(0), count: count.saturating_add(skipped.min(0)).max(0) as u64 },
    )
}

/// Each string without the byte `unwanted` at one end, or with no `side` at both. Fails rather than cut a character of
/// UTF-8.
///
/// ```
/// use farro_kernels::arrow::array::{ArrayRef, StringViewArray, cast::AsArray};
///
/// let grains: ArrayRef = std::sync::Arc::new(StringViewArray::from(vec![" rye  ", "oat"]));
/// assert_eq!(farro_kernels::map::trim(&grains, b' ', None)?.as_string_view().value(0), "rye");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn trim(strings: &ArrayRef, unwanted: u8, side: Option<Side>) -> Result<ArrayRef> {
    parts(strings, Part::Trimmed { byte: unwanted, side })
}

/// Like [`parts`], where it is no error to cut a character in the rows that are `excused`. Those become empty.
pub(crate) fn narrowed(array: &dyn Array, part: Part, excused: Option<&NullBuffer>) -> Result<ArrayRef> {
    let ((strings, encoding), rows, nulls) = (strings_of(array)?, array.len(), array.nulls().cloned());
    let mend = |spans: &Spans, cuts: &mut Cuts| {
        if cuts.broken != 0
            && excused.is_none_or(|nulls| Bitmap::from(nulls).word(spans.first / BLOCK) & cuts.broken != 0)
        {
            return Err(not_utf8());
        }
        SetBits(cuts.broken).for_each(|row| (cuts.starts[row], cuts.ends[row]) = (0, 0));
        Ok(())
    };
    // The result is the input until a block has a row that changes.
    if let Layout::Views(given) = strings.0 {
        // Only a buffer of over 4 GiB has bytes that no view can start at.
        if given.buffers.iter().any(|buffer| u32::try_from(buffer.len()).is_err()) {
            return Err(Error::TooLong(u32::MAX as usize));
        }
        let mut views = Vec::new();
        for_each_cut(strings, encoding, part, &mut |spans, cuts| {
            if cuts.changed != 0 {
                mend(spans, cuts)?;
                views.reserve_exact(rows.next_multiple_of(BLOCK) - views.len());
                views.extend_from_slice(&given.views[views.len()..spans.first + spans.count]);
                views.resize(spans.first + BLOCK, 0);
                spans.narrow_views(&cuts.starts, &cuts.ends, &mut views.as_chunks_mut().0[spans.first / BLOCK])?;
                views.truncate(rows);
            }
            Ok(())
        })?;
        if views.is_empty() {
            return Ok(array.slice(0, rows));
        }
        views.extend_from_slice(&given.views[views.len()..]);
        // SAFETY: each view is the array's own, or of a part of one, which is cut between characters if they are UTF-8.
        return Ok(unsafe { strings::array(views, given.buffers.to_vec(), nulls, encoding == Encoding::Utf8) });
    }
    let most = match part {
        Part::Bytes { count, .. } => count,
        Part::Characters { count, .. } => count.saturating_mul(4),
        Part::Trimmed { .. } => u64::MAX,
    };
    let capacity = most.saturating_mul(rows as u64).min(contiguous(strings).map_or(0, <[u8]>::len) as u64) as usize;
    let (mut offsets, mut bytes) = (Ends::new(array.data_type(), rows), Vec::with_capacity(capacity + SLACK));
    for_each_cut(strings, encoding, part, &mut |spans, cuts| {
        let ends = match spans.extent {
            Some((tail, len)) if cuts.changed == 0 => {
                bytes.extend_from_slice(&tail[..len]);
                spans.ends()
            }
            _ => mend(spans, cuts).and_then(|()| spans.pack(spans.rows(), &cuts.starts, &cuts.ends, &mut bytes))?,
        };
        offsets.push(&ends, spans.count, &bytes)
    })?;
    // SAFETY: each row ends where its bytes were copied to, and is cut between characters if they are UTF-8.
    Ok(unsafe { builder::array(array.data_type(), offsets.into_buffer(), bytes, nulls) })
}
