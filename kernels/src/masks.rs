//! Bitmap kernels' output as Arrow's boolean and null buffers.

use arrow_buffer::{BooleanBuffer, NullBuffer};

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap};
use crate::slice::logic::{And, Gate, evaluate, evaluate_and_count};
use crate::writer::{Writer, collect};

/// The bits that `write` appends for `rows` rows.
#[inline]
pub(crate) fn bits(rows: usize, write: impl FnOnce(&mut Writer<'_, u64>) -> Result<()>) -> Result<BooleanBuffer> {
    Ok(BooleanBuffer::new(collect(rows.div_ceil(BLOCK), write)?, 0, rows))
}

#[inline]
pub(crate) fn gate<const N: usize>(
    gate: impl Gate<N>,
    inputs: [Option<Bitmap>; N],
    rows: usize,
) -> Result<BooleanBuffer> {
    bits(rows, |out| evaluate_and_count(gate, &inputs, rows, false, out).map(drop))
}

/// A gate's output as validity, or none if every row is valid.
pub(crate) fn gate_nulls<const N: usize>(
    gate: impl Gate<N>,
    inputs: [Option<Bitmap>; N],
    rows: usize,
) -> Result<Option<NullBuffer>> {
    let mut valid = 0;
    let validity = bits(rows, |out| evaluate(gate, inputs, rows, out).map(|count| valid = count))?;
    // SAFETY: `evaluate` counted the set bits, and left none set past the last row.
    Ok((valid < rows).then(|| unsafe { NullBuffer::new_unchecked(validity, rows - valid) }))
}

#[inline]
pub(crate) fn either_null(left: Option<&NullBuffer>, right: Option<&NullBuffer>) -> Result<Option<NullBuffer>> {
    match (left, right) {
        (Some(left), Some(right)) => gate_nulls(And, [Some(left.into()), Some(right.into())], left.len()),
        (left, right) => Ok(left.or(right).cloned()),
    }
}
