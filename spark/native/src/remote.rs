//! Files whose bytes the JVM fetches, through the Scala trait `FileBytes`.

use std::io;
use std::ops::Range;
use std::sync::Arc;

use farro_plan::arrow::buffer::Buffer;
use farro_plan::{HostFile, Prefetch};

use crate::host::Host;

/// The most that one of the JVM's buffers holds of a range that was not prefetched.
const PIECE: usize = 64 << 20;

/// One of the host's files, by its position there, and its size.
pub struct File(pub Arc<Host>, pub i32, pub u64);

impl File {
    fn request(&self, offset: u64, length: usize, is_needed: bool) -> io::Result<Ticket> {
        let length = i32::try_from(length).map_err(io::Error::other)?;
        let arguments = [self.1.into(), (offset as i64).into(), length.into(), is_needed.into()];
        let ticket = self.0.with(|env| env.call_method(self.0.object(), "request", "(IJIZ)J", &arguments)?.j());
        Ok(Ticket(self.0.clone(), ticket.map_err(io::Error::other)?))
    }
}

impl HostFile for File {
    fn size(&self) -> u64 {
        self.2
    }

    fn read(&self, range: Range<u64>) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; (range.end - range.start) as usize];
        for (piece, offset) in bytes.chunks_mut(PIECE).zip(range.step_by(PIECE)) {
            self.request(offset, piece.len(), true)?.copy(offset, piece)?;
        }
        Ok(bytes)
    }

    fn prefetch(&self, range: Range<u64>) -> Option<Box<dyn Prefetch>> {
        Some(Box::new(self.request(range.start, (range.end - range.start) as usize, false).ok()?))
    }

    fn read_ahead_limit(&self) -> usize {
        self.0.call("readAheadLimit", 0).unwrap_or(0) as usize
    }
}

struct Ticket(Arc<Host>, i64);

impl Ticket {
    fn copy(&self, offset: u64, into: &mut [u8]) -> io::Result<()> {
        let copied = self.0.with(|env| {
            // SAFETY: the slice is borrowed for the whole call, and `copy` does not keep the buffer.
            let buffer = unsafe { env.new_direct_byte_buffer(into.as_mut_ptr(), into.len()) }?;
            let arguments = [self.1.into(), (offset as i64).into(), (&buffer).into()];
            env.call_method(self.0.object(), "copy", "(JJLjava/nio/ByteBuffer;)Z", &arguments)?.z()
        });
        copied.map_err(io::Error::other)?.then_some(()).ok_or_else(|| io::Error::other("its store could not read it"))
    }
}

impl Prefetch for Ticket {
    fn is_done(&self) -> bool {
        !matches!(self.0.call("isDone", self.1 as usize), Ok(0))
    }

    fn read(&self, range: Range<u64>) -> io::Result<Buffer> {
        let mut bytes = vec![0u8; (range.end - range.start) as usize];
        self.copy(range.start, &mut bytes).map(|()| Buffer::from_vec(bytes))
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        _ = self.0.call("discard", self.1 as usize);
    }
}
