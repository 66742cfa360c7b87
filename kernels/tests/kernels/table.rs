//! Hash tables, sets and grouping, against the standard library's maps.

mod hasher;
mod strings;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use farro_kernels::Error;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::ord::ord::make_comparator;
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::arrow::select::take::take;
use farro_kernels::slice::set::{BloomFilter, RangeBitmap};
use farro_kernels::slice::table::{ABSENT, HashTable, KeyHasher, PerfectHash, StringTable};
use farro_kernels::slice::{Bitmap, Strings};
use farro_kernels::spark::group::{FloatKeys, GroupTable, Interner, hash_keys};
use farro_kernels::spark::order::normalize;
use farro_kernels::spark::values::integers;
use rand::Rng;
use rand::seq::IndexedRandom;

use self::hasher::rows_share_a_hash_exactly_if_their_keys_are_equal;
use self::strings::*;
use crate::Random;
use crate::guard::Guarded;
use crate::spark_values::{Value, column, keys, random_type};
use crate::support::{at_every_level, nulls, properties};

properties! {
    a_range_bitmap_tests_values_of_32_bits = 100,
    a_hash_table_numbers_keys_in_the_order_it_first_sees_them = 150,
    a_perfect_hash_gives_each_value_its_rank = 100,
    a_range_bitmap_is_exact_and_a_bloom_filter_loses_nothing = 100,
    a_string_table_numbers_keys_in_the_order_it_first_sees_them = 100,
    an_interner_gives_equal_values_one_id = 60,
    rows_share_a_hash_exactly_if_their_keys_are_equal = 200,
    rows_share_a_group_exactly_if_their_keys_are_equal = 250,
    integers_are_widened_with_their_sign = 30,
}

/// Values that lie close together or far apart, around zero or an end of the range.
fn cluster(rows: usize, rng: &mut Random) -> Vec<i64> {
    let centre = [0, 0, 5000, i64::MIN, i64::MAX][rng.random_range(0..5)];
    let (spread, step) = ([1, 20, 3000][rng.random_range(0..3)], [1, 1, 7, 1 << 40][rng.random_range(0..4)]);
    (0..rows).map(|_| centre.saturating_add(rng.random_range(-spread..=spread) * step)).collect()
}

fn a_hash_table_numbers_keys_in_the_order_it_first_sees_them(rows: usize, rng: &mut Random) {
    let (width, spare) = ([1, 1, 1, 2, 3, 4, 5][rng.random_range(0..7)], [0, 1 << 16][rng.random_range(0..2)]);
    let words = [(); 3].map(|()| Guarded::<u64>::new(bytemuck::cast_slice(&cluster(rows * width, rng))));
    let batches = [0, 1, 0, 2].map(|batch| (&words[batch], nulls(rows, rng)));
    at_every_level(|level| {
        let (mut table, mut known) = (HashTable::new(width).unwrap().with_spare_bytes(spare), HashMap::new());
        for (words, nulls) in &batches {
            let (mut ids, valid) = (Guarded::output(rows), nulls.as_ref().map(Bitmap::from));
            let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
            let keys = words.chunks(width).enumerate().map(|(row, key)| is_valid(row).then_some(key));
            table.find_nullable(words, valid, &mut ids).unwrap();
            assert!(keys.clone().zip(&*ids).all(|(key, id)| known.get(&key).unwrap_or(&ABSENT) == id), "{level}");
            table.insert_nullable(words, valid, &mut ids).unwrap();
            for (key, &id) in keys.zip(&*ids) {
                let next = known.len() as u32;
                assert_eq!(id, *known.entry(key).or_insert(next), "{level}");
                assert_eq!(&table.keys()[id as usize * width..][..width], key.unwrap_or(&[0; 5][..width]), "{level}");
            }
            assert_eq!(table.null_id(), known.get(&None).copied());
            assert!(table.len() == known.len() && table.bytes() >= size_of_val(table.keys()));
        }
    });
}

/// So many that the table leaves the cache, has full buckets, and has keys that share a tag.
#[test]
#[cfg_attr(miri, ignore)]
fn a_large_table_keeps_its_ids_and_so_does_another_that_takes_its_keys() {
    const KEYS: u64 = 300_000;
    for width in [1, 5] {
        let words = Vec::from_iter((0..KEYS + 50_000).flat_map(|key| vec![key << 40; width]));
        let (mut table, mut other) = (HashTable::new(width).unwrap(), HashTable::new(width).unwrap());
        let mut ids = vec![0; KEYS as usize + 50_000];
        for keys in [KEYS as usize / 3, KEYS as usize] {
            table.insert(&words[..keys * width], &mut ids[..keys]).unwrap();
            assert!(ids[..keys].iter().copied().eq(0..keys as u32));
        }
        other.insert(table.keys(), &mut ids[..KEYS as usize]).unwrap();
        for table in [table, other] {
            table.find(&words, &mut ids).unwrap();
            assert!(ids.iter().copied().eq((0..KEYS as u32).chain([ABSENT; 50_000])));
        }
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn close_keys_in_no_order_end_in_an_array_and_leave_it_for_a_far_one() {
    const KEYS: u64 = 50_000;
    let words = Vec::from_iter((0..KEYS).map(|key| key * 7919 % KEYS));
    at_every_level(|level| {
        let (mut table, mut ids) = (HashTable::new(1).unwrap(), vec![0; words.len()]);
        table.insert_nullable(&[1 << 50], Some(Bitmap::new(&[0], 0, 1).unwrap()), &mut [0]).unwrap();
        words.chunks(100).zip(ids.chunks_mut(100)).for_each(|(words, ids)| table.insert(words, ids).unwrap());
        assert!(table.bytes() < 24 * KEYS as usize, "{level}");
        table.insert(&[1 << 50], &mut [0]).unwrap();
        table.find(&words, &mut ids).unwrap();
        assert!(ids.into_iter().eq(1..=KEYS as u32) && table.len() == KEYS as usize + 2, "{level}");
    });
}

fn a_perfect_hash_gives_each_value_its_rank(rows: usize, rng: &mut Random) {
    let values = cluster(rows, rng);
    let sorted = Vec::from_iter(BTreeSet::from_iter(values.iter().copied()));
    let near = values.iter().map(|value| value.wrapping_add(rng.random_range(-1..=1))).collect();
    let probes = Guarded::new(&[near, cluster(rows, rng)].concat());
    let ranks = probes.iter().map(|value| sorted.binary_search(value).map_or(ABSENT, |rank| rank as u32));
    at_every_level(|level| match PerfectHash::new(&values).unwrap() {
        Some(table) => {
            let mut ids = Guarded::output(probes.len());
            table.find(&probes, &mut ids).unwrap();
            assert!(table.len() == sorted.len() && ids.iter().copied().eq(ranks.clone()), "{level}");
        }
        None => assert!(sorted[0].abs_diff(sorted[sorted.len() - 1]) >= 1 << 40),
    });
}

fn a_range_bitmap_is_exact_and_a_bloom_filter_loses_nothing(rows: usize, rng: &mut Random) {
    let (values, mask) = (Guarded::new(&cluster(rows, rng)), nulls(rows, rng));
    let middle = values.first().copied().unwrap_or(0);
    let range = middle.saturating_sub(rng.random_range(0..2000))..=middle.saturating_add(rng.random_range(0..2000));
    let selected = (0..rows).filter(|&row| mask.as_ref().is_none_or(|mask| mask.is_valid(row)));
    let held = BTreeSet::from_iter(selected.map(|row| values[row]));
    let probes = Guarded::new(&[&values[..], &cluster(rows, rng)].concat());
    let words = |holds: &dyn Fn(&i64) -> bool| {
        let word = |block: &[i64]| (0..).zip(block).map(|(bit, value)| u64::from(holds(value)) << bit).sum::<u64>();
        Vec::from_iter(probes.chunks(64).map(word))
    };
    let (members, mut twin) = (words(&|value| held.contains(value)), None);
    at_every_level(|level| {
        let (mut exact, mut bloom) = (RangeBitmap::new(range.clone()).unwrap(), BloomFilter::new(rows));
        let (mask, mut out) = (mask.as_ref().map(Bitmap::from), Guarded::output(members.len()));
        exact.insert(&values, mask).unwrap();
        exact.test(&probes, &mut out).unwrap();
        assert_eq!(out[..], words(&|value| held.contains(value) && range.contains(value)), "{level}");
        assert_eq!(exact.count(), held.range(range.clone()).count());
        assert!(held.range(range.clone()).all(|&value| exact.may_overlap(value..=value)));
        bloom.insert(&values, mask).unwrap();
        bloom.test(&probes, &mut out).unwrap();
        assert!(out.iter().zip(&members).all(|(passed, members)| passed & members == *members), "{level}");
        assert_eq!(out[..], twin.get_or_insert_with(|| out.to_vec())[..], "{level}");
    });
}

fn a_range_bitmap_tests_values_of_32_bits(rows: usize, rng: &mut Random) {
    let middle = i64::from(*[i32::MIN, -1, i32::MAX, rng.random()].choose(rng).unwrap());
    let reach = *[3, 100, 100_000].choose(rng).unwrap();
    let range = middle - rng.random_range(0..2) * reach..=middle + rng.random_range(0..2) * reach;
    // Those past an end of the type wrap to its other end.
    let mut near = || (middle + rng.random_range(-2 * reach..=2 * reach)) as i32;
    let held = BTreeSet::from_iter((0..reach.min(2000)).map(|_| i64::from(near())).filter(|at| range.contains(at)));
    let probes = Guarded::new(&Vec::from_iter((0..3 * rows).map(|_| near())));
    at_every_level(|level| {
        let (mut set, mut out) = (RangeBitmap::new(range.clone()).unwrap(), Guarded::output(probes.len().div_ceil(64)));
        set.insert(&Vec::from_iter(held.iter().copied()), None).unwrap();
        set.test_narrow(&probes, &mut out).unwrap();
        let is_held = |row: usize| probes.get(row).is_some_and(|&value| held.contains(&value.into()));
        assert!((0..64 * out.len()).all(|row| is_held(row) == (out[row / 64] >> (row % 64) & 1 == 1)), "{level}");
    });
}

#[test]
fn few_other_values_pass_a_bloom_filter() {
    let (mut bloom, mut out) = (BloomFilter::new(10_000), vec![0; 1000]);
    bloom.insert(&Vec::from_iter((0..10_000).map(|value| value << 30)), None).unwrap();
    bloom.test(&Vec::from_iter((10_000..74_000).map(|value| value << 30)), &mut out).unwrap();
    assert!(out.iter().map(|word| word.count_ones()).sum::<u32>() < 64_000 / 120);
}

fn rows_share_a_group_exactly_if_their_keys_are_equal(rows: usize, rng: &mut Random) {
    let types = Vec::from_iter((0..rng.random_range(1..4)).map(|_| random_type(rng.random_range(0..2), true, rng)));
    let rows = rows.min(600);
    let batches = [(); 2].map(|()| Vec::from_iter(types.iter().map(|of| keys(of, rows, rng))));
    let max_dictionary = [0, 100][rng.random_range(0..2)];
    at_every_level(|level| {
        let (mut table, mut known, mut seen) =
            (GroupTable::new(types.clone(), 1 << 16).unwrap(), BTreeMap::new(), vec![]);
        for batch in &batches {
            let (arrays, mut ids) = (Vec::from_iter(batch.iter().map(|key| key.0.clone())), Guarded::output(rows));
            table.insert(&arrays, &mut ids).unwrap();
            for (row, &id) in ids.iter().enumerate() {
                let key = Vec::from_iter(batch.iter().map(|key| &key.1[row]));
                assert_eq!(id, *known.entry(key).or_insert(id), "{level}: {types:?}");
            }
            seen.push((arrays, UInt32Array::from(ids.to_vec())));
        }
        assert!(
            BTreeSet::from_iter(known.values().copied()).into_iter().eq(0..known.len() as u32),
            "{level}: {types:?}"
        );
        assert_eq!(table.len(), known.len());
        let stored = table.into_keys().unwrap().with_dictionaries(max_dictionary).get(0..known.len()).unwrap();
        for (arrays, ids) in &seen {
            for (stored, given) in stored.iter().zip(arrays) {
                let (stored, given) = (plain(&take(stored, ids, None).unwrap()), normalize(&plain(given)).unwrap());
                let compare = make_comparator(&stored, &given, SortOptions::default()).unwrap();
                assert!((0..rows).all(|row| compare(row, row).is_eq()), "{level}: {types:?}");
            }
        }
    });
}

fn plain(array: &ArrayRef) -> ArrayRef {
    array
        .as_any_dictionary_opt()
        .map_or(array.clone(), |coded| plain(&take(coded.values(), coded.keys(), None).unwrap()))
}

#[test]
fn groups_keep_their_ids_when_a_null_first_comes_late() {
    use DataType::*;
    let columns =
        [vec![Some(70_000), Some(-1), Some(0), None, Some(-1)], vec![Some(1), Some(300), Some(0), Some(0), Some(300)]];
    for types in [[Int32, Int32], [Int64, Int64], [Int32, Int64], [Int32, Utf8]] {
        let cast = |key: usize| {
            farro_kernels::arrow::cast::cast(&Int32Array::from(columns[key].clone()), &types[key]).unwrap()
        };
        let (keys, mut table, mut ids) = ([0, 1].map(cast), GroupTable::new(types.clone(), 0).unwrap(), [0; 5]);
        table.insert(&keys.each_ref().map(|key| key.slice(0, 3)), &mut ids[..3]).unwrap();
        table.insert(&keys.each_ref().map(|key| key.slice(3, 2)), &mut ids[3..]).unwrap();
        assert_eq!(ids, [0, 1, 2, 3, 1]);
        assert_eq!(table.into_keys().unwrap().get(0..4).unwrap(), keys.map(|key| key.slice(0, 4)));
    }
}

#[test]
fn floats_may_be_told_apart_by_their_bits() {
    let floats: ArrayRef = Arc::new(Float64Array::from(vec![0.0, -0.0, f64::NAN, -f64::NAN, -0.0]));
    let nested: ArrayRef = Arc::new(StructArray::try_from(vec![("x", floats.clone())]).unwrap());
    for key in [floats, nested] {
        for (floats, expected) in [(FloatKeys::Spark, [0, 0, 1, 1, 0]), (FloatKeys::Bits, [0, 1, 2, 3, 1])] {
            let (mut table, mut ids) = (GroupTable::with_floats([key.data_type().clone()], 0, floats).unwrap(), [0; 5]);
            table.insert(std::slice::from_ref(&key), &mut ids).unwrap();
            let mut hashes = [0; 5];
            hash_keys(&KeyHasher::new(1), std::slice::from_ref(&key), floats, &mut hashes).unwrap();
            assert_eq!((ids, BTreeSet::from(hashes).len()), (expected, table.len()));
        }
    }
}

#[test]
fn types_that_spark_lacks_group_and_come_back() {
    use DataType::*;
    use farro_kernels::arrow::buffer::IntervalDayTime;
    let numbers = [Some(7), None, Some(200), Some(7), Some(0), None];
    let cast = |to| farro_kernels::arrow::cast::cast(&Int32Array::from(numbers.to_vec()), &to).unwrap();
    let spans =
        IntervalDayTimeArray::from_iter([None].into_iter().chain(numbers).map(|n| Some(IntervalDayTime::new(n?, 1))));
    let others = [UInt8, UInt16, UInt32, UInt64, Float16, Decimal256(50, 0), LargeUtf8].map(cast);
    for key in others.into_iter().chain([Arc::new(spans.slice(1, 6)) as ArrayRef]) {
        for keys in [vec![key.clone()], vec![key.clone(); 2]] {
            let (mut table, mut ids) = (GroupTable::new(vec![key.data_type().clone(); keys.len()], 0).unwrap(), [0; 6]);
            table.insert(&keys, &mut ids).unwrap();
            assert_eq!(ids, [0, 1, 2, 0, 3, 1]);
            let stored = table.into_keys().unwrap().get(1..4).unwrap();
            assert_eq!(&stored[keys.len() - 1], &take(&key, &UInt32Array::from(vec![1, 2, 4]), None).unwrap());
        }
    }
}

#[test]
fn without_keys_all_rows_are_one_group() {
    let (mut table, mut ids) = (GroupTable::new([], 0).unwrap(), [7; 3]);
    table.insert(&[], &mut ids).unwrap();
    assert_eq!((ids, table.len()), ([0; 3], 1));
    assert!(table.into_keys().unwrap().get(0..1).unwrap().is_empty());
}

fn integers_are_widened_with_their_sign(rows: usize, rng: &mut Random) {
    use DataType::*;
    let (array, values) = column(&[Int8, Int16, Int32, Date32, Int64][rng.random_range(0..5)], rows, rng);
    at_every_level(|_| {
        for (&wide, value) in integers(&array).unwrap().iter().zip(&values) {
            assert!(
                [Value::Null, Value::Long(wide)].contains(value)
                    || i32::try_from(wide).map(Value::Int).as_ref() == Ok(value)
            );
        }
    });
}

#[test]
fn tables_refuse_input_of_the_wrong_length_or_type() {
    assert!(matches!(HashTable::new(0), Err(Error::InvalidArgument { .. })));
    assert!(matches!(HashTable::new(2).unwrap().insert(&[1, 2, 3], &mut [0]), Err(Error::LengthMismatch { .. })));
    assert!(matches!(HashTable::new(1).unwrap().find(&[1], &mut []), Err(Error::LengthMismatch { .. })));
    assert!(matches!(BloomFilter::new(1).test(&[1], &mut []), Err(Error::LengthMismatch { .. })));
    assert!(matches!(RangeBitmap::new(i64::MIN..=i64::MAX), Err(Error::InvalidArgument { .. })));

    assert!(matches!(HashTable::new(1).unwrap().reserve(usize::MAX), Err(Error::InvalidArgument { .. })));
    let (strings, no_bits) = (Strings::new(&[0, 1], b"a").unwrap(), Bitmap::new(&[], 0, 0).ok());
    for outcome in [
        HashTable::new(1).unwrap().insert_nullable(&[1], no_bits, &mut [0]),
        StringTable::new().insert(strings, None, &mut []),
        StringTable::new().find(strings, no_bits, &mut [0]),
        KeyHasher::new(0).words(&[1], 2, None, &mut [0]),
        KeyHasher::new(0).strings(strings, no_bits, &mut [0]),
    ] {
        assert!(matches!(outcome, Err(Error::LengthMismatch { .. })));
    }

    let mut table = GroupTable::new([DataType::Int64], 0).unwrap();
    let ints: [ArrayRef; 1] = [Arc::new(Int32Array::from(vec![1]))];
    assert!(matches!(table.insert(&ints, &mut [0]), Err(Error::TypeMismatch { .. })));
    assert!(matches!(table.insert(&ints, &mut []), Err(Error::LengthMismatch { .. })));
    assert!(matches!(table.insert(&[], &mut []), Err(Error::LengthMismatch { .. })));
    assert!(matches!(table.into_keys().unwrap().get(0..1), Err(Error::LengthMismatch { .. })));
    let inserted = Interner::new().unwrap().insert(&ints[0], &mut [0]);
    assert!(matches!(inserted, Err(Error::UnsupportedType { .. })));
}

#[test]
#[cfg_attr(miri, ignore)]
fn evenly_spaced_keys_move_their_table_only_as_it_grows_by_a_share() {
    for stride in [1, 15, 16, 17, -16] {
        let (mut table, mut sizes) = (HashTable::new(1).unwrap(), BTreeSet::new());
        for batch in 0..500 {
            let (rows, mut ids) = (1000 * batch..1000 * (batch + 1), [0; 1000]);
            table.insert(&Vec::from_iter(rows.clone().map(|row: i64| (row * stride) as u64)), &mut ids).unwrap();
            assert!(rows.eq(ids.map(i64::from)));
            sizes.insert(table.bytes());
        }
        assert!(sizes.len() < 80, "{} sizes at a stride of {stride}", sizes.len());
    }
}
