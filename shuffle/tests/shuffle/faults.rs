//! A failure at any step is returned, and leaves nothing behind.

use std::io::{self, Cursor, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicIsize, AtomicUsize, Ordering::SeqCst};

use farro_shuffle::arrow::array::RecordBatch;
use farro_shuffle::arrow::schema::DataType::*;
use farro_shuffle::*;

use crate::generate::{batch, rng};

/// A disk that fails one operation, and counts its open files.
#[derive(Default)]
struct Disk {
    /// The operations before the one that fails.
    countdown: AtomicIsize,
    open: AtomicUsize,
    most_open: AtomicUsize,
    /// A byte that every read of a spill file gets wrong.
    bad_byte: Option<u64>,
}

impl Disk {
    fn failing_at(operation: isize) -> Arc<Self> {
        Arc::new(Self { countdown: operation.into(), ..Self::default() })
    }

    fn operate(&self) -> io::Result<()> {
        if self.countdown.fetch_sub(1, SeqCst) == 0 { Err(io::ErrorKind::StorageFull.into()) } else { Ok(()) }
    }
}

struct OnDisk<F>(Arc<Disk>, F);

impl<F> OnDisk<F> {
    fn open(disk: &Arc<Disk>, file: F) -> io::Result<Box<Self>> {
        disk.operate()?;
        disk.most_open.fetch_max(disk.open.fetch_add(1, SeqCst) + 1, SeqCst);
        Ok(Box::new(Self(disk.clone(), file)))
    }
}

impl<F> Drop for OnDisk<F> {
    fn drop(&mut self) {
        self.0.open.fetch_sub(1, SeqCst);
    }
}

impl<F: Write> Write for OnDisk<F> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.operate().and_then(|()| self.1.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.operate().and_then(|()| self.1.flush())
    }
}

impl Read for OnDisk<Cursor<Vec<u8>>> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let start = self.1.position();
        let len = self.0.operate().and_then(|()| self.1.read(out))?;
        if let Some(bad) = self.0.bad_byte.filter(|bad| (start..start + len as u64).contains(bad)) {
            out[(bad - start) as usize] ^= 1;
        }
        Ok(len)
    }
}

impl<F: Seek> Seek for OnDisk<F> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.1.seek(to)
    }
}

struct Host(Arc<Disk>);

impl SpillStore for Host {
    fn create(&self) -> io::Result<Box<dyn SpillFile>> {
        Ok(OnDisk::open(&self.0, Cursor::new(Vec::new()))?)
    }
}

impl StreamWrapper for Host {
    fn writer(&self, stored: Box<dyn Write + Send>) -> io::Result<Box<dyn Write + Send>> {
        Ok(OnDisk::open(&self.0, stored)?)
    }

    fn reader(&self, stored: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
        Ok(stored)
    }
}

fn rows(len: usize) -> RecordBatch {
    batch(&mut rng(4), &[Int64, Utf8], len)
}

/// Writes `rows` this many times, with a spill after each.
fn write_spilling<S: PartitionSink>(
    rows: &RecordBatch,
    times: usize,
    partitioning: Partitioning,
    sink: S,
    options: WriteOptions,
) -> Result<S::Output> {
    let mut writer = Writer::new(rows.schema(), partitioning, sink, options)?;
    for _ in 0..times {
        if let Err(error) = writer.push(rows).and_then(|()| writer.spill()) {
            assert!(matches!(writer.push(rows), Err(Error::Aborted)) && writer.memory_used() == 0);
            return Err(error);
        }
    }
    Ok(writer.finish()?.0)
}

fn names(directory: &Path) -> Vec<String> {
    let mut names =
        Vec::from_iter(directory.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[test]
fn a_full_disk_at_every_operation_in_turn_is_returned_and_leaves_nothing() {
    let rows = rows(30);
    // Twelve runs under this limit take two passes to merge.
    for (partitioning, runs, limit) in
        [(Partitioning::round_robin_unsorted(0, 3), 12, 200 << 10), (Partitioning::round_robin(0, 3), 3, 300 << 10)]
    {
        let failures = (0..).take_while(|&operation| {
            let (disk, directory, pool) =
                (Disk::failing_at(operation), tempfile::tempdir().unwrap(), Arc::new(Pool::new(usize::MAX)));
            let host = Arc::new(Host(disk.clone()));
            let sink = FileSink::create(directory.path().join("map"))
                .unwrap()
                .with_checksum(Checksum::Adler32)
                .with_wrapper(host.clone());
            let options =
                WriteOptions::default().with_memory_limit(limit).with_budget(pool.clone()).with_spill_store(host);
            let result = write_spilling(&rows, runs, partitioning.clone(), sink, options);
            assert_eq!((disk.open.load(SeqCst), pool.used()), (0, 0));
            if disk.countdown.load(SeqCst) >= 0 {
                assert!(
                    result.map(|_| names(directory.path())).unwrap()
                        == ["map.checksum.ADLER32", "map.data", "map.index"]
                );
                return false;
            }
            assert!(
                matches!(result, Err(Error::Io(error)) if error.kind() == io::ErrorKind::StorageFull),
                "at {operation}"
            );
            assert_eq!(names(directory.path()), [""; 0]);
            true
        });
        assert!(failures.count() > 5 * runs);
    }
}

#[test]
fn a_push_that_fails_at_every_block_in_turn_is_returned_and_is_the_last() {
    for operation in 0..9 {
        let disk = Disk::failing_at(operation);
        let sink = PushSink::new(1 << 20, |_, _: &[u8]| disk.operate());
        let result =
            write_spilling(&rows(30), 3, Partitioning::round_robin_unsorted(0, 3), sink, WriteOptions::default());
        assert!(matches!(result, Err(Error::Io(error)) if error.kind() == io::ErrorKind::StorageFull));
        assert_eq!(disk.countdown.load(SeqCst), -1);
    }
}

#[test]
fn any_number_of_spills_share_two_files() {
    let disk = Disk::failing_at(-1);
    let options = WriteOptions::default().with_memory_limit(200 << 10).with_spill_store(Arc::new(Host(disk.clone())));
    let (rows, partitioning) = (rows(6), Partitioning::round_robin_unsorted(0, 3));
    let merged = write_spilling(&rows, 300, partitioning.clone(), MemorySink::new(), options).unwrap();
    assert_eq!(disk.most_open.load(SeqCst), 2);
    let (direct, _) = crate::harness::write(&vec![rows.clone(); 300], partitioning, WriteOptions::default());
    let [merged, direct] =
        [merged, direct].map(|output| crate::harness::read_all(output.read(0..3).unwrap(), &rows.schema()));
    assert_eq!(merged, direct);
}

#[test]
fn a_spill_file_that_reads_back_wrong_is_an_error() {
    for bad_byte in 0..100 {
        let disk = Arc::new(Disk { countdown: (-1).into(), bad_byte: Some(bad_byte), ..Disk::default() });
        let options = WriteOptions::default().with_spill_store(Arc::new(Host(disk)));
        let result = write_spilling(&rows(9), 2, Partitioning::round_robin_unsorted(0, 3), MemorySink::new(), options);
        assert!(matches!(result, Err(Error::Io(_))), "at byte {bad_byte}");
    }
}

#[test]
fn dropping_a_writer_leaves_no_file_and_no_reservation() {
    for partitioning in [Partitioning::single(), Partitioning::round_robin_unsorted(0, 3)] {
        let (directory, pool, rows) = (tempfile::tempdir().unwrap(), Arc::new(Pool::new(usize::MAX)), rows(100));
        let options = WriteOptions::default().with_budget(pool.clone()).with_spill_dir(directory.path());
        let mut writer =
            Writer::new(rows.schema(), partitioning, FileSink::create(directory.path().join("map")).unwrap(), options)
                .unwrap();
        let handle = writer.spill_handle();
        writer.push(&rows).and_then(|()| writer.spill()).and_then(|_| writer.push(&rows)).unwrap();
        // This is what a kill would leave.
        assert!(names(directory.path()).iter().all(|name| name.ends_with(".tmp")));
        drop(writer);
        assert_eq!((names(directory.path()).len(), pool.used(), handle.spill().unwrap()), (0, 0, 0));
    }
}

#[test]
fn a_commit_that_fails_at_any_file_leaves_none_of_them() {
    for blocked in ["map.data", "map.extra", "map.checksum.CRC32", "map.index"] {
        let directory = tempfile::tempdir().unwrap();
        std::fs::create_dir(directory.path().join(blocked)).unwrap();
        let sink = FileSink::create(directory.path().join("map"))
            .unwrap()
            .with_checksum(Checksum::Crc32)
            .with_companion("extra", |_| vec![1]);
        let error = write_spilling(&rows(10), 1, Partitioning::single(), sink, WriteOptions::default()).unwrap_err();
        assert!(error.to_string().contains(blocked), "{error}");
        assert_eq!(names(directory.path()), [blocked]);
    }
}

#[test]
fn a_companion_cannot_take_the_place_of_the_shuffles_own_files() {
    for extension in ["data", "index", "checksum.CRC32"] {
        let directory = tempfile::tempdir().unwrap();
        let sink = FileSink::create(directory.path().join("map")).unwrap().with_companion(extension, |_| vec![1]);
        let error = write_spilling(&rows(10), 1, Partitioning::single(), sink, WriteOptions::default()).unwrap_err();
        assert!(error.to_string().contains(&format!("map.{extension}")), "{error}");
        assert!(names(directory.path()).is_empty());
    }
}
