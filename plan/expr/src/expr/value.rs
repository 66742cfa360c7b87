//! What an expression evaluates to on one batch.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray, Datum, UInt32Array, new_null_array};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::take::take;

use crate::{Result, array};

/// A value for each row, or one for all of them.
#[derive(Clone)]
pub struct Value {
    array: ArrayRef,
    scalar: bool,
}

impl Value {
    /// If `scalar`, the array has one value.
    pub fn new(array: ArrayRef, scalar: bool) -> Self {
        Self { array, scalar }
    }

    /// The values; only one, if this is a scalar.
    pub fn array(&self) -> &ArrayRef {
        &self.array
    }

    /// Whether it has one value for all rows.
    pub fn is_scalar(&self) -> bool {
        self.scalar
    }

    /// Where `row` is in [`Self::array`].
    pub fn index(&self, row: usize) -> usize {
        if self.scalar { 0 } else { row }
    }

    /// Whether the value of a row is null.
    pub fn is_null(&self, row: usize) -> bool {
        self.array.is_null(self.index(row))
    }

    /// The same values with no dictionary.
    pub fn flat(self) -> Result<Self> {
        let is_flat = !matches!(self.array.as_ref().data_type(), DataType::Dictionary(..));
        Ok(if is_flat { self } else { Self { array: array::flatten(&self.array)?, ..self } })
    }

    /// One value for each of `rows` rows.
    pub fn to_array(&self, rows: usize) -> Result<ArrayRef> {
        Ok(match self.scalar && rows != 1 {
            false => self.array.clone(),
            true if self.array.is_null(0) => new_null_array(self.array.data_type(), rows),
            true => take(&self.array, &UInt32Array::from(vec![0; rows]), None)?,
        })
    }

    /// Like [`Self::to_array`], without sharing the array.
    pub fn into_array(self, rows: usize) -> Result<ArrayRef> {
        if self.scalar { self.to_array(rows) } else { Ok(self.array) }
    }

    /// The rows where this boolean is `wanted`, and so not null.
    pub(super) fn rows_where(&self, wanted: bool, rows: usize) -> BooleanBuffer {
        let booleans: &BooleanArray = self.array.as_boolean();
        if self.scalar {
            return mask(booleans.is_valid(0) && booleans.value(0) == wanted, rows);
        }
        let matching = if wanted { booleans.values().clone() } else { !booleans.values() };
        booleans.nulls().map_or_else(|| matching.clone(), |nulls| &matching & nulls.inner())
    }

    /// The rows that are not null.
    pub(super) fn valid_rows(&self, rows: usize) -> BooleanBuffer {
        match self.array.logical_nulls() {
            Some(nulls) if !self.scalar => nulls.into_inner(),
            nulls => mask(nulls.is_none_or(|nulls| nulls.is_valid(0)), rows),
        }
    }
}

impl Datum for Value {
    fn get(&self) -> (&dyn Array, bool) {
        (self.array.as_ref(), self.scalar)
    }
}

/// All of `rows` rows, or none.
pub(super) fn mask(all: bool, rows: usize) -> BooleanBuffer {
    if all { BooleanBuffer::new_set(rows) } else { BooleanBuffer::new_unset(rows) }
}
