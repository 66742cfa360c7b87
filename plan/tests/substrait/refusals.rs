//! What cannot run is refused with the name and place of every cause, and nothing else.

use crate::*;

fn refused(rel: Value) -> Vec<String> {
    refusals(document(rel).to_string().as_bytes())
}

#[test]
fn every_cause_is_named_with_its_place() {
    let left = project(named("t", "i32, str"), ["frobnicate($0)", "add($0, $1)", "$7"]);
    let right = json!({"extension_single": {"input": filter(named("u", "pts<12>, i32"), "$1")}});
    assert_eq!(
        refused(total(cross(left, right), "quantile(quux($0))")),
        [
            "unknown function frobnicate (at relations[0].rel.aggregate.input.cross.left.project.expressions[0].scalar_function)",
            "function add(i32, string): it takes (x: number, y: number) or (x: date or timestamp, y: interval, [zone: constant string]) or (x: date, days: integer) or (x: interval, y: interval) or (x: interval, y: date or timestamp) or (days: integer, y: date) (at relations[0].rel.aggregate.input.cross.left.project.expressions[1].scalar_function)",
            "field 7 of an input that has 2 (at relations[0].rel.aggregate.input.cross.left.project.expressions[2].selection)",
            "relation extension_single (at relations[0].rel.aggregate.input.cross.right.extension_single)",
            "time precision 12: it must be 0, 3, 6 or 9 (at relations[0].rel.aggregate.input.cross.right.extension_single.input.filter.input.read.base_schema.struct.types[0])",
            "a condition of type i32 (at relations[0].rel.aggregate.input.cross.right.extension_single.input.filter.condition)",
            "unknown aggregate function quantile (at relations[0].rel.aggregate.measures[0].measure)",
            "unknown function quux (at relations[0].rel.aggregate.measures[0].measure.arguments[0].scalar_function)",
        ]
    );
}

#[test]
fn a_refused_column_causes_no_further_refusals() {
    let rel = filter(project(named("t", "i32"), ["frobnicate($0)"]), "lt(add($1, $0), 3::i32)");
    assert_eq!(refused(total(rel, "sum($1)")).len(), 1);
}

#[test]
fn a_column_of_a_refused_type_counts_wherever_it_is_read_and_only_there() {
    let t = || named("t", "dec<50,2>, i32");
    let sorted = |key| json!({"sort": {"input": t(), "sorts": [{"expr": expr(key), "direction": 1}]}});
    let among =
        |columns| json!({"subquery": {"inPredicate": {"needles": [expr("$1")], "haystack": emit(t(), columns)}}});
    let distinct =
        |columns| json!({"set": {"inputs": [emit(t(), columns), emit(t(), columns)], "op": "SET_OP_UNION_DISTINCT"}});
    for (unread, read) in [
        (emit(t(), &[1]), t()),
        (emit(filter(t(), "is_null($1)"), &[1]), emit(filter(t(), "is_null($0)"), &[1])),
        (emit(filter(t(), among(&[1])), &[1]), emit(filter(t(), among(&[0])), &[1])),
        (emit(sorted("$1"), &[1]), emit(sorted("$0"), &[1])),
        (emit(join("OUTER", t(), t(), "lt($1, $3)"), &[1]), emit(join("OUTER", t(), t(), "lt($0, $2)"), &[1])),
        (total(t(), "count()"), total(t(), "count($0)")),
        (total(distinct(&[1]), "count()"), total(distinct(&[0, 1]), "count()")),
    ] {
        load(unread).unwrap();
        let refused = refused(read);
        assert!(!refused.is_empty() && refused.iter().all(|cause| cause.contains("decimal<50,2>")), "{refused:?}");
    }
}

#[test]
fn a_root_needs_one_name_for_each_field() {
    let root = plan(json!({"root": {"input": project(named("t", "i32"), ["$0"]), "names": ["only"]}}), "");
    assert_eq!(refusals(root.to_string().as_bytes()), ["1 names for 2 fields (at relations[0].root.names)"]);
}

#[test]
fn what_would_change_an_answer_is_never_ignored() {
    let t = || named("t", "i32");
    let unsigned = json!({"literal": {"i8": -1, "typeVariationReference": 1}});
    let orc = json!({"items": [{"uriFile": "t.orc", "orc": {}}]});
    let cases = [
        (project(t(), [unsigned]), "variation 1 of type i8"),
        (project(t(), [json!({"literal": {"i8": 200}})]), "200 does not fit"),
        (project(t(), [call("two\nlines", ["$0"])]), r"unknown function two\nlines"),
        (project(t(), [call("", ["$0"])]), "declares no name"),
        (project(t(), ["^0"]), "no enclosing query"),
        (project(t(), ["regexp_like('a'::str, '('::str)"]), "is malformed"),
        (json!({"read": {"baseSchema": schema(&["i32"]), "localFiles": orc}}), "file format ORC"),
        (json!({"fetch": {"input": t(), "countExpr": expr("-2::i64")}}), "row count -2"),
        (
            json!({"sort": {"input": t(), "sorts": [{"expr": expr("$0"), "comparisonFunctionReference": 1}]}}),
            "without a direction",
        ),
        (json!({"join": {"left": t(), "right": t(), "type": 77}}), "unknown value 77"),
        (
            json!({"set": {"inputs": [t(), named("u", "str")], "op": "SET_OP_UNION_ALL"}}),
            "i32 and string have no common type",
        ),
        (json!({"exchange": {"input": t(), "multiTarget": {}}}), "several buckets"),
        (
            json!({"write": {"input": t(), "namedTable": {"names": ["t"]}, "tableSchema": schema(&["i32"]), "op": "WRITE_OP_DELETE"}}),
            "WRITE_OP_DELETE",
        ),
    ];
    for (rel, cause) in cases {
        let refused = refused(rel);
        assert!(refused.len() == 1 && refused[0].contains(cause), "{cause}: {refused:?}");
    }
}
