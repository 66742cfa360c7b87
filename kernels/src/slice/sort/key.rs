//! A column to sort by, and the order of any two of its rows.

use std::cmp::Ordering;

use arrow_array::cast::AsArray;
use arrow_array::{Array, downcast_primitive_array};
use arrow_schema::{DataType, IntervalUnit, SortOptions};
use bytemuck::{Pod, cast_slice};

use crate::Result;
use crate::bitmap::{Bitmap, check_mask};
use crate::strings::{Rows, Strings, with_layout};

/// An integer of 8 to 64 bits, `i128`, `f32` or `f64`.
pub trait Sortable: Sealed {}

/// Not exported, which seals [`Sortable`].
pub trait Sealed: Pod {
    /// Whether it is a float, whose negative values order by falling magnitude.
    const FLOAT: bool;
    const SIGNED: bool;

    fn values(values: &[Self]) -> Values<'_>;

    /// An integer in the same order. For `i128`, that of its upper half.
    fn digit(self) -> i64;
}

#[derive(Clone, Copy, Debug)]
pub enum Values<'a> {
    Int8(&'a [i8]),
    Int16(&'a [i16]),
    Int32(&'a [i32]),
    Int64(&'a [i64]),
    UInt8(&'a [u8]),
    UInt16(&'a [u16]),
    UInt32(&'a [u32]),
    UInt64(&'a [u64]),
    Float32(&'a [f32]),
    Float64(&'a [f64]),
    Int128(&'a [i128]),
    Boolean(Bitmap<'a>),
    Strings(Strings<'a>),
    Fixed(Fixed<'a>),
}

macro_rules! sortable {
    ($($number:ty, $variant:ident, $float:literal, $signed:literal, |$value:ident| $digit:expr;)*) => {$(
        impl Sortable for $number {}

        impl Sealed for $number {
            const FLOAT: bool = $float;
            const SIGNED: bool = $signed;

            fn values(values: &[Self]) -> Values<'_> {
                Values::$variant(values)
            }

            #[inline(always)]
            fn digit(self) -> i64 {
                let $value = self;
                $digit
            }
        }
    )*};
}

sortable! {
    i8, Int8, false, true, |value| value.into();
    i16, Int16, false, true, |value| value.into();
    i32, Int32, false, true, |value| value.into();
    i64, Int64, false, true, |value| value;
    u8, UInt8, false, false, |value| value.into();
    u16, UInt16, false, false, |value| value.into();
    u32, UInt32, false, false, |value| value.into();
    u64, UInt64, false, false, |value| value as i64 ^ i64::MIN;
    f32, Float32, true, true, |value| (value.to_bits() as i32 ^ (value.to_bits() as i32 >> 31 & i32::MAX)).into();
    f64, Float64, true, true, |value| value.to_bits() as i64 ^ (value.to_bits() as i64 >> 63 & i64::MAX);
    i128, Int128, false, true, |value| (value >> 64) as i64;
}

/// A `match` on [`Values`] with one arm for all numbers of up to 64 bits, and one for all layouts of bytes.
macro_rules! match_values {
    ($values:expr, $numbers:ident => $number:expr, $strings:ident => $string:expr, $($rest:tt)*) => {
        match $values {
            Values::Int8($numbers) => $number,
            Values::Int16($numbers) => $number,
            Values::Int32($numbers) => $number,
            Values::Int64($numbers) => $number,
            Values::UInt8($numbers) => $number,
            Values::UInt16($numbers) => $number,
            Values::UInt32($numbers) => $number,
            Values::UInt64($numbers) => $number,
            Values::Float32($numbers) => $number,
            Values::Float64($numbers) => $number,
            Values::Strings(strings) => with_layout!(strings, $strings => $string),
            Values::Fixed($strings) => $string,
            $($rest)*
        }
    };
}
pub(super) use match_values;

/// Byte strings of one length.
#[derive(Clone, Copy, Debug)]
pub struct Fixed<'a> {
    bytes: &'a [u8],
    width: usize,
    len: usize,
}

impl<'a> Rows<'a> for Fixed<'a> {
    fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    fn tail(&self, row: usize) -> (&'a [u8], usize) {
        (&self.bytes[row * self.width..], self.width)
    }
}

/// A borrowed column to sort by. It ascends, with nulls first, unless it is given other options.
///
/// Floats are in IEEE 754's total order, and strings in that of their bytes.
///
/// ```
/// use farro_kernels::arrow::schema::SortOptions;
/// use farro_kernels::slice::Bitmap;
/// use farro_kernels::slice::sort::{SortKey, sort_to_indices};
///
/// let key = SortKey::numbers(&[1.5, 0.0, 2.5]).with_validity(Bitmap::new(&[0b101], 0, 3)?)?;
/// let mut order = [0; 3];
/// sort_to_indices(&[key.with_options(SortOptions::default().desc().nulls_last())], &mut order)?;
/// assert_eq!(order, [2, 0, 1]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct SortKey<'a> {
    pub(crate) values: Values<'a>,
    pub(super) validity: Option<Bitmap<'a>>,
    pub(super) options: SortOptions,
}

impl<'a> SortKey<'a> {
    fn new(values: Values<'a>) -> Self {
        Self { values, validity: None, options: SortOptions::default() }
    }

    /// Numbers, or what is stored as them: dates, timestamps and decimals.
    pub fn numbers<T: Sortable>(values: &'a [T]) -> Self {
        Self::new(T::values(values))
    }

    /// Byte strings.
    pub fn strings(values: Strings<'a>) -> Self {
        Self::new(Values::Strings(values))
    }

    /// Booleans, of which false is the lesser.
    pub fn booleans(values: Bitmap<'a>) -> Self {
        Self::new(Values::Boolean(values))
    }

    /// The values and nulls of an array of booleans, bytes or [`Sortable`] numbers, or `None` for any other array.
    pub fn of(array: &'a dyn Array) -> Option<Self> {
        use DataType::*;
        let bytes = || downcast_primitive_array!(array => Some(array.values().inner().as_slice()), _ => None);
        let values = match array.data_type() {
            Boolean => Values::Boolean(array.as_boolean_opt()?.values().into()),
            Int8 => Values::Int8(cast_slice(bytes()?)),
            Int16 => Values::Int16(cast_slice(bytes()?)),
            Int32 | Date32 | Time32(_) | Decimal32(..) | Interval(IntervalUnit::YearMonth) => {
                Values::Int32(cast_slice(bytes()?))
            }
            Int64 | Date64 | Time64(_) | Decimal64(..) | Timestamp(..) | Duration(_) => {
                Values::Int64(cast_slice(bytes()?))
            }
            UInt8 => Values::UInt8(bytes()?),
            UInt16 => Values::UInt16(cast_slice(bytes()?)),
            UInt32 => Values::UInt32(cast_slice(bytes()?)),
            UInt64 => Values::UInt64(cast_slice(bytes()?)),
            Float32 => Values::Float32(cast_slice(bytes()?)),
            Float64 => Values::Float64(cast_slice(bytes()?)),
            Decimal128(..) => Values::Int128(cast_slice(bytes()?)),
            FixedSizeBinary(width) => {
                let bytes = array.as_fixed_size_binary_opt()?.value_data();
                Values::Fixed(Fixed { bytes, width: usize::try_from(*width).ok()?, len: array.len() })
            }
            _ => Values::Strings(Strings::of(array)?),
        };
        let validity = array.nulls().filter(|nulls| nulls.null_count() > 0).map(Bitmap::from);
        Some(Self { validity, ..Self::new(values) })
    }

    /// Makes null the rows whose bit is not set. Fails unless there is a bit for each row.
    pub fn with_validity(self, validity: Bitmap<'a>) -> Result<Self> {
        check_mask(Some(validity), self.len())?;
        Ok(Self { validity: Some(validity), ..self })
    }

    /// Sets the direction, and the end at which the nulls go.
    pub fn with_options(self, options: SortOptions) -> Self {
        Self { options, ..self }
    }

    pub(super) fn len(&self) -> usize {
        match_values!(self.values, numbers => numbers.len(), strings => strings.len(),
            Values::Int128(numbers) => numbers.len(),
            Values::Boolean(bits) => bits.len(),
        )
    }

    #[inline(always)]
    fn value(&self, row: usize) -> Option<Value<'a>> {
        if self.validity.is_some_and(|validity| !validity.get(row)) {
            return None;
        }
        Some(match_values!(self.values,
            numbers => Value::Number(numbers[row].digit().into()),
            strings => Value::Bytes(strings.get(row)),
            Values::Int128(numbers) => Value::Number(numbers[row]),
            Values::Boolean(bits) => Value::Number(bits.get(row).into()),
        ))
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Value<'a> {
    Number(i128),
    Bytes(&'a [u8]),
}

/// Orders a row of each of two lists of keys, which have the same types and options.
pub(crate) fn compare((left, i): (&[SortKey<'_>], usize), (right, j): (&[SortKey<'_>], usize)) -> Ordering {
    for (left, right) in left.iter().zip(right) {
        let ordering = match (left.value(i), right.value(j)) {
            (Some(a), Some(b)) if left.options.descending => b.cmp(&a),
            (Some(a), Some(b)) => a.cmp(&b),
            (a, b) if left.options.nulls_first => a.is_some().cmp(&b.is_some()),
            (a, b) => b.is_some().cmp(&a.is_some()),
        };
        if ordering.is_ne() {
            return ordering;
        }
    }
    Ordering::Equal
}
