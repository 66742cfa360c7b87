//! `arrow_ord::cmp`. Numbers, decimals to 128 bits, times, strings, binary and dictionaries of them run on vectors.
//! Floats are in IEEE 754's total order.
//!
//! ```
//! use farro_kernels::arrow::array::{BooleanArray, StringArray};
//! use farro_kernels::compat::cmp::lt;
//!
//! let early = lt(&StringArray::from(vec!["emmer", "spelt"]), &StringArray::new_scalar("farro"))?;
//! assert_eq!(early, BooleanArray::from(vec![true, false]));
//! # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
//! ```

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, Datum};
use arrow_ord::cmp as arrow;
pub use arrow_ord::cmp::compare_byte_view;
use arrow_schema::{ArrowError, DataType};

use super::cast::{cast, view_type};
use super::crossover::arrow_wins_comparison;
use super::or_arrow;
use super::take::take;
use crate::Result;
use crate::datum::{Pair, Side, values};
use crate::masks::bits;
use crate::slice::compare::{Comparison, FloatOrder};
use crate::slice::lookup::look_up_bits;

macro_rules! comparisons {
    ($($(#[$doc:meta])* $name:ident: $comparison:ident, $nulls:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(lhs: &dyn Datum, rhs: &dyn Datum) -> Result<BooleanArray, ArrowError> {
            or_arrow(unless_slower(Comparison::$comparison, lhs, rhs, $nulls), || arrow::$name(lhs, rhs))
        }
    )*};
}

comparisons! {
    /// `lhs = rhs`.
    eq: Eq, Nulls::Propagate;
    /// `lhs <> rhs`.
    neq: NotEq, Nulls::Propagate;
    /// `lhs < rhs`.
    lt: Lt, Nulls::Propagate;
    /// `lhs <= rhs`.
    lt_eq: LtEq, Nulls::Propagate;
    /// `lhs > rhs`.
    gt: Gt, Nulls::Propagate;
    /// `lhs >= rhs`.
    gt_eq: GtEq, Nulls::Propagate;
    /// `lhs IS DISTINCT FROM rhs`, which is never null.
    distinct: Eq, Nulls::Distinct;
    /// `lhs IS NOT DISTINCT FROM rhs`, which is never null.
    not_distinct: Eq, Nulls::NotDistinct;
}

/// What a null operand gives.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nulls {
    Propagate,
    Distinct,
    NotDistinct,
}

#[inline(always)]
fn unless_slower(
    comparison: Comparison,
    lhs: &dyn Datum,
    rhs: &dyn Datum,
    nulls: Nulls,
) -> Result<Option<BooleanArray>> {
    if arrow_wins_comparison(lhs, rhs) { Ok(None) } else { compare(comparison, lhs, rhs, nulls) }
}

fn compare(comparison: Comparison, lhs: &dyn Datum, rhs: &dyn Datum, nulls: Nulls) -> Result<Option<BooleanArray>> {
    let pair = Pair::new(lhs, rhs)?;
    let (left, right) = (pair.left.data_type(), pair.right.data_type());
    if matches!(left, DataType::Dictionary(..)) || matches!(right, DataType::Dictionary(..)) {
        return dictionaries(comparison, pair, nulls);
    } else if left != right {
        return Ok(None);
    }
    let Some(values) = pair.compare(comparison, FloatOrder::Total)? else { return Ok(None) };
    Ok(Some(match nulls {
        Nulls::Propagate => pair.with_nulls(values)?,
        Nulls::Distinct => (!&pair.null_safe(values)?).into(),
        Nulls::NotDistinct => pair.null_safe(values)?.into(),
    }))
}

fn dictionaries(comparison: Comparison, pair: Pair, nulls: Nulls) -> Result<Option<BooleanArray>> {
    let [of, other] = [pair.left, pair.right].map(|side| match side.data_type() {
        DataType::Dictionary(_, values) => values,
        plain => plain,
    });
    if of != other || !(of.is_primitive() || of.is_string() || of.is_binary()) || pair.rows == 0 {
        return Ok(None);
    } else if pair.left.scalar && !pair.right.scalar {
        return dictionaries(comparison.mirrored(), Pair { left: pair.right, right: pair.left, ..pair }, nulls);
    }
    // A test of each value and a look-up for each row, unless there are many more values than rows.
    let keyed = pair.left.array.as_any_dictionary_opt().filter(|left| left.values().len() <= 2 * pair.rows);
    if let Some(left) = keyed.filter(|_| pair.right.scalar && nulls == Nulls::Propagate) {
        let each = compare(comparison, left.values(), &Flat::new(pair.right, None)?, nulls)?;
        return each.map(|each| by_keys(&each, left.keys())).transpose();
    }
    // Taking strings would copy one for each row that has it. Making their views costs a step for each value.
    let has_many = |side: Side| side.array.as_any_dictionary_opt().is_some_and(|of| of.values().len() > 2 * pair.rows);
    let views = view_type(of);
    if !pair.right.scalar && (pair.rows < FEW || views.is_some() && (has_many(pair.left) || has_many(pair.right))) {
        return Ok(None);
    }
    compare(comparison, &Flat::new(pair.left, views)?, &Flat::new(pair.right, views)?, nulls)
}

/// arrow-rs compares so few rows through their keys in less time than taking their values takes.
const FEW: usize = 256;

/// An operand without its dictionary.
struct Flat<'a>(Side<'a>, Option<ArrayRef>);

impl<'a> Flat<'a> {
    /// The values are first cast to `layout`, if there is one.
    fn new(side: Side<'a>, layout: Option<&DataType>) -> Result<Self> {
        let Some(keyed) = side.array.as_any_dictionary_opt() else {
            return Ok(Self(side, layout.map(|layout| cast(side.array, layout)).transpose()?));
        };
        let (values, keys) = (keyed.values(), keyed.keys());
        Ok(Self(
            side,
            Some(match layout {
                Some(layout) => take(&cast(values, layout)?, keys, None)?,
                None if side.scalar && values.len() == 1 && keys.null_count() == 0 => values.clone(),
                None => take(values, keys, None)?,
            }),
        ))
    }
}

impl Datum for Flat<'_> {
    fn get(&self) -> (&dyn Array, bool) {
        (self.1.as_deref().unwrap_or(self.0.array), self.0.scalar)
    }
}

/// The result of each row, from that of each value.
fn by_keys(each: &BooleanArray, keys: &dyn Array) -> Result<BooleanArray> {
    if keys.data_type().primitive_width() != Some(4) || each.null_count() > 0 {
        return Ok(take(each, keys, None)?.as_boolean().clone());
    }
    let values = bits(keys.len(), |out| look_up_bits(each.values().into(), values(keys)?, None, out).map(drop))?;
    Ok(BooleanArray::new(values, keys.nulls().cloned()))
}
