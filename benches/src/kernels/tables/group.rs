//! A group-by's table: from an empty one, each batch's rows to the ids of their groups.

use std::hint::black_box;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::spark::group::GroupTable;

use super::keys::{Draw, Key, count};
use super::peer::HASHBROWN;
use super::peer::group::{GroupValues, group_values};
use crate::race::{Race, Track};

/// What an aggregation with 256 MiB gives its table.
const SPARE_BYTES: usize = 32 << 20;

pub fn cases(track: &mut dyn Track) {
    use Key::*;
    for keys in [100, 50_000, 1_000_000] {
        Key::ALL.into_iter().for_each(|key| race(track, key, keys, Draw::Uniform));
    }
    [Dense64, Random64, Random32, TwoIntegers, MixedViews]
        .into_iter()
        .for_each(|key| race(track, key, 10_000_000, Draw::Uniform));
    [Dense32, Random64, TwoIntegers, ShortViews].into_iter().for_each(|key| race(track, key, 5000, Draw::Nulls));
    [Random64, MixedViews].into_iter().for_each(|key| race(track, key, 1_000_000, Draw::Skewed));
    [Dense64, Random64].into_iter().for_each(|key| race(track, key, 1_000_000, Draw::Sorted));
}

fn race(track: &mut dyn Track, key: Key, keys: usize, draw: Draw) {
    let name = format!("group-by, {} keys, {key}{}", count(keys), draw.suffix());
    if !track.wants(&name) {
        return;
    }
    let rows = (4 * keys).clamp(1 << 19, 20_000_000);
    let batches = &key.batches(&draw.numbers(keys, rows))[..];
    let types = &Vec::from_iter(batches[0].iter().map(|column| column.data_type().clone()))[..];
    let farro = |_| {
        let mut table = GroupTable::new(types.to_vec(), SPARE_BYTES).unwrap();
        feed_farro(&mut table, batches, |ids| _ = black_box(ids));
        table
    };
    let peer = |_| {
        let mut table = group_values(types);
        feed_peer(&mut *table, batches, |ids| _ = black_box(ids));
        table
    };
    let farro_answer = |mut table: GroupTable| {
        let (groups, mut all) = (table.len(), Vec::new());
        feed_farro(&mut table, batches, |ids| all.extend(ids.iter().map(|&id| id as usize)));
        assert_eq!(table.len(), groups);
        renumbered(&all, keys)
    };
    let peer_answer = |mut table: Box<dyn GroupValues>| {
        let mut all = Vec::new();
        feed_peer(&mut *table, batches, |ids| all.extend_from_slice(ids));
        renumbered(&all, keys)
    };
    Race::new(name, rows, 1, farro, farro_answer).peer(HASHBROWN, peer, peer_answer).run(track);
}

fn feed_farro(table: &mut GroupTable, batches: &[Vec<ArrayRef>], mut take: impl FnMut(&[u32])) {
    let mut ids = Vec::new();
    for batch in batches {
        ids.resize(batch[0].len(), 0);
        table.insert(batch, &mut ids).unwrap();
        take(&ids);
    }
}

fn feed_peer(table: &mut dyn GroupValues, batches: &[Vec<ArrayRef>], mut take: impl FnMut(&[usize])) {
    let mut ids = Vec::new();
    for batch in batches {
        table.intern(batch, &mut ids);
        take(&ids);
    }
}

/// Each row's group, named by its first row.
fn renumbered(ids: &[usize], keys: usize) -> Vec<u32> {
    let mut first_rows = vec![None; keys + 1];
    (0..).zip(ids).map(|(row, &id)| *first_rows[id].get_or_insert(row)).collect()
}
