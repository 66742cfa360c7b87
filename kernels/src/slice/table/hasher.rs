//! The tables' hash. A value is digested to one word, which is then scrambled with the seed.

use std::hash::{BuildHasher, RandomState};

use super::chunk::{CHUNK, chunks, part};
use super::digest::Secrets;
use super::spans::for_each_chunk;
use crate::bitmap::{BLOCK, Bitmap, check_mask, mask_word};
use crate::error::check_len;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::Strings;
use crate::{Error, Result};

/// Even, so that a round changes no bit of the low half by that bit itself, and can be undone.
const MULTIPLIERS: [u64; 4] = [0x9E37_79B6, 0x85EB_CA6A, 0xC2B2_AE36, 0x27D4_EB2E];

/// A permutation of words, built on the widest multiplication that every level has. With a round fewer, keys that
/// differ only in their top bits crowd together.
#[inline(always)]
pub(crate) fn scramble(word: u64) -> u64 {
    let round = |word: u64, round: usize| word ^ (u64::from(word as u32) * MULTIPLIERS[round]);
    round(round(round(round(word, 0).rotate_left(32), 1).rotate_left(32), 2).rotate_left(32), 3)
}

/// [`scramble`] on each lane.
#[inline(always)]
pub(crate) fn scramble_lanes<S: Simd>(words: Vector<S, u64>) -> Vector<S, u64> {
    round(round(round(round(words, 0).swap_halves(), 1).swap_halves(), 2).swap_halves(), 3)
}

#[inline(always)]
fn round<S: Simd>(words: Vector<S, u64>, round: usize) -> Vector<S, u64> {
    words ^ words.mul_low_halves(words.constant(MULTIPLIERS[round]))
}

/// A fast 64-bit hash of columns, for hash tables. All of its bits are usable.
///
/// Each call mixes one column into the rows' hashes, which start as zeros. The result depends on the seed and the
/// values, but not on the level or on the layout of strings. It may change between releases, so do not store it. It is
/// not cryptographic: against hostile keys, use a seed that is not known.
///
/// ```
/// use farro_kernels::slice::{Strings, table::KeyHasher};
///
/// let (hasher, mut hashes) = (KeyHasher::random(), [0; 3]);
/// hasher.words(&[7, 7, 7], 1, None, &mut hashes)?;
/// hasher.strings(Strings::new(&[0, 3, 6, 9], b"ryeoatrye")?, None, &mut hashes)?;
/// assert!(hashes[0] == hashes[2] && hashes[0] != hashes[1]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct KeyHasher {
    seed: u64,
    /// Links the words of one key.
    link: u64,
    /// The digest of a null.
    null: u64,
    pub(super) secrets: Secrets,
}

impl KeyHasher {
    /// The hash of this seed.
    pub fn new(seed: u64) -> Self {
        let word = |index: usize| scramble(seed.wrapping_add(0x9E37_79B9_7F4A_7C15u64.wrapping_mul(index as u64 + 1)));
        Self { seed: word(8), link: word(9), null: word(10), secrets: Secrets(std::array::from_fn(word)) }
    }

    /// The hash of a seed that differs with each call.
    pub fn random() -> Self {
        Self::new(RandomState::new().hash_one(0u8))
    }

    /// Mixes in keys of `width` words each. The rows that `valid` does not select are null, and hash alike.
    pub fn words(&self, words: &[u64], width: usize, valid: Option<Bitmap<'_>>, hashes: &mut [u64]) -> Result<()> {
        check_width(width)?;
        check_len("the keys' words", words.len(), hashes.len().saturating_mul(width))?;
        check_mask(valid, hashes.len())?;
        if width == 1 {
            return dispatch(Mix { hasher: self, digests: words, valid, hashes });
        }
        let mut digests = [0; CHUNK];
        chunks(0..hashes.len()).try_for_each(|rows| {
            let digests = &mut digests[..rows.len()];
            self.digest_words(&words[rows.start * width..rows.end * width], width, digests)?;
            dispatch(Mix { hasher: self, digests, valid: part(valid, &rows), hashes: &mut hashes[rows] })
        })
    }

    /// Mixes in strings, each of which is shorter than 2 GiB. Nulls are as for [`words`](Self::words).
    pub fn strings(&self, strings: Strings<'_>, valid: Option<Bitmap<'_>>, hashes: &mut [u64]) -> Result<()> {
        check_len("the hashes", hashes.len(), strings.len())?;
        check_mask(valid, hashes.len())?;
        let mut digests = [0; CHUNK];
        for_each_chunk(strings, valid, 0..strings.len(), &mut |rows, chunk| {
            let digests = &mut digests[..rows.len()];
            chunk.digests(self, digests)?;
            dispatch(Mix { hasher: self, digests, valid: part(valid, &rows), hashes: &mut hashes[rows] })
        })
    }

    /// For each string that is valid, the word that hashes as it does.
    pub(crate) fn digest_strings(&self, strings: Strings<'_>, valid: Option<Bitmap<'_>>) -> Result<Vec<u64>> {
        let mut digests = vec![0; strings.len()];
        for_each_chunk(strings, valid, 0..strings.len(), &mut |rows, chunk| chunk.digests(self, &mut digests[rows]))?;
        Ok(digests)
    }

    pub(super) fn digest_words(&self, words: &[u64], width: usize, digests: &mut [u64]) -> Result<()> {
        dispatch(Digests { hasher: self, words, width, digests })
    }

    /// The 32 bits of each key's hash that a table keeps.
    pub(super) fn tags(&self, words: &[u64], width: usize, tags: &mut [u32]) -> Result<()> {
        dispatch(Tags { hasher: self, words, width, tags })
    }

    #[inline(always)]
    pub(super) fn tag(&self, key: &[u64]) -> u32 {
        (scramble(self.digest(key) ^ self.seed) >> 32) as u32
    }

    #[inline(always)]
    pub(super) fn digest(&self, key: &[u64]) -> u64 {
        key[1..].iter().fold(key[0], |digest, word| scramble(digest ^ self.link) ^ word)
    }

    /// The digests of the first keys of `words`.
    #[inline(always)]
    fn digest_lanes<S: Simd>(&self, simd: S, words: &[u64], width: usize) -> Vector<S, u64> {
        let (lanes, link) = (Vector::<S, u64>::LANES, Vector::splat(simd, self.link));
        if width == 1 {
            return Vector::load(simd, words);
        } else if width == 2 {
            let (first, second) = Vector::load(simd, words).deinterleave(Vector::load(simd, &words[lanes..]));
            return scramble_lanes(first ^ link) ^ second;
        }
        let words = &words[..lanes * width];
        let mut digests = Vector::from_fn(simd, |lane| words[lane * width]);
        for word in 1..width {
            digests = scramble_lanes(digests ^ link) ^ Vector::from_fn(simd, |lane| words[lane * width + word]);
        }
        digests
    }
}

pub(super) fn check_width(width: usize) -> Result<()> {
    match width {
        0 => Err(Error::InvalidArgument { name: "the width of a key", value: 0, allowed: "at least 1" }),
        _ => Ok(()),
    }
}

/// Evaluates `$body` with `$width` a constant, if it is one of the commonest.
macro_rules! by_key_width {
    ($width:ident => $body:expr) => {
        match $width {
            1 => {
                let $width = 1;
                $body
            }
            2 => {
                let $width = 2;
                $body
            }
            3 => {
                let $width = 3;
                $body
            }
            _ => $body,
        }
    };
}

struct Digests<'a> {
    hasher: &'a KeyHasher,
    words: &'a [u64],
    width: usize,
    digests: &'a mut [u64],
}

impl Kernel for Digests<'_> {
    type Output = ();

    fn scalar(self) {
        for (key, digest) in self.words.chunks_exact(self.width).zip(self.digests) {
            *digest = self.hasher.digest(key);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { hasher, words, width, digests }, lanes) = (self, Vector::<S, u64>::LANES);
        let (own, done) = (hasher.clone(), digests.len() / lanes * lanes);
        let outputs = digests.chunks_exact_mut(lanes);
        by_key_width!(width => for (words, out) in words.chunks_exact(lanes * width).zip(outputs) {
            own.digest_lanes(simd, words, width).store(out);
        });
        Digests { hasher, words: &words[done * width..], width, digests: &mut digests[done..] }.scalar();
    }
}

struct Tags<'a> {
    hasher: &'a KeyHasher,
    words: &'a [u64],
    width: usize,
    tags: &'a mut [u32],
}

impl Kernel for Tags<'_> {
    type Output = ();

    fn scalar(self) {
        for (key, tag) in self.words.chunks_exact(self.width).zip(self.tags) {
            *tag = self.hasher.tag(key);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { hasher, words, width, tags }, lanes) = (self, Vector::<S, u32>::LANES);
        let (own, seed, done) = (hasher.clone(), Vector::splat(simd, hasher.seed), tags.len() / lanes * lanes);
        by_key_width!(width => for (words, out) in words.chunks_exact(lanes * width).zip(tags.chunks_exact_mut(lanes)) {
            let first = scramble_lanes(own.digest_lanes(simd, words, width) ^ seed);
            let second = scramble_lanes(own.digest_lanes(simd, &words[lanes / 2 * width..], width) ^ seed);
            first.cast::<u32>().deinterleave(second.cast()).1.store(out);
        });
        Tags { hasher, words: &words[done * width..], width, tags: &mut tags[done..] }.scalar();
    }
}

struct Mix<'a> {
    hasher: &'a KeyHasher,
    digests: &'a [u64],
    valid: Option<Bitmap<'a>>,
    hashes: &'a mut [u64],
}

impl Kernel for Mix<'_> {
    type Output = ();

    fn scalar(self) {
        for (row, (&digest, hash)) in self.digests.iter().zip(self.hashes).enumerate() {
            let digest = if self.valid.is_none_or(|valid| valid.get(row)) { digest } else { self.hasher.null };
            *hash = scramble(*hash ^ digest ^ self.hasher.seed);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { hasher, digests, valid, hashes }, lanes) = (self, Vector::<S, u64>::LANES);
        let (seed, null, rows) = (Vector::splat(simd, hasher.seed), Vector::splat(simd, hasher.null), hashes.len());
        for (block, (digests, hashes)) in digests.chunks(BLOCK).zip(hashes.chunks_mut(BLOCK)).enumerate() {
            let mut word = mask_word(valid, block, rows);
            for (digests, hashes) in digests.chunks_exact(lanes).zip(hashes.chunks_exact_mut(lanes)) {
                let mut digests = Vector::load(simd, digests);
                if valid.is_some() {
                    digests = Vector::from_bits(simd, word).select(digests, null);
                    word >>= lanes;
                }
                scramble_lanes(Vector::load(simd, hashes) ^ digests ^ seed).store(hashes);
            }
        }
        let tail = rows / lanes * lanes..rows;
        Mix { hasher, digests: &digests[tail.clone()], valid: part(valid, &tail), hashes: &mut hashes[tail] }.scalar();
    }
}
