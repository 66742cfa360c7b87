//! From text to sequences: the leftmost symbol that matches, again and again.
//!
//! A parser that looks for the next symbol only once it has placed the last waits some 30 cycles at each. So the search
//! comes first, and is made at every byte at once: a hash of the next four bytes names one of 256 *slots*, and a lookup
//! in registers says whether the symbol there has the rest of that hash. Only those candidates are compared.

use std::hint::select_unpredictable;

use super::{NOTHING, Sequences, WIDTH, window};
use crate::Result;
use crate::bitmap::{BLOCK, low_bits};
use crate::error::check_room;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::slice::pack::nibbles::has_lookup;
use crate::writer::Writer;

/// The bytes that are searched at a time.
const PIECE: usize = 2048;
/// The bytes that are hashed, and so the shortest symbol.
pub(super) const PREFIX: usize = 4;
const FACTORS: [u16; 2] = [0x9E3B, 0x6A55];

/// Symbols, prepared for [`encode_symbols`].
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct SymbolEncoder {
    /// These are by slot. An empty one has bytes that hash to another, so nothing matches there.
    symbols: [[u8; WIDTH]; 256],
    /// A bit for each byte of the symbol.
    masks: [u32; 256],
    lengths: [u8; 256],
    codes: [u8; 256],
    tags: [u8; 256],
    serialized: Vec<u8>,
}

/// The tag and the slot of the bytes that begin `text`.
#[inline(always)]
pub(super) fn hash(text: &[u8]) -> [u8; 2] {
    let [low, high]: [u16; 2] = bytemuck::pod_read_unaligned(&text[..PREFIX]);
    low.wrapping_mul(FACTORS[0]).wrapping_add(high.wrapping_mul(FACTORS[1])).to_le_bytes()
}

impl SymbolEncoder {
    /// The most bytes that one takes, with what it has on the heap.
    pub const MEMORY: usize = size_of::<Self>() + 256 * (1 + WIDTH);

    /// Of at most 255 symbols, which have slots of their own.
    pub(super) fn new(symbols: &[&[u8]]) -> Self {
        let lengths = Vec::from_iter(symbols.iter().map(|symbol| symbol.len() as u8));
        let serialized = [&[symbols.len() as u8], &lengths[..], &symbols.concat()].concat();
        let (masks, lengths) = ([u32::MAX; 256], [WIDTH as u8; 256]);
        let mut encoder =
            Self { symbols: [[0; WIDTH]; 256], masks, lengths, codes: [0; 256], tags: [0; 256], serialized };
        encoder.symbols[0] = [1; WIDTH];
        for (code, symbol) in (0..NOTHING).zip(symbols) {
            let [tag, slot] = hash(symbol);
            let slot = usize::from(slot);
            (encoder.symbols[slot], encoder.lengths[slot]) = (window(symbol, 0), symbol.len() as u8);
            (encoder.masks[slot], encoder.codes[slot], encoder.tags[slot]) = (low_bits(symbol.len()) as u32, code, tag);
        }
        encoder
    }

    /// Its table, in the form that [`SymbolTable::load`](super::SymbolTable::load) reads.
    pub fn serialized(&self) -> &[u8] {
        &self.serialized
    }
}

/// Writes the sequences of the first `len` bytes of `text`, and returns the length of each part. There is room for `len`
/// literals, and for a quarter as many runs and codes.
///
/// ```
/// use farro_kernels::slice::pack::{Sequences, SymbolEncoder, SymbolTable, decode_symbols, encode_symbols};
///
/// let text = Vec::from_iter((0..500).map(|page| format!("https://example.com/?page={page}"))).concat().into_bytes();
/// let (len, encoder) = (text.len(), SymbolEncoder::train(&text, 16 << 10, text.len())?);
/// let [runs, codes, literals, back] = &mut [len / 4, len / 4, len, len].map(|len| vec![0; len]);
/// let used = encode_symbols(&text, len, &encoder, Sequences { runs, codes, literals })?;
/// assert!(used.runs + used.codes + used.literals < len / 5);
///
/// let mut table = SymbolTable::default();
/// table.load(encoder.serialized()).unwrap();
/// let sequences = Sequences { runs: &runs[..used.runs], codes: &codes[..used.codes], literals: &literals[..] };
/// assert!(decode_symbols(sequences, &table, &mut Default::default(), len, back)?);
/// assert_eq!(*back, text);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[inline]
pub fn encode_symbols(
    text: &[u8],
    len: usize,
    encoder: &SymbolEncoder,
    out: Sequences<&mut [u8]>,
) -> Result<Sequences<usize>> {
    check_room("the text", text.len(), len)?;
    check_room("the slice of runs", out.runs.len(), len / PREFIX)?;
    check_room("the slice of codes", out.codes.len(), len / PREFIX)?;
    check_room("the slice of literals", out.literals.len(), len)?;
    dispatch(Encode { text, len, encoder, out, done: 0, sequences: 0, literals: 0 })
}

struct Encode<'a> {
    text: &'a [u8],
    len: usize,
    encoder: &'a SymbolEncoder,
    out: Sequences<&'a mut [u8]>,
    /// The end of the last symbol in the text, and the lengths of the output.
    done: usize,
    sequences: usize,
    literals: usize,
}

impl Encode<'_> {
    /// Writes the literals up to `start`, and the symbol of this slot.
    #[inline(never)]
    fn push(&mut self, start: usize, slot: usize) {
        let mut run = self.copy_literals(start);
        while run > 255 {
            (self.out.runs[self.sequences], self.out.codes[self.sequences]) = (255, NOTHING);
            (self.sequences, run) = (self.sequences + 1, run - 255);
        }
        (self.out.runs[self.sequences], self.out.codes[self.sequences]) = (run as u8, self.encoder.codes[slot]);
        (self.sequences, self.done) = (self.sequences + 1, start + usize::from(self.encoder.lengths[slot]));
    }

    fn copy_literals(&mut self, end: usize) -> usize {
        let literals = &self.text[self.done..end];
        self.out.literals[self.literals..][..literals.len()].copy_from_slice(literals);
        self.literals += literals.len();
        literals.len()
    }

    fn tail(mut self, start: usize) -> Sequences<usize> {
        let (mut start, text) = (start.max(self.done), &self.text[..self.len]);
        while start + PREFIX <= text.len() {
            let [tag, slot] = hash(&text[start..]).map(usize::from);
            let symbol = || &self.encoder.symbols[slot][..self.encoder.lengths[slot].into()];
            if usize::from(self.encoder.tags[slot]) == tag && text[start..].starts_with(symbol()) {
                self.push(start, slot);
            }
            start = self.done.max(start + 1);
        }
        self.copy_literals(self.len);
        Sequences { runs: self.sequences, codes: self.sequences, literals: self.literals }
    }

    /// Writes the slot of each of the first `len` bytes of `text`, and returns the places at which the tag matches.
    #[inline(always)]
    fn search<'p, S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        len: usize,
        slots: &mut [u8; PIECE],
        places: &'p mut [u16],
    ) -> &'p mut [u16] {
        let (mut found, mut numbers) = (Writer::over(places), std::array::from_fn(|place| place as u16));
        for (start, slots) in (0..len).step_by(BLOCK).zip(slots.as_chunks_mut::<BLOCK>().0) {
            let text = &text[start..][..BLOCK + WIDTH];
            let bits = Vector::<S, u8>::block_sign_bits(
                simd,
                #[inline(always)]
                |first| {
                    let words = std::convert::identity(
                        #[inline(always)]
                        |skipped: usize| {
                            Vector::<S, u16>::load(simd, &text[first + skipped..])
                                * Vector::splat(simd, FACTORS[skipped / 2])
                        },
                    );
                    let (even, odd) = (words(0) + words(2), words(1) + words(3));
                    let slot = ((even >> 8) | (odd & odd.constant(0xFF00))).cast::<u8>();
                    slot.store(&mut slots[first..]);
                    slot.looked_up_in_all(&self.encoder.tags).eq(((even & even.constant(0xFF)) | (odd << 8)).cast())
                },
            );
            found.window(
                BLOCK,
                #[inline(always)]
                |found| simd.compress(&numbers, bits & low_bits(len - start), found),
            );
            numbers.iter_mut().for_each(|number| *number += BLOCK as u16);
        }
        let count = found.len();
        &mut places[..count]
    }

    /// Keeps the places at which a symbol matches, from `next` on and after the one before.
    #[inline(always)]
    fn select<'m, S: Simd>(
        &self,
        simd: S,
        text: &[u8],
        slots: &[u8; PIECE],
        places: &[u16],
        mut next: usize,
        matches: &'m mut [Match; PIECE / PREFIX + 1],
    ) -> &'m [Match] {
        let (encoder, mut kept) = (self.encoder, 0);
        for &place in places {
            let place = usize::from(place);
            // SAFETY: `search` gives places inside the piece, from which it read a block that lies inside the text, and
            // the text goes on for `WIDTH` bytes after that block.
            let (slot, text) = unsafe { (*slots.get_unchecked(place), &*text.as_ptr().add(place).cast()) };
            let equal = Vector::<S, u8>::equal_bytes(simd, text, &encoder.symbols[usize::from(slot)]);
            // A mismatch moves the place below 0, so that only one comparison waits for `next`.
            let differing = (!equal & encoder.masks[usize::from(slot)]) as isize;
            let is_taken = place as isize - differing * PIECE as isize >= next as isize;
            // SAFETY: those that are kept lie inside the piece and at least `PREFIX` bytes apart.
            *unsafe { matches.get_unchecked_mut(kept) } = bytemuck::cast(place as u32 | u32::from(slot) << 16);
            let end = place + usize::from(encoder.lengths[usize::from(slot)]);
            (kept, next) = (kept + usize::from(is_taken), select_unpredictable(is_taken, end, next));
        }
        &matches[..kept]
    }

    /// Writes a sequence for each of `matches`, which [`select`](Self::select) found in the piece at `origin`.
    #[inline(always)]
    fn emit(&mut self, origin: usize, mut matches: &[Match]) {
        while let Some((first, rest)) = matches.split_first() {
            self.push(origin + usize::from(first.place), first.slot.into());
            let Some(last) = rest.last() else { return };
            let (encoder, text, mut done) = (self.encoder, &self.text[origin..], self.done - origin);
            let (Sequences { runs, codes, literals }, mut written, mut count) = (&mut self.out, self.literals, 0);
            let end = usize::from(last.place) + WIDTH;
            let rest = if end <= text.len() && written + end - done <= literals.len() { rest } else { &[] };
            for ((found, run), code) in rest.iter().zip(&mut runs[self.sequences..]).zip(&mut codes[self.sequences..]) {
                let (len, slot) = (usize::from(found.place) - done, usize::from(found.slot as u8));
                // SAFETY: the matches are in order and do not overlap. So no move starts after the last one's place, and
                // no more literals come before it than there are bytes up to there. Both slices have that much room.
                let mut copy = |from: usize| unsafe {
                    literals
                        .as_mut_ptr()
                        .add(written + from)
                        .cast::<[u8; WIDTH]>()
                        .write(*text.as_ptr().add(done + from).cast())
                };
                copy(0);
                if len > WIDTH {
                    if len > 255 {
                        break;
                    }
                    (WIDTH..len).step_by(WIDTH).for_each(copy);
                }
                (*run, *code, written) = (len as u8, encoder.codes[slot], written + len);
                (done, count) = (usize::from(found.place) + usize::from(encoder.lengths[slot]), count + 1);
            }
            (self.done, self.literals, self.sequences) = (origin + done, written, self.sequences + count);
            matches = &matches[1 + count..];
        }
    }
}

#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Match {
    place: u16,
    slot: u16,
}

impl Kernel for Encode<'_> {
    type Output = Sequences<usize>;

    fn scalar(self) -> Sequences<usize> {
        self.tail(0)
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, simd: S) -> Sequences<usize> {
        let end = if has_lookup::<S>() { self.len.min(self.text.len().saturating_sub(BLOCK + WIDTH)) } else { 0 };
        let (mut slots, mut places, mut matches) = ([0; PIECE], [0; PIECE + BLOCK], [Match::default(); _]);
        for origin in (0..end).step_by(PIECE) {
            let text = &self.text[origin..];
            let places = self.search(simd, text, PIECE.min(end - origin), &mut slots, &mut places);
            let matches = self.select(simd, text, &slots, places, self.done.saturating_sub(origin), &mut matches);
            // Only the last symbol can reach into the slack. The tail then looks at its bytes again.
            let cut = matches
                .last()
                .map(|last| (origin + usize::from(last.place), self.encoder.lengths[usize::from(last.slot)]));
            let cut = cut.filter(|&(start, len)| start + usize::from(len) > self.len);
            self.emit(origin, &matches[..matches.len() - usize::from(cut.is_some())]);
            if let Some((start, _)) = cut {
                return self.tail(start);
            }
        }
        self.tail(end)
    }
}
