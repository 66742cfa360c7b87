//! `count`.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, Int64Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::cmp::lt_eq;
use farro_kernels::compat::nullif::nullif;
use farro_kernels::slice::aggregate::grouped;
use farro_kernels::slice::window::frame_lengths;
use farro_kernels::spark::Mode;
use farro_kernels::spark::cast::cast;

use super::sum::{ExactSums, Narrowing};
use crate::aggregate::{Accumulator, BindContext, Column, Definition, Implementation, Rows, Sliding, slide};
use crate::function::Overflow;
use crate::signature::{Declaration, Signature, Type};
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let declaration = Declaration::standard(&["count", "count_star"], "The number of rows in which no `x` is null.")
        .signature(Signature::new([("x", Type::Any)], Type::Int64).optional(1).variadic())
        .option::<Overflow>()
        .nulls(Nulls::Never);
    vec![Definition { declaration, bind }]
}

fn bind(call: &BindContext) -> Option<Implementation> {
    let result = count_type(call);
    if call.phase.takes_rows() {
        return Some(
            Implementation::new(Counts::default(), result.clone()).finish(move |state| widen(&state[0], &result)),
        );
    }
    // A plan's intermediate counts can be any numbers, so their sum may overflow.
    let narrowing = Narrowing::new(call, DataType::Int64);
    (call.args == [DataType::Int64]).then(|| {
        Implementation::new(ExactSums::default(), result.clone())
            .finish(move |state| widen(&narrowing.sums(state)?, &result))
            .intermediate_value()
    })
}

/// One standard extension has counts that are decimals.
pub(super) fn count_type(call: &BindContext) -> DataType {
    let decimal = call.declared.filter(|&of| call.phase.yields_result() && *of == DataType::Decimal128(38, 0));
    decimal.cloned().unwrap_or(DataType::Int64)
}

/// Counts in the type that [`count_type`] gave.
pub(super) fn widen(counts: &ArrayRef, result: &DataType) -> Result<ArrayRef> {
    Ok(cast(counts, result, Mode::Ansi)?)
}

/// The values, but null where the count of their rows is not positive.
pub(in crate::aggregate) fn null_where_zero(values: &ArrayRef, counts: &ArrayRef) -> Result<ArrayRef> {
    Ok(nullif(values, &lt_eq(counts, &Int64Array::new_scalar(0))?)?)
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::aggregate) struct Counts(Vec<i64>);

impl Accumulator for Counts {
    fn name(&self) -> &'static str {
        "count"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::Int64]
    }

    fn resize(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        match &mut self.0[..] {
            [only] => *only += (rows.ids.len() - rows.nulls.as_ref().map_or(0, |nulls| nulls.null_count())) as i64,
            counts => grouped::count(rows.groups(), counts)?,
        }
        Ok(())
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        let counts: &[i64] = &rows.values(0);
        Ok(grouped::fold(rows.groups(), &mut self.0, |count, row| *count += counts[row])?)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(column(self.0[groups].to_vec()))
    }

    fn bytes(&self) -> usize {
        self.0.capacity() * size_of::<i64>()
    }

    fn reads_values(&self) -> bool {
        false
    }

    fn sliding(&self, arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        Ok(Some(Sliding::Values(match arguments.first().map(Column::valid_rows) {
            Some(mut valid) => {
                let mut counts = slide(0, move |row| Ok(valid(row)?.map(|_| 1)), |earlier, later| Ok(earlier + later));
                Box::new(move |frames| counts(frames).map(column))
            }
            None => Box::new(|frames| {
                let mut counts = vec![0; frames.len()];
                frame_lengths(frames, &mut counts)?;
                Ok(column(counts))
            }),
        })))
    }
}

fn column(counts: Vec<i64>) -> Vec<ArrayRef> {
    vec![Arc::new(Int64Array::from(counts))]
}
