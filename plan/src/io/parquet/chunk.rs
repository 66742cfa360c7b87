//! Decodes chosen rows of a flat column chunk. A page with none of them is not even decompressed.

use std::ops::Range;

use bytemuck::{Pod, cast_slice};
use farro_expr::types::logical_type;
use farro_kernels::arrow::array::{ArrayRef, new_null_array};
use farro_kernels::arrow::buffer::{ArrowNativeType, BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::concat::concat;
use farro_kernels::slice::pack::SLACK;
use farro_kernels::slice::parquet::RleDecoder;
use farro_kernels::spark::Mode;
use farro_kernels::spark::cast::cast;
use farro_kernels::spark::values::value_bytes;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::page_index::offset_index::PageLocation;
use parquet::file::serialized_reader::SerializedPageReader;

use super::encoded::Encoded;
use super::page::{Content, DataPage, Rows, Segment, present};
use super::storage::Storage;
use super::values::{Layout, Positions, Values};
use crate::io::fragment::Selection;
use crate::{BoxError, batch};

pub(super) const TOO_FEW_ROWS: &str = "the column has fewer rows than its row group";

pub(super) struct ChunkDecoder {
    pages: SerializedPageReader<Storage>,
    layout: Layout,
    data_type: DataType,
    /// The column's type, if that is narrower than the 32 bits that it is stored and decoded in.
    narrow: Option<DataType>,
    optional: bool,
    dictionary: Option<Values>,
    dictionary_bytes: usize,
    /// The rows of the page last read or skipped.
    rows: Range<usize>,
    /// The rows of all pages, by the footer.
    total_rows: usize,
    page: Option<DataPage>,
}

impl ChunkDecoder {
    /// `None` if the chunk has a type or an encoding that is left to the library.
    pub fn open(
        file: &Storage,
        chunk: &ColumnChunkMetaData,
        stored: &DataType,
        locations: Option<&[PageLocation]>,
    ) -> Result<Option<Self>, BoxError> {
        let (data_type, optional) = (logical_type(stored), chunk.column_descr().max_def_level() > 0);
        let narrow = matches!(data_type, DataType::Int8 | DataType::Int16).then(|| data_type.clone());
        let data_type = if narrow.is_some() { DataType::Int32 } else { data_type };
        let Some(layout) = Layout::of(chunk.column_descr(), &data_type) else { return Ok(None) };
        // BIT_PACKED is listed for levels that a flat column does not have, or else for those of a very old writer.
        #[expect(deprecated)]
        let is_known = |encoding| match encoding {
            Encoding::PLAIN | Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY | Encoding::RLE => true,
            Encoding::BIT_PACKED => !optional || chunk.encodings().any(|other| other == Encoding::RLE),
            other => Encoded::supports(other, layout),
        };
        if chunk.encodings().next().is_none() || !chunk.encodings().all(is_known) {
            return Ok(None);
        }
        let pages = super::located_pages(file, chunk, locations)?;
        Ok(Some(Self {
            pages,
            layout,
            data_type,
            narrow,
            optional,
            dictionary: None,
            dictionary_bytes: 0,
            rows: 0..0,
            total_rows: chunk.num_values().try_into()?,
            page: None,
        }))
    }

    /// The rows of `range`, or those selected. Ranges must not go back.
    pub fn read(&mut self, mut range: Range<usize>, selection: Option<&Selection>) -> Result<ArrayRef, BoxError> {
        let looked_up = if selection.is_none() { self.look_up(&mut range)? } else { None };
        let mut chosen = selection.map(|selection| &selection.rows.values()[..]);
        let mask = selection.and_then(|selection| selection.mask.as_ref());
        let (mut segments, mut next) = (Vec::<Segment>::new(), range.start);
        let total = chosen.map_or(range.len(), <[u32]>::len);
        loop {
            next = chosen.map_or(next, |chosen| chosen.first().map_or(range.end, |&row| range.start + row as usize));
            if next == range.end {
                break;
            }
            self.seek(next)?;
            let end = self.rows.end.min(range.end);
            let rows = match &mut chosen {
                Some(chosen) => {
                    let here = chosen.split_off(..chosen.partition_point(|&row| range.start + (row as usize) < end));
                    Rows::Chosen(here.unwrap_or_default(), range.start.wrapping_sub(self.rows.start) as u32, mask)
                }
                None => Rows::All(next - self.rows.start..end - self.rows.start),
            };
            let page = self.page.as_mut().expect("seeking loads a page");
            let plain = if let Content::Plain(values) = &page.content { Some(values.clone()) } else { None };
            if !matches!(page.content, Content::Codes(_)) || segments.last().is_none_or(|last| last.plain.is_some()) {
                segments.push(Segment {
                    plain,
                    positions: Positions::Indices(Vec::with_capacity(total + SLACK)),
                    valid: BooleanBufferBuilder::new(0),
                });
            }
            let segment = segments.last_mut().expect("one was just pushed");
            page.read(rows, segment)?;
            if let Content::Encoded(encoded) = &mut page.content {
                segment.plain = encoded.decoded.take();
            }
            next = end;
        }
        let alone = segments.len() + usize::from(looked_up.is_some()) == 1;
        let finished = segments.into_iter().map(|segment| self.finish(segment, alone));
        let mut arrays = looked_up.map(Ok).into_iter().chain(finished).collect::<Result<Vec<_>, _>>()?;
        let values = if alone { arrays.remove(0) } else { concat(&Vec::from_iter(arrays.iter().map(AsRef::as_ref)))? };
        Ok(match &self.narrow {
            Some(narrow) => cast(&values, narrow, Mode::Legacy)?,
            None => values,
        })
    }

    fn finish(&self, Segment { plain, positions, mut valid }: Segment, alone: bool) -> Result<ArrayRef, BoxError> {
        let mut nulls = None;
        if let Positions::Indices(indices) = &positions {
            if !valid.is_empty() {
                valid.append_n(indices.len() - valid.len(), true);
                nulls = Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0);
            }
            if nulls.as_ref().is_some_and(|nulls| nulls.null_count() == indices.len()) {
                return Ok(new_null_array(&self.data_type, indices.len()));
            }
        }
        if let Some(values) = plain {
            return values.take(positions, nulls, &self.data_type, false);
        }
        let dictionary = self.dictionary.as_ref().ok_or("a page needs a dictionary, but the column has none")?;
        if let Positions::Indices(codes) = &positions
            && farro_kernels::slice::aggregate::max(codes, None)?.is_some_and(|code| code as usize >= dictionary.len())
        {
            return Err("a code is outside the dictionary".into());
        }
        // What operators find out about a value serves all its rows in the row group.
        let is_repeated = matches!(&positions, Positions::Indices(codes) if dictionary.len() <= 16 * codes.len())
            && dictionary.len() <= self.total_rows / 2
            && self.dictionary_bytes <= batch::MAX_DICTIONARY_BYTES;
        let is_kept = alone && (dictionary.len() <= batch::MAX_DICTIONARY || is_repeated);
        dictionary.take(positions, nulls, &self.data_type, is_kept)
    }

    /// Decodes the first of `rows` straight to their values, for as long as the pages have codes of numbers and no nulls.
    fn look_up(&mut self, rows: &mut Range<usize>) -> Result<Option<ArrayRef>, BoxError> {
        let count = rows.len();
        let values = match self.data_type.primitive_width() {
            Some(4) => self.look_up_as::<i32>(rows)?,
            Some(8) => self.look_up_as::<i64>(rows)?,
            Some(16) => self.look_up_as::<i128>(rows)?,
            _ => return Ok(None),
        };
        let count = count - rows.len();
        Ok((count > 0).then(|| batch::primitive(&self.data_type, values, None, count)).transpose()?)
    }

    fn look_up_as<T: ArrowNativeType + Pod>(&mut self, rows: &mut Range<usize>) -> Result<Buffer, BoxError> {
        let mut values = Vec::<T>::new();
        while rows.start < rows.end {
            self.seek(rows.start)?;
            let (Some(DataPage { present: None, content: Content::Codes(codes), .. }), Some(Values::Array(dictionary))) =
                (&mut self.page, &self.dictionary)
            else {
                break;
            };
            let (first, end) = (self.rows.start, self.rows.end.min(rows.end));
            values.reserve(rows.len() + SLACK);
            codes.read_values(rows.start - first..end - first, cast_slice(value_bytes(dictionary)?), &mut values)?;
            rows.start = end;
        }
        Ok(Buffer::from_vec(values))
    }

    /// Loads the page that has `row`.
    fn seek(&mut self, row: usize) -> Result<(), BoxError> {
        while row >= self.rows.end {
            let next = self.pages.peek_next_page()?.ok_or(TOO_FEW_ROWS)?;
            let count = if next.is_dict {
                0
            } else {
                next.num_levels.or(next.num_rows).ok_or("a page has no count of values")?
            };
            if count > self.total_rows - self.rows.end {
                return Err("a page has more values than its column".into());
            }
            self.rows = self.rows.end..self.rows.end + count;
            if next.is_dict || row < self.rows.end {
                let page = self.pages.get_next_page()?.ok_or(TOO_FEW_ROWS)?;
                if !next.is_dict && page.num_values() as usize != count {
                    return Err("a page has other rows than the offset index says".into());
                }
                self.load(page)?;
            } else {
                self.pages.skip_next_page()?;
            }
        }
        Ok(())
    }

    fn load(&mut self, page: Page) -> Result<(), BoxError> {
        let (bytes, count) = (Buffer::from(page.buffer().clone()), page.num_values() as usize);
        let levels = match page {
            Page::DictionaryPage { .. } => {
                self.dictionary_bytes = bytes.len();
                self.dictionary = Some(Values::dictionary(bytes, count, self.layout, &self.data_type)?);
                return Ok(());
            }
            Page::DataPage { .. } if !self.optional => 0..0,
            Page::DataPage { def_level_encoding: Encoding::RLE, .. } => {
                4..4 + bytes.first_chunk().map_or(0, |length| u32::from_le_bytes(*length) as usize)
            }
            Page::DataPage { def_level_encoding, .. } => {
                return Err(format!("levels in the encoding {def_level_encoding}").into());
            }
            Page::DataPageV2 { rep_levels_byte_len: skipped, def_levels_byte_len: length, .. } => {
                skipped as usize..skipped as usize + length as usize
            }
        };
        if levels.end > bytes.len() {
            return Err("a page ends in the middle of its levels".into());
        }
        let present = match self.optional {
            true => present(bytes.slice_with_length(levels.start, levels.len()), count)?,
            false => None,
        };
        let (bytes, count) = (bytes.slice(levels.end), present.as_ref().map_or(count, BooleanBuffer::count_set_bits));
        let content = match page.encoding() {
            Encoding::PLAIN => Content::Plain(Values::new(bytes, count, self.layout, &self.data_type)?),
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                Content::Codes(RleDecoder::new(bytes.slice(bytes.len().min(1)), bytes.first().copied().unwrap_or(0))?)
            }
            other if Encoded::supports(other, self.layout) => {
                Content::Encoded(Box::new(Encoded::new(other, bytes, self.layout, &self.data_type)?))
            }
            other => return Err(format!("a page has the encoding {other}, which its column does not list").into()),
        };
        self.page = Some(DataPage { present, counted: (0, 0), content });
        Ok(())
    }
}
