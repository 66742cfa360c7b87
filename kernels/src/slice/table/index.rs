//! The part of a hash table that knows no keys: from 32 bits of a hash, its tag, to the ids that have that tag.

use bytemuck::{Pod, Zeroable};

use super::ABSENT;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::error::check_count;
use crate::simd::{Kernel, Simd, Vector, autovectorize, dispatch};

const SLOTS: usize = 7;

/// In place of an id: the bucket is full, so the search goes on in the next.
const FULL: u32 = ABSENT - 1;

/// Tags must tell apart twice as many keys as there are.
const MAX_KEYS: usize = 1 << 31;

/// An index of up to this many buckets is in the cache, and needs no prefetching.
const CACHED_BUCKETS: usize = 1 << 12;

/// How many rows ahead of its probe a bucket is prefetched.
const AHEAD: usize = 48;

/// One cache line. A search takes the id of the first tag that matches, or else the last id, and so needs no branch.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C, align(64))]
struct Bucket {
    tags: [u32; SLOTS],
    len: u32,
    /// [`ABSENT`] in the free slots. The one after the slots is that too, or [`FULL`].
    ids: [u32; SLOTS + 1],
}

impl Bucket {
    const EMPTY: Self = Self { tags: [0; SLOTS], len: 0, ids: [ABSENT; SLOTS + 1] };

    #[inline(always)]
    fn first(&self, matcher: impl Matcher, tag: u32) -> u32 {
        self.ids[(matcher.positions(bytemuck::cast_ref(self), tag) | 1 << SLOTS).trailing_zeros() as usize]
    }

    /// False if it is full.
    #[inline(always)]
    fn push(&mut self, tag: u32, id: u32) -> bool {
        let len = self.len as usize;
        if len >= SLOTS {
            return false;
        }
        (self.tags[len], self.ids[len], self.len) = (tag, id, self.len + 1);
        self.ids[SLOTS] = ABSENT - u32::from(len == SLOTS - 1);
        true
    }
}

/// Compares a tag with those of a bucket: on vectors, or in the scalar twins [`OneByOne`].
pub(super) trait Matcher: Copy {
    /// Bit `i` is whether `line[i]` is `tag`, for `i` below 8.
    fn positions(self, line: &[u32; 16], tag: u32) -> u32;
}

impl<S: Simd> Matcher for S {
    #[inline(always)]
    fn positions(self, line: &[u32; 16], tag: u32) -> u32 {
        Vector::positions(self, line, tag)
    }
}

#[derive(Clone, Copy)]
pub(super) struct OneByOne;

impl Matcher for OneByOne {
    fn positions(self, line: &[u32; 16], tag: u32) -> u32 {
        (0..8).map(|slot| u32::from(line[slot] == tag) << slot).sum()
    }
}

/// Buckets with linear probing. A tag's top bits are its bucket, so growing reads no keys and writes in order.
#[derive(Clone, Debug)]
pub(super) struct Index {
    /// A power of two of them.
    buckets: Vec<Bucket>,
    shift: u32,
}

/// Fails if a table cannot have so many keys.
pub(super) fn check_key_count(keys: usize) -> Result<()> {
    check_count("the number of keys", keys, MAX_KEYS, "at most 2^31")
}

impl Index {
    pub fn with_capacity(keys: usize) -> Self {
        let len = Self::buckets_for(keys);
        Self { buckets: vec![Bucket::EMPTY; len], shift: 32 - len.ilog2() }
    }

    /// While memory is cheap, buckets are kept so empty that hardly any is full.
    fn buckets_for(keys: usize) -> usize {
        keys.div_ceil(2).min(CACHED_BUCKETS).max(keys.div_ceil(4)).max(2).next_power_of_two()
    }

    pub fn has_room(&self, keys: usize) -> bool {
        Self::buckets_for(keys) <= self.buckets.len()
    }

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
        let shift = 32 - len.ilog2();
        let buckets = autovectorize(
            #[inline(always)]
            || spread(&self.buckets, len, shift),
        );
        *self = Self { buckets, shift };
    }

    /// The id with this tag for which `is_key` holds, or [`ABSENT`].
    #[inline(always)]
    pub fn find(&self, matcher: impl Matcher, tag: u32, is_key: impl Fn(usize) -> bool) -> u32 {
        self.search(matcher, tag, is_key).unwrap_or(ABSENT)
    }

    /// The same, but without such an id it adds `new` and returns that. There is room for it.
    #[inline(always)]
    pub fn insert(&mut self, matcher: impl Matcher, tag: u32, new: u32, is_key: impl Fn(usize) -> bool) -> u32 {
        match self.search(matcher, tag, is_key) {
            Ok(id) => id,
            Err(at) => {
                self.buckets[at].push(tag, new);
                new
            }
        }
    }

    /// Adds distinct keys, which it has room for, with the ids from `first` on.
    pub fn add_all(&mut self, tags: &[u32], first: u32) {
        for (id, &tag) in (first..).zip(tags) {
            place(&mut self.buckets, self.shift, tag, id);
        }
    }

    /// The id, or else the first bucket that has room.
    #[inline(always)]
    fn search(&self, matcher: impl Matcher, tag: u32, is_key: impl Fn(usize) -> bool) -> Result<u32, usize> {
        let mut at = (tag >> self.shift) as usize;
        loop {
            let bucket = &self.buckets[at];
            let matches = matcher.positions(bytemuck::cast_ref(bucket), tag) & ((1 << bucket.len) - 1);
            for slot in SetBits(matches.into()) {
                if is_key(bucket.ids[slot % 8] as usize) {
                    return Ok(bucket.ids[slot % 8]);
                }
            }
            if (bucket.len as usize) < SLOTS {
                return Err(at);
            }
            at = (at + 1) & (self.buckets.len() - 1);
        }
    }

    /// Writes the first id that has each tag, or [`ABSENT`]. It prefetches those ids' `keys`, of `width` words each.
    pub fn candidates(&self, tags: &[u32], keys: &[u64], width: usize, ids: &mut [u32]) -> Result<()> {
        dispatch(Candidates { index: self, tags, keys, width, ids })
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
            tags[count..count + 8].copy_from_slice(&bytemuck::cast_ref::<_, [u32; 16]>(bucket)[..8]);
            ids[count..count + 8].copy_from_slice(&bucket.ids);
            count += bucket.len as usize;
        }
        // Buckets are cleared just before they are filled, so each is brought into the cache once.
        new.resize(new.len() + factor * group.len(), Bucket::EMPTY);
        let cleared = &mut new[..];
        for (&tag, &id) in tags[..count].iter().zip(&ids) {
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
        let (buckets, shift) = (&index.buckets[..], index.shift);
        let home = |tag: u32| (tag >> shift) as usize;
        let prefetch_key = |id: u32| Vector::<S, u8>::prefetch(keys, (id as usize * width).min(keys.len()));
        let mut done = 0;
        if !index.is_cached() {
            let (first, later) = tags.split_at(AHEAD.min(tags.len()));
            for &tag in first {
                Vector::<S, u8>::prefetch(buckets, home(tag));
            }
            for ((&tag, &ahead), id) in tags.iter().zip(later).zip(&mut *ids) {
                Vector::<S, u8>::prefetch(buckets, home(ahead));
                *id = buckets[home(tag)].first(simd, tag);
                prefetch_key(*id);
            }
            done = later.len();
        }
        for (&tag, id) in tags[done..].iter().zip(&mut ids[done..]) {
            *id = buckets[home(tag)].first(simd, tag);
        }

        let (mut full, next) = ([0; super::CHUNK / BLOCK], |at: usize| (at + 1) & (buckets.len() - 1));
        for (block, (ids, full)) in ids.chunks(BLOCK).zip(&mut full).enumerate() {
            *full = Vector::below(simd, ids, ABSENT) & !Vector::below(simd, ids, FULL);
            for row in SetBits(if index.is_cached() { 0 } else { *full }) {
                Vector::<S, u8>::prefetch(buckets, next(home(tags[block * BLOCK + row])));
            }
        }
        for (block, full) in full.into_iter().enumerate() {
            for row in SetBits(full) {
                let (tag, id) = (tags[block * BLOCK + row], &mut ids[block * BLOCK + row]);
                let mut at = home(tag);
                while *id == FULL {
                    at = next(at);
                    *id = buckets[at].first(simd, tag);
                }
                prefetch_key(*id);
            }
        }
    }
}
