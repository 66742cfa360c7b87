//! Logic on bitmaps, two-valued and three-valued.
//!
//! Each kernel writes a word of `out` for every 64 rows, and returns how many bits it set.
//!
//! ```
//! use farro_kernels::slice::{Bitmap, logic};
//!
//! let mut out = [0];
//! assert_eq!(logic::and(Bitmap::new(&[0b0110], 0, 4)?, Bitmap::new(&[0b1100], 0, 4)?, &mut out)?, 1);
//! assert_eq!(out, [0b0100]);
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use std::ops::{BitAnd, BitOr, BitXor, Not};

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, check_mask, count_ones, low_bits};
use crate::error::check_room;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::Writer;

/// Booleans that may be null. Without a validity bitmap none is.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::exhaustive_structs, reason = "it is all that a nullable boolean is")]
pub struct Nullable<'a> {
    /// The values, which mean nothing in null rows.
    pub values: Bitmap<'a>,
    /// The rows that are not null.
    pub validity: Option<Bitmap<'a>>,
}

/// `left AND right`. For nullable operands these are the values, and [`and_validity`] says which are known.
///
/// ```
/// # use farro_kernels::slice::{Bitmap, logic::and};
/// let mut out = [0];
/// and(Bitmap::new(&[0b1010], 0, 4)?, Bitmap::new(&[0b1100], 0, 4)?, &mut out)?;
/// assert_eq!(out, [0b1000]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn and(left: Bitmap, right: Bitmap, out: &mut [u64]) -> Result<usize> {
    evaluate(And, [Some(left), Some(right)], left.len(), &mut Writer::over(out))
}

/// `left OR right`. For nullable operands these are the values, and [`or_validity`] says which are known.
///
/// ```
/// # use farro_kernels::slice::{Bitmap, logic::or};
/// let mut out = [0];
/// or(Bitmap::new(&[0b1010], 0, 4)?, Bitmap::new(&[0b1100], 0, 4)?, &mut out)?;
/// assert_eq!(out, [0b1110]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn or(left: Bitmap, right: Bitmap, out: &mut [u64]) -> Result<usize> {
    evaluate(Or, [Some(left), Some(right)], left.len(), &mut Writer::over(out))
}

/// `left AND NOT right`.
///
/// ```
/// # use farro_kernels::slice::{Bitmap, logic::and_not};
/// let mut out = [0];
/// and_not(Bitmap::new(&[0b1010], 0, 4)?, Bitmap::new(&[0b1100], 0, 4)?, &mut out)?;
/// assert_eq!(out, [0b0010]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn and_not(left: Bitmap, right: Bitmap, out: &mut [u64]) -> Result<usize> {
    evaluate(AndNot, [Some(left), Some(right)], left.len(), &mut Writer::over(out))
}

/// `NOT bits`.
///
/// ```
/// # use farro_kernels::slice::{Bitmap, logic::not};
/// let mut out = [0];
/// not(Bitmap::new(&[0b1010], 0, 4)?, &mut out)?;
/// assert_eq!(out, [0b0101]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn not(bits: Bitmap, out: &mut [u64]) -> Result<usize> {
    evaluate(Invert, [Some(bits)], bits.len(), &mut Writer::over(out))
}

/// The rows where SQL's `AND` is not null: both sides are known, or one is known to be false.
///
/// ```
/// # use farro_kernels::slice::Bitmap;
/// # use farro_kernels::slice::logic::{Nullable, and_validity};
/// let (none, mut out) = (Bitmap::new(&[0], 0, 2)?, [0]);
/// let false_then_true = Nullable { values: Bitmap::new(&[0b10], 0, 2)?, validity: None };
/// and_validity(false_then_true, Nullable { values: none, validity: Some(none) }, &mut out)?;
/// assert_eq!(out, [0b01]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn and_validity(left: Nullable, right: Nullable, out: &mut [u64]) -> Result<usize> {
    evaluate(AndKnown, left.beside(right), left.values.len(), &mut Writer::over(out))
}

/// The rows where SQL's `OR` is not null: both sides are known, or one is known to be true.
///
/// ```
/// # use farro_kernels::slice::Bitmap;
/// # use farro_kernels::slice::logic::{Nullable, or_validity};
/// let (none, mut out) = (Bitmap::new(&[0], 0, 2)?, [0]);
/// let false_then_true = Nullable { values: Bitmap::new(&[0b10], 0, 2)?, validity: None };
/// or_validity(false_then_true, Nullable { values: none, validity: Some(none) }, &mut out)?;
/// assert_eq!(out, [0b10]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn or_validity(left: Nullable, right: Nullable, out: &mut [u64]) -> Result<usize> {
    evaluate(OrKnown, left.beside(right), left.values.len(), &mut Writer::over(out))
}

impl<'a> Nullable<'a> {
    pub(crate) fn beside(self, other: Self) -> [Option<Bitmap<'a>>; 4] {
        [Some(self.values), self.validity, Some(other.values), other.validity]
    }
}

/// A word or a vector of words.
pub(crate) trait Bits:
    Copy + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self> + Not<Output = Self>
{
}

impl Bits for u64 {}
impl<S: Simd> Bits for Vector<S, u64> {}

/// A function of `N` bits.
pub(crate) trait Gate<const N: usize> {
    fn apply<B: Bits>(inputs: [B; N]) -> B;
}

macro_rules! gates {
    ($($name:ident<$count:literal>: $inputs:pat => $body:expr;)*) => {$(
        pub(crate) struct $name;

        impl Gate<$count> for $name {
            #[inline(always)]
            fn apply<B: Bits>($inputs: [B; $count]) -> B {
                $body
            }
        }
    )*};
}

gates! {
    Same<1>: [a] => a;
    Invert<1>: [a] => !a;
    And<2>: [a, b] => a & b;
    Or<2>: [a, b] => a | b;
    AndNot<2>: [a, b] => a & !b;
    Unless<3>: [valid, condition, known] => valid & !(condition & known);
    AndKnown<4>: [a, a_known, b, b_known] => (a_known & (b_known | !a)) | (b_known & !b);
    OrKnown<4>: [a, a_known, b, b_known] => (a_known & (b_known | a)) | (b_known & b);
    NullSafeEqual<3>: [equal, a_known, b_known] => !(a_known ^ b_known) & (equal | !a_known);
}

/// Appends the gate's output for `rows` rows, and counts its set bits. An absent input is all ones.
#[inline]
pub(crate) fn evaluate<G: Gate<N>, const N: usize>(
    gate: G,
    inputs: [Option<Bitmap>; N],
    rows: usize,
    out: &mut Writer<'_, u64>,
) -> Result<usize> {
    evaluate_and_count(gate, &inputs, rows, true, out)
}

/// [`evaluate`], which gives 0 unless it is to `count`.
#[inline]
pub(crate) fn evaluate_and_count<G: Gate<N>, const N: usize>(
    gate: G,
    inputs: &[Option<Bitmap>; N],
    rows: usize,
    count: bool,
    out: &mut Writer<'_, u64>,
) -> Result<usize> {
    inputs.iter().try_for_each(|&input| check_mask(input, rows))?;
    check_room("the output", out.room(), rows.div_ceil(BLOCK))?;
    dispatch(Evaluate { _gate: gate, inputs, rows, count, out })
}

struct Evaluate<'a, 'w, G, const N: usize> {
    _gate: G,
    inputs: &'a [Option<Bitmap<'a>>; N],
    rows: usize,
    count: bool,
    out: &'a mut Writer<'w, u64>,
}

impl<G: Gate<N>, const N: usize> Kernel for Evaluate<'_, '_, G, N> {
    type Output = usize;

    /// Goes on from wherever the output stands.
    #[inline(always)]
    fn scalar(self) -> usize {
        for block in self.out.len()..self.rows.div_ceil(BLOCK) {
            let mut words = [u64::MAX; N];
            for (word, input) in words.iter_mut().zip(self.inputs) {
                if let Some(input) = input {
                    *word = input.word(block);
                }
            }
            self.out.push(G::apply(words) & low_bits(self.rows - block * BLOCK));
        }
        if self.count { count_ones(self.out.written()) } else { 0 }
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> usize {
        let vectors = self.rows / 8 / S::BYTES;
        if vectors > 0 {
            // Without a branch in the loop: an absent input reads any other's bytes, and has them all set.
            let any = self.inputs.iter().flatten().next().expect("a gate has an input").parts().0;
            let mut inputs = [(any, any, 0, Vector::<S, u64>::zero(simd)); N];
            for (to, input) in inputs.iter_mut().zip(self.inputs) {
                let ((bytes, shift), len) = (input.map_or((any, 0), |input| input.parts()), vectors * S::BYTES);
                // The same bits from one byte on bring in the top of each word.
                let ones = Vector::splat(simd, if input.is_some() { 0 } else { u64::MAX });
                *to = (&bytes[..len], &bytes[shift.min(1)..][..len], shift as u32, ones);
            }
            let aligned = inputs.iter().all(|input| input.2 == 0);
            self.out.window(
                vectors * S::BYTES / 8,
                #[inline(always)]
                |out| {
                    for start in (0..vectors).map(|vector| vector * S::BYTES) {
                        let mut words = [Vector::<S, u64>::zero(simd); N];
                        for (word, &(low, high, shift, ones)) in words.iter_mut().zip(&inputs) {
                            *word = Vector::load(simd, &low[start..]);
                            if !aligned {
                                *word = (*word >> shift) | (Vector::load(simd, &high[start..]) << ((8 - shift) % 8));
                            }
                            *word |= ones;
                        }
                        out.push_all(G::apply(words).register);
                    }
                },
            );
        }
        self.scalar()
    }
}
