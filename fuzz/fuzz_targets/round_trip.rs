//! The shuffle's round trip, over random schemas, layouts, limits, spill points, sinks and SIMD levels. arrow-rs's
//! `take` says what each partition must hold.
#![no_main]

use std::sync::Arc;

use farro_fuzz::everyday;
use farro_fuzz::generate::{batch, batch_of, relayout};
use farro_fuzz::harness::{assert_same, bytes_of, cast_batch, concat, random_ids, read, sorted_by_id};
use farro_fuzz::{Random, any_type};
use farro_kernels::Level;
use farro_shuffle::arrow::array::RecordBatch;
use farro_shuffle::{
    Codec, Error, MemorySink, PartitionSink, Partitioning, Pool, PushSink, ReadOptions, Result, WriteOptions, Writer,
};
use rand::Rng;
use rand::seq::IndexedRandom;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(&mut Random::new(bytes)));

/// One write's input and settings.
struct Job {
    /// Each batch, and whether the host asks for a spill after it.
    batches: Vec<(RecordBatch, bool)>,
    ids: Vec<u32>,
    partitions: u32,
    codec: Codec,
    limit: usize,
}

impl Job {
    fn write<S: PartitionSink>(&self, sink: S) -> Result<S::Output> {
        let (pool, mut ids) = (Arc::new(Pool::new(self.limit)), &self.ids[..]);
        let options = WriteOptions::default().with_codec(self.codec).with_memory_limit(self.limit);
        let (schema, partitioning) = (self.batches[0].0.schema(), Partitioning::supplied(self.partitions));
        let mut writer = Writer::new(schema, partitioning, sink, options.with_budget(pool.clone()))?;
        for (batch, spills) in &self.batches {
            writer.push_with_ids(batch, ids.split_off(..batch.num_rows()).unwrap())?;
            if *spills {
                writer.spill()?;
            }
        }
        let (output, summary) = writer.finish()?;
        assert_eq!((summary.rows(), pool.used()), (self.ids.len() as u64, 0));
        Ok(output)
    }

    /// The blocks, in order of their partitions. With a cap on their size, they are pushed.
    fn blocks(&self, cap: Option<usize>) -> Result<Vec<u8>> {
        let Some(cap) = cap else { return self.write(MemorySink::new()).map(|output| bytes_of(&output)) };
        let mut blocks = Vec::new();
        self.write(PushSink::new(cap, |partition, block: &[u8]| {
            assert!(block.len() <= cap);
            blocks.push((partition, block.to_vec()));
            Ok(())
        }))?;
        blocks.sort_by_key(|(partition, _)| *partition);
        Ok(blocks.into_iter().flat_map(|(_, block)| block).collect())
    }
}

fn check(rng: &mut Random) {
    let [writing, reading] = [(); 2].map(|()| *Level::available().choose(rng).unwrap());
    let codec = *[Codec::None, Codec::Lz4, Codec::Zstd(1)].choose(rng).unwrap();
    let partitions = *[1, 2, 3, 17, 300, 70_000].choose(rng).unwrap();
    let limit = *[1 << 30, rng.random_range(0..1 << 20), rng.random_range(1 << 20..4 << 20)].choose(rng).unwrap();
    let cap = rng.random_ratio(1, 3).then(|| 1 << rng.random_range(6..20));
    let options = ReadOptions::default()
        .with_batch_rows(rng.random_range(1..2000))
        .with_batch_bytes(1 << rng.random_range(8..24));
    let types = Vec::from_iter((0..rng.random_range(0..4)).map(|_| any_type(rng, 2)));
    let sizes = Vec::from_iter((0..rng.random_range(1..5)).map(|_| {
        let most = *[3, 70, 70, 300, 1500].choose(rng).unwrap();
        (rng.random_range(0..=most), rng.random_ratio(1, 3), rng.random_ratio(1, 3))
    }));

    let kind = rng.random_ratio(1, 3).then(|| rng.random_range(0..everyday::KINDS));
    let plain = Vec::from_iter(sizes.iter().map(|&(rows, ..)| {
        let Some(kind) = kind else { return batch(rng, &types, rows) };
        let [nulls, flaws] = [(); 2].map(|()| *[0.0, 0.0, 0.01, 0.4].choose(rng).unwrap());
        // Symbols need more text than the other encodings.
        let rows = if kind == 1 { 4 * rows } else { rows };
        batch_of(vec![everyday::column(rng, kind, rows, nulls, flaws)], rows)
    }));
    let types = Vec::from_iter(plain[0].columns().iter().map(|column| column.data_type().clone()));
    let mut relaid = |batch| cast_batch(batch, &Vec::from_iter(types.iter().map(|of| relayout(rng, of))));
    let schema = relaid(&plain[0]).schema();
    let batches = plain
        .iter()
        .zip(sizes)
        .map(|(batch, (_, spills, other_layout))| (if other_layout { relaid(batch) } else { batch.clone() }, spills));
    let job = Job { batches: batches.collect(), ids: random_ids(rng, &plain, partitions), partitions, codec, limit };

    let bytes = match writing.run(|| job.blocks(cap)).unwrap() {
        Err(Error::OutOfMemory { needed, .. }) if needed > limit => return,
        Err(Error::RowTooLarge { bytes, .. }) if cap.is_some_and(|cap| bytes > cap) => return,
        other => other.unwrap(),
    };
    let options = options.with_expected_length(bytes.len() as u64);
    let batches = reading.run(|| read(&bytes[..], &schema, options)).unwrap().unwrap();
    let batches = Vec::from_iter(batches.iter().map(|batch| cast_batch(batch, &types)));
    assert_same(&concat(&plain[0].schema(), &batches), &sorted_by_id(&plain, &job.ids), (writing, reading));
}
