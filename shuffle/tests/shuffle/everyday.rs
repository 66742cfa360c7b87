//! Seeded columns of the kinds that have encodings of their own, with the flaws that real ones have.

use std::sync::Arc;

use farro_shuffle::arrow::array::*;
use farro_shuffle::arrow::buffer::{NullBuffer, OffsetBuffer};
use farro_shuffle::arrow::schema::DataType;
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::generate::item;

/// The number of kinds that [`column`] has.
pub const KINDS: usize = 12;

pub fn uuid(rng: &mut Random) -> String {
    let digits = format!("{:032x}", rng.random::<u128>());
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-")
}

pub fn log_line(rng: &mut Random) -> String {
    let (level, page) = (["INFO", "WARNUNG für Sie", "ERROR"].choose(rng).unwrap(), rng.random::<u16>());
    format!(r#"{{"level":"{level}","url":"https://example.com/catalogue/{page}","trace":"{:x}"}}"#, rng.random::<u32>())
}

/// Floats in which nothing repeats.
pub fn noise(rng: &mut Random, len: usize) -> ArrayRef {
    Arc::new(Float32Array::from_iter_values((0..len).map(|_| f32::from_bits(rng.random()))))
}

/// A column in which a share of the values are null, and another share break the column's rule.
pub fn column(rng: &mut Random, kind: usize, len: usize, nulls: f64, flaws: f64) -> ArrayRef {
    let nulls = (nulls > 0.0).then(|| NullBuffer::from_iter((0..len).map(|_| !rng.random_bool(nulls))));
    let mut text = |value: fn(&mut Random) -> String| -> ArrayRef {
        let flawed = |rng: &mut Random| [String::new(), "é".repeat(18), "Zz".repeat(200)].choose(rng).unwrap().clone();
        Arc::new(StringArray::from_iter_values(
            (0..len).map(|_| if rng.random_bool(flaws) { flawed(rng) } else { value(rng) }),
        ))
    };
    let awkward = [f64::NAN, -f64::NAN, -0.0, f64::INFINITY, f64::MIN_POSITIVE, 1e300, 0.1 + 0.2, 2f64.powi(51)];
    let float =
        |rng: &mut Random, value: f64| if rng.random_bool(flaws) { *awkward.choose(rng).unwrap() } else { value };
    let cents = |rng: &mut Random, bits: u32| (rng.random::<i64>() >> (64 - bits)) as f64;
    let array: ArrayRef = match kind {
        0 => text(uuid),
        1 => text(log_line),
        2 => text(|rng| format!("0x{:010X}", rng.random::<u64>() >> 24)),
        3 | 4 => {
            let (bits, scale): (_, fn(f64) -> f64) =
                if kind == 3 { (20, |cents| cents / 100.0) } else { (37, |cents| cents * 0.001) };
            Arc::new(Float64Array::from_iter_values((0..len).map(|_| {
                let value = scale(cents(rng, bits));
                float(rng, value)
            })))
        }
        5 => Arc::new(Float32Array::from_iter_values((0..len).map(|_| {
            let value = cents(rng, 12) / 10.0;
            float(rng, value) as f32
        }))),
        6 => Arc::new(Decimal128Array::from_iter_values(
            (0..len).map(|_| cents(rng, 30) as i128 * 10i128.pow(16) + i128::from(rng.random_bool(flaws))),
        )),
        7 => Arc::new(Int64Array::from_iter_values(
            (0..len).map(|_| cents(rng, 9) as i64 * 1000 + i64::from(rng.random_bool(flaws))),
        )),
        8 => Arc::new(TimestampNanosecondArray::from_iter_values(
            (0..len as i64)
                .map(|row| if rng.random_bool(flaws) { i64::MIN } else { (row << 24) + cents(rng, 26) as i64 }),
        )),
        9 => Arc::new(FixedSizeListArray::new(item(DataType::Float32), 40, noise(rng, 40 * len), None)),
        10 => {
            let offsets =
                OffsetBuffer::<i32>::from_lengths((0..len).map(|_| if rng.random_bool(flaws) { 0 } else { 50 }));
            Arc::new(ListArray::new(item(DataType::Float32), offsets.clone(), noise(rng, offsets[len] as usize), None))
        }
        _ => Arc::new(BinaryArray::from_iter_values((0..len).map(|_| {
            let len = if rng.random_bool(flaws) { 3 } else { 150 };
            Vec::from_iter((0..len).map(|_| rng.random::<u8>()))
        }))),
    };
    make_array(array.to_data().into_builder().nulls(nulls).build().unwrap())
}
