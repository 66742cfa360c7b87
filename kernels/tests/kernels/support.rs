//! Levels, seeds and the awkward shapes that every kernel must handle.

use std::io::Write;
use std::sync::Once;

use farro_kernels::Level;
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer};
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::ArrowError;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use rand::{Rng, SeedableRng};

use crate::Random;
use crate::guard::guarded_buffer;

/// Whether the tests run on the newest arrow-rs. Earlier ones lack some types, and are no oracle for a few others.
pub const NEWEST_ARROW: bool = cfg!(not(any(feature = "arrow-58", feature = "arrow-59")));

/// Panics unless the array is valid.
pub fn validate(data: &ArrayData) {
    // Earlier versions take the offset of a boolean array's values for that of its validity too.
    let is_misjudged =
        |error: &ArrowError| !NEWEST_ARROW && error.to_string().contains("null_bit_buffer size too small");
    data.validate_full().or_else(|error| if is_misjudged(&error) { Ok(()) } else { Err(error) }).unwrap();
}

/// Runs `check` with each level forced in turn.
pub fn at_every_level(mut check: impl FnMut(Level)) {
    static ANNOUNCE: Once = Once::new();
    // Straight to the stream, which the test harness does not capture.
    #[expect(clippy::explicit_write, reason = "the test harness hides what `eprintln!` prints")]
    ANNOUNCE.call_once(|| writeln!(std::io::stderr(), "SIMD levels under test: {:?}", Level::available()).unwrap());
    for level in Level::available() {
        level.run(|| check(level)).unwrap();
    }
}

/// Makes a test of each named property, with its number of cases, and lists them all for the fuzzer.
macro_rules! properties {
    ($($name:ident = $cases:literal,)*) => {
        #[allow(dead_code, reason = "only the fuzzer reads it")]
        pub const PROPERTIES: &[fn(usize, &mut crate::Random)] = &[$($name),*];

        mod property {$(
            #[test]
            fn $name() {
                crate::support::property($cases, super::$name);
            }
        )*}
    };
}
pub(crate) use properties;

/// Checks a property on `cases` row counts, most of them near a vector or block boundary, each with its own source
/// of random data. A failure shrinks to the fewest rows. `FARRO_TEST_ROUNDS` multiplies the cases and reseeds them.
pub fn property(cases: u32, check: impl Fn(usize, &mut Random)) {
    if cfg!(miri) {
        // It is thousands of times slower. This is a whole block of rows and a tail.
        return check(70, &mut Random::seed_from_u64(cases.into()));
    }
    let rounds = std::env::var("FARRO_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let rng_seed = RngSeed::Fixed(rounds.into());
    let config = Config { cases: cases * rounds, rng_seed, failure_persistence: None, ..Config::default() };
    let near_boundary = (1..20usize, 0..3usize).prop_map(|(vectors, past)| 16 * vectors + past - 1);
    let rows = prop_oneof![3 => 0..70usize, 4 => near_boundary, 2 => 70..700usize, 1 => 700..2500usize];
    let outcome = TestRunner::new(config).run(&(rows, any::<u64>().no_shrink()), |(rows, seed)| {
        check(rows, &mut Random::seed_from_u64(seed));
        Ok(())
    });
    outcome.unwrap();
}

/// Random bits, `density` of them set, at a random offset among garbage and ending at a guard page.
pub fn bits(rows: usize, density: f64, rng: &mut Random) -> BooleanBuffer {
    let offset = rng.random_range(0..70);
    let inside = offset..offset + rows;
    // Earlier versions want a validity to reach as far as its booleans do.
    let padded = (offset + rows).next_multiple_of(8) + if NEWEST_ARROW { 0 } else { 80 };
    let all =
        BooleanBuffer::collect_bool(padded, |bit| rng.random_bool(if inside.contains(&bit) { density } else { 0.5 }));
    BooleanBuffer::new(guarded_buffer(&all.values()[..padded / 8]), offset, rows)
}

/// No bitmap, or one with no, few, many or only nulls.
pub fn nulls(rows: usize, rng: &mut Random) -> Option<NullBuffer> {
    let valid = [1.0, 0.9, 0.9, 0.5, 0.05, 0.0].get(rng.random_range(0..9));
    valid.map(|&valid| NullBuffer::new(bits(rows, valid, rng)))
}
