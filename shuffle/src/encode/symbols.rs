//! Writing text by a table of its substrings.

use farro_kernels::slice::pack::{self, Sequences, SymbolEncoder};

use super::nibbles::{Alphabets, Escapes};
use super::sections::Sections;
use crate::Result;
use crate::format::bytes;
use crate::padded::Padded;

/// One node's table, and how to store the sequences that it gives.
pub(super) struct Symbols {
    encoder: SymbolEncoder,
    /// The length of the blocks' text that it was trained for.
    block_len: usize,
    /// For the runs, the codes and the literals.
    alphabets: [Alphabets; 3],
}

/// Working space for the runs, the codes and the literals.
#[derive(Default)]
pub(super) struct Parts([Padded; 3]);

impl Symbols {
    /// The most that one takes.
    pub const MEMORY: usize = SymbolEncoder::MEMORY + 3 * Alphabets::MEMORY + 128;

    pub fn train(text: &[u8], sample_len: usize, block_len: usize) -> Result<Box<Self>> {
        let encoder = SymbolEncoder::train(text, sample_len, block_len)?;
        Ok(Box::new(Self { encoder, block_len, alphabets: Default::default() }))
    }

    /// Whether a block of this much text is near enough to those that it was trained for.
    pub fn suits(&self, len: usize) -> bool {
        len >= self.block_len / 4 || len >= 16 * self.table_len()
    }

    /// Whether a block of this much text would pay for a larger table.
    pub fn is_outgrown_by(&self, len: usize) -> bool {
        len.min(128 << 10) > 4 * self.block_len
    }

    pub fn table_len(&self) -> usize {
        self.encoder.serialized().len()
    }

    /// Leaves the sequences of the first `len` bytes of `text` in `parts`.
    pub fn split(&self, text: &[u8], len: usize, Parts([runs, codes, literals]): &mut Parts) -> Result<()> {
        [&mut *runs, codes, literals].into_iter().for_each(Padded::clear);
        let out = Sequences { runs: runs.room(len / 4), codes: codes.room(len / 4), literals: literals.room(len) };
        let used = pack::encode_symbols(text, len, &self.encoder, out)?;
        for (part, len) in [(runs, used.runs), (codes, used.codes), (literals, used.literals)] {
            part.advance::<u8>(len);
        }
        Ok(())
    }

    /// Picks the alphabets that suit `parts`, and returns about what those take with them.
    pub fn learn(&mut self, parts: &Parts) -> usize {
        self.alphabets.iter_mut().zip(&parts.0).map(|(alphabets, part)| alphabets.learn(part.values())).sum()
    }

    /// Writes `len` bytes of text, which [`split`](Self::split) has left in `parts`.
    pub fn write(&self, sections: &mut Sections, len: usize, parts: &Parts, escapes: &mut Escapes) -> Result<()> {
        sections.extended_bytes(len, bytes::SYMBOLS);
        sections.direct.extend(self.encoder.serialized());
        for (alphabets, part) in self.alphabets.iter().zip(&parts.0) {
            alphabets.write(sections, part.with_slack(), part.len(), escapes)?;
        }
        Ok(())
    }
}

impl Parts {
    pub fn len(&self) -> usize {
        self.0.iter().map(Padded::len).sum()
    }
}
