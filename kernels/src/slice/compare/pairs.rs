//! Reads in full the pairs of strings that a vector of their first bytes has left open.

use std::cmp::Ordering;
use std::hint::select_unpredictable;

use super::Comparison::*;
use super::TextTest;
use crate::bitmap::{BLOCK, SetBits, low_bits, push_words};
use crate::formula::vectors;
use crate::simd::{Simd, Vector};
use crate::strings::Rows;
use crate::writer::Writer;

/// A test and its two sides. The left one has the rows.
pub(super) struct Pairs<L, R> {
    pub test: TextTest,
    pub left: L,
    pub right: R,
}

impl<'a, L: Rows<'a>, R: Rows<'a>> Pairs<L, R> {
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
                (word & !open | self.read(simd, start, open & wanted)) ^ flip
            },
        );
    }

    /// The bits of the open rows, with a loop for each test.
    #[inline(always)]
    #[rustfmt::skip]
    fn read<S: Simd>(&self, simd: S, start: usize, open: u64) -> u64 {
        match self.test {
            _ if open == 0 => 0,
            TextTest::Compare(Eq | NotEq) => self.each(start, open, #[inline(always)] |(a, a_len), (b, b_len)| {
                (a_len == b_len) & (shared(simd, a, b, a_len.min(b_len)) >= a_len)
            }),
            TextTest::Compare(comparison) => {
                let wanted = if matches!(comparison, Lt | GtEq) { Ordering::Less } else { Ordering::Greater };
                self.each(start, open, #[inline(always)] |a, b| order(simd, a, b) == wanted)
            }
            test => self.each(start, open, #[inline(always)] |(a, a_len), (b, b_len)| {
                let len = a_len.min(b_len);
                let a = &a[if test == TextTest::EndsWith { a_len - len } else { 0 }..];
                (a_len >= b_len) & (shared(simd, a, b, len) >= len)
            }),
        }
    }

    #[inline(always)]
    fn each(&self, start: usize, open: u64, holds: impl Fn(Tail, Tail) -> bool) -> u64 {
        let mut word = 0;
        for row in SetBits(open) {
            word |= u64::from(holds(self.left.tail(start + row), self.right.tail(start + row))) << row;
        }
        word
    }
}

/// See [`Rows::tail`].
type Tail<'a> = (&'a [u8], usize);

/// How many bytes two tails start with alike, or any number from `len` on if those are at least `len`. It compares 64
/// at a time whatever the length, since a branch on that would be mispredicted.
#[inline(always)]
fn shared<S: Simd>(simd: S, a: &[u8], b: &[u8], len: usize) -> usize {
    let mut done = 0;
    while let (Some(a), Some(b)) = (a.get(done..done + BLOCK), b.get(done..done + BLOCK)) {
        let mut equal = 0;
        for at in vectors::<S, u8>() {
            equal |= Vector::<S, u8>::load(simd, &a[at..]).eq(Vector::load(simd, &b[at..])).sign_bits() << at;
        }
        let alike = done + equal.trailing_ones() as usize;
        done += BLOCK;
        if alike.min(len.wrapping_sub(1)) < done || len == 0 {
            return alike;
        }
    }
    done + shared_at_the_end(&a[done..len], &b[done..len])
}

/// For the strings that are last in their buffer.
#[inline(always)]
fn shared_at_the_end(a: &[u8], b: &[u8]) -> usize {
    let words = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    let done = 8 * words.take_while(|(a, b)| a == b).count();
    done + a[done..].iter().zip(&b[done..]).take_while(|(a, b)| a == b).count()
}

#[inline(always)]
fn order<S: Simd>(simd: S, (a, a_len): Tail, (b, b_len): Tail) -> Ordering {
    let len = a_len.min(b_len);
    let alike = shared(simd, a, b, len);
    let at = alike.min(len.wrapping_sub(1));
    let (Some(&a), Some(&b)) = (a.get(at), b.get(at)) else { return a_len.cmp(&b_len) };
    let (a, b) = select_unpredictable(alike < len, (a.into(), b.into()), (a_len, b_len));
    a.cmp(&b)
}
