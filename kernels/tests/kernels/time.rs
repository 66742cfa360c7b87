//! Arithmetic and casts of dates, timestamps and intervals.

use std::sync::Arc;

use farro_kernels::arrow::arith::numeric as arrow;
use farro_kernels::arrow::array::types::{IntervalDayTime, IntervalMonthDayNano};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::cast::{CastOptions, cast_with_options};
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::schema::IntervalUnit::*;
use farro_kernels::arrow::schema::TimeUnit::{self, *};
use farro_kernels::compat;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::numbers::{assert_gives, numbers, operand};
use crate::support::{NEWEST_ARROW, nulls, properties};

properties! {
    sums_and_differences_of_times_are_arrows = 150,
    casts_between_times_are_arrows = 150,
}

const UNITS: [TimeUnit; 4] = [Second, Millisecond, Microsecond, Nanosecond];

fn any_timestamp(unit: TimeUnit, rng: &mut Random) -> DataType {
    let zones = [None, None, Some("+00:00"), Some("-03:30"), Some("+14"), Some("UTC"), Some("+99:00")];
    Timestamp(unit, zones.choose(rng).unwrap().map(Arc::from))
}

/// Mostly values that have a result, since one that has none sends the whole array to arrow-rs.
fn times(data_type: &DataType, rows: usize, rng: &mut Random) -> ArrayRef {
    let valid = nulls(rows, rng);
    let [months, days, rest] = [[0, 30, 2000, 40_000], [0, 40, 20_000, 1 << 21], [0, 999, 1 << 29, i32::MAX]]
        .map(|choices| *choices[..if rng.random() { 2 } else { 4 }].choose(rng).unwrap());
    let far = *[400, 100_000, 20_000_000].choose(rng).unwrap();
    let wild = rng.random_ratio(1, 8);
    let mut within = |most: i32| rng.random_range(-most..=most);
    match *data_type {
        _ if wild => numbers(data_type, rows, rng),
        Date32 => Arc::new(Date32Array::new((0..rows).map(|_| within(far)).collect(), valid)),
        Timestamp(unit, _) => {
            let per_second = 1000i64.pow(unit as u32);
            let far = if unit == Nanosecond { far.min(100_000) } else { far };
            let count = |_| {
                (i64::from(within(far)) * 86_400 + i64::from(within(2) * within(43_200))) * per_second
                    + i64::from(within(1))
            };
            let counts = Int64Array::new((0..rows).map(count).collect(), valid);
            make_array(counts.into_data().into_builder().data_type(data_type.clone()).build().unwrap())
        }
        Interval(YearMonth) => {
            Arc::new(IntervalYearMonthArray::new((0..rows).map(|_| within(months)).collect(), valid))
        }
        Interval(DayTime) => {
            let values = (0..rows).map(|_| IntervalDayTime::new(within(days), within(rest)));
            Arc::new(IntervalDayTimeArray::new(values.collect(), valid))
        }
        Interval(MonthDayNano) => {
            let value = |_| {
                IntervalMonthDayNano::new(
                    within(months),
                    within(days),
                    i64::from(within(rest)) * i64::from(within(rest)),
                )
            };
            Arc::new(IntervalMonthDayNanoArray::new((0..rows).map(value).collect(), valid))
        }
        _ => numbers(data_type, rows, rng),
    }
}

fn sums_and_differences_of_times_are_arrows(rows: usize, rng: &mut Random) {
    let unit = *UNITS.choose(rng).unwrap();
    let intervals = [YearMonth, DayTime, MonthDayNano].map(Interval);
    let types = [&[any_timestamp(unit, rng), Date32, Date64, Duration(unit)], &intervals[..]].concat();
    let sides =
        [(); 2].map(|()| Vec::from_iter(types.iter().map(|of| operand(rows, rng, |rows, rng| times(of, rows, rng)))));
    for (left, right) in sides[0].iter().flat_map(|left| sides[1].iter().map(move |right| (&**left, &**right))) {
        let context = (left.get().0.data_type(), right.get().0.data_type());
        assert_gives(|| compat::numeric::add(left, right), arrow::add(left, right), ("add", context));
        assert_gives(|| compat::numeric::sub(left, right), arrow::sub(left, right), ("sub", context));
    }
}

fn casts_between_times_are_arrows(rows: usize, rng: &mut Random) {
    let types = Vec::from_iter(UNITS.map(|unit| any_timestamp(unit, rng)).into_iter().chain([Date32]));
    for from in &types {
        let values = times(from, rows, rng);
        // arrow-rs 58 overflows unchecked on far dates.
        for to in types.iter().filter(|_| NEWEST_ARROW || *from != Date32) {
            let options = CastOptions { safe: rng.random(), ..CastOptions::default() };
            let expected = cast_with_options(&values, to, &options);
            assert_gives(|| compat::cast::cast_with_options(&values, to, &options), expected, (from, to, options.safe));
        }
    }
}

#[test]
fn every_day_of_four_centuries_moves_by_months_as_in_arrow() {
    let days = Date32Array::from_iter_values(-1000..if cfg!(miri) { -900 } else { 146_097 });
    for months in [-13, 1, 48] {
        let months = IntervalYearMonthArray::new_scalar(months);
        assert_gives(|| compat::numeric::add(&days, &months), arrow::add(&days, &months), &months);
    }
}
