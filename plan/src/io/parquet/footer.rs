//! Reads a file's footer, and puts right what its writer may have got wrong.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions};
use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::FOOTER_SIZE;
use parquet::file::metadata::{
    ColumnChunkMetaData, FileMetaData, FooterTail, ParquetMetaData, ParquetMetaDataBuilder, ParquetMetaDataReader,
};
use parquet::file::reader::{ChunkReader, Length};
use parquet::schema::types::{SchemaDescriptor, Type, TypePtr};

use super::Storage;
use super::thrift::{self, FooterSummary};
use crate::BoxError;
use crate::exec::lock;
use crate::rel::FileFormat;

/// Which types a file's columns are given.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Types {
    /// Those of the Arrow schema in the footer, if it has one.
    Arrow,
    /// Those that Parquet itself records, with bytes for strings.
    Parquet,
}

/// Each split of a file needs its whole footer, which has an entry for every column of every row group. So the latest
/// large ones are kept, up to this many bytes as they are stored. Decoded they take about five times that.
const KEPT_BYTES: usize = 2 << 20;
const LARGE_BYTES: usize = 64 << 10;

/// Each is found by its bytes, so that none can be out of date.
static KEPT: Mutex<VecDeque<(Vec<u8>, Types, Footer)>> = Mutex::new(VecDeque::new());

type Footer = (ArrowReaderMetadata, FooterSummary);

/// The decoded footer. Its summary is empty unless the file `is_split`.
pub(super) fn read(file: &Storage, types: Types, is_split: bool) -> Result<Footer, BoxError> {
    let unreadable = |error| FileFormat::Parquet.unreadable(error);
    let footer = encoded(file).map_err(unreadable)?;
    let is_kept = is_split && (LARGE_BYTES..=KEPT_BYTES).contains(&footer.len());
    let is_same = |kept: &&(Vec<u8>, Types, Footer)| kept.1 == types && kept.0 == footer;
    if is_kept && let Some((.., known)) = lock(&KEPT).iter().find(is_same) {
        return Ok(known.clone());
    }
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(types == Types::Parquet);
    let metadata = decode(&footer).and_then(|stored| corrected(stored, types));
    let metadata = metadata.and_then(|it| ArrowReaderMetadata::try_new(Arc::new(it), options)).map_err(unreadable)?;
    let summary = match is_split {
        true => thrift::summary(&footer).ok_or("the footer does not say where each row group starts")?,
        false => FooterSummary::default(),
    };
    if is_kept {
        let mut kept = lock(&KEPT);
        kept.retain(|other| !is_same(&other));
        kept.push_front((footer.to_vec(), types, (metadata.clone(), summary.clone())));
        while kept.iter().map(|(bytes, ..)| bytes.len()).sum::<usize>() > KEPT_BYTES {
            kept.pop_back();
        }
    }
    Ok((metadata, summary))
}

/// Whether the footer is signed. The library shows that only if it is built with its own ciphers.
pub(super) fn is_signed(file: &Storage) -> bool {
    encoded(file).is_ok_and(|footer| thrift::summary(&footer).is_some_and(|summary| summary.is_encrypted))
}

fn encoded(file: &Storage) -> Result<Bytes, ParquetError> {
    let too_short = || ParquetError::EOF("the file is shorter than its footer".into());
    let end = file.len().checked_sub(FOOTER_SIZE as u64).ok_or_else(too_short)?;
    let tail = FooterTail::try_new(file.get_bytes(end, FOOTER_SIZE)?.first_chunk().ok_or_else(too_short)?)?;
    if tail.is_encrypted_footer() {
        return Err(ParquetError::General("the footer is encrypted".into()));
    }
    file.get_bytes(end.checked_sub(tail.metadata_length() as u64).ok_or_else(too_short)?, tail.metadata_length())
}

/// The library refuses a whole footer for one odd field of a column, such as a null count of -1, or one of Dremio's
/// own that has the id of `bloom_filter_length`.
fn decode(footer: &[u8]) -> Result<ParquetMetaData, ParquetError> {
    ParquetMetaDataReader::decode_metadata(footer)
        .or_else(|error| ParquetMetaDataReader::decode_metadata(&thrift::without_extras(footer).ok_or(error)?))
}

/// The footer with the total of its row groups' rows. The library caps a batch by that, and some writers left it zero.
fn corrected(stored: ParquetMetaData, types: Types) -> Result<ParquetMetaData, ParquetError> {
    let mut counts = stored.row_groups().iter().map(|group| group.num_rows());
    let rows = counts.try_fold(0i64, |total, rows| total.checked_add(rows).filter(|_| rows >= 0));
    let about = stored.file_metadata();
    let schema = match types {
        Types::Arrow => about.schema_descr_ptr(),
        Types::Parquet => Arc::new(SchemaDescriptor::new(as_bytes(&about.schema_descr().root_schema_ptr())?)),
    };
    let about = FileMetaData::new(
        about.version(),
        rows.ok_or_else(|| ParquetError::General("a row group has an impossible number of rows".into()))?,
        about.created_by().map(str::to_owned),
        about.key_value_metadata().cloned(),
        schema,
        about.column_orders().cloned(),
    );
    let mut groups = stored.into_builder().take_row_groups();
    for chunk in groups.iter_mut().flat_map(|group| group.columns_mut()).filter(|chunk| has_false_dictionary(chunk)) {
        *chunk = chunk.clone().into_builder().set_dictionary_page_offset(None).build()?;
    }
    Ok(ParquetMetaDataBuilder::new(about).set_row_groups(groups).build())
}

/// Whether a chunk cannot start at its dictionary's offset. Some writers give zero for none.
fn has_false_dictionary(chunk: &ColumnChunkMetaData) -> bool {
    let data = chunk.data_page_offset();
    chunk.dictionary_page_offset().is_some_and(|dictionary| dictionary <= 0 || (0 < data && data < dictionary))
}

/// The type without the annotations that make the library check strings.
fn as_bytes(stored: &TypePtr) -> Result<TypePtr, ParquetError> {
    match &**stored {
        Type::GroupType { basic_info, fields } => {
            let fields = fields.iter().map(as_bytes).collect::<Result<_, _>>()?;
            Ok(Arc::new(Type::GroupType { basic_info: basic_info.clone(), fields }))
        }
        Type::PrimitiveType { basic_info, .. } => match basic_info.converted_type() {
            ConvertedType::UTF8 | ConvertedType::JSON | ConvertedType::ENUM => {
                let bytes = Type::primitive_type_builder(basic_info.name(), Physical::BYTE_ARRAY);
                let id = basic_info.has_id().then(|| basic_info.id());
                Ok(Arc::new(bytes.with_repetition(basic_info.repetition()).with_id(id).build()?))
            }
            _ => Ok(stored.clone()),
        },
    }
}
