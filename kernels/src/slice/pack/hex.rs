//! Text of one length in which each place has a hexadecimal digit or a fixed byte, as UUIDs, digests and most ids do.
//! Two digits become a byte, and the fixed bytes take no room.
//!
//! The loops see no values, only a stream whose pattern repeats. So a vector step is full whatever the length.

use super::nibbles::{has_lookup, repeat};
use crate::Result;
use crate::bitmap::{BLOCK, low_bits};
use crate::error::check_room;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::Writer;

type Bytes<S> = Vector<S, u8>;

const MAX_PERIOD: usize = 127;
/// A period, then enough of the next for a block that starts at its last place, and room to fill that in whole blocks.
const PLACES: usize = MAX_PERIOD + 2 * BLOCK + 1;
const UPPER_CASE: u8 = 128;
/// What a place holds. A digit has the top bit, which makes a mask of it.
const FIXED: u8 = 0;
const LOW_DIGIT: u8 = 0x80;
const HIGH_DIGIT: u8 = 0x81;

/// Which places of a value have digits, and what the others have.
#[derive(Clone, Debug)]
pub struct HexPattern {
    period: usize,
    upper_case: bool,
    /// These are by place. The fixed byte is 0 at a digit.
    kinds: [u8; PLACES],
    fixed: [u8; PLACES],
    /// The pairs of digits that end before it.
    pairs: [u8; PLACES],
}

impl HexPattern {
    /// The pattern of the values of `period` bytes in `sample`, if they have one. The period is at most 127.
    pub fn learn(sample: &[u8], period: usize) -> Option<Self> {
        let first = sample.get(..period).filter(|_| (2..=MAX_PERIOD).contains(&period))?;
        let at = |place: usize| sample[place..].iter().step_by(period);
        let is_fixed = |place: usize| at(place).all(|&byte| byte == first[place]);
        let upper_case = (0..period).any(|place| at(place).any(u8::is_ascii_uppercase) && !is_fixed(place));
        let is_digit = |place: &usize| at(*place).all(|byte| digits(upper_case).contains(byte));
        let (mut serialized, mut start) = (vec![period as u8 | if upper_case { UPPER_CASE } else { 0 }, 0], 0);
        while start < period {
            // A byte that never varies counts as a digit among digits that do, such as the version of a UUID.
            let run = start..start + (start..period).take_while(is_digit).count().max(1);
            let fixed = match run.len() % 2 {
                _ if run.clone().all(is_fixed) => run.clone(),
                0 => 0..0,
                _ if is_fixed(run.start) => run.start..run.start + 1,
                _ if is_fixed(run.end - 1) => run.end - 1..run.end,
                _ => return None,
            };
            serialized.extend(fixed.flat_map(|place| [place as u8, first[place]]));
            start = run.end;
        }
        serialized[1] = (serialized.len() / 2 - 1) as u8;
        Self::load(&serialized).map(|(pattern, _)| pattern)
    }

    /// The serialized pattern at the start of `bytes` and its length, or `None` if it is cut short or not valid.
    ///
    /// It is the period, plus 128 for upper case; the number of fixed bytes; and for each of those, in order, its place
    /// and the byte. The other places make pairs of neighbours, of which there is at least one.
    pub fn load(bytes: &[u8]) -> Option<(Self, usize)> {
        let (len, _) = Self::measure(bytes, 0)?;
        let (period, upper_case) = (usize::from(bytes[0] & !UPPER_CASE), bytes[0] >= UPPER_CASE);
        let mut pattern = Self { period, upper_case, kinds: [FIXED; PLACES], fixed: [0; PLACES], pairs: [0; PLACES] };
        let (mut start, mut pairs) = (0, 0);
        for &[place, byte] in bytes[2..len].as_chunks().0.iter().chain([&[period as u8, 0]]) {
            let place = usize::from(place);
            for high in (start..place).step_by(2) {
                pattern.kinds[high..high + 2].copy_from_slice(&[HIGH_DIGIT, LOW_DIGIT]);
                pattern.pairs[high..high + 2].fill(pairs);
                pairs += 1;
            }
            (pattern.fixed[place], pattern.pairs[place], start) = (byte, pairs, place + 1);
        }
        // In whole blocks, each of which doubles what is there for a short period.
        let mut done = period;
        while done <= period + BLOCK {
            let (kinds, fixed, before) = (pattern.kinds, pattern.fixed, pattern.pairs);
            pattern.kinds[done..][..BLOCK + 1].copy_from_slice(&kinds[..BLOCK + 1]);
            pattern.fixed[done..][..BLOCK + 1].copy_from_slice(&fixed[..BLOCK + 1]);
            pattern.pairs[done..][..BLOCK + 1]
                .iter_mut()
                .zip(&before)
                .for_each(|(later, first)| *later = first.wrapping_add(pairs));
            (done, pairs) = (2 * done, 2 * pairs);
        }
        Some((pattern, len))
    }

    /// The length of the serialized pattern at the start of `bytes`, and its [`packed_len`](Self::packed_len) for `len`.
    #[inline]
    pub fn measure(bytes: &[u8], len: usize) -> Option<(usize, usize)> {
        let (&[first, count], rest) = bytes.split_first_chunk()?;
        let (period, fixed) = (usize::from(first & !UPPER_CASE), rest.as_chunks::<2>().0.get(..count.into())?);
        let mut places = fixed.iter().map(|fixed| usize::from(fixed[0])).chain([period]);
        places
            .try_fold(0, |start, place| place.checked_sub(start).filter(|digits| digits % 2 == 0).map(|_| place + 1))?;
        let pairs = Some((period - fixed.len()) / 2).filter(|&pairs| pairs > 0 && len.is_multiple_of(period))?;
        Some((2 + 2 * fixed.len(), len / period * pairs))
    }

    /// The form that [`load`](Self::load) reads.
    pub fn serialize(&self) -> Vec<u8> {
        let first = self.period as u8 | if self.upper_case { UPPER_CASE } else { 0 };
        let fixed = (0..self.period).filter(|&place| self.kinds[place] == FIXED);
        let head = [first, fixed.clone().count() as u8];
        head.into_iter().chain(fixed.flat_map(|place| [place as u8, self.fixed[place]])).collect()
    }

    /// The bytes that `len` bytes of text take, or `None` if those are not whole values.
    #[inline]
    pub fn packed_len(&self, len: usize) -> Option<usize> {
        len.is_multiple_of(self.period).then(|| self.pairs_before(len))
    }

    #[inline(always)]
    fn pairs_before(&self, position: usize) -> usize {
        position / self.period * usize::from(self.pairs[self.period]) + usize::from(self.pairs[position % self.period])
    }

    /// The place that lies `step` after `place`, where both are below the period.
    #[inline(always)]
    fn advance(&self, place: usize, step: usize) -> usize {
        (place + step).min((place + step).wrapping_sub(self.period))
    }
}

#[inline(always)]
fn digits(upper_case: bool) -> &'static [u8; 16] {
    if upper_case { b"0123456789ABCDEF" } else { b"0123456789abcdef" }
}

/// Writes a byte for each pair of digits in the first `len` bytes of `text`. Returns false, with `out` in any state,
/// unless those are whole values that have the pattern.
///
/// ```
/// use farro_kernels::slice::pack::{HexPattern, pack_hex, unpack_hex};
///
/// let text = b"0a-1fc3-27";
/// let (pattern, mut packed, mut back) = (HexPattern::learn(text, 5).unwrap(), [0; 4], [0; 10]);
/// assert!(pack_hex(text, 10, &pattern, &mut packed)?);
/// assert_eq!(packed, [0x0A, 0x1F, 0xC3, 0x27]);
/// unpack_hex(&packed, 0, 10, &pattern, &mut back)?;
/// assert_eq!(back, *text);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[inline]
pub fn pack_hex(text: &[u8], len: usize, pattern: &HexPattern, out: &mut [u8]) -> Result<bool> {
    check_room("the text", text.len(), len)?;
    let Some(packed_len) = pattern.packed_len(len) else { return Ok(false) };
    check_room("the output", out.len(), packed_len)?;
    dispatch(Pack { text, len, pattern, out })
}

/// Writes `len` bytes of the text, from byte `start` of it on.
#[inline]
pub fn unpack_hex(packed: &[u8], start: usize, len: usize, pattern: &HexPattern, out: &mut [u8]) -> Result<()> {
    let end = start.saturating_add(len);
    let ends_in_pair = len > 0 && pattern.kinds[end % pattern.period] == LOW_DIGIT;
    check_room("the slice of packed digits", packed.len(), pattern.pairs_before(end) + usize::from(ends_in_pair))?;
    check_room("the output", out.len(), len)?;
    dispatch(Unpack { packed, start, len, pattern, out })
}

struct Pack<'a> {
    text: &'a [u8],
    len: usize,
    pattern: &'a HexPattern,
    out: &'a mut [u8],
}

impl Pack<'_> {
    fn tail(self, start: usize) -> bool {
        let (pattern, mut place) = (self.pattern, start % self.pattern.period);
        // The pair that `start` falls in is done again.
        let start = start - usize::from(pattern.kinds[place] == LOW_DIGIT);
        let mut pair = pattern.pairs_before(start);
        place = start % pattern.period;
        for &byte in &self.text[start..self.len] {
            let value = ((byte & 15) + if byte > b'9' { 9 } else { 0 }) & 15;
            match pattern.kinds[place] {
                FIXED if byte == pattern.fixed[place] => {}
                kind if kind == FIXED || byte != digits(pattern.upper_case)[usize::from(value)] => return false,
                HIGH_DIGIT => self.out[pair] = value << 4,
                _ => (self.out[pair], pair) = (self.out[pair] | value, pair + 1),
            }
            place = pattern.advance(place, 1);
        }
        true
    }
}

/// The value of each byte that is a digit, and any nibble for the others.
#[inline(always)]
fn values<S: Simd>(bytes: Bytes<S>) -> Bytes<S> {
    let is_letter = bytes.cast::<i8>().gt(bytes.constant(b'9').cast()).cast::<u8>();
    (bytes + (is_letter & bytes.constant(9))) & bytes.constant(15)
}

impl Kernel for Pack<'_> {
    type Output = bool;

    fn scalar(self) -> bool {
        self.tail(0)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> bool {
        let (pattern, digits) = (self.pattern, repeat(simd, *digits(self.pattern.upper_case)));
        let (mut out, mut done, mut place, step) = (Writer::over(self.out), 0, 0, BLOCK % pattern.period);
        while has_lookup::<S>()
            && done < self.len
            && out.room() >= BLOCK
            && let Some(text) = self.text.get(done..done + BLOCK + 1)
        {
            let (kinds, fixed) = (&pattern.kinds[place..][..BLOCK], &pattern.fixed[place..][..BLOCK]);
            let (mut pairs, mut right, mut high) = ([0; BLOCK], 0, 0);
            for first in (0..BLOCK).step_by(S::BYTES) {
                let (bytes, kinds) = (Bytes::load(simd, &text[first..]), Bytes::load(simd, &kinds[first..]));
                let (value, is_digit) = (values(bytes), kinds.cast::<i8>().is_negative().cast::<u8>());
                right |=
                    is_digit.select(digits.lookup(value), Bytes::load(simd, &fixed[first..])).eq(bytes).sign_bits()
                        << first;
                high |= kinds.eq(kinds.constant(HIGH_DIGIT)).sign_bits() << first;
                ((value.cast::<u16>() << 4).cast() | values(Bytes::load(simd, &text[first + 1..])))
                    .store(&mut pairs[first..]);
            }
            let inside = low_bits(self.len - done);
            if !right & inside != 0 {
                return false;
            }
            out.window(
                BLOCK,
                #[inline(always)]
                |out| simd.compress(&pairs, high & inside, out),
            );
            (done, place) = (done + BLOCK, pattern.advance(place, step));
        }
        done >= self.len || self.tail(done)
    }
}

struct Unpack<'a> {
    packed: &'a [u8],
    start: usize,
    len: usize,
    pattern: &'a HexPattern,
    out: &'a mut [u8],
}

impl Unpack<'_> {
    fn tail(self, done: usize) {
        let (pattern, digits) = (self.pattern, digits(self.pattern.upper_case));
        let (mut place, mut pair) = ((self.start + done) % pattern.period, pattern.pairs_before(self.start + done));
        for out in &mut self.out[done..self.len] {
            *out = match pattern.kinds[place] {
                FIXED => pattern.fixed[place],
                HIGH_DIGIT => digits[usize::from(self.packed[pair] >> 4)],
                _ => digits[usize::from(self.packed[pair] & 15)],
            };
            (pair, place) = (pair + usize::from(pattern.kinds[place] == LOW_DIGIT), pattern.advance(place, 1));
        }
    }
}

impl Kernel for Unpack<'_> {
    type Output = ();

    fn scalar(self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (pattern, digits) = (self.pattern, repeat(simd, *digits(self.pattern.upper_case)));
        let (mut place, step) = (self.start % pattern.period, S::BYTES % pattern.period);
        let (mut done, mut pair) = (0, pattern.pairs_before(self.start));
        while has_lookup::<S>()
            && done < self.len
            && let Some(out) = self.out.get_mut(done..done + S::BYTES)
            && let Some(packed) = self.packed.get(pair..pair + S::BYTES / 2 + 16)
        {
            let pairs = &pattern.pairs[place..][..=S::BYTES];
            // Each 16 bytes get the pairs from their own first on.
            let sources = Bytes::from_blocks(
                simd,
                #[inline(always)]
                |block| {
                    let first = usize::from(pairs[16 * block] - pairs[0]).min(8 * block);
                    bytemuck::cast(bytemuck::pod_read_unaligned::<wide::u8x16>(&packed[first..first + 16]))
                },
            );
            let (numbers, kinds) = (Bytes::load(simd, pairs), Bytes::load(simd, &pattern.kinds[place..]));
            let both = sources.lookup(numbers - numbers.lookup(Bytes::zero(simd)));
            let value =
                kinds.eq(kinds.constant(HIGH_DIGIT)).select((both.cast::<u16>() >> 4).cast(), both) & both.constant(15);
            let is_digit = kinds.cast::<i8>().is_negative().cast::<u8>();
            is_digit.select(digits.lookup(value), Bytes::load(simd, &pattern.fixed[place..])).store(out);
            (done, pair) = (done + S::BYTES, pair + usize::from(pairs[S::BYTES] - pairs[0]));
            place = pattern.advance(place, step);
        }
        if done < self.len {
            self.tail(done);
        }
    }
}
