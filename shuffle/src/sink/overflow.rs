//! The file that outputs move to when memory runs out.
//!
//! It has no name, so the system deletes it even if the process is killed. Such a file must stay open, and a sort can
//! have more runs than a process may have open files, so outputs share one: each takes extents, and gives them back.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::stream::lock;

/// Small, since an output may be a single batch, and not every file system leaves an extent's unwritten end a hole.
const EXTENT: u64 = 1 << 16;

/// A temporary file that any number of [`MemorySink`](crate::MemorySink)s can overflow to. Clones share it. It exists
/// only while an output is in it, and the room of an output that is dropped is used again.
///
/// ```
/// # use std::sync::Arc;
/// use farro_shuffle::{MemorySink, OverflowFile, Pool};
///
/// let (pool, file) = (Arc::new(Pool::new(64 << 20)), OverflowFile::new(std::env::temp_dir()));
/// let sinks = Vec::from_iter((0..5000).map(|_| MemorySink::overflowing_to(pool.clone(), file.clone())));
/// ```
#[derive(Clone, Debug)]
pub struct OverflowFile {
    directory: Arc<Path>,
    space: Arc<Mutex<Space>>,
}

#[derive(Debug, Default)]
struct Space {
    file: Option<Arc<File>>,
    /// How many extents the file has, and those that no output holds.
    extents: u64,
    free: BTreeSet<u64>,
}

impl OverflowFile {
    /// A file that will be made in `directory` when it is first needed.
    pub fn new(directory: impl Into<PathBuf>) -> Self {
        Self { directory: directory.into().into(), space: Arc::default() }
    }

    pub(super) fn directory(&self) -> &Path {
        &self.directory
    }

    /// Starts an output, which holds one extent from the start so that the file stays the same one.
    pub(super) fn extents(&self) -> io::Result<Extents> {
        let mut space = lock(&self.space);
        let file = match &space.file {
            Some(file) => file.clone(),
            None => space.file.insert(Arc::new(tempfile::tempfile_in(&self.directory)?)).clone(),
        };
        Ok(Extents { file, held: vec![space.take()], len: 0, space: self.space.clone() })
    }
}

impl Space {
    fn take(&mut self) -> u64 {
        self.free.pop_first().unwrap_or_else(|| {
            self.extents += 1;
            self.extents - 1
        })
    }
}

/// One output's bytes in the file. Writing appends.
pub(super) struct Extents {
    file: Arc<File>,
    held: Vec<u64>,
    len: u64,
    space: Arc<Mutex<Space>>,
}

impl Extents {
    /// Where the output's byte `offset` is in the file, and how many of `len` bytes from there are in that extent.
    fn locate(&self, offset: u64, len: usize) -> (u64, usize) {
        let within = offset % EXTENT;
        (self.held[(offset / EXTENT) as usize] * EXTENT + within, len.min((EXTENT - within) as usize))
    }

    /// Reads some of the bytes at `offset`, which must have been written.
    pub fn read_at(&self, out: &mut [u8], offset: u64) -> io::Result<usize> {
        let (position, len) = self.locate(offset, out.len());
        #[cfg(unix)]
        return std::os::unix::fs::FileExt::read_at(&*self.file, &mut out[..len], position);
        #[cfg(windows)]
        return std::os::windows::fs::FileExt::seek_read(&*self.file, &mut out[..len], position);
    }
}

impl Write for Extents {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.len == self.held.len() as u64 * EXTENT {
            self.held.push(lock(&self.space).take());
        }
        let (position, len) = self.locate(self.len, bytes.len());
        #[cfg(unix)]
        let len = std::os::unix::fs::FileExt::write_at(&*self.file, &bytes[..len], position)?;
        #[cfg(windows)]
        let len = std::os::windows::fs::FileExt::seek_write(&*self.file, &bytes[..len], position)?;
        self.len += len as u64;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Extents {
    fn drop(&mut self) {
        let mut space = lock(&self.space);
        space.free.extend(&self.held);
        if space.free.len() as u64 == space.extents {
            *space = Space::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(extents: &Extents) -> Vec<u8> {
        let (mut bytes, mut done) = (vec![0; extents.len as usize], 0);
        while done < bytes.len() {
            done += extents.read_at(&mut bytes[done..], done as u64).unwrap();
        }
        bytes
    }

    #[test]
    #[cfg_attr(miri, ignore)]
    fn outputs_that_grow_in_turn_keep_their_bytes_and_free_room_is_used_again() {
        let directory = tempfile::tempdir().unwrap();
        let file = OverflowFile::new(directory.path());
        let bytes = |period: usize| Vec::from_iter((0..5 * EXTENT as usize / 2).map(|at| (at % period) as u8));
        let (mut first, mut second) = (file.extents().unwrap(), file.extents().unwrap());
        for (ours, theirs) in bytes(251).chunks(40_001).zip(bytes(241).chunks(40_001)) {
            first.write_all(ours).and_then(|()| second.write_all(theirs)).unwrap();
        }
        assert!(contents(&first) == bytes(251));
        drop(first);
        let mut third = file.extents().unwrap();
        third.write_all(&bytes(239)).unwrap();
        assert!(contents(&second) == bytes(241) && contents(&third) == bytes(239));
        assert!(third.file.metadata().unwrap().len() <= 6 * EXTENT);
        assert_eq!(directory.path().read_dir().unwrap().count(), 0);
        drop((second, third));
        assert!(lock(&file.space).file.is_none());
    }
}
