//! Key columns, made from the numbers of their keys.

use std::fmt::{self, Write};
use std::sync::Arc;

use farro_kernels::arrow::array::builder::{StringBuilder, StringViewBuilder};
use farro_kernels::arrow::array::{ArrayRef, Int32Array, Int64Array};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use crate::kernels::ROWS;

/// A key's number, or a null.
pub type Number = Option<u32>;

#[derive(Clone, Copy, PartialEq)]
pub enum Key {
    Dense64,
    Dense32,
    Random64,
    Random32,
    TwoIntegers,
    IntegerAndString,
    TwoViews,
    /// Three of short views, and three of integers.
    SixColumns,
    /// Up to 10 bytes.
    ShortViews,
    /// From 22 to about 90 bytes, with one prefix.
    LongViews,
    /// Half of each.
    MixedViews,
    ShortStrings,
    LongStrings,
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Dense64 => "dense i64",
            Self::Dense32 => "dense i32",
            Self::Random64 => "random i64",
            Self::Random32 => "random i32",
            Self::TwoIntegers => "i64 and i32",
            Self::IntegerAndString => "i64 and view",
            Self::TwoViews => "two views",
            Self::SixColumns => "six columns",
            Self::ShortViews => "short views",
            Self::LongViews => "long views",
            Self::MixedViews => "mixed views",
            Self::ShortStrings => "short strings",
            Self::LongStrings => "long strings",
        })
    }
}

impl Key {
    pub const ALL: [Self; 13] = [
        Self::Dense64,
        Self::Dense32,
        Self::Random64,
        Self::Random32,
        Self::TwoIntegers,
        Self::IntegerAndString,
        Self::TwoViews,
        Self::SixColumns,
        Self::ShortViews,
        Self::LongViews,
        Self::MixedViews,
        Self::ShortStrings,
        Self::LongStrings,
    ];

    /// Distinct numbers give distinct keys. Among many keys of several columns, no column is distinct alone.
    pub fn columns(self, numbers: &[Number]) -> Vec<ArrayRef> {
        let longs = |key: fn(u32) -> i64| Arc::new(Int64Array::from_iter(numbers.iter().map(|n| n.map(key)))) as _;
        let ints = |key: fn(u32) -> i32| Arc::new(Int32Array::from_iter(numbers.iter().map(|n| n.map(key)))) as _;
        match self {
            Self::Dense64 => vec![longs(|n| 1000 + i64::from(n))],
            Self::Dense32 => vec![ints(|n| 1000 + n as i32)],
            Self::Random64 => vec![longs(scatter64)],
            Self::Random32 => vec![ints(scatter32)],
            Self::TwoIntegers => vec![longs(|n| scatter64(n / 8)), ints(|n| scatter32(n % 1000))],
            Self::IntegerAndString => {
                vec![longs(|n| scatter64(n / 8)), views(numbers, |n, out| mixed(n % 100_000, out))]
            }
            Self::TwoViews => {
                vec![views(numbers, |n, out| short(n % 1000, out)), views(numbers, |n, out| short(n / 1000, out))]
            }
            Self::SixColumns => vec![
                views(numbers, |n, out| short(n % 100, out)),
                views(numbers, |n, out| short(n % 101, out)),
                views(numbers, |n, out| short(n % 99_991, out)),
                ints(|n| n as i32 % 103),
                ints(|n| n as i32 % 107),
                ints(|n| n as i32 % 99_989),
            ],
            Self::ShortViews => vec![views(numbers, short)],
            Self::LongViews => vec![views(numbers, long)],
            Self::MixedViews => vec![views(numbers, mixed)],
            Self::ShortStrings => vec![strings(numbers, short)],
            Self::LongStrings => vec![strings(numbers, long)],
        }
    }

    pub fn batches(self, numbers: &[Number]) -> Vec<Vec<ArrayRef>> {
        numbers.chunks(ROWS).map(|numbers| self.columns(numbers)).collect()
    }
}

/// SplitMix64's permutation.
pub fn scatter64(number: u32) -> i64 {
    let step = |bits: u64, shift: u32, factor: u64| (bits ^ bits >> shift).wrapping_mul(factor);
    step(step(step(u64::from(number) + 1, 30, 0xBF58_476D_1CE4_E5B9), 27, 0x94D0_49BB_1331_11EB), 31, 1) as i64
}

/// Murmur3's.
fn scatter32(number: u32) -> i32 {
    let step = |bits: u32, shift: u32, factor: u32| (bits ^ bits >> shift).wrapping_mul(factor);
    step(step(step(number, 16, 0x85EB_CA6B), 13, 0xC2B2_AE35), 16, 1) as i32
}

fn short(number: u32, out: &mut String) {
    write!(out, "id{number}").unwrap();
}

fn long(number: u32, out: &mut String) {
    const PATH: &str = "catalogue/kitchen/grains/ancient/emmer-einkorn-and-spelt/wholemeal";
    write!(out, "https://example.org/{}/{number}", &PATH[..scatter32(number) as u32 as usize % 64]).unwrap();
}

fn mixed(number: u32, out: &mut String) {
    if scatter64(number) < 0 { short(number, out) } else { long(number, out) }
}

fn each_text(numbers: &[Number], text: fn(u32, &mut String), mut append: impl FnMut(Option<&str>)) {
    let mut own = String::new();
    for number in numbers {
        own.clear();
        append(number.map(|number| text(number, &mut own)).map(|()| &own[..]));
    }
}

fn views(numbers: &[Number], text: fn(u32, &mut String)) -> ArrayRef {
    let mut builder = StringViewBuilder::with_capacity(numbers.len());
    each_text(numbers, text, |text| builder.append_option(text));
    Arc::new(builder.finish())
}

fn strings(numbers: &[Number], text: fn(u32, &mut String)) -> ArrayRef {
    let mut builder = StringBuilder::new();
    each_text(numbers, text, |text| builder.append_option(text));
    Arc::new(builder.finish())
}

/// How rows draw their keys.
#[derive(Clone, Copy, PartialEq)]
pub enum Draw {
    Uniform,
    /// A tenth are null.
    Nulls,
    /// Zipf's law.
    Skewed,
    /// In ascending order.
    Sorted,
}

impl Draw {
    pub fn suffix(self) -> &'static str {
        match self {
            Self::Uniform => "",
            Self::Nulls => ", nulls",
            Self::Skewed => ", skewed",
            Self::Sorted => ", sorted",
        }
    }

    pub fn numbers(self, keys: usize, rows: usize) -> Vec<Number> {
        let mut rng = SmallRng::seed_from_u64(keys as u64);
        let number = |row: usize| match self {
            Self::Nulls if rng.random_ratio(1, 10) => None,
            Self::Uniform | Self::Nulls => Some(rng.random_range(0..keys as u32)),
            Self::Skewed => Some((keys as f64).powf(rng.random()) as u32 - 1),
            Self::Sorted => Some((row * keys / rows) as u32),
        };
        (0..rows).map(number).collect()
    }
}

/// A count in a case's name.
pub fn count(count: usize) -> String {
    match count {
        1_000_000.. => format!("{}M", count / 1_000_000),
        1000.. => format!("{}k", count / 1000),
        _ => count.to_string(),
    }
}
