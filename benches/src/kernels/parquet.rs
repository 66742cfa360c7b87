//! Parquet's encodings against the `parquet` crate's Arrow reader. Both sides turn the pages of one uncompressed column
//! into Arrow arrays of 8,192 rows, and get the pages from that crate.

use std::sync::Arc;

use bytes::Bytes;
use farro_kernels::Pod;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::{ArrowNativeType, Buffer, OffsetBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::arrow::select::concat::concat;
use farro_kernels::slice::parquet::{DeltaDecoder, DeltaStringDecoder, RleDecoder, byte_stream_split, plain_views};
use parquet::arrow::ArrowWriter;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use parquet::basic::Encoding::{self, *};
use parquet::column::page::Page;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::serialized_reader::SerializedPageReader;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use super::ROWS;
use crate::race::{Race, Track};

const PAGES: usize = 32;

type Make = fn(&mut StdRng) -> ArrayRef;

fn rows<T>(rng: &mut StdRng, mut value: impl FnMut(&mut StdRng) -> T) -> impl Iterator<Item = T> {
    (0..PAGES * ROWS).map(move |_| value(rng))
}

fn ints(rng: &mut StdRng, distinct: i32) -> ArrayRef {
    Arc::new(Int32Array::from_iter_values(rows(rng, |rng| rng.random_range(0..distinct))))
}

fn longs(rng: &mut StdRng, distinct: i64) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(rows(rng, |rng| rng.random_range(0..distinct))))
}

/// Ascending by up to `step` a row, or in runs of `run` rows on average.
fn ascending(rng: &mut StdRng, step: i64, run: u32) -> impl Iterator<Item = i64> {
    let mut last = 0;
    rows(rng, move |rng| {
        last += if rng.random_ratio(1, run) { rng.random_range(1..=step) } else { 0 };
        last
    })
}

fn urls(rng: &mut StdRng, sorted: bool) -> Vec<String> {
    let url = |rng: &mut StdRng| {
        format!(
            "https://www.site{}.example.com/item/{}",
            rng.random_range(0..300),
            rng.random::<u64>() >> rng.random_range(0..40)
        )
    };
    let mut urls = Vec::from_iter(rows(rng, url));
    if sorted {
        urls.sort();
    }
    urls
}

fn views(rng: &mut StdRng, distinct: u32) -> ArrayRef {
    Arc::new(BinaryViewArray::from_iter_values(rows(rng, |rng| format!("name {}", rng.random_range(0..distinct)))))
}

pub fn cases(track: &mut dyn Track) {
    let cases: [(&str, Encoding, Make); 17] = [
        ("dictionary of 11 i32", RLE_DICTIONARY, |rng| ints(rng, 11)),
        ("dictionary of 2,500 i32", RLE_DICTIONARY, |rng| ints(rng, 2500)),
        ("dictionary of 50 i64", RLE_DICTIONARY, |rng| longs(rng, 50)),
        ("dictionary of 20,000 i64", RLE_DICTIONARY, |rng| longs(rng, 20_000)),
        ("dictionary of i64 in runs of 100", RLE_DICTIONARY, |rng| {
            Arc::new(Int64Array::from_iter_values(ascending(rng, 9, 100)))
        }),
        ("dictionary of 200 views", RLE_DICTIONARY, |rng| views(rng, 200)),
        ("RLE booleans", RLE, |rng| Arc::new(BooleanArray::from_iter(rows(rng, |rng| Some(rng.random_bool(0.9)))))),
        ("plain views", PLAIN, |rng| views(rng, 100_000_000)),
        ("delta, random i32", DELTA_BINARY_PACKED, |rng| ints(rng, 200_000)),
        ("delta, i64 keys", DELTA_BINARY_PACKED, |rng| Arc::new(Int64Array::from_iter_values(ascending(rng, 30, 4)))),
        ("delta, microseconds", DELTA_BINARY_PACKED, |rng| {
            Arc::new(Int64Array::from_iter_values(ascending(rng, 5_000_000, 1)))
        }),
        ("delta, random i64", DELTA_BINARY_PACKED, |rng| longs(rng, 1 << 40)),
        ("delta lengths, URLs", DELTA_LENGTH_BYTE_ARRAY, |rng| {
            Arc::new(BinaryArray::from_iter_values(urls(rng, false)))
        }),
        ("delta prefixes, URLs", DELTA_BYTE_ARRAY, |rng| Arc::new(BinaryArray::from_iter_values(urls(rng, false)))),
        ("delta prefixes, sorted URLs", DELTA_BYTE_ARRAY, |rng| {
            Arc::new(BinaryArray::from_iter_values(urls(rng, true)))
        }),
        ("byte stream split, f32", BYTE_STREAM_SPLIT, |rng| {
            Arc::new(Float32Array::from_iter_values(rows(rng, StdRng::random)))
        }),
        ("byte stream split, f64", BYTE_STREAM_SPLIT, |rng| {
            Arc::new(Float64Array::from_iter_values(rows(rng, StdRng::random)))
        }),
    ];
    for (name, encoding, make) in cases.into_iter().filter(|case| track.wants(case.0)).collect::<Vec<_>>() {
        let values = make(&mut StdRng::seed_from_u64(1));
        let file = write(&values, encoding);
        let metadata = ArrowReaderMetadata::load(&file, Default::default()).unwrap();
        let theirs = |each: &mut dyn FnMut(ArrayRef)| {
            let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(file.clone(), metadata.clone());
            builder.with_batch_size(ROWS).build().unwrap().for_each(|batch| each(batch.unwrap().column(0).clone()));
        };
        let ours = |each: &mut dyn FnMut(ArrayRef)| read(&file, &metadata, values.data_type(), each);
        // An engine is done with one batch before it asks for the next, so the timed runs keep only the last.
        for side in [&ours as &dyn Fn(&mut dyn FnMut(ArrayRef)), &theirs] {
            let mut arrays = Vec::new();
            side(&mut |array| arrays.push(array));
            assert!(
                *concat(&Vec::from_iter(arrays.iter().map(AsRef::as_ref))).unwrap() == *values,
                "{name}: the values differ"
            );
        }
        Race::new(name, values.len(), 1, |_| last(ours), |last| last)
            .peer("parquet", |_| last(theirs), |last| last)
            .run(track);
    }
}

fn last(read: impl Fn(&mut dyn FnMut(ArrayRef))) -> Option<ArrayRef> {
    let mut last = None;
    read(&mut |array| last = Some(array));
    last
}

fn write(values: &ArrayRef, encoding: Encoding) -> Bytes {
    let batch = RecordBatch::try_from_iter_with_nullable([("values", values.clone(), false)]).unwrap();
    let properties =
        WriterProperties::builder().set_data_page_row_count_limit(ROWS).set_statistics_enabled(EnabledStatistics::None);
    let properties = if encoding == RLE_DICTIONARY {
        properties
    } else {
        properties.set_dictionary_enabled(false).set_encoding(encoding)
    };
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties.build())).unwrap();
    writer.write(&batch).unwrap();
    writer.into_inner().unwrap().into()
}

fn read(file: &Bytes, metadata: &ArrowReaderMetadata, data_type: &DataType, each: &mut dyn FnMut(ArrayRef)) {
    let (chunk, mut dictionary) = (metadata.metadata().row_group(0).column(0), None);
    for page in SerializedPageReader::new(Arc::new(file.clone()), chunk, 0, None).unwrap().map(Result::unwrap) {
        let (bytes, count) = (page.buffer(), page.num_values() as usize);
        match (&page, data_type) {
            (Page::DictionaryPage { .. }, DataType::BinaryView) => dictionary = Some(plain(bytes, count).into_data()),
            (Page::DictionaryPage { .. }, _) => dictionary = Some(fixed(data_type, bytes[..].into()).into_data()),
            _ => each(decode(page.encoding(), bytes, count, dictionary.as_ref(), data_type).unwrap()),
        }
    }
}

fn decode(
    encoding: Encoding,
    page: &Bytes,
    count: usize,
    dictionary: Option<&farro_kernels::arrow::data::ArrayData>,
    data_type: &DataType,
) -> farro_kernels::Result<ArrayRef> {
    fn by_codes<T: Pod + ArrowNativeType>(page: &[u8], count: usize, values: &Buffer) -> farro_kernels::Result<Buffer> {
        filled(|out| RleDecoder::new(&page[1..], page[0])?.read_values::<T>(0..count, values.typed_data(), out))
    }
    let values = match (encoding, data_type.primitive_width(), dictionary) {
        (RLE_DICTIONARY, Some(4), Some(values)) => by_codes::<u32>(page, count, &values.buffers()[0])?,
        (RLE_DICTIONARY, Some(_), Some(values)) => by_codes::<u64>(page, count, &values.buffers()[0])?,
        (RLE_DICTIONARY, None, Some(values)) => {
            let (views, buffers) =
                (by_codes::<u128>(page, count, &values.buffers()[0])?, values.buffers()[1..].to_vec());
            // SAFETY: the views are among the dictionary's, and keep its buffers.
            return Ok(Arc::new(unsafe { BinaryViewArray::new_unchecked(views.into(), buffers.into(), None) }));
        }
        (RLE, ..) => {
            let mut words = vec![0; count.div_ceil(64)];
            RleDecoder::new(&page[4..], 1)?.read_bits(count, &mut words)?;
            return Ok(Arc::new(BooleanArray::new_from_packed(words, 0, count)));
        }
        (PLAIN, ..) => return Ok(Arc::new(plain(page, count))),
        (DELTA_BINARY_PACKED, Some(4), _) => filled::<i32>(|out| DeltaDecoder::new(&page[..])?.read(0..count, out))?,
        (DELTA_BINARY_PACKED, ..) => filled::<i64>(|out| DeltaDecoder::new(&page[..])?.read(0..count, out))?,
        (BYTE_STREAM_SPLIT, Some(4), _) => filled::<f32>(|out| byte_stream_split(page, 4, 0..count, out))?,
        (BYTE_STREAM_SPLIT, ..) => filled::<f64>(|out| byte_stream_split(page, 8, 0..count, out))?,
        _ => {
            let open = if encoding == DELTA_BYTE_ARRAY {
                DeltaStringDecoder::with_prefixes
            } else {
                DeltaStringDecoder::with_lengths
            };
            let mut ends = vec![0];
            let bytes = filled(|out| open(&page[..])?.read(0..count, &mut ends, out))?;
            // SAFETY: the decoder's ends ascend inside its bytes.
            return Ok(Arc::new(unsafe {
                BinaryArray::new_unchecked(OffsetBuffer::new_unchecked(ends.into()), bytes, None)
            }));
        }
    };
    Ok(fixed(data_type, values))
}

fn filled<T: ArrowNativeType>(
    fill: impl FnOnce(&mut Vec<T>) -> farro_kernels::Result<()>,
) -> farro_kernels::Result<Buffer> {
    let mut values = Vec::new();
    fill(&mut values).map(|()| values.into())
}

fn fixed(data_type: &DataType, values: Buffer) -> ArrayRef {
    match data_type {
        DataType::Int32 => Arc::new(Int32Array::new(values.into(), None)),
        DataType::Int64 => Arc::new(Int64Array::new(values.into(), None)),
        DataType::Float32 => Arc::new(Float32Array::new(values.into(), None)),
        _ => Arc::new(Float64Array::new(values.into(), None)),
    }
}

fn plain(page: &Bytes, count: usize) -> BinaryViewArray {
    let mut views = Vec::new();
    plain_views(page, count, &mut views).unwrap();
    // SAFETY: `plain_views` makes views that are valid with the page as buffer zero.
    unsafe { BinaryViewArray::new_unchecked(views.into(), vec![page.clone().into()].into(), None) }
}
