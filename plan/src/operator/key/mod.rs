//! Keys of any type, turned into dense ids for grouping and joining.
//!
//! A row's keys become a few 64-bit words, with each string or nested value replaced by a number of its own
//! (`words`, `interner`). One table then maps words to ids (`table`). Integer keys in a narrow range skip the hashing.

mod filter;
mod interner;
mod ranks;
mod table;
mod words;

use std::borrow::Cow;

use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::buffer::{Buffer, NullBuffer};
use farro_kernels::arrow::schema::DataType;

pub(crate) use self::filter::{ColumnFilter, KeyFilter};
pub(super) use self::ranks::Ranks;
pub(super) use self::table::WordTable;
pub(super) use self::words::{KeyCodec, as_bytes};

/// The id of a key that is not in a table.
pub(super) const ABSENT: u32 = u32::MAX;

/// Whether values of this type are signed integers of at most 64 bits, and order as those do.
pub(super) fn is_integer(data_type: &DataType) -> bool {
    use DataType::*;
    data_type.is_signed_integer()
        || matches!(data_type, Date32 | Date64 | Time32(_) | Time64(_) | Timestamp(..) | Duration(_))
}

/// The values of an integer column as 64 bits each, with anything under its nulls. `None` for other types.
pub(crate) fn integers(column: &dyn Array) -> Option<Cow<'_, [i64]>> {
    fn widen<T: bytemuck::Pod + Into<i64>>(bytes: &[u8]) -> Cow<'static, [i64]> {
        bytemuck::cast_slice::<u8, T>(bytes).iter().map(|&value| value.into()).collect()
    }
    let bytes = is_integer(column.data_type()).then(|| value_bytes(column))?;
    Some(match column.data_type().primitive_width()? {
        1 => widen::<i8>(bytes),
        2 => widen::<i16>(bytes),
        4 => widen::<i32>(bytes),
        _ => Cow::Borrowed(bytemuck::cast_slice(bytes)),
    })
}

/// The bytes of a primitive column's values.
pub(super) fn value_bytes(column: &dyn Array) -> &[u8] {
    use farro_kernels::arrow::array::downcast_primitive_array;
    downcast_primitive_array!(column => column.values().inner().as_slice(), other => unreachable!("{other} is not primitive"))
}

/// The reverse of [`integers`], for values that came from a column of this type.
pub(super) fn from_integers(
    values: Vec<i64>,
    nulls: Option<NullBuffer>,
    data_type: &DataType,
) -> crate::Result<ArrayRef> {
    let rows = values.len();
    let buffer = match data_type.primitive_width() {
        Some(1) => Buffer::from_iter(values.iter().map(|&value| value as i8)),
        Some(2) => Buffer::from_iter(values.iter().map(|&value| value as i16)),
        Some(4) => Buffer::from_iter(values.iter().map(|&value| value as i32)),
        _ => Buffer::from_vec(values),
    };
    Ok(crate::batch::primitive(data_type, buffer, nulls, rows)?)
}

/// The least and greatest of the values that are not null.
pub(super) fn range(values: &[i64], nulls: Option<&NullBuffer>) -> Option<(i64, i64)> {
    use farro_kernels::slice::aggregate::{max, min};
    let mask = nulls.map(|nulls| nulls.inner().into());
    min(values, mask).ok()?.zip(max(values, mask).ok()?)
}

/// Calls `visit` with each row that is not null.
#[inline(always)]
pub(super) fn for_each_valid(rows: usize, nulls: Option<&NullBuffer>, visit: impl FnMut(usize)) {
    match nulls.filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => nulls.valid_indices().for_each(visit),
        None => (0..rows).for_each(visit),
    }
}
