//! Subqueries keep SQL's answers on nulls and on no rows.

use crate::*;

fn outer() -> Value {
    table("i32?", "1; 2; 3; null")
}

/// Pairs of a key and a value.
fn inner() -> Value {
    table("i32?, i32?", "1, 10; 1, 1; 2, null; null, 30")
}

fn matching() -> Value {
    filter(inner(), "equal($0, ^0)")
}

fn scalar(rel: Value) -> Value {
    json!({"subquery": {"scalar": {"input": rel}}})
}

fn exists(rel: Value) -> Value {
    json!({"subquery": {"setPredicate": {"predicateOp": "PREDICATE_OP_EXISTS", "tuples": rel}}})
}

fn is_in(rel: Value) -> Value {
    json!({"subquery": {"inPredicate": {"needles": [expr("$0")], "haystack": rel}}})
}

/// The subquery's value for each of the four outer rows.
fn answers(subquery: Value) -> String {
    rows(project(outer(), [subquery]))
        .split("; ")
        .map(|row| row.split_once(", ").unwrap().1)
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_count_over_no_rows_is_zero() {
    assert_eq!(answers(scalar(total(matching(), "count()"))), "2 1 0 0");
    assert_eq!(answers(scalar(total(matching(), "sum($1)"))), "11 null null null");
    assert_eq!(answers(scalar(emit(project(total(matching(), "count($1)"), ["add($0, 1::i64)"]), &[1]))), "3 1 1 1");
    assert_eq!(answers(scalar(filter(total(matching(), "count()"), "lt($0, 2::i64)"))), "null 1 0 0");
    assert_eq!(answers(exists(total(matching(), "max($1)"))), "true true true true");
    assert_eq!(rows(filter(outer(), call("equal", [scalar(total(matching(), "count()")), expr("0::i64")]))), "3; null");
}

#[test]
fn a_sum_that_starts_at_zero_is_zero_over_no_rows_and_null_where_it_overflows() {
    let nines = "9".repeat(38);
    let wide = filter(table("i32, dec<38,0>", &format!("1, {nines}; 1, 1; 2, 5")), "equal($0, ^0)");
    assert_eq!(answers(scalar(total(wide, "sum0($1) [overflow:SILENT]"))), "null 5 0 0");
}

#[test]
fn any_predicate_can_correlate() {
    assert_eq!(answers(scalar(total(filter(inner(), "lt($0, ^0)"), "count()"))), "0 2 3 0");
    assert_eq!(answers(scalar(total(filter(inner(), "or(equal($0, ^0), is_null(^0))"), "count()"))), "2 1 0 4");
    assert_eq!(answers(scalar(total(total(matching(), "count()"), "sum($0)"))), "2 1 0 0");
    let padded = join("LEFT", table("i32", "1; 2"), matching(), "equal($0, $2)");
    assert_eq!(answers(scalar(total(padded, "count($1)"))), "1 0 0 0");
}

#[test]
fn in_is_null_where_it_cannot_tell() {
    assert_eq!(answers(is_in(emit(inner(), &[0]))), "true true null null");
    assert_eq!(answers(is_in(emit(matching(), &[1]))), "true null false false");
    assert_eq!(answers(is_in(table("i32", ""))), "false false false false");
    assert_eq!(rows(filter(outer(), call("not", [is_in(emit(matching(), &[1]))]))), "3; null");
    assert_eq!(rows(filter(outer(), call("not", [is_in(table("i32", "1"))]))), "2; 3");
}

#[test]
fn exists_is_never_null() {
    assert_eq!(answers(exists(matching())), "true true false false");
    assert_eq!(answers(exists(json!({"fetch": {"input": matching(), "count": 1}}))), "true true false false");
    assert_eq!(rows(filter(outer(), call("not", [exists(matching())]))), "3; null");
}

#[test]
fn all_any_and_unique() {
    let compare = |reduction, rel| json!({"subquery": {"setComparison": {"reductionOp": reduction, "comparisonOp": "COMPARISON_OP_GT", "left": expr("$0"), "right": rel}}});
    assert_eq!(answers(compare("REDUCTION_OP_ALL", table("i32", "1; 2"))), "false false true null");
    assert_eq!(answers(compare("REDUCTION_OP_ALL", table("i32", ""))), "true true true true");
    assert_eq!(answers(compare("REDUCTION_OP_ANY", table("i32?", "1; null"))), "null true true null");
    let unique =
        json!({"subquery": {"setPredicate": {"predicateOp": "PREDICATE_OP_UNIQUE", "tuples": emit(matching(), &[0])}}});
    assert_eq!(answers(unique), "false true true true");
}

#[test]
fn a_second_row_is_an_error_only_where_the_subquery_is_reached() {
    let value = || scalar(emit(project(matching(), ["7::i32"]), &[2]));
    assert!(failure(project(outer(), [value()])).contains("more than one"));
    let branch = json!({"ifThen": {"ifs": [{"if": expr("gt($0, 1::i32)"), "then": value()}], "else": expr("0::i32")}});
    assert_eq!(answers(branch), "0 7 null 0");
    assert_eq!(rows(filter(outer(), call("and", [expr("gt($0, 1::i32)"), call("is_not_null", [value()])]))), "2");
}

#[test]
fn rows_that_no_outer_row_asks_for_cannot_fail() {
    let divisors = filter(table("i32, i32", "1, 5; 9, 0"), "equal($0, ^0)");
    assert_eq!(answers(scalar(total(divisors.clone(), "max(divide(10::i32, $1))"))), "2 null null null");
    assert_eq!(answers(exists(filter(divisors, "gt(divide(10::i32, $1), 1::i32)"))), "true false false false");
    let huge = filter(table("i32, i64", "1, 5; 9, 9223372036854775807; 9, 1"), "equal($0, ^0)");
    assert_eq!(answers(scalar(total(huge, "sum($1)"))), "5 null null null");
}

#[test]
fn a_subquery_may_stand_in_an_outer_joins_condition() {
    let on = call("and", [expr("equal($0, $1)"), exists(filter(inner(), "equal($1, ^1)"))]);
    assert_eq!(rows(join("LEFT", table("i32", "1; 2"), table("i32", "1; 2"), on)), "1, 1; 2, null");
}

#[test]
fn a_lateral_join_refers_to_its_left_row_by_anchor() {
    let left_key =
        json!({"selection": {"directReference": {"structField": {}}, "outerReference": {"relReference": 7}}});
    let right = emit(filter(inner(), call("equal", [expr("$0"), left_key])), &[1]);
    let rel =
        json!({"lateralJoin": {"common": {"relAnchor": 7}, "left": outer(), "right": right, "type": "JOIN_TYPE_LEFT"}});
    assert_eq!(rows(rel), "1, 1; 1, 10; 2, null; 3, null; null, null");
}

#[test]
fn a_limit_of_one_row_holds_for_each_outer_row() {
    let first = |direction| {
        let sorts = json!([{"expr": expr("$1"), "direction": format!("SORT_DIRECTION_{direction}")}]);
        scalar(emit(json!({"fetch": {"input": {"sort": {"input": matching(), "sorts": sorts}}, "count": 1}}), &[1]))
    };
    assert_eq!(answers(first("ASC_NULLS_LAST")), "1 null null null");
    assert_eq!(answers(first("DESC_NULLS_LAST")), "10 null null null");
    assert_eq!(answers(scalar(emit(json!({"fetch": {"input": matching(), "count": 1}}), &[0]))), "1 2 null null");
}

#[test]
fn a_branch_guards_the_value_of_a_subquery_that_is_not_correlated() {
    let quotient = scalar(emit(project(total(table("i32", ""), "count()"), ["divide(1::i64, $0)"]), &[1]));
    let guarded = |test| json!({"ifThen": {"ifs": [{"if": expr(test), "then": quotient}], "else": expr("0::i64")}});
    assert_eq!(answers(guarded("gt($0, 3::i32)")), "0 0 0 0");
    assert!(failure(project(outer(), [guarded("gt($0, 2::i32)")])).starts_with("divide"));
}

#[test]
fn subqueries_that_read_their_outer_input_again_do_not_read_each_other() {
    let below = scalar(total(filter(inner(), "lt($0, ^0)"), "count()"));
    assert_eq!(rows(emit(project(outer(), vec![below; 24]), &[0, 1, 24])), "1, 0, 0; 2, 2, 2; 3, 3, 3; null, 0, 0");
}

#[test]
fn a_lateral_join_is_no_step_out() {
    let lateral = json!({"lateralJoin": {"left": table("i32", "7"), "right": matching(), "type": "JOIN_TYPE_INNER"}});
    assert_eq!(answers(scalar(total(lateral, "count()"))), "2 1 0 0");
}

#[test]
fn a_subquery_may_read_the_answers_of_earlier_ones() {
    let count = |of, condition| scalar(total(filter(inner(), condition), of));
    let outer = table("i32, i32?, i32?", "7, 1, 1; 8, 2, 1; 9, 3, null; 9, 1, 2; 8, null, 2");
    let first = project(outer, [exists(filter(inner(), "equal($0, ^1)")), count("count()", "lte($0, ^2)")]);
    let later = [count("count($1)", "gt($1, ^4)"), count("count()", "or(^3, gt($0, ^2))")];
    assert_eq!(
        rows(project(filter(first, "gt($0, 7::i32)"), later)),
        "8, 2, 1, true, 2, 2, 4; 8, null, 2, false, 3, 2, 0; 9, 1, 2, true, 3, 2, 4; 9, 3, null, false, 0, 3, 0"
    );
}
