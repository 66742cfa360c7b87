//! Sixty-four bits of a key that never contradict its order, so that only equal prefixes need the whole key.

use std::cmp::Ordering;

use arrow_schema::SortOptions;

use crate::bitmap::{Bitmap, selected_rows};
use crate::slice::hash::Keys;
use crate::spark::column::{Column, Shape};
use crate::spark::order::rank;
use crate::strings::{Rows, with_layout};

/// Picks the bits in which a range partitioning's bounds differ.
#[derive(Clone, Debug)]
pub(super) struct Prefix {
    options: SortOptions,
    /// The low bits that a decimal loses, so that every bound fits 64.
    shift: u32,
    /// The bytes that every string bound starts with.
    stem: Vec<u8>,
    /// Whether two values are equal if their prefixes are, the least and greatest prefix aside.
    lossless: bool,
}

impl Prefix {
    pub fn new(bounds: &Column<'_>, rows: usize, options: SortOptions) -> Self {
        let (mut shift, mut stem, mut lossless) = (0, None::<Vec<u8>>, true);
        for (shape, row) in (0..rows).filter_map(|row| bounds.resolve(row)) {
            let keys = if let Shape::Flat(flat) = shape { Some(flat.keys()) } else { None };
            match keys {
                Some(Keys::Strings(strings)) => {
                    let bytes = strings.get(row).unwrap_or_default();
                    let stem = stem.get_or_insert_with(|| bytes.to_vec());
                    stem.truncate(stem.iter().zip(bytes).take_while(|(a, b)| a == b).count());
                    lossless = false;
                }
                Some(Keys::WideDecimal(values)) => {
                    shift = shift.max(65u32.saturating_sub(values[row].unsigned_abs().leading_zeros()).min(64));
                }
                Some(_) => {}
                None => lossless = false,
            }
        }
        Self { options, shift, stem: stem.unwrap_or_default(), lossless: lossless && shift == 0 }
    }

    /// Whether all the keys that have this prefix are equal. Nulls share theirs with the extreme values.
    pub fn settles(&self, prefix: i64) -> bool {
        self.lossless && prefix != i64::MIN && prefix != i64::MAX
    }

    /// The prefixes of a column's first `rows` rows, which ascend in the key's direction and null order.
    pub fn of(&self, column: &Column<'_>, rows: usize) -> Vec<i64> {
        let null = if self.options.nulls_first { i64::MIN } else { i64::MAX };
        let flip = -i64::from(self.options.descending);
        let Shape::Flat(flat) = &column.shape else {
            let prefix = |(shape, row): (&Shape<'_>, usize)| match shape {
                Shape::Flat(flat) => self.ascending(flat.keys(), row) ^ flip,
                _ => 0,
            };
            return (0..rows).map(|row| column.resolve(row).map_or(null, prefix)).collect();
        };
        let mut prefixes: Vec<i64> = match flat.keys() {
            Keys::Int32(values) => values.iter().map(|&value| i64::from(value) ^ flip).collect(),
            Keys::Int64(values) => values.iter().map(|&value| value ^ flip).collect(),
            keys => (0..rows).map(|row| self.ascending(keys, row) ^ flip).collect(),
        };
        if let Some(valid) = column.nulls {
            selected_rows(Some(Bitmap::from(&!valid.inner())), rows).for_each(|row| prefixes[row] = null);
        }
        prefixes
    }

    #[inline(always)]
    fn ascending(&self, keys: Keys<'_>, row: usize) -> i64 {
        match keys {
            Keys::Strings(strings) => self.of_string(with_layout!(strings, rows => rows.tail(row))),
            keys => (rank(keys, row) >> self.shift).clamp(i64::MIN.into(), i64::MAX.into()) as i64,
        }
    }

    #[inline(always)]
    fn of_string(&self, (tail, len): (&[u8], usize)) -> i64 {
        let skip = self.stem.len();
        if skip > 0 {
            match tail[..len.min(skip)].cmp(&self.stem) {
                Ordering::Less => return i64::MIN,
                Ordering::Greater => return i64::MAX,
                Ordering::Equal => {}
            }
        }
        let (tail, len) = (&tail[skip..], len - skip);
        let short = || (0..8).fold(0, |word, at| word << 8 | u64::from(*tail.get(at).unwrap_or(&0)));
        let word = tail.first_chunk().map_or_else(short, |first| u64::from_be_bytes(*first));
        let past_end = u64::MAX.unbounded_shr(8 * len.min(8) as u32);
        (word & !past_end) as i64 ^ i64::MIN
    }
}
