//! The scan: reads a table's columns as the plan declares them, and as few of its rows as the filters allow.
//!
//! A table has fragments, such as files, and those are cut into morsels, such as row groups, which the scan's operators
//! share out. A morsel is read a range of rows at a time and a column at a time, so a column is only decoded for the
//! rows that passed the filters so far.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Float64Type;
use farro_kernels::arrow::schema::{DataType, Field, Fields};
use farro_kernels::compat::cast::cast;
use farro_kernels::spark::values::integers;

use super::deferred::{DeferredSplit, SplitQueue};
use super::fragment::{Fragment, Morsel, ScanContext};
use super::mapping::{self, ColumnMapping};
use super::morsel::{self, Conjunct, ScanOperator};
use super::names;
use super::read_ahead::ReadAhead;
use crate::exec::{self, BoxOperator, ColumnBound, ColumnFilter, Context};
use crate::rel::Scan;
use crate::{Result, SharedTable};

/// An opened table.
pub(crate) struct Table {
    pub(super) name: String,
    pub(super) parts: Vec<Part>,
    pub(super) shared: Option<Arc<SharedTable>>,
}

/// A fragment, or what opens it when its turn comes.
pub(super) enum Part {
    Open(Arc<dyn Fragment>),
    Deferred(Arc<dyn DeferredSplit>),
}

/// Starts to read some of a scan's rows.
type Opener = Box<dyn FnOnce() -> Result<BoxOperator> + Send>;

impl Table {
    pub fn rows(&self) -> u64 {
        let rows = |part: &Part| match part {
            Part::Open(fragment) => fragment.rows(),
            Part::Deferred(split) => split.estimated_rows(),
        };
        self.parts.iter().map(rows).sum()
    }

    /// Whether it is all Parquet files, which can be read again at no cost but the time.
    pub fn is_parquet(&self) -> bool {
        self.fragments().filter(|fragment| fragment.is_parquet()).count() == self.parts.len()
    }

    /// Those that are open.
    pub(super) fn fragments(&self) -> impl Iterator<Item = &Arc<dyn Fragment>> {
        self.parts.iter().filter_map(|part| if let Part::Open(fragment) = part { Some(fragment) } else { None })
    }

    /// The shared table that this is, if `scan` yields that unchanged.
    pub fn shared(&self, scan: &Scan) -> Option<&SharedTable> {
        let whole = scan.filter.is_none() && scan.projection.iter().copied().eq(0..scan.base.fields().len());
        self.shared.as_deref().filter(|shared| whole && shared.is_read_as(&scan.base))
    }

    /// The least and greatest value of a declared column, for estimates.
    pub fn bounds(&self, field: &Field) -> Option<(f64, f64)> {
        let declared = Fields::from(vec![field.clone()]);
        let bounds = self.fragments().filter_map(|fragment| {
            let declared = mapping::identified(fragment.as_ref(), &declared);
            fragment.bounds(names::find_field(fragment.schema().fields(), &declared, 0).ok()??)
        });
        bounds.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
    }

    /// Checks that every fragment has the columns that `scan` uses, in types that can be read as the declared ones.
    pub fn check(&self, scan: &Scan) -> Result<()> {
        self.fragments().try_for_each(|fragment| ColumnMapping::new(&self.name, fragment, scan).map(drop))
    }

    /// Operators that together yield the rows of `scan`, less some that `runtime_filters` or a top-N's `bound`, on its
    /// output, rule out.
    pub fn scan(
        &self,
        query: &Context,
        scan: &Scan,
        runtime_filters: &[ColumnFilter],
        bound: Option<ColumnBound>,
        progress: &Arc<AtomicU64>,
        workers: usize,
    ) -> Result<Vec<BoxOperator>> {
        let declared = runtime_filters.iter().map(|(column, filter)| (scan.projection[*column], filter.clone()));
        let context = Arc::new(ScanContext {
            table: self.name.clone(),
            scan: scan.clone(),
            runtime_filters: declared.collect(),
            bound: bound.map(|(column, bound)| (scan.projection[column], bound)),
            query: query.clone(),
            read_ahead: ReadAhead::new(query),
            progress: progress.clone(),
        });
        let (mut all, conjuncts) = (Vec::<Opener>::new(), morsel::conjuncts(&context));
        let in_order = {
            let (context, conjuncts) = (context.clone(), conjuncts.clone());
            move |fragment: &_| {
                let mut openers = openers(fragment, &context, &conjuncts)?.into_iter();
                Ok(exec::sequence(move || openers.next().map(|open| open()).transpose()))
            }
        };
        let queue = SplitQueue::new(context.clone(), Box::new(in_order));
        for part in &self.parts {
            match part {
                Part::Open(fragment) => all.extend(openers(fragment, &context, &conjuncts)?),
                Part::Deferred(split) => {
                    let queue = queue.clone();
                    queue.push(split.clone());
                    all.push(Box::new(move || queue.read_next()));
                }
            }
        }
        Ok(exec::share(all, workers, |open| open()))
    }
}

/// One for each morsel of a fragment that may have rows for the scan.
fn openers(
    fragment: &Arc<dyn Fragment>,
    context: &Arc<ScanContext>,
    conjuncts: &Arc<[Conjunct]>,
) -> Result<Vec<Opener>> {
    let mapping = Arc::new(ColumnMapping::new(&context.table, fragment, &context.scan)?);
    if morsel::rules_out(conjuncts, &mapping)? {
        context.add_progress(fragment.rows() as usize);
        context.query.metrics.count("files skipped", 1);
        return Ok(Vec::new());
    }
    let opener = |morsel: Morsel| -> Opener {
        let (context, conjuncts, mapping) = (context.clone(), conjuncts.clone(), mapping.clone());
        Box::new(move || Ok(Box::new(ScanOperator::new(context, conjuncts, mapping, morsel()?))))
    };
    Ok(fragment.clone().morsels(context, &mapping)?.into_iter().map(opener).collect())
}

/// Numbers, dates and times as floats, for estimates. `None` for any other type.
pub(crate) fn as_floats(values: &ArrayRef) -> Option<Vec<f64>> {
    let valid = |row: &usize| values.is_valid(*row);
    if let Some(integers) = integers(values) {
        return Some((0..values.len()).filter(valid).map(|row| integers[row] as f64).collect());
    }
    let floats = cast(values.data_type().is_numeric().then_some(values)?, &DataType::Float64);
    Some(floats.ok()?.as_primitive::<Float64Type>().iter().flatten().collect())
}
