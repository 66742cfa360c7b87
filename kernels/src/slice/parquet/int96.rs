//! `INT96` timestamps, which Spark, Hive and Impala write.

use crate::bitmap::{Bitmap, check_mask, selected_rows};
use crate::simd::autovectorize;
use crate::writer::{Writer, append};
use crate::{Error, Result};

/// The low and the high half of the nanoseconds in a day, and then the Julian day's number.
pub type Int96 = [u32; 3];

const MICROS_PER_DAY: i64 = 86_400_000_000;
/// The Julian day of 1970-01-01.
const EPOCH_DAY: i64 = 2_440_588;

/// Appends the timestamps that `valid` selects, as Spark computes them. `per_micro` is 1 for microseconds since 1970,
/// and 1,000 for nanoseconds.
///
/// ```
/// let mut out = Vec::new();
/// farro_kernels::slice::parquet::to_int96(&[86_400_000_001], 1, None, &mut out)?;
/// assert_eq!(out, [[1000, 0, 2_440_589]]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn to_int96(timestamps: &[i64], per_micro: u32, valid: Option<Bitmap<'_>>, out: &mut Vec<Int96>) -> Result<()> {
    check_mask(valid, timestamps.len())?;
    append(out, valid.map_or(timestamps.len(), |valid| valid.count_ones()), |out| {
        match per_micro {
            1 => autovectorize(
                #[inline(always)]
                || encode::<1>(timestamps, valid, out),
            ),
            1000 => autovectorize(
                #[inline(always)]
                || encode::<1000>(timestamps, valid, out),
            ),
            _ => {
                return Err(Error::InvalidArgument { name: "the unit", value: per_micro.into(), allowed: "1 or 1000" });
            }
        }
        Ok(())
    })
}

#[inline(always)]
fn encode<const PER_MICRO: i64>(timestamps: &[i64], valid: Option<Bitmap<'_>>, out: &mut Writer<'_, Int96>) {
    for row in selected_rows(valid, timestamps.len()) {
        let julian = timestamps[row].div_euclid(PER_MICRO).wrapping_add(EPOCH_DAY * MICROS_PER_DAY);
        let nanos = julian % MICROS_PER_DAY * 1000 + timestamps[row].rem_euclid(PER_MICRO);
        out.push([nanos as u32, (nanos >> 32) as u32, (julian / MICROS_PER_DAY) as u32]);
    }
}

/// Whether 64 bits hold each of these as nanoseconds since 1970, as they do from 1677 to 2262.
///
/// ```
/// use farro_kernels::slice::parquet::int96_fit_nanoseconds;
///
/// assert!(int96_fit_nanoseconds(&[[0, 0, 2_440_588]]) && !int96_fit_nanoseconds(&[[0, 0, 0]]));
/// ```
pub fn int96_fit_nanoseconds(values: &[Int96]) -> bool {
    let fits = |&[low, high, day]: &Int96| {
        let (days, nanos) = (i64::from(day as i32) - EPOCH_DAY, i64::from(high) << 32 | i64::from(low));
        i64::try_from(i128::from(days) * i128::from(MICROS_PER_DAY * 1000) + i128::from(nanos)).is_ok()
    };
    autovectorize(
        #[inline(always)]
        || values.iter().all(fits),
    )
}
