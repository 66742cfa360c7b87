//! Runs steps. Starting one runs every stage below it, and gives the operators of the stage that it belongs to.
//! Stages run one at a time, each on all the workers.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Mutex};

use farro_expr::{Predicate, Program};

use super::estimate::filters_for_input;
use super::step::{Kind, Scope, Step};
use super::workers::Workers;
use crate::exec::spill::Blocks;
use crate::exec::{self, BoxOperator, ColumnFilter, Context, lock};
use crate::io::{Destination, Table, Tables, write};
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
    destinations: Vec<(Arc<exec::Meter>, Destination)>,
    /// The rows of each shared step that has run.
    shared: Mutex<BTreeMap<usize, Blocks>>,
    progress: Arc<AtomicU64>,
}

impl Execution {
    /// Opens and checks every table, so that no work starts on a plan that cannot finish.
    pub fn new(
        root: &Step,
        tables: &Tables,
        workers: Workers,
        context: Context,
        progress: Arc<AtomicU64>,
    ) -> Result<Self> {
        let (destinations, shared) = Default::default();
        let mut execution = Self { workers, context, tables: Vec::new(), destinations, shared, progress };
        let steps = root.all();
        for step in &steps {
            match &step.kind {
                Kind::Scan(scan) => {
                    if execution.tables.iter().all(|(source, _)| *source != scan.source) {
                        let reads =
                            |other: &&&Step| matches!(&other.kind, Kind::Scan(its) if its.source == scan.source);
                        let replay = (steps.iter().filter(reads).count() > 1).then(|| execution.context(step));
                        execution.tables.push((scan.source.clone(), tables.open(&scan.source, replay.as_ref())?));
                    }
                    execution.table(scan).check(scan)?;
                }
                Kind::Write { table, mode, .. } => {
                    let destination =
                        Destination::new(&table.join("."), &tables.path_to_write(table)?, *mode, &step.schema)?;
                    execution.destinations.push((step.meter.clone(), destination));
                }
                _ => {}
            }
        }
        Ok(execution)
    }

    pub fn table(&self, scan: &Scan) -> &Table {
        &self.tables.iter().find(|(source, _)| *source == scan.source).expect("every table was opened").1
    }

    fn context(&self, step: &Step) -> Context {
        Context { meter: step.meter.clone(), ..self.context.clone() }
    }

    /// One or more operators that together yield the step's rows, less some that `filters` reject. There is only one if
    /// the rows are in order.
    pub fn start(&self, step: &Step, filters: &[ColumnFilter]) -> Result<Vec<BoxOperator>> {
        let context = self.context(step);
        context.check_cancelled()?;
        let operators = self.operators(&context, step, filters)?;
        Ok(operators.into_iter().map(|operator| context.metered(operator)).collect())
    }

    fn input(&self, step: &Step, index: usize, filters: &[ColumnFilter]) -> Result<Vec<BoxOperator>> {
        self.start(&step.inputs[index], &filters_for_input(step, index, filters))
    }

    /// Runs a stage whose tasks end in the step of `context`.
    pub fn stage<T: Send>(
        &self,
        context: &Context,
        inputs: Vec<BoxOperator>,
        task: impl Fn(usize, BoxOperator) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        self.workers.stage(inputs, |number, input| context.meter.time(|| task(number, input)))
    }

    fn operators(&self, context: &Context, step: &Step, filters: &[ColumnFilter]) -> Result<Vec<BoxOperator>> {
        let workers = self.workers.count;
        let input = || self.input(step, 0, filters);
        let each = |wrap: &dyn Fn(BoxOperator) -> BoxOperator| -> Result<Vec<_>> {
            Ok(input()?.into_iter().map(wrap).collect())
        };
        match &step.kind {
            Kind::Scan(scan) => self.table(scan).scan(context, scan, filters, &self.progress, workers),
            Kind::Values(rows) => Ok(vec![exec::from_iter(batch::slices(rows.clone()).map(Ok))]),
            Kind::Filter(predicate) => {
                let predicate = Arc::new(Predicate::new(predicate));
                each(&|input| rowwise::filter(input, predicate.clone()))
            }
            Kind::Project(exprs) => {
                let program = Arc::new(Program::new(exprs));
                each(&|input| rowwise::project(input, program.clone()))
            }
            Kind::Expand { projections, in_order } => {
                let programs: Arc<[_]> = projections.iter().map(|exprs| Arc::new(Program::new(exprs))).collect();
                each(&|input| if *in_order { rowwise::expand_in_order } else { rowwise::expand }(input, programs.clone()))
            }
            Kind::Repeat(count) => {
                let count = Arc::new(Program::new(std::slice::from_ref(count)));
                each(&|input| rowwise::repeat(input, count.clone()))
            }
            Kind::Aggregate(aggregation, Scope::Partial) => {
                each(&|input| aggregate::partial(context.clone(), input, aggregation.clone()))
            }
            Kind::Aggregate(aggregation, Scope::Whole) => {
                Ok(vec![aggregate::complete(context.clone(), exec::chain(input()?), aggregation.clone())])
            }
            Kind::Aggregate(aggregation, Scope::Final) => {
                let (exchange, context, aggregation) =
                    (self.context(&step.inputs[0]), context.clone(), aggregation.clone());
                self.exchange(&step.inputs[0], &filters_for_input(step, 0, filters), move |partition| {
                    aggregate::complete(context.clone(), exchange.metered(partition), aggregation.clone())
                })
            }
            Kind::Finish(finishers) => each(&|input| {
                let (keys, finishers) = (step.schema.fields().len() - finishers.len(), finishers.clone());
                exec::map(input, move |states| aggregate::finish(&states, keys, &finishers))
            }),
            Kind::Join(spec) => self.join(context, step, spec, filters),
            Kind::Window(spec) => {
                Ok(vec![window(context.clone(), exec::chain(input()?), step.inputs[0].schema.clone(), spec.clone())?])
            }
            Kind::Sort(keys, top) => {
                let sorter = Sorter::new(&step.schema, keys, *top)?;
                Ok(vec![self.sort(context, &sorter, input()?)?])
            }
            // One task reads for all, so that a table's first rows are always the same ones.
            Kind::Fetch { offset, limit } => {
                Ok(vec![rowwise::fetch(exec::chain(input()?), *offset, limit.unwrap_or(usize::MAX))])
            }
            Kind::Union => {
                let inputs =
                    (0..step.inputs.len()).map(|index| self.input(step, index, filters)).collect::<Result<Vec<_>>>()?;
                Ok(exec::share(inputs.into_iter().flatten().collect(), workers, Ok))
            }
            Kind::Exchange(..) => self.exchange(step, filters, |partition| partition),
            Kind::Shared(number) => {
                let known = lock(&self.shared).get(number).cloned();
                let blocks =
                    known.map_or_else(|| self.shuffle(step, &[], &Distribution::RoundRobin, workers as u32), Ok)?;
                lock(&self.shared).insert(*number, blocks.clone());
                Ok(exec::share(blocks.occupied(), workers, move |partition| blocks.read(partition, batch::MAX_BYTES)))
            }
            Kind::Write { returns_rows, .. } => {
                let found = self.destinations.iter().find(|(meter, _)| Arc::ptr_eq(meter, &step.meter));
                let (destination, input) = (&found.expect("every write was opened").1, exec::chain(input()?));
                Ok(vec![context.meter.time(|| write(input, destination, &step.schema, *returns_rows))?])
            }
        }
    }

    /// Runs a stage that sorts each input, and gives the operator that merges them.
    pub fn sort(&self, context: &Context, sorter: &Arc<Sorter>, inputs: Vec<BoxOperator>) -> Result<BoxOperator> {
        let runs = self.stage(context, inputs, |_, input| sorter.runs(context, input))?;
        context.meter.time(|| sort::merge(context, sorter, runs.into_iter().flatten().collect()))
    }

    /// Runs the stage below an exchange. The operators share out its partitions, and read each through `consume`.
    fn exchange(
        &self,
        step: &Step,
        filters: &[ColumnFilter],
        consume: impl Fn(BoxOperator) -> BoxOperator + Send + Sync + 'static,
    ) -> Result<Vec<BoxOperator>> {
        let Kind::Exchange(distribution, partitions) = &step.kind else { unreachable!("only exchanges are passed") };
        let workers = self.workers.count;
        let partitions = match (distribution, partitions) {
            (Distribution::Single | Distribution::Broadcast, _) => 1,
            (_, Some(count)) => *count,
            (_, None) => {
                let wanted = (self.estimate(step, filters).rows() / ROWS_PER_PARTITION) as usize;
                wanted.clamp(1, MAX_CHOSEN_PARTITIONS).next_multiple_of(workers) as u32
            }
        };
        let blocks = self.shuffle(step, filters, distribution, partitions)?;
        Ok(exec::share(blocks.occupied(), workers, move |partition| {
            Ok(consume(blocks.read(partition, batch::MAX_BYTES)?))
        }))
    }

    /// Runs a step's input into partitions.
    fn shuffle(&self, step: &Step, filters: &[ColumnFilter], by: &Distribution, partitions: u32) -> Result<Blocks> {
        let context = self.context(step);
        let write = |task, input| exchange::write(&context, input, task, &step.schema, by, partitions);
        let blocks = merged(self.stage(&context, self.input(step, 0, filters)?, write)?, Blocks::merge);
        context.meter.count("partitions", partitions as usize);
        context.meter.count("bytes shuffled", blocks.bytes() as usize);
        Ok(blocks)
    }
}

pub(super) fn merged<T>(results: Vec<T>, merge: impl Fn(T, T) -> T) -> T {
    results.into_iter().reduce(merge).expect("a stage has at least one task")
}
