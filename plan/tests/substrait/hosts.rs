//! What a host engine uses to run one task of its own plan.

use std::io::{self, Read, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int32Type;
use farro_kernels::arrow::array::{ArrayRef, Int32Array, RecordBatch};
use farro_kernels::arrow::schema::{DataType, SchemaRef};
use farro_plan::{
    BatchSource, Batches, BoxError, HostFile, Metrics, ParquetSplit, ScalarFunction, SharedTable, StreamWrapper,
};
use parquet::arrow::ArrowWriter;
use parquet::file::properties::WriterProperties;

use super::*;

fn numbers(values: impl IntoIterator<Item = i32>) -> RecordBatch {
    RecordBatch::try_from_iter([("f0", Arc::new(Int32Array::from_iter_values(values)) as ArrayRef)]).unwrap()
}

fn holding(rows: RecordBatch) -> Tables {
    Tables::new().with_batches("t", rows.schema(), vec![rows])
}

fn physical(rel: Value) -> Plan {
    Plan::load_physical(document(rel).to_string().as_bytes(), &Functions::default()).unwrap()
}

fn metrics(runner: Runner, plan: &Plan, tables: &Tables) -> Vec<Metrics> {
    let query = runner.with_threads(1).run(plan, tables).unwrap();
    let monitor = query.monitor();
    query.for_each(|batch| drop(batch.unwrap()));
    let mut all = vec![monitor.metrics()];
    while let Some(input) = all[all.len() - 1].inputs.last().cloned() {
        all.push(input);
    }
    all
}

#[test]
fn a_relation_reports_its_rows_under_its_alias() {
    let mut kept = filter(named("t", "i32"), "gt($0, 6::i32)");
    kept["filter"]["common"] = json!({"hint": {"alias": "kept"}});
    let all = metrics(Runner::new(), &physical(total(kept, "count()")), &holding(numbers(0..10)));
    assert_eq!(all.iter().find(|step| step.aliases == ["kept"]).unwrap().rows, 3);
}

#[test]
fn the_rows_before_a_failing_one_come_out_and_the_error_has_its_arguments() {
    let plan = physical(project(named("t", "i32"), ["divide(12::i32, $0)"]));
    let mut results: Vec<_> =
        Runner::new().with_threads(1).run(&plan, &holding(numbers([1, 2, 3, 0, 4]))).unwrap().collect();
    let Some(Err(Error::Evaluation { arguments, result, .. })) = results.pop() else {
        panic!("no error of evaluation")
    };
    assert_eq!(result, Some(farro_plan::arrow::schema::DataType::Int32));
    assert_eq!(Vec::from_iter(arguments.iter().map(|value| value.as_primitive::<Int32Type>().value(0))), [12, 0]);
    assert_eq!(results.into_iter().map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 3);
}

#[test]
fn a_shared_table_is_indexed_by_the_first_query_only() {
    let small = numbers([2, 2, 50]);
    let tables =
        holding(numbers(0..10)).with_shared("u", Arc::new(SharedTable::new(small.schema(), &[small]).unwrap()));
    let plan = physical(join("INNER", named("t", "i32"), named("u", "i32"), "equal($0, $1)"));
    let built =
        || metrics(Runner::new(), &plan, &tables).iter().map(|step| step.counter("shared tables built")).sum::<u64>();
    assert_eq!([built(), built()], [1, 0]);
    assert_eq!(run(&plan, &tables).unwrap(), ["2, 2", "2, 2"]);
}

struct Remote(Vec<u8>, Mutex<Vec<Range<u64>>>);

impl HostFile for Remote {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.1.lock().unwrap().push(range.clone());
        Ok(self.0[range.start as usize..range.end as usize].to_vec())
    }
}

#[test]
fn splits_of_a_hosts_file_have_each_row_once_and_read_a_column_at_a_time() {
    let (rows, mut bytes) = (numbers(0..4000), Vec::new());
    let layout = WriterProperties::builder()
        .set_max_row_group_row_count(Some(1000))
        .set_write_batch_size(50)
        .set_data_page_row_count_limit(50);
    let mut writer = ArrowWriter::try_new(&mut bytes, rows.schema(), Some(layout.build())).unwrap();
    writer.write(&rows).and_then(|()| writer.close()).unwrap();
    let file = Arc::new(Remote(bytes, Mutex::default()));
    let (plan, middle) = (physical(named("t", "i32, i32")), file.size() / 3);
    let halves = [0..middle, middle..file.size()].map(|range| {
        let split = ParquetSplit::open_hosted("remote", file.clone(), range)
            .unwrap()
            .with_constant("f1", numbers([7]).column(0).clone());
        run(&plan, &Tables::new().with_splits("t", vec![split])).unwrap()
    });
    assert!(halves.iter().all(|half| !half.is_empty()));
    assert_eq!(halves.concat(), Vec::from_iter((0..4000).map(|row| format!("{row}, 7"))));
    // Each split's footer takes two, and each row group one.
    assert_eq!(file.1.lock().unwrap().len(), 2 * 2 + 4);
}

#[test]
fn a_splits_constant_is_found_in_any_letter_case_and_must_be_one_value() {
    let split = ParquetSplit::open(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/spark.parquet"), 0..u64::MAX);
    let (split, plan) = (split.unwrap(), physical(total(named("t", "i32"), "max($0)")));
    let given = |values: &[i32]| {
        let split = split.clone().with_constant("F0", numbers(values.to_vec()).column(0).clone());
        run(&plan, &Tables::new().with_splits("t", vec![split])).map_err(|error| error.to_string())
    };
    assert_eq!(given(&[7]).unwrap(), ["7"]);
    assert!(given(&[]).unwrap_err().ends_with("the constant f0 has 0 values, not one"));
    assert!(given(&[7, 8]).unwrap_err().ends_with("the constant f0 has 2 values, not one"));
}

#[test]
fn the_error_of_a_hosts_source_or_function_comes_back_whole() {
    struct Offline;
    impl BatchSource for Offline {
        fn schema(&self) -> SchemaRef {
            numbers([]).schema()
        }

        fn read(&self, _: usize, _: &[usize]) -> Result<Batches, BoxError> {
            Err(io::Error::from(io::ErrorKind::TimedOut).into())
        }
    }
    let remote =
        ScalarFunction::new("remote", [], DataType::Int32, |_, _| Offline.read(0, &[]).map(|_| unreachable!()));
    let plan = load_with(project(named("t", "i32"), ["remote()"]), &Functions::default().with(remote)).unwrap();
    for tables in [Tables::new().with_source("t", Offline), holding(numbers([1]))] {
        let error = run(&plan, &tables).unwrap_err();
        let source = std::error::Error::source(&error).and_then(|source| source.downcast_ref::<io::Error>());
        assert_eq!(source.map(io::Error::kind), Some(io::ErrorKind::TimedOut), "{error}");
    }
}

/// Counts the streams that it writes, each of which starts with a byte that the reader must skip.
#[derive(Default)]
struct Marking(AtomicUsize);

impl StreamWrapper for Marking {
    fn writer(&self, mut stored: Box<dyn Write + Send>) -> io::Result<Box<dyn Write + Send>> {
        self.0.fetch_add(1, Relaxed);
        stored.write_all(b"!").map(|()| stored)
    }

    fn reader(&self, mut stored: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
        stored.read_exact(&mut [0]).map(|()| stored)
    }
}

#[test]
fn spills_go_through_the_hosts_wrapper() {
    let (wrapper, tables) = (Arc::new(Marking::default()), holding(numbers(0..50_000)));
    let runner = Runner::new().with_memory_limit(1 << 16).with_spill_wrapper(wrapper.clone());
    let plan = load(join("INNER", named("t", "i32"), named("t", "i32"), "equal($0, $1)")).unwrap();
    assert_eq!(metrics(runner, &plan, &tables)[0].rows, 50_000);
    assert!(wrapper.0.load(Relaxed) > 0);
}

/// Hosts move these between threads, and a private field could take that away unseen.
const _: fn() = || {
    fn shared<T: Send + Sync>() {}
    fn moved<T: Send>() {}
    shared::<(Plan, Tables, Runner, Functions, farro_plan::Monitor, ParquetSplit, SharedTable, Error)>();
    moved::<farro_plan::Query>();
};
