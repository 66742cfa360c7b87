//! Spark's data, index and checksum files.

use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Checksum, PartitionSink, PendingFile, out_of_order};
use crate::Result;
use crate::stream::{StreamWrapper, Streams};

const BUFFER: usize = 64 << 10;

/// Writes `PREFIX.data` and `PREFIX.index`, and on request `PREFIX.checksum.ALGORITHM`, in Spark's layout.
///
/// The files get their names from the commit, the index last. So an index that exists
/// describes complete files, whenever the process was killed. Like Spark, the sink does not sync them to disk.
///
/// ```
/// # use std::sync::Arc;
/// # use farro_shuffle::arrow::array::{ArrayRef, Int32Array, RecordBatch};
/// use farro_shuffle::{Checksum, FileSink, MapFiles, Partitioning, WriteOptions, Writer};
///
/// # let batch = RecordBatch::try_from_iter([("n", Arc::new(Int32Array::from(vec![1, 2, 3])) as ArrayRef)])?;
/// # let directory = tempfile::tempdir()?;
/// let prefix = directory.path().join("shuffle_0_0_0");
/// let sink = FileSink::create(&prefix)?.with_checksum(Checksum::Adler32);
/// let mut writer = Writer::new(batch.schema(), Partitioning::hash(vec![0], 8), sink, WriteOptions::default())?;
/// writer.push(&batch)?;
/// let (committed, _) = writer.finish()?;
///
/// assert_eq!(MapFiles::open(&prefix)?.len(0..8)?, committed.lengths.iter().sum());
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
pub struct FileSink {
    prefix: PathBuf,
    checksum: Option<Checksum>,
    wrapper: Option<Arc<dyn StreamWrapper>>,
    companions: Vec<(String, Content)>,
    data_only: bool,
    /// Made by the first block, so that a writer holds no file open until it has something to write.
    data: Option<(Streams<Measured>, PendingFile)>,
    /// Of the partitions that are complete.
    committed: CommittedFiles,
}

impl fmt::Debug for FileSink {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("FileSink").field("prefix", &self.prefix).finish_non_exhaustive()
    }
}

type Content = Box<dyn Fn(&CommittedFiles) -> Vec<u8> + Send>;

/// What a [`FileSink`] stored for each partition, after any [`StreamWrapper`]: the content of Spark's `MapStatus`.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
#[non_exhaustive]
pub struct CommittedFiles {
    /// The bytes in the data file. Only a partition without rows has none.
    pub lengths: Vec<u64>,
    /// The checksums of those bytes, or none if they were not asked for.
    pub checksums: Vec<u32>,
}

/// The data file, and the length and checksum of the current partition.
struct Measured {
    file: BufWriter<File>,
    len: u64,
    checksum: Option<(Checksum, u32)>,
}

impl Write for Measured {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file.write_all(bytes)?;
        self.len += bytes.len() as u64;
        if let Some((algorithm, sum)) = &mut self.checksum {
            *sum = algorithm.append(*sum, bytes);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

/// `prefix` with a dot and `extension` after it. The prefix may have dots of its own.
pub(super) fn path_of(prefix: &Path, extension: &str) -> PathBuf {
    let mut path = prefix.as_os_str().to_owned();
    path.push(format!(".{extension}"));
    path.into()
}

/// Adds the action and the path to an error's message.
pub(super) fn naming(action: &str, path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("cannot {action} {}: {error}", path.display()))
}

impl FileSink {
    /// A sink for files that start with `prefix`. Fails at once if their directory cannot be written to.
    pub fn create(prefix: impl Into<PathBuf>) -> Result<Self> {
        let prefix = prefix.into();
        let data = path_of(&prefix, "data");
        PendingFile::beside(&data).map_err(naming("write", &data))?;
        Ok(Self {
            prefix,
            checksum: None,
            wrapper: None,
            companions: Vec::new(),
            data_only: false,
            data: None,
            committed: CommittedFiles::default(),
        })
    }

    /// Also writes the checksum file.
    pub fn with_checksum(self, checksum: Checksum) -> Self {
        Self { checksum: Some(checksum), ..self }
    }

    /// Writes nothing but the data file, for a host that commits an index and checksums of its own.
    pub fn with_data_only(self) -> Self {
        Self { data_only: true, ..self }
    }

    /// Passes each partition's bytes through `wrapper`, as one stream.
    pub fn with_wrapper(self, wrapper: Arc<dyn StreamWrapper>) -> Self {
        Self { wrapper: Some(wrapper), ..self }
    }

    /// Also writes `PREFIX.EXTENSION`, a file of the host's own such as a schema, which is committed together with the
    /// others or not at all. `content` is called once the data is written. The commit fails if the extension is one of
    /// theirs. [`with_data_only`](Self::with_data_only) leaves it out.
    pub fn with_companion(
        mut self,
        extension: &str,
        content: impl Fn(&CommittedFiles) -> Vec<u8> + Send + 'static,
    ) -> Self {
        self.companions.push((extension.to_owned(), Box::new(content)));
        self
    }

    /// Completes the partitions before `partition`, and returns the data file.
    fn advance_to(&mut self, partition: u32) -> io::Result<&mut Streams<Measured>> {
        let (data, _) = match &mut self.data {
            Some(data) => data,
            unset => {
                let (file, path) = PendingFile::beside(&path_of(&self.prefix, "data"))?;
                let checksum = self.checksum.map(|algorithm| (algorithm, algorithm.empty()));
                let file = Measured { file: BufWriter::with_capacity(BUFFER, file), len: 0, checksum };
                unset.insert((Streams::new(file, self.wrapper.clone()), path))
            }
        };
        let CommittedFiles { lengths, checksums } = &mut self.committed;
        if (partition as usize) < lengths.len() {
            return Err(out_of_order());
        }
        while lengths.len() < partition as usize {
            data.end(|file| {
                lengths.push(std::mem::take(&mut file.len));
                checksums
                    .extend(file.checksum.as_mut().map(|(algorithm, sum)| std::mem::replace(sum, algorithm.empty())));
                Ok(())
            })?;
        }
        Ok(data)
    }

    /// Writes a file, and returns it with the name that it is to get.
    fn prepare(
        &self,
        extension: &str,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<(PendingFile, PathBuf)> {
        let path = path_of(&self.prefix, extension);
        let written = PendingFile::beside(&path).and_then(|(file, temporary)| {
            let mut file = BufWriter::new(file);
            fill(&mut file).and_then(|()| file.flush()).map(|()| temporary)
        });
        Ok((written.map_err(naming("write", &path))?, path))
    }

    /// Gives the files their names, or leaves none of them.
    fn publish(&self, files: Vec<(PendingFile, PathBuf)>) -> io::Result<()> {
        // An older index goes first, so that it never describes the new data.
        for extension in
            ["index".to_owned()].into_iter().chain(Checksum::ALL.map(|algorithm| format!("checksum.{algorithm}")))
        {
            let path = path_of(&self.prefix, &extension);
            match fs::remove_file(&path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(naming("replace", &path)(error)),
                _ => {}
            }
        }
        let mut published = Vec::new();
        for (temporary, path) in files {
            if let Err(error) = temporary.persist(&path) {
                // The first error is the one to report.
                published.iter().for_each(|path| drop(fs::remove_file(path)));
                return Err(naming("write", &path)(error));
            }
            published.push(path);
        }
        Ok(())
    }
}

impl PartitionSink for FileSink {
    type Output = CommittedFiles;

    fn write(&mut self, partition: u32, block: &[u8]) -> io::Result<()> {
        let written = self.advance_to(partition).and_then(|data| data.write(block));
        written.map_err(|error| naming("write", &path_of(&self.prefix, "data"))(error))
    }

    fn commit(mut self, partitions: u32) -> io::Result<CommittedFiles> {
        let data = path_of(&self.prefix, "data");
        self.advance_to(partitions).and_then(|data| data.end(Write::flush)).map_err(naming("write", &data))?;
        let (_, temporary) = self.data.take().expect("advancing makes the file");
        if self.data_only {
            temporary.persist(&data).map_err(naming("write", &data))?;
            return Ok(self.committed);
        }
        let mut files = vec![(temporary, data)];
        for (extension, content) in &self.companions {
            if matches!(&extension[..], "data" | "index") || extension.starts_with("checksum.") {
                let taken =
                    io::Error::new(io::ErrorKind::InvalidInput, "the shuffle has a file of its own by that name");
                return Err(naming("write", &path_of(&self.prefix, extension))(taken));
            }
            files.push(self.prepare(extension, |out| out.write_all(&content(&self.committed)))?);
        }
        let CommittedFiles { lengths, checksums } = &self.committed;
        if let Some(algorithm) = self.checksum {
            let write = |out: &mut dyn Write| {
                checksums.iter().try_for_each(|&sum| out.write_all(&u64::from(sum).to_be_bytes()))
            };
            files.push(self.prepare(&format!("checksum.{algorithm}"), write)?);
        }
        files.push(self.prepare("index", |out| {
            let mut offset = 0u64;
            [0].iter().chain(lengths).try_for_each(|len| {
                offset += len;
                out.write_all(&offset.to_be_bytes())
            })
        })?);
        self.publish(files)?;
        Ok(self.committed)
    }

    fn memory(&self, partitions: u32) -> usize {
        // The vectors may be twice as long as they need be.
        BUFFER + 2 * (size_of::<u64>() + size_of::<u32>()) * partitions as usize
    }
}
