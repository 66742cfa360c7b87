//! Growing string views.

use std::sync::Arc;

use arrow_array::types::ByteViewType;
use arrow_array::{ArrayRef, GenericByteViewArray};
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::ArrowError;
use bytemuck::cast_slice;

use crate::Result;
use crate::bitmap::BLOCK;
use crate::compat::selection::Selection;
use crate::slice::views::{move_out, outside_bytes, rebase, rebase_written};
use crate::strings::Views;
use crate::writer::append;

/// The most bytes that a view's offset reaches.
const REACH: usize = i32::MAX as usize;

#[derive(Debug)]
pub(in crate::compat) struct ViewsBuilder {
    views: Vec<u128>,
    buffers: Vec<Buffer>,
    /// The strings that have been copied, and their place among the buffers, which is empty until they are sealed.
    own: Option<(Vec<u8>, usize)>,
}

impl ViewsBuilder {
    pub fn new(rows: usize) -> Self {
        Self { views: Vec::with_capacity(rows + BLOCK), buffers: Vec::new(), own: None }
    }

    /// Appends all the views, and keeps their buffers.
    pub fn push_sharing(&mut self, from: Views) -> Result<()> {
        self.check_room(from)?;
        let before = share(&mut self.buffers, from.buffers);
        append(&mut self.views, from.views.len(), |out| rebase(from.views, before, out))
    }

    fn check_room(&self, from: Views) -> Result<()> {
        let count = self.buffers.len() + from.buffers.len() + 1;
        Ok(i32::try_from(count).map(drop).map_err(|_| ArrowError::OffsetOverflowError(count))?)
    }

    /// Appends the views that a selection picks, or all of them, with a copy of their strings if those fill less than
    /// half of their buffers. An error adds no rows.
    pub fn push(&mut self, from: Views, rows: Option<Selection>) -> Result<()> {
        self.check_room(from)?;
        let Self { views, buffers, own } = self;
        let room = rows.map_or(from.views.len(), |rows| rows.room(16) / 16);
        append(views, room, |out| {
            match rows {
                Some(rows) => out.recast::<u8, _>(|out| rows.write_values(cast_slice(from.views), 16, out))?,
                None => out.extend_from_slice(from.views),
            }
            let used = if from.buffers.is_empty() { 0 } else { outside_bytes(out.written()) };
            let held: usize = from.buffers.iter().map(Buffer::capacity).sum();
            if used == 0 {
                return Ok(());
            } else if held / 2 <= used || used > REACH {
                return rebase_written(share(buffers, from.buffers), out);
            }
            if own.as_ref().is_some_and(|(bytes, _)| bytes.len() + used > REACH) {
                seal(own, buffers);
            }
            let (bytes, place) = own.get_or_insert_with(|| {
                buffers.push(Buffer::default());
                (Vec::new(), buffers.len() - 1)
            });
            let to = (*place as u32, bytes.len());
            append(bytes, used + BLOCK, |bytes| move_out(out.written(), from, to, bytes))
        })
    }

    pub fn truncate(&mut self, rows: usize) {
        self.views.truncate(rows);
    }

    pub fn size(&self) -> usize {
        let own = self.own.as_ref().map_or(0, |(bytes, _)| bytes.capacity());
        16 * self.views.capacity() + own + self.buffers.iter().map(Buffer::capacity).sum::<usize>()
    }

    /// # Safety
    /// Each row is a valid value of `T`, and `nulls` has a bit for each.
    pub unsafe fn finish<T: ByteViewType>(mut self, nulls: Option<NullBuffer>) -> ArrayRef {
        seal(&mut self.own, &mut self.buffers);
        // SAFETY: each view names the place of its string among the buffers. The caller vouches for the rest.
        Arc::new(unsafe { GenericByteViewArray::<T>::new_unchecked(self.views.into(), Arc::from(self.buffers), nulls) })
    }
}

fn seal(own: &mut Option<(Vec<u8>, usize)>, buffers: &mut [Buffer]) {
    if let Some((bytes, place)) = own.take() {
        buffers[place] = bytes.into();
    }
}

/// Adds buffers to a list, unless it ends with them, as it does after a slice of the same array. Returns how many
/// others come before them.
fn share(buffers: &mut Vec<Buffer>, more: &[Buffer]) -> u32 {
    let last = buffers.len().checked_sub(more.len()).map(|before| &buffers[before..]);
    if !last.is_some_and(|last| last.iter().zip(more).all(|(a, b)| !a.is_empty() && a.ptr_eq(b))) {
        buffers.extend_from_slice(more);
    }
    (buffers.len() - more.len()) as u32
}
