//! Keys that have far fewer combinations of values than there are rows: only one row of each is looked up.

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef};

use super::interner::is_bytes;
use crate::Result;
use crate::bitmap::Bitmap;
use crate::simd::autovectorize;
use crate::slice::table::{ABSENT, range};
use crate::spark::values::{integers, value_type};

const SAMPLE_ROWS: usize = 16;

/// If the keys are dictionaries or close integers with few combinations of codes, writes each row's combination and
/// returns how many are possible. A null counts as one more code.
pub(super) fn combine(keys: &[ArrayRef], out: &mut [u32]) -> Result<Option<usize>> {
    // The tables find a lone integer or string just as fast.
    if let [key] = keys
        && (key.as_any_dictionary_opt().is_none() || is_bytes(value_type(key.data_type())))
    {
        return Ok(None);
    }
    // Most keys that have too many combinations show that in their first rows.
    let (most, sample) = (out.len() / 4, SAMPLE_ROWS.min(out.len()));
    if number(&Vec::from_iter(keys.iter().map(|key| key.slice(0, sample))), most, &mut out[..sample])?.is_none() {
        return Ok(None);
    }
    number(keys, most, out)
}

fn number(keys: &[ArrayRef], most: usize, out: &mut [u32]) -> Result<Option<usize>> {
    let mut combinations = 1;
    out.fill(0);
    for key in keys.iter().filter(|key| key.null_count() < key.len()) {
        let (most, valid) = (most / combinations, key.nulls().map(Bitmap::from));
        combinations *= if let Some(dictionary) = key.as_dictionary_opt::<Int32Type>() {
            let Some(codes) = Some(dictionary.values().len()).filter(|&codes| codes < most) else { return Ok(None) };
            append(out, dictionary.keys().values(), valid, codes as u32, |code| code as u32)
        } else {
            let Some(values) = integers(key) else { return Ok(None) };
            let is_narrow = |&(low, high): &(i64, i64)| high.abs_diff(low) < most.saturating_sub(1) as u64;
            let Some((low, high)) = range(&values, valid)?.filter(is_narrow) else { return Ok(None) };
            append(out, &values, valid, high.abs_diff(low) as u32 + 1, move |value| value.wrapping_sub(low) as u32)
        };
    }
    Ok(Some(combinations))
}

/// Makes each row's code, of which there are `codes` and one for null, the last digit of its combination. Returns how
/// many digits there are.
fn append<T: Copy>(out: &mut [u32], values: &[T], valid: Option<Bitmap>, codes: u32, code: impl Fn(T) -> u32) -> usize {
    autovectorize(
        #[inline(always)]
        move || {
            let rows = out.iter_mut().zip(values);
            match valid {
                None => rows.for_each(|(out, &value)| *out = *out * (codes + 1) + code(value)),
                Some(valid) => {
                    for (row, (out, &value)) in rows.enumerate() {
                        *out = *out * (codes + 1) + if valid.get(row) { code(value) } else { codes };
                    }
                }
            }
        },
    );
    codes as usize + 1
}

/// Replaces each row's combination by its group. `look_up` gets one row of each that occurs, and gives their groups.
pub(super) fn replace(
    ids: &mut [u32],
    combinations: usize,
    look_up: impl FnOnce(Vec<u32>) -> Result<Vec<u32>>,
) -> Result<()> {
    autovectorize(
        #[inline(always)]
        move || {
            let mut group_of = vec![ABSENT; combinations];
            for (row, &combination) in ids.iter().enumerate() {
                group_of[combination as usize] = row as u32;
            }
            let groups = look_up(group_of.iter().copied().filter(|&row| row != ABSENT).collect())?;
            group_of.iter_mut().filter(|row| **row != ABSENT).zip(groups).for_each(|(slot, group)| *slot = group);
            let group_of = &group_of[..];
            for id in ids {
                *id = group_of[*id as usize];
            }
            Ok(())
        },
    )
}
