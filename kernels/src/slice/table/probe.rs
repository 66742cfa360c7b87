//! The passes of a chunk of rows over an index.

use super::ABSENT;
use super::chunk::{CHUNK, RowSet};
use super::index::{Bucket, FULL, Index, Matcher, OneByOne, search};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::{Kernel, Simd, Vector, dispatch};

/// How many rows ahead of its probe a bucket is prefetched.
const AHEAD: usize = 48;

/// Compares the keys of a chunk's rows.
pub(super) trait Keys {
    /// Whether a row has the key of an id that the table knew before this chunk.
    fn is_known(&self, row: usize, id: usize) -> bool;

    fn are_equal(&self, row: usize, other: usize) -> bool;
}

impl Index {
    /// Writes an id that has each tag, or [`ABSENT`] if none has. It prefetches those ids' `keys`, of `width` words each.
    pub fn candidates(&self, tags: &[u32], keys: &[u64], width: usize, ids: &mut [u32]) -> Result<()> {
        dispatch(Candidates { index: self, tags, keys, width, ids })
    }

    /// Gives ids to `rows`, in their order, and has room for them all. New keys count on from `known`, and are the rows
    /// that it returns, which the caller must store.
    pub fn settle<'a>(
        &mut self,
        (keys, known): (impl Keys, usize),
        (tags, rows): (&[u32], &RowSet),
        ids: &mut [u32],
        new: &'a mut [u16; CHUNK],
    ) -> Result<&'a [u16]> {
        let count = match rows.iter().all(|&rows| rows == 0) {
            true => 0,
            false => dispatch(Settle { index: self, keys, known, tags, rows, ids, new })?,
        };
        self.expects_new = count > tags.len() - tags.len() / 4;
        Ok(&new[..count])
    }
}

struct Candidates<'a> {
    index: &'a Index,
    tags: &'a [u32],
    keys: &'a [u64],
    width: usize,
    ids: &'a mut [u32],
}

impl Kernel for Candidates<'_> {
    type Output = ();

    fn scalar(self) {
        for (&tag, id) in self.tags.iter().zip(self.ids) {
            *id = self.index.find(OneByOne, tag, |_| true);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { index, tags, keys, width, ids } = self;
        let (buckets, shift, is_cached) = (&index.buckets[..], index.shift, index.is_cached());
        let home = |tag: u32| (tag >> shift) as usize;
        let prefetch_key = |id: u32| Vector::<S, u8>::prefetch(keys, id as usize * width);
        let last = (keys.len() / width).saturating_sub(1) as u32;
        for &tag in &tags[..if is_cached { 0 } else { AHEAD.min(tags.len()) }] {
            Vector::<S, u8>::prefetch(buckets, home(tag));
        }

        // If the compiler knew these for the same tags, it would broadcast them from general registers, which is slower.
        let (groups, again) = (tags.as_chunks::<8>().0, std::hint::black_box(tags).as_chunks::<8>().0);
        for (group, ((own, again), ids)) in groups.iter().zip(again).zip(ids.as_chunks_mut::<8>().0).enumerate() {
            let line = |row: usize| bytemuck::cast_ref::<Bucket, _>(&buckets[home(own[row])]);
            let lines = [line(0), line(1), line(2), line(3), line(4), line(5), line(6), line(7)];
            *ids = Vector::search_lines(simd, lines, again);
            if !is_cached {
                for &tag in groups.get(group + AHEAD / 8).unwrap_or(own) {
                    Vector::<S, u8>::prefetch(buckets, home(tag));
                }
                for &id in &*ids {
                    prefetch_key(id.min(last));
                }
            }
        }
        for (&tag, id) in tags.iter().zip(&mut *ids).skip(8 * groups.len()) {
            *id = index.find(simd, tag, |_| true);
        }

        // Tag 0 also matches free slots, so with it no outcome but an id is sure.
        let mut unsure = RowSet::default();
        for ((ids, tags), unsure) in ids.chunks_mut(BLOCK).zip(tags.chunks(BLOCK)).zip(&mut unsure) {
            let missed = !Vector::below(simd, ids, FULL) & crate::bitmap::low_bits(ids.len());
            if missed == 0 {
                continue;
            }
            *unsure = missed & (Vector::below(simd, ids, FULL + 1) | Vector::below(simd, tags, 1));
            for id in ids {
                *id = if *id < FULL { *id } else { ABSENT };
            }
            for row in SetBits(if is_cached { 0 } else { *unsure }) {
                Vector::<S, u8>::prefetch(buckets, home(tags[row]) + 1);
            }
        }
        for (block, unsure) in unsure.into_iter().enumerate() {
            for row in SetBits(unsure) {
                let id = index.find(simd, tags[block * BLOCK + row], |_| true);
                prefetch_key(id.min(last));
                ids[block * BLOCK + row] = id;
            }
        }
    }
}

struct Settle<'a, K> {
    index: &'a mut Index,
    keys: K,
    known: usize,
    tags: &'a [u32],
    rows: &'a RowSet,
    ids: &'a mut [u32],
    new: &'a mut [u16; CHUNK],
}

/// Looks a row up, and adds it as the id `known + count` if its key is new.
#[inline(always)]
fn find_or_add(
    matcher: impl Matcher,
    (buckets, at): (&mut [Bucket], usize),
    (keys, known): (&impl Keys, usize),
    new: &[u16],
    (row, tag): (usize, u32),
) -> u32 {
    let outcome = search(
        buckets,
        at,
        matcher,
        tag,
        #[inline(always)]
        |id| if id < known { keys.is_known(row, id) } else { keys.are_equal(row, new[id - known].into()) },
    );
    match outcome {
        Ok(id) => id,
        Err(at) => {
            buckets[at].push(tag, (known + new.len()) as u32);
            (known + new.len()) as u32
        }
    }
}

impl<K: Keys> Kernel for Settle<'_, K> {
    type Output = usize;

    fn scalar(self) -> usize {
        let (Self { index, keys, known, tags, rows, ids, new }, mut count) = (self, 0);
        for row in (0..tags.len()).filter(|row| rows[row / BLOCK] >> (row % BLOCK) & 1 != 0) {
            let home = (&mut index.buckets[..], (tags[row] >> index.shift) as usize);
            ids[row] = find_or_add(OneByOne, home, (&keys, known), &new[..count], (row, tags[row]));
            new[count] = row as u16;
            count += usize::from(ids[row] as usize == known + count);
        }
        count
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> usize {
        let (Self { index, keys, known, tags, rows, ids, new }, mut count) = (self, 0);
        // Without a search for candidates, nothing has fetched the buckets yet.
        let is_cold = index.expects_new && !index.is_cached();
        let (buckets, shift, ids) = (&mut index.buckets[..], index.shift, &mut ids[..tags.len()]);
        let home = |tag: u32| (tag >> shift) as usize;
        for &tag in &tags[..if is_cold { AHEAD.min(tags.len()) } else { 0 }] {
            Vector::<S, u8>::prefetch(buckets, home(tag));
        }
        for (block, &rows) in rows.iter().enumerate() {
            for bit in SetBits(rows) {
                let row = block * BLOCK + bit;
                if is_cold && let Some(ahead) = tags.get(row..row + AHEAD + 1) {
                    Vector::<S, u8>::prefetch(buckets, home(ahead[AHEAD]));
                    let near = home(ahead[AHEAD / 2]);
                    Vector::<S, u8>::prefetch(buckets, near + usize::from(buckets[near].is_full()));
                }
                let (tag, next) = (tags[row], (known + count) as u32);
                let bucket = &mut buckets[home(tag)];
                if bucket.matches(simd, tag) != 0 || !bucket.push(tag, next) {
                    std::hint::cold_path();
                    ids[row] = find_or_add(simd, (buckets, home(tag)), (&keys, known), &new[..count], (row, tag));
                    if ids[row] != next {
                        continue;
                    }
                }
                (ids[row], new[count % CHUNK]) = (next, row as u16);
                count += 1;
            }
        }
        count
    }
}
