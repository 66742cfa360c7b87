//! Tests on strings. A vector of rows is settled by their lengths and eight of their bytes; only the rows that those
//! leave open are read in full.

use super::heads::{Constant, Heads, leading};
use super::pairs::Pairs;
use super::search::Search;
use super::views::ByViews;
use super::{Comparison, Text, row_by_row};
use crate::Result;
use crate::bitmap::BLOCK;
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
    pub(super) fn holds(self, a: &[u8], b: &[u8]) -> bool {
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
        (TextTest::Contains, Text::Array(strings), Text::Scalar(part)) => {
            with_layout!(strings, rows => Search::run(rows, part, out))?;
        }
        (TextTest::Contains, ..) | (_, Text::Scalar(_), _) => {}
        (_, Text::Array(Strings(left)), Text::Scalar(bytes)) => {
            let spare = &mut [0; BLOCK];
            let right = Constant::new(bytes, spare);
            match left {
                Layout::Small(left) => dispatch(ByHeads(Pairs { test, left, right }, out))?,
                Layout::Large(left) => dispatch(ByHeads(Pairs { test, left, right }, out))?,
                Layout::Views(left) if test == TextTest::EndsWith => {
                    dispatch(ByHeads(Pairs { test, left, right }, out))?
                }
                Layout::Views(left) => dispatch(ByViews(Pairs { test, left, right }, out))?,
            }
        }
        (_, Text::Array(Strings(left)), Text::Array(Strings(right))) => match (left, right) {
            (Layout::Small(left), Layout::Small(right)) => dispatch(ByHeads(Pairs { test, left, right }, out))?,
            (Layout::Large(left), Layout::Large(right)) => dispatch(ByHeads(Pairs { test, left, right }, out))?,
            (Layout::Views(left), Layout::Views(right)) => match test {
                TextTest::EndsWith => dispatch(ByHeads(Pairs { test, left, right }, out))?,
                _ => dispatch(ByViews(Pairs { test, left, right }, out))?,
            },
            _ => {}
        },
    }
    row_by_row(rows, out, |row| test.holds(left.get(row), right.get(row)));
    Ok(())
}

struct ByHeads<'o, 'w, L, R>(Pairs<L, R>, &'o mut Writer<'w, u64>);

impl<'a, L: Heads<'a>, R: Heads<'a>> Pairs<L, R> {
    /// A bit for each row of a block whose two strings are of one length.
    #[inline(always)]
    fn equally_long<S: Simd>(&self, simd: S, start: usize) -> u64 {
        Vector::block_sign_bits(
            simd,
            #[inline(always)]
            |row| self.left.lens(simd, start + row).eq(self.right.lens(simd, start + row)),
        )
    }

    /// For a vector of rows, a bit where the test holds and a bit where it is still open. `a` and `b` are eight bytes
    /// of each string: its first, or for a suffix its last.
    #[inline(always)]
    fn settle<S: Simd>(&self, row: usize, a: Vector<S, u64>, b: Vector<S, u64>) -> (u64, u64) {
        let (a_len, b_len) = (self.left.lens(a.simd, row), self.right.lens(a.simd, row));
        let (shared, known) = (a_len.min(b_len), a_len.constant(8));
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
}

impl<'a, L: Heads<'a>, R: Heads<'a>> Kernel for ByHeads<'_, '_, L, R> {
    type Output = ();

    /// Leaves every row to the twin.
    fn scalar(self) {}

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        /// With this many rows left open by their lengths, reading each is quicker than loading every head.
        const FEW: u32 = 16;
        let Self(pairs, out) = self;
        let by_length = matches!(pairs.test, TextTest::Compare(Comparison::Eq | Comparison::NotEq));
        let (backwards, mut a, mut b) = (pairs.test == TextTest::EndsWith, [0; BLOCK], [0; BLOCK]);
        let mut skipped = 0;
        pairs.push_words(
            simd,
            out,
            #[inline(always)]
            |start| {
                if by_length
                    && let open = pairs.equally_long(simd, start)
                    && open.count_ones() <= FEW
                {
                    return (0, open);
                }
                if skipped > 0 {
                    skipped -= 1;
                    return (0, u64::MAX);
                }
                pairs.left.stage(simd, start, backwards, &mut a);
                pairs.right.stage(simd, start, backwards, &mut b);
                let (mut word, mut open) = (0, 0);
                for row in vectors::<S, u64>() {
                    let (a, b) = (pairs.left.staged(simd, row, &a), pairs.right.staged(simd, row, &b));
                    let (holds, unsettled) = pairs.settle(start + row, a, b);
                    (word, open) = (word | holds << row, open | unsettled << row);
                }
                // Strings that share their starts, as URLs do, mostly go on doing so.
                skipped = if !backwards && open.count_ones() > 36 { 15 } else { 0 };
                (word, open)
            },
        );
    }
}
