//! Sorting, top-N and merging, on keys that are normalized to Spark's order.
//!
//! As in Spark, NaN is the greatest float and -0.0 equals 0.0. A null inside a struct or a list goes where a null key
//! goes, which is Spark's order if that is first when ascending, or last when descending.

mod merge;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow_array::{Array, ArrayRef, LargeBinaryArray, Scalar, new_empty_array};
use arrow_buffer::BooleanBuffer;
use arrow_row::{RowConverter, Rows, SortField};
use arrow_schema::{ArrowError, DataType, SortOptions};

pub use self::merge::Merger;
use super::order::normalize;
use super::values::{flatten, value_type};
use crate::compat::cmp;
use crate::error::{check_len, check_room};
use crate::slice::sort::{SortKey, sorted_rows};
use crate::{Error, Result};

/// How many of the first rows are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TopN {
    /// Their number.
    pub rows: usize,
    /// Whether rows whose keys equal the last one's are wanted too.
    pub with_ties: bool,
}

impl TopN {
    /// Every row.
    pub const ALL: Self = Self::new(usize::MAX, false);

    /// The first `rows` rows, with or without their ties.
    pub const fn new(rows: usize, with_ties: bool) -> Self {
        Self { rows, with_ties }
    }
}

/// Turns key columns into [`SortKeys`]. A column may come as a dictionary of its type.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::Float64Array, schema::{DataType, SortOptions}};
/// use farro_kernels::spark::sort::{SortKeyEncoder, TopN};
///
/// let encoder = SortKeyEncoder::new([(&DataType::Float64, SortOptions::default().desc())])?;
/// let keys = encoder.encode(&[Arc::new(Float64Array::from(vec![-0.0, f64::NAN, -1.0, 0.0]))])?;
/// assert_eq!(keys.sort(TopN::ALL)?, [1, 0, 3, 2]);
/// assert_eq!(keys.sort(TopN::new(2, true))?, [1, 0, 3]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct SortKeyEncoder {
    /// Each key's type, and if the sort cannot read that, what turns its values into bytes in the same order.
    keys: Vec<(DataType, Option<RowConverter>)>,
    layout: Arc<Layout>,
}

/// What the keys from one encoder share.
#[derive(Debug)]
struct Layout {
    /// Of the normalized columns.
    fields: Vec<(DataType, SortOptions)>,
    converter: RowConverter,
}

impl SortKeyEncoder {
    /// For one or more keys, each with its type and order.
    pub fn new<'a>(keys: impl IntoIterator<Item = (&'a DataType, SortOptions)>) -> Result<Self> {
        let field = |(data_type, options): &(DataType, _)| SortField::new_with_options(data_type.clone(), *options);
        let (mut declared, mut fields) = (Vec::new(), Vec::new());
        for key in keys.into_iter().map(|(data_type, options)| (value_type(data_type).clone(), options)) {
            let converter = RowConverter::new(vec![field(&key)])?;
            let is_flat = !key.0.is_nested() && SortKey::of(&new_empty_array(&key.0)).is_some();
            declared.push((key.0.clone(), (!is_flat).then_some(converter)));
            fields.push(if is_flat { key } else { (DataType::LargeBinary, SortOptions::default()) });
        }
        check_room("the list of keys", fields.len(), 1)?;
        let converter = RowConverter::new(fields.iter().map(field).collect())?;
        Ok(Self { keys: declared, layout: Arc::new(Layout { fields, converter }) })
    }

    /// The keys of these rows. They compare with all others from this encoder.
    pub fn encode(&self, keys: &[ArrayRef]) -> Result<SortKeys> {
        keys.iter().try_for_each(|key| check_len("a key", key.len(), keys[0].len()))?;
        let types = || keys.iter().map(|key| value_type(key.data_type()));
        if keys.len() != self.keys.len() || types().zip(&self.keys).any(|(own, key)| !own.equals_datatype(&key.0)) {
            let [expected, actual]: [Vec<_>; 2] = [self.keys.iter().map(|key| &key.0).collect(), types().collect()];
            let message = format!("the sort keys have the types {actual:?}, where {expected:?} are needed");
            return Err(ArrowError::InvalidArgumentError(message).into());
        }
        let column = |(key, (_, converter)): (&ArrayRef, &(_, Option<RowConverter>))| -> Result<ArrayRef> {
            let key = normalize(&flatten(key)?)?;
            let Some(converter) = converter else { return Ok(key) };
            let rows = converter.convert_columns(&[key])?;
            Ok(Arc::new(LargeBinaryArray::from_iter_values(rows.iter().map(|row| row.data()))))
        };
        Ok(SortKeys::new(&self.layout, keys.iter().zip(&self.keys).map(column).collect::<Result<_>>()?))
    }
}

/// The normalized keys of some rows. They share the buffers of the columns that needed no change.
#[derive(Debug)]
pub struct SortKeys {
    layout: Arc<Layout>,
    columns: Vec<ArrayRef>,
    /// Made only for a caller that asks for bytes.
    rows: OnceLock<Rows>,
}

impl SortKeys {
    fn new(layout: &Arc<Layout>, columns: Vec<ArrayRef>) -> Self {
        Self { layout: layout.clone(), columns, rows: OnceLock::new() }
    }

    /// The number of rows.
    #[inline]
    pub fn len(&self) -> usize {
        self.columns[0].len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// A row's key, as bytes that order as the rows do. The first call encodes every row. Panics if there is no such row.
    #[inline]
    pub fn get(&self, row: usize) -> &[u8] {
        let convert = || self.layout.converter.convert_columns(&self.columns).expect("the encoder checked the types");
        self.rows.get_or_init(convert).row(row).data()
    }

    /// The wanted rows, in order. Those with equal keys keep their order.
    pub fn sort(&self, top: TopN) -> Result<Vec<u32>> {
        sorted_rows(&self.borrowed(), top.rows, top.with_ties)
    }

    /// The rows whose keys come before `bound`, and if `inclusive` those that equal it. Given the last key of a full
    /// top-N, these are the later rows that can still enter it. [`before_row`](Self::before_row) is faster.
    pub fn before(&self, bound: &[u8], inclusive: bool) -> BooleanBuffer {
        BooleanBuffer::collect_bool(self.len(), |row| (self.get(row).cmp(bound) as i8) < i8::from(inclusive))
    }

    /// Like [`before`](Self::before), with a row of other keys from the same encoder as the bound.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use farro_kernels::arrow::{array::Int32Array, schema::{DataType, SortOptions}};
    /// use farro_kernels::spark::sort::SortKeyEncoder;
    ///
    /// let encoder = SortKeyEncoder::new([(&DataType::Int32, SortOptions::default())])?;
    /// let keys = encoder.encode(&[Arc::new(Int32Array::from(vec![Some(5), None, Some(9)]))])?;
    /// assert_eq!(keys.before_row(&keys, 0, true)?, vec![true, true, false].into());
    /// # Ok::<(), farro_kernels::Error>(())
    /// ```
    pub fn before_row(&self, bounds: &Self, row: usize, inclusive: bool) -> Result<BooleanBuffer> {
        bounds.check_layout(&self.layout)?;
        if row >= bounds.len() {
            return Err(Error::IndexOutOfRange { index: row as i128, row: 0, len: bounds.len() });
        }
        let (mut before, mut tied) = (BooleanBuffer::new_unset(self.len()), BooleanBuffer::new_set(self.len()));
        for (index, (column, (_, options))) in self.columns.iter().zip(&self.layout.fields).enumerate() {
            let (bound, is_last) = (bounds.columns[index].slice(row, 1), index + 1 == self.columns.len());
            let precedes = |inclusive| precedes(column, &bound, *options, inclusive);
            if is_last {
                return Ok(&before | &(&tied & &precedes(inclusive)?));
            }
            tied = &tied & &precedes(true)?;
            if tied.count_set_bits() == 0 {
                break;
            }
            before = &before | &(&tied & &precedes(false)?);
        }
        Ok(before)
    }

    fn slice(&self, rows: Range<usize>) -> Self {
        Self::new(&self.layout, self.columns.iter().map(|column| column.slice(rows.start, rows.len())).collect())
    }

    fn borrowed(&self) -> Vec<SortKey<'_>> {
        let keys = self.columns.iter().map(|column| SortKey::of(column).expect("the encoder checked the types"));
        keys.zip(&self.layout.fields).map(|(key, (_, options))| key.with_options(*options)).collect()
    }

    fn check_layout(&self, layout: &Layout) -> Result<()> {
        let message = || ArrowError::InvalidArgumentError("the sort keys differ in their types or order".to_owned());
        if self.layout.fields == layout.fields { Ok(()) } else { Err(message().into()) }
    }
}

/// The rows that come before the one value of `bound`, and if `inclusive` those that tie with it.
fn precedes(column: &ArrayRef, bound: &ArrayRef, options: SortOptions, inclusive: bool) -> Result<BooleanBuffer> {
    let all = |is_set: bool| if is_set { BooleanBuffer::new_set } else { BooleanBuffer::new_unset }(column.len());
    let (values, nulls_precede) = if bound.is_null(0) {
        (all(!options.nulls_first), inclusive)
    } else {
        let compare = [[cmp::lt, cmp::lt_eq], [cmp::gt, cmp::gt_eq]][usize::from(options.descending)];
        (compare[usize::from(inclusive)](column, &Scalar::new(bound))?.into_parts().0, options.nulls_first)
    };
    Ok(match column.nulls() {
        Some(nulls) if nulls_precede => &values | &!nulls.inner(),
        Some(nulls) => &values & nulls.inner(),
        None => values,
    })
}
