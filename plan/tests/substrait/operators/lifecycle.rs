//! Cancelling, failing, budgets, streams and depth.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use farro_kernels::arrow::schema::SchemaRef;
use farro_plan::{BatchSource, Batches, BoxError, Error, Monitor, Pool};

use super::*;

/// Four partitions of batches without end, unless `before` ends them.
struct Endless<F>(RecordBatch, Arc<F>);

impl<F: Fn(usize) -> Result<(), BoxError> + Send + Sync + 'static> BatchSource for Endless<F> {
    fn schema(&self) -> SchemaRef {
        self.0.schema()
    }

    fn partitions(&self) -> usize {
        4
    }

    fn read(&self, _: usize, _: &[usize]) -> Result<Batches, BoxError> {
        let (batch, before) = (self.0.clone(), self.1.clone());
        Ok(Box::new((0..).map(move |number| before(number).map(|()| batch.clone()))))
    }
}

fn endless(before: impl Fn(usize) -> Result<(), BoxError> + Send + Sync + 'static) -> (Value, Tables) {
    let batch = to_batch(&random_rows(&mut seeded(1), 1000, &[1000]), &[Form::Int]);
    (read("t", &[Form::Int]), Tables::new().with_source("t", Endless(batch, Arc::new(before))))
}

fn fetch(input: Value, count: usize) -> Value {
    json!({"fetch": {"input": input, "count": count}})
}

#[test]
fn a_cancelled_query_stops_and_leaves_no_memory_or_file() {
    for runner in runners() {
        let (folder, budget) = (tempfile::tempdir().unwrap(), Arc::new(Pool::new(100 << 10)));
        let monitor = Arc::new(std::sync::OnceLock::<Monitor>::new());
        let shared = monitor.clone();
        let (input, tables) = endless(move |number| {
            shared.get().filter(|_| number == 20).inspect(|monitor| monitor.cancel());
            Ok(())
        });
        let (rel, runner) = (
            sorted(input),
            runner.with_budget(budget.clone()).with_memory_limit(600 << 10).with_spill_dir(folder.path()),
        );
        let mut query = start(&runner, &rel, &tables).unwrap();
        let monitor = monitor.get_or_init(|| query.monitor());
        assert!(matches!(query.next(), Some(Err(Error::Cancelled))));
        assert!(query.next().is_none());
        assert!(spills(&monitor.metrics()) > 0 && budget.peak() > 0 && monitor.progress().rows_scanned >= 20_000);
        assert_eq!((budget.used(), folder.path().read_dir().unwrap().count()), (0, 0));
    }
}

#[test]
fn spilled_rows_are_in_no_named_file_that_a_kill_could_leave() {
    let rows = random_rows(&mut seeded(4), 20_000, &[9000]);
    let (input, tables) = bind(&rows, &[Form::Int]);
    let rel = sorted(input);
    for runner in runners() {
        let folder = tempfile::tempdir().unwrap();
        let runner = tight(&runner).with_spill_dir(folder.path());
        let mut query = start(&runner, &rel, &tables).unwrap();
        assert!(query.next().unwrap().unwrap().num_rows() < rows.len());
        assert!(spills(&query.monitor().metrics()) > 1);
        assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_host_runs_a_query_on_its_own_thread_and_within_its_own_budget() {
    let (host, budget) = (std::thread::current().id(), Arc::new(Pool::new(2 << 20)));
    let (input, tables) =
        endless(move |_| if std::thread::current().id() == host { Ok(()) } else { Err("moved".into()) });
    let rel = sorted(fetch(input, 100_000));
    let (got, metrics) = run(&Runner::new().with_threads(1).with_budget(budget.clone()), &rel, &tables).unwrap();
    let values: Vec<_> = got.column(0).as_primitive::<types::Int64Type>().iter().collect();
    assert!(values.len() == 100_000 && values.is_sorted());
    assert!(spills(&metrics) > 0 && budget.peak() > 1 << 20 && budget.used() == 0);
}

#[test]
fn a_limit_or_a_dropped_query_stops_an_endless_source() {
    let (input, tables) = endless(|_| Ok(()));
    for runner in runners() {
        let mut query = start(&runner, &input, &tables).unwrap();
        assert_eq!(query.next().unwrap().unwrap().num_rows(), 1000);
        drop(query);
        let rel = fetch(input.clone(), 2500);
        assert_eq!(run(&runner, &rel, &tables).unwrap().0.num_rows(), 2500);
    }
}

#[test]
fn a_sources_error_or_panic_is_the_querys_error() {
    let failing = endless(|number| if number < 3 { Ok(()) } else { Err("the cable is out".into()) });
    let panicking = endless(|number| if number < 3 { Ok(()) } else { panic!("the cable is out") });
    for (runner, (input, tables)) in runners().iter().flat_map(|runner| [(runner, &failing), (runner, &panicking)]) {
        for rel in [input.clone(), sorted(input.clone())] {
            assert_eq!(run(runner, &rel, tables).unwrap_err().to_string(), "table t: the cable is out");
        }
    }
}

#[test]
fn a_spill_folder_that_is_missing_is_an_error() {
    let (input, tables) = endless(|_| Ok(()));
    let error = run(&tight(&runners()[1]).with_spill_dir("/no/such/folder"), &sorted(input), &tables).unwrap_err();
    assert!(error.to_string().contains("/no/such/folder"), "{error}");
}

#[test]
fn the_c_stream_interface_works_in_and_out() {
    let (mut rows, forms) = (random_rows(&mut seeded(2), 300, &[1000]), [Form::Text]);
    let batch = to_batch(&rows, &forms);
    let rel = sorted(read("t", &forms));
    let exported = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new([Ok(batch.clone())], batch.schema())));
    let tables = Tables::new().with_c_stream("t", exported).unwrap();
    let result = start(&runners()[1], &rel, &tables).unwrap().into_c_stream();
    let got: Vec<_> =
        RecordBatchStreamReader::try_new(result).unwrap().flat_map(|batch| lines(&batch.unwrap())).collect();
    rows.sort();
    assert_eq!(got, lines(&to_batch(&rows, &forms)));
    assert!(run(&runners()[1], &rel, &tables).unwrap_err().to_string().contains("only once"));
}

#[test]
fn one_query_may_scan_a_stream_twice() {
    let (rows, forms) = (random_rows(&mut seeded(3), 3000, &[1000, 9]), [Form::Text, Form::Dictionary]);
    let batch = to_batch(&rows, &forms);
    let rel = json!({"set": {"op": "SET_OP_UNION_ALL", "inputs": vec![read("t", &forms); 2]}});
    for runner in runners().iter().flat_map(|runner| [runner.clone(), tight(runner)]) {
        let tables = Tables::new().with_stream("t", RecordBatchIterator::new([Ok(batch.clone())], batch.schema()));
        let expected = to_batch(&[&rows[..], &rows].concat(), &forms);
        assert_eq!(sorted_lines(&run(&runner, &rel, &tables).unwrap().0), sorted_lines(&expected));
    }
}

#[test]
fn the_deepest_plan_runs_from_an_ordinary_thread() {
    let (input, tables) = bind(&[vec![Some(2)], vec![Some(1)]], &[Form::Int]);
    let (got, metrics) = run(&runners()[0], &(0..255).fold(input, |rel, _| sorted(rel)), &tables).unwrap();
    assert_eq!(lines(&got), ["1", "2"]);
    assert_eq!(total(&metrics, &|operator| operator.operator.starts_with("Sort").into()), 255);
}
