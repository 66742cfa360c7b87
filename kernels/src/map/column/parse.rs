//! Numbers and dates from text.

use arrow_array::{Array, ArrayRef, UInt64Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::DataType;

use crate::bitmap::{BLOCK, Bitmap, SetBits, mask_word};
use crate::datum::{primitive, value_bytes};
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::slice::Strings;
use crate::slice::text::parse::{DECIMAL_DIGITS, Form};
use crate::slice::text::spans::Spans;
use crate::writer::{Writer, append};
use crate::{Error, Result};

fn form_of(data_type: &DataType) -> Option<Form> {
    let integer = |least: i64, greatest: i64| Some(Form::Integer { least, greatest });
    let bits = 8 * data_type.primitive_width()? as u32;
    match *data_type {
        _ if data_type.is_signed_integer() => integer(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits)),
        _ if data_type.is_unsigned_integer() => integer(0, i64::MAX >> 63_u32.saturating_sub(bits)),
        DataType::Decimal128(precision @ 1..=38, scale @ 0..=18) if scale as u8 <= precision => {
            Some(Form::Decimal { precision: precision.min(DECIMAL_DIGITS), scale: scale as u8 })
        }
        DataType::Float64 => Some(Form::Float),
        DataType::Date32 => Some(Form::Date),
        _ => None,
    }
}

/// The strings of an array as values of the type `to`.
///
/// The kernels read integers, `Decimal128`, `Float64` and `Date32` in [the plain forms](crate::slice::text::parse_decimals)
/// on which every dialect agrees. `cast` is for the rest, by the caller's rules: it gets the strings that are left, in
/// order, and gives an array of `to`. It gets all of them if most are left, or if they are a dictionary.
///
/// ```
/// use farro_kernels::arrow::array::{Int32Array, StringArray};
/// use farro_kernels::arrow::{cast::cast, schema::{ArrowError, DataType::Int32}};
///
/// let strings = StringArray::from(vec!["12", "+3", "-7", "oat"]);
/// let numbers = farro_kernels::map::parse(&strings, &Int32, |rest| cast(rest, &Int32))?;
/// assert_eq!(numbers.as_ref(), &Int32Array::from(vec![Some(12), Some(3), Some(-7), None]));
/// # Ok::<(), ArrowError>(())
/// ```
pub fn parse<E: From<Error>>(
    strings: &dyn Array,
    to: &DataType,
    cast: impl FnOnce(&dyn Array) -> Result<ArrayRef, E>,
) -> Result<ArrayRef, E> {
    let Some(mut parsed) = Parsed::of(strings, to)? else { return cast(strings) };
    if !parsed.left.is_empty() {
        let rows = UInt64Array::from(std::mem::take(&mut parsed.left));
        let rest = cast(&arrow_select::take::take(strings, &rows, None).map_err(Error::from)?)?;
        parsed.fill(rows.values(), to, &rest)?;
    }
    let bytes = strings.len() * parsed.width;
    Ok(primitive(to, Buffer::from_vec(parsed.values).slice_with_length(0, bytes), parsed.nulls))
}

struct Parsed {
    /// The values' bytes, aligned for any of the types.
    values: Vec<i128>,
    rows: usize,
    width: usize,
    nulls: Option<NullBuffer>,
    /// The rows that are neither read nor null.
    left: Vec<u64>,
}

impl Parsed {
    fn of(array: &dyn Array, to: &DataType) -> Result<Option<Self>> {
        let (Some(strings), Some(form), Some(width)) = (Strings::of(array), form_of(to), to.primitive_width()) else {
            return Ok(None);
        };
        let (rows, valid) = (strings.len(), array.nulls().map(Bitmap::from));
        let (mut spans, mut block, mut values, mut left) = (Spans::empty(), [0; BLOCK], Vec::new(), Vec::new());
        let is_worthwhile = append(&mut values, rows.next_multiple_of(BLOCK) * width / 16, |out| {
            for first in (0..rows).step_by(BLOCK) {
                spans.gather(strings, first)?;
                let unread = mask_word(valid, first / BLOCK, rows) & !form.parse(&spans, &mut block)?;
                if 4 * (left.len() + unread.count_ones() as usize) > first + 2 * BLOCK {
                    return Ok(false);
                }
                left.extend(SetBits(unread).map(|row| (first + row) as u64));
                narrow(&block, width, out);
            }
            Ok(true)
        })?;
        Ok(is_worthwhile.then(|| Self { values, rows, width, nulls: array.nulls().cloned(), left }))
    }

    /// Gives each of `rows` its value or null from `rest`.
    fn fill(&mut self, rows: &[u64], to: &DataType, rest: &dyn Array) -> Result<()> {
        check_len("the cast of the strings that are left", rest.len(), rows.len())?;
        if rest.data_type() != to {
            return Err(Error::mismatch("parse", to, rest.data_type()));
        }
        let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut self.values);
        for (&row, value) in rows.iter().zip(value_bytes(rest)?.chunks_exact(self.width)) {
            bytes[row as usize * self.width..][..self.width].copy_from_slice(value);
        }
        if rest.null_count() > 0 {
            let valid = self.nulls.as_ref().map(Bitmap::from);
            let mut words =
                Vec::from_iter((0..self.rows.div_ceil(BLOCK)).map(|block| mask_word(valid, block, self.rows)));
            for (index, &row) in rows.iter().enumerate() {
                words[row as usize / BLOCK] ^= u64::from(rest.is_null(index)) << (row as usize % BLOCK);
            }
            self.nulls = Some(NullBuffer::new(BooleanBuffer::new(words.into(), 0, self.rows)));
        }
        Ok(())
    }
}

/// Appends a block of values as integers of `width` bytes.
fn narrow(block: &[i64; BLOCK], width: usize, out: &mut Writer<'_, i128>) {
    #[inline(always)]
    fn push<T: bytemuck::Pod>(block: &[i64; BLOCK], convert: impl Fn(i64) -> T, out: &mut Writer<'_, i128>) {
        let mut values = [T::zeroed(); BLOCK];
        values.iter_mut().zip(block).for_each(|(slot, &value)| *slot = convert(value));
        out.push_all(values);
    }
    autovectorize(
        #[inline(always)]
        || match width {
            1 => push(block, |value| value as i8, out),
            2 => push(block, |value| value as i16, out),
            4 => push(block, |value| value as i32, out),
            8 => out.push_all(*block),
            _ => push(block, i128::from, out),
        },
    );
}
