//! Both encodings, old fields, and the limits of a plan as it is written.

use crate::*;

fn varint(value: u64) -> Vec<u8> {
    let last = value.max(1).ilog2() / 7;
    (0..=last).map(|at| (value >> (7 * at)) as u8 & 0x7F | u8::from(at < last) << 7).collect()
}

/// A field that holds a message or a string.
fn field(number: u32, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    [varint(u64::from(number) << 3 | 2), varint(content.len() as u64), content].concat()
}

fn number(field: u32, value: u64) -> Vec<u8> {
    [varint(u64::from(field) << 3), varint(value)].concat()
}

/// A read of the `i32` values 7, 8 and 9, in a virtual table's old field.
fn binary_read() -> Vec<u8> {
    let schema = field(2, &[&field(1, &[b"n"]), &field(2, &[&field(1, &[&field(5, &[])])])]);
    let rows = [7, 8, 9].map(|value| field(1, &[&field(1, &[&number(5, value)])]));
    field(1, &[&schema, &field(5, &[&rows.concat()])])
}

fn binary_plan(rel: &[u8]) -> Vec<u8> {
    field(3, &[&field(1, &[rel])])
}

fn binary_fetch(extra: &[u8]) -> Vec<u8> {
    binary_plan(&field(3, &[&field(2, &[&binary_read()]), extra]))
}

fn result(bytes: &[u8]) -> String {
    run(&Plan::load(bytes).unwrap(), &Tables::new()).unwrap().join("; ")
}

#[test]
fn an_old_binary_limit_is_kept() {
    assert_eq!(result(&binary_fetch(&[number(3, 1), number(4, 1)].concat())), "8");
    assert_eq!(result(&binary_fetch(&number(4, 0))), "");
    assert_eq!(result(&binary_fetch(&number(4, -1_i64 as u64))), "7; 8; 9");
    assert_eq!(result(&binary_fetch(&[])), "7; 8; 9");
}

#[test]
fn a_message_that_occurs_twice_merges_and_the_last_case_of_a_oneof_wins() {
    let fetch = |fields: &[&[u8]]| field(3, fields);
    let (input, limit) = (field(2, &[&binary_read()]), number(4, 1));
    assert_eq!(result(&binary_plan(&[fetch(&[&input, &limit]), fetch(&[&number(3, 1)])].concat())), "8");
    assert_eq!(result(&binary_plan(&[fetch(&[&limit]), binary_read(), fetch(&[&input])].concat())), "7; 8; 9");
}

#[test]
fn a_field_of_the_wrong_wire_type_is_an_error() {
    for wrong in [number(2, 1), field(4, &[b"1"])] {
        assert!(matches!(Plan::load(&binary_fetch(&wrong)), Err(Error::Decode { .. })));
    }
}

#[test]
fn other_messages_of_the_program_keep_prosts_limit_of_depth() {
    let lists = |levels| (0..levels).fold(Vec::new(), |value, _| field(6, &[&field(1, &[&value])]));
    assert_eq!(
        [40, 60].map(|levels| <prost_types::Value as prost::Message>::decode(&lists(levels)[..]).is_ok()),
        [true, false]
    );
}

#[test]
fn a_limit_of_zero_that_an_old_producer_left_out_is_kept() {
    let stamped = |minor, fields: &[u8]| result(&[field(6, &[&number(2, minor)]), binary_fetch(fields)].concat());
    assert_eq!([stamped(52, &[]), stamped(52, &number(3, 2)), stamped(63, &[])], ["", "9", "7; 8; 9"]);
}

#[test]
fn a_binary_plan_that_starts_like_json_is_still_binary() {
    let plan = [field(1, &[&field(2, &[&[b'x'; 121]])]), binary_plan(&binary_read())].concat();
    assert!(plan.starts_with(b"\n{"));
    assert_eq!(result(&plan), "7; 8; 9");
}

#[test]
fn old_json_fields_and_names_are_kept() {
    let semi = join("SEMI", table("i32", "1; 1; 2; 3"), table("i32", "1; 2"), "equal($0, $1)");
    let measures = json!([{"measure": {"functionReference": "sum:i32", "args": [expr("$0")]}}]);
    let groupings = json!([{"groupingExpressions": [expr("$0")]}]);
    assert_eq!(rows(json!({"aggregate": {"input": semi, "groupings": groupings, "measures": measures}})), "1, 2; 2, 2");

    let old =
        json!([{"timestamp": "1000000"}, {"time": "1"}, {"intervalDayToSecond": {"seconds": 1, "microseconds": 5}}]);
    let literals = old.as_array().unwrap().iter().map(|literal| json!({"literal": literal}));
    assert_eq!(rows(project(table("i32", "1"), literals)), "1, 1970-01-01T00:00:01, 00:00:00.000001, PT1.000005S");
}

#[test]
fn an_unknown_field_is_refused_in_either_encoding() {
    assert_eq!(refusals(&binary_fetch(&number(99, 1))), ["unknown field 99 of FetchRel (at relations.rel.fetch)"]);
    let json = document(json!({"fetch": {"input": table("i32", "1"), "percent": 10}})).to_string();
    assert!(refusals(json.as_bytes())[0].contains("'percent' (at line 1 column"));
}

#[test]
fn an_optimization_is_ignored_and_an_enhancement_is_refused() {
    let detail = json!({"@type": "example.com/Unknown", "level": 3});
    let fetch = |extension| json!({"fetch": {"input": table("i32", "1"), "advancedExtension": extension}});
    assert_eq!(rows(fetch(json!({"optimization": [detail, detail]}))), "1");
    assert_eq!(rows(fetch(json!({"optimization": detail}))), "1");
    assert!(
        refusals(document(fetch(json!({"enhancement": detail}))).to_string().as_bytes())[0].contains("enhancement")
    );
}

#[test]
fn json_reads_the_same_as_editors_save_it() {
    let plan = document(table("str", "'é'"));
    let pretty = format!("\n\t{}\n", serde_json::to_string_pretty(&plan).unwrap()).replace('\n', "\r\n");
    let marked = format!("\u{feff}{pretty}");
    let utf16 = |order: fn(u16) -> [u8; 2]| marked.encode_utf16().flat_map(order).collect::<Vec<_>>();
    let snake_case = pretty.replace("baseSchema", "base_schema").replace('é', "\\u00e9");
    for bytes in [
        pretty.clone().into(),
        marked.clone().into(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        snake_case.into(),
    ] {
        assert_eq!(result(&bytes), "é");
    }
    let latin1: Vec<_> = pretty.chars().map(|character| character as u8).collect();
    assert!(Plan::load(&latin1).unwrap_err().to_string().contains("not valid UTF-8"));
}

#[test]
fn text_that_is_no_json_object_is_named() {
    let cases =
        [("", "it is empty"), ("// q1\n{}", r#"starts with "// q1\n{}""#), ("select 1", "starts with \"select 1\"")];
    for (text, cause) in cases {
        assert!(
            matches!(Plan::load(text.as_bytes()), Err(Error::Decode { reason, .. }) if reason.contains(cause)),
            "{text}"
        );
    }
}

#[test]
fn a_damaged_plan_is_an_error_and_never_a_panic() {
    for plan in [binary_fetch(&number(4, 2)), document(filter(table("i32", "1"), "lt($0, 2::i32)")).to_string().into()]
    {
        for at in 0..plan.len() {
            assert!(matches!(Plan::load(&plan[..at]), Err(Error::Decode { .. })), "cut at {at}");
            let mut changed = plan.clone();
            changed[at] ^= 1 << (at % 8);
            let outcome = Plan::load(&changed).and_then(|plan| run(&plan, &Tables::new()));
            assert!(!matches!(outcome, Err(Error::Internal(_))), "changed at {at}: {outcome:?}");
        }
    }
}

/// JSON with `levels` of one message around another, built as text because a `Value` is dropped recursively.
fn nested(plan: Value, before: &str, middle: &str, after: &str, levels: usize) -> Vec<u8> {
    plan.to_string().replace("\"here\"", &[before.repeat(levels), middle.into(), after.repeat(levels)].concat()).into()
}

fn negations(levels: usize) -> Vec<u8> {
    let plan = document(json!({"project": {"input": table("i32", "5"), "expressions": [expr("negate($0)"), "here"]}}));
    nested(plan, r#"{"scalarFunction":{"arguments":[{"value":"#, &expr("$0").to_string(), "}]}}", levels)
}

fn fetches(levels: usize) -> Vec<u8> {
    nested(document(json!("here")), r#"{"fetch":{"count":9,"input":"#, &table("i32", "5").to_string(), "}}", levels)
}

#[test]
fn the_deepest_plans_that_are_accepted_run() {
    assert_eq!(result(&negations(255)), "5, -5, -5");
    assert_eq!(result(&fetches(255)), "5");
}

#[test]
fn a_plan_past_a_limit_is_refused() {
    let mut deep = binary_read();
    for _ in 0..5_000 {
        deep = field(3, &[&field(2, &[&deep])]);
    }
    let cases = [
        (negations(256), "256 nested expressions"),
        (fetches(256), "256 nested relations"),
        (fetches(1_900), "2000 nested messages"),
        (fetches(100_000), "2000 nested messages"),
        (binary_plan(&deep), "2000 nested messages"),
        (field(3, &[]).repeat(2_000_001), "2000000 messages"),
        (vec![b' '; (64 << 20) + 1], "67108864 bytes"),
    ];
    for (plan, limit) in cases {
        assert_eq!(refusals(&plan), [format!("the plan is past the limit of {limit} (at the plan as a whole)")]);
    }
}
