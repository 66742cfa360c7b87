//! An array in place of a hash table, for one-word keys that lie close together.

use super::ABSENT;
use super::chunk::{chunks, part};
use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, SetBits, mask_word};
use crate::simd::{Kernel, Simd, Vector, dispatch};

/// The id of the key `base + i` is at `i`.
#[derive(Clone, Debug)]
pub(super) struct Direct {
    base: i64,
    /// The last is always [`ABSENT`], and stands for every key outside the range.
    slots: Vec<u32>,
}

impl Direct {
    pub fn new() -> Self {
        Self { base: 0, slots: vec![ABSENT] }
    }

    pub fn bytes(&self) -> usize {
        self.slots.capacity() * 4
    }

    /// Widens its range to hold `low..=high`. False if that leaves too little of `limit` slots to grow by a share.
    pub fn cover(&mut self, (low, high): (i64, i64), limit: u64) -> bool {
        let (low, high, len) = (i128::from(low), i128::from(high) + 1, self.slots.len() as i128 - 1);
        let start = if len == 0 { low } else { i128::from(self.base) };
        let (first, end) = (low.min(start), high.max(start + len));
        let room = i128::from(limit) - (end - first);
        if room < if len == 0 { 0 } else { (end - first) / 4 } {
            return false;
        }
        // Growing moves every slot, so it takes some to spare: a few if the keys seem to fall all over one range.
        let spare = if len == 0 { (end - first) / 64 } else { (end - first) / 4 }.min(room / 2);
        let first = if len == 0 || first < start { (first - spare).max(i64::MIN.into()) } else { first };
        let end = if end > start + len { (end + spare).min(i128::from(i64::MAX) + 1) } else { end };
        let (before, all) = ((start - first) as usize, (end - first) as usize + 1);
        if before > 0 {
            let mut slots = Vec::with_capacity(all);
            slots.resize(before, ABSENT);
            slots.extend_from_slice(&self.slots);
            self.slots = slots;
        }
        self.slots.reserve_exact(all - self.slots.len());
        self.slots.resize(all, ABSENT);
        self.base = first as i64;
        true
    }

    /// Writes each word's id, or [`ABSENT`].
    pub fn find(&self, words: &[u64], ids: &mut [u32]) -> Result<()> {
        dispatch(Find { direct: self, words, ids })
    }

    /// Gives ids to the valid rows up to the first that is out of its range, and returns how many rows that is. New
    /// keys are appended to `keys`.
    pub fn insert(
        &mut self,
        keys: &mut Vec<u64>,
        words: &[u64],
        valid: Option<Bitmap<'_>>,
        ids: &mut [u32],
    ) -> Result<usize> {
        for rows in chunks(0..words.len()) {
            let (words, ids, valid) = (&words[rows.clone()], &mut ids[rows.clone()], part(valid, &rows));
            self.find(words, ids)?;
            if let Some(stray) = dispatch(Insert { direct: self, keys, words, valid, ids })? {
                return Ok(rows.start + stray);
            }
        }
        Ok(words.len())
    }

    /// Takes in keys of its range that have the ids from `first` on.
    pub fn restore(&mut self, keys: &[u64], first: usize) {
        for (id, key) in (first as u32..).zip(keys) {
            self.slots[key.wrapping_sub(self.base as u64) as usize] = id;
        }
    }
}

struct Find<'a> {
    direct: &'a Direct,
    words: &'a [u64],
    ids: &'a mut [u32],
}

impl Kernel for Find<'_> {
    type Output = ();

    fn scalar(self) {
        for (word, id) in self.words.iter().zip(self.ids) {
            *id = self.direct.slots.get(word.wrapping_sub(self.direct.base as u64) as usize).copied().unwrap_or(ABSENT);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, _: S) {
        let (base, slots) = (self.direct.base as u64, &self.direct.slots[..]);
        let Some(last) = slots.len().checked_sub(1) else { return };
        for (word, id) in self.words.iter().zip(self.ids) {
            *id = slots[(word.wrapping_sub(base) as usize).min(last)];
        }
    }
}

/// Settles the valid rows whose id is [`ABSENT`], up to the first that is out of range, which it gives.
struct Insert<'a> {
    direct: &'a mut Direct,
    keys: &'a mut Vec<u64>,
    words: &'a [u64],
    valid: Option<Bitmap<'a>>,
    ids: &'a mut [u32],
}

impl Kernel for Insert<'_> {
    type Output = Option<usize>;

    fn scalar(self) -> Option<usize> {
        let (base, last) = (self.direct.base as u64, self.direct.slots.len() - 1);
        for row in (0..self.words.len()).filter(|&row| self.valid.is_none_or(|valid| valid.get(row))) {
            let offset = self.words[row].wrapping_sub(base) as usize;
            let Some(slot) = self.direct.slots[..last].get_mut(offset) else { return Some(row) };
            if *slot == ABSENT {
                *slot = self.keys.len() as u32;
                self.keys.push(self.words[row]);
            }
            self.ids[row] = *slot;
        }
        None
    }

    /// In sorted input a row's key is often that of the row before, so no branch asks whether it is new.
    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Option<usize> {
        let Self { direct, keys, words, valid, ids } = self;
        let (base, last, rows) = (direct.base as u64, direct.slots.len() - 1, words.len());
        let (slots, mut new) = (&mut direct.slots[..last], [0; BLOCK]);
        for (block, (words, ids)) in words.chunks(BLOCK).zip(ids.chunks_mut(BLOCK)).enumerate() {
            let absent = mask_word(valid, block, rows) & !Vector::below(simd, ids, ABSENT);
            if absent == 0 {
                continue;
            }
            let (known, mut count, mut stray) = (keys.len() as u32, 0, None);
            for row in SetBits(absent) {
                let word = words[row];
                let Some(slot) = slots.get_mut(word.wrapping_sub(base) as usize) else {
                    stray = Some(block * BLOCK + row);
                    break;
                };
                let (old, id) = (*slot, (*slot).min(known + count));
                (*slot, ids[row], new[count as usize % BLOCK]) = (id, id, word);
                count += u32::from(old == ABSENT);
            }
            keys.extend_from_slice(&new[..count as usize]);
            if stray.is_some() {
                return stray;
            }
        }
        None
    }
}
