//! What DataFusion's plans leave to Arrow's types. The expected values are those of DataFusion 55.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{TimestampSecondType, UInt32Type};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::{IntervalDayTime, OffsetBuffer};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::cast::parse::string_to_timestamp_nanos;
use farro_kernels::arrow::schema::{DataType, Field};

use crate::notation::data_type;
use crate::*;

fn load_as(producer: &str, rel: Value) -> Result<Plan> {
    let mut plan = plan(json!({"rel": rel}), "");
    plan["version"] = json!({"minorNumber": 85, "producer": producer});
    plan["extensions"].as_array_mut().unwrap().push(json!({"extensionType": {"name": "fp16"}}));
    Plan::load(plan.to_string().as_bytes())
}

/// A column's declared type, the names inside that, and its stored values.
type Column = (Value, &'static [&'static str], ArrayRef);

/// The value of an expression on each row, or the error.
fn evaluate_as(producer: &str, columns: &[Column], expression: impl Into<Value>) -> String {
    let stored = columns.iter().enumerate().map(|(at, (_, _, values))| (format!("f{at}"), values.clone()));
    let batch = RecordBatch::try_from_iter(stored).unwrap();
    let fields = batch.schema_ref().fields().iter().zip(columns);
    let names = Vec::from_iter(fields.flat_map(|(field, column)| [&[field.name().as_str()], column.1].concat()));
    let types = Vec::from_iter(columns.iter().map(|column| &column.0));
    let read =
        json!({"read": {"namedTable": {"names": ["t"]}, "baseSchema": {"names": names, "struct": {"types": types}}}});
    let tables = Tables::new().with_batches("t", batch.schema(), vec![batch.clone()]);
    let plan = load_as(producer, emit(project(read, [expression]), &[columns.len()]));
    plan.and_then(|plan| run(&plan, &tables)).map_or_else(|error| error.to_string(), |rows| rows.join("; "))
}

fn evaluate(columns: &[Column], expression: impl Into<Value>) -> String {
    evaluate_as("datafusion", columns, expression)
}

fn timestamps(zone: Option<&str>, texts: &[&str]) -> Column {
    let seconds = texts.iter().map(|text| string_to_timestamp_nanos(text).unwrap() / 1_000_000_000);
    let values = TimestampSecondArray::from_iter_values(seconds).with_timezone_opt(zone);
    (data_type(if zone.is_some() { "ptstz<0>" } else { "pts<0>" }), &[], Arc::new(values))
}

const YORK: Option<&str> = Some("America/New_York");

fn interval(months: i32, days: i32, hours: i32) -> Value {
    let time = json!({"days": days, "seconds": hours * 3600, "precision": 9});
    json!({"literal": {"intervalCompound": {"intervalYearToMonth": {"months": months}, "intervalDayToSecond": time}}})
}

#[test]
fn a_timestamp_is_taken_in_the_zone_that_it_is_stored_in() {
    // The second is in the later of an hour that comes twice.
    let instants = ["2024-01-01T03:00:00", "2024-11-03T06:30:00"];
    let columns =
        [timestamps(YORK, &instants), timestamps(Some("+05:30"), &instants), timestamps(Some("UTC"), &instants)];
    for (expression, expected) in [
        ("$0", "2024-01-01T03:00:00Z; 2024-11-03T06:30:00Z"),
        ("date_trunc('day'::str, $0)", "2023-12-31T05:00:00Z; 2024-11-03T04:00:00Z"),
        ("date_trunc('hour'::str, $0)", "2024-01-01T03:00:00Z; 2024-11-03T06:00:00Z"),
        ("date_trunc('hour'::str, $1)", "2024-01-01T02:30:00Z; 2024-11-03T06:30:00Z"),
        ("date_part('year'::str, $0)", "2023; 2024"),
        ("date_part('hour'::str, coalesce($2, cast($0, ptstz<0>)))", "3; 6"),
        ("cast($0, date)", "2023-12-31; 2024-11-03"),
        ("cast($0, pt<9>)", "22:00:00; 01:30:00"),
        ("cast($0, pts<0>)", "2024-01-01T03:00:00; 2024-11-03T06:30:00"),
        ("cast($0, str)", "2023-12-31T22:00:00-05:00; 2024-11-03T01:30:00-05:00"),
        ("cast($1, str)", "2024-01-01T08:30:00+05:30; 2024-11-03T12:00:00+05:30"),
        ("equal($0, $1)", "true; true"),
    ] {
        assert_eq!(evaluate(&columns, expression), expected, "{expression}");
    }
    assert_eq!(evaluate_as("another", &columns, "cast($0, date)"), "2024-01-01; 2024-11-03");
}

#[test]
fn a_day_that_starts_in_a_gap_starts_at_its_end() {
    let columns = [timestamps(Some("America/Sao_Paulo"), &["2018-11-04T15:00:00"])];
    assert_eq!(evaluate(&columns, "date_trunc('day'::str, $0)"), "2018-11-04T03:00:00Z");
}

#[test]
fn a_zone_is_found_inside_a_list_and_an_unknown_one_fails_only_where_it_matters() {
    let values = timestamps(YORK, &["2024-01-01T03:00:00"]).2;
    let item = Arc::new(Field::new("item", values.data_type().clone(), true));
    let list = ListArray::new(item, OffsetBuffer::from_lengths([1]), values.clone(), None);
    let unknown = values.as_primitive::<TimestampSecondType>().clone().with_timezone("Mars/Olympus");
    let columns: [Column; 2] =
        [(data_type("list<ptstz<0>>"), &[], Arc::new(list)), (data_type("ptstz<0>"), &[], Arc::new(unknown))];
    assert_eq!(evaluate(&columns, "$0"), "[2024-01-01T03:00:00Z]");
    assert_eq!(evaluate(&columns, "cast(array_element($0, 1::i64), date)"), "2023-12-31");
    assert_eq!(evaluate(&columns, "$1"), "2024-01-01T03:00:00Z");
    assert!(evaluate(&columns, "cast($1, date)").contains("unknown time zone Mars/Olympus"));
}

#[test]
fn zones_are_found_in_a_table_with_a_struct_that_is_read_only_in_part() {
    let at = timestamps(YORK, &["2024-01-01T03:00:00"]);
    let pair = StructArray::try_from(vec![("from", at.2.clone()), ("to", at.2.clone())]).unwrap();
    let columns: [Column; 2] = [(data_type("struct<ptstz<0>, ptstz<0>>"), &["from", "to"], Arc::new(pair)), at];
    assert_eq!(evaluate(&columns, "equal(cast(get_field($0, 'to'::str), date), 2023-12-31::date)"), "true");
}

#[test]
fn in_a_zone_a_day_is_not_always_24_hours() {
    let days = IntervalDayTimeArray::from(vec![IntervalDayTime::new(1, 1000)]);
    let columns = [timestamps(YORK, &["2024-03-09T17:00:00"]), (data_type("iday<3>"), &[], Arc::new(days))];
    for (function, step, expected) in [
        ("add", interval(0, 1, 0), "2024-03-10T16:00:00Z"),
        ("add", interval(0, 0, 24), "2024-03-10T17:00:00Z"),
        ("add", expr("$1"), "2024-03-10T16:00:01Z"),
        ("subtract", interval(5, 1, 1), "2023-10-08T15:00:00Z"),
    ] {
        assert_eq!(evaluate(&columns, call(function, [expr("$0"), step])), expected);
    }
    let sum = call("add", [expr("$1"), interval(1, 0, 25)]);
    assert_eq!(evaluate(&columns, sum), "1 mons 1 days 25 hours 1.000000000 secs");
}

#[test]
fn days_and_milliseconds_come_out_in_their_own_type() {
    let days = IntervalDayTimeArray::from(vec![IntervalDayTime::new(1, i32::MAX)]);
    let expected = farro_kernels::arrow::cast::display::array_value_to_string(&days, 0).unwrap();
    let columns = [(data_type("iday<3>"), &[][..], Arc::new(days) as _)];
    assert_eq!(evaluate(&columns, "$0"), expected);
    assert!(evaluate(&columns, call("add", [expr("$0"), expr("$0")])).contains("overflow"));
}

#[test]
fn intervals_compare_by_their_length_however_they_are_written() {
    let columns = [timestamps(None, &["2024-01-01T00:00:00"])];
    for (function, left, right) in
        [("equal", (0, 1, 0), (0, 0, 24)), ("lt", (0, 1, 0), (0, 0, 25)), ("gt", (1, -1, 0), (0, 9, 0))]
    {
        let operands = [left, right].map(|(months, days, hours)| interval(months, days, hours));
        assert_eq!(evaluate(&columns, call(function, operands)), "true");
    }
}

#[test]
fn a_local_time_takes_the_zone_of_the_value_that_it_meets() {
    let columns = [
        timestamps(YORK, &["2024-07-01T16:00:00"]),
        timestamps(None, &["2024-07-01T12:00:00"]),
        (data_type("str"), &[], Arc::new(StringArray::from(vec!["2024-07-01 12:00"]))),
        timestamps(Some("UTC"), &["2024-07-01T12:00:00"]),
    ];
    for test in [
        "equal($0, cast($1, ptstz<0>))",
        "equal(cast($2, ptstz<0>), $0)",
        "and(equal($0, $1), equal($3, cast($1, ptstz<0>)))",
    ] {
        assert_eq!(evaluate(&columns, test), "true", "{test}");
    }
    assert_eq!(evaluate(&columns, "equal($0, try_cast(upper(cast($0, str)), ptstz<0>))"), "true");
    assert_eq!(evaluate(&columns, "equal($0, try_cast(reverse($2), ptstz<0>))"), "null");
    assert_eq!(evaluate(&columns, "equal(cast($0, ptstz<9>), cast($2, ptstz<9>))"), "true");
    assert_eq!(evaluate(&columns, "equal(cast($0, ptstz<6>), cast(cast($1, pts<6>), ptstz<6>))"), "true");
    assert_eq!(evaluate(&columns, "equal(cast($0, ptstz<9>), cast(cast($1, pts<9>), ptstz<9>))"), "true");
    assert_eq!(evaluate(&columns, "date_part('hour'::str, coalesce(cast($3, ptstz<9>), cast($2, ptstz<9>)))"), "12");
    // These are how `AT TIME ZONE` is written.
    for lost in [
        "struct($0, cast($2, ptstz<0>))",
        "struct($0, cast($1, ptstz<0>))",
        "cast(cast($0, ptstz<9>), date)",
        "equal(cast($0, ptstz<0>), $1)",
        "equal(cast($0, ptstz<9>), cast($1, ptstz<9>))",
        "equal(cast($3, ptstz<9>), cast($1, ptstz<9>))",
        "date_part('hour'::str, cast($3, ptstz<9>))",
        "date_part('hour'::str, cast(cast($1, date), ptstz<9>))",
        "cast($1, ptstz<9>)",
    ] {
        assert!(evaluate(&columns, lost).contains("does not say which zone"), "{lost}");
    }
}

#[test]
fn half_floats_dates_in_milliseconds_and_nested_unsigned_integers_are_read() {
    let (half, unsigned) = (json!({"userDefined": {}}), |kind: &str| json!({kind: {"typeVariationReference": 1}}));
    let hits: ArrayRef = Arc::new(PrimitiveArray::<UInt32Type>::from(vec![4_000_000_000]));
    let columns: [Column; 3] = [
        (half.clone(), &[], cast(&Float32Array::from(vec![5.0]), &DataType::Float16).unwrap()),
        (json!({"date": {"typeVariationReference": 1}}), &[], Arc::new(Date64Array::from(vec![86_400_000]))),
        (
            json!({"struct": {"types": [unsigned("i32")]}}),
            &["hits"],
            Arc::new(StructArray::try_from(vec![("hits", hits)]).unwrap()),
        ),
    ];
    let mut third = expr("divide($0, 15::fp32)");
    third["scalarFunction"]["outputType"] = half;
    assert_eq!(evaluate(&columns, third), "0.33325195");
    assert!(evaluate(&columns, "cast($0, str)").contains("half float"));
    assert_eq!(evaluate(&columns, "cast($1, i64)"), "86400000");
    assert_eq!(evaluate(&columns, "subtract($1, 1969-12-30::date)"), "3");
    assert_eq!(evaluate(&columns, "$2"), "{hits: 4000000000}");
    let hits_as = |kind| json!({"cast": {"input": expr("get_field($2, 'hits'::str)"), "type": unsigned(kind)}});
    assert_eq!(evaluate(&columns, hits_as("i64")), "4000000000");
    assert!(evaluate(&columns, hits_as("i16")).contains("does not fit an unsigned integer"));
}

#[test]
fn a_column_of_a_refused_type_does_not_keep_the_others_from_being_read() {
    let any: ArrayRef = Arc::new(Int32Array::from(vec![7]));
    let columns = [(data_type("struct<dec<50,2>, i8>"), &["a", "b"][..], any.clone()), (data_type("i32"), &[], any)];
    assert_eq!(evaluate_as("another", &columns, "$1"), "7");
    assert!(evaluate_as("another", &columns, "is_null($0)").contains("decimal<50,2>"));
}

#[test]
fn a_cast_to_a_coarser_unit_rounds_toward_1970() {
    let cast = "cast(1969-12-31T23:59:58.5::pts<6>, pts<0>)";
    let columns = [timestamps(None, &["2024-01-01T03:00:00"])];
    assert_eq!(evaluate(&columns, cast), "1969-12-31T23:59:59");
    assert_eq!(evaluate_as("another", &columns, cast), "1969-12-31T23:59:58");
}

#[test]
fn an_optimized_plan_is_refused_where_its_shape_shows_that_a_window_lost_a_clause() {
    let refusal = |is_optimized: bool, calls: usize, result: &[&str]| {
        let mut read = named("t", "i64, bool");
        if is_optimized {
            read["read"]["projection"] = json!({"select": {"structItems": [{"field": 0}, {"field": 1}]}});
        }
        let mut plan = plan(
            json!({"rel": project(project(read, [json!({"windowFunction": function("sum($0)")})]), result.to_vec())}),
            "",
        );
        let window = &mut plan["relations"][0]["rel"]["project"]["input"]["project"]["expressions"];
        *window = json!(vec![window[0].clone(); calls]);
        plan["version"] = json!({"minorNumber": 85, "producer": "datafusion"});
        Plan::load(plan.to_string().as_bytes()).err().map(|error| error.to_string())
    };
    assert_eq!(refusal(true, 1, &["$1", "$2"]), None);
    assert_eq!(refusal(false, 2, &["$2"]), None);
    assert!(refusal(true, 1, &["$2"]).unwrap().contains("may have had FILTER"));
    assert!(refusal(true, 2, &["$1", "$2"]).unwrap().contains("may have had DISTINCT"));
}
