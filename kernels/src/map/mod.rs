//! The loops that apply a function of one row to a whole column, and the kernels of
//! [`slice::text`](crate::slice::text) and [`slice::clock`](crate::slice::clock) on arrays.
//!
//! Each loop is compiled once for every [`Level`](crate::Level) with the function inlined, so a plain closure gets the
//! CPU's instructions, and vectors too where the optimizer can use them. The function is its own scalar twin.
//!
//! ```
//! use farro_kernels::map;
//!
//! assert_eq!(map::unary(&[1.5, -0.5], f64::floor), [1.0, -1.0]);
//! ```

mod column;
mod strings;
mod time;

use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use bytemuck::Pod;

pub use self::column::{change_case, char_length, like, parse, parts, position, print, substring, trim, validate_utf8};
pub(crate) use self::column::{matches, narrowed, tested};
pub use self::strings::{Parts, substring_lists, substrings, write_optional_strings, write_strings};
pub use self::time::date_trunc;
use crate::bitmap::{BLOCK, Bitmap, SetBits, low_bits};
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::slice::Operand;
use crate::writer::{Writer, collect_vec};
use crate::{Error, Result};

/// `function` of each value. It also meets whatever stands under a null.
pub fn unary<T: Copy, R: Pod>(values: &[T], function: impl Fn(T) -> R + Copy) -> Vec<R> {
    collected(
        values.len(),
        values.iter().map(
            #[inline(always)]
            move |&value| function(value),
        ),
    )
}

/// The iterator is moved into the loop, so that what its closure captures stays in registers.
#[inline(always)]
fn collected<R: Pod>(rows: usize, results: impl Iterator<Item = R>) -> Vec<R> {
    let fill = |out: &mut Writer<'_, R>| {
        autovectorize(
            #[inline(always)]
            move || out.extend(results),
        );
        Ok(())
    };
    collect_vec(rows, fill).expect("the loop cannot fail")
}

/// `function` of each of `rows` pairs. It also meets whatever stands under a null.
pub fn binary<A: Pod, B: Pod, R: Pod>(
    left: Operand<A>,
    right: Operand<B>,
    rows: usize,
    function: impl Fn(A, B) -> R + Copy,
) -> Result<Vec<R>> {
    left.check(rows)?;
    right.check(rows)?;
    match (left, right) {
        (Operand::Scalar(left), Operand::Scalar(right)) => Ok(vec![function(left, right); rows]),
        (Operand::Scalar(left), Operand::Array(right)) => Ok(unary(right, move |right| function(left, right))),
        (Operand::Array(left), Operand::Scalar(right)) => Ok(unary(left, move |left| function(left, right))),
        (Operand::Array(left), Operand::Array(right)) => Ok(collected(
            rows,
            left.iter().zip(right).map(
                #[inline(always)]
                move |(&left, &right)| function(left, right),
            ),
        )),
    }
}

/// Calls `visit` on each row that is not null, in order, and returns the nulls with those rows added on which it
/// gives false. Going by the set bits costs no mispredicted branch for a null.
pub(crate) fn visit_valid<E: From<Error>>(
    rows: usize,
    nulls: Option<NullBuffer>,
    visit: impl FnMut(usize) -> Result<bool, E>,
) -> Result<Option<NullBuffer>, E> {
    let valid = nulls.as_ref().map(|nulls| Bitmap::from(nulls.inner()));
    check_len("the nulls", valid.map_or(rows, |valid| valid.len()), rows)?;
    let mut words = vec![0; rows.div_ceil(BLOCK)];
    let dropped = autovectorize(
        #[inline(always)]
        || -> Result<u64, E> {
            // As a local, what it captures can stay in registers.
            let (mut visit, mut dropped) = (visit, 0);
            for (block, word) in words.iter_mut().enumerate() {
                let given = valid.map_or(low_bits(rows - block * BLOCK), |valid| valid.word(block));
                let mut kept = given;
                for bit in SetBits(given) {
                    kept ^= u64::from(!visit(block * BLOCK + bit)?) << bit;
                }
                (*word, dropped) = (kept, dropped | (kept ^ given));
            }
            Ok(dropped)
        },
    )?;
    Ok(if dropped == 0 { nulls } else { Some(NullBuffer::new(BooleanBuffer::new(words.into(), 0, rows))) })
}

/// What `function` gives for each of `rows` rows that is not among `nulls`, and the nulls with those added for which it
/// gives none. It stops at the first error.
///
/// ```
/// # use farro_kernels::{Error, map};
/// let (halves, nulls) = map::values(3, None, |row| Ok::<_, Error>((row % 2 == 0).then_some(row / 2)))?;
/// assert_eq!((halves[2], nulls.unwrap().null_count()), (1, 1));
/// # Ok::<(), Error>(())
/// ```
pub fn values<R: Copy + Default, E: From<Error>>(
    rows: usize,
    nulls: Option<NullBuffer>,
    mut function: impl FnMut(usize) -> Result<Option<R>, E>,
) -> Result<(Vec<R>, Option<NullBuffer>), E> {
    let mut results = vec![R::default(); rows];
    let slots = &mut results[..];
    let nulls = visit_valid::<E>(
        rows,
        nulls,
        #[inline(always)]
        move |row| Ok(function(row)?.map(|value| slots[row] = value).is_some()),
    )?;
    Ok((results, nulls))
}

/// Like [`values`], for booleans.
pub fn bits<E: From<Error>>(
    rows: usize,
    nulls: Option<NullBuffer>,
    mut function: impl FnMut(usize) -> Result<Option<bool>, E>,
) -> Result<(BooleanBuffer, Option<NullBuffer>), E> {
    let mut words = vec![0; rows.div_ceil(BLOCK)];
    let nulls = visit_valid::<E>(
        rows,
        nulls,
        #[inline(always)]
        |row| Ok(function(row)?.map(|bit| words[row / BLOCK] |= u64::from(bit) << (row % BLOCK)).is_some()),
    )?;
    Ok((BooleanBuffer::new(words.into(), 0, rows), nulls))
}

/// Like [`values`], for integers whose `width` in bytes is known only at run time. Each keeps its low bytes.
pub fn integers<E: From<Error>>(
    rows: usize,
    nulls: Option<NullBuffer>,
    width: usize,
    mut function: impl FnMut(usize) -> Result<Option<i128>, E>,
) -> Result<(Buffer, Option<NullBuffer>), E> {
    const WIDEST: usize = size_of::<i128>();
    if !(1..=WIDEST).contains(&width) {
        return Err(Error::InvalidArgument { name: "the width", value: width as i128, allowed: "from 1 to 16" }.into());
    }
    // Every value is stored whole, and the next one overwrites what is past its width.
    let mut results = vec![0_i128; (rows * width).div_ceil(WIDEST) + 1];
    let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut results);
    let nulls = visit_valid::<E>(
        rows,
        nulls,
        #[inline(always)]
        |row| {
            let value = function(row)?;
            Ok(value.map(|value| bytes[row * width..][..WIDEST].copy_from_slice(&value.to_le_bytes())).is_some())
        },
    )?;
    Ok((Buffer::from_vec(results).slice_with_length(0, rows * width), nulls))
}
