//! Each phase of the shuffle alone, on every table, and the conversions to and from `UnsafeRow`.

use std::cell::LazyCell;
use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, SamplingMode, Throughput, criterion_group, criterion_main};
use farro_benches::shuffle::tables::{BATCH_ROWS, BATCHES, ROWS, TABLES};
use farro_benches::shuffle::{PARTITIONS, SPILL_LIMIT, bytes_of, read, write};
use farro_shuffle::{PhaseTimes, ReadOptions, RowConverter, Statistics, WriteOptions};

type Phase = (&'static str, fn(&PhaseTimes) -> Duration);

const PHASES: [Phase; 6] = [
    ("partition", |times| times.partition),
    ("split", |times| times.split),
    ("encode", |times| times.encode),
    ("compress", |times| times.compress),
    ("write", |times| times.write),
    ("merge", |times| times.merge),
];

/// A phase is timed where it really runs, inside a whole write, by the writer's own clock.
fn phases(criterion: &mut Criterion) {
    for (table, generate) in TABLES {
        let batches = LazyCell::new(|| generate(BATCHES));
        for partitions in PARTITIONS {
            let mut group = criterion.benchmark_group(format!("shuffle-phase/{table}/{partitions}"));
            group.throughput(Throughput::Elements(ROWS as u64)).sampling_mode(SamplingMode::Flat).sample_size(10);
            // These count the phase's time only, of which a whole write takes many times as much.
            group.warm_up_time(Duration::from_millis(1)).measurement_time(Duration::from_millis(20));
            for (phase, time_of) in PHASES {
                let options = || match phase {
                    "merge" => WriteOptions::default().with_memory_limit(SPILL_LIMIT / 16),
                    _ => WriteOptions::default(),
                };
                let time = |_| time_of(&write(&*batches, partitions, options()).1.times);
                group.bench_function(phase, |bencher| bencher.iter_custom(|count| (0..count).map(time).sum()));
            }

            group.measurement_time(Duration::from_secs(1));
            let bytes = LazyCell::new(|| bytes_of(&write(&*batches, partitions, WriteOptions::default()).0));
            group.bench_function("verify and decompress", |bencher| {
                let (bytes, schema) = (&bytes[..], batches[0].schema());
                bencher.iter(|| Statistics::default().add(bytes, &schema, &ReadOptions::default()).unwrap());
            });
            group.bench_function("verify, decompress and decode", |bencher| {
                let (bytes, schema) = (&bytes[..], batches[0].schema());
                bencher.iter(|| read(bytes, &schema, |batch| drop(black_box(batch))));
            });
        }
    }
}

fn unsafe_rows(criterion: &mut Criterion) {
    for (table, generate) in TABLES {
        let first = LazyCell::new(|| generate(1).swap_remove(0));
        for len in [1, 16, BATCH_ROWS] {
            let mut group = criterion.benchmark_group(format!("unsafe-row/{table}/{len}"));
            group.throughput(Throughput::Elements(len as u64));
            let input = LazyCell::new(|| (RowConverter::new(first.schema()).unwrap(), first.slice(0, len)));
            group.bench_function("to rows", |bencher| {
                let (converter, batch) = &*input;
                bencher.iter(|| converter.to_rows(batch).unwrap());
            });
            group.bench_function("to columns", |bencher| {
                let (converter, rows) = (&input.0, input.0.to_rows(&input.1).unwrap());
                bencher.iter(|| converter.to_batch(rows.iter().flatten()).unwrap());
            });
        }
    }
}

criterion_group!(benches, phases, unsafe_rows);
criterion_main!(benches);
