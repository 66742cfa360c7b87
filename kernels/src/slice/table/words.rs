//! A chunk of keys of whole words, and how it is compared with a table's.

use super::ABSENT;
use super::chunk::RowSet;
use super::settle::Keys;
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::{Kernel, Simd, Vector, dispatch};

#[derive(Clone, Copy)]
pub(super) struct Words<'a> {
    /// The table's keys.
    pub known: &'a [u64],
    pub rows: &'a [u64],
    pub width: usize,
}

/// What became of a chunk's candidates.
#[derive(Default)]
pub(super) struct Verdict {
    /// The rows that have one.
    pub found: RowSet,
    /// Those whose key is not their candidate's.
    pub wrong: RowSet,
}

impl Verdict {
    /// Those of `rows` whose id is yet to be found.
    pub fn unsettled(&self, rows: &RowSet) -> RowSet {
        std::array::from_fn(|block| rows[block] & (!self.found[block] | self.wrong[block]))
    }
}

impl Words<'_> {
    /// Checks the candidates of all rows but those to `skip`.
    pub fn check(self, ids: &[u32], skip: &RowSet) -> Result<Verdict> {
        dispatch(Check { words: self, ids, skip })
    }

    /// A loop, since `==` would call `memcmp`.
    #[inline(always)]
    fn same(self, row: usize, others: &[u64], other: usize) -> bool {
        if self.width == 1 {
            return self.rows[row] == others[other];
        }
        let (a, b) = (&self.rows[row * self.width..][..self.width], &others[other * self.width..][..self.width]);
        a.iter().zip(b).all(|(a, b)| a == b)
    }
}

impl Keys for Words<'_> {
    #[inline(always)]
    fn is_known(&self, row: usize, id: usize) -> bool {
        self.same(row, self.known, id)
    }

    #[inline(always)]
    fn are_equal(&self, row: usize, other: usize) -> bool {
        self.same(row, self.rows, other)
    }
}

/// Appends the keys of some of `rows`, which ascend.
pub(super) fn append(keys: &mut Vec<u64>, rows: &[u64], width: usize, new: &[u16]) {
    match width {
        _ if new.len() * width == rows.len() => keys.extend_from_slice(rows),
        1 => keys.extend(new.iter().map(|&row| rows[usize::from(row)])),
        2 => keys.extend(new.iter().flat_map(|&row| rows.as_chunks::<2>().0[usize::from(row)])),
        3 => keys.extend(new.iter().flat_map(|&row| rows.as_chunks::<3>().0[usize::from(row)])),
        _ => new.iter().for_each(|&row| keys.extend_from_slice(&rows[usize::from(row) * width..][..width])),
    }
}

struct Check<'a> {
    words: Words<'a>,
    ids: &'a [u32],
    skip: &'a RowSet,
}

impl Kernel for Check<'_> {
    type Output = Verdict;

    fn scalar(self) -> Verdict {
        let mut verdict = Verdict::default();
        for (row, &id) in self.ids.iter().enumerate().filter(|(_, id)| **id != ABSENT) {
            let (block, bit) = (row / BLOCK, 1 << (row % BLOCK));
            verdict.found[block] |= bit;
            if self.skip[block] & bit == 0 && !self.words.is_known(row, id as usize) {
                verdict.wrong[block] |= bit;
            }
        }
        verdict
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> Verdict {
        let (Self { words, ids, skip }, mut verdict) = (self, Verdict::default());
        for (block, ids) in ids.chunks(BLOCK).enumerate() {
            verdict.found[block] = Vector::below(simd, ids, ABSENT);
            let (rows, own) = (verdict.found[block] & !skip[block], &words.rows[block * BLOCK * words.width..]);
            verdict.wrong[block] = match words.width {
                1 => mismatches::<1>(words.known, own, ids, rows),
                2 => mismatches::<2>(words.known, own, ids, rows),
                3 => mismatches::<3>(words.known, own, ids, rows),
                4 => mismatches::<4>(words.known, own, ids, rows),
                _ => SetBits(rows)
                    .filter(|&row| !words.is_known(block * BLOCK + row, ids[row] as usize))
                    .fold(0, |wrong, row| wrong | 1 << row),
            };
        }
        verdict
    }
}

/// Those of a block's `rows` whose key is not their candidate's.
#[inline(always)]
fn mismatches<const WIDTH: usize>(known: &[u64], own: &[u64], ids: &[u32], rows: u64) -> u64 {
    let (known, own, mut wrong) = (known.as_chunks::<WIDTH>().0, own.as_chunks::<WIDTH>().0, 0);
    // A branch for each row keeps the compiler from using gathers, which are slower.
    let are_known =
        |(own, ids): (&[[u64; WIDTH]; 8], &[u32; 8])| (0..8).all(|row| known.get(ids[row] as usize) == Some(&own[row]));
    if rows == u64::MAX && own[..BLOCK].as_chunks().0.iter().zip(ids[..BLOCK].as_chunks().0).all(are_known) {
        return 0;
    }
    let own = &own[..ids.len()];
    for row in SetBits(rows) {
        if own[row] != known[ids[row] as usize] {
            std::hint::cold_path();
            wrong |= 1 << row;
        }
    }
    wrong
}
