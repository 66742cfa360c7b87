//! Columns that grow a value at a time, and can take back the values of a document that turns out to be faulty.

use std::sync::Arc;

use arrow_array::{ArrayRef, ListArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::FieldRef;

use crate::text::TextWriter;
use crate::{Result, map};

#[derive(Default)]
pub(super) struct Texts {
    /// The finished values, and then the one being written.
    pub out: TextWriter,
    ends: Vec<u32>,
    valid: Vec<bool>,
}

impl Texts {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// Drops what has been written of the present value.
    #[inline]
    pub fn discard(&mut self) {
        self.out.bytes.truncate(self.ends.last().map_or(0, |&end| end as usize));
    }

    #[inline]
    pub fn end(&mut self, is_valid: bool) -> Result<()> {
        if !is_valid {
            self.discard();
        }
        self.out.check_room(0)?;
        self.ends.push(self.out.len() as u32);
        self.valid.push(is_valid);
        Ok(())
    }

    pub fn truncate(&mut self, len: usize) {
        self.ends.truncate(len);
        self.valid.truncate(len);
        self.discard();
    }

    pub fn finish(self) -> Result<ArrayRef> {
        let (rows, all) = (self.len(), crate::text::Text::from(&self.out.bytes[..]));
        let nulls = Some(NullBuffer::from(self.valid)).filter(|nulls| nulls.null_count() > 0);
        map::write_strings(rows, nulls, false, |row, out| {
            let start = row.checked_sub(1).map_or(0, |before| self.ends[before]);
            out.push(all.part(start as usize..self.ends[row] as usize));
            Ok(())
        })
    }
}

/// The offsets of lists or maps.
pub(super) struct Lists(Vec<i32>);

impl Default for Lists {
    fn default() -> Self {
        Self(vec![0])
    }
}

impl Lists {
    /// The items of the finished lists.
    pub fn items(&self) -> usize {
        self.0[self.0.len() - 1] as usize
    }

    pub fn end(&mut self, items: usize) -> Result<()> {
        self.0.push(items.try_into().or(Err(crate::Error::TooLong(i32::MAX as usize)))?);
        Ok(())
    }

    pub fn truncate(&mut self, len: usize) {
        self.0.truncate(len + 1);
    }

    pub fn offsets(self) -> OffsetBuffer<i32> {
        OffsetBuffer::new(self.0.into())
    }

    pub fn finish(self, item: FieldRef, items: ArrayRef, nulls: Option<NullBuffer>) -> Result<ArrayRef> {
        Ok(Arc::new(ListArray::try_new(item, self.offsets(), items, nulls)?))
    }
}
