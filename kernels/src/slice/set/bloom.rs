//! A Bloom filter that keeps all of a value's bits in one word.

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, check_mask, mask_word};
use crate::error::check_len;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::table::{scramble, scramble_lanes};

/// The values that are hashed before any of their words is read, so that many reads are under way at once.
const GROUP: usize = 4 * BLOCK;

/// A blocked Bloom filter, which sets two bits in each half of one word for each value. It is not Spark's. For keys of
/// other types, give it their hashes.
///
/// ```
/// let (mut set, mut out) = (farro_kernels::slice::set::BloomFilter::new(100), [0]);
/// set.insert(&[i64::MIN, 7], None)?;
/// set.test(&[7, i64::MIN], &mut out)?;
/// assert_eq!(out, [0b11]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct BloomFilter {
    words: Vec<u64>,
}

impl BloomFilter {
    const BITS_PER_VALUE: usize = 16;

    /// An empty filter, which about one in 170 other values passes once it holds `capacity` values.
    pub fn new(capacity: usize) -> Self {
        Self { words: vec![0; capacity.div_ceil(64 / Self::BITS_PER_VALUE).clamp(1, u32::MAX as usize)] }
    }

    /// Adds the values that `mask` selects.
    pub fn insert(&mut self, values: &[i64], mask: Option<Bitmap<'_>>) -> Result<()> {
        check_mask(mask, values.len())?;
        dispatch(Insert { words: &mut self.words, values, mask })
    }

    /// Sets a bit of `out` for each value that it may hold. `out` has a word for every 64 values or part of that.
    pub fn test(&self, values: &[i64], out: &mut [u64]) -> Result<()> {
        check_len("the output", out.len(), values.len().div_ceil(BLOCK))?;
        dispatch(Test { words: &self.words, values, out })
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.words[..])
    }
}

/// Keeps zero, a common value, from having all its bits in one place.
const SEED: u64 = 0x9E37_79B9_7F4A_7C15;

/// A value's word, out of `words`, and its bits there.
#[inline(always)]
fn locate(value: i64, words: usize) -> (usize, u64) {
    let hash = scramble(value as u64 ^ SEED);
    let half = |bits: u64| 1 << (bits & 31) | 1 << (bits >> 5 & 31);
    ((((hash >> 32) * words as u64) >> 32) as usize, half(hash >> 12) | half(hash >> 22) << 32)
}

/// The same for each of a group's values.
struct Places {
    words: [u64; GROUP],
    bits: [u64; GROUP],
}

impl Places {
    const NONE: Self = Self { words: [0; GROUP], bits: [0; GROUP] };

    #[inline(always)]
    fn locate<S: Simd>(&mut self, simd: S, values: &[i64], words: usize) {
        let (lanes, seed) = (Vector::<S, u64>::LANES, Vector::splat(simd, SEED));
        let out = self.words.chunks_exact_mut(lanes).zip(self.bits.chunks_exact_mut(lanes));
        for (values, (places, bits)) in values.chunks_exact(lanes).zip(out) {
            let hashes = scramble_lanes(Vector::load(simd, values) ^ seed);
            ((hashes >> 32).mul_low_halves(hashes.constant(words as u64)) >> 32).store(places);
            let halves = (hashes >> 12 & hashes.constant(0x3FF) | (hashes >> 22) << 32).cast::<u32>();
            let (one, five_bits) = (halves.constant(1), halves.constant(31));
            (one.shl_each(halves & five_bits) | one.shl_each(halves >> 5 & five_bits)).store(bits);
        }
        for (row, &value) in values.iter().enumerate().skip(values.len() / lanes * lanes) {
            let (word, bits) = locate(value, words);
            (self.words[row], self.bits[row]) = (word as u64, bits);
        }
    }
}

struct Insert<'a> {
    words: &'a mut [u64],
    values: &'a [i64],
    mask: Option<Bitmap<'a>>,
}

impl Kernel for Insert<'_> {
    type Output = ();

    fn scalar(self) {
        for row in crate::bitmap::selected_rows(self.mask, self.values.len()) {
            let (word, bits) = locate(self.values[row], self.words.len());
            self.words[word] |= bits;
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { words, values, mask }, mut places, lanes) = (self, Places::NONE, Vector::<S, u64>::LANES);
        for (group, own) in values.chunks(GROUP).enumerate() {
            places.locate(simd, own, words.len());
            for block in 0..if mask.is_some() { own.len().div_ceil(BLOCK) } else { 0 } {
                let selected = mask_word(mask, group * GROUP / BLOCK + block, values.len());
                for (register, bits) in places.bits[block * BLOCK..][..BLOCK].chunks_exact_mut(lanes).enumerate() {
                    (Vector::<S, u64>::load(simd, bits) & Vector::from_bits(simd, selected >> (register * lanes)))
                        .store(bits);
                }
            }
            for (&word, bits) in places.words[..own.len()].iter().zip(&places.bits) {
                words[word as usize] |= bits;
            }
        }
    }
}

struct Test<'a> {
    words: &'a [u64],
    values: &'a [i64],
    out: &'a mut [u64],
}

impl Kernel for Test<'_> {
    type Output = ();

    fn scalar(self) {
        self.out.fill(0);
        for (row, &value) in self.values.iter().enumerate() {
            let (word, bits) = locate(value, self.words.len());
            self.out[row / BLOCK] |= u64::from(self.words[word] & bits == bits) << (row % BLOCK);
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { words, values, out }, mut places, lanes) = (self, Places::NONE, Vector::<S, u64>::LANES);
        for (values, out) in values.chunks(GROUP).zip(out.chunks_mut(GROUP / BLOCK)) {
            places.locate(simd, values, words.len());
            for word in &mut places.words[..values.len()] {
                *word = words[*word as usize];
            }
            for (block, out) in out.iter_mut().enumerate() {
                let mut passed = 0;
                for register in 0..BLOCK / lanes {
                    let first = block % (GROUP / BLOCK) * BLOCK + register * lanes;
                    let bits = Vector::<S, u64>::load(simd, &places.bits[first..]);
                    passed |=
                        (Vector::load(simd, &places.words[first..]) & bits).eq(bits).sign_bits() << (register * lanes);
                }
                *out = passed & crate::bitmap::low_bits(values.len() - block * BLOCK);
            }
        }
    }
}
