//! Tests on strings. A vector of rows is settled by their lengths and eight of their bytes; only the rows that those
//! leave open are read in full.

use super::heads::{Constant, Heads, leading};
use super::search::Search;
use super::views::{self, Other};
use super::{Comparison, Text, row_by_row};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::error::{check_len, check_room};
use crate::formula::vectors;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::{Layout, Rows, Strings, with_layout};
use crate::writer::Writer;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TextTest {
    Compare(Comparison),
    StartsWith,
    EndsWith,
    Contains,
}

impl TextTest {
    /// The scalar twin.
    #[inline(always)]
    fn holds(self, a: &[u8], b: &[u8]) -> bool {
        match self {
            Self::Compare(comparison) => comparison.holds(a.cmp(b)),
            Self::StartsWith => a.starts_with(b),
            Self::EndsWith => a.ends_with(b),
            Self::Contains => memchr::memmem::find(a, b).is_some(),
        }
    }
}

impl<'a> Text<'a> {
    fn get(self, row: usize) -> &'a [u8] {
        match self {
            Self::Array(strings) => with_layout!(strings, rows => rows.get(row)),
            Self::Scalar(bytes) => bytes,
        }
    }
}

/// Appends a bit for each of `rows` pairs.
pub(crate) fn test_text(test: TextTest, left: Text, right: Text, rows: usize, out: &mut Writer<'_, u64>) -> Result<()> {
    for side in [left, right] {
        if let Text::Array(strings) = side {
            check_len("an operand", strings.len(), rows)?;
        }
    }
    check_room("the output", out.room(), rows.div_ceil(BLOCK))?;
    match (test, left, right) {
        (TextTest::Compare(comparison), Text::Scalar(_), Text::Array(_)) => {
            return test_text(TextTest::Compare(comparison.mirrored()), right, left, rows, out);
        }
        (TextTest::Compare(comparison), Text::Array(Strings(Layout::Views(left))), _)
            if let Some(right) = Other::of(right, comparison) =>
        {
            views::compare(comparison, left, right, out)?;
        }
        (TextTest::Contains, Text::Array(strings), Text::Scalar(part)) => {
            with_layout!(strings, rows => Search::run(rows, part, out))?;
        }
        (TextTest::Contains, ..) | (_, Text::Scalar(_), _) => {}
        (_, Text::Array(strings), Text::Scalar(bytes)) => {
            let spare = &mut [0; 16];
            let right = Constant::new(bytes, spare);
            with_layout!(strings, left => dispatch(WholeBlocks { test, left, right, out }))?;
        }
        (_, Text::Array(Strings(left)), Text::Array(Strings(right))) => match (left, right) {
            (Layout::Small(left), Layout::Small(right)) => dispatch(WholeBlocks { test, left, right, out })?,
            (Layout::Large(left), Layout::Large(right)) => dispatch(WholeBlocks { test, left, right, out })?,
            (Layout::Views(left), Layout::Views(right)) => dispatch(WholeBlocks { test, left, right, out })?,
            _ => {}
        },
    }
    row_by_row(rows, out, |row| test.holds(left.get(row), right.get(row)));
    Ok(())
}

/// Compares the first `len` bytes of two tails, in one step where they are few.
#[inline(always)]
fn compare_start(a: &[u8], b: &[u8], len: usize) -> std::cmp::Ordering {
    match (a.first_chunk(), b.first_chunk()) {
        (Some(a), Some(b)) if (1..=16).contains(&len) => {
            (u128::from_be_bytes(*a) >> (128 - 8 * len)).cmp(&(u128::from_be_bytes(*b) >> (128 - 8 * len)))
        }
        _ => a[..len].cmp(&b[..len]),
    }
}

struct WholeBlocks<'o, 'w, L, R> {
    test: TextTest,
    left: L,
    right: R,
    out: &'o mut Writer<'w, u64>,
}

impl<'a, L: Heads<'a>, R: Heads<'a>> WholeBlocks<'_, '_, L, R> {
    /// A bit for each row of a block whose two strings are of one length.
    #[inline(always)]
    fn equally_long<S: Simd>(&self, simd: S, start: usize) -> u64 {
        let mut equal = 0;
        for row in vectors::<S, u64>() {
            equal |= self.left.lens(simd, start + row).eq(self.right.lens(simd, start + row)).sign_bits() << row;
        }
        equal
    }

    /// For a vector of rows, a bit where the test holds and a bit where it is still open. `a` and `b` start with
    /// `known` bytes of each string: its first, or for a suffix its last.
    #[inline(always)]
    fn settle<S: Simd>(&self, row: usize, (a, b): (Vector<S, u64>, Vector<S, u64>), known: i64) -> (u64, u64) {
        let (a_len, b_len) = (self.left.lens(a.simd, row), self.right.lens(a.simd, row));
        let (shared, known) = (a_len.min(b_len), a_len.constant(known));
        let mask = leading(shared.min(known));
        let (a, b) = (a & mask, b & mask);
        let (tied, long) = (a.eq(b).sign_bits(), shared.gt(known).sign_bits());
        let (shorter, longer) = (a_len.lt(b_len).sign_bits(), a_len.gt(b_len).sign_bits());
        match self.test {
            TextTest::Compare(Comparison::Eq | Comparison::NotEq) => {
                (tied & !shorter & !longer, tied & !shorter & !longer & long)
            }
            TextTest::Compare(Comparison::Lt | Comparison::GtEq) => (a.lt(b).sign_bits() | tied & shorter, tied & long),
            TextTest::Compare(_) => (a.gt(b).sign_bits() | tied & longer, tied & long),
            _ => (tied & !shorter, tied & !shorter & long),
        }
    }

    /// Reads an open row in full.
    #[inline(always)]
    fn holds(&self, row: usize) -> bool {
        let ((a, a_len), (b, b_len)) = (self.left.tail(row), self.right.tail(row));
        match self.test {
            TextTest::Compare(comparison) => {
                comparison.holds(compare_start(a, b, a_len.min(b_len)).then(a_len.cmp(&b_len)))
            }
            TextTest::EndsWith => compare_start(&a[a_len - b_len..], b, b_len).is_eq(),
            _ => compare_start(a, b, b_len).is_eq(),
        }
    }
}

impl<'a, L: Heads<'a>, R: Heads<'a>> Kernel for WholeBlocks<'_, '_, L, R> {
    type Output = ();

    /// Leaves every row to the loop that finishes the tail.
    fn scalar(self) {}

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        use Comparison::{Eq, GtEq, LtEq, NotEq};
        /// With this many rows left open by their lengths, reading each is quicker than loading every head.
        const FEW: u32 = 16;
        let flip = if matches!(self.test, TextTest::Compare(NotEq | LtEq | GtEq)) { u64::MAX } else { 0 };
        let by_length = L::HEADS_ARE_APART && matches!(self.test, TextTest::Compare(Eq | NotEq));
        let backwards = self.test == TextTest::EndsWith;
        let known = if backwards || L::HEADS_ARE_APART { 8 } else { 4 };
        let (mut a, mut b) = ([0; BLOCK], [0; BLOCK]);
        for start in (0..self.left.len() / BLOCK).map(|block| block * BLOCK) {
            let (mut word, mut open) = (flip, if by_length { self.equally_long(simd, start) } else { u64::MAX });
            if open.count_ones() > FEW {
                self.left.stage(start, backwards, &mut a);
                self.right.stage(start, backwards, &mut b);
                open = 0;
                for row in vectors::<S, u64>() {
                    let left = self.left.words(simd, start + row, backwards, &a);
                    let words = (left, self.right.words(simd, start + row, backwards, &b));
                    let (holds, unsettled) = self.settle(start + row, words, known);
                    (word, open) = (word ^ (holds << row), open | unsettled << row);
                }
            }
            word &= !open;
            for row in SetBits(open) {
                word |= u64::from(self.holds(start + row)) << row;
            }
            self.out.push(word);
        }
    }
}
