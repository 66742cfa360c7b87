//! Casts between timestamps and dates.

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType::{self, *};
use bytemuck::Pod;

use crate::Result;
use crate::compat::NEWEST;
use crate::compat::zone::{clock, per_second};
use crate::datum::{fill_any, values};
use crate::formula::{Call, Mode, Operand};
use crate::slice::arithmetic::time::{Elapsed, ToDate};
use crate::slice::arithmetic::{ByConstant, MULTIPLY, Part, ring};

pub(super) fn cast(array: &dyn Array, to: &DataType, mode: Mode) -> Result<Option<ArrayRef>> {
    Ok(Some(match (array.data_type(), to) {
        // Giving a zone to a timestamp without one moves it.
        (Timestamp(old, old_zone), Timestamp(new, new_zone))
            if old != new && (old_zone.is_some() || new_zone.is_none()) =>
        {
            let (old, new) = (per_second(*old), per_second(*new));
            match if NEWEST { ByConstant::floor(old / new) } else { ByConstant::new(Part::Quotient, old / new) } {
                Some(formula) => run(array, (), to, mode, |call| call.run(formula))?,
                None => run(array, new / old, to, mode, ring::<i64, MULTIPLY>)?,
            }
        }
        // A timestamp that is out of the formula's range is left to arrow-rs.
        (Timestamp(unit, zone), Date32) if let Some(clock) = clock(*unit, zone.as_deref()) => {
            run(array, (), to, Mode::Ansi, |call| call.run(ToDate(clock)))?
        }
        (Date32, Timestamp(unit, None)) => {
            run(array, 0, to, Mode::Ansi, |call| call.run(Elapsed(86_400 * per_second(*unit))))?
        }
        _ => return Ok(None),
    }))
}

fn run<L: Pod, R: Pod, O: Pod>(
    array: &dyn Array,
    right: R,
    to: &DataType,
    mode: Mode,
    kernel: impl FnOnce(Call<L, R, O>) -> Result<usize>,
) -> Result<ArrayRef> {
    let (left, right) = (Operand::Array(values(array)?), Operand::Scalar(right));
    fill_any(to, array.len(), array.nulls().cloned(), mode, |out, checks| kernel(Call { left, right, out, checks }))
}
