//! Text in half a byte for each of its 15 commonest bytes. Any other byte is the nibble 0, and is set aside whole.
//!
//! Both directions are table lookups within a register, with no search and no branch on the data, so they run at many
//! times the speed of a general codec and do as well on a hundred bytes as on a million.

use crate::Result;
use crate::bitmap::{BLOCK, low_bits};
use crate::error::check_room;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::Writer;

type Bytes<S> = Vector<S, u8>;

/// The bytes that the nibbles 1 to 15 stand for.
pub type Symbols = [u8; 15];

/// [`Symbols`], prepared for [`split_nibbles`].
#[derive(Clone, Debug)]
pub struct Alphabet {
    symbols: Symbols,
    /// By a byte's high half and then its low half, its nibble.
    nibbles: [[u8; 16]; 16],
    /// A bit for each high half that a symbol has.
    rows: u16,
}

impl Alphabet {
    /// An alphabet of these symbols. One that is repeated gets its last nibble.
    pub fn new(symbols: Symbols) -> Self {
        let mut alphabet = Self { symbols, nibbles: [[0; 16]; 16], rows: 0 };
        for (nibble, symbol) in (1..).zip(symbols) {
            alphabet.nibbles.as_flattened_mut()[usize::from(symbol)] = nibble;
            alphabet.rows |= 1 << (symbol >> 4);
        }
        alphabet
    }

    /// The symbols, as [`join_nibbles`] takes them.
    #[inline]
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }
}

/// Writes a nibble for each of the first `len` bytes, the low one first, and copies those that are not in the
/// alphabet to `escapes`. Returns their number. A spare last nibble is 0.
#[inline]
pub fn split_nibbles(
    bytes: &[u8],
    len: usize,
    alphabet: &Alphabet,
    nibbles: &mut [u8],
    escapes: &mut [u8],
) -> Result<usize> {
    check_room("the slice of bytes", bytes.len(), len)?;
    check_room("the slice of nibbles", nibbles.len(), len.div_ceil(2))?;
    check_room("the slice of escapes", escapes.len(), len)?;
    dispatch(Split { bytes, len, alphabet, nibbles, escapes })
}

/// Writes the bytes that the first `len` nibbles stand for. Returns how many escapes they ask for, which for
/// damaged input may be more than there are; those are then 0.
#[inline]
pub fn join_nibbles(nibbles: &[u8], len: usize, symbols: &Symbols, escapes: &[u8], out: &mut [u8]) -> Result<usize> {
    check_room("the slice of nibbles", nibbles.len(), len.div_ceil(2))?;
    check_room("the output", out.len(), len)?;
    let mut table = [0; 16];
    table[1..].copy_from_slice(symbols);
    dispatch(Join { nibbles, len, table, escapes, out })
}

/// SSE2 has no byte shuffle, and does better with a table in memory.
#[inline(always)]
pub(super) fn has_lookup<S: Simd>() -> bool {
    S::BYTES > 16 || cfg!(any(target_feature = "neon", target_feature = "ssse3"))
}

/// `block` in every 16 bytes of a register.
#[inline(always)]
pub(super) fn repeat<S: Simd>(simd: S, block: [u8; 16]) -> Bytes<S> {
    Bytes::from_blocks(
        simd,
        #[inline(always)]
        |_| block,
    )
}

struct Split<'a> {
    bytes: &'a [u8],
    len: usize,
    alphabet: &'a Alphabet,
    nibbles: &'a mut [u8],
    escapes: &'a mut [u8],
}

impl Split<'_> {
    /// Goes on from the even position `start`.
    #[inline(always)]
    fn tail(self, start: usize, mut escaped: usize) -> usize {
        for (pair, out) in self.bytes[start..self.len].chunks(2).zip(&mut self.nibbles[start / 2..]) {
            *out = 0;
            for (half, &byte) in pair.iter().enumerate() {
                let nibble = self.alphabet.nibbles.as_flattened()[usize::from(byte)];
                *out |= nibble << (4 * half);
                self.escapes[escaped] = byte;
                escaped += usize::from(nibble == 0);
            }
        }
        escaped
    }
}

impl Kernel for Split<'_> {
    type Output = usize;

    fn scalar(self) -> usize {
        self.tail(0, 0)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> usize {
        const STEP: usize = 2 * BLOCK;
        if !has_lookup::<S>() {
            return self.scalar();
        }
        let room = self.bytes.len().min(self.escapes.len()).min(self.nibbles.len().saturating_mul(2));
        let steps = &self.bytes.as_chunks::<STEP>().0[..super::steps(self.len, room, STEP)];
        let (zero, mut escapes) = (Bytes::zero(simd), Writer::over(self.escapes));
        for (step, (bytes, out)) in steps.iter().zip(self.nibbles.as_chunks_mut::<BLOCK>().0).enumerate() {
            // Sized for the narrowest registers. Wider ones use only the first few.
            let (mut lows, mut highs, mut nibbles) = ([zero; STEP / 16], [zero; STEP / 16], [zero; STEP / 16]);
            for register in 0..STEP / S::BYTES {
                let bytes = Bytes::load(simd, &bytes[register * S::BYTES..]);
                (lows[register], highs[register]) = (bytes & bytes.constant(0x0F), bytes & bytes.constant(0xF0));
            }
            // Text has its symbols in three or four rows of the table.
            let mut rows = self.alphabet.rows;
            while rows != 0 {
                let row = rows.trailing_zeros() as u8 % 16;
                let (table, high) = (repeat(simd, self.alphabet.nibbles[usize::from(row)]), zero.constant(row << 4));
                for register in 0..STEP / S::BYTES {
                    nibbles[register] |= table.lookup(lows[register]) & highs[register].eq(high);
                }
                rows &= rows - 1;
            }
            for pair in 0..BLOCK / S::BYTES {
                let (a, b) = (nibbles[2 * pair].cast::<u16>(), nibbles[2 * pair + 1].cast::<u16>());
                (a | (a >> 4)).cast::<u8>().deinterleave((b | (b >> 4)).cast()).0.store(&mut out[pair * S::BYTES..]);
            }
            for (half, bytes) in bytes.as_chunks::<BLOCK>().0.iter().enumerate() {
                let mut escaped = 0;
                for register in 0..BLOCK / S::BYTES {
                    escaped |=
                        nibbles[half * BLOCK / S::BYTES + register].eq(zero).sign_bits() << (register * S::BYTES);
                }
                escaped &= low_bits(self.len.saturating_sub(step * STEP + half * BLOCK));
                escapes.window(
                    BLOCK,
                    #[inline(always)]
                    |escapes| simd.compress(bytes, escaped, escapes),
                );
            }
        }
        let (done, escaped) = (steps.len() * STEP, escapes.len());
        if done < self.len {
            return self.tail(done, escaped);
        }
        if self.len % 2 == 1 {
            self.nibbles[self.len / 2] &= 0x0F;
        }
        escaped
    }
}

struct Join<'a> {
    nibbles: &'a [u8],
    len: usize,
    table: [u8; 16],
    escapes: &'a [u8],
    out: &'a mut [u8],
}

impl Join<'_> {
    #[inline(always)]
    fn tail(self, start: usize, mut taken: usize) -> usize {
        for position in start..self.len {
            let nibble = usize::from(self.nibbles[position / 2] >> (4 * (position % 2)) & 0x0F);
            let escape = self.escapes.get(taken).copied().unwrap_or(0);
            self.out[position] = std::hint::select_unpredictable(nibble == 0, escape, self.table[nibble]);
            taken += usize::from(nibble == 0);
        }
        taken
    }
}

impl Kernel for Join<'_> {
    type Output = usize;

    fn scalar(self) -> usize {
        self.tail(0, 0)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> usize {
        let table = repeat(simd, self.table);
        let eighth_byte = repeat(simd, [0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 0x80, 7, 7, 7, 7, 7, 7, 7, 7]);
        let room = if has_lookup::<S>() { self.out.len().min(self.nibbles.len().saturating_mul(2)) } else { 0 };
        let out = &mut self.out[..S::BYTES * super::steps(self.len, room, S::BYTES)];
        let (mut done, mut taken) = (0, 0);
        for (pairs, out) in self.nibbles.chunks_exact(S::BYTES / 2).zip(out.chunks_exact_mut(S::BYTES)) {
            let Some(escapes) = self.escapes.get(taken..taken + S::BYTES) else { break };
            let pairs = Vector::<S, u16>::from_fn(
                simd,
                #[inline(always)]
                |lane| pairs[lane].into(),
            );
            let nibbles = (pairs | (pairs << 4)).cast::<u8>() & table.constant(0x0F);
            let escaped = nibbles.eq(table.constant(0));
            let bits = escaped.sign_bits();
            // Each 16 bytes get their own next escapes, and a running count says which of those a lane takes.
            let next = Bytes::from_blocks(
                simd,
                #[inline(always)]
                |block| {
                    let start = ((bits & low_bits(16 * block)).count_ones() as usize).min(16 * block);
                    // As an array, the optimizer would load these a byte at a time.
                    bytemuck::cast(bytemuck::pod_read_unaligned::<wide::u8x16>(&escapes[start..start + 16]))
                },
            );
            let mut counts = (escaped & table.constant(1)).cast::<u64>();
            for distance in [8, 16, 32] {
                counts = counts + (counts << distance);
            }
            let ranks = counts.cast::<u8>() + counts.cast::<u8>().lookup(eighth_byte) + escaped;
            (table.lookup(nibbles) | (next.lookup(ranks) & escaped)).store(out);
            taken += (bits & low_bits(self.len.saturating_sub(done))).count_ones() as usize;
            done += S::BYTES;
        }
        self.tail(done, taken)
    }
}
