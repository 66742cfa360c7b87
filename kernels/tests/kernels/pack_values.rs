//! The encodings of wide numbers against their definitions, at every level.

use farro_kernels::slice::pack::*;
use rand::Rng;
use rand::seq::{IndexedRandom, IteratorRandom};

use crate::Random;
use crate::guard::Guarded;
use crate::support::{at_every_level, properties};

properties! {
    parsed_decimals_become_their_integers_and_other_floats_exceptions = 200,
    multiples_divide_exactly_or_not_at_all = 200,
    wide_steps_add_up_to_their_values = 50,
}

/// `known` has the integer of each value that must not be an exception.
fn check_floats<F: Float>(values: &[F], known: &[Option<i64>], scale: FloatScale) {
    let (len, mut results) = (values.len(), Vec::new());
    at_every_level(|_| {
        let (mut integers, mut bitmap, mut back) =
            (Guarded::output(len), vec![u64::MAX; len.div_ceil(64)], Guarded::<F>::output(len));
        let count = floats_to_integers(&Guarded::new(values), scale, 77, &mut integers, &mut bitmap).unwrap();
        assert_eq!(count, bitmap.iter().map(|bits| bits.count_ones() as usize).sum());
        integers_to_floats(&integers, len, scale, &mut back).unwrap();
        for row in 0..len {
            if bitmap[row / 64] >> (row % 64) & 1 == 1 {
                assert_eq!((integers[row], known[row]), (77, None));
            } else {
                assert_eq!(bytemuck::bytes_of(&back[row]), bytemuck::bytes_of(&values[row]));
                assert!(known[row].is_none_or(|known| known == integers[row]));
            }
        }
        results.push((integers.to_vec(), bitmap));
    });
    assert!(results.iter().all(|result| *result == results[0]));
}

fn parsed_decimals_become_their_integers_and_other_floats_exceptions(rows: usize, rng: &mut Random) {
    let scale = FloatScale::all().choose(rng).unwrap();
    let awkward =
        [f64::NAN, -0.0, 0.0, f64::INFINITY, f64::MAX, 5e-324, 2f64.powi(51), -2f64.powi(51), 2f64.powi(52) + 1.0];
    let mut column = |bits: u32| -> (Vec<f64>, Vec<_>) {
        let value =
            |_| match (rng.random_range(0..8), rng.random::<i64>() >> rng.random_range(64 - bits..64), scale.byte()) {
                (0, ..) => (*awkward.choose(rng).unwrap(), None),
                (1, ..) => (f64::from_bits(rng.random()), None),
                (_, integer, exponent @ ..32) => (format!("{integer}e-{exponent}").parse().unwrap(), Some(integer)),
                (_, integer, byte) => {
                    (integer as f64 * (1.0 / format!("1e{}", byte - 32).parse::<f64>().unwrap()), Some(integer))
                }
            };
        (0..rows).map(value).unzip()
    };
    let ((doubles, known), (floats, few), len) = (column(48), column(20), rows);
    check_floats(&doubles, &known, scale);
    check_floats(&Vec::from_iter(floats.iter().map(|&value| value as f32)), &few, scale);

    // Of any integer, the low 52 bits count.
    let integers = Vec::from_iter((0..len).map(|_| rng.random::<i64>()));
    at_every_level(|_| {
        let mut out = vec![0.0; len];
        integers_to_floats(&integers, len, FloatScale::from_byte(0).unwrap(), &mut out).unwrap();
        assert_eq!(out, Vec::from_iter(integers.iter().map(|integer| (integer << 12 >> 12) as f64)));
    });
}

fn check_multiples<T: Integer + PartialEq + std::fmt::Debug>(values: &[T], zeros: u32) {
    let power = 10i128.pow(zeros);
    let quotient = |&value: &T| i64::try_from(value.into() / power).ok().filter(|_| value.into() % power == 0);
    let expected: Option<Vec<_>> = values.iter().map(quotient).collect();
    at_every_level(|_| {
        let (mut quotients, mut back) = (vec![0; values.len()], vec![T::zeroed(); values.len()]);
        assert_eq!(strip_zeros(values, zeros, &mut quotients).unwrap().then_some(&quotients), expected.as_ref());
        append_zeros(&quotients, zeros, &mut back).unwrap();
        assert!(expected.is_none() || back == values);
    });
}

fn multiples_divide_exactly_or_not_at_all(rows: usize, rng: &mut Random) {
    let (zeros, bits) = (rng.random_range(0..=MAX_ZEROS), rng.random_range(1..=65));
    let mut values = Vec::from_iter((0..=rows).map(|_| (rng.random::<i128>() >> (128 - bits)) * 10i128.pow(zeros)));
    let place = rng.random_range(0..values.len());
    values[place] += *[0, 0, 1, 1 << zeros, 5i128.pow(zeros), 1 << 100].choose(rng).unwrap();
    check_multiples(&values, zeros);
    check_multiples(&Vec::from_iter(values.iter().map(|&value| value as i64)), zeros);
    assert!(strip_zeros(&values, MAX_ZEROS + 1, &mut vec![0; values.len()]).is_err());
}

fn wide_steps_add_up_to_their_values(rows: usize, rng: &mut Random) {
    let (start, least, len) = (rng.random::<i64>(), rng.random::<i64>() >> rng.random_range(1..64), 2 + rows % 200);
    let codes = Vec::from_iter((0..len).map(|_| rng.random::<u32>()));
    let steps = Vec::from_iter(codes.iter().map(|&code| least + i64::from(code)));
    let values =
        Vec::from_iter((1..=len).map(|end| steps[..end].iter().fold(start, |sum, &step| sum.wrapping_add(step))));
    at_every_level(|_| {
        let (mut sums, mut low) = (vec![0; len], vec![0; len - 1]);
        wide_prefix_sum(&codes, least, start, &mut sums).unwrap();
        assert_eq!(sums, values);
        let extent = (*steps[1..].iter().min().unwrap(), *steps[1..].iter().max().unwrap());
        assert_eq!(wide_differences(&values, &mut low).unwrap(), extent);
        assert_eq!(low, Vec::from_iter(steps[1..].iter().map(|&step| step as u32)));
    });
}
