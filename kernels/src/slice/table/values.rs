//! The strings that a table keeps, and how a chunk is compared with them.

use arrow_buffer::Buffer;
use bytemuck::{cast, cast_slice};

use super::chunk::{CHUNK, RowSet, rows_of};
use super::prefetch;
use super::settle::Keys;
use super::spans::{Chunk, Span, WINDOW, for_each_chunk};
use super::words::{Verdict, Words};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::{Kernel, Simd, dispatch};
use crate::slice::Strings;
use crate::strings::{INLINE, Layout, Views};

/// Blocks double from the least size to the greatest, and are never moved.
const BLOCK_BYTES: [usize; 2] = [1 << 10, 1 << 20];

/// Up to this many bytes of blocks are in the cache, and need no prefetching.
const CACHED_BYTES: usize = 1 << 20;

/// Strings by id, as Arrow's views.
#[derive(Debug, Default)]
pub(super) struct Values {
    pub views: Vec<u128>,
    buffers: Vec<Buffer>,
    buffer_bytes: usize,
    /// The block after the buffers, which is being filled. Unless it is empty, it ends in a window that no value uses.
    open: Vec<u8>,
    /// Whether the buffers are those of the input, so that nothing needs copying.
    is_shared: bool,
}

impl Values {
    pub fn sharing(buffers: Vec<Buffer>) -> Self {
        let buffer_bytes = buffers.iter().map(|buffer| buffer.capacity().max(buffer.len())).sum();
        Self { buffers, buffer_bytes, is_shared: true, ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        self.views.capacity() * 16
            + self.buffers.capacity() * size_of::<Buffer>()
            + self.buffer_bytes
            + self.open.capacity()
    }

    pub fn into_views(mut self) -> (Vec<u128>, Vec<Buffer>) {
        self.seal();
        (self.views, self.buffers)
    }

    /// Copies the values out of shared buffers that are several times their size.
    pub fn compact(&mut self) -> Result<()> {
        let lens = self.views.iter().map(|&view| view as u32 as usize);
        if !self.is_shared || self.buffer_bytes <= BLOCK_BYTES[0] * 16 || self.buffer_bytes <= 3 * lens.sum::<usize>() {
            return Ok(());
        }
        let (old, rows) = (std::mem::take(self), Vec::from_iter(0..CHUNK as u16));
        self.views.reserve_exact(old.views.len());
        let strings = Strings(Layout::Views(Views { views: &old.views, buffers: &old.buffers }));
        for_each_chunk(strings, None, 0..old.views.len(), &mut |own, chunk| {
            self.append(chunk, &rows[..own.len()]);
            Ok(())
        })
    }

    /// The bytes of a view that is long.
    #[inline(always)]
    pub fn span(&self, view: &u128) -> Span<'_> {
        Span::of(view, &self.buffers, &self.open)
    }

    /// Copies some of a chunk's rows, which ascend.
    pub fn append(&mut self, chunk: &Chunk<'_>, rows: &[u16]) {
        let first = self.views.len();
        if rows.len() == chunk.views.len() {
            self.views.extend_from_slice(chunk.views);
        } else {
            self.views.extend(rows.iter().map(|&row| chunk.views[usize::from(row)]));
        }
        if self.is_shared || !chunk.has_long() {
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
        let (mut run, mut end) = (Span { buffer: &[], offset: 0, len: 0 }, self.open.len().saturating_sub(WINDOW));
        let mut room = self.open.capacity().min(i32::MAX as usize).saturating_sub(self.open.len());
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
            *view = cast([*view as u64, self.buffers.len() as u64 | (end as u64) << 32]);
            (run.len, end, room, bytes) = (run.len + span.len, end + span.len, room - span.len, bytes - span.len);
        }
        self.copy(run.bytes());
    }

    /// Into the open block, which has room.
    #[inline(always)]
    fn copy(&mut self, bytes: &[u8]) {
        if !bytes.is_empty() {
            self.open.truncate(self.open.len() - WINDOW);
            self.open.extend_from_slice(bytes);
            self.open.extend_from_slice(&[0; WINDOW]);
        }
    }

    fn seal(&mut self) {
        if !self.open.is_empty() {
            self.buffer_bytes += self.open.capacity();
            self.buffers.push(std::mem::take(&mut self.open).into());
        }
    }

    /// Returns its room, which is at least `bytes`.
    #[cold]
    fn add_block(&mut self, bytes: usize) -> usize {
        let size = (2 * self.open.capacity()).clamp(BLOCK_BYTES[0], BLOCK_BYTES[1]).max(bytes + WINDOW);
        self.seal();
        self.open.reserve_exact(size);
        self.open.resize(WINDOW, 0);
        size - WINDOW
    }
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
        let (chunk, views, ids) = (*sets, &values.views[..], &ids[..sets.views.len()]);
        let (buffers, open) = (&values.buffers[..], &values.open[..]);
        let ahead = if values.buffer_bytes <= CACHED_BYTES { 0 } else { found.len() };
        for block in 0..=found.len() {
            // The bytes of one block's keys are fetched while those of the block before are compared.
            for bit in SetBits(if block < ahead { sets.long[block] & found[block] } else { 0 }) {
                let known = Span::of(&views[ids[block * BLOCK + bit] as usize], buffers, open);
                prefetch(known.buffer, known.offset);
                prefetch(known.buffer, known.offset + WINDOW.max(known.len) - 1);
            }
            let Some(block) = block.checked_sub(1) else { continue };
            for bit in SetBits(found[block] & sets.long[block] & !sets.huge[block]) {
                let (known, own) = (&views[ids[block * BLOCK + bit] as usize], chunk.span(block * BLOCK + bit));
                if *known as u32 as usize != own.len || !own.equals(simd, Span::of(known, buffers, open)) {
                    std::hint::cold_path();
                    wrong[block] |= 1 << bit;
                }
            }
            for bit in SetBits(found[block] & sets.huge[block]) {
                let (known, own) = (&views[ids[block * BLOCK + bit] as usize], chunk.span(block * BLOCK + bit));
                if *known as u32 as usize != own.len || !own.equals_huge(simd, Span::of(known, buffers, open)) {
                    std::hint::cold_path();
                    wrong[block] |= 1 << bit;
                }
            }
        }
    }
}
