//! Letting the host put its own layer, such as encryption, around what goes to disk.

use std::io::{self, Read, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Wraps the streams that the shuffle stores: each run of a spill, and each partition of a data file.
///
/// ```
/// # use std::io::{self, Read, Write};
/// # use std::sync::Arc;
/// use farro_shuffle::{StreamWrapper, WriteOptions};
///
/// struct Zstandard;
///
/// impl StreamWrapper for Zstandard {
///     fn writer(&self, stored: Box<dyn Write + Send>) -> io::Result<Box<dyn Write + Send>> {
///         Ok(Box::new(zstd::Encoder::new(stored, 1)?.auto_finish()))
///     }
///
///     fn reader(&self, stored: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>> {
///         Ok(Box::new(zstd::Decoder::new(stored)?))
///     }
/// }
///
/// let options = WriteOptions::default().with_spill_wrapper(Arc::new(Zstandard));
/// ```
pub trait StreamWrapper: Send + Sync {
    /// Starts a stream over `stored`. At its end the stream is flushed and then dropped, and may write in either.
    fn writer(&self, stored: Box<dyn Write + Send>) -> io::Result<Box<dyn Write + Send>>;

    /// Reads back a stream that [`writer`](Self::writer) wrote. `stored` ends where that stream does.
    fn reader(&self, stored: Box<dyn Read + Send>) -> io::Result<Box<dyn Read + Send>>;
}

/// Locks state that no panic can leave half changed, or that is thrown away after one.
pub(crate) fn lock<T: ?Sized>(state: &Mutex<T>) -> MutexGuard<'_, T> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A destination that takes one stream after another, each through the wrapper if there is one.
pub(crate) struct Streams<W> {
    wrapper: Option<Arc<dyn StreamWrapper>>,
    open: Option<Box<dyn Write + Send>>,
    shared: Arc<Mutex<Destination<W>>>,
}

struct Destination<W> {
    inner: W,
    /// The first failure. A wrapper that writes as it is dropped has no way to return one.
    error: Option<io::Error>,
}

struct Handle<W>(Arc<Mutex<Destination<W>>>);

impl<W: Write> Write for Handle<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let destination = &mut *lock(&self.0);
        destination.inner.write_all(bytes).map(|()| bytes.len()).inspect_err(|error| {
            destination.error.get_or_insert_with(|| io::Error::new(error.kind(), error.to_string()));
        })
    }

    /// The destination is flushed once, by its owner, and not at the end of every stream.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl<W: Write + Send + 'static> Streams<W> {
    pub fn new(inner: W, wrapper: Option<Arc<dyn StreamWrapper>>) -> Self {
        Self { wrapper, open: None, shared: Arc::new(Mutex::new(Destination { inner, error: None })) }
    }

    /// Appends to the current stream, or starts one.
    pub fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        match (&mut self.open, &self.wrapper) {
            (Some(stream), _) => stream.write_all(bytes),
            (open, Some(wrapper)) => {
                open.insert(wrapper.writer(Box::new(Handle(self.shared.clone())))?).write_all(bytes)
            }
            (_, None) => lock(&self.shared).inner.write_all(bytes),
        }
    }

    /// Ends the current stream, if any, and then lets `inspect` at the destination.
    pub fn end<T>(&mut self, inspect: impl FnOnce(&mut W) -> io::Result<T>) -> io::Result<T> {
        if let Some(mut stream) = self.open.take() {
            stream.flush()?;
        }
        self.inspect(inspect)
    }

    /// Lets `inspect` at the destination, which has what the wrapper has passed on so far.
    pub fn inspect<T>(&mut self, inspect: impl FnOnce(&mut W) -> io::Result<T>) -> io::Result<T> {
        let destination = &mut *lock(&self.shared);
        destination.error.take().map_or_else(|| inspect(&mut destination.inner), Err)
    }
}
