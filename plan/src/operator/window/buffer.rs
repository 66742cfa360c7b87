//! The rows that a window still needs, by their number in its input, and cursors over their columns.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::DataType;

use super::file::{Extent, SpillFile};
use crate::exec::{BoxOperator, Context, Reservation};
use crate::{Result, batch};

/// The newest pages are batches in flight: they are neither reserved nor spilled, as most are soon released.
const IN_FLIGHT: usize = 2;

/// Reads its input only as far as it is asked to, and keeps each batch as a page until that is released.
pub(super) struct Buffer {
    pub context: Context,
    input: BoxOperator,
    types: Vec<DataType>,
    pages: VecDeque<Page>,
    /// The number of rows read.
    end: usize,
    memory: Reservation,
    reserved: usize,
    file: Option<SpillFile>,
    spilled_pages: usize,
}

struct Page {
    rows: Range<usize>,
    columns: Columns,
}

enum Columns {
    Held { arrays: Vec<ArrayRef>, reserved: usize },
    Spilled(Vec<Extent>),
}

impl Buffer {
    pub fn new(context: Context, input: BoxOperator, types: Vec<DataType>) -> Self {
        let memory = context.working_memory();
        Self {
            context,
            input,
            types,
            pages: VecDeque::new(),
            end: 0,
            memory,
            reserved: 0,
            file: None,
            spilled_pages: 0,
        }
    }

    /// Whether the input has this row.
    #[inline]
    pub fn has(&mut self, row: usize) -> Result<bool> {
        if row < self.end { Ok(true) } else { self.read_to(row) }
    }

    #[cold]
    fn read_to(&mut self, row: usize) -> Result<bool> {
        while row >= self.end {
            let Some(batch) = self.input.next()? else { return Ok(false) };
            let rows = self.end..self.end + batch.num_rows();
            if !rows.is_empty() {
                self.end = rows.end;
                self.pages
                    .push_back(Page { rows, columns: Columns::Held { arrays: batch.into_parts().1, reserved: 0 } });
                self.pages.len().checked_sub(IN_FLIGHT + 1).map(|page| self.reserve_or_spill(page)).transpose()?;
            }
        }
        Ok(true)
    }

    fn reserve_or_spill(&mut self, page: usize) -> Result<()> {
        let Page { rows, columns } = &mut self.pages[page];
        let Columns::Held { arrays, .. } = columns else { return Ok(()) };
        let compact = batch::retain(&batch::new(arrays.clone(), rows.len()))?;
        let bytes = batch::bytes(&compact);
        if self.memory.resize(self.reserved + bytes) {
            self.reserved += bytes;
            *columns = Columns::Held { arrays: compact.into_parts().1, reserved: bytes };
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(SpillFile::create(&self.context)?),
        };
        let extents = compact.columns().iter().zip(&self.types).map(|(array, data_type)| file.write(array, data_type));
        let extents = extents.collect::<Result<Vec<_>, _>>()?;
        self.context.meter.spilled((self.spilled_pages == 0).into(), extents.iter().map(|extent| extent.bytes).sum());
        *columns = Columns::Spilled(extents);
        self.spilled_pages += 1;
        Ok(())
    }

    /// Drops the pages that end before `row`.
    pub fn release(&mut self, row: usize) {
        while let Some(page) = self.pages.pop_front_if(|page| page.rows.end <= row) {
            match page.columns {
                Columns::Held { reserved, .. } => self.reserved -= reserved,
                Columns::Spilled(_) => self.spilled_pages -= 1,
            }
        }
        self.memory.resize(self.reserved);
        if self.spilled_pages == 0 {
            self.file = None;
        }
    }

    /// The rows of the page that has `row`, which must have been read and not released.
    pub fn page_rows(&self, row: usize) -> Range<usize> {
        self.pages[self.page(row)].rows.clone()
    }

    /// One column of that page.
    pub fn column(&mut self, row: usize, column: usize) -> Result<ArrayRef> {
        match &self.pages[self.page(row)].columns {
            Columns::Held { arrays, .. } => Ok(arrays[column].clone()),
            Columns::Spilled(extents) => {
                self.file.as_mut().expect("a spilled page keeps the file").read(&extents[column], &self.types[column])
            }
        }
    }

    fn page(&self, row: usize) -> usize {
        let page = self.pages.partition_point(|page| page.rows.end <= row);
        assert!(self.pages[page].rows.contains(&row), "a window reads no row that it has released");
        page
    }
}

type Decode<T> = dyn Fn(&ArrayRef) -> Result<T> + Send + Sync;

/// Reads one column, a page at a time, in the form `T`. It keeps the page that it is on, even once that is released.
pub(super) struct Cursor<T> {
    column: usize,
    decode: Arc<Decode<T>>,
    rows: Range<usize>,
    values: Option<T>,
}

impl<T> Cursor<T> {
    /// `decode` gets the column without any dictionary.
    pub fn new(column: usize, decode: impl Fn(&ArrayRef) -> Result<T> + Send + Sync + 'static) -> Self {
        Self { column, decode: Arc::new(decode), rows: 0..0, values: None }
    }

    /// Another cursor over the same column.
    pub fn fork(&self) -> Self {
        Self { column: self.column, decode: self.decode.clone(), rows: 0..0, values: None }
    }

    /// The rows of the page that it is on.
    #[inline]
    pub fn rows(&self) -> Range<usize> {
        self.rows.clone()
    }

    /// Moves to the page that has `row`, and gives its values with the row's place among them.
    #[inline]
    pub fn seek(&mut self, buffer: &mut Buffer, row: usize) -> Result<(&T, usize)> {
        if !self.rows.contains(&row) {
            self.load(buffer, row)?;
        }
        Ok(self.get(row))
    }

    /// The same for a row of the page that it is on.
    #[inline]
    pub fn get(&self, row: usize) -> (&T, usize) {
        (self.values.as_ref().expect("it is on a page"), row - self.rows.start)
    }

    #[cold]
    fn load(&mut self, buffer: &mut Buffer, row: usize) -> Result<()> {
        buffer.context.check_cancelled()?;
        self.values = Some((self.decode)(&batch::flatten(&buffer.column(row, self.column)?)?)?);
        self.rows = buffer.page_rows(row);
        Ok(())
    }
}
