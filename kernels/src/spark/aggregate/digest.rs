//! `approx_percentile`, by the summaries of Greenwald and Khanna.

use std::borrow::Cow;

use crate::{Error, Result};

/// So many values wait before they are sorted into the samples.
const HEAD_SIZE: usize = 50_000;

/// Spark stores this number of samples to compress at, which a full head always passes.
const COMPRESS_THRESHOLD: i32 = 10_000;

const HEADER_BYTES: usize = 24;
const SAMPLE_BYTES: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
struct Sample {
    value: f64,
    /// How far its least possible rank is from that of the sample before it.
    gap: i64,
    /// How far its greatest possible rank is from its least.
    spread: i64,
}

/// Spark's `PercentileDigest`. The same values and merges in the same order give Spark's bytes and Spark's answers.
///
/// ```
/// use farro_kernels::spark::aggregate::Digest;
///
/// let (mut digest, mut bytes, mut found) = (Digest::new(0.01), Vec::new(), Vec::new());
/// [0.0, 6.0, 7.0, 9.0, 10.0].into_iter().for_each(|value| digest.insert(value));
/// digest.write(&mut bytes);
/// Digest::read(&bytes)?.percentiles(&[0.5, 1.0], &mut found);
/// assert_eq!(found, [7.0, 10.0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Digest {
    relative_error: f64,
    /// The number of values that the samples stand for.
    count: i64,
    samples: Vec<Sample>,
    /// The waiting values, as integers in Java's total order.
    head: Vec<i64>,
}

/// Turns a double's bits into an integer that orders as it does, and back.
#[inline(always)]
fn flip(bits: i64) -> i64 {
    bits ^ (bits >> 63 & i64::MAX)
}

impl Digest {
    /// An empty one. Spark's `relative_error` is one over its accuracy.
    pub fn new(relative_error: f64) -> Self {
        Self { relative_error, count: 0, samples: Vec::new(), head: Vec::new() }
    }

    /// Takes in one value. For a column of them by group, call this from [`fold`](crate::slice::aggregate::grouped::fold).
    #[inline]
    pub fn insert(&mut self, value: f64) {
        self.head.push(flip(if value.is_nan() { f64::NAN } else { value }.to_bits() as i64));
        if self.head.len() >= HEAD_SIZE {
            self.settle();
        }
    }

    /// How uncertain the rank of a value may be.
    fn slack(&self) -> f64 {
        2.0 * self.relative_error * self.count as f64
    }

    /// Sorts the waiting values into the samples.
    #[inline(never)]
    fn settle(&mut self) {
        let mut head = std::mem::take(&mut self.head);
        let Some(last) = head.len().checked_sub(1) else { return };
        head.sort_unstable();
        let mut all = Vec::with_capacity(self.samples.len() + head.len());
        let mut old = std::mem::take(&mut self.samples).into_iter().peekable();
        for (at, bits) in head.into_iter().enumerate() {
            let value = f64::from_bits(flip(bits) as u64);
            all.extend(std::iter::from_fn(|| old.next_if(|sample| sample.value <= value)));
            self.count = self.count.wrapping_add(1);
            let is_extreme = all.is_empty() || (at == last && old.len() == 0);
            all.push(Sample { value, gap: 1, spread: if is_extreme { 0 } else { self.slack() as i64 } });
        }
        all.extend(old);
        self.compress(all);
    }

    /// Keeps of `all` what it takes to stay within the error. From the end, each sample absorbs those before it.
    fn compress(&mut self, mut all: Vec<Sample>) {
        if let [first, _, ..] = all[..] {
            let (slack, mut kept) = (self.slack(), all.len() - 1);
            for at in (1..kept).rev() {
                let gap = all[at].gap.wrapping_add(all[kept].gap);
                if (gap.wrapping_add(all[kept].spread) as f64) < slack {
                    all[kept].gap = gap;
                } else {
                    kept -= 1;
                    all[kept] = all[at];
                }
            }
            // So Spark loses the first sample where a NaN is involved.
            if first.value <= all[kept].value {
                kept -= 1;
                all[kept] = first;
            }
            all.drain(..kept);
        }
        all.shrink_to_fit();
        self.samples = all;
    }

    fn settled(&self) -> Cow<'_, Self> {
        let mut digest = Cow::Borrowed(self);
        if !self.head.is_empty() {
            digest.to_mut().settle();
        }
        digest
    }

    /// Takes in all that `other` has seen.
    pub fn merge(&mut self, mut other: Self) {
        self.settle();
        other.settle();
        if other.count == 0 {
            return;
        } else if self.count == 0 {
            return *self = other;
        }
        // A sample between two of the other side's has that side's uncertainty too.
        let (sides, slacks) = ([&self.samples, &other.samples], [self.slack() as i64, other.slack() as i64]);
        let (mut all, mut taken) = (Vec::with_capacity(sides[0].len() + sides[1].len()), [0, 0]);
        while let (Some(ours), Some(theirs)) = (sides[0].get(taken[0]), sides[1].get(taken[1])) {
            let (side, sample) = if ours.value < theirs.value { (0, ours) } else { (1, theirs) };
            let more = if taken[1 - side] > 0 { slacks[1 - side] } else { 0 };
            all.push(Sample { spread: sample.spread.wrapping_add(more), ..*sample });
            taken[side] += 1;
        }
        all.extend(sides[0][taken[0]..].iter().chain(&sides[1][taken[1]..]));
        self.relative_error = self.relative_error.max(other.relative_error);
        self.count = self.count.wrapping_add(other.count);
        self.compress(all);
    }

    /// Appends the value at each fraction of the way through the sorted values, or nothing if there are none.
    pub fn percentiles(&self, fractions: &[f64], found: &mut Vec<f64>) {
        let digest = self.settled();
        let (samples, error) = (&digest.samples, digest.relative_error);
        let Some(widest) = samples.iter().map(|sample| sample.gap.wrapping_add(sample.spread)).max() else { return };
        let (tolerance, last) = ((widest / 2) as f64, samples.len() - 1);
        let (first, mut rising) = (found.len(), Vec::from_iter(fractions.iter().copied().enumerate()));
        rising.sort_by(|a, b| a.1.total_cmp(&b.1));
        found.resize(first + fractions.len(), samples[0].value);
        // Each search goes on from where the one before it stopped.
        let (mut at, mut least) = (0, samples[0].gap);
        for (place, fraction) in rising.into_iter().filter(|&(_, fraction)| fraction > error) {
            let rank = (fraction * digest.count as f64).ceil();
            let is_near = |least: i64, spread| {
                least.wrapping_add(spread) as f64 - tolerance <= rank && rank <= least as f64 + tolerance
            };
            while at < last && (fraction >= 1.0 - error || !is_near(least, samples[at].spread)) {
                at += 1;
                least = least.wrapping_add(samples[at].gap);
            }
            found[first + place] = samples[at].value;
        }
    }

    /// Appends it in Spark's format.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        let digest = self.settled();
        bytes.extend(COMPRESS_THRESHOLD.to_be_bytes());
        bytes.extend(digest.relative_error.to_be_bytes());
        bytes.extend(digest.count.to_be_bytes());
        bytes.extend((digest.samples.len() as i32).to_be_bytes());
        for Sample { value, gap, spread } in &digest.samples {
            bytes.extend_from_slice([value.to_be_bytes(), gap.to_be_bytes(), spread.to_be_bytes()].as_flattened());
        }
    }

    /// One from Spark's format.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        let damaged = || Error::malformed("the bytes are not a digest of percentiles");
        let (header, rest) = bytes.split_first_chunk::<HEADER_BYTES>().ok_or_else(damaged)?;
        let word = |bytes: &[u8], at: usize| i64::from_be_bytes(std::array::from_fn(|byte| bytes[at + byte]));
        if rest.len() as i64 != i64::from(word(header, 16) as i32) * SAMPLE_BYTES as i64 {
            return Err(damaged());
        }
        let double = |bytes: &[u8], at| f64::from_bits(word(bytes, at) as u64);
        let samples = rest.as_chunks::<SAMPLE_BYTES>().0.iter();
        let samples =
            samples.map(|bytes| Sample { value: double(bytes, 0), gap: word(bytes, 8), spread: word(bytes, 16) });
        let (relative_error, count) = (double(header, 4), word(header, 12));
        Ok(Self { relative_error, count, samples: samples.collect(), head: Vec::new() })
    }

    /// At least as many bytes as [`write`](Self::write) appends.
    pub fn size(&self) -> usize {
        HEADER_BYTES + SAMPLE_BYTES * (self.samples.len() + self.head.len())
    }

    /// The memory that it holds, beside its own size.
    #[inline]
    pub fn bytes(&self) -> usize {
        self.samples.capacity() * size_of::<Sample>() + self.head.capacity() * size_of::<i64>()
    }
}
