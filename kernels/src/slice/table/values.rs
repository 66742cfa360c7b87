//! The strings that a table keeps, and how a chunk is compared with them.

use arrow_buffer::Buffer;
use bytemuck::{cast, cast_ref, cast_slice};

use super::chunk::{RowSet, rows_of};
use super::probe::Keys;
use super::spans::{Chunk, Span, WINDOW};
use super::words::{Verdict, Words};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::INLINE;

/// Blocks double from the least size to the greatest, and are never moved.
const BLOCK_BYTES: [usize; 2] = [1 << 10, 1 << 20];

/// Up to this many bytes of blocks are in the cache, and need no prefetching.
const CACHED_BYTES: usize = 1 << 20;

/// Strings by id, as Arrow's views.
#[derive(Debug, Default)]
pub(super) struct Values {
    pub views: Vec<u128>,
    /// Each ends in a window that no value uses.
    blocks: Vec<Vec<u8>>,
    block_bytes: usize,
}

impl Values {
    pub fn bytes(&self) -> usize {
        self.views.capacity() * 16 + self.blocks.capacity() * size_of::<Vec<u8>>() + self.block_bytes
    }

    pub fn into_views(self) -> (Vec<u128>, Vec<Buffer>) {
        (self.views, self.blocks.into_iter().map(Buffer::from_vec).collect())
    }

    /// The bytes of a view that is long.
    #[inline(always)]
    pub fn span(&self, view: &u128) -> Span<'_> {
        span(&self.blocks, view)
    }

    /// Copies some of a chunk's rows, which ascend.
    pub fn append(&mut self, chunk: &Chunk<'_>, rows: &[u16]) {
        let first = self.views.len();
        if rows.len() == chunk.views.len() {
            self.views.extend_from_slice(chunk.views);
        } else {
            self.views.extend(rows.iter().map(|&row| chunk.views[usize::from(row)]));
        }
        if !chunk.has_long() {
            return;
        }
        // Short and long rows often alternate at random, so the long ones are first listed without a branch.
        let (mut long, mut count, mut bytes) = (vec![0; rows.len()], 0, 0);
        for (at, &view) in self.views[first..].iter().enumerate() {
            let len = view as u32 as usize;
            long[count] = at as u16;
            count += usize::from(len > INLINE);
            bytes += len;
        }
        // Strings that lie side by side are copied together.
        let (mut run, mut end, mut room) = (Span { buffer: &[], offset: 0, len: 0 }, 0, 0);
        if let Some(block) = self.blocks.last() {
            (end, room) = (block.len() - WINDOW, block.capacity().min(i32::MAX as usize).saturating_sub(block.len()));
        }
        for at in long[..count].iter().map(|&at| usize::from(at)) {
            let span = chunk.span(rows[at].into());
            if span.len > room || !std::ptr::eq(span.buffer, run.buffer) || span.offset != run.offset + run.len {
                self.copy(run.bytes());
                run = Span { len: 0, ..span };
                if span.len > room {
                    (end, room) = (0, self.add_block(span.len.max(bytes.min(BLOCK_BYTES[1]))));
                }
            }
            let view = &mut self.views[first + at];
            *view = cast([*view as u64, (self.blocks.len() - 1) as u64 | (end as u64) << 32]);
            (run.len, end, room, bytes) = (run.len + span.len, end + span.len, room - span.len, bytes - span.len);
        }
        self.copy(run.bytes());
    }

    /// Into the last block, which has room.
    #[inline(always)]
    fn copy(&mut self, bytes: &[u8]) {
        if let Some(block) = self.blocks.last_mut() {
            block.truncate(block.len() - WINDOW);
            block.extend_from_slice(bytes);
            block.extend_from_slice(&[0; WINDOW]);
        }
    }

    /// Returns its room, which is at least `bytes`.
    #[cold]
    fn add_block(&mut self, bytes: usize) -> usize {
        let doubled = 2 * self.blocks.last().map_or(0, Vec::capacity);
        let room = doubled.clamp(BLOCK_BYTES[0], BLOCK_BYTES[1]).max(bytes + WINDOW) - WINDOW;
        let mut block = Vec::with_capacity(room + WINDOW);
        block.resize(WINDOW, 0);
        self.block_bytes += block.capacity();
        self.blocks.push(block);
        room
    }
}

#[inline(always)]
fn span<'a>(blocks: &'a [Vec<u8>], view: &u128) -> Span<'a> {
    let [len, _, block, offset] = cast_ref::<_, [u32; 4]>(view).map(|word| word as usize);
    Span { buffer: &blocks[block], offset, len }
}

/// A chunk beside a table's values.
#[derive(Clone, Copy)]
pub(super) struct Compared<'a> {
    pub values: &'a Values,
    pub chunk: &'a Chunk<'a>,
}

impl<'a> Compared<'a> {
    /// Checks the candidates of the valid rows.
    pub fn check(self, ids: &[u32]) -> Result<Verdict> {
        let Self { values, chunk } = self;
        let short = Words { known: cast_slice(&values.views), rows: cast_slice(chunk.views), width: 2 };
        let mut verdict = short.check(ids, &chunk.long)?;
        if chunk.has_long() {
            dispatch(CheckLong { keys: self, ids, verdict: &mut verdict })?;
        }
        verdict.wrong.iter_mut().zip(chunk.valid).for_each(|(wrong, valid)| *wrong &= valid);
        Ok(verdict)
    }

    #[inline(always)]
    fn is(&self, row: usize, other: u128, span: impl FnOnce() -> Span<'a>) -> bool {
        let view = self.chunk.views[row];
        match view as u32 as usize {
            ..=INLINE => other == view,
            _ => other as u32 == view as u32 && span().bytes() == self.chunk.span(row).bytes(),
        }
    }
}

impl Keys for Compared<'_> {
    fn is_known(&self, row: usize, id: usize) -> bool {
        self.is(row, self.values.views[id], || self.values.span(&self.values.views[id]))
    }

    fn are_equal(&self, row: usize, other: usize) -> bool {
        self.is(row, self.chunk.views[other], || self.chunk.span(other))
    }
}

/// Adds the long rows whose candidate has another key to a verdict.
struct CheckLong<'a> {
    keys: Compared<'a>,
    ids: &'a [u32],
    verdict: &'a mut Verdict,
}

impl Kernel for CheckLong<'_> {
    type Output = ();

    fn scalar(self) {
        let rows: RowSet = std::array::from_fn(|block| self.keys.chunk.long[block] & self.verdict.found[block]);
        for row in rows_of(&rows).filter(|&row| !self.keys.is_known(row, self.ids[row] as usize)) {
            self.verdict.wrong[row / BLOCK] |= 1 << (row % BLOCK);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { keys: Compared { values, chunk: sets }, ids, verdict: Verdict { found, wrong } } = self;
        let (chunk, views, blocks, ids) = (*sets, &values.views[..], &values.blocks[..], &ids[..sets.views.len()]);
        let ahead = if values.block_bytes <= CACHED_BYTES { 0 } else { found.len() };
        for block in 0..=found.len() {
            // The bytes of one block's keys are fetched while those of the block before are compared.
            for bit in SetBits(if block < ahead { sets.long[block] & found[block] } else { 0 }) {
                let [len, _, at, offset] = *cast_ref::<_, [u32; 4]>(&views[ids[block * BLOCK + bit] as usize]);
                if let Some(bytes) = blocks.get(at as usize) {
                    Vector::<S, u8>::prefetch(bytes, offset as usize);
                    Vector::<S, u8>::prefetch(bytes, offset as usize + WINDOW.max(len as usize) - 1);
                }
            }
            let Some(block) = block.checked_sub(1) else { continue };
            for bit in SetBits(found[block] & sets.long[block] & !sets.huge[block]) {
                let (known, own) = (&views[ids[block * BLOCK + bit] as usize], chunk.span(block * BLOCK + bit));
                if *known as u32 as usize != own.len || !own.equals(simd, span(blocks, known)) {
                    std::hint::cold_path();
                    wrong[block] |= 1 << bit;
                }
            }
            for bit in SetBits(found[block] & sets.huge[block]) {
                let (known, own) = (&views[ids[block * BLOCK + bit] as usize], chunk.span(block * BLOCK + bit));
                if *known as u32 as usize != own.len || !own.equals_huge(simd, span(blocks, known)) {
                    std::hint::cold_path();
                    wrong[block] |= 1 << bit;
                }
            }
        }
    }
}
