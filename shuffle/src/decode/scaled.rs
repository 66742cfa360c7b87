//! Decoding values that are stored as smaller integers: floats that are decimals, and multiples of a power of ten.

use farro_kernels::slice::pack::{self, FloatScale};

use super::integers::{Integers, Rows, Unpacker};
use super::layout::{Layout, Payload, Sections};
use crate::padded::Padded;
use crate::{Damage, Error, Result};

/// What turns a column's integers into its values.
#[derive(Clone, Copy)]
pub(crate) enum Scale {
    Zeros(u32),
    /// With the places, among the values that are not null, of the exceptions that are still to be read, and those.
    Float {
        scale: FloatScale,
        places: Integers,
        exceptions: Payload,
    },
}

impl Default for Scale {
    fn default() -> Self {
        Self::Zeros(0)
    }
}

/// Writes the next `len` values that are not null, of `width` bytes each, to the room of `out`.
pub(super) fn read(
    layout: &mut Layout,
    sections: &Sections,
    (len, width): (usize, usize),
    (unpacker, integers): (&mut Unpacker, &mut Padded),
    out: &mut Padded,
) -> Result<()> {
    let (integers, start) = (integers.room(len), layout.consumed);
    layout.integers.read_longs(sections, &Rows::all(len), unpacker, integers)?;
    layout.consumed += len;
    let (places, exceptions) = match (&mut layout.scale, width) {
        (Scale::Zeros(zeros), 8) => return Ok(pack::append_zeros::<i64>(&integers[..len], *zeros, out.room(len))?),
        (Scale::Zeros(zeros), _) => return Ok(pack::append_zeros::<i128>(&integers[..len], *zeros, out.room(len))?),
        (Scale::Float { scale, places, exceptions }, _) => {
            match width {
                4 => pack::integers_to_floats::<f32>(integers, len, *scale, out.room(len))?,
                _ => pack::integers_to_floats::<f64>(integers, len, *scale, out.room(len))?,
            }
            (places, exceptions)
        }
    };
    if exceptions.len == 0 {
        return Ok(());
    }
    // The places rise, so no more than one for each value can lie among these. A copy looks ahead.
    let count = len.min(exceptions.len / width);
    let ahead = &{ *places }.read_counts(sections, &Rows::all(count), unpacker)?[..count];
    let (out, mut next, mut taken) = (out.room::<u8>(len * width), start, 0);
    for (&place, value) in ahead.iter().zip(sections.from(*exceptions).chunks_exact(width)) {
        let place = place as usize;
        if place < next {
            return Err(Error::damaged(Damage::Length));
        } else if place >= start + len {
            break;
        }
        out[(place - start) * width..][..width].copy_from_slice(value);
        (next, taken) = (place + 1, taken + 1);
    }
    (exceptions.start, exceptions.len) = (exceptions.start + taken * width, exceptions.len - taken * width);
    match exceptions.len {
        0 => Ok(()),
        _ if layout.consumed == layout.present => Err(Error::damaged(Damage::Length)),
        _ => places.read_counts(sections, &Rows::all(taken), unpacker).map(drop),
    }
}
