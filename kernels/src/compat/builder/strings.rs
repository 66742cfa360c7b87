//! Growing strings with offsets.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::types::ByteArrayType;
use arrow_array::{ArrayRef, GenericByteArray, OffsetSizeTrait};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::ArrowError;
use bytemuck::Pod;

use crate::Result;
use crate::bitmap::BLOCK;
use crate::slice::concat::{Extent, concat_after};
use crate::slice::runs;
use crate::strings::{Offsets, Rows};
use crate::writer::append;

/// The offsets ascend from 0 to the length of the bytes. An error changes nothing.
#[derive(Debug)]
pub(in crate::compat) struct StringsBuilder<O> {
    offsets: Vec<O>,
    bytes: Vec<u8>,
}

impl<O: OffsetSizeTrait + Pod> StringsBuilder<O> {
    #[inline]
    pub fn new(rows: usize, bytes: usize) -> Self {
        let mut offsets = Vec::with_capacity(rows + 1);
        offsets.push(O::zero());
        Self { offsets, bytes: Vec::with_capacity(bytes) }
    }

    /// The last offset, if there is room for `more` bytes after it.
    #[inline]
    fn base(&self, more: usize) -> Result<O> {
        let total = self.bytes.len().saturating_add(more);
        O::from_usize(total).ok_or_else(|| ArrowError::OffsetOverflowError(total))?;
        Ok(O::usize_as(self.bytes.len()))
    }

    pub fn push_all(&mut self, strings: Offsets<O>) -> Result<()> {
        let (offsets, rows) = (strings.offsets(), strings.len());
        let bytes = strings.contents();
        let base = self.base(bytes.len())?;
        append(&mut self.offsets, rows, |out| runs::offsets(std::slice::from_ref(&(0..rows)), offsets, base, out))?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    pub fn push_runs(&mut self, strings: Offsets<O>, runs: &[Range<usize>]) -> Result<()> {
        let offsets = strings.offsets();
        let spans = runs.iter().map(|run| offsets[run.start].as_usize()..offsets[run.end].as_usize());
        let (rows, total) = (runs.iter().map(Range::len).sum(), spans.clone().map(|span| span.len()).sum());
        let base = self.base(total)?;
        append(&mut self.offsets, rows, |out| runs::offsets(runs, offsets, base, out))?;
        self.bytes.reserve(total);
        spans.for_each(|span| self.bytes.extend_from_slice(&strings.bytes()[span]));
        Ok(())
    }

    pub fn push_rows(&mut self, strings: Offsets<O>, rows: &[u32]) -> Result<()> {
        let (offsets, bytes) = (strings.offsets(), strings.bytes());
        let ranges = rows.iter().map(
            #[inline(always)]
            |&row| {
                (
                    bytes,
                    offsets[row as usize].as_usize(),
                    (offsets[row as usize + 1] - offsets[row as usize]).as_usize(),
                )
            },
        );
        let extent = ranges.clone().fold(Extent::default(), |extent, range| extent.and(range.2));
        self.push_ranges(ranges, extent)
    }

    /// Appends `ranges`, each a buffer, a start and a length, which `extent` measures.
    pub fn push_ranges<'a>(
        &mut self,
        ranges: impl Iterator<Item = (&'a [u8], usize, usize)>,
        extent: Extent,
    ) -> Result<()> {
        let base = self.base(extent.total)?;
        // The slack lets the last rows be copied at full width too.
        append(&mut self.bytes, extent.total + BLOCK, |bytes| {
            append(&mut self.offsets, extent.rows, |offsets| concat_after(base, ranges, extent, offsets, bytes))
        })
    }

    pub fn truncate(&mut self, rows: usize) {
        self.offsets.truncate(rows + 1);
        self.bytes.truncate(self.offsets[self.offsets.len() - 1].as_usize());
    }

    pub fn size(&self) -> usize {
        self.offsets.capacity() * size_of::<O>() + self.bytes.capacity()
    }

    /// # Safety
    /// Each row is a valid value of `T`, and `nulls` has a bit for each.
    pub unsafe fn finish<T: ByteArrayType<Offset = O>>(self, nulls: Option<NullBuffer>) -> ArrayRef {
        // SAFETY: the offsets are the running total of the bytes. The caller vouches for the rest.
        Arc::new(unsafe {
            let offsets = OffsetBuffer::new_unchecked(self.offsets.into());
            GenericByteArray::<T>::new_unchecked(offsets, self.bytes.into(), nulls)
        })
    }
}
