//! Numbers and dates as text, a row in each lane.

use std::io::Write;

use super::spans::Lanes;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::error::{check_count, check_len, check_room};
use crate::formula::vectors;
use crate::simd::{Divisor, Kernel, Simd, Vector, dispatch};
use crate::slice::calendar::{self, Day};
use crate::writer::append;

/// The most bytes in the text of one value.
pub const MAX_PRINTED: usize = 21;

/// Writes each unscaled decimal with `scale` digits after its point, or at scale 0 each integer. `scale` is at most 18.
/// `offsets` has a slot more than there are values, and `bytes` has [`MAX_PRINTED`] for each.
///
/// ```
/// # use farro_kernels::slice::text::{MAX_PRINTED, print_decimals};
/// let (mut offsets, mut bytes) = ([0; 3], [0; 2 * MAX_PRINTED]);
/// print_decimals(&[-5, 1250], 2, &mut offsets, &mut bytes)?;
/// assert_eq!((offsets, &bytes[..10]), ([0, 5, 10], &b"-0.0512.50"[..]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn print_decimals(values: &[i64], scale: u8, offsets: &mut [i32], bytes: &mut [u8]) -> Result<()> {
    print_into(Values::Decimals(values, scale), offsets, bytes)
}

/// Like [`print_decimals`], for dates as `yyyy-mm-dd`. A year outside 0 to 9999 has a sign.
///
/// ```
/// # use farro_kernels::slice::text::{MAX_PRINTED, print_dates};
/// let (mut offsets, mut bytes) = ([0; 2], [0; MAX_PRINTED]);
/// print_dates(&[31], &mut offsets, &mut bytes)?;
/// assert_eq!(&bytes[..offsets[1] as usize], b"1970-02-01");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn print_dates(dates: &[i32], offsets: &mut [i32], bytes: &mut [u8]) -> Result<()> {
    print_into(Values::Dates(dates), offsets, bytes)
}

fn print_into(values: Values, offsets: &mut [i32], bytes: &mut [u8]) -> Result<()> {
    check_len("the offsets", offsets.len(), values.len() + 1)?;
    check_count("the number of rows", values.len(), i32::MAX as usize / MAX_PRINTED, "few enough for 32-bit offsets")?;
    check_room("the bytes", bytes.len(), values.len() * MAX_PRINTED)?;
    let mut end = 0;
    offsets[0] = 0;
    values.for_each_block(&mut |first, count, printed| {
        for (row, offset) in offsets[first + 1..][..count].iter_mut().enumerate() {
            let (tail, len) = (printed.tail(row), printed.lens[row] as usize);
            bytes[end..][..MAX_PRINTED].copy_from_slice(&tail[..MAX_PRINTED]);
            end += len;
            *offset = end as i32;
        }
        Ok(())
    })
}

#[derive(Clone, Copy)]
pub(crate) enum Values<'a> {
    Decimals(&'a [i64], u8),
    Dates(&'a [i32]),
}

impl Values<'_> {
    pub fn len(self) -> usize {
        match self {
            Self::Decimals(values, _) => values.len(),
            Self::Dates(dates) => dates.len(),
        }
    }

    /// Calls `visit` with the first row of each block, its number of rows and their text.
    pub fn for_each_block(self, visit: &mut dyn FnMut(usize, usize, &mut Printed) -> Result<()>) -> Result<()> {
        if let Self::Decimals(_, scale) = self {
            check_count("the scale", scale.into(), 18, "at most 18")?;
        }
        let out = &mut Printed { slots: [[0; SLOT]; BLOCK + 2], lens: [0; BLOCK] };
        for first in (0..self.len()).step_by(BLOCK) {
            let count = BLOCK.min(self.len() - first);
            match self {
                Self::Decimals(values, scale) => dispatch(Decimals { values: &values[first..][..count], scale, out })?,
                Self::Dates(dates) => dispatch(Dates { dates: &dates[first..][..count], out })?,
            }
            visit(first, count, out)?;
        }
        Ok(())
    }
}

const SLOT: usize = 32;
/// Where the text in a slot ends.
const END: usize = 24;

/// The text of a block of values.
#[repr(C, align(64))]
pub(crate) struct Printed {
    /// The last two are spare, so that a whole chunk can be read from the start of any text.
    slots: [[u8; SLOT]; BLOCK + 2],
    pub lens: Lanes,
}

type Words<S> = Vector<S, u64>;

const ZEROS: u64 = u64::from_le_bytes([b'0'; 8]);

impl Printed {
    /// A row's text, and what follows it.
    #[inline(always)]
    pub fn tail(&self, row: usize) -> &[u8] {
        let start = SLOT * (row % BLOCK) + END.wrapping_sub(self.lens[row % BLOCK] as usize) % SLOT;
        &self.slots.as_flattened()[start..][..SLOT]
    }

    /// Appends the text of the first `count` rows, and returns where each ends among the new bytes.
    pub fn pack(&self, count: usize, out: &mut Vec<u8>) -> Result<Lanes> {
        let mut ends = [0; BLOCK];
        append(out, count * MAX_PRINTED + SLOT, |out| {
            out.window(count * MAX_PRINTED + SLOT, |out| {
                for (row, end) in ends[..count].iter_mut().enumerate() {
                    out.push_prefix(
                        bytemuck::pod_read_unaligned::<[u128; 2]>(self.tail(row)),
                        self.lens[row] as usize % SLOT,
                    );
                    *end = out.len() as u32;
                }
            });
            Ok(())
        })?;
        Ok(ends)
    }

    fn set(&mut self, row: usize, text: std::fmt::Arguments) {
        let slot = &mut self.slots[row][..END];
        let mut rest = &mut *slot;
        rest.write_fmt(text).expect("a slot holds any value");
        let spare = rest.len();
        slot.rotate_right(spare);
        self.lens[row] = (END - spare) as u32;
    }

    #[cold]
    fn set_date(&mut self, row: usize, date: i32) {
        let (year, month, day) = Day(date.into()).civil();
        match year {
            0..=9999 => self.set(row, format_args!("{year:04}-{month:02}-{day:02}")),
            _ => self.set(row, format_args!("{year:+05}-{month:02}-{day:02}")),
        }
    }

    /// Stores the three words of each of a vector of rows.
    #[inline(always)]
    fn store<S: Simd>(&mut self, row: usize, words: [Words<S>; 3]) {
        let (even, odd) = (words[0].interleave(words[2]), words[1].interleave(words[1]));
        let ((a, b), (c, d)) = (even.0.interleave(odd.0), even.1.interleave(odd.1));
        let bytes = &mut self.slots.as_flattened_mut()[SLOT * row..][..4 * S::BYTES];
        a.store(bytes);
        b.store(&mut bytes[S::BYTES..]);
        c.store(&mut bytes[2 * S::BYTES..]);
        d.store(&mut bytes[3 * S::BYTES..]);
    }
}

const GROUP: u64 = 100_000_000;

/// The quotient and the remainder of each number by 10^8. `is_small` says that all are below 2^40.
#[inline(always)]
fn split<S: Simd>(numbers: Words<S>, is_small: bool) -> (Words<S>, Words<S>) {
    // A shift divides by the twos in it, and leaves 5^8.
    let (rest, fives) = (numbers >> 8, numbers.constant(GROUP >> 8));
    if is_small {
        let quotient = rest.mul_low_halves(rest.constant(1_441_151_881)) >> 49;
        return (quotient, numbers - quotient.mul_low_halves(rest.constant(GROUP)));
    }
    let (quotient, remainder) = Divisor::new(fives.cast()).step(rest.cast(), rest.cast::<i64>().to_real());
    (quotient.cast(), remainder.cast::<u64>() << 8 | numbers & rest.constant(0xFF))
}

/// The eight digits of each number below 10^8, the first in the lowest byte. Each step halves the lanes, and divides by
/// a multiplication that is exact for values so small.
#[inline(always)]
fn digits<S: Simd>(numbers: Words<S>) -> Words<S> {
    let high = numbers.mul_low_halves(numbers.constant(3_518_437_209)) >> 45;
    let fours = (high | (numbers - high.mul_low_halves(high.constant(10_000))) << 32).cast::<u32>();
    let high = (fours * fours.constant(5243)) >> 19;
    let twos = (high | (fours - (high.cast::<u16>() * Vector::splat(high.simd, 100)).cast()) << 16).cast::<u16>();
    let high = (twos * twos.constant(103)) >> 10;
    (high | (twos - high * high.constant(10)) << 8).cast()
}

struct Decimals<'s> {
    values: &'s [i64],
    scale: u8,
    out: &'s mut Printed,
}

impl Kernel for Decimals<'_> {
    type Output = ();

    fn scalar(self) {
        let (unit, places) = (10_u64.pow(self.scale.into()), usize::from(self.scale));
        for (row, &value) in self.values.iter().enumerate() {
            let (sign, magnitude) = (if value < 0 { "-" } else { "" }, value.unsigned_abs());
            match places {
                0 => self.out.set(row, format_args!("{value}")),
                _ => self.out.set(row, format_args!("{sign}{}.{:0places$}", magnitude / unit, magnitude % unit)),
            }
        }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { values, scale, out }, mut signed, mut union) = (self, [0; BLOCK], 0);
        match values.first_chunk() {
            Some(whole) => signed = *whole,
            None => signed[..values.len()].copy_from_slice(values),
        }
        for value in &signed {
            union |= value.unsigned_abs();
        }
        // The first of the three groups of eight digits that any row may have.
        let first = usize::from(union < GROUP) + usize::from(union < GROUP * GROUP);
        // The digits before the point move down a byte to make room for it.
        let (point, mut masks) = (END - 1 - usize::from(scale), [[0_u8; END]; 3]);
        masks[0][..point].fill(0xFF);
        masks[1][point + 1..].fill(0xFF);
        masks[2][point] = b'.' ^ b'0';
        let [moved, kept, points]: [[u64; 3]; 3] = bytemuck::cast(masks);
        let (zero, mut lens) = (Words::zero(simd), [0_u64; BLOCK]);
        for row in vectors::<S, u64>().take(values.len().div_ceil(Words::<S>::LANES)) {
            let value = Vector::<S, i64>::load(simd, &signed[row..]);
            let mut words = [zero, zero, value.with_sign(value.is_negative()).cast()];
            if first < 2 {
                (words[1], words[2]) = split(words[2], union >> 40 == 0);
            }
            if first < 1 {
                (words[0], words[1]) = split(words[1], true);
            }
            let (mut is_leading, mut leading) = (!zero, zero.constant(8 * first as u64));
            for (group, word) in words.iter_mut().enumerate() {
                if group >= first {
                    *word = digits(*word);
                    // Below a word's lowest set bit, only the bytes that are zero have their top bit.
                    let below = (*word - zero.constant(1)) & !*word & is_leading;
                    leading = leading + ((below >> 7) & zero.constant(0x0101_0101_0101_0101));
                    is_leading = is_leading & word.eq(zero);
                }
            }
            let mut start = leading.sum_of_bytes().cast::<i32>().min(zero.constant(point as u64).cast()).cast::<u64>();
            if scale > 0 {
                for group in 0..3 {
                    let carried = if group == 2 { zero } else { words[group + 1] << 56 };
                    words[group] = (words[group] >> 8 | carried) & zero.constant(moved[group])
                        | words[group] & zero.constant(kept[group])
                        | zero.constant(points[group]);
                }
                start = start - zero.constant(1);
            }
            let negative = value.is_negative().cast::<u64>();
            let (start, minus) = (start + negative, negative & zero.constant((b'-' ^ b'0').into()));
            for (group, word) in words.iter_mut().enumerate() {
                *word = *word ^ zero.constant(ZEROS) ^ minus.bytes_moved_up(start - zero.constant(8 * group as u64));
            }
            out.store(row, words);
            (zero.constant(END as u64) - start).store(&mut lens[row..]);
        }
        for (out, &len) in out.lens.iter_mut().zip(&lens) {
            *out = len as u32;
        }
    }
}

struct Dates<'s> {
    dates: &'s [i32],
    out: &'s mut Printed,
}

impl Kernel for Dates<'_> {
    type Output = ();

    fn scalar(self) {
        self.dates.iter().enumerate().for_each(|(row, &date)| self.out.set_date(row, date));
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (Self { dates, out }, mut numbers, mut far) = (self, [0; BLOCK], 0);
        numbers[..dates.len()].copy_from_slice(dates);
        for row in vectors::<S, i32>() {
            let (least, greatest) = calendar::FOUR_DIGIT_YEARS.into_inner();
            far |= Vector::<S, i32>::load(simd, &numbers[row..]).outside(least, greatest).sign_bits() << row;
        }
        for number in &mut numbers {
            *number = calendar::as_number(*number);
        }
        for row in vectors::<S, u64>() {
            let digits = digits(Vector::<S, i64>::convert(simd, &numbers[row..]).cast());
            let pair = digits.constant(0xFFFF);
            let last = (digits >> 16) & pair | (digits >> 8) & pair << 24 | digits & pair << 48;
            let words =
                [digits, digits << 48 | pair.constant(ZEROS), last | pair.constant(u64::from_le_bytes(*b"00-00-00"))];
            out.store(row, words);
        }
        out.lens = [10; BLOCK];
        for row in SetBits(far) {
            out.set_date(row, dates[row]);
        }
    }
}
