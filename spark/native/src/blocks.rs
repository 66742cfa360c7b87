//! Blocks that pass through the JVM as bytes: those fetched from a shuffle, and those of a broadcast.

use std::sync::Mutex;

use farro_plan::SharedTable;
use farro_plan::arrow::array::RecordBatch;
use farro_plan::arrow::schema::SchemaRef;
use farro_shuffle::{Decoder, Partitioning, PushSink, ReadOptions, WriteOptions, Writer};
use jni::objects::{JByteArray, JObjectArray};

use crate::boundary::{Result, methods};
use crate::handles::{self, lock};
use crate::plans;

/// A batch is taken by the next operator as it is, so it has that one's cap.
const BATCH_BYTES: usize = 16 << 20;

struct Decoding {
    decoder: Decoder,
    /// Where the JVM's bytes are copied to.
    staged: Vec<i8>,
}

pub fn to_blocks(schema: SchemaRef, batch: &RecordBatch, options: WriteOptions) -> Result<Vec<u8>> {
    let mut blocks = Vec::new();
    let sink = PushSink::new(usize::MAX, |_, block: &[u8]| std::io::Write::write_all(&mut blocks, block));
    let mut writer = Writer::new(schema, Partitioning::single(), sink, options)?;
    writer.push(batch)?;
    writer.finish()?;
    Ok(blocks)
}

methods! {
    fn newDecoder(env, schema: JByteArray<'jvm>) -> i64 {
        let decoder = Decoder::new(plans::schema(env, &schema)?, ReadOptions::default().with_batch_bytes(BATCH_BYTES))?;
        Ok(handles::insert(Mutex::new(Decoding { decoder, staged: Vec::new() })))
    }

    fn feed(env, decoder: i64, bytes: JByteArray<'jvm>, length: i32) -> () {
        let decoding = handles::get::<Mutex<Decoding>>(decoder)?;
        let Decoding { decoder, staged } = &mut *lock(&decoding);
        staged.resize(length.max(0) as usize, 0);
        env.get_byte_array_region(bytes, 0, staged)?;
        decoder.push(bytemuck::cast_slice(staged));
        Ok(())
    }

    fn decode(_, decoder: i64) -> i64 {
        let batch = lock(&*handles::get::<Mutex<Decoding>>(decoder)?).decoder.next_batch()?;
        Ok(batch.map_or(0, handles::insert))
    }

    fn endPart(_, decoder: i64) -> () {
        Ok(lock(&*handles::get::<Mutex<Decoding>>(decoder)?).decoder.end_part()?)
    }

    fn endInput(_, decoder: i64) -> () {
        lock(&*handles::get::<Mutex<Decoding>>(decoder)?).decoder.end();
        Ok(())
    }

    fn encode(env, schema: JByteArray<'jvm>, batch: i64) -> JByteArray<'jvm> {
        let blocks = to_blocks(plans::schema(env, &schema)?, &*handles::get(batch)?, WriteOptions::default())?;
        Ok(env.byte_array_from_slice(&blocks)?)
    }

    fn newSharedTable(env, schema: JByteArray<'jvm>, blocks: JObjectArray<'jvm>) -> i64 {
        let schema = plans::schema(env, &schema)?;
        let whole = ReadOptions::default().with_batch_rows(1 << 30).with_batch_bytes(usize::MAX);
        let (mut decoder, mut batches) = (Decoder::new(schema.clone(), whole)?, Vec::new());
        let count = env.get_array_length(&blocks)?;
        for index in 0..=count {
            if index == count {
                decoder.end();
            } else {
                let block = JByteArray::from(env.get_object_array_element(&blocks, index)?);
                decoder.push_buffer(env.convert_byte_array(&block)?.into());
                env.delete_local_ref(block)?;
            }
            while let Some(batch) = decoder.next_batch()? {
                batches.push(batch);
            }
        }
        Ok(handles::insert(SharedTable::new(schema, &batches)?))
    }

    fn sharedTableBytes(_, table: i64) -> i64 {
        Ok(handles::get::<SharedTable>(table)?.bytes() as i64)
    }
}
