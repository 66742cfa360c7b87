//! Tables that are streams, which give their rows only once.

use std::sync::{Arc, Mutex};

use farro_kernels::arrow::array::RecordBatchReader;
use farro_kernels::arrow::schema::SchemaRef;
use farro_shuffle::Partitioning;

use super::{BatchSource, Batches};
use crate::exec::spill::{BlockWriter, Blocks};
use crate::exec::{Context, lock};
use crate::{BoxError, batch};

pub(super) struct Stream {
    schema: SchemaRef,
    batches: Mutex<Option<Box<dyn RecordBatchReader + Send>>>,
}

impl Stream {
    pub fn new(batches: impl RecordBatchReader + Send + 'static) -> Self {
        Self { schema: batches.schema(), batches: Mutex::new(Some(Box::new(batches))) }
    }

    fn take(&self) -> Result<Box<dyn RecordBatchReader + Send>, BoxError> {
        Ok(lock(&self.batches).take().ok_or("it is a stream, which can be read only once")?)
    }
}

impl BatchSource for Stream {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn read(&self, _: usize, columns: &[usize]) -> Result<Batches, BoxError> {
        let columns = columns.to_vec();
        Ok(Box::new(self.take()?.map(move |batch| Ok(batch?.project(&columns)?))))
    }
}

/// A stream that one query scans several times. The first scan sets all its rows aside, in memory or on disk.
pub(super) struct Replay {
    stream: Arc<Stream>,
    context: Context,
    rows: Mutex<Option<Blocks>>,
}

impl Replay {
    pub fn new(stream: Arc<Stream>, context: Context) -> Self {
        Self { stream, context, rows: Mutex::default() }
    }

    fn record(&self) -> Result<Blocks, BoxError> {
        let mut writer = BlockWriter::exchange(&self.context, &self.stream.schema, Partitioning::single())?;
        for batch in self.stream.take()? {
            writer.push(&batch?, None)?;
        }
        Ok(writer.finish()?)
    }
}

impl BatchSource for Replay {
    fn schema(&self) -> SchemaRef {
        self.stream.schema()
    }

    fn read(&self, _: usize, columns: &[usize]) -> Result<Batches, BoxError> {
        let mut rows = lock(&self.rows);
        let rows = match &mut *rows {
            Some(rows) => rows,
            unread => unread.insert(self.record()?),
        };
        let (mut batches, columns) = (rows.read(0, batch::MAX_BYTES)?, columns.to_vec());
        let batches = std::iter::from_fn(move || batches.next().transpose());
        Ok(Box::new(batches.map(move |batch| Ok(batch?.project(&columns)?))))
    }
}
