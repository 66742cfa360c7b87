//! The checksums that Hadoop's `LocalFileSystem` keeps of a file, in a hidden one beside it.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

use super::local::read_range;
use crate::io::checksum_file;

/// A checksum file starts with this and the length of a chunk. A CRC-32 of each chunk follows. All are big-endian.
const MAGIC: &[u8] = b"crc\0";
const HEADER_BYTES: u64 = 8;
const SUM_BYTES: u64 = 4;
/// How many are read at once: those of 2 MiB, at Hadoop's usual length of a chunk.
const BLOCK_SUMS: u64 = 4096;

#[derive(Debug)]
pub(super) struct Checksums {
    file: File,
    chunk_bytes: u64,
    /// The length of the file that they are of.
    size: u64,
    blocks: Vec<OnceLock<Vec<u8>>>,
}

impl Checksums {
    /// `None` if there is no checksum file.
    pub fn beside(path: &Path, size: u64) -> io::Result<Option<Self>> {
        let file = match File::open(checksum_file(path)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            opened => opened?,
        };
        let header = read_range(&file, 0..HEADER_BYTES)?;
        let length = header.strip_prefix(MAGIC).and_then(<[u8]>::first_chunk).map(|&length| u32::from_be_bytes(length));
        let Some(chunk_bytes @ 1..) = length.map(u64::from) else {
            return Err(io::Error::other("its .crc file is no checksum file"));
        };
        let blocks = (0..size.div_ceil(chunk_bytes * BLOCK_SUMS)).map(|_| OnceLock::new()).collect();
        Ok(Some(Self { file, chunk_bytes, size, blocks }))
    }

    /// The whole chunks around a range.
    pub fn around(&self, range: &Range<u64>) -> Range<u64> {
        range.start - range.start % self.chunk_bytes..range.end.next_multiple_of(self.chunk_bytes).min(self.size)
    }

    /// Checks whole chunks from the offset `start` on. Hadoop overwrites a file and its checksums in place, so whenever
    /// more of those have been read, `confirm` must find that the file is still the same.
    pub fn verify(&self, start: u64, bytes: &[u8], confirm: &dyn Fn() -> io::Result<()>) -> io::Result<()> {
        // A new hasher would ask again what the processor can do.
        let unused = crc32fast::Hasher::new();
        for (chunk, number) in bytes.chunks(self.chunk_bytes as usize).zip(start / self.chunk_bytes..) {
            let (sums, mut hasher) = (self.block(number / BLOCK_SUMS, confirm)?, unused.clone());
            hasher.update(chunk);
            if sums.as_chunks().0.get((number % BLOCK_SUMS) as usize) != Some(&hasher.finalize().to_be_bytes()) {
                confirm()?;
                let offset = number * self.chunk_bytes;
                return Err(io::Error::other(format!("Checksum error at {offset}, by the .crc file beside it")));
            }
        }
        Ok(())
    }

    fn block(&self, index: u64, confirm: &dyn Fn() -> io::Result<()>) -> io::Result<&[u8]> {
        let block = &self.blocks[index as usize];
        if let Some(sums) = block.get() {
            return Ok(sums);
        }
        let start = HEADER_BYTES + index * BLOCK_SUMS * SUM_BYTES;
        let sums = read_range(&self.file, start..start + BLOCK_SUMS * SUM_BYTES)?;
        confirm()?;
        Ok(block.get_or_init(|| sums))
    }
}
