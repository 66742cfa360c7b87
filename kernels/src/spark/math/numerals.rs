//! Numbers in other bases, and with their digits in groups.

use std::cmp::Ordering;

use arrow_array::{ArrayRef, Datum};
use arrow_buffer::NullBuffer;

use crate::decimal::TENS;
use crate::slice::Operand;
use crate::slice::cast::Digits;
use crate::slice::round::Rounding;
use crate::spark::Mode;
use crate::text::{TextColumn, TextWriter};
use crate::{Error, Failure, Result, map};

#[inline(always)]
fn push_in_base(mut value: u64, base: u64, out: &mut TextWriter) {
    let (mut buffer, mut start) = ([0; 64], 64);
    while value > 0 || start == buffer.len() {
        start -= 1;
        (buffer[start], value) = (b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"[(value % base) as usize], value / base);
    }
    out.bytes.extend_from_slice(&buffer[start..]);
}

/// The bits of an integer, without the leading zeros.
#[inline]
pub fn bin(value: i64, out: &mut TextWriter) {
    push_in_base(value as u64, 2, out);
}

/// The 64-bit number that each string starts with in the base `from`, as a `BinaryView` array of it in the base `to`.
///
/// The result has a sign only if `to` is negative. It is null if the string is blank or a base is not from 2 to 36. A
/// larger number is an error in ANSI mode, and otherwise all ones.
pub fn conv(
    strings: &dyn Datum,
    [from, to]: [Operand<i32>; 2],
    rows: usize,
    nulls: Option<NullBuffer>,
    mode: Mode,
) -> Result<ArrayRef> {
    [from, to].iter().try_for_each(|bases| bases.check(rows))?;
    let (array, is_scalar) = strings.get();
    crate::error::check_len("the strings", if is_scalar { rows } else { array.len() }, rows)?;
    let column = TextColumn::unscanned(strings)?;
    let (numbers, nulls) = map::values(rows, nulls, |row| {
        let (text, from, to) = (column.get(row).bytes(), from.get(row) as u32, to.get(row));
        let start = text.iter().position(|&byte| byte != b' ');
        let Some(start) = start.filter(|_| (2..=36).contains(&from) && (2..=36).contains(&to.unsigned_abs())) else {
            return Ok(None);
        };
        let is_negative = text[start] == b'-';
        let mut digits =
            text[start + usize::from(is_negative)..].iter().map_while(|&byte| char::from(byte).to_digit(from));
        let value =
            match digits.try_fold(0_u64, |value, digit| value.checked_mul(from.into())?.checked_add(digit.into())) {
                None if mode == Mode::Ansi => return Err(Error::Row { kind: Failure::Overflow, row }),
                value => value.unwrap_or(u64::MAX) as i64,
            };
        Ok(Some(match to {
            ..0 => (is_negative || value < 0, value.unsigned_abs()),
            _ if is_negative => (false, if value < 0 { u64::MAX } else { -value as u64 }),
            _ => (false, value as u64),
        }))
    })?;
    map::write_strings(rows, nulls, false, |row, out| {
        let (has_sign, magnitude) = numbers[row];
        out.bytes.extend(has_sign.then_some(b'-'));
        push_in_base(magnitude, to.get(row).unsigned_abs().into(), out);
        Ok(())
    })
}

/// A pattern of Java's `DecimalFormat` that has only digits, commas and a point, in American notation. It rounds half
/// to even.
///
/// ```
/// # use farro_kernels::{spark::math::NumberFormat, text::TextWriter};
/// let mut out = TextWriter::default();
/// NumberFormat::new(2, 2, 1, 3).decimal(-1234565, 3, &mut out);
/// assert_eq!(out.into_bytes(), b"-1,234.56");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NumberFormat {
    least_places: usize,
    most_places: i32,
    least_whole: usize,
    group: usize,
}

impl NumberFormat {
    /// The most places to which every version of Java rounds a double alike.
    pub const DOUBLE_PLACES: u8 = 2;

    /// From the least and the most digits after the point, the least before it, and the size of a group, or 0 for none.
    pub fn new(least_places: u8, most_places: u8, least_whole: u8, group: u8) -> Self {
        let (least_whole, group) = (least_whole.into(), group.into());
        Self { least_places: least_places.into(), most_places: most_places.into(), least_whole, group }
    }

    /// Appends a decimal, or at scale 0 an integer.
    pub fn decimal(self, unscaled: i128, scale: i8, out: &mut TextWriter) {
        let dropped = (i32::from(scale) - self.most_places).max(0);
        let digits = Rounding::TieToEven.drop_digits(unscaled, dropped as u32).unsigned_abs();
        self.lay_out(unscaled < 0, digits, dropped - i32::from(scale), out);
    }

    /// Appends a double. It is rounded as Java 17's digits are, which `DecimalFormat` has kept up to Java 25, unless those
    /// end in a tie, which its exact value then breaks.
    pub fn double(self, value: f64, out: &mut TextWriter) {
        match value {
            0.0 => return self.lay_out(value.is_sign_negative(), 0, 0, out),
            f64::INFINITY => return out.push("∞"),
            f64::NEG_INFINITY => return out.push("-∞"),
            _ if value.is_nan() => return out.push("NaN"),
            _ => {}
        }
        let (digits, exponent) = Digits::Java17.of(value);
        let dropped = (-exponent - self.most_places).max(0);
        let is_tie = TENS.get(dropped as usize).is_some_and(|unit| 2 * (i128::from(digits) % unit) == *unit);
        let rule = match is_tie.then(|| exactly_against(value.abs(), digits, exponent)) {
            Some(Ordering::Less) => Rounding::Floor,
            Some(Ordering::Greater) => Rounding::Ceiling,
            _ => Rounding::TieToEven,
        };
        self.lay_out(value < 0.0, rule.drop_digits(digits.into(), dropped as u32) as u128, exponent + dropped, out);
    }

    fn lay_out(self, is_negative: bool, digits: u128, exponent: i32, out: &mut TextWriter) {
        let (mut buffer, out) = (itoa::Buffer::new(), &mut out.bytes);
        let digits = if digits == 0 { "" } else { buffer.format(digits) }.as_bytes();
        let digit_at = |power: i32| digits.iter().rev().nth((power - exponent) as usize).copied().unwrap_or(b'0');
        let needed = (exponent..0).find(|&power| digit_at(power) != b'0').map_or(0, |power| -power as usize);
        let places = needed.max(self.least_places);
        let whole =
            ((digits.len() as i32 + exponent).max(0) as usize).max(self.least_whole).max(usize::from(places == 0));
        out.extend(is_negative.then_some(b'-'));
        for power in (0..whole).rev() {
            out.push(digit_at(power as i32));
            out.extend((power > 0 && power.is_multiple_of(self.group)).then_some(b','));
        }
        out.extend((places > 0).then_some(b'.'));
        out.extend((1..=places as i32).map(|place| digit_at(-place)));
    }
}

/// How a double compares with `digits * 10^exponent`, which is near it and has a fraction.
fn exactly_against(value: f64, digits: u64, exponent: i32) -> Ordering {
    let significand = value.to_bits() & ((1 << 52) - 1) | 1 << 52;
    let (places, twos) = (exponent.unsigned_abs(), 1075 - (value.to_bits() >> 52) as u32);
    match (10_u128.checked_pow(places).and_then(|unit| unit.checked_mul(significand.into())), twos) {
        (Some(scaled), ..70) => scaled.cmp(&(u128::from(digits) << twos)),
        _ => (num_bigint::BigUint::from(10_u8).pow(places) * significand)
            .cmp(&(num_bigint::BigUint::from(digits) << twos)),
    }
}
