//! A hash table from keys of a fixed number of words to dense ids.

use std::hash::{BuildHasher, RandomState};

use super::{ABSENT, mix, range};
use crate::error::{check_count, check_len};
use crate::simd::{Kernel, Simd, dispatch};
use crate::{Error, Result};

/// One-word keys index an array directly while their range is within this many slots for each key, plus the allowance.
const DIRECT_SLOTS_PER_KEY: u64 = 16;
const DIRECT_ALLOWANCE: u64 = 1 << 18;

/// A slot keeps 32 bits of its hash, and those must tell apart twice as many slots as there are keys.
const MAX_KEYS: usize = 1 << 31;

const EMPTY: u64 = u64::MAX;

/// Numbers keys from zero, in the order in which it first sees them. A key is a fixed number of 64-bit words.
///
/// Each table draws its own seed, so that no input can be made to collide. One-word keys that lie close together as
/// `i64`s are not hashed at all.
///
/// ```
/// use farro_kernels::slice::table::{ABSENT, HashTable};
///
/// let (mut table, mut ids) = (HashTable::new(2)?, [0; 3]);
/// table.insert(&[7, 1, 7, 2, 7, 1], &mut ids)?;
/// assert_eq!((ids, table.keys()), ([0, 1, 0], &[7, 1, 7, 2][..]));
/// table.find(&[7, 2, 2, 7, 7, 1], &mut ids)?;
/// assert_eq!(ids, [1, ABSENT, 0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct HashTable {
    width: usize,
    /// The keys, by id.
    keys: Vec<u64>,
    index: Index,
    allowance: u64,
    seed: u64,
}

#[derive(Clone, Debug)]
enum Index {
    /// The id of the key `base + i` is at `i`.
    Direct { base: u64, ids: Vec<u32> },
    /// Linear probing, at most half full. A slot has the top half of the key's hash above its id, so that growing
    /// never reads the keys, and a probe rarely reads a wrong one. An empty slot's low half is [`ABSENT`].
    Hashed(Vec<u64>),
}

impl HashTable {
    /// An empty table for keys of `width` words, which is at least one.
    pub fn new(width: usize) -> Result<Self> {
        let index = match width {
            0 => return Err(Error::InvalidArgument { name: "the width of a key", value: 0, allowed: "at least 1" }),
            1 => Index::Direct { base: 0, ids: Vec::new() },
            _ => Index::Hashed(vec![EMPTY; 2]),
        };
        Ok(Self { width, keys: Vec::new(), index, allowance: 0, seed: RandomState::new().hash_one(width) })
    }

    /// Lets it take about this much memory while it has few keys, to hash less and to grow less often.
    pub fn with_spare_bytes(self, bytes: usize) -> Self {
        Self { allowance: DIRECT_ALLOWANCE.min(bytes as u64 / 4), ..self }
    }

    /// The number of distinct keys.
    pub fn len(&self) -> usize {
        self.keys.len() / self.width
    }

    /// Whether it has no key.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The words of all the keys, in the order of their ids.
    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.keys.capacity() * 8
            + match &self.index {
                Index::Direct { ids, .. } => ids.len() * 4,
                Index::Hashed(slots) => slots.len() * 8,
            }
    }

    /// Writes the id of each key in `words`, and adds those that are new. Fails if the keys that it has and these
    /// together pass 2^31.
    pub fn insert(&mut self, words: &[u64], ids: &mut [u32]) -> Result<()> {
        check_len("the keys' words", words.len(), ids.len().saturating_mul(self.width))?;
        self.make_room(words)?;
        dispatch(Insert { table: self, words, ids })
    }

    /// Writes the id of each key in `words`, or [`ABSENT`].
    pub fn find(&self, words: &[u64], ids: &mut [u32]) -> Result<()> {
        check_len("the keys' words", words.len(), ids.len().saturating_mul(self.width))?;
        dispatch(Find { table: self, words, ids })
    }

    /// Grows the index so that it can take all of `words`.
    fn make_room(&mut self, words: &[u64]) -> Result<()> {
        let most = self.len() + words.len() / self.width;
        check_count("the number of keys", most, MAX_KEYS, "at most 2^31")?;
        let wanted = (most * 2).next_power_of_two().max(2);
        match &mut self.index {
            Index::Direct { base, ids } => {
                let Some((low, high)) = range(bytemuck::cast_slice(words), None)? else { return Ok(()) };
                let (low, high) = (i128::from(low), i128::from(high) + 1);
                let start = if ids.is_empty() { low } else { i128::from(*base as i64) };
                let end = start + ids.len() as i128;
                let limit = i128::from(self.allowance + DIRECT_SLOTS_PER_KEY * most as u64);
                let needed = high.max(end) - low.min(start);
                if needed > limit {
                    self.index = Index::Hashed(vec![EMPTY; wanted]);
                    let keys = std::mem::take(&mut self.keys);
                    return dispatch(Insert { table: self, words: &keys, ids: &mut vec![0; keys.len()] });
                }
                // Growing downward moves every slot, so it takes some to spare.
                let spare =
                    if low < start { (needed / 2).min(limit - needed).min(low - i128::from(i64::MIN)) } else { 0 };
                let first = low.min(start) - spare;
                ids.splice(0..0, std::iter::repeat_n(ABSENT, (start - first) as usize));
                ids.resize((needed + spare) as usize, ABSENT);
                *base = first as u64;
            }
            Index::Hashed(slots) if slots.len() < wanted => {
                // Growing costs as much as inserting, so a table that is still small takes a double step.
                let wanted = if wanted as u64 <= self.allowance / 2 { wanted * 2 } else { wanted };
                *slots = rehash(slots, wanted);
            }
            Index::Hashed(_) => {}
        }
        Ok(())
    }
}

/// The same entries in `len` slots.
fn rehash(slots: &mut [u64], len: usize) -> Vec<u64> {
    // Whether a slot is empty is hard to predict, so the full ones are first moved together without a branch.
    let (mut grown, mut taken) = (vec![EMPTY; len], 0);
    for at in 0..slots.len() {
        slots[taken] = slots[at];
        taken += usize::from(slots[at] != EMPTY);
    }
    for &slot in &slots[..taken] {
        let mut at = home(slot, len);
        while grown[at] != EMPTY {
            at = (at + 1) & (len - 1);
        }
        grown[at] = slot;
    }
    grown
}

/// For a table that has room for all of `words`.
struct Insert<'a> {
    table: &'a mut HashTable,
    words: &'a [u64],
    ids: &'a mut [u32],
}

impl Kernel for Insert<'_> {
    type Output = ();

    fn scalar(self) {
        let table = self.table;
        for (key, id) in self.words.chunks_exact(table.width).zip(self.ids) {
            *id = find_one(table, key);
            if *id != ABSENT {
                continue;
            }
            *id = table.len() as u32;
            match &mut table.index {
                Index::Direct { base, ids } => ids[key[0].wrapping_sub(*base) as usize] = *id,
                Index::Hashed(slots) => {
                    let hash = hash(key, table.seed);
                    let at = probe(slots, &table.keys, key, hash);
                    slots[at] = hash | u64::from(*id);
                }
            }
            table.keys.extend_from_slice(key);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        let Self { table: HashTable { width, keys, index, seed, .. }, words, ids } = self;
        match (index, *width) {
            (Index::Direct { base, ids: slots }, _) => insert_direct(slots, keys, *base, words, ids),
            (Index::Hashed(slots), 1) => insert_hashed(slots, keys, *seed, words, 1, ids),
            (Index::Hashed(slots), 2) => insert_hashed(slots, keys, *seed, words, 2, ids),
            (Index::Hashed(slots), 3) => insert_hashed(slots, keys, *seed, words, 3, ids),
            (Index::Hashed(slots), width) => insert_hashed(slots, keys, *seed, words, width, ids),
        }
    }
}

struct Find<'a> {
    table: &'a HashTable,
    words: &'a [u64],
    ids: &'a mut [u32],
}

impl Kernel for Find<'_> {
    type Output = ();

    fn scalar(self) {
        for (key, id) in self.words.chunks_exact(self.table.width).zip(self.ids) {
            *id = find_one(self.table, key);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        let Self { table: HashTable { width, keys, index, seed, .. }, words, ids } = self;
        match (index, *width) {
            (Index::Direct { base, ids: slots }, _) => {
                let (base, slots) = (*base, &slots[..]);
                for (&word, id) in words.iter().zip(ids) {
                    *id = find_direct(slots, base, word);
                }
            }
            (Index::Hashed(slots), 1) => find_hashed(slots, keys, *seed, words, 1, ids),
            (Index::Hashed(slots), 2) => find_hashed(slots, keys, *seed, words, 2, ids),
            (Index::Hashed(slots), width) => find_hashed(slots, keys, *seed, words, width, ids),
        }
    }
}

fn find_one(table: &HashTable, key: &[u64]) -> u32 {
    match &table.index {
        Index::Direct { base, ids } => find_direct(ids, *base, key[0]),
        Index::Hashed(slots) => slots[probe(slots, &table.keys, key, hash(key, table.seed))] as u32,
    }
}

#[inline(always)]
fn find_direct(slots: &[u32], base: u64, word: u64) -> u32 {
    slots.get(word.wrapping_sub(base) as usize).copied().unwrap_or(ABSENT)
}

/// Whether a key is new is hard to predict, so neither loop branches on it. Nor does an address depend on it, which
/// would make each row's load wait for the last row's store.
#[inline(always)]
fn insert_direct(slots: &mut [u32], keys: &mut Vec<u64>, base: u64, words: &[u64], ids: &mut [u32]) {
    let (known, mut count) = (keys.len() as u32, keys.len() as u32);
    for (&word, id) in words.iter().zip(&mut *ids) {
        let slot = &mut slots[word.wrapping_sub(base) as usize];
        let old = *slot;
        *id = old.min(count);
        count += u32::from(old == ABSENT);
        *slot = *id;
    }
    if count > known {
        // The keys that were known go to a spare place after the new ones.
        keys.resize(count as usize + 1, 0);
        let new = &mut keys[known as usize..];
        for (&word, &id) in words.iter().zip(&*ids) {
            new[id.wrapping_sub(known).min(count - known) as usize] = word;
        }
        keys.pop();
    }
}

#[inline(always)]
fn hash(key: &[u64], seed: u64) -> u64 {
    key.iter().fold(seed, |hash, &word| mix(hash ^ word)) & !u64::from(u32::MAX)
}

#[inline(always)]
fn home(hash: u64, slots: usize) -> usize {
    (((hash >> 32) * slots as u64) >> 32) as usize
}

/// The slot that holds `key`, or the empty one where it belongs.
#[inline(always)]
fn probe(slots: &[u64], keys: &[u64], key: &[u64], hash: u64) -> usize {
    let mut at = home(hash, slots.len());
    loop {
        let slot = slots[at];
        let same = || keys[slot as u32 as usize * key.len()..][..key.len()].iter().zip(key).all(|(a, b)| a == b);
        if slot == EMPTY || ((slot ^ hash) >> 32 == 0 && same()) {
            return at;
        }
        at = (at + 1) & (slots.len() - 1);
    }
}

/// Rows are hashed a group at a time, and their slots read once ahead of the probes: those loads depend on no branch,
/// so their cache misses overlap.
const GROUP: usize = 64;

#[inline(always)]
fn hash_group(slots: &[u64], words: &[u64], width: usize, seed: u64) -> [u64; GROUP] {
    let (mut hashes, mut touched) = ([0; GROUP], 0);
    for (key, out) in words.chunks_exact(width).zip(&mut hashes) {
        *out = hash(key, seed);
        touched ^= slots[home(*out, slots.len())];
    }
    std::hint::black_box(touched);
    hashes
}

#[inline(always)]
fn insert_hashed(slots: &mut [u64], keys: &mut Vec<u64>, seed: u64, words: &[u64], width: usize, ids: &mut [u32]) {
    let mut count = (keys.len() / width) as u64;
    keys.reserve(words.len());
    for (words, ids) in words.chunks(GROUP * width).zip(ids.chunks_mut(GROUP)) {
        let hashes = hash_group(slots, words, width, seed);
        for ((key, hash), id) in words.chunks_exact(width).zip(hashes).zip(ids) {
            let at = probe(slots, keys, key, hash);
            if slots[at] == EMPTY {
                slots[at] = hash | count;
                keys.extend_from_slice(key);
                count += 1;
            }
            *id = slots[at] as u32;
        }
    }
}

#[inline(always)]
fn find_hashed(slots: &[u64], keys: &[u64], seed: u64, words: &[u64], width: usize, ids: &mut [u32]) {
    for (words, ids) in words.chunks(GROUP * width).zip(ids.chunks_mut(GROUP)) {
        let hashes = hash_group(slots, words, width, seed);
        for ((key, hash), id) in words.chunks_exact(width).zip(hashes).zip(ids) {
            *id = slots[probe(slots, keys, key, hash)] as u32;
        }
    }
}
