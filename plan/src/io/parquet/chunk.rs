//! Decodes chosen rows of a flat column chunk. A page with none of them is not even decompressed.

use std::ops::Range;

use farro_expr::types::logical_type;
use farro_kernels::arrow::array::{ArrayRef, new_null_array};
use farro_kernels::arrow::buffer::{BooleanBuffer, BooleanBufferBuilder, Buffer, NullBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::arrow::select::concat::concat;
use farro_kernels::slice::filter::filter;
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::serialized_reader::SerializedPageReader;

use super::runs::{Runs, SLACK};
use super::storage::Storage;
use super::values::{Layout, Pick, Values};
use crate::io::scan::Selection;
use crate::{BoxError, batch};

pub(super) const TOO_FEW_ROWS: &str = "the column has fewer rows than its row group";

pub(super) struct Chunk {
    pages: SerializedPageReader<Storage>,
    layout: Layout,
    data_type: DataType,
    optional: bool,
    dictionary: Option<Values>,
    /// The rows of the page last read or skipped.
    rows: Range<usize>,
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
    Codes(Runs),
}

/// The part of a read that comes from one plain page, or from a run of pages that use the dictionary.
struct Piece {
    plain: Option<Values>,
    /// A null row has the index zero.
    pick: Pick,
    /// Which rows are not null, up to the last page that had a null.
    valid: BooleanBufferBuilder,
}

impl Chunk {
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
        Ok(Some(Self { pages, layout, data_type, optional, dictionary: None, rows: 0..0, page: None }))
    }

    /// The rows of `window`, or those selected. Windows must not go back.
    pub fn read(&mut self, window: Range<usize>, selection: Option<&Selection>) -> Result<ArrayRef, BoxError> {
        let mut chosen = selection.map(|selection| &selection.rows.values()[..]);
        let mask = selection.and_then(|selection| selection.mask.as_ref());
        let (mut pieces, mut next) = (Vec::<Piece>::new(), window.start);
        let total = chosen.map_or(window.len(), <[u32]>::len);
        loop {
            next = chosen.map_or(next, |chosen| chosen.first().map_or(window.end, |&row| window.start + row as usize));
            if next == window.end {
                break;
            }
            self.seek(next)?;
            let end = self.rows.end.min(window.end);
            let rows = match &mut chosen {
                Some(chosen) => {
                    let here = chosen.split_off(..chosen.partition_point(|&row| window.start + (row as usize) < end));
                    Rows::Chosen(here.unwrap_or_default(), window.start.wrapping_sub(self.rows.start) as u32, mask)
                }
                None => Rows::All(next - self.rows.start..end - self.rows.start),
            };
            let page = self.page.as_mut().expect("seeking loads a page");
            let plain = if let Content::Plain(values) = &page.content { Some(values.clone()) } else { None };
            if plain.is_some() || pieces.last().is_none_or(|last| last.plain.is_some()) {
                pieces.push(Piece {
                    plain,
                    pick: Pick::Indices(Vec::with_capacity(total + SLACK)),
                    valid: BooleanBufferBuilder::new(0),
                });
            }
            page.read(rows, pieces.last_mut().expect("one was just pushed"))?;
            next = end;
        }
        let alone = pieces.len() == 1;
        let mut arrays = pieces.into_iter().map(|piece| self.finish(piece, alone)).collect::<Result<Vec<_>, _>>()?;
        if alone { Ok(arrays.remove(0)) } else { Ok(concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())?) }
    }

    fn finish(&self, Piece { plain, pick, mut valid }: Piece, alone: bool) -> Result<ArrayRef, BoxError> {
        let mut nulls = None;
        if let Pick::Indices(indices) = &pick {
            if !valid.is_empty() {
                valid.append_n(indices.len() - valid.len(), true);
                nulls = Some(NullBuffer::new(valid.finish())).filter(|nulls| nulls.null_count() > 0);
            }
            if nulls.as_ref().is_some_and(|nulls| nulls.null_count() == indices.len()) {
                return Ok(new_null_array(&self.data_type, indices.len()));
            }
        }
        if let Some(values) = plain {
            return values.take(pick, nulls, &self.data_type, false);
        }
        let dictionary = self.dictionary.as_ref().ok_or("a page needs a dictionary, but the column has none")?;
        if let Pick::Indices(codes) = &pick
            && farro_kernels::slice::aggregate::max(codes, None)?.is_some_and(|code| code as usize >= dictionary.len())
        {
            return Err("a code is outside the dictionary".into());
        }
        dictionary.take(pick, nulls, &self.data_type, alone && dictionary.len() <= batch::MAX_DICTIONARY)
    }

    /// Loads the page that has `row`.
    fn seek(&mut self, row: usize) -> Result<(), BoxError> {
        while row >= self.rows.end {
            let next = self.pages.peek_next_page()?.ok_or(TOO_FEW_ROWS)?;
            let count = if next.is_dict { 0 } else { next.num_levels.ok_or("a page has no count of values")? };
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
            true => Runs::new(bytes.slice_with_length(levels.start, levels.len()), 1)?.bitmap(count)?,
            false => None,
        };
        let (bytes, count) = (bytes.slice(levels.end), present.as_ref().map_or(count, BooleanBuffer::count_set_bits));
        let content = match page.encoding() {
            Encoding::PLAIN => Content::Plain(Values::new(bytes, count, self.layout, &self.data_type)?),
            Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY => {
                Content::Codes(Runs::new(bytes.slice(bytes.len().min(1)), bytes.first().copied().unwrap_or(0))?)
            }
            other => return Err(format!("a page has the encoding {other}, which its column does not list").into()),
        };
        self.page = Some(DataPage { present, counted: (0, 0), content });
        Ok(())
    }
}

/// Rows of one page.
enum Rows<'a> {
    All(Range<usize>),
    /// Offsets in a window, and what to add to them, wrapping, to make them the page's; then the window's mask.
    Chosen(&'a [u32], u32, Option<&'a BooleanBuffer>),
}

impl DataPage {
    fn read(&mut self, rows: Rows, piece: &mut Piece) -> Result<(), BoxError> {
        let Pick::Indices(out) = &mut piece.pick else { unreachable!("a piece starts as indices") };
        match (rows, &self.present) {
            (Rows::All(rows), None) if piece.plain.is_some() => piece.pick = Pick::Range(rows),
            (Rows::All(rows), None) => self.content.range(rows, out)?,
            (Rows::Chosen(rows, shift, mask), None) => self.content.pick(rows, shift, mask, out)?,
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
                let (mut packed, mut spread) = (Vec::new(), vec![0; span.len()]);
                self.content.range(before..self.counted.1, &mut packed)?;
                present.set_indices().zip(packed).for_each(|(row, index)| spread[row] = index);
                piece.valid.append_n(out.len() - piece.valid.len(), true);
                match rows {
                    Rows::All(_) => {
                        piece.valid.append_buffer(&present);
                        out.extend(spread);
                    }
                    Rows::Chosen(rows, ..) => {
                        let offset = |at: usize| (rows[at] - rows[0]) as usize;
                        piece
                            .valid
                            .append_buffer(&BooleanBuffer::collect_bool(rows.len(), |at| present.value(offset(at))));
                        out.extend((0..rows.len()).map(|at| spread[offset(at)]));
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
            Self::Codes(runs) => runs.range(positions, out)?,
        }
        Ok(())
    }

    /// The same for scattered positions, of which there is at least one.
    fn pick(
        &mut self,
        positions: &[u32],
        shift: u32,
        mask: Option<&BooleanBuffer>,
        out: &mut Vec<u32>,
    ) -> Result<(), BoxError> {
        let (start, first, span) =
            (out.len(), positions[0], (positions[positions.len() - 1] - positions[0]) as usize + 1);
        match self {
            // Unpacking a run costs so much less for each value that it pays even if most are then dropped.
            Self::Codes(runs) if positions.len() * if mask.is_some() { 12 } else { 4 } > span => {
                let (mut codes, from) = (Vec::new(), first.wrapping_add(shift) as usize);
                runs.range(from..from + span, &mut codes)?;
                if let Some(mask) = mask {
                    out.resize(start + positions.len(), 0);
                    filter(&codes, (&mask.slice(first as usize, span)).into(), &mut out[start..])?;
                } else {
                    out.extend(positions.iter().map(|&position| codes[(position - first) as usize]));
                }
            }
            content => {
                out.extend(positions.iter().map(|position| position.wrapping_add(shift)));
                if let Self::Codes(runs) = content {
                    runs.pick(&mut out[start..])?;
                }
            }
        }
        Ok(())
    }
}
