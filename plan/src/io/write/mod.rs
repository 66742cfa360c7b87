//! Stores rows as a table. The file appears only once it is whole, and never in place of rows that another writer has
//! added in the meantime.

mod categories;
mod file;
mod template;

use std::fs::{File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use farro_expr::types::zone::in_utc;
use farro_expr::types::{logical_type, retyped};
use farro_kernels::arrow::schema::{DataType, FieldRef, Schema, SchemaRef, TimeUnit};
use tempfile::TempPath;

pub use self::file::FileWriter;
use self::file::parquet_type;
use self::template::Template;
use super::FileReader;
use super::listing::Listing;
use crate::exec::{self, BoxOperator, from_iter};
use crate::rel::{FileFormat, WriteMode};
use crate::{Error, Result};

/// A write, settled against what is on disk.
pub(crate) enum Destination {
    /// The table exists, and the plan says to leave it.
    Ignore,
    New(PathBuf),
    Replace(PathBuf),
    /// One more file in this folder, like the Parquet files that are there.
    AddFile(PathBuf, Option<Template>),
    /// A file whose rows are kept, ahead of the new ones. Neither format can be added to in place.
    Rewrite(PathBuf),
}

impl Destination {
    /// Decides how `mode` applies to the table at `path`, before any work is done.
    pub fn new(table: &str, path: &Path, mode: WriteMode, schema: &SchemaRef) -> Result<Self> {
        const OTHER_COLUMNS: &str = "has other columns than the rows to add";
        let refuse = |reason: &str| Err(Error::table(table, format!("{} {reason}", path.display())));
        let is_csv = |file: &Path| FileFormat::of(file) == Some(FileFormat::Csv);
        match (mode, path.exists(), path.is_dir()) {
            (WriteMode::Insert, false, _) => refuse("does not exist, so nothing can be inserted into it"),
            (WriteMode::Replace, _, false) => Ok(Self::Replace(path.to_owned())),
            (_, false, _) => Ok(Self::New(path.to_owned())),
            (WriteMode::Ignore, ..) => Ok(Self::Ignore),
            (WriteMode::Fail, ..) => refuse("already exists"),
            (WriteMode::Replace, ..) => refuse("is a folder, which farro does not replace"),
            (_, _, false) if is_csv(path) => refuse("is CSV, which farro does not add rows to"),
            (_, _, true) => {
                let entries = match Listing::of(path)? {
                    Listing::Committed(_) => return refuse("is a streaming sink's, whose log would not list the rows"),
                    Listing::Entries(entries) if entries.iter().any(|entry| entry.is_dir()) => {
                        return refuse("has folders inside, and farro does not partition rows");
                    }
                    Listing::Entries(entries) => entries,
                };
                let Some(first) = entries.first() else { return Ok(Self::AddFile(path.to_owned(), None)) };
                if is_csv(first) {
                    return refuse("holds CSV, which farro does not add rows to");
                }
                let file = FileReader::open(first)?;
                let stored = as_added_to(&file, schema);
                if file.int96_columns().iter().any(|&column| stored.field(column).data_type().is_nested()) {
                    return refuse("has INT96 timestamps inside a nested column, which farro does not write");
                }
                if !has_columns(&stored, schema) {
                    return refuse(OTHER_COLUMNS);
                }
                let is_parquet = FileFormat::of(first) != Some(FileFormat::Arrow);
                match is_parquet.then(|| Template::to_accompany(first, &stored, schema)).transpose() {
                    Ok(template) => Ok(Self::AddFile(path.to_owned(), template)),
                    Err(reason) => refuse(&format!("cannot be added to: {reason}")),
                }
            }
            _ => match FileReader::open(path)? {
                file if !file.int96_columns().is_empty() => {
                    refuse("has INT96 timestamps, which rewriting it would change; put it in a folder, and add to that")
                }
                file if has_columns(&file.schema(), schema) => match Template::to_replace(path, &file.schema()) {
                    Ok(_) => Ok(Self::Rewrite(path.to_owned())),
                    Err(reason) => refuse(&format!("cannot be added to: {reason}")),
                },
                _ => refuse(OTHER_COLUMNS),
            },
        }
    }
}

/// A file's columns as a new file beside it takes them. `INT96` records no unit and no zone, so those of the rows
/// serve, unless they are finer than the file is read in, or lack a zone that it is read with.
fn as_added_to(file: &FileReader, rows: &Schema) -> SchemaRef {
    let stored = file.schema();
    let mut fields = stored.fields().to_vec();
    for &column in file.int96_columns().iter().filter(|&&column| column < rows.fields().len()) {
        if let DataType::Timestamp(finest, theirs) = stored.field(column).data_type()
            && let ours @ DataType::Timestamp(unit, zone) = rows.field(column).data_type()
            && unit <= finest
            && (theirs.is_none() || zone.is_some())
        {
            fields[column] = Arc::new(stored.field(column).clone().with_data_type(ours.clone()));
        }
    }
    Arc::new(Schema::new(fields))
}

fn has_columns(stored: &Schema, rows: &Schema) -> bool {
    let plain = |data_type: DataType| match logical_type(&data_type) {
        // A plan has no such types. The writer fails on a value that does not fit.
        unsigned if unsigned.is_unsigned_integer() => DataType::Int64,
        DataType::LargeList(item) => DataType::List(item),
        // An instant is the same one in any zone.
        other => in_utc(&other),
    };
    let alike = |(stored, new): (&FieldRef, &FieldRef)| {
        let (stored, new) = (retyped(stored, &plain), retyped(new, &plain));
        // Parquet holds seconds as milliseconds.
        let forms = [retyped(&new, &parquet_type), new];
        stored.name().eq_ignore_ascii_case(forms[1].name())
            && forms.iter().any(|form| stored.data_type().equals_datatype(form.data_type()))
    };
    stored.fields().len() == rows.fields().len() && stored.fields().iter().zip(rows.fields()).all(alike)
}

/// Writes all of `input`, and then yields it again from the file if `returns_rows`, so that the write is whole
/// however few of its rows are asked for.
pub(crate) fn write(
    mut input: BoxOperator,
    destination: &Destination,
    schema: &SchemaRef,
    returns_rows: bool,
) -> Result<BoxOperator> {
    let (mut old_rows, mut original) = (0, None);
    let mut writer = match destination {
        Destination::Ignore => return Ok(from_iter(std::iter::empty())),
        Destination::New(path) | Destination::Replace(path) => FileWriter::create(path, schema)?,
        Destination::AddFile(folder, None) => FileWriter::create(free_name(folder), schema)?,
        Destination::AddFile(folder, Some(template)) => FileWriter::like(&free_name(folder), template)?,
        Destination::Rewrite(path) => {
            original = Some(File::open(path).map_err(|error| Error::file(path, error))?);
            let old = FileReader::open(path)?;
            let template = Template::to_replace(path, &old.schema()).map_err(|error| Error::file(path, error))?;
            let mut writer = FileWriter::like(path, &template)?;
            for batch in old {
                let batch = batch?;
                old_rows += batch.num_rows();
                writer.write(&batch)?;
            }
            writer
        }
    };
    let mut new_rows = 0;
    while let Some(batch) = input.next()? {
        new_rows += batch.num_rows();
        writer.write(&batch)?;
    }
    let path = writer.finish_with(|whole, path| Ok(place(whole, path, destination, original)?))?;
    let schema = Arc::clone(schema);
    let has_nanoseconds = |field: &FieldRef| matches!(field.data_type(), DataType::Timestamp(TimeUnit::Nanosecond, _));
    let stored = FileReader::open_with(&path, !schema.fields().iter().any(has_nanoseconds))?;
    let stored = exec::map(from_iter(stored), move |batch| {
        let columns = batch.columns().iter().zip(schema.fields());
        let columns = columns.map(|(column, field)| farro_kernels::compat::cast::cast(column, field.data_type()));
        Ok(crate::batch::new(columns.collect::<Result<_, _>>()?, batch.num_rows()))
    });
    Ok(crate::operator::rowwise::fetch(stored, old_rows, if returns_rows { new_rows } else { 0 }))
}

fn free_name(folder: &Path) -> PathBuf {
    let mut names = (0u64..).map(|number| folder.join(format!("part-{number:05}.parquet")));
    names.find(|name| name.symlink_metadata().is_err()).expect("the numbers do not run out")
}

/// Gives a whole file its name. `original` is the file that was at `path` when its rows were copied.
fn place(mut whole: TempPath, path: &Path, destination: &Destination, original: Option<File>) -> io::Result<PathBuf> {
    if let Some(original) = &original {
        // Of the writers that copied one file, the first to lock it replaces it, and the others then see that.
        original.lock()?;
        let version = |file: Metadata| (file.len(), file.modified().ok(), file.created().ok());
        if version(original.metadata()?) != version(path.metadata()?) {
            return Err(io::Error::other("another writer replaced it in the meantime, so no rows were added"));
        }
    }
    let mut path = path.to_owned();
    match destination {
        Destination::New(_) => whole.persist_noclobber(&path)?,
        Destination::AddFile(folder, _) => {
            while let Err(failure) = whole.persist_noclobber(&path) {
                if failure.error.kind() != ErrorKind::AlreadyExists {
                    return Err(failure.error);
                }
                (whole, path) = (failure.path, free_name(folder));
            }
        }
        _ => whole.persist(&path)?,
    }
    Ok(path)
}
