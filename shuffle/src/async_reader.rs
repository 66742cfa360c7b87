//! The decoder, fed from an `AsyncRead`.

use std::fmt;
use std::io::{self, Read};
use std::pin::Pin;
use std::task::{Context, Poll};

use farro_kernels::arrow::array::RecordBatch;
use farro_kernels::arrow::schema::SchemaRef;
use futures_core::{FusedStream, Stream};
use tokio::io::{AsyncRead, ReadBuf};

use crate::{Decoder, ReadOptions, Result};

/// A stream of the batches in any concatenation of blocks: a [`Reader`](crate::Reader) for tokio's `AsyncRead`, under the
/// feature `async`. It needs no runtime.
///
/// It buffers, so the source need not. It ends after its first error. Dropping a call of `next` loses nothing. Each poll
/// decodes at most one batch, on the caller's thread.
///
/// ```
/// # use farro_shuffle::arrow::array::record_batch;
/// # use farro_shuffle::{Partitioning, PushSink, WriteOptions, Writer};
/// # #[tokio::main(flavor = "current_thread")] async fn main() -> farro_shuffle::Result<()> {
/// # let (batch, mut bytes) = (record_batch!(("id", Int64, [1, 2, 1]))?, Vec::new());
/// # let sink = PushSink::new(1 << 20, |_, block: &[u8]| Ok(bytes.extend_from_slice(block)));
/// # let mut writer = Writer::new(batch.schema(), Partitioning::single(), sink, WriteOptions::default())?;
/// # writer.push(&batch)?;
/// # writer.finish()?;
/// # let socket = &bytes[..];
/// use farro_shuffle::{AsyncReader, ReadOptions};
/// use futures_util::TryStreamExt;
///
/// let mut batches = AsyncReader::new(socket, batch.schema(), ReadOptions::default())?;
/// assert_eq!(batches.try_next().await?, Some(batch));
/// # Ok(()) }
/// ```
pub struct AsyncReader<R> {
    source: Pin<Box<R>>,
    decoder: Decoder,
    done: bool,
}

impl<R> fmt::Debug for AsyncReader<R> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("AsyncReader").field("decoder", &self.decoder).finish_non_exhaustive()
    }
}

impl<R: AsyncRead> AsyncReader<R> {
    /// A reader of blocks that were written with the logical types of `schema`, which picks the batches' layout.
    pub fn new(source: R, schema: SchemaRef, options: ReadOptions) -> Result<Self> {
        Ok(Self { source: Box::pin(source), decoder: Decoder::new(schema, options)?, done: false })
    }

    /// The schema of the batches.
    pub fn schema(&self) -> &SchemaRef {
        self.decoder.schema()
    }
}

/// The source as a `Read` for one poll, which fails when the source is not ready.
struct Polled<'a, 'b, R> {
    source: Pin<&'a mut R>,
    context: &'a mut Context<'b>,
    is_pending: bool,
}

impl<R: AsyncRead> Read for Polled<'_, '_, R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        let mut out = ReadBuf::new(out);
        match self.source.as_mut().poll_read(self.context, &mut out) {
            Poll::Ready(result) => result.map(|()| out.filled().len()),
            Poll::Pending => {
                self.is_pending = true;
                Err(io::ErrorKind::WouldBlock.into())
            }
        }
    }
}

impl<R: AsyncRead> Stream for AsyncReader<R> {
    type Item = Result<RecordBatch>;

    fn poll_next(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let Self { source, decoder, done } = self.get_mut();
        if *done {
            return Poll::Ready(None);
        }
        let mut source = Polled { source: source.as_mut(), context, is_pending: false };
        let next = decoder.next_batch_from(&mut source).transpose();
        if source.is_pending {
            return Poll::Pending;
        }
        *done = !matches!(next, Some(Ok(_)));
        Poll::Ready(next)
    }
}

impl<R: AsyncRead> FusedStream for AsyncReader<R> {
    fn is_terminated(&self) -> bool {
        self.done
    }
}
