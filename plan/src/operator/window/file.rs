//! The file to which a window spills. It reads back any one column of any one batch.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{DataType, Field, Schema, SchemaRef};
use farro_shuffle::{MemorySink, Partitioning, ReadOptions, Reader, StreamWrapper, WriteOptions, Writer};

use crate::exec::Context;
use crate::{Error, Result, batch};

pub(super) struct SpillFile {
    /// It has no name, so the system deletes it however the process ends.
    file: Arc<File>,
    wrapper: Option<Arc<dyn StreamWrapper>>,
}

/// Where the shuffle blocks of one column are.
pub(super) struct Extent {
    stored: Range<u64>,
    /// Their length without the wrapper.
    pub bytes: u64,
}

fn schema(data_type: &DataType) -> SchemaRef {
    Arc::new(Schema::new(vec![Field::new("", data_type.clone(), true)]))
}

impl SpillFile {
    pub fn create(context: &Context) -> Result<Self> {
        let file = tempfile::tempfile_in(&*context.spill_dir);
        let file = file.map_err(|error| Error::file(&*context.spill_dir, format!("cannot spill: {error}")))?;
        Ok(Self { file: Arc::new(file), wrapper: context.spill_wrapper.clone() })
    }

    pub fn write(&mut self, column: &ArrayRef, data_type: &DataType) -> farro_shuffle::Result<Extent> {
        let mut writer =
            Writer::new(schema(data_type), Partitioning::single(), MemorySink::new(), WriteOptions::default())?;
        writer.push(&batch::new(vec![column.clone()], column.len()))?;
        let (blocks, _) = writer.finish()?;
        let start = self.file.seek(SeekFrom::End(0))?;
        let mut stream: Box<dyn Write + Send> = Box::new(self.file.clone());
        if let Some(wrapper) = &self.wrapper {
            stream = wrapper.writer(stream)?;
        }
        let bytes = io::copy(&mut blocks.read(0..1)?, &mut stream)?;
        stream.flush()?;
        drop(stream);
        Ok(Extent { stored: start..self.file.stream_position()?, bytes })
    }

    pub fn read(&mut self, extent: &Extent, data_type: &DataType) -> Result<ArrayRef> {
        let (schema, options) = (schema(data_type), ReadOptions::default().with_expected_length(extent.bytes));
        let stream = self.open(extent).map_err(farro_shuffle::Error::from)?;
        let parts = Reader::new(stream, schema.clone(), options)?.collect::<Result<Vec<_>, _>>()?;
        Ok(batch::concat(&schema, &parts)?.column(0).clone())
    }

    fn open(&mut self, extent: &Extent) -> io::Result<Box<dyn Read + Send>> {
        self.file.seek(SeekFrom::Start(extent.stored.start))?;
        let stored = Box::new(self.file.clone().take(extent.stored.end - extent.stored.start));
        match &self.wrapper {
            Some(wrapper) => wrapper.reader(stored),
            None => Ok(stored),
        }
    }
}
