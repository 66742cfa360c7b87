//! One value of each group, from arrays of any type.

use std::ops::Range;

use arrow_array::{ArrayRef, BinaryViewArray, new_null_array};
use arrow_buffer::{ArrowNativeType, Buffer, NullBuffer};
use arrow_row::{RowConverter, SortField};
use arrow_schema::DataType;
use bytemuck::{Pod, cast_slice};

use super::checked;
use crate::bitmap::Bitmap;
use crate::compat::cast::cast;
use crate::error::check_len;
use crate::slice::aggregate::grouped::{self, Groups, Pick};
use crate::slice::aggregate::{Summable, spark_max, spark_min};
use crate::spark::order::normalize;
use crate::spark::values::{byte_views, flatten, primitive, value_bytes, value_type};
use crate::{Error, Result};

/// The least, greatest, first or last value of each group, over any number of batches. Nulls are skipped, and the order
/// is Spark's.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::{ArrayRef, Int32Array}, schema::DataType};
/// use farro_kernels::{slice::aggregate::grouped::Pick, spark::group::GroupPicks};
///
/// let mut least = GroupPicks::new(Pick::Least, &DataType::Int32)?;
/// least.resize(2);
/// least.update(&(Arc::new(Int32Array::from(vec![Some(7), None, Some(3)])) as ArrayRef), &[0, 1, 0])?;
/// assert_eq!(&*least.get(0..2)?, &Int32Array::from(vec![Some(3), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct GroupPicks {
    pick: Pick,
    data_type: DataType,
    kept: Kept,
}

#[derive(Clone, Debug, PartialEq)]
enum Kept {
    I8(Numbers<i8>),
    I16(Numbers<i16>),
    I32(Numbers<i32>),
    I64(Numbers<i64>),
    I128(Numbers<i128>),
    F32(Numbers<f32>),
    F64(Numbers<f64>),
    Bytes(Bytes),
}

macro_rules! with_kept {
    ($any:expr, $kept:ident => $body:expr) => {
        with_kept!($any, $kept => $body, I8 I16 I32 I64 I128 F32 F64 Bytes)
    };
    ($any:expr, $kept:ident => $body:expr, $($variant:ident)*) => {
        match $any {
            $(Kept::$variant($kept) => $body,)*
        }
    };
}

impl GroupPicks {
    /// It starts with no groups. Maps have no least or greatest.
    pub fn new(pick: Pick, data_type: &DataType) -> Result<Self> {
        use DataType::*;
        let data_type = value_type(data_type).clone();
        let kept = match data_type {
            Map(..) if compares(pick) => return Err(Error::unsupported("a group's least or greatest", &data_type)),
            Int8 => Kept::I8(Numbers::default()),
            Int16 => Kept::I16(Numbers::default()),
            Int32 | Date32 | Time32(_) => Kept::I32(Numbers::default()),
            Int64 | Date64 | Time64(_) | Timestamp(..) | Duration(_) => Kept::I64(Numbers::default()),
            Decimal128(..) => Kept::I128(Numbers::default()),
            Float32 => Kept::F32(Numbers::default()),
            Float64 => Kept::F64(Numbers::default()),
            _ => Kept::Bytes(Bytes::default()),
        };
        Ok(Self { pick, data_type, kept })
    }

    /// Adds empty groups until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        with_kept!(&mut self.kept, kept => kept.resize(groups));
    }

    /// Takes in a batch, which may be a dictionary, and each row's group. The least or greatest number of only one group
    /// is found without reading the ids.
    pub fn update(&mut self, values: &ArrayRef, ids: &[u32]) -> Result<()> {
        check_len("the values", values.len(), ids.len())?;
        let values = flatten(values)?;
        if !values.data_type().equals_datatype(&self.data_type) {
            return Err(Error::mismatch("picking by group", &self.data_type, values.data_type()));
        }
        let nulls = values.logical_nulls().filter(|nulls| nulls.null_count() > 0);
        with_kept!(&mut self.kept, kept => kept.update(self.pick, &values, ids, nulls.as_ref().map(Bitmap::from)))
    }

    /// The values of some groups, with a null for each that has had none.
    pub fn get(&self, groups: Range<usize>) -> Result<ArrayRef> {
        with_kept!(&self.kept, kept => kept.get(&self.data_type, checked(groups, kept.values.len())?))
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        with_kept!(&self.kept, kept => kept.bytes())
    }
}

fn compares(pick: Pick) -> bool {
    matches!(pick, Pick::Least | Pick::Greatest)
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Numbers<T> {
    values: Vec<T>,
    seen: Vec<bool>,
}

impl<T: Summable + ArrowNativeType + Pod> Numbers<T> {
    fn resize(&mut self, groups: usize) {
        self.values.resize(groups, T::default());
        self.seen.resize(groups, false);
    }

    fn update(&mut self, pick: Pick, column: &ArrayRef, ids: &[u32], mask: Option<Bitmap>) -> Result<()> {
        let values: &[T] = cast_slice(value_bytes(column)?);
        if self.values.len() == 1 && compares(pick) {
            let best = if pick == Pick::Least { spark_min } else { spark_max }(values, mask)?;
            let groups = Groups::new(&[0][..best.as_slice().len()], None)?;
            return grouped::pick(pick, best.as_slice(), groups, &mut self.values, &mut self.seen);
        }
        grouped::pick(pick, values, Groups::new(ids, mask)?, &mut self.values, &mut self.seen)
    }

    fn get(&self, data_type: &DataType, groups: Range<usize>) -> Result<ArrayRef> {
        let nulls = NullBuffer::from(&self.seen[groups.clone()]);
        primitive(data_type, Buffer::from_slice_ref(&self.values[groups.clone()]), Some(nulls), groups.len())
    }

    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<T>() + self.seen.capacity()
    }
}

/// Values whose bytes order as they do: views of strings as they are, and any other type in the row encoding.
#[derive(Clone, Debug, Default, PartialEq)]
struct Bytes {
    values: Vec<Option<Box<[u8]>>>,
    heap: usize,
}

fn is_view(data_type: &DataType) -> bool {
    matches!(data_type, DataType::Utf8View | DataType::BinaryView)
}

fn converter(data_type: &DataType) -> Result<RowConverter> {
    Ok(RowConverter::new(vec![SortField::new(data_type.clone())])?)
}

impl Bytes {
    fn resize(&mut self, groups: usize) {
        self.values.resize(groups, None);
    }

    fn update(&mut self, pick: Pick, column: &ArrayRef, ids: &[u32], mask: Option<Bitmap>) -> Result<()> {
        let groups = Groups::new(ids, mask)?;
        if is_view(column.data_type()) {
            let values = byte_views(column)?;
            return self.offer(pick, groups, |row| values.value(row));
        }
        let column = if compares(pick) { normalize(column)? } else { column.clone() };
        let encoded = converter(column.data_type())?.convert_columns(&[column])?;
        self.offer(pick, groups, |row| encoded.row(row).data())
    }

    fn offer<'a>(&mut self, pick: Pick, groups: Groups, value: impl Fn(usize) -> &'a [u8]) -> Result<()> {
        grouped::fold(groups, &mut self.values, |kept, row| {
            let value = value(row);
            if kept.as_deref().is_none_or(|kept| pick.replaces(kept, value)) {
                self.heap = self.heap + value.len() - kept.replace(value.into()).map_or(0, |old| old.len());
            }
        })
    }

    fn get(&self, data_type: &DataType, groups: Range<usize>) -> Result<ArrayRef> {
        let values = self.values[groups].iter().map(Option::as_deref);
        if is_view(data_type) {
            return Ok(cast(&values.collect::<BinaryViewArray>(), data_type)?);
        }
        let converter = converter(data_type)?;
        let (null, parser) = (converter.convert_columns(&[new_null_array(data_type, 1)])?, converter.parser());
        Ok(converter.convert_rows(values.map(|kept| kept.map_or(null.row(0), |kept| parser.parse(kept))))?.remove(0))
    }

    fn bytes(&self) -> usize {
        self.values.capacity() * size_of::<Box<[u8]>>() + self.heap
    }
}
