//! One task's run of a plan: its tables are bound, it is started, and its batches are pulled.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, OnceLock};

use farro_plan::arrow::array::{ArrayRef, BinaryViewArray, Int64Array, RecordBatch, RecordBatchOptions};
use farro_plan::arrow::schema::{DataType, SchemaRef};
use farro_plan::{BatchSource, Batches, BoxError, Functions, Metrics, Monitor, Plan, Runner, ScalarFunction, Tables};
use farro_shuffle::{
    MapOutput, MemorySink, Partitioning, Pool, ReadOptions, Reader, StreamWrapper, WriteOptions, Writer,
};
use jni::objects::{JByteArray, JLongArray, JObject, JString};

use crate::boundary::{Error, Result, longs, methods, string};
use crate::handles::{self, lock};
use crate::host::{Host, Input};
use crate::{cipher, plans};

pub struct Stage {
    plan: Plan,
    tables: Mutex<Tables>,
    /// Set by the start.
    started: OnceLock<Started>,
    /// Locked while an operator runs.
    output: Mutex<Output>,
    /// The arguments of the call that failed.
    failed_on: Mutex<Vec<ArrayRef>>,
}

type Output = Box<dyn Iterator<Item = farro_plan::Result<RecordBatch>> + Send>;

/// The JVM's rows and vectors have a copy of a value for each row that shares it, so they are made a slice at a time.
fn in_slices(batches: impl Iterator<Item = farro_plan::Result<RecordBatch>> + Send + 'static) -> Output {
    Box::new(batches.flat_map(|batch| -> Output {
        match batch {
            Ok(batch) => Box::new(farro_plan::split_batch(batch).map(Ok)),
            failure => Box::new(std::iter::once(failure)),
        }
    }))
}

struct Started {
    monitor: Monitor,
    spill_dir: PathBuf,
    cipher: Option<Arc<dyn StreamWrapper>>,
}

impl Stage {
    pub fn bind(&self, add: impl FnOnce(Tables) -> Tables) {
        let tables = &mut *lock(&self.tables);
        *tables = add(std::mem::take(tables));
    }

    fn started(&self) -> Result<&Started> {
        self.started.get().ok_or(Error::Internal("the stage has not started".into()))
    }

    fn keeping_arguments(&self, next: farro_plan::Result<RecordBatch>) -> Result<RecordBatch> {
        if let Err(farro_plan::Error::Evaluation { arguments, .. }) = &next {
            lock(&self.failed_on).clone_from(arguments);
        }
        Ok(next?)
    }

    /// Frees all that the operators hold, by running them to their end into a file. Returns the bytes written, or
    /// `None` if they are running.
    fn drain(&self) -> Result<Option<u64>> {
        let Ok(mut output) = self.output.try_lock() else { return Ok(None) };
        let Started { spill_dir, cipher, .. } = self.started()?;
        let (schema, sink) = (self.plan.schema(), MemorySink::overflowing(Arc::new(Pool::new(0)), spill_dir));
        let sink = cipher.iter().cloned().fold(sink, MemorySink::with_wrapper);
        let mut writer = Writer::new(schema.clone(), Partitioning::single(), sink, WriteOptions::default())?;
        for batch in &mut *output {
            writer.push(&self.keeping_arguments(batch)?)?;
        }
        let (blocks, summary) = writer.finish()?;
        let batches = Reader::new(MapOutput::chain(vec![blocks], 0..1), schema, ReadOptions::default())?;
        *output = in_slices(batches.map(|batch| Ok(batch?)));
        Ok(Some(summary.bytes()))
    }
}

/// A task's part of `spark.range`.
struct Numbers {
    schema: SchemaRef,
    start: i64,
    step: i64,
    count: u64,
}

impl BatchSource for Numbers {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn estimated_rows(&self) -> Option<u64> {
        Some(self.count)
    }

    fn read(&self, _partition: usize, columns: &[usize]) -> Result<Batches, BoxError> {
        const ROWS: u64 = 8192;
        let (&Self { start, step, count, .. }, schema, columns) = (self, self.schema(), columns.to_vec());
        Ok(Box::new((0..count).step_by(ROWS as usize).map(move |first| {
            let values = (first..count.min(first + ROWS)).map(|row| start.wrapping_add(step.wrapping_mul(row as i64)));
            let column: ArrayRef = Arc::new(Int64Array::from_iter_values(values));
            Ok(RecordBatch::try_new(schema.clone(), vec![column])?.project(&columns)?)
        })))
    }
}

/// Rows, nanoseconds, peak memory, spilled bytes, shared tables built, and rows that a scan read and found deleted.
type RelationMetrics = [u64; 7];

/// Adds an operator's work to the relation that it is part of. An alias is a position in `totals`, or else an input's.
fn gather(metrics: &Metrics, above: Option<usize>, totals: &mut [RelationMetrics]) {
    let position = |alias: &String| alias.parse().ok().filter(|&position| position < totals.len());
    let positions: Vec<Option<usize>> = metrics.aliases.iter().map(position).collect();
    positions.iter().flatten().for_each(|&position| totals[position][0] = metrics.rows);
    let owner = positions.first().copied().unwrap_or(above);
    let own = [
        metrics.time.as_nanos() as u64,
        metrics.peak_memory,
        metrics.spilled_bytes,
        metrics.counter("shared tables built"),
        metrics.counter("rows read"),
        metrics.counter("rows deleted"),
    ];
    owner.iter().for_each(|&owner| totals[owner][1..].iter_mut().zip(own).for_each(|(total, more)| *total += more));
    metrics.inputs.iter().for_each(|input| gather(input, owner, totals));
}

/// Adds a function without arguments, whose calls become a literal that shares the constant's bytes.
fn with_constant(functions: Functions, (position, handle): (usize, i64)) -> Result<Functions> {
    let constant: ArrayRef = handles::get::<BinaryViewArray>(handle)?;
    let name = format!("constant_{position}");
    Ok(functions
        .with(ScalarFunction::new(name, [], DataType::BinaryView, move |_, _| Ok(constant.clone())).deterministic()))
}

methods! {
    fn newConstant(env, bytes: JByteArray<'jvm>) -> i64 {
        Ok(handles::insert(BinaryViewArray::from_iter_values([env.convert_byte_array(bytes)?])))
    }

    fn newStage(env, plan: JByteArray<'jvm>, evaluator: JObject<'jvm>, constants: JLongArray<'jvm>) -> i64 {
        let (array, mut constants) = (&constants, vec![0; env.get_array_length(&constants)? as usize]);
        env.get_long_array_region(array, 0, &mut constants)?;
        let plan = if evaluator.is_null() && constants.is_empty() {
            plans::plan(env, &plan)?
        } else {
            let mut functions = constants.into_iter().enumerate().try_fold(Functions::default(), with_constant)?;
            if !evaluator.is_null() {
                functions = functions.with_jvm(Host::new(env, &evaluator)?);
            }
            Plan::load_physical(&env.convert_byte_array(plan)?, &functions)?
        };
        let output = Mutex::new(Box::new(std::iter::empty()) as _);
        Ok(handles::insert(Stage {
            plan,
            tables: Mutex::default(),
            started: OnceLock::new(),
            output,
            failed_on: Mutex::default(),
        }))
    }

    fn bindInput(
        env,
        stage: i64,
        name: JString<'jvm>,
        schema: JByteArray<'jvm>,
        input: JObject<'jvm>,
        rows: i64,
    ) -> () {
        let (host, schema) = (Host::new(env, &input)?, plans::schema(env, &schema)?);
        let input = Input { host, index: 0, schema, rows: rows.try_into().ok() };
        let name = string(env, &name)?;
        handles::get::<Stage>(stage).map(|stage| stage.bind(|tables| tables.with_source(name, input)))
    }

    fn bindSharedTable(env, stage: i64, name: JString<'jvm>, table: i64) -> () {
        let (name, table) = (string(env, &name)?, handles::get(table)?);
        handles::get::<Stage>(stage).map(|stage| stage.bind(|tables| tables.with_shared(name, table)))
    }

    fn bindRange(
        env,
        stage: i64,
        name: JString<'jvm>,
        schema: JByteArray<'jvm>,
        start: i64,
        step: i64,
        count: i64,
    ) -> () {
        let (name, numbers) =
            (string(env, &name)?, Numbers { schema: plans::schema(env, &schema)?, start, step, count: count as u64 });
        handles::get::<Stage>(stage).map(|stage| stage.bind(|tables| tables.with_source(name, numbers)))
    }

    fn start(
        env,
        stage: i64,
        memory: JObject<'jvm>,
        limit: i64,
        spill_dir: JString<'jvm>,
        key: JByteArray<'jvm>,
    ) -> () {
        let (stage, spill_dir) = (handles::get::<Stage>(stage)?, PathBuf::from(string(env, &spill_dir)?));
        let runner = Runner::new()
            .with_threads(1)
            .with_any_layout()
            .with_memory_limit(limit as usize)
            .with_budget(Host::new(env, &memory)?)
            .with_spill_dir(&spill_dir);
        let cipher = cipher::wrapper(env, &key)?;
        let runner = cipher.iter().cloned().fold(runner, Runner::with_spill_wrapper);
        let query = runner.run(&stage.plan, &std::mem::take(&mut *lock(&stage.tables)))?;
        stage
            .started
            .set(Started { monitor: query.monitor(), spill_dir, cipher })
            .map_err(|_| Error::Internal("the stage started twice".into()))?;
        *lock(&stage.output) = in_slices(query);
        Ok(())
    }

    fn pull(_, stage: i64) -> i64 {
        let stage = handles::get::<Stage>(stage)?;
        let next = lock(&stage.output).next();
        next.map_or(Ok(0), |batch| stage.keeping_arguments(batch).map(handles::insert))
    }

    fn drain(_, stage: i64) -> i64 {
        Ok(handles::get::<Stage>(stage)?.drain()?.map_or(-1, |bytes| bytes as i64))
    }

    fn cancel(_, stage: i64) -> () {
        handles::get::<Stage>(stage)?.started().map(|started| started.monitor.cancel())
    }

    fn metrics(env, stage: i64, relations: i32) -> JLongArray<'jvm> {
        let mut totals = vec![RelationMetrics::default(); relations.max(0) as usize];
        gather(&handles::get::<Stage>(stage)?.started()?.monitor.metrics(), None, &mut totals);
        longs(env, totals.as_flattened())
    }

    fn failedArguments(env, stage: i64, schema: JByteArray<'jvm>) -> i64 {
        let (schema, stage) = (plans::schema(env, &schema)?, handles::get::<Stage>(stage)?);
        let first = lock(&stage.failed_on).iter().take(schema.fields().len()).cloned().collect();
        let one_row = RecordBatchOptions::new().with_row_count(Some(1));
        Ok(RecordBatch::try_new_with_options(schema, first, &one_row).map_or(0, handles::insert))
    }
}
