//! Sorts numbers themselves: maps them to words in the same order, as narrow as their range allows, and back.

use bytemuck::{Pod, cast_slice_mut};

use super::key::{SortKey, Sortable};
use super::pack::Field;
use super::rows::sorted_rows;
use super::words::{self, Word};
use crate::simd::autovectorize;
use crate::{Level, Result};

/// Fewer numbers are not worth a narrower copy.
const NARROWED: usize = 256;

pub(super) fn sort<T: Sortable>(values: &mut [T], descending: bool) -> Result<()> {
    if size_of::<T>() == 16 {
        return sort_wide(cast_slice_mut(values), descending);
    } else if Level::current()? == Level::Scalar {
        values.sort_unstable_by_key(|value| value.digit() ^ -i64::from(descending));
        return Ok(());
    }
    // An unsigned number orders as a signed one whose top bit is flipped.
    let flip = -i64::from(descending) ^ if T::SIGNED { 0 } else { -1 << (8 * size_of::<T>().min(8) - 1) };
    match size_of::<T>() {
        1 | 2 if values.is_sorted_by_key(|value| value.digit() ^ -i64::from(descending)) => Ok(()),
        1 => {
            count_bytes(cast_slice_mut(values), flip as u8 ^ 0x80);
            Ok(())
        }
        2 => through(
            cast_slice_mut::<T, i16>(values),
            |value| (value ^ flip as i16).into(),
            |word: i32| word as i16 ^ flip as i16,
        ),
        4 => in_place(cast_slice_mut(values), T::FLOAT, flip as i32, words::sort),
        _ => in_place(cast_slice_mut(values), T::FLOAT, flip, sort_longs),
    }
}

fn count_bytes(values: &mut [u8], flip: u8) {
    let mut counts = [0; 256];
    values.iter().for_each(|&value| counts[usize::from(value ^ flip)] += 1);
    let mut start = 0;
    for (rank, count) in counts.into_iter().enumerate() {
        values[start..start + count].fill(rank as u8 ^ flip);
        start += count;
    }
}

fn in_place<W: Word>(bits: &mut [W], is_float: bool, flip: W, sort: fn(&mut [W]) -> Result<()>) -> Result<()> {
    if !is_float && flip == W::zeroed() {
        return sort(bits);
    }
    let magnitude = if is_float { W::MAX } else { W::zeroed() };
    let map = |bits: &mut [W], before: W, after: W| {
        autovectorize(
            #[inline(always)]
            move || {
                for bits in bits {
                    let word = *bits ^ before;
                    *bits = word ^ if word < W::zeroed() { magnitude } else { W::zeroed() } ^ after;
                }
            },
        );
    };
    map(bits, W::zeroed(), flip);
    sort(bits)?;
    map(bits, flip, W::zeroed());
    Ok(())
}

fn sort_longs(longs: &mut [i64]) -> Result<()> {
    let is_near = |other: &i64| other.abs_diff(longs[0]) >> 32 == 0;
    if longs.len() >= NARROWED && longs.iter().step_by(longs.len() / 4).all(is_near) && !words::is_sorted(longs)? {
        let field = Field::of_numbers(longs);
        if field.bits <= 32 {
            let widen = move |word: i32| (i64::from((word ^ i32::MIN) as u32) << field.shift).wrapping_add(field.base);
            return through(longs, move |long| field.get(long) as i32 ^ i32::MIN, widen);
        }
    }
    words::sort(longs)
}

fn sort_wide(values: &mut [i128], descending: bool) -> Result<()> {
    let flip = -i64::from(descending);
    if values.is_sorted_by_key(|&value| value ^ i128::from(flip)) {
        return Ok(());
    } else if values.iter().all(|&value| i64::try_from(value).is_ok()) {
        let mut longs = Vec::from_iter(values.iter().map(|&value| value as i64 ^ flip));
        sort_longs(&mut longs)?;
        values.iter_mut().zip(longs).for_each(|(value, long)| *value = (long ^ flip).into());
        return Ok(());
    }
    let unsorted = values.to_vec();
    let key = SortKey::numbers(&unsorted).with_options(arrow_schema::SortOptions { descending, nulls_first: false });
    let order = sorted_rows(&[key], usize::MAX, false)?;
    values.iter_mut().zip(order).for_each(|(value, row)| *value = unsorted[row as usize]);
    Ok(())
}

/// Sorts a copy of the values as 32-bit words.
#[inline(always)]
fn through<T: Pod>(values: &mut [T], to_word: impl Fn(T) -> i32, from_word: impl Fn(i32) -> T) -> Result<()> {
    let mut copy = vec![0; values.len()];
    autovectorize(
        #[inline(always)]
        || copy.iter_mut().zip(&*values).for_each(|(word, &value)| *word = to_word(value)),
    );
    words::sort(&mut copy)?;
    autovectorize(
        #[inline(always)]
        || values.iter_mut().zip(&copy).for_each(|(value, &word)| *value = from_word(word)),
    );
    Ok(())
}
