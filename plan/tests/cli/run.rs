use std::fs;
use std::path::Path;

use farro_plan::arrow::array::{RecordBatch, record_batch};
use farro_plan::{FileReader, FileWriter};
use tempfile::TempDir;

use crate::{Ran, farro};

/// `SELECT sum(n) AS total FROM numbers`.
const PLAN: &str = r#"{
  "extensions": [{"extensionFunction": {"functionAnchor": 1, "name": "sum"}}],
  "relations": [{"root": {"names": ["total"], "input": {"aggregate": {
    "measures": [{"measure": {"functionReference": 1, "arguments": [
      {"value": {"selection": {"directReference": {"structField": {}}, "rootReference": {}}}}
    ]}}],
    "input": {"read": {
      "namedTable": {"names": ["numbers"]},
      "baseSchema": {"names": ["n"], "struct": {"types": [{"i64": {"nullability": "NULLABILITY_NULLABLE"}}]}}
    }}
  }}}}]
}"#;

fn save(path: &Path, batch: RecordBatch) {
    let mut writer = FileWriter::create(path, &batch.schema()).unwrap();
    writer.write(&batch).unwrap();
    writer.finish().unwrap();
}

fn workspace() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    fs::create_dir(path("out")).unwrap();
    fs::create_dir_all(path("delta/_delta_log")).unwrap();
    fs::write(path("empty.arrow"), "").unwrap();
    fs::write(path("plan.json"), PLAN).unwrap();
    fs::write(path("cut.json"), &PLAN[..200]).unwrap();
    fs::write(path("unknown.json"), PLAN.replace("\"sum\"", "\"frobnicate\"")).unwrap();
    fs::write(path("junk.parquet"), "n\n1\n2\nthis is not Parquet\n").unwrap();
    save(&path("Numbers.parquet"), record_batch!(("n", Int64, [1, 2, 39])).unwrap());
    save(&path("huge.arrow"), record_batch!(("n", Int64, [i64::MAX, 1])).unwrap());
    save(&path("words.parquet"), record_batch!(("n", Utf8, ["one"])).unwrap());
    folder
}

#[test]
fn a_result_is_printed_or_written_in_the_format_of_its_extension() {
    let folder = workspace();
    assert_eq!(farro(folder.path(), "run plan.json --data .").stdout, "total\n-----\n   42\n");
    for name in ["out/total.arrow", "out/total.parquet", "out/total.csv"] {
        let ran = farro(
            folder.path(),
            &format!("run plan.json --table NUMBERS=Numbers.parquet --output {name} --memory-limit 1MiB"),
        );
        assert_eq!((ran.status, ran.stdout + &ran.stderr), (0, String::new()));
        let batches: Vec<_> = FileReader::open(folder.path().join(name)).unwrap().map(Result::unwrap).collect();
        assert_eq!(batches, [record_batch!(("total", Int64, [42])).unwrap()]);
    }
}

#[test]
fn a_fault_gives_one_line_its_status_and_no_output() {
    let folder = workspace();
    for (arguments, status, cause) in [
        ("missing.json --data .", 1, "missing.json: No such file"),
        ("cut.json --data .", 1, "cut.json: not a valid Substrait plan"),
        ("unknown.json --data .", 3, "frobnicate"),
        ("plan.json --data missing", 1, "missing: No such file"),
        ("plan.json --data out", 1, "table numbers: no .parquet, .arrow or .csv file"),
        ("plan.json --table numbers=missing.parquet", 1, "missing.parquet: No such file"),
        ("plan.json --table numbers=junk.parquet", 1, "junk.parquet: not Parquet"),
        ("plan.json --table numbers=empty.arrow", 1, "empty.arrow: not the Arrow IPC file format"),
        ("plan.json --table numbers=delta", 1, "transaction log"),
        ("plan.json --table numbers=words.parquet", 1, "column n is Utf8, but the plan declares Int64"),
        ("plan.json --table numbers=huge.arrow", 1, "sum: overflow"),
    ] {
        let Ran { status: got, stdout, stderr } =
            farro(folder.path(), &format!("run {arguments} --output out/result.arrow"));
        assert!(got == status && stdout.is_empty(), "{arguments}: {got} {stderr}");
        assert!(stderr.starts_with("farro: ") && stderr.contains(cause) && stderr.lines().count() == 1, "{stderr}");
        assert_eq!(folder.path().join("out").read_dir().unwrap().count(), 0);
    }
}

#[test]
fn a_failed_run_leaves_an_older_output_as_it_was() {
    let folder = workspace();
    fs::write(folder.path().join("out/result.arrow"), "older").unwrap();
    assert_eq!(farro(folder.path(), "run plan.json --table numbers=huge.arrow --output out/result.arrow").status, 1);
    assert_eq!(fs::read(folder.path().join("out/result.arrow")).unwrap(), b"older");
}

#[test]
fn wrong_usage_has_status_two() {
    let folder = workspace();
    for flags in [
        "",
        "--table numbers",
        "--data . --threads 0",
        "--data . --partitions 0",
        "--data . --memory-limit lots",
        "--data . --output x.xlsx",
    ] {
        assert_eq!(farro(folder.path(), &format!("run plan.json {flags}")).status, 2, "{flags}");
    }
}

fn run_on_csv(folder: &Path, bytes: &[u8]) -> Ran {
    fs::write(folder.join("out/numbers.csv"), bytes).unwrap();
    farro(folder, "run plan.json --data out")
}

#[test]
fn a_csv_table_may_be_in_utf16_and_have_another_separator() {
    let folder = workspace();
    for separator in [",", ";", "\t", "|"] {
        let text = "\u{FEFF}n_\"größe\n\"\r\n7_\"1,5;\"\r\n35_\r\n\r\n".replace('_', separator);
        let utf16 = |bytes: fn(u16) -> [u8; 2]| Vec::from_iter(text.encode_utf16().flat_map(bytes));
        for bytes in [text.clone().into_bytes(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            let ran = run_on_csv(folder.path(), &bytes);
            assert!(ran.stdout.ends_with(" 42\n"), "{separator}: {ran:?}");
        }
    }
    let ran = run_on_csv(folder.path(), b"n;note\n1;caf\xE9\n");
    assert!(ran.status == 1 && ran.stderr.contains("UTF-8"), "{ran:?}");
}

#[test]
fn a_separator_in_the_name_of_the_only_column_is_part_of_it() {
    let folder = tempfile::tempdir().unwrap();
    let (path, batch) = (folder.path().join("joined.csv"), record_batch!(("a || b", Utf8, ["xy"])).unwrap());
    save(&path, batch.clone());
    assert_eq!(Vec::from_iter(FileReader::open(path).unwrap().map(Result::unwrap)), [batch]);
}

#[test]
fn long_rows_of_csv_come_in_short_batches() {
    let folder = tempfile::tempdir().unwrap();
    let (path, line) = (folder.path().join("long.csv"), "x".repeat(1 << 20));
    fs::write(&path, "text\r\n".to_owned() + &format!("\"{line}\n{line}\"\r\n").repeat(10)).unwrap();
    let rows = Vec::from_iter(FileReader::open(path).unwrap().map(|batch| batch.unwrap().num_rows()));
    assert!(rows.len() == 2 && rows.iter().sum::<usize>() == 10, "{rows:?}");
}

#[test]
fn a_csv_table_is_parsed_in_the_types_of_the_plan() {
    let folder = workspace();
    let run = |text: &str| run_on_csv(folder.path(), text.as_bytes());
    assert_eq!(run("\u{FEFF}N,note\r\n007,\"a,\nb\"\r\n,\r\n35,c").stdout, "total\n-----\n   42\n");
    for (text, cause) in [
        ("n\n1\n1.5\n", "1.5"),
        ("m, n\n1, 2\n", "m, \" n\""),
        ("n,m\n1\n", "line 2"),
        ("", "empty"),
        ("n,m\n1,a\n2,\"b\n3,c\n", "quote in row 2"),
        ("m,n\n\"a,1\nb,2", "quote in row 1"),
        ("n,\"m\n1,a\n", "quote in its header"),
    ] {
        let ran = run(text);
        assert!(ran.status == 1 && ran.stderr.contains("numbers.csv") && ran.stderr.contains(cause), "{ran:?}");
    }
    fs::write(folder.path().join("numbers.csv"), "n\n1\n").unwrap();
    assert!(farro(folder.path(), "run plan.json --data .").stdout.ends_with(" 42\n"));
}

#[test]
fn explain_shows_the_operators_or_the_refusals_without_any_data() {
    let folder = workspace();
    let ran = farro(folder.path(), "explain plan.json --threads 2");
    let operators: Vec<_> = ran.stdout.lines().map(|line| line.split_whitespace().next().unwrap()).collect();
    assert_eq!(operators, ["Finish", "FinalAggregate", "Exchange", "PartialAggregate", "Scan"]);
    let ran = farro(folder.path(), "explain unknown.json");
    assert!(ran.status == 3 && ran.stdout.contains("frobnicate") && ran.stdout.contains("measures[0]"), "{ran:?}");
}

#[test]
fn explain_analyze_counts_each_operators_rows() {
    let folder = workspace();
    let ran = farro(folder.path(), "explain plan.json --analyze --data . --threads 1");
    let mut lines = ran.stdout.lines().map(|line| line.split_whitespace().collect::<Vec<_>>());
    assert_eq!(lines.next().unwrap(), ["rows", "bytes", "time", "memory", "spills", "operator"]);
    assert_eq!(lines.take(3).map(|words| words[0]).collect::<Vec<_>>(), ["1", "1", "3"]);
}

#[cfg(unix)]
#[test]
fn an_interrupt_cancels_the_query() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let mut demo = crate::command(Path::new("."), "demo --scale 1000 --threads 1");
    let mut child = demo.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap().success());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), &output.stderr[..]), (Some(1), &b"farro: the query was cancelled\n"[..]));
}

#[cfg(target_os = "linux")]
#[test]
fn an_output_has_no_name_that_a_kill_could_leave_until_it_is_whole() {
    let (folder, rows) = (tempfile::tempdir().unwrap(), record_batch!(("n", Int64, [1])).unwrap());
    let names = || Vec::from_iter(folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name()));
    let mut writer = FileWriter::create(folder.path().join("t.parquet"), &rows.schema()).unwrap();
    writer.write(&rows).unwrap();
    assert_eq!(names(), [""; 0]);
    writer.finish().unwrap();
    assert_eq!(names(), ["t.parquet"]);
}
