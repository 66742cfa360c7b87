//! The vector bodies. A lane holds eight characters of a row, the first in its lowest byte.

use super::{DIGITS, Form, POWERS};
use crate::bitmap::{BLOCK, SetBits};
use crate::formula::vectors;
use crate::simd::{Longs, Simd, Vector};
use crate::slice::text::spans::Spans;
use crate::slice::text::sweep::lanes;

type Words<S> = Vector<S, u64>;

/// A word with `byte` in each of its bytes.
const fn repeated(byte: u8) -> u64 {
    u64::from_le_bytes([byte; 8])
}

/// Bits that are set where a byte is above 9.
#[inline(always)]
fn beyond_digits<S: Simd>(digits: Words<S>) -> Words<S> {
    let nines = Vector::splat(digits.simd, 9_u8);
    (digits.cast().max(nines) ^ nines).cast()
}

/// Each two digits as a number in 16 bits.
#[inline(always)]
fn pairs<S: Simd>(digits: Words<S>) -> Vector<S, u32> {
    ((digits.cast::<u16>() * Vector::splat(digits.simd, 10 << 8 | 1)) >> 8).cast()
}

/// The number that eight digits spell, the first in the lowest byte.
#[inline(always)]
fn number<S: Simd>(digits: Words<S>) -> Words<S> {
    let halves = ((pairs(digits) * Vector::splat(digits.simd, 100 << 16 | 1)) >> 16).cast::<u64>();
    halves.mul_low_halves(halves.constant(10_000)) + (halves >> 32)
}

/// Reads the strings that fit `WORDS` words. They are set flush with the end of those, after zeros.
#[inline(always)]
pub(super) fn numbers<S: Simd, const WORDS: usize>(simd: S, form: Form, spans: &Spans, out: &mut [i64; BLOCK]) -> u64 {
    let (mut staged, mut parsed) = ([[0; BLOCK]; WORDS], 0);
    for (word, staged) in staged.iter_mut().enumerate() {
        let places = lanes(
            #[inline(always)]
            |row| if word == 0 { 0 } else { spans.lens[row].saturating_sub(8 * (WORDS - word) as u32) },
        );
        *staged = spans.fetch::<u64>(&places);
    }
    let (zero, one, mut hard) = (Words::zero(simd), Words::splat(simd, 1), 0);
    for row in vectors::<S, u64>().take(spans.count.div_ceil(Words::<S>::LANES)) {
        let lens = Vector::<S, i64>::convert(simd, &spans.lens[row..]);
        let negative = (Words::load(simd, &staged[0][row..]) & one.constant(0xFF)).eq(one.constant(b'-'.into()));
        let (mut words, mut digits) = ([zero; WORDS], lens + negative.cast());
        for (word, digit) in words.iter_mut().enumerate() {
            let room = lens.constant(8 * (WORDS - word) as i64);
            // Both halves of a small negative number are negative, so the quicker maximum of 32 bits will do.
            let (lacking, unused) = ((room - lens).cast::<i32>(), (room - digits).cast::<i32>());
            let bytes = Words::load(simd, &staged[word][row..]) ^ one.constant(repeated(b'0'));
            *digit = bytes.bytes_moved_up(lacking.max(zero.cast()).cast())
                & (!zero).bytes_moved_up(unused.max(zero.cast()).cast());
        }
        let (mut has_point, mut places) = (zero, zero);
        if !matches!(form, Form::Integer { .. }) {
            // From the last word to the first, the bytes before a point move up into its place.
            for word in (0..WORDS).rev() {
                let points = words[word].cast::<u8>().eq(Vector::splat(simd, b'.' ^ b'0')).cast::<u64>();
                let is_here = !points.eq(zero);
                let moved = (((points & (zero - points)) << 8) - one) & is_here | has_point;
                let carried = if word == 0 { zero } else { words[word - 1] >> 56 };
                words[word] = words[word] & !moved | (words[word] << 8 | carried) & moved;
                (has_point, places) = (has_point | is_here, places + (!moved & one.constant(repeated(1))));
            }
            (digits, places) = (digits + has_point.cast(), places.sum_of_bytes() & has_point);
        }
        let (mut magnitude, mut strays) = (number(words[0]), beyond_digits(words[0]));
        for &word in &words[1..] {
            let shifted = match WORDS {
                2 => magnitude.mul_low_halves(one.constant(POWERS[8])),
                _ => magnitude * one.constant(POWERS[8]),
            };
            (magnitude, strays) = (shifted + number(word), strays | beyond_digits(word));
        }
        let (magnitude, places, negative) = (magnitude.cast::<i64>(), places.cast::<i64>(), negative.cast::<i64>());
        let is_plain = strays.eq(zero).cast()
            & digits.gt(places)
            & !(digits.gt(lens.constant(DIGITS as i64)) | lens.gt(lens.constant(8 * WORDS as i64)))
            & !(has_point.cast() & places.eq(zero.cast()));
        let (value, is_unfit) = match form {
            Form::Integer { least, greatest } => {
                // A magnitude of 2^63 or more reads as negative. Only that of the least integer fits.
                let value = magnitude.with_sign(negative);
                let is_least = negative & magnitude.eq(lens.constant(i64::MIN));
                (value, magnitude & !is_least | value.outside(least, greatest))
            }
            Form::Decimal { precision, scale } => {
                let missing = lens.constant(scale.into()) - places;
                let scaled = magnitude * powers(missing);
                (scaled.with_sign(negative), missing | (digits + missing).gt(lens.constant(precision.into())))
            }
            _ => {
                let (quotient, is_sure) = divided(magnitude, powers(places));
                hard |= (is_plain & !is_sure).sign_bits() << row;
                (quotient | negative << 63, zero.cast())
            }
        };
        value.store(&mut out[row..]);
        parsed |= (is_plain & !is_unfit).sign_bits() << row;
    }
    for row in SetBits(hard) {
        out[row] = form.of(spans.get(row)).expect("the row is plain");
    }
    parsed
}

/// The bits of the float that is nearest to each quotient by a power of ten, and the mask of those that it is sure of.
#[inline(always)]
fn divided<S: Simd>(dividend: Longs<S>, divisor: Longs<S>) -> (Longs<S>, Longs<S>) {
    const FRACTION: i64 = (1 << 52) - 1;
    // Up to 2^53 both are floats, and one division rounds as it should.
    let (mut bits, is_exact) = ((dividend.to_real() / divisor.to_real()).cast::<i64>(), !dividend.outside(0, 1 << 53));
    if !(!is_exact).any() {
        return (bits, is_exact);
    }
    // Otherwise it is off by under two units. The remainder at its own scale tells by how many, and fits 64 bits.
    let (fraction, shift) = (bits & bits.constant(FRACTION), bits.constant(1075) - (bits.cast::<u64>() >> 52).cast());
    let scaled = dividend.cast::<u64>().bits_moved_up(shift.cast()).cast::<i64>();
    let mut remainder = (scaled - (fraction + bits.constant(FRACTION + 1)) * divisor) & !is_exact;
    let half = (divisor.cast::<u64>() >> 1).cast::<i64>();
    let below = half.constant(0) - half;
    for _ in 0..2 {
        let (up, down) = (remainder.gt(half), remainder.lt(below));
        (bits, remainder) = (bits - up + down, remainder - (divisor & up) + (divisor & down));
    }
    // A tie is left to the twin, and so is a float whose neighbours have another scale.
    let is_clear = remainder.lt(half) & remainder.gt(below) & !fraction.outside(4, FRACTION - 4);
    (bits, is_exact | is_clear & !(dividend | shift).is_negative())
}

/// Ten to each exponent that is from 0 to 18.
#[inline(always)]
fn powers<S: Simd>(exponents: Vector<S, i64>) -> Vector<S, i64> {
    // A column mostly has the same number of places in every row.
    let first = exponents.lane(0);
    if !(exponents ^ exponents.constant(first)).any() {
        return exponents.constant(POWERS[first as usize % 32] as i64);
    }
    Vector::from_fn(
        exponents.simd,
        #[inline(always)]
        |lane| POWERS[exponents.lane(lane) as usize % 32] as i64,
    )
}

/// Reads the dates.
#[inline(always)]
pub(super) fn dates<S: Simd>(simd: S, spans: &Spans, out: &mut [i64; BLOCK]) -> u64 {
    /// The days from the March before the year -400 to 1970.
    const EPOCH: i32 = 719_468 + 146_097;
    const DASHES: u64 = 0xFF << 32 | 0xFF << 56;
    let (staged, mut parsed) = ([spans.fetch::<u64>(&[0; BLOCK]), spans.fetch::<u64>(&[2; BLOCK])], 0);
    let (pattern, mut days) = (Words::splat(simd, u64::from_le_bytes(*b"0000-00-")), [0_i32; BLOCK]);
    for row in vectors::<S, i32>() {
        let (mut numbers, mut strays) = ([pattern; 2], [pattern; 2]);
        for half in 0..2 {
            let at = row + half * Words::<S>::LANES;
            let start = Words::load(simd, &staged[0][at..]) ^ pattern;
            let end = Words::load(simd, &staged[1][at..]) ^ pattern.constant(repeated(b'0'));
            let digits = start & pattern.constant(0xFFFF_FFFF)
                | (start >> 8) & pattern.constant(0xFFFF << 32)
                | end & pattern.constant(0xFFFF << 48);
            (numbers[half], strays[half]) =
                (pairs(digits).cast(), beyond_digits(digits) | start & pattern.constant(DASHES));
        }
        let (years, rest) = numbers[0].cast::<i32>().deinterleave(numbers[1].cast());
        let strays = strays[0].cast::<i32>().deinterleave(strays[1].cast());
        let (zero, low) = (years.constant(0), years.constant(0xFFFF));
        let (century, year, month, day) = (years & low, years >> 16, rest & low, rest >> 16);
        let is_leap = (year.eq(zero).select(century, year) & zero.constant(3)).eq(zero);
        let usual = zero.constant(30) + ((month ^ (month >> 3)) & zero.constant(1));
        let longest = month.eq(zero.constant(2)).select(zero.constant(28) - is_leap, usual);
        let is_date = (strays.0 | strays.1).eq(zero)
            & Vector::load(simd, &spans.lens[row..]).eq(zero.constant(10))
            & !(month.outside(1, 12) | day.eq(zero) | day.gt(longest));
        // In a year that starts in March, the leap day comes last.
        let is_early = month.lt(zero.constant(3));
        let years = century * zero.constant(100) + year + is_early + zero.constant(400);
        let centuries = century + (is_early & year.eq(zero)) + zero.constant(4);
        let since_march = ((month + (is_early & zero.constant(12))) * zero.constant(979) - zero.constant(2919)) >> 5;
        let before = years * zero.constant(365) + (years >> 2) - centuries + (centuries >> 2) + since_march;
        (before + day - zero.constant(EPOCH + 1)).store(&mut days[row..]);
        parsed |= is_date.sign_bits() << row;
    }
    for (out, day) in out.iter_mut().zip(&days) {
        *out = (*day).into();
    }
    parsed
}
