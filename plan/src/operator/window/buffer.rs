//! The rows that a window still needs, by their number in its input.

use std::collections::VecDeque;
use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use farro_expr::aggregate::Column;
use farro_kernels::arrow::array::{ArrayRef, RecordBatch};
use farro_kernels::arrow::schema::{DataType, Field, Schema, SchemaRef};
use farro_shuffle::{
    MapOutput, MemorySink, PartitionSink, Partitioning, Pool, ReadOptions, Reader, WriteOptions, Writer,
};

use crate::exec::{BoxOperator, Context, Reservation, from_iter, lock};
use crate::{Result, batch};

/// The newest pages are batches in flight: they are neither reserved nor spilled, as most are soon released.
const IN_FLIGHT: usize = 2;

/// Reads its input only as far as it is asked to, and keeps each batch as a page until that is released. Clones share
/// it, all on the operator's thread, and lock it once a page.
#[derive(Clone)]
pub(super) struct Buffer(Arc<Mutex<Pages>>);

struct Pages {
    context: Context,
    input: BoxOperator,
    /// A schema of one field for each column.
    schemas: Vec<SchemaRef>,
    pages: VecDeque<Page>,
    /// The number of rows read.
    end: usize,
    memory: Reservation,
    reserved: usize,
    spilled_pages: usize,
}

struct Page {
    rows: Range<usize>,
    columns: Columns,
}

enum Columns {
    Held {
        batch: RecordBatch,
        reserved: usize,
    },
    /// Each column is a partition, so that a cursor reads back only its own.
    Spilled(MapOutput),
}

impl Buffer {
    /// One that has no rows until it is opened.
    pub fn new(context: Context) -> Self {
        let (memory, input) = (context.working_memory(), from_iter(std::iter::empty()));
        let (schemas, pages) = (Vec::new(), VecDeque::new());
        Self(Arc::new(Mutex::new(Pages {
            context,
            input,
            schemas,
            pages,
            end: 0,
            memory,
            reserved: 0,
            spilled_pages: 0,
        })))
    }

    /// Gives it its input, which has no empty batch and has columns of these logical types.
    pub fn open(&self, input: BoxOperator, types: Vec<DataType>) {
        let schema = |data_type| Arc::new(Schema::new(vec![Field::new("", data_type, true)]));
        let mut pages = lock(&self.0);
        (pages.input, pages.schemas) = (input, types.into_iter().map(schema).collect());
    }

    /// Whether the input has this row.
    pub fn has(&self, row: usize) -> Result<bool> {
        let mut pages = lock(&self.0);
        while row >= pages.end {
            let Some(batch) = pages.input.next()? else { return Ok(false) };
            pages.push(batch)?;
        }
        Ok(true)
    }

    /// Drops the pages that end before `row`.
    pub fn release(&self, row: usize) {
        let Pages { pages, memory, reserved, spilled_pages, .. } = &mut *lock(&self.0);
        while let Some(page) = pages.pop_front_if(|page| page.rows.end <= row) {
            match page.columns {
                Columns::Held { reserved: bytes, .. } => *reserved -= bytes,
                Columns::Spilled(_) => *spilled_pages -= 1,
            }
        }
        memory.resize(*reserved);
    }

    /// The rows and one column of the page that has `row`, which must have been read and not released.
    pub fn page(&self, row: usize, column: usize) -> Result<(Range<usize>, ArrayRef)> {
        let Pages { context, schemas, pages, .. } = &*lock(&self.0);
        context.check_cancelled()?;
        let Page { rows, columns } = &pages[pages.partition_point(|page| page.rows.end <= row)];
        assert!(rows.contains(&row), "a window reads no row that it has released");
        let values = match columns {
            Columns::Held { batch, .. } => batch.column(column).clone(),
            Columns::Spilled(output) => {
                let blocks = output.read(column as u32..column as u32 + 1)?;
                let parts = Reader::new(blocks, schemas[column].clone(), ReadOptions::default())?;
                batch::concat(&schemas[column], &parts.collect::<Result<Vec<_>, _>>()?)?.column(0).clone()
            }
        };
        Ok((rows.clone(), values))
    }

    /// One column, as functions read it.
    pub fn column(&self, column: usize, data_type: &DataType) -> Column {
        let buffer = self.clone();
        let page = move |row| {
            let (rows, values) = buffer.page(row, column).map_err(|error| farro_expr::Error::Input(error.into()))?;
            Ok((rows, batch::flatten(&values)?))
        };
        Column { data_type: data_type.clone(), pages: Arc::new(page) }
    }
}

impl Pages {
    fn push(&mut self, batch: RecordBatch) -> Result<()> {
        let rows = self.end..self.end + batch.num_rows();
        self.end = rows.end;
        self.pages.push_back(Page { rows, columns: Columns::Held { batch, reserved: 0 } });
        let Some(page) = self.pages.len().checked_sub(IN_FLIGHT + 1) else { return Ok(()) };
        let Columns::Held { batch, .. } = &self.pages[page].columns else { return Ok(()) };
        let batch = batch::retain(batch)?;
        let bytes = batch::bytes(&batch);
        self.pages[page].columns = if self.memory.resize(self.reserved + bytes) {
            self.reserved += bytes;
            Columns::Held { batch, reserved: bytes }
        } else {
            let output = self.spill(&batch)?;
            self.context.metrics.spilled((self.spilled_pages == 0).into(), output.len(0..output.partitions())?);
            self.spilled_pages += 1;
            Columns::Spilled(output)
        };
        Ok(())
    }

    fn spill(&self, page: &RecordBatch) -> farro_shuffle::Result<MapOutput> {
        let mut sink = MemorySink::overflowing_to(Arc::new(Pool::new(0)), self.context.spill_file.clone());
        if let Some(wrapper) = &self.context.spill_wrapper {
            sink = sink.with_wrapper(wrapper.clone());
        }
        for (partition, (column, schema)) in (0..).zip(page.columns().iter().zip(&self.schemas)) {
            let mut writer =
                Writer::new(schema.clone(), Partitioning::single(), MemorySink::new(), WriteOptions::default())?;
            writer.push(&batch::new(vec![column.clone()], column.len()))?;
            let mut blocks = Vec::new();
            writer.finish()?.0.read(0..1)?.read_to_end(&mut blocks)?;
            sink.write(partition, &blocks)?;
        }
        Ok(sink.commit(self.schemas.len() as u32)?)
    }
}
