//! The part of a hash table that knows no keys: from 32 bits of a hash, its tag, to the ids that have that tag.

use bytemuck::{Pod, Zeroable};

use super::ABSENT;
use crate::Result;
use crate::bitmap::SetBits;
use crate::error::check_count;
use crate::simd::{Simd, Vector, autovectorize};

const SLOTS: usize = 7;

/// The last word of a bucket that is full, so that a search goes on in the next.
pub(super) const FULL: u32 = ABSENT - SLOTS as u32;

/// Tags must tell apart twice as many keys as there are.
const MAX_KEYS: usize = 1 << 31;

/// An index of up to this many buckets is in the cache, and needs no prefetching.
const CACHED_BUCKETS: usize = 1 << 13;

/// How many rows ahead of its search a bucket is prefetched.
pub(super) const AHEAD: usize = 80;

/// One cache line. A search takes the id of a tag that matches, or else the last word, and so needs no branch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
pub(super) struct Bucket {
    tags: [u32; SLOTS + 1],
    /// [`ABSENT`] in the free slots. The last word is that, less the number of slots in use.
    ids: [u32; SLOTS + 1],
}

impl Bucket {
    const EMPTY: Self = Self { tags: [0; _], ids: [ABSENT; _] };

    #[inline(always)]
    fn len(&self) -> usize {
        !self.ids[SLOTS] as usize
    }

    #[inline(always)]
    pub fn is_full(&self) -> bool {
        self.len() >= SLOTS
    }

    /// A bit for each slot that has `tag`, and perhaps for those that are free.
    #[inline(always)]
    pub fn matches(&self, matcher: impl Matcher, tag: u32) -> u32 {
        matcher.positions(&self.tags, tag)
    }

    /// False if it is full.
    #[inline(always)]
    pub fn push(&mut self, tag: u32, id: u32) -> bool {
        let len = self.len();
        if len >= SLOTS {
            return false;
        }
        (self.tags[len], self.ids[len], self.ids[SLOTS]) = (tag, id, !(len as u32 + 1));
        true
    }
}

/// Compares a tag with those of a bucket: on vectors, or in the scalar twins [`OneByOne`].
pub(super) trait Matcher: Copy {
    /// Bit `i` is whether `tags[i]` is `tag`.
    fn positions(self, tags: &[u32; 8], tag: u32) -> u32;
}

impl<S: Simd> Matcher for S {
    #[inline(always)]
    fn positions(self, tags: &[u32; 8], tag: u32) -> u32 {
        Vector::positions(self, tags, tag)
    }
}

#[derive(Clone, Copy)]
pub(super) struct OneByOne;

impl Matcher for OneByOne {
    fn positions(self, tags: &[u32; 8], tag: u32) -> u32 {
        (0..8).map(|slot| u32::from(tags[slot] == tag) << slot).sum()
    }
}

/// Buckets with linear probing. A tag's top bits are its bucket, so growing reads no keys and writes in order.
#[derive(Clone, Debug)]
pub(super) struct Index {
    /// A power of two of them.
    pub buckets: Vec<Bucket>,
    /// Takes a tag to its bucket.
    pub shift: u32,
    /// Whether most rows of the last chunk were new keys, so that a search for candidates would be in vain.
    pub expects_new: bool,
}

/// Fails if a table cannot have so many keys.
pub(super) fn check_key_count(keys: usize) -> Result<()> {
    check_count("the number of keys", keys, MAX_KEYS, "at most 2^31")
}

impl Index {
    pub fn with_capacity(keys: usize) -> Self {
        let len = Self::buckets_for(keys);
        Self { buckets: vec![Bucket::EMPTY; len], shift: 32 - len.ilog2(), expects_new: true }
    }

    /// While memory is cheap, buckets are kept so empty that hardly any is full.
    fn buckets_for(keys: usize) -> usize {
        keys.div_ceil(2).min(CACHED_BUCKETS / 2).max(keys.div_ceil(4)).max(2).next_power_of_two()
    }

    pub fn has_room(&self, keys: usize) -> bool {
        Self::buckets_for(keys) <= self.buckets.len()
    }

    #[inline(always)]
    pub fn is_cached(&self) -> bool {
        self.buckets.len() <= CACHED_BUCKETS
    }

    pub fn bytes(&self) -> usize {
        self.buckets.capacity() * size_of::<Bucket>()
    }

    /// Makes room for `keys` in all. It takes a double step if it is then within `spare_bytes`.
    pub fn reserve(&mut self, keys: usize, spare_bytes: usize) {
        if self.has_room(keys) {
            return;
        }
        let (least, ample) = (Self::buckets_for(keys), 4 * self.buckets.len());
        let len = if ample * size_of::<Bucket>() <= spare_bytes { least.max(ample) } else { least };
        let (old, shift) = (&self.buckets[..], 32 - len.ilog2());
        self.buckets = match old {
            [first, second] if first.len() + second.len() == 0 => vec![Bucket::EMPTY; len],
            _ => autovectorize(
                #[inline(always)]
                move || spread(old, len, shift),
            ),
        };
        self.shift = shift;
    }

    /// The id with this tag for which `is_key` holds, or [`ABSENT`].
    #[inline(always)]
    pub fn find(&self, matcher: impl Matcher, tag: u32, is_key: impl Fn(usize) -> bool) -> u32 {
        search(&self.buckets, (tag >> self.shift) as usize, matcher, tag, is_key).unwrap_or(ABSENT)
    }

    /// Adds distinct keys, which it has room for, with the ids from `first` on.
    pub fn add_all(&mut self, tags: &[u32], first: u32) {
        for (id, &tag) in (first..).zip(tags) {
            place(&mut self.buckets, self.shift, tag, id);
        }
    }
}

/// From the bucket `at` on, the id with this tag for which `is_key` holds, or else the first bucket that has room.
#[inline(always)]
pub(super) fn search(
    buckets: &[Bucket],
    mut at: usize,
    matcher: impl Matcher,
    tag: u32,
    is_key: impl Fn(usize) -> bool,
) -> Result<u32, usize> {
    loop {
        let bucket = &buckets[at];
        for slot in SetBits(bucket.matches(matcher, tag).into()) {
            let id = bucket.ids[slot % 8];
            if id < FULL && is_key(id as usize) {
                return Ok(id);
            }
        }
        if !bucket.is_full() {
            return Err(at);
        }
        at = (at + 1) & (buckets.len() - 1);
    }
}

/// The same entries in `len` buckets.
#[inline(always)]
fn spread(old: &[Bucket], len: usize, shift: u32) -> Vec<Bucket> {
    const GROUP: usize = 32;
    let (mut new, factor) = (Vec::with_capacity(len), len / old.len());
    let (mut tags, mut ids, mut late) = ([0; 8 * GROUP], [0; 8 * GROUP], Vec::new());
    for group in old.chunks(GROUP) {
        // The lengths are hard to predict, so the entries are first moved together without a branch.
        let mut count = 0;
        for bucket in group {
            tags[count..count + 8].copy_from_slice(&bucket.tags);
            ids[count..count + 8].copy_from_slice(&bucket.ids);
            count += bucket.len();
        }
        // Buckets are cleared just before they are filled, so each is brought into the cache once.
        new.resize(new.len() + factor * group.len(), Bucket::EMPTY);
        let cleared = &mut new[..];
        // Neighbouring entries often share a bucket and would wait for each other, so it takes every fourth.
        for first in 0..4 {
            for step in 0..(count + 3 - first) / 4 {
                let (tag, id) = (tags[4 * step + first], ids[4 * step + first]);
                let mut at = (tag >> shift) as usize;
                loop {
                    let Some(bucket) = cleared.get_mut(at) else { break late.push((tag, id)) };
                    if bucket.push(tag, id) {
                        break;
                    }
                    at += 1;
                }
            }
        }
    }
    for (tag, id) in late {
        place(&mut new, shift, tag, id);
    }
    new
}

#[inline(always)]
fn place(buckets: &mut [Bucket], shift: u32, tag: u32, id: u32) {
    let mut at = (tag >> shift) as usize;
    while !buckets[at].push(tag, id) {
        at = (at + 1) & (buckets.len() - 1);
    }
}
