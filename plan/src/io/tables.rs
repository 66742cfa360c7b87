//! Binds the names in a plan to files, folders and sources.

use std::fmt;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use farro_kernels::arrow::array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use farro_kernels::arrow::array::{RecordBatch, RecordBatchReader};
use farro_kernels::arrow::schema::SchemaRef;

use super::BatchSource;
use super::csv::CsvFile;
use super::deferred::DeferredSplit;
use super::fragment::Fragment;
use super::listing::{Listing, Logs, current, entries};
use super::names::{alike, last_named};
use super::parquet::{ParquetFile, ParquetSplit};
use super::scan::{Part, Table};
use super::source::{ArrowFile, InMemory, SourceFragment};
use super::stream::{Replay, Stream};
use crate::error::catch;
use crate::exec::Context;
use crate::rel::{FileFormat, FileRange, Source};
use crate::{Error, Result, SharedTable};

/// The tables that plans may read and write. Names match in any letter case, and nothing is opened until a plan runs.
///
/// A plan's qualified name, such as `db.t`, is tried whole and then by its last part. A file that a plan names is
/// replaced by the table that is bound to its base name. Only one that does not exist is looked for in a directory.
///
/// ```
/// use farro_plan::Tables;
///
/// let tables = Tables::new().with_directory("warehouse").with_path("orders", "exports/orders_2024.parquet");
/// # Ok::<(), farro_plan::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Tables {
    named: Vec<(String, Binding)>,
    directories: Vec<PathBuf>,
}

#[derive(Clone)]
enum Binding {
    Path(PathBuf),
    Source(Arc<dyn BatchSource>),
    Stream(Arc<Stream>),
    Splits(Vec<ParquetSplit>),
    Deferred(Vec<Arc<dyn DeferredSplit>>),
    Shared(Arc<SharedTable>),
}

impl fmt::Debug for Tables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.named.iter().map(|(name, _)| name).collect();
        f.debug_struct("Tables").field("named", &names).field("directories", &self.directories).finish()
    }
}

impl Tables {
    /// No tables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Finds any table `NAME` that is not bound otherwise as `NAME.parquet`, `NAME.arrow` or a folder `NAME/` in
    /// `directory`, or else as `NAME.csv`. A table that a plan creates goes into the first directory given.
    pub fn with_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.directories.push(directory.into());
        self
    }

    /// Binds a name to a Parquet, Arrow IPC or CSV file, or to all the files in and below a folder but those whose names
    /// start with `.` or `_`, or that Spark's streaming sink has not committed. A folder named `COLUMN=VALUE` gives that
    /// column to the files below it that lack it.
    pub fn with_path(self, name: impl Into<String>, path: impl Into<PathBuf>) -> Self {
        self.with(name, Binding::Path(path.into()))
    }

    /// Binds a name to a source of the caller's.
    pub fn with_source(self, name: impl Into<String>, source: impl BatchSource + 'static) -> Self {
        self.with(name, Binding::Source(Arc::new(source)))
    }

    /// Binds a name to batches in memory.
    pub fn with_batches(self, name: impl Into<String>, schema: SchemaRef, batches: Vec<RecordBatch>) -> Self {
        self.with_source(name, InMemory(schema, batches))
    }

    /// Binds a name to parts of Parquet files that the caller has picked, which are read in this order.
    pub fn with_splits(self, name: impl Into<String>, splits: Vec<ParquetSplit>) -> Self {
        self.with(name, Binding::Splits(splits))
    }

    /// The same for splits that are each opened, and have their columns checked, only when the scan reaches them.
    pub fn with_deferred_splits(self, name: impl Into<String>, splits: Vec<Arc<dyn DeferredSplit>>) -> Self {
        self.with(name, Binding::Deferred(splits))
    }

    /// Binds a name to a table whose join indexes are kept from one query to the next.
    pub fn with_shared(self, name: impl Into<String>, table: Arc<SharedTable>) -> Self {
        self.with(name, Binding::Shared(table))
    }

    /// Binds a name to a stream, which only one query can read. If that reads it more than once, as a self-join does,
    /// its rows are first set aside, within the memory limit.
    pub fn with_stream(self, name: impl Into<String>, stream: impl RecordBatchReader + Send + 'static) -> Self {
        self.with(name, Binding::Stream(Arc::new(Stream::new(stream))))
    }

    /// The same for a stream of the Arrow C stream interface. Fails if it does not give its schema.
    /// [`Query::into_c_stream`](crate::Query::into_c_stream) has an example.
    pub fn with_c_stream(self, name: impl Into<String>, stream: FFI_ArrowArrayStream) -> Result<Self> {
        let name = name.into();
        let stream = RecordBatchStreamReader::try_new(stream).map_err(|error| Error::table(&name, error))?;
        Ok(self.with_stream(name, stream))
    }

    fn with(mut self, name: impl Into<String>, binding: Binding) -> Self {
        self.named.push((name.into(), binding));
        self
    }

    /// The binding of the first of `names` that has one.
    fn find(&self, names: &[&str]) -> Result<Option<Binding>> {
        if let Some(binding) = names.iter().find_map(|name| last_named(&self.named, name)) {
            return Ok(Some(binding.clone()));
        }
        for (name, directory) in names.iter().flat_map(|name| self.directories.iter().map(move |path| (name, path))) {
            let mut found = entries(directory)?;
            found.retain(|path| table_name(path).is_some_and(|known| alike(known, name)));
            // A CSV file often lies beside what it was converted to.
            let is_csv = |path: &PathBuf| FileFormat::of(path) == Some(FileFormat::Csv);
            if !found.iter().all(is_csv) {
                found.retain(|path| !is_csv(path));
            }
            if found.len() > 1 && found.iter().any(|path| table_name(path) == Some(name)) {
                found.retain(|path| table_name(path) == Some(name));
            }
            match &found[..] {
                [] => {}
                [only] => return Ok(Some(Binding::Path(only.clone()))),
                [a, b, ..] => {
                    return Err(Error::table(*name, format!("it could be {} or {}", a.display(), b.display())));
                }
            }
        }
        Ok(None)
    }

    fn find_qualified(&self, parts: &[String]) -> Result<Option<Binding>> {
        self.find(&[&parts.join("."), parts.last().map_or("", String::as_str)])
    }

    /// Opens what a scan reads, as far as the files' footers. `replay` is given if several scans read it.
    pub(crate) fn open(&self, source: &Source, replay: Option<&Context>) -> Result<Table> {
        match source {
            Source::Table(parts) => {
                let name = parts.join(".");
                let Some(binding) = self.find_qualified(parts)? else {
                    let places: Vec<_> = self.directories.iter().map(|path| path.display().to_string()).collect();
                    let reason = format!(
                        "no .parquet, .arrow or .csv file or folder of this name is in {}",
                        places.join(" or ")
                    );
                    return Err(if places.is_empty() {
                        Error::Unbound { table: name }
                    } else {
                        Error::table(name, reason)
                    });
                };
                let shared = if let Binding::Shared(table) = &binding { Some(table.clone()) } else { None };
                Ok(Table { name, parts: binding.open(replay)?, shared })
            }
            Source::Files(files) => self.open_files(files, replay),
        }
    }

    fn open_files(&self, files: &[FileRange], replay: Option<&Context>) -> Result<Table> {
        let (mut parts, mut replaced) = (Vec::new(), Vec::new());
        let is_here = |file: &FileRange| match file.glob {
            true => glob::glob(&file.path).is_ok_and(|mut matches| matches.next().is_some()),
            // A file that may not be looked at, or a broken link, is an error to report and no cause to read another.
            false => Path::new(&file.path)
                .symlink_metadata()
                .map_or_else(|error| error.kind() == ErrorKind::PermissionDenied, |_| true),
        };
        let moved = !files.iter().any(is_here);
        let mut logs = Logs::default();
        for file in files {
            let path = Path::new(&file.path);
            let mut name = path.file_stem().and_then(|name| name.to_str()).unwrap_or_default();
            // A base name that several files share, such as `part-0`, says nothing of which table they are.
            let is_shared = || {
                files
                    .iter()
                    .any(|other| other.path != file.path && Path::new(&other.path).file_stem() == path.file_stem())
            };
            let binding = match is_here(file) {
                true => last_named(&self.named, name).cloned(),
                false => self.find(&[name])?,
            };
            let mut binding = binding.filter(|_| moved || !is_shared());
            // The files of a folder, such as `orders/part-0.parquet`, go by the folder's name.
            if binding.is_none() && moved {
                name = path.parent().and_then(|folder| folder.file_name()?.to_str()).unwrap_or_default();
                binding = self.find(&[name])?;
            }
            // A file that is bound to itself keeps its byte range.
            let own = path.canonicalize().ok().filter(|own| own.is_file());
            binding.take_if(
                |bound| matches!(bound, Binding::Path(bound) if own.is_some() && bound.canonicalize().ok() == own),
            );
            match binding {
                // The byte ranges were those of another file, so the table is read whole, and once.
                Some(_) if replaced.contains(&name) => {}
                Some(binding) => {
                    replaced.push(name);
                    parts.extend(binding.open(replay)?);
                }
                None if file.glob => {
                    let matches = glob::glob(&file.path).map_err(|error| Error::file(path, error))?;
                    let matches = matches.collect::<Result<Vec<_>, _>>().map_err(|error| Error::file(path, error))?;
                    if matches.is_empty() {
                        return Err(Error::file(path, "no file matches"));
                    }
                    current(matches, &mut logs)?
                        .iter()
                        .try_for_each(|path| open_path(path, Some(file.format), None, &mut logs, &mut parts))?;
                }
                None => open_path(path, Some(file.format), file.bytes.clone(), &mut logs, &mut parts)?,
            }
        }
        let name = files.first().and_then(|file| Path::new(&file.path).file_stem()?.to_str()).unwrap_or_default();
        Ok(Table { name: name.to_owned(), parts, shared: None })
    }

    /// Where a table that a plan writes is, or is to be.
    pub(crate) fn path_to_write(&self, parts: &[String]) -> Result<PathBuf> {
        let (name, last) = (parts.join("."), parts.last().map_or("", String::as_str));
        match (self.find_qualified(parts)?, self.directories.first()) {
            (Some(Binding::Path(path)), _) => Ok(path),
            (Some(_), _) => Err(Error::table(name, "it is not a file, so it cannot be written")),
            // A plan must not write outside the directory that it was given.
            (None, Some(_)) if Path::new(last).file_name() != Some(last.as_ref()) => {
                Err(Error::table(name, "its name cannot be that of a file"))
            }
            (None, Some(directory)) => Ok(directory.join(format!("{last}.parquet"))),
            (None, None) => Err(Error::Unbound { table: name }),
        }
    }
}

impl Binding {
    fn open(&self, replay: Option<&Context>) -> Result<Vec<Part>> {
        let source: Arc<dyn BatchSource> = match (self, replay) {
            (Self::Source(source), _) => source.clone(),
            (Self::Shared(table), _) => Arc::new(InMemory(table.batch().schema(), vec![table.batch().clone()])),
            (Self::Splits(splits), _) => {
                return Ok(splits.iter().map(ParquetSplit::fragment).map(Part::Open).collect());
            }
            (Self::Deferred(splits), _) => return Ok(splits.iter().cloned().map(Part::Deferred).collect()),
            (Self::Stream(stream), None) => stream.clone(),
            (Self::Stream(stream), Some(context)) => Arc::new(Replay::new(stream.clone(), context.clone())),
            (Self::Path(path), _) => {
                let mut parts = Vec::new();
                open_path(path, None, None, &mut Logs::default(), &mut parts)?;
                // A sink that has committed nothing yet is a table all the same.
                return if parts.is_empty() && !matches!(Listing::of(path)?, Listing::Committed(_)) {
                    Err(Error::file(path, "the folder has no data files"))
                } else {
                    Ok(parts)
                };
            }
        };
        Ok(vec![Part::Open(Arc::new(SourceFragment::new(source, None)))])
    }
}

fn open_path(
    path: &Path,
    format: Option<FileFormat>,
    bytes: Option<Range<u64>>,
    logs: &mut Logs,
    parts: &mut Vec<Part>,
) -> Result<()> {
    if path.is_dir() {
        let (Listing::Entries(entries) | Listing::Committed(entries)) = logs.list(path)?;
        return entries.iter().try_for_each(|entry| open_path(entry, format, None, logs, parts));
    }
    // Hive and Impala write Parquet files with no extension.
    let opened = catch(|| -> Result<Option<Arc<dyn Fragment>>, _> {
        Ok(match format.or(FileFormat::of(path)).unwrap_or(FileFormat::Parquet) {
            FileFormat::Parquet => Some(Arc::new(ParquetFile::open(path, bytes)?)),
            // Any other file is not split: it all belongs to the range that has its first byte.
            _ if bytes.is_some_and(|bytes| bytes.start > 0) => None,
            FileFormat::Csv => Some(Arc::new(CsvFile::open(path)?)),
            FileFormat::Arrow => {
                Some(Arc::new(SourceFragment::new(Arc::new(ArrowFile::open(path)?), Some(path.to_owned()))))
            }
        })
    });
    parts.extend(opened.map_err(|error| Error::file(path, error))?.map(Part::Open));
    Ok(())
}

/// The table that a directory's entry holds. Spark names a folder of files `NAME.parquet` as often as `NAME`.
fn table_name(path: &Path) -> Option<&str> {
    if FileFormat::of(path).is_some() {
        path.file_stem()?.to_str()
    } else {
        path.is_dir().then_some(path.file_name()?.to_str()?)
    }
}
