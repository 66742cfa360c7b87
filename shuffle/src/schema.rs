//! A schema as bytes. Blocks carry none, so an engine stores or sends it once beside them.

use std::sync::Arc;

use farro_kernels::arrow::ipc::convert::try_schema_from_ipc_buffer;
use farro_kernels::arrow::ipc::writer::StreamWriter;
use farro_kernels::arrow::schema::{Schema, SchemaRef};

use crate::shape::Shapes;
use crate::{Error, Result};

fn invalid(reason: impl ToString) -> Error {
    Error::InvalidSchema { reason: reason.to_string() }
}

/// The schema with its names, layouts and metadata, as an Arrow IPC stream without batches and then that one's CRC-32.
///
/// It refuses a schema that the shuffle does not support, and one that would not read back the same: Arrow IPC has no
/// dictionary of dictionaries, and nests about 60 deep.
///
/// ```
/// # use farro_shuffle::arrow::array::record_batch;
/// # let schema = record_batch!(("id", Int64, [1]))?.schema();
/// let bytes = farro_shuffle::encode_schema(&schema)?;
/// assert_eq!(farro_shuffle::decode_schema(&bytes)?, schema);
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
pub fn encode_schema(schema: &Schema) -> Result<Vec<u8>> {
    Shapes::of(schema)?;
    let mut bytes = StreamWriter::try_new(Vec::new(), schema).and_then(StreamWriter::into_inner).map_err(invalid)?;
    bytes.extend(crc32fast::hash(&bytes).to_le_bytes());
    if *decode_schema(&bytes)? == *schema { Ok(bytes) } else { Err(invalid("Arrow IPC cannot hold one of its types")) }
}

/// The schema that [`encode_schema`] made these bytes of. They are not trusted.
pub fn decode_schema(bytes: &[u8]) -> Result<SchemaRef> {
    let intact = bytes.split_last_chunk().filter(|(stream, stated)| crc32fast::hash(stream).to_le_bytes() == **stated);
    let (stream, _) = intact.ok_or_else(|| invalid("checksum mismatch"))?;
    // Before version 60, arrow-rs panics on a type that makes no sense.
    let schema =
        std::panic::catch_unwind(|| try_schema_from_ipc_buffer(stream)).map_err(|_| invalid("a type is not valid"))?;
    let schema = schema.map_err(invalid)?;
    Shapes::of(&schema).map(|_| Arc::new(schema))
}
