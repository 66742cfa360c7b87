//! What goes in comes out, in partition order.

use std::sync::Arc;

use farro_kernels::Level;
use farro_shuffle::arrow::array::types::Int8Type;
use farro_shuffle::arrow::array::*;
use farro_shuffle::arrow::buffer::OffsetBuffer;
use farro_shuffle::arrow::schema::DataType::*;
use farro_shuffle::arrow::schema::{Schema, TimeUnit, UnionFields, UnionMode};
use farro_shuffle::{
    Codec, Decoder, Error, MAX_NESTING, MemorySink, Partitioning, PushSink, ReadOptions, RowConverter, WriteOptions,
    Writer,
};
use rand::Rng;
use rand::seq::{IndexedRandom, SliceRandom};

use crate::generate::{all_types, batch, batch_of, dictionary, item, record, relayout, rng};
use crate::harness::*;

const CODECS: [Codec; 3] = [Codec::None, Codec::Lz4, Codec::Zstd(1)];

#[test]
fn every_type_comes_back_bit_for_bit() {
    for (index, data_type) in all_types().into_iter().enumerate() {
        for seed in 0..12 {
            let rng = &mut rng(100 * index as u64 + seed);
            let batches = Vec::from_iter((0..1 + seed % 4).map(|_| {
                let rows = *[0, 1, 7, 65, 300, 1100].choose(rng).unwrap();
                batch(rng, std::slice::from_ref(&data_type), rows)
            }));
            let partitions = *[1, 2, 13, 300, 70_000].choose(rng).unwrap();
            let ids = random_ids(rng, &batches, partitions);
            let options = WriteOptions::default().with_codec(CODECS[seed as usize % 3]);
            let (output, summary) = write_with_ids(&batches, &ids, partitions, options);

            let (schema, batch_rows) = (batches[0].schema(), *[13, 100, 8192].choose(rng).unwrap());
            let read =
                read(&bytes_of(&output)[..], &schema, ReadOptions::default().with_batch_rows(batch_rows)).unwrap();
            assert_same(&concat(&schema, &read), &sorted_by_id(&batches, &ids), seed);
            assert_eq!((summary.rows(), summary.bytes()), (ids.len() as u64, output.len(0..partitions).unwrap()));
        }
    }
}

#[test]
fn every_level_writes_the_same_bytes_and_reads_the_same_rows() {
    let rng = &mut rng(1);
    let batches = [300, 400].map(|rows| batch(rng, &all_types(), rows));
    let ids = random_ids(rng, &batches, 5);
    let written = Vec::from_iter(Level::available().into_iter().map(|level| {
        println!("running at {level}");
        let round_trip = || {
            let bytes = bytes_of(&write_with_ids(&batches, &ids, 5, WriteOptions::default()).0);
            assert_same(&read_all(&bytes[..], &batches[0].schema()), &sorted_by_id(&batches, &ids), level);
            bytes
        };
        level.run(round_trip).unwrap()
    }));
    assert!(written.iter().all(|bytes| *bytes == written[0]));
}

#[test]
fn layouts_may_vary_from_batch_to_batch_and_the_reader_picks_its_own() {
    let types = Vec::from_iter(
        all_types().into_iter().filter(|of| of.is_nested() || matches!(of, Utf8 | Binary | Int64 | Float64)),
    );
    for seed in 0..15 {
        let rng = &mut rng(seed);
        let batches = [200, 3, 150].map(|rows| batch(rng, &types, rows));
        let mut relaid = |batch| cast_batch(batch, &Vec::from_iter(types.iter().map(|of| relayout(rng, of))));
        let (pushed, schema) = (batches.each_ref().map(&mut relaid), relaid(&batches[1]).schema());
        let ids = random_ids(rng, &batches, 4);
        let (output, _) = write_with_ids(&pushed, &ids, 4, WriteOptions::default());

        let read = read(&bytes_of(&output)[..], &schema, ReadOptions::default().with_batch_rows(111)).unwrap();
        let read = Vec::from_iter(read.iter().map(|batch| cast_batch(batch, &types)));
        assert_same(&concat(&batches[0].schema(), &read), &sorted_by_id(&batches, &ids), seed);
    }
}

#[test]
fn dictionaries_of_any_values_come_back() {
    for (seed, values) in all_types().into_iter().enumerate() {
        let rng = &mut rng(seed as u64);
        let entries = batch(rng, std::slice::from_ref(&values), 20).column(0).clone();
        let keys = Int8Array::from_iter((0..300).map(|_| rng.random_bool(0.9).then(|| rng.random_range(0..20))));
        let encoded = DictionaryArray::<Int8Type>::new(keys, entries);
        let empty = new_null_array(encoded.data_type(), 3);
        let batches = [batch_of(vec![Arc::new(encoded)], 300), batch_of(vec![empty], 3)];
        let (output, _) = write(&batches, Partitioning::single(), WriteOptions::default());

        let expanded = |batches: &[RecordBatch]| {
            let batches = Vec::from_iter(batches.iter().map(|batch| cast_batch(batch, std::slice::from_ref(&values))));
            concat(&batches[0].schema(), &batches)
        };
        let read = read(&bytes_of(&output)[..], &batches[0].schema(), ReadOptions::default()).unwrap();
        assert_eq!(read.len(), 1, "twenty values of {values} fit one dictionary");
        assert_same(&expanded(&read), &expanded(&batches), dictionary(Int8, values.clone()));
    }
}

#[test]
fn rows_keep_their_order_through_tiny_batches_skew_and_spills() {
    let types = [Int64, Utf8, List(item(Int32)), Decimal128(38, 0), Boolean];
    for (seed, limit) in [(0, 200 << 10), (1, 400 << 10), (2, 2 << 20), (3, usize::MAX)] {
        let rng = &mut rng(seed);
        let batches =
            Vec::from_iter((0..150).map(|index| batch(rng, &types, if index % 50 == 49 { 6000 } else { index % 23 })));
        let ids = Vec::from_iter(random_ids(rng, &batches, 200).into_iter().map(|id| if id < 100 { id } else { 7 }));
        let (output, summary) = write_with_ids(&batches, &ids, 101, WriteOptions::default().with_memory_limit(limit));
        assert_eq!(summary.spills > 0, limit < usize::MAX);

        let (schema, expected) = (batches[0].schema(), sorted_by_id(&batches, &ids));
        let mut start = 0;
        for partition in 0..101 {
            let rows = ids.iter().filter(|&&id| id == partition).count();
            assert_same(
                &read_all(output.read(partition..partition + 1).unwrap(), &schema),
                &expected.slice(start, rows),
                partition,
            );
            assert_eq!(summary.partition_rows[partition as usize], rows as u64);
            assert_eq!(summary.partition_bytes[partition as usize], output.len(partition..partition + 1).unwrap());
            start += rows;
        }
    }
}

#[test]
fn blocks_of_several_writers_and_codecs_decode_in_any_order() {
    let (rng, types) = (&mut rng(1), [Int32, Utf8]);
    let mut blocks = Vec::new();
    for codec in CODECS {
        let rows = batch(rng, &types, 500);
        let sink = PushSink::new(1 << 20, |partition, block: &[u8]| {
            blocks.push((block.to_vec(), take(&rows, (partition as usize..500).step_by(5))));
            Ok(())
        });
        let mut writer =
            Writer::new(rows.schema(), Partitioning::supplied(5), sink, WriteOptions::default().with_codec(codec))
                .unwrap();
        writer.push_with_ids(&rows, &Vec::from_iter((0..500).map(|row| row % 5))).unwrap();
        writer.finish().unwrap();
    }
    blocks.shuffle(rng);
    let (bytes, batches): (Vec<_>, Vec<_>) = blocks.into_iter().unzip();
    let schema = batches[0].schema();
    assert_same(&read_all(&bytes.concat()[..], &schema), &concat(&schema, &batches), "shuffled");
}

#[test]
fn a_batch_without_columns_keeps_its_row_count() {
    let batches = [batch_of(vec![], 50_000), batch_of(vec![], 0), batch_of(vec![], 1)];
    for partitioning in
        [Partitioning::single(), Partitioning::round_robin(0, 3), Partitioning::round_robin_unsorted(0, 3)]
    {
        let (output, summary) = write(&batches, partitioning, WriteOptions::default());
        assert_eq!(read_all(&bytes_of(&output)[..], &batches[0].schema()).num_rows(), 50_001);
        assert!(summary.partition_bytes.iter().all(|&bytes| bytes > 0));
    }
}

#[test]
fn no_rows_make_no_bytes_and_no_batches() {
    let empty = batch(&mut rng(1), &all_types(), 0);
    let (output, summary) =
        write(std::slice::from_ref(&empty), Partitioning::round_robin(0, 3), WriteOptions::default());
    assert_eq!((summary.partition_bytes, output.partitions()), (vec![0; 3], 3));
    assert!(read(&bytes_of(&output)[..], &empty.schema(), ReadOptions::default()).unwrap().is_empty());
}

#[test]
fn a_value_of_hundreds_of_megabytes_travels_alone() {
    let len = 210 << 20;
    let mut bytes = b"a page of a very long value, ".repeat(len / 29 + 1);
    (0..len).step_by(4099).for_each(|at| bytes[at] = (at >> 12) as u8);
    let values = BinaryArray::new(OffsetBuffer::from_lengths([3, len - 6, 3]), bytes.into(), None);
    let rows = batch_of(vec![Arc::new(values)], 3);
    let (output, summary) =
        write_with_ids(std::slice::from_ref(&rows), &[1, 1, 1], 2, WriteOptions::default().with_memory_limit(4 * len));
    assert!(summary.peak_memory > len);

    let read = read(output.read(1..2).unwrap(), &rows.schema(), ReadOptions::default()).unwrap();
    assert_eq!(read.len(), 3);
    read.iter().enumerate().for_each(|(row, batch)| assert_same(batch, &rows.slice(row, 1), row));
}

#[test]
fn a_batch_of_other_types_is_refused_and_changes_nothing() {
    let rng = &mut rng(1);
    let rows = batch(rng, &[Int32, Utf8], 10);
    let mut writer =
        Writer::new(rows.schema(), Partitioning::single(), MemorySink::new(), WriteOptions::default()).unwrap();
    for types in [&[Int32][..], &[Int64, Utf8], &[Int32, Binary], &[Date32, Utf8]] {
        assert!(matches!(writer.push(&batch(rng, types, 10)), Err(Error::SchemaMismatch { .. })));
    }
    writer.push(&rows).unwrap();
    assert_same(&read_all(&bytes_of(&writer.finish().unwrap().0)[..], &rows.schema()), &rows, "after refusals");
}

#[test]
fn a_union_is_refused_by_name() {
    let schema = Arc::new(Schema::new(vec![item(List(item(Union(UnionFields::empty(), UnionMode::Dense))))]));
    let refusal = Writer::new(schema, Partitioning::single(), MemorySink::new(), WriteOptions::default()).err();
    assert!(matches!(refusal, Some(Error::UnsupportedType { data_type: Union(..), .. })));
}

#[test]
fn a_time_in_a_unit_that_its_width_lacks_is_refused() {
    let schema = Arc::new(Schema::new(vec![item(Time32(TimeUnit::Nanosecond))]));
    assert!(matches!(RowConverter::new(schema), Err(Error::UnsupportedType { .. })));
}

#[test]
fn a_codec_is_read_back_from_its_name() {
    let codecs = [Codec::None, Codec::Lz4, Codec::Zstd(1), Codec::Zstd(9), Codec::Zstd(-3)];
    assert_eq!(codecs.map(|codec| codec.to_string()), ["none", "lz4", "zstd", "zstd:9", "zstd:-3"]);
    assert_eq!(codecs.map(|codec| codec.to_string().to_uppercase().parse::<Codec>().unwrap()), codecs);
    assert!(["lz4:9", "zstd:", "snappy"].iter().all(|name| name.parse::<Codec>().is_err()));
}

#[test]
fn types_nest_up_to_the_limit_and_no_further() {
    let nested = |depth| {
        (0..depth).fold(Utf8, |inner, level| if level % 16 == 0 { List(item(inner)) } else { record(&[inner]) })
    };
    let rows = batch(&mut rng(0), &[nested(MAX_NESTING)], 3);
    let (output, _) = write(std::slice::from_ref(&rows), Partitioning::single(), WriteOptions::default());
    assert_same(&read_all(&bytes_of(&output)[..], &rows.schema()), &rows, "at the limit");

    let schema = Arc::new(Schema::new([item(nested(MAX_NESTING + 1))]));
    let writer = Writer::new(schema.clone(), Partitioning::single(), MemorySink::new(), WriteOptions::default());
    assert!(matches!(writer, Err(Error::TooDeep { .. })));
    assert!(matches!(Decoder::new(schema.clone(), ReadOptions::default()), Err(Error::TooDeep { .. })));
    assert!(matches!(RowConverter::new(schema), Err(Error::TooDeep { .. })));
}
