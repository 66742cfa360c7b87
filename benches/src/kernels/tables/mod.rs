//! The group `tables`: group-by and join tables, and the hash, grouped aggregates and Bloom filter that go with them.

mod bloom;
mod group;
mod grouped;
mod hash;
mod join;
mod keys;
mod peer;

use crate::race::Track;

pub fn cases(track: &mut dyn Track) {
    group::cases(track);
    join::cases(track);
    hash::cases(track);
    grouped::cases(track);
    bloom::cases(track);
}
