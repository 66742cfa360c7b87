//! Partition ids, the counting sort and the order of floats, against their plain definitions.

use std::cmp::Ordering;
use std::sync::Arc;

use farro_kernels::Error;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::ord::ord::make_comparator;
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::arrow::select::take::take;
use farro_kernels::slice::partition::{histogram, permutation, pmod, range_ids};
use farro_kernels::spark::hash::xxhash64;
use farro_kernels::spark::order::normalize;
use farro_kernels::spark::partition::{RangeBounds, RoundRobin, bucket_ids, hash_ids, spill_ids};
use rand::Rng;

use crate::Random;
use crate::guard::Guarded;
use crate::spark_values::{Column, Value, column, keys, random_type, spark_order};
use crate::support::{at_every_level, properties};

properties! {
    pmod_is_the_euclidean_remainder = 300,
    round_robin_carries_on_from_batch_to_batch = 30,
    buckets_and_spills_have_their_partitions = 40,
    the_permutation_is_a_stable_sort_whose_runs_the_histogram_counts = 80,
    an_id_out_of_range_is_reported_with_its_row = 30,
    a_range_id_counts_the_bounds_below_the_key = 120,
    range_partitions_follow_sparks_order = 300,
    arrow_orders_a_normalized_array_as_spark_does = 300,
}

fn pmod_is_the_euclidean_remainder(rows: usize, rng: &mut Random) {
    let near_power = (1u32 << rng.random_range(0..32)) + rng.random_range(0..3) - 1;
    let any = rng.random::<u32>() >> rng.random_range(1..32);
    let partitions = if rng.random() { near_power } else { any }.clamp(1, i32::MAX as u32) as i32;
    // A reciprocal is furthest off beside the largest multiples of the divisor.
    let top = i32::MAX / partitions * partitions;
    let edges = [0, -1, i32::MIN, i32::MAX, top, top - 1, -top, !top];
    let hashes = Vec::from_iter((0..rows).map(|_| *edges.get(rng.random_range(0..16)).unwrap_or(&rng.random())));
    at_every_level(|level| {
        let mut ids = Guarded::new(&hashes);
        pmod(&mut ids, partitions as u32).unwrap();
        assert!(ids.iter().copied().eq(hashes.iter().map(|hash| hash.rem_euclid(partitions))), "{level}");
    });
}

#[test]
fn the_partition_count_is_a_positive_int() {
    for partitions in [0, 1 << 31, u32::MAX] {
        assert!(matches!(pmod(&mut [1], partitions), Err(Error::InvalidArgument { .. })));
        assert!(matches!(hash_ids(&[], partitions, &mut []), Err(Error::InvalidArgument { .. })));
        assert!(matches!(RoundRobin::new(0, partitions), Err(Error::InvalidArgument { .. })));
    }
}

fn round_robin_carries_on_from_batch_to_batch(rows: usize, rng: &mut Random) {
    let (map_partition, partitions, cut) = (rng.random(), rng.random_range(1..300), rng.random_range(0..=rows));
    at_every_level(|_| {
        let (mut dealer, mut ids) = (RoundRobin::new(map_partition, partitions).unwrap(), Guarded::output(rows));
        dealer.ids(&mut ids[..cut]).unwrap();
        dealer.ids(&mut ids[cut..]).unwrap();
        assert!(ids.windows(2).all(|pair| pair[1] == (pair[0] + 1) % partitions));
    });
}

fn buckets_and_spills_have_their_partitions(rows: usize, rng: &mut Random) {
    let (partitions, seed) = (rng.random_range(1..5000), rng.random());
    let (buckets, values) = column(&DataType::Int32, rows, rng);
    let bucket =
        |value: &Value| if let Value::Int(value) = value { value.rem_euclid(partitions as i32) as u32 } else { 0 };
    let (keys, mut hashes) = ([keys(&random_type(0, true, rng), rows, rng).0], vec![seed; rows]);
    xxhash64(&keys, &mut hashes).unwrap();
    let share = |&hash: &i64| (f64::from(hash as u32) * f64::from(partitions) / (1u64 << 32) as f64) as u32;
    at_every_level(|level| {
        let mut ids = Guarded::output(rows);
        bucket_ids(buckets.as_primitive(), partitions, &mut ids).unwrap();
        assert!(ids.iter().copied().eq(values.iter().map(bucket)), "{level}");
        spill_ids(&keys, seed, partitions, &mut ids).unwrap();
        assert!(ids.iter().copied().eq(hashes.iter().map(share)), "{level}");
    });
}

fn the_permutation_is_a_stable_sort_whose_runs_the_histogram_counts(rows: usize, rng: &mut Random) {
    let (rows, partitions) = (rows * rng.random_range(1..8), [1, 2, 7, 16, 200, 5000][rng.random_range(0..6)]);
    let ids = Guarded::new(&Vec::from_iter((0..rows).map(|_| rng.random_range(0..partitions))));
    let mut sorted = Vec::from_iter(0..rows as u32);
    sorted.sort_by_key(|&row| ids[row as usize]);
    let starts =
        Vec::from_iter((0..=partitions).map(|id| sorted.partition_point(|&row| ids[row as usize] < id) as u32));
    at_every_level(|_| {
        let (mut offsets, mut order) = (Guarded::output(starts.len()), Guarded::output(rows));
        permutation(&ids, &mut offsets, &mut order).unwrap();
        assert_eq!((&offsets[..], &order[..]), (&starts[..], &sorted[..]));
        let mut counts = Guarded::new(&vec![3; partitions as usize]);
        histogram(&ids, &mut counts).unwrap();
        assert!(counts.iter().copied().eq(starts.windows(2).map(|ends| 3 + ends[1] - ends[0])));
    });
}

fn an_id_out_of_range_is_reported_with_its_row(rows: usize, rng: &mut Random) {
    let rows = rows * rng.random_range(1..20);
    let (mut ids, bad) = (vec![1; rows + 1], rng.random_range(0..=rows));
    ids[bad] = [2, u32::MAX][rng.random_range(0..2)];
    at_every_level(|_| {
        let mut counts = [0; 2];
        for outcome in [histogram(&ids, &mut counts), permutation(&ids, &mut [0; 3], &mut vec![0; rows + 1])] {
            assert!(matches!(outcome, Err(Error::IndexOutOfRange { row, len: 2, .. }) if row == bad));
        }
        assert_eq!(counts, [0; 2]);
    });
}

#[test]
fn a_permutation_without_room_is_an_error() {
    assert!(matches!(permutation(&[], &mut [], &mut []), Err(Error::LengthMismatch { .. })));
    assert!(matches!(permutation(&[0], &mut [0; 2], &mut []), Err(Error::LengthMismatch { .. })));
}

fn a_range_id_counts_the_bounds_below_the_key(rows: usize, rng: &mut Random) {
    let count = [0, 15, 31, 198, 255, 271, 1000, 4000][rng.random_range(0..8)] + rng.random_range(0..4);
    let spread = rng.random_range(1..5000);
    let mut value =
        |_| *[i64::MIN, i64::MAX].get(rng.random_range(0..900)).unwrap_or(&rng.random_range(-spread..spread));
    let mut bounds = Guarded::new(&Vec::from_iter((0..count).map(&mut value)));
    bounds.sort_unstable();
    let keys = Guarded::new(&Vec::from_iter((0..rows).map(value)));
    let expected = Vec::from_iter(keys.iter().map(|key| bounds.partition_point(|bound| bound < key) as u32));
    at_every_level(|level| {
        let mut ids = Guarded::output(rows);
        range_ids(&keys, &bounds, &mut ids).unwrap();
        assert_eq!(ids[..], expected, "{level}");
    });
}

fn range_partitions_follow_sparks_order(rows: usize, rng: &mut Random) {
    let (rows, count) = (rows.min(300), rng.random_range(1..4));
    let columns: Vec<Column> = (0..count).map(|_| column(&random_type(2, true, rng), rows, rng)).collect();
    let order = Vec::from_iter((0..count).map(|_| SortOptions::new(rng.random(), rng.random())));
    let compare = |a: usize, b: usize| {
        let by_key = columns.iter().zip(&order).map(|((_, values), &by)| spark_order(&values[a], &values[b], by));
        by_key.fold(Ordering::Equal, Ordering::then)
    };
    let share = [0.01, 0.1, 0.6][rng.random_range(0..3)];
    let mut picked = Vec::from_iter((0..rows).filter(|_| rng.random_bool(share)));
    picked.sort_by(|&a, &b| compare(a, b));
    let indices = UInt32Array::from_iter_values(picked.iter().map(|&row| row as u32));
    let keys = Vec::from_iter(columns.iter().map(|column| column.0.clone()));
    let bounds = Vec::from_iter(keys.iter().map(|key| take(key, &indices, None).unwrap()));
    let expected = Vec::from_iter((0..rows).map(|row| picked.partition_point(|&at| compare(at, row).is_lt()) as u32));
    at_every_level(|level| {
        let mut ids = Guarded::output(rows);
        RangeBounds::new(&bounds, &order).unwrap().ids(&keys, &mut ids).unwrap();
        assert_eq!(ids[..], expected, "{level}: {order:?} of {}", keys[0].data_type());
    });
}

#[test]
fn range_keys_may_have_another_layout_than_the_bounds_but_not_another_type() {
    let bounds =
        RangeBounds::new(&[Arc::new(StringArray::from(vec!["oat", "rye"]))], &[SortOptions::default()]).unwrap();
    let keys = StringArray::from(vec![Some("spelt"), None, Some("oats"), Some("oat")]);
    for layout in
        [DataType::Utf8View, DataType::LargeBinary, DataType::Dictionary(DataType::Int8.into(), DataType::Utf8.into())]
    {
        let mut ids = [9; 4];
        bounds.ids(&[cast(&keys, &layout).unwrap()], &mut ids).unwrap();
        assert_eq!(ids, [2, 0, 1, 0]);
    }
    assert!(matches!(bounds.ids(&[Arc::new(Int32Array::from(vec![1]))], &mut [0]), Err(Error::TypeMismatch { .. })));
    assert!(matches!(bounds.ids(&[Arc::new(keys)], &mut [0]), Err(Error::LengthMismatch { .. })));
    assert!(matches!(bounds.ids(&[], &mut []), Err(Error::LengthMismatch { .. })));
}

#[test]
fn bounds_must_be_in_order() {
    let bounds: [ArrayRef; 1] = [Arc::new(Int32Array::from(vec![1, 5, 3]))];
    assert!(matches!(
        RangeBounds::new(&bounds, &[SortOptions::default()]),
        Err(Error::InvalidArgument { value: 2, .. })
    ));
    assert!(matches!(range_ids(&[], &[2, 1], &mut []), Err(Error::InvalidArgument { .. })));
}

fn arrow_orders_a_normalized_array_as_spark_does(rows: usize, rng: &mut Random) {
    let data_type = std::iter::repeat_with(|| random_type(2, true, rng)).find(|of| of.to_string().contains("Float"));
    let (array, values) = column(&data_type.unwrap(), rows.min(300), rng);
    at_every_level(|level| {
        let normal = normalize(&array).unwrap();
        assert_eq!((normal.data_type(), normal.logical_null_count()), (array.data_type(), array.logical_null_count()));
        let compare = make_comparator(&normal, &normal, SortOptions::default()).unwrap();
        for row in 1..values.len() {
            assert_eq!(compare(row / 2, row), values[row / 2].cmp(&values[row]), "{level}: {}", array.data_type());
        }
    });
}

#[test]
fn half_floats_are_normalized_too() {
    let halves = |values: Vec<f32>| cast(&Float32Array::from(values), &DataType::Float16).unwrap();
    let normal = normalize(&halves([-0.0, -f32::NAN, -1.0, f32::INFINITY].repeat(20))).unwrap();
    assert_eq!(normal.to_data(), halves([0.0, f32::NAN, -1.0, f32::INFINITY].repeat(20)).to_data());
}
