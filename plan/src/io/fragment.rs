//! What the scan asks of a format.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use farro_kernels::arrow::array::{ArrayRef, UInt32Array};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::Schema;
use farro_kernels::compat::take::take;

use super::mapping::{ColumnMapping, Overlay};
use super::read_ahead::ReadAhead;
use crate::exec::{ColumnBound, ColumnFilter, Context};
use crate::rel::Scan;
use crate::{BoxError, Error, Result};

/// One file of a table, or a source of the caller's.
pub(super) trait Fragment: Send + Sync {
    /// Its file, if it is one.
    fn path(&self) -> Option<&Path>;

    fn schema(&self) -> &Schema;

    fn is_parquet(&self) -> bool {
        false
    }

    /// Roughly how many rows it has.
    fn rows(&self) -> u64;

    /// The least and greatest value of a stored column, if it is of numbers and that is known.
    fn bounds(&self, _column: usize) -> Option<(f64, f64)> {
        None
    }

    /// Only a fragment whose morsels know their rows' positions in it may have one.
    fn overlay(&self) -> Option<&Overlay> {
        None
    }

    /// The morsels that may have rows for the scan.
    fn morsels(self: Arc<Self>, context: &Arc<ScanContext>, mapping: &Arc<ColumnMapping>) -> Result<Vec<Morsel>>;
}

/// An error in one fragment of a table, which names the fragment's file.
pub(super) fn table_error(table: &str, path: Option<&Path>, cause: impl Into<BoxError>) -> Error {
    let cause = cause.into();
    let reason = path.map_or_else(|| cause.to_string(), |path| format!("{}: {cause}", path.display()));
    Error::Table { table: table.into(), reason, source: Some(cause) }
}

/// Calls the caller's own code, whose errors and panics become those of its table.
pub(super) fn call_host<T>(table: &str, path: Option<&Path>, call: impl FnOnce() -> Result<T, BoxError>) -> Result<T> {
    crate::error::catch(call).map_err(|error| match error.downcast_ref() {
        Some(Error::Cancelled) => Error::Cancelled,
        _ => table_error(table, path, error),
    })
}

pub(super) type Morsel = Box<dyn FnOnce() -> Result<Box<dyn MorselReader>> + Send>;

/// An opened morsel.
pub(super) trait MorselReader: Send {
    /// Moves to the next range of rows, which fits a batch, and returns their positions.
    fn advance(&mut self) -> Result<Option<Range<u64>>>;

    /// A declared column's values in this range, in a stored type: all of them, or those selected.
    /// A column is asked for at most once in a range.
    fn column(&mut self, column: usize, selection: Option<&Selection>) -> Result<ArrayRef>;
}

/// Some rows of a range, and at least one, counted from its start.
pub(super) struct Selection {
    /// In ascending order.
    pub rows: UInt32Array,
    /// The same as a bit for each row of the range, if that is at hand.
    pub mask: Option<BooleanBuffer>,
}

/// The selected values of a range, or all of them.
pub(super) fn select(values: &ArrayRef, selection: Option<&Selection>) -> Result<ArrayRef> {
    Ok(selection.map_or_else(|| Ok(values.clone()), |selection| take(values, &selection.rows, None))?)
}

/// What the morsels of one scan share.
pub(super) struct ScanContext {
    pub table: String,
    pub scan: Scan,
    /// These two are on declared columns.
    pub runtime_filters: Vec<ColumnFilter>,
    pub bound: Option<ColumnBound>,
    pub query: Context,
    pub read_ahead: Arc<ReadAhead>,
    /// Counts the rows read or skipped.
    pub progress: Arc<AtomicU64>,
}

impl ScanContext {
    pub fn add_progress(&self, rows: usize) {
        self.progress.fetch_add(rows as u64, Ordering::Relaxed);
    }
}
