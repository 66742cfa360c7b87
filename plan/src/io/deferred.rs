//! Splits that a host opens only when their turn comes, as Spark does its files.

use std::fmt;
use std::sync::Arc;

use super::fragment::{Fragment, call_host};
use super::source::SourceFragment;
use super::{BatchSource, ParquetSplit};
use crate::exec::{self, BoxOperator};
use crate::{BoxError, Error, Result};

/// A part of a table that is opened when the scan reaches it, so that a task with many files holds one footer at a
/// time, and opens none after its `LIMIT`. The host can read in its own way each one that farro should not.
///
/// ```
/// use std::{path::PathBuf, sync::Arc};
///
/// use farro_plan::{BoxError, DeferredSplit, ParquetSplit, Split, Tables};
///
/// struct Listed(PathBuf, u64);
///
/// impl DeferredSplit for Listed {
///     fn estimated_rows(&self) -> u64 {
///         self.1
///     }
///
///     fn open(&self) -> Result<Split, BoxError> {
///         Ok(Split::Parquet(ParquetSplit::open(&self.0, 0..u64::MAX)?))
///     }
/// }
///
/// let tables = Tables::new().with_deferred_splits("events", vec![Arc::new(Listed("part-0.parquet".into(), 1000))]);
/// ```
pub trait DeferredSplit: Send + Sync {
    /// Roughly how many rows it has, which guides the choice of a join's build side.
    fn estimated_rows(&self) -> u64;

    /// Opens it. This is called once for each time that the plan reads the table.
    fn open(&self) -> Result<Split, BoxError>;

    /// What to do now that reading its [`Split::Parquet`] has failed. `has_rows` says whether some have been yielded.
    fn recover(&self, _error: &Error, _has_rows: bool) -> Recovery {
        Recovery::Fail
    }
}

/// An opened [`DeferredSplit`].
#[non_exhaustive]
pub enum Split {
    /// farro reads it.
    Parquet(ParquetSplit),
    /// The host reads it.
    Source(Arc<dyn BatchSource>),
}

/// What follows an error in a [`DeferredSplit`].
#[derive(Debug)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "one is made for each failed file, and used at once")]
pub enum Recovery {
    /// The scan fails.
    Fail,
    /// The scan goes on with the next split.
    Skip,
    /// This is read in its place. The scan fails instead if rows have been yielded, since they would come twice.
    Retry(Split),
}

impl Split {
    fn into_fragment(self) -> Arc<dyn Fragment> {
        match self {
            Self::Parquet(split) => split.fragment(),
            Self::Source(source) => Arc::new(SourceFragment::new(source, None)),
        }
    }
}

impl fmt::Debug for Split {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parquet(split) => f.debug_tuple("Parquet").field(split).finish(),
            Self::Source(_) => f.debug_tuple("Source").finish_non_exhaustive(),
        }
    }
}

/// Opens a split, and gives the rows that `scan` finds in it.
pub(super) fn read(
    table: &str,
    split: Arc<dyn DeferredSplit>,
    scan: impl Fn(&Arc<dyn Fragment>) -> Result<BoxOperator> + Send + 'static,
) -> Result<BoxOperator> {
    let opened = call_host(table, None, || split.open())?;
    let (mut may_recover, mut has_rows) = (matches!(opened, Split::Parquet(_)), false);
    let mut rows = scan(&opened.into_fragment())?;
    Ok(Box::new(move || match rows.next() {
        Err(error @ (Error::File { .. } | Error::Table { .. })) if std::mem::take(&mut may_recover) => {
            rows = match split.recover(&error, has_rows) {
                Recovery::Skip => exec::chain(Vec::new()),
                Recovery::Retry(other) if !has_rows => scan(&other.into_fragment())?,
                Recovery::Fail | Recovery::Retry(_) => return Err(error),
            };
            rows.next()
        }
        next => next.inspect(|_| has_rows = true),
    }))
}
