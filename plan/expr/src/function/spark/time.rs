//! Timestamps in a zone with a fixed offset.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Date32Type, Int32Type, TimestampMicrosecondType as Micros};
use farro_kernels::arrow::array::{ArrowPrimitiveType, PrimitiveArray};
use farro_kernels::arrow::schema::{DataType, TimeUnit};
use farro_kernels::spark::Mode;

use super::mode;
use crate::expr::{Expr, Outcome};
use crate::function::coerce::type_name;
use crate::function::site::{Bound, Kind, Site, Unbound};

pub const SECOND: i64 = 1_000_000;
const DAY: i64 = 86_400 * SECOND;

/// The microseconds by which the zone's clocks are ahead of UTC.
fn offset(seconds: &Expr) -> Bound<i64> {
    let seconds = Kind::Integer.accept(seconds)?;
    let known = seconds.as_literal().and_then(|value| value.as_i64());
    known.filter(|seconds| seconds.unsigned_abs() < 86_400).map(|seconds| seconds * SECOND).ok_or(Unbound::Arguments)
}

/// What to add to a stored timestamp to read the wall clock.
fn to_wall_clock(data_type: &DataType, offset: i64) -> Bound<i64> {
    match data_type {
        DataType::Timestamp(TimeUnit::Microsecond, zone) => Ok(if zone.is_some() { offset } else { 0 }),
        _ => Err(Unbound::Arguments),
    }
}

/// How many whole `UNIT`s the wall clock shows, out of `CYCLE`.
pub fn field<const UNIT: i64, const CYCLE: i64>(site: &Site) -> Bound {
    let [time, seconds] = site.exactly()?;
    let shift = to_wall_clock(time.data_type(), offset(&seconds)?)?;
    let call = site.call(move |args, _| {
        let of = |micros: i64| ((micros % DAY + shift).rem_euclid(UNIT * CYCLE) / UNIT) as i32;
        Ok(Arc::new(args[0].array().as_primitive::<Micros>().unary::<_, Int32Type>(of)))
    });
    Ok(call.variant(shift).apply([time], DataType::Int32))
}

/// Casts among dates and timestamps. A result out of range is an error in legacy mode too.
pub fn convert(site: &Site) -> Bound {
    let ((mode, _), [time, like, seconds]) = (mode(site), site.exactly()?);
    let (from, to, offset) = (time.data_type(), like.data_type().clone(), offset(&seconds)?);
    let call = if to == DataType::Date32 {
        let shift = to_wall_clock(from, offset)?;
        site.call(move |args, _| {
            let day = |micros: i64| (micros / DAY + (micros % DAY + shift).div_euclid(DAY)) as i32;
            Ok(Arc::new(args[0].array().as_primitive::<Micros>().unary::<_, Date32Type>(day)))
        })
    } else {
        let (back, result) = (to_wall_clock(&to, offset)?, to.clone());
        let call = if *from == DataType::Date32 {
            let midnight = move |day: i32| (i128::from(day) * i128::from(DAY) - i128::from(back)).try_into().ok();
            site.call(move |args, _| timestamps(args[0].array().as_primitive::<Date32Type>(), midnight, mode, &result))
        } else {
            let shift = to_wall_clock(from, offset)? - back;
            let moved = move |micros: i64| micros.checked_add(shift);
            site.call(move |args, _| timestamps(args[0].array().as_primitive::<Micros>(), moved, mode, &result))
        };
        call.can_fail(mode != Mode::Try).adds_nulls(mode == Mode::Try)
    };
    Ok(call.variant(type_name(&to)).variant(offset).apply([time], to))
}

fn timestamps<T: ArrowPrimitiveType>(
    values: &PrimitiveArray<T>,
    micros: impl Fn(T::Native) -> Option<i64>,
    mode: Mode,
    result: &DataType,
) -> Outcome {
    let converted: PrimitiveArray<Micros> = match mode {
        Mode::Try => values.unary_opt(micros),
        _ => values.try_unary(|value| micros(value).ok_or("the timestamp is out of range"))?,
    };
    Ok(Arc::new(converted.with_data_type(result.clone())))
}
