//! Every property of the kernels' tests, on rows that the fuzzer picks. Each holds a kernel, at every level, to its
//! scalar twin or to arrow-rs.
#![no_main]

use farro_fuzz::Random;
use rand::Rng;
use rand::seq::IndexedRandom;

use self::tests::*;

#[path = "../../kernels/tests/kernels"]
#[allow(dead_code, unused_imports, reason = "only the properties are used")]
mod tests {
    pub mod aggregate;
    pub mod any_array;
    pub mod any_input;
    pub mod arithmetic;
    pub mod cast;
    pub mod combine;
    pub mod compare;
    pub mod filter;
    pub mod grouped;
    pub mod grouped_arrays;
    pub mod guard;
    pub mod hash;
    pub mod join;
    pub mod math;
    pub mod numbers;
    pub mod pack;
    pub mod pack_text;
    pub mod pack_values;
    pub mod parquet;
    pub mod partition;
    pub mod rows;
    pub mod size;
    pub mod sort;
    pub mod spark_aggregates;
    pub mod spark_values;
    pub mod support;
    pub mod table;
    pub mod take;
    pub mod text;
    pub mod time;
    pub mod window;
    pub mod zip;
}

type Property = fn(usize, &mut Random);

const FAMILIES: &[&[Property]] = &[
    aggregate::PROPERTIES,
    any_input::PROPERTIES,
    arithmetic::PROPERTIES,
    cast::PROPERTIES,
    combine::PROPERTIES,
    compare::PROPERTIES,
    filter::PROPERTIES,
    grouped::PROPERTIES,
    grouped_arrays::PROPERTIES,
    hash::PROPERTIES,
    join::PROPERTIES,
    math::PROPERTIES,
    pack::PROPERTIES,
    pack_text::PROPERTIES,
    pack_values::PROPERTIES,
    parquet::PROPERTIES,
    partition::PROPERTIES,
    size::PROPERTIES,
    sort::PROPERTIES,
    spark_aggregates::PROPERTIES,
    table::PROPERTIES,
    take::PROPERTIES,
    window::PROPERTIES,
    rows::PROPERTIES,
    text::PROPERTIES,
    time::PROPERTIES,
    zip::PROPERTIES,
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let rng = &mut Random::new(bytes);
    let property = FAMILIES.choose(rng).unwrap().choose(rng).unwrap();
    let most = *[70, 70, 140, 140, 300, 1100].choose(rng).unwrap();
    property(rng.random_range(0..=most), rng);
});
