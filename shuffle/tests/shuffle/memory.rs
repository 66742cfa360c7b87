//! The writer's bound on memory, and the ways to make it spill.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use farro_shuffle::arrow::array::{BinaryArray, FixedSizeListArray, RecordBatch};
use farro_shuffle::arrow::schema::DataType::*;
use farro_shuffle::*;

use crate::allocation::peak_of;
use crate::everyday;
use crate::generate::{all_types, batch, batch_of, item, record, rng};
use crate::harness::*;

fn discard() -> impl PartitionSink {
    PushSink::new(usize::MAX, |_, _: &[u8]| Ok(()))
}

fn assert_heap_is_reserved<'a, S: PartitionSink>(
    batches: impl IntoIterator<Item = &'a RecordBatch>,
    partitioning: Partitioning,
    sink: impl FnOnce() -> S,
    limit: usize,
    case: &str,
) {
    let batches = Vec::from_iter(batches);
    let (reserved, peak) = peak_of(|| {
        let options = WriteOptions::default().with_memory_limit(limit);
        let mut writer = Writer::new(batches[0].schema(), partitioning, sink(), options).unwrap();
        batches.iter().for_each(|batch| writer.push(batch).unwrap());
        writer.finish().unwrap().1.peak_memory
    });
    assert!(peak <= reserved && reserved <= limit, "{peak} of {reserved} for {case}");
}

#[test]
fn the_real_heap_stays_within_the_reservation_and_that_within_the_limit() {
    let shapes = [
        vec![],
        vec![Int8],
        vec![Int64, Utf8, Float64],
        vec![List(item(Boolean)), record(&[record(&[Null])])],
        all_types(),
    ];
    let directory = tempfile::tempdir().unwrap();
    for (seed, types) in shapes.iter().enumerate() {
        let rng = &mut rng(seed as u64);
        let batches = [12_000, 5, 3000].map(|rows| batch(rng, types, rows / (1 + types.len() / 2)));
        for (partitioning, limit) in [
            (Partitioning::round_robin_unsorted(0, 7), 1 << 20),
            (Partitioning::round_robin_unsorted(0, 20_000), 2 << 20),
            (Partitioning::round_robin_unsorted(0, 50), 64 << 20),
            (Partitioning::round_robin(0, 7), 1 << 20),
            (Partitioning::single(), 1 << 20),
        ] {
            let sink = || FileSink::create(directory.path().join("map")).unwrap().with_checksum(Checksum::Crc32);
            let case = format!("{seed}, {partitioning:?}");
            assert_heap_is_reserved(batches.iter().cycle().take(9), partitioning, sink, limit, &case);
        }
    }
}

#[test]
fn the_heap_stays_within_the_reservation_with_every_encoding() {
    let rng = &mut rng(6);
    let alone = (0..everyday::KINDS).map(|kind| vec![kind]);
    for kinds in alone.chain([vec![1; 12]]) {
        let rows = if kinds.len() > 1 { 1500 } else { 6000 };
        let batch = batch_of(kinds.iter().map(|&kind| everyday::column(rng, kind, rows, 0.01, 0.001)).collect(), rows);
        for (partitions, limit) in [(1, 16 << 20), (3, 8 << 20), (3, 1 << 30), (200, 1 << 20)] {
            let (partitioning, case) =
                (Partitioning::round_robin_unsorted(0, partitions), format!("{kinds:?}, {partitions}"));
            assert_heap_is_reserved([&batch; 3], partitioning, discard, limit, &case);
        }
    }
}

#[test]
fn the_heap_stays_within_the_reservation_with_long_lists_of_decimal_floats() {
    let rng = &mut rng(7);
    for (kind, rows, len, limit) in
        [(5, 1, 1 << 19, 10 << 20), (5, 2000, 200, 1 << 20), (3, 2000, 100, 1 << 20), (7, 2000, 100, 1 << 20)]
    {
        for (nulls, flaws) in [(0.0, 0.3), (0.01, 0.0), (0.01, 0.45)] {
            let items = everyday::column(rng, kind, rows * len, nulls, flaws);
            let lists = FixedSizeListArray::new(item(items.data_type().clone()), len as i32, items, None);
            let batch = batch_of(vec![Arc::new(lists)], rows);
            let case = format!("{kind}, {rows}, {nulls}, {flaws}");
            assert_heap_is_reserved([&batch], Partitioning::round_robin_unsorted(0, 4), discard, limit, &case);
        }
    }
}

fn input() -> (Vec<RecordBatch>, Vec<u32>) {
    let rng = &mut rng(5);
    let batches = Vec::from_iter((0..20).map(|_| batch(rng, &[Int64, Binary], 1500)));
    let ids = random_ids(rng, &batches, 10);
    (batches, ids)
}

/// Pushes [`input`], with a call of `between` after each batch, and checks the rows.
fn write_input(options: WriteOptions, mut between: impl FnMut(&mut Writer<MemorySink>)) -> Summary {
    let (batches, ids) = input();
    let mut writer = Writer::new(batches[0].schema(), Partitioning::supplied(10), MemorySink::new(), options).unwrap();
    for (batch, ids) in batches.iter().zip(ids.chunks(1500)) {
        writer.push_with_ids(batch, ids).unwrap();
        between(&mut writer);
    }
    let (output, summary) = writer.finish().unwrap();
    assert_same(&read_all(&bytes_of(&output)[..], &batches[0].schema()), &sorted_by_id(&batches, &ids), "input");
    summary
}

#[test]
fn a_budget_that_refuses_makes_the_writer_spill_and_gets_everything_back() {
    let pool = Arc::new(Pool::new(300 << 10));
    let summary = write_input(WriteOptions::default().with_budget(pool.clone()), |writer| {
        assert_eq!(writer.memory_used(), pool.used())
    });
    assert!(summary.spills > 2 && summary.spilled_bytes > summary.bytes());
    assert_eq!((pool.used(), pool.peak()), (0, summary.peak_memory));
}

#[test]
fn a_budget_that_grants_only_what_is_essential_gets_every_row_written() {
    struct Reluctant(Pool);
    impl Budget for Reluctant {
        fn try_reserve(&self, _: usize) -> bool {
            false
        }
        fn try_reserve_essential(&self, bytes: usize) -> bool {
            self.0.try_reserve(bytes)
        }
        fn release(&self, bytes: usize) {
            self.0.release(bytes);
        }
    }
    let budget = Arc::new(Reluctant(Pool::new(usize::MAX)));
    let summary = write_input(WriteOptions::default().with_budget(budget.clone()), |_| ());
    assert!(summary.spills > 2 && budget.0.peak() < 300 << 10);
    assert_eq!(budget.0.used(), 0);
}

#[test]
fn a_spill_on_request_frees_what_it_says() {
    let summary = write_input(WriteOptions::default(), |writer| {
        let before = writer.memory_used();
        let freed = writer.spill().unwrap();
        assert!(freed > before / 2 && writer.memory_used() == before - freed);
        assert_eq!(writer.spill().unwrap(), 0);
    });
    assert_eq!(summary.spills, 20);
}

#[test]
fn a_request_from_inside_the_budget_does_not_deadlock_and_is_honoured() {
    struct Reentrant(OnceLock<SpillHandle>);
    impl Budget for Reentrant {
        fn try_reserve(&self, _: usize) -> bool {
            self.0.get().is_none_or(|handle| handle.spill().unwrap() == 0)
        }
        fn release(&self, _: usize) {}
    }
    let budget = Arc::new(Reentrant(OnceLock::new()));
    let summary = write_input(WriteOptions::default().with_budget(budget.clone()), |writer| {
        drop(budget.0.set(writer.spill_handle()))
    });
    assert!(summary.spills >= 18);
    assert_eq!(budget.0.get().unwrap().spill().unwrap(), 0);
}

#[test]
fn another_thread_can_make_the_writer_spill() {
    let (handle, done, requests) = (OnceLock::<SpillHandle>::new(), AtomicBool::new(false), AtomicUsize::new(0));
    let summary = std::thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(SeqCst) {
                handle.wait().spill().unwrap();
                requests.fetch_add(1, SeqCst);
                std::thread::sleep(std::time::Duration::from_micros(200));
            }
        });
        let summary = write_input(WriteOptions::default(), |writer| {
            handle.get_or_init(|| writer.spill_handle());
            while requests.load(SeqCst) == 0 {
                std::thread::yield_now();
            }
        });
        done.store(true, SeqCst);
        summary
    });
    assert!(summary.spills > 0);
}

#[test]
fn a_row_or_a_partition_count_beyond_the_limit_is_refused() {
    let rows = batch_of(vec![Arc::new(BinaryArray::from_iter_values([vec![0; 2 << 20]]))], 1);
    let writer = |partitioning| {
        Writer::new(rows.schema(), partitioning, MemorySink::new(), WriteOptions::default().with_memory_limit(1 << 20))
    };
    assert!(matches!(writer(Partitioning::supplied(1 << 20)), Err(Error::OutOfMemory { .. })));
    let mut writer = writer(Partitioning::single()).unwrap();
    assert!(matches!(writer.push(&rows), Err(Error::OutOfMemory { needed, .. }) if needed > 2 << 20));
    assert!(matches!(writer.finish(), Err(Error::Aborted)));
}

#[test]
fn a_push_sink_gets_whole_blocks_under_its_cap_and_nothing_is_spilled() {
    let (batches, ids) = input();
    for cap in [300, 5000] {
        let mut blocks = vec![Vec::new(); 10];
        let sink = PushSink::new(cap, |partition, block: &[u8]| {
            blocks[partition as usize].push(block.to_vec());
            Ok(())
        });
        let options = WriteOptions::default().with_memory_limit(500 << 10).with_spill_dir("/no/such/directory");
        let mut writer = Writer::new(batches[0].schema(), Partitioning::supplied(10), sink, options).unwrap();
        batches[..8].iter().zip(ids.chunks(1500)).for_each(|(batch, ids)| writer.push_with_ids(batch, ids).unwrap());
        assert_eq!(writer.finish().unwrap().1.spills, 0);

        assert!(blocks.iter().flatten().all(|block| block.len() <= cap));
        let schema = batches[0].schema();
        let read = Vec::from_iter(blocks.iter().flatten().map(|block| read_all(&block[..], &schema)));
        assert_same(&concat(&schema, &read), &sorted_by_id(&batches[..8], &ids[..12_000]), cap);
    }
}

#[test]
fn a_row_past_the_sinks_cap_is_an_error() {
    let rows = batch_of(vec![Arc::new(BinaryArray::from_iter_values([vec![0; 1000]]))], 1);
    let finish = |codec| {
        let (sink, options) = (PushSink::new(500, |_, _: &[u8]| Ok(())), WriteOptions::default().with_codec(codec));
        let mut writer = Writer::new(rows.schema(), Partitioning::single(), sink, options)?;
        writer.push(&rows).and_then(|()| writer.finish())
    };
    assert!(matches!(finish(Codec::None), Err(Error::RowTooLarge { limit: 500, .. })));
    assert!(finish(Codec::Lz4).is_ok());
}

#[test]
fn a_memory_sink_moves_to_a_file_when_its_budget_runs_out() {
    let ((batches, ids), directory) = (input(), tempfile::tempdir().unwrap());
    let (pool, files) = (Arc::new(Pool::new(100 << 10)), || directory.path().read_dir().unwrap().count());
    let outputs = [1, 20].map(|count| {
        let sink = MemorySink::overflowing(pool.clone(), directory.path());
        let mut writer =
            Writer::new(batches[0].schema(), Partitioning::supplied(10), sink, WriteOptions::default()).unwrap();
        batches[..count]
            .iter()
            .zip(ids.chunks(1500))
            .for_each(|(batch, ids)| writer.push_with_ids(batch, ids).unwrap());
        writer.finish().unwrap().0
    });
    assert_eq!((outputs.each_ref().map(MapOutput::is_on_disk), files()), ([false, true], 0));

    let (schema, all) = (batches[0].schema(), concat(&batches[0].schema(), &batches));
    let expected = take(&all, (0..1500).chain(0..ids.len()).filter(|&row| ids[row] == 4));
    assert_same(&read_all(MapOutput::chain(outputs.into(), 4..5), &schema), &expected, "chained");
    assert_eq!(pool.used(), 0);
}
