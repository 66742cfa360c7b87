//! Spark's mathematics. The plugin's suites hold the scalar forms to Spark's answers.

use farro_kernels::map;
use farro_kernels::slice::round::Rounding;
use farro_kernels::spark::Mode;
use farro_kernels::spark::float::{self, Digits};
use farro_kernels::spark::math;
use farro_kernels::text::TextWriter;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::numbers::{MODES, SIGNED, any_decimal_type, assert_twin, numbers};
use crate::support::{at_every_level, properties};

properties! {
    rounding_equals_its_twin = 60,
}

fn rounding_equals_its_twin(rows: usize, rng: &mut Random) {
    use Rounding::*;
    for data_type in SIGNED.into_iter().chain([any_decimal_type(rng)]) {
        let (values, mode): (_, Mode) = (numbers(&data_type, rows, rng), *MODES.choose(rng).unwrap());
        let rule = *[TieAwayFromZero, TieToEven, Ceiling].choose(rng).unwrap();
        let places = if rng.random() { rng.random_range(0..4) } else { rng.random_range(-45..45) };
        let digits = *[Digits::Java17, Digits::Shortest].choose(rng).unwrap();
        assert_twin(|| math::round(&values, places, rule, mode, digits), (&data_type, places, rule, mode));
    }
}

/// Both signs of every size from a thousandth to a thousand.
fn inputs() -> Vec<f64> {
    let bits = |at: u64| at.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 12 | (1013 + at % 20) << 52 | (at / 20) << 63;
    (0..4000).map(bits).map(f64::from_bits).collect()
}

/// What Java's `Arrays.hashCode` gives.
fn java_hash(values: &[f64]) -> i32 {
    let bits = values.iter().map(|value| if value.is_nan() { f64::NAN } else { *value }.to_bits());
    bits.fold(1_i32, |hash, bits| hash.wrapping_mul(31).wrapping_add((bits ^ bits >> 32) as i32))
}

/// Among other things, this shows when a new version of `libm` leaves fdlibm's algorithms.
#[test]
#[cfg_attr(miri, ignore = "it has no unsafe code of its own")]
fn real_functions_have_the_bits_of_strict_math() {
    let inputs = inputs();
    at_every_level(|level| {
        let results = [
            map::unary(&inputs, math::exp),
            map::unary(&inputs, math::ln),
            map::unary(&inputs, math::log10),
            map::unary(&inputs, math::expm1),
            map::unary(&inputs, math::asin),
            map::unary(&inputs, math::acos),
            map::unary(&inputs, math::atan),
            map::unary(&inputs, |x| math::pow(x.abs(), x)),
        ];
        assert_eq!(
            results.map(|values| java_hash(&values)),
            [-551916638, 759904799, -2027606487, -933289993, -360950664, 69915273, -2081118109, 749635878],
            "at {level}"
        );
    });
}

#[test]
fn a_double_is_printed_as_each_java_prints_it() {
    let cases = [
        (-0.0, "-0.0", "-0.0"),
        (0.001, "0.001", "0.001"),
        (9.5e-4, "9.5E-4", "9.5E-4"),
        (9999999.0, "9999999.0", "9999999.0"),
        (1e7, "1.0E7", "1.0E7"),
        (2e23, "1.9999999999999998E23", "2.0E23"),
        (2.82879384806159e17, "2.82879384806159008E17", "2.82879384806159E17"),
        (5e-324, "4.9E-324", "4.9E-324"),
        (1e-323, "1.0E-323", "9.9E-324"),
        (5.684341886080802e-14, "5.6843418860808015E-14", "5.684341886080802E-14"),
    ];
    for (value, old, new) in cases {
        let printed = [Digits::Java17, Digits::Shortest].map(|digits| {
            let mut out = TextWriter::default();
            float::print_double(value, digits, &mut out);
            String::from_utf8(out.into_bytes()).unwrap()
        });
        assert_eq!(printed, [old, new]);
    }
}
