//! The last pass over a chunk of keys of whole words, which turns candidates into ids.

use super::ABSENT;
use super::chunk::failing;
use super::hasher::by_key_width;
use super::index::{Index, Matcher, OneByOne};
use crate::bitmap::{BLOCK, Bitmap, SetBits, mask_word};
use crate::simd::{Kernel, Simd, Vector};

/// Keys, their tags and their candidates.
pub(super) struct Rows<'a> {
    pub words: &'a [u64],
    pub width: usize,
    pub tags: &'a [u32],
    pub ids: &'a mut [u32],
}

#[inline(always)]
fn key(words: &[u64], width: usize, index: usize) -> &[u64] {
    if width == 1 { std::slice::from_ref(&words[index]) } else { &words[index * width..(index + 1) * width] }
}

/// A loop, since `==` would call `memcmp`.
#[inline(always)]
fn same(a: &[u64], b: &[u64]) -> bool {
    a.iter().zip(b).fold(0, |differences, (a, b)| differences | (a ^ b)) == 0
}

/// Those of a block's `rows`, which have a candidate, whose key is not that candidate's.
#[inline(always)]
pub(super) fn mismatches(keys: &[u64], words: &[u64], width: usize, ids: &[u32], rows: u64) -> u64 {
    if rows == u64::MAX {
        // With the lengths known, no row needs a check of its own.
        let (words, ids) = (&words[..BLOCK * width], &ids[..BLOCK]);
        return failing(u64::MAX, |row| same(key(keys, width, ids[row] as usize), key(words, width, row)));
    }
    failing(rows, |row| same(key(keys, width, ids[row] as usize), key(words, width, row)))
}

pub(super) struct Find<'a> {
    pub index: &'a Index,
    pub keys: &'a [u64],
    pub rows: Rows<'a>,
}

impl Kernel for Find<'_> {
    type Output = ();

    fn scalar(self) {
        let Self { index, keys, rows: Rows { words, width, tags, ids } } = self;
        for ((own, &tag), id) in words.chunks_exact(width).zip(tags).zip(ids) {
            *id = index.find(OneByOne, tag, |id| key(keys, width, id) == own);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { index, keys, rows: Rows { words, width, tags, ids } } = self;
        for (block, ids) in ids.chunks_mut(BLOCK).enumerate() {
            let (words, found) = (&words[block * BLOCK * width..], Vector::below(simd, ids, ABSENT));
            for row in SetBits(by_key_width!(width => mismatches(keys, words, width, ids, found))) {
                let own = key(words, width, row);
                ids[row] = index.find(simd, tags[block * BLOCK + row], |id| same(key(keys, width, id), own));
            }
        }
    }
}

/// For an index that has room for all the rows.
pub(super) struct Insert<'a> {
    pub index: &'a mut Index,
    pub keys: &'a mut Vec<u64>,
    pub valid: Option<Bitmap<'a>>,
    pub rows: Rows<'a>,
}

#[inline(always)]
fn insert(matcher: impl Matcher, index: &mut Index, keys: &mut Vec<u64>, own: &[u64], tag: u32) -> u32 {
    let new = (keys.len() / own.len()) as u32;
    let id = index.insert(matcher, tag, new, |id| same(key(keys, own.len(), id), own));
    if id == new {
        keys.extend_from_slice(own);
    }
    id
}

impl Kernel for Insert<'_> {
    type Output = ();

    fn scalar(self) {
        let Self { index, keys, valid, rows: Rows { words, width, tags, ids } } = self;
        for row in (0..ids.len()).filter(|&row| valid.is_none_or(|valid| valid.get(row))) {
            ids[row] = insert(OneByOne, index, keys, key(words, width, row), tags[row]);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { index, keys, valid, rows: Rows { words, width, tags, ids } } = self;
        by_key_width!(width => for (block, (ids, own_tags)) in ids.chunks_mut(BLOCK).zip(tags.chunks(BLOCK)).enumerate() {
            let (words, valid) = (&words[block * BLOCK * width..], mask_word(valid, block, tags.len()));
            let found = Vector::below(simd, ids, ABSENT);
            // Checking the null rows too is quicker than stepping around them.
            for row in SetBits(valid & (!found | mismatches(keys, words, width, ids, found))) {
                ids[row] = insert(simd, index, keys, key(words, width, row), own_tags[row]);
            }
        });
    }
}
