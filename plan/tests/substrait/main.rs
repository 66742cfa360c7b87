//! Substrait plans, from their bytes to their rows or their refusals.

mod collections;
mod datafusion;
mod decoding;
mod evaluation;
mod hosts;
mod limits;
mod notation;
mod operators;
mod refusals;
mod relations;
mod rewrites;
mod subqueries;
mod windows;

use farro_kernels::arrow::cast::display::{ArrayFormatter, FormatOptions};
use farro_plan::{Error, Functions, Metrics, Plan, Result, Runner, Tables};
use serde_json::{Value, json};

use self::notation::{expr, function, plan, schema, split, values};

/// A virtual table, from its types and from rows with `;` between them.
fn table(types: &str, rows: &str) -> Value {
    values(&split(types, ","), &split(rows, ";").into_iter().map(|row| split(row, ",")).collect::<Vec<_>>())
}

fn named(name: &str, types: &str) -> Value {
    json!({"read": {"namedTable": {"names": [name]}, "baseSchema": schema(&split(types, ","))}})
}

/// An expression in the notation, or one that is JSON already.
fn expression(given: impl Into<Value>) -> Value {
    let given = given.into();
    given.as_str().map_or(given.clone(), expr)
}

/// A call whose arguments may be JSON.
fn call(name: &str, arguments: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    let arguments: Vec<_> = arguments.into_iter().map(|argument| json!({"value": expression(argument)})).collect();
    json!({"scalarFunction": {"functionReference": name, "arguments": arguments}})
}

fn filter(input: Value, condition: impl Into<Value>) -> Value {
    json!({"filter": {"input": input, "condition": expression(condition)}})
}

/// The input's columns, and then these.
fn project(input: Value, expressions: impl IntoIterator<Item = impl Into<Value>>) -> Value {
    json!({"project": {"input": input, "expressions": expressions.into_iter().map(expression).collect::<Vec<_>>()}})
}

fn emit(mut rel: Value, columns: &[usize]) -> Value {
    rel.as_object_mut().unwrap().values_mut().next().unwrap()["common"] = json!({"emit": {"outputMapping": columns}});
    rel
}

fn cross(left: Value, right: Value) -> Value {
    json!({"cross": {"left": left, "right": right}})
}

fn join(kind: &str, left: Value, right: Value, on: impl Into<Value>) -> Value {
    json!({"join": {"left": left, "right": right, "expression": expression(on), "type": format!("JOIN_TYPE_{kind}")}})
}

/// An aggregate without keys.
fn total(input: Value, measure: &str) -> Value {
    json!({"aggregate": {"input": input, "measures": [{"measure": function(measure)}]}})
}

fn document(rel: Value) -> Value {
    plan(json!({"rel": rel}), "extension:io.substrait:functions")
}

fn load(rel: Value) -> Result<Plan> {
    load_with(rel, &Functions::default())
}

fn load_with(rel: Value, functions: &Functions) -> Result<Plan> {
    Plan::load_with(document(rel).to_string().as_bytes(), functions)
}

/// The rows in their own order, with `,` between values.
fn run(plan: &Plan, tables: &Tables) -> Result<Vec<String>> {
    let (options, mut rows) = (FormatOptions::new().with_null("null"), Vec::new());
    for batch in Runner::new().with_threads(1).run(plan, tables)? {
        let batch = batch?;
        let columns: Vec<_> =
            batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options).unwrap()).collect();
        let row = |row| columns.iter().map(|column| column.value(row).to_string()).collect::<Vec<_>>().join(", ");
        rows.extend((0..batch.num_rows()).map(row));
    }
    Ok(rows)
}

/// The result's rows, sorted as text, with `;` between them.
fn rows(rel: Value) -> String {
    let mut rows = run(&load(rel).unwrap(), &Tables::new()).unwrap();
    rows.sort();
    rows.join("; ")
}

fn failure(rel: Value) -> String {
    run(&load(rel).unwrap(), &Tables::new()).unwrap_err().to_string()
}

/// Each refusal of a plan, as its cause and place.
fn refusals(plan: &[u8]) -> Vec<String> {
    match Plan::load(plan) {
        Err(Error::Unsupported(refusals)) => refusals.iter().map(ToString::to_string).collect(),
        other => panic!("not refused: {other:?}"),
    }
}
