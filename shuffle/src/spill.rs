//! Sorted runs of records on disk, and their merge. All the runs of one pass share one file.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::io::{self, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use crate::Result;
use crate::stream::{StreamWrapper, Streams, lock};

/// A file that a writer spills to. Dropping it must delete it.
pub trait SpillFile: Read + Write + Seek + Send {}

impl<F: Read + Write + Seek + Send> SpillFile for F {}

/// Where a writer gets its spill files. It has at most three at a time, and as a rule one.
///
/// ```
/// # use std::{io, sync::Arc};
/// use farro_shuffle::{SpillFile, SpillStore, WriteOptions};
///
/// struct Scratch;
///
/// impl SpillStore for Scratch {
///     fn create(&self) -> io::Result<Box<dyn SpillFile>> {
///         Ok(Box::new(tempfile::tempfile_in("/mnt/scratch")?))
///     }
/// }
///
/// let options = WriteOptions::default().with_spill_store(Arc::new(Scratch));
/// ```
pub trait SpillStore: Send + Sync {
    /// A new, empty file.
    fn create(&self) -> io::Result<Box<dyn SpillFile>>;
}

/// Files without names, which the system deletes even if the process is killed. `None` is the system's directory.
pub(crate) struct Directory(pub Option<PathBuf>);

impl SpillStore for Directory {
    fn create(&self) -> io::Result<Box<dyn SpillFile>> {
        let directory = self.0.clone().unwrap_or_else(std::env::temp_dir);
        match tempfile::tempfile_in(&directory) {
            Ok(file) => Ok(Box::new(file)),
            Err(error) => {
                Err(io::Error::new(error.kind(), format!("cannot spill to {}: {error}", directory.display())))
            }
        }
    }
}

/// A record is its key and its length, each a little-endian `u32`, and then its bytes.
const RECORD_HEADER: usize = 8;
const MIN_READ_BUFFER: usize = 4 << 10;
const MAX_READ_BUFFER: usize = 256 << 10;

/// How records with equal keys are ordered.
#[derive(Clone, Copy, Eq, PartialEq)]
pub(crate) enum Ties {
    /// As they were written.
    Stable,
    /// By length, and then by bytes.
    ByContent,
}

/// Part of a spill file, with a position of its own.
struct Slice {
    file: Arc<Mutex<Box<dyn SpillFile>>>,
    range: Range<u64>,
}

impl Read for Slice {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let wanted = (self.range.end - self.range.start).min(out.len() as u64) as usize;
        let mut file = lock(&self.file);
        file.seek(SeekFrom::Start(self.range.start))?;
        let len = file.read(&mut out[..wanted])?;
        self.range.start += len as u64;
        Ok(len)
    }
}

impl Write for Slice {
    /// Appends. Nothing reads the file while a run is written to it, so its cursor is at the end.
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = lock(&self.file).write(bytes).map_err(cannot_spill)?;
        self.range.end += len as u64;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        lock(&self.file).flush().map_err(cannot_spill)
    }
}

fn cannot_spill(error: io::Error) -> io::Error {
    io::Error::new(error.kind(), format!("cannot spill: {error}"))
}

/// Sums what passes through it. A block has a checksum of its own, but that does not cover its partition.
struct Summed<S> {
    inner: S,
    checksum: crc32fast::Hasher,
}

impl Write for Summed<Streams<Slice>> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.checksum.update(bytes);
        self.inner.write(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<R: Read> Read for Summed<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        self.inner.read(out).inspect(|&len| self.checksum.update(&out[..len]))
    }
}

#[derive(Clone)]
struct Run {
    range: Range<u64>,
    records: u64,
    longest: usize,
    checksum: u32,
}

/// Takes the records of one run, in order.
pub(crate) struct RunWriter {
    out: BufWriter<Summed<Streams<Slice>>>,
    records: u64,
    longest: usize,
}

impl RunWriter {
    pub fn write(&mut self, key: u32, bytes: &[u8]) -> Result<()> {
        self.out.write_all(bytemuck::bytes_of(&[key, bytes.len() as u32]))?;
        self.out.write_all(bytes)?;
        (self.records, self.longest) = (self.records + 1, self.longest.max(bytes.len()));
        Ok(())
    }
}

/// The runs that have been spilled.
pub(crate) struct Runs {
    store: Arc<dyn SpillStore>,
    wrapper: Option<Arc<dyn StreamWrapper>>,
    file: Option<Arc<Mutex<Box<dyn SpillFile>>>>,
    runs: Vec<Run>,
}

impl Runs {
    pub fn new(store: Arc<dyn SpillStore>, wrapper: Option<Arc<dyn StreamWrapper>>) -> Self {
        Self { store, wrapper, file: None, runs: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.runs.len()
    }

    /// The size of the file.
    pub fn bytes(&self) -> u64 {
        self.runs.last().map_or(0, |run| run.range.end)
    }

    /// Adds the run that `fill` writes, through a buffer of `buffer` bytes.
    pub fn add(&mut self, buffer: usize, fill: impl FnOnce(&mut RunWriter) -> Result<()>) -> Result<()> {
        let start = self.bytes();
        let file = match &self.file {
            Some(file) => file.clone(),
            None => self.file.insert(Arc::new(Mutex::new(self.store.create()?))).clone(),
        };
        let inner = Streams::new(Slice { file, range: start..start }, self.wrapper.clone());
        let out = BufWriter::with_capacity(buffer, Summed { inner, checksum: crc32fast::Hasher::new() });
        let mut writer = RunWriter { out, records: 0, longest: 0 };
        fill(&mut writer)?;
        let Summed { mut inner, checksum } = writer.out.into_inner().map_err(io::IntoInnerError::into_error)?;
        let range = inner.end(|slice| slice.flush().map(|()| slice.range.clone()))?;
        self.runs.push(Run { range, records: writer.records, longest: writer.longest, checksum: checksum.finalize() });
        Ok(())
    }

    /// What a run's reader holds apart from its buffer: to compare contents, it needs the whole of its next record.
    fn held_per_run(&self, ties: Ties) -> usize {
        size_of::<Cursor>() + if ties == Ties::ByContent { self.longest() } else { 0 }
    }

    fn longest(&self) -> usize {
        self.runs.iter().map(|run| run.longest).max().unwrap_or(0)
    }

    /// The least memory in which the runs can be merged, and the most that is of use.
    pub fn merge_memory(&self, ties: Ties) -> Range<usize> {
        let with = |runs: usize, buffer: usize| self.longest() + (runs + 1) * (buffer + self.held_per_run(ties));
        with(2, MIN_READ_BUFFER)..with(self.len().max(2), MAX_READ_BUFFER)
    }

    /// Hands every record to `deliver` in order, within `memory` bytes. Fails at the end if a run was damaged.
    pub fn merge(mut self, ties: Ties, memory: usize, deliver: &mut dyn FnMut(u32, &[u8]) -> Result<()>) -> Result<()> {
        let (memory, held) = (memory.saturating_sub(self.longest()), self.held_per_run(ties));
        // One share is for the run that an early pass writes.
        let fan_in = (memory / (MIN_READ_BUFFER + held)).max(3) - 1;
        let buffer =
            (memory / (fan_in.min(self.len()) + 1)).saturating_sub(held).clamp(MIN_READ_BUFFER, MAX_READ_BUFFER);
        while self.len() > fan_in {
            let mut longer = Self::new(self.store.clone(), self.wrapper.clone());
            for runs in self.runs.chunks(fan_in) {
                longer
                    .add(buffer, |out| self.merge_runs(runs, ties, buffer, &mut |key, bytes| out.write(key, bytes)))?;
            }
            self = longer;
        }
        self.merge_runs(&self.runs, ties, buffer, deliver)
    }

    fn merge_runs(
        &self,
        runs: &[Run],
        ties: Ties,
        buffer: usize,
        deliver: &mut dyn FnMut(u32, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let (mut cursors, mut heads) = (Vec::with_capacity(runs.len()), BinaryHeap::with_capacity(runs.len()));
        for (index, run) in runs.iter().enumerate() {
            let file = self.file.clone().expect("a run is in a file");
            let mut inner: Box<dyn Read + Send> = Box::new(Slice { file, range: run.range.clone() });
            if let Some(wrapper) = &self.wrapper {
                inner = wrapper.reader(inner)?;
            }
            let source = BufReader::with_capacity(buffer, Summed { inner, checksum: crc32fast::Hasher::new() });
            let (mut cursor, mut head) =
                (Cursor { source, run: run.clone(), len: 0 }, Head { index, ..Head::default() });
            if cursor.advance(ties, &mut head)? {
                heads.push(Reverse(head));
            }
            cursors.push(cursor);
        }
        let mut bytes = Vec::new();
        while let Some(mut first) = heads.peek_mut() {
            let head = &mut first.0;
            let cursor = &mut cursors[head.index];
            if let Some((_, content)) = &head.content {
                deliver(head.key, content)?;
            } else if let Some(buffered) = cursor.source.buffer().get(..cursor.len) {
                deliver(head.key, buffered)?;
                io::BufRead::consume(&mut cursor.source, cursor.len);
            } else {
                cursor.read_bytes(&mut bytes)?;
                deliver(head.key, &bytes)?;
            }
            if !cursor.advance(ties, head)? {
                PeekMut::pop(first);
            }
        }
        Ok(())
    }
}

pub(crate) fn damaged() -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, "a spill file does not read back as it was written")
}

/// A run's next record, in the order of the merge.
#[derive(Default, Eq, Ord, PartialEq, PartialOrd)]
struct Head {
    key: u32,
    /// The length and the bytes, if they break ties.
    content: Option<(usize, Vec<u8>)>,
    index: usize,
}

struct Cursor {
    source: BufReader<Summed<Box<dyn Read + Send>>>,
    /// Its records count down.
    run: Run,
    /// The length of the next record.
    len: usize,
}

impl Cursor {
    /// Reads the next record's key into `head`, and its content if that is needed. Returns false at the end.
    fn advance(&mut self, ties: Ties, head: &mut Head) -> io::Result<bool> {
        if self.run.records == 0 {
            return if self.source.get_ref().checksum.clone().finalize() == self.run.checksum {
                Ok(false)
            } else {
                Err(damaged())
            };
        }
        let mut header = [0; RECORD_HEADER];
        self.source.read_exact(&mut header)?;
        let [key, len]: [u32; 2] = bytemuck::cast(header);
        if key < head.key || len as usize > self.run.longest {
            return Err(damaged());
        }
        (head.key, self.len, self.run.records) = (key, len as usize, self.run.records - 1);
        if ties == Ties::ByContent {
            let (len, bytes) = head.content.get_or_insert_default();
            *len = self.len;
            self.read_bytes(bytes)?;
        }
        Ok(true)
    }

    fn read_bytes(&mut self, bytes: &mut Vec<u8>) -> io::Result<()> {
        if self.len > bytes.capacity() {
            *bytes = Vec::new();
            bytes.reserve_exact(self.len);
        }
        bytes.resize(self.len, 0);
        self.source.read_exact(bytes)
    }
}
