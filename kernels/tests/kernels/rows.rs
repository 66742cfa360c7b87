//! The loops that apply a function of one row, the calendar, and rounding.

use farro_kernels::arrow::arith::temporal::{DatePart, date_part};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Int32Type;
use farro_kernels::arrow::array::{Array, Date32Array, TimestampMicrosecondArray};
use farro_kernels::slice::Operand;
use farro_kernels::slice::calendar::DateField::*;
use farro_kernels::slice::calendar::Weekday::{Monday, Sunday};
use farro_kernels::slice::calendar::{self, date_field};
use farro_kernels::slice::clock::{self, Period, TimeField, Unit};
use farro_kernels::slice::round::Rounding;
use farro_kernels::{Error, map};
use rand::Rng;

use crate::Random;
use crate::any_array::noise;
use crate::support::{at_every_level, nulls, properties};

properties! {
    a_function_meets_each_row_that_is_not_null_and_may_add_nulls = 60,
    a_function_of_two_operands_meets_each_pair = 60,
    fields_of_dates_are_arrows = 40,
    fields_of_any_date_are_the_scalar_twins = 40,
    fields_and_periods_of_times_are_arrows = 30,
    columns_of_times_give_what_each_time_does = 30,
    floats_round_on_vectors_as_one_by_one = 60,
}

fn a_function_meets_each_row_that_is_not_null_and_may_add_nulls(rows: usize, rng: &mut Random) {
    let (values, nulls) = (noise::<i128>(rows, rng), nulls(rows, rng));
    let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    let function = |row| {
        assert!(is_valid(row));
        Ok::<_, Error>(Some(values[row]).filter(|value| value % 3 != 0))
    };
    let expected = Vec::from_iter((0..rows).map(|row| is_valid(row).then(|| function(row).unwrap()).flatten()));
    at_every_level(|_| {
        let (whole, whole_nulls) = map::values(rows, nulls.clone(), function).unwrap();
        let (narrow, narrow_nulls) = map::integers(rows, nulls.clone(), 2, function).unwrap();
        let (signs, sign_nulls) =
            map::bits(rows, nulls.clone(), |row| function(row).map(|value| value.map(i128::is_negative))).unwrap();
        assert!(whole_nulls == narrow_nulls && whole_nulls == sign_nulls && narrow.len() == 2 * rows);
        for (row, &expected) in expected.iter().enumerate() {
            let actual = (whole[row], narrow.typed_data::<i16>()[row], signs.value(row));
            let actual = whole_nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row)).then_some(actual);
            assert_eq!(actual, expected.map(|value| (value, value as i16, value < 0)));
        }
    });
}

fn a_function_of_two_operands_meets_each_pair(rows: usize, rng: &mut Random) {
    let (left, right) = (noise::<i32>(rows, rng), noise::<i32>(rows, rng));
    let at = |operand, row: usize| match operand {
        Operand::<i32>::Array(values) => values[row],
        Operand::Scalar(value) => value,
    };
    for left in [Operand::Array(&left[..]), Operand::Scalar(5)] {
        for right in [Operand::Array(&right[..]), Operand::Scalar(-9)] {
            let expected = Vec::from_iter((0..rows).map(|row| at(left, row).wrapping_sub(at(right, row))));
            at_every_level(|_| assert_eq!(map::binary(left, right, rows, i32::wrapping_sub).unwrap(), expected));
        }
    }
}

fn part(values: &dyn Array, part: DatePart) -> Vec<i32> {
    date_part(values, part).unwrap().as_primitive::<Int32Type>().values().to_vec()
}

fn fields(field: calendar::DateField, dates: &[i32]) -> Vec<i32> {
    let mut out = vec![0; dates.len()];
    date_field(field, dates, &mut out).unwrap();
    out
}

fn fields_of_dates_are_arrows(rows: usize, rng: &mut Random) {
    let (reach, first) = (if rng.random() { 90_000_000 } else { 800 }, rng.random_range(-200_000..200_000));
    let dates = Date32Array::from_iter_values((0..rows).map(|_| first + rng.random_range(-reach..reach)));
    for (ours, theirs, first) in [
        (Year, DatePart::Year, 0),
        (Quarter, DatePart::Quarter, 0),
        (Month, DatePart::Month, 0),
        (Day, DatePart::Day, 0),
        (DayOfYear, DatePart::DayOfYear, 0),
        (DayOfWeek(Monday), DatePart::DayOfWeekMonday0, 1),
        (DayOfWeek(Sunday), DatePart::DayOfWeekSunday0, 1),
        (Week(Monday), DatePart::WeekISO, 0),
        (WeekYear(Monday), DatePart::YearISO, 0),
    ] {
        let expected = Vec::from_iter(part(&dates, theirs).iter().map(|value| value + first));
        at_every_level(|level| assert_eq!(fields(ours, dates.values()), expected, "{ours:?} at {level}"));
    }
}

fn fields_of_any_date_are_the_scalar_twins(rows: usize, rng: &mut Random) {
    let dates = [&noise::<i32>(rows, rng)[..], &[i32::MIN, i32::MAX]].concat();
    for field in [Year, Month, Day, DayOfYear, DayOfWeek(Sunday), FullWeek(Monday), Week(Sunday), WeekYear(Sunday)] {
        let expected = Vec::from_iter(dates.iter().map(|&date| calendar::Day(date.into()).field(field) as i32));
        at_every_level(|level| assert_eq!(fields(field, &dates), expected, "{field:?} at {level}"));
    }
    for day in dates.iter().map(|&date| calendar::Day(date.into())) {
        let (year, month, of_month) = day.civil();
        assert_eq!(calendar::Day::first_of(year, month).0 + of_month - 1, day.0);
    }
}

fn fields_and_periods_of_times_are_arrows(rows: usize, rng: &mut Random) {
    let micros = TimestampMicrosecondArray::from_iter_values((0..rows).map(|_| rng.random::<i64>() >> 2));
    let times = || micros.values().iter().map(|&count| Unit::Microsecond.to_time(count));
    let second = TimeField::OfMinute(Unit::Second);
    for (ours, theirs) in [
        (TimeField::Hour, DatePart::Hour),
        (TimeField::Minute, DatePart::Minute),
        (second, DatePart::Second),
        (TimeField::Microsecond, DatePart::Microsecond),
    ] {
        assert_eq!(Vec::from_iter(times().map(|time| time.field(ours) as i32)), part(&micros, theirs));
    }
    // A period's start is in the same period, and the instant before it is not.
    for (period, named) in [
        (Period::Year, DatePart::Year),
        (Period::Quarter, DatePart::Quarter),
        (Period::Month, DatePart::Month),
        (Period::Week, DatePart::WeekISO),
        (Period::Day, DatePart::Day),
        (Period::Hour, DatePart::Hour),
        (Period::Millisecond, DatePart::Millisecond),
    ] {
        let starts = times().map(|time| Unit::Microsecond.count_at(time.start_of(period).unwrap()) as i64);
        let starts = TimestampMicrosecondArray::from_iter_values(starts);
        let before = TimestampMicrosecondArray::from_iter_values(starts.values().iter().map(|start| start - 1));
        assert_eq!(part(&starts, named), part(&micros, named), "{period:?}");
        assert!(
            part(&before, named).iter().zip(part(&starts, named)).all(|(&before, start)| before != start),
            "{period:?}"
        );
        assert!(
            starts
                .values()
                .iter()
                .zip(micros.values())
                .all(|(start, time)| (0..366 * 86_400_000_000).contains(&(time - start)))
        );
    }
}

fn columns_of_times_give_what_each_time_does(rows: usize, rng: &mut Random) {
    use Period::*;
    let mut counts = Vec::from_iter((0..rows.min(200)).map(|_| rng.random::<i64>() >> rng.random_range(1..64)));
    // Most fields change at the edge of an hour.
    counts.iter_mut().step_by(3).for_each(|count| *count -= *count % 3_600_000_000_000 + (*count & 1));
    counts.extend([0, -1, 86_400_000_000, -86_400_000_000, i64::MAX - 86_400]);
    // A column without a far count takes another path.
    let limit = i64::MAX >> [0, 1, 3, 5, 7, 11, 13][rng.random_range(0..7)];
    counts.retain(|count| count.abs() < limit);
    let ahead = rng.random_range(-86_399..86_400);
    at_every_level(|_| {
        for unit in [Unit::Second, Unit::Millisecond, Unit::Microsecond, Unit::Nanosecond] {
            let times = || counts.iter().map(|&count| unit.to_time(count));
            let is_fine = matches!(unit, Unit::Microsecond | Unit::Nanosecond);
            assert_eq!(
                clock::dates(unit, &counts).unwrap(),
                is_fine.then(|| times().map(|time| time.day().0 as i32).collect())
            );
            for field in [
                TimeField::Hour,
                TimeField::Minute,
                TimeField::OfMinute(unit),
                TimeField::Microsecond,
                TimeField::Nanosecond,
            ] {
                let expected = Vec::from_iter(times().map(|time| time.plus(ahead.into()).unwrap().field(field) as i32));
                let actual = clock::time_fields(field, unit, &counts, ahead).unwrap();
                assert!(
                    actual.map_or(field != TimeField::Minute, |actual| actual == expected),
                    "{field:?} of {unit:?}"
                );
            }
            for period in [Microsecond, Millisecond, Second, Minute, Hour, Day, Week, Month, Quarter, Year] {
                let expected = Vec::from_iter(times().map(|time| unit.count_at(time.start_of(period).unwrap()) as i64));
                let actual = clock::period_starts(period, unit, &counts).unwrap();
                assert!(actual.map_or(!is_fine, |actual| actual == expected), "{period:?} of {unit:?}");
            }
        }
        assert_eq!(clock::period_starts(Second, Unit::Nanosecond, &[i64::MIN]).unwrap(), None);
    });
}

fn floats_round_on_vectors_as_one_by_one(rows: usize, rng: &mut Random) {
    let ordinary = Vec::from_iter((0..rows).map(|_| f64::from(rng.random_range(-9999..9999)) / 1000.0));
    let values = if rng.random() { ordinary } else { noise::<f64>(rows, rng).to_vec() };
    let places = [0, 0, 1, 2, -1, 15, 330, -330][rng.random_range(0..8)];
    let bits = |value: f64| if value.is_nan() { 1 } else { value.to_bits() };
    for rule in [Rounding::Floor, Rounding::Ceiling, Rounding::Truncate, Rounding::TieAwayFromZero, Rounding::TieToEven]
    {
        let expected = Vec::from_iter(values.iter().map(|&value| bits(rule.scaled(value, places))));
        at_every_level(|_| {
            assert!(rule.scaled_all(&values, places).into_iter().map(bits).eq(expected.iter().copied()))
        });
    }
}

#[test]
fn a_float_rounds_as_the_decimal_that_it_shows() {
    for rule in [Rounding::TieToEven, Rounding::Ceiling, Rounding::Truncate] {
        for thousandths in -3000..3000 {
            let expected = rule.divide(thousandths, 10) as f64 / 100.0;
            assert_eq!(rule.as_printed(thousandths as f64 / 1000.0, 2), expected, "{thousandths} {rule:?}");
        }
    }
}
