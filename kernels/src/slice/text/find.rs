//! The search for a piece in the rows of a block.
//!
//! Three of its bytes are probed at every place. One sweep does that for the whole block, and moves each row to its first
//! candidate. The rows where that is no match go on in rounds, and the few that are left after those one by one.

use std::hint::select_unpredictable;

use super::piece::{LONGEST, Piece};
use super::spans::{Lanes, Spans};
use super::sweep::{Bytes, IN_ROUNDS, Marker, above, lanes};
use crate::bitmap::{BLOCK, SetBits, low_bits};
use crate::formula::vectors;
use crate::simd::Simd;

/// The most words of candidates that are kept from a sweep.
const KEPT: usize = 256;

impl Piece {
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
        let (mut open, mut found, mut candidates) = (rows & !above(simd, places, &lasts), 0, 0);
        if open.count_ones() >= MANY {
            (open, candidates) = probes.jump(spans, open, places);
        }
        for _ in 0..=IN_ROUNDS / step {
            open &= !above(simd, places, &lasts);
            candidates &= open;
            let is_probed = self.is_plain && self.literal.count_ones() <= 3;
            let matches = if is_probed { candidates } else { self.stands(simd, spans, candidates, places) };
            (found, open) = (found | matches, open & !matches);
            if open == 0 {
                return found;
            }
            let (missed, mut beyond) = (candidates & !matches, [0; BLOCK]);
            for (row, (place, beyond)) in places.iter_mut().zip(&mut beyond).enumerate() {
                *place = place.wrapping_add((missed >> row) as u32 & 1);
                *beyond = place.wrapping_add(step);
            }
            for row in SetBits(open) {
                let marks = probes.at(spans.tail(row), places[row % BLOCK] as usize);
                places[row % BLOCK] += (marks | !low_bits(S::BYTES)).trailing_zeros();
            }
            candidates = above(simd, &beyond, places);
        }
        'rows: for row in SetBits(open) {
            let (tail, mut at, last) = (spans.tail(row), places[row] as usize, lasts[row] as usize);
            while at <= last {
                for place in SetBits(probes.at(tail, at)) {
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
            let at = usize::from(piece.probes[probe]) % LONGEST;
            let (first, second) = (piece.spellings[0][at], piece.spellings[1][at]);
            probes.values[probe] = Bytes::splat(simd, first | second);
            probes.ignored[probe] = Bytes::splat(simd, first ^ second);
        }
        probes
    }

    /// A bit for each of a vector of places where the piece may start. `load` gives the bytes so far on from those.
    #[inline(always)]
    fn test(&self, load: impl Fn(usize) -> Bytes<S>) -> u64 {
        let mut differing = Bytes::zero(self.values[0].simd);
        for probe in 0..3 {
            differing |= (load(usize::from(self.places[probe]) % LONGEST) | self.ignored[probe]) ^ self.values[probe];
        }
        differing.eq(differing.constant(0)).sign_bits()
    }

    #[inline(always)]
    fn at(&self, bytes: &[u8], at: usize) -> u64 {
        let simd = self.values[0].simd;
        // With room for any piece, one check of the bounds serves all three loads.
        if at + LONGEST + S::BYTES <= bytes.len() {
            let window = &bytes[at..at + LONGEST + S::BYTES];
            return self.test(
                #[inline(always)]
                |place| Bytes::load(simd, &window[place..]),
            );
        }
        std::hint::cold_path();
        self.test(
            #[inline(always)]
            |place| Bytes::bytes_at(simd, bytes, at + place),
        )
    }

    /// Sweeps the block. Returns those of `rows` that may have the piece, and those among them whose place it has moved:
    /// to the next candidate, or past the row's end.
    #[inline(always)]
    fn jump(self, spans: &Spans, rows: u64, places: &mut Lanes) -> (u64, u64) {
        /// To link the candidates is wasted on fewer rows than this.
        const MANY: u32 = 8;
        let (simd, views, mut words) = (self.values[0].simd, spans.mark_views(self), [0; KEPT]);
        let near = rows & spans.marked_inline(simd, &views);
        for row in SetBits(near) {
            let (marks, place) = (u32::from(views[row % BLOCK]) >> 4, &mut places[row % BLOCK]);
            *place += marks.wrapping_shr(*place).trailing_zeros();
        }
        let far = rows
            & spans.marked_far(
                simd,
                self,
                #[inline(always)]
                |word, marks| words[word % KEPT] = marks,
            );
        let count = spans.extent.map_or(usize::MAX, |(_, len)| len.div_ceil(BLOCK));
        if far.count_ones() < MANY || count >= KEPT {
            return (near | far, near);
        }
        // The first candidate after each word spares a row the search through words that have none.
        let (mut later, mut next) = ([(KEPT * BLOCK) as u16; KEPT], (KEPT * BLOCK) as u16);
        for word in (0..count).rev() {
            later[word] = next;
            next = select_unpredictable(
                words[word] == 0,
                next,
                (word * BLOCK) as u16 + words[word].trailing_zeros() as u16,
            );
        }
        for row in SetBits(far) {
            let origin = spans.places[row % BLOCK];
            let at = origin + places[row % BLOCK];
            let word = at as usize / BLOCK % KEPT;
            let marks = words[word].wrapping_shr(at);
            places[row % BLOCK] =
                select_unpredictable(marks == 0, later[word].into(), at + marks.trailing_zeros()) - origin;
        }
        (near | far, near | far)
    }
}

impl<S: Simd> Marker for Probes<S> {
    const REACH: usize = LONGEST;

    #[inline(always)]
    fn marks(&self, window: &[u8]) -> u64 {
        let mut marks = 0;
        for at in vectors::<S, u8>() {
            marks |= self.test(
                #[inline(always)]
                |place| Bytes::load(self.values[0].simd, &window[at + place..]),
            ) << at;
        }
        marks
    }
}
