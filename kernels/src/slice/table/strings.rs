//! A hash table from byte strings to dense ids.

use std::ops::Range;

use arrow_buffer::Buffer;
use bytemuck::{cast, cast_slice};

use super::ABSENT;
use super::chunk::{CHUNK, fill_unselected, first_null};
use super::hasher::KeyHasher;
use super::index::{Index, Matcher, OneByOne, check_key_count};
use super::spans::{Chunk, Span, WINDOW, for_each_chunk};
use super::words::mismatches;
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, SetBits, check_mask};
use crate::error::check_len;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::Strings;
use crate::strings::INLINE;

/// Blocks double from the least size to the greatest, and are never moved.
const BLOCK_BYTES: [usize; 2] = [1 << 10, 1 << 20];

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

/// The keys by id, as Arrow's views.
#[derive(Debug, Default)]
struct Values {
    views: Vec<u128>,
    /// Each ends in a window that no value uses.
    blocks: Vec<Vec<u8>>,
    block_bytes: usize,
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
            _ => self.values.span(*view).bytes(),
        })
    }

    /// The id of the null, if it has seen one.
    pub fn null_id(&self) -> Option<u32> {
        self.null
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let Values { views, blocks, block_bytes } = &self.values;
        self.index.bytes() + views.capacity() * 16 + blocks.capacity() * size_of::<Vec<u8>>() + block_bytes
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
            let doubtful = self.candidates(chunk, tags, ids)?;
            for (block, doubtful) in doubtful.into_iter().enumerate() {
                for row in SetBits(doubtful).map(|row| block * BLOCK + row) {
                    ids[row] = self.index.find(OneByOne, tags[row], |id| self.values.is(id, chunk, row));
                }
            }
            Ok(())
        })?;
        fill_unselected(ids, valid, self.null.unwrap_or(ABSENT))
    }

    /// The views of its keys, where that of the null is empty, and their buffers.
    pub(crate) fn into_views(self) -> (Vec<u128>, Vec<Buffer>) {
        (self.values.views, self.values.blocks.into_iter().map(Buffer::from_vec).collect())
    }

    fn insert_valid(
        &mut self,
        strings: Strings<'_>,
        valid: Option<Bitmap<'_>>,
        ids: &mut [u32],
        rows: Range<usize>,
    ) -> Result<()> {
        let mut tags = [0; CHUNK];
        for_each_chunk(strings, valid, rows, &mut |rows, chunk| {
            self.index.reserve(self.len() + rows.len(), self.spare_bytes);
            let (tags, ids) = (&mut tags[..rows.len()], &mut ids[rows]);
            let doubtful = self.candidates(chunk, tags, ids)?;
            dispatch(Insert { table: self, chunk, tags, doubtful, ids })
        })
    }

    /// Writes the tags and the candidates, and returns the valid rows whose candidate has another key.
    fn candidates(&self, chunk: &Chunk<'_>, tags: &mut [u32], ids: &mut [u32]) -> Result<[u64; CHUNK / BLOCK]> {
        if chunk.has_long() {
            let digests = &mut [0; CHUNK][..tags.len()];
            chunk.digests(&self.hasher, digests)?;
            self.hasher.tags(digests, 1, tags)?;
        } else {
            self.hasher.tags(cast_slice(chunk.views), 2, tags)?;
        }
        self.index.candidates(tags, cast_slice(&self.values.views), 2, ids)?;
        dispatch(Check { table: self, chunk, ids })
    }
}

impl Values {
    /// The bytes of a view that is long.
    #[inline(always)]
    fn span(&self, view: u128) -> Span<'_> {
        let [len, _, block, offset] = cast::<_, [u32; 4]>(view).map(|word| word as usize);
        Span { tail: &self.blocks[block][offset..], len }
    }

    /// Whether an id's key is that of a row.
    fn is(&self, id: usize, chunk: &Chunk<'_>, row: usize) -> bool {
        let (known, view) = (self.views[id], chunk.views[row]);
        match view as u32 as usize {
            ..=INLINE => known == view,
            _ => known as u32 == view as u32 && self.span(known).bytes() == chunk.span(row).bytes(),
        }
    }

    #[inline(always)]
    fn push(&mut self, chunk: &Chunk<'_>, row: usize) {
        let view = chunk.views[row];
        if view as u32 as usize <= INLINE {
            return self.views.push(view);
        }
        let bytes = chunk.span(row).bytes();
        if self.blocks.last().is_none_or(|block| block.capacity() - block.len() < bytes.len()) {
            self.add_block(bytes.len());
        }
        let last = self.blocks.len() - 1;
        let block = &mut self.blocks[last];
        let offset = block.len() - WINDOW;
        block.truncate(offset);
        block.extend_from_slice(bytes);
        block.extend_from_slice(&[0; WINDOW]);
        self.views.push(cast([view as u64, last as u64 | (offset as u64) << 32]));
    }

    #[cold]
    fn add_block(&mut self, bytes: usize) {
        let doubled = 2 * self.blocks.last().map_or(0, Vec::capacity);
        let mut block = Vec::with_capacity(doubled.clamp(BLOCK_BYTES[0], BLOCK_BYTES[1]).max(bytes + WINDOW));
        block.resize(WINDOW, 0);
        self.block_bytes += block.capacity();
        self.blocks.push(block);
    }
}

/// Gives the valid rows whose candidate has another key.
struct Check<'a> {
    table: &'a StringTable,
    chunk: &'a Chunk<'a>,
    ids: &'a [u32],
}

impl Kernel for Check<'_> {
    type Output = [u64; CHUNK / BLOCK];

    fn scalar(self) -> Self::Output {
        let (Self { table, chunk, ids }, mut wrong) = (self, [0; _]);
        for (block, &valid) in chunk.valid.iter().enumerate() {
            let is_wrong = |row: usize| ids[row] != ABSENT && !table.values.is(ids[row] as usize, chunk, row);
            wrong[block] = SetBits(valid).filter(|row| is_wrong(block * BLOCK + row)).map(|row| 1 << row).sum();
        }
        wrong
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Self::Output {
        let (Self { table: StringTable { index, values, .. }, chunk, ids }, mut wrong) = (self, [0; _]);
        let mut long = [0; CHUNK / BLOCK];
        for (block, ids) in ids.chunks(BLOCK).enumerate() {
            let (found, views) = (Vector::below(simd, ids, ABSENT), cast_slice(&chunk.views[block * BLOCK..]));
            long[block] = found & chunk.long[block];
            let short = mismatches(cast_slice(&values.views), views, 2, ids, found & !long[block]);
            wrong[block] = short & chunk.valid[block];
        }
        let ahead = if index.is_cached() { 0 } else { long.len() };
        for block in 0..=long.len() {
            // The bytes of one block's keys are fetched while those of the block before are compared.
            for row in SetBits(if block < ahead { long[block] } else { 0 }) {
                let [len, _, at, offset] = cast::<_, [u32; 4]>(values.views[ids[block * BLOCK + row] as usize]);
                if let Some(bytes) = values.blocks.get(at as usize).filter(|_| len as usize > INLINE) {
                    Vector::<S, u8>::prefetch(bytes, offset as usize);
                    Vector::<S, u8>::prefetch(bytes, offset as usize + WINDOW.max(len as usize) - 1);
                }
            }
            let Some(block) = block.checked_sub(1) else { continue };
            for bit in SetBits(long[block]) {
                let row = block * BLOCK + bit;
                let (known, span) = (values.views[ids[row] as usize], chunk.span(row));
                if known as u32 as usize != span.len || !span.equals(simd, values.span(known)) {
                    std::hint::cold_path();
                    wrong[block] |= 1 << bit;
                }
            }
        }
        wrong
    }
}

/// Settles the valid rows that have no candidate or a doubtful one. The index has room for them.
struct Insert<'a> {
    table: &'a mut StringTable,
    chunk: &'a Chunk<'a>,
    tags: &'a [u32],
    doubtful: [u64; CHUNK / BLOCK],
    ids: &'a mut [u32],
}

impl Insert<'_> {
    #[inline(always)]
    fn settle(&mut self, matcher: impl Matcher, row: usize) {
        let StringTable { index, values, .. } = self.table;
        let new = values.views.len() as u32;
        self.ids[row] = index.insert(matcher, self.tags[row], new, |id| values.is(id, self.chunk, row));
        if self.ids[row] == new {
            values.push(self.chunk, row);
        }
    }
}

impl Kernel for Insert<'_> {
    type Output = ();

    fn scalar(mut self) {
        for (block, &valid) in self.chunk.valid.iter().enumerate() {
            SetBits(valid).for_each(|row| self.settle(OneByOne, block * BLOCK + row));
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, simd: S) {
        for block in 0..self.ids.len().div_ceil(BLOCK) {
            let absent = !Vector::below(simd, &self.ids[block * BLOCK..], ABSENT);
            for row in SetBits(self.chunk.valid[block] & absent | self.doubtful[block]) {
                self.settle(simd, block * BLOCK + row);
            }
        }
    }
}
