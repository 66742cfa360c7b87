//! Writing bytes as nibbles, by alphabets that were learnt from a sample.

use farro_kernels::slice::pack::{self, Alphabet, Symbols};

use super::sections::Sections;
use crate::Result;
use crate::format::bytes;
use crate::padded::Padded;

/// What an alphabet adds to a block: its symbols and the header of its escapes.
const ALPHABET_COST: usize = size_of::<Symbols>() + 2;
/// Bytes are counted in this much of a sample.
const COUNTED_LEN: usize = 8 << 10;
/// Text is split in pieces of this length, so that the room for escapes follows their real number.
const PIECE_LEN: usize = 4 << 10;

/// Working space for the escapes of each alphabet.
pub(super) type Escapes = [Padded; bytes::MAX_ALPHABETS];

/// The alphabet of some bytes and then that of their escapes, each with the least length at which it pays.
#[derive(Default)]
pub(super) struct Alphabets(Vec<(Alphabet, usize)>);

impl Alphabets {
    /// The most that they take on the heap.
    pub const MEMORY: usize = bytes::MAX_ALPHABETS * size_of::<(Alphabet, usize)>();

    /// Picks the alphabets that suit `sample`, and returns about what it takes with them.
    pub fn learn(&mut self, sample: &[u8]) -> usize {
        let counted = &sample[..sample.len().min(COUNTED_LEN)];
        // A count above its byte, so that sorting ranks the bytes.
        let mut ranks: [u32; 256] = std::array::from_fn(|byte| byte as u32);
        counted.iter().for_each(|&byte| ranks[usize::from(byte)] += 1 << 8);
        ranks.sort_unstable_by(|a, b| b.cmp(a));

        self.0.clear();
        let (mut left, mut size) = (counted.len(), sample.len());
        for commonest in &ranks.as_chunks().0[..bytes::MAX_ALPHABETS] {
            let covered: usize = commonest.iter().map(|&rank| rank as usize >> 8).sum();
            let saved = covered.saturating_sub(left / 2);
            if saved <= left / 16 {
                break;
            }
            self.0.reserve_exact(1);
            self.0.push((Alphabet::new(commonest.map(|rank| rank as u8)), 2 * ALPHABET_COST * left / saved));
            size -= (saved * sample.len() / counted.len()).saturating_sub(ALPHABET_COST);
            left -= covered;
        }
        size
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Writes the first `len` bytes of `text`. Returns false if the first alphabet should have paid, and did not.
    #[inline]
    pub fn write(&self, sections: &mut Sections, text: &[u8], len: usize, escapes: &mut Escapes) -> Result<bool> {
        let (mut text, mut len, mut suits) = (text, len, true);
        for (depth, ((alphabet, least_len), escapes)) in self.0.iter().zip(escapes).enumerate() {
            if len < *least_len {
                break;
            }
            if !nibbles(sections, text, len, alphabet, escapes)? {
                suits = depth > 0;
                break;
            }
            (text, len) = (escapes.with_slack(), escapes.len());
        }
        sections.stored_bytes(&text[..len], false);
        Ok(suits)
    }
}

/// Writes the first `len` bytes of `text` as nibbles, and leaves the rest to write in `escapes`. Writes nothing, and
/// returns false, if that would save nothing.
fn nibbles(
    sections: &mut Sections,
    text: &[u8],
    len: usize,
    alphabet: &Alphabet,
    escapes: &mut Padded,
) -> Result<bool> {
    let origin = sections.direct.len();
    sections.number(len << bytes::STORAGE_BITS | bytes::NIBBLES);
    sections.direct.extend(alphabet.symbols());
    let out = sections.direct.room(len.div_ceil(2));
    escapes.clear();
    for start in (0..len).step_by(PIECE_LEN) {
        let len_of_piece = PIECE_LEN.min(len - start);
        let room = escapes.room(len_of_piece);
        let escaped = pack::split_nibbles(&text[start..], len_of_piece, alphabet, &mut out[start / 2..], room)?;
        escapes.advance::<u8>(escaped);
        if escapes.len() + ALPHABET_COST > len / 2 {
            sections.direct.truncate(origin);
            return Ok(false);
        }
    }
    sections.direct.advance::<u8>(len.div_ceil(2));
    Ok(true)
}
