//! The functions whose value is that of one row of the frame. They find that row's number, which never falls from one
//! frame to the next.

use std::cmp::Ordering;
use std::ops::Range;

use arrow_row::{RowConverter, Rows, SortField};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Float64Type;
use farro_kernels::arrow::array::{Array, ArrayRef, Decimal128Array};
use farro_kernels::arrow::buffer::NullBuffer;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::order::normalize;
use farro_kernels::spark::values::is_integer;

use super::buffer::{Buffer, Cursor};
use super::slide::{Monoid, Slider};
use super::total::{Total, unscaled};
use crate::Result;

/// Gives a row, or none, for each frame of one page after another.
pub(super) type Picker = Total<Vec<Option<usize>>>;

/// The row at this position from 0, or the last.
pub(super) fn nth(position: Option<usize>) -> Picker {
    let pick = move |mut frame: Range<usize>| match position {
        Some(position) => frame.nth(position),
        None => frame.next_back(),
    };
    Box::new(move |_, frames| Ok(frames.iter().cloned().map(pick).collect()))
}

/// The first or the last row that is not null.
pub(super) fn outermost(column: usize, is_last: bool) -> Picker {
    picker(column, Outermost { is_last })
}

/// The first row of the least value, or of the greatest.
pub(super) fn extreme(column: usize, data_type: &DataType, wanted: Ordering) -> Result<Picker> {
    if is_integer(data_type) || matches!(data_type, DataType::Decimal128(..) | DataType::Float32 | DataType::Float64) {
        let mut slider = Slider::new(Least, Cursor::new(column, move |values| ranks(values, wanted)));
        let row = |state: (i128, usize)| (state != Least::EMPTY).then_some(state.1);
        return Ok(Box::new(move |buffer, frames| slider.map(buffer, frames, row)));
    }
    let converter = RowConverter::new(vec![SortField::new(data_type.clone())])?;
    let keys = Cursor::new(column, move |values| Ok(converter.convert_columns(&[normalize(values)?])?));
    Ok(picker(column, Extreme { wanted, keys: std::array::from_fn(|_| (0, keys.fork())), clock: 0 }))
}

/// Integers of which the least stands for the value that is wanted.
fn ranks(values: &ArrayRef, wanted: Ordering) -> Result<Decimal128Array> {
    let ranks = if values.data_type().is_floating() {
        // A negative float's other bits grow as it falls.
        let rank = |bits: i64| i128::from(if bits < 0 { bits ^ i64::MAX } else { bits });
        let doubles = normalize(&cast(values, &DataType::Float64)?)?;
        doubles.as_primitive::<Float64Type>().unary(|value| rank(value.to_bits().cast_signed()))
    } else {
        unscaled(values)
    };
    Ok(if wanted.is_lt() { ranks } else { ranks.unary(|rank| !rank) })
}

/// A state is the least rank, and the first row that has it.
struct Least;

impl Monoid for Least {
    type State = (i128, usize);
    type Values = Decimal128Array;
    const EMPTY: Self::State = (i128::MAX, usize::MAX);

    fn single(ranks: &Decimal128Array, at: usize, row: usize) -> Option<Self::State> {
        ranks.is_valid(at).then(|| (ranks.value(at), row))
    }

    fn combine(&mut self, _: &mut Buffer, earlier: Self::State, later: Self::State) -> Result<Self::State> {
        Ok(earlier.min(later))
    }
}

fn picker<M>(column: usize, monoid: M) -> Picker
where
    M: Monoid<State = Option<usize>, Values = Option<NullBuffer>> + Send + 'static,
{
    let mut slider = Slider::new(monoid, Cursor::new(column, |values| Ok(values.logical_nulls())));
    Box::new(move |buffer, frames| slider.map(buffer, frames, |row| row))
}

fn unless_null(nulls: &Option<NullBuffer>, at: usize, row: usize) -> Option<Option<usize>> {
    nulls.as_ref().is_none_or(|nulls| nulls.is_valid(at)).then_some(Some(row))
}

struct Outermost {
    is_last: bool,
}

impl Monoid for Outermost {
    type State = Option<usize>;
    type Values = Option<NullBuffer>;
    const EMPTY: Self::State = None;

    fn single(nulls: &Self::Values, at: usize, row: usize) -> Option<Self::State> {
        unless_null(nulls, at, row)
    }

    fn combine(&mut self, _: &mut Buffer, earlier: Self::State, later: Self::State) -> Result<Self::State> {
        Ok(if self.is_last { later.or(earlier) } else { earlier.or(later) })
    }
}

/// A state is only a row's number, however long its value. The values are compared where they lie.
struct Extreme {
    wanted: Ordering,
    /// The pages last used, each with the time of that: one for each end of a frame, and one for the best row of each
    /// of its two parts. The best row of a growing frame takes part in every comparison, so its page stays here.
    keys: [(u64, Cursor<Rows>); 4],
    clock: u64,
}

impl Extreme {
    /// Which of `keys` is on the row's page.
    #[inline]
    fn find(&mut self, buffer: &mut Buffer, row: usize) -> Result<usize> {
        let found = self.keys.iter().position(|(_, keys)| keys.rows().contains(&row));
        let oldest = || (0..self.keys.len()).min_by_key(|&slot| self.keys[slot].0).unwrap_or(0);
        let slot = found.unwrap_or_else(oldest);
        self.clock += 1;
        self.keys[slot].0 = self.clock;
        self.keys[slot].1.seek(buffer, row).map(|_| slot)
    }
}

impl Monoid for Extreme {
    type State = Option<usize>;
    type Values = Option<NullBuffer>;
    const EMPTY: Self::State = None;

    fn single(nulls: &Self::Values, at: usize, row: usize) -> Option<Self::State> {
        unless_null(nulls, at, row)
    }

    #[inline]
    fn combine(&mut self, buffer: &mut Buffer, earlier: Self::State, later: Self::State) -> Result<Self::State> {
        let (Some(first), Some(second)) = (earlier, later) else {
            // The page of a growing frame's first value may be released before there is a second.
            later.map(|row| self.find(buffer, row)).transpose()?;
            return Ok(earlier.or(later));
        };
        let slots = (self.find(buffer, first)?, self.find(buffer, second)?);
        let key = |slot: usize, row| {
            let (keys, at) = self.keys[slot].1.get(row);
            keys.row(at)
        };
        Ok(if key(slots.1, second).cmp(&key(slots.0, first)) == self.wanted { later } else { earlier })
    }
}
