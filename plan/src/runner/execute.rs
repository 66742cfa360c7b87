//! Runs a physical plan. Starting a node runs every stage below it, and gives the operators of the stage that it
//! belongs to. Stages run one at a time, each on all the workers.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use farro_expr::{Predicate, Program};

use super::estimate::filters_for_input;
use super::physical::{NodeKind, PhysicalNode, Scope};
use super::workers::Workers;
use crate::exec::spill::Blocks;
use crate::exec::{self, BoxOperator, ColumnBound, ColumnFilter, Context, lock};
use crate::io::{Destination, Table, Tables, write};
use crate::operator::explode::explode;
use crate::operator::sort::{self, Sorter};
use crate::operator::window::window;
use crate::operator::{aggregate, exchange, rowwise};
use crate::rel::{Distribution, Scan, Source};
use crate::{Result, batch};

/// An exchange that may choose its partitions aims at this many rows in each, so that a final aggregate's table stays
/// in the cache.
const ROWS_PER_PARTITION: f64 = 32768.0;
const MAX_CHOSEN_PARTITIONS: usize = 512;

pub(super) struct Execution {
    pub workers: Workers,
    context: Context,
    tables: Vec<(Source, Table)>,
    destinations: Vec<(Arc<exec::MetricsRecorder>, Destination)>,
    /// The rows of each shared node that has run.
    shared: Mutex<BTreeMap<usize, Blocks>>,
    /// What each top-N that has started has for the scans that have not.
    pub bounds: Mutex<Vec<(Arc<exec::MetricsRecorder>, ColumnBound)>>,
    progress: Arc<AtomicU64>,
}

impl Execution {
    /// Opens and checks every table, so that no work starts on a plan that cannot finish.
    pub fn new(
        root: &PhysicalNode,
        tables: &Tables,
        workers: Workers,
        context: Context,
        progress: Arc<AtomicU64>,
    ) -> Result<Self> {
        let (destinations, shared, bounds) = Default::default();
        let mut execution = Self { workers, context, tables: Vec::new(), destinations, shared, bounds, progress };
        let nodes = root.all();
        for node in &nodes {
            match &node.kind {
                NodeKind::Scan(scan) => {
                    if execution.tables.iter().all(|(source, _)| *source != scan.source) {
                        let reads = |other: &&&PhysicalNode| matches!(&other.kind, NodeKind::Scan(its) if its.source == scan.source);
                        let replay = (nodes.iter().filter(reads).count() > 1).then(|| execution.context(node));
                        execution.tables.push((scan.source.clone(), tables.open(&scan.source, replay.as_ref())?));
                    }
                    execution.table(scan).check(scan)?;
                }
                NodeKind::Write { table, mode, .. } => {
                    let destination =
                        Destination::new(&table.join("."), &tables.path_to_write(table)?, *mode, &node.schema)?;
                    execution.destinations.push((node.metrics.clone(), destination));
                }
                _ => {}
            }
        }
        Ok(execution)
    }

    pub fn table(&self, scan: &Scan) -> &Table {
        &self.tables.iter().find(|(source, _)| *source == scan.source).expect("every table was opened").1
    }

    pub fn context(&self, node: &PhysicalNode) -> Context {
        Context { metrics: node.metrics.clone(), ..self.context.clone() }
    }

    /// One or more operators that together yield the node's rows, less some that `filters` reject. There is only one if
    /// the rows are in order.
    pub fn start(&self, node: &PhysicalNode, filters: &[ColumnFilter]) -> Result<Vec<BoxOperator>> {
        let context = self.context(node);
        context.check_cancelled()?;
        let operators = self.operators(&context, node, filters)?;
        Ok(operators.into_iter().map(|operator| context.instrument(operator)).collect())
    }

    fn input(&self, node: &PhysicalNode, index: usize, filters: &[ColumnFilter]) -> Result<Vec<BoxOperator>> {
        self.start(&node.inputs[index], &filters_for_input(node, index, filters))
    }

    /// Runs a stage whose tasks end in the node of `context`.
    pub fn stage<T: Send>(
        &self,
        context: &Context,
        inputs: Vec<BoxOperator>,
        task: impl Fn(usize, BoxOperator) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.workers.stage(inputs, |number, input| context.metrics.time(|| task(number, input)))
    }

    fn operators(&self, context: &Context, node: &PhysicalNode, filters: &[ColumnFilter]) -> Result<Vec<BoxOperator>> {
        let workers = self.workers.count;
        let input = || self.input(node, 0, filters);
        let each = |wrap: &dyn Fn(BoxOperator) -> BoxOperator| -> Result<Vec<_>> {
            Ok(input()?.into_iter().map(wrap).collect())
        };
        match &node.kind {
            NodeKind::Scan(scan) => {
                self.table(scan).scan(context, scan, filters, self.take_bound(node), &self.progress, workers)
            }
            NodeKind::Values(rows) => Ok(vec![exec::from_iter(batch::slices(rows.clone()).map(Ok))]),
            NodeKind::Filter(predicate) => {
                let predicate = Arc::new(Predicate::new(predicate));
                each(&|input| rowwise::filter(input, predicate.clone()))
            }
            NodeKind::Project(exprs) => {
                let program = Arc::new(Program::new(exprs));
                each(&|input| rowwise::project(input, program.clone()))
            }
            NodeKind::Expand { projections, in_order } => {
                let programs: Arc<[_]> = projections.iter().map(|exprs| Arc::new(Program::new(exprs))).collect();
                each(&|input| if *in_order { rowwise::expand_in_order } else { rowwise::expand }(input, programs.clone()))
            }
            NodeKind::Explode { is_outer } => each(&|input| explode(input, *is_outer)),
            NodeKind::Repeat(count) => {
                let count = Arc::new(Program::new(std::slice::from_ref(count)));
                each(&|input| rowwise::repeat(input, count.clone()))
            }
            NodeKind::Aggregate(aggregation, Scope::Partial) => {
                each(&|input| aggregate::partial(context.clone(), input, aggregation.clone()))
            }
            NodeKind::Aggregate(aggregation, Scope::Whole) => {
                Ok(vec![aggregate::complete(context.clone(), exec::chain(input()?), aggregation.clone())])
            }
            NodeKind::Aggregate(aggregation, Scope::Final) => {
                let (exchange, context, aggregation) =
                    (self.context(&node.inputs[0]), context.clone(), aggregation.clone());
                self.exchange(&node.inputs[0], &filters_for_input(node, 0, filters), move |partition| {
                    aggregate::complete(context.clone(), exchange.instrument(partition), aggregation.clone())
                })
            }
            NodeKind::Finish(finishers) => each(&|input| {
                let (keys, finishers) = (node.schema.fields().len() - finishers.len(), finishers.clone());
                exec::map(input, move |states| aggregate::finish(&states, keys, &finishers))
            }),
            NodeKind::Join(spec) => self.join(context, node, spec, filters),
            NodeKind::Window(spec) => {
                Ok(vec![window(context.clone(), exec::chain(input()?), node.inputs[0].schema.clone(), spec.clone())?])
            }
            NodeKind::Sort(keys, top) => {
                let sorter = self.sorter(node, keys, *top)?;
                Ok(vec![self.sort(context, &sorter, input()?)?])
            }
            // One task reads for all, so that a table's first rows are always the same ones.
            NodeKind::Fetch { offset, limit } => {
                Ok(vec![rowwise::fetch(exec::chain(input()?), *offset, limit.unwrap_or(usize::MAX))])
            }
            NodeKind::Union => {
                let inputs =
                    (0..node.inputs.len()).map(|index| self.input(node, index, filters)).collect::<Result<Vec<_>>>()?;
                Ok(exec::share(inputs.into_iter().flatten().collect(), workers, Ok))
            }
            NodeKind::Exchange(..) => self.exchange(node, filters, |partition| partition),
            NodeKind::Shared(number) => {
                let known = lock(&self.shared).get(number).cloned();
                let blocks =
                    known.map_or_else(|| self.shuffle(node, &[], &Distribution::RoundRobin, workers as u32), Ok)?;
                lock(&self.shared).insert(*number, blocks.clone());
                Ok(exec::share(blocks.occupied(), workers, move |partition| blocks.read(partition, batch::MAX_BYTES)))
            }
            NodeKind::Write { returns_rows, .. } => {
                let found = self.destinations.iter().find(|(metrics, _)| Arc::ptr_eq(metrics, &node.metrics));
                let (destination, input) = (&found.expect("every write was opened").1, exec::chain(input()?));
                Ok(vec![context.metrics.time(|| write(input, destination, &node.schema, *returns_rows))?])
            }
        }
    }

    /// Runs a stage that sorts each input, and gives the operator that merges them.
    pub fn sort(&self, context: &Context, sorter: &Arc<Sorter>, inputs: Vec<BoxOperator>) -> Result<BoxOperator> {
        let runs = self.stage(context, inputs, |_, input| sorter.runs(context, input))?;
        context.metrics.time(|| sort::merge(context, sorter, runs.into_iter().flatten().collect()))
    }

    /// Runs the stage below an exchange. The operators share out its partitions, and read each through `consume`.
    fn exchange(
        &self,
        node: &PhysicalNode,
        filters: &[ColumnFilter],
        consume: impl Fn(BoxOperator) -> BoxOperator + Send + Sync + 'static,
    ) -> Result<Vec<BoxOperator>> {
        let NodeKind::Exchange(distribution, partitions) = &node.kind else {
            unreachable!("only exchanges are passed")
        };
        let workers = self.workers.count;
        let partitions = match (distribution, partitions) {
            (Distribution::Single | Distribution::Broadcast, _) => 1,
            (_, Some(count)) => *count,
            (_, None) => {
                let wanted = (self.estimate(node, filters).rows() / ROWS_PER_PARTITION) as usize;
                wanted.clamp(1, MAX_CHOSEN_PARTITIONS).next_multiple_of(workers) as u32
            }
        };
        let blocks = self.shuffle(node, filters, distribution, partitions)?;
        Ok(exec::share(blocks.occupied(), workers, move |partition| {
            Ok(consume(blocks.read(partition, batch::MAX_BYTES)?))
        }))
    }

    /// Runs a node's input into partitions.
    fn shuffle(
        &self,
        node: &PhysicalNode,
        filters: &[ColumnFilter],
        by: &Distribution,
        partitions: u32,
    ) -> Result<Blocks> {
        let context = self.context(node);
        let write = |task, input| exchange::write(&context, input, task, &node.schema, by, partitions);
        let blocks = merged(self.stage(&context, self.input(node, 0, filters)?, write)?, Blocks::merge);
        context.metrics.count("partitions", partitions as usize);
        context.metrics.count("bytes shuffled", blocks.bytes() as usize);
        Ok(blocks)
    }
}

pub(super) fn merged<T>(results: Vec<T>, merge: impl Fn(T, T) -> T) -> T {
    results.into_iter().reduce(merge).expect("a stage has at least one task")
}
