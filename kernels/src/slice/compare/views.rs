//! Comparisons of string views. An inline string is padded with zeros, so its view alone decides.

use std::hint::select_unpredictable;

use super::heads::halves;
use super::{Comparison, Text};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::formula::vectors;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::strings::{INLINE, Layout, Rows, Strings, Views};
use crate::writer::Writer;

/// The right side.
#[derive(Clone, Copy)]
pub(super) enum Other<'a> {
    Views(Views<'a>),
    /// The view of a constant that is inline.
    Inline(u128),
}

impl<'a> Other<'a> {
    /// `None` where the kernels here cannot do this comparison with it.
    pub fn of(text: Text<'a>, comparison: Comparison) -> Option<Self> {
        match (text, comparison) {
            (Text::Array(Strings(Layout::Views(views))), _) => Some(Self::Views(views)),
            (Text::Scalar(bytes), Comparison::Eq | Comparison::NotEq) => {
                let mut view = [0; 16];
                view[4..].get_mut(..bytes.len())?.copy_from_slice(bytes);
                view[0] = bytes.len() as u8;
                Some(Self::Inline(u128::from_le_bytes(view)))
            }
            _ => None,
        }
    }
}

/// Appends a word for each whole block.
pub(super) fn compare(comparison: Comparison, left: Views, right: Other, out: &mut Writer<'_, u64>) -> Result<()> {
    use Comparison::*;
    let flip = if matches!(comparison, NotEq | LtEq | GtEq) { u64::MAX } else { 0 };
    match (comparison, right) {
        (Lt | GtEq, Other::Views(right)) => dispatch(LessViews { left, right, flip, out }),
        (Gt | LtEq, Other::Views(right)) => dispatch(LessViews { left: right, right: left, flip, out }),
        _ => dispatch(EqualViews { left, right, flip, out }),
    }
}

struct EqualViews<'a, 'o, 'w> {
    left: Views<'a>,
    right: Other<'a>,
    /// All ones to test for inequality.
    flip: u64,
    out: &'o mut Writer<'w, u64>,
}

impl Kernel for EqualViews<'_, '_, '_> {
    type Output = ();

    /// Leaves every row to the loop that finishes the tail.
    fn scalar(self) {}

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { left, right, flip, out } = self;
        for (block, ours) in left.views.as_chunks::<BLOCK>().0.iter().enumerate() {
            let mut equal = 0;
            match right {
                Other::Inline(view) => {
                    let theirs = [view as i64, (view >> 64) as i64].map(
                        #[inline(always)]
                        |half| Vector::splat(simd, half),
                    );
                    for row in vectors::<S, i64>() {
                        let (low, high) = halves(simd, &ours[row..]);
                        equal |= (low.eq(theirs[0]) & high.eq(theirs[1])).sign_bits() << row;
                    }
                }
                Other::Views(right) => {
                    let (theirs, mut undecided) = (&right.views.as_chunks::<BLOCK>().0[block], 0);
                    for row in vectors::<S, i64>() {
                        let (a, b) = (halves(simd, &ours[row..]), halves(simd, &theirs[row..]));
                        let (same, long) =
                            (a.0.eq(b.0), (a.0 & a.0.constant(u32::MAX.into())).gt(a.0.constant(INLINE as i64)));
                        equal |= (same & a.1.eq(b.1)).sign_bits() << row;
                        undecided |= (same & long).sign_bits() << row;
                    }
                    equal &= !undecided;
                    for row in SetBits(undecided) {
                        equal |= u64::from(left.get(block * BLOCK + row) == right.get(block * BLOCK + row)) << row;
                    }
                }
            }
            out.push(equal ^ flip);
        }
    }
}

/// Whether each view on the left is less than the one on the right.
struct LessViews<'a, 'o, 'w> {
    left: Views<'a>,
    right: Views<'a>,
    /// All ones for the opposite.
    flip: u64,
    out: &'o mut Writer<'w, u64>,
}

/// The prefixes of a vector's worth of views, as numbers that order as they do.
#[inline(always)]
fn prefixes<S: Simd>(simd: S, views: &[u128]) -> Vector<S, i64> {
    const NONE: u8 = 0x80;
    let reversal = Vector::from_blocks(
        simd,
        #[inline(always)]
        |_| [7, 6, 5, 4, NONE, NONE, NONE, NONE, 15, 14, 13, 12, NONE, NONE, NONE, NONE],
    );
    halves(simd, views).0.cast::<u8>().lookup(reversal).cast()
}

/// The first bytes of a string that is not inline, and whatever follows it, if its buffer has a whole vector of them.
#[inline(always)]
fn start<S: Simd>(simd: S, of: Views, view: u128) -> Option<Vector<S, u8>> {
    let bytes = of.buffers.get((view >> 64) as u32 as usize)?.get((view >> 96) as usize..)?;
    Some(Vector::load(simd, bytes.get(..S::BYTES)?))
}

impl LessViews<'_, '_, '_> {
    /// For a row whose prefixes tie.
    #[inline(always)]
    fn is_less<S: Simd>(simd: S, sides: [(Views, u128); 2], row: usize) -> bool {
        let [(left, a), (right, b)] = sides;
        let (a_len, b_len) = (a as u32 as usize, b as u32 as usize);
        if a_len.max(b_len) <= INLINE {
            return ((a >> 64) as u64)
                .swap_bytes()
                .cmp(&((b >> 64) as u64).swap_bytes())
                .then(a_len.cmp(&b_len))
                .is_lt();
        }
        if a_len.min(b_len) > INLINE
            && let (Some(a), Some(b)) = (start(simd, left, a), start(simd, right, b))
        {
            let first = a.eq(b).sign_bits().trailing_ones() as usize;
            if first.min(a_len).min(b_len) < S::BYTES {
                let is_smaller = a.lt(b).sign_bits() >> (first % 64) & 1 != 0;
                return select_unpredictable(first < a_len.min(b_len), is_smaller, a_len < b_len);
            }
        }
        left.get(row) < right.get(row)
    }
}

impl Kernel for LessViews<'_, '_, '_> {
    type Output = ();

    /// Leaves every row to the loop that finishes the tail.
    fn scalar(self) {}

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let Self { left, right, flip, out } = self;
        let blocks = left.views.as_chunks::<BLOCK>().0.iter().zip(right.views.as_chunks::<BLOCK>().0);
        for (block, (ours, theirs)) in blocks.enumerate() {
            let (mut less, mut tied) = (0, 0);
            for row in vectors::<S, i64>() {
                let (a, b) = (prefixes(simd, &ours[row..]), prefixes(simd, &theirs[row..]));
                (less, tied) = (less | a.lt(b).sign_bits() << row, tied | a.eq(b).sign_bits() << row);
            }
            for row in SetBits(tied) {
                let sides = [(left, ours[row % BLOCK]), (right, theirs[row % BLOCK])];
                less |= u64::from(Self::is_less(simd, sides, block * BLOCK + row)) << row;
            }
            out.push(less ^ flip);
        }
    }
}
