//! Decodes chosen rows of a flat column chunk. A page with none of them is not even decompressed.

use std::ops::Range;

use farro_expr::types::logical_type;
use farro_kernels::arrow::array::{ArrayRef, new_null_array};
use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::arrow::select::concat::concat;
use farro_kernels::slice::filter::filter;
use farro_kernels::slice::pack::{SLACK, expand};
use farro_kernels::slice::parquet::RleDecoder;
use farro_kernels::slice::take::{take, take_bits};
use farro_kernels::slice::{Checks, Mode, Operand, arithmetic};
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::storage::Storage;
use super::values::{Layout, Positions, Values};
use crate::io::fragment::Selection;
use crate::{BoxError, batch};

pub(super) const TOO_FEW_ROWS: &str = "the column has fewer rows than its row group";

pub(super) struct ChunkDecoder {
    pages: SerializedPageReader<Storage>,
    layout: Layout,
    data_type: DataType,
    optional: bool,
    dictionary: Option<Values>,
    /// The rows of the page last read or skipped.
    rows: Range<usize>,
    /// The rows of all pages, by the footer.
    total_rows: usize,
    page: Option<DataPage>,
}

struct DataPage {
    /// Which rows have a value, if not all do.
    present: Option<BooleanBuffer>,
    /// A row, and how many values come before it.
    counted: (usize, usize),
    content: Content,
}

enum Content {
    Plain(Values),
    Codes(RleDecoder<Buffer>),
}

/// The part of a read that comes from one plain page, or from a run of pages that use the dictionary.
struct Segment {
    plain: Option<Values>,
    /// A null row has the index zero.
    positions: Positions,
    /// Which rows are not null, up to the last page that had a null.
    valid: BooleanBufferBuilder,
}

impl ChunkDecoder {
    /// `None` if the chunk has a type or an encoding that is left to the library.
    pub fn open(file: &Storage, chunk: &ColumnChunkMetaData, stored: &DataType) -> Result<Option<Self>, BoxError> {
        let (data_type, optional) = (logical_type(stored), chunk.column_descr().max_def_level() > 0);
        // BIT_PACKED is listed for levels that a flat column does not have, or else for those of a very old writer.
        #[expect(deprecated)]
        let is_known = |encoding| match encoding {
            Encoding::PLAIN | Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY | Encoding::RLE => true,
            Encoding::BIT_PACKED => !optional || chunk.encodings().any(|other| other == Encoding::RLE),
            _ => false,
        };
        let layout = Layout::of(chunk.column_descr(), &data_type);
        let Some(layout) = layout.filter(|_| chunk.encodings().next().is_some() && chunk.encodings().all(is_known))
        else {
            return Ok(None);
        };
        let pages = super::pages(file, chunk)?;
        Ok(Some(Self {
            pages,
            layout,
            data_type,
            optional,
            dictionary: None,
            rows: 0..0,
            total_rows: chunk.num_values().try_into()?,
            page: None,
        }))
    }

    /// The rows of `range`, or those selected. Ranges must not go back.
    pub fn read(&mut self, range: Range<usize>, selection: Option<&Selection>) -> Result<ArrayRef, BoxError> {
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
            if plain.is_some() || segments.last().is_none_or(|last| last.plain.is_some()) {
                segments.push(Segment {
                    plain,
                    positions: Positions::Indices(Vec::with_capacity(total + SLACK)),
                    valid: BooleanBufferBuilder::new(0),
                });
            }
            page.read(rows, segments.last_mut().expect("one was just pushed"))?;
            next = end;
        }
        let alone = segments.len() == 1;
        let mut arrays =
            segments.into_iter().map(|segment| self.finish(segment, alone)).collect::<Result<Vec<_>, _>>()?;
        if alone { Ok(arrays.remove(0)) } else { Ok(concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())?) }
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
        dictionary.take(positions, nulls, &self.data_type, alone && dictionary.len() <= batch::MAX_DICTIONARY)
    }

    /// Loads the page that has `row`.
    fn seek(&mut self, row: usize) -> Result<(), BoxError> {
        while row >= self.rows.end {
            let next = self.pages.peek_next_page()?.ok_or(TOO_FEW_ROWS)?;
            let count = if next.is_dict { 0 } else { next.num_levels.ok_or("a page has no count of values")? };
            if count > self.total_rows - self.rows.end {
                return Err("a page has more values than its column".into());
            }
            self.rows = self.rows.end..self.rows.end + count;
            if next.is_dict || row < self.rows.end {
                let page = self.pages.get_next_page()?.ok_or(TOO_FEW_ROWS)?;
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
            other => return Err(format!("a page has the encoding {other}, which its column does not list").into()),
        };
        self.page = Some(DataPage { present, counted: (0, 0), content });
        Ok(())
    }
}

/// Which of a page's `count` rows have a value, or `None` if they all do.
fn present(levels: Buffer, count: usize) -> Result<Option<BooleanBuffer>, BoxError> {
    let mut levels = RleDecoder::new(levels, 1)?;
    if count == 0 || levels.constant(0..count)? == Some(1) {
        return Ok(None);
    }
    let mut words = vec![0; count.div_ceil(64)];
    let values = levels.read_bits(count, &mut words)?;
    Ok((values < count).then(|| BooleanBuffer::new(Buffer::from_vec(words), 0, count)))
}

/// Makes room for `count` more values at the end of `out`.
fn grow(out: &mut Vec<u32>, count: usize) -> &mut [u32] {
    let start = out.len();
    out.resize(start + count, 0);
    &mut out[start..]
}

/// Writes each of `rows` plus `shift`, wrapping.
fn shifted(rows: &[u32], shift: u32, out: &mut [u32]) -> Result<(), BoxError> {
    let nulled = &mut vec![0; rows.len().div_ceil(64)];
    arithmetic::add(Operand::Array(rows), Operand::Scalar(shift), out, Checks::new(Mode::Legacy, nulled))?;
    Ok(())
}

/// Rows of one page.
enum Rows<'a> {
    All(Range<usize>),
    /// Offsets in a range, and what to add to them, wrapping, to make them the page's; then the range's mask.
    Chosen(&'a [u32], u32, Option<&'a BooleanBuffer>),
}

impl DataPage {
    fn read(&mut self, rows: Rows, segment: &mut Segment) -> Result<(), BoxError> {
        let Positions::Indices(out) = &mut segment.positions else { unreachable!("a segment starts as indices") };
        match (rows, &self.present) {
            (Rows::All(rows), None) if segment.plain.is_some() => segment.positions = Positions::Range(rows),
            (Rows::All(rows), None) => self.content.range(rows, out)?,
            (Rows::Chosen(rows, shift, mask), None) => self.content.gather(rows, shift, mask, out)?,
            (rows, Some(present)) => {
                let span = match rows {
                    Rows::All(ref rows) => rows.clone(),
                    Rows::Chosen(rows, shift, _) => {
                        rows[0].wrapping_add(shift) as usize..rows[rows.len() - 1].wrapping_add(shift) as usize + 1
                    }
                };
                let before =
                    self.counted.1 + present.slice(self.counted.0, span.start - self.counted.0).count_set_bits();
                let present = present.slice(span.start, span.len());
                self.counted = (span.end, before + present.count_set_bits());
                let mut packed = Vec::new();
                self.content.range(before..self.counted.1, &mut packed)?;
                // Without slack, a page of mostly nulls would be expanded a row at a time.
                grow(&mut packed, SLACK);
                segment.valid.append_n(out.len() - segment.valid.len(), true);
                match rows {
                    Rows::All(_) => {
                        expand(&packed, (&present).into(), grow(out, span.len()))?;
                        segment.valid.append_buffer(&present);
                    }
                    Rows::Chosen(rows, ..) => {
                        let (mut spread, mut offsets) = (vec![0; span.len()], vec![0; rows.len()]);
                        let mut valid = vec![0; rows.len().div_ceil(64)];
                        expand(&packed, (&present).into(), &mut spread)?;
                        shifted(rows, rows[0].wrapping_neg(), &mut offsets)?;
                        take(&spread, &offsets, grow(out, rows.len()))?;
                        take_bits((&present).into(), &offsets, &mut valid)?;
                        segment.valid.append_packed_range(0..rows.len(), bytemuck::cast_slice(&valid));
                    }
                }
            }
        }
        Ok(())
    }
}

impl Content {
    /// Appends where the page's values at `positions` are: in the dictionary, or in the page itself.
    fn range(&mut self, positions: Range<usize>, out: &mut Vec<u32>) -> Result<(), BoxError> {
        match self {
            Self::Plain(_) => out.extend(positions.start as u32..positions.end as u32),
            Self::Codes(codes) => {
                let end = out.len() + positions.len();
                codes.read(positions.clone(), grow(out, positions.len() + SLACK))?;
                out.truncate(end);
            }
        }
        Ok(())
    }

    /// The same for scattered positions, of which there is at least one.
    fn gather(
        &mut self,
        positions: &[u32],
        shift: u32,
        mask: Option<&BooleanBuffer>,
        out: &mut Vec<u32>,
    ) -> Result<(), BoxError> {
        let (first, end) = (positions[0] as usize, positions[positions.len() - 1] as usize + 1);
        let out = grow(out, positions.len());
        match self {
            // Unpacking a run costs so much less for each value that it pays even if most are then dropped.
            Self::Codes(decoder) if positions.len() * if mask.is_some() { 12 } else { 4 } > end - first => {
                let (mut codes, from) = (vec![0; end + SLACK], positions[0].wrapping_add(shift) as usize);
                decoder.read(from..from + end - first, &mut codes[first..])?;
                match mask {
                    Some(mask) => _ = filter(&codes[first..end], (&mask.slice(first, end - first)).into(), out)?,
                    None => take(&codes, positions, out)?,
                }
            }
            Self::Codes(decoder) => shifted(positions, shift, out).and_then(|()| Ok(decoder.gather(out)?))?,
            Self::Plain(_) => shifted(positions, shift, out)?,
        }
        Ok(())
    }
}
