//! The local runner: cuts a plan into stages at its exchanges, and runs their tasks on threads.

mod aggregate;
mod distinct;
mod estimate;
mod execute;
mod join;
mod lower;
mod physical;
mod query;
#[cfg(test)]
mod tests;
mod top_n;
mod workers;

use std::fmt;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;

use farro_kernels::arrow::schema::SchemaRef;
use farro_shuffle::{Budget, OverflowFile, StreamWrapper};

use self::execute::Execution;
use self::lower::{Lowering, MAX_PARTITIONS, repeated_aggregates};
use self::physical::{NodeKind, PhysicalNode};
pub use self::query::{Monitor, Progress, Query};
use self::workers::Workers;
use crate::exec::{Context, Memory};
use crate::rel::Rel;
use crate::{Plan, Result, Tables};

/// A plan deeper than this gets a thread with a large stack, even if it is to run on only one.
const MAX_DEPTH_ON_CALLERS_STACK: usize = 48;

/// The settings with which plans run. By default that is on every core, with no limit on memory.
///
/// ```
/// # use farro_plan::arrow::array::record_batch;
/// # let bytes = br#"{"relations": [{"root": {"names": ["n"], "input": {"read": {"namedTable": {"names": ["numbers"]},
/// #     "baseSchema": {"names": ["n"], "struct": {"types": [{"i32": {"nullability": "NULLABILITY_NULLABLE"}}]}}}}}}]}"#;
/// # let numbers = record_batch!(("n", Int32, [7, 8, 9]))?;
/// use farro_plan::{Plan, Runner, Tables};
///
/// let (plan, runner) = (Plan::load(bytes)?, Runner::new().with_threads(2).with_memory_limit(1 << 30));
/// println!("{}", runner.explain(&plan));
/// let tables = Tables::new().with_batches("numbers", numbers.schema(), vec![numbers.clone()]);
/// assert_eq!(runner.run(&plan, &tables)?.collect::<Result<Vec<_>, _>>()?, [numbers]);
/// # Ok::<(), farro_plan::Error>(())
/// ```
#[derive(Clone)]
pub struct Runner {
    threads: usize,
    partitions: Option<u32>,
    memory_limit: Option<usize>,
    budget: Option<Arc<dyn Budget>>,
    spill_dir: PathBuf,
    spill_wrapper: Option<Arc<dyn StreamWrapper>>,
    any_layout: bool,
}

impl Default for Runner {
    fn default() -> Self {
        let threads = std::thread::available_parallelism().map_or(1, NonZero::get);
        Self {
            threads,
            partitions: None,
            memory_limit: None,
            budget: None,
            spill_dir: std::env::temp_dir(),
            spill_wrapper: None,
            any_layout: false,
        }
    }
}

impl fmt::Debug for Runner {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runner")
            .field("threads", &self.threads)
            .field("partitions", &self.partitions)
            .field("memory_limit", &self.memory_limit)
            .field("spill_dir", &self.spill_dir)
            .finish_non_exhaustive()
    }
}

impl Runner {
    /// The most partitions that a shuffle between stages has.
    pub const MAX_PARTITIONS: usize = MAX_PARTITIONS;

    /// The default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs on this many threads, and at least one. With one, the operators run on the thread that pulls the result,
    /// unless the plan is too deep for an ordinary stack: over 48 operators, and not from [`Plan::load_physical`].
    pub fn with_threads(self, threads: usize) -> Self {
        Self { threads: threads.max(1), ..self }
    }

    /// Shuffles into this many partitions, from one to [`Self::MAX_PARTITIONS`], between the partial and final stages
    /// of an aggregate and at an exchange that gives no count. By default each picks by the rows that it expects.
    pub fn with_partitions(self, partitions: usize) -> Self {
        Self { partitions: Some(partitions.clamp(1, MAX_PARTITIONS) as u32), ..self }
    }

    /// Limits the bytes that each query's aggregates, joins, sorts and exchanges hold; they spill beyond it. Batches in
    /// flight and the pages being decoded come on top.
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// Also asks a host's budget for that memory, and spills when it refuses.
    pub fn with_budget(self, budget: Arc<dyn Budget>) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Spills to this folder, not to the system's temporary one.
    pub fn with_spill_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { spill_dir: folder.into(), ..self }
    }

    /// Passes all that it spills through `wrapper`, which may encrypt it.
    pub fn with_spill_wrapper(self, wrapper: Arc<dyn StreamWrapper>) -> Self {
        Self { spill_wrapper: Some(wrapper), ..self }
    }

    /// Yields batches as the last operator made them, which saves a copy when they are consumed at once. Their columns
    /// have no names, strings and bytes may be dictionaries, and views may hold on to far more than they show.
    /// [`Query::schema`] still has their names and logical types, and [`split_batch`](crate::split_batch) bounds what a
    /// copy of their values takes.
    pub fn with_any_layout(self) -> Self {
        Self { any_layout: true, ..self }
    }

    /// The tree of operators that would run the plan, one on each line.
    pub fn explain(&self, plan: &Plan) -> String {
        let mut text = String::new();
        self.lower(plan.rel(), plan.is_physical()).explain(0, &mut text);
        text
    }

    /// Opens the plan's tables and checks their columns. The query does its work as its batches are pulled.
    pub fn run(&self, plan: &Plan, tables: &Tables) -> Result<Query> {
        let start = |rel: &Rel| self.start(rel, plan.is_physical(), plan.schema(), tables);
        let query = start(plan.rel())?;
        plan.in_zones(|| query.stored_zones())?.map_or(Ok(query), |rel| start(&rel))
    }

    fn lower(&self, rel: &Rel, physical: bool) -> PhysicalNode {
        let splits_aggregates = self.threads > 1 || self.partitions.is_some();
        let repeated = if physical { Vec::new() } else { repeated_aggregates(rel) };
        Lowering { splits_aggregates, partitions: self.partitions, physical, repeated }.lower(rel)
    }

    fn start(&self, rel: &Rel, physical: bool, schema: SchemaRef, tables: &Tables) -> Result<Query> {
        let root = Arc::new(self.lower(rel, physical));
        let context = Context {
            memory: Arc::new(Memory::new(self.memory_limit, self.budget.clone(), self.threads)),
            spill_dir: Arc::new(self.spill_dir.clone()),
            spill_file: OverflowFile::new(&self.spill_dir),
            spill_wrapper: self.spill_wrapper.clone(),
            cancelled: Arc::default(),
            metrics: Arc::default(),
        };
        let (cancelled, rows_scanned) = (context.cancelled.clone(), Arc::default());
        let pooled = self.threads > 1 || (!physical && root.depth() > MAX_DEPTH_ON_CALLERS_STACK);
        let workers = Workers::new(self.threads, pooled, cancelled.clone())?;
        let execution = Execution::new(&root, tables, workers, context, Arc::clone(&rows_scanned))?;
        let rows =
            |node: &PhysicalNode| if let NodeKind::Scan(scan) = &node.kind { execution.table(scan).rows() } else { 0 };
        let rows_to_scan = root.all().into_iter().map(rows).sum();
        let monitor = Monitor { root, cancelled, rows_scanned, rows_to_scan };
        Ok(Query { batches: None, execution: Some(execution), schema, any_layout: self.any_layout, monitor })
    }
}
