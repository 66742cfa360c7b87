//! Walks a footer or a page's header in Thrift's compact protocol, to cut out what the `parquet` crate cannot decode
//! and to find what it does not show.

use std::ops::Range;

use farro_kernels::slice::parquet::{read_varint, read_zigzag};

/// The ids of `FileMetaData.row_groups`, `RowGroup.columns` and `ColumnChunk.meta_data`.
const TO_COLUMN_METADATA: [u64; 3] = [4, 1, 3];
/// The id of `ColumnMetaData.statistics`. No field from that one on is needed to read the column.
const FIRST_EXTRA: u64 = 12;
const MAX_DEPTH: usize = 32;

const STOP: u8 = 0;
const TRUE: u8 = 1;
const FALSE: u8 = 2;
const BYTE: u8 = 3;
const I16: u8 = 4;
const I64: u8 = 6;
const DOUBLE: u8 = 7;
const BINARY: u8 = 8;
const LIST: u8 = 9;
const SET: u8 = 10;
const STRUCT: u8 = 12;

/// The footer without its columns' statistics, bloom filters and the like, if it is well formed.
pub(super) fn without_extras(footer: &[u8]) -> Option<Vec<u8>> {
    let (mut kept, mut start) = (Vec::new(), 0);
    for extra in walk(&mut &*footer, &mut |_, _| ())? {
        kept.extend(&footer[std::mem::replace(&mut start, extra.end)..extra.start]);
    }
    kept.extend(&footer[start..]);
    Some(kept)
}

/// What decides who reads a split of a file, and which of its row groups.
#[derive(Clone, Default)]
pub(super) struct FooterSummary {
    /// The offset by which each row group belongs to a split. It must be parquet-mr's, even where the footer is
    /// wrong, as that may be reading the file's other splits.
    pub midpoints: Vec<i64>,
    pub is_encrypted: bool,
}

/// `None` if the footer is malformed, or a row group's first column has no metadata in the clear.
pub(super) fn summary(footer: &[u8]) -> Option<FooterSummary> {
    #[derive(Default)]
    struct Group {
        is_past_first_column: bool,
        start: Option<i64>,
        size: Option<i64>,
        sum_of_sizes: i64,
    }
    let (mut group, mut midpoints, mut is_encrypted) = (Group::default(), Vec::new(), false);
    walk(&mut &*footer, &mut |ids, number| match (ids, number) {
        // `ColumnMetaData.data_page_offset` and `dictionary_page_offset`. The lesser counts, even if it is zero.
        ([4, 1, 3, 9 | 11], Some(offset)) if !group.is_past_first_column => {
            group.start = Some(group.start.map_or(offset, |start| start.min(offset)));
        }
        // The `total_compressed_size` of `ColumnMetaData` and of `RowGroup`.
        ([4, 1, 3, 7], Some(size)) => group.sum_of_sizes = group.sum_of_sizes.wrapping_add(size),
        ([4, 6], Some(size)) => group.size = Some(size),
        ([4, 1], None) => group.is_past_first_column = true,
        ([4], None) => {
            let Group { start, size, sum_of_sizes, .. } = std::mem::take(&mut group);
            midpoints.push(start.map(|start| start.wrapping_add(size.unwrap_or(sum_of_sizes) / 2)));
        }
        // `FileMetaData.encryption_algorithm`.
        ([8], None) => is_encrypted = true,
        _ => {}
    })?;
    Some(FooterSummary { midpoints: midpoints.into_iter().collect::<Option<_>>()?, is_encrypted })
}

/// Takes a page's header off the front of `bytes`, and gives the page's stored length and its checksum.
pub(super) fn page_header(bytes: &mut &[u8]) -> Option<(usize, Option<u32>)> {
    let (mut length, mut checksum) = (None, None);
    walk(bytes, &mut |ids, number| match ids {
        // `PageHeader.compressed_page_size` and `crc`.
        [3] => length = number,
        [4] => checksum = number,
        _ => {}
    })?;
    Some((length?.try_into().ok()?, checksum.map(|checksum| checksum as u32)))
}

/// Is given the ids of the fields that lead to each integer, with its value, and to each struct's end, with none.
type Visit<'a> = &'a mut dyn FnMut(&[u64], Option<i64>);

/// Takes a struct off the front of `bytes` and visits all of it. Of a footer, gives the places of its columns' extras.
fn walk(bytes: &mut &[u8], visit: Visit) -> Option<Vec<Range<usize>>> {
    let mut walk = Walk { visit, length: bytes.len(), rest: bytes, ids: Vec::new(), extras: Vec::new() };
    walk.value(STRUCT, 0)?;
    let (length, extras) = (walk.position(), walk.extras);
    *bytes = &bytes[length..];
    Some(extras)
}

struct Walk<'a> {
    visit: Visit<'a>,
    length: usize,
    rest: &'a [u8],
    /// Those of the fields that it is inside.
    ids: Vec<u64>,
    extras: Vec<Range<usize>>,
}

impl Walk<'_> {
    fn position(&self) -> usize {
        self.length - self.rest.len()
    }

    fn varint(&mut self) -> Option<u64> {
        read_varint(&mut self.rest)
    }

    /// A byte's high and low halves.
    fn nibbles(&mut self) -> Option<(u8, u8)> {
        self.rest.split_off_first().map(|byte| (byte >> 4, byte & 0xF))
    }

    fn skip(&mut self, bytes: u64) -> Option<()> {
        self.rest.split_off(..usize::try_from(bytes).ok()?).map(drop)
    }

    fn value(&mut self, kind: u8, depth: usize) -> Option<()> {
        match kind {
            _ if depth > MAX_DEPTH => None,
            TRUE | FALSE | BYTE => self.skip(1),
            I16..=I64 => {
                (self.visit)(&self.ids, Some(read_zigzag(&mut self.rest)?));
                Some(())
            }
            DOUBLE => self.skip(8),
            BINARY => self.varint().and_then(|length| self.skip(length)),
            LIST | SET => {
                let (count, item) = self.nibbles()?;
                let count = if count == 0xF { self.varint()? } else { count.into() };
                (0..count).try_for_each(|_| self.value(item, depth + 1))
            }
            STRUCT => self.fields(depth),
            _ => None,
        }
    }

    fn fields(&mut self, depth: usize) -> Option<()> {
        let (mut id, mut first_extra) = (0u64, None);
        loop {
            let (start, (delta, kind)) = (self.position(), self.nibbles()?);
            if kind == STOP {
                self.extras.extend(first_extra.map(|first| first..start));
                (self.visit)(&self.ids, None);
                return Some(());
            }
            id = if delta == 0 { self.varint()? >> 1 } else { id.checked_add(delta.into())? };
            if id >= FIRST_EXTRA && self.ids == TO_COLUMN_METADATA {
                first_extra.get_or_insert(start);
            }
            // A field's boolean is in its type.
            if !matches!(kind, TRUE | FALSE) {
                self.ids.push(id);
                self.value(kind, depth + 1)?;
                self.ids.pop();
            }
        }
    }
}
