//! Files that a host prefetches: which requests a scan makes, when, and what becomes of them.

use std::io;
use std::ops::Range;
use std::sync::Mutex;

use ::parquet::arrow::ArrowWriter;
use ::parquet::basic::Encoding;
use ::parquet::file::properties::{WriterProperties, WriterPropertiesBuilder, WriterVersion};
use farro_expr::{Comparison, Predicate};
use farro_kernels::arrow::buffer::Buffer;
use farro_kernels::arrow::select::concat::concat_batches;
use farro_kernels::arrow::select::filter::filter_record_batch;
use farro_shuffle::{Budget, Pool};

use super::parquet::{sample, test};
use super::*;
use crate::{BoxError, DeferredSplit, HostFile, ParquetSplit, Prefetch, Query, Split};

#[derive(Default)]
struct Log {
    /// Each prefetch's file and range, and those that have not been dropped.
    requests: Vec<(usize, Range<u64>)>,
    live: Vec<(usize, Range<u64>)>,
    plain_reads: usize,
    opened_ahead: usize,
    prefetch_fails: bool,
    /// Any read of this byte of this file fails.
    damage: Option<(usize, u64)>,
}

impl Log {
    fn bytes(requests: &[(usize, Range<u64>)]) -> u64 {
        requests.iter().map(|(_, range)| range.end - range.start).sum()
    }
}

#[derive(Clone)]
struct Object {
    index: usize,
    bytes: Buffer,
    log: Arc<Mutex<Log>>,
}

impl Object {
    fn check(&self, range: &Range<u64>) -> io::Result<()> {
        let damage = self.log.lock().unwrap().damage;
        let is_sound = damage.is_none_or(|(file, byte)| file != self.index || !range.contains(&byte));
        is_sound.then_some(()).ok_or_else(|| io::Error::other("a bad sector"))
    }
}

impl HostFile for Object {
    fn size(&self) -> u64 {
        self.bytes.len() as u64
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        self.log.lock().unwrap().plain_reads += 1;
        self.check(&range).map(|()| self.bytes[range.start as usize..range.end as usize].to_vec())
    }

    fn prefetch(&self, range: Range<u64>) -> Option<Box<dyn Prefetch>> {
        let (mut log, request) = (self.log.lock().unwrap(), (self.index, range.clone()));
        if !log.live.contains(&request) {
            log.requests.push(request.clone());
        }
        log.live.push(request);
        Some(Box::new(Started(self.clone(), range)))
    }
}

struct Started(Object, Range<u64>);

impl Prefetch for Started {
    fn is_done(&self) -> bool {
        true
    }

    fn read(&self, part: Range<u64>) -> io::Result<Buffer> {
        assert!(self.1.start <= part.start && part.end <= self.1.end);
        if self.0.log.lock().unwrap().prefetch_fails {
            return Err(io::ErrorKind::TimedOut.into());
        }
        self.0.check(&self.1)?;
        Ok(self.0.bytes.slice_with_length(part.start as usize, (part.end - part.start) as usize))
    }
}

impl Drop for Started {
    fn drop(&mut self) {
        let live = &mut self.0.log.lock().unwrap().live;
        live.remove(live.iter().position(|request| *request == (self.0.index, self.1.clone())).unwrap());
    }
}

impl DeferredSplit for Object {
    fn estimated_rows(&self) -> u64 {
        0
    }

    fn open(&self) -> Result<Split, BoxError> {
        Ok(Split::Parquet(ParquetSplit::open_hosted("object", Arc::new(self.clone()), 0..u64::MAX)?))
    }

    fn host_file(&self) -> Option<Arc<dyn HostFile>> {
        Some(Arc::new(self.clone()))
    }

    fn open_ahead(&self) -> Option<ParquetSplit> {
        self.log.lock().unwrap().opened_ahead += 1;
        ParquetSplit::open_hosted("object", Arc::new(self.clone()), 0..u64::MAX).ok()
    }
}

/// Copies of one file.
struct Store {
    rows: RecordBatch,
    files: usize,
    bytes: Buffer,
    log: Arc<Mutex<Log>>,
}

impl Store {
    fn new(rows: RecordBatch, files: usize, layout: WriterPropertiesBuilder) -> Self {
        let mut writer = ArrowWriter::try_new(Vec::new(), rows.schema(), Some(layout.build())).unwrap();
        writer.write(&rows).unwrap();
        Self { rows, files, bytes: Buffer::from_vec(writer.into_inner().unwrap()), log: Arc::default() }
    }

    /// Plain numbers, 8 bytes each. The first column counts the rows, and the others are even and unordered.
    fn of_numbers(files: usize, groups: usize, rows: usize, columns: i64) -> Self {
        let value = |column, row: i64| if column == 0 { row } else { (row * 7919 + column) % 1000 * 2 };
        let values = |column| Int64Array::from_iter_values((0..(groups * rows) as i64).map(|row| value(column, row)));
        let named = (0..columns).map(|column| (format!("c{column}"), Arc::new(values(column)) as ArrayRef));
        let layout = WriterProperties::builder().set_dictionary_enabled(false).set_max_row_group_row_count(Some(rows));
        Self::new(RecordBatch::try_from_iter(named).unwrap(), files, layout)
    }

    fn log(&self) -> std::sync::MutexGuard<'_, Log> {
        self.log.lock().unwrap()
    }

    fn scan(&self) -> Scan {
        scan_of("t", &self.rows.schema())
    }

    fn column(&self, index: usize) -> Expr {
        Expr::column(index, self.scan().base.field(index))
    }

    fn tables(&self) -> Tables {
        let object = |index| Arc::new(Object { index, bytes: self.bytes.clone(), log: self.log.clone() }) as _;
        Tables::new().with_deferred_splits("t", (0..self.files).map(object).collect())
    }

    fn start(&self, runner: Runner, scan: Scan) -> Query {
        let rel: Rel = Node::Scan(scan).into();
        runner.with_threads(1).start(&rel, false, rel.schema().clone(), &self.tables()).unwrap()
    }

    /// Scans it, checks the rows against those that were written, and gives the requests and their bytes.
    fn check(&self, runner: Runner, scan: Scan) -> (usize, u64) {
        let fields = self.rows.columns().iter().zip(scan.base.fields());
        let columns = fields.map(|(column, field)| cast(column, field.data_type()).unwrap()).collect();
        let mut rows = RecordBatch::try_new(scan.base.clone(), columns).unwrap();
        if let Some(filter) = &scan.filter {
            let passed = Predicate::new(filter).evaluate(&rows).unwrap();
            rows = filter_record_batch(&rows, &BooleanArray::new(passed, None)).unwrap();
        }
        let rows = rows.project(&scan.projection).unwrap();
        let expected = concat_batches(&rows.schema(), std::iter::repeat_n(&rows, self.files)).unwrap();
        let found = batch::concat(&rows.schema(), &self.start(runner, scan).collect::<Result<Vec<_>>>().unwrap());
        assert!(found.unwrap().columns() == expected.columns());
        assert_eq!(self.log().live, []);
        let requests = std::mem::take(&mut self.log().requests);
        (requests.len(), Log::bytes(&requests))
    }
}

#[test]
fn a_small_file_takes_one_request_and_a_larger_one_two() {
    for (rows, each) in [(1000, 1), (50_000, 2)] {
        let store = Store::of_numbers(20, 1, rows, 4);
        assert_eq!(store.check(Runner::new(), store.scan()).0, 20 * each);
        assert!(store.log().opened_ahead >= 18);
        assert_eq!(store.log().plain_reads, 0);
    }
}

#[test]
fn near_ranges_are_joined_within_and_across_row_groups_and_far_ones_are_not() {
    let store = Store::of_numbers(1, 100, 5000, 4);
    assert!(store.check(Runner::new(), Scan { projection: vec![0, 2], ..store.scan() }).0 <= 12);
    let store = Store::of_numbers(1, 3, 150_000, 4);
    let (requests, bytes) = store.check(Runner::new(), Scan { projection: vec![0, 2], ..store.scan() });
    assert!(requests == 1 + 3 * 2 && bytes < store.bytes.len() as u64 * 6 / 10);
    assert_eq!(store.log().plain_reads, 0);
}

#[test]
fn a_scan_goes_further_ahead_as_it_is_read_and_frees_that_when_it_is_dropped() {
    let (store, pool) = (Store::of_numbers(30, 4, 50_000, 4), Arc::new(Pool::new(1 << 30)));
    let mut query = store.start(Runner::new().with_budget(pool.clone()), store.scan());
    query.next().unwrap().unwrap();
    assert_eq!(store.log().requests.len(), 2);
    assert_eq!(query.by_ref().take(7 * 4 * 2).count(), 56);
    assert!(store.log().live.iter().any(|(file, range)| *file == 3 && range.start == 4));
    assert!(store.log().requests.iter().all(|(file, _)| *file < 15));
    assert!(!pool.try_reserve((1 << 30) - (4 << 20)));
    drop(query);
    assert!(store.log().live.is_empty() && pool.try_reserve(1 << 30));
}

#[test]
fn what_is_ahead_stays_within_a_quarter_of_the_memory_limit() {
    let (store, mut most) = (Store::of_numbers(4, 8, 50_000, 4), 0);
    for batch in store.start(Runner::new().with_memory_limit(20 << 20), store.scan()) {
        most = batch.map(|_| Log::bytes(&store.log().live)).unwrap().max(most);
    }
    let in_hand = 50_000 * 4 * 8 + (300 << 10);
    assert!((2 * in_hand..in_hand + (5 << 20)).contains(&most), "{most}");
    let (requests, _) = store.check(Runner::new(), store.scan());
    assert!(store.check(Runner::new().with_budget(Arc::new(Pool::new(0))), store.scan()).0 <= requests);
}

#[test]
fn an_operator_gets_the_memory_of_what_is_ahead_before_it_must_spill() {
    let store = Store::of_numbers(1, 12, 50_000, 4);
    let rel: Rel = Node::Scan(Scan { projection: vec![1, 2, 3], ..store.scan() }).into();
    let keys = vec![crate::rel::SortKey { expr: column(&rel, 0), options: Default::default() }];
    let rel = Rel::new(Node::Sort { input: rel, keys });
    let spilled = |tables: &Tables, room| {
        let runner = Runner::new().with_threads(1).with_budget(Arc::new(Pool::new(room)));
        let (_, metrics) = run(&runner, &rel, tables).unwrap();
        metrics.spilled_bytes
    };
    let file = tempfile::NamedTempFile::with_suffix(".parquet").unwrap();
    std::fs::write(&file, &store.bytes[..]).unwrap();
    let local = Tables::new().with_path("t", file.path());
    let fetched = [12, 16, 20].map(|room| {
        *store.log() = Log::default();
        assert_eq!(spilled(&store.tables(), room << 20), spilled(&local, room << 20));
        assert!(store.log().live.is_empty());
        Log::bytes(&store.log().requests)
    });
    assert!(fetched.iter().any(|&bytes| bytes > store.bytes.len() as u64), "some was fetched again");
}

#[test]
fn a_failed_prefetch_fails_only_the_rows_that_need_its_bytes() {
    let store = Store::of_numbers(6, 2, 50_000, 4);
    store.log().prefetch_fails = true;
    store.check(Runner::new(), store.scan());
    *store.log() = Log { damage: Some((4, 600_000)), ..Log::default() };
    store.check(Runner::new(), Scan { projection: vec![0, 2], ..store.scan() });
    for byte in [600_000, store.bytes.len() as u64 - 1] {
        store.log().damage = Some((4, byte));
        let mut batches = Vec::from_iter(store.start(Runner::new(), store.scan()));
        assert!(batches.pop().unwrap().unwrap_err().to_string().contains("a bad sector"));
        assert_eq!(batches.into_iter().map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 4 * 100_000);
        assert_eq!(store.log().live, []);
    }
}

#[test]
fn other_columns_are_fetched_only_for_row_groups_with_a_match_while_those_are_few() {
    let store = Store::of_numbers(1, 3, 200_000, 4);
    let equal = |value| Scan { filter: Some(test(&store.column(1), Comparison::Eq, value)), ..store.scan() };
    let (requests, bytes) = store.check(Runner::new(), equal(501));
    assert!(requests == 1 + 3 && bytes < store.bytes.len() as u64 / 3);
    assert_eq!(store.check(Runner::new(), equal(500)).0, 1 + 3 + 2);
    assert_eq!(store.log().plain_reads, 0);
}

#[test]
fn only_the_pages_that_the_index_leaves_in_are_fetched() {
    let store = Store::of_numbers(1, 1, 600_000, 3);
    let filter = Some(test(&store.column(0), Comparison::Eq, 300_000));
    let (requests, bytes) = store.check(Runner::new(), Scan { filter, ..store.scan() });
    assert!(requests == 1 + 3 && bytes < store.bytes.len() as u64 / 10);
    assert_eq!(store.log().plain_reads, 0);
}

#[test]
fn pages_of_every_kind_of_column_are_found_by_their_offsets() {
    let (rows, pages) = (sample(40_000), || WriterProperties::builder().set_data_page_row_count_limit(1500));
    let second = pages().set_writer_version(WriterVersion::PARQUET_2_0).set_dictionary_enabled(false);
    for layout in [pages(), second, pages().set_dictionary_enabled(false).set_encoding(Encoding::PLAIN)] {
        let store = Store::new(rows.clone(), 2, layout.set_max_row_group_row_count(Some(35_000)));
        let at = |comparison, value| test(&store.column(0), comparison, value);
        let apart = Expr::or([at(Comparison::Eq, 9000), at(Comparison::Gt, 33_000)]);
        for filter in [Some(at(Comparison::Lt, 10)), Some(at(Comparison::Eq, 16_384)), apart, None] {
            store.check(Runner::new(), Scan { filter, ..store.scan() });
        }
        assert_eq!(store.log().plain_reads, 0);
    }
}
