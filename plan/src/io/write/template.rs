//! What a file says of its table besides the rows, so that a file with more of its rows can say the same.
//!
//! Arrow's types hold less than Parquet's: not a UUID, JSON, an enumeration or a variant. So a Parquet file's own
//! schema and key-value metadata are kept, and not made again from Arrow's.

use std::cell::Cell;
use std::collections::HashMap;
use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use farro_expr::types::retyped;
use farro_kernels::arrow::schema::{DataType, Field, FieldRef, Schema, SchemaRef};
use parquet::arrow::{ARROW_SCHEMA_META_KEY, ArrowSchemaConverter, encode_arrow_schema};
use parquet::basic::{Compression, ConvertedType, Repetition, Type as Physical};
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::schema::types::{ColumnDescPtr, SchemaDescriptor, Type, TypePtr};

use super::categories::{Categories, widened};
use super::file::without_dictionaries;
use crate::BoxError;
use crate::rel::FileFormat;

/// Spark tells by these which calendar a file's writer used, and ours is never the Julian one.
const WRITER_KEYS: [&str; 4] = [
    "org.apache.spark.version",
    "org.apache.spark.legacyDateTime",
    "org.apache.spark.legacyINT96",
    "org.apache.spark.timeZone",
];

/// How to write a file.
pub(crate) struct Template {
    /// The types in which the encoder takes the rows.
    pub(super) schema: SchemaRef,
    pub(super) footer: Footer,
    pub(super) categories: Categories,
}

pub(super) enum Footer {
    Parquet { schema: SchemaDescriptor, metadata: Vec<KeyValue>, compression: Compression },
    Arrow { metadata: HashMap<String, String> },
}

impl Template {
    /// For a file that takes the place of the one at `path`, which is read as `schema`. Fails if that would lose anything.
    pub fn to_replace(path: &Path, schema: &SchemaRef) -> Result<Self, BoxError> {
        if FileFormat::require(path)? == FileFormat::Arrow {
            if schema.fields().iter().any(|field| without_dictionaries(field) != *field) {
                return Err("an Arrow file's dictionaries cannot take new values".into());
            }
            let reader = arrow_ipc::reader::FileReader::try_new(File::open(path)?, None)?;
            let metadata = reader.custom_metadata().iter().map(|(key, value)| (key.clone(), value.clone())).collect();
            return Ok(Self {
                schema: schema.clone(),
                footer: Footer::Arrow { metadata },
                categories: Categories::default(),
            });
        } else if schema.flattened_fields().iter().any(|field| field.dict_is_ordered() == Some(true)) {
            return Err("the order of its categories would be lost".into());
        }
        let mut template = Self::parquet(path, schema, &|_| false)?;
        let fields = Vec::from_iter(schema.fields().iter().map(widened));
        if let Footer::Parquet { metadata, .. } = &mut template.footer
            && let Some(entry) = metadata.iter_mut().find(|entry| entry.key == ARROW_SCHEMA_META_KEY)
            && fields != schema.fields()[..]
        {
            let mut about = schema.metadata().clone();
            about.retain(|key, _| !WRITER_KEYS.contains(&key.as_str()));
            entry.value = Some(encode_arrow_schema(&Schema::new_with_metadata(fields, about)));
        }
        Ok(template)
    }

    /// For a Parquet file beside the one at `path`. A column that is nullable in `rows` may have nulls.
    pub fn to_accompany(path: &Path, schema: &SchemaRef, rows: &Schema) -> Result<Self, BoxError> {
        // Readers need the same keys in all of a table's files, so these cannot be widened.
        let template = Self::parquet(path, schema, &|column| rows.field(column).is_nullable())?;
        Ok(Self { categories: Categories::of(schema), ..template })
    }

    fn parquet(path: &Path, schema: &Schema, takes_nulls: &dyn Fn(usize) -> bool) -> Result<Self, BoxError> {
        let footer = ParquetMetaDataReader::new().parse_and_finish(&File::open(path)?)?;
        let (file, stored) = (footer.file_metadata(), footer.file_metadata().schema_descr());
        let mut metadata = file.key_value_metadata().cloned().unwrap_or_default();
        metadata.retain(|entry| !WRITER_KEYS.contains(&entry.key.as_str()));
        if metadata.iter().any(|entry| entry.key == "geo") {
            return Err("its GeoParquet metadata describes the rows that it has now".into());
        } else if schema.fields().iter().any(has_interval) {
            return Err("farro does not write Parquet's INTERVAL".into());
        }

        let mut fields = Vec::from_iter(schema.fields().iter().map(without_dictionaries));
        let ours = ArrowSchemaConverter::new().convert(&Schema::new(fields.clone()))?;
        if ours.num_columns() != stored.num_columns() || fields.len() != stored.root_schema().get_fields().len() {
            return Err("farro does not read all of its columns".into());
        }
        let mut leaves = stored.columns().iter().zip(ours.columns());
        let mut columns = Vec::new();
        for (index, column) in stored.root_schema().get_fields().iter().enumerate() {
            let mut repetition = column.get_basic_info().repetition();
            if repetition == Repetition::REQUIRED && takes_nulls(index) {
                repetition = Repetition::OPTIONAL;
                fields[index] = Arc::new(Field::clone(&fields[index]).with_nullable(true));
            }
            columns.push(writable(column, repetition, &mut leaves)?);
        }
        let root = Type::group_type_builder(stored.name()).with_fields(columns).build()?;
        let chunk = footer.row_groups().first().and_then(|group| group.columns().first());
        let compression = chunk.map_or(Compression::SNAPPY, |chunk| chunk.compression());
        let footer = Footer::Parquet { schema: SchemaDescriptor::new(Arc::new(root)), metadata, compression };
        Ok(Self { schema: Arc::new(Schema::new(fields)), footer, categories: Categories::default() })
    }
}

fn has_interval(field: &FieldRef) -> bool {
    let found = Cell::new(false);
    retyped(field, &|data_type| {
        found.set(found.get() || matches!(data_type, DataType::Interval(_)));
        data_type
    });
    found.get()
}

/// A stored type in a form that the encoder can fill. `leaves` pairs each stored leaf with the encoder's own choice.
fn writable<'a>(
    stored: &Type,
    repetition: Repetition,
    leaves: &mut impl Iterator<Item = (&'a ColumnDescPtr, &'a ColumnDescPtr)>,
) -> Result<TypePtr, BoxError> {
    let info = stored.get_basic_info();
    let id = info.has_id().then(|| info.id());
    if stored.is_group() {
        let fields =
            stored.get_fields().iter().map(|field| writable(field, field.get_basic_info().repetition(), leaves));
        let group = Type::group_type_builder(stored.name())
            .with_repetition(repetition)
            .with_id(id)
            .with_logical_type(info.logical_type_ref().cloned())
            .with_converted_type(info.converted_type())
            .with_fields(fields.collect::<Result<_, _>>()?);
        return Ok(Arc::new(group.build()?));
    }
    let (theirs, ours) = leaves.next().expect("there is a pair for each leaf");
    let levels = |leaf: &ColumnDescPtr| (leaf.max_def_level(), leaf.max_rep_level());
    // A decimal is the same one in any physical type.
    let is_ours = theirs.converted_type() == ConvertedType::DECIMAL;
    let fits = is_ours
        || (theirs.physical_type() == Physical::INT96 && theirs.path().parts().len() == 1)
        || theirs.converted_type() == ConvertedType::DATE
        || theirs.physical_type() == ours.physical_type();
    if !fits || levels(theirs) != levels(ours) {
        return Err(format!("farro cannot write its column {} as it is stored", theirs.path()).into());
    }
    let leaf = if is_ours { ours } else { theirs };
    let leaf = Type::primitive_type_builder(stored.name(), leaf.physical_type())
        .with_repetition(repetition)
        .with_id(id)
        .with_logical_type(leaf.logical_type_ref().cloned())
        .with_converted_type(leaf.converted_type())
        .with_length(leaf.type_length())
        .with_precision(leaf.type_precision())
        .with_scale(leaf.type_scale());
    Ok(Arc::new(leaf.build()?))
}
