//! The reader's input is not trusted.

use std::sync::Arc;

use farro_shuffle::arrow::array::Int64Array;
use farro_shuffle::arrow::schema::DataType::*;
use farro_shuffle::arrow::schema::{Schema, SchemaRef, TimeUnit};
use farro_shuffle::{Codec, Damage, Error, Partitioning, ReadOptions, Reader, WriteOptions};
use rand::Rng;

use crate::allocation::peak_of;
use crate::format::{block, reseal};
use crate::generate::{all_types, batch, batch_of, item, record, relayout, rng};
use crate::harness::*;

/// Three blocks, and where each starts.
fn three_blocks(codec: Codec) -> (SchemaRef, Vec<u8>, Vec<u64>) {
    let rows = crate::format::golden_rows().project(&[1, 3, 8, 9, 11]).unwrap().slice(0, 60);
    let (output, _) = write(
        std::slice::from_ref(&rows),
        Partitioning::round_robin_unsorted(0, 3),
        WriteOptions::default().with_codec(codec),
    );
    (rows.schema(), bytes_of(&output), (0..3).map(|partition| output.len(0..partition).unwrap()).collect())
}

fn start_of_block(starts: &[u64], byte: usize) -> u64 {
    *starts.iter().rfind(|&&start| start <= byte as u64).unwrap()
}

#[test]
fn every_flipped_bit_is_an_error_at_its_block_with_no_rows_from_it_and_little_memory() {
    for codec in [Codec::None, Codec::Lz4, Codec::Zstd(1)] {
        let (schema, mut bytes, starts) = three_blocks(codec);
        for bit in 0..8 * starts[2] as usize {
            bytes[bit / 8] ^= 1 << (bit % 8);
            let (results, peak) = peak_of(|| {
                Vec::from_iter(
                    Reader::new(&bytes[..], schema.clone(), ReadOptions::default().with_batch_rows(20)).unwrap(),
                )
            });
            let start = start_of_block(&starts, bit / 8);
            assert_eq!(results.last().unwrap().as_ref().unwrap_err().offset(), Some(start), "bit {bit}");
            assert!(results.len() == if start == 0 { 1 } else { 2 } && peak < 1 << 20);
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn a_damaged_length_is_found_without_collecting_the_rest_of_a_long_input() {
    for rows in [200, 3000, 100_000] {
        let rng = &mut rng(1);
        let rows = batch_of(vec![Arc::new(Int64Array::from_iter_values((0..rows).map(|_| rng.random())))], rows);
        let mut bytes =
            bytes_of(&write(std::slice::from_ref(&rows), Partitioning::single(), WriteOptions::default()).0);
        for bit in 0..8 * 24 {
            bytes[bit / 8] ^= 1 << (bit % 8);
            let endless = std::io::Read::chain(&bytes[..], std::io::repeat(0xFA));
            let (result, peak) = peak_of(|| read(endless, &rows.schema(), ReadOptions::default()));
            assert!(result.unwrap_err().offset() == Some(0) && peak < 400 << 10, "bit {bit} takes {peak} bytes");
            bytes[bit / 8] ^= 1 << (bit % 8);
        }
    }
}

#[test]
fn offsets_count_from_the_start_of_the_file_that_the_input_is_part_of() {
    let (schema, bytes, starts) = three_blocks(Codec::Lz4);
    let options =
        ReadOptions::default().with_start_offset(starts[1]).with_expected_length(bytes.len() as u64 - starts[1]);
    let rest = &bytes[starts[1] as usize..];
    assert!(read(rest, &schema, options.clone()).is_ok());
    assert_eq!(read(&rest[..rest.len() - 1], &schema, options).unwrap_err().offset(), Some(starts[2]));
}

#[test]
fn every_cut_is_an_error_given_the_length_and_every_cut_inside_a_block_without_it() {
    let (schema, bytes, starts) = three_blocks(Codec::Lz4);
    for cut in 0..bytes.len() {
        let is_cut = |error| matches!(error, Error::Truncated { offset, length, .. } if (offset, length) == (start_of_block(&starts, cut), cut as u64));
        assert!(is_cut(
            read(&bytes[..cut], &schema, ReadOptions::default().with_expected_length(bytes.len() as u64)).unwrap_err()
        ));
        assert_eq!(
            read(&bytes[..cut], &schema, ReadOptions::default()).is_err_and(is_cut),
            !starts.contains(&(cut as u64))
        );
    }
}

#[test]
fn input_past_the_expected_length_is_an_error() {
    let (schema, bytes, starts) = three_blocks(Codec::Lz4);
    for expected in [starts[2], starts[2] + 1] {
        let error = read(&bytes[..], &schema, ReadOptions::default().with_expected_length(expected)).unwrap_err();
        assert!(matches!(error, Error::Corrupt { offset, damage: Damage::Excess, .. } if offset == starts[2]));
    }
}

#[test]
fn no_logical_type_reads_as_another() {
    let mut types = all_types();
    types.extend([
        Decimal128(15, 3),
        Decimal128(16, 2),
        Timestamp(TimeUnit::Microsecond, None),
        record(&[Int32]),
        FixedSizeList(item(Utf8), 2),
    ]);
    for written in &types {
        let bytes = bytes_of(
            &write(
                &[batch(&mut rng(1), std::slice::from_ref(written), 3)],
                Partitioning::single(),
                WriteOptions::default(),
            )
            .0,
        );
        for other in types.iter().filter(|&other| other != written) {
            let result = read(&bytes[..], &Arc::new(Schema::new(vec![item(other.clone())])), ReadOptions::default());
            assert!(matches!(result, Err(Error::WrongSchema { offset: 0, .. })), "{written} as {other}");
        }
    }
}

#[test]
fn a_newer_version_is_named_as_such() {
    let (schema, mut bytes, starts) = three_blocks(Codec::Lz4);
    bytes[starts[1] as usize + 1] = 3;
    let error = read(&bytes[..], &schema, ReadOptions::default()).unwrap_err();
    assert!(matches!(error, Error::NewerVersion { offset, version: 3, .. } if offset == starts[1]));
    assert!(error.to_string().contains("newer"));
}

#[test]
fn a_well_sealed_block_is_still_checked() {
    let damage = |data_type, signature, rows, direct: &[u8]| match read(
        &block(signature, rows, direct)[..],
        &Arc::new(Schema::new(vec![item(data_type)])),
        ReadOptions::default(),
    ) {
        Err(Error::Corrupt { offset: 0, damage, .. }) => damage,
        other => panic!("{other:?}"),
    };
    assert_eq!(damage(Int32, "int32", 1, &[0x18, 0, 0]), Damage::Encoding);
    assert_eq!(damage(Int32, "int32", 1, &[0x04, 34, 0, 0, 0, 0, 0, 0]), Damage::Encoding);
    assert_eq!(damage(Int32, "int32", 1, &[0x04, 0, 0, 0]), Damage::Length);
    assert_eq!(damage(Int32, "int32", 9, &[0x04, 8, 0, 0]), Damage::Length);
    // Two strings of two bytes in three, and in five.
    assert_eq!(damage(Utf8, "string", 2, b"\x08\x00\x04\x0cabc"), Damage::Length);
    assert_eq!(damage(Utf8View, "string", 2, b"\x08\x00\x04\x14abcde"), Damage::Length);
    // Two lengths of 2^31, whose sum wraps to the 0 that is stated.
    assert_eq!(damage(Utf8, "string", 2, b"\x08\x00\x80\x80\x80\x80\x10\x00"), Damage::Length);
    // The codes 1 and 2^32 - 1 in a dictionary of one entry.
    assert_eq!(damage(Utf8, "string", 2, b"\x0c\x01\x00\x02\x04a\x00\x02"), Damage::Code);
    assert_eq!(damage(Utf8, "string", 2, b"\x0c\x01\x00\x02\x04a\x00\xfe\xff\xff\xff\x1f"), Damage::Code);
    // Two nibbles, of which one is an escape: with no escapes, with two, and under five alphabets.
    let nibbles =
        |depth, escapes: &[u8]| [b"\x08\x00\x04", &b"\x0aabcdefghijklmno\x01".repeat(depth)[..], escapes].concat();
    assert_eq!(damage(Utf8, "string", 1, &nibbles(1, b"\x00")), Damage::Length);
    assert_eq!(damage(Utf8, "string", 1, &nibbles(1, b"\x08yz")), Damage::Length);
    assert_eq!(damage(Utf8, "string", 1, &nibbles(5, b"\x04z")), Damage::Encoding);
    // Runs with two bits set, and one step.
    assert_eq!(damage(Int32, "int32", 3, &[0x04, 96 + 8, 0, 0b110, 5]), Damage::Length);

    let mut flagged = block("int32", 1, &[0x04, 0, 0]);
    flagged[2] = 0x10;
    let result = read(&reseal(flagged)[..], &Arc::new(Schema::new(vec![item(Int32)])), ReadOptions::default());
    assert!(matches!(result, Err(Error::Corrupt { damage: Damage::Codec, .. })));
}

#[test]
fn bytes_that_are_not_utf8_never_become_a_string() {
    // One bad byte, and then one character cut between two values.
    for (rows, direct) in
        [(1, &b"\x08\x00\x02\x04\xff"[..]), (2, b"\x08\x00\x02\x08\xc3\xa9"), (2, b"\x0c\x01\x00\x02\x04\xff\x00\x00")]
    {
        for layout in [Utf8, LargeUtf8, Utf8View] {
            let result = read(
                &block("string", rows, direct)[..],
                &Arc::new(Schema::new(vec![item(layout)])),
                ReadOptions::default(),
            );
            assert!(matches!(result, Err(Error::InvalidValues { offset: 0, .. })));
        }
    }
}

#[test]
fn a_tiny_block_that_would_decode_past_the_limit_is_refused_unallocated() {
    // One list of 2^27 zeros.
    let bytes = block("list<int64>", 1, b"\x08\x00\x80\x80\x80\x80\x01\x80\x80\x80\x40\x04\x00\x00");
    let schema = Arc::new(Schema::new(vec![item(List(item(Int64)))]));
    let (result, peak) = peak_of(|| read(&bytes[..], &schema, ReadOptions::default().with_max_block_bytes(1 << 20)));
    assert!(
        matches!(result, Err(Error::BlockTooLarge { offset: 0, bytes, .. }) if bytes > 1 << 30) && peak < 100 << 10
    );
}

#[test]
fn mutations_behind_a_correct_checksum_give_an_error_or_valid_arrays() {
    let (mut refused, mut accepted) = (0, 0);
    let rounds: usize = std::env::var("FARRO_TEST_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for (seed, data_type) in all_types().iter().cycle().take(150 * rounds).enumerate() {
        // Enough rows, now and then, for runs and nibbles.
        let (rng, rows) = (&mut rng(seed as u64), if seed % 3 == 0 { 90 } else { 20 });
        let bytes = bytes_of(
            &write(
                &[batch(rng, std::slice::from_ref(data_type), rows)],
                Partitioning::single(),
                WriteOptions::default(),
            )
            .0,
        );
        for _ in 0..60 {
            let (mut bytes, schema) = (bytes.clone(), Arc::new(Schema::new(vec![item(relayout(rng, data_type))])));
            let reach = if rng.random() { bytes.len() } else { bytes.len().min(24) };
            bytes[rng.random_range(7..reach)] ^= 1 << rng.random_range(0..8);
            let options = ReadOptions::default().with_batch_rows(9).with_batch_bytes(500).with_max_block_bytes(20_000);
            match read(&reseal(bytes)[..], &schema, options) {
                Ok(_) => accepted += 1,
                Err(error) => refused += usize::from(error.offset().expect("the error has an offset") == 0),
            }
        }
    }
    assert!(refused > 1000 && accepted > 1000);
}
