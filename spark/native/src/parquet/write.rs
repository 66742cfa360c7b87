//! Writes a file with the schema that Spark's own writer would give it, to a stream of the JVM's.

use std::io::BufWriter;
use std::sync::{Arc, Mutex};

use ::parquet::basic::Repetition;
use ::parquet::errors::ParquetError;
use ::parquet::file::metadata::KeyValue;
use ::parquet::file::properties::WriterProperties;
use ::parquet::schema::parser::parse_message_type;
use ::parquet::schema::types::Type;
use farro_kernels::compat::cast::cast;
use farro_plan::arrow::array::{Array, ArrayRef, RecordBatch, RecordBatchOptions, make_array};
use farro_plan::arrow::schema::{ArrowError, DataType, FieldRef, Schema, SchemaRef};
use farro_plan::{Budget, ParquetWriter};
use jni::objects::{JByteArray, JObject, JObjectArray, JString};
use jni::sys::jboolean;

use crate::boundary::{Result, methods, string, strings};
use crate::handles::{self, lock};
use crate::host::{Host, Output};
use crate::plans;

/// Spark keeps the bounds of a chunk's strings whole, so that values with a long common prefix can be told apart.
const BOUND_BYTES: usize = 1024;

struct Writer {
    /// The columns as batches have them, in which anything may be null, and as the file declares them.
    schemas: [SchemaRef; 2],
    file: ParquetWriter<BufWriter<Output>>,
    group_bytes: usize,
    memory: Arc<Host>,
    reserved: usize,
}

impl Writer {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        let [nullable, declared] = &self.schemas;
        let columns = batch.columns().iter().zip(nullable.fields().iter().zip(declared.fields()));
        let columns = columns.map(|(column, (from, to))| as_declared(cast(column.as_ref(), from.data_type())?, to));
        let columns = columns.collect::<Result<_, ArrowError>>()?;
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        self.file.write(&RecordBatch::try_new_with_options(declared.clone(), columns, &options)?)?;
        let (held, is_full) = (self.file.memory_size(), self.file.in_progress_size() >= self.group_bytes);
        if is_full || (held > self.reserved && !self.memory.try_reserve(held - self.reserved)) {
            return self.end_group();
        }
        self.reserved = self.reserved.max(held);
        Ok(())
    }

    fn end_group(&mut self) -> Result<()> {
        self.file.flush()?;
        self.memory.release(std::mem::take(&mut self.reserved));
        Ok(())
    }
}

/// The field, nullable only where its type in Parquet is optional.
fn declared(field: &FieldRef, stored: &Type) -> FieldRef {
    let data_type = match field.data_type() {
        DataType::List(item) => DataType::List(declared(item, &stored.get_fields()[0].get_fields()[0])),
        DataType::Map(entries, sorted) => DataType::Map(declared(entries, &stored.get_fields()[0]), *sorted),
        DataType::Struct(fields) => DataType::Struct(
            fields.iter().zip(stored.get_fields()).map(|(field, part)| declared(field, part)).collect(),
        ),
        other => other.clone(),
    };
    let is_optional = stored.get_basic_info().repetition() == Repetition::OPTIONAL;
    Arc::new(field.as_ref().clone().with_data_type(data_type).with_nullable(is_optional))
}

/// Where Spark has promised a value, its generated code does not look for a null, and takes what lies in the slot.
fn as_declared(column: ArrayRef, field: &FieldRef) -> Result<ArrayRef, ArrowError> {
    let nulls = column.nulls().filter(|_| field.is_nullable()).cloned();
    let parts = match field.data_type() {
        same if same == column.data_type() && (field.is_nullable() || column.null_count() == 0) => return Ok(column),
        DataType::List(part) | DataType::Map(part, _) => std::slice::from_ref(part),
        DataType::Struct(fields) => fields,
        _ => &[],
    };
    let data = column.to_data();
    let children = data.child_data().iter().zip(parts);
    let children = children.map(|(child, part)| Ok(as_declared(make_array(child.clone()), part)?.to_data()));
    let children = children.collect::<Result<_, ArrowError>>()?;
    Ok(make_array(data.into_builder().data_type(field.data_type().clone()).nulls(nulls).child_data(children).build()?))
}

/// The type with other names for its fields, depth first. The text of a schema cannot quote a name.
fn renamed(stored: &Type, names: &mut impl Iterator<Item = String>) -> Result<Arc<Type>, ParquetError> {
    let (about, name) = (stored.get_basic_info(), names.next().unwrap_or_default());
    let logical = about.logical_type_ref().cloned();
    Ok(Arc::new(match *stored {
        Type::GroupType { ref fields, .. } => {
            let fields = fields.iter().map(|field| renamed(field, names)).collect::<Result<_, _>>()?;
            let group = Type::group_type_builder(&name).with_logical_type(logical).with_fields(fields);
            if about.has_repetition() { group.with_repetition(about.repetition()) } else { group }.build()?
        }
        Type::PrimitiveType { physical_type, type_length, scale, precision, .. } => {
            let sized = Type::primitive_type_builder(&name, physical_type).with_length(type_length);
            sized
                .with_precision(precision)
                .with_scale(scale)
                .with_logical_type(logical)
                .with_repetition(about.repetition())
                .build()?
        }
    }))
}

methods! {
    fn newParquetWriter(
        env,
        schema: JByteArray<'jvm>,
        message: JString<'jvm>,
        names: JObjectArray<'jvm>,
        footer: JObjectArray<'jvm>,
        codec: JString<'jvm>,
        group_bytes: i64,
        page_bytes: i32,
        dictionaries: jboolean,
        output: JObject<'jvm>,
        memory: JObject<'jvm>,
    ) -> i64 {
        let stored = renamed(&parse_message_type(&string(env, &message)?)?, &mut strings(env, &names)?.into_iter())?;
        let footer = strings(env, &footer)?
            .as_chunks()
            .0
            .iter()
            .map(|[key, value]| KeyValue::new(key.clone(), value.clone()))
            .collect();
        let properties = WriterProperties::builder()
            .set_compression(string(env, &codec)?.parse()?)
            .set_data_page_size_limit(page_bytes as usize)
            .set_dictionary_enabled(dictionaries != 0)
            .set_statistics_truncate_length(Some(BOUND_BYTES))
            .set_key_value_metadata(Some(footer));
        let nullable = plans::schema(env, &schema)?;
        let fields = nullable.fields().iter().zip(stored.get_fields()).map(|(field, part)| declared(field, part));
        let schema = Arc::new(Schema::new(Vec::from_iter(fields)));
        let stream = BufWriter::with_capacity(1 << 20, Output(Host::new(env, &output)?));
        let file = ParquetWriter::new(stream, schema.clone(), stored, properties.build())?;
        let (schemas, memory) = ([nullable, schema], Host::new(env, &memory)?);
        let writer = Writer { schemas, file, group_bytes: group_bytes as usize, memory, reserved: 0 };
        Ok(handles::insert(Mutex::new(writer)))
    }

    fn writeParquet(_, writer: i64, batch: i64, start: i32, count: i32) -> () {
        lock(&*handles::get::<Mutex<Writer>>(writer)?)
            .write(&handles::get::<RecordBatch>(batch)?.slice(start as usize, count as usize))
    }

    fn finishParquet(_, writer: i64) -> () {
        let writer = handles::get::<Mutex<Writer>>(writer)?;
        let mut writer = lock(&writer);
        writer.end_group()?;
        Ok(writer.file.finish()?)
    }
}
