//! Writes a file with the schema that Spark's own writer would give it, to a stream of the JVM's.

use std::io::BufWriter;
use std::sync::{Arc, Mutex};

use ::parquet::basic::Type as Physical;
use ::parquet::errors::ParquetError;
use ::parquet::file::metadata::KeyValue;
use ::parquet::file::properties::{EnabledStatistics, WriterProperties};
use ::parquet::file::writer::SerializedFileWriter;
use ::parquet::schema::parser::parse_message_type;
use ::parquet::schema::types::{SchemaDescriptor, Type};
use farro_plan::arrow::array::RecordBatch;
use farro_plan::{Budget, ParquetWriter};
use jni::objects::{JByteArray, JObject, JObjectArray, JString};
use jni::sys::jboolean;

use crate::boundary::{Result, methods, string, strings};
use crate::handles::{self, lock};
use crate::host::{Host, Output};
use crate::plans;

struct Writer {
    file: ParquetWriter<BufWriter<Output>>,
    group_bytes: usize,
    memory: Arc<Host>,
    reserved: usize,
}

impl Writer {
    fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        self.file.write(batch)?;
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
        let mut properties = WriterProperties::builder()
            .set_compression(string(env, &codec)?.parse()?)
            .set_data_page_size_limit(page_bytes as usize)
            .set_dictionary_enabled(dictionaries != 0)
            .set_key_value_metadata(Some(footer));
        // The bounds would leave NaN out, and Spark would then skip rows where it is the greatest value.
        for column in SchemaDescriptor::new(stored.clone()).columns() {
            if matches!(column.physical_type(), Physical::FLOAT | Physical::DOUBLE | Physical::INT96) {
                properties = properties.set_column_statistics_enabled(column.path().clone(), EnabledStatistics::None);
            }
        }
        let stream = BufWriter::with_capacity(1 << 20, Output(Host::new(env, &output)?));
        let file = SerializedFileWriter::new(stream, stored, Arc::new(properties.build()))?;
        let (file, memory) = (ParquetWriter::new(file, plans::schema(env, &schema)?)?, Host::new(env, &memory)?);
        let writer = Writer { file, group_bytes: group_bytes as usize, memory, reserved: 0 };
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
