//! The usual shuffle, in Comet's style: gather each partition's rows with arrow-rs, and store every batch as an Arrow
//! IPC stream under lz4.
//!
//! It gets every advantage that is not the subject of the race: farro's kernels for the partition ids and their sort,
//! the lz4 library that farro uses, reused buffers, no checksum, and a reader that neither copies nor validates.

use arrow_ipc::reader::StreamDecoder;
use arrow_ipc::writer::StreamWriter;
use farro_kernels::arrow::array::{RecordBatch, UInt32Array};
use farro_kernels::arrow::buffer::Buffer;
use farro_kernels::arrow::select::concat::concat_batches;
use farro_kernels::arrow::select::interleave::interleave_record_batch;
use farro_kernels::arrow::select::take::take_record_batch;
use farro_kernels::slice::partition::permutation;
use farro_kernels::spark::partition::hash_ids;

use super::Outcome;
use super::tables::BATCH_ROWS;

/// A writer of the peer's: from batches and a partition count to blocks, in partition order.
pub type Write = fn(&[RecordBatch], u32) -> Outcome<Vec<u8>>;

/// Gathers from the batches as they came, which but for the last have [`BATCH_ROWS`] rows.
pub fn interleave(batches: &[RecordBatch], partitions: u32) -> Outcome<Vec<u8>> {
    let (sources, mut places) = (Vec::from_iter(batches), Vec::new());
    write(batches, partitions, |rows| {
        places.clear();
        places.extend(rows.iter().map(|&row| (row as usize / BATCH_ROWS, row as usize % BATCH_ROWS)));
        Ok(interleave_record_batch(&sources, &places)?)
    })
}

/// Joins the batches into one, and gathers from that.
pub fn take(batches: &[RecordBatch], partitions: u32) -> Outcome<Vec<u8>> {
    let all = concat_batches(batches[0].schema_ref(), batches)?;
    write(batches, partitions, |rows| Ok(take_record_batch(&all, &UInt32Array::from(rows.to_vec()))?))
}

/// A block is its stored and its expanded length, and then the compressed stream.
fn write(
    batches: &[RecordBatch],
    partitions: u32,
    mut gather: impl FnMut(&[u32]) -> Outcome<RecordBatch>,
) -> Outcome<Vec<u8>> {
    let mut ids = vec![0; batches.iter().map(RecordBatch::num_rows).sum()];
    for (batch, ids) in batches.iter().zip(ids.chunks_mut(BATCH_ROWS)) {
        hash_ids(&batch.columns()[..1], partitions, ids)?;
    }
    let (mut offsets, mut rows) = (vec![0; partitions as usize + 1], vec![0; ids.len()]);
    permutation(&ids, &mut offsets, &mut rows)?;

    let (mut out, mut stream, mut compressed) = (Vec::new(), Vec::new(), Vec::new());
    for bounds in offsets.windows(2) {
        for rows in rows[bounds[0] as usize..bounds[1] as usize].chunks(BATCH_ROWS) {
            let batch = gather(rows)?;
            stream.clear();
            let mut writer = StreamWriter::try_new(&mut stream, batch.schema_ref())?;
            writer.write(&batch)?;
            writer.finish()?;
            compressed.resize(compressed.len().max(lz4::block::compress_bound(stream.len())?), 0);
            let len = lz4::block::compress_to_buffer(&stream, None, false, &mut compressed)?;
            out.extend([len as u32, stream.len() as u32].map(u32::to_le_bytes).as_flattened());
            out.extend_from_slice(&compressed[..len]);
        }
    }
    Ok(out)
}

/// Hands `consume` one batch for each block, however small.
pub fn read(mut bytes: &[u8], mut consume: impl FnMut(RecordBatch)) -> Outcome<()> {
    while let Some((lengths, rest)) = bytes.split_first_chunk() {
        let lengths = u64::from_le_bytes(*lengths);
        let (stored, expanded) = (lengths as u32 as usize, (lengths >> 32) as i32);
        let mut stream = Buffer::from_vec(lz4::block::decompress(&rest[..stored], Some(expanded))?);
        // SAFETY: the stream is one that arrow-rs wrote in this process, from valid arrays.
        let mut decoder = unsafe { StreamDecoder::new().with_skip_validation(true) };
        consume(decoder.decode(&mut stream)?.ok_or("a block holds a batch")?);
        bytes = &rest[stored..];
    }
    Ok(())
}
