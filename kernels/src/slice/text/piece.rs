//! A short run of characters, and the test for it at one place in each row of a block.

use super::spans::{Lanes, Spans};
use super::sweep::{Bytes, lanes};
use crate::bitmap::{BLOCK, SetBits, low_bits};
use crate::formula::vectors;
use crate::simd::{Simd, Vector};

/// The most bytes in a piece. To test a place for one takes a bounded time, so a search is linear whatever the bytes.
pub(super) const LONGEST: usize = 64;

/// Each character has two spellings of one length, which are the same unless case is ignored. A first test passes over
/// the bits in which they differ.
#[derive(Clone)]
pub(super) struct Piece {
    /// A wildcard, and each byte past the end, differs in every bit.
    pub spellings: [[u8; LONGEST]; 2],
    len: usize,
    /// The bytes that are not wildcards.
    pub literal: u64,
    /// The bytes that do not end their character.
    inner: u64,
    /// Whether the first test is enough, since no two spellings differ in more than a bit.
    pub is_plain: bool,
    /// The places of the three bytes that a search looks at first.
    pub probes: [u8; 3],
}

impl Piece {
    pub const EMPTY: Self = Self {
        spellings: [[0; LONGEST], [0xFF; LONGEST]],
        len: 0,
        literal: 0,
        inner: 0,
        is_plain: true,
        probes: [0; 3],
    };

    /// These bytes, unless they are too many.
    #[inline]
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let mut piece = Self { len: bytes.len(), literal: low_bits(bytes.len()), ..Self::EMPTY };
        for spelling in &mut piece.spellings {
            spelling.get_mut(..bytes.len())?.copy_from_slice(bytes);
        }
        Some(piece)
    }

    #[inline(always)]
    pub fn len(&self) -> u32 {
        self.len as u32
    }

    /// Appends a character with two spellings of one length, if there is room.
    #[inline(always)]
    pub fn push(&mut self, spellings: [char; 2]) -> Option<()> {
        let width = spellings[0].len_utf8();
        for (bytes, character) in self.spellings.iter_mut().zip(spellings) {
            character.encode_utf8(bytes.get_mut(self.len..self.len + width)?);
        }
        let differing = u32::from(spellings[0]) ^ u32::from(spellings[1]);
        self.is_plain &= differing & differing.wrapping_sub(1) == 0;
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
        let places = SetBits(if telling == 0 || self.literal.count_ones() <= 3 { self.literal } else { telling });
        let count = places.0.count_ones() as usize;
        self.probes = [0, count / 2, count.saturating_sub(1)].map(|rank| places.clone().nth(rank).unwrap_or(0) as u8);
    }

    /// Whether it stands at `at`, if the string is long enough for that.
    #[inline(always)]
    pub fn stands_at<S: Simd>(&self, simd: S, tail: &[u8], at: usize) -> bool {
        let mut same = [0; 2];
        for from in vectors::<S, u8>() {
            if from == 0 || from < self.len {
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

    /// Those of `rows` in which it stands at their lane of `places`, if they are long enough for that.
    #[inline(always)]
    pub fn stands<S: Simd>(&self, simd: S, spans: &Spans, mut rows: u64, places: &Lanes) -> u64 {
        /// With fewer rows than this, it is quicker to test each than to fetch a word of them all.
        const MANY: u32 = 14;
        let mut tested = 0;
        while self.literal.unbounded_shr(tested) != 0 && rows.count_ones() >= MANY {
            let word = |spelling: usize| {
                bytemuck::pod_read_unaligned::<u64>(&self.spellings[spelling][tested as usize..][..8])
            };
            let (wanted, ignored) = (Vector::splat(simd, word(0) | word(1)), Vector::splat(simd, word(0) ^ word(1)));
            let places = lanes(
                #[inline(always)]
                |row| places[row].wrapping_add(tested),
            );
            let (words, mut same) = (spans.fetch::<u64>(&places), 0);
            for row in vectors::<S, u64>() {
                same |= (Vector::load(simd, &words[row..]) | ignored).eq(wanted).sign_bits() << row;
            }
            (rows, tested) = (rows & same, tested + 8);
        }
        if self.is_plain && self.literal.unbounded_shr(tested) == 0 {
            return rows;
        }
        let mut found = 0;
        for row in SetBits(rows) {
            found |= u64::from(self.stands_at(simd, spans.tail(row), places[row % BLOCK] as usize)) << row;
        }
        found
    }
}
