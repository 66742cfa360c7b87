//! Where rows go. Spark's own answers for whole files of keys are in the conformance test.

use std::sync::Arc;

use farro_kernels::spark::partition::hash_ids;
use farro_shuffle::arrow::array::cast::AsArray;
use farro_shuffle::arrow::array::types::{Float64Type, Int64Type};
use farro_shuffle::arrow::array::*;
use farro_shuffle::arrow::ord::sort::{SortColumn, lexsort};
use farro_shuffle::arrow::schema::DataType::*;
use farro_shuffle::arrow::schema::SortOptions;
use farro_shuffle::*;
use rand::Rng;
use rand::seq::SliceRandom;

use crate::generate::{all_types, batch, batch_of, dictionary, rng};
use crate::harness::*;

#[test]
fn hash_places_rows_by_the_kernels_ids_whatever_the_keys_layout() {
    let rows = batch(&mut rng(2), &[Float64, Int64, Utf8], 2000);
    let mut ids = vec![0; 2000];
    hash_ids(&[rows.column(2).clone(), rows.column(1).clone()], 17, &mut ids).unwrap();
    let batches = [Utf8, Utf8View, dictionary(Int32, Utf8)].map(|layout| cast_batch(&rows, &[Float64, Int64, layout]));
    let (output, _) = write(&batches, Partitioning::hash(vec![2, 1], 17), WriteOptions::default());
    assert_same(
        &read_all(&bytes_of(&output)[..], &rows.schema()),
        &sorted_by_id(&vec![rows.clone(); 3], &ids.repeat(3)),
        "hash",
    );
}

#[test]
fn sampled_bounds_give_even_partitions_that_sort_into_a_total_order() {
    let rng = &mut rng(3);
    let order = vec![SortOptions { descending: true, nulls_first: false }, SortOptions::default()];
    // The second task has nine times the rows of the first, and other keys.
    let batches = [(2000, 0..5), (18_000, 5..50)].map(|(rows, words)| {
        let words = StringArray::from_iter(
            (0..rows)
                .map(|_| Some(rng.random_range(words.clone())).filter(|&word| word > 0).map(|word| word.to_string())),
        );
        batch_of(vec![Arc::new(words), Arc::new(Int64Array::from_iter_values((0..rows).map(|_| rng.random())))], rows)
    });
    let pushed =
        [cast_batch(&batches[0], &[Utf8View, Int64]), cast_batch(&batches[1], &[dictionary(Int32, Utf8), Int64])];
    let mut samplers = pushed.iter().zip(0..).map(|(batch, seed)| {
        let mut sampler = RangeSampler::new(&[Utf8, Int64], order.clone(), 8, seed).unwrap();
        (0..batch.num_rows()).step_by(1000).for_each(|start| sampler.push(batch.slice(start, 1000).columns()).unwrap());
        sampler
    });
    let mut sampler = samplers.next().unwrap();
    sampler.merge(samplers.next().unwrap()).unwrap();
    let (output, summary) = write(
        &pushed,
        Partitioning::range(vec![0, 1], sampler.bounds().unwrap(), order.clone()),
        WriteOptions::default(),
    );
    assert!(summary.partition_rows.len() == 8 && summary.partition_rows.iter().all(|rows| (1800..3200).contains(rows)));

    let sorted = |batch: RecordBatch| {
        let columns = batch
            .columns()
            .iter()
            .zip(&order)
            .map(|(values, &order)| SortColumn { values: values.clone(), options: Some(order) });
        batch_of(lexsort(&Vec::from_iter(columns), None).unwrap(), batch.num_rows())
    };
    let schema = batches[0].schema();
    let partitions = Vec::from_iter(
        (0..8).map(|partition| sorted(read_all(output.read(partition..partition + 1).unwrap(), &schema))),
    );
    assert_same(&concat(&schema, &partitions), &sorted(concat(&schema, &batches)), "range");
}

#[test]
fn a_small_batch_weighs_no_more_in_the_sample_than_its_rows_do() {
    let mut sampler = RangeSampler::new(&[Int64], vec![SortOptions::default()], 4, 0).unwrap();
    for keys in [0..100_000, 100_000..100_399] {
        sampler.push(&[Arc::new(Int64Array::from_iter_values(keys))]).unwrap();
    }
    let bounds = sampler.bounds().unwrap();
    for (bound, quartile) in bounds[0].as_primitive::<Int64Type>().values().iter().zip([25_000, 50_000, 75_000]) {
        assert!(bound.abs_diff(quartile) < 10_000, "{bounds:?}");
    }
}

#[test]
fn sampled_bounds_with_nulls_inside_them_suit_a_writer_in_every_order() {
    let rows = batch(&mut rng(5), &[List(crate::generate::item(Boolean))], 500);
    for (descending, nulls_first) in [(false, false), (false, true), (true, false), (true, true)] {
        let order = vec![SortOptions { descending, nulls_first }];
        let mut sampler = RangeSampler::new(&[rows.column(0).data_type().clone()], order.clone(), 200, 0).unwrap();
        sampler.push(rows.columns()).unwrap();
        let partitioning = Partitioning::range(vec![0], sampler.bounds().unwrap(), order);
        let (_, summary) = write(std::slice::from_ref(&rows), partitioning, WriteOptions::default());
        assert!(summary.partition_rows.iter().rev().skip(1).all(|&rows| rows > 0));
    }
}

#[test]
fn bounds_are_distinct_as_spark_compares_and_none_without_rows() {
    let mut sampler = RangeSampler::new(&[Float64], vec![SortOptions::default()], 100, 0).unwrap();
    assert!(sampler.bounds().unwrap()[0].is_empty());
    sampler.push(&[Arc::new(Float64Array::from([0.0, -0.0, f64::NAN, -f64::NAN].repeat(50)))]).unwrap();
    let bounds = sampler.bounds().unwrap();
    assert!(matches!(**bounds[0].as_primitive::<Float64Type>().values(), [0.0, nan] if nan.is_nan()));
}

#[test]
fn a_round_robin_places_the_same_rows_alike_in_any_order_and_any_memory() {
    let rng = &mut rng(4);
    let rows = batch(rng, &all_types(), 300);
    let mut order = Vec::from_iter((0..300).chain(0..100));
    let attempts = [usize::MAX, 1 << 20].map(|limit| {
        order.shuffle(rng);
        let batches = Vec::from_iter(order.chunks(70).map(|part| take(&rows, part.iter().copied())));
        let (output, summary) =
            write(&batches, Partitioning::round_robin(3, 7), WriteOptions::default().with_memory_limit(limit));
        assert!(
            summary.partition_rows.iter().all(|rows| (57..=58).contains(rows))
                && (summary.spills > 0) == (limit < usize::MAX)
        );
        read_all(&bytes_of(&output)[..], &rows.schema())
    });
    assert_same(&attempts[0], &attempts[1], "retry");
}

#[test]
fn a_round_robin_keeps_every_row() {
    let rows = batch(&mut rng(5), &all_types(), 200);
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(0..200));
    let rows = batch_of([&[numbers], rows.columns()].concat(), 200);
    let (output, _) = write(std::slice::from_ref(&rows), Partitioning::round_robin(0, 3), WriteOptions::default());
    let read = read_all(&bytes_of(&output)[..], &rows.schema());
    let numbers =
        Vec::from_iter(read.column(0).as_primitive::<Int64Type>().values().iter().map(|&number| number as u32));
    assert_same(&sorted_by_id(&[read], &numbers), &rows, "round robin");
}

#[test]
fn a_partitioning_that_makes_no_sense_is_refused() {
    let rows = batch(&mut rng(1), &[Int32], 3);
    let writer = |partitioning| Writer::new(rows.schema(), partitioning, MemorySink::new(), WriteOptions::default());
    for partitioning in
        [Partitioning::hash(vec![0], 0), Partitioning::hash(vec![1], 2), Partitioning::supplied(MAX_PARTITIONS + 1)]
    {
        assert!(matches!(writer(partitioning), Err(Error::InvalidArgument(_))));
    }
    let bounds = vec![Arc::new(Int64Array::from(vec![1])) as ArrayRef];
    assert!(matches!(
        writer(Partitioning::range(vec![0], bounds, vec![SortOptions::default()])),
        Err(Error::SchemaMismatch { .. })
    ));
    assert!(matches!(
        writer(Partitioning::single()).unwrap().push_with_ids(&rows, &[0; 3]),
        Err(Error::InvalidArgument(_))
    ));

    let mut writer = writer(Partitioning::supplied(2)).unwrap();
    assert!(matches!(writer.push(&rows), Err(Error::InvalidArgument(_))));
    assert!(matches!(writer.push_with_ids(&rows, &[0]), Err(Error::InvalidArgument(_))));
    assert!(matches!(
        writer.push_with_ids(&rows, &[0, 2, 9]),
        Err(Error::PartitionOutOfRange { row: 1, id: 2, partitions: 2, .. })
    ));
    assert_eq!(writer.finish().unwrap().1.rows(), 0);
}
