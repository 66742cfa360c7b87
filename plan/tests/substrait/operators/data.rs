//! Rows and runners for the tests of operators.
//!
//! A test's rows are optional integers. A [`Form`] stores them in a real type, so one loop checks every type's path.

use std::sync::Arc;

use farro_kernels::arrow::array::*;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::cast::display::{ArrayFormatter, FormatOptions};
use farro_kernels::arrow::schema::{DataType, Field};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use crate::{Metrics, Runner};

pub type Row = Vec<Option<i64>>;

/// A way to store small integers that keeps their order.
#[derive(Clone, Copy, Debug)]
pub enum Form {
    Int,
    Short,
    /// Too far apart for any direct index.
    Sparse,
    Float,
    Decimal,
    /// Short for negative values, and too long for a view for the others.
    Text,
    Dictionary,
    Nested,
}

pub const FORMS: [Form; 8] =
    [Form::Int, Form::Short, Form::Sparse, Form::Float, Form::Decimal, Form::Text, Form::Dictionary, Form::Nested];

impl Form {
    pub fn array(self, values: impl Iterator<Item = Option<i64>>) -> ArrayRef {
        self.store(values.collect())
    }

    pub fn store(self, values: Vec<Option<i64>>) -> ArrayRef {
        let values = values.into_iter();
        let text = |value: i64| format!("{:06}{}", value + 100_000, if value < 0 { "" } else { " and then some é" });
        match self {
            Self::Int => Arc::new(values.collect::<Int64Array>()),
            Self::Short => cast(&Self::Int.array(values), &DataType::Int16).unwrap(),
            Self::Sparse => Self::Int.array(values.map(|value| Some(value? << 47))),
            Self::Float => Arc::new(values.map(|value| Some(value? as f64 / 4.0)).collect::<Float64Array>()),
            Self::Decimal => {
                let wide: Decimal128Array = values.map(|value| Some(i128::from(value?) << 70)).collect();
                Arc::new(wide.with_precision_and_scale(30, 2).unwrap())
            }
            Self::Text => Arc::new(values.map(|value| value.map(text)).collect::<StringViewArray>()),
            Self::Dictionary => {
                let plain = cast(&Self::Text.array(values), &DataType::Utf8).unwrap();
                cast(&plain, &DataType::Dictionary(Box::new(DataType::Int32), Box::new(DataType::Utf8))).unwrap()
            }
            Self::Nested => {
                let inner = Self::Text.array(values);
                let (field, nulls) = (Field::new("inner", DataType::Utf8View, true), inner.nulls().cloned());
                Arc::new(StructArray::new(vec![field].into(), vec![inner], nulls))
            }
        }
    }
}

pub fn seeded(seed: u64) -> StdRng {
    StdRng::seed_from_u64(seed)
}

/// Each column has values around zero, as many different ones as `spans` says, and one null in ten.
pub fn random_rows(random: &mut StdRng, count: usize, spans: &[i64]) -> Vec<Row> {
    let mut value = |&span: &i64| random.random_bool(0.9).then(|| random.random_range(0..span) - span / 2);
    (0..count).map(|_| spans.iter().map(&mut value).collect()).collect()
}

pub fn to_batch(rows: &[Row], forms: &[Form]) -> RecordBatch {
    let columns =
        forms.iter().enumerate().map(|(at, form)| (format!("c{at}"), form.array(rows.iter().map(|row| row[at])), true));
    RecordBatch::try_from_iter_with_nullable(columns).unwrap()
}

pub fn lines(batch: &RecordBatch) -> Vec<String> {
    let options = FormatOptions::new().with_null("null");
    let columns: Vec<_> =
        batch.columns().iter().map(|column| ArrayFormatter::try_new(column, &options).unwrap()).collect();
    let line = |row| columns.iter().map(|column| column.value(row).to_string()).collect::<Vec<_>>().join("|");
    (0..batch.num_rows()).map(line).collect()
}

pub fn sorted_lines(batch: &RecordBatch) -> Vec<String> {
    let mut lines = lines(batch);
    lines.sort();
    lines
}

/// The sum of a metric over an operator and all below it.
pub fn total(metrics: &Metrics, metric: &impl Fn(&Metrics) -> u64) -> u64 {
    metric(metrics) + metrics.inputs.iter().map(|input| total(input, metric)).sum::<u64>()
}

pub fn spills(metrics: &Metrics) -> u64 {
    total(metrics, &|operator| operator.spills)
}

#[allow(dead_code, reason = "only the tests inside the crate read counters")]
pub fn counter(metrics: &Metrics, name: &str) -> u64 {
    total(metrics, &|operator| operator.counter(name))
}

/// One thread with no exchange, and several with one.
pub fn runners() -> [Runner; 2] {
    [Runner::new().with_threads(1), Runner::new().with_threads(3).with_partitions(7)]
}

pub fn tight(runner: &Runner) -> Runner {
    runner.clone().with_memory_limit(48 << 10)
}
