//! Whatever Arrow array a kernel is given, it returns an error or a valid array of the right length.

use farro_kernels::Error;
use farro_kernels::arrow::array::{Array, Datum, Scalar};
use farro_kernels::arrow::schema::{DataType, IntervalUnit, TimeUnit};
use farro_kernels::spark::arithmetic::{abs, binary, negate};
use farro_kernels::spark::cast::cast;
use farro_kernels::spark::compare::{Comparison, FloatOrder, InList, between, compare, contains, null_safe_eq};
use farro_kernels::spark::order::normalize;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::{any_array, every_type};
use crate::arithmetic::OPS;
use crate::numbers::{MODES, SIGNED, any_decimal_type};
use crate::support::properties;

properties! {
    every_type_as_an_array_or_a_scalar_is_refused_or_gives_a_valid_array = 20,
}

fn assert_refused_or_valid(result: Result<impl Array, Error>, rows: usize) {
    match result {
        Ok(array) => {
            assert_eq!(array.len(), rows);
            crate::support::validate(&array.to_data());
        }
        Err(Error::UnsupportedType { .. } | Error::TypeMismatch { .. } | Error::Row { .. }) => {}
        Err(other) => panic!("{other}"),
    }
}

/// The values are random bytes, so decimals are far beyond their precision.
fn every_type_as_an_array_or_a_scalar_is_refused_or_gives_a_valid_array(rows: usize, rng: &mut Random) {
    let more = [DataType::Interval(IntervalUnit::DayTime), DataType::Duration(TimeUnit::Second), any_decimal_type(rng)];
    let encoded = DataType::Dictionary(DataType::Int16.into(), any_decimal_type(rng).into());
    for data_type in every_type(rng).into_iter().chain(more).chain([encoded]) {
        let other =
            if data_type.is_decimal() && rows.is_multiple_of(2) { any_decimal_type(rng) } else { data_type.clone() };
        let (array, scalar) = (any_array(&data_type, rows, rng), Scalar::new(any_array(&other, 1, rng)));
        let (mode, order) = (*MODES.choose(rng).unwrap(), FloatOrder::Spark);
        let pairs: [(&dyn Datum, &dyn Datum, _); 4] =
            [(&array, &array, rows), (&array, &scalar, rows), (&scalar, &array, rows), (&scalar, &scalar, 1)];
        for (left, right, rows) in pairs {
            OPS.into_iter().for_each(|op| assert_refused_or_valid(binary(op, left, right, mode), rows));
            assert_refused_or_valid(compare(Comparison::Lt, left, right, order), rows);
            assert_refused_or_valid(null_safe_eq(left, right, order), rows);
            assert_refused_or_valid(contains(left, right), rows);
        }
        assert_refused_or_valid(between(&array, &scalar, &scalar, order), rows);
        let list = InList::new(&any_array(&other, 5, rng), order);
        assert_refused_or_valid(list.and_then(|list| list.contains(&array)), rows);
        for to in SIGNED.into_iter().chain([any_decimal_type(rng)]) {
            assert_refused_or_valid(cast(&array, &to, mode), rows);
        }
        for result in [negate(&array, mode), abs(&array, mode), normalize(&array)] {
            assert_refused_or_valid(result, rows);
        }
    }
}
