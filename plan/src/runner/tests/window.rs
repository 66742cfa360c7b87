//! A row has a partition, an order and a value, and the rows come sorted.

use std::io::{self, Read, Write};
use std::ops::Range;

use farro_expr::aggregate::{Definition, Invocation};
use farro_expr::signature::Dialect;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Float64Type, Int64Type};
use farro_kernels::arrow::schema::SortOptions;
use farro_shuffle::{Pool, StreamWrapper};

use super::*;
use crate::rel::{Frame, Offsets, SortKey, Window, WindowCall, WindowFunction, WindowSpec};
use crate::{BatchSource, Batches, BoxError};

const fn frame(by_rows: bool, start: Option<i64>, end: Option<i64>) -> Frame {
    Frame { by_rows, start, end, offsets: Offsets::Exact }
}

const SO_FAR: Frame = frame(true, None, Some(0));
const WHOLE: Frame = frame(true, None, None);

fn frames() -> Vec<Frame> {
    let ends = [
        (None, None),
        (None, Some(0)),
        (None, Some(-9)),
        (Some(0), None),
        (Some(0), Some(0)),
        (Some(-2), Some(1)),
        (Some(-70), Some(-3)),
        (Some(4), Some(60)),
        (Some(2), Some(1)),
        (Some(-i64::MAX), Some(i64::MAX)),
    ];
    ends.iter().flat_map(|&(start, end)| [true, false].map(|by_rows| frame(by_rows, start, end))).collect()
}

fn call(name: &str, args: &[Expr], frame: Frame) -> WindowCall {
    let aggregate = || {
        let types: Vec<_> = args.iter().map(|arg| arg.data_type().clone()).collect();
        let definition = Definition::find(name, Dialect::Standard).or(Definition::find(name, Dialect::Spark)).unwrap();
        let function =
            definition.resolve(&Invocation { declared: Some(&DataType::Int64), ..Invocation::new(&types) })?;
        Ok(WindowCall { function: WindowFunction::Aggregate(function), args: args.to_vec(), frame })
    };
    WindowCall::resolve(name, args, frame).unwrap_or_else(aggregate).unwrap()
}

/// Yields the value, and then the calls.
fn window(input: &Rel, options: SortOptions, calls: Vec<WindowCall>) -> Rel {
    let spec = WindowSpec {
        partition: vec![column(input, 0)],
        order: vec![SortKey { expr: column(input, 1), options }],
        calls,
    };
    let all = Rel::new(Node::Window(Window { input: input.clone(), spec }));
    let columns = all.columns().split_off(2);
    all.project(columns)
}

/// A scan of `whole` in batches of random sizes up to `most`.
fn paged(whole: &RecordBatch, most: usize) -> (Rel, Tables) {
    let (mut random, mut batches, mut done) = (seeded(most as u64), Vec::new(), 0);
    while done < whole.num_rows() {
        let count = random.random_range(1..=most).min(whole.num_rows() - done);
        batches.push(whole.slice(done, count));
        done += count;
    }
    (Node::Scan(scan_of("t", &whole.schema())).into(), Tables::new().with_batches("t", whole.schema(), batches))
}

/// Like a cipher, it starts each stream with a header.
struct Headed;

impl StreamWrapper for Headed {
    fn writer(&self, mut stored: Box<dyn Write + Send>) -> io::Result<Box<dyn Write + Send>> {
        stored.write_all(b"head").map(|()| stored)
    }

    fn reader(&self, mut stored: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
        let mut header = [0; 4];
        stored.read_exact(&mut header)?;
        assert_eq!(&header, b"head");
        Ok(stored)
    }
}

/// The columns of a window, which must be the same when it has no memory and spills.
fn columns(rel: &Rel, tables: &Tables) -> Vec<ArrayRef> {
    let runner = Runner::new().with_threads(1);
    let (roomy, metrics) = run(&runner, rel, tables).unwrap();
    assert_eq!(spills(&metrics), 0);
    let (spilled, metrics) =
        run(&runner.with_memory_limit(1).with_spill_wrapper(Arc::new(Headed)), rel, tables).unwrap();
    assert!(spills(&metrics) > 0);
    assert_eq!(spilled.columns(), roomy.columns());
    roomy.columns().to_vec()
}

struct Sorted {
    rows: Vec<Row>,
    options: SortOptions,
}

impl Sorted {
    /// One long partition among short ones.
    fn new(random: &mut StdRng, count: usize) -> Self {
        let mut rows = random_rows(random, count, &[count as i64 / 10, count as i64 / 3, 40]);
        rows[..count * 2 / 3].iter_mut().for_each(|row| row[0] = Some(0));
        let options = SortOptions::new(random.random(), random.random());
        rows.sort_by_key(|row| (row[0], Self::position(row, options)));
        Self { rows, options }
    }

    fn position(row: &Row, options: SortOptions) -> i128 {
        let null = if options.nulls_first { i128::MIN } else { i128::MAX };
        row[1].map_or(null, |key| i128::from(if options.descending { -key } else { key }))
    }

    fn partition(&self, row: usize) -> Range<usize> {
        let key = self.rows[row][0];
        self.rows.partition_point(|other| other[0] < key)..self.rows.partition_point(|other| other[0] <= key)
    }

    /// The rows of a frame, by its definition.
    fn frame(&self, row: usize, frame: Frame) -> Vec<usize> {
        let place =
            |row: usize| if frame.by_rows { row as i128 } else { Self::position(&self.rows[row], self.options) };
        let is_null = !frame.by_rows && self.rows[row][1].is_none();
        let bound = |offset: i64| if is_null { place(row) } else { place(row) + i128::from(offset) };
        let places = frame.start.map_or(i128::MIN, bound)..=frame.end.map_or(i128::MAX, bound);
        self.partition(row).filter(|&other| places.contains(&place(other))).collect()
    }

    fn values(&self, row: usize, frame: Frame) -> Row {
        self.frame(row, frame).into_iter().map(|other| self.rows[other][2]).collect()
    }
}

type Twin = fn(&[Option<i64>]) -> Option<i64>;

const PICKS: [(&str, Twin); 7] = [
    ("min", |values| values.iter().flatten().min().copied()),
    ("max", |values| values.iter().flatten().max().copied()),
    ("first", |values| values.iter().flatten().next().copied()),
    ("last", |values| values.iter().flatten().next_back().copied()),
    ("first_value", |values| *values.first()?),
    ("last_value", |values| *values.last()?),
    ("nth_value", |values| *values.get(2)?),
];

const TOTALS: [(&str, Twin); 4] = [
    ("count", |values| Some(values.iter().flatten().count() as i64)),
    ("sum", |values| values.iter().flatten().copied().reduce(|sum, value| sum + value)),
    ("sum0", |values| Some(values.iter().flatten().sum())),
    ("avg", |values| values.iter().flatten().sum::<i64>().checked_div(values.iter().flatten().count() as i64)),
];

/// Compares every `step`th row of each function with its twin. The window has `frame` and the whole partition's.
fn check(sorted: &Sorted, form: Form, page: usize, frame: Frame, functions: &[(&str, Twin)], step: usize) {
    let (input, tables) = paged(&to_batch(&sorted.rows, &[Form::Int, Form::Short, form]), page);
    let args = [column(&input, 2), Expr::int32(3)];
    let calls = functions.iter().map(|&(name, _)| call(name, &args[..1 + usize::from(name == "nth_value")], frame));
    let rel = window(&input, sorted.options, calls.chain([call("count", &[], WHOLE)]).collect());
    let rows: Vec<_> = (0..sorted.rows.len() as u32).step_by(step).collect();
    let got = batch::take_rows(&batch::new(columns(&rel, &tables), sorted.rows.len()), rows.clone()).unwrap();
    let twins = rows.iter().map(|&row| {
        let values = sorted.values(row as usize, frame);
        let size = sorted.partition(row as usize).len() as i64;
        let results = functions.iter().map(|(_, twin)| twin(&values));
        [sorted.rows[row as usize][2]].into_iter().chain(results).chain([Some(size)]).collect()
    });
    let forms = [vec![form; 1 + functions.len()], vec![Form::Int]].concat();
    assert_eq!(
        lines(&got),
        lines(&to_batch(&twins.collect::<Vec<Row>>(), &forms)),
        "{form:?} {frame:?} {}",
        sorted.options
    );
}

#[test]
fn every_function_over_every_frame_is_its_definition_in_memory_and_on_disk() {
    let mut random = seeded(1);
    for frame in frames() {
        check(&Sorted::new(&mut random, 300), Form::Int, 30, frame, &[&PICKS[..], &TOTALS].concat(), 1);
    }
}

#[test]
fn values_of_every_type_are_picked() {
    let mut random = seeded(2);
    for form in FORMS {
        for frame in [SO_FAR, frame(true, Some(-40), Some(2)), frame(false, Some(1), None)] {
            check(&Sorted::new(&mut random, 200), form, 20, frame, &PICKS, 1);
        }
    }
}

#[test]
fn frames_of_many_thousand_rows_slide() {
    let sorted = Sorted::new(&mut seeded(3), 24_000);
    // Sparse values, so that the extremes differ from frame to frame.
    let rows = sorted.rows.iter().zip(random_rows(&mut seeded(4), 24_000, &[60_000]));
    let sorted = Sorted { rows: rows.map(|(row, value)| vec![row[0], row[1], value[0]]).collect(), ..sorted };
    for frame in [frame(true, Some(0), None), frame(true, Some(-9000), Some(5)), frame(false, Some(-100), Some(2500))] {
        check(&sorted, Form::Int, 3000, frame, &[&PICKS[..4], &TOTALS[..2]].concat(), 211);
        check(&sorted, Form::Text, 3000, frame, &PICKS[..1], 211);
    }
}

#[test]
fn keys_of_every_type_rank_and_shift_their_rows() {
    let mut random = seeded(5);
    for form in FORMS {
        let sorted = Sorted::new(&mut random, 300);
        let (input, tables) = paged(&to_batch(&sorted.rows, &[form, form, Form::Int]), 25);
        let (value, plain) = (column(&input, 2), |name| call(name, &[], SO_FAR));
        let calls = vec![
            plain("row_number"),
            plain("rank"),
            plain("dense_rank"),
            call("ntile", &[Expr::int32(7)], SO_FAR),
            call("lag", &[value.clone(), Expr::int32(40)], SO_FAR),
            call("lead", &[value.clone(), Expr::int32(2), value], SO_FAR),
            plain("percent_rank"),
            plain("cume_dist"),
        ];
        let got = columns(&window(&input, sorted.options, calls), &tables);
        for row in 0..sorted.rows.len() {
            let (partition, peers) = (sorted.partition(row), sorted.frame(row, frame(false, Some(0), Some(0))));
            let (place, before, size) = (row - partition.start, peers[0] - partition.start, partition.len());
            let groups = sorted.rows[partition.start..=row].chunk_by(|a, b| a[1] == b[1]).count();
            let mut buckets: Vec<_> = (0..size).map(|dealt| dealt % 7 + 1).collect();
            buckets.sort();
            let at = |offset| sorted.values(row, frame(true, Some(offset), Some(offset))).pop();
            let counts = [place + 1, before + 1, groups, buckets[place]].map(|count| Some(count as i64));
            let expected = [&counts[..], &[at(-40).flatten(), at(2).unwrap_or(sorted.rows[row][2])]].concat();
            let number =
                |column: &ArrayRef| column.is_valid(row).then(|| column.as_primitive::<Int64Type>().value(row));
            assert_eq!(got[1..7].iter().map(number).collect::<Row>(), expected, "{form:?} {row}");
            let shares = [before as f64 / (size - 1).max(1) as f64, (before + peers.len()) as f64 / size as f64];
            assert_eq!([7, 8].map(|column| got[column].as_primitive::<Float64Type>().value(row)), shares);
        }
    }
}

/// `sorted` with other values.
fn with_values(sorted: &Sorted, values: ArrayRef) -> (Rel, Tables) {
    let keys = to_batch(&sorted.rows, &[Form::Int; 2]);
    paged(&batch::new([keys.columns(), &[values]].concat(), keys.num_rows()), 60)
}

#[test]
fn floats_are_added_in_their_order_and_the_first_of_equal_extremes_is_kept() {
    let mut random = seeded(6);
    let sorted = Sorted::new(&mut random, 900);
    let awkward = [0.1, 2f64.powi(53), -(2f64.powi(53)), 5e-324, f64::MAX, f64::INFINITY, -f64::NAN];
    let mut value = |_| match random.random_range(0..100) {
        0 => Some(awkward[random.random_range(0..awkward.len())]),
        1..10 => None,
        _ => Some([0.0, -0.0, 1.0, 0.25, 3.0][random.random_range(0..5)]),
    };
    let values: Vec<_> = (0..900).map(&mut value).collect();
    let (input, tables) = with_values(&sorted, Arc::new(Float64Array::from(values.clone())));
    let is_less = |a: f64, b: f64| a < b || (b.is_nan() && !a.is_nan());
    let bits = |value: Option<f64>| value.map(|value| if value.is_nan() { u64::MAX } else { value.to_bits() });
    for frame in frames() {
        let calls = ["sum", "min", "max"].map(|name| call(name, &[column(&input, 2)], frame));
        let got =
            columns(&window(&input, sorted.options, [&calls[..], &[call("count", &[], WHOLE)]].concat()), &tables);
        for row in 0..values.len() {
            let each = sorted.frame(row, frame).into_iter().filter_map(|row| values[row]);
            let expected = [
                each.clone().fold(None, |sum, value| Some(sum.unwrap_or(0.0) + value)),
                each.clone().reduce(|least, value| if is_less(value, least) { value } else { least }),
                each.reduce(|greatest, value| if is_less(greatest, value) { value } else { greatest }),
            ];
            let found =
                [1, 2, 3].map(|at| got[at].is_valid(row).then(|| got[at].as_primitive::<Float64Type>().value(row)));
            assert_eq!(found.map(bits), expected.map(bits), "{frame:?} {row}");
        }
    }
}

#[test]
fn a_running_sum_is_null_if_it_overflows_at_any_row_of_its_frame() {
    let sorted = Sorted::new(&mut seeded(7), 400);
    let values: Int64Array = sorted.rows.iter().map(|row| Some(row[2]? << 57)).collect();
    let (input, tables) = with_values(&sorted, Arc::new(values));
    for frame in frames() {
        let calls = vec![call("running_sum", &[column(&input, 2)], frame), call("count", &[], WHOLE)];
        let sum =
            |row| sorted.values(row, frame).iter().flatten().try_fold(0i64, |sum, value| sum.checked_add(value << 57));
        let got = columns(&window(&input, sorted.options, calls), &tables);
        assert_eq!(got[1].as_primitive::<Int64Type>(), &(0..400).map(sum).collect::<Int64Array>(), "{frame:?}");
    }
}

/// One partition of the numbers from 0 on, in so many batches of a thousand.
struct Numbers(i64);

fn numbers(batch: i64) -> RecordBatch {
    let numbers: ArrayRef = Arc::new(Int64Array::from_iter_values(batch * 1000..(batch + 1) * 1000));
    batch::new(vec![Arc::new(Int64Array::from(vec![0; 1000])), numbers.clone(), numbers], 1000)
}

impl BatchSource for Numbers {
    fn schema(&self) -> SchemaRef {
        numbers(0).schema()
    }

    fn partitions(&self) -> usize {
        1
    }

    fn read(&self, _: usize, columns: &[usize]) -> Result<Batches, BoxError> {
        let columns = columns.to_vec();
        Ok(Box::new((0..self.0).map(move |batch| Ok(numbers(batch).project(&columns)?))))
    }
}

#[test]
fn functions_of_near_rows_stream_through_an_endless_partition() {
    let (input, budget) = (Rel::from(Node::Scan(scan_of("t", &numbers(0).schema()))), Arc::new(Pool::new(100 << 10)));
    let value = [column(&input, 2)];
    let calls = vec![
        call("rank", &[], SO_FAR),
        call("lag", &value, SO_FAR),
        call("sum", &value, SO_FAR),
        call("min", &value, frame(false, None, Some(0))),
        call("nth_value", &[value[0].clone(), Expr::int32(2)], SO_FAR),
        call("max", &value, frame(false, Some(-1500), Some(10))),
    ];
    let input = window(&input, SortOptions::default(), calls);
    let rel = Node::Fetch { input, offset: 100_000, limit: Some(1), with_ties: false }.into();
    let runner = Runner::new().with_threads(1).with_budget(budget.clone());
    let (got, metrics) = run(&runner, &rel, &Tables::new().with_source("t", Numbers(i64::MAX))).unwrap();
    assert_eq!(lines(&got), ["100000|100001|99999|5000050000|0|1|100010"]);
    assert_eq!((spills(&metrics), budget.used()), (0, 0));
}

#[test]
fn a_partition_many_times_the_memory_is_aggregated_over_frames_as_long() {
    const ROWS: i64 = 200_000;
    let (input, folder) = (Rel::from(Node::Scan(scan_of("t", &numbers(0).schema()))), tempfile::tempdir().unwrap());
    let (value, rest) = (column(&input, 2), frame(true, Some(0), None));
    let whole_floats = value.clone().cast(&DataType::Float64).unwrap();
    let calls =
        [("sum", value.clone()), ("min", value), ("sum", whole_floats)].map(|(name, arg)| call(name, &[arg], rest));
    let runner = Runner::new().with_threads(1).with_memory_limit(1 << 20).with_spill_dir(folder.path());
    let tables = Tables::new().with_source("t", Numbers(ROWS / 1000));
    let (got, metrics) = run(&runner, &window(&input, SortOptions::default(), calls.to_vec()), &tables).unwrap();
    let sums = Int64Array::from_iter_values((0..ROWS).map(|row| (row + ROWS - 1) * (ROWS - row) / 2));
    assert!(got.column(1).as_primitive::<Int64Type>() == &sums && got.column(2) == got.column(0));
    assert!(got.column(3) == &cast(&sums, &DataType::Float64).unwrap());
    assert!(spills(&metrics) > 0 && total(&metrics, &|operator| operator.peak_memory) <= 1 << 20);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_long_value_that_many_rows_pick_makes_short_batches() {
    let long = "x".repeat(1 << 20);
    let values: StringViewArray = (0..100).map(|row| Some(if row == 0 { &long[..] } else { "short" })).collect();
    let keys: ArrayRef = Arc::new(Int64Array::from(vec![0; 100]));
    let input = Node::Values(batch::new(vec![keys.clone(), keys, Arc::new(values)], 100)).into();
    let rel = window(&input, SortOptions::default(), vec![call("first_value", &[column(&input, 2)], SO_FAR)]);
    let query = Runner::new().with_threads(1).start(&rel, false, rel.schema().clone(), &Tables::new()).unwrap();
    let picked: Vec<_> = query.map(|batch| batch.unwrap().column(1).clone()).collect();
    assert!(picked.iter().all(|values| values.len() <= batch::MAX_BYTES / long.len()));
    assert_eq!(
        picked.iter().flat_map(|values| values.as_string_view()).filter(|&value| value == Some(&long)).count(),
        100
    );
}
