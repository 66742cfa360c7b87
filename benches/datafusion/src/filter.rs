//! A filter on `compat`: its comparisons of columns and literals, the `and` and `or` of those, and the selection.

use std::sync::Arc;

use datafusion::arrow::array::{AsArray, BooleanArray, Datum, RecordBatch, Scalar};
use datafusion::common::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::Operator;
use datafusion::physical_plan::expressions::{BinaryExpr, Column, Literal};
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};
use farro_kernels::compat as compute;
use futures::{StreamExt, TryStreamExt, future};

pub fn execute(filter: &FilterExec, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
    let (predicate, projection) = (filter.predicate().clone(), filter.projection().clone());
    let mut left = filter.fetch().unwrap_or(usize::MAX);
    let batches = filter.input().execute(partition, context)?.map(move |batch| {
        let batch = batch?;
        let mask = match with_compat(&predicate, &batch)? {
            Some(mask) => mask,
            None => predicate.evaluate(&batch)?.into_array(batch.num_rows())?.as_boolean().clone(),
        };
        let batch = projection.as_ref().map_or_else(|| Ok(batch.clone()), |columns| batch.project(columns))?;
        let kept = compute::filter_record_batch(&batch, &mask)?;
        let rows = kept.num_rows().min(left);
        left -= rows;
        Ok(kept.slice(0, rows))
    });
    Ok(Box::pin(RecordBatchStreamAdapter::new(
        filter.schema(),
        batches.try_filter(|batch| future::ready(batch.num_rows() > 0)),
    )))
}

/// `None` for any other predicate. DataFusion has rules of its own for floats and nested values.
fn with_compat(predicate: &Arc<dyn PhysicalExpr>, batch: &RecordBatch) -> Result<Option<BooleanArray>> {
    let Some(binary) = predicate.downcast_ref::<BinaryExpr>() else { return Ok(None) };
    let compare = match binary.op() {
        operator @ (Operator::And | Operator::Or) => {
            let Some(left) = with_compat(binary.left(), batch)? else { return Ok(None) };
            let Some(right) = with_compat(binary.right(), batch)? else { return Ok(None) };
            let combine = if *operator == Operator::And { compute::and_kleene } else { compute::or_kleene };
            return Ok(Some(combine(&left, &right)?));
        }
        Operator::Eq => compute::kernels::cmp::eq,
        Operator::NotEq => compute::kernels::cmp::neq,
        Operator::Lt => compute::kernels::cmp::lt,
        Operator::LtEq => compute::kernels::cmp::lt_eq,
        Operator::Gt => compute::kernels::cmp::gt,
        Operator::GtEq => compute::kernels::cmp::gt_eq,
        _ => return Ok(None),
    };
    let column =
        |side: &Arc<dyn PhysicalExpr>| side.downcast_ref::<Column>().map(|column| batch.column(column.index()));
    let left = column(binary.left()).filter(|left| !left.data_type().is_floating() && !left.data_type().is_nested());
    let right: Box<dyn Datum> = match (column(binary.right()), binary.right().downcast_ref::<Literal>()) {
        (Some(right), _) => Box::new(right.clone()),
        (_, Some(literal)) => Box::new(Scalar::new(literal.value().to_array()?)),
        _ => return Ok(None),
    };
    Ok(left.map(|left| compare(left, &*right)).transpose()?)
}
