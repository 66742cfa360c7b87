//! The CRC-32 in a Parquet page's header. The `parquet` crate never writes one, and always verifies one.
//!
//! A header is a struct in Thrift's compact protocol. It starts with three integers: the page's type and its two sizes.
//! The checksum is the fourth. Each field starts with a byte that has its type, and its id less the one before.

use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex};

use bytes::{Buf, Bytes};
use farro_kernels::slice::parquet::read_zigzag;
use parquet::arrow::arrow_writer::ArrowColumnWriter;
use parquet::column::writer::ColumnCloseResult;
use parquet::errors::{ParquetError, Result};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::writer::{SerializedRowGroupWriter, TrackedWrite};
use parquet::schema::types::{SchemaDescriptor, Type};

use super::thrift;

/// The first byte of a field that is a 32-bit integer and has the next id.
const NEXT_INTEGER: u8 = 0x15;
/// One more or less in the difference between two ids.
const ONE_ID: u8 = 0x10;
/// The most that the field of a checksum takes.
const MAX_FIELD_BYTES: usize = 6;

/// A Parquet page does not have the checksum that its header gives. It is the source of an
/// [`Error::File`](crate::Error::File).
///
/// ```
/// use farro_plan::{ChecksumMismatch, Error};
///
/// fn is_corrupt(error: &Error) -> bool {
///     matches!(error, Error::File { source, .. } if source.is::<ChecksumMismatch>())
/// }
/// ```
#[derive(Debug, thiserror::Error)]
#[error("column {column}, row group {row_group}: Page CRC checksum mismatch")]
#[non_exhaustive]
pub struct ChecksumMismatch {
    /// The column's path in the file's schema, with dots between its parts.
    pub column: String,
    /// The row group's number in the file.
    pub row_group: usize,
}

/// Whether a page of a column chunk fails its checksum. It holds one page at a time.
pub(super) fn has_mismatch(file: &impl ChunkReader, chunk: &ColumnChunkMetaData) -> bool {
    /// Most headers fit the first of these. One with statistics can be as long as its page's values.
    const HEADER_BYTES: [u64; 3] = [1 << 10, 1 << 16, 1 << 24];
    let (mut start, length) = chunk.byte_range();
    let end = start.saturating_add(length);
    let mut pages = std::iter::from_fn(|| {
        let (header, (length, checksum)) = HEADER_BYTES.iter().find_map(|&most| {
            let bytes = file.get_bytes(start, most.min(end.checked_sub(start)?) as usize).ok()?;
            let mut rest = &bytes[..];
            let fields = thrift::page_header(&mut rest)?;
            Some((bytes.len() - rest.len(), fields))
        })?;
        let page = start + header as u64;
        start = page.checked_add(length as u64).filter(|&next| next <= end)?;
        Some(checksum.is_some_and(|sum| file.get_bytes(page, length).is_ok_and(|page| sum != crc32fast::hash(&page))))
    });
    pages.any(|fails| fails)
}

/// The value of the integer field at `position`, which then moves past it.
fn integer(header: &[u8], position: &mut usize) -> Option<i64> {
    let mut rest = header.get(*position..)?.strip_prefix(&[NEXT_INTEGER])?;
    let value = read_zigzag(&mut rest)?;
    *position = header.len() - rest.len();
    Some(value)
}

/// Where the checksum is or would be, and the length of the page without its header.
fn locate(header: &[u8]) -> Option<(usize, usize)> {
    let mut position = 0;
    let [_, _, stored] = std::array::from_fn(|_| integer(header, &mut position));
    Some((position, stored?.try_into().ok()?))
}

/// Takes any checksum out of the start of a header. The length stays, as the size before it is padded with zeros.
pub(super) fn hide(header: &mut [u8]) {
    let Some((start, _)) = locate(header) else { return };
    let mut end = start;
    if integer(header, &mut end).is_some() && header.get(end).is_some_and(|next| (ONE_ID..0xF0).contains(next)) {
        header[start - 1] |= 0x80;
        header[start..end].fill(0x80);
        header[end - 1] = 0;
        header[end] += ONE_ID;
    }
}

/// Appends a page that has no checksum, with one.
fn add(page: &[u8], out: &mut Vec<u8>) -> Option<()> {
    let (position, length) = locate(page)?;
    let checksum = crc32fast::hash(page.get(page.len().checked_sub(length)?..)?) as i32;
    out.extend(&page[..position]);
    out.push(NEXT_INTEGER);
    prost::encode_length_delimiter(((checksum << 1) ^ (checksum >> 31)) as u32 as usize, out).ok()?;
    out.push(page.get(position)?.checked_sub(ONE_ID)?);
    out.extend(&page[position + 1..]);
    Some(())
}

/// Bytes that are freed as they are read, so that to copy a column chunk takes only a page's more memory.
#[derive(Default)]
pub(super) struct ByteQueue(VecDeque<Bytes>);

impl ByteQueue {
    fn len(&self) -> usize {
        self.0.iter().map(Bytes::len).sum()
    }
}

impl Write for ByteQueue {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.push_back(Bytes::copy_from_slice(bytes));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Read for ByteQueue {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while self.0.pop_front_if(|piece| piece.is_empty()).is_some() {}
        self.0.front_mut().map_or(Ok(0), |piece| piece.reader().read(out))
    }
}

/// A column chunk that a row group reads once, from its start.
struct Chunk(Mutex<ByteQueue>, u64);

impl Length for Chunk {
    fn len(&self) -> u64 {
        self.1
    }
}

impl ChunkReader for Chunk {
    type T = ByteQueue;

    fn get_read(&self, _: u64) -> Result<ByteQueue> {
        Ok(std::mem::take(&mut self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())))
    }

    fn get_bytes(&self, _: u64, _: usize) -> Result<Bytes> {
        Err(ParquetError::General("a column chunk that is being written is read only in order".into()))
    }
}

/// Appends an encoded column chunk to a row group, with a checksum on each page. It must have an offset index.
pub(super) fn append_chunk<W: Write + Send>(
    group: &mut SerializedRowGroupWriter<'_, W>,
    mut chunk: ByteQueue,
    mut close: ColumnCloseResult,
) -> Result<()> {
    let malformed = || ParquetError::General("a column chunk's pages are not where its index says".into());
    let pages = &mut close.offset_index.as_mut().ok_or_else(malformed)?.page_locations;
    let (unchecked, mut out) = (chunk.len(), ByteQueue::default());
    let data: usize = pages.iter().map(|page| page.compressed_page_size as usize).sum();
    let mut move_page = |length: usize| -> Result<i64> {
        let (mut page, mut checked) = (vec![0; length], Vec::with_capacity(length + MAX_FIELD_BYTES));
        chunk.read_exact(&mut page)?;
        add(&page, &mut checked).ok_or_else(malformed)?;
        let length = checked.len() as i64;
        out.0.push_back(checked.into());
        Ok(length)
    };
    let first_page = match unchecked.checked_sub(data).ok_or_else(malformed)? {
        0 => 0,
        dictionary => move_page(dictionary)?,
    };
    let mut length = first_page;
    for page in pages {
        page.offset = length;
        length += move_page(page.compressed_page_size as usize)?;
        page.compressed_page_size = (length - page.offset).try_into()?;
    }
    let uncompressed = close.metadata.uncompressed_size() + length - unchecked as i64;
    close.bytes_written = length as u64;
    close.metadata = (close.metadata.into_builder())
        .set_total_compressed_size(length)
        .set_total_uncompressed_size(uncompressed)
        .set_dictionary_page_offset((first_page > 0).then_some(0))
        .set_data_page_offset(first_page)
        .build()?;
    group.append_column(&Chunk(Mutex::new(out), length as u64), close)
}

/// The pages that a writer of Arrow's values holds, and what it says of them.
pub(super) fn close_chunk(writer: ArrowColumnWriter) -> Result<(ByteQueue, ColumnCloseResult)> {
    let mut chunk = writer.close()?;
    let close = chunk.close().clone();
    // A chunk gives up its bytes only to a row group, so it is passed through one that has no other column.
    let leaf = close.metadata.column_descr().self_type_ptr();
    let schema =
        Arc::new(SchemaDescriptor::new(Arc::new(Type::group_type_builder("").with_fields(vec![leaf]).build()?)));
    let length = close.metadata.compressed_size();
    chunk.close_mut().metadata =
        ColumnChunkMetaData::builder(schema.column(0)).set_total_compressed_size(length).build()?;
    let mut bytes = TrackedWrite::new(ByteQueue::default());
    chunk.append_to_row_group(&mut SerializedRowGroupWriter::new(schema, Arc::default(), &mut bytes, 0, None))?;
    Ok((bytes.into_inner()?, close))
}
