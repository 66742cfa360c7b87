//! Results that are a value in some rows and an error in others.

use std::sync::Arc;

use farro_kernels::Error;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Float32Type, Float64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray, Datum, Scalar, UInt32Array};
use farro_kernels::arrow::select::nullif::nullif;
use farro_kernels::arrow::select::take::take;

use super::{Checked, same};

/// The rows that a kernel takes in one step.
const BLOCK: usize = 64;

/// An unoptimized build tries only some of the rows in a block of their own.
const STRIDE: usize = if cfg!(debug_assertions) { 37 } else { 1 };

/// What Spark gives for a kernel's operands.
pub struct Outcome<'a> {
    pub name: &'a str,
    pub operands: &'a [&'a ArrayRef],
    pub values: &'a ArrayRef,
    /// The condition that each row raises, if any row does.
    pub errors: Option<&'a ArrayRef>,
}

pub type Kernel<'a> = &'a dyn Fn(&[&dyn Datum]) -> Result<ArrayRef, Error>;

impl Outcome<'_> {
    pub fn check(&self, kernel: Kernel) -> Checked {
        let rows = self.values.len();
        let raising: BooleanArray = (0..rows).map(|row| Some(self.condition(row).is_some())).collect();
        // The rows that raise keep their values under the nulls.
        let mut harmless: Vec<ArrayRef> = self.operands.iter().copied().cloned().collect();
        harmless[0] = nullif(&harmless[0], &raising)?;
        same(self.name, &one_nan(&call(kernel, &harmless)?), &one_nan(self.values))?;

        let mut start = 0;
        for row in raising.values().set_indices() {
            start = start.max(row.saturating_sub(BLOCK));
            let len = (rows - start).min(2 * BLOCK);
            let slices: Vec<_> = self.operands.iter().map(|operand| operand.slice(start, len)).collect();
            self.raises(call(kernel, &slices), row, row - start)?;
            start = row + 1;
        }
        (0..rows).step_by(STRIDE).try_for_each(|row| self.check_alone(kernel, row))
    }

    /// One extreme value can send its whole block to the scalar twin, so this fills a block with a single row. Each
    /// operand takes a turn as the array, and the others are scalars.
    fn check_alone(&self, kernel: Kernel, row: usize) -> Checked {
        let repeat = |array: &ArrayRef| take(array, &UInt32Array::from_value(row as u32, BLOCK), None);
        let scalars: Vec<_> = self.operands.iter().map(|operand| Scalar::new(operand.slice(row, 1))).collect();
        for (index, operand) in self.operands.iter().enumerate() {
            let (array, mut operands) = (repeat(operand)?, Vec::from_iter(scalars.iter().map(|one| one as &dyn Datum)));
            operands[index] = &array;
            match (kernel(&operands), self.condition(row)) {
                (Ok(actual), None) => {
                    same(&format!("{}, row {row}", self.name), &one_nan(&actual), &one_nan(&repeat(self.values)?))?;
                }
                (actual, _) => self.raises(actual, row, 0)?,
            }
        }
        Ok(())
    }

    fn condition(&self, row: usize) -> Option<&str> {
        self.errors.filter(|errors| errors.is_valid(row)).map(|errors| errors.as_string::<i32>().value(row))
    }

    /// Fails unless `actual` is the error of the file's `row`, at `place` in the input.
    fn raises(&self, actual: Result<ArrayRef, Error>, row: usize, place: usize) -> Checked {
        let expected = self.condition(row);
        match actual {
            Err(Error::Row { kind, row, .. }) if row == place && Some(kind.condition()) == expected => Ok(()),
            other => Err(format!("{}, row {row}: {:?}, but Spark raises {expected:?}", self.name, other.err()).into()),
        }
    }
}

fn call(kernel: Kernel, arrays: &[ArrayRef]) -> Result<ArrayRef, Error> {
    kernel(&Vec::from_iter(arrays.iter().map(|array| array as &dyn Datum)))
}

/// Which NaN a computation gives is up to the processor, in Spark too.
fn one_nan(array: &ArrayRef) -> ArrayRef {
    if let Some(floats) = array.as_primitive_opt::<Float32Type>() {
        Arc::new(floats.unary::<_, Float32Type>(|value| if value.is_nan() { f32::NAN } else { value }))
    } else if let Some(doubles) = array.as_primitive_opt::<Float64Type>() {
        Arc::new(doubles.unary::<_, Float64Type>(|value| if value.is_nan() { f64::NAN } else { value }))
    } else {
        array.clone()
    }
}
