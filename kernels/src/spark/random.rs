//! Spark's random functions. A task seeds its generator with the function's seed plus its partition's number, and each
//! kernel gives the values of the next `rows` rows.
//!
//! ```
//! use farro_kernels::spark::random::{self, XorShift};
//!
//! assert_eq!(random::rand(&mut XorShift::new(0), 1).value(0), 0.7604953758285915);
//! ```

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array};
use arrow_buffer::BooleanBuffer;

use super::encoding;
pub use crate::slice::random::{MersenneTwister, Well, XorShift};
use crate::{Result, map};

/// `rand`: numbers from 0 up to 1.
pub fn rand(generator: &mut XorShift, rows: usize) -> Float64Array {
    Float64Array::from_iter_values((0..rows).map(|_| generator.double()))
}

/// Which rows a sample without replacement keeps: those whose [`rand`] lies in `range`.
pub fn sample(generator: &mut XorShift, range: std::ops::Range<f64>, rows: usize) -> BooleanArray {
    BooleanArray::new(BooleanBuffer::collect_bool(rows, |_| range.contains(&generator.double())), None)
}

/// How often a sample with replacement takes each row: Poisson counts, as Spark draws them for a `mean` below 40.
///
/// `chance_of_none` is e to the minus `mean`. To match Spark to the last bit, take it from Commons Math's `FastMath`.
pub fn poisson(generator: &mut Well, mean: f64, chance_of_none: f64, rows: usize) -> Int64Array {
    let most = (1000.0 * mean.min(40.0)).ceil() as i64;
    Int64Array::from_iter_values((0..rows).map(|_| {
        let mut product = 1.0;
        let is_last = |_: &i64| {
            product *= generator.double();
            product < chance_of_none
        };
        (0..most).find(is_last).unwrap_or(most.max(0))
    }))
}

/// `randstr`: `length` digits and letters, as a `BinaryView` array.
pub fn randstr(generator: &mut XorShift, length: usize, rows: usize) -> Result<ArrayRef> {
    const ALPHABET: &[u8; 62] = b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    map::write_strings(rows, None, false, |_, out| {
        out.check_room(length)?;
        out.bytes.extend((0..length).map(|_| ALPHABET[generator.int().unsigned_abs() as usize % ALPHABET.len()]));
        Ok(())
    })
}

/// `uuid`: UUIDs of version 4 as text, in a `BinaryView` array.
pub fn uuid(generator: &mut MersenneTwister, rows: usize) -> Result<ArrayRef> {
    map::write_strings(rows, None, false, |_, out| {
        let (high, low) = (generator.long() & !0xF000 | 0x4000, generator.long() << 2 >> 2 | 1 << 63);
        encoding::uuid(u128::from(high) << 64 | u128::from(low), out);
        Ok(())
    })
}
