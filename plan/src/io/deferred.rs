//! Parts of a table that a host opens only when their turn comes, as Spark does its files.

use std::path::Path;
use std::sync::Arc;

use farro_kernels::arrow::schema::Schema;

use super::scan::{Morsel, Part, Request};
use super::source::SourcePart;
use super::{BatchSource, ParquetSplit};
use crate::exec::{self, BoxOperator};
use crate::{Error, Result};

/// A part of a table of which nothing is known until it is read.
pub trait DeferredSplit: Send + Sync {
    /// Roughly how many rows it has.
    fn estimated_rows(&self) -> u64;

    /// Opens it as Parquet, or returns `None` to have [`source`](Self::source) read instead.
    fn open(&self) -> Option<ParquetSplit>;

    /// Its rows, as the host reads them.
    fn source(&self) -> Arc<dyn BatchSource>;

    /// What to do now that reading it as Parquet has failed. `has_rows` says whether some have been yielded.
    fn recover(&self, error: &Error, has_rows: bool) -> Recovery;
}

/// What follows an error in a [`DeferredSplit`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Recovery {
    /// The scan fails.
    Fail,
    /// The scan goes on with the next part.
    Skip,
    /// The host reads the part from its start.
    Source,
}

pub(super) struct Deferred {
    split: Arc<dyn DeferredSplit>,
    schema: Schema,
}

impl Deferred {
    pub fn part(split: &Arc<dyn DeferredSplit>) -> Arc<dyn Part> {
        Arc::new(Self { split: split.clone(), schema: Schema::empty() })
    }
}

/// Opens a split, and gives the rows that `scan` finds in it.
pub(super) fn read(
    split: Arc<dyn DeferredSplit>,
    scan: impl Fn(&Arc<dyn Part>) -> Result<BoxOperator> + Send + 'static,
) -> Result<BoxOperator> {
    let source = |split: &Arc<dyn DeferredSplit>| -> Arc<dyn Part> { Arc::new(SourcePart::new(split.source(), None)) };
    let Some(file) = split.open() else { return scan(&source(&split)) };
    let (mut rows, mut is_parquet, mut has_rows) = (scan(&file.part())?, true, false);
    Ok(Box::new(move || match rows.next() {
        Err(error @ (Error::File { .. } | Error::Table { .. })) if std::mem::take(&mut is_parquet) => {
            rows = match split.recover(&error, has_rows) {
                Recovery::Fail => return Err(error),
                Recovery::Skip => exec::chain(Vec::new()),
                Recovery::Source => scan(&source(&split))?,
            };
            rows.next()
        }
        next => next.inspect(|_| has_rows = true),
    }))
}

impl Part for Deferred {
    fn path(&self) -> Option<&Path> {
        None
    }

    fn schema(&self) -> &Schema {
        &self.schema
    }

    fn rows(&self) -> u64 {
        self.split.estimated_rows()
    }

    fn deferred(&self) -> Option<&Arc<dyn DeferredSplit>> {
        Some(&self.split)
    }

    fn morsels(self: Arc<Self>, _: &Arc<Request>, _: Vec<Option<usize>>) -> Result<Vec<Morsel>> {
        unreachable!("only what it opens has morsels")
    }
}
