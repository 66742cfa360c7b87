//! The shuffle against the usual one, from batches in memory to blocks in memory and back, on one thread.

pub mod peer;
pub mod tables;

use std::hint::black_box;
use std::io::Read;

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::SchemaRef;
use farro_kernels::arrow::select::concat::concat_batches;
use farro_shuffle::{MapOutput, MemorySink, Partitioning, ReadOptions, Reader, Summary, WriteOptions, Writer};

use self::tables::{BATCH_ROWS, BATCHES, ROWS, TABLES};
use crate::race::{Race, Track};

type Outcome<T> = Result<T, Box<dyn std::error::Error>>;

pub const PARTITIONS: [u32; 4] = [16, 200, 2000, 20_000];
/// The rows of a short map task. It is not split 20,000 ways, where the peer would only be writing headers.
const SHORT_ROWS: usize = 50_000;
pub const SPILL_LIMIT: usize = 64 << 20;

const WRITERS: [(&str, peer::Write); 2] = [("take+ipc+lz4", peer::take), ("interleave+ipc+lz4", peer::interleave)];
/// Both writers make the same blocks.
const READER: &str = "ipc+lz4";

/// farro's side of a write.
pub fn write<'a>(
    batches: impl IntoIterator<Item = &'a RecordBatch>,
    partitions: u32,
    options: WriteOptions,
) -> (MapOutput, Summary) {
    let mut batches = batches.into_iter().peekable();
    let (schema, partitioning) = (batches.peek().unwrap().schema(), Partitioning::hash(vec![0], partitions));
    let mut writer = Writer::new(schema, partitioning, MemorySink::new(), options).unwrap();
    batches.for_each(|batch| writer.push(batch).unwrap());
    writer.finish().unwrap()
}

/// farro's side of a read.
pub fn read(bytes: &[u8], schema: &SchemaRef, consume: impl FnMut(RecordBatch)) {
    Reader::new(bytes, schema.clone(), ReadOptions::default()).unwrap().map(Result::unwrap).for_each(consume);
}

/// All partitions, back to back.
pub fn bytes_of(output: &MapOutput) -> Vec<u8> {
    let mut bytes = Vec::new();
    output.read(0..output.partitions()).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

fn our_rows(bytes: &[u8], schema: &SchemaRef) -> RecordBatch {
    let mut batches = Vec::new();
    read(bytes, schema, |batch| batches.push(batch));
    concat_batches(schema, &batches).unwrap()
}

fn their_rows(bytes: &[u8], schema: &SchemaRef) -> RecordBatch {
    let mut batches = Vec::new();
    peer::read(bytes, |batch| batches.push(batch)).unwrap();
    concat_batches(schema, &batches).unwrap()
}

fn rows_of(batches: &[RecordBatch]) -> usize {
    batches.iter().map(RecordBatch::num_rows).sum()
}

fn first_rows(batches: &[RecordBatch], rows: usize) -> Vec<RecordBatch> {
    let starts = (0..rows).step_by(BATCH_ROWS);
    batches.iter().zip(starts).map(|(batch, start)| batch.slice(0, BATCH_ROWS.min(rows - start))).collect()
}

/// Calls `case` with the name, the rows and the partitions of each map task.
pub fn each_case(track: &mut dyn Track, mut case: impl FnMut(&mut dyn Track, String, &[RecordBatch], u32)) {
    for (table, generate) in TABLES {
        let batches = std::cell::LazyCell::new(|| generate(BATCHES));
        for (rows, counts) in [(SHORT_ROWS, &PARTITIONS[..3]), (ROWS, &PARTITIONS)] {
            for &partitions in counts {
                let name = format!("{table}, {rows} rows, {partitions} partitions");
                if track.wants(&name) {
                    case(track, name, &first_rows(&batches, rows), partitions);
                }
            }
        }
    }
}

/// The group `shuffle-write`.
pub fn writes(track: &mut dyn Track) {
    each_case(track, |track, name, batches, partitions| {
        let schema = batches[0].schema_ref();
        let ours = |_| write(batches, partitions, WriteOptions::default()).0;
        let mut race = Race::new(name, rows_of(batches), 1, ours, |output| our_rows(&bytes_of(&output), schema));
        for (peer, write) in WRITERS {
            race = race.peer(peer, move |_| write(batches, partitions).unwrap(), |bytes| their_rows(&bytes, schema));
        }
        race.run(track);
    });
}

/// The group `shuffle-read`. Each batch is dropped before the next is made, as in a pipeline.
pub fn reads(track: &mut dyn Track) {
    each_case(track, |track, name, batches, partitions| {
        let (schema, consume) = (batches[0].schema_ref(), |batch| drop(black_box(batch)));
        let ours = bytes_of(&write(batches, partitions, WriteOptions::default()).0);
        let theirs = peer::take(batches, partitions).unwrap();
        Race::new(name, rows_of(batches), 1, |_| read(&ours, schema, consume), |()| our_rows(&ours, schema))
            .peer(READER, |_| peer::read(&theirs, consume).unwrap(), |()| their_rows(&theirs, schema))
            .run(track);
    });
}

fn sizes_with(track: &mut dyn Track, suffix: &str, options: &WriteOptions) {
    each_case(track, |track, name, batches, partitions| {
        let ours = bytes_of(&write(batches, partitions, options.clone()).0);
        let (theirs, schema) = (peer::take(batches, partitions).unwrap(), batches[0].schema_ref());
        assert!(our_rows(&ours, schema) == their_rows(&theirs, schema), "{name}: farro and {READER} disagree");
        let [ours, theirs] = [ours, theirs].map(|bytes| bytes.len() as f64 / rows_of(batches) as f64);
        track.size(&format!("{name}{suffix}"), READER, ours, theirs);
    });
}

/// The group `shuffle-bytes`.
pub fn sizes(track: &mut dyn Track) {
    sizes_with(track, "", &WriteOptions::default());
}

/// The group `shuffle-bytes-extra`: farro spills, which makes its blocks smaller, and the peer does not.
pub fn sizes_when_spilling(track: &mut dyn Track) {
    sizes_with(track, ", spilling at 64 MiB", &WriteOptions::default().with_memory_limit(SPILL_LIMIT));
}

/// The group `shuffle-growth-extra`: farro against itself, so that each "lead" is the factor by which the time for a
/// row grows with the partitions or the rows.
pub fn growth(track: &mut dyn Track) {
    let rows = |batches: &[RecordBatch], partitions| write(batches, partitions, WriteOptions::default()).1.rows();
    let [_, few, _, many] = PARTITIONS;
    for (table, generate) in &TABLES[..4] {
        let name = format!("{table}, {few} partitions");
        if track.wants(&name) {
            let batches = generate(BATCHES);
            Race::new(name, ROWS, 1, |_| rows(&batches, few), |rows| rows)
                .peer("100x the partitions", |_| rows(&batches, many), |rows| rows)
                .run(track);
        }
    }
    let large = std::cell::LazyCell::new(|| tables::lineitem(10 * BATCHES));
    for partitions in [few, many] {
        let name = format!("lineitem in ten writes, {partitions} partitions");
        if track.wants(&name) {
            let in_ten = |_| large.chunks(large.len() / 10).map(|tenth| rows(tenth, partitions)).sum::<u64>();
            Race::new(name, 10 * ROWS, 1, in_ten, |rows| rows)
                .peer("all in one", |_| rows(&large, partitions), |rows| rows)
                .run(track);
        }
    }
}
