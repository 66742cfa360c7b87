//! From sequences back to text: two vector moves for each.

use super::{Sequences, WIDTH, window};
use crate::Result;
use crate::error::check_room;
use crate::simd::{Kernel, Simd, dispatch};

/// The sequences that are decoded between two checks.
const GROUP: usize = 8;

/// What each code stands for.
#[derive(Clone, Debug)]
#[repr(C, align(64))]
pub struct SymbolTable {
    /// What follows a symbol's own bytes is arbitrary.
    symbols: [[u8; WIDTH]; 256],
    /// At most `WIDTH`, on which the unchecked loop relies.
    lengths: [u8; 256],
}

impl Default for SymbolTable {
    /// A table without symbols.
    fn default() -> Self {
        Self { symbols: [[0; WIDTH]; 256], lengths: [0; 256] }
    }
}

impl SymbolTable {
    /// The length of the serialized table at the start of `bytes`, or `None` if it is cut short or not valid.
    ///
    /// A serialized table is a byte for the number of symbols, a byte for each one's length, which is at most 32, and
    /// then the symbols.
    #[inline]
    pub fn serialized_len(bytes: &[u8]) -> Option<usize> {
        let lengths = bytes.get(1..=usize::from(*bytes.first()?))?;
        let (total, longest) =
            lengths.iter().fold((0, 0), |(total, longest), &len| (total + u16::from(len), len.max(longest)));
        Some(1 + lengths.len() + usize::from(total)).filter(|&len| len <= bytes.len() && usize::from(longest) <= WIDTH)
    }

    /// Becomes the serialized table at the start of `bytes`, and returns its
    /// [`serialized_len`](Self::serialized_len). If there is none, it stays as it was.
    pub fn load(&mut self, bytes: &[u8]) -> Option<usize> {
        Self::serialized_len(bytes)?;
        let lengths = &bytes[1..=usize::from(bytes[0])];
        self.lengths = [0; 256];
        self.lengths[..lengths.len()].copy_from_slice(lengths);
        let mut start = 1 + lengths.len();
        for (symbol, &len) in self.symbols.iter_mut().zip(lengths) {
            (*symbol, start) = (window(bytes, start), start + usize::from(len));
        }
        Some(start)
    }
}

/// How far [`decode_symbols`] has come. It starts at its default.
#[derive(Clone, Copy, Debug, Default, Eq, PartialEq)]
pub struct SymbolCursor {
    /// The sequences and the literals that are used up, and the bytes of the next sequence that have been written.
    sequences: usize,
    literals: usize,
    bytes: usize,
}

impl SymbolCursor {
    /// The length of each part that is used up.
    #[inline]
    pub fn used(&self) -> Sequences<usize> {
        Sequences { runs: self.sequences, codes: self.sequences, literals: self.literals }
    }
}

/// Writes the next `len` bytes of the text, and moves the cursor on. Returns false if the text is not that long. Only
/// the literals may be followed by slack.
#[inline]
pub fn decode_symbols(
    sequences: Sequences<&[u8]>,
    table: &SymbolTable,
    cursor: &mut SymbolCursor,
    len: usize,
    out: &mut [u8],
) -> Result<bool> {
    check_room("the slice of runs", sequences.runs.len(), sequences.codes.len())?;
    check_room("the output", out.len(), len)?;
    Ok(dispatch(Decode { sequences, table, cursor, len, out })?.is_some())
}

struct Decode<'a> {
    sequences: Sequences<&'a [u8]>,
    table: &'a SymbolTable,
    cursor: &'a mut SymbolCursor,
    len: usize,
    out: &'a mut [u8],
}

impl Decode<'_> {
    /// Writes what fits of the next sequence at `done`, and returns where that ends.
    fn one(&mut self, done: usize) -> Option<usize> {
        let (Sequences { runs, codes, literals }, cursor) = (self.sequences, &mut *self.cursor);
        let out = &mut self.out[done..self.len];
        let Some(&code) = codes.get(cursor.sequences) else {
            out.copy_from_slice(literals.get(cursor.literals..)?.get(..out.len())?);
            cursor.literals += out.len();
            return Some(self.len);
        };
        let run = usize::from(runs[cursor.sequences]);
        let symbol = &self.table.symbols[usize::from(code)][..self.table.lengths[usize::from(code)].into()];
        let copied = run.saturating_sub(cursor.bytes).min(out.len());
        out[..copied].copy_from_slice(literals.get(cursor.literals..)?.get(..copied)?);
        let rest = symbol.get(cursor.bytes.saturating_sub(run)..)?;
        let written = (copied + rest.len()).min(out.len());
        out[copied..written].copy_from_slice(&rest[..written - copied]);
        (cursor.literals, cursor.bytes) = (cursor.literals + copied, cursor.bytes + written);
        if cursor.bytes == run + symbol.len() {
            (cursor.sequences, cursor.bytes) = (cursor.sequences + 1, 0);
        }
        Some(done + written)
    }

    /// Writes whole groups from `done` on, as far as they fit and have short runs, and returns where they end.
    #[inline(always)]
    fn groups(&mut self, mut done: usize) -> usize {
        let (Sequences { runs, codes, literals }, table) = (self.sequences, self.table);
        let SymbolCursor { sequences: first, literals: mut taken, .. } = *self.cursor;
        let (Some(runs), Some(codes)) = (runs.get(first..), codes.get(first..)) else { return done };
        let mut sequences = first;
        for (runs, codes) in runs.as_chunks::<GROUP>().0.iter().zip(codes.as_chunks::<GROUP>().0) {
            let Some(literals) = literals.get(taken..).and_then(<[u8]>::first_chunk::<{ GROUP * WIDTH }>) else {
                break;
            };
            let Some(out) = self.out[done..].first_chunk_mut::<{ 2 * GROUP * WIDTH }>() else { break };
            if u64::from_le_bytes(*runs) & u64::from_le_bytes([!(WIDTH as u8 - 1); GROUP]) != 0 {
                break;
            }
            let (mut read, mut end) = (0, 0);
            for (&run, &code) in runs.iter().zip(codes) {
                // SAFETY: no run and no symbol is longer than `WIDTH`, so each sequence has that many literals left to
                // read, and twice as many bytes to write.
                unsafe {
                    out.get_unchecked_mut(end..end + WIDTH).copy_from_slice(literals.get_unchecked(read..read + WIDTH));
                    (read, end) = (read + usize::from(run), end + usize::from(run));
                    out.get_unchecked_mut(end..end + WIDTH).copy_from_slice(&table.symbols[usize::from(code)]);
                }
                end += usize::from(table.lengths[usize::from(code)]);
            }
            // At the very end a group could take in sequences without bytes, which the scalar twin leaves.
            if done + end >= self.len {
                break;
            }
            (done, taken, sequences) = (done + end, taken + read, sequences + GROUP);
        }
        (self.cursor.sequences, self.cursor.literals) = (sequences, taken);
        done
    }

    /// Writes the next sequence with whole moves, if it fits, and returns where it ends.
    #[inline(always)]
    fn whole(&mut self, done: usize) -> Option<usize> {
        let (Sequences { runs, codes, literals }, cursor) = (self.sequences, &mut *self.cursor);
        let (code, run) = (usize::from(*codes.get(cursor.sequences)?), usize::from(runs[cursor.sequences]));
        let end = Some(done + run + usize::from(self.table.lengths[code])).filter(|&end| end <= self.len)?;
        let (literals, out) =
            (literals.get(cursor.literals..)?.get(..run + WIDTH)?, self.out.get_mut(done..done + run + WIDTH)?);
        for (out, literals) in out.as_chunks_mut::<WIDTH>().0.iter_mut().zip(literals.as_chunks().0) {
            *out = std::hint::black_box(*literals);
        }
        out[run..].copy_from_slice(&self.table.symbols[code]);
        (cursor.sequences, cursor.literals) = (cursor.sequences + 1, cursor.literals + run);
        Some(end)
    }
}

impl Kernel for Decode<'_> {
    type Output = Option<()>;

    fn scalar(mut self) -> Option<()> {
        let mut done = 0;
        while done < self.len {
            done = self.one(done)?;
        }
        Some(())
    }

    #[inline(always)]
    fn vector<S: Simd>(mut self, _: S) -> Option<()> {
        let mut done = if self.cursor.bytes > 0 { self.one(0)? } else { 0 };
        while done < self.len {
            done = self.groups(done);
            for _ in 0..GROUP {
                if done < self.len {
                    done = match self.whole(done) {
                        Some(end) => end,
                        None => self.one(done)?,
                    };
                }
            }
        }
        Some(())
    }
}
