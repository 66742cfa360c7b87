//! The tables' hash.

use std::collections::{BTreeMap, BTreeSet};

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::cast::cast;
use farro_kernels::slice::table::KeyHasher;
use farro_kernels::spark::group::{FloatKeys, hash_keys};
use farro_kernels::spark::values::flatten;
use rand::{Rng, SeedableRng};

use super::strings::{LAYOUTS, near_misses};
use crate::Random;
use crate::guard::Guarded;
use crate::spark_values::{keys, random_type};
use crate::support::at_every_level;

fn hashes(hasher: &KeyHasher, columns: &[ArrayRef]) -> Vec<u64> {
    let mut hashes = Guarded::output(columns[0].len());
    hash_keys(hasher, columns, FloatKeys::Spark, &mut hashes).unwrap();
    hashes.to_vec()
}

pub fn rows_share_a_hash_exactly_if_their_keys_are_equal(rows: usize, rng: &mut Random) {
    let columns = Vec::from_iter(
        (0..rng.random_range(1..4)).map(|_| keys(&random_type(rng.random_range(0..2), true, rng), rows, rng)),
    );
    let (arrays, hasher, mut twin) =
        (Vec::from_iter(columns.iter().map(|key| key.0.clone())), KeyHasher::new(rng.random()), None);
    at_every_level(|level| {
        let own = hashes(&hasher, &arrays);
        assert!(&own == twin.get_or_insert_with(|| own.clone()), "{level}");
    });
    let (all, mut by_key) = (twin.unwrap(), BTreeMap::new());
    assert!(hashes(&hasher, &Vec::from_iter(arrays.iter().map(|array| flatten(array).unwrap()))) == all);
    for (row, hash) in all.iter().enumerate() {
        assert_eq!(*by_key.entry(Vec::from_iter(columns.iter().map(|key| &key.1[row]))).or_insert(hash), hash);
    }
    assert_eq!(BTreeSet::from_iter(&all).len(), by_key.len());
}

#[test]
#[cfg_attr(miri, ignore)]
fn every_byte_of_a_string_counts_and_its_layout_does_not() {
    let (strings, hasher, mut twin) = (near_misses(200, &mut Random::seed_from_u64(1)), KeyHasher::new(0), None);
    for layout in LAYOUTS {
        let array = cast(&strings, &layout).unwrap();
        at_every_level(|level| {
            let own = hashes(&hasher, std::slice::from_ref(&array));
            assert!(&own == twin.get_or_insert_with(|| own.clone()), "{layout} at {level}");
        });
    }
    assert_eq!(BTreeSet::from_iter(twin.unwrap()).len(), strings.iter().len());
}

/// Random hashes would put four keys in a bucket, with a variance of four.
#[test]
#[cfg_attr(miri, ignore)]
fn patterned_keys_spread_over_the_top_bits_and_the_low_bits() {
    const BITS: u32 = 10;
    for (low, high) in (0..52).step_by(3).flat_map(|low| (low + 6..=58).step_by(4).map(move |high| (low, high))) {
        let words = Vec::from_iter((0..4u64 << BITS).map(|key| (key % 64) << low | (key / 64) << high));
        let mut hashes = vec![0; words.len()];
        KeyHasher::new(low * 64 + high).words(&words, 1, None, &mut hashes).unwrap();
        for shift in [0, 32, 64 - BITS] {
            let mut counts = [0i64; 1 << BITS];
            hashes.iter().for_each(|hash| counts[(hash >> shift) as usize % (1 << BITS)] += 1);
            let variance = counts.iter().map(|count| (count - 4).pow(2)).sum::<i64>() >> BITS;
            assert!(variance < 8, "a variance of {variance} from bit {shift}, for keys at bits {low} and {high}");
        }
    }
}
