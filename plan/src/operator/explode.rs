//! A row for each item of a list.

use std::sync::Arc;

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::spark::list::{Exploded, Exploder};

use crate::Result;
use crate::batch::{self, RowSizes};
use crate::exec::{BoxOperator, from_iter, sequence};

/// Repeats each row for the items in its last column, which gives way to an item's position and the item.
pub(crate) fn explode(mut input: BoxOperator, is_outer: bool) -> BoxOperator {
    sequence(move || {
        let Some(batch) = input.next()? else { return Ok(None) };
        let (lists, carried) = batch.columns().split_last().expect("the translator has seen the list");
        let mut exploder = Exploder::new(lists.as_list().clone(), is_outer);
        let (sizes, carried) = (RowSizes::new(carried), batch::new(carried.to_vec(), batch.num_rows()));
        Ok(Some(sequence(move || {
            let Some(exploded) = exploder.take(batch::MAX_ROWS)? else { return Ok(None) };
            // The carried columns are cut before they are repeated, since the copies of one wide row can be huge.
            let (carried, mut cuts) = (carried.clone(), sizes.cuts_of(&exploded.rows).into_iter());
            Ok(Some(sequence(move || {
                let joined = cuts.next().map(|cut| joined(&carried, &exploded, cut)).transpose()?;
                Ok(joined.map(|joined| from_iter(batch::slices(joined).map(Ok))))
            })))
        })))
    })
}

fn joined(carried: &RecordBatch, exploded: &Exploded, cut: std::ops::Range<usize>) -> Result<RecordBatch> {
    let mut columns = batch::take_rows(carried, exploded.rows[cut.clone()].to_vec())?.columns().to_vec();
    columns.push(Arc::new(exploded.positions.slice(cut.start, cut.len())));
    columns.push(exploded.items.slice(cut.start, cut.len()));
    Ok(batch::new(columns, cut.len()))
}
