//! The loop behind every kernel that computes each row from that row's operands alone.
//!
//! A formula's vector body is fast on ordinary values and says which rows it cannot vouch for: those that overflow,
//! and those too large for its narrow lanes. Only these go to the scalar twin, which is exact and finds the errors.

use bytemuck::{Pod, Zeroable};

use crate::bitmap::{BLOCK, Bitmap, SetBits, check_mask, mask_word};
use crate::error::{check_len, check_room};
use crate::number::Convert;
use crate::simd::{Kernel, Simd, Vector, dispatch};
use crate::writer::Writer;
use crate::{Error, Failure, Result};

/// What becomes of a row that has no result, in Spark's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mode {
    /// `spark.sql.ansi.enabled=false`: integers wrap, and any other such row is null.
    Legacy,
    /// `spark.sql.ansi.enabled=true`: the first such row is an error.
    Ansi,
    /// The `try_` functions: the row is null.
    Try,
}

/// One side of a kernel: a value for each row, or one for all.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::exhaustive_enums, reason = "callers make and match both cases, and there is no third")]
pub enum Operand<'a, T> {
    /// A value for each row.
    Array(&'a [T]),
    /// The same value in every row.
    Scalar(T),
}

impl<T: Pod> Operand<'_, T> {
    pub(crate) fn check(self, rows: usize) -> Result<()> {
        match self {
            Self::Array(values) => check_len("an operand", values.len(), rows),
            Self::Scalar(_) => Ok(()),
        }
    }

    #[inline(always)]
    pub(crate) fn get(self, row: usize) -> T {
        match self {
            Self::Array(values) => values[row],
            Self::Scalar(value) => value,
        }
    }

    /// The whole blocks. A scalar is one block, kept in `spare` and read again and again, so that one loop serves both.
    pub(crate) fn blocks<'b>(&'b self, spare: &'b mut Option<[T; BLOCK]>) -> Blocks<'b, T> {
        match *self {
            Self::Array(values) => Blocks { blocks: values.as_chunks().0, stride: 1 },
            Self::Scalar(value) => Blocks { blocks: std::slice::from_ref(spare.insert([value; BLOCK])), stride: 0 },
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Blocks<'a, T> {
    blocks: &'a [[T; BLOCK]],
    stride: usize,
}

impl<'a, T> Blocks<'a, T> {
    #[inline(always)]
    pub fn get(&self, block: usize) -> &'a [T; BLOCK] {
        &self.blocks[block * self.stride]
    }
}

/// Which rows of a call count, and what becomes of those that have no result.
///
/// A kernel that takes this returns how many rows it made null. The output of a row that is null, or that does not
/// count, is some value of its type.
#[derive(Debug)]
pub struct Checks<'a> {
    pub(crate) mode: Mode,
    active: Option<Bitmap<'a>>,
    nulled: Nulled<'a>,
}

/// A bit for each row that a kernel makes null.
#[derive(Debug)]
enum Nulled<'a> {
    Given(&'a mut [u64]),
    /// Empty until there is such a row, which most batches lack.
    Lazy(&'a mut Vec<u64>),
}

impl Nulled<'_> {
    fn set(&mut self, row: usize, rows: usize) {
        let words = match self {
            Self::Given(words) => &mut **words,
            Self::Lazy(words) => {
                words.resize(rows.div_ceil(BLOCK), 0);
                words
            }
        };
        words[row / BLOCK] |= 1 << (row % BLOCK);
    }
}

impl<'a> Checks<'a> {
    /// The kernel sets a bit of `nulled` for each row that it makes null, and clears the others. That takes a word
    /// for every 64 rows. In ANSI mode it may be empty, unless floats are cast to decimals.
    pub fn new(mode: Mode, nulled: &'a mut [u64]) -> Self {
        Self { mode, active: None, nulled: Nulled::Given(nulled) }
    }

    /// The same with an empty vector, which stays so unless a row becomes null.
    pub(crate) fn lazy(mode: Mode, nulled: &'a mut Vec<u64>) -> Self {
        Self { mode, active: None, nulled: Nulled::Lazy(nulled) }
    }

    /// ANSI mode: the first row without a result is an error.
    pub fn ansi() -> Self {
        Self::new(Mode::Ansi, &mut [])
    }

    /// Only the rows whose bit is set can fail. Clear the bits of nulls, and of rows that a branch did not select.
    pub fn on(self, active: impl Into<Option<Bitmap<'a>>>) -> Self {
        Self { active: active.into(), ..self }
    }

    fn start(&mut self, rows: usize, nulls_in_ansi_mode: bool) -> Result<()> {
        if let Nulled::Given(nulled) = &mut self.nulled {
            let words = rows.div_ceil(BLOCK);
            if self.mode != Mode::Ansi || nulls_in_ansi_mode {
                check_room("the bitmap of nulled rows", nulled.len(), words)?;
            }
            nulled.iter_mut().take(words).for_each(|word| *word = 0);
        }
        check_mask(self.active, rows)
    }
}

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

impl<L: Pod, R: Pod, O: Pod> Call<'_, '_, L, R, O> {
    /// Fills the output, and returns how many rows became null.
    pub fn run<F: Formula<Left = L, Right = R, Out = O>>(self, formula: F) -> Result<usize> {
        let Self { left, right, out, mut checks } = self;
        let (rows, active) = (out.room(), checks.active);
        left.check(rows)?;
        right.check(rows)?;
        checks.start(rows, F::NULL_IN_EVERY_MODE.is_some())?;
        let (mut left_spare, mut right_spare, mut nulled) = (None, None, 0);
        let operands = (left.blocks(&mut left_spare), right.blocks(&mut right_spare));
        while out.room() > 0 {
            let doubtful = match out.room() {
                ..BLOCK => skip(out, active),
                _ => dispatch(VectorPass { formula: &formula, operands, active, out })?,
            };
            let start = (out.len() - 1) / BLOCK * BLOCK;
            let written = out.written();
            for row in SetBits(doubtful).map(|bit| start + bit) {
                match formula.row(left.get(row), right.get(row)) {
                    Ok(value) => written[row] = value,
                    Err(kind) => {
                        if kind.raises(checks.mode) && !F::NULL_IN_EVERY_MODE.is_some_and(|null| null(left.get(row))) {
                            return Err(Error::Row { kind, row });
                        }
                        checks.nulled.set(row, rows);
                        (written[row], nulled) = (O::zeroed(), nulled + 1);
                    }
                }
            }
        }
        Ok(nulled)
    }
}

/// Leaves the next block to the scalar twin.
fn skip<O: Pod>(out: &mut Writer<'_, O>, active: Option<Bitmap<'_>>) -> u64 {
    let doubtful = mask_word(active, out.len() / BLOCK, out.len() + out.room());
    out.extend(std::iter::repeat_n(O::zeroed(), BLOCK));
    doubtful
}

/// Computes whole blocks, and stops after the first that has doubtful rows, so that its loop makes no call.
struct VectorPass<'a, 'w, F: Formula> {
    formula: &'a F,
    operands: (Blocks<'a, F::Left>, Blocks<'a, F::Right>),
    active: Option<Bitmap<'a>>,
    out: &'a mut Writer<'w, F::Out>,
}

impl<F: Formula> Kernel for VectorPass<'_, '_, F> {
    type Output = u64;

    fn scalar(self) -> u64 {
        skip(self.out, self.active)
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> u64 {
        let Self { formula: &formula, operands: (left, right), active, out } = self;
        let (first, blocks) = (out.len() / BLOCK, out.room() / BLOCK);
        out.window(
            blocks * BLOCK,
            #[inline(always)]
            |out| {
                for block in first..first + blocks {
                    let (left, right) = (left.get(block), right.get(block));
                    let mut doubtful = out.window(
                        BLOCK,
                        #[inline(always)]
                        |out| formula.block(simd, left, right, out),
                    );
                    if doubtful != 0 {
                        doubtful &= active.map_or(u64::MAX, |active| active.word(block));
                        if doubtful != 0 {
                            return doubtful;
                        }
                    }
                }
                0
            },
        )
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
