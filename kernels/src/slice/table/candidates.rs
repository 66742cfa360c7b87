//! The first pass of a chunk of rows over an index, which finds the id that each most likely has.

use super::chunk::RowSet;
use super::index::{AHEAD, FULL, Index, OneByOne};
use super::{ABSENT, prefetch};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits, low_bits};
use crate::simd::{Kernel, Simd, Vector, dispatch};

impl Index {
    /// Writes an id that has each tag, or [`ABSENT`] if none has. It prefetches those ids' `keys`, of `width` words
    /// each.
    pub fn candidates(&self, tags: &[u32], keys: &[u64], width: usize, ids: &mut [u32]) -> Result<()> {
        dispatch(Candidates { index: self, tags, keys, width, ids })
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
        let prefetch_key = |id: u32| prefetch(keys, id as usize * width);
        let last = (keys.len() / width).saturating_sub(1) as u32;
        for &tag in &tags[..if is_cached { 0 } else { AHEAD.min(tags.len()) }] {
            prefetch(buckets, home(tag));
        }

        let (groups, again) = (tags.as_chunks::<8>().0, std::hint::black_box(tags).as_chunks::<8>().0);
        let lines = bytemuck::cast_slice(buckets);
        for (group, ((own, again), ids)) in groups.iter().zip(again).zip(ids.as_chunks_mut::<8>().0).enumerate() {
            *ids = Vector::search_lines(simd, lines, shift, [own, again]);
            if !is_cached {
                for &tag in groups.get(group + AHEAD / 8).unwrap_or(own) {
                    prefetch(buckets, home(tag));
                }
                for &id in &*ids {
                    prefetch_key(id.min(last));
                }
            }
        }
        for (&tag, id) in tags.iter().zip(&mut *ids).skip(8 * groups.len()) {
            *id = index.find(simd, tag, |_| true);
        }

        // The searches that ended at a full bucket go on.
        let mut unsure = RowSet::default();
        for ((ids, tags), unsure) in ids.chunks_mut(BLOCK).zip(tags.chunks(BLOCK)).zip(&mut unsure) {
            let missed = !Vector::below(simd, ids, FULL) & low_bits(ids.len());
            if missed == 0 {
                continue;
            }
            *unsure = missed & Vector::below(simd, ids, FULL + 1);
            for id in ids {
                *id = if *id < FULL { *id } else { ABSENT };
            }
            for row in SetBits(if is_cached { 0 } else { *unsure }) {
                prefetch(buckets, home(tags[row]) + 1);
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
