//! Between rows that begin with 64-bit words, as Spark's `UnsafeRow` does, and columns of those words.
//!
//! The columns lie in one slice, `stride` words apart. A square of as many rows and words as a register has lanes is
//! turned in registers, so that every load and store is a whole vector.

use crate::Result;
use crate::bitmap::{BLOCK, Bitmap, low_bits};
use crate::error::{check_len, check_room};
use crate::simd::{Kernel, Simd, Vector, dispatch};

type Longs<S> = Vector<S, u64>;

/// Writes word `w` of row `r` to `columns[w * stride + r]`, for the first `words` words of each row.
#[inline]
pub fn rows_to_columns(rows: &[&[u8]], words: usize, stride: usize, columns: &mut [u64]) -> Result<()> {
    check_columns(columns, words, stride, rows.len())?;
    check_room("a row", rows.iter().map(|row| row.len() / 8).min().unwrap_or(words), words)?;
    dispatch(ToColumns { rows, words, stride, columns })
}

/// The reverse of [`rows_to_columns`], for rows that begin at `starts` in `out`. Leaves out a row that does not fit.
#[inline]
pub fn columns_to_rows(columns: &[u64], words: usize, stride: usize, starts: &[usize], out: &mut [u8]) -> Result<()> {
    check_columns(columns, words, stride, starts.len())?;
    dispatch(ToRows { columns, words, stride, starts, out })
}

/// For each row that is not `valid`, clears its value and sets `flag` in its `flags`.
#[inline]
pub fn flag_nulls(valid: Bitmap<'_>, flag: u64, values: &mut [u64], flags: &mut [u64]) -> Result<()> {
    check_len("the values", values.len(), valid.len())?;
    check_len("the flags", flags.len(), valid.len())?;
    dispatch(FlagNulls { valid, flag, values, flags })
}

/// Writes a bit for each row, which is set unless its `flags` have `flag`. Spare bits of the last word are 0.
#[inline]
pub fn unflagged(flags: &[u64], flag: u64, out: &mut [u64]) -> Result<()> {
    check_room("the output", out.len(), flags.len().div_ceil(BLOCK))?;
    dispatch(Unflagged { flags, flag, out })
}

#[inline]
fn check_columns(columns: &[u64], words: usize, stride: usize, rows: usize) -> Result<()> {
    check_room("the stride", stride, rows)?;
    check_room("the columns", columns.len(), words.saturating_mul(stride))
}

/// Calls `store(i, column i)` for the square whose row `i` is `load(i)`.
#[inline(always)]
fn transpose_square<S: Simd>(simd: S, load: impl Fn(usize) -> Longs<S>, mut store: impl FnMut(usize, Longs<S>)) {
    let (lanes, mut square) = (Longs::<S>::LANES, [Longs::zero(simd); 8]);
    for (index, vector) in square[..lanes].iter_mut().enumerate() {
        *vector = load(index);
    }
    for _ in 0..lanes.ilog2() {
        let before = square;
        for index in 0..lanes / 2 {
            (square[2 * index], square[2 * index + 1]) = before[index].interleave(before[index + lanes / 2]);
        }
    }
    for (index, &vector) in square[..lanes].iter().enumerate() {
        store(index, vector);
    }
}

/// The rows that whole squares cover. A row's last square may overlap the one before it.
#[inline(always)]
fn covered<S: Simd>(rows: usize, words: usize) -> usize {
    if words < Longs::<S>::LANES { 0 } else { rows - rows % Longs::<S>::LANES }
}

struct ToColumns<'a> {
    rows: &'a [&'a [u8]],
    words: usize,
    stride: usize,
    columns: &'a mut [u64],
}

impl ToColumns<'_> {
    #[inline(always)]
    fn tail(self, start: usize) {
        for (row, bytes) in self.rows.iter().enumerate().skip(start) {
            for (word, &bytes) in bytes.as_chunks().0[..self.words].iter().enumerate() {
                self.columns[word * self.stride + row] = u64::from_ne_bytes(bytes);
            }
        }
    }
}

impl Kernel for ToColumns<'_> {
    type Output = ();

    fn scalar(self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (lanes, done) = (Longs::<S>::LANES, covered::<S>(self.rows.len(), self.words));
        for (rows, row) in self.rows[..done].chunks_exact(lanes).zip((0..).step_by(lanes)) {
            for word in (0..self.words).step_by(lanes) {
                let word = word.min(self.words - lanes);
                transpose_square(
                    simd,
                    #[inline(always)]
                    |index| Longs::load(simd, &rows[index][8 * word..]),
                    #[inline(always)]
                    |index, column| column.store(&mut self.columns[(word + index) * self.stride + row..]),
                );
            }
        }
        self.tail(done);
    }
}

struct ToRows<'a> {
    columns: &'a [u64],
    words: usize,
    stride: usize,
    starts: &'a [usize],
    out: &'a mut [u8],
}

impl ToRows<'_> {
    #[inline(always)]
    fn tail(self, from: usize) {
        for (row, &start) in self.starts.iter().enumerate().skip(from) {
            let out = self.out.get_mut(start..).and_then(|out| out.as_chunks_mut().0.get_mut(..self.words));
            for (word, out) in out.unwrap_or_default().iter_mut().enumerate() {
                *out = self.columns[word * self.stride + row].to_ne_bytes();
            }
        }
    }
}

impl Kernel for ToRows<'_> {
    type Output = ();

    fn scalar(self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (lanes, done) = (Longs::<S>::LANES, covered::<S>(self.starts.len(), self.words));
        let Some(last_start) = self.out.len().checked_sub(self.words.saturating_mul(8)) else { return };
        for (starts, row) in self.starts[..done].chunks_exact(lanes).zip((0..).step_by(lanes)) {
            for word in (0..self.words).step_by(lanes) {
                let word = word.min(self.words - lanes);
                transpose_square(
                    simd,
                    #[inline(always)]
                    |index| Longs::load(simd, &self.columns[(word + index) * self.stride + row..]),
                    #[inline(always)]
                    |index, words| {
                        if starts[index] <= last_start {
                            words.store(&mut self.out[starts[index] + 8 * word..]);
                        }
                    },
                );
            }
        }
        self.tail(done);
    }
}

struct FlagNulls<'a> {
    valid: Bitmap<'a>,
    flag: u64,
    values: &'a mut [u64],
    flags: &'a mut [u64],
}

impl FlagNulls<'_> {
    #[inline(always)]
    fn tail(self, start: usize) {
        for row in start..self.values.len() {
            let null = u64::from(self.valid.get(row)).wrapping_sub(1);
            self.values[row] &= !null;
            self.flags[row] |= self.flag & null;
        }
    }
}

impl Kernel for FlagNulls<'_> {
    type Output = ();

    fn scalar(self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let blocks = self.values.as_chunks_mut::<BLOCK>().0.iter_mut().zip(self.flags.as_chunks_mut::<BLOCK>().0);
        for (block, (values, flags)) in blocks.enumerate() {
            let bits = self.valid.word(block);
            for start in (0..BLOCK).step_by(Longs::<S>::LANES) {
                let valid = Longs::from_bits(simd, bits >> start);
                (Longs::load(simd, &values[start..]) & valid).store(&mut values[start..]);
                (Longs::load(simd, &flags[start..]) | (!valid & valid.constant(self.flag))).store(&mut flags[start..]);
            }
        }
        let done = self.values.len() / BLOCK * BLOCK;
        self.tail(done);
    }
}

struct Unflagged<'a> {
    flags: &'a [u64],
    flag: u64,
    out: &'a mut [u64],
}

impl Unflagged<'_> {
    #[inline(always)]
    fn tail(self, block: usize) {
        for (flags, out) in self.flags.chunks(BLOCK).zip(self.out).skip(block) {
            let flagged = flags.iter().rfold(0, |bits, flags| bits << 1 | u64::from(flags & self.flag != 0));
            *out = !flagged & low_bits(flags.len());
        }
    }
}

impl Kernel for Unflagged<'_> {
    type Output = ();

    fn scalar(self) {
        self.tail(0);
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) {
        let (blocks, flag) = (self.flags.as_chunks::<BLOCK>().0, Longs::splat(simd, self.flag));
        for (flags, out) in blocks.iter().zip(&mut *self.out) {
            let mut bits = 0;
            for start in (0..BLOCK).step_by(Longs::<S>::LANES) {
                bits |= (Longs::load(simd, &flags[start..]) & flag).eq(Longs::zero(simd)).sign_bits() << start;
            }
            *out = bits;
        }
        self.tail(blocks.len());
    }
}
