//! Decoding the bytes of strings, from any storage straight to where they stay.

use farro_kernels::slice::pack::{self, HexPattern, Sequences, SymbolCursor, SymbolTable};

use super::layout::{Payload, Sections};
use crate::padded::Padded;
use crate::{Damage, Error, Result};

/// Text is made in pieces of this length, so that the room is zeroed, written and checked in the first level of cache.
const PIECE_LEN: usize = 16 << 10;

/// A sequence of bytes in a block, and how much of it has been read.
#[derive(Clone, Copy)]
pub(crate) struct Text {
    pub len: usize,
    pub storage: Storage,
    done: usize,
}

#[derive(Clone, Copy)]
pub(crate) enum Storage {
    Stored(Payload),
    /// It came in the bulk section, and so is in the builder already.
    Bulk,
    /// The symbols with the nibbles, the escapes, and how many of those are used up.
    Nibbles {
        nibbles: Payload,
        escapes: Payload,
        taken: usize,
    },
    /// The pattern with the digits.
    Hex(Payload),
    Symbols {
        table: Payload,
        parts: Sequences<Payload>,
        cursor: SymbolCursor,
    },
}

impl Default for Text {
    fn default() -> Self {
        Self::new(0, Storage::Stored(Payload::default()))
    }
}

/// Writes the bytes from a place on, and of a length, to room that has slack.
type DecodePiece<'a> = dyn FnMut(usize, usize, &mut [u8]) -> Result<()> + 'a;

fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::damaged(Damage::Length)) }
}

impl Text {
    #[inline]
    pub fn new(len: usize, storage: Storage) -> Self {
        Self { len, storage, done: 0 }
    }

    /// Appends the next `len` bytes, of which there are that many, to `out`. `inspect` sees them all, in pieces.
    #[inline]
    pub(super) fn read(
        &mut self,
        sections: &Sections,
        len: usize,
        table: &mut Option<Box<SymbolTable>>,
        out: &mut Padded,
        mut inspect: impl FnMut(&[u8]),
    ) -> Result<()> {
        let (mut done, end, is_last) = (self.done, self.done + len, self.done + len == self.len);
        self.done = end;
        out.reserve_doubling(len);
        if let Storage::Stored(payload) = self.storage {
            for piece in sections.from(payload)[done..end].chunks(PIECE_LEN) {
                inspect(piece);
                out.extend(piece);
            }
            return Ok(());
        }
        let mut in_pieces = |decode: &mut DecodePiece| -> Result<()> {
            while done < end {
                // Nibbles are joined from the start of a byte.
                let len = if done % 2 == 1 { 1 } else { PIECE_LEN.min(end - done) };
                let room = out.room(len);
                decode(done, len, room)?;
                inspect(&room[..len]);
                out.advance::<u8>(len);
                done += len;
            }
            Ok(())
        };
        match &mut self.storage {
            Storage::Nibbles { nibbles, escapes, taken } => {
                let (symbols, nibbles) = sections.from(*nibbles).split_first_chunk().expect("the parser has seen them");
                in_pieces(&mut |done, len, out| {
                    let nibbles = if done % 2 == 1 { &[nibbles[done / 2] >> 4] } else { &nibbles[done / 2..] };
                    *taken += pack::join_nibbles(nibbles, len, symbols, &sections.from(*escapes)[*taken..], out)?;
                    require(*taken <= escapes.len)
                })?;
                require(!is_last || *taken == escapes.len)
            }
            Storage::Hex(payload) => {
                let (pattern, start) = HexPattern::load(sections.from(*payload)).expect("the parser has seen it");
                in_pieces(&mut |done, len, out| {
                    Ok(pack::unpack_hex(&sections.from(*payload)[start..], done, len, &pattern, out)?)
                })
            }
            Storage::Symbols { table: serialized, parts: Sequences { runs, codes, literals }, cursor } => {
                let table = table.get_or_insert_default();
                table.load(sections.from(*serialized));
                let lengths = Sequences { runs: runs.len, codes: codes.len, literals: literals.len };
                let parts = Sequences {
                    runs: sections.only(*runs),
                    codes: sections.only(*codes),
                    literals: sections.from(*literals),
                };
                in_pieces(&mut |_, len, out| {
                    require(
                        pack::decode_symbols(parts, table, cursor, len, out)? && cursor.used().literals <= literals.len,
                    )
                })?;
                require(!is_last || cursor.used() == lengths)
            }
            Storage::Stored(_) | Storage::Bulk => unreachable!("these need no decoding"),
        }
    }
}
