//! Numbers and dates from text, a row in each lane.
//!
//! These read only the plain forms, on which every dialect agrees, and set a bit of `parsed` for each row that they
//! read, as a word for every 64 rows. The caller reads the others by its own rules. Their values are any.

mod lanes;

use super::spans::{Spans, for_each_block};
use super::sweep::exceeding;
use crate::Result;
use crate::bitmap::BLOCK;
use crate::error::{check_count, check_len, check_room};
use crate::simd::{Kernel, Simd, dispatch};
use crate::slice::calendar::Day;
use crate::strings::Strings;

/// Reads the strings that are 1 to 19 digits, perhaps after a `-`, and fit.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::parse_integers};
/// let (mut out, mut parsed) = ([0; 2], [0]);
/// parse_integers(Strings::new(&[0, 3, 5], b"-12 7")?, &mut out, &mut parsed)?;
/// assert_eq!((out[0], parsed), (-12, [0b01]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn parse_integers(strings: Strings<'_>, out: &mut [i64], parsed: &mut [u64]) -> Result<()> {
    parse_into(strings, Form::Integer { least: i64::MIN, greatest: i64::MAX }, out, parsed, |value| value)
}

/// Reads the same strings, and those with a point between two digits, as unscaled decimals. It leaves the ones with over
/// `scale` digits after the point, or over `18 - scale` before it. `scale` is at most 18.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::parse_decimals};
/// let (mut out, mut parsed) = ([0; 2], [0]);
/// parse_decimals(Strings::new(&[0, 4, 5], b"-1.57")?, 2, &mut out, &mut parsed)?;
/// assert_eq!((out, parsed), ([-150, 700], [0b11]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn parse_decimals(strings: Strings<'_>, scale: u8, out: &mut [i64], parsed: &mut [u64]) -> Result<()> {
    check_count("the scale", scale.into(), DECIMAL_DIGITS.into(), "at most 18")?;
    parse_into(strings, Form::Decimal { precision: DECIMAL_DIGITS, scale }, out, parsed, |value| value)
}

/// Reads the strings of 1 to 19 digits, perhaps after a `-` and with a point between two, as the nearest floats.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::parse_floats};
/// let (mut out, mut parsed) = ([0.0; 2], [0]);
/// parse_floats(Strings::new(&[0, 3, 6], b"0.11e9")?, &mut out, &mut parsed)?;
/// assert_eq!((out[0], parsed), (0.1, [0b01]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn parse_floats(strings: Strings<'_>, out: &mut [f64], parsed: &mut [u64]) -> Result<()> {
    parse_into(strings, Form::Float, out, parsed, |bits| f64::from_bits(bits as u64))
}

/// Reads the strings that are a date as `yyyy-mm-dd`, as days since 1970.
///
/// ```
/// # use farro_kernels::slice::{Strings, text::parse_dates};
/// let (mut out, mut parsed) = ([0; 2], [0]);
/// parse_dates(Strings::new(&[0, 10, 20], b"1970-02-011970-02-29")?, &mut out, &mut parsed)?;
/// assert_eq!((out[0], parsed), (31, [0b01]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn parse_dates(strings: Strings<'_>, out: &mut [i32], parsed: &mut [u64]) -> Result<()> {
    parse_into(strings, Form::Date, out, parsed, |day| day as i32)
}

fn parse_into<T>(
    strings: Strings<'_>,
    form: Form,
    out: &mut [T],
    parsed: &mut [u64],
    to: impl Fn(i64) -> T,
) -> Result<()> {
    check_len("the output", out.len(), strings.len())?;
    check_room("the bits of the rows that were read", parsed.len(), strings.len().div_ceil(BLOCK))?;
    let mut values = [0; BLOCK];
    for_each_block(strings, |spans| {
        parsed[spans.first / BLOCK] = form.parse(spans, &mut values)?;
        out[spans.first..].iter_mut().zip(&values).for_each(|(out, &value)| *out = to(value));
        Ok(())
    })
}

/// The digits that any decimal in 64 bits can have.
pub(crate) const DECIMAL_DIGITS: u8 = 18;
/// The digits that always fit a `u64`.
const DIGITS: usize = 19;

const POWERS: [u64; 32] = {
    let (mut powers, mut exponent) = ([1; 32], 1);
    while exponent <= DIGITS {
        powers[exponent] = 10 * powers[exponent - 1];
        exponent += 1;
    }
    powers
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Integer {
        least: i64,
        greatest: i64,
    },
    /// The scale is at most the precision, and that at most [`DECIMAL_DIGITS`].
    Decimal {
        precision: u8,
        scale: u8,
    },
    /// Its values are the floats' bits.
    Float,
    Date,
}

impl Form {
    /// Reads a block, and returns the rows that it could.
    pub fn parse(self, spans: &Spans, out: &mut [i64; BLOCK]) -> Result<u64> {
        dispatch(Parse { form: self, spans, out })
    }

    /// The scalar twin.
    #[inline(never)]
    fn of(self, text: &[u8]) -> Option<i64> {
        let number = |digits: &[u8]| {
            let is_plain = (1..=DIGITS).contains(&digits.len()) && digits.iter().all(u8::is_ascii_digit);
            is_plain.then(|| digits.iter().fold(0, |value, digit| 10 * value + i128::from(digit - b'0')))
        };
        if self == Self::Date {
            let [year @ .., b'-', m0, m1, b'-', d0, d1] = *<&[u8; 10]>::try_from(text).ok()? else { return None };
            let (year, month, day) = (number(&year)? as i64, number(&[m0, m1])? as i64, number(&[d0, d1])? as i64);
            let found = Day(Day::first_of(year, month).0 + day - 1);
            return (found.civil() == (year, month, day)).then_some(found.0);
        }
        let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
        let mut fields = text.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (fields.next()?, fields.next());
        let (after, places) = fraction.map_or(Some((0, 0)), |digits| Some((number(digits)?, digits.len())))?;
        let magnitude = number(whole).filter(|_| whole.len() + places <= DIGITS)? * i128::from(POWERS[places]) + after;
        match self {
            Self::Integer { least, greatest } => {
                i64::try_from(sign * magnitude).ok().filter(|value| places == 0 && (least..=greatest).contains(value))
            }
            Self::Decimal { precision, scale } => (places <= scale.into() && whole.len() <= (precision - scale).into())
                .then(|| (sign * magnitude) as i64 * POWERS[usize::from(scale) - places] as i64),
            _ => Some((sign as f64 * str::from_utf8(text).ok()?.parse::<f64>().ok()?).to_bits() as i64),
        }
    }
}

struct Parse<'s, 'a> {
    form: Form,
    spans: &'s Spans<'a>,
    out: &'s mut [i64; BLOCK],
}

impl Kernel for Parse<'_, '_> {
    type Output = u64;

    fn scalar(self) -> u64 {
        let read = |row: usize| self.form.of(self.spans.get(row)).map(|value| self.out[row] = value).is_some();
        (0..self.spans.count).map(read).enumerate().fold(0, |bits, (row, is_read)| bits | u64::from(is_read) << row)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> u64 {
        if self.form == Form::Date {
            lanes::dates(simd, self.spans, self.out)
        } else if exceeding(simd, &self.spans.lens, 8) == 0 {
            lanes::numbers::<S, 1>(simd, self.form, self.spans, self.out)
        } else if exceeding(simd, &self.spans.lens, 16) == 0 {
            lanes::numbers::<S, 2>(simd, self.form, self.spans, self.out)
        } else {
            lanes::numbers::<S, 3>(simd, self.form, self.spans, self.out)
        }
    }
}
