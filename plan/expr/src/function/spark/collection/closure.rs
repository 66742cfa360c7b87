//! A lambda's body, evaluated on the items of many rows at once.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, DictionaryArray, new_empty_array, new_null_array};
use farro_kernels::arrow::schema::{DataType, Field};
use farro_kernels::compat::concat::concat;
use farro_kernels::compat::take::take;
use farro_kernels::spark::list::Items;
use farro_kernels::spark::size::row_size_bound;

use super::conformed;
use crate::expr::{Call, Expr, Op, Program, VolatileCache, index_or_push};
use crate::function::context::Bound;
use crate::{Error, Result, array};

/// The most items that a body is evaluated on at once, and the most bytes that their rows' captured values may have.
const MAX_ITEMS: usize = 8192;
const MAX_CAPTURED_BYTES: usize = 64 << 20;

/// A lambda's body as an expression of columns: its parameters, which have these types, and then what it captures.
///
/// It captures the largest parts that use no parameter and cannot fail, so those are computed once for each row.
pub fn close(lambda: &Expr, parameters: &[DataType], captured: &mut Vec<Expr>) -> Bound {
    let (&Op::Lambda(level), [body]) = (lambda.op(), lambda.args()) else {
        unreachable!("a signature has accepted it")
    };
    if body.volatile() {
        return Err("its lambda must be deterministic".into());
    }
    let column = |index, data_type: &DataType| Expr::column(index, &Field::new("", data_type.clone(), true));
    let parameter = |part: &Expr| match *part.op() {
        Op::Parameter { lambda, index } if lambda == level => Some(index),
        _ => None,
    };
    let mut refusal = None;
    let body = body.replace(&mut |part| match parameter(part) {
        Some(index) => {
            let given = parameters.get(index).ok_or_else(|| "its lambda has too many parameters".into());
            let given = given.and_then(|given| conformed(&column(index, given), part.data_type()));
            given.map_err(|reason| refusal = Some(reason)).ok()
        }
        None if part.is_constant() || part.can_fail() || part.any(&|part| parameter(part).is_some()) => None,
        None => Some(column(parameters.len() + index_or_push(captured, part.clone()), part.data_type())),
    });
    refusal.map_or(Ok(body), Err)
}

/// A call whose kernel evaluates this body too.
pub fn with_body(mut call: Call, body: Expr) -> Call {
    call.can_fail |= body.can_fail();
    call.by_row |= body.any(&|part| matches!(part.op(), Op::Call(inner) if inner.by_row));
    call.with(body)
}

/// A body, ready for one batch.
pub struct Closure<'a> {
    body: &'a Expr,
    program: Program,
}

impl<'a> Closure<'a> {
    pub fn new(body: &'a Expr) -> Self {
        Self { body, program: Program::new(std::slice::from_ref(body)) }
    }

    /// Its value on each row of one or more columns.
    pub fn on(&self, columns: Vec<ArrayRef>) -> Result<ArrayRef> {
        let rows = columns[0].len();
        Ok(array::flatten(&self.program.evaluate_once(&array::batch(columns, rows), &VolatileCache::default())?[0])?)
    }

    /// Its value on each item. `parameters` have a value for each item, and `captured` one for each row.
    ///
    /// Errors are those of a loop over the items that leaves a row at its first `decisive` value. The items after that may
    /// get any value.
    pub fn on_items(
        &self,
        items: &Items,
        parameters: &[ArrayRef],
        captured: &[ArrayRef],
        decisive: Option<bool>,
    ) -> Result<ArrayRef> {
        let longest = (MAX_CAPTURED_BYTES / row_size_bound(captured).max(1)).clamp(1, MAX_ITEMS);
        let (mut parts, mut start, mut step) = (Vec::new(), 0, longest);
        while start < items.values().len() {
            let run = start..items.values().len().min(start + step);
            let values = match self.on(columns(items, run.clone(), parameters, captured)?) {
                Err(Error::Evaluation { .. }) if run.len() > 1 => {
                    step = run.len() / 2;
                    continue;
                }
                outcome => outcome?,
            };
            (start, step) = (run.end, longest.min(2 * step));
            let last_row = items.range(items.rows(run.clone()).end - 1);
            let is_decided = decisive.is_some_and(|decisive| {
                let first = last_row.start.saturating_sub(run.start);
                values.as_boolean().slice(first, run.len() - first).iter().any(|value| value == Some(decisive))
            });
            parts.push(values);
            if is_decided && start < last_row.end {
                parts.push(new_null_array(&DataType::Boolean, last_row.end - start));
                start = last_row.end;
            }
        }
        Ok(match &parts[..] {
            [] => new_empty_array(self.body.data_type()),
            [only] => only.clone(),
            _ => concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)))?,
        })
    }
}

/// A body's columns on a run of items.
fn columns(items: &Items, run: Range<usize>, parameters: &[ArrayRef], captured: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
    let mut columns = Vec::from_iter(parameters.iter().map(|parameter| parameter.slice(run.start, run.len())));
    if !captured.is_empty() {
        let (rows, owners) = (items.rows(run.clone()), items.owners(run));
        for values in captured.iter().map(|values| values.slice(rows.start, rows.len())) {
            // A copy of a list for each item would make `i -> list[i]` quadratic.
            columns.push(match values.data_type() {
                DataType::List(_) | DataType::Map(..) => Arc::new(DictionaryArray::try_new(owners.clone(), values)?),
                _ => take(&values, &owners, None)?,
            });
        }
    }
    Ok(columns)
}
