//! The digits that Java prints for a float, which are also what Spark turns into a decimal.
//!
//! Those of Java 17 are usually the shortest that identify the float, but not always: large integers keep more, the
//! search stops by slightly different tests in each of the integer widths that Java picks from, and in the two narrow
//! ones those tests can overflow. All of that shows in Spark's results, so all of it is here.

use std::num::Wrapping;
use std::ops::{Add, Div, Mul, Shl, Sub};
use std::str::FromStr;

use num_bigint::BigInt;

/// Which digits stand for a float. Java changed them in version 19.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Digits {
    /// Those of Java 18 and earlier, by which 2e23 is `1.9999999999999998E23`.
    Java17,
    /// The fewest that read as the float, and of those the nearest, but at least two.
    Shortest,
}

/// `f32` or `f64`.
pub(crate) trait Float: Copy + Into<f64> + FromStr + zmij::Float {
    const BITS: i32;
    /// The power of two that is its least positive value.
    const LEAST_PLACE: i32;

    fn nearest(value: f64) -> Self;
}

impl Float for f32 {
    const BITS: i32 = 24;
    const LEAST_PLACE: i32 = -149;

    fn nearest(value: f64) -> Self {
        value as Self
    }
}

impl Float for f64 {
    const BITS: i32 = 53;
    const LEAST_PLACE: i32 = -1074;

    fn nearest(value: f64) -> Self {
        value
    }
}

/// The number `digits * 10^exponent`.
pub(crate) type Scientific = (u64, i32);

impl Digits {
    /// What is printed for the magnitude of a float that is finite and not zero.
    #[inline]
    pub(crate) fn of<F: Float>(self, value: F) -> Scientific {
        self.unless_shortest(value).unwrap_or_else(|| shortest(value))
    }

    /// The same, or `None` if that is sure to be the shortest form.
    #[inline]
    pub(crate) fn unless_shortest<F: Float>(self, value: F) -> Option<Scientific> {
        let value = value.into().abs();
        let (field, fraction) = ((value.to_bits() >> 52) as i32, value.to_bits() & ((1 << 52) - 1));
        let significand = fraction | u64::from(field > 0) << 52;
        let top_bit = field.max(1) - 1075 + significand.ilog2() as i32;
        let last_place = (top_bit + 1 - F::BITS).max(F::LEAST_PLACE);
        // Only with so few bits can a second digit be nearer than none.
        let is_coarse = top_bit - last_place < 10;
        if self == Self::Shortest {
            return is_coarse.then(|| at_least_two(value, shortest(F::nearest(value))));
        }
        let odd = significand >> significand.trailing_zeros();
        let lowest_bit = top_bit - odd.ilog2() as i32;
        if top_bit <= 62 && lowest_bit >= 0 {
            // An integer loses only as many digits as a quarter of its last place has after its first.
            let dropped = (1u64 << (last_place - 2).max(0)).ilog10();
            let unit = 10u64.pow(dropped);
            return Some(trimmed(((value as u64 + unit / 2) / unit, dropped as i32)));
        }

        // A tangent to the logarithm, so the estimate is right or one too high.
        let mantissa = (significand << (52 - significand.ilog2())) as i64 as f64 / (1u64 << 52) as f64;
        #[expect(clippy::approx_constant, reason = "Java rounds the constant so")]
        let estimate = (mantissa - 1.5) * 0.289529654 + 0.176091259 + f64::from(top_bit) * 0.301029995663981;
        let exponent = estimate.floor() as i32;

        // value / 10^exponent = odd * 5^up * 2^a / (5^down * 2^b), and the margin of half a last place is 5^up * 2^c.
        let (up, down) = ((-exponent).max(0), exponent.max(0));
        let twos = [lowest_bit - exponent, 0, last_place - 1 - i32::from(odd == 1) - exponent];
        let [a, b, c] = twos.map(|power| power - twos[2].min(0));
        let bits = (odd.ilog2() as i32 + 1 + a + bits_of_fives(up)).max(b + 1 + bits_of_fives(down + 1));
        // The search departs from the shortest form only by an overflow, by the narrow margin of a power of two, or
        // where the end of the margin has few digits, which takes an integer below 10^41.
        let may_depart = matches!(bits, 29..32 | 61..64) || odd == 1 || (63..137).contains(&top_bit) || is_coarse;
        may_depart.then(|| Search { terms: [(odd, up, a), (1, down, b), (1, up, c)], exponent }.run_in(bits))
    }
}

/// Java's estimate of the width of a power of five.
#[inline]
fn bits_of_fives(power: i32) -> i32 {
    match power {
        0 => 0,
        1..=26 => ((power * 2378) >> 10) + 1,
        _ => 3 * power,
    }
}

#[inline]
fn trimmed((mut digits, mut exponent): Scientific) -> Scientific {
    while digits % 10 == 0 {
        (digits, exponent) = (digits / 10, exponent + 1);
    }
    (digits, exponent)
}

pub(crate) fn shortest<F: Float>(value: F) -> Scientific {
    read(zmij::Buffer::new().format_finite(value))
}

#[cold]
fn at_least_two(value: f64, shortest: Scientific) -> Scientific {
    if shortest.0 < 10 { read(&format!("{value:.1e}")) } else { shortest }
}

/// The magnitude of a number that a formatter has written.
fn read(text: &str) -> Scientific {
    let (mut digits, mut exponent, mut is_fraction) = (0, 0, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'0'..=b'9' => {
                (digits, exponent) = (10 * digits + u64::from(byte - b'0'), exponent - i32::from(is_fraction));
            }
            b'.' => is_fraction = true,
            b'e' => return trimmed((digits, exponent + text[at + 1..].parse::<i32>().expect("it is an exponent"))),
            _ => {}
        }
    }
    trimmed((digits, exponent))
}

struct Search {
    /// The numerator, the denominator and the margin, each as a factor, a power of five and a power of two.
    terms: [(u64, i32, i32); 3],
    exponent: i32,
}

impl Search {
    #[inline(never)]
    fn run_in(self, bits: i32) -> Scientific {
        match bits {
            ..32 => self.run(true, |value| Wrapping(value as i32), |digit| digit.0 as u64),
            32..64 => self.run(true, |value| Wrapping(value as i64), |digit| digit.0 as u64),
            64..112 => self.run(false, i128::from, |digit| digit as u64),
            _ => self.run(false, BigInt::from, |digit| digit.try_into().expect("it is one digit")),
        }
    }

    /// Yields digits until those so far, or those plus one in the last place, are within the margin of the value.
    fn run<E>(self, is_fixed_width: bool, widen: impl Fn(u64) -> E, narrow: impl Fn(E) -> u64) -> Scientific
    where
        E: Clone + Ord + Add<Output = E> + Sub<Output = E> + Mul<Output = E> + Div<Output = E> + Shl<usize, Output = E>,
    {
        let [mut rest, unit, mut margin] = self.terms.map(|(factor, fives, twos)| {
            let steps = (0..fives).step_by(13).map(|done| 5u64.pow((fives - done).min(13) as u32));
            steps.fold(widen(factor), |product, step| product * widen(step)) << twos as usize
        });
        let (ten_units, zero) = (unit.clone() * widen(10), widen(0));
        let (mut digits, mut exponent) = (0, self.exponent + 1);
        loop {
            let (first, digit) = (exponent > self.exponent, rest.clone() / unit.clone());
            (rest, margin) = ((rest - digit.clone() * unit.clone()) * widen(10), margin * widen(10));
            (digits, exponent) = (10 * digits + narrow(digit), exponent - 1);
            let (overflowed, reach) = (margin <= zero, rest.clone() + margin.clone());
            let low = overflowed || rest < margin;
            let high = overflowed || if is_fixed_width { reach > ten_units } else { reach >= ten_units };
            // Scientific notation always has a second digit.
            let scientific = !(-3..8).contains(&(exponent - i32::from(digits == 0 && !high)));
            if (low || high) && !(first && scientific) {
                let past_half = rest.clone() + rest - ten_units;
                let nearer_above = past_half > zero || (past_half == zero && digits % 2 == 1);
                let found = (digits + u64::from(high && (!low || nearer_above)), exponent);
                // Java prints a last zero, unless a carry has run through all the digits.
                return Some(trimmed(found)).filter(|&(digits, _)| digits == 1).unwrap_or(found);
            }
        }
    }
}
