//! The operators that look at one batch at a time.

use std::sync::Arc;

use farro_expr::{Predicate, Program, VolatileCache};
use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int64Type;
use farro_kernels::compat::interleave::interleave;
use farro_kernels::slice::take::repeat_indices;

use crate::exec::{BoxOperator, from_iter, sequence};
use crate::{Error, Result, batch};

pub(crate) fn filter(input: BoxOperator, predicate: Arc<Predicate>) -> BoxOperator {
    let input = with_room_for(predicate.constant_bytes(), input);
    in_row_order(input, move |batch, volatiles| batch::filter(batch, predicate.evaluate_once(batch, volatiles)?))
}

pub(crate) fn project(input: BoxOperator, program: Arc<Program>) -> BoxOperator {
    let (input, may_grow) = (with_room_for(program.constant_bytes(), input), program.may_grow());
    let output = in_row_order(input, move |batch, volatiles| {
        Ok(batch::new(program.evaluate_once(batch, volatiles)?, batch.num_rows()))
    });
    if may_grow { capped(output) } else { output }
}

/// Batches whose rows can each take `bytes` more.
fn with_room_for(bytes: usize, input: BoxOperator) -> BoxOperator {
    if bytes * batch::MAX_ROWS > batch::MAX_BYTES { in_steps((batch::MAX_BYTES / bytes).max(1), input) } else { input }
}

fn in_steps(step: usize, mut input: BoxOperator) -> BoxOperator {
    sequence(move || {
        Ok(input.next()?.map(|batch| {
            let rows = batch.num_rows();
            from_iter((0..rows).step_by(step).map(move |start| Ok(batch.slice(start, step.min(rows - start)))))
        }))
    })
}

fn capped(mut input: BoxOperator) -> BoxOperator {
    sequence(move || Ok(input.next()?.map(|batch| from_iter(batch::slices(batch).map(Ok)))))
}

/// Changes each batch. One that fails is halved until the first failing row stands alone, so that errors are those of
/// a row-at-a-time engine: that row's, and none at all if the reader stops before it.
pub(super) fn in_row_order(
    mut input: BoxOperator,
    change: impl Fn(&RecordBatch, &VolatileCache) -> Result<RecordBatch> + Send + 'static,
) -> BoxOperator {
    let (mut pending, volatiles) = (Vec::new(), VolatileCache::default());
    Box::new(move || {
        loop {
            let Some(batch) = pending.pop().map_or_else(|| input.next(), |half| Ok(Some(half)))? else {
                return Ok(None);
            };
            match (change(&batch, &volatiles), batch.num_rows()) {
                (Err(Error::Evaluation { .. }), rows @ 2..) if volatiles.rewind() => {
                    pending.extend([batch.slice(rows / 2, rows - rows / 2), batch.slice(0, rows / 2)]);
                }
                (result, _) => {
                    volatiles.commit();
                    return result.map(Some);
                }
            }
        }
    })
}

/// Each batch under every projection, one after another.
pub(crate) fn expand(mut input: BoxOperator, projections: Arc<[Arc<Program>]>) -> BoxOperator {
    let (mut current, mut done) = (None, projections.len());
    sequence(move || {
        if done == projections.len() {
            (current, done) = (input.next()?, 0);
        }
        let Some(batch) = &current else { return Ok(None) };
        done += 1;
        Ok(Some(project(from_iter(std::iter::once(Ok(batch.clone()))), projections[done - 1].clone())))
    })
}

/// Each row under every projection, one after another.
pub(crate) fn expand_in_order(input: BoxOperator, projections: Arc<[Arc<Program>]>) -> BoxOperator {
    let copies = projections.len();
    let slices = in_steps((batch::MAX_ROWS / copies).max(1), input);
    capped(in_row_order(slices, move |batch, volatiles| {
        let projected =
            projections.iter().map(|program| program.evaluate_once(batch, volatiles)).collect::<Result<Vec<_>, _>>()?;
        let order: Vec<_> = (0..batch.num_rows()).flat_map(|row| (0..copies).map(move |copy| (copy, row))).collect();
        let column = |index: usize| {
            let copies =
                projected.iter().map(|columns| batch::flatten(&columns[index])).collect::<Result<Vec<_>, _>>()?;
            Ok(interleave(&copies.iter().map(AsRef::as_ref).collect::<Vec<_>>(), &order)?)
        };
        Ok(batch::new((0..projected[0].len()).map(column).collect::<Result<_>>()?, order.len()))
    }))
}

/// Each row as many times as `count` says.
pub(crate) fn repeat(mut input: BoxOperator, count: Arc<Program>) -> BoxOperator {
    sequence(move || {
        let Some(batch) = input.next()? else { return Ok(None) };
        let (_, counts, nulls) = count.evaluate(&batch)?[0].as_primitive::<Int64Type>().clone().into_parts();
        let (mut counts, sizes) = (counts.to_vec(), batch::RowSizes::new(batch.columns()));
        Ok(Some(sequence(move || {
            let mut rows = vec![0; batch::MAX_ROWS];
            let len = repeat_indices(&mut counts, nulls.as_ref().map(Into::into), &mut rows)?;
            let (batch, cuts) = (batch.clone(), sizes.cuts_of(&rows[..len]).into_iter());
            Ok((len > 0).then(|| from_iter(cuts.map(move |cut| batch::take_rows(&batch, rows[cut].to_vec())))))
        })))
    })
}

/// Skips `offset` rows and yields `limit`, then stops pulling.
pub(crate) fn fetch(mut input: BoxOperator, mut offset: usize, mut limit: usize) -> BoxOperator {
    Box::new(move || {
        let Some(batch) = (if limit > 0 { input.next()? } else { None }) else { return Ok(None) };
        let skipped = offset.min(batch.num_rows());
        let kept = limit.min(batch.num_rows() - skipped);
        (offset, limit) = (offset - skipped, limit - kept);
        Ok(Some(batch.slice(skipped, kept)))
    })
}
