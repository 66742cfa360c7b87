//! Sorting networks over `R` registers, where `R` is a power of two up to 16.
//!
//! A sort numbers its words down the columns, as lane × `R` + register. Most exchanges are then between whole registers
//! and need no shuffle. One transposition at the end puts the words in the order of memory.
//!
//! An unoptimized build calls the stages. Inlined there, their temporaries fill most of a JVM thread's stack.

use super::Word;
use crate::simd::{Simd, Vector};

/// The most registers of a network.
pub(super) const REGISTERS: usize = 16;

/// Calls `body` with `0..COUNT`, unrolled: the registers of an array that is indexed in a loop would live in memory.
/// An unoptimized build keeps the loop, since each copy would have its own stack slots.
#[inline(always)]
pub(super) fn unroll<const COUNT: usize>(mut body: impl FnMut(usize)) {
    #[cfg(debug_assertions)]
    for index in 0..COUNT {
        body(index);
    }
    #[cfg(not(debug_assertions))]
    {
        macro_rules! calls {
            ($($index:literal)*) => {$(if const { $index < COUNT } { body($index) })*};
        }
        calls!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
    }
}

/// The first `R` registers' worth of `words`.
#[inline(always)]
pub(super) fn load<S: Simd, W: Word, const R: usize>(simd: S, words: &[W]) -> [Vector<S, W>; R] {
    let (lanes, mut rows) = (Vector::<S, W>::LANES, [Vector::zero(simd); R]);
    let words = &words[..R * lanes];
    unroll::<R>(
        #[inline(always)]
        |row| rows[row] = Vector::load(simd, &words[row * lanes..]),
    );
    rows
}

/// Sorts the first `R` registers' worth of `words`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn sort<S: Simd, W: Word, const R: usize>(simd: S, words: &mut [W]) {
    let mut rows = Rows(load::<S, W, R>(simd, words));
    rows.sort_columns();
    rows.merge_columns::<2>();
    rows.merge_columns::<4>();
    rows.merge_columns::<8>();
    rows.merge_columns::<16>();
    rows.store_transposed(words);
}

/// Takes two sorted blocks in the order of memory, and gives the lesser and the greater half of their words, sorted.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn merge<S: Simd, W: Word, const R: usize>(
    left: [Vector<S, W>; R],
    right: [Vector<S, W>; R],
) -> [[Vector<S, W>; R]; 2] {
    let (mut low, mut high) = (Rows(left), Rows(right));
    unroll::<R>(
        #[inline(always)]
        |row| {
            let mirrored = right[R - 1 - row].swap_lanes(Vector::<S, W>::LANES - 1);
            (low.0[row], high.0[row]) = left[row].exchange(mirrored, 0);
        },
    );
    low.sort_bitonic_rows();
    high.sort_bitonic_rows();
    [low.0, high.0]
}

/// The lanes whose number has the bit `distance`.
#[inline(always)]
const fn upper_lanes(distance: usize) -> u64 {
    [0xAAAA, 0xCCCC, 0xF0F0, 0xFF00][distance.trailing_zeros() as usize % 4]
}

struct Rows<S: Simd, W, const R: usize>([Vector<S, W>; R]);

impl<S: Simd, W: Word, const R: usize> Rows<S, W, R> {
    const LANES: usize = Vector::<S, W>::LANES;

    /// Batcher's odd-even merge sort.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sort_columns(&mut self) {
        self.odd_even::<1, 1>();
        self.odd_even::<2, 2>();
        self.odd_even::<2, 1>();
        self.odd_even::<4, 4>();
        self.odd_even::<4, 2>();
        self.odd_even::<4, 1>();
        self.odd_even::<8, 8>();
        self.odd_even::<8, 4>();
        self.odd_even::<8, 2>();
        self.odd_even::<8, 1>();
    }

    /// One layer of the merge of runs of `RUN` registers.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn odd_even<const RUN: usize, const DISTANCE: usize>(&mut self) {
        if const { RUN < R } {
            unroll::<R>(
                #[inline(always)]
                |row| {
                    if (row & DISTANCE == 0) == (DISTANCE == RUN) && row % (2 * RUN) + DISTANCE < 2 * RUN {
                        (self.0[row], self.0[row + DISTANCE]) = self.0[row].exchange(self.0[row + DISTANCE], 0);
                    }
                },
            );
        }
    }

    /// A bitonic merge, after which each group of `COLUMNS` columns is sorted.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn merge_columns<const COLUMNS: usize>(&mut self) {
        if const { COLUMNS <= Self::LANES } {
            unroll::<R>(
                #[inline(always)]
                |row| {
                    if 2 * row < R {
                        let mirrored = self.0[R - 1 - row].swap_lanes(COLUMNS - 1);
                        let (own, other) = self.0[row].exchange(mirrored, upper_lanes(COLUMNS / 2));
                        self.0[R - 1 - row] = other.swap_lanes(COLUMNS - 1);
                        self.0[row] = own;
                    }
                },
            );
            self.across_lanes::<4>(COLUMNS / 2);
            self.across_lanes::<2>(COLUMNS / 2);
            self.across_lanes::<1>(COLUMNS / 2);
            self.across_all_registers();
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn sort_bitonic_rows(&mut self) {
        self.across_all_registers();
        self.across_lanes::<8>(Self::LANES);
        self.across_lanes::<4>(Self::LANES);
        self.across_lanes::<2>(Self::LANES);
        self.across_lanes::<1>(Self::LANES);
    }

    /// Orders the lanes that are `DISTANCE` apart, if groups of `group` lanes have any.
    #[inline(always)]
    fn across_lanes<const DISTANCE: usize>(&mut self, group: usize) {
        if const { DISTANCE < Self::LANES } && DISTANCE < group {
            unroll::<R>(
                #[inline(always)]
                |row| self.0[row] = self.0[row].exchange(self.0[row].swap_lanes(DISTANCE), upper_lanes(DISTANCE)).0,
            );
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn across_all_registers(&mut self) {
        self.across_registers::<8>();
        self.across_registers::<4>();
        self.across_registers::<2>();
        self.across_registers::<1>();
    }

    #[inline(always)]
    fn across_registers<const DISTANCE: usize>(&mut self) {
        if const { DISTANCE < R } {
            unroll::<R>(
                #[inline(always)]
                |row| {
                    if row & DISTANCE == 0 {
                        (self.0[row], self.0[row + DISTANCE]) = self.0[row].exchange(self.0[row + DISTANCE], 0);
                    }
                },
            );
        }
    }

    /// The registers that are transposed together: a square of lanes, or all of them if they are fewer.
    const TILE: usize = if R < Self::LANES { R } else { Self::LANES };

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store_transposed(mut self, words: &mut [W]) {
        self.interleave_tiles::<2>();
        self.interleave_tiles::<4>();
        self.interleave_tiles::<8>();
        self.interleave_tiles::<16>();
        let words = &mut words[..R * Self::LANES];
        unroll::<R>(
            #[inline(always)]
            |row| {
                let (tile, column) = (row / Self::TILE, row % Self::TILE);
                self.0[row].store(&mut words[(column * (R / Self::TILE) + tile) * Self::LANES..]);
            },
        );
    }

    /// A perfect shuffle of each tile. It takes one for each doubling of the tile's side.
    #[inline(always)]
    fn interleave_tiles<const SIDE: usize>(&mut self) {
        if const { SIDE <= Self::TILE } {
            let rows = self.0;
            unroll::<R>(
                #[inline(always)]
                |row| {
                    if row % 2 == 0 {
                        let source = row - row % Self::TILE / 2;
                        (self.0[row], self.0[row + 1]) = rows[source].interleave(rows[source + Self::TILE / 2]);
                    }
                },
            );
        }
    }
}
