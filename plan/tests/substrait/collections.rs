//! Explosions and lambdas.

use crate::notation::data_type;
use crate::*;

fn explode(input: Value, name: &str) -> Value {
    json!({"extensionSingle": {"input": input, "detail": {"@type": format!("type.googleapis.com/farro.{name}")}}})
}

/// A number, a word, and a list of as many items as the number says.
fn lists() -> Value {
    let rows = table("i32?, str", "2, 'a'; 0, 'b'; null, 'c'; 1, 'd'");
    project(rows, ["array_repeat($1, $0)"])
}

fn load_spark(rel: Value) -> Result<Plan> {
    Plan::load(plan(json!({"rel": rel}), "extension:io.farro:functions_spark").to_string().as_bytes())
}

fn rows_in_order(rel: Value) -> String {
    run(&load_spark(rel).unwrap(), &Tables::new()).unwrap().join("; ")
}

fn refusal(rel: Value) -> String {
    load_spark(rel).unwrap_err().to_string()
}

fn lambda(types: &[&str], body: Value) -> Value {
    json!({"lambda": {"parameters": {"types": Vec::from_iter(types.iter().map(|of| data_type(of)))}, "body": body}})
}

fn parameter(steps_out: u32, field: u32) -> Value {
    let reference = json!({"structField": {"field": field}});
    json!({"selection": {"directReference": reference, "lambdaParameterReference": {"stepsOut": steps_out}}})
}

#[test]
fn an_explosion_yields_each_item_with_its_position() {
    assert_eq!(rows_in_order(explode(lists(), "Explode")), "2, a, 0, a; 2, a, 1, a; 1, d, 0, d");
    assert_eq!(rows_in_order(emit(explode(lists(), "ExplodeOuter"), &[2, 1])), "0, a; 1, a; null, b; null, c; 0, d");
    assert_eq!(rows_in_order(emit(filter(explode(lists(), "Explode"), "gt($2, 0::i32)"), &[3])), "a");
    assert!(refusal(explode(table("i32", "1"), "Explode")).contains("an explosion of i32, which is not a list"));
    assert!(refusal(explode(lists(), "Implode")).contains("relation extension_single"));
}

#[test]
fn a_lambda_sees_the_row_and_the_parameters_of_those_around_it() {
    let sum = call("add", [call("multiply", [parameter(1, 0), expr("$0")]), parameter(0, 1)]);
    let inner = call("transform", [expr("$2"), lambda(&["str", "i32"], sum)]);
    let outer = call("transform", [expr("sequence(1::i32, 2::i32)"), lambda(&["i32"], inner)]);
    assert_eq!(
        rows_in_order(emit(project(lists(), [outer]), &[3])),
        "[[2, 3], [4, 5]]; [[], []]; [null, null]; [[1], [2]]"
    );
}

#[test]
fn a_lambda_is_refused_where_it_does_not_fit() {
    let refused = |value: Value| refusal(project(lists(), [value]));
    let transform = |function| call("transform", [expr("$2"), function]);
    assert!(refused(lambda(&["i32"], parameter(0, 0))).contains("a lambda that is not written out"));
    assert!(refused(call("negate", [lambda(&["i32"], parameter(0, 0))])).contains("function negate"));
    assert!(refused(transform(expr("$0"))).contains("it takes (list: list, function: lambda)"));
    assert!(refused(transform(lambda(&["str"], parameter(1, 0)))).contains("a parameter of no enclosing lambda"));
    assert!(refused(transform(lambda(&["i32"], parameter(0, 0)))).contains("it needs i32 in place of string"));
    assert!(refused(transform(lambda(&["str", "i32", "i32"], parameter(0, 2)))).contains("too many parameters"));
}
