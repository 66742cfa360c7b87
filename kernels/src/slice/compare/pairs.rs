//! Reads in full the pairs of strings that a vector of their first bytes has left open.

use super::Comparison::*;
use super::TextTest;
use super::heads::Heads;
use crate::bitmap::{BLOCK, SetBits, low_bits, push_words};
use crate::formula::vectors;
use crate::simd::{Longs, Simd, Vector};
use crate::writer::Writer;

/// A test and its two sides. The left one has the rows.
pub(super) struct Pairs<L, R> {
    pub test: TextTest,
    pub left: L,
    pub right: R,
}

impl<'a, L: Heads<'a>, R: Heads<'a>> Pairs<L, R> {
    /// Appends a bit for each row. `settle` takes a block's first row, and gives a bit where the test holds and a bit
    /// where it is open. For `<>`, `<=` and `>=` the first are those of the opposite test.
    #[inline(always)]
    pub fn push_words<S: Simd>(&self, simd: S, out: &mut Writer<'_, u64>, mut settle: impl FnMut(usize) -> (u64, u64)) {
        /// `memcmp` is quicker for this many rows than a pass of vectors over their block.
        const FEW: u32 = 3;
        let (rows, test, mut masks) = (self.left.len(), self.test, None);
        let flip = if matches!(test, TextTest::Compare(NotEq | LtEq | GtEq)) { u64::MAX } else { 0 };
        push_words(
            rows,
            out,
            #[inline(always)]
            |start, wanted| {
                let (word, open) = if rows < BLOCK { (0, low_bits(rows)) } else { settle(start) };
                let (read, rest) = match open & wanted {
                    open if rows < BLOCK || open.count_ones() <= FEW || test == TextTest::EndsWith => (0, open),
                    open => self.read(simd, start, open, masks.get_or_insert_with(Masks::new)),
                };
                let mut word = ((word & !open | read) ^ flip) & !rest;
                for row in SetBits(rest) {
                    word |= u64::from(test.holds(self.left.get(start + row), self.right.get(start + row))) << row;
                }
                word
            },
        );
    }

    /// Like `settle`, for the open rows, from 64 bytes of each string. Each row only stores which of those differ, and
    /// vectors of rows make sense of that, so that no branch and no long chain of instructions depends on a row.
    #[inline(always)]
    fn read<S: Simd>(&self, simd: S, start: usize, open: u64, masks: &mut Masks) -> (u64, u64) {
        let rest = match self.test {
            TextTest::Compare(Eq | NotEq) | TextTest::StartsWith => self.store::<S, false>(simd, start, open, masks),
            _ => self.store::<S, true>(simd, start, open, masks),
        };
        let (mut word, mut longer) = (0, 0);
        for row in vectors::<S, i64>() {
            let (a_len, b_len) = (self.left.lens(simd, start + row), self.right.lens(simd, start + row));
            let (shared, zero) = (a_len.min(b_len), Longs::zero(simd));
            let differing = Longs::load(simd, &masks.differing[row..]) & first_bits(shared);
            let (alike, first) = (differing.eq(zero), differing & (zero - differing));
            let not_less = (first & Longs::load(simd, &masks.less[row..])).eq(zero);
            let (holds, open) = match self.test {
                TextTest::Compare(Eq | NotEq) => (alike & a_len.eq(b_len), alike & a_len.eq(b_len)),
                TextTest::Compare(Lt | GtEq) => (alike.select(a_len.lt(b_len), !not_less), alike),
                TextTest::Compare(_) => (alike.select(a_len.gt(b_len), not_less), alike),
                _ => (alike & !a_len.lt(b_len), alike),
            };
            word |= holds.sign_bits() << row;
            longer |= (open & shared.gt(zero.constant(BLOCK as i64))).sign_bits() << row;
        }
        (word & open, rest | longer & open)
    }

    /// Stores the masks of the open rows, and gives those that have no window.
    #[inline(always)]
    fn store<S: Simd, const ORDERED: bool>(&self, simd: S, start: usize, open: u64, masks: &mut Masks) -> u64 {
        let (left, right, mut rest) = (self.left, self.right, 0);
        for row in SetBits(open) {
            let (Some(a), Some(b)) = (left.window(start + row), right.window(start + row)) else {
                std::hint::cold_path();
                rest |= 1 << row;
                continue;
            };
            let (mut equal, mut less) = (0, 0);
            for at in vectors::<S, u8>() {
                let (a, b) = (Vector::<S, u8>::load(simd, &a[at..]), Vector::load(simd, &b[at..]));
                (equal, less) = (equal | a.eq(b).sign_bits() << at, less | a.lt(b).sign_bits() << at);
            }
            masks.differing[row % BLOCK] = !equal;
            if ORDERED {
                masks.less[row % BLOCK] = less;
            }
        }
        rest
    }
}

/// For each row, a bit for each of its first 64 bytes.
struct Masks {
    differing: [u64; BLOCK],
    less: [u64; BLOCK],
}

impl Masks {
    #[inline(always)]
    fn new() -> Self {
        Self { differing: [0; BLOCK], less: [0; BLOCK] }
    }
}

/// [`low_bits`] of each lane.
#[inline(always)]
fn first_bits<S: Simd>(counts: Longs<S>) -> Longs<S> {
    !Vector::splat(counts.simd, u64::MAX).bits_moved_up(counts.cast()).cast::<i64>()
}
