//! Columns of the shapes that engines sort by.

use std::sync::Arc;

use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::NullBuffer;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

/// Makes a column of so many rows.
pub type Column = fn(usize, &mut StdRng) -> ArrayRef;

const EPOCH_MICROS: i64 = 1_700_000_000_000_000;
const YEAR_MICROS: i64 = 365 * 86_400_000_000;

fn each<T>(rows: usize, rng: &mut StdRng, mut value: impl FnMut(&mut StdRng) -> T) -> Vec<T> {
    (0..rows).map(|_| value(rng)).collect()
}

pub fn int32(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(Int32Array::from(each(rows, rng, |rng| rng.random::<i32>())))
}

pub fn int64(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(Int64Array::from(each(rows, rng, |rng| rng.random::<i64>())))
}

/// Sixteen values that are far apart, so that no range narrows them.
pub fn few_int64(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let values = each(16, rng, |rng| rng.random::<i64>());
    Arc::new(Int64Array::from(each(rows, rng, |rng| *values.choose(rng).unwrap())))
}

pub fn booleans(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(BooleanArray::from(each(rows, rng, |rng| rng.random::<bool>())))
}

pub fn float64(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(Float64Array::from(each(rows, rng, |rng| rng.random_range(-1e6..1e6))))
}

/// Whole cents, most of them small, so that many repeat.
pub fn prices(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(Float64Array::from(each(rows, rng, |rng| rng.random_range(4.0..14.0f64).exp().round() / 100.0)))
}

pub fn dates(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(Date32Array::from(each(rows, rng, |rng| rng.random_range(8035..10561))))
}

fn times(rows: usize, rng: &mut StdRng) -> Vec<i64> {
    each(rows, rng, |rng| EPOCH_MICROS + rng.random_range(0..YEAR_MICROS))
}

pub fn timestamps(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(TimestampMicrosecondArray::from(times(rows, rng)))
}

pub fn sorted_timestamps(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let mut times = times(rows, rng);
    times.sort_unstable();
    Arc::new(TimestampMicrosecondArray::from(times))
}

/// Events in order, of which one in fifty comes late.
pub fn nearly_sorted(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let mut delay = || if rng.random_ratio(1, 50) { rng.random_range(0..500_000) } else { 0 };
    Arc::new(TimestampMicrosecondArray::from_iter_values(
        (0..rows as i64).map(|row| EPOCH_MICROS + row * 997 - delay()),
    ))
}

pub fn nullable_int64(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let validity = NullBuffer::from(each(rows, rng, |rng| rng.random_bool(0.7)));
    Arc::new(Int64Array::new(each(rows, rng, |rng| rng.random_range(0..1 << 40)).into(), Some(validity)))
}

fn decimals(values: Vec<i128>, precision: u8) -> ArrayRef {
    Arc::new(Decimal128Array::from(values).with_precision_and_scale(precision, 2).unwrap())
}

pub fn money(rows: usize, rng: &mut StdRng) -> ArrayRef {
    decimals(each(rows, rng, |rng| rng.random_range(-100_000..10_000_000)), 15)
}

pub fn wide_decimals(rows: usize, rng: &mut StdRng) -> ArrayRef {
    decimals(each(rows, rng, |rng| rng.random_range(-(10i128.pow(30))..10i128.pow(30))), 38)
}

fn word(rng: &mut StdRng) -> String {
    (0..rng.random_range(3..=12)).map(|_| rng.random_range('a'..='z')).collect()
}

/// One of `values`, the first far more often than the last.
fn skewed<'a>(values: &'a [String], rng: &mut StdRng) -> &'a str {
    &values[(rng.random::<f64>().powi(3) * values.len() as f64) as usize]
}

pub fn words(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(StringArray::from(each(rows, rng, word)))
}

pub fn sorted_words(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let mut words = each(rows, rng, word);
    words.sort_unstable();
    Arc::new(StringArray::from(words))
}

pub fn urls(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let (hosts, folders) = (each(20, rng, word), each(200, rng, word));
    Arc::new(StringArray::from(each(rows, rng, |rng| {
        let (host, folder, id) = (skewed(&hosts, rng), skewed(&folders, rng), rng.random_range(0..10_000_000));
        format!("https://www.{host}.example.com/catalog/products/{folder}/item?id={id}")
    })))
}

/// Phrases from a small vocabulary, as TPC-H's comments are.
pub fn comments(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let vocabulary = each(300, rng, word);
    let phrase = |rng: &mut StdRng| each(rng.random_range(2..6), rng, |rng| skewed(&vocabulary, rng)).join(" ");
    Arc::new(StringViewArray::from(each(rows, rng, phrase)))
}

pub fn ship_modes(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let modes = ["REG AIR", "AIR", "RAIL", "SHIP", "TRUCK", "MAIL", "FOB"];
    Arc::new(StringViewArray::from(each(rows, rng, |rng| *modes.choose(rng).unwrap())))
}

pub fn word_views(rows: usize, rng: &mut StdRng) -> ArrayRef {
    Arc::new(StringViewArray::from(each(rows, rng, word)))
}

pub fn url_views(rows: usize, rng: &mut StdRng) -> ArrayRef {
    cast(&urls(rows, rng), &DataType::Utf8View).unwrap()
}

pub fn dictionary(rows: usize, rng: &mut StdRng) -> ArrayRef {
    let codes = Int32Array::from(each(rows, rng, |rng| rng.random_range(0..200)));
    Arc::new(DictionaryArray::new(codes, words(200, rng)))
}
