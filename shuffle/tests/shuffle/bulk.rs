//! Large payloads, which go from the input straight into the batches.

use std::io::Read;
use std::sync::Arc;

use farro_shuffle::arrow::array::cast::AsArray;
use farro_shuffle::arrow::array::{Array, BinaryArray, RecordBatch, StringArray};
use farro_shuffle::arrow::buffer::Buffer;
use farro_shuffle::arrow::schema::DataType::*;
use farro_shuffle::arrow::schema::Schema;
use farro_shuffle::{Codec, Damage, Decoder, Error, Partitioning, ReadOptions, Reader, WriteOptions};
use rand::Rng;

use crate::allocation::peak_of;
use crate::everyday::column;
use crate::format::reseal;
use crate::generate::{batch_of, item, rng};
use crate::harness::*;

/// Rows with three bulk payloads, their blocks, and where each of those starts. The third block is too small for any.
fn blocks() -> (RecordBatch, Vec<u8>, Vec<usize>) {
    let rng = &mut rng(1);
    let columns = [(9, 0.1), (7, 0.0), (11, 0.1), (10, 0.1)].map(|(kind, nulls)| column(rng, kind, 1210, nulls, 0.05));
    let (batch, ends) = ([batch_of(columns.into(), 1210)], [300, 800, 810]);
    let ids = Vec::from_iter((0..1210).map(|row| ends.partition_point(|&end| end <= row) as u32));
    let (output, _) = write_with_ids(&batch, &ids, 4, WriteOptions::default());
    let (bytes, starts) = (bytes_of(&output), Vec::from_iter((0..=4).map(|end| output.len(0..end).unwrap() as usize)));
    assert_eq!(Vec::from_iter(starts[..4].iter().map(|&start| bytes[start + 2] >= 128)), [true, true, false, true]);
    (batch[0].clone(), bytes, starts)
}

#[test]
fn batches_are_full_and_right_however_the_bytes_arrive_and_whether_or_not_they_are_kept() {
    let (rows, bytes, _) = blocks();
    for (seed, batch_rows) in [1, 70, 300, 450, 5000].into_iter().cycle().take(20).enumerate() {
        let (rng, mut rest) = (&mut rng(seed as u64), &bytes[..]);
        let mut decoder = Decoder::new(rows.schema(), ReadOptions::default().with_batch_rows(batch_rows)).unwrap();
        let (mut kept, mut done) = (Vec::new(), 0);
        while done < rows.num_rows() {
            let len = (rng.random_range(1..1usize << 19) >> rng.random_range(0..19)).min(rest.len());
            match rest.split_off(..len).unwrap() {
                piece if rng.random() => decoder.push(piece),
                piece => decoder.push_buffer(Buffer::from(piece)),
            }
            if rest.is_empty() {
                decoder.end();
            }
            while rng.random_ratio(3, 4)
                && let Some(batch) = decoder.next_batch().unwrap()
            {
                let expected = rows.slice(done, batch_rows.min(rows.num_rows() - done));
                assert_same(&batch, &expected, seed);
                done += batch.num_rows();
                kept.extend(rng.random::<bool>().then_some((batch, expected)));
            }
        }
        assert_eq!(decoder.next_batch().unwrap(), None);
        kept.iter().for_each(|(batch, expected)| assert_same(batch, expected, seed));
    }
}

fn floats(batch: &RecordBatch) -> Buffer {
    batch.column(0).as_fixed_size_list().values().to_data().buffers()[0].clone()
}

#[test]
fn a_batch_has_the_very_bytes_that_the_source_wrote() {
    struct Watched<'a>(&'a [u8], &'a mut Vec<*const u8>);
    impl Read for Watched<'_> {
        fn read(&mut self, out: &mut [u8]) -> std::io::Result<usize> {
            self.1.push(out.as_ptr());
            self.0.read(out)
        }
    }
    let rows = [batch_of(vec![column(&mut rng(2), 9, 4000, 0.0, 0.0)], 4000)];
    let (bytes, mut places) = (bytes_of(&write(&rows, Partitioning::single(), WriteOptions::default()).0), Vec::new());
    let batches =
        read(Watched(&bytes, &mut places), &rows[0].schema(), ReadOptions::default().with_batch_rows(1000)).unwrap();
    let buffers = Vec::from_iter(batches.iter().map(floats));
    assert!(
        buffers.len() == 4 && buffers.array_windows().all(|[first, next]| first.as_ptr_range().end == next.as_ptr())
    );
    assert!(
        places.iter().filter(|place| (buffers[0].as_ptr()..buffers[3].as_ptr_range().end).contains(place)).count() >= 4
    );
}

#[test]
fn a_small_batch_does_not_keep_a_large_block_alive() {
    let rows = [batch_of(vec![column(&mut rng(2), 9, 4000, 0.0, 0.0)], 4000)];
    let bytes = bytes_of(&write(&rows, Partitioning::single(), WriteOptions::default()).0);
    let batches = read(&bytes[..], &rows[0].schema(), ReadOptions::default().with_batch_bytes(16 << 10)).unwrap();
    assert!(batches.iter().all(|batch| batch.get_array_memory_size() < 16 << 10));
    assert_same(&concat(&rows[0].schema(), &batches), &rows[0], "small");
}

#[test]
fn the_memory_of_a_batch_is_used_again_only_once_it_is_dropped() {
    let rows = [batch_of(vec![column(&mut rng(3), 9, 2000, 0.0, 0.0)], 2000)];
    let bytes = bytes_of(&write(&rows, Partitioning::single(), WriteOptions::default()).0).repeat(40);
    let reader = || Reader::new(&bytes[..], rows[0].schema(), ReadOptions::default().with_batch_rows(3000)).unwrap();
    let (count, peak) = peak_of(|| reader().map(|batch| batch.unwrap().num_rows()).sum::<usize>());
    assert!(count == 80_000 && peak < 2 << 20, "{peak}");
    let all = Vec::from_iter(reader().map(Result::unwrap));
    assert_same(&concat(&rows[0].schema(), &all), &concat(&rows[0].schema(), &vec![rows[0].clone(); 40]), "kept");
}

#[test]
fn damage_or_a_cut_is_an_error_at_its_block_with_no_rows_from_it() {
    let (rows, mut bytes, starts) = blocks();
    let outcome = |bytes: &[u8]| {
        let options = ReadOptions::default().with_batch_rows(100);
        let mut results = Vec::from_iter(Reader::new(bytes, rows.schema(), options).unwrap());
        (results.pop().unwrap().unwrap_err(), results.len())
    };
    for place in (starts[1] + 9000..starts[2]).step_by(9973).chain(starts[2] - 6..starts[2]) {
        let (error, batches) = outcome(&bytes[..place]);
        assert!(
            matches!(error, Error::Truncated { offset, length, .. } if (offset, length) == (starts[1] as u64, place as u64))
                && batches == 3
        );
        let mut decoder = Decoder::new(rows.schema(), ReadOptions::default()).unwrap();
        decoder.push(&bytes[..place]);
        assert!(
            decoder.next_batch().unwrap().is_none()
                && decoder.end_part().unwrap_err().offset() == Some(starts[1] as u64)
        );

        bytes[place] ^= 4;
        let (error, batches) = outcome(&bytes);
        assert!(
            matches!(error, Error::Corrupt { offset, damage: Damage::Checksum, .. } if offset == starts[1] as u64)
                && batches == 3
        );
        bytes[place] ^= 4;
    }
}

#[test]
fn a_bulk_section_reads_as_the_manual_says_and_is_checked() {
    let block = |version, signature: &str, direct: &[u8], bulk: &[u8]| {
        let header = [
            &[0xFA, version, 128][..],
            &crc32fast::hash(signature.as_bytes()).to_le_bytes(),
            &[2, direct.len() as u8, 0, bulk.len() as u8],
        ];
        let front = reseal([&header.concat(), direct, &[0; 4]].concat());
        let checksum = crc32fast::hash(&[&front[..front.len() - 4], bulk].concat());
        [&front, bulk, &checksum.to_le_bytes()].concat()
    };
    let read_as = |data_type, block: Vec<u8>| {
        read(&block[..], &Arc::new(Schema::new(vec![item(data_type)])), ReadOptions::default())
    };
    let strings = [0x08, 0, 4, 4 << 2 | 3, 0];
    assert_eq!(
        **read_as(Utf8, block(2, "string", &strings, "abé".as_bytes())).unwrap()[0].column(0),
        StringArray::from(vec!["ab", "é"])
    );
    assert!(matches!(read_as(Utf8, block(2, "string", &strings, "aéb".as_bytes())), Err(Error::InvalidValues { .. })));
    for (data_type, block, expected) in [
        (Utf8, block(1, "string", &strings, b"abcd"), Damage::Codec),
        (Utf8, block(2, "string", &strings, b"abc"), Damage::Length),
        (Utf8, block(2, "string", &strings, b"abcde"), Damage::Length),
        (Utf8, block(2, "string", &[0x08, 0, 0, 0], b""), Damage::Length),
        // Values with nulls among them, and the entries of a dictionary.
        (Int16, block(2, "int16", &[0x0A, 0b01, 2 << 2 | 3, 0], b"ab"), Damage::Encoding),
        (Utf8, block(2, "string", &[0x0C, 1, 0, 4, 2 << 2 | 3, 0, 0, 0], b"ab"), Damage::Encoding),
    ] {
        assert!(matches!(read_as(data_type, block), Err(Error::Corrupt { damage, .. }) if damage == expected));
    }
}

#[test]
fn long_values_that_do_not_shrink_come_back_in_every_layout() {
    let rng = &mut rng(4);
    let values =
        (0..600).map(|row| (row % 7 > 0).then(|| Vec::from_iter((0..row % 5 * 100).map(|_| rng.random::<u8>()))));
    let rows = [batch_of(vec![Arc::new(BinaryArray::from_iter(values))], 600)];
    let bytes =
        bytes_of(&write(&rows, Partitioning::single(), WriteOptions::default().with_codec(Codec::None)).0).repeat(3);
    assert!(bytes[2] >= 128);
    for layout in [Binary, LargeBinary, BinaryView] {
        let batches = read(
            &bytes[..],
            &Arc::new(Schema::new(vec![item(layout.clone())])),
            ReadOptions::default().with_batch_rows(250),
        );
        let batches = Vec::from_iter(batches.unwrap().iter().map(|batch| cast_batch(batch, &[Binary])));
        assert_same(
            &concat(&rows[0].schema(), &batches),
            &concat(&rows[0].schema(), &vec![rows[0].clone(); 3]),
            layout,
        );
    }
}
