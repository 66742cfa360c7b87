//! `arrow_arith::boolean`. The `_kleene` forms are SQL's three-valued logic, and so Spark's.
//!
//! ```
//! use farro_kernels::arrow::array::BooleanArray;
//! use farro_kernels::compat::boolean::and_kleene;
//!
//! let both = and_kleene(&BooleanArray::from(vec![false, true]), &BooleanArray::new_null(2))?;
//! assert_eq!(both, BooleanArray::from(vec![Some(false), None]));
//! # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
//! ```

use arrow_arith::boolean as arrow;
pub use arrow_arith::boolean::{is_not_null, is_null};
use arrow_array::{Array, BooleanArray};
use arrow_buffer::NullBuffer;
use arrow_schema::ArrowError;

use super::crossover::arrow_wins_logic;
use super::or_arrow;
use crate::Error;
use crate::bitmap::Bitmap;
use crate::masks::{either_null, gate, gate_nulls};
use crate::slice::logic::{And, AndKnown, AndNot, Gate, Invert, Nullable, Or, OrKnown};

/// `left AND right`: null if either is, unless the other is false.
pub fn and_kleene(left: &BooleanArray, right: &BooleanArray) -> Result<BooleanArray, ArrowError> {
    or_arrow(combine(And, left, right, || known(AndKnown, left, right)), || arrow::and_kleene(left, right))
}

/// `left OR right`: null if either is, unless the other is true.
pub fn or_kleene(left: &BooleanArray, right: &BooleanArray) -> Result<BooleanArray, ArrowError> {
    or_arrow(combine(Or, left, right, || known(OrKnown, left, right)), || arrow::or_kleene(left, right))
}

/// `left AND right`: null if either is.
pub fn and(left: &BooleanArray, right: &BooleanArray) -> Result<BooleanArray, ArrowError> {
    or_arrow(combine(And, left, right, || either_null(left.nulls(), right.nulls())), || arrow::and(left, right))
}

/// `left OR right`: null if either is.
pub fn or(left: &BooleanArray, right: &BooleanArray) -> Result<BooleanArray, ArrowError> {
    or_arrow(combine(Or, left, right, || either_null(left.nulls(), right.nulls())), || arrow::or(left, right))
}

/// `left AND NOT right`: null if either is.
pub fn and_not(left: &BooleanArray, right: &BooleanArray) -> Result<BooleanArray, ArrowError> {
    // Short arrays too, since arrow-rs 58 panics on some of their offsets.
    or_arrow(apply(AndNot, left, right, either_null(left.nulls(), right.nulls())), || arrow::and_not(left, right))
}

/// `NOT left`.
pub fn not(left: &BooleanArray) -> Result<BooleanArray, ArrowError> {
    if arrow_wins_logic(left.len()) {
        return arrow::not(left);
    }
    Ok(BooleanArray::new(gate(Invert, [Some(left.values().into())], left.len())?, left.nulls().cloned()))
}

type Nulls = Result<Option<NullBuffer>, Error>;

fn known(gate: impl Gate<4>, left: &BooleanArray, right: &BooleanArray) -> Nulls {
    if left.null_count() == 0 && right.null_count() == 0 {
        return Ok(None);
    }
    let [left, right] =
        [left, right].map(|side| Nullable { values: side.values().into(), validity: side.nulls().map(Bitmap::from) });
    gate_nulls(gate, left.beside(right), left.values.len())
}

fn combine(
    op: impl Gate<2>,
    left: &BooleanArray,
    right: &BooleanArray,
    nulls: impl FnOnce() -> Nulls,
) -> Result<Option<BooleanArray>, Error> {
    if arrow_wins_logic(left.len()) && left.nulls().is_none() && right.nulls().is_none() {
        return Ok(None);
    }
    apply(op, left, right, nulls())
}

fn apply(
    op: impl Gate<2>,
    left: &BooleanArray,
    right: &BooleanArray,
    nulls: Nulls,
) -> Result<Option<BooleanArray>, Error> {
    let values = gate(op, [Some(left.values().into()), Some(right.values().into())], left.len())?;
    Ok(Some(BooleanArray::new(values, nulls?)))
}
