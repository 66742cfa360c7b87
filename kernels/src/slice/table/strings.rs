//! A hash table from byte strings to dense ids.

use std::ops::Range;

use arrow_buffer::Buffer;
use bytemuck::cast_slice;

use super::ABSENT;
use super::chunk::{CHUNK, fill_unselected, first_null, rows_of};
use super::hasher::KeyHasher;
use super::index::{Index, OneByOne, check_key_count};
use super::settle::Keys;
use super::spans::{Chunk, for_each_chunk};
use super::values::{Compared, Values};
use super::words::Verdict;
use crate::Result;
use crate::bitmap::{Bitmap, check_mask};
use crate::error::check_len;
use crate::slice::Strings;
use crate::strings::INLINE;

/// Numbers byte strings from zero, in the order in which it first sees them, and keeps a copy of each. The null is one
/// more key. Each table draws its own seed.
///
/// ```
/// use farro_kernels::slice::Strings;
/// use farro_kernels::slice::table::{ABSENT, StringTable};
///
/// let (mut table, mut ids) = (StringTable::new(), [0; 3]);
/// table.insert(Strings::new(&[0, 3, 6, 9], b"ryeoatrye")?, None, &mut ids)?;
/// assert_eq!((ids, table.get(1)), ([0, 1, 0], Some(&b"oat"[..])));
/// table.find(Strings::new(&[0, 3, 8, 11], b"oatspeltrye")?, None, &mut ids)?;
/// assert_eq!(ids, [1, ABSENT, 0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct StringTable {
    index: Index,
    hasher: KeyHasher,
    values: Values,
    null: Option<u32>,
    spare_bytes: usize,
}

impl Default for StringTable {
    fn default() -> Self {
        Self::new()
    }
}

impl StringTable {
    /// An empty table.
    pub fn new() -> Self {
        let (index, hasher) = (Index::with_capacity(0), KeyHasher::random());
        Self { index, hasher, values: Values::default(), null: None, spare_bytes: 0 }
    }

    /// Lets it take about this much memory while it has few keys, to grow less often.
    pub fn with_spare_bytes(self, bytes: usize) -> Self {
        Self { spare_bytes: bytes.min(1 << 20), ..self }
    }

    /// The number of distinct keys.
    pub fn len(&self) -> usize {
        self.values.views.len()
    }

    /// Whether it has no key.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The key of an id. `None` for the null, and for an id that no key has.
    pub fn get(&self, id: u32) -> Option<&[u8]> {
        let view = self.values.views.get(id as usize).filter(|_| self.null != Some(id))?;
        Some(match *view as u32 as usize {
            len @ ..=INLINE => &bytemuck::bytes_of(view)[4..][..len],
            _ => self.values.span(view).bytes(),
        })
    }

    /// The id of the null, if it has seen one.
    pub fn null_id(&self) -> Option<u32> {
        self.null
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.index.bytes() + self.values.bytes()
    }

    /// Makes room for `keys` keys in all, which spares it from growing in steps. Fails past 2^31.
    pub fn reserve(&mut self, keys: usize) -> Result<()> {
        check_key_count(keys)?;
        self.values.views.reserve_exact(keys.saturating_sub(self.len()));
        self.index.reserve(keys, 0);
        Ok(())
    }

    /// Writes each row's id, and adds the keys that are new. The rows that `valid` does not select are null. Fails if a
    /// key has 2 GiB, or if the keys that it has and these together pass 2^31.
    pub fn insert(&mut self, strings: Strings<'_>, valid: Option<Bitmap<'_>>, ids: &mut [u32]) -> Result<()> {
        check_len("the ids", ids.len(), strings.len())?;
        check_mask(valid, ids.len())?;
        check_key_count(self.len() + ids.len())?;
        let mut start = 0;
        if let Some(row) = first_null(valid.filter(|_| self.null.is_none())) {
            self.insert_valid(strings, None, ids, 0..row)?;
            (self.null, start) = (Some(self.len() as u32), row);
            self.values.views.push(0);
        }
        self.insert_valid(strings, valid, ids, start..ids.len())?;
        fill_unselected(ids, valid, self.null.unwrap_or(ABSENT))
    }

    /// Writes each row's id, or [`ABSENT`].
    pub fn find(&self, strings: Strings<'_>, valid: Option<Bitmap<'_>>, ids: &mut [u32]) -> Result<()> {
        check_len("the ids", ids.len(), strings.len())?;
        check_mask(valid, ids.len())?;
        let mut tags = [0; CHUNK];
        for_each_chunk(strings, valid, 0..ids.len(), &mut |rows, chunk| {
            let (tags, ids) = (&mut tags[..rows.len()], &mut ids[rows]);
            let keys = Compared { values: &self.values, chunk };
            self.tags(chunk, tags)?;
            for row in rows_of(&self.candidates(keys, tags, ids)?.wrong) {
                ids[row] = self.index.find(OneByOne, tags[row], |id| keys.is_known(row, id));
            }
            Ok(())
        })?;
        fill_unselected(ids, valid, self.null.unwrap_or(ABSENT))
    }

    /// Has an empty table point into the buffers of the one array that it will be given, in place of copying from them.
    pub(crate) fn share(&mut self, buffers: Vec<Buffer>) {
        self.values = Values::sharing(buffers);
    }

    /// Copies its keys after all, if the buffers that it shares are mostly of no use to it.
    pub(crate) fn compact(&mut self) -> Result<()> {
        self.values.compact()
    }

    /// The views of its keys, where that of the null is empty, and their buffers.
    pub(crate) fn into_views(self) -> (Vec<u128>, Vec<Buffer>) {
        self.values.into_views()
    }

    fn insert_valid(
        &mut self,
        strings: Strings<'_>,
        valid: Option<Bitmap<'_>>,
        ids: &mut [u32],
        rows: Range<usize>,
    ) -> Result<()> {
        let (mut tags, mut new) = ([0; CHUNK], [0; _]);
        for_each_chunk(strings, valid, rows, &mut |rows, chunk| {
            let (known, mut open) = (self.len(), chunk.valid);
            self.index.reserve(known + rows.len(), self.spare_bytes);
            let (keys, tags, ids) = (Compared { values: &self.values, chunk }, &mut tags[..rows.len()], &mut ids[rows]);
            self.tags(chunk, tags)?;
            if !self.index.expects_new {
                open = self.candidates(keys, tags, ids)?.unsettled(&open);
            }
            let new = self.index.settle((keys, known), (tags, &open), ids, &mut new)?;
            self.values.append(chunk, new);
            Ok(())
        })
    }

    fn tags(&self, chunk: &Chunk<'_>, tags: &mut [u32]) -> Result<()> {
        if !chunk.has_long() {
            return self.hasher.tags(cast_slice(chunk.views), 2, tags);
        }
        let digests = &mut [0; CHUNK][..tags.len()];
        chunk.digests(&self.hasher, digests)?;
        self.hasher.tags(digests, 1, tags)
    }

    fn candidates(&self, keys: Compared<'_>, tags: &[u32], ids: &mut [u32]) -> Result<Verdict> {
        self.index.candidates(tags, cast_slice(&self.values.views), 2, ids)?;
        keys.check(ids)
    }
}
