//! A kernel's operands, read a block at a time.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::bitmap::BLOCK;
use crate::error::check_len;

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

    /// A scalar becomes one block in `spare`, which is read again and again so that one loop serves both cases. So
    /// does an array of fewer rows, padded with its first: that is as ordinary a value as any.
    #[inline(always)]
    pub(crate) fn blocks<'b>(&'b self, spare: &'b mut Option<Spare<T>>) -> Blocks<'b, T> {
        let (filler, start) = match *self {
            Self::Array(values) if values.len() >= BLOCK => return Blocks { values, stride: 1 },
            Self::Array(values) => (values.first().copied().unwrap_or_else(Zeroable::zeroed), values),
            Self::Scalar(value) => (value, &[][..]),
        };
        let Spare(values) = spare.insert(Spare([filler; BLOCK]));
        if !start.is_empty() {
            values[..start.len()].copy_from_slice(start);
        }
        Blocks { values, stride: 0 }
    }
}

/// A block whose vectors each lie in one cache line.
#[repr(align(64))]
pub(crate) struct Spare<T>([T; BLOCK]);

#[derive(Clone, Copy)]
pub(crate) struct Blocks<'a, T> {
    values: &'a [T],
    stride: usize,
}

impl<'a, T> Blocks<'a, T> {
    /// The block from row `start` on, which is at most [`last_block`](crate::bitmap::last_block).
    #[inline(always)]
    pub fn at(&self, start: usize) -> &'a [T; BLOCK] {
        self.values[start * self.stride..].first_chunk().expect("a block starts there")
    }
}
