//! `farro shuffle write`, `read` and `inspect`.

use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;

use farro_kernels::arrow::array::builder::{ListBuilder, StringDictionaryBuilder};
use farro_kernels::arrow::array::types::{Int8Type, Int32Type};
use farro_kernels::arrow::array::{
    Array, ArrayRef, DictionaryArray, Int64Array, RecordBatch, StringArray, UInt32Array,
};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::{DataType, Field, Schema, TimeUnit};
use farro_kernels::arrow::select::{concat::concat_batches, take::take_record_batch};
use farro_kernels::spark::partition::hash_ids;
use farro_plan::{FileReader, FileWriter};
use parquet::arrow::ArrowWriter;
use tempfile::TempDir;

use crate::{Ran, farro};

const ROWS: usize = 20_000;

/// Half of the rows have the key 1, which Spark sends to partition 69 of 200.
fn rows() -> RecordBatch {
    let colours = (0..ROWS).map(|row| [Some("red"), None, Some("green")][row % 3]);
    let mut tags = ListBuilder::new(StringDictionaryBuilder::<Int32Type>::new());
    (0..ROWS).for_each(|row| tags.append_value((0..row % 3).map(|tag| Some(format!("tag {}", (row + tag) % 50)))));
    RecordBatch::try_from_iter([
        ("key", Arc::new(Int64Array::from_iter_values((0..ROWS as i64).map(|row| (row % 2 * row).max(1)))) as ArrayRef),
        ("text", Arc::new(StringArray::from_iter_values((0..ROWS).map(|row| format!("row {row}"))))),
        ("colour", Arc::new(DictionaryArray::<Int8Type>::from_iter(colours))),
        ("tags", Arc::new(tags.finish())),
    ])
    .unwrap()
}

fn folder_with(name: &str, rows: &RecordBatch) -> TempDir {
    let folder = TempDir::new().unwrap();
    let mut writer = FileWriter::with_dictionaries(folder.path().join(name), rows.schema_ref()).unwrap();
    writer.write(rows).and_then(|()| writer.finish()).unwrap();
    folder
}

fn load(path: &Path) -> RecordBatch {
    let reader = FileReader::open(path).unwrap();
    concat_batches(&reader.schema(), &reader.map(Result::unwrap).collect::<Vec<_>>()).unwrap()
}

fn names(folder: &TempDir) -> Vec<String> {
    let mut names =
        Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()));
    names.sort();
    names
}

#[track_caller]
fn succeed(folder: &TempDir, arguments: &str) -> String {
    let Ran { status, stdout, stderr } = farro(folder.path(), arguments);
    assert_eq!((status, stderr.as_str()), (0, ""));
    stdout
}

#[track_caller]
fn fail(folder: &TempDir, arguments: &str, status: i32, cause: &str) {
    let (before, ran) = (names(folder), farro(folder.path(), arguments));
    assert!(ran.status == status && ran.stderr.contains(cause), "{ran:?}");
    assert_eq!(names(folder), before);
}

#[test]
fn rows_come_back_in_their_types_and_in_sparks_partitions() {
    let (rows, mut ids) = (rows(), vec![0; ROWS]);
    hash_ids(&rows.columns()[..2], 7, &mut ids).unwrap();
    let of = |partitions: &[u32]| {
        let picked = partitions.iter().flat_map(|id| (0..).zip(&ids).filter(move |row| row.1 == id).map(|row| row.0));
        take_record_batch(&rows, &UInt32Array::from_iter_values(picked)).unwrap()
    };
    for (format, options) in [("arrow", "--codec zstd --memory-limit 600KiB"), ("parquet", "--codec none")] {
        let folder = folder_with(&format!("in.{format}"), &rows);
        let printed =
            succeed(&folder, &format!("shuffle write in.{format} --by key,1 --partitions 7 --output m.0 {options}"));
        assert!(
            printed.starts_with("20,000 rows") && printed.contains("; 0 spills") != options.contains("limit"),
            "{printed}"
        );
        assert_eq!(names(&folder)[1..], ["m.0.data", "m.0.index", "m.0.schema"]);
        for (choice, partitions) in [("", &[0, 1, 2, 3, 4, 5, 6][..]), ("--partition 6", &[6])] {
            succeed(&folder, &format!("shuffle read m.0 {choice} --output out.{format}"));
            assert!(load(&folder.path().join(format!("out.{format}"))) == of(partitions), "{format} {choice}");
        }
    }
}

/// The files hold the first 20 of `rows`, as the first release wrote them. Never change them.
#[test]
fn the_golden_files_of_version_1_read() {
    let folder = TempDir::new().unwrap();
    for name in ["v1.data", "v1.index", "v1.schema"] {
        fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name), folder.path().join(name))
            .unwrap();
    }
    succeed(&folder, "shuffle read v1 --partition 69 --output out.arrow");
    let with_key_1 = UInt32Array::from_iter_values((0..20).filter(|row| row % 2 == 0 || *row == 1));
    assert_eq!(load(&folder.path().join("out.arrow")), take_record_batch(&rows(), &with_key_1).unwrap());
}

#[test]
fn a_dictionary_that_outgrows_its_keys_comes_back_as_values() {
    let values = |start: usize| Vec::from_iter((start..start + 100).map(|value| value.to_string()));
    let batch = |start| {
        let words = DictionaryArray::<Int8Type>::from_iter(values(start).iter().map(String::as_str));
        RecordBatch::try_from_iter([("word", Arc::new(words) as ArrayRef)]).unwrap()
    };
    let folder = folder_with("in.arrow", &batch(0));
    succeed(&folder, "shuffle write in.arrow --by word --partitions 1 --output map");
    // Any concatenation of blocks is a partition.
    let other = folder_with("in.arrow", &batch(100));
    succeed(&other, "shuffle write in.arrow --by word --partitions 1 --output map");
    let data = [&folder, &other].map(|folder| fs::read(folder.path().join("map.data")).unwrap()).concat();
    fs::write(folder.path().join("map.index"), [0, data.len() as u64].map(u64::to_be_bytes).concat()).unwrap();
    // The schema's file ends in the checksum of the lengths, and then its own.
    let mut schema = fs::read(folder.path().join("map.schema")).unwrap();
    schema.truncate(schema.len() - 8);
    schema.extend(crc32fast::hash(&(data.len() as u64).to_le_bytes()).to_le_bytes());
    schema.extend(crc32fast::hash(&schema).to_le_bytes());
    fs::write(folder.path().join("map.schema"), schema).unwrap();
    fs::write(folder.path().join("map.data"), data).unwrap();

    succeed(&folder, "shuffle read map --output out.arrow");
    let words = load(&folder.path().join("out.arrow")).column(0).clone();
    assert_eq!(&words, &cast(&StringArray::from([values(0), values(100)].concat()), &DataType::Utf8).unwrap());
}

#[test]
fn no_rows_make_empty_partitions_that_keep_the_schema() {
    let folder = folder_with("in.arrow", &rows().slice(0, 0));
    succeed(&folder, "shuffle write in.arrow --by key --partitions 3 --output map --checksum adler32");
    assert_eq!(fs::read(folder.path().join("map.index")).unwrap(), [0; 32]);
    assert_eq!(fs::read(folder.path().join("map.checksum.ADLER32")).unwrap(), 1u64.to_be_bytes().repeat(3));
    assert!(succeed(&folder, "shuffle inspect map").starts_with("partitions  3 (3 empty)\nrows        0\n"));
    succeed(&folder, "shuffle read map --partition 2 --output out.arrow");
    assert_eq!(load(&folder.path().join("out.arrow")), rows().slice(0, 0));
}

#[test]
fn inspect_shows_the_hot_partition_and_the_encodings() {
    let folder = folder_with("in.arrow", &rows());
    succeed(&folder, "shuffle write in.arrow --by key --partitions 200 --output map");
    let printed = succeed(&folder, "shuffle inspect map");
    let line =
        |start: &str| printed.lines().find(|line| line.starts_with(start)).unwrap_or_else(|| panic!("{printed}"));
    let bytes = fs::metadata(folder.path().join("map.data")).unwrap().len();
    assert!(line("rows").ends_with(" 20000") && line("bytes").contains(&format!(" {bytes} (")), "{printed}");
    assert!(line("skew").contains("partition 69 ") && line("colour").ends_with("dictionary"), "{printed}");
    assert_eq!([line("60-69"), line("70-79")].map(|line| line.matches('█').count()), [40, 1], "{printed}");
}

#[test]
fn wrong_usage_and_failures_name_their_cause_and_leave_nothing() {
    let folder = folder_with("in.arrow", &rows());
    let write = |options: &str| format!("shuffle write in.arrow {options}");
    fail(&folder, &write("--by kye --partitions 2 --output map"), 2, "no column `kye`; its columns are key, text");
    fail(&folder, &write("--by key --partitions 0 --output map"), 2, "--partitions");
    fail(&folder, &write("--by key --partitions 2 --output map --codec gzip"), 2, "none, lz4 or zstd");
    fail(&folder, &write("--by key --partitions 2 --output no/map"), 1, "cannot write no/map.data");
    fail(&folder, &write("--by key --partitions 2 --output map --memory-limit 1KiB"), 1, "bytes of memory");
    fail(
        &folder,
        &write("--by key --partitions 2 --output map --memory-limit 600KiB --spill-dir no"),
        1,
        "spill to no",
    );
    File::create(folder.path().join("empty.parquet")).unwrap();
    fail(&folder, "shuffle write empty.parquet --by key --partitions 2 --output map", 1, "empty.parquet");
    fail(&folder, "shuffle inspect map", 1, "cannot read map.index");

    succeed(&folder, &write("--by key --partitions 2 --output map"));
    fail(&folder, "shuffle read map --partition 2 --output out.arrow", 2, "0 to 1");
    let second = u64::from_be_bytes(fs::read(folder.path().join("map.index")).unwrap()[8..16].try_into().unwrap());
    for (file, byte, cause) in [
        ("map.data", second as usize + 100, format!("map.data: the block at byte {second} is damaged")),
        ("map.index", 15, "map.index is damaged".into()),
        ("map.schema", 50, "map.schema: it is damaged".into()),
    ] {
        let intact = fs::read(folder.path().join(file)).unwrap();
        let mut damaged = intact.clone();
        damaged[byte] ^= 1;
        fs::write(folder.path().join(file), damaged).unwrap();
        fail(&folder, "shuffle read map --partition 1 --output out.arrow", 1, &cause);
        fail(&folder, "shuffle inspect map", 1, &cause);
        fs::write(folder.path().join(file), intact).unwrap();
    }
}

#[test]
fn an_index_that_moves_whole_blocks_to_another_partition_is_refused() {
    let folder = folder_with("in.arrow", &rows());
    succeed(&folder, "shuffle write in.arrow --by key --partitions 3 --output map");
    let mut index = fs::read(folder.path().join("map.index")).unwrap();
    index.copy_within(16..24, 8);
    fs::write(folder.path().join("map.index"), index).unwrap();
    fail(&folder, "shuffle read map --partition 1 --output out.arrow", 1, "map.index is damaged");
}

#[test]
fn a_dictionary_comes_back_without_a_claim_to_an_order() {
    let levels = Arc::new(DictionaryArray::<Int8Type>::from_iter(["low", "mid", "high"]));
    let field = Field::new("level", levels.data_type().clone(), false).with_dict_is_ordered(true);
    let rows = RecordBatch::try_new(Arc::new(Schema::new(vec![field])), vec![levels]).unwrap();
    let folder = folder_with("in.arrow", &rows);
    succeed(&folder, "shuffle write in.arrow --by level --partitions 3 --output map");
    succeed(&folder, "shuffle read map --output out.arrow");
    let is_ordered = |name| load(&folder.path().join(name)).schema().field(0).dict_is_ordered();
    assert_eq!([is_ordered("in.arrow"), is_ordered("out.arrow")], [Some(true), Some(false)]);
}

#[test]
fn parquet_is_read_in_small_batches_whatever_its_dictionaries_and_strings() {
    let group = |first: usize| {
        let texts = Vec::from_iter((first..first + 100).map(|row| row.to_string().repeat(50_000)));
        let column = DictionaryArray::<Int8Type>::from_iter(texts.iter().map(|text| &text[..3]));
        let columns = [("key", Arc::new(column) as ArrayRef), ("text", Arc::new(StringArray::from(texts)))];
        RecordBatch::try_from_iter(columns).unwrap()
    };
    let (folder, groups) = (TempDir::new().unwrap(), [100, 200].map(group));
    let path = folder.path().join("in.parquet");
    let mut writer = ArrowWriter::try_new(File::create(&path).unwrap(), groups[0].schema(), None).unwrap();
    groups.iter().for_each(|group| writer.write(group).and_then(|()| writer.flush()).unwrap());
    writer.close().unwrap();
    let rows = Vec::from_iter(FileReader::open(&path).unwrap().map(|batch| batch.unwrap().num_rows()));
    assert!(rows.iter().sum::<usize>() == 200 && rows.iter().all(|rows| rows * 150_000 <= 8 << 20), "{rows:?}");
}

#[test]
fn seconds_go_to_parquet_as_milliseconds() {
    let seconds = cast(&Int64Array::from(vec![7]), &DataType::Timestamp(TimeUnit::Second, None)).unwrap();
    let folder = folder_with("out.parquet", &RecordBatch::try_from_iter([("at", seconds)]).unwrap());
    let expected = cast(&Int64Array::from(vec![7000]), &DataType::Timestamp(TimeUnit::Millisecond, None)).unwrap();
    assert_eq!(load(&folder.path().join("out.parquet")).columns(), [expected]);
}

#[test]
fn an_unusable_folder_is_refused_before_any_work() {
    let folder = folder_with("in.arrow", &rows());
    fail(&folder, "shuffle write in.arrow --by key --partitions 3 --output map --spill-dir nope", 1, "nope");
    fail(&folder, "shuffle write in.arrow --by key --partitions 3 --output ./", 2, "not a folder");
}
