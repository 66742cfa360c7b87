//! The least, the greatest, the first or the last value of each group.

use std::cmp::Ordering;
use std::ops::Range;

use arrow_row::{RowConverter, SortField};
use farro_kernels::arrow::array::{ArrayRef, BinaryViewArray, new_null_array};
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, NullBuffer};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::aggregate::{Summable, spark_max, spark_min};
use farro_kernels::spark::order::normalize;
use farro_kernels::spark::values::{byte_views, is_integer, value_bytes};

use super::state::{Accumulator, Rows};
use crate::{Result, batch};

/// Which value to keep.
#[derive(Clone, Copy)]
pub(super) enum Pick {
    Least,
    Greatest,
    First,
    Last,
}

impl Pick {
    /// Whether a value that compares so with the one kept replaces it.
    #[inline(always)]
    fn prefers(self, order: Ordering) -> bool {
        matches!((self, order), (Self::Least, Ordering::Less) | (Self::Greatest, Ordering::Greater) | (Self::Last, _))
    }
}

pub(super) fn accumulator(data_type: &DataType, pick: Pick) -> Result<Box<dyn Accumulator>> {
    fn numbers<T: Summable + ArrowNativeType + PartialOrd>(data_type: &DataType, pick: Pick) -> Box<dyn Accumulator> {
        Box::new(Numbers::<T> { data_type: data_type.clone(), pick, values: Vec::new(), seen: Vec::new() })
    }
    Ok(match (data_type, data_type.primitive_width().filter(|_| is_integer(data_type))) {
        (_, Some(1)) => numbers::<i8>(data_type, pick),
        (_, Some(2)) => numbers::<i16>(data_type, pick),
        (_, Some(4)) => numbers::<i32>(data_type, pick),
        (_, Some(8)) => numbers::<i64>(data_type, pick),
        (DataType::Decimal128(..), _) => numbers::<i128>(data_type, pick),
        (DataType::Float32, _) => numbers::<f32>(data_type, pick),
        (DataType::Float64, _) => numbers::<f64>(data_type, pick),
        _ => {
            let is_bytes = matches!(data_type, DataType::Utf8View | DataType::BinaryView);
            let converter =
                (!is_bytes).then(|| RowConverter::new(vec![SortField::new(data_type.clone())])).transpose()?;
            Box::new(Bytes { data_type: data_type.clone(), converter, pick, values: Vec::new(), heap: 0 })
        }
    })
}

struct Numbers<T> {
    data_type: DataType,
    pick: Pick,
    values: Vec<T>,
    seen: Vec<bool>,
}

/// The order of values, with every NaN greatest. Only a NaN has no order against itself.
#[inline(always)]
fn compare<T: PartialOrd>(a: &T, b: &T) -> Ordering {
    a.partial_cmp(b).unwrap_or_else(|| a.partial_cmp(a).is_none().cmp(&b.partial_cmp(b).is_none()))
}

impl<T: Summable + ArrowNativeType + PartialOrd> Accumulator for Numbers<T> {
    fn resize(&mut self, groups: usize) {
        self.values.resize(groups, T::default());
        self.seen.resize(groups, false);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let (values, pick) = (bytemuck::cast_slice::<u8, T>(value_bytes(&rows.columns[0])?), self.pick);
        let mut offer = |value: T, group: usize| {
            let kept = self.values[group];
            let replace = !self.seen[group] | pick.prefers(compare(&value, &kept));
            self.values[group] = if replace { value } else { kept };
            self.seen[group] = true;
        };
        match (rows.groups, pick) {
            (1, Pick::Least) => spark_min(values, rows.mask())?.into_iter().for_each(|value| offer(value, 0)),
            (1, Pick::Greatest) => spark_max(values, rows.mask())?.into_iter().for_each(|value| offer(value, 0)),
            _ => rows.for_each_value(values, offer),
        }
        Ok(())
    }

    fn states(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let nulls = NullBuffer::from(&self.seen[groups.clone()]);
        let values = Buffer::from_slice_ref(&self.values[groups.clone()]);
        Ok(vec![batch::primitive(&self.data_type, values, Some(nulls), groups.len())?])
    }

    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<T>() + self.seen.capacity()
    }
}

/// Values whose bytes order as they do: strings as they are, and any other type in the row encoding.
struct Bytes {
    data_type: DataType,
    converter: Option<RowConverter>,
    pick: Pick,
    values: Vec<Option<Box<[u8]>>>,
    heap: usize,
}

impl Bytes {
    fn offer<'a>(&mut self, rows: &Rows, value: impl Fn(usize) -> &'a [u8]) {
        rows.for_each(|row, group| {
            let (value, kept) = (value(row), &mut self.values[group]);
            if kept.as_ref().is_none_or(|kept| self.pick.prefers(value.cmp(kept))) {
                self.heap = self.heap + value.len() - kept.replace(value.into()).map_or(0, |old| old.len());
            }
        });
    }
}

impl Accumulator for Bytes {
    fn resize(&mut self, groups: usize) {
        self.values.resize(groups, None);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let column = batch::flatten(&rows.columns[0])?;
        if let Some(converter) = &self.converter {
            let is_compared = matches!(self.pick, Pick::Least | Pick::Greatest);
            let encoded = converter.convert_columns(&[if is_compared { normalize(&column)? } else { column }])?;
            self.offer(rows, |row| encoded.row(row).data());
        } else {
            let values = byte_views(&column)?;
            self.offer(rows, |row| values.value(row));
        }
        Ok(())
    }

    fn states(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let values = self.values[groups].iter().map(Option::as_deref);
        let Some(converter) = &self.converter else {
            return Ok(vec![cast(&values.collect::<BinaryViewArray>(), &self.data_type)?]);
        };
        let (null, parser) = (converter.convert_columns(&[new_null_array(&self.data_type, 1)])?, converter.parser());
        Ok(converter.convert_rows(values.map(|kept| kept.map_or(null.row(0), |kept| parser.parse(kept))))?)
    }

    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Box<[u8]>>() + self.heap
    }
}
