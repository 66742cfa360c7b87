//! Reads in full the pairs of strings that a vector of their first bytes has left open.

use super::Comparison::*;
use super::TextTest;
use super::heads::Heads;
use crate::bitmap::{BLOCK, SetBits, low_bits, push_words};
use crate::formula::vectors;
use crate::simd::{Simd, Vector};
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
        let (rows, test) = (self.left.len(), self.test);
        let flip = if matches!(test, TextTest::Compare(NotEq | LtEq | GtEq)) { u64::MAX } else { 0 };
        push_words(
            rows,
            out,
            #[inline(always)]
            |start, wanted| {
                let (word, open) = if rows < BLOCK { (0, low_bits(rows)) } else { settle(start) };
                let (read, rest) = self.read(simd, start, open & wanted);
                let mut word = ((word & !open | read) ^ flip) & !rest;
                for row in SetBits(rest) {
                    word |= u64::from(test.holds(self.left.get(start + row), self.right.get(start + row))) << row;
                }
                word
            },
        );
    }

    /// Those of the `open` rows for which the test or its opposite holds, and those that 64 bytes do not settle.
    #[inline(always)]
    #[rustfmt::skip]
    fn read<S: Simd>(&self, simd: S, start: usize, open: u64) -> (u64, u64) {
        match self.test {
            _ if open == 0 => (0, 0),
            TextTest::Compare(Eq | NotEq) => self.each(simd, start, open, false, #[inline(always)] |at, a, b| {
                (a.1 == b.1) & (at >= a.1)
            }),
            TextTest::Compare(Lt | GtEq) => self.each(simd, start, open, true, less),
            TextTest::Compare(_) => self.each(simd, start, open, true, #[inline(always)] |at, a, b| less(at, b, a)),
            TextTest::StartsWith => self.each(simd, start, open, false, #[inline(always)] |at, a, b| {
                (a.1 >= b.1) & (at >= b.1)
            }),
            _ => (0, open),
        }
    }

    /// `holds` takes the first place where two windows differ, or 64. Strings that are ordered mostly differ early, so
    /// for them it `stops` at the first vector that does.
    #[inline(always)]
    fn each<S: Simd>(
        &self,
        simd: S,
        start: usize,
        open: u64,
        stops: bool,
        holds: impl Fn(usize, Window, Window) -> bool,
    ) -> (u64, u64) {
        let (left, right, mut word, mut rest) = (self.left, self.right, 0, 0);
        for row in SetBits(open) {
            let (Some(a), Some(b)) = (left.window(start + row), right.window(start + row)) else {
                std::hint::cold_path();
                rest |= 1 << row;
                continue;
            };
            let mut equal = 0;
            for at in vectors::<S, u8>() {
                equal |= Vector::<S, u8>::load(simd, &a.0[at..]).eq(Vector::load(simd, &b.0[at..])).sign_bits() << at;
                if stops && at + S::BYTES == 32 && equal != low_bits(32) {
                    break;
                }
            }
            let at = equal.trailing_ones() as usize;
            word |= u64::from(holds(at, a, b)) << row;
            rest |= u64::from((at == BLOCK) & (a.1.min(b.1) > BLOCK)) << row;
        }
        (word, rest)
    }
}

/// A string's first bytes, with any others after them, and its length.
type Window<'a> = (&'a [u8; BLOCK], usize);

#[inline(always)]
fn less(at: usize, a: Window, b: Window) -> bool {
    std::hint::select_unpredictable(at < a.1.min(b.1), a.0[at % BLOCK] < b.0[at % BLOCK], a.1 < b.1)
}
