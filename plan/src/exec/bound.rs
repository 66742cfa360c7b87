//! What a top-N tells the scans below it while it runs.

use std::sync::{Arc, Mutex};

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::{DataType, SortOptions};
use farro_kernels::spark::sort::{SortKeyEncoder, SortKeys};

use super::lock;
use crate::{Result, batch};

/// A bound on the column that it names, by position.
pub(crate) type ColumnBound = (usize, Arc<TopBound>);

/// The first key of the last row of the best top that any task has filled so far. No row whose first key comes after it
/// is wanted. One that ties with it may be, for its later keys or as a tie.
///
/// The bound only tightens, so a task that acts on an old one merely keeps more rows.
pub(crate) struct TopBound {
    pub options: SortOptions,
    encoder: SortKeyEncoder,
    current: Mutex<Option<Arc<(ArrayRef, SortKeys)>>>,
}

impl TopBound {
    pub fn new(data_type: &DataType, options: SortOptions) -> Result<Self> {
        Ok(Self { options, encoder: SortKeyEncoder::new([(data_type, options)])?, current: Mutex::new(None) })
    }

    /// Takes the one value of `last` as the bound, if it comes before the present one.
    pub fn tighten(&self, last: &ArrayRef) -> Result<()> {
        let last = batch::compact(&batch::flatten(last)?)?;
        let keys = self.encoder.encode(std::slice::from_ref(&last))?;
        let mut current = lock(&self.current);
        if current.as_ref().map_or(Ok(true), |old| keys.before_row(&old.1, 0, false).map(|rows| rows.value(0)))? {
            *current = Some(Arc::new((last, keys)));
        }
        Ok(())
    }

    /// One value, which may be null. `None` until a task has a full top.
    pub fn value(&self) -> Option<ArrayRef> {
        lock(&self.current).as_ref().map(|current| current.0.clone())
    }

    /// The rows that may still be wanted.
    pub fn test(&self, column: &ArrayRef) -> Result<BooleanBuffer> {
        let Some(current) = lock(&self.current).clone() else { return Ok(BooleanBuffer::new_set(column.len())) };
        Ok(self.encoder.encode(std::slice::from_ref(column))?.before_row(&current.1, 0, true)?)
    }
}
