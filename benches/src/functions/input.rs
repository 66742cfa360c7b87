//! The columns that the functions are called on.

use std::sync::Arc;

use farro_kernels::arrow::array::*;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::kernels::ROWS;

/// Enough that a branch predictor cannot learn the lengths and the nulls.
const BATCHES: usize = 8;

/// A kind of column.
#[derive(Clone, Copy)]
pub struct Input {
    pub name: &'static str,
    column: fn(&mut StdRng) -> ArrayRef,
}

impl Input {
    /// Batches with two such columns, `x` and `y`.
    pub fn batches(self) -> Vec<RecordBatch> {
        let mut rng = StdRng::seed_from_u64(1);
        let batch = |_| RecordBatch::try_from_iter(["x", "y"].map(|name| (name, (self.column)(&mut rng)))).unwrap();
        (0..BATCHES).map(batch).collect()
    }
}

const DAYS: std::ops::Range<i32> = 20 * 365..60 * 365;
const MICROS_IN_A_DAY: i64 = 86_400_000_000;

pub const SHORT: Input =
    Input { name: "short strings", column: |rng| Arc::new(values::<StringViewArray, _>(0.0, rng, name)) };
pub const LONG: Input =
    Input { name: "long strings", column: |rng| Arc::new(values::<StringViewArray, _>(0.1, rng, url)) };
pub const NON_ASCII: Input =
    Input { name: "non-ASCII strings", column: |rng| Arc::new(values::<StringViewArray, _>(0.1, rng, title)) };
pub const I64: Input = Input {
    name: "i64",
    column: |rng| Arc::new(values::<Int64Array, _>(0.0, rng, |rng| rng.random_range(1..1_000_000i64))),
};
pub const F64: Input = Input {
    name: "f64",
    column: |rng| Arc::new(values::<Float64Array, _>(0.1, rng, |rng| f64::from(cents(rng)) / 100.0)),
};
pub const DECIMAL: Input = Input {
    name: "decimal",
    column: |rng| {
        let prices: Decimal128Array = values(0.1, rng, |rng| i128::from(cents(rng)));
        Arc::new(prices.with_precision_and_scale(15, 2).unwrap())
    },
};
pub const DATE: Input =
    Input { name: "date", column: |rng| Arc::new(values::<Date32Array, _>(0.0, rng, |rng| rng.random_range(DAYS))) };
pub const TIMESTAMP: Input = Input {
    name: "timestamp",
    column: |rng| {
        let micros = i64::from(DAYS.start) * MICROS_IN_A_DAY..i64::from(DAYS.end) * MICROS_IN_A_DAY;
        Arc::new(values::<TimestampMicrosecondArray, _>(0.1, rng, |rng| rng.random_range(micros.clone())))
    },
};

fn values<A: FromIterator<Option<T>>, T>(nulls: f64, rng: &mut StdRng, value: impl Fn(&mut StdRng) -> T) -> A {
    (0..ROWS).map(|_| (!rng.random_bool(nulls)).then(|| value(rng))).collect()
}

/// Up to 500, whose `exp` is finite.
fn cents(rng: &mut StdRng) -> i32 {
    rng.random_range(1..50_000)
}

fn word(words: &'static str, rng: &mut StdRng) -> &'static str {
    Vec::from_iter(words.split(' ')).choose(rng).unwrap()
}

/// A tenth are empty, and a tenth have spaces around them.
fn name(rng: &mut StdRng) -> String {
    let name = word("Ada Alan Barbara Claude Donald Edsger Frances Grace John Ken Leslie Margaret Niklaus Radia", rng);
    match rng.random_range(0..10) {
        0 => String::new(),
        1 => format!(" {name}  "),
        2..6 => name.to_owned(),
        _ => format!("{name}#{}", rng.random_range(0..1000)),
    }
}

fn url(rng: &mut StdRng) -> String {
    let host = word("example.com www.example.org shop.example.net www.market.example news.example.com", rng);
    let mut url = format!("{}://{host}", word("https https https http", rng));
    for _ in 0..rng.random_range(1..7) {
        url.extend(["/", word("search Products cart archive 2024 images en-US article help account reviews", rng)]);
    }
    url + &if rng.random() { format!("?id={}", rng.random::<u32>()) } else { String::new() }
}

/// Each is in one script.
fn title(rng: &mut StdRng) -> String {
    let words = [
        "Straße größer Marché été España año São café über naïve part de la",
        "Москва новости погода купить поиск Россия цена фото и на",
        "Αθήνα καιρός νέα αγορά τιμή και το",
        "北京 新闻 天气 搜索 价格 图片 的",
    ];
    let words = words.choose(rng).unwrap();
    Vec::from_iter((0..rng.random_range(1..=8)).map(|_| word(words, rng))).join(" ")
}
