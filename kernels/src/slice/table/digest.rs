//! Digests of long strings, by NH, the hash inside UMAC: each word adds its secret, and multiplies its halves. The
//! words are added in too, so that a half of zero does not hide the other.

use bytemuck::{cast, cast_slice};

use super::chunk::rows_of;
use super::hasher::KeyHasher;
use super::prefetch;
use super::spans::{Chunk, WINDOW, Windows, halves, pairs};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::{Kernel, Simd, Vector, dispatch};

impl Chunk<'_> {
    /// Writes the digests of the valid rows.
    pub fn digests(&self, hasher: &KeyHasher, digests: &mut [u64]) -> Result<()> {
        if self.long != self.valid {
            hasher.digest_words(cast_slice(self.views), 2, digests)?;
        }
        if self.has_long() { dispatch(LongDigests { chunk: self, secrets: &hasher.secrets, digests }) } else { Ok(()) }
    }
}

/// One for each word of two windows.
#[derive(Clone, Copy, Debug)]
pub(super) struct Secrets(pub [u64; 8]);

/// Takes the sum of two windows into the digest of those before.
#[inline(always)]
fn chain(digest: u64, sum: u64) -> u64 {
    (digest ^ digest >> 32).wrapping_mul(0xD6E8_FEB8_6659_FD93).wrapping_add(sum)
}

impl Secrets {
    #[inline(never)]
    fn digest(&self, bytes: &[u8]) -> u64 {
        let step = |digest: u64, windows: Windows<'_>| {
            let words: [u64; 8] = cast(windows.map(|window| *window));
            let sum = words.into_iter().zip(self.0).fold(0u64, |sum, (word, secret)| {
                let keyed = word.wrapping_add(secret);
                sum.wrapping_add(word).wrapping_add((keyed >> 32) * u64::from(keyed as u32))
            });
            chain(digest, sum)
        };
        if bytes.len() > 2 * WINDOW {
            let (whole, last) = pairs(bytes);
            return whole.iter().chain([last]).map(halves).fold(bytes.len() as u64, step);
        }
        let padded = std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0));
        step(bytes.len() as u64, [&padded, bytes.last_chunk().unwrap_or(&padded)])
    }

    /// The sum of the bytes of each window that `mask` keeps.
    #[inline(always)]
    fn sum<S: Simd>(&self, simd: S, windows: Windows<'_>, mask: &[u8; WINDOW]) -> u64 {
        let mut sums = Vector::<S, u64>::zero(simd);
        for register in 0..2 * WINDOW / S::BYTES {
            let words = Vector::from_windows(simd, windows, register) & Vector::from_windows(simd, [mask; 2], register);
            let keyed = words + Vector::load(simd, &self.0[register * S::BYTES / 8..]);
            sums = sums + words + keyed.mul_low_halves(keyed >> 32);
        }
        sums.fold(0, u64::wrapping_add)
    }
}

struct LongDigests<'a> {
    chunk: &'a Chunk<'a>,
    secrets: &'a Secrets,
    digests: &'a mut [u64],
}

impl Kernel for LongDigests<'_> {
    type Output = ();

    fn scalar(self) {
        for row in rows_of(&self.chunk.long) {
            self.digests[row] = self.secrets.digest(self.chunk.span(row).bytes());
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        /// From `WINDOW - len` on, the mask of `len` bytes.
        const MASKS: &[u8] = [[0xFF; WINDOW], [0; WINDOW]].as_flattened();
        let (chunk, secrets) = (*self.chunk, *self.secrets);
        let digests = &mut self.digests[..chunk.views.len()];
        // The two loops take turns in a block's bytes, which hides from the CPU that they are read in order.
        let ahead = if self.chunk.is_contiguous() { 4096 } else { 0 };
        for (block, (long, huge)) in self.chunk.long.iter().zip(&self.chunk.huge).enumerate() {
            for bit in SetBits(long & !huge) {
                let span = chunk.span(block * BLOCK + bit);
                prefetch(span.buffer, span.offset + ahead);
                let mask = MASKS[WINDOW.saturating_sub(span.len)..].first_chunk().expect("a window follows");
                digests[block * BLOCK + bit] = match span.ends() {
                    Some(ends) => chain(span.len as u64, secrets.sum(simd, ends, mask)),
                    None => {
                        std::hint::cold_path();
                        self.secrets.digest(span.bytes())
                    }
                };
            }
            for bit in SetBits(*huge) {
                let bytes = chunk.span(block * BLOCK + bit).bytes();
                prefetch(bytes, ahead);
                prefetch(bytes, ahead + 2 * WINDOW);
                let ((whole, last), mut digest) = (pairs(bytes), bytes.len() as u64);
                for pair in whole {
                    digest = chain(digest, secrets.sum(simd, halves(pair), &[0xFF; _]));
                }
                digests[block * BLOCK + bit] = chain(digest, secrets.sum(simd, halves(last), &[0xFF; _]));
            }
        }
    }
}
