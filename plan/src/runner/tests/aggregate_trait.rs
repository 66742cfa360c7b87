//! Every declared aggregate gives what it does on plain groups however else it is run. Its own cases say what that is.

use std::ops::Range;

use farro_expr::Literal;
use farro_expr::aggregate::{
    Accumulator, AggregateFunction, Definition, Implementation, Invocation, Phase, Rows, definitions,
};
use farro_expr::signature::{Declaration, Dialect, Type};
use farro_kernels::arrow::array::Float64Array;
use farro_kernels::slice::aggregate::grouped;

use super::*;
use crate::rel::{Aggregate, Frame, Measure, Offsets, Window, WindowCall, WindowFunction, WindowSpec};

/// An aggregate with only the required methods, and a state of several columns: the sums of the values and of their
/// squares, which it adds up in the end.
#[derive(Clone, Debug, Default, PartialEq)]
struct Powers(Vec<[i64; 2]>);

impl Accumulator for Powers {
    fn name(&self) -> &'static str {
        "powers"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::Int64; 2]
    }

    fn resize(&mut self, groups: usize) {
        self.0.resize(groups, [0; 2]);
    }

    fn update(&mut self, rows: &Rows) -> farro_expr::Result<()> {
        let x = rows.values::<i64>(0);
        Ok(grouped::fold(rows.groups(), &mut self.0, |sums, row| *sums = [sums[0] + x[row], sums[1] + x[row].pow(2)])?)
    }

    fn merge(&mut self, rows: &Rows) -> farro_expr::Result<()> {
        let more = [0, 1].map(|column| rows.values::<i64>(column));
        Ok(grouped::fold(rows.groups(), &mut self.0, |sums, row| *sums = [0, 1].map(|at| sums[at] + more[at][row]))?)
    }

    fn state(&self, groups: Range<usize>) -> farro_expr::Result<Vec<ArrayRef>> {
        let column = |at: usize| Int64Array::from_iter_values(self.0[groups.clone()].iter().map(|sums| sums[at]));
        Ok(vec![Arc::new(column(0)), Arc::new(column(1))])
    }

    fn finish(&self, state: &[ArrayRef]) -> farro_expr::Result<ArrayRef> {
        Ok(farro_kernels::compat::numeric::add(&state[0], &state[1])?)
    }

    fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<[i64; 2]>()
    }
}

fn powers() -> Definition {
    Definition {
        declaration: Declaration::standard(&["powers"], "").takes([("x", Type::Int64)], Type::Int64),
        bind: |_| Some(Implementation::new(Powers::default(), DataType::Int64).null_if_empty()),
    }
}

/// A function, with one column as each of its arguments that is not a constant.
struct Call<'a> {
    definition: &'a Definition,
    function: AggregateFunction,
    data_type: DataType,
    constants: Vec<Option<Literal>>,
}

/// These take buffers or labels, which the plugin's suites give them.
const ONLY_UNDER_SPARK: &[&str] = &[
    "merge_lists",
    "merge_sets",
    "merge_value_counts",
    "merge_digests",
    "merge_hyperloglogs",
    "merge_bloom_filters",
    "pivot",
    "jvm_aggregate",
];

/// Calls `check` with every signature of every function, on each of a few types that it takes.
fn for_every_call(check: impl Fn(&Call)) {
    use DataType::*;
    let constant = |&(name, accepted): &(_, Type)| match accepted {
        // So few values are then kept as they are, however they are merged.
        _ if name == "accuracy" => Some(Expr::int64(10_000)),
        _ if name == "fraction" => Some(Expr::literal(Arc::new(Float64Array::from(vec![0.25])))),
        Type::Constant(Type::String) => Some(Expr::string(", ")),
        Type::Constant(_) => Some(Expr::int64(5)),
        _ => None,
    };
    let takes_columns =
        |each: &&Definition| each.declaration.spark.is_none_or(|name| !ONLY_UNDER_SPARK.contains(&name));
    for definition in definitions().iter().chain([&powers()]).filter(takes_columns) {
        let (declaration, mut checked) = (&definition.declaration, false);
        let dialect = if declaration.standard.is_empty() { Dialect::Spark } else { Dialect::Standard };
        for signature in &declaration.signatures {
            let constants = signature.parameters.iter().map(|parameter| constant(parameter)?.as_literal().cloned());
            let constants = Vec::from_iter(constants);
            let types = [Int64, Float64, Decimal128(30, 2), Utf8View, Boolean].into_iter();
            let exact = signature.parameters[0].1.data_type(dialect);
            for data_type in types.filter(|data_type| exact.as_ref().is_none_or(|exact| exact == data_type)) {
                let of = |constant: &Option<Literal>| {
                    constant.as_ref().map_or(&data_type, |its| its.array().data_type()).clone()
                };
                let args = Vec::from_iter(constants.iter().map(of));
                if signature.accepts(args.iter(), dialect) {
                    let call = Invocation {
                        dialect,
                        constants: &constants,
                        declared: Some(&data_type),
                        ..Invocation::new(&args)
                    };
                    let function = definition.resolve(&call).unwrap();
                    check(&Call { definition, function, data_type, constants: constants.clone() });
                    checked = true;
                }
            }
        }
        assert!(checked, "{declaration:?} takes none of the types here");
    }
}

impl Call<'_> {
    /// A table of integers whose last column has the argument's type.
    fn table(&self, rows: &[Row], page: usize) -> (Rel, Tables) {
        let mut columns = to_batch(rows, &vec![Form::Int; rows[0].len()]).columns().to_vec();
        let values = columns.pop().unwrap();
        columns.push(cast(&values, &self.data_type).unwrap());
        let whole = batch::new(columns, rows.len());
        let pages = (0..rows.len()).step_by(page).map(|row| whole.slice(row, page.min(rows.len() - row)));
        let tables = Tables::new().with_batches("t", whole.schema(), pages.collect());
        (Node::Scan(scan_of("t", &whole.schema())).into(), tables)
    }

    fn args(&self, input: &Rel) -> Vec<Expr> {
        let arg = |constant: &Option<Literal>| match constant {
            Some(constant) => Expr::literal(constant.array().clone()),
            None => column(input, input.width() - 1),
        };
        self.constants.iter().map(arg).collect()
    }

    /// The function by the first column.
    fn grouped(&self, input: Rel) -> Rel {
        let args = self.args(&input);
        group(input, 1, self.function.clone(), args)
    }
}

fn group(input: Rel, keys: usize, function: AggregateFunction, args: Vec<Expr>) -> Rel {
    let (keys, measure) = (input.columns()[..keys].to_vec(), Measure { function, args, distinct: false, filter: None });
    Node::Aggregate(Aggregate { input, keys, grouping_sets: Vec::new(), measures: vec![measure], sort_fallback: None })
        .into()
}

fn one_thread(rel: &Rel, tables: &Tables) -> RecordBatch {
    run(&runners()[0], rel, tables).unwrap().0
}

#[test]
fn an_aggregate_over_a_frame_is_that_of_a_group_of_its_rows() {
    let mut rows = random_rows(&mut seeded(1), 60, &[2, 40]);
    rows.sort_by_key(|row| row[0]);
    // No frequency may be negative.
    rows.iter_mut().for_each(|row| row[1] = row[1].map(i64::abs));
    let spills_all = runners()[0].clone().with_memory_limit(1);
    for_every_call(|call| {
        for (start, end) in [(None, None), (None, Some(-1)), (Some(-9), Some(2)), (Some(1), None)] {
            // A row that the filter drops gives an empty frame its group.
            let members = (0..rows.len()).flat_map(|row| {
                let places = start.map_or(0, |by| row as i64 + by)..=end.map_or(i64::MAX, |by| row as i64 + by);
                let framed = (0..).zip(&rows).filter(|(at, other)| places.contains(at) && other[0] == rows[row][0]);
                let values = framed.map(|(_, other)| (Some(1), other[1])).chain([(None, None)]);
                Vec::from_iter(values.map(|(counts, value)| vec![Some(row as i64), counts, value]))
            });
            let (input, tables) = call.table(&Vec::from_iter(members), 500);
            let (function, filter) = (call.function.clone(), Some(column(&input, 1).is_null().not()));
            let measures = vec![Measure { function, args: call.args(&input), distinct: false, filter }];
            let grouped = Aggregate {
                keys: vec![column(&input, 0)],
                input,
                grouping_sets: Vec::new(),
                measures,
                sort_fallback: None,
            };
            let expected = one_thread(&Node::Aggregate(grouped).into(), &tables).project(&[1]).unwrap();

            let (input, tables) = call.table(&rows, 7);
            let (function, frame) =
                (call.function.clone(), Frame { by_rows: true, start, end, offsets: Offsets::Exact });
            let calls =
                vec![WindowCall { function: WindowFunction::Aggregate(function), args: call.args(&input), frame }];
            let spec = WindowSpec { partition: vec![column(&input, 0)], order: Vec::new(), calls };
            let got = run(&spills_all, &Node::Window(Window { input, spec }).into(), &tables).unwrap().0;
            assert_eq!(lines(&got.project(&[2]).unwrap()), lines(&expected), "{:?} {frame:?}", call.function);
        }
    });
}

/// Rows of two keys and a value. The first key decides the value, but for nulls, so that no order changes a result.
fn rows_in_no_order(count: usize, groups: i64) -> Vec<Row> {
    let rows = random_rows(&mut seeded(2), count, &[groups, 3, 2]).into_iter();
    rows.map(|row| vec![row[0], row[1], row[2].and(row[0]).map(|key| 1 << key.rem_euclid(4))]).collect()
}

#[test]
fn merged_and_spilled_states_give_the_same_results() {
    let rows = rows_in_no_order(2500, 1500);
    let runner = runners()[1].clone().with_partitions(2).with_memory_limit(8 << 10);
    for_every_call(|call| {
        // The order of its nulls among its values is open.
        let rows = Vec::from_iter(rows.iter().filter(|row| row[2].is_some() || !call.function.is_ordered()).cloned());
        let (input, tables) = call.table(&rows, 400);
        let rel = call.grouped(input);
        let (got, metrics) = run(&runner, &rel, &tables).unwrap();
        assert!(spills(&metrics) > 0, "{:?}", call.function);
        assert_eq!(sorted_lines(&got), sorted_lines(&one_thread(&rel, &tables)), "{:?}", call.function);
    });
}

#[test]
fn a_plans_phases_give_what_one_does_unless_they_are_refused() {
    let rows = rows_in_no_order(200, 60);
    for_every_call(|call| {
        let phase = |input: Rel, keys, phase: Phase, args: Vec<Expr>| {
            let types = Vec::from_iter(args.iter().map(|arg| arg.data_type().clone()));
            let (constants, declared) = (&call.constants, Some(&call.data_type));
            let invocation = Invocation { phase, constants, declared, ..Invocation::new(&types) };
            call.definition.resolve(&invocation).map(|function| group(input, keys, function, args))
        };
        let (input, tables) = call.table(&rows, 50);
        match phase(input.clone(), 2, Phase::InitialToIntermediate, call.args(&input)) {
            Err(refusal) => assert!(refusal.ends_with("it must run in one phase"), "{refusal}"),
            Ok(first) => {
                // Spark's buffers are merged by functions of their own.
                let second = match phase(first.clone(), 1, Phase::IntermediateToIntermediate, vec![column(&first, 2)]) {
                    Err(refusal) => return assert!(call.definition.declaration.standard.is_empty(), "{refusal}"),
                    Ok(second) => second,
                };
                let last = phase(second.clone(), 1, Phase::IntermediateToResult, vec![column(&second, 1)]).unwrap();
                let [got, expected] = [last, call.grouped(input)].map(|rel| sorted_lines(&one_thread(&rel, &tables)));
                assert_eq!(got, expected, "{:?}", call.function);
            }
        }
    });
}

#[test]
fn the_required_methods_are_enough_for_a_result_and_for_null_over_no_values() {
    let definition = powers();
    let function = definition.resolve(&Invocation::new(&[DataType::Int64])).unwrap();
    let call = Call { definition: &definition, function, data_type: DataType::Int64, constants: vec![None] };
    let (input, tables) = call.table(&[vec![Some(1), Some(2)], vec![Some(2), None], vec![Some(1), Some(3)]], 2);
    assert_eq!(lines(&one_thread(&call.grouped(input), &tables)), ["1|18", "2|null"]);
}
