//! The last pass of a chunk of rows over an index, which takes those that have no id yet in their order.

use super::chunk::{CHUNK, RowSet};
use super::index::{AHEAD, Bucket, Index, Matcher, OneByOne, search};
use super::prefetch;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits, count_ones};
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::Writer;

/// An index of more buckets is so far from the cache that even a rare miss counts.
const NEAR_BUCKETS: usize = 1 << 16;

/// Rows of a chunk, with room to write or read a block too many.
pub(super) type RowList = [u16; CHUNK + BLOCK];

/// Compares the keys of a chunk's rows.
pub(super) trait Keys {
    /// Whether a row has the key of an id that the table knew before this chunk.
    fn is_known(&self, row: usize, id: usize) -> bool;

    fn are_equal(&self, row: usize, other: usize) -> bool;
}

impl Index {
    /// Gives ids to `rows`, in their order, and has room for them all. New keys count on from `known`, and are the rows
    /// that it returns, which the caller must store.
    pub fn settle<'a>(
        &mut self,
        (keys, known): (impl Keys, usize),
        (tags, rows): (&[u32], &RowSet),
        ids: &mut [u32],
        new: &'a mut RowList,
    ) -> Result<&'a [u16]> {
        let (count, repeats) = match rows.iter().all(|&rows| rows == 0) {
            true => (0, 0),
            false => dispatch(Settle { index: self, keys, known, tags, rows, ids, new })?,
        };
        self.expects_new = 4 * (count + repeats) > 3 * tags.len();
        Ok(&new[..count])
    }
}

struct Settle<'a, K> {
    index: &'a mut Index,
    keys: K,
    known: usize,
    tags: &'a [u32],
    rows: &'a RowSet,
    ids: &'a mut [u32],
    new: &'a mut RowList,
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
    /// How many rows are new, and how many were seen to repeat the row before.
    type Output = (usize, usize);

    fn scalar(self) -> (usize, usize) {
        let (Self { index, keys, known, tags, rows, ids, new }, mut count) = (self, 0);
        for row in (0..tags.len()).filter(|row| rows[row / BLOCK] >> (row % BLOCK) & 1 != 0) {
            let home = (&mut index.buckets[..], (tags[row] >> index.shift) as usize);
            ids[row] = find_or_add(OneByOne, home, (&keys, known), &new[..count], (row, tags[row]));
            new[count] = row as u16;
            count += usize::from(ids[row] as usize == known + count);
        }
        (count, 0)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> (usize, usize) {
        let Self { index, keys, known, tags, rows, ids, new } = self;
        let (mut listed, mut numbers) = (Writer::over(new), std::array::from_fn(|row| row as u16));
        let repeats = repeats(simd, &keys, tags, rows);
        for (rows, repeats) in rows[..tags.len().div_ceil(BLOCK)].iter().zip(repeats) {
            simd.compress(&numbers, rows & !repeats, &mut listed);
            for number in &mut numbers {
                *number += BLOCK as u16;
            }
        }
        // Without a search for candidates, nothing has fetched the buckets yet.
        let (len, is_cold) = (listed.len(), index.expects_new && !index.is_cached());
        let (buckets, shift, mut at, mut count) = (&mut index.buckets[..], index.shift, 0, 0);
        for &tag in &tags[..if is_cold { AHEAD.min(tags.len()) } else { 0 }] {
            prefetch(buckets, (tag >> shift) as usize);
        }
        // The list of rows becomes that of the new ones in place.
        while at < len {
            let run = Run { buckets, shift, tags, ids, first_id: (known + count) as u32 };
            let added = match is_cold {
                false => run.add::<S, 0>(simd, &new[at..len]),
                true if run.buckets.len() <= NEAR_BUCKETS => run.add::<S, 1>(simd, &new[at..len]),
                true => run.add::<S, 2>(simd, &new[at..len]),
            };
            if count < at {
                for offset in 0..added {
                    new[count + offset] = new[at + offset];
                }
            }
            (at, count) = (at + added, count + added);
            let Some(row) = new[..len].get(at).map(|&row| usize::from(row)) else { break };
            let home = (&mut *buckets, (tags[row] >> shift) as usize);
            ids[row] = find_or_add(simd, home, (&keys, known), &new[..count], (row, tags[row]));
            new[count] = row as u16;
            (at, count) = (at + 1, count + usize::from(ids[row] as usize == known + count));
        }
        for (block, repeats) in repeats.into_iter().enumerate() {
            for row in SetBits(repeats) {
                ids[block * BLOCK + row] = ids[block * BLOCK + row - 1];
            }
        }
        (count, count_ones(&repeats))
    }
}

/// Some of `rows` that have the key of the one before, as most do in sorted input.
#[inline(always)]
fn repeats<S: Simd>(simd: S, keys: &impl Keys, tags: &[u32], rows: &RowSet) -> RowSet {
    let mut repeats = RowSet::default();
    for (block, tags) in tags.windows(BLOCK + 1).step_by(BLOCK).enumerate() {
        let like_next = Vector::block_sign_bits(
            simd,
            #[inline(always)]
            |first| Vector::<S, u32>::load(simd, &tags[first..]).eq(Vector::load(simd, &tags[first + 1..])),
        );
        for bit in SetBits((like_next & rows[block]) << 1 & rows[block]) {
            repeats[block] |= u64::from(keys.are_equal(block * BLOCK + bit, block * BLOCK + bit - 1)) << bit;
        }
    }
    repeats
}

/// The common case in a loop of its own, which keeps all that it needs in registers.
struct Run<'a> {
    buckets: &'a mut [Bucket],
    shift: u32,
    tags: &'a [u32],
    ids: &'a mut [u32],
    first_id: u32,
}

impl Run<'_> {
    /// Adds rows while their own bucket shows that they are new and has room. Returns how many. It prefetches up to
    /// `LINES` buckets for each row ahead.
    #[inline(always)]
    fn add<S: Simd, const LINES: usize>(self, simd: S, rows: &[u16]) -> usize {
        let Self { buckets, shift, tags, ids, first_id } = self;
        let (ids, home) = (&mut ids[..tags.len()], |tag: u32| (tag >> shift) as usize);
        for (added, &row) in rows.iter().enumerate() {
            let row = usize::from(row);
            if LINES > 0 && row + AHEAD < tags.len() {
                prefetch(buckets, home(tags[row + AHEAD]));
                if LINES > 1 {
                    let near = home(tags[row + AHEAD / 2]);
                    prefetch(buckets, near + usize::from(buckets[near].is_full()));
                }
            }
            let (tag, id) = (tags[row], first_id + added as u32);
            let bucket = &mut buckets[home(tag)];
            if bucket.matches(simd, tag) != 0 || !bucket.push(tag, id) {
                return added;
            }
            ids[row] = id;
        }
        rows.len()
    }
}
