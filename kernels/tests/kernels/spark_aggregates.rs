//! Spark's collecting aggregates and Bloom filters, each against its definition a row at a time.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int64Type;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::aggregate::{Digest, GroupCounts, GroupLists, GroupSets, GroupSketches};
use farro_kernels::spark::bloom::{BloomFilter, Version};
use farro_kernels::spark::hash::murmur3;
use rand::Rng;

use crate::Random;
use crate::support::{at_every_level, nulls, properties};

properties! {
    collections_hold_each_groups_values_in_order = 40,
    merged_sketches_are_those_of_all_the_rows = 40,
    a_bloom_filter_has_the_bits_of_sparks_formulas = 40,
    any_bytes_are_read_or_refused = 200,
}

fn column(rows: usize, distinct: i64, rng: &mut Random) -> ArrayRef {
    Arc::new(Int64Array::new((0..rows).map(|_| rng.random_range(0..distinct)).collect(), nulls(rows, rng)))
}

fn longs(column: &dyn Array) -> Vec<i64> {
    column.as_primitive::<Int64Type>().iter().flatten().collect()
}

fn collections_hold_each_groups_values_in_order(rows: usize, rng: &mut Random) {
    let (values, groups, cut) = (column(rows, 30, rng), rng.random_range(1..9), rng.random_range(0..=rows));
    let ids = Vec::from_iter((0..rows).map(|_| rng.random_range(0..groups as u32)));
    at_every_level(|_| {
        let mut lists = GroupLists::new(&DataType::Int64);
        let (mut sets, mut counts) =
            (GroupSets::new(&DataType::Int64).unwrap(), GroupCounts::new(&DataType::Int64).unwrap());
        lists.resize(groups);
        sets.resize(groups);
        counts.resize(groups);
        for part in [0..cut, cut..rows] {
            let (values, ids) = (values.slice(part.start, part.len()), &ids[part]);
            lists.update(&values, ids).and(sets.update(&values, ids)).and(counts.update(&values, None, ids)).unwrap();
            // Reading sorts what they hold, which more rows must undo.
            lists.get(0..groups).and(counts.get(0..groups)).unwrap();
        }
        for group in 0..groups {
            let own = (0..rows).filter(|&row| ids[row] as usize == group);
            let all = Vec::from_iter(own.flat_map(|row| longs(&values.slice(row, 1))));
            let firsts = Vec::from_iter((0..all.len()).filter(|&at| !all[..at].contains(&all[at])).map(|at| all[at]));
            let times =
                Vec::from_iter(firsts.iter().map(|first| all.iter().filter(|value| *value == first).count() as i64));
            let pairs = counts.get(group..group + 1).unwrap().value(0);
            assert_eq!(longs(&lists.get(group..group + 1).unwrap().value(0)), all);
            assert_eq!(longs(&sets.get(group..group + 1).unwrap().0.value(0)), firsts);
            assert_eq!([0, 1].map(|at| longs(pairs.as_struct().column(at))), [firsts, times]);
        }
    });
}

fn merged_sketches_are_those_of_all_the_rows(rows: usize, rng: &mut Random) {
    let (values, precision) = (column(rows, i64::MAX, rng), rng.random_range(4..8));
    let parts = Vec::from_iter((0..rows).map(|_| rng.random_range(0..70)));
    let sketches = |groups, ids: &[u32]| {
        let mut sketches = GroupSketches::new(precision).unwrap();
        sketches.resize(groups);
        sketches.update(&values.slice(0, ids.len()), ids).map(|()| sketches).unwrap()
    };
    at_every_level(|_| {
        let (words, mut merged) = (sketches(70, &parts).get(0..70).unwrap(), sketches(1, &[]));
        merged.merge(&Vec::from_iter(words.iter().map(Vec::as_slice)), &[0; 70]).unwrap();
        assert_eq!(merged, sketches(1, &vec![0; rows]));
    });
}

fn a_bloom_filter_has_the_bits_of_sparks_formulas(rows: usize, rng: &mut Random) {
    let (inserted, probed) = (column(rows, 3000, rng), column(rows, 3000, rng));
    let version = if rng.random() { Version::V1 } else { Version::V2 };
    let (hashes, size) = (rng.random_range(1..6), 64 * rng.random_range(1..200));
    let bits_of = |value: i64| {
        let mut hash = [0];
        let [first, second] =
            [(); 2].map(|()| murmur3(&[Arc::new(Int64Array::from(vec![value]))], &mut hash).map(|()| hash[0]).unwrap());
        (1..=hashes).map(move |round: i32| {
            let combined = match version {
                Version::V1 => first.wrapping_add(round.wrapping_mul(second)).into(),
                _ => i64::from(first) * i64::from(i32::MAX) + i64::from(round) * i64::from(second),
            };
            (if combined < 0 { !combined } else { combined } % size) as usize
        })
    };
    let mut words = vec![0u64; size as usize / 64];
    longs(&inserted).into_iter().flat_map(bits_of).for_each(|bit| words[bit / 64] |= 1 << (bit % 64));
    let has = |value| bits_of(value).all(|bit| words[bit / 64] >> (bit % 64) & 1 == 1);
    let expected = BooleanArray::from_iter(probed.as_primitive::<Int64Type>().iter().map(|value| value.map(has)));
    at_every_level(|_| {
        let mut filter = BloomFilter::new(version, hashes, size as u64).unwrap();
        filter.insert(&inserted).unwrap();
        assert!(filter.as_bytes().ends_with(&Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()))));
        assert_eq!(filter.might_contain(&probed).unwrap(), expected);
    });
}

fn any_bytes_are_read_or_refused(rows: usize, rng: &mut Random) {
    let (mut digest, mut written) = (Digest::new(0.05), Vec::new());
    (0..rows).for_each(|_| digest.insert(rng.random()));
    digest.write(&mut written);
    let filter = BloomFilter::new(Version::V2, 2, 640).unwrap().as_bytes().to_vec();
    let [written, filter] = [written, filter].map(|mut bytes| {
        let at = rng.random_range(8..bytes.len());
        bytes[at] = rng.random();
        bytes
    });
    assert!(Digest::read(&written[1..]).is_err() && BloomFilter::read(&filter[..23]).is_err());
    if let Ok(damaged) = Digest::read(&written) {
        let mut found = Vec::new();
        digest.merge(damaged);
        digest.percentiles(&[0.0, 0.5, 1.0], &mut found);
        assert_eq!(found.len(), if rows == 0 { 0 } else { 3 });
    }
    if let Ok(damaged) = BloomFilter::read(filter) {
        assert_eq!(damaged.might_contain(&column(rows, i64::MAX, rng)).unwrap().len(), rows);
    }
}
