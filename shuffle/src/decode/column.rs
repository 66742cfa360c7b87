//! Decoding a block's columns straight into the buffers of the output batch.

use farro_kernels::arrow::buffer::bit_util::get_bit;
use farro_kernels::arrow::buffer::i256;
use farro_kernels::slice::{Bitmap, pack};

use super::builder::Builder;
use super::integers::{Rows, Unpacker, sum};
use super::layout::{Layout, Sections};
use super::scaled;
use super::strings::StringReader;
use super::text::Storage;
use crate::format::{encoding, nulls};
use crate::padded::Padded;
use crate::shape::{Kind, Shape};
use crate::{Damage, Error, Result};

/// The buffers that a [`ColumnReader`] reuses.
#[derive(Default)]
pub(super) struct Scratch {
    pub unpacker: Unpacker,
    pub strings: StringReader,
    wide: Padded,
    dense: Padded,
}

/// Reads on in the current block.
pub(super) struct ColumnReader<'a> {
    pub sections: Sections<'a>,
    /// By node.
    pub layouts: &'a mut [Layout],
    pub scratch: &'a mut Scratch,
}

/// The next `len` rows of a node.
#[inline(always)]
fn next_rows<'a>(layout: &Layout, sections: &Sections<'a>, len: usize) -> Result<Rows<'a>> {
    Ok(match layout.nulls {
        nulls::NONE => Rows::all(len),
        nulls::ALL => Rows { len, present: 0, valid: None },
        _ => {
            let valid = Bitmap::new(sections.from(layout.bitmap), layout.row, len)?;
            let present = if len == layout.len { layout.present } else { valid.count_ones() };
            Rows { len, present, valid: Some(valid) }
        }
    })
}

/// Accounts for the next `len` rows, whose lengths add up to `total`.
#[inline]
pub(super) fn consume(layout: &mut Layout, len: usize, total: u64) -> Result<usize> {
    let left = (layout.total - layout.consumed) as u64;
    if total > left || (layout.row + len == layout.len && total < left) {
        return Err(Error::damaged(Damage::Length));
    }
    layout.consumed += total as usize;
    Ok(total as usize)
}

impl ColumnReader<'_> {
    /// Appends the node's next `len` values to `out`.
    pub fn read(&mut self, shape: &Shape, len: usize, out: &mut Builder) -> Result<()> {
        if len == 0 {
            return Ok(());
        }
        let (sections, layout, scratch) = (&self.sections, &mut self.layouts[shape.id], &mut *self.scratch);
        let rows = &next_rows(layout, sections, len)?;
        if shape.kind != Kind::Null {
            out.append_validity(layout, sections, rows);
        }
        if layout.encoding != encoding::PLAIN || !matches!(layout.bytes.storage, Storage::Bulk) {
            out.reclaim();
        }
        let mut items = 0;
        match (shape.kind, layout.encoding) {
            (Kind::Integer(width), encoding::INTEGERS) if layout.integers.is_narrow() && width <= 16 => {
                let (codes, base) =
                    (layout.integers.read(sections, rows, 0, &mut scratch.unpacker)?, layout.integers.base);
                match width {
                    1 => pack::widen::<i8>(codes, len, base, out.values.room(len))?,
                    2 => pack::widen::<i16>(codes, len, base, out.values.room(len))?,
                    4 => pack::widen::<i32>(codes, len, base, out.values.room(len))?,
                    8 => pack::widen::<i64>(codes, len, base, out.values.room(len))?,
                    _ => pack::widen::<i128>(codes, len, base, out.values.room(len))?,
                }
                out.values.advance::<u8>(len * width);
            }
            (Kind::Integer(width), encoding::INTEGERS) => {
                wide(layout, sections, rows, width, scratch, &mut out.values)?
            }
            (Kind::Integer(width), encoding::DECIMAL_FLOATS | encoding::MULTIPLES) => {
                let (buffers, size) = ((&mut scratch.unpacker, &mut scratch.wide), (rows.present, width));
                if rows.present == len {
                    scaled::read(layout, sections, size, buffers, &mut out.values)?;
                    out.values.advance::<u8>(len * width);
                } else {
                    scaled::read(layout, sections, size, buffers, &mut scratch.dense)?;
                    spread(scratch.dense.with_slack(), layout, sections, rows, width, &mut out.values)?;
                }
            }
            (Kind::Integer(width) | Kind::Opaque(width), _) => plain(layout, sections, rows, width, out)?,
            (Kind::Boolean, encoding::NO_VALUES) => out.booleans.fill(out.len, false, len),
            (Kind::Boolean, _) => {
                let bits = scratch.wide.room(len.div_ceil(8));
                pack::pack(layout.integers.read_counts(sections, rows, &mut scratch.unpacker)?, len, 1, 0, bits)?;
                out.booleans.append(out.len, bits, 0, len);
            }
            (Kind::Bytes, encoding::NO_VALUES) if out.has_views() => {
                out.values.room::<u128>(len)[..len].fill(0);
                out.values.advance::<u128>(len);
            }
            (Kind::Bytes | Kind::List, encoding::NO_VALUES) => {
                let end = *out.offsets().values::<u32>().last().expect("offsets begin with one");
                out.values.room(len)[..len].fill(end);
                out.values.advance::<u32>(len);
            }
            (Kind::Bytes, encoding::PLAIN) => {
                scratch.strings.plain(layout, sections, rows, &mut scratch.unpacker, out)?
            }
            (Kind::Bytes, _) => scratch.strings.dictionary(layout, sections, rows, &mut scratch.unpacker, out)?,
            (Kind::List, _) => {
                let total = layout.integers.read_offsets(sections, rows, &mut scratch.unpacker, out.offsets())?;
                items = consume(layout, len, total)?;
            }
            (Kind::Group(count), _) => items = len * count,
            (Kind::Null, _) => {}
        }
        layout.row += len;
        out.len += len;
        shape.children.iter().zip(&mut out.children).try_for_each(|(child, out)| self.read(child, items, out))
    }

    /// The weight of the node's next `len` values. It moves on as if it had read them, so give it a copy of the layouts.
    pub fn weigh(&mut self, shape: &Shape, len: usize) -> Result<usize> {
        if len == 0 {
            return Ok(0);
        }
        let layout = &mut self.layouts[shape.id];
        let (mut weight, mut items) = (len * shape.kind.weight(), 0);
        match (shape.kind, layout.encoding) {
            (Kind::Bytes | Kind::List, encoding::PLAIN) => {
                let present = next_rows(layout, &self.sections, len)?.present;
                let lengths =
                    layout.integers.read_counts(&self.sections, &Rows::all(present), &mut self.scratch.unpacker)?;
                items = consume(layout, len, sum(&lengths[..present]))?;
                weight += if shape.kind == Kind::Bytes { items } else { 0 };
            }
            (Kind::Bytes, encoding::DICTIONARY) => weight += layout.bytes.len + len * layout.longest_entry(),
            (Kind::Group(count), _) => items = len * count,
            _ => {}
        }
        shape.children.iter().try_fold(weight, |weight, child| Ok(weight + self.weigh(child, items)?))
    }
}

/// Integers that do not go through 32-bit codes.
fn wide(
    layout: &mut Layout,
    sections: &Sections,
    rows: &Rows,
    width: usize,
    scratch: &mut Scratch,
    out: &mut Padded,
) -> Result<()> {
    let values = if width == 8 { out.room::<i64>(rows.len) } else { scratch.wide.room(rows.len) };
    layout.integers.read_longs(sections, rows, &mut scratch.unpacker, values)?;
    if width != 8 {
        let values = &scratch.wide.with_slack::<i64>()[..rows.len];
        let bytes = out.room::<u8>(rows.len * width);
        for (row, &value) in values.iter().enumerate() {
            // All 32 bytes, of which the next value overwrites the excess.
            bytes[row * width..][..32].copy_from_slice(&i256::from(value).to_le_bytes());
        }
    }
    out.advance::<u8>(rows.len * width);
    Ok(())
}

/// Fixed-width values as Arrow has them, or none at all.
fn plain(layout: &mut Layout, sections: &Sections, rows: &Rows, width: usize, out: &mut Builder) -> Result<()> {
    let values = match layout.bytes.storage {
        _ if rows.present == 0 => &[],
        Storage::Stored(payload) => &sections.from(payload)[layout.consumed..],
        _ => {
            out.keep_bulk(rows.len * width);
            return Ok(());
        }
    };
    layout.consumed += rows.present * width;
    out.values.reserve_doubling(rows.len * width);
    if rows.present < rows.len {
        return spread(values, layout, sections, rows, width, &mut out.values);
    }
    out.values.extend(&values[..rows.len * width]);
    Ok(())
}

/// Appends the first of `values` in the rows that are not null, and zeros in the others.
fn spread(
    values: &[u8],
    layout: &Layout,
    sections: &Sections,
    rows: &Rows,
    width: usize,
    out: &mut Padded,
) -> Result<()> {
    match (rows.valid.filter(|_| rows.present > 0), width) {
        (Some(valid), 4) if let Ok(values) = bytemuck::try_cast_slice(values) => {
            pack::expand(values, valid, out.room(rows.len))?
        }
        (Some(valid), 8) => pack::expand_wide(values.as_chunks().0, valid, out.room(rows.len))?,
        (valid, _) => {
            let slots = &mut out.room::<u8>(rows.len * width)[..rows.len * width];
            slots.fill(0);
            if valid.is_some() && width > 0 {
                let bitmap = sections.from(layout.bitmap);
                let valid =
                    slots.chunks_exact_mut(width).enumerate().filter(|(row, _)| get_bit(bitmap, layout.row + row));
                valid.zip(values.chunks_exact(width)).for_each(|((_, slot), value)| slot.copy_from_slice(value));
            }
        }
    }
    out.advance::<u8>(rows.len * width);
    Ok(())
}
