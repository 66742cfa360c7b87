//! The encodings for everyday data: when the writer picks them, what they take, and what the reader refuses.

use std::sync::Arc;

use farro_kernels::Level;
use farro_shuffle::arrow::array::*;
use farro_shuffle::arrow::schema::DataType::{self, *};
use farro_shuffle::arrow::schema::Schema;
use farro_shuffle::{Codec, Damage, Error, Partitioning, ReadOptions, Statistics, WriteOptions};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::everyday::{self, KINDS, log_line, uuid};
use crate::format::{block, block_of_version, reseal};
use crate::generate::{batch_of, item, relayout, rng};
use crate::harness::*;

/// The commonest encoding of a column that comes back whole, its bytes for each row, and whether a codec was used.
fn written(column: ArrayRef, partitions: u32, codec: Codec) -> (&'static str, f64, bool) {
    let batch = [batch_of(vec![column.clone()], column.len())];
    let ids = random_ids(&mut rng(1), &batch, partitions);
    let bytes = bytes_of(&write_with_ids(&batch, &ids, partitions, WriteOptions::default().with_codec(codec)).0);
    assert_same(&read_all(&bytes[..], &batch[0].schema()), &sorted_by_id(&batch, &ids), column.data_type());
    let mut statistics = Statistics::default();
    statistics.add(&bytes[..], &batch[0].schema(), &ReadOptions::default()).unwrap();
    let (encoding, _) = statistics.columns[0].encodings.iter().max_by_key(|(_, rows)| **rows).unwrap();
    (encoding, bytes.len() as f64 / column.len() as f64, statistics.codecs.keys().any(|&codec| codec != "none"))
}

fn strings(len: usize, mut value: impl FnMut() -> String) -> ArrayRef {
    Arc::new(StringArray::from_iter_values((0..len).map(|_| value())))
}

#[test]
fn each_kind_of_column_gets_its_encoding_without_the_codec() {
    let (floats, multiples) = ("decimal floats", "multiples");
    // The bytes are those of the random bits in each value, with a little to spare.
    let expected = [
        ("hex", 16.1),
        ("symbols", 13.0),
        ("hex", 5.1),
        (floats, 2.6),
        (floats, 5.1),
        (floats, 1.6),
        (multiples, 3.8),
        (multiples, 1.2),
        ("delta", 3.7),
    ];
    for (kind, (encoding, most)) in expected.into_iter().enumerate() {
        let outcome = written(everyday::column(&mut rng(2), kind, 8000, 0.0, 0.0), 4, Codec::Lz4);
        assert!(outcome.0 == encoding && outcome.1 < most && !outcome.2, "kind {kind}: {outcome:?}");
    }
}

#[test]
fn a_few_floats_that_are_no_decimals_do_not_cost_the_others_their_encoding() {
    let (encoding, bytes, _) = written(everyday::column(&mut rng(2), 3, 8000, 0.1, 0.01), 40, Codec::Lz4);
    assert!(encoding == "decimal floats" && bytes < 2.8, "{encoding} in {bytes}");
}

#[test]
fn an_exception_that_repeats_takes_next_to_nothing() {
    let rng = &mut rng(5);
    let mut floats = |value: &dyn Fn(usize, u32) -> f64| -> ArrayRef {
        Arc::new(Float64Array::from_iter_values((0..40_000).map(|row| value(row, rng.random_range(0..15)))))
    };
    // Runs, ratings of which many are missing, and thirds. lz4 alone makes 0.1, 2.4 and 2.0 bytes a row of them.
    let runs = floats(&|row, _| if row / 500 % 3 == 0 { f64::NAN } else { (row / 500) as f64 });
    let ratings = floats(&|_, draw| if draw < 6 { f64::NAN } else { (draw % 5).into() });
    let thirds = floats(&|_, draw| [0.0, 1.0, 1.0 / 3.0][draw as usize % 3]);
    for (column, most) in [(runs, 0.1), (ratings, 0.8), (thirds, 0.5)] {
        let outcome = written(column, 4, Codec::Lz4);
        assert!(outcome.1 < most, "{outcome:?} is over {most}");
    }
}

#[test]
fn vectors_of_floats_that_lie_close_together_are_still_narrowed() {
    let rng = &mut rng(6);
    let floats = Float32Array::from_iter_values((0..64_000).map(|_| rng.random_range(0.5..1.0)));
    let outcome = written(Arc::new(FixedSizeListArray::new(item(Float32), 64, Arc::new(floats), None)), 4, Codec::None);
    assert!(outcome.1 < 64.0 * 23.1 / 8.0, "{outcome:?}");
}

#[test]
fn text_goes_to_the_codec_only_if_that_is_clearly_shorter() {
    let rng = &mut rng(3);
    let letters = strings(4000, || (0..32).map(|_| rng.random_range('g'..='u')).collect());
    assert!(matches!(written(letters, 1, Codec::Lz4), ("nibbles", 16.0..16.1, false)));
    // Long repeats of what was new a moment ago are beyond a table.
    let mut last = String::new();
    let echoes = strings(4000, || {
        if last.is_empty() || rng.random_bool(0.1) {
            last = [(); 4].map(|()| uuid(rng)).concat();
        }
        last.clone()
    });
    assert!(matches!(written(echoes, 1, Codec::Lz4), ("plain", ..20.0, true)));
    // Too little text to pay for training.
    assert!(matches!(written(strings(1500, || log_line(rng)), 1, Codec::Lz4), ("plain", ..25.0, true)));
    assert!(matches!(written(strings(8000, || log_line(rng)), 1, Codec::None), ("symbols", ..13.0, false)));
}

#[test]
fn text_that_changes_its_kind_comes_back_and_is_learnt_anew() {
    let rng = &mut rng(4);
    let other = |rng: &mut crate::Random| {
        format!("<row><name>customer {}</name><state>awaiting its first payment</state></row>", rng.random::<u32>())
    };
    let kinds = [(1, log_line as fn(&mut _) -> _), (1, uuid), (20, other), (1, log_line)];
    let batches = kinds.into_iter().flat_map(|(count, kind)| std::iter::repeat_n(kind, count));
    let batches = Vec::from_iter(batches.map(|kind| batch_of(vec![strings(5000, || kind(rng))], 5000)));
    let (schema, bytes) =
        (batches[0].schema(), bytes_of(&write(&batches, Partitioning::single(), WriteOptions::default()).0));
    assert_same(&read_all(&bytes[..], &schema), &concat(&schema, &batches), "changing");
    let mut statistics = Statistics::default();
    statistics.add(&bytes[..], &schema, &ReadOptions::default()).unwrap();
    assert!(
        statistics.columns[0].encodings["symbols"] > 30_000 && statistics.bytes < 16 * statistics.rows,
        "{statistics:?}"
    );
}

#[test]
fn flawed_columns_come_back_at_every_level_in_batches_of_any_size_and_layout() {
    let rounds: usize = std::env::var("FARRO_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    let levels = Level::available();
    for seed in 0..3 * KINDS * rounds {
        let (rng, kind) = (&mut rng(seed as u64), seed % KINDS);
        let batches = [if kind == 1 { 4000 } else { 700 }, 30, 500].map(|len| {
            let (nulls, flaws) = (*[0.0, 0.0, 0.3].choose(rng).unwrap(), *[0.0, 0.0, 0.002, 0.1].choose(rng).unwrap());
            batch_of(vec![everyday::column(rng, kind, len + 3, nulls, flaws).slice(3, len)], len)
        });
        let partitions = *[1, 3, 40].choose(rng).unwrap();
        let ids = random_ids(rng, &batches, partitions);
        let write = || bytes_of(&write_with_ids(&batches, &ids, partitions, WriteOptions::default()).0);
        let (bytes, expected, level) = (write(), sorted_by_id(&batches, &ids), levels[seed / KINDS % levels.len()]);
        assert!(level.run(write).unwrap() == bytes, "{level} writes other bytes for seed {seed}");

        let data_type = expected.column(0).data_type();
        let layout = if matches!(data_type, Utf8 | Binary) { relayout(rng, data_type) } else { data_type.clone() };
        let options = ReadOptions::default()
            .with_batch_rows(rng.random_range(1..400))
            .with_batch_bytes(1 << rng.random_range(13..20));
        let batches =
            level.run(|| read(&bytes[..], &Arc::new(Schema::new(vec![item(layout)])), options)).unwrap().unwrap();
        let batches = Vec::from_iter(batches.iter().map(|batch| cast_batch(batch, std::slice::from_ref(data_type))));
        assert_same(&concat(&expected.schema(), &batches), &expected, seed);
    }
}

/// Blocks of one column, put together from the manual: the signature, the section, and the values.
fn examples() -> Vec<(&'static str, Vec<u8>, ArrayRef)> {
    let nan = [&[64, 0][..], &f64::NAN.to_le_bytes()].concat();
    let decimals = Decimal128Array::from(vec![-10i128.pow(18), 20 * 10i128.pow(18)]);
    vec![
        // Hundredths; one exception, at place 1; the codes 4, 0, 9 from 1995.
        (
            "float64",
            [&[0x10, 2, 1, 0, 2][..], &nan, &[4, 0x96, 0x1F, 0x04, 0x09]].concat(),
            Arc::new(Float64Array::from(vec![19.99, f64::NAN, 20.04])),
        ),
        ("float64", vec![0x10, 32 + 1, 0, 0, 6], Arc::new(Float64Array::from(vec![3.0 * 0.1]))),
        ("float32", vec![0x10, 1, 0, 0, 5], Arc::new(Float32Array::from(vec![-0.3]))),
        ("decimal128(38,10)", vec![0x14, 18, 8, 1, 0, 21], Arc::new(decimals)),
        // From 10, by steps of -2 plus the codes 0, 7, 1.
        ("int64", vec![0x04, 33, 20, 4, 3, 0x70, 0x01], Arc::new(Int64Array::from(vec![8, 13, 12]))),
        // Two values of 5 bytes, in upper case with a dash at place 2.
        (
            "string",
            vec![0x08, 0, 10, 10 << 2 | 3, 1, 128 + 5, 1, 2, b'-', 0x0A, 0x1F, 0xC3, 0x27],
            Arc::new(StringArray::from(vec!["0A-1F", "C3-27"])),
        ),
        // Three alphabets, each of which takes one byte.
        (
            "string",
            [&[0x08, 0, 8][..], b"\x12abcdefghijklmno\x01\x00\x0eABCDEFGHIJKLMNO\x20\x00\x0a0123456789+-*/=\x03\x04?"]
                .concat(),
            Arc::new(StringArray::from(vec!["a2B?"])),
        ),
        // Two symbols, and three sequences of which the second has none.
        (
            "string",
            [&[0x08, 0, 12, 12 << 2 | 3, 2, 2, 4, 3][..], b"httpcom", &[12, 0, 1, 1, 12, 0, 9, 1, 20], b":.!?!"]
                .concat(),
            Arc::new(StringArray::from(vec!["http:.", "com!?!"])),
        ),
    ]
}

fn read_one(block: &[u8], data_type: &DataType, batch_rows: usize) -> Result<ArrayRef, Damage> {
    let schema = Arc::new(Schema::new(vec![item(data_type.clone())]));
    match read(block, &schema, ReadOptions::default().with_batch_rows(batch_rows)) {
        Ok(batches) => Ok(concat(&schema, &batches).column(0).clone()),
        Err(Error::Corrupt { offset: 0, damage, .. }) => Err(damage),
        Err(other) => panic!("{other}"),
    }
}

#[test]
fn the_new_encodings_read_as_the_manual_says_and_not_in_version_1() {
    for (signature, direct, values) in examples() {
        let of_version = |version| block_of_version(version, signature, values.len() as u8, &direct);
        for batch_rows in [1, 2, 100] {
            assert_eq!(read_one(&of_version(2), values.data_type(), batch_rows).as_ref(), Ok(&values));
        }
        assert_eq!(read_one(&of_version(1), values.data_type(), 100), Err(Damage::Encoding), "{values:?}");
    }
}

#[test]
fn a_well_sealed_block_of_a_new_encoding_is_still_checked() {
    let examples = examples();
    // The example, the byte to change, its new value, and the fault.
    let changes = [
        (0, 1, 23, Damage::Encoding),
        (0, 2, 4, Damage::Length),
        (0, 4, 6, Damage::Length),
        (3, 1, 19, Damage::Encoding),
        (4, 3, 33, Damage::Encoding),
        (5, 4, 3, Damage::Encoding),
        (5, 5, 0, Damage::Length),
        (5, 5, 7, Damage::Length),
        (5, 7, 1, Damage::Length),
        (5, 7, 6, Damage::Length),
        (7, 6, 33, Damage::Length),
        (7, 16, 4, Damage::Length),
        (7, 21, 0, Damage::Length),
        (7, 22, 9, Damage::Length),
    ];
    for (example, place, byte, damage) in changes {
        let (signature, mut direct, values) = examples[example].clone();
        direct[place] = byte;
        for batch_rows in [1, 100] {
            let outcome = read_one(&block(signature, values.len() as u8, &direct), values.data_type(), batch_rows);
            assert_eq!(outcome, Err(damage), "byte {place} of example {example}");
        }
    }
    // Two exceptions at one place.
    let twice = [0x10, 0, 2, 0, 0, 0, 0, 0, 0];
    assert_eq!(read_one(&block("float64", 2, &twice), &Float64, 100), Err(Damage::Length));
}

#[test]
fn mutations_of_the_new_encodings_give_an_error_or_valid_arrays() {
    let (mut refused, mut accepted) = (0, 0);
    for kind in 0..9 {
        let rng = &mut rng(kind as u64);
        let batch = [batch_of(
            vec![everyday::column(rng, kind, 6000, 0.1, if kind > 2 && kind < 6 { 0.1 } else { 0.0 })],
            6000,
        )];
        let ids = Vec::from_iter((0..6000).map(|row| row / 100));
        let (output, _) = write_with_ids(&batch, &ids, 60, WriteOptions::default().with_codec(Codec::None));
        let last = &bytes_of(&output)[output.len(0..59).unwrap() as usize..];
        for _ in 0..300 {
            let (mut bytes, reach) = (last.to_vec(), if rng.random() { last.len() } else { 60 });
            bytes[rng.random_range(7..reach)] ^= 1 << rng.random_range(0..8);
            match read(
                &reseal(bytes)[..],
                &batch[0].schema(),
                ReadOptions::default().with_batch_rows(37).with_max_block_bytes(1 << 20),
            ) {
                Ok(_) => accepted += 1,
                Err(error) => refused += usize::from(error.offset() == Some(0)),
            }
        }
    }
    assert!(refused > 300 && accepted > 300, "{refused} and {accepted}");
}
