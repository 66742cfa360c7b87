//! Has the JVM evaluate the expressions that have no native form.

use std::fmt;

use farro_kernels::compat::concat::concat;
use farro_plan::arrow::array::{ArrayRef, RecordBatch};
use farro_plan::{BoxError, Jvm};

use crate::handles;
use crate::host::Host;

/// An expression threw. The JVM has kept the exception, since a later attempt on fewer rows may make it moot.
#[derive(Debug, thiserror::Error)]
#[error("Spark's expression failed")]
pub struct Thrown;

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the JVM")
    }
}

impl Jvm for Host {
    fn evaluate(&self, expression: i64, operands: RecordBatch) -> Result<ArrayRef, BoxError> {
        let mut parts = Vec::new();
        for mut rest in farro_plan::split_batch(operands) {
            while rest.num_rows() > 0 {
                let lent = handles::insert(rest.clone());
                let results = self.call_with("evaluate", expression, lent);
                handles::take::<RecordBatch>(lent)?;
                let results = handles::take::<RecordBatch>(Some(results?).filter(|&batch| batch != 0).ok_or(Thrown)?)?;
                rest = rest.slice(results.num_rows(), rest.num_rows() - results.num_rows());
                parts.push(results.column(0).clone());
            }
        }
        Ok(concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)))?)
    }
}
