//! The files of a task's scan. Each is opened when its turn is near, and is then read by us or else by Spark.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use farro_plan::arrow::array::RecordBatch;
use farro_plan::arrow::array::cast::AsArray;
use farro_plan::arrow::array::types::Int64Type;
use farro_plan::arrow::schema::{Schema, SchemaRef};
use farro_plan::{
    BoxError, ChecksumMismatch, DeferredSplit, DeletedKeys, Error, HostFile, ParquetSplit, Recovery, Split,
};
use jni::JNIEnv;
use jni::objects::{JByteArray, JIntArray, JLongArray, JObject, JObjectArray, JString};

use super::exact::{self, Requested, Rules};
use super::local::CountedFile;
use crate::boundary::{Result, attempt, indices, methods, string, strings, words};
use crate::host::{Host, Input};
use crate::remote::File;
use crate::stage::Stage;
use crate::{handles, plans};

/// The Scala class `ReadSettings`, which documents them.
struct Settings {
    statistics: bool,
    page_index: bool,
    page_checksums: bool,
    local_checksums: bool,
    membership: bool,
}

impl Settings {
    fn of(env: &mut JNIEnv, settings: &JObject) -> Result<Self> {
        let mut flag = |name| env.call_method(settings, name, "()Z", &[])?.z();
        Ok(Self {
            statistics: flag("statistics")?,
            page_index: flag("pageIndex")?,
            page_checksums: flag("pageChecksums")?,
            local_checksums: flag("localChecksums")?,
            membership: flag("membership")?,
        })
    }
}

/// The ids of the Scala object `Origin`, which documents them.
const STORED: u8 = 0;
const CONSTANT: u8 = 1;
const DEFAULT: u8 = 2;
const POSITION: u8 = 3;
const INHERITED: u8 = 4;
const ROW_ID: u8 = 5;

struct Files {
    /// The Scala trait `Files`.
    host: Arc<Host>,
    schema: SchemaRef,
    requested: Vec<Requested>,
    /// For each file, one for each column.
    origins: Vec<u8>,
    /// A row for each file, of the columns at `valued`.
    constants: Arc<RecordBatch>,
    valued: Vec<usize>,
    rules: Rules,
    settings: Settings,
    local_bytes: Arc<AtomicU64>,
}

struct PartitionedFile {
    files: Arc<Files>,
    index: usize,
    path: String,
    range: Range<u64>,
    /// `None` for a local file.
    size: Option<u64>,
    rows: u64,
    is_native: bool,
}

impl PartitionedFile {
    /// Spark's reader knows what to do about a file that cannot be opened, as about one that is gone.
    fn open_natively(&self) -> Option<ParquetSplit> {
        let Files { host, rules, settings, local_bytes, .. } = Some(&*self.files).filter(|_| self.is_native)?;
        let file: Arc<dyn HostFile> = match self.size {
            Some(size) => Arc::new(File(host.clone(), self.index as i32, size)),
            None => {
                Arc::new(CountedFile::open(self.path.as_ref(), settings.local_checksums, local_bytes.clone()).ok()?)
            }
        };
        let mut split = ParquetSplit::open_hosted(&self.path, file, self.range.clone()).ok()?;
        if exact::is_unmapped(&split, rules) {
            split = split.with_name_mapping(|path| host.field_id(self.index, path).ok()?).ok()?;
        }
        let mut split = self.with_columns(split)?;
        let rows = split.row_positions();
        if !rows.is_empty() {
            let ask = |method| host.call_for_words(method, [self.index as u64, rows.start, rows.end]).ok()?;
            split = split.with_deleted_bitmap(&ask("deletedRows")?);
            for keys in ask("deletedKeys")? {
                split = split.with_deleted_keys(handles::get(keys as i64).ok()?);
            }
        }
        Some(
            split
                .with_statistics(settings.statistics)
                .with_membership_filters(settings.membership)
                .with_page_index(settings.page_index)
                .with_page_checksums(settings.page_checksums),
        )
    }

    /// Says where each column comes from, unless Spark's reader might have other values for one.
    fn with_columns(&self, mut split: ParquetSplit) -> Option<ParquetSplit> {
        let Files { requested, origins, constants, valued, rules, .. } = &*self.files;
        let origins = &origins[self.index * requested.len()..][..requested.len()];
        let stored = requested.iter().zip(origins).filter(|(_, origin)| !matches!(**origin, CONSTANT | POSITION));
        let table = Schema::new(exact::resolve(&split, &Vec::from_iter(stored.map(|(field, _)| field)), rules)?);
        for (column, (Requested { field, .. }, &origin)) in requested.iter().zip(origins).enumerate() {
            let value = || Some(constants.column(valued.binary_search(&column).ok()?).slice(self.index, 1));
            let number = || value()?.as_primitive_opt::<Int64Type>()?.iter().next()?;
            split = match origin {
                STORED => split,
                DEFAULT if !table.field_with_name(field.name()).is_ok_and(exact::is_missing) => split,
                POSITION => split.with_row_positions(field.name()),
                INHERITED => split.with_inherited_value(field.name(), number()?),
                ROW_ID => split.with_inherited_row_ids(field.name(), number()?),
                _ => split.with_constant(field.name(), value()?),
            };
        }
        if table.flattened_fields().iter().all(|field| field.metadata().is_empty()) {
            return Some(split);
        }
        split.with_field_ids(&table).ok()
    }

    fn on_spark(&self) -> Split {
        let Files { host, schema, .. } = &*self.files;
        Split::Source(Arc::new(Input { host: host.clone(), index: self.index, schema: schema.clone(), rows: None }))
    }
}

impl DeferredSplit for PartitionedFile {
    fn estimated_rows(&self) -> u64 {
        self.rows
    }

    fn open(&self) -> Result<Split, BoxError> {
        Ok(self.open_natively().map_or_else(|| self.on_spark(), Split::Parquet))
    }

    fn host_file(&self) -> Option<Arc<dyn HostFile>> {
        Some(Arc::new(File(self.files.host.clone(), self.index as i32, self.size?)))
    }

    fn open_ahead(&self) -> Option<ParquetSplit> {
        attempt(|| self.open_natively())
    }

    /// Spark's reader may get through a file that ours does not, and otherwise has its own error for it. But it does not
    /// verify pages unless it is told to.
    fn recover(&self, error: &Error, has_rows: bool) -> Recovery {
        let call = |method| self.files.host.call(method, self.index);
        match call("ignoresFailure") {
            Ok(0) if matches!(error, Error::File { source, .. } if source.is::<ChecksumMismatch>()) => Recovery::Fail,
            Ok(0) if !has_rows => Recovery::Retry(self.on_spark()),
            Ok(0) => {
                while call("next").is_ok_and(|batch| batch != 0) {}
                Recovery::Fail
            }
            Ok(_) => Recovery::Skip,
            Err(_) => Recovery::Fail,
        }
    }
}

methods! {
    fn bindFiles(
        env,
        stage: i64,
        name: JString<'jvm>,
        schema: JByteArray<'jvm>,
        paths: JObjectArray<'jvm>,
        numbers: JLongArray<'jvm>,
        origins: JByteArray<'jvm>,
        files: JObject<'jvm>,
        constants: i64,
        valued: JIntArray<'jvm>,
        fields: JLongArray<'jvm>,
        rules: JObject<'jvm>,
        settings: JObject<'jvm>,
    ) -> i64 {
        let (schema, rules) = (plans::schema(env, &schema)?, Rules::of(env, &rules)?);
        let files = Arc::new(Files {
            host: Host::new(env, &files)?,
            requested: Requested::all(schema.fields(), &mut words(env, &fields)?.as_chunks().0.iter(), &rules),
            schema,
            origins: env.convert_byte_array(origins)?,
            constants: handles::get(constants)?,
            valued: indices(env, &valued)?,
            rules,
            settings: Settings::of(env, &settings)?,
            local_bytes: Arc::default(),
        });
        let mut splits = Vec::<Arc<dyn DeferredSplit>>::new();
        for (index, path) in strings(env, &paths)?.into_iter().enumerate() {
            let mut own = [0; 5];
            env.get_long_array_region(&numbers, (index * own.len()) as i32, &mut own)?;
            let [start, end, size, rows, is_native] = own;
            let (range, size) = (start as u64..end as u64, size.try_into().ok());
            let (files, rows, is_native) = (files.clone(), rows as u64, is_native != 0);
            splits.push(Arc::new(PartitionedFile { files, index, path, range, size, rows, is_native }));
        }
        let name = string(env, &name)?;
        handles::get::<Stage>(stage)?.bind(|tables| tables.with_deferred_splits(name, splits));
        Ok(handles::insert(files.local_bytes.clone()))
    }

    fn newDeletedKeys(env, schema: JByteArray<'jvm>, batches: JLongArray<'jvm>) -> i64 {
        let batch = |handle| Ok(RecordBatch::clone(&*handles::get(handle as i64)?));
        let batches = words(env, &batches)?.into_iter().map(batch).collect::<Result<Vec<_>>>()?;
        Ok(handles::insert(DeletedKeys::new(&*plans::schema(env, &schema)?, &batches)?))
    }

    fn localBytesRead(_, counter: i64) -> i64 {
        Ok(handles::get::<Arc<AtomicU64>>(counter)?.load(Ordering::Relaxed) as i64)
    }
}
