//! Growing bitmaps.

use arrow_buffer::{BooleanBuffer, NullBuffer};

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, count_ones, low_bits};
use crate::slice::concat::{copy_bits, fill_last_word};
use crate::writer::append;

/// The bits past the last are zeros.
#[derive(Debug)]
pub(in crate::compat) struct BitsBuilder {
    words: Vec<u64>,
    len: usize,
}

impl BitsBuilder {
    pub fn new(rows: usize) -> Self {
        Self { words: Vec::with_capacity(rows.div_ceil(BLOCK)), len: 0 }
    }

    pub fn push(&mut self, bits: Bitmap) -> Result<()> {
        let rest = fill_last_word(&mut self.words, self.len, bits);
        if rest.len() > 2 * BLOCK {
            append(&mut self.words, rest.len().div_ceil(BLOCK), |out| copy_bits(rest, out))?;
        } else {
            self.words.extend((0..rest.len().div_ceil(BLOCK)).map(|block| rest.word(block)));
        }
        self.len += bits.len();
        Ok(())
    }

    fn push_ones(&mut self, count: usize) {
        if let (Some(last), filled @ 1..) = (self.words.last_mut(), self.len % BLOCK) {
            *last |= u64::MAX << filled;
        }
        self.len += count;
        self.words.resize(self.len.div_ceil(BLOCK), u64::MAX);
        self.truncate(self.len);
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
        self.words.truncate(self.len.div_ceil(BLOCK));
        if let Some(last) = self.words.get_mut(self.len / BLOCK) {
            *last &= low_bits(self.len % BLOCK);
        }
    }

    pub fn size(&self) -> usize {
        8 * self.words.capacity()
    }

    pub fn finish(self) -> BooleanBuffer {
        BooleanBuffer::new(self.words.into(), 0, self.len)
    }
}

/// A validity that has no bitmap until a row is null.
#[derive(Debug)]
pub(in crate::compat) struct Validity {
    /// The rows up to the last array that had nulls.
    bits: BitsBuilder,
    planned: usize,
    rows: usize,
    nulls: usize,
}

impl Validity {
    pub fn new(planned: usize) -> Self {
        Self { bits: BitsBuilder::new(0), planned, rows: 0, nulls: 0 }
    }

    /// Appends `rows` rows, which have this validity if any.
    #[inline]
    pub fn push(&mut self, nulls: Option<&NullBuffer>, rows: usize) -> Result<()> {
        if let Some(nulls) = nulls.filter(|nulls| nulls.null_count() > 0) {
            self.bits.words.reserve(self.planned.div_ceil(BLOCK).saturating_sub(self.bits.words.len()));
            self.catch_up();
            self.bits.push(nulls.into())?;
            self.nulls += nulls.null_count();
        }
        self.rows += nulls.map_or(rows, NullBuffer::len);
        Ok(())
    }

    fn catch_up(&mut self) {
        if self.rows > self.bits.len {
            self.bits.push_ones(self.rows - self.bits.len);
        }
    }

    pub fn truncate(&mut self, rows: usize) {
        self.rows = self.rows.min(rows);
        self.bits.truncate(self.rows);
        self.nulls = self.bits.len - count_ones(&self.bits.words);
    }

    pub fn size(&self) -> usize {
        self.bits.size()
    }

    pub fn finish(mut self) -> Option<NullBuffer> {
        (self.nulls > 0).then(|| {
            self.catch_up();
            // SAFETY: the nulls were counted with the bitmaps that they are in.
            unsafe { NullBuffer::new_unchecked(self.bits.finish(), self.nulls) }
        })
    }
}
