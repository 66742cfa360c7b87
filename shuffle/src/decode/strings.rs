//! Decoding strings into offsets or views.

use farro_kernels::slice::pack::{self, SymbolTable};

use super::builder::Builder;
use super::column::consume;
use super::integers::{Rows, Unpacker};
use super::layout::{Layout, Sections};
use super::text::{Storage, Text};
use crate::padded::Padded;
use crate::strings::{self, Bounds, Contiguous, INLINE_LEN};
use crate::{Damage, Error, Result};

const TABLE_LEN: usize = 256;

#[derive(Default)]
pub(super) struct StringReader {
    /// Offsets into the block's payload.
    offsets: Padded,
    /// The views of a dictionary's entries.
    views: Padded,
    /// Its entries at a fixed width, and their lengths.
    table: Padded,
    /// Its bytes, unless the block has them as they are.
    entries: Padded,
    symbols: Option<Box<SymbolTable>>,
}

impl StringReader {
    pub fn plain(
        &mut self,
        layout: &mut Layout,
        sections: &Sections,
        rows: &Rows,
        unpacker: &mut Unpacker,
        out: &mut Builder,
    ) -> Result<()> {
        let offsets = if out.has_views() {
            self.offsets.clear();
            self.offsets.push(0u32);
            &mut self.offsets
        } else {
            out.offsets()
        };
        let total = layout.integers.read_offsets(sections, rows, unpacker, offsets)?;
        let total = consume(layout, rows.len, total)?;
        let mut start = out.bytes.len();
        if let Storage::Bulk = layout.bytes.storage {
            start = out.keep_bulk(total);
            out.ascii = out.ascii && out.text()[start..start + total].is_ascii();
        } else {
            let check = |piece: &[u8]| out.ascii = out.ascii && piece.is_ascii();
            layout.bytes.read(sections, total, &mut self.symbols, &mut out.bytes, check)?;
        }
        if out.has_views() {
            out.bytes.room::<u8>(0);
            let mut views = std::mem::take(&mut out.values);
            append_views(self.offsets.values(), &out.text()[start..], start, &mut views);
            out.values = views;
        }
        Ok(())
    }

    pub fn dictionary(
        &mut self,
        layout: &mut Layout,
        sections: &Sections,
        rows: &Rows,
        unpacker: &mut Unpacker,
        out: &mut Builder,
    ) -> Result<()> {
        // An empty entry comes first, for the nulls, so the codes count from 1.
        self.offsets.clear();
        self.offsets.extend(&[0u32, 0]);
        let mut lengths = layout.entry_lengths;
        if lengths.read_offsets(sections, &Rows::all(layout.entries), unpacker, &mut self.offsets)?
            != layout.bytes.len as u64
        {
            return Err(Error::damaged(Damage::Length));
        }
        let bytes = match layout.bytes {
            Text { storage: Storage::Stored(payload), .. } => sections.from(payload),
            mut text => {
                self.entries.clear();
                text.read(sections, text.len, &mut self.symbols, &mut self.entries, |_| ())?;
                self.entries.room::<u8>(0);
                self.entries.with_slack()
            }
        };
        out.check_ascii(&bytes[..layout.bytes.len]);
        let first = (layout.integers.base as u32).wrapping_add(1);
        let codes = &layout.integers.read(sections, rows, first, unpacker)?[..rows.len];
        // Only a sequence that can reach 2^32 - 1 can wrap around to the code of null.
        let nulls = || codes.iter().filter(|&&code| code == 0).count();
        let wrapped = layout.integers.bound() == u32::MAX && nulls() != rows.len - rows.present;
        if wrapped || pack::extent(codes)?.max as usize > layout.entries {
            return Err(Error::damaged(Damage::Code));
        }

        let lengths = self.offsets.values::<u32>().array_windows().map(|[start, end]| end - start);
        let longest = lengths.max().unwrap_or(0) as usize;
        if out.has_views() {
            self.views.clear();
            append_views(self.offsets.values(), bytes, out.bytes.len(), &mut self.views);
            if longest > INLINE_LEN {
                out.bytes.extend(&bytes[..layout.bytes.len]);
            }
            let views = self.views.values::<u128>();
            out.values.room(rows.len).iter_mut().zip(codes).for_each(|(view, &code)| *view = views[code as usize]);
            out.values.advance::<u128>(rows.len);
        } else {
            let (entries, table) = (Contiguous { offsets: self.offsets.values::<u32>(), bytes }, &mut self.table);
            out.offsets();
            match longest {
                _ if layout.entries >= TABLE_LEN.min(2 * rows.len) || longest > 32 => {
                    let bounds = Bounds { longest, total: longest * rows.len };
                    strings::gather(&entries, codes, bounds, &mut out.values, &mut out.bytes)
                }
                ..=1 => append_entries::<1>(entries, codes, table, out),
                2..=8 => append_entries::<8>(entries, codes, table, out),
                9..=16 => append_entries::<16>(entries, codes, table, out),
                _ => append_entries::<32>(entries, codes, table, out),
            }
        }
        Ok(())
    }
}

/// Appends the entries at `codes`, which are at most `STEP` bytes long, by way of a table that any byte can index.
fn append_entries<const STEP: usize>(entries: Contiguous<u32>, codes: &[u32], table: &mut Padded, out: &mut Builder) {
    let (lengths, values) = table.room::<u32>(TABLE_LEN + TABLE_LEN * STEP / 4).split_at_mut(TABLE_LEN);
    let values = &mut bytemuck::cast_slice_mut(values).as_chunks_mut::<STEP>().0[..TABLE_LEN];
    for ((len, value), &[start, end]) in lengths.iter_mut().zip(&mut *values).zip(entries.offsets.array_windows()) {
        *len = end - start;
        value.copy_from_slice(&entries.bytes[start as usize..start as usize + STEP]);
    }
    // Room is zeroed, so it is asked for in pieces.
    for codes in codes.chunks(512) {
        let mut position = out.bytes.len() as u32;
        out.bytes.room::<u8>(codes.len() * STEP);
        let bytes = out.bytes.with_slack_mut();
        for (&code, end) in codes.iter().zip(out.values.room::<u32>(codes.len())) {
            let code = usize::from(code as u8);
            bytes[position as usize..position as usize + STEP].copy_from_slice(&values[code]);
            position += lengths[code];
            *end = position;
        }
        out.values.advance::<u32>(codes.len());
        out.bytes.advance::<u8>(position as usize - out.bytes.len());
    }
}

/// Appends a view of each string between `offsets` in `bytes`, which slack follows, and which will lie at `start` in
/// the array's only buffer.
fn append_views(offsets: &[u32], bytes: &[u8], start: usize, out: &mut Padded) {
    static INLINE_MASKS: [[u64; 2]; INLINE_LEN + 2] = {
        let mut masks = [[u64::MAX, 0]; INLINE_LEN + 2];
        let mut len = 0;
        while len <= INLINE_LEN {
            let mask = u128::MAX >> (8 * (INLINE_LEN - len));
            masks[len] = [mask as u64, (mask >> 64) as u64];
            len += 1;
        }
        masks
    };
    let len = offsets.len() - 1;
    for (view, bounds) in out.room::<[u64; 2]>(len).iter_mut().zip(offsets.windows(2)) {
        let (offset, len) = (bounds[0] as usize, (bounds[1] - bounds[0]) as usize);
        let value = &bytes[offset..offset + INLINE_LEN];
        let (prefix, rest): (u32, u64) =
            (bytemuck::pod_read_unaligned(&value[..4]), bytemuck::pod_read_unaligned(&value[4..]));
        let [low_mask, high_mask] = INLINE_MASKS[len.min(INLINE_LEN + 1)];
        let high = std::hint::select_unpredictable(len > INLINE_LEN, ((start + offset) as u64) << 32, rest & high_mask);
        *view = [(len as u64 | u64::from(prefix) << 32) & low_mask, high];
    }
    out.advance::<u128>(len);
}
