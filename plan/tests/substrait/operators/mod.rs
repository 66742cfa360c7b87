//! Runs operators on many rows, with and without threads and a limit on memory.

mod data;
mod lifecycle;
mod sort;

use std::sync::Arc;

use farro_kernels::arrow::array::*;
use farro_kernels::arrow::schema::SortOptions;
use farro_kernels::arrow::select::concat::concat_batches;
use serde_json::{Value, json};

use self::data::*;
use crate::notation::{data_type, expr};
use crate::{Metrics, Result, Runner, Tables, load};

/// A read of a table that [`to_batch`] stores in these forms.
fn read(name: &str, forms: &[Form]) -> Value {
    let (mut names, mut types) = (Vec::new(), Vec::new());
    for (at, form) in forms.iter().enumerate() {
        names.push(format!("c{at}"));
        names.extend(matches!(form, Form::Nested).then(|| "inner".to_owned()));
        types.push(data_type(match form {
            Form::Int | Form::Sparse => "i64?",
            Form::Short => "i16?",
            Form::Float => "fp64?",
            Form::Decimal => "dec?<30, 2>",
            Form::Text | Form::Dictionary => "str?",
            Form::Nested => "struct?<str?>",
        }));
    }
    json!({"read": {"namedTable": {"names": [name]}, "baseSchema": {"names": names, "struct": {"types": types}}}})
}

/// A read of `rows`, and the table of several batches that holds them.
fn bind(rows: &[Row], forms: &[Form]) -> (Value, Tables) {
    let batches = rows.chunks((rows.len() / 5).clamp(1, 1000)).map(|rows| to_batch(rows, forms)).collect();
    (read("t", forms), Tables::new().with_batches("t", to_batch(&[], forms).schema(), batches))
}

/// The keys of a sort by the first columns.
fn sort_keys(options: &[SortOptions]) -> Vec<Value> {
    let key = |(at, options): (usize, &SortOptions)| {
        let direction = format!("SORT_DIRECTION_{}", options.to_string().replace(' ', "_"));
        json!({"expr": expr(&format!("${at}")), "direction": direction})
    };
    options.iter().enumerate().map(key).collect()
}

fn sort(input: Value, options: &[SortOptions]) -> Value {
    json!({"sort": {"input": input, "sorts": sort_keys(options)}})
}

fn sorted(input: Value) -> Value {
    sort(input, &[SortOptions::default()])
}

fn start(runner: &Runner, rel: &Value, tables: &Tables) -> Result<farro_plan::Query> {
    runner.run(&load(rel.clone())?, tables)
}

fn run(runner: &Runner, rel: &Value, tables: &Tables) -> Result<(RecordBatch, Metrics)> {
    let query = start(runner, rel, tables)?;
    let (schema, monitor) = (query.schema(), query.monitor());
    Ok((concat_batches(&schema, &query.collect::<Result<Vec<_>>>()?)?, monitor.metrics()))
}
