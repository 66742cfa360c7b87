//! A join's table. A build makes it from whole columns. A probe goes from each batch to its pairs of rows.

use std::hint::black_box;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::slice::join::Cursor;
use farro_kernels::spark::join::JoinTable;
use rand::SeedableRng;
use rand::rngs::SmallRng;
use rand::seq::SliceRandom;

use super::keys::{Draw, Key, count};
use super::peer::HASHBROWN;
use super::peer::join::{ArrayMap, HashMap, JoinMap};
use crate::kernels::ROWS;
use crate::race::{Race, Track};

const ARRAY_MAP: &str = "array map";

#[derive(Clone, Copy)]
struct Shape {
    key: Key,
    keys: usize,
    /// The build rows of a key, on average.
    copies: usize,
    /// One in this many probe rows has a match.
    rarity: usize,
    draw: Draw,
}

pub fn cases(track: &mut dyn Track) {
    use Key::*;
    let plain = |key, keys| Shape { key, keys, copies: 1, rarity: 1, draw: Draw::Uniform };
    for keys in [100, 50_000, 1_000_000] {
        let all = [Dense64, Dense32, Random64, Random32, TwoIntegers, ShortViews, LongViews, ShortStrings, LongStrings];
        all.into_iter().for_each(|key| race(track, plain(key, keys)));
    }
    [Dense64, Random64].into_iter().for_each(|key| race(track, plain(key, 10_000_000)));
    for keys in [5000, 1_000_000] {
        [Dense32, Random64].into_iter().for_each(|key| race(track, Shape { copies: 4, ..plain(key, keys) }));
        [Random64, MixedViews].into_iter().for_each(|key| race(track, Shape { rarity: 20, ..plain(key, keys) }));
    }
    race(track, Shape { draw: Draw::Nulls, ..plain(Random64, 50_000) });
    race(track, Shape { draw: Draw::Skewed, ..plain(Random64, 1_000_000) });
}

fn race(track: &mut dyn Track, Shape { key, keys, copies, rarity, draw }: Shape) {
    let (duplicates, few) =
        (if copies > 1 { ", duplicates" } else { "" }, if rarity > 1 { ", few matches" } else { "" });
    let name = |step: &str| format!("join {step}, {} keys, {key}{duplicates}{few}{}", count(keys), draw.suffix());
    // The other shapes differ from a plain one only in what probes them.
    let builds = rarity == 1 && draw != Draw::Skewed && track.wants(&name("build"));
    if !builds && !track.wants(&name("probe")) {
        return;
    }
    let mut numbers = match copies {
        1 => Vec::from_iter((0..keys as u32).map(|key| Some(key).filter(|key| draw != Draw::Nulls || key % 10 > 0))),
        _ => Draw::Uniform.numbers(keys, copies * keys),
    };
    numbers.shuffle(&mut SmallRng::seed_from_u64(1));
    let (build, build_rows, probe_rows) = (&key.columns(&numbers)[..], numbers.len(), keys.clamp(1 << 19, 1 << 22));
    let probe = &key.batches(&draw.numbers(rarity * keys + 1, probe_rows))[..];
    let is_dense = matches!(key, Key::Dense32 | Key::Dense64);

    let null_safe = vec![false; build.len()];
    let farro = |_| JoinTable::new(build, &null_safe, build_rows, None).unwrap();
    if builds {
        let race = Race::new(name("build"), build_rows, 1, farro, |table| farro_pairs(&table, probe));
        let race = race.peer(HASHBROWN, |_| HashMap::new(build), |map| peer_pairs(&map, probe));
        match is_dense {
            true => race.peer(ARRAY_MAP, |_| ArrayMap::new(&build[0]), |map| peer_pairs(&map, probe)).run(track),
            false => race.run(track),
        }
    }
    if track.wants(&name("probe")) {
        let (table, map, array) = (farro(0), HashMap::new(build), is_dense.then(|| ArrayMap::new(&build[0])));
        let run = |_| probe_farro(&table, probe, &mut |pairs| _ = black_box(pairs));
        let mut race = Race::new(name("probe"), probe_rows, 1, run, |()| farro_pairs(&table, probe));
        for (peer, map) in
            [(HASHBROWN, &map as &dyn JoinMap)].into_iter().chain(array.iter().map(|map| (ARRAY_MAP, map as _)))
        {
            race =
                race.peer(peer, |_| map.probe(probe, &mut |pairs| _ = black_box(pairs)), |()| peer_pairs(map, probe));
        }
        race.run(track);
    }
}

fn probe_farro(table: &JoinTable, batches: &[Vec<ArrayRef>], emit: &mut dyn FnMut(&[Vec<u32>; 2])) {
    let mut ids = Vec::new();
    for batch in batches {
        ids.resize(batch[0].len(), 0);
        table.find(batch, None, &mut ids).unwrap();
        let mut cursor = Cursor::default();
        while let Some(pairs) = table.chains().pairs(&ids, &mut cursor, ROWS, |_| false).unwrap() {
            emit(&pairs);
        }
    }
}

fn farro_pairs(table: &JoinTable, batches: &[Vec<ArrayRef>]) -> Vec<(u32, u32)> {
    let mut all = Vec::new();
    probe_farro(table, batches, &mut |[probe, build]| all.extend(probe.iter().copied().zip(build.iter().copied())));
    all
}

fn peer_pairs(map: &dyn JoinMap, batches: &[Vec<ArrayRef>]) -> Vec<(u32, u32)> {
    let mut all = Vec::new();
    map.probe(batches, &mut |pairs| all.extend(pairs.probe.iter().zip(&pairs.build).map(|(&i, &j)| (i, j as u32))));
    all
}
