//! The Bloom filter, against a split-block filter like Parquet's that lets as many other values pass.

use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::slice::set::BloomFilter;
use twox_hash::XxHash64;

use super::keys::{Draw, count, scatter64};
use crate::kernels::ROWS;
use crate::race::{Race, Track};

const PEER: &str = "split-block filter";
const PROBES: usize = 1 << 20;

struct SplitBlock(Vec<[u32; 8]>);

impl SplitBlock {
    const BITS_PER_VALUE: usize = 12;
    const SALTS: [u32; 8] =
        [0x47B6_137B, 0x4497_4D91, 0x8824_AD5B, 0xA2B7_289D, 0x7054_95C7, 0x2DF1_424B, 0x9EFC_4947, 0x5C6B_FB31];

    fn new(values: &[i64]) -> Self {
        let mut filter = Self(vec![[0; 8]; (values.len() * Self::BITS_PER_VALUE).div_ceil(256)]);
        with_best_instructions(
            #[inline(always)]
            || {
                for &value in values {
                    let (block, bits) = filter.locate(value);
                    filter.0[block] = std::array::from_fn(|word| filter.0[block][word] | bits[word]);
                }
            },
        );
        filter
    }

    #[inline(always)]
    fn locate(&self, value: i64) -> (usize, [u32; 8]) {
        let (hash, mut bits) = (XxHash64::oneshot(0, &value.to_le_bytes()), [0; 8]);
        for (bit, salt) in bits.iter_mut().zip(Self::SALTS) {
            *bit = 1 << ((hash as u32).wrapping_mul(salt) >> 27);
        }
        ((((hash >> 32) * self.0.len() as u64) >> 32) as usize, bits)
    }

    fn test(&self, values: &[i64], out: &mut [u64]) {
        with_best_instructions(
            #[inline(always)]
            || {
                for (values, out) in values.chunks(64).zip(out) {
                    let mut passed = 0;
                    for (row, &value) in values.iter().enumerate() {
                        let (block, bits) = self.locate(value);
                        let missing = bits.iter().zip(&self.0[block]).fold(0, |all, (bit, word)| all | bit & !word);
                        passed |= u64::from(missing == 0) << row;
                    }
                    *out = passed;
                }
            },
        );
    }
}

/// A block is one AVX2 register, which is what the layout was made for.
fn with_best_instructions(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2") {
        #[target_feature(enable = "avx2,bmi2")]
        fn with_avx2(work: impl FnOnce()) {
            work();
        }
        // SAFETY: the CPU has both features.
        return unsafe { with_avx2(work) };
    }
    work();
}

pub fn cases(track: &mut dyn Track) {
    for keys in [10_000, 1_000_000, 10_000_000] {
        let [insert, test] = ["insert", "test"].map(|step| format!("bloom {step}, {} keys", count(keys)));
        if !track.wants(&insert) && !track.wants(&test) {
            continue;
        }
        let values = Vec::from_iter((0..keys as u32).map(scatter64));
        let numbers = Vec::from_iter(Draw::Uniform.numbers(4 * keys, PROBES).into_iter().flatten());
        let probes = Vec::from_iter(numbers.iter().copied().map(scatter64));
        let test_all = |test: &dyn Fn(&[i64], &mut [u64])| {
            let mut out = vec![0; PROBES / 64];
            probes.chunks(ROWS).zip(out.chunks_mut(ROWS / 64)).for_each(|(values, out)| test(values, out));
            out
        };
        // Filters differ in which other values pass, so the answer is that all members do, and under 1% of the rest.
        let answer = |words: Vec<u64>| {
            let passed = BooleanBuffer::new(words.into(), 0, PROBES);
            let members = numbers.iter().filter(|&&number| (number as usize) < keys).count();
            assert!(passed.count_set_bits() < members + (PROBES - members) / 100);
            passed.set_indices().filter(|&row| (numbers[row] as usize) < keys).count() - members
        };
        let build = |_| {
            let mut filter = BloomFilter::new(keys);
            values.chunks(ROWS).for_each(|values| filter.insert(values, None).unwrap());
            filter
        };
        let farro = |filter: &BloomFilter| test_all(&|values, out| filter.test(values, out).unwrap());
        let peer = |filter: &SplitBlock| test_all(&|values, out| filter.test(values, out));
        Race::new(insert, keys, 1, build, |filter| answer(farro(&filter)))
            .peer(PEER, |_| SplitBlock::new(&values), |filter| answer(peer(&filter)))
            .run(track);
        let (ours, theirs) = (build(0), SplitBlock::new(&values));
        Race::new(test, PROBES, 1, |_| farro(&ours), answer).peer(PEER, |_| peer(&theirs), answer).run(track);
    }
}
