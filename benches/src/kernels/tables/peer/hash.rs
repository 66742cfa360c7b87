//! `create_hashes`.

use std::hash::{BuildHasher, Hash};

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Int32Type, Int64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray, StringArray, StringViewArray};
use farro_kernels::arrow::schema::DataType;
use foldhash::SharedSeed;
use foldhash::fast::{FixedState, SeedableRandomState};

pub const STATE: FixedState = FixedState::with_seed(15_395_726_432_021_054_657);

pub fn create_hashes(columns: &[ArrayRef], hashes: &mut Vec<u64>) {
    hashes.clear();
    hashes.resize(columns[0].len(), 0);
    column::<false>(&columns[0], hashes);
    columns[1..].iter().for_each(|later| column::<true>(later, hashes));
}

fn column<const REHASH: bool>(column: &ArrayRef, hashes: &mut [u64]) {
    match column.data_type() {
        DataType::Int32 => primitives::<Int32Type, REHASH>(column.as_primitive(), hashes),
        DataType::Int64 => primitives::<Int64Type, REHASH>(column.as_primitive(), hashes),
        DataType::Utf8View => views::<REHASH>(column.as_string_view(), hashes),
        _ => strings::<REHASH>(column.as_string(), hashes),
    }
}

#[inline(always)]
fn one<const REHASH: bool>(value: impl Hash, earlier: u64) -> u64 {
    match REHASH {
        true => SeedableRandomState::with_seed(earlier, SharedSeed::global_fixed()).hash_one(value),
        false => STATE.hash_one(value),
    }
}

fn primitives<T: ArrowPrimitiveType<Native: Hash>, const REHASH: bool>(column: &PrimitiveArray<T>, hashes: &mut [u64]) {
    if let Some(nulls) = column.nulls().filter(|nulls| nulls.null_count() > 0) {
        return nulls.valid_indices().for_each(|row| hashes[row] = one::<REHASH>(column.values()[row], hashes[row]));
    }
    let ((values, last_values), (hashes, last_hashes)) =
        (column.values().as_chunks::<16>(), hashes.as_chunks_mut::<16>());
    for (hashes, values) in hashes.iter_mut().zip(values) {
        *hashes = std::array::from_fn(|lane| one::<REHASH>(values[lane], hashes[lane]));
    }
    last_hashes.iter_mut().zip(last_values).for_each(|(hash, value)| *hash = one::<REHASH>(value, *hash));
}

fn views<const REHASH: bool>(column: &StringViewArray, hashes: &mut [u64]) {
    let (has_nulls, rows) = (column.null_count() > 0, hashes.iter_mut().zip(column.views()));
    if !has_nulls && column.data_buffers().is_empty() {
        return rows.for_each(|(hash, view)| *hash = one::<REHASH>(view, *hash));
    }
    for (row, (hash, &view)) in rows.enumerate() {
        if has_nulls && column.is_null(row) {
            continue;
        }
        *hash = match view as u32 {
            ..=12 => one::<REHASH>(view, *hash),
            // SAFETY: the array has a view for this row.
            _ => one::<REHASH>(unsafe { column.value_unchecked(row) }.as_bytes(), *hash),
        };
    }
}

fn strings<const REHASH: bool>(column: &StringArray, hashes: &mut [u64]) {
    assert_eq!(hashes.len(), column.len());
    let mut hash_row = |row: usize| {
        // SAFETY: both loops give rows of the array.
        let own = STATE.hash_one(unsafe { column.value_unchecked(row) });
        hashes[row] = if REHASH { own.wrapping_add(17 * 37).wrapping_mul(37).wrapping_add(hashes[row]) } else { own };
    };
    match column.nulls().filter(|nulls| nulls.null_count() > 0) {
        Some(nulls) => nulls.valid_indices().for_each(hash_row),
        None => (0..column.len()).for_each(&mut hash_row),
    }
}
