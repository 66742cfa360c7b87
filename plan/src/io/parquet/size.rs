//! How large a column chunk's values are once decoded, which its encoded size may understate many thousand times.

use farro_kernels::slice::parquet::delta_max;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescriptor;

use super::{ParquetFile, Storage, pages};

impl ParquetFile {
    /// An estimate for sizing batches. It may leave out a dictionary's strings, which their views share.
    pub(super) fn decoded_bytes(&self, storage: &Storage, group: usize, leaf: usize) -> usize {
        let chunk = self.group(group).column(leaf);
        let (column, stored, values) = (chunk.column_descr(), chunk.uncompressed_size(), chunk.num_values());
        let decoded = match chunk.unencoded_byte_array_data_bytes() {
            _ if chunk.column_type() == Physical::FIXED_LEN_BYTE_ARRAY => {
                values.saturating_mul(column.type_length().into())
            }
            // Arrow C++ leaves shared prefixes out of what it records, which is then less than what is stored.
            Some(recorded) if recorded > stored => recorded,
            _ if is_measured(chunk) => {
                // A page that cannot be read is an error only once its rows are wanted.
                let storage = self.open_chunks(storage, group, &[leaf]);
                let pages = storage.and_then(|storage| pages(&storage, chunk)).into_iter().flatten();
                let prefixed = pages.map_while(Result::ok).filter(|page| page.encoding() == Encoding::DELTA_BYTE_ARRAY);
                let longest = prefixed.filter_map(|page| longest_prefix(&page, column)).max();
                stored.saturating_add(values.saturating_mul(longest.unwrap_or(0).into()))
            }
            _ => 0,
        };
        usize::try_from(decoded.max(stored).max(0)).unwrap_or(usize::MAX)
    }
}

/// Whether its pages may have to be read to tell its size.
pub(super) fn is_measured(chunk: &ColumnChunkMetaData) -> bool {
    chunk.encodings().any(|encoding| encoding == Encoding::DELTA_BYTE_ARRAY)
}

/// The encoded values of a data page.
pub(super) fn after_levels<'a>(page: &'a Page, column: &ColumnDescriptor) -> Option<&'a [u8]> {
    if let Page::DataPageV2 { rep_levels_byte_len: repeated, def_levels_byte_len: defined, .. } = *page {
        return page.buffer().get(repeated as usize + defined as usize..);
    }
    let mut levels = [column.max_rep_level(), column.max_def_level()].into_iter().filter(|&level| level > 0);
    levels.try_fold(&page.buffer()[..], |rest, _| rest.get(4 + u32::from_le_bytes(*rest.first_chunk()?) as usize..))
}

/// The most that a value shares with the one before. These lengths start the page's values, as `DELTA_BINARY_PACKED`.
fn longest_prefix(page: &Page, column: &ColumnDescriptor) -> Option<i32> {
    delta_max(after_levels(page, column)?, page.num_values()).ok()
}
