//! The block reader on arbitrary bytes.
//!
//! A fuzzer cannot guess a checksum, so as a rule the input is framed as blocks with a correct one. The reader must
//! give an error with an offset, or valid arrays. Those must be the same at every SIMD level and however the input is
//! cut into pieces, and must survive being written and read again.
#![no_main]

use std::sync::Arc;

use farro_kernels::Level;
use farro_shuffle::arrow::array::{RecordBatch, new_null_array};
use farro_shuffle::arrow::schema::{DataType, Field, Schema, SchemaRef};
use farro_shuffle::{Decoder, Partitioning, PushSink, ReadOptions, Reader, WriteOptions, Writer};
use libfuzzer_sys::arbitrary::{Result, Unstructured};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = check(&mut Unstructured::new(bytes));
});

fn data_type(input: &mut Unstructured, depth: u32) -> Result<DataType> {
    use DataType::*;
    let flat =
        [Null, Boolean, Int8, Int16, Int32, Float32, Float64, Decimal128(38, 2), Decimal256(76, 0), FixedSizeBinary(3)];
    let strings = [Utf8, LargeUtf8, Utf8View, Binary, BinaryView, Dictionary(Box::new(Int8), Box::new(Utf8))];
    let choice = input.int_in_range(0..=if depth == 0 { 1 } else { 7 })?;
    let mut child = |name, nullable| data_type(input, depth - 1).map(|of| Arc::new(Field::new(name, of, nullable)));
    Ok(match choice {
        0 => input.choose(&flat)?.clone(),
        1 => input.choose(&strings)?.clone(),
        2 => List(child("item", true)?),
        3 => LargeListView(child("item", true)?),
        4 => FixedSizeList(child("item", true)?, 2),
        5 => Struct([child("a", true)?, child("b", true)?].into()),
        6 => Struct([child("a", false)?].into()),
        _ => {
            let entries = Struct([Arc::new(Field::new("key", Utf8, false)), child("value", true)?].into());
            Map(Arc::new(Field::new("entries", entries, false)), false)
        }
    })
}

fn write(batches: &[RecordBatch]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let sink = PushSink::new(usize::MAX, |_, block: &[u8]| std::io::Write::write_all(&mut bytes, block));
    let mut writer = Writer::new(batches[0].schema(), Partitioning::single(), sink, WriteOptions::default()).unwrap();
    batches.iter().for_each(|batch| writer.push(batch).unwrap());
    writer.finish().unwrap();
    bytes
}

/// The bytes 3 to 6 of any block of this schema, which has one nullable field.
fn fingerprint(schema: &SchemaRef) -> Vec<u8> {
    let null = new_null_array(schema.field(0).data_type(), 1);
    write(&[RecordBatch::try_new(schema.clone(), vec![null]).unwrap()])[3..7].to_vec()
}

/// A block with the right fingerprint, stored lengths and checksum, and anything at all in its sections.
fn block(input: &mut Unstructured, fingerprint: &[u8]) -> Result<Vec<u8>> {
    let (codec, rows, expanded) =
        (input.int_in_range(0..=2)?, input.int_in_range(0..=255)?, input.int_in_range(0..=255)?);
    let direct = input.arbitrary().and_then(|len: u8| input.bytes(len.into()))?;
    let stored = input.arbitrary().and_then(|len: u8| input.bytes(len.into()))?;
    let (version, has_bulk): (u8, bool) = (input.int_in_range(1..=2)?, input.arbitrary()?);
    let bulk = has_bulk.then(|| input.arbitrary().and_then(|len: u8| input.bytes(len.into()))).transpose()?;
    let mut block = [&[0xFA, version, codec + 128 * u8::from(has_bulk)], fingerprint].concat();
    let numbers = [rows, direct.len(), stored.len()].into_iter().chain((codec > 0).then_some(expanded));
    for number in numbers.chain(bulk.map(<[u8]>::len)) {
        block.extend([number as u8 | 0x80, (number >> 7) as u8]);
    }
    block.extend([direct, stored].concat());
    let tail = bulk.map(|bulk| [bulk, &crc32fast::hash(&[&block, bulk].concat()).to_le_bytes()].concat());
    block.extend(crc32fast::hash(&block).to_le_bytes());
    block.extend(tail.unwrap_or_default());
    Ok(block)
}

/// The batches before the first error, and that error.
fn read(bytes: &[u8], piece: usize, schema: &SchemaRef, options: &ReadOptions) -> (Vec<RecordBatch>, Option<String>) {
    let (mut decoder, mut batches) = (Decoder::new(schema.clone(), options.clone()).unwrap(), Vec::new());
    for (index, piece) in bytes.chunks(piece).map(Some).chain([None]).enumerate() {
        match piece {
            Some(piece) if index % 3 == 0 => decoder.push_buffer(piece.into()),
            Some(piece) => decoder.push(piece),
            None => decoder.end(),
        }
        while let Some(batch) = decoder.next_batch().transpose() {
            match batch {
                Ok(batch) => batches.push(batch),
                Err(error) => return (batches, Some(format!("{:?}", error.offset().expect("it has an offset")))),
            }
        }
    }
    (batches, None)
}

fn check(input: &mut Unstructured) -> Result<()> {
    let schema = Arc::new(Schema::new(vec![Field::new("column", data_type(input, 3)?, true)]));
    let (rows, bytes, piece) =
        (input.int_in_range(1..=256)?, input.int_in_range(0..=255)?, input.int_in_range(1..=256)?);
    let options =
        ReadOptions::default().with_batch_rows(rows).with_batch_bytes(64 * bytes).with_max_block_bytes(1 << 16);
    let fingerprint = fingerprint(&schema);
    let mut bytes = block(input, &fingerprint)?;
    while let Ok(true) = input.arbitrary() {
        bytes.extend(block(input, &fingerprint)?);
    }
    bytes.extend(input.bytes(input.len())?);

    let outcome = read(&bytes, usize::MAX, &schema, &options);
    outcome.0.iter().for_each(|batch| batch.column(0).to_data().validate_full().unwrap());
    for level in Level::available() {
        assert_eq!(level.run(|| read(&bytes, piece, &schema, &options)).unwrap(), outcome, "{level}");
    }
    for batch in outcome.0.iter().take(2) {
        let (again, mut start) = (write(std::slice::from_ref(batch)), 0);
        for part in Reader::new(&again[..], schema.clone(), ReadOptions::default()).unwrap().map(|part| part.unwrap()) {
            assert_eq!(part, batch.slice(start, part.num_rows()));
            start += part.num_rows();
        }
        assert_eq!(start, batch.num_rows());
    }
    Ok(())
}
