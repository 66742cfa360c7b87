//! A build side that outlives a query: the table that a host has broadcast to its tasks.

use std::fmt;
use std::sync::{Arc, Mutex};

use farro_expr::Expr;
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::{Schema, SchemaRef};
use farro_kernels::spark::join::RuntimeFilter;

use super::table::BuildSide;
use super::{HashJoin, Table};
use crate::exec::{ColumnFilter, Context, lock};
use crate::rel::NullKeys;
use crate::{Result, batch};

/// Rows in memory that many queries join with, and that are indexed only once for each set of keys.
///
/// Bind it with [`Tables::with_shared`](crate::Tables::with_shared). A join builds on it if it reads it whole, with
/// exactly its types, and yields none of its rows without a match. Its memory is not charged to any query.
///
/// ```
/// # use std::sync::Arc;
/// # use farro_plan::arrow::array::record_batch;
/// use farro_plan::{SharedTable, Tables};
///
/// let regions = record_batch!(("key", Int32, [0, 1, 2]))?;
/// let shared = Arc::new(SharedTable::new(regions.schema(), &[regions])?);
/// let each_task = [(); 4].map(|()| Tables::new().with_shared("regions", shared.clone()));
/// # Ok::<(), farro_plan::Error>(())
/// ```
pub struct SharedTable {
    batch: RecordBatch,
    indexes: Mutex<Vec<Entry>>,
}

struct Entry {
    keys: Vec<(Expr, NullKeys)>,
    reverses_matches: bool,
    side: Arc<BuildSide>,
    /// For each key.
    filters: Vec<Arc<RuntimeFilter>>,
}

impl SharedTable {
    /// A table of these batches, which must have the types of `schema` or be dictionaries of them.
    pub fn new(schema: SchemaRef, batches: &[RecordBatch]) -> Result<Self> {
        let whole = batch::concat(&schema, batches)?;
        let columns = whole.columns().iter().map(batch::flatten).collect::<Result<_, _>>()?;
        Ok(Self { batch: batch::with_schema(&schema, columns, whole.num_rows())?, indexes: Mutex::default() })
    }

    /// The memory of its rows and of the indexes built so far.
    pub fn bytes(&self) -> usize {
        let of = |entry: &Entry| entry.side.bytes() + entry.filters.iter().map(|keys| keys.bytes()).sum::<usize>();
        batch::bytes(&self.batch) + lock(&self.indexes).iter().map(of).sum::<usize>()
    }

    pub(crate) fn batch(&self) -> &RecordBatch {
        &self.batch
    }

    /// Whether a scan that yields `declared` would yield this table as it is.
    pub(crate) fn is_read_as(&self, declared: &Schema) -> bool {
        let (ours, theirs) = (self.batch.schema_ref().fields(), declared.fields());
        ours.len() == theirs.len()
            && ours.iter().zip(theirs).all(|(ours, theirs)| theirs.contains(ours) && ours.name() == theirs.name())
    }

    /// The join's table, and what its keys say about the other side. Queries wait for the first to build it.
    pub(crate) fn join(&self, context: &Context, join: &Arc<HashJoin>) -> Result<(Table, Vec<ColumnFilter>)> {
        let (spec, side) = (&join.spec, join.build);
        let keys =
            Vec::from_iter((0..spec.keys.len()).map(|key| (spec.key(key, side).clone(), spec.nulls(&spec.keys[key]))));
        let mut indexes = lock(&self.indexes);
        let reverses_matches = spec.reverses_matches();
        let suits = |entry: &Entry| entry.keys == keys && entry.reverses_matches == reverses_matches;
        let position = indexes.iter().position(suits).unwrap_or(indexes.len());
        if position == indexes.len() {
            let values = join.keys[side].evaluate(&self.batch)?;
            let filters =
                values.chunks(1).map(|key| RuntimeFilter::new(key).map(Arc::new)).collect::<Result<_, _>>()?;
            indexes.push(Entry {
                keys,
                reverses_matches,
                side: Arc::new(BuildSide::new(join, self.batch.clone())?),
                filters,
            });
            context.metrics.count("shared tables built", 1);
        }
        let entry = &indexes[position];
        let filters = spec.filtered_columns(side).map(|(key, column)| (column, entry.filters[key].clone()));
        Ok((Table::over(context, join, entry.side.clone()), filters.collect()))
    }
}

impl fmt::Debug for SharedTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SharedTable").field("rows", &self.batch.num_rows()).finish_non_exhaustive()
    }
}
