//! Floats from text.

use crate::slice::cast::java::Float;
use crate::slice::round::Rounding;
use crate::spark::text::{java_trim, split_sign};

/// What Spark casts a string to. That is Java's `Double.parseDouble`, which takes hexadecimal and a suffix of `d` or `f`
/// too, or else `inf`, `infinity` or `nan` in any letter case.
#[inline]
pub fn parse_double(text: &[u8]) -> Option<f64> {
    parse(text)
}

/// The same, rounded once to a float.
#[inline]
pub fn parse_float(text: &[u8]) -> Option<f32> {
    parse(text)
}

fn parse<F: Float>(text: &[u8]) -> Option<F> {
    let text = java_trim(text);
    let (is_negative, unsigned) = split_sign(text);
    let is = |word: &str| unsigned.eq_ignore_ascii_case(word.as_bytes());
    let magnitude = match unsigned {
        [b'0', b'x' | b'X', rest @ ..] => hexadecimal::<F>(without_suffix(rest))?,
        [b'0'..=b'9' | b'.', ..] => return str::from_utf8(without_suffix(text)).ok()?.parse().ok(),
        _ if is("inf") || is("infinity") => f64::INFINITY,
        // Only Java's own spelling takes a sign.
        _ => return (unsigned == b"NaN" || text.eq_ignore_ascii_case(b"nan")).then(|| F::nearest(f64::NAN)),
    };
    Some(F::nearest(if is_negative { -magnitude } else { magnitude }))
}

fn without_suffix(text: &[u8]) -> &[u8] {
    if let [rest @ .., b'd' | b'D' | b'f' | b'F'] = text { rest } else { text }
}

/// Digits with at most one point, then `p` and a power of two. The result is a value of `F`, or is beyond them all.
#[cold]
fn hexadecimal<F: Float>(text: &[u8]) -> Option<f64> {
    let (mantissa, power) = str::from_utf8(text).ok()?.split_once(['p', 'P'])?;
    let ((whole, fraction), (is_negative, power)) =
        (mantissa.split_once('.').unwrap_or((mantissa, "")), split_sign(power.as_bytes()));
    if power.is_empty() || whole.len() + fraction.len() == 0 {
        return None;
    }
    let append = |power: i64, &digit| Some((10 * power + i64::from(char::from(digit).to_digit(10)?)).min(1 << 40));
    let power = power.iter().try_fold(0, append)?;
    let (mut significand, mut place) = (0_u64, if is_negative { -power } else { power } - 4 * fraction.len() as i64);
    for digit in whole.chars().chain(fraction.chars()) {
        match u64::from(digit.to_digit(16)?) {
            digit if significand < 1 << 60 => significand = significand << 4 | digit,
            // All that counts of the further digits is whether they break a tie.
            digit => (significand, place) = (significand | u64::from(digit != 0), place + 4),
        }
    }
    let bits = i64::from(u64::BITS - significand.leading_zeros());
    let dropped = (bits - i64::from(F::BITS)).max(i64::from(F::LEAST_PLACE) - place).max(0);
    let rounded = Rounding::TieToEven.divide(significand.into(), 1 << dropped.min(100));
    Some(libm::scalbn(rounded as f64, (place + dropped).min(2000) as i32))
}
