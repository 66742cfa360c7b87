//! Splits that a host opens only when their turn comes, as Spark does its files.

use std::collections::VecDeque;
use std::fmt;
use std::sync::{Arc, Mutex};

use super::fragment::{Fragment, ScanContext, call_host};
use super::host_file::{HostFile, Request, tail};
use super::read_ahead::{Full, Hold, NextFiles};
use super::source::SourceFragment;
use super::{BatchSource, ParquetSplit};
use crate::error::catch;
use crate::exec::{self, BoxOperator, lock};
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

    /// Opens it. This is called at most once for each time that the plan reads the table.
    fn open(&self) -> Result<Split, BoxError>;

    /// The file that [`open`](Self::open) will read, if that [prefetches](HostFile::prefetch). Its footer is then
    /// fetched while earlier splits are read.
    fn host_file(&self) -> Option<Arc<dyn HostFile>> {
        None
    }

    /// Opens it before its turn, once that footer has come, so that its first row groups can be fetched too. `None`
    /// leaves it to [`open`](Self::open), as does a shortage of memory. Its turn may never come.
    fn open_ahead(&self) -> Option<ParquetSplit> {
        None
    }

    /// What to do now that reading its [`Split::Parquet`] has failed. `has_rows` says whether some have been yielded.
    fn recover(&self, _error: &Error, _has_rows: bool) -> Recovery {
        Recovery::Fail
    }
}

/// An opened [`DeferredSplit`].
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "one is made for each file, and used at once")]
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

/// Gives the rows that a scan finds in a fragment.
type ScanFragment = Box<dyn Fn(&Arc<dyn Fragment>) -> Result<BoxOperator> + Send + Sync>;

/// How far a split has got before its turn.
#[expect(dead_code, reason = "requests and memory are held until they are dropped")]
enum Stage {
    Listed,
    /// Its footer is on its way.
    Requested(Request, Hold),
    Opened(BoxOperator, Hold),
    /// It is left for its turn, with its footer if that has come.
    Left(Option<(Request, Hold)>),
}

/// The splits of one scan whose turn is still to come.
pub(super) struct SplitQueue {
    context: Arc<ScanContext>,
    scan: ScanFragment,
    splits: Mutex<VecDeque<(Arc<dyn DeferredSplit>, Stage)>>,
}

impl SplitQueue {
    pub fn new(context: Arc<ScanContext>, scan: ScanFragment) -> Arc<Self> {
        let queue = Arc::new(Self { context, scan, splits: Mutex::default() });
        _ = queue.context.read_ahead.files.set(Arc::<Self>::downgrade(&queue));
        queue
    }

    pub fn push(&self, split: Arc<dyn DeferredSplit>) {
        lock(&self.splits).push_back((split, Stage::Listed));
    }

    /// Opens the next split, and gives its rows.
    pub fn read_next(self: Arc<Self>) -> Result<BoxOperator> {
        let (split, stage) = lock(&self.splits).pop_front().expect("there is a turn for each split");
        let (mut rows, mut may_recover) = if let Stage::Opened(rows, _) = stage {
            self.context.read_ahead.begin_file();
            (rows, true)
        } else {
            let opened = call_host(&self.context.table, None, || {
                // Its own footer is asked for before those of later files.
                let _footer = split.host_file().and_then(|file| Request::start(&*file, tail(&*file)));
                drop(stage);
                self.context.read_ahead.begin_file();
                split.open()
            })?;
            let is_native = matches!(opened, Split::Parquet(_));
            ((self.scan)(&opened.into_fragment())?, is_native)
        };
        let mut has_rows = false;
        Ok(Box::new(move || match rows.next() {
            Err(error @ (Error::File { .. } | Error::Table { .. })) if std::mem::take(&mut may_recover) => {
                // This cancels the file's requests, and lets the host close it.
                rows = exec::chain(Vec::new());
                match split.recover(&error, has_rows) {
                    Recovery::Skip => {}
                    Recovery::Retry(other) if !has_rows => rows = (self.scan)(&other.into_fragment())?,
                    Recovery::Fail | Recovery::Retry(_) => return Err(error),
                }
                rows.next()
            }
            next => next.inspect(|_| has_rows = true),
        }))
    }

    fn request(&self, split: &dyn DeferredSplit) -> Result<Stage, Full> {
        let Some(file) = split.host_file() else { return Ok(Stage::Left(None)) };
        let range = tail(&*file);
        let hold = self.context.read_ahead.reserve(&*file, range.end - range.start)?;
        Ok(Request::start(&*file, range).map_or(Stage::Left(None), |footer| Stage::Requested(footer, hold)))
    }

    /// What fails here is tried again in the split's turn.
    fn open(&self, split: &dyn DeferredSplit, footer: Request, hold: Hold) -> Stage {
        if !footer.succeeds() {
            return Stage::Left(None);
        }
        let opened = catch(|| Ok(split.open_ahead())).ok().flatten();
        match opened.and_then(|opened| (self.scan)(&opened.fragment()).ok()) {
            Some(rows) => Stage::Opened(rows, hold),
            None => Stage::Left(Some((footer, hold))),
        }
    }
}

impl NextFiles for SplitQueue {
    /// Takes the next splits as far as they go without a wait. They are opened in order, as their morsels are queued.
    fn look_ahead(&self, depth: usize) -> Result<(), Full> {
        let mut is_next = true;
        for (split, stage) in lock(&self.splits).iter_mut().take(depth) {
            *stage = match std::mem::replace(stage, Stage::Listed) {
                Stage::Listed => self.request(&**split)?,
                Stage::Requested(footer, hold) if is_next && footer.bytes.is_done() => {
                    self.open(&**split, footer, hold)
                }
                other => other,
            };
            is_next &= !matches!(stage, Stage::Requested(..));
        }
        Ok(())
    }

    fn give_up(&self) {
        if let Ok(mut splits) = self.splits.try_lock() {
            splits.iter_mut().for_each(|(_, stage)| *stage = Stage::Listed);
        }
    }
}
