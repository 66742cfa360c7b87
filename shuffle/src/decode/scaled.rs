//! Decoding values that are stored as smaller integers: floats that are decimals, and multiples of a power of ten.

use farro_kernels::slice::pack::{self, FloatScale};

use super::integers::{Integers, Rows, Unpacker};
use super::layout::{Layout, Sections};
use crate::padded::Padded;
use crate::{Damage, Error, Result};

/// What turns a column's integers into its values.
#[derive(Clone, Copy)]
pub(crate) enum Scale {
    Zeros(u32),
    Float { scale: FloatScale, exceptions: Exceptions },
}

/// The floats that are still to be read and that no integer gives: their number, their places among the values that are
/// not null, and their bits.
#[derive(Clone, Copy)]
pub(crate) struct Exceptions {
    pub left: usize,
    pub places: Integers,
    pub bits: Integers,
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
    let Exceptions { left, places, bits } = match (&mut layout.scale, width) {
        (Scale::Zeros(zeros), 8) => return Ok(pack::append_zeros::<i64>(&integers[..len], *zeros, out.room(len))?),
        (Scale::Zeros(zeros), _) => return Ok(pack::append_zeros::<i128>(&integers[..len], *zeros, out.room(len))?),
        (Scale::Float { scale, exceptions }, _) => {
            match width {
                4 => pack::integers_to_floats::<f32>(integers, len, *scale, out.room(len))?,
                _ => pack::integers_to_floats::<f64>(integers, len, *scale, out.room(len))?,
            }
            exceptions
        }
    };
    if *left == 0 {
        return Ok(());
    }
    // The places rise, so no more than one for each value can lie among these. A copy looks ahead.
    let most = len.min(*left);
    let ahead = &{ *places }.read_counts(sections, &Rows::all(most), unpacker)?[..most];
    let taken = Rows::all(ahead.iter().take_while(|&&place| (place as usize) < start + len).count());
    *left -= taken.len;
    if *left > 0 && layout.consumed == layout.present {
        return Err(Error::damaged(Damage::Length));
    }
    bits.read_longs(sections, &taken, unpacker, integers)?;
    let (out, mut next) = (out.room::<u8>(len * width), start);
    for (&place, bits) in places.read_counts(sections, &taken, unpacker)?.iter().zip(&integers[..taken.len]) {
        let place = Some(place as usize).filter(|&place| place >= next).ok_or(Error::damaged(Damage::Length))?;
        out[(place - start) * width..][..width].copy_from_slice(&bits.to_le_bytes()[..width]);
        next = place + 1;
    }
    Ok(())
}
