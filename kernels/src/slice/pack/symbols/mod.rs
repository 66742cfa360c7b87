//! Text as one-byte codes for its commonest substrings, with *literals* between them.
//!
//! As in FSST (Boncz, Neumann and Leis, 2020), a small table of symbols is learnt from a sample. But FSST spends a code,
//! and a step of its parser, on every few bytes, even of an id or a number. Here a symbol has 4 to 32 bytes, and what
//! no symbol covers is set aside whole, where [nibbles](super::split_nibbles) can take it at a vector a step.

mod decode;
mod encode;
mod train;

pub use decode::{SymbolCursor, SymbolTable, decode_symbols};
pub use encode::{SymbolEncoder, encode_symbols};

/// The longest symbol.
const WIDTH: usize = 32;
/// A code that no table has, and that so stands for no bytes.
const NOTHING: u8 = 255;

/// The three parts of encoded text, or their lengths. The text is `runs[0]` literals, the symbol `codes[0]`, `runs[1]`
/// literals, and so on, and then the remaining literals.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
#[allow(clippy::exhaustive_structs, reason = "they are the encoding")]
pub struct Sequences<T> {
    /// The number of literals before each code.
    pub runs: T,
    /// The symbols' numbers. One that the table lacks stands for no bytes.
    pub codes: T,
    /// The bytes that no symbol covers.
    pub literals: T,
}

/// The bytes from `start` on, with zeros past their end.
#[inline(always)]
fn window(bytes: &[u8], start: usize) -> [u8; WIDTH] {
    #[cold]
    fn padded(rest: &[u8]) -> [u8; WIDTH] {
        let mut window = [0; WIDTH];
        window[..rest.len()].copy_from_slice(rest);
        window
    }
    bytes[start..].first_chunk().copied().unwrap_or_else(|| padded(&bytes[start..]))
}
