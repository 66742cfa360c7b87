//! The registers of a HyperLogLog sketch, which estimates how many distinct hashes it has seen. The standard error is
//! 1.04 / sqrt(2^14), or 0.8%.
//!
//! ```
//! use farro_kernels::slice::aggregate::hyperloglog::{REGISTERS, add, estimate};
//!
//! let mut registers = [0; REGISTERS];
//! [7 << 60 | 1, 3 << 60 | 2, 7 << 60 | 1].into_iter().for_each(|hash| add(&mut registers, hash));
//! assert_eq!(estimate(&registers), 2);
//! ```

use crate::simd::autovectorize;
use crate::{Error, Result};

const INDEX_BITS: u32 = 14;
const MAX_RANK: u8 = 65 - INDEX_BITS as u8;

/// The number of registers, of one byte each. In an empty sketch all are zero.
pub const REGISTERS: usize = 1 << INDEX_BITS;

/// Takes in one hash. For a column of them by group, call this from [`fold`](super::grouped::fold).
#[inline(always)]
pub fn add(registers: &mut [u8; REGISTERS], hash: u64) {
    let register = &mut registers[hash as usize % REGISTERS];
    *register = (*register).max(((hash >> INDEX_BITS).leading_zeros() + 1 - INDEX_BITS) as u8);
}

/// Takes in all that `other` has seen. Fails, and changes nothing, if that has a register that no hash could give.
pub fn merge(registers: &mut [u8; REGISTERS], other: &[u8; REGISTERS]) -> Result<()> {
    if let Some(rank) = super::max(other, None)?.filter(|&rank| rank > MAX_RANK) {
        return Err(Error::InvalidArgument { name: "a register", value: rank.into(), allowed: "at most 51" });
    }
    autovectorize(
        #[inline(always)]
        || {
            for (ours, &theirs) in registers.iter_mut().zip(other) {
                *ours = theirs.max(*ours);
            }
        },
    );
    Ok(())
}

/// The number of distinct hashes, by Ertl's estimator, which needs no table of corrections.
pub fn estimate(registers: &[u8; REGISTERS]) -> i64 {
    let mut counts = [0u32; 256];
    autovectorize(
        #[inline(always)]
        || {
            for &rank in registers {
                counts[usize::from(rank)] += 1;
            }
        },
    );
    let size = REGISTERS as f64;
    // The empty registers stand for x + x^2 + 2x^4 + 4x^8 + ..., where x is their share.
    let mut power = f64::from(counts[0]) / size;
    let mut empty = power;
    for doubling in 0..32 {
        power *= power;
        empty += power * f64::from(1u32 << doubling);
    }
    let filled = counts[1..=MAX_RANK.into()].iter().rev().fold(0.0, |sum, &count| (sum + f64::from(count)) / 2.0);
    (size * size / (2.0 * std::f64::consts::LN_2) / (filled + size * empty)).round() as i64
}
