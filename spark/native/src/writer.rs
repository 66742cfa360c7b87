//! A map task's output: batches go to partitions, and those to one data file that Spark then commits, or as blocks
//! to a remote service.

use std::sync::Mutex;

use farro_kernels::spark::partition::{RangeBounds, hash_ids};
use farro_plan::arrow::array::{ArrayRef, RecordBatch};
use farro_plan::arrow::schema::{SchemaRef, SortOptions};
use farro_shuffle::{Codec, FileSink, PartitionSink, Partitioning, PushSink, SpillHandle, WriteOptions, Writer};
use jni::objects::{JByteArray, JIntArray, JLongArray, JObject, JString};
use jni::sys::jboolean;

use crate::boundary::{Error, Result, indices, longs, methods, string};
use crate::handles::{self, lock};
use crate::host::Host;
use crate::{cipher, plans};

/// Where rows go. A key may be a column past those that are written, so ids by key are found here.
enum Partitioner {
    Hash { keys: Vec<usize>, partitions: u32 },
    Range { keys: Vec<usize>, bounds: RangeBounds },
    Keyless(Partitioning),
}

impl Partitioner {
    fn partitioning(&self) -> Partitioning {
        match self {
            Self::Hash { partitions, .. } => Partitioning::supplied(*partitions),
            Self::Range { bounds, .. } => Partitioning::supplied(bounds.partitions()),
            Self::Keyless(partitioning) => partitioning.clone(),
        }
    }

    fn ids(&self, batch: &RecordBatch) -> Result<Option<Vec<u32>>> {
        let columns = |keys: &[usize]| -> Result<Vec<ArrayRef>> { Ok(batch.project(keys)?.columns().to_vec()) };
        let mut ids = vec![0; batch.num_rows()];
        match self {
            Self::Hash { keys, partitions } => hash_ids(&columns(keys)?, *partitions, &mut ids)?,
            Self::Range { keys, bounds } => bounds.ids(&columns(keys)?, &mut ids)?,
            Self::Keyless(_) => return Ok(None),
        }
        Ok(Some(ids))
    }
}

/// A writer with either sink.
trait AnyWriter: Send {
    fn write(&mut self, rows: &RecordBatch, ids: Option<&[u32]>) -> farro_shuffle::Result<()>;
    fn finish(self: Box<Self>) -> Result<Vec<u64>>;
}

/// A writer, and what to report of its sink's output.
struct SinkWriter<S: PartitionSink>(Writer<S>, fn(S::Output) -> Vec<u64>);

impl<S: PartitionSink + 'static> AnyWriter for SinkWriter<S> {
    fn write(&mut self, rows: &RecordBatch, ids: Option<&[u32]>) -> farro_shuffle::Result<()> {
        match ids {
            Some(ids) => self.0.push_with_ids(rows, ids),
            None => self.0.push(rows),
        }
    }

    fn finish(self: Box<Self>) -> Result<Vec<u64>> {
        let (output, summary) = self.0.finish()?;
        Ok([self.1(output), vec![summary.spilled_bytes, summary.peak_memory as u64]].concat())
    }
}

struct MapWriter {
    partitioner: std::sync::Arc<Partitioner>,
    written: Vec<usize>,
    /// Gone once it has finished.
    writer: Mutex<Option<Box<dyn AnyWriter>>>,
    spiller: SpillHandle,
}

impl MapWriter {
    fn open<S: PartitionSink + 'static>(
        schema: SchemaRef,
        partitioner: i64,
        sink: S,
        options: WriteOptions,
        report: fn(S::Output) -> Vec<u64>,
    ) -> Result<i64> {
        let (partitioner, written) = (handles::get::<Partitioner>(partitioner)?, (0..schema.fields().len()).collect());
        let writer = Writer::new(schema, partitioner.partitioning(), sink, options)?;
        let spiller = writer.spill_handle();
        Ok(handles::insert(Self {
            partitioner,
            written,
            spiller,
            writer: Mutex::new(Some(Box::new(SinkWriter(writer, report)))),
        }))
    }
}

methods! {
    fn newHashPartitioner(env, keys: JIntArray<'jvm>, partitions: i32) -> i64 {
        Ok(handles::insert(Partitioner::Hash { keys: indices(env, &keys)?, partitions: partitions as u32 }))
    }

    fn newRangePartitioner(env, keys: JIntArray<'jvm>, bounds: i64, orders: JIntArray<'jvm>) -> i64 {
        let order = |bits: usize| SortOptions { descending: bits & 1 != 0, nulls_first: bits & 2 != 0 };
        let orders: Vec<_> = indices(env, &orders)?.into_iter().map(order).collect();
        let bounds = RangeBounds::new(handles::get::<RecordBatch>(bounds)?.columns(), &orders)?;
        Ok(handles::insert(Partitioner::Range { keys: indices(env, &keys)?, bounds }))
    }

    fn newRoundRobinPartitioner(_, partitions: i32, map: i32, sorted: jboolean) -> i64 {
        Ok(handles::insert(Partitioner::Keyless(match (partitions, sorted != 0) {
            (1, _) => Partitioning::single(),
            (_, true) => Partitioning::round_robin(map, partitions as u32),
            (_, false) => Partitioning::round_robin_unsorted(map, partitions as u32),
        })))
    }

    fn newWriter(
        env,
        schema: JByteArray<'jvm>,
        partitioner: i64,
        prefix: JString<'jvm>,
        checksum: JString<'jvm>,
        codec: JString<'jvm>,
        memory: JObject<'jvm>,
        spill_dir: JString<'jvm>,
        key: JByteArray<'jvm>,
    ) -> i64 {
        let mut sink = FileSink::create(string(env, &prefix)?)?.with_data_only();
        if !checksum.is_null() {
            sink = sink.with_checksum(string(env, &checksum)?.parse()?);
        }
        let mut options = WriteOptions::default()
            .with_codec(string(env, &codec)?.parse::<Codec>()?)
            .with_budget(Host::new(env, &memory)?)
            .with_spill_dir(string(env, &spill_dir)?);
        if let Some(cipher) = cipher::wrapper(env, &key)? {
            (sink, options) = (sink.with_wrapper(cipher.clone()), options.with_spill_wrapper(cipher));
        }
        MapWriter::open(plans::schema(env, &schema)?, partitioner, sink, options, |files| {
            files.lengths.into_iter().chain(files.checksums.into_iter().map(u64::from)).collect()
        })
    }

    fn newPushingWriter(
        env,
        schema: JByteArray<'jvm>,
        partitioner: i64,
        pusher: JObject<'jvm>,
        codec: JString<'jvm>,
        memory: JObject<'jvm>,
        limit: i64,
    ) -> i64 {
        let pusher = Host::new(env, &pusher)?;
        let sink = PushSink::new(usize::MAX, move |partition, block: &[u8]| {
            pusher.push(partition, block).map_err(std::io::Error::other)
        });
        let options = WriteOptions::default().with_codec(string(env, &codec)?.parse::<Codec>()?);
        let options = options.with_budget(Host::new(env, &memory)?).with_memory_limit(limit as usize);
        MapWriter::open(plans::schema(env, &schema)?, partitioner, sink, options, |()| Vec::new())
    }

    fn write(_, writer: i64, batch: i64) -> i64 {
        let (map, batch) = (handles::get::<MapWriter>(writer)?, handles::get::<RecordBatch>(batch)?);
        let (ids, rows, mut writer) = (map.partitioner.ids(&batch)?, batch.project(&map.written)?, lock(&map.writer));
        writer.as_mut().ok_or(farro_shuffle::Error::Aborted)?.write(&rows, ids.as_deref())?;
        Ok(crate::batches::size_as_rows(&rows) as i64)
    }

    fn spill(_, writer: i64) -> () {
        handles::get::<MapWriter>(writer)?.spiller.spill().map(drop).map_err(Error::from)
    }

    fn finish(env, writer: i64) -> JLongArray<'jvm> {
        let writer = lock(&handles::get::<MapWriter>(writer)?.writer).take().ok_or(farro_shuffle::Error::Aborted)?;
        longs(env, &writer.finish()?)
    }
}
