//! Encodes batches as Parquet's row groups, with a checksum on each page.

use std::fs::File;

use farro_kernels::arrow::array::RecordBatch;
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_writer::ArrowRowGroupWriterFactory;
use parquet::errors::Result;
use parquet::file::writer::SerializedFileWriter;

use super::leaves::Leaf;
use crate::batch;

/// A row group is encoded in memory, so its size bounds the writer's.
const MAX_BYTES: usize = 32 << 20;
const MAX_ROWS: usize = 1 << 20;

pub(crate) struct RowGroupWriter {
    file: SerializedFileWriter<File>,
    factory: ArrowRowGroupWriterFactory,
    /// The leaves and the number of rows of the open row group.
    leaves: Vec<Leaf>,
    rows: usize,
}

impl RowGroupWriter {
    /// Takes over a writer that has no rows yet.
    pub fn new(writer: ArrowWriter<File>) -> Result<Self> {
        let (file, factory) = writer.into_serialized_writer()?;
        Ok(Self { file, factory, leaves: Vec::new(), rows: 0 })
    }

    pub fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let mut start = 0;
        while start < batch.num_rows() {
            if self.rows == 0 {
                self.leaves = Leaf::all(&self.file, &self.factory)?;
            }
            let (rows, mut leaves) =
                ((batch.num_rows() - start).min(MAX_ROWS - self.rows).min(batch::MAX_ROWS), self.leaves.iter_mut());
            for (field, column) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                Leaf::write(&mut leaves, field, &column.slice(start, rows))?;
            }
            (start, self.rows) = (start + rows, self.rows + rows);
            let bytes: usize = self.leaves.iter().map(Leaf::encoded_bytes).sum();
            if self.rows == MAX_ROWS || bytes >= MAX_BYTES {
                self.flush()?;
            }
        }
        Ok(())
    }

    fn flush(&mut self) -> Result<()> {
        if std::mem::take(&mut self.rows) > 0 {
            Leaf::flush(std::mem::take(&mut self.leaves), &mut self.file)?;
        }
        Ok(())
    }

    pub fn close(mut self) -> Result<()> {
        self.flush()?;
        self.file.close().map(drop)
    }
}
