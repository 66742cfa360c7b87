//! Numbers and dates as text.

use std::borrow::Cow;

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::builder::{self, Ends};
use crate::bitmap::{BLOCK, Bitmap, SetBits, low_bits, mask_word};
use crate::datum::values;
use crate::map::strings::{self, view};
use crate::map::unary;
use crate::simd::autovectorize;
use crate::slice::text::print::{MAX_PRINTED, Printed, Values};
use crate::strings::INLINE;
use crate::writer::append;
use crate::{Error, Result};

/// The room that a block asks for, whatever its text.
const SLACK: usize = (BLOCK + 2) * MAX_PRINTED;

/// The values of an array of integers or decimals, if they all fit 64 bits.
fn longs(array: &dyn Array) -> Result<Option<Cow<'_, [i64]>>> {
    use DataType::*;
    Ok(match array.data_type() {
        Int8 | Int16 | Int32 | Int64 => crate::spark::values::integers(array),
        UInt8 => Some(unary::<u8, _>(values(array)?, i64::from).into()),
        UInt16 => Some(unary::<u16, _>(values(array)?, i64::from).into()),
        UInt32 => Some(unary::<u32, _>(values(array)?, i64::from).into()),
        UInt64 => {
            Some(values::<i64>(array)?).filter(|all| all.iter().fold(0, |bits, one| bits | one) >= 0).map(Cow::from)
        }
        Decimal128(_, 0..=18) => {
            let halves = values::<[i64; 2]>(array)?;
            let beyond = autovectorize(
                #[inline(always)]
                || halves.iter().fold(0, |bits, [low, high]| bits | (high ^ (low >> 63))),
            );
            (beyond == 0).then(|| unary(halves, |[low, _]| low).into())
        }
        _ => None,
    })
}

/// Integers, `Decimal128` or `Date32` as strings or bytes of the type `to`, [in their plain
/// forms](crate::slice::text::print_decimals). It is `None` for other types, for a scale outside 0 to 18, and if a value
/// does not fit 64 bits.
///
/// ```
/// use farro_kernels::arrow::array::{Date32Array, cast::AsArray};
/// use farro_kernels::arrow::schema::DataType;
///
/// let dates = farro_kernels::map::print(&Date32Array::from(vec![31]), &DataType::Utf8View)?.unwrap();
/// assert_eq!(dates.as_string_view().value(0), "1970-02-01");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn print(array: &dyn Array, to: &DataType) -> Result<Option<ArrayRef>> {
    use DataType::*;
    if !matches!(to, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView) {
        return Ok(None);
    }
    let longs = longs(array)?;
    let values = match (array.data_type(), &longs) {
        (Date32, _) => Values::Dates(values(array)?),
        (&Decimal128(_, scale), Some(longs)) => Values::Decimals(longs, scale as u8),
        (_, Some(longs)) => Values::Decimals(longs, 0),
        _ => return Ok(None),
    };
    let (rows, nulls, mut bytes) = (array.len(), array.nulls(), Vec::new());
    // Empties the null rows, and makes room for the blocks that are left if they are like this one.
    let prepare = |first: usize, count: usize, printed: &mut Printed, least: usize, bytes: &mut Vec<u8>| {
        printed.lens[count..].fill(0);
        let nulls = !mask_word(nulls.map(Bitmap::from), first / BLOCK, rows) & low_bits(count);
        SetBits(nulls).for_each(|row| printed.lens[row] = 0);
        let longest = printed.lens.iter().fold(0, |longest, &len| longest.max(len as i32)) as usize;
        if longest >= least && bytes.capacity() - bytes.len() < SLACK {
            bytes.reserve(longest * (rows - first) + SLACK);
        }
        longest
    };
    if let Utf8View | BinaryView = to {
        let mut views = Vec::with_capacity(rows);
        values.for_each_block(&mut |first, count, printed| {
            let has_long = prepare(first, count, printed, INLINE + 1, &mut bytes) > INLINE;
            push_views(printed, count, &mut views, has_long.then_some(&mut bytes))
        })?;
        let buffers = Vec::from_iter((!bytes.is_empty()).then(|| builder::buffer(bytes)));
        // SAFETY: each view is of ASCII that is inline, or lies where it says in the one buffer.
        return Ok(Some(unsafe { strings::array(views, buffers, nulls.cloned(), *to == Utf8View) }));
    }
    let mut offsets = Ends::new(to, rows);
    values.for_each_block(&mut |first, count, printed| {
        prepare(first, count, printed, 0, &mut bytes);
        let ends = printed.pack(count, &mut bytes)?;
        offsets.push(&ends, count, &bytes)
    })?;
    // SAFETY: each row is ASCII, and ends where its bytes were copied to.
    Ok(Some(unsafe { builder::array(to, offsets.into_buffer(), bytes, nulls.cloned()) }))
}

/// `bytes` is given if some text is too long to be inline.
fn push_views(printed: &Printed, count: usize, views: &mut Vec<u128>, bytes: Option<&mut Vec<u8>>) -> Result<()> {
    let head = |row| bytemuck::pod_read_unaligned::<u128>(&printed.tail(row)[..16]);
    let lens = printed.lens[..count].iter().map(|&len| len as usize).enumerate();
    let Some(bytes) = bytes else {
        views.extend(lens.map(|(row, len)| view(head(row), len.min(INLINE), 0)));
        return Ok(());
    };
    let start = bytes.len();
    if start > i32::MAX as usize - 32 * BLOCK {
        return Err(Error::TooLong(i32::MAX as usize));
    }
    append(bytes, 32, |out| {
        views.extend(lens.map(|(row, len)| {
            let location = ((start + out.len()) as u64) << 32;
            out.push_prefix(
                bytemuck::pod_read_unaligned::<[u128; 2]>(printed.tail(row)),
                len * usize::from(len > INLINE),
            );
            view(head(row), len, location)
        }));
        Ok(())
    })
}
