//! The loops whose results are strings. They make views without a branch on each string's length, and check that the
//! results are UTF-8 where they must be, whatever the function did.

use std::hint::select_unpredictable;
use std::ops::Range;
use std::sync::Arc;

use arrow_array::{ArrayRef, BinaryViewArray, ListArray, StringViewArray};
use arrow_buffer::{Buffer, NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field};

use super::visit_valid;
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::strings::INLINE;
use crate::text::{Text, TextColumn, TextWriter, chunk_at, continues};
use crate::{Error, Result};

/// The view of the `len` bytes that `head` starts with. If they are too many to be inline, they lie at `location`: a
/// buffer's index in the low half, and an offset in the high one.
#[inline(always)]
pub(super) fn view(head: u128, len: usize, location: u64) -> u128 {
    /// For each length, the bits of the view's first four bytes of text and of its last eight.
    const MASKS: [[u64; 2]; INLINE + 1] = {
        let (mut masks, mut len) = ([[0; 2]; INLINE + 1], 0);
        while len <= INLINE {
            let bits = ((1_u128 << (8 * len)) - 1) << 32;
            masks[len] = [bits as u64, (bits >> 64) as u64];
            len += 1;
        }
        masks
    };
    let (shifted, [first, rest]) = (head << 32, MASKS[len.min(INLINE)]);
    let high = select_unpredictable(len > INLINE, location, (shifted >> 64) as u64 & rest);
    u128::from(high) << 64 | u128::from(shifted as u64 & first | len as u64)
}

#[cold]
pub(super) fn not_utf8() -> Error {
    ArrowError::InvalidArgumentError("a function of strings made bytes that are not UTF-8".into()).into()
}

/// # Safety
/// The views are well formed for these buffers, `nulls` is as long as they are, and they are UTF-8 if `is_utf8`.
pub(super) unsafe fn array(
    views: Vec<u128>,
    buffers: Vec<Buffer>,
    nulls: Option<NullBuffer>,
    is_utf8: bool,
) -> ArrayRef {
    // SAFETY: the caller vouches for all that the checked constructors check.
    unsafe {
        match is_utf8 {
            true => Arc::new(StringViewArray::new_unchecked(views.into(), Arc::from(buffers), nulls)),
            false => Arc::new(BinaryViewArray::new_unchecked(views.into(), Arc::from(buffers), nulls)),
        }
    }
}

/// The range of bytes that `function` picks from each string of `column` that is not among `nulls`, or null if it picks
/// none. The result has the column's type and shares its buffers.
///
/// Panics on a range that is not inside its string.
///
/// ```
/// use farro_kernels::arrow::array::{StringViewArray, cast::AsArray};
/// use farro_kernels::text::{self, TextColumn};
/// use farro_kernels::{Error, map};
///
/// let grains = StringViewArray::from(vec!["épeautre", "oat"]);
/// let starts = map::substrings(TextColumn::new(&grains)?, 2, None, |_, grain| Ok::<_, Error>(Some(text::left(grain, 2))))?;
/// assert_eq!(starts.as_string_view().value(0), "ép");
/// # Ok::<(), Error>(())
/// ```
pub fn substrings<'a, E: From<Error>>(
    column: TextColumn<'a>,
    rows: usize,
    nulls: Option<NullBuffer>,
    function: impl FnMut(usize, Text<'a>) -> Result<Option<Range<usize>>, E>,
) -> Result<ArrayRef, E> {
    check_len("the strings", column.len().unwrap_or(rows), rows)?;
    let mut views = vec![0; rows];
    let nulls = narrow(column, &mut views, nulls, function)?;
    // SAFETY: each view is empty, or one that `narrow` made.
    Ok(unsafe { array(views, column.buffers().to_vec(), nulls, column.is_utf8()) })
}

/// Gives the `rows` whose bit is set a view of what `function` picks, and clears the bits of those where it picks nothing.
///
/// Each view is a part of one of the column's own, with its true prefix. A part of over 12 bytes is of a view that is not
/// inline, whose location is real. A part of UTF-8 is cut between characters, and so is UTF-8.
#[inline(always)]
fn narrow<'a, E: From<Error>>(
    column: TextColumn<'a>,
    slots: &mut [u128],
    rows: Option<NullBuffer>,
    mut function: impl FnMut(usize, Text<'a>) -> Result<Option<Range<usize>>, E>,
) -> Result<Option<NullBuffer>, E> {
    check_reach(column)?;
    let may_be_cut = column.is_utf8() && !column.is_ascii();
    visit_valid::<E>(
        slots.len(),
        rows,
        #[inline(always)]
        move |row| {
            let text = column.get(row);
            let Some(Range { start, end }) = function(row, text)? else { return Ok(false) };
            let len = text.bytes()[start..end].len();
            if len == text.len() {
                slots[row] = column.view(row);
                return Ok(true);
            } else if may_be_cut && !(text.is_boundary(start) & text.is_boundary(end)) {
                return Err(not_utf8().into());
            }
            slots[row] = view(text.chunk(start), len, column.location(row).wrapping_add((start as u64) << 32));
            Ok(true)
        },
    )
}

/// Only a buffer of over 4 GiB has bytes that no view can start at.
fn check_reach(column: TextColumn) -> Result<()> {
    let is_reached = column.buffers().iter().all(|buffer| u32::try_from(buffer.len()).is_ok());
    if is_reached { Ok(()) } else { Err(Error::TooLong(u32::MAX as usize)) }
}

/// The items of the lists that [`substring_lists`] makes.
#[derive(Debug)]
pub struct Parts<'a> {
    views: Vec<u128>,
    text: Text<'a>,
    location: u64,
}

impl Parts<'_> {
    /// Appends a range of the row's bytes to its list. Panics on one that is not inside its string.
    #[inline(always)]
    pub fn push(&mut self, Range { start, end }: Range<usize>) {
        let len = self.text.bytes()[start..end].len();
        self.views.push(view(self.text.chunk(start), len, self.location.wrapping_add((start as u64) << 32)));
    }
}

/// A list of the parts that `function` picks from each string of `column` that is not among `nulls`. They are bytes, and
/// share the column's buffers. Fails if there are several rows, whose views would be over [`TextWriter::MAX_BYTES`].
///
/// ```
/// use farro_kernels::arrow::array::{StringViewArray, cast::AsArray};
/// use farro_kernels::text::TextColumn;
/// use farro_kernels::{Error, map};
///
/// let grains = StringViewArray::from(vec!["spelt"]);
/// let halves = map::substring_lists(TextColumn::new(&grains)?, 1, None, |grain, parts| {
///     parts.push(0..2);
///     parts.push(2..grain.len());
///     Ok::<_, Error>(())
/// })?;
/// assert_eq!(halves.values().as_binary_view().value(1), b"elt");
/// # Ok::<(), Error>(())
/// ```
pub fn substring_lists<'a, E: From<Error>>(
    column: TextColumn<'a>,
    rows: usize,
    nulls: Option<NullBuffer>,
    mut function: impl FnMut(Text<'a>, &mut Parts<'a>) -> Result<(), E>,
) -> Result<ListArray, E> {
    check_len("the strings", column.len().unwrap_or(rows), rows)?;
    check_reach(column)?;
    let mut parts = Parts { views: Vec::with_capacity(4 * rows), text: "".into(), location: 0 };
    let mut ends = vec![0; rows + 1];
    let most = if rows > 1 { TextWriter::MAX_BYTES / size_of::<u128>() } else { i32::MAX as usize };
    let nulls = visit_valid::<E>(
        rows,
        nulls,
        #[inline(always)]
        |row| {
            (parts.text, parts.location) = (column.get(row), column.location(row));
            function(parts.text, &mut parts)?;
            if parts.views.len() > most {
                return Err(Error::TooManyItems(most).into());
            }
            ends[row + 1] = parts.views.len() as i32;
            Ok(true)
        },
    )?;
    if nulls.is_some() {
        (0..rows).for_each(|row| ends[row + 1] = ends[row + 1].max(ends[row]));
    }
    // SAFETY: each view is a part of one of the column's own, with its true prefix. A part of over 12 bytes is of a view
    // that is not inline, whose location is real.
    let items = unsafe { array(parts.views, column.buffers().to_vec(), None, false) };
    let item = Arc::new(Field::new_list_field(DataType::BinaryView, true));
    Ok(ListArray::new(item, OffsetBuffer::new(ends.into()), items, nulls))
}

/// What `function` writes for each of `rows` rows that is not among `nulls`: as strings if `is_utf8`, and otherwise as
/// bytes. Fails if all of it is over [`TextWriter::MAX_BYTES`].
///
/// ```
/// use farro_kernels::arrow::array::cast::AsArray;
/// use farro_kernels::{Error, map};
///
/// let stars = map::write_strings(3, None, true, |row, out| out.repeat(b"*", row))?;
/// assert_eq!(stars.as_string_view().value(2), "**");
/// # Ok::<(), Error>(())
/// ```
pub fn write_strings<E: From<Error>>(
    rows: usize,
    nulls: Option<NullBuffer>,
    is_utf8: bool,
    mut function: impl FnMut(usize, &mut TextWriter) -> Result<(), E>,
) -> Result<ArrayRef, E> {
    write_optional_strings(
        rows,
        nulls,
        is_utf8,
        #[inline(always)]
        move |row, out| function(row, out).map(Some),
    )
}

/// Like [`write_strings`], but a row is null if `function` gives `None`, whatever it has written.
pub fn write_optional_strings<E: From<Error>>(
    rows: usize,
    nulls: Option<NullBuffer>,
    is_utf8: bool,
    mut function: impl FnMut(usize, &mut TextWriter) -> Result<Option<()>, E>,
) -> Result<ArrayRef, E> {
    // Until all is written a view holds only its start and its end: to read back bytes that were just stored stalls.
    let (mut views, mut out) = (vec![0_u128; rows], TextWriter::with_capacity(32 * rows));
    let mut start = 0;
    let nulls = visit_valid::<E>(
        rows,
        nulls,
        #[inline(always)]
        |row| {
            if function(row, &mut out)?.is_none() {
                out.bytes.truncate(start);
                return Ok(false);
            }
            out.check_room(0)?;
            views[row] = (out.len() as u128) << 64 | start as u128;
            start = out.len();
            Ok(true)
        },
    )?;
    let mut bytes = out.into_bytes();
    let (is_cut, longest) = autovectorize(
        #[inline(always)]
        || {
            let (mut is_cut, mut longest) = (false, 0);
            for slot in &mut views {
                let (start, end) = (*slot as u64 as usize, (*slot >> 64) as usize);
                let (head, len) = (chunk_at::<u128>(&bytes, start), bytes[start..end].len());
                (is_cut, longest) = (is_cut | continues(head as u8), longest.max(len));
                *slot = view(head, len, (start as u64) << 32);
            }
            (is_cut, longest)
        },
    );
    if is_utf8 && (is_cut || simdutf8::basic::from_utf8(&bytes).is_err()) {
        return Err(not_utf8().into());
    }
    if bytes.len() < bytes.capacity() / 4 {
        bytes.shrink_to_fit();
    }
    let buffers = Vec::from_iter((longest > INLINE).then(|| Buffer::from_vec(bytes)));
    // SAFETY: each view was made from a range of the one buffer, which is under 4 GiB. That is UTF-8 if it must be, and
    // every view starts at a character and ends where another starts or the buffer does.
    Ok(unsafe { array(views, buffers, nulls, is_utf8) })
}
