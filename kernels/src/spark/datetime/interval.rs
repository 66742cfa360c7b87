//! Spark's ANSI intervals: their text, and their products with numbers.
//!
//! ```
//! use farro_kernels::spark::datetime::interval::{Field, Qualifier};
//!
//! let qualifier = Qualifier::new(Field::Year, Field::Month).unwrap();
//! assert_eq!(qualifier.parse(b"interval -'1-2' year to month"), Some(-14));
//! ```

use super::digits::{Reader, push_fraction};
use super::{DAY, HOUR, MINUTE, SECOND};
use crate::slice::round::Rounding;
use crate::text::TextWriter;

/// A part of an interval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[expect(missing_docs, clippy::exhaustive_enums, reason = "they are SQL's")]
pub enum Field {
    Year,
    Month,
    Day,
    Hour,
    Minute,
    Second,
}

struct Part {
    name: &'static str,
    /// In months or in microseconds.
    unit: i64,
    /// What comes before it, unless it leads.
    separator: u8,
    /// How many it may have if it leads.
    digits: usize,
}

const PARTS: [Part; 6] = [
    Part { name: "YEAR", unit: 12, separator: 0, digits: usize::MAX },
    Part { name: "MONTH", unit: 1, separator: b'-', digits: usize::MAX },
    Part { name: "DAY", unit: DAY, separator: 0, digits: 9 },
    Part { name: "HOUR", unit: HOUR, separator: b' ', digits: 10 },
    Part { name: "MINUTE", unit: MINUTE, separator: b':', digits: 12 },
    Part { name: "SECOND", unit: SECOND, separator: b':', digits: 13 },
];

/// The fields that a type of intervals has, such as `DAY TO MINUTE`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Qualifier {
    start: Field,
    end: Field,
}

impl Qualifier {
    /// `None` if the fields are out of order, or if only one of them counts months.
    pub fn new(start: Field, end: Field) -> Option<Self> {
        (start <= end && (start <= Field::Month) == (end <= Field::Month)).then_some(Self { start, end })
    }

    fn parts(self) -> &'static [Part] {
        &PARTS[self.start as usize..=self.end as usize]
    }

    fn words(self) -> impl Iterator<Item = &'static str> {
        let words = [PARTS[self.start as usize].name, "TO", PARTS[self.end as usize].name];
        words.into_iter().take(if self.start == self.end { 1 } else { 3 })
    }

    /// An interval as SQL's literal.
    pub fn print(self, interval: i64, out: &mut TextWriter) {
        out.push(if interval < 0 { "INTERVAL '-" } else { "INTERVAL '" });
        let mut rest = interval.unsigned_abs();
        for (at, part) in self.parts().iter().enumerate() {
            let width = if SECOND <= part.unit && part.unit < DAY { 2 } else { 1 };
            out.bytes.extend((at > 0).then_some(part.separator));
            write!(out, "{:0width$}", rest / part.unit as u64);
            rest %= part.unit as u64;
        }
        if self.end == Field::Second {
            push_fraction(rest as u32 * 1000, out);
        }
        out.push("'");
        self.words().for_each(|word| write!(out, " {word}"));
    }

    /// The interval that a string spells: as SQL's literal, or as what that has in quotes.
    pub fn parse(self, text: &[u8]) -> Option<i64> {
        let mut text = Reader::trimmed(text);
        let is_literal = word(&mut text, "INTERVAL");
        let mut is_negative = false;
        if is_literal {
            is_negative = spaces(&mut text).then(|| minus(&mut text))?;
            text.skip(b'\'').then_some(())?;
        }
        is_negative ^= minus(&mut text);
        let interval = self.parse_fields(&mut text, if is_negative { -1 } else { 1 })?;
        let is_closed =
            !is_literal || (text.skip(b'\'') && self.words().all(|next| spaces(&mut text) && word(&mut text, next)));
        (is_closed && text.is_empty()).then_some(interval)
    }

    fn parse_fields(self, text: &mut Reader, sign: i64) -> Option<i64> {
        let (parts, is_months) = (self.parts(), self.end <= Field::Month);
        let first = number(text, parts[0].digits)?;
        // A lone field may wrap around in Spark.
        match (self.start, self.end) {
            (Field::Year, Field::Year) => {
                return Some(i32::try_from(first.wrapping_mul(12)).ok()?.wrapping_mul(sign as i32).into());
            }
            (Field::Day | Field::Hour | Field::Minute, _) if parts.len() == 1 => {
                return Some((sign * first).wrapping_mul(parts[0].unit));
            }
            _ => {}
        }
        let mut total = i128::from(first) * i128::from(parts[0].unit);
        for (outer, part) in parts.iter().zip(&parts[1..]) {
            text.skip(part.separator).then_some(())?;
            let count = number(text, if is_months { usize::MAX } else { 2 })?;
            total += i128::from(count.checked_mul(part.unit).filter(|&length| length < outer.unit)?);
        }
        if self.end == Field::Second && text.skip(b'.') {
            total += i128::from(text.nanos(1..=9)? / 1000);
        }
        // Lone seconds take their sign from the whole ones, so minus zero loses it.
        let total = if self.start == Field::Second && first == 0 { total } else { total * i128::from(sign) };
        if is_months { i32::try_from(total).ok().map(i64::from) } else { total.try_into().ok() }
    }
}

fn word(text: &mut Reader, word: &str) -> bool {
    let found = text.0.split_at_checked(word.len()).filter(|(head, _)| head.eq_ignore_ascii_case(word.as_bytes()));
    found.map(|(_, rest)| text.0 = rest).is_some()
}

fn spaces(text: &mut Reader) -> bool {
    text.skip_while(|byte| matches!(byte, b' ' | b'\t'..=b'\r')) > 0
}

/// Reads a sign, if there is one. Spark takes a bar for a plus.
fn minus(text: &mut Reader) -> bool {
    !text.skip(b'|') && text.sign() == Some(-1)
}

fn number(text: &mut Reader, most_digits: usize) -> Option<i64> {
    let (start, count) = (text.0, text.skip_while(u8::is_ascii_digit));
    str::from_utf8(&start[..count]).ok().filter(|_| count <= most_digits)?.parse().ok()
}

/// An interval times the decimal `unscaled / 10^scale`, to the nearest unit. `None` if 128 bits cannot hold the product.
#[inline(always)]
pub fn multiply(interval: i64, unscaled: i128, scale: u32) -> Option<i128> {
    let product = match i64::try_from(unscaled) {
        Ok(narrow) => i128::from(interval) * i128::from(narrow),
        Err(_) => unscaled.checked_mul(interval.into())?,
    };
    Some(if scale == 0 { product } else { Rounding::TieAwayFromZero.drop_digits(product, scale) })
}

/// The same for a quotient. It is also `None` for a divisor of zero.
#[inline(always)]
pub fn divide(interval: i64, unscaled: i128, scale: u32) -> Option<i128> {
    let dividend = (i128::from(interval) * unscaled.signum()).checked_mul(10_i128.checked_pow(scale)?)?;
    unscaled
        .checked_abs()
        .filter(|&divisor| divisor != 0)
        .map(|divisor| Rounding::TieAwayFromZero.divide(dividend, divisor))
}

/// A product or a quotient in floats, to the nearest unit.
#[inline(always)]
pub fn from_float(units: f64) -> Option<i128> {
    units.is_finite().then(|| units.round() as i128)
}
