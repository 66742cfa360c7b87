//! Sums and extremes of arrays by group, each against arrow-rs on one group's values.

use std::cmp::Ordering;
use std::sync::Arc;

use farro_kernels::arrow::arith::aggregate::sum;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Float64Type, Int64Type, UInt64Type};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::ord::ord::make_comparator;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::arrow::select::take::take;
use farro_kernels::slice::aggregate::grouped::Pick;
use farro_kernels::spark::group::{GroupPicks, GroupSums};
use farro_kernels::spark::order::normalize;
use farro_kernels::spark::values::flatten;
use farro_kernels::{Error, Failure};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::{any_array, assert_same, flat_types};
use crate::support::{at_every_level, nulls, properties};

properties! {
    picks_are_those_of_arrows_comparator = 60,
    sums_are_those_of_each_groups_values = 60,
    decimal_sums_are_exact = 60,
}

/// A column, with each row's group.
struct Input {
    values: ArrayRef,
    ids: Vec<u32>,
    groups: usize,
}

impl Input {
    fn new(values: ArrayRef, rng: &mut Random) -> Self {
        let groups = *[1, 4, 300].choose(rng).unwrap();
        Self { ids: (0..values.len()).map(|_| rng.random_range(0..groups as u32)).collect(), values, groups }
    }

    /// The rows of each group that are not null.
    fn members(&self) -> Vec<Vec<u32>> {
        let (mut members, nulls) = (vec![Vec::new(); self.groups], self.values.logical_nulls());
        for row in (0..self.ids.len()).filter(|&row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row))) {
            members[self.ids[row] as usize].push(row as u32);
        }
        members
    }

    fn batches(&self) -> [(ArrayRef, &[u32]); 2] {
        let rows = self.ids.len();
        [0..rows / 3, rows / 3..rows].map(|part| (self.values.slice(part.start, part.len()), &self.ids[part]))
    }

    fn sums(&self) -> Result<ArrayRef, Error> {
        let mut sums = GroupSums::new(self.values.data_type())?;
        sums.resize(self.groups);
        self.batches().iter().try_for_each(|(values, ids)| sums.update(values, ids))?;
        sums.get(0..self.groups)
    }
}

fn picks_are_those_of_arrows_comparator(rows: usize, rng: &mut Random) {
    let more = [Int16, Date32, Float32, DataType::new_list(Int8, true), Dictionary(Int32.into(), Utf8View.into())];
    for data_type in flat_types().into_iter().chain(more) {
        let input = Input::new(any_array(&data_type, rows, rng), rng);
        let normal = normalize(&flatten(&input.values).unwrap()).unwrap();
        let order = make_comparator(&normal, &normal, Default::default()).unwrap();
        let pick = *[Pick::Least, Pick::Greatest, Pick::First, Pick::Last].choose(rng).unwrap();
        let better = |kept: u32, row: u32| match (pick, order(row as usize, kept as usize)) {
            (Pick::Least, Ordering::Less) | (Pick::Greatest, Ordering::Greater) | (Pick::Last, _) => row,
            _ => kept,
        };
        let best = UInt32Array::from_iter(input.members().into_iter().map(|rows| rows.into_iter().reduce(better)));
        let expected = take(&normal, &best, None).unwrap();
        at_every_level(|level| {
            let mut picks = GroupPicks::new(pick, &data_type).unwrap();
            picks.resize(input.groups);
            input.batches().iter().for_each(|(values, ids)| picks.update(values, ids).unwrap());
            let found = normalize(&picks.get(0..input.groups).unwrap()).unwrap();
            assert_same(&found, &expected, (pick, &data_type, level));
        });
    }
}

fn sums_are_those_of_each_groups_values(rows: usize, rng: &mut Random) {
    for data_type in [Int8, Int64, UInt32, UInt64, Float32, Float64, Dictionary(Int32.into(), Int16.into())] {
        let input = Input::new(any_array(&data_type, rows, rng), rng);
        let each = |to: DataType| {
            let wide = cast(&input.values, &to).unwrap();
            input.members().into_iter().map(move |rows| take(&wide, &UInt32Array::from(rows), None).unwrap())
        };
        let in_order = |values: ArrayRef| {
            let values = values.as_primitive::<Float64Type>().values();
            (!values.is_empty()).then(|| values.iter().fold(0.0, |sum, value| sum + value))
        };
        let expected: ArrayRef = match data_type {
            Float32 | Float64 => Arc::new(Float64Array::from_iter(each(Float64).map(in_order))),
            UInt32 | UInt64 => {
                Arc::new(UInt64Array::from_iter(each(UInt64).map(|of| sum(of.as_primitive::<UInt64Type>()))))
            }
            _ => Arc::new(Int64Array::from_iter(each(Int64).map(|of| sum(of.as_primitive::<Int64Type>())))),
        };
        let expected = normalize(&expected).unwrap();
        at_every_level(|level| {
            assert_same(&normalize(&input.sums().unwrap()).unwrap(), &expected, (&data_type, level))
        });
    }
}

fn decimal_sums_are_exact(rows: usize, rng: &mut Random) {
    let (precision, widened) = *[(9, 19), (28, 38), (33, 38)].choose(rng).unwrap();
    let limit = 10i128.pow(precision.into());
    let digits = Vec::from_iter((0..rows).map(|_| rng.random_range(1 - limit..limit)));
    let values = Decimal128Array::new(digits.clone().into(), nulls(rows, rng)).with_data_type(Decimal128(precision, 2));
    let input = Input::new(Arc::new(values), rng);
    let total = |rows: Vec<u32>| rows.into_iter().map(|row| digits[row as usize]).reduce(|a, b| a + b);
    let expected =
        Decimal128Array::from_iter(input.members().into_iter().map(total)).with_data_type(Decimal128(widened, 2));
    at_every_level(|level| assert_same(&input.sums().unwrap(), &expected, level));
}

#[test]
fn only_a_decimal_total_overflows() {
    const MOST: i128 = 10i128.pow(38) - 1;
    let sums = |digits: &[i128]| {
        let values = Arc::new(Decimal128Array::from(digits.to_vec()).with_data_type(Decimal128(38, 0)));
        Input { values, ids: vec![1; digits.len()], groups: 2 }.sums()
    };
    let expected = Decimal128Array::from(vec![None, Some(MOST)]).with_data_type(Decimal128(38, 0));
    assert_same(&sums(&[MOST, MOST, MOST, -MOST, -MOST]).unwrap(), &expected, "there and back");
    // The second wraps to a number of 38 digits.
    for digits in [&[MOST, 1][..], &[MOST; 3]] {
        assert!(matches!(sums(digits), Err(Error::Row { kind: Failure::DecimalOverflow, row: 1, .. })));
    }
}

#[test]
fn another_type_length_or_group_is_an_error() {
    let (ints, longs): (ArrayRef, ArrayRef) =
        (Arc::new(Int32Array::from(vec![1])), Arc::new(Int64Array::from(vec![1])));
    let (mut sums, mut picks) = (GroupSums::new(&Int32).unwrap(), GroupPicks::new(Pick::Least, &Int32).unwrap());
    sums.resize(2);
    picks.resize(2);
    let mut both = |values, ids| [sums.update(values, ids), picks.update(values, ids)];
    assert!(both(&longs, &[0]).iter().all(|outcome| matches!(outcome, Err(Error::TypeMismatch { .. }))));
    assert!(both(&ints, &[0, 1]).iter().all(|outcome| matches!(outcome, Err(Error::LengthMismatch { .. }))));
    assert!(both(&ints, &[2]).iter().all(|outcome| matches!(outcome, Err(Error::IndexOutOfRange { .. }))));
    assert!(sums.get(0..3).is_err() && picks.get(0..3).is_err());
    assert!(matches!(GroupSums::new(&Utf8), Err(Error::UnsupportedType { .. })));
}
