//! Join tables, match flags and runtime filters, against nested loops.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;

use farro_kernels::Error;
use farro_kernels::arrow::array::*;
use farro_kernels::slice::Bitmap;
use farro_kernels::slice::join::*;
use farro_kernels::slice::table::ABSENT;
use farro_kernels::spark::join::{JoinTable, RuntimeFilter};
use farro_kernels::spark::values::integers;
use rand::Rng;

use crate::Random;
use crate::guard::Guarded;
use crate::spark_values::{Value, keys, random_type};
use crate::support::{at_every_level, nulls, properties};

properties! {
    a_join_table_lists_the_pairs_of_a_nested_loop = 250,
    chains_list_each_ids_rows = 100,
    flags_mark_the_rows_that_are_named = 60,
    unmatched_rows_take_their_places_among_the_pairs = 60,
    a_runtime_filter_passes_every_value_that_it_was_made_from = 150,
}

fn all_pairs(chains: &Chains, ids: &[u32], limit: usize) -> Vec<(usize, usize)> {
    let (mut cursor, mut all) = (Cursor::default(), Vec::new());
    while let Some([probe, build]) = chains.pairs(ids, &mut cursor, limit, |_| false).unwrap() {
        assert!(probe.len() == build.len() && probe.len() <= limit);
        all.extend(probe.into_iter().zip(build).map(|(probe, build)| (probe as usize, build as usize)));
    }
    all
}

fn a_join_table_lists_the_pairs_of_a_nested_loop(rows: usize, rng: &mut Random) {
    let (rows, count) = (rows.min(200), [0, 1, 1, 1, 2, 3][rng.random_range(0..6)]);
    let columns = Vec::from_iter((0..count).map(|_| keys(&random_type(rng.random_range(0..2), true, rng), rows, rng)));
    let (null_safe, built) = (Vec::from_iter((0..count).map(|_| rng.random())), rng.random_range(0..=rows));
    let (only, limit) = ([nulls(built, rng), nulls(rows, rng)], rng.random_range(1..3000));
    let takes = |side: usize, row: usize| only[side].as_ref().is_none_or(|only| only.is_valid(row));
    let matches = |&(probe, build): &(usize, usize)| {
        let mut keys = columns.iter().map(|key| &key.1).zip(&null_safe);
        takes(1, probe)
            && takes(0, build)
            && keys.all(|(key, &safe)| key[probe] == key[build] && (safe || key[probe] != Value::Null))
    };
    let expected =
        Vec::from_iter((0..rows).flat_map(|probe| (0..built).map(move |build| (probe, build))).filter(matches));
    let [build, probe] = [built, rows].map(|len| Vec::from_iter(columns.iter().map(|key| key.0.slice(0, len))));
    at_every_level(|level| {
        let (table, mut ids) =
            (JoinTable::new(&build, &null_safe, built, only[0].as_ref()).unwrap(), Guarded::output(rows));
        table.find(&probe, only[1].as_ref(), &mut ids).unwrap();
        assert!(
            all_pairs(table.chains(), &ids, limit) == expected,
            "{level}: {:?}",
            build.first().map(|key| key.data_type())
        );
    });
}

fn chains_list_each_ids_rows(rows: usize, rng: &mut Random) {
    let rows = rows.min(300);
    let (distinct, ids) = match rng.random_range(0..4) {
        0 => (rows, Vec::from_iter(0..rows as u32)),
        1 => (rows, Vec::from_iter((0..rows as u32).rev())),
        2 => (rows, Vec::from_iter((0..rows).map(|_| rng.random_range(0..rows as u32)))),
        _ => (5, Vec::from_iter((0..rows).map(|_| rng.random_range(0..5)))),
    };
    let id = |_| if rng.random_ratio(1, 4) { ABSENT } else { rng.random_range(0..=distinct as u32) };
    let (probes, reversed, limit) =
        (Guarded::new(&Vec::from_iter((0..rows).map(id))), rng.random(), rng.random_range(1..200));
    let mut expected = Vec::new();
    for (probe, &id) in probes.iter().enumerate() {
        let order = (0..rows).map(|row| if reversed { rows - 1 - row } else { row });
        expected.extend(order.filter(|&row| ids[row] == id).map(|row| (probe, row)));
    }
    at_every_level(|level| {
        let mut chains = Chains::new(&ids, distinct, None).unwrap();
        if reversed {
            chains.reverse();
        }
        assert!(all_pairs(&chains, &probes, limit) == expected, "{level}");
        let [flags, id_flags] = [rows, distinct].map(|len| Vec::from_iter((0..len).map(|_| AtomicU8::new(1))));
        chains.flag(&flags, &id_flags, &probes, 2).unwrap();
        let flagged = ids.iter().map(|id| if probes.contains(id) { 3 } else { 1 });
        assert!(flags.into_iter().map(AtomicU8::into_inner).eq(flagged), "{level}");
    });
}

/// So many rows that the table estimates its size, and its chains leave the cache.
#[test]
#[cfg_attr(miri, ignore)]
fn a_large_table_has_each_keys_rows_and_holds_no_strings_that_it_does_not_need() {
    const ROWS: usize = 150_000;
    let text = |key: usize| format!("a key that is too long for its view: {key:0>100}");
    for keys in [100, 140_000] {
        let build: ArrayRef = Arc::new(StringViewArray::from_iter_values((0..ROWS).map(|row| text(row % keys))));
        let table = JoinTable::new(std::slice::from_ref(&build), &[false], ROWS, None).unwrap();
        assert!((text(0).len() * keys..300 * keys + 20 * ROWS).contains(&table.bytes()));
        let (probes, mut ids) = ([0, 99, keys, keys - 1], [0; 4]);
        table.find(&[Arc::new(StringArray::from_iter_values(probes.map(text)))], None, &mut ids).unwrap();
        let rows = |(probe, key)| (0..ROWS).filter(move |row| row % keys == key).map(move |row| (probe, row));
        assert!(all_pairs(table.chains(), &ids, 1000).into_iter().eq(probes.into_iter().enumerate().flat_map(rows)));
    }
}

#[test]
fn a_skipped_row_has_no_more_pairs() {
    let (chains, mut cursor) = (Chains::new(&[0, 0, 0], 1, Some(&[4, 5, 6])).unwrap(), Cursor::default());
    assert_eq!(chains.pairs(&[0, 0], &mut cursor, 1, |_| false).unwrap(), Some([vec![0], vec![4]]));
    assert_eq!(chains.pairs(&[0, 0], &mut cursor, 2, |row| row == 0).unwrap(), Some([vec![1, 1], vec![4, 5]]));
    assert_eq!(cursor.row(), 1);
}

fn flags_mark_the_rows_that_are_named(rows: usize, rng: &mut Random) {
    let (flag, density) = (1 << rng.random_range(0..2), [0.0, 0.3][rng.random_range(0..2)]);
    let old = Vec::from_iter((0..rows).map(|_| if rng.random_bool(density) { rng.random_range(1..4u8) } else { 0 }));
    let mut named = Vec::from_iter((0..rng.random_range(0..=rows.min(20))).map(|_| rng.random_range(0..rows as u32)));
    named.sort_unstable();
    let expected =
        Vec::from_iter((0..).zip(&old).map(|(row, old)| if named.contains(&row) { old | flag } else { *old }));
    let found = named.iter().fold(0, |all, &row| all | old[row as usize]);
    let twice = BTreeSet::from_iter(&named).len() < named.len();
    at_every_level(|level| {
        let (mut by_row, mut by_id) = (Guarded::new(&old), Guarded::new(&old));
        assert_eq!(has_repeats(&old, &named).unwrap(), twice || found != 0, "{level}");
        flag_rows(&mut by_row, &named, flag).unwrap();
        let ids = Vec::from_iter((0..rows as u32).map(|row| if named.contains(&row) { row } else { ABSENT }));
        flag_found(&mut by_id, &ids, flag).unwrap();
        let shared = Vec::from_iter(old.iter().copied().map(AtomicU8::new));
        assert_eq!(flag_shared_rows(&shared, &named, flag).unwrap(), found | if twice { flag } else { 0 });
        assert!(by_row[..] == expected && by_id[..] == expected, "{level}");
        assert!(shared.into_iter().map(AtomicU8::into_inner).eq(expected.iter().copied()), "{level}");
        let mut out = Guarded::output(rows.div_ceil(64));
        test_flags(&by_row, flag, &mut out).unwrap();
        let bit = |row: usize| expected.get(row).is_some_and(|flags| flags & flag != 0);
        assert!((0..64 * out.len()).all(|row| (out[row / 64] >> (row % 64) & 1 != 0) == bit(row)), "{level}");
    });
}

fn unmatched_rows_take_their_places_among_the_pairs(rows: usize, rng: &mut Random) {
    let least = rng.random_range(0..2);
    let counts = Vec::from_iter((0..=rows).map(|_| rng.random_range(least..3u8)));
    let start = rng.random_range(0..=rows);
    let (mut pairs, mut expected) = ([Vec::new(), Vec::new()], Vec::new());
    for (row, &count) in (0..).zip(&counts).skip(start) {
        expected.extend((count == 0 && row < rows as u32).then_some((row, 0, false)));
        for build in (0..count).map(|_| rng.random()) {
            pairs[0].push(row);
            pairs[1].push(build);
            expected.push((row, build, true));
        }
    }
    at_every_level(|level| match with_unmatched(&counts, start..rows, [&pairs[0], &pairs[1]]).unwrap() {
        Some(([probe, build], bits)) => {
            let all = (0..probe.len()).map(|at| (probe[at], build[at], bits[at / 64] >> (at % 64) & 1 != 0));
            assert!(all.eq(expected.iter().copied()), "{level}");
            assert_eq!(Bitmap::from_words(&bits, 64 * bits.len()).unwrap().count_ones(), pairs[0].len());
        }
        None => assert_eq!(expected.len(), pairs[0].len()),
    });
}

fn a_runtime_filter_passes_every_value_that_it_was_made_from(rows: usize, rng: &mut Random) {
    let (array, values) = keys(&random_type(rng.random_range(0..2), true, rng), rows.min(600), rng);
    let (built, mut twin) = (rng.random_range(0..=values.len()), None);
    let held = BTreeSet::from_iter(values[..built].iter().filter(|value| **value != Value::Null));
    at_every_level(|level| {
        let filter =
            RuntimeFilter::new(&[array.slice(0, built / 2), array.slice(built / 2, built - built / 2)]).unwrap();
        let passed = filter.test(&array).unwrap();
        assert!((held.len()..=built).contains(&filter.keys()));
        for (row, value) in values.iter().enumerate() {
            assert!(if passed.value(row) { *value != Value::Null } else { !held.contains(value) }, "{level}");
        }
        for (&wide, _) in
            integers(&array).iter().flat_map(|all| all.iter()).zip(&values).filter(|row| held.contains(row.1))
        {
            assert!(filter.overlaps(wide, wide), "{level}");
        }
        assert_eq!(&passed, twin.get_or_insert_with(|| passed.clone()), "{level}");
    });
}

#[test]
fn joins_refuse_input_of_the_wrong_length_range_or_type() {
    assert!(matches!(Chains::new(&[0, 2], 2, None), Err(Error::IndexOutOfRange { row: 1, .. })));
    assert!(matches!(Chains::new(&[0], 1, Some(&[])), Err(Error::LengthMismatch { .. })));
    assert!(matches!(flag_rows(&mut [0], &[0, 1], 1), Err(Error::IndexOutOfRange { row: 1, .. })));
    assert!(matches!(with_unmatched(&[0], 0..2, [&[], &[]]), Err(Error::LengthMismatch { .. })));

    let ints: [ArrayRef; 1] = [Arc::new(Int32Array::from(vec![1]))];
    assert!(matches!(JoinTable::new(&ints, &[], 1, None), Err(Error::LengthMismatch { .. })));
    assert!(matches!(JoinTable::new(&ints, &[false], 2, None), Err(Error::LengthMismatch { .. })));
    for null_safe in [false, true] {
        let table = JoinTable::new(&ints, &[null_safe], 1, None).unwrap();
        let found = table.find(&[Arc::new(Float32Array::from(vec![1.0]))], None, &mut [0]);
        assert!(matches!(found, Err(Error::UnsupportedType { .. } | Error::TypeMismatch { .. })));
        let pairs = table.chains().pairs(&[0], &mut Cursor::default(), 0, |_| false);
        assert!(matches!(pairs, Err(Error::InvalidArgument { .. })));
    }
}

#[test]
#[cfg_attr(miri, ignore)]
fn keys_that_repeat_in_a_long_cycle_get_no_table_for_every_row() {
    const ROWS: usize = 1 << 20;
    let bytes = |keys: usize| {
        let build: ArrayRef = Arc::new(Float64Array::from_iter_values((0..ROWS).map(|row| (row % keys) as f64)));
        JoinTable::new(&[build], &[false], ROWS, None).unwrap().bytes()
    };
    assert!(bytes(20_000) < bytes(10_000) + 2 * ROWS);
}
