//! Aggregates by group, each against its definition on one group's values.

use std::cmp::Ordering;

use farro_kernels::Error;
use farro_kernels::arrow::buffer::{BooleanBuffer, i256};
use farro_kernels::slice::Bitmap;
use farro_kernels::slice::aggregate::grouped::{self, Groups, Pick};
use farro_kernels::slice::aggregate::{hyperloglog, moments};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::any_array::{any_mask, noise};
use crate::guard::Guarded;
use crate::support::{at_every_level, properties};

properties! {
    rows_are_counted_and_folded_in_their_order = 100,
    sums_are_exact_with_their_carries = 200,
    a_wrapping_sum_keeps_the_low_bits = 100,
    a_bounded_sum_skips_what_would_take_it_out_of_bounds = 100,
    floats_are_added_and_picked_as_in_spark = 100,
    whole_floats_of_one_group_round_as_they_do_in_order = 100,
    moments_are_those_of_two_passes_whether_updated_or_merged = 100,
    merged_sketches_are_the_sketch_of_all_their_hashes = 10,
}

struct Rows {
    ids: Guarded<u32>,
    mask: Option<BooleanBuffer>,
    groups: usize,
}

impl Rows {
    fn new(rows: usize, rng: &mut Random) -> Self {
        let groups = *[1, 4, 5, 8, 9, 32, 33, 300].choose(rng).unwrap();
        let ids = Guarded::new(&Vec::from_iter((0..rows).map(|_| rng.random_range(0..groups as u32))));
        Self { ids, mask: rng.random_bool(0.5).then(|| any_mask(rows, rng)), groups }
    }

    fn groups(&self) -> Groups<'_> {
        Groups::new(&self.ids, self.mask.as_ref().map(Bitmap::from)).unwrap()
    }

    /// What `aggregate` makes of each group's values.
    fn each<T: Copy, R>(&self, values: &[T], aggregate: impl Fn(Vec<T>) -> R) -> Vec<R> {
        let mut groups = vec![Vec::new(); self.groups];
        for row in (0..values.len()).filter(|&row| self.mask.as_ref().is_none_or(|mask| mask.value(row))) {
            groups[self.ids[row] as usize].push(values[row]);
        }
        groups.into_iter().map(aggregate).collect()
    }
}

fn rows_are_counted_and_folded_in_their_order(rows: usize, rng: &mut Random) {
    let (input, numbers) = (Rows::new(rows, rng), Vec::from_iter(0..rows));
    at_every_level(|level| {
        let (mut counts, mut lists) = (vec![7; input.groups], vec![Vec::new(); input.groups]);
        grouped::count(input.groups(), &mut counts).unwrap();
        grouped::fold(input.groups(), &mut lists, |list, row| list.push(row)).unwrap();
        assert_eq!(counts, input.each(&numbers, |rows| 7 + rows.len() as i64), "{level}");
        assert_eq!(lists, input.each(&numbers, |rows| rows), "{level}");
    });
}

fn check_sum<T: Copy + Into<i128>>(values: &[T], rng: &mut Random) {
    let (input, start) = (Rows::new(values.len(), rng), *[0, i128::MAX, i128::MIN].choose(rng).unwrap());
    let wide = |value: T| i256::from_i128(value.into());
    let expected = input.each(values, |values| values.into_iter().map(wide).fold(i256::from_i128(start), |a, b| a + b));
    let magnitude = values.iter().fold(0u128, |sum, &value| sum.saturating_add(value.into().unsigned_abs()));
    at_every_level(|level| {
        let (mut sums, mut carries) = (vec![start; input.groups], vec![0; input.groups]);
        grouped::sum(values, input.groups(), &mut sums, |group, carry| carries[group] += i128::from(carry)).unwrap();
        let whole = sums.iter().zip(carries).map(|(&low, carry)| i256::from_i128(low) + i256::from_parts(0, carry));
        assert_eq!(Vec::from_iter(whole), expected, "{level}");
        assert!(grouped::sum_bound(values) >= magnitude, "{level}");
    });
}

fn sums_are_exact_with_their_carries(rows: usize, rng: &mut Random) {
    let (mut decimals, bits) = (noise::<i128>(rows, rng), *[8, 48, 49, 64, 128].choose(rng).unwrap());
    decimals.iter_mut().for_each(|value| *value >>= 128 - bits);
    check_sum(&decimals, rng);
    check_sum(&noise::<i64>(rows, rng), rng);
    check_sum(&noise::<i16>(rows, rng), rng);
}

fn a_wrapping_sum_keeps_the_low_bits(rows: usize, rng: &mut Random) {
    let (input, values) = (Rows::new(rows, rng), noise::<i64>(rows, rng));
    let expected = input.each(&values, |values| values.into_iter().fold(7, i64::wrapping_add));
    at_every_level(|level| {
        let mut sums = vec![7; input.groups];
        grouped::wrapping_sum(&values, input.groups(), &mut sums).unwrap();
        assert_eq!(sums, expected, "{level}");
    });
}

#[test]
#[cfg_attr(miri, ignore)]
fn states_may_be_too_many_for_the_cache() {
    const GROUPS: usize = 200_000;
    let ids = Guarded::new(&Vec::from_iter((0..1000).map(|row| row % 500 * 400)));
    let (groups, values) = (Groups::new(&ids, None).unwrap(), Vec::from_iter(0..1000i64));
    let (mut sums, mut kept, mut seen) = (vec![0; GROUPS], vec![0; GROUPS], vec![false; GROUPS]);
    grouped::wrapping_sum(&values, groups, &mut sums).unwrap();
    grouped::pick(Pick::Greatest, &values, groups, &mut kept, &mut seen).unwrap();
    assert!((0..500).all(|n| (sums[n * 400], kept[n * 400]) == (2 * n as i64 + 500, n as i64 + 500)));
    assert_eq!(seen.into_iter().filter(|&seen| seen).count(), 500);
}

#[test]
fn a_long_run_of_the_widest_narrow_value_does_not_overflow() {
    for rows in [(1 << 16) - 1, 1 << 17] {
        let (ids, values) = (vec![0; rows], vec![(1i64 << 47) - 1; rows]);
        at_every_level(|level| {
            let mut sums = [0];
            grouped::sum(&values, Groups::new(&ids, None).unwrap(), &mut sums, |_, _| panic!("a carry")).unwrap();
            assert_eq!(sums, [i128::from(values[0]) * rows as i128], "{level}");
        });
    }
}

fn a_bounded_sum_skips_what_would_take_it_out_of_bounds(rows: usize, rng: &mut Random) {
    let (input, values) = (Rows::new(rows, rng), noise::<i8>(rows, rng));
    let step =
        |(sum, skipped): (i8, u32), value| sum.checked_add(value).map_or((sum, skipped + 1), |sum| (sum, skipped));
    let expected = input.each(&values, |values| values.into_iter().fold((0, 0), step));
    at_every_level(|level| {
        let (mut sums, mut skipped) = (vec![0; input.groups], vec![0; input.groups]);
        grouped::bounded_sum(&values, input.groups(), -128..=127, &mut sums, |group| skipped[group] += 1).unwrap();
        assert_eq!(Vec::from_iter(sums.iter().map(|&sum| sum as i8).zip(skipped)), expected, "{level}");
    });
}

fn whole_floats_of_one_group_round_as_they_do_in_order(rows: usize, rng: &mut Random) {
    let (rows, bits) = (8 * rows, *[0, 10, 40, 41, 52].choose(rng).unwrap());
    let least = if rng.random() { 0 } else { -1i64 << bits };
    let mut values = Vec::from_iter((0..rows).map(|_| -(rng.random_range(least..1 << bits) as f64)));
    if rows > 0 && rng.random() {
        values[rng.random_range(0..rows)] = *[0.1, 1e300, f64::INFINITY].choose(rng).unwrap();
    }
    let mask = rng.random_bool(0.5).then(|| any_mask(rows, rng));
    let input = Rows { ids: Guarded::new(&vec![0; rows]), mask, groups: 1 };
    let start = *[0.0, -0.0, 0.3, -2f64.powi(50), 1.0 - 2f64.powi(53)].choose(rng).unwrap();
    let expected = input.each(&values, |values| values.iter().fold(start, |sum, value| sum + value).to_bits());
    at_every_level(|level| {
        let mut sums = [start];
        grouped::float_sum(&Guarded::new(&values), input.groups(), &mut sums).unwrap();
        assert_eq!(expected, sums.map(f64::to_bits), "{level}");
    });
}

fn floats_are_added_and_picked_as_in_spark(rows: usize, rng: &mut Random) {
    let special = [0.0, -0.0, f64::INFINITY, f64::NAN, -f64::NAN];
    let share = *[0.0, 0.1, 1.0].choose(rng).unwrap();
    let values = Guarded::new(&Vec::from_iter((0..rows).map(|_| match rng.random_bool(share) {
        true => *special.choose(rng).unwrap(),
        false => rng.random_range(-1.0..1.0) * 10f64.powi(rng.random_range(-9..9)),
    })));
    let (input, bits) = (Rows::new(rows, rng), |sum: f64| (!sum.is_nan()).then(|| sum.to_bits()));
    // Spark's `SQLOrderingUtil.compareDoubles`.
    let order = |a: f64, b: f64| a.partial_cmp(&b).unwrap_or(a.is_nan().cmp(&b.is_nan()));
    let picks: [(Pick, &[Ordering]); 4] = [
        (Pick::Least, &[Ordering::Less]),
        (Pick::Greatest, &[Ordering::Greater]),
        (Pick::First, &[]),
        (Pick::Last, &[Ordering::Less, Ordering::Equal, Ordering::Greater]),
    ];
    at_every_level(|level| {
        let mut sums = vec![0.0; input.groups];
        grouped::float_sum(&values, input.groups(), &mut sums).unwrap();
        let expected = input.each(&values, |values| bits(values.iter().fold(0.0, |sum, value| sum + value)));
        assert_eq!(Vec::from_iter(sums.into_iter().map(bits)), expected, "{level}");
        for (pick, better) in picks {
            let (mut kept, mut seen) = (vec![0.0; input.groups], vec![false; input.groups]);
            // The second part may find that every group has a value.
            for part in [0..rows / 3, rows / 3..rows] {
                let mask = input.mask.as_ref().map(|mask| mask.slice(part.start, part.len()));
                let groups = Groups::new(&input.ids[part.clone()], mask.as_ref().map(Bitmap::from)).unwrap();
                grouped::pick(pick, &values[part], groups, &mut kept, &mut seen).unwrap();
            }
            let best = |best, value| if better.contains(&order(value, best)) { value } else { best };
            let expected = input.each(&values, |values| values.into_iter().reduce(best).map(f64::to_bits));
            let found = kept.iter().zip(seen).map(|(kept, seen)| seen.then_some(kept.to_bits()));
            assert_eq!(Vec::from_iter(found), expected, "{pick:?} at {level}");
        }
    });
}

fn moments_are_those_of_two_passes_whether_updated_or_merged(rows: usize, rng: &mut Random) {
    let values = Guarded::new(&Vec::from_iter((0..rows).map(|_| 1e6 + rng.random_range(0.0..100.0))));
    let (input, ones, zeros) = (Rows::new(rows, rng), vec![1.0; rows], vec![0.0; rows]);
    let expected = input.each(&values, |values| {
        let mean = values.iter().sum::<f64>() / values.len().max(1) as f64;
        [values.len() as f64, mean, values.iter().map(|value| (value - mean).powi(2)).sum()]
    });
    let mut first = None;
    at_every_level(|level| {
        let mut all = [(); 3].map(|()| vec![[0.0; 3]; input.groups]);
        moments::update(&values, input.groups(), &mut all[0]).unwrap();
        moments::merge([&ones, &values, &zeros], input.groups(), false, &mut all[1]).unwrap();
        moments::merge([&ones, &values, &zeros], input.groups(), true, &mut all[2]).unwrap();
        for (found, exact) in all.iter().flat_map(|states| states.as_flattened().iter().zip(expected.as_flattened())) {
            assert!((found - exact).abs() <= 1e-8 * exact.max(1.0), "{found} for {exact} at {level}");
        }
        assert_eq!(&all, first.get_or_insert_with(|| all.clone()), "{level}");
    });
}

fn merged_sketches_are_the_sketch_of_all_their_hashes(rows: usize, rng: &mut Random) {
    let hashes = noise::<u64>(rows, rng);
    let sketch = |hashes: &[u64]| {
        let mut registers = [0; hyperloglog::REGISTERS];
        hashes.iter().for_each(|&hash| hyperloglog::add(&mut registers, hash));
        registers
    };
    let (all, later) = (sketch(&hashes), sketch(&hashes[rows / 3..]));
    at_every_level(|level| {
        let mut merged = sketch(&hashes[..rows / 2]);
        hyperloglog::merge(&mut merged, &later).unwrap();
        assert!(merged == all, "{level}");
    });
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_sketch_is_within_four_standard_errors() {
    let (mut rng, mut registers) = (<Random as rand::SeedableRng>::seed_from_u64(1), [0; hyperloglog::REGISTERS]);
    assert_eq!(hyperloglog::estimate(&registers), 0);
    for seen in 1..=200_000i64 {
        hyperloglog::add(&mut registers, rng.random());
        if [1_000, 30_000, 200_000].contains(&seen) {
            at_every_level(|level| assert!((hyperloglog::estimate(&registers) - seen).abs() < seen / 30, "{level}"));
        }
    }
    let impossible = hyperloglog::merge(&mut registers, &[52; hyperloglog::REGISTERS]);
    assert!(matches!(impossible, Err(Error::InvalidArgument { .. })));
}

#[test]
fn an_id_without_a_state_and_a_column_of_another_length_are_errors() {
    let groups = Groups::new(&[0, 1, 2, 0, 0], None).unwrap();
    at_every_level(|_| {
        for outcome in [grouped::count(groups, &mut [0; 2]), grouped::sum(&[0; 5], groups, &mut [0; 2], |_, _| ())] {
            assert!(matches!(outcome, Err(Error::IndexOutOfRange { index: 2, row: 2, .. })));
        }
        assert!(matches!(grouped::sum(&[0; 4], groups, &mut [0; 3], |_, _| ()), Err(Error::LengthMismatch { .. })));
    });
    assert!(Groups::new(&[0], Bitmap::new(&[1], 0, 2).ok()).is_err());
}
