//! Tables of strings.

use std::collections::HashMap;
use std::sync::Arc;

use farro_kernels::Level;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType::{self, *};
use farro_kernels::slice::table::{ABSENT, StringTable};
use farro_kernels::slice::{Bitmap, Strings};
use farro_kernels::spark::group::{GroupTable, Interner};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::guard::Guarded;
use crate::spark_values::{Value, column, keys};
use crate::support::{at_every_level, nulls};

pub const LAYOUTS: [DataType; 3] = [Binary, LargeBinary, BinaryView];

pub fn a_string_table_numbers_keys_in_the_order_it_first_sees_them(rows: usize, rng: &mut Random) {
    let mut batches = Vec::from_iter((0..3).map(|_| column(LAYOUTS.choose(rng).unwrap(), rows, rng)));
    batches.push((cast(&batches[0].0, LAYOUTS.choose(rng).unwrap()).unwrap(), batches[0].1.clone()));
    let other_level = *Level::available().choose(rng).unwrap();
    at_every_level(|level| {
        let (mut table, mut known) = (StringTable::new(), std::collections::BTreeMap::new());
        for (array, values) in &batches {
            let (strings, valid) = (Strings::of(array).unwrap(), array.nulls().map(Bitmap::from));
            let mut ids = Guarded::output(rows);
            other_level.run(|| table.find(strings, valid, &mut ids)).unwrap().unwrap();
            assert!(values.iter().zip(&*ids).all(|(key, id)| known.get(key).unwrap_or(&ABSENT) == id), "{level}");
            table.insert(strings, valid, &mut ids).unwrap();
            for (key, &id) in values.iter().zip(&*ids) {
                let next = known.len() as u32;
                assert_eq!(id, *known.entry(key).or_insert(next), "{level}");
                assert_eq!(&table.get(id).map_or(Value::Null, |bytes| Value::Bytes(bytes.to_vec())), key, "{level}");
            }
        }
        assert_eq!((table.len(), table.null_id()), (known.len(), known.get(&Value::Null).copied()));
        let held = (0..known.len() as u32).map(|id| table.get(id).map_or(0, <[u8]>::len).max(16));
        assert!(table.bytes() >= held.sum());
    });
}

pub fn an_interner_gives_equal_values_one_id(rows: usize, rng: &mut Random) {
    let (mut known, mut values) = keys(LAYOUTS.choose(rng).unwrap(), 2 * rows, rng);
    if let Some(dictionary) = known.as_dictionary_opt::<types::Int32Type>()
        && let Some(nulls) = nulls(2 * rows, rng)
    {
        (!nulls.inner()).set_indices().for_each(|row| values[row] = Value::Null);
        let code = |(code, is_valid): (&i32, bool)| if is_valid { *code } else { rng.random() };
        let codes = Int32Array::new(dictionary.keys().values().iter().zip(&nulls).map(code).collect(), Some(nulls));
        known = Arc::new(DictionaryArray::new(codes, dictionary.values().clone()));
    }
    at_every_level(|level| {
        let (mut interner, mut ids, mut found) = (Interner::new().unwrap(), vec![0; rows], vec![0; 2 * rows]);
        // The parts of a dictionary share its values.
        for part in [0..rows / 2, rows / 2..rows] {
            interner.insert(&known.slice(part.start, part.len()), &mut ids[part]).unwrap();
        }
        interner.find(&known, &mut found).unwrap();
        let kept = interner.into_values().unwrap();
        kept.to_data().validate_full().unwrap();
        let mut order = Vec::new();
        for (row, value) in values.iter().enumerate() {
            if row < rows && !order.contains(&value) {
                order.push(value);
            }
            assert_eq!(
                found[row],
                order.iter().position(|&own| own == value).map_or(ABSENT, |id| id as u32),
                "{level}"
            );
        }
        let kept =
            Vec::from_iter(kept.iter().map(|bytes| bytes.map_or(Value::Null, |bytes| Value::Bytes(bytes.into()))));
        assert!(ids == found[..rows] && kept.iter().eq(order), "{level}");
    });
}

/// Strings of each length up to `longest`, and each of those with one byte changed.
pub fn near_misses(longest: usize, rng: &mut Random) -> BinaryArray {
    let stem = Vec::from_iter((0..longest).map(|_| [0, rng.random()][rng.random_range(0..2)]));
    let changed = |len: usize, at: usize| Vec::from_iter((0..len).map(|own| stem[own] ^ u8::from(own == at)));
    BinaryArray::from_iter_values(Vec::from_iter(
        (0..=longest).flat_map(|len| (0..=len).map(move |at| changed(len, at))),
    ))
}

/// About ten pairs of these values share a tag. Their lengths are those of views, of two windows, and of more.
#[test]
#[cfg_attr(miri, ignore)]
fn values_that_share_a_tag_keep_their_own_ids() {
    for width in [8, 40, 70] {
        let padding = vec![0; width - 4];
        let text = |n: u32| {
            if n.is_multiple_of(2) {
                [&n.to_le_bytes(), &padding[..]].concat()
            } else {
                [&padding[..], &n.to_le_bytes()].concat()
            }
        };
        let values: ArrayRef = Arc::new(BinaryViewArray::from_iter_values((0..400_000).map(text)));
        let (mut interner, mut ids, mut found) = (Interner::new().unwrap(), vec![0; 300_000], vec![0; 400_000]);
        interner.insert(&values.slice(0, 300_000), &mut ids).unwrap();
        interner.find(&values, &mut found).unwrap();
        assert!(found[..300_000] == ids && found[300_000..].iter().all(|&id| id == ABSENT));
        assert!(ids.into_iter().eq(0..300_000));
        assert_eq!(interner.into_values().unwrap().value(299_999), text(299_999));
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_string_may_be_longer_than_a_block() {
    let values = StringArray::from_iter_values([20, 3 << 20, 20, 3 << 20, 5000].map(|len| "a".repeat(len)));
    at_every_level(|level| {
        let (mut table, mut ids) = (GroupTable::new([Utf8], 0).unwrap(), [0; 5]);
        table.insert(&[Arc::new(values.clone())], &mut ids).unwrap();
        assert!(ids == [0, 1, 0, 1, 2] && table.bytes() > 3 << 20, "{level}");
        let keys = table.into_keys().unwrap().get(0..3).unwrap();
        let by_id: HashMap<_, _> = (0..).zip(keys[0].as_string::<i32>()).collect();
        assert!(ids.iter().map(|id| by_id[id]).eq(&values), "{level}");
    });
}

#[test]
fn bytes_that_are_not_text_do_not_come_out_as_text() {
    let mut table = GroupTable::new([Utf8View], 0).unwrap();
    table.insert(&[Arc::new(BinaryViewArray::from_iter_values([[0xFF]]))], &mut [0]).unwrap();
    assert!(table.into_keys().is_err());
}
