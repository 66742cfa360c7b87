//! The tables' hash, from a batch of keys to their hashes.

use std::cell::RefCell;
use std::collections::HashMap;

use farro_kernels::slice::table::KeyHasher;
use farro_kernels::spark::group::{FloatKeys, hash_keys};

use super::keys::{Draw, Key};
use super::peer::hash::create_hashes;
use crate::kernels::ROWS;
use crate::race::{Race, Track};

const BATCHES: usize = 8;

pub fn cases(track: &mut dyn Track) {
    let hashed = Key::ALL.into_iter().filter(|key| !matches!(key, Key::Dense32 | Key::Dense64));
    hashed.for_each(|key| race(track, key, Draw::Uniform));
    [Key::Random64, Key::MixedViews].into_iter().for_each(|key| race(track, key, Draw::Nulls));
}

fn race(track: &mut dyn Track, key: Key, draw: Draw) {
    let name = format!("hash of {key}{}", draw.suffix());
    if !track.wants(&name) {
        return;
    }
    let (batches, hasher) = (key.batches(&draw.numbers(100_000, BATCHES * ROWS)), KeyHasher::new(42));
    let (ours, theirs) = (RefCell::new(vec![0; ROWS]), RefCell::new(Vec::new()));
    let farro = |input: usize| hash_keys(&hasher, &batches[input], FloatKeys::Spark, &mut ours.borrow_mut()).unwrap();
    let peer = |input: usize| create_hashes(&batches[input], &mut theirs.borrow_mut());
    Race::new(name, ROWS, BATCHES, farro, |()| classes(&ours.borrow()))
        .peer("foldhash", peer, |()| classes(&theirs.borrow()))
        .run(track);
}

/// For each row, the first that has its hash. Two hashes agree in that unless one has a collision.
fn classes(hashes: &[u64]) -> Vec<usize> {
    let mut first_rows = HashMap::new();
    hashes.iter().enumerate().map(|(row, hash)| *first_rows.entry(hash).or_insert(row)).collect()
}
