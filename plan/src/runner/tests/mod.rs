//! Runs typed plans, and compares each result with that of a plain loop over rows.

mod aggregate;
mod aggregate_trait;
#[path = "../../../tests/substrait/operators/data.rs"]
mod data;
mod join;
mod logs;
mod parquet;
mod parquet_faults;
mod parquet_membership;
mod parquet_nested;
mod parquet_remote;
mod parquet_splits;
mod parquet_statistics;
mod rowwise;
mod tables;
mod top_n;
mod window;
mod write;

use std::sync::Arc;

use farro_expr::Expr;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::{DataType, Field, Schema, SchemaRef};
use rand::Rng;
use rand::rngs::StdRng;

use self::data::*;
use crate::rel::{Node, Rel, Scan, Source};
use crate::{Metrics, Result, Runner, Tables, batch};

/// A scan of every column of a table that is stored in this schema.
fn scan_of(name: &str, stored: &Schema) -> Scan {
    let logical = |stored| farro_expr::types::logical_type(&stored);
    let fields = stored.fields().iter().map(|field| farro_expr::types::retyped(field, &logical));
    let base: SchemaRef = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
    Scan {
        hint: None,
        source: Source::Table(vec![name.into()]),
        projection: (0..base.fields().len()).collect(),
        base,
        filter: None,
    }
}

/// Binds `rows` as a table of several batches, and returns a scan of it.
fn bind(tables: &mut Tables, name: &str, rows: &[Row], forms: &[Form]) -> Rel {
    let schema = to_batch(&[], forms).schema();
    let batches = rows.chunks((rows.len() / 5).clamp(1, 1000)).map(|rows| to_batch(rows, forms)).collect();
    *tables = tables.clone().with_batches(name, schema.clone(), batches);
    Node::Scan(scan_of(name, &schema)).into()
}

fn column(rel: &Rel, index: usize) -> Expr {
    Expr::column(index, rel.schema().field(index))
}

fn run(runner: &Runner, rel: &Rel, tables: &Tables) -> Result<(RecordBatch, Metrics)> {
    let query = runner.start(rel, false, rel.schema().clone(), tables)?;
    let monitor = query.monitor();
    Ok((batch::concat(rel.schema(), &query.collect::<Result<Vec<_>>>()?)?, monitor.metrics()))
}
