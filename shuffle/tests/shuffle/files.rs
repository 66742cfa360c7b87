//! Spark's data, index and checksum files, and the stream wrapper.

use std::fs;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};

use farro_shuffle::arrow::array::StringArray;
use farro_shuffle::arrow::schema::DataType::*;
use farro_shuffle::*;

use crate::generate::{batch, batch_of, rng};
use crate::harness::*;

fn longs(bytes: &[u8]) -> Vec<u64> {
    bytes.chunks(8).map(|long| u64::from_be_bytes(long.try_into().unwrap())).collect()
}

#[test]
fn the_files_have_sparks_layout_and_the_checksums_their_published_values() {
    // The check values of the three algorithms for "123456789", and for no bytes.
    for (checksum, nine, none) in
        [(Checksum::Adler32, 0x091E_01DE, 1), (Checksum::Crc32, 0xCBF4_3926, 0), (Checksum::Crc32c, 0xE306_9283, 0)]
    {
        let directory = tempfile::tempdir().unwrap();
        let file = |extension: &str| fs::read(directory.path().join(format!("shuffle_1.2.{extension}"))).unwrap();
        let mut sink = FileSink::create(directory.path().join("shuffle_1.2")).unwrap().with_checksum(checksum);
        for (partition, bytes) in [(1, "1234"), (1, "56789"), (3, "123456789")] {
            sink.write(partition, bytes.as_bytes()).unwrap();
        }
        assert!(sink.write(2, b"late").is_err());
        let committed = sink.commit(5).unwrap();
        assert_eq!(file("data"), b"123456789123456789");
        assert_eq!(longs(&file("index")), [0, 0, 9, 9, 18, 18]);
        assert_eq!(longs(&file(&format!("checksum.{checksum}"))), [none, nine, none, nine, none]);
        assert_eq!((committed.lengths, u64::from(committed.checksums[1])), (vec![0, 9, 0, 9, 0], nine));
    }
}

#[test]
fn an_index_that_does_not_describe_its_data_is_refused() {
    let directory = tempfile::tempdir().unwrap();
    let (prefix, rows) = (directory.path().join("map"), batch(&mut rng(1), &[Int32], 100));
    let mut writer = Writer::new(
        rows.schema(),
        Partitioning::round_robin_unsorted(0, 4),
        FileSink::create(&prefix).unwrap(),
        WriteOptions::default(),
    )
    .unwrap();
    writer.push(&rows).unwrap();
    writer.finish().unwrap();
    let files = MapFiles::open(&prefix).unwrap();
    assert_eq!(read_all(files.read(1..3).unwrap(), &rows.schema()).num_rows(), 50);
    assert!(matches!(files.read(4..5), Err(Error::InvalidArgument(_))));

    let index = fs::read(prefix.with_extension("index")).unwrap();
    let swapped = [&index[..8], &index[16..24], &index[8..16], &index[24..]].concat();
    for damaged in [&index[..0], &index[..8], &index[..32], &index[..39], &index[8..], &swapped] {
        fs::write(prefix.with_extension("index"), damaged).unwrap();
        assert!(matches!(MapFiles::open(&prefix), Err(Error::Io(error)) if error.kind() == io::ErrorKind::InvalidData));
    }
}

/// A stream cipher of sorts: a header, bytes flipped by their position, and a trailer that is written on drop.
#[derive(Default)]
struct Cipher {
    /// Every stored byte that was read back.
    seen: Mutex<Vec<u8>>,
}

struct Encrypting(Box<dyn Write + Send>, u8);

impl Write for Encrypting {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        for byte in bytes {
            self.1 = self.1.wrapping_add(1);
            self.0.write_all(&[byte ^ self.1])?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

impl Drop for Encrypting {
    fn drop(&mut self) {
        self.0.write_all(b">").unwrap();
    }
}

impl StreamWrapper for Cipher {
    fn writer(&self, mut stored: Box<dyn Write + Send>) -> io::Result<Box<dyn Write + Send>> {
        stored.write_all(b"<")?;
        Ok(Box::new(Encrypting(stored, 0)))
    }

    fn reader(&self, mut stored: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
        let mut bytes = Vec::new();
        stored.read_to_end(&mut bytes)?;
        self.seen.lock().unwrap().extend(&bytes);
        let [b'<', body @ .., b'>'] = &bytes[..] else { panic!("not one whole stream") };
        Ok(Box::new(io::Cursor::new(Vec::from_iter(
            body.iter().zip(1usize..).map(|(byte, position)| byte ^ position as u8),
        ))))
    }
}

#[test]
fn a_wrapper_covers_every_spilled_run_and_each_partition_as_one_stream() {
    let (directory, cipher) = (tempfile::tempdir().unwrap(), Arc::new(Cipher::default()));
    let (prefix, rows) =
        (directory.path().join("map"), batch_of(vec![Arc::new(StringArray::from(vec!["secret a", "secret b"]))], 2));
    let sink = FileSink::create(&prefix).unwrap().with_wrapper(cipher.clone()).with_checksum(Checksum::Crc32);
    let mut writer = Writer::new(
        rows.schema(),
        Partitioning::supplied(3),
        sink,
        WriteOptions::default().with_spill_wrapper(cipher.clone()),
    )
    .unwrap();
    for _ in 0..3 {
        writer.push_with_ids(&rows, &[0, 2]).and_then(|()| writer.spill()).unwrap();
    }
    let (committed, summary) = writer.finish().unwrap();
    assert_eq!(cipher.seen.lock().unwrap().len() as u64, summary.spilled_bytes);
    assert_eq!(committed.lengths, [summary.partition_bytes[0] + 2, 0, summary.partition_bytes[2] + 2]);

    let (files, data) = (MapFiles::open(&prefix).unwrap(), fs::read(prefix.with_extension("data")).unwrap());
    assert_eq!(committed.checksums[0], crc32fast::hash(&data[..committed.lengths[0] as usize]));
    for (partition, row) in [(0, 0), (2, 1)] {
        let plain = cipher.reader(Box::new(files.read(partition..partition + 1).unwrap())).unwrap();
        assert_same(&read_all(plain, &rows.schema()), &take(&rows, [row; 3]), partition);
    }
    assert!(!cipher.seen.lock().unwrap().windows(6).any(|bytes| bytes == b"secret"));
}

#[test]
fn a_wrapped_memory_sink_reads_back_any_partitions_from_memory_or_from_its_file() {
    let (directory, rows) = (tempfile::tempdir().unwrap(), batch(&mut rng(9), &[Int64, Utf8], 4));
    for limit in [0, usize::MAX] {
        let sink = MemorySink::overflowing(Arc::new(Pool::new(limit)), directory.path())
            .with_wrapper(Arc::new(Cipher::default()));
        let mut writer = Writer::new(rows.schema(), Partitioning::supplied(5), sink, WriteOptions::default()).unwrap();
        writer.push_with_ids(&rows, &[0, 2, 2, 3]).unwrap();
        let (output, summary) = writer.finish().unwrap();
        assert_eq!((output.len(0..5).unwrap(), output.is_on_disk()), (summary.bytes() + 3 * 2, limit == 0));
        assert_same(&read_all(output.read(0..5).unwrap(), &rows.schema()), &rows, limit);
        assert_same(
            &read_all(MapOutput::chain(vec![output; 2], 1..3), &rows.schema()),
            &take(&rows, [1, 2, 1, 2]),
            limit,
        );
    }
}

#[test]
fn a_host_that_commits_for_itself_gets_only_the_data_file() {
    let (directory, rows) = (tempfile::tempdir().unwrap(), batch(&mut rng(9), &[Int64], 4));
    let sink = FileSink::create(directory.path().join("map")).unwrap().with_checksum(Checksum::Crc32).with_data_only();
    let mut writer = Writer::new(rows.schema(), Partitioning::single(), sink, WriteOptions::default()).unwrap();
    writer.push(&rows).unwrap();
    let (committed, data) = (writer.finish().unwrap().0, fs::read(directory.path().join("map.data")).unwrap());
    assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    assert_eq!((committed.lengths, committed.checksums), (vec![data.len() as u64], vec![crc32fast::hash(&data)]));
}

#[test]
fn a_cut_in_one_of_several_joined_inputs_shows_at_that_inputs_end() {
    let rows = batch(&mut rng(9), &[Int64], 4);
    let bytes = bytes_of(&write(std::slice::from_ref(&rows), Partitioning::single(), WriteOptions::default()).0);
    let mut decoder = Decoder::new(rows.schema(), ReadOptions::default()).unwrap();
    let ends = [&bytes[..], &bytes[..bytes.len() - 1]].map(|part| {
        decoder.push(part);
        assert!(decoder.next_batch().unwrap().is_none());
        decoder.end_part()
    });
    assert!(matches!(ends, [Ok(()), Err(Error::Truncated { .. })]), "{ends:?}");
}
