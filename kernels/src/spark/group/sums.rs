//! The sum of each group, from arrays of numbers.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_array::ArrayRef;
use arrow_buffer::{Buffer, NullBuffer};
use arrow_schema::DataType;
use bytemuck::cast_slice;

use super::checked;
use crate::bitmap::Bitmap;
use crate::compat::cast::cast;
use crate::slice::aggregate::grouped::{self, Groups};
use crate::spark::values::{flatten, primitive, value_bytes, value_type};
use crate::{Error, Failure, Result};

/// The sum of each group, over any number of batches. Nulls are skipped.
///
/// Integers are added in 64 bits, and wrap. Floats are added as `f64`s, in the order of their rows. A `Decimal128` gains
/// ten digits, up to 38, and is exact: only its total can overflow, which is an error.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::{ArrayRef, Int32Array, Int64Array}, schema::DataType};
/// use farro_kernels::spark::group::GroupSums;
///
/// let mut sums = GroupSums::new(&DataType::Int32)?;
/// sums.resize(2);
/// sums.update(&(Arc::new(Int32Array::from(vec![Some(7), None, Some(3)])) as ArrayRef), &[0, 1, 0])?;
/// assert_eq!(&*sums.get(0..2)?, &Int64Array::from(vec![Some(10), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GroupSums {
    input: DataType,
    result: DataType,
    sums: Sums,
    seen: Vec<bool>,
}

#[derive(Clone, Debug)]
enum Sums {
    /// Signed or not, since they wrap alike.
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    /// The low 128 bits, and the carries of the groups that have had one.
    Decimals {
        low: Vec<i128>,
        carries: BTreeMap<usize, i64>,
        precision: u8,
    },
}

impl GroupSums {
    /// It starts with no groups.
    pub fn new(data_type: &DataType) -> Result<Self> {
        let input = value_type(data_type).clone();
        let (result, sums) = match input {
            _ if input.is_signed_integer() => (DataType::Int64, Sums::Integers(Vec::new())),
            _ if input.is_unsigned_integer() => (DataType::UInt64, Sums::Integers(Vec::new())),
            _ if input.is_floating() => (DataType::Float64, Sums::Floats(Vec::new())),
            DataType::Decimal128(precision, scale) => {
                let precision = precision.min(28) + 10;
                let sums = Sums::Decimals { low: Vec::new(), carries: BTreeMap::new(), precision };
                (DataType::Decimal128(precision, scale), sums)
            }
            _ => return Err(Error::unsupported("a sum by group", &input)),
        };
        Ok(Self { input, result, sums, seen: Vec::new() })
    }

    /// Adds empty groups until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        let groups = groups.max(self.seen.len());
        self.seen.resize(groups, false);
        match &mut self.sums {
            Sums::Integers(sums) => sums.resize(groups, 0),
            Sums::Floats(sums) => sums.resize(groups, 0.0),
            Sums::Decimals { low, .. } => low.resize(groups, 0),
        }
    }

    /// Takes in a batch, which may be a dictionary, and each row's group.
    pub fn update(&mut self, values: &ArrayRef, ids: &[u32]) -> Result<()> {
        let values = flatten(values)?;
        if *values.data_type() != self.input {
            return Err(Error::mismatch("a sum by group", &self.input, values.data_type()));
        }
        let values = if self.input.is_decimal() { values } else { cast(&values, &self.result)? };
        let mask = values.nulls().filter(|nulls| nulls.null_count() > 0).map(Bitmap::from);
        let (groups, bytes) = (Groups::new(ids, mask)?, value_bytes(&values)?);
        match &mut self.sums {
            Sums::Integers(sums) => grouped::wrapping_sum(cast_slice(bytes), groups, sums)?,
            Sums::Floats(sums) => grouped::float_sum::<f64>(cast_slice(bytes), groups, sums)?,
            Sums::Decimals { low, carries, .. } => {
                let carry = |group, carry| *carries.entry(group).or_default() += carry;
                grouped::sum::<i128>(cast_slice(bytes), groups, low, carry)?;
            }
        }
        if self.seen.len() > ids.len() || self.seen.contains(&false) {
            grouped::fold(groups, &mut self.seen, |seen, _| *seen = true)?;
        }
        Ok(())
    }

    /// The sums of some groups, with a null for each that has had no value. An error's row counts from the first of them.
    pub fn get(&self, groups: Range<usize>) -> Result<ArrayRef> {
        let groups = checked(groups, self.seen.len())?;
        let values = match &self.sums {
            Sums::Integers(sums) => Buffer::from_slice_ref(&sums[groups.clone()]),
            Sums::Floats(sums) => Buffer::from_slice_ref(&sums[groups.clone()]),
            Sums::Decimals { low, carries, precision } => {
                let limit = 10u128.pow((*precision).into());
                let overflows = |group: usize| {
                    low[group].unsigned_abs() >= limit || carries.get(&group).is_some_and(|&carry| carry != 0)
                };
                if let Some(row) = groups.clone().position(overflows) {
                    return Err(Error::Row { kind: Failure::DecimalOverflow, row });
                }
                Buffer::from_slice_ref(&low[groups.clone()])
            }
        };
        primitive(&self.result, values, Some(NullBuffer::from(&self.seen[groups.clone()])), groups.len())
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.seen.capacity()
            + match &self.sums {
                Sums::Integers(sums) => sums.capacity() * size_of::<i64>(),
                Sums::Floats(sums) => sums.capacity() * size_of::<f64>(),
                Sums::Decimals { low, carries, .. } => (low.capacity() + 2 * carries.len()) * size_of::<i128>(),
            }
    }
}
