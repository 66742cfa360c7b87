//! Where counts fall among cycles of one length that start from zero, such as microseconds among hours.

use std::marker::PhantomData;

use crate::bitmap::BLOCK;
use crate::formula::{Call, Checks, Formula, Staged, vectors};
use crate::number::Number;
use crate::simd::{Divisor, Longs, Simd};
use crate::writer::{Writer, collect_vec};
use crate::{Failure, Result};

/// What is wanted of a count's cycle.
#[derive(Clone, Copy)]
pub(super) enum Wanted {
    /// How many cycles lie between zero and it.
    Number,
    /// Its first count.
    Start,
    /// The whole `step`s from its start to the count, once that is moved on by `shift`, which is less than a cycle.
    Step { shift: i64, step: i64 },
}

/// The cycles have a positive `length` that is below 2^48, and fewer than 2^31 steps. A result keeps its low bits.
pub(super) fn cycles<O: Number>(counts: &[i64], length: i64, wanted: Wanted) -> Result<Vec<O>> {
    let formula = Cycles { length, wanted, out: PhantomData };
    collect_vec(counts.len(), |out| Call::unary(counts, out, Checks::ansi()).run(formula).map(drop))
}

#[derive(Clone, Copy)]
struct Cycles<O> {
    length: i64,
    wanted: Wanted,
    out: PhantomData<O>,
}

impl<O: Number> Formula for Cycles<O> {
    type Left = i64;
    type Right = ();
    type Out = O;

    fn row(&self, count: i64, (): ()) -> Result<O, Failure> {
        Ok(O::from_i64(match self.wanted {
            Wanted::Number => count.div_euclid(self.length),
            Wanted::Start => count.wrapping_sub(count.rem_euclid(self.length)),
            Wanted::Step { shift, step } => (count.rem_euclid(self.length) + shift) % self.length / step,
        }))
    }

    #[inline(always)]
    fn block<S: Simd>(&self, simd: S, counts: &[i64; BLOCK], _: &[(); BLOCK], out: &mut Writer<'_, O>) -> u64 {
        let (cycle, mut staged) = (Divisor::new(Longs::splat(simd, self.length)), Staged::new());
        for row in vectors::<S, i64>() {
            // A count below zero is its complement, counted the other way.
            let count = Longs::load(simd, &counts[row..]);
            let sign = count.is_negative();
            let (number, rest) = cycle.divide(count ^ sign);
            let rest = (rest ^ sign) + (cycle.value & sign);
            let result = match self.wanted {
                Wanted::Number => number ^ sign,
                Wanted::Start => count - rest,
                Wanted::Step { shift, step } => {
                    let beyond = rest + count.constant(shift - self.length);
                    let within = (beyond + (cycle.value & beyond.is_negative())).small_to_real();
                    // The half keeps the ratio clear of whole numbers, so that rounding after the other half is a floor.
                    let half = within.constant(0.5);
                    ((within + half) * half.constant(1.0 / step as f64) - half).round_to_long()
                }
            };
            staged.set(row, result);
        }
        staged.finish(simd, out);
        0
    }
}
