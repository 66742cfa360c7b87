//! Lets the fuzzer steer the generators that the property tests use.

#[path = "../../shuffle/tests/shuffle/everyday.rs"]
pub mod everyday;
#[path = "../../shuffle/tests/shuffle/generate.rs"]
pub mod generate;
#[path = "../../shuffle/tests/shuffle/harness.rs"]
pub mod harness;

use farro_shuffle::arrow::schema::DataType;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;
use rand::{Rng, RngCore, SeedableRng};

use self::generate::{all_types, item, map, record};

/// A type of the shuffle's tests, inside up to `depth` more containers.
pub fn any_type(rng: &mut Random, depth: u32) -> DataType {
    match if depth == 0 { 0 } else { rng.random_range(0..12) } {
        11 => DataType::List(item(any_type(rng, depth - 1))),
        10 => DataType::FixedSizeList(item(any_type(rng, depth - 1)), 2),
        9 => record(&[any_type(rng, depth - 1), any_type(rng, depth - 1)]),
        8 => map(DataType::Int32, any_type(rng, depth - 1)),
        7 => DataType::Utf8,
        _ => all_types().choose(rng).unwrap().clone(),
    }
}

/// Random numbers that are the fuzzer's bytes for as long as those last, so that a small mutation makes a small change
/// to what is generated.
pub struct Random {
    given: std::vec::IntoIter<u8>,
    rest: SmallRng,
}

impl Random {
    pub fn new(given: &[u8]) -> Self {
        let seed = given.first_chunk().map_or(0, |first| u64::from_le_bytes(*first));
        Self { given: Vec::from(given).into_iter(), rest: SmallRng::seed_from_u64(seed) }
    }
}

impl RngCore for Random {
    fn next_u32(&mut self) -> u32 {
        rand::rand_core::impls::next_u32_via_fill(self)
    }

    fn next_u64(&mut self) -> u64 {
        rand::rand_core::impls::next_u64_via_fill(self)
    }

    fn fill_bytes(&mut self, out: &mut [u8]) {
        let (given, rest) = out.split_at_mut(self.given.len().min(out.len()));
        given.iter_mut().zip(&mut self.given).for_each(|(out, byte)| *out = byte);
        self.rest.fill_bytes(rest);
    }
}

impl SeedableRng for Random {
    type Seed = [u8; 8];

    fn from_seed(seed: [u8; 8]) -> Self {
        Self::new(&seed)
    }
}
