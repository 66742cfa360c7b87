//! The tables that are shuffled. Each is partitioned by the hash of its first column.

mod everyday;

use std::sync::Arc;

use farro_kernels::arrow::array::builder::{Int32Builder, ListBuilder, MapBuilder, StringBuilder};
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::{DataType, Field};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use tpchgen::generators::LineItemGenerator;
use tpchgen_arrow::LineItemArrow;

/// The rows of a long map task, and its batches.
pub const ROWS: usize = 1 << 20;
pub const BATCHES: usize = ROWS / BATCH_ROWS;
/// The rows of a batch, on the way in and on the way out.
pub const BATCH_ROWS: usize = 8192;

/// A name, and the function that makes so many batches.
pub type Table = (&'static str, fn(usize) -> Vec<RecordBatch>);

pub const TABLES: [Table; 10] = [
    ("lineitem", lineitem),
    ("narrow", narrow),
    ("wide", wide),
    ("nested", nested),
    ("uuids", everyday::uuids),
    ("urls", everyday::urls),
    ("logs", everyday::logs),
    ("doubles", everyday::doubles),
    ("embeddings", everyday::embeddings),
    ("ledger", everyday::ledger),
];

/// The first rows of TPC-H's lineitem, at a scale of 1 for every [`ROWS`], with strings between offsets as Comet has them.
pub fn lineitem(count: usize) -> Vec<RecordBatch> {
    let batches =
        LineItemArrow::new(LineItemGenerator::new(count.div_ceil(BATCHES) as f64, 1, 1)).with_batch_size(BATCH_ROWS);
    let without_views = |column: &ArrayRef| match column.data_type() {
        DataType::Utf8View => cast(column, &DataType::Utf8).expect("a batch of strings is small"),
        _ => column.clone(),
    };
    batches.take(count).map(|batch| named(batch.unwrap().columns().iter().map(without_views).collect())).collect()
}

/// A key and a count, as a partial aggregate sends them.
fn narrow(count: usize) -> Vec<RecordBatch> {
    generate(count, |rng| {
        [10_000_000, 1000].map(|end| Arc::new(Int32Array::from(values(|| rng.random_range(0..end)))) as _).to_vec()
    })
}

/// A key and 48 columns of eight types, in which 30, 60 or 90% of the values are null.
fn wide(count: usize) -> Vec<RecordBatch> {
    let words = vocabulary();
    generate(count, |rng| {
        let mut columns = vec![keys(rng)];
        for present in [0.7, 0.4, 0.1].repeat(2) {
            let amounts = Decimal128Array::from(sparse(rng, present, |rng| rng.random_range(0..10_000_000)));
            let instants = sparse(rng, present, |rng| 1_700_000_000_000_000 + rng.random_range(0..1i64 << 42));
            columns.extend::<[ArrayRef; 8]>([
                Arc::new(Int32Array::from(sparse(rng, present, |rng| rng.random_range(0..1000)))),
                Arc::new(Int64Array::from(sparse(rng, present, |rng| rng.random_range(0..100_000_000)))),
                Arc::new(Float64Array::from(sparse(rng, present, |rng| rng.random::<f64>()))),
                Arc::new(amounts.with_precision_and_scale(15, 2).expect("it is a valid type")),
                Arc::new(Date32Array::from(sparse(rng, present, |rng| rng.random_range(18_000..20_000)))),
                Arc::new(TimestampMicrosecondArray::from(instants)),
                Arc::new(BooleanArray::from(sparse(rng, present, |rng| rng.random()))),
                Arc::new(StringArray::from(sparse(rng, present, |rng| words[rng.random_range(0..20)].as_str()))),
            ]);
        }
        columns
    })
}

/// A key, a text of about 150 bytes, a list of numbers, a struct and a map.
fn nested(count: usize) -> Vec<RecordBatch> {
    let words = vocabulary();
    let word = |rng: &mut StdRng| zipf(rng, &words).as_str();
    generate(count, |rng| {
        let texts = values(|| Vec::from_iter((0..rng.random_range(10..35)).map(|_| word(rng))).join(" "));
        let mut lists = ListBuilder::new(Int32Builder::new());
        let mut maps = MapBuilder::new(None, StringBuilder::new(), Int32Builder::new());
        for _ in 0..BATCH_ROWS {
            (0..rng.random_range(0..10)).for_each(|_| lists.values().append_value(rng.random_range(0..100_000)));
            lists.append(true);
            let entries = rng.random_range(0..5);
            for key in words[..12].choose_multiple(rng, entries) {
                maps.keys().append_value(key);
                maps.values().append_value(rng.random_range(0..1000));
            }
            maps.append(true).expect("each key has a value");
        }
        let members: [ArrayRef; 2] = [
            Arc::new(Int64Array::from(sparse(rng, 0.9, |rng| rng.random_range(0..1_000_000)))),
            Arc::new(StringArray::from(values(|| format!("{}.{}@example.com", word(rng), word(rng))))),
        ];
        let fields = ["number", "address"].into_iter().zip(&members);
        let fields = fields.map(|(name, member)| Field::new(name, member.data_type().clone(), true)).collect();
        vec![
            keys(rng),
            Arc::new(StringArray::from(texts)),
            Arc::new(lists.finish()),
            Arc::new(StructArray::new(fields, members.into(), None)),
            Arc::new(maps.finish()),
        ]
    })
}

fn vocabulary() -> Vec<String> {
    let mut rng = StdRng::seed_from_u64(2);
    (0..5000).map(|_| (0..rng.random_range(2..11)).map(|_| rng.random_range('a'..='z')).collect()).collect()
}

/// The choice of rank r has a probability in proportion to 1 / r, as a word has in prose.
fn zipf<'a, T>(rng: &mut StdRng, choices: &'a [T]) -> &'a T {
    &choices[(choices.len() as f64).powf(rng.random()) as usize - 1]
}

fn generate(count: usize, mut columns: impl FnMut(&mut StdRng) -> Vec<ArrayRef>) -> Vec<RecordBatch> {
    let mut rng = StdRng::seed_from_u64(1);
    (0..count).map(|_| named(columns(&mut rng))).collect()
}

fn named(columns: Vec<ArrayRef>) -> RecordBatch {
    let columns = columns.into_iter().enumerate().map(|(index, column)| (format!("c{index}"), column, true));
    RecordBatch::try_from_iter_with_nullable(columns).expect("the columns have one length")
}

fn keys(rng: &mut StdRng) -> ArrayRef {
    Arc::new(Int64Array::from(values(|| rng.random_range(0..1_000_000_000))))
}

fn values<T>(value: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(value).take(BATCH_ROWS).collect()
}

fn sparse<T>(rng: &mut StdRng, present: f64, value: impl Fn(&mut StdRng) -> T) -> Vec<Option<T>> {
    values(|| rng.random_bool(present).then(|| value(rng)))
}
