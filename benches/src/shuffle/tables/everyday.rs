//! Tables of what jobs other than TPC-H shuffle.

use std::f64::consts::TAU;
use std::sync::Arc;

use farro_kernels::arrow::array::types::Decimal128Type;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::schema::{DataType, Field};
use rand::Rng;
use rand::rngs::StdRng;

use super::{BATCH_ROWS, generate, keys, sparse, values, vocabulary, zipf};

/// Events with an id of their own, which is the key, the id of one of 200,000 users, and a time.
pub fn uuids(count: usize) -> Vec<RecordBatch> {
    let mut clock = Clock::default();
    generate(count, |rng| {
        let events = StringArray::from(values(|| uuid(rng.random())));
        let user =
            |rng: &mut StdRng| rng.random_range(1..200_000u128).wrapping_mul(0x2360_ED05_1FC6_5DA4_4385_DF64_9FCC_F645);
        vec![Arc::new(events), Arc::new(StringArray::from(values(|| uuid(user(rng))))), clock.instants(rng)]
    })
}

/// A key, a URL of about 65 bytes, and for two rows in three another as its referrer.
pub fn urls(count: usize) -> Vec<RecordBatch> {
    let words = vocabulary();
    let url = |rng: &mut StdRng| {
        let host = zipf(rng, &words[1000..3000]);
        let domain = ["com", "com", "org", "co.uk", "de"][host.len() % 5];
        let path = Vec::from_iter((0..rng.random_range(1..5)).map(|_| zipf(rng, &words).as_str())).join("/");
        let query = match rng.random_range(0..4) {
            0 => ".html".into(),
            1 => format!("?id={}", rng.random_range(0..10_000_000)),
            2 => format!("?q={}+{}&page={}", zipf(rng, &words), zipf(rng, &words), rng.random_range(1..20)),
            _ => format!(
                "?utm_source={}&utm_medium=email&session={:012x}",
                zipf(rng, &words[..30]),
                rng.random::<u64>() >> 16
            ),
        };
        format!("https://www.{host}.{domain}/{path}{query}")
    };
    generate(count, |rng| {
        vec![
            keys(rng),
            Arc::new(StringArray::from(values(|| url(rng)))),
            Arc::new(StringArray::from(sparse(rng, 0.67, url))),
        ]
    })
}

/// A key and a JSON log line of about 240 bytes.
pub fn logs(count: usize) -> Vec<RecordBatch> {
    const SERVICES: [&str; 7] = ["gateway", "checkout", "search", "accounts", "inventory", "payments", "mailer"];
    const MESSAGES: [&str; 7] = [
        "request completed",
        "cache miss, loading from the database",
        "user signed in",
        "upstream responded slowly",
        "retrying after a connection reset",
        "rate limit exceeded for this client",
        "order submitted",
    ];
    let (words, mut millis) = (vocabulary(), 0u64);
    let mut line = |rng: &mut StdRng| {
        millis += rng.random_range(0..40);
        let (hour, minute, second) = (millis / 3_600_000, millis / 60_000 % 60, millis / 1000 % 60);
        format!(
            concat!(
                r#"{{"timestamp":"2026-03-14T{:02}:{:02}:{:02}.{:03}Z","level":"{}","service":"{}","trace_id":"{:016x}","#,
                r#""method":"{}","path":"/api/v2/{}/{}","status":{},"duration_ms":{:.1},"user_id":{},"message":"{}"}}"#
            ),
            hour,
            minute,
            second,
            millis % 1000,
            zipf(rng, &["INFO", "DEBUG", "WARN", "ERROR", "FATAL"]),
            zipf(rng, &SERVICES),
            rng.random::<u64>(),
            zipf(rng, &["GET", "POST", "PUT", "DELETE", "HEAD"]),
            zipf(rng, &words[..60]),
            rng.random_range(0..100_000),
            zipf(rng, &[200, 201, 304, 404, 500, 503]),
            (3.0 + normal(rng)).exp(),
            rng.random_range(0..2_000_000),
            zipf(rng, &MESSAGES),
        )
    };
    generate(count, |rng| vec![keys(rng), Arc::new(StringArray::from(values(|| line(rng))))])
}

/// A key and eight doubles: a price, a reading with gaps and a few NaNs, a latitude, a longitude and a count, which
/// are all short decimals, and three that use every bit.
pub fn doubles(count: usize) -> Vec<RecordBatch> {
    let rounded = |value: f64, scale: f64| (value * scale).round() / scale;
    generate(count, |rng| {
        let reading =
            |rng: &mut StdRng| if rng.random_bool(0.002) { f64::NAN } else { rounded(15.0 + 8.0 * normal(rng), 10.0) };
        let columns = [
            Float64Array::from(values(|| rounded((3.0 + normal(rng)).exp(), 100.0))),
            Float64Array::from(sparse(rng, 0.95, reading)),
            Float64Array::from(values(|| rounded(rng.random_range(-60.0..70.0), 1e6))),
            Float64Array::from(values(|| rounded(rng.random_range(-180.0..180.0), 1e6))),
            Float64Array::from(values(|| rng.random_range(0..500).into()) as Vec<f64>),
            Float64Array::from(values(|| rng.random::<f64>())),
            Float64Array::from(values(|| normal(rng))),
            Float64Array::from(values(|| 1000.0 * normal(rng).exp())),
        ];
        [keys(rng)].into_iter().chain(columns.map(|column| Arc::new(column) as _)).collect()
    })
}

/// A key and a fixed-size list of 128 floats.
pub fn embeddings(count: usize) -> Vec<RecordBatch> {
    const DIMENSIONS: usize = 128;
    let item = Arc::new(Field::new_list_field(DataType::Float32, true));
    generate(count, |rng| {
        // A sum of three uniform numbers is about normal, and far quicker to draw.
        let float = |_| (rng.random::<[f32; 3]>().iter().sum::<f32>() - 1.5) * 0.177;
        let floats = Float32Array::from_iter_values((0..DIMENSIONS * BATCH_ROWS).map(float));
        vec![keys(rng), Arc::new(FixedSizeListArray::new(item.clone(), DIMENSIONS as i32, Arc::new(floats), None))]
    })
}

/// Postings by account: an entry's number, time and reference, two decimals, a currency, a flag and a memo.
pub fn ledger(count: usize) -> Vec<RecordBatch> {
    let (words, mut clock, mut entry) = (vocabulary(), Clock::default(), 5_000_000_000);
    let decimals = |values: Vec<i128>, precision, scale| -> ArrayRef {
        Arc::new(PrimitiveArray::<Decimal128Type>::from(values).with_data_type(DataType::Decimal128(precision, scale)))
    };
    generate(count, |rng| {
        let entries = Int64Array::from_iter_values(entry..entry + BATCH_ROWS as i64);
        entry += BATCH_ROWS as i64;
        let cents = |rng: &mut StdRng, size: f64| ((size + 2.0 * normal(rng)).exp() * normal(rng).signum()) as i128;
        let memo = |rng: &mut StdRng| format!("Invoice {} from {}", rng.random_range(0..100_000), zipf(rng, &words));
        vec![
            Arc::new(Int64Array::from(values(|| rng.random_range(10_000_000..12_000_000)))),
            Arc::new(entries),
            clock.instants(rng),
            Arc::new(StringArray::from(values(|| format!("TX-{:010}", rng.random::<u32>())))),
            decimals(values(|| cents(rng, 8.0)), 18, 2),
            decimals(values(|| cents(rng, 12.0) * 10i128.pow(16)), 38, 18),
            Arc::new(StringArray::from(values(|| *zipf(rng, &["USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD"])))),
            Arc::new(BooleanArray::from(values(|| rng.random_bool(0.97)))),
            Arc::new(StringArray::from(sparse(rng, 0.4, memo))),
        ]
    })
}

/// Microseconds that creep forward.
#[derive(Default)]
struct Clock(i64);

impl Clock {
    fn instants(&mut self, rng: &mut StdRng) -> ArrayRef {
        Arc::new(TimestampMicrosecondArray::from(values(|| {
            self.0 += rng.random_range(0..50_000);
            1_773_000_000_000_000 + self.0
        })))
    }
}

/// The text of a version 4 UUID with these bits.
fn uuid(bits: u128) -> String {
    let digits = format!("{:032x}", bits & !(0xF << 76 | 3 << 62) | 4 << 76 | 2 << 62);
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|group| &digits[group]).join("-")
}

fn normal(rng: &mut StdRng) -> f64 {
    (-2.0 * (1.0 - rng.random::<f64>()).ln()).sqrt() * (TAU * rng.random::<f64>()).cos()
}
