//! Sums and differences of dates, timestamps, durations and intervals.

use arrow_array::ArrayRef;
use arrow_array::cast::AsArray;
use arrow_array::types::{IntervalDayTimeType, IntervalYearMonthType};
use arrow_schema::DataType::{self, *};
use arrow_schema::IntervalUnit::{MonthDayNano, YearMonth};
use arrow_schema::TimeUnit;
use bytemuck::Pod;

use crate::Result;
use crate::compat::crossover::arrow_wins_elapsed;
use crate::compat::zone::{clock, is_known};
use crate::datum::{Pair, Side};
use crate::formula::{Call, Mode, Operand};
use crate::number::Number;
use crate::slice::arithmetic::time::{Clock, Elapsed, Interval as Fields, IntervalSum, Shift};
use crate::slice::arithmetic::{ADD, Op, SUBTRACT, ring};

pub(super) fn binary(op: Op, pair: Pair) -> Result<Option<ArrayRef>> {
    let (left, right, subtracts) = (pair.left.data_type(), pair.right.data_type(), op == Op::Subtract);
    let zone = if let Timestamp(_, zone) = left { zone.as_deref() } else { None };
    if !(subtracts || op == Op::Add) || pair.has_null_scalar() {
        return Ok(None);
    }
    Ok(Some(match (left, right) {
        (Timestamp(unit, _), Timestamp(other, _)) if subtracts && unit == other && is_known(zone) => {
            counts::<i64>(true, pair, &Duration(*unit))?
        }
        (Timestamp(unit, _) | Duration(unit), Duration(other)) if unit == other && is_known(zone) => {
            counts::<i64>(subtracts, pair, left)?
        }
        (Date64, Date64) if subtracts => counts::<i64>(true, pair, &Duration(TimeUnit::Millisecond))?,
        (Interval(YearMonth), Interval(YearMonth)) => counts::<i32>(subtracts, pair, left)?,
        (Interval(MonthDayNano), Interval(MonthDayNano)) => {
            run(pair, pair.right.operand()?, left, |call| call.run(IntervalSum { subtracts }))?
        }
        (Date32, Date32) if subtracts && !arrow_wins_elapsed(pair.rows) => {
            run(pair, pair.right.operand()?, &Duration(TimeUnit::Second), |call| call.run(Elapsed(86_400)))?
        }
        (Date32, Interval(_)) => shift::<i32>(Clock { per_day: 1, ahead: 0 }, subtracts, pair)?,
        (Timestamp(unit, _), Interval(_)) if let Some(clock) = clock(*unit, zone) => {
            shift::<i64>(clock, subtracts, pair)?
        }
        (Duration(_) | Interval(_), Date32 | Timestamp(..)) if !subtracts => {
            return binary(op, Pair { left: pair.right, right: pair.left, ..pair });
        }
        _ => return Ok(None),
    }))
}

fn run<L: Pod, R: Pod, O: Pod>(
    pair: Pair,
    right: Operand<R>,
    data_type: &DataType,
    kernel: impl FnOnce(Call<L, R, O>) -> Result<usize>,
) -> Result<ArrayRef> {
    let left = pair.left.operand()?;
    crate::datum::fill_any(data_type, pair.rows, pair.nulls()?, Mode::Ansi, |out, checks| {
        kernel(Call { left, right, out, checks })
    })
}

fn counts<T: Number>(subtracts: bool, pair: Pair, data_type: &DataType) -> Result<ArrayRef> {
    run(pair, pair.right.operand()?, data_type, if subtracts { ring::<T, SUBTRACT> } else { ring::<T, ADD> })
}

fn shift<T: Number>(clock: Clock, subtracts: bool, pair: Pair) -> Result<ArrayRef> {
    let widened = widen(pair.right);
    let right = match &widened {
        Some(fields) if pair.right.scalar => Operand::Scalar(fields[0]),
        Some(fields) => Operand::Array(fields),
        None => pair.right.operand()?,
    };
    run(pair, right, pair.left.data_type(), |call| call.run(Shift::<T>::new(clock, subtracts)))
}

/// Intervals of the two narrow types, with all three fields.
fn widen(intervals: Side) -> Option<Vec<Fields>> {
    if let Some(months) = intervals.array.as_primitive_opt::<IntervalYearMonthType>() {
        return Some(months.values().iter().map(|&months| [i64::from(months as u32), 0]).collect());
    }
    let days = intervals.array.as_primitive_opt::<IntervalDayTimeType>()?.values().iter();
    Some(days.map(|of| [i64::from(of.days) << 32, i64::from(of.milliseconds) * 1_000_000]).collect())
}
