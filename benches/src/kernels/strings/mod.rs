//! The group `strings`: patterns, functions of strings, casts from and to text, and the calendar. The peer is arrow-rs,
//! or where that has no such kernel, a loop by DataFusion's method.

mod input;
mod loops;

use std::fmt::Debug;
use std::sync::Arc;

use farro_kernels::arrow::arith::temporal::{self, DatePart};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray, Datum, Int64Array, Scalar, StringArray};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::schema::{ArrowError, TimeUnit};
use farro_kernels::arrow::string::{length, like, substring};
use farro_kernels::slice::clock::Period;
use farro_kernels::slice::text::Case;
use farro_kernels::text::Letters;
use farro_kernels::{compat, map};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use self::input::Content::*;
use self::input::Layout::{Dictionary, FilteredViews};
use self::input::{Shape, batch_count, nulls, suffix};
use super::ROWS;
use crate::race::{Race, Track};

const ARROW: &str = "arrow-rs";
const LOOP: &str = "DataFusion's loop";

fn race<T: PartialEq, E: Debug>(
    track: &mut dyn Track,
    (name, batches): (String, &dyn Fn() -> Vec<ArrayRef>),
    ours: &dyn Fn(&ArrayRef) -> Result<T, E>,
    (peer, theirs): (&'static str, &dyn Fn(&ArrayRef) -> T),
) {
    if track.wants(&name) {
        let batches = batches();
        Race::new(name, batches[0].len(), batches.len(), |input| ours(&batches[input]).unwrap(), |answer| answer)
            .peer(peer, |input| theirs(&batches[input]), |answer| answer)
            .run(track);
    }
}

fn race_on<T: PartialEq, E: Debug>(
    track: &mut dyn Track,
    case: &str,
    shapes: &[Shape],
    ours: &dyn Fn(&ArrayRef) -> Result<T, E>,
    peer: (&'static str, &dyn Fn(&ArrayRef) -> T),
) {
    for shape in shapes {
        race(track, (shape.name(case), &|| shape.batches()), ours, peer);
    }
}

fn patterns(track: &mut dyn Track) {
    type Kernel = fn(&dyn Datum, &dyn Datum) -> Result<BooleanArray, ArrowError>;
    let like: (_, Kernel, Kernel) = ("like", compat::like::like, like::like);
    let nlike: (_, Kernel, Kernel) = ("not like", compat::like::nlike, like::nlike);
    let ilike: (_, Kernel, Kernel) = ("ilike", compat::like::ilike, like::ilike);
    let equal: (_, Kernel, Kernel) =
        ("equal but for case", compat::like::eq_ignore_ascii_case, like::eq_ignore_ascii_case);
    let (urls, logs, names, codes) = (Urls.offsets(), Logs.offsets(), Names.offsets(), Codes.offsets());
    let cases: [(_, _, &[Shape]); 16] = [
        (
            like,
            "%google%",
            &[urls, Urls.views().nullable(), urls.laid_out(FilteredViews), urls.rows(1024), urls.rows(100)],
        ),
        (like, "%/%", &[urls]),
        (like, "%-40%", &[codes, Codes.views(), Codes.views().rows(100)]),
        (like, "%son%", &[Names.views(), names.laid_out(Dictionary)]),
        (like, "%погода%", &[Titles.views()]),
        (like, "https://%", &[urls, Urls.views(), urls.rows(100)]),
        (like, "%.html", &[Urls.views()]),
        (nlike, "%special%request%", &[logs, Logs.views(), Logs.views().rows(100)]),
        (like, "K_-%", &[Codes.views()]),
        (like, "%a_n%", &[names]),
        (like, "%иг_ы%", &[Titles.offsets()]),
        (ilike, "%error%", &[logs.nullable(), Logs.views(), logs.rows(100)]),
        (ilike, "%москва%", &[Titles.views()]),
        (ilike, "kx%", &[codes, Codes.views().rows(100)]),
        (ilike, "%.HTML", &[urls]),
        (equal, "anna smith", &[Names.views(), names.rows(100)]),
    ];
    for ((name, ours, theirs), pattern, shapes) in cases {
        for shape in shapes {
            let constant = Scalar::new(cast(&StringArray::from(vec![pattern]), &shape.data_type()).unwrap());
            let peer = |strings: &ArrayRef| theirs(strings, &constant).unwrap();
            race_on(
                track,
                &format!("{name} {pattern}"),
                &[*shape],
                &|strings| ours(strings, &constant),
                (ARROW, &peer),
            );
        }
    }
}

fn measures(track: &mut dyn Track) {
    let shapes = [Urls.offsets(), Names.views().nullable(), Names.offsets().rows(100), Names.views().rows(100)];
    race_on(track, "length", &shapes, &|all| compat::length::length(all), (ARROW, &|all| length::length(all).unwrap()));
    let shapes = [
        Codes.offsets(),
        Names.views().nullable(),
        Urls.offsets(),
        Urls.views(),
        Titles.offsets(),
        Names.offsets().rows(100),
    ];
    race_on(track, "characters", &shapes, &|all| map::char_length(all), (LOOP, &|all| loops::char_length(all)));
    for (part, shape) in
        [("?id=", Urls.offsets()), (" ", Names.views()), ("took=", Logs.views()), ("цена", Titles.views())]
    {
        let peer = |all: &ArrayRef| loops::position(all, part);
        race_on(
            track,
            &format!("position of '{part}'"),
            &[shape],
            &|all| map::position(all, part.as_bytes()),
            (LOOP, &peer),
        );
    }
}

fn parts(track: &mut dyn Track) {
    for (start, count, shape) in [
        (0, Some(2), Codes.offsets()),
        (0, Some(2), Codes.views()),
        (8, Some(20), Urls.offsets().nullable()),
        (-40, None, Logs.views()),
        (8, Some(20), Urls.offsets().rows(100)),
        (0, Some(2), Codes.views().rows(100)),
    ] {
        let (ours, peer) =
            (compat::substring::substring, |all: &ArrayRef| substring::substring(all, start, count).unwrap());
        race_on(
            track,
            &format!("substring of bytes from {start}"),
            &[shape],
            &|all| ours(all, start, count),
            (ARROW, &peer),
        );
    }
    let shapes = [Names.offsets(), Titles.offsets(), Names.offsets().rows(100)];
    let ours = |all: &ArrayRef| compat::substring::substring_by_char(all.as_string::<i32>(), 2, Some(10));
    let peer = |all: &ArrayRef| substring::substring_by_char(all.as_string::<i32>(), 2, Some(10)).unwrap();
    race_on(track, "substring of characters", &shapes, &ours, (ARROW, &peer));
    let (shapes, peer) = ([Names.views(), Urls.views()], |all: &ArrayRef| loops::substring(all, 2, 10));
    race_on(track, "substring of characters", &shapes, &|all| map::substring(all, 2, 10), (LOOP, &peer));
    let shapes = [
        PaddedNames.offsets(),
        PaddedNames.views().nullable(),
        Urls.offsets(),
        Names.views(),
        PaddedNames.views().rows(100),
    ];
    race_on(track, "trim", &shapes, &|all| map::trim(all, b' ', None), (LOOP, &|all| loops::trim(all)));
}

fn letter_case(track: &mut dyn Track) {
    let shapes = [Urls.offsets(), Urls.views(), Urls.views().laid_out(FilteredViews), Codes.views(), Titles.offsets()];
    let ours = |all: &ArrayRef| map::change_case(all, Case::Lower, Letters::Unicode);
    race_on(track, "lower", &shapes, &ours, (LOOP, &|all| loops::change_case::<false>(all)));
    let shapes = [Names.offsets().nullable(), Names.views(), Titles.views(), Names.views().rows(100)];
    let ours = |all: &ArrayRef| map::change_case(all, Case::Upper, Letters::Unicode);
    race_on(track, "upper", &shapes, &ours, (LOOP, &|all| loops::change_case::<true>(all)));
}

fn casts(track: &mut dyn Track) {
    let mut race_cast = |case: &str, shape: Shape, from: &DataType, to: &DataType| {
        let batches = || shape.batches().iter().map(|strings| cast(strings, from).unwrap()).collect();
        let peer = |all: &ArrayRef| cast(all, to).unwrap();
        race(track, (shape.name(case), &batches), &|all| compat::cast::cast(all, to), (ARROW, &peer));
    };
    for (name, data_type, shape) in [
        ("i32", Int32, Integers.offsets()),
        ("i64", Int64, Integers.views().nullable()),
        ("i64", Int64, Ids.offsets()),
        ("i32", Int32, Integers.offsets().rows(100)),
        ("decimal", Decimal128(15, 2), Prices.views()),
        ("date", Date32, Dates.offsets()),
        ("date", Date32, Dates.views().rows(1024)),
    ] {
        race_cast(&format!("parse {name}"), shape, &shape.data_type(), &data_type);
        race_cast(&format!("print {name}"), shape, &data_type, &shape.data_type());
    }
    for shape in [Prices.offsets(), Doubles.offsets()] {
        race_cast("parse f64", shape, &Utf8, &Float64);
    }
    for shape in [Urls.offsets(), Titles.offsets(), Names.offsets().rows(100)] {
        race_cast("validate UTF-8", shape, &Binary, &Utf8);
    }
    for shape in [Names.views(), Titles.views()] {
        race_cast("validate UTF-8", shape, &BinaryView, &Utf8View);
    }
}

/// Batches of dates or of microseconds from 1990 to 2030.
fn times(data_type: &DataType, rows: usize, nullable: bool) -> Vec<ArrayRef> {
    let (rng, day) = (&mut StdRng::seed_from_u64(1), if *data_type == Date32 { 1 } else { 86_400_000_000 });
    let batch = |_| {
        let counts = Vec::from_iter((0..rows).map(|_| rng.random_range(7305 * day..21_915 * day)));
        let counts: ArrayRef = Arc::new(Int64Array::new(counts.into(), nulls(rows, nullable, rng)));
        cast(&if day == 1 { cast(&counts, &Int32).unwrap() } else { counts }, data_type).unwrap()
    };
    (0..batch_count(rows)).map(batch).collect()
}

fn calendar(track: &mut dyn Track) {
    let local = ("timestamps", Timestamp(TimeUnit::Microsecond, None));
    let (dates, zoned) =
        (("dates", Date32), ("timestamps at +05:30", Timestamp(TimeUnit::Microsecond, Some("+05:30".into()))));
    for (part, (name, data_type), rows, nullable) in [
        (DatePart::Year, &dates, ROWS, false),
        (DatePart::Week, &dates, ROWS, true),
        (DatePart::DayOfWeekSunday0, &dates, 1024, false),
        (DatePart::Month, &dates, 100, false),
        (DatePart::Month, &local, ROWS, true),
        (DatePart::Hour, &local, ROWS, false),
        (DatePart::Minute, &local, 100, false),
        (DatePart::Day, &zoned, ROWS, false),
    ] {
        let name = format!("date_part {part}, {name}{}", suffix(rows, nullable));
        let (ours, peer) = (compat::temporal::date_part, |all: &ArrayRef| temporal::date_part(all, part).unwrap());
        race(track, (name, &|| times(data_type, rows, nullable)), &|all| ours(all, part), (ARROW, &peer));
    }
    for (period, rows) in [(Period::Hour, ROWS), (Period::Week, ROWS), (Period::Month, ROWS), (Period::Year, 100)] {
        let name = format!("date_trunc {period:?}, timestamps{}", suffix(rows, false));
        let peer = |all: &ArrayRef| loops::date_trunc(all, period);
        race(track, (name, &|| times(&local.1, rows, false)), &|all| map::date_trunc(all, period), (LOOP, &peer));
    }
}

pub fn cases(track: &mut dyn Track) {
    patterns(track);
    measures(track);
    parts(track);
    letter_case(track);
    casts(track);
    calendar(track);
}
