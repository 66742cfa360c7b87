//! Parsing a block's sections: where each column's payloads lie, checked before any value is decoded.

use farro_kernels::slice::pack::{FloatScale, HexPattern, Sequences, SymbolCursor, SymbolTable};
use farro_kernels::slice::{Bitmap, pack};

use super::integers::{Form, Integers};
use super::layout::{Layout, Payload, Section, Sections};
use super::scaled::{Exceptions, Scale};
use super::text::{Storage, Text};
use crate::Damage;
use crate::format::{Header, bytes, encoding, integers, nulls, varint};
use crate::padded::Padded;
use crate::shape::{Kind, Shape, Shapes};
use crate::stage::ROW_WEIGHT;

pub(super) struct Parser<'a> {
    sections: Sections<'a>,
    joined: &'a mut Padded,
    /// For the direct and the compressed section, the next byte and the end.
    positions: [usize; 2],
    ends: [usize; 2],
    /// The nodes that have a payload in the bulk section, each with its length, and the bytes that are left there.
    bulk: &'a mut Vec<(usize, usize)>,
    bulk_left: usize,
    version: u8,
    weight: u64,
}

impl<'a> Parser<'a> {
    /// A parser of the direct and the compressed section, which are followed by slack.
    pub fn new(
        header: &Header,
        [direct, compressed]: [&'a [u8]; 2],
        joined: &'a mut Padded,
        bulk: &'a mut Vec<(usize, usize)>,
    ) -> Self {
        joined.clear();
        let (sections, ends) = (Sections([direct, compressed, &[]]), [header.direct_len, header.expanded_len]);
        Self {
            sections,
            joined,
            positions: [0; 2],
            ends,
            bulk,
            bulk_left: header.bulk_len,
            version: header.version,
            weight: 0,
        }
    }

    /// Fills `layouts`, by node, and returns a bound on the weight of the decoded rows.
    pub fn parse(mut self, shapes: &Shapes, rows: usize, layouts: &mut [Layout]) -> Result<u64, Damage> {
        self.add_weight(rows, ROW_WEIGHT);
        for shape in &shapes.columns {
            self.column(shape, rows, layouts)?;
        }
        if self.positions == self.ends && self.bulk_left == 0 { Ok(self.weight) } else { Err(Damage::Length) }
    }

    fn max_alphabets(&self) -> usize {
        if self.version == 1 { 2 } else { bytes::MAX_ALPHABETS }
    }

    fn add_weight(&mut self, count: usize, each: usize) {
        self.weight = self.weight.saturating_add((count as u64).saturating_mul(each as u64));
    }

    fn column(&mut self, shape: &Shape, len: usize, layouts: &mut [Layout]) -> Result<(), Damage> {
        let layout = &mut layouts[shape.id];
        (layout.len, layout.row, layout.consumed, layout.total) = (len, 0, 0, 0);
        (layout.nulls, layout.encoding) = (nulls::ALL, encoding::NO_VALUES);
        self.add_weight(len, shape.kind.weight());
        let (start, bulk_left) = (self.positions[0] + self.positions[1], self.bulk_left);
        if len > 0 && shape.kind != Kind::Null {
            self.values(shape.kind, layout)?;
        }
        layout.size = self.positions[0] + self.positions[1] - start;
        if self.bulk_left < bulk_left {
            self.bulk.push((shape.id, layout.bytes.len));
            layout.size += layout.bytes.len;
        }
        let items = match shape.kind {
            Kind::Group(count) => {
                len.checked_mul(count).filter(|&items| items <= u32::MAX as usize).ok_or(Damage::Length)?
            }
            _ => layout.total,
        };
        shape.children.iter().try_for_each(|child| self.column(child, items, layouts))
    }

    // Not always, since in a debug build its frame would then be part of the recursion.
    #[inline]
    fn values(&mut self, kind: Kind, layout: &mut Layout) -> Result<(), Damage> {
        let tag = self.byte()?;
        (layout.nulls, layout.encoding) = (tag & nulls::MASK, tag & !nulls::MASK);
        let present = match layout.nulls {
            nulls::NONE => layout.len,
            nulls::ALL => 0,
            _ => {
                let (bitmap, present) = self.bitmap(layout.nulls == nulls::COMPRESSED_BITMAP, layout.len)?;
                layout.bitmap = bitmap;
                present
            }
        };
        layout.present = present;
        match (kind, layout.encoding) {
            (Kind::Group(_), encoding::NO_VALUES) => {}
            (_, encoding::NO_VALUES) if layout.nulls == nulls::ALL => {}
            _ if present == 0 => return Err(Damage::Encoding),
            (Kind::Integer(_), encoding::INTEGERS) => layout.integers = self.integers(present)?,
            (Kind::Boolean, encoding::INTEGERS) => layout.integers = self.counts(present)?,
            (Kind::Integer(width) | Kind::Opaque(width), encoding::PLAIN) => {
                layout.bytes = self.fixed_values(present == layout.len)?;
                if present.checked_mul(width) != Some(layout.bytes.len) {
                    return Err(Damage::Length);
                }
            }
            (Kind::Integer(4 | 8), encoding::DECIMAL_FLOATS) if self.version > 1 => {
                (layout.scale, layout.integers) = (self.float_scale(present)?, self.integers(present)?);
            }
            (Kind::Integer(8 | 16), encoding::MULTIPLES) if self.version > 1 => {
                let zeros =
                    Some(self.byte()?.into()).filter(|&zeros| zeros <= pack::MAX_ZEROS).ok_or(Damage::Encoding)?;
                (layout.scale, layout.integers) = (Scale::Zeros(zeros), self.integers(present)?);
            }
            (Kind::Bytes, encoding::PLAIN) => {
                (layout.integers, layout.bytes) = (self.counts(present)?, self.text(true)?);
                layout.total = layout.bytes.len;
                self.add_weight(layout.total, 1);
            }
            (Kind::Bytes, encoding::DICTIONARY) => {
                layout.entries =
                    Some(self.count()?).filter(|count| (1..=present).contains(count)).ok_or(Damage::Length)?;
                (layout.entry_lengths, layout.bytes) = (self.counts(layout.entries)?, self.text(false)?);
                layout.integers = self.counts(present)?;
                self.add_weight(layout.bytes.len, 1);
                self.add_weight(layout.len, layout.longest_entry());
            }
            (Kind::List, encoding::PLAIN) => (layout.integers, layout.total) = (self.counts(present)?, self.count()?),
            _ => return Err(Damage::Encoding),
        }
        Ok(())
    }

    #[inline(always)]
    fn byte(&mut self) -> Result<u8, Damage> {
        Ok(self.sections.0[0][self.payload(false, 1)?.start])
    }

    #[inline(always)]
    fn number(&mut self) -> Result<u64, Damage> {
        let number = varint::read(self.sections.0[0], &mut self.positions[0])?;
        number.filter(|_| self.positions[0] <= self.ends[0]).ok_or(Damage::Length)
    }

    #[inline(always)]
    fn count(&mut self) -> Result<usize, Damage> {
        u32::try_from(self.number()?).map(|count| count as usize).map_err(|_| Damage::Length)
    }

    #[inline(always)]
    fn payload(&mut self, compressed: bool, len: usize) -> Result<Payload, Damage> {
        let section = usize::from(compressed);
        let start = self.positions[section];
        if len > self.ends[section] - start {
            return Err(Damage::Length);
        }
        self.positions[section] += len;
        Ok(Payload { section: if compressed { Section::Compressed } else { Section::Direct }, start, len })
    }

    /// A payload of `len` bits, and how many of them are set.
    #[inline(always)]
    fn bitmap(&mut self, compressed: bool, len: usize) -> Result<(Payload, usize), Damage> {
        let payload = self.payload(compressed, len.div_ceil(8))?;
        Ok((payload, Bitmap::new(self.sections.from(payload), 0, len).map_err(|_| Damage::Length)?.count_ones()))
    }

    /// The length and the storage that begin a sequence of bytes.
    #[inline(always)]
    fn storage(&mut self) -> Result<(usize, usize), Damage> {
        let number = self.number()? as usize;
        Ok((number >> bytes::STORAGE_BITS, number % (1 << bytes::STORAGE_BITS)))
    }

    /// The bytes of strings, which are decoded only on their way into the batch.
    #[inline(always)]
    fn text(&mut self, may_be_bulk: bool) -> Result<Text, Damage> {
        let (len, storage) = self.storage()?;
        let storage = match storage {
            bytes::NIBBLES => {
                let (nibbles, escapes) = self.nibbles(len, self.max_alphabets())?;
                Storage::Nibbles { nibbles, escapes, taken: 0 }
            }
            bytes::EXTENDED if self.version > 1 => self.extended(len, may_be_bulk)?,
            _ => Storage::Stored(self.bytes_of(len, storage, 0)?),
        };
        Ok(Text::new(len, storage))
    }

    fn fixed_values(&mut self, may_be_bulk: bool) -> Result<Text, Damage> {
        let (len, storage) = self.storage()?;
        let storage = match storage {
            bytes::EXTENDED if may_be_bulk && self.byte()? == bytes::BULK => self.bulk(len)?,
            _ => Storage::Stored(self.bytes_of(len, storage, self.max_alphabets())?),
        };
        Ok(Text::new(len, storage))
    }

    fn bulk(&mut self, len: usize) -> Result<Storage, Damage> {
        self.bulk_left = self.bulk_left.checked_sub(len).filter(|_| len > 0).ok_or(Damage::Length)?;
        Ok(Storage::Bulk)
    }

    fn extended(&mut self, len: usize, may_be_bulk: bool) -> Result<Storage, Damage> {
        let kind = self.byte()?;
        let rest = &self.sections.0[0][self.positions[0]..self.ends[0]];
        match kind {
            _ if len == 0 => Err(Damage::Length),
            bytes::BULK if may_be_bulk => self.bulk(len),
            bytes::HEX => {
                let (pattern_len, packed_len) = HexPattern::measure(rest, len).ok_or(Damage::Length)?;
                Ok(Storage::Hex(self.payload(false, pattern_len + packed_len)?))
            }
            bytes::SYMBOLS => {
                let table = self.payload(false, SymbolTable::serialized_len(rest).ok_or(Damage::Length)?)?;
                let mut part = || self.bytes(self.max_alphabets());
                let parts = Sequences { runs: part()?, codes: part()?, literals: part()? };
                if parts.runs.len != parts.codes.len {
                    return Err(Damage::Length);
                }
                Ok(Storage::Symbols { table, parts, cursor: SymbolCursor::default() })
            }
            _ => Err(Damage::Encoding),
        }
    }

    fn float_scale(&mut self, present: usize) -> Result<Scale, Damage> {
        let scale = FloatScale::from_byte(self.byte()?).ok_or(Damage::Encoding)?;
        let left = Some(self.count()?).filter(|&count| count <= present).ok_or(Damage::Length)?;
        let (places, bits) = if left > 0 { (self.counts(left)?, self.integers(left)?) } else { Default::default() };
        Ok(Scale::Float { scale, exceptions: Exceptions { left, places, bits } })
    }

    /// A sequence of bytes that may use this many alphabets, and no extended storage.
    #[inline]
    fn bytes(&mut self, alphabets: usize) -> Result<Payload, Damage> {
        let (len, storage) = self.storage()?;
        self.bytes_of(len, storage, alphabets)
    }

    #[inline(always)]
    fn bytes_of(&mut self, len: usize, storage: usize, alphabets: usize) -> Result<Payload, Damage> {
        match storage {
            bytes::DIRECT => self.payload(false, len),
            bytes::COMPRESSED => self.payload(true, len),
            bytes::NIBBLES if alphabets > 0 => self.join(len, alphabets),
            _ => Err(Damage::Encoding),
        }
    }

    /// The symbols with the nibbles, and the escapes.
    fn nibbles(&mut self, len: usize, alphabets: usize) -> Result<(Payload, Payload), Damage> {
        let nibbles = self.payload(false, size_of::<pack::Symbols>() + len.div_ceil(2))?;
        let escapes = self.bytes(alphabets - 1)?;
        if escapes.len > len { Err(Damage::Length) } else { Ok((nibbles, escapes)) }
    }

    fn join(&mut self, len: usize, alphabets: usize) -> Result<Payload, Damage> {
        let (payload, escapes) = self.nibbles(len, alphabets)?;
        let (symbols, nibbles) = self.sections.from(payload).split_first_chunk().expect("the payload is that long");
        // Escapes that were joined themselves are read on into the slack, so that has to lie before the output.
        self.joined.skip(64);
        let start = self.joined.len();
        let (before, out) = self.joined.split_room(len);
        let sections = Sections([self.sections.0[0], self.sections.0[1], before]);
        if pack::join_nibbles(nibbles, len, symbols, sections.from(escapes), out).ok() != Some(escapes.len) {
            return Err(Damage::Length);
        }
        self.joined.advance::<u8>(len);
        Ok(Payload { section: Section::Joined, start, len })
    }

    #[inline(always)]
    fn integers(&mut self, len: usize) -> Result<Integers, Damage> {
        let first = self.byte()?;
        let (form, compressed) = (first & !integers::COMPRESSED, first & integers::COMPRESSED != 0);
        let base = varint::unzigzag(self.number()?);
        let (width, form, len) = match form {
            0..=32 | 40 | 48 | 56 | 64 => (form, Form::Values, len),
            integers::WIDE_DELTA if self.version > 1 => {
                let width = Some(self.byte()?).filter(|&width| width <= 32).ok_or(Damage::Encoding)?;
                (width, Form::WideSteps { least: varint::unzigzag(self.number()?) }, len)
            }
            65..=96 => (form - integers::DELTA, Form::Steps, len),
            97.. => {
                let (bitmap, runs) = self.bitmap(compressed, len)?;
                (form - integers::RUNS, Form::Runs { bitmap_len: bitmap.len as u32 }, runs)
            }
            _ => return Err(Damage::Encoding),
        };
        Ok(Integers::new(width.into(), form, base, self.payload(compressed, pack::packed_len(len, width.into()))?))
    }

    /// Integers that fit 32 bits.
    #[inline(always)]
    fn counts(&mut self, len: usize) -> Result<Integers, Damage> {
        let integers = self.integers(len)?;
        if integers.is_narrow() && u32::try_from(integers.base).is_ok() { Ok(integers) } else { Err(Damage::Encoding) }
    }
}
