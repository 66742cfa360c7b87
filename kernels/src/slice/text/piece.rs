//! A short run of characters, and the search for it in a block.

use super::spans::{Lanes, Spans};
use super::sweep::{Bytes, IN_ROUNDS, above, lanes};
use crate::bitmap::{BLOCK, SetBits, low_bits};
use crate::simd::Simd;

/// The most bytes in a piece. To test a place for one takes a bounded time, so a search is linear whatever the bytes.
const LONGEST: usize = 64;

/// Each character has two spellings of one length, which are the same unless case is ignored.
#[derive(Clone)]
pub(super) struct Piece {
    spellings: [[u8; LONGEST]; 2],
    len: usize,
    /// The bytes that are not wildcards.
    literal: u64,
    /// The bytes that do not end their character.
    inner: u64,
    /// The places of the three bytes that a search looks at first.
    probes: [u8; 3],
}

impl Piece {
    pub const EMPTY: Self = Self { spellings: [[0; LONGEST]; 2], len: 0, literal: 0, inner: 0, probes: [0; 3] };

    /// Exactly these bytes, unless they are too many.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let mut piece = Self { len: bytes.len(), literal: low_bits(bytes.len()), ..Self::EMPTY };
        for spelling in &mut piece.spellings {
            spelling.get_mut(..bytes.len())?.copy_from_slice(bytes);
        }
        piece.choose_probes();
        Some(piece)
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len as u32
    }

    /// Appends a character with two spellings of one length, if there is room.
    #[inline]
    pub fn push(&mut self, spellings: [char; 2]) -> Option<()> {
        let width = spellings[0].len_utf8();
        for (bytes, character) in self.spellings.iter_mut().zip(spellings) {
            character.encode_utf8(bytes.get_mut(self.len..self.len + width)?);
        }
        self.literal |= low_bits(width) << self.len;
        self.inner |= low_bits(width - 1) << self.len;
        self.len += width;
        Some(())
    }

    /// Appends a byte that may be any, if there is room.
    pub fn push_wildcard(&mut self) -> Option<()> {
        (self.len < LONGEST).then(|| self.len += 1)
    }

    /// Picks bytes that are far apart. The first bytes of a script's characters are all alike, so it avoids those.
    pub fn choose_probes(&mut self) {
        let telling =
            SetBits(self.literal).filter(|&at| self.spellings[0][at] < 0xC0).fold(0, |bits, at| bits | 1 << at);
        let places = SetBits(if telling == 0 { self.literal } else { telling });
        let count = places.0.count_ones() as usize;
        self.probes = [0, count / 2, count.saturating_sub(1)].map(|rank| places.clone().nth(rank).unwrap_or(0) as u8);
    }

    /// Whether it stands at `at`, if the string is long enough for that.
    #[inline(always)]
    fn stands_at<S: Simd>(&self, simd: S, tail: &[u8], at: usize) -> bool {
        let mut same = [0; 2];
        for vector in 0..LONGEST / S::BYTES {
            let from = vector * S::BYTES;
            if vector == 0 || from < self.len {
                let bytes = Bytes::bytes_at(simd, tail, at + from);
                same[0] |= bytes.eq(Bytes::load(simd, &self.spellings[0][from..])).sign_bits() << from;
                same[1] |= bytes.eq(Bytes::load(simd, &self.spellings[1][from..])).sign_bits() << from;
            }
        }
        // A difference in any byte of a character carries into the bit of its last.
        let (first, second) = (!same[0], !same[1]);
        let first = (first & self.inner).wrapping_add(self.inner) | first;
        let second = (second & self.inner).wrapping_add(self.inner) | second;
        first & second & self.literal & !self.inner == 0
    }

    /// Those of `rows` in which it stands at their lane of `places`.
    #[inline(always)]
    pub fn stands<S: Simd>(&self, simd: S, spans: &Spans, rows: u64, places: &Lanes) -> u64 {
        if self.literal == 0 {
            return rows;
        }
        let mut found = 0;
        for row in SetBits(rows) {
            found |= u64::from(self.stands_at(simd, spans.tail(row), places[row % BLOCK] as usize)) << row;
        }
        found
    }

    /// Those of `rows` that have it between their lanes of `places` and `ends`. Their places move to its first start.
    #[inline(always)]
    pub fn find<S: Simd>(&self, simd: S, spans: &Spans, rows: u64, places: &mut Lanes, ends: &Lanes) -> u64 {
        /// A sweep is wasted on fewer rows than this.
        const MANY: u32 = 24;
        let (probes, step) = (Probes::new(simd, self), S::BYTES as u32);
        let lasts = lanes(
            #[inline(always)]
            |row| ends[row].wrapping_sub(self.len()),
        );
        let (mut open, mut found) = (rows & !above(simd, places, &lasts), 0);
        if open.count_ones() >= MANY {
            open &= spans.suspects(
                simd,
                #[inline(always)]
                |bytes, at| probes.candidates(bytes, at),
            );
        }
        for _ in 0..IN_ROUNDS / step {
            if open == 0 {
                return found;
            }
            let beyond = lanes(
                #[inline(always)]
                |row| places[row].wrapping_add(step),
            );
            for row in SetBits(open) {
                let candidates = probes.candidates(spans.tail(row), places[row % BLOCK] as usize).sign_bits();
                places[row % BLOCK] += (candidates | !low_bits(S::BYTES)).trailing_zeros();
            }
            open &= !above(simd, places, &lasts);
            for row in SetBits(open & above(simd, &beyond, places)) {
                let stands = self.stands_at(simd, spans.tail(row), places[row % BLOCK] as usize);
                found |= u64::from(stands) << row;
                places[row % BLOCK] += u32::from(!stands);
            }
            open &= !found;
        }
        'rows: for row in SetBits(open) {
            let (tail, mut at, last) = (spans.tail(row), places[row] as usize, lasts[row] as usize);
            while at <= last {
                for place in SetBits(probes.candidates(tail, at).sign_bits()) {
                    if at + place <= last && self.stands_at(simd, tail, at + place) {
                        (places[row], found) = ((at + place) as u32, found | 1 << row);
                        continue 'rows;
                    }
                }
                at += S::BYTES;
            }
        }
        found
    }
}

/// Three bytes of a piece. Each has its place, and its value with the bits set in which the spellings differ.
#[derive(Clone, Copy)]
struct Probes<S: Simd> {
    places: [u8; 3],
    values: [Bytes<S>; 3],
    ignored: [Bytes<S>; 3],
}

impl<S: Simd> Probes<S> {
    #[inline(always)]
    fn new(simd: S, piece: &Piece) -> Self {
        let zeros = [Bytes::zero(simd); 3];
        let mut probes = Self { places: piece.probes, values: zeros, ignored: zeros };
        for probe in 0..3 {
            let at = usize::from(piece.probes[probe]);
            let (first, second) = (piece.spellings[0][at], piece.spellings[1][at]);
            let ignored = if piece.literal == 0 { 0xFF } else { first ^ second };
            probes.values[probe] = Bytes::splat(simd, first | ignored);
            probes.ignored[probe] = Bytes::splat(simd, ignored);
        }
        probes
    }

    /// The mask of the places from `at` on where the piece may start.
    #[inline(always)]
    fn candidates(&self, bytes: &[u8], at: usize) -> Bytes<S> {
        let simd = self.values[0].simd;
        let mut loaded = self.values;
        // With room for any piece, one check of the bounds serves all three loads.
        if let Some(window) = bytes.get(at..at + LONGEST + S::BYTES) {
            for (loaded, place) in loaded.iter_mut().zip(&self.places) {
                *loaded = Bytes::load(simd, &window[usize::from(*place) % LONGEST..]);
            }
        } else {
            std::hint::cold_path();
            for (loaded, place) in loaded.iter_mut().zip(&self.places) {
                *loaded = Bytes::bytes_at(simd, bytes, at + usize::from(*place));
            }
        }
        (loaded[0] | self.ignored[0]).eq(self.values[0])
            & (loaded[1] | self.ignored[1]).eq(self.values[1])
            & (loaded[2] | self.ignored[2]).eq(self.values[2])
    }
}
