//! Reading a sequence of integers, a piece at a time.

use farro_kernels::slice::{Bitmap, pack};

use super::layout::{Payload, Sections};
use crate::Result;
use crate::padded::Padded;

/// A sequence in a block, and how much of it has been read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Integers {
    pub width: u32,
    pub form: Form,
    pub base: i64,
    pub payload: Payload,
    /// The codes, and with runs the values, that have been read.
    next: usize,
    row: usize,
    /// The sum of the steps so far.
    sum: u32,
}

/// What the codes of a sequence are.
#[derive(Clone, Copy, Default, Eq, PartialEq)]
pub(crate) enum Form {
    #[default]
    Values,
    Steps,
    /// Steps less the least of them, which add up in 64 bits. The base moves on to the last value that was read.
    WideSteps {
        least: i64,
    },
    /// The steps of those values whose bit is set in the bitmap that precedes the payload.
    Runs {
        bitmap_len: u32,
    },
}

/// The rows that are being read from a column.
#[derive(Clone, Copy)]
pub(super) struct Rows<'a> {
    pub len: usize,
    /// How many of them are not null, and which if that is not all.
    pub present: usize,
    pub valid: Option<Bitmap<'a>>,
}

impl Rows<'_> {
    pub fn all(len: usize) -> Self {
        Self { len, present: len, valid: None }
    }
}

/// Buffers for the steps of unpacking.
#[derive(Default)]
pub(super) struct Unpacker {
    unpacked: Padded,
    summed: Padded,
    expanded: Padded,
}

impl Integers {
    pub fn new(width: u32, form: Form, base: i64, payload: Payload) -> Self {
        Self { width, form, base, payload, next: 0, row: 0, sum: 0 }
    }

    /// Whether the values are the base plus 32-bit codes.
    #[inline]
    pub fn is_narrow(&self) -> bool {
        self.width <= 32 && !matches!(self.form, Form::WideSteps { .. })
    }

    /// For a sequence of counts, a number that none exceeds.
    #[inline]
    pub fn bound(&self) -> u32 {
        if self.form != Form::Values {
            u32::MAX
        } else {
            u32::try_from(self.base + (1 << self.width) - 1).unwrap_or(u32::MAX)
        }
    }

    /// For a narrow sequence: the next codes, plus `add`, in the valid rows, and 0 in the others. Slack follows.
    #[inline(always)]
    pub(super) fn read<'a>(
        &mut self,
        sections: &Sections,
        rows: &Rows,
        add: u32,
        unpacker: &'a mut Unpacker,
    ) -> Result<&'a [u32]> {
        let Unpacker { unpacked, summed, expanded } = unpacker;
        let len = rows.present;
        let mut codes = match self.form {
            Form::Values => self.unpack(sections, len, add, unpacked)?,
            _ => self.sum_steps(sections, len, add, unpacked, expanded, summed)?,
        };
        if let Some(valid) = rows.valid {
            let expanded = expanded.room(rows.len);
            pack::expand(codes, valid, expanded)?;
            codes = expanded;
        }
        Ok(codes)
    }

    #[inline(always)]
    fn unpack<'a>(&mut self, sections: &Sections, len: usize, add: u32, out: &'a mut Padded) -> Result<&'a [u32]> {
        // Unpacking starts on a byte, which every eighth value does.
        let (skipped, bytes) = (self.next % 8, &sections.from(self.payload)[self.next / 8 * self.width as usize..]);
        let out = out.room(skipped + len);
        pack::unpack(bytes, skipped + len, self.width, add, out)?;
        self.next += len;
        Ok(&out[skipped..])
    }

    fn sum_steps<'a>(
        &mut self,
        sections: &Sections,
        len: usize,
        add: u32,
        unpacked: &mut Padded,
        expanded: &mut Padded,
        out: &'a mut Padded,
    ) -> Result<&'a [u32]> {
        let steps = if let Form::Runs { bitmap_len } = self.form {
            let bitmap = Payload { start: self.payload.start - bitmap_len as usize, ..self.payload };
            let (rises, steps) = (Bitmap::new(sections.from(bitmap), self.row, len)?, expanded.room(len));
            pack::expand(self.unpack(sections, rises.count_ones(), 0, unpacked)?, rises, steps)?;
            self.row += len;
            steps
        } else {
            self.unpack(sections, len, 0, unpacked)?
        };
        let out = out.room(len);
        pack::prefix_sum(steps, len, self.sum.wrapping_add(add), out)?;
        self.sum = out[..len].last().map_or(self.sum, |last| last.wrapping_sub(add));
        Ok(out)
    }

    /// The next lengths, 0 for a null.
    #[inline]
    pub(super) fn read_counts<'a>(
        &mut self,
        sections: &Sections,
        rows: &Rows,
        unpacker: &'a mut Unpacker,
    ) -> Result<&'a [u32]> {
        self.read(sections, rows, self.base as u32, unpacker)
    }

    /// Appends the running sum of the next lengths to `offsets`, as `u32`, and returns what they add up to.
    #[inline]
    pub(super) fn read_offsets(
        &mut self,
        sections: &Sections,
        rows: &Rows,
        unpacker: &mut Unpacker,
        offsets: &mut Padded,
    ) -> Result<u64> {
        let lengths = self.read_counts(sections, rows, unpacker)?;
        let start = *offsets.values::<u32>().last().expect("offsets begin with one");
        let ends = offsets.room(rows.len);
        pack::prefix_sum(lengths, rows.len, start, ends)?;
        let may_wrap = u64::from(self.bound()) * rows.len as u64 > u32::MAX.into();
        let total = if may_wrap { sum(&lengths[..rows.len]) } else { ends[rows.len - 1].wrapping_sub(start).into() };
        offsets.advance::<u32>(rows.len);
        Ok(total)
    }

    /// Writes the next values to the valid rows of `out`, which has slack.
    #[inline]
    pub(super) fn read_longs(
        &mut self,
        sections: &Sections,
        rows: &Rows,
        unpacker: &mut Unpacker,
        out: &mut [i64],
    ) -> Result<()> {
        if let Form::WideSteps { least } = self.form {
            let codes = &self.unpack(sections, rows.present, 0, &mut unpacker.unpacked)?[..rows.present];
            let dense = if rows.valid.is_some() { unpacker.summed.room(rows.present) } else { &mut *out };
            pack::wide_prefix_sum(codes, least, self.base, dense)?;
            self.base = *dense[..rows.present].last().unwrap_or(&self.base);
            if let Some(valid) = rows.valid {
                pack::expand_wide(bytemuck::cast_slice(unpacker.summed.with_slack::<i64>()), valid, out)?;
            }
            return Ok(());
        } else if self.width > 32 {
            return self.read_wide(sections, rows, unpacker, out);
        }
        Ok(pack::widen(self.read(sections, rows, 0, unpacker)?, rows.len, self.base, out)?)
    }

    /// The same for a width of whole bytes.
    fn read_wide(&mut self, sections: &Sections, rows: &Rows, unpacker: &mut Unpacker, out: &mut [i64]) -> Result<()> {
        let size = self.width as usize / 8;
        let bytes = &sections.from(self.payload)[self.next * size..];
        self.next += rows.present;
        match (rows.valid, size == 8 && self.base == 0) {
            (None, true) => bytemuck::cast_slice_mut(&mut out[..rows.len]).copy_from_slice(&bytes[..8 * rows.len]),
            (None, false) => self.unpack_wide(bytes, &mut out[..rows.len]),
            (Some(valid), true) => pack::expand_wide(bytes.as_chunks().0, valid, out)?,
            (Some(valid), false) => {
                let dense = unpacker.unpacked.room(rows.present);
                self.unpack_wide(bytes, &mut dense[..rows.present.next_multiple_of(16)]);
                pack::expand_wide(bytemuck::cast_slice(dense), valid, out)?;
            }
        }
        Ok(())
    }

    fn unpack_wide(&self, bytes: &[u8], out: &mut [i64]) {
        fn of_size<const SIZE: usize>(bytes: &[u8], base: i64, out: &mut [i64]) {
            for (value, word) in out.iter_mut().zip(bytes.array_windows().step_by(SIZE)) {
                *value = base.wrapping_add((u64::from_le_bytes(*word) & u64::MAX >> (64 - 8 * SIZE)) as i64);
            }
        }
        match self.width / 8 {
            5 => of_size::<5>(bytes, self.base, out),
            6 => of_size::<6>(bytes, self.base, out),
            7 => of_size::<7>(bytes, self.base, out),
            _ => of_size::<8>(bytes, self.base, out),
        }
    }
}

pub(super) fn sum(lengths: &[u32]) -> u64 {
    lengths.iter().map(|&len| u64::from(len)).sum()
}
