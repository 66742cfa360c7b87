//! A writer's settings.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use crate::spill::{Directory, Runs};
use crate::{Budget, Codec, SpillStore, StreamWrapper};

/// How a [`Writer`](crate::Writer) compresses, how much memory it may use, and where it spills.
///
/// With neither a limit nor a budget, it spills whenever it holds 1 GiB, and refuses no row for lack of memory.
///
/// ```
/// use farro_shuffle::{Codec, WriteOptions};
///
/// let options = WriteOptions::default().with_codec(Codec::Zstd(1)).with_memory_limit(64 << 20).with_spill_dir("spills");
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
#[derive(Clone)]
pub struct WriteOptions {
    pub(super) codec: Codec,
    pub(super) memory_limit: Option<usize>,
    pub(super) budget: Option<Arc<dyn Budget>>,
    store: Arc<dyn SpillStore>,
    wrapper: Option<Arc<dyn StreamWrapper>>,
}

impl Default for WriteOptions {
    fn default() -> Self {
        Self {
            codec: Codec::default(),
            memory_limit: None,
            budget: None,
            store: Arc::new(Directory(None)),
            wrapper: None,
        }
    }
}

impl WriteOptions {
    /// The codec. The default is lz4, if this build has it.
    pub fn with_codec(self, codec: Codec) -> Self {
        Self { codec, ..self }
    }

    /// A hard bound on the writer's memory, its buffers and its sink's included. It spills to stay within it.
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory_limit: Some(bytes), ..self }
    }

    /// The host's budget, which the writer asks before it grows. When refused, it spills.
    pub fn with_budget(self, budget: Arc<dyn Budget>) -> Self {
        Self { budget: Some(budget), ..self }
    }

    /// Spills to unnamed files in this directory. The default is the system's temporary directory.
    pub fn with_spill_dir(self, directory: impl Into<PathBuf>) -> Self {
        self.with_spill_store(Arc::new(Directory(Some(directory.into()))))
    }

    /// Spills to files that the host supplies.
    pub fn with_spill_store(self, store: Arc<dyn SpillStore>) -> Self {
        Self { store, ..self }
    }

    /// Passes all that is spilled through `wrapper`. For the output, see [`FileSink`](crate::FileSink::with_wrapper).
    pub fn with_spill_wrapper(self, wrapper: Arc<dyn StreamWrapper>) -> Self {
        Self { wrapper: Some(wrapper), ..self }
    }

    pub(super) fn runs(&self) -> Runs {
        Runs::new(self.store.clone(), self.wrapper.clone())
    }
}

impl fmt::Debug for WriteOptions {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut options = formatter.debug_struct("WriteOptions");
        options.field("codec", &self.codec).field("memory_limit", &self.memory_limit).finish_non_exhaustive()
    }
}
