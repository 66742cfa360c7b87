//! The loop behind every kernel that computes each row from that row's operands alone.
//!
//! A formula's vector body is fast on ordinary values and says which rows it cannot vouch for: those that overflow,
//! and those too large for its narrow lanes. Only these go to the scalar twin, which is exact and finds the errors.

mod checks;
mod operand;

use bytemuck::{Pod, Zeroable};

pub use checks::{Checks, Mode};
pub(crate) use operand::Blocks;
pub use operand::Operand;

use crate::bitmap::{BLOCK, Bitmap, SetBits, last_block, low_bits, selected_rows};
use crate::number::Convert;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::Writer;
use crate::{Error, Failure, Result};

/// So few rows are quicker one by one than padded to a block.
const FEW: usize = 8;

/// A result for each row. A formula of one operand has `()` on the right.
pub(crate) trait Formula: Copy {
    type Left: Pod;
    type Right: Pod;
    type Out: Pod;

    /// Tells the failing rows that are null in every mode, if there can be any.
    const NULL_IN_EVERY_MODE: Option<fn(Self::Left) -> bool> = None;

    /// The scalar twin.
    fn row(&self, left: Self::Left, right: Self::Right) -> Result<Self::Out, Failure>;

    /// Appends a value for each row, and returns a bit for each row whose value may be wrong. `#[inline(always)]`.
    fn block<S: Simd>(
        &self,
        simd: S,
        left: &[Self::Left; BLOCK],
        right: &[Self::Right; BLOCK],
        out: &mut Writer<'_, Self::Out>,
    ) -> u64;
}

/// One call's operands, output and checks. The output is empty, and has room for exactly the call's rows.
pub(crate) struct Call<'a, 'w, L, R, O> {
    pub left: Operand<'a, L>,
    pub right: Operand<'a, R>,
    pub out: &'a mut Writer<'w, O>,
    pub checks: Checks<'a>,
}

impl<'a, 'w, L, O> Call<'a, 'w, L, (), O> {
    pub fn unary(values: &'a [L], out: &'a mut Writer<'w, O>, checks: Checks<'a>) -> Self {
        Self { left: Operand::Array(values), right: Operand::Scalar(()), out, checks }
    }
}

/// A scalar twin.
pub(crate) type Row<'a, L, R, O> = &'a dyn Fn(L, R) -> Result<O, Failure>;

impl<L: Pod, R: Pod, O: Pod> Call<'_, '_, L, R, O> {
    /// Fills the output, and returns how many rows became null.
    #[inline]
    pub fn run<F: Formula<Left = L, Right = R, Out = O>>(self, formula: F) -> Result<usize> {
        let pass = |pass: Pass<L, R, O>| dispatch(VectorPass(&formula, pass));
        self.drive(&pass, &|left, right| formula.row(left, right), F::NULL_IN_EVERY_MODE)
    }

    /// Like [`Self::run`] with another scalar twin, which agrees with the formula wherever its vector body is sure.
    #[inline]
    pub fn run_with<F: Formula<Left = L, Right = R, Out = O>>(self, formula: F, row: Row<L, R, O>) -> Result<usize> {
        self.drive(&|pass| dispatch(VectorPass(&formula, pass)), row, None)
    }

    /// All that does not depend on the formula, so that it is compiled once for each choice of types.
    fn drive(self, pass: &Dispatch<L, R, O>, twin: Row<L, R, O>, always_null: Option<fn(L) -> bool>) -> Result<usize> {
        let Self { left, right, out, mut checks } = self;
        let (rows, active, mut nulled) = (out.room(), checks.active, 0);
        left.check(rows)?;
        right.check(rows)?;
        checks.start(rows, always_null.is_some())?;
        // The last block can hold rows before `fresh` a second time.
        let mut settle = |row: usize, fresh: usize| match twin(left.get(row), right.get(row)) {
            Ok(value) => Ok(value),
            Err(kind) if kind.raises(checks.mode) && !always_null.is_some_and(|null| null(left.get(row))) => {
                Err(Error::Row { kind, row })
            }
            Err(_) => {
                checks.make_null(row, rows);
                nulled += usize::from(row >= fresh);
                Ok(O::zeroed())
            }
        };
        let mut fill = |out: &mut Writer<'_, O>| {
            while out.len() < rows {
                let fresh = out.len();
                let doubtful =
                    if rows < FEW { None } else { pass(Pass { left: &left, right: &right, rows, active, out })? };
                let Some(doubtful) = doubtful else {
                    out.extend(std::iter::repeat(O::zeroed()));
                    return selected_rows(active, rows)
                        .try_for_each(|row| settle(row, 0).map(|value| out.written()[row] = value));
                };
                let start = out.len() - BLOCK;
                for row in SetBits(doubtful).map(|bit| start + bit) {
                    out.written()[row] = settle(row, fresh)?;
                }
            }
            Ok::<_, Error>(())
        };
        if (FEW..BLOCK).contains(&rows) {
            let block = &mut [O::zeroed(); BLOCK];
            fill(&mut Writer::over(block))?;
            out.extend_from_slice(&block[..rows]);
        } else {
            fill(out)?;
        }
        Ok(nulled)
    }
}

/// A call's rows from the output's length on. The output has room for them all, and for a block at least.
struct Pass<'a, 'w, L, R, O> {
    left: &'a Operand<'a, L>,
    right: &'a Operand<'a, R>,
    rows: usize,
    active: Option<Bitmap<'a>>,
    out: &'a mut Writer<'w, O>,
}

type Dispatch<'a, L, R, O> = dyn Fn(Pass<L, R, O>) -> Result<Option<u64>> + 'a;

/// Computes blocks, and stops after the first that has doubtful rows, so that its loop makes no call. It gives those.
struct VectorPass<'a, 'w, F: Formula>(&'a F, Pass<'a, 'w, F::Left, F::Right, F::Out>);

impl<F: Formula> Kernel for VectorPass<'_, '_, F> {
    type Output = Option<u64>;

    /// Leaves every row to the twin.
    fn scalar(self) -> Option<u64> {
        None
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Option<u64> {
        let Self(&formula, Pass { left, right, rows, active, out }) = self;
        let (mut left_spare, mut right_spare) = (None, None);
        let (left, right) = (left.blocks(&mut left_spare), right.blocks(&mut right_spare));
        let last = last_block(rows);
        let first = out.len().min(last);
        out.truncate(first);
        Some(out.window(
            last + BLOCK - first,
            #[inline(always)]
            |out| {
                let mut start = first;
                loop {
                    let (left, right) = (left.at(start), right.at(start));
                    out.truncate(start - first);
                    let mut doubtful = out.window(
                        BLOCK,
                        #[inline(always)]
                        |out| formula.block(simd, left, right, out),
                    );
                    if doubtful != 0 {
                        let len = BLOCK.min(rows);
                        doubtful &= active.map_or(low_bits(len), |active| active.slice(start, len).word(0));
                    }
                    if doubtful != 0 || start == last {
                        return doubtful;
                    }
                    start = last.min(start + BLOCK);
                }
            },
        ))
    }
}

/// The first row of each vector of `T`s in a block.
#[inline(always)]
pub(crate) fn vectors<S: Simd, T: Convert>() -> impl Iterator<Item = usize> {
    (0..BLOCK / Vector::<S, T>::LANES).map(|vector| vector * Vector::<S, T>::LANES)
}

/// A block's results in lanes of `W`, on their way to an output of any number type.
pub(crate) struct Staged<W>([W; BLOCK]);

impl<W: Convert> Staged<W> {
    #[inline(always)]
    pub fn new() -> Self {
        Self(Zeroable::zeroed())
    }

    #[inline(always)]
    pub fn set<S: Simd>(&mut self, start: usize, values: Vector<S, W>) {
        values.store(&mut self.0[start..]);
    }

    #[inline(always)]
    pub fn finish<S: Simd, O: Convert>(&self, simd: S, out: &mut Writer<'_, O>) {
        for start in vectors::<S, O>() {
            out.push_all(Vector::<S, O>::convert(simd, &self.0[start..]).register);
        }
    }
}
