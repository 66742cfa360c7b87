//! Counts, sums and averages over frames.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Decimal128Type, Float64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, ArrowNativeTypeOp, Decimal128Array, Float64Array, Int64Array};
use farro_kernels::arrow::buffer::{BooleanBuffer, i256};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::spark::values::integers;

use super::buffer::{Buffer, Cursor};
use super::slide::{Monoid, Slider};
use crate::Result;
use crate::operator::aggregate::{Finisher, bounds};
use crate::rel::{AggregateFunction, AggregateKind};

/// Gives a value for each frame of one page after another.
pub(super) type Total<T = ArrayRef> = Box<dyn FnMut(&mut Buffer, &[Range<usize>]) -> Result<T> + Send>;

/// Counts the rows that are true in a column without nulls, or all of them.
pub(super) fn count(column: Option<usize>) -> Total {
    let Some(column) = column else {
        return Box::new(|_, frames| {
            Ok(Arc::new(Int64Array::from_iter_values(frames.iter().map(|frame| frame.len() as i64))))
        });
    };
    let mut slider = Slider::new(Count, Cursor::new(column, |flags| Ok(flags.as_boolean().values().clone())));
    Box::new(move |buffer, frames| Ok(Arc::new(Int64Array::from(slider.map(buffer, frames, |count| count)?))))
}

/// A sum of any kind, or an average.
pub(super) fn sum(function: &AggregateFunction, column: usize) -> Total {
    let is_wide = matches!(function.input, DataType::Decimal128(precision, _) if precision > 18);
    let (mut states, count) = match function.kind {
        _ if function.input.is_floating() => (float_states(column), 1),
        AggregateKind::RunningSum if is_wide => (running_states::<i256>(column, &function.result), 2),
        AggregateKind::RunningSum => (running_states::<i128>(column, &function.result), 2),
        _ => (exact_states(column), 2),
    };
    let count = matches!(function.kind, AggregateKind::Sum | AggregateKind::Avg).then_some(count);
    let finisher = Finisher { function: function.clone(), state: 0, count };
    Box::new(move |buffer, frames| finisher.finish(&states(buffer, frames)?))
}

/// Gives the columns that a hash aggregate would keep for a sum, and then any count of its values.
type States = Total<Vec<ArrayRef>>;

struct Count;

impl Monoid for Count {
    type State = i64;
    type Values = BooleanBuffer;
    const EMPTY: i64 = 0;

    fn single(flags: &BooleanBuffer, at: usize, _: usize) -> Option<i64> {
        Some(flags.value(at).into())
    }

    fn combine(&mut self, _: &mut Buffer, earlier: i64, later: i64) -> Result<i64> {
        Ok(earlier + later)
    }
}

/// Integers of any kind, or decimals without their point.
pub(super) fn unscaled(values: &ArrayRef) -> Decimal128Array {
    match integers(values) {
        Some(narrow) => {
            Decimal128Array::new(narrow.iter().map(|&value| i128::from(value)).collect(), values.nulls().cloned())
        }
        None => values.as_primitive::<Decimal128Type>().clone(),
    }
}

fn exact_values(column: usize) -> Cursor<Decimal128Array> {
    Cursor::new(column, |values| Ok(unscaled(values)))
}

/// A sum as `low + carries * 2^128`, and the number of its values.
struct ExactSum;

impl Monoid for ExactSum {
    type State = (i128, (i64, i64));
    type Values = Decimal128Array;
    const EMPTY: Self::State = (0, (0, 0));

    fn single(values: &Decimal128Array, at: usize, _: usize) -> Option<Self::State> {
        values.is_valid(at).then(|| (values.value(at), (0, 1)))
    }

    fn combine(&mut self, _: &mut Buffer, earlier: Self::State, later: Self::State) -> Result<Self::State> {
        let ((low, (carries, count)), (more, (more_carries, more_count))) = (earlier, later);
        let (low, wrapped) = low.overflowing_add(more);
        Ok((low, (carries + more_carries + if wrapped { more.signum() as i64 } else { 0 }, count + more_count)))
    }
}

fn exact_states(column: usize) -> States {
    let mut slider = Slider::new(ExactSum, exact_values(column));
    Box::new(move |buffer, frames| {
        let (low, (carries, counts)): (Vec<_>, (Vec<_>, Vec<_>)) =
            slider.map(buffer, frames, |state| state)?.into_iter().unzip();
        Ok(vec![
            Arc::new(Decimal128Array::from(low)),
            Arc::new(Int64Array::from(carries)),
            Arc::new(Int64Array::from(counts)),
        ])
    })
}

/// An integer type in which no sum of a column's values overflows.
trait Wide: ArrowNativeTypeOp + Ord {
    fn widen(value: i128) -> Self;
    fn narrow(self) -> i128;
}

impl Wide for i128 {
    fn widen(value: i128) -> Self {
        value
    }

    fn narrow(self) -> i128 {
        self
    }
}

impl Wide for i256 {
    fn widen(value: i128) -> Self {
        Self::from_i128(value)
    }

    fn narrow(self) -> i128 {
        self.as_i128()
    }
}

/// A sum, with the least and the greatest of its prefixes' sums. Those tell if it overflows at any row of a frame.
struct RunningSum<T>(PhantomData<T>);

impl<T: Wide> Monoid for RunningSum<T> {
    type State = [T; 3];
    type Values = Decimal128Array;
    const EMPTY: [T; 3] = [T::ZERO; 3];

    fn single(values: &Decimal128Array, at: usize, _: usize) -> Option<[T; 3]> {
        values.is_valid(at).then(|| [T::widen(values.value(at)); 3])
    }

    fn combine(&mut self, _: &mut Buffer, [sum, least, greatest]: [T; 3], later: [T; 3]) -> Result<[T; 3]> {
        let [sum, later_least, later_greatest] = later.map(|part| part.add_wrapping(sum));
        Ok([sum, least.min(later_least), greatest.max(later_greatest)])
    }
}

fn running_states<T: Wide>(column: usize, result: &DataType) -> States {
    let (mut slider, (floor, ceiling)) = (Slider::new(RunningSum(PhantomData), exact_values(column)), bounds(result));
    let state = move |[sum, least, greatest]: [T; 3]| {
        if T::widen(floor) <= least && greatest <= T::widen(ceiling) { (sum.narrow(), 0) } else { (0, 1) }
    };
    Box::new(move |buffer, frames| {
        let (sums, spoilt): (Vec<_>, Vec<i64>) = slider.map(buffer, frames, state)?.into_iter().unzip();
        Ok(vec![Arc::new(Decimal128Array::from(sums)), Arc::new(Int64Array::from(spoilt))])
    })
}

/// A sum of floats in no particular order, and what it takes to tell whether the order matters.
#[derive(Clone, Copy)]
struct FloatSum {
    sum: f64,
    count: i64,
    /// The sum of the absolute values.
    magnitude: f64,
    /// The greatest power of two that divides every value.
    unit: f64,
}

impl FloatSum {
    /// Whether no sum of any of the values is rounded, as is the rule for floats that were integers.
    fn is_exact(self) -> bool {
        self.magnitude < self.unit * (1u64 << f64::MANTISSA_DIGITS) as f64
    }
}

struct AnyOrder;

impl Monoid for AnyOrder {
    type State = FloatSum;
    type Values = Float64Array;
    const EMPTY: FloatSum = FloatSum { sum: 0.0, count: 0, magnitude: 0.0, unit: f64::INFINITY };

    fn single(values: &Float64Array, at: usize, _: usize) -> Option<FloatSum> {
        let sum = values.is_valid(at).then(|| values.value(at))?;
        let (magnitude, bits) = (sum.abs(), sum.abs().to_bits());
        let unit = match bits {
            0 => f64::INFINITY,
            _ if bits.trailing_zeros() >= f64::MANTISSA_DIGITS - 1 => magnitude,
            _ => magnitude - f64::from_bits(bits & (bits - 1)),
        };
        Some(FloatSum { sum, count: 1, magnitude, unit })
    }

    fn combine(&mut self, _: &mut Buffer, earlier: FloatSum, later: FloatSum) -> Result<FloatSum> {
        Ok(FloatSum {
            sum: earlier.sum + later.sum,
            count: earlier.count + later.count,
            magnitude: earlier.magnitude + later.magnitude,
            unit: earlier.unit.min(later.unit),
        })
    }
}

/// Adding up a frame of this many floats costs no more than finding out that there is no need to.
const SHORT_FRAME: usize = 32;

/// Sums floats as if in the order of the rows, so that they round as they do in Spark.
struct InOrder {
    any_order: Slider<AnyOrder>,
    /// The last frame, and its sum and count.
    rows: Range<usize>,
    state: (f64, i64),
    /// The first stays where the frames start, so that a frame across two pages does not read both again.
    values: [Cursor<Float64Array>; 2],
}

impl InOrder {
    fn slide(&mut self, buffer: &mut Buffer, frame: &Range<usize>) -> Result<(f64, i64)> {
        if frame.start != self.rows.start {
            let is_long = frame.start + SHORT_FRAME < self.rows.end;
            (self.rows, self.state) = (frame.start..frame.start, (0.0, 0));
            if is_long {
                buffer.context.check_cancelled()?;
                let total = self.any_order.slide(buffer, frame)?;
                if total.is_exact() {
                    (self.rows.end, self.state) = (frame.end, (total.sum, total.count));
                }
            }
        }
        while self.rows.end < frame.end {
            let (values, at) = self.values[usize::from(!self.rows.is_empty())].seek(buffer, self.rows.end)?;
            let end = values.len().min(at + frame.end - self.rows.end);
            let add = |(sum, count), row: usize| (sum + values.values()[row], count + 1);
            self.state = (at..end).filter(|&row| values.is_valid(row)).fold(self.state, add);
            self.rows.end += end - at;
        }
        Ok(self.state)
    }
}

fn float_states(column: usize) -> States {
    let values =
        Cursor::new(column, |values| Ok(cast(values, &DataType::Float64)?.as_primitive::<Float64Type>().clone()));
    let any_order = Slider::new(AnyOrder, values.fork());
    let mut in_order = InOrder { any_order, rows: 0..0, state: (0.0, 0), values: [values.fork(), values] };
    Box::new(move |buffer, frames| {
        let (sums, counts): (Vec<_>, Vec<_>) =
            frames.iter().map(|frame| in_order.slide(buffer, frame)).collect::<Result<_>>()?;
        Ok(vec![Arc::new(Float64Array::from(sums)), Arc::new(Int64Array::from(counts))])
    })
}
