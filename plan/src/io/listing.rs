//! Which files of a folder hold a table's rows: all that are not hidden, unless a log says otherwise.

use std::collections::hash_map::Entry;
use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use crate::{BoxError, Error, Result};

/// Where a streaming query of Spark's lists the files that it has committed.
const SINK_LOG: &str = "_spark_metadata";

/// What holds the rows of a table's folder.
pub(crate) enum Listing {
    /// Files, and folders to list in turn.
    Entries(Vec<PathBuf>),
    /// The files that a streaming sink has committed, at any depth.
    Committed(Vec<PathBuf>),
}

impl Listing {
    /// Lists a table's folder, or the folder of one of its partitions.
    pub fn of(folder: &Path) -> Result<Self> {
        Logs::default().list(folder)
    }
}

/// The committed files of each sink whose log has been read. One scan reads a log once, however many folders it names.
#[derive(Default)]
pub(super) struct Logs(HashMap<PathBuf, BTreeSet<PathBuf>>);

impl Logs {
    /// See [`Listing::of`].
    pub fn list(&mut self, folder: &Path) -> Result<Listing> {
        let own = folder.canonicalize().map_err(|error| Error::file(folder, error))?;
        for table in own.ancestors() {
            if let Some(format) = logged_format(table) {
                return Err(unreadable(folder, format));
            } else if table.join(SINK_LOG).is_dir() {
                let files = match self.0.entry(table.to_owned()) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(unread) => unread.insert(committed(table)?),
                };
                let inside =
                    files.range(own.clone()..).map_while(|file| Some(folder.join(file.strip_prefix(&own).ok()?)));
                return Ok(Listing::Committed(inside.collect()));
            } else if !(is_partition(name(table)) || name(table) == "data" && table.parent().is_some_and(is_iceberg)) {
                break;
            }
        }
        let entries = entries(folder)?;
        match entries.iter().find_map(|entry| format_by_entry(entry)) {
            Some(format) => Err(unreadable(folder, format)),
            None => Ok(Listing::Entries(entries)),
        }
    }
}

/// The matches of a glob, less the files that a log disowns: a glob lists folders as blindly as a scan of them would.
pub(super) fn current(matches: Vec<PathBuf>, sinks: &mut Logs) -> Result<Vec<PathBuf>> {
    let (mut logs, mut kept) = (HashMap::new(), Vec::new());
    for path in matches.into_iter().filter(|path| path.iter().all(|part| part != SINK_LOG)) {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if !logs.contains_key(folder) {
            let log = match sinks.list(folder)? {
                Listing::Committed(files) => Some(BTreeSet::from_iter(files)),
                Listing::Entries(_) => None,
            };
            logs.insert(folder.to_owned(), log);
        }
        let is_listed = |files: &BTreeSet<_>| files.contains(&folder.join(name(&path)));
        if logs[folder].as_ref().is_none_or(|files| is_listed(files) || (path.is_dir() && is_partition(name(&path)))) {
            kept.push(path);
        }
    }
    Ok(kept)
}

/// What is in a folder, in order of name, but for hidden files, markers such as `_SUCCESS`, and Hadoop's partial copies.
pub(super) fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = list(folder).map_err(|error| Error::file(folder, error))?;
    let hidden = |name: &str| {
        name.starts_with('.') || (name.starts_with('_') && !is_partition(name)) || name.ends_with("._COPYING_")
    };
    paths.retain(|path| !path.file_name().is_some_and(|name| hidden(&name.to_string_lossy())));
    paths.sort();
    Ok(paths)
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    folder.read_dir()?.map(|entry| Ok(entry?.path())).collect()
}

fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

fn is_partition(name: &str) -> bool {
    name.contains('=')
}

fn unreadable(folder: &Path, format: &str) -> Error {
    let reason = "only its transaction log says which files are current, and farro does not read that";
    Error::file(folder, format!("it belongs to a table of {format}: {reason}"))
}

/// The table format whose log is in this folder.
fn logged_format(table: &Path) -> Option<&'static str> {
    let has = |folder| table.join(folder).is_dir();
    if has("_delta_log") {
        Some("Delta Lake")
    } else if has(".hoodie") || table.join(".hoodie_partition_metadata").exists() {
        Some("Hudi")
    } else if is_iceberg(table) {
        Some("Iceberg")
    } else {
        table.join("schema/schema-0").is_file().then_some("Paimon")
    }
}

fn is_iceberg(table: &Path) -> bool {
    let is_version = |file: &PathBuf| name(file).trim_end_matches(".gz").ends_with(".metadata.json");
    list(&table.join("metadata")).is_ok_and(|files| files.iter().any(is_version))
}

/// The table format that gives its files or folders such a name, and keeps its log in a database.
fn format_by_entry(entry: &Path) -> Option<&'static str> {
    let writes =
        ["delta_", "delete_delta_"].iter().find_map(|prefix| name(entry).strip_prefix(prefix)?.split_once('_'));
    let first_write = writes.map(|(first, _)| first).or(name(entry).strip_prefix("base_"));
    // Hive pads the number of a write to seven digits.
    let digits = first_write.and_then(|rest| rest.split('_').next()).filter(|digits| digits.len() == 7);
    if digits.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit())) && entry.is_dir() {
        Some("Hive ACID")
    } else {
        let id = name(entry).strip_prefix("ducklake-").and_then(|rest| rest.strip_suffix(".parquet"));
        id.filter(|id| id.split('-').map(str::len).take(5).eq([8, 4, 4, 4, 12])).map(|_| "DuckLake")
    }
}

/// The files in a sink's log. That has a file for each batch, of which a compacted one repeats all before it.
fn committed(table: &Path) -> Result<BTreeSet<PathBuf>> {
    let log = table.join(SINK_LOG);
    let batch = |path: &PathBuf| {
        let compacted = name(path).strip_suffix(".compact");
        Some((compacted.unwrap_or(name(path)).parse::<u64>().ok()?, compacted.is_some()))
    };
    let batches = Vec::from_iter(list(&log).map_err(|error| Error::file(&log, error))?.iter().filter_map(batch));
    let Some(&(last, _)) = batches.iter().max() else { return Ok(BTreeSet::new()) };
    let compacted = batches.iter().filter(|(_, compacted)| *compacted).map(|(number, _)| *number).max();
    let mut files = BTreeSet::new();
    for number in compacted.unwrap_or(0)..=last {
        let path = log.join(format!("{number}{}", if compacted == Some(number) { ".compact" } else { "" }));
        read_batch(&path, table, &mut files).map_err(|error| {
            Error::file(&path, format!("cannot read this batch of a streaming sink's log: {error}"))
        })?;
    }
    Ok(files)
}

/// A batch is a line with its version, and then a line of JSON for each file.
fn read_batch(path: &Path, table: &Path, files: &mut BTreeSet<PathBuf>) -> Result<(), BoxError> {
    let mut lines = BufReader::new(File::open(path)?).lines();
    if lines.next().transpose()?.is_none_or(|version| version != "v1") {
        return Err("it does not start with v1".into());
    }
    for line in lines {
        let entry: serde_json::Value = serde_json::from_str(&line?)?;
        let uri = entry["path"].as_str().filter(|_| entry["action"] == "add").ok_or("an entry does not add a file")?;
        if entry["isDir"] != true {
            files.insert(locate(table, &percent_decode_str(uri).decode_utf8()?));
        }
    }
    Ok(())
}

/// A logged file's place in the table's folder. The log has the URI that it was written to, and the table may have
/// been copied from there, so only its name and its partition's folders count.
fn locate(table: &Path, uri: &str) -> PathBuf {
    let parts = Vec::from_iter(uri.split('/'));
    let partitions = parts.iter().rev().skip(1).take_while(|folder| is_partition(folder)).count();
    let below = |depth: usize| table.join(PathBuf::from_iter(&parts[parts.len() - 1 - depth..]));
    // The table's own folder may have been named like a partition's.
    (0..=partitions).rev().map(below).find(|path| path.exists()).unwrap_or_else(|| below(partitions))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sinks_log_is_read_once_for_all_of_its_partitions() {
        let table = tempfile::tempdir().unwrap();
        let at = |name: &str| table.path().join(name);
        [SINK_LOG, "k=1", "k=10"].iter().for_each(|folder| std::fs::create_dir(at(folder)).unwrap());
        let entry = |folder| format!("\n{{\"path\":\"file:/t/{folder}/0\",\"action\":\"add\"}}");
        std::fs::write(at(SINK_LOG).join("0"), format!("v1{}{}", entry("k=1"), entry("k=10"))).unwrap();
        let mut logs = Logs::default();
        for folder in [at("k=1"), at("k=10")] {
            assert!(matches!(logs.list(&folder), Ok(Listing::Committed(files)) if files == [folder.join("0")]));
            std::fs::write(at(SINK_LOG).join("0"), "damaged").unwrap();
        }
    }
}
