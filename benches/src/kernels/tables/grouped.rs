//! Sums and extremes by group, against the loops of DataFusion's `PrimitiveGroupsAccumulator`.

use std::convert::identity;

use farro_kernels::arrow::buffer::{BooleanBufferBuilder, NullBuffer};
use farro_kernels::slice::Bitmap;
use farro_kernels::slice::aggregate::grouped::{self, Groups, Pick};
use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::keys::count;
use crate::kernels::ROWS;
use crate::race::{Race, Track};

const PEER: &str = "plain loop";

struct Batch {
    ids: Vec<u32>,
    /// The same, as DataFusion has them.
    wide_ids: Vec<usize>,
    nulls: Option<NullBuffer>,
    longs: Vec<i64>,
    decimals: Vec<i128>,
    doubles: Vec<f64>,
}

impl Batch {
    fn new(groups: usize, has_nulls: bool, rng: &mut SmallRng) -> Self {
        let ids = Vec::from_iter((0..ROWS).map(|_| rng.random_range(0..groups as u32)));
        let longs = Vec::from_iter((0..ROWS).map(|_| rng.random_range(-1_000_000_000..1_000_000_000)));
        Self {
            wide_ids: ids.iter().map(|&id| id as usize).collect(),
            nulls: has_nulls.then(|| (0..ROWS).map(|_| rng.random_ratio(9, 10)).collect()),
            decimals: longs.iter().map(|&value: &i64| value.into()).collect(),
            doubles: longs.iter().map(|&value| value as f64 / 7.0).collect(),
            ids,
            longs,
        }
    }

    fn groups(&self) -> Groups<'_> {
        Groups::new(&self.ids, self.nulls.as_ref().map(Bitmap::from)).unwrap()
    }
}

/// `NullState::accumulate`, which notes the groups that it has seen only if there are nulls.
fn accumulate<T: Copy>(
    batches: &[Batch],
    values: fn(&Batch) -> &[T],
    mut states: Vec<T>,
    step: impl Fn(&mut T, T),
) -> Vec<T> {
    let mut seen = BooleanBufferBuilder::new(0);
    for batch in batches {
        // SAFETY: each id is below the number of groups, which is the number of states.
        let mut update = |group: usize, value: T| step(unsafe { states.get_unchecked_mut(group) }, value);
        let Some(nulls) = &batch.nulls else {
            batch.wide_ids.iter().zip(values(batch)).for_each(|(&group, &value)| update(group, value));
            continue;
        };
        seen.resize(states.len());
        let blocks = batch.wide_ids.as_chunks::<64>().0.iter().zip(values(batch).as_chunks::<64>().0);
        for ((groups, values), word) in blocks.zip(nulls.inner().bit_chunks()) {
            for (bit, (&group, &value)) in groups.iter().zip(values).enumerate() {
                if word >> bit & 1 != 0 {
                    seen.set_bit(group, true);
                    // SAFETY: as above.
                    step(unsafe { states.get_unchecked_mut(group) }, value);
                }
            }
        }
    }
    std::hint::black_box(seen);
    states
}

pub fn cases(track: &mut dyn Track) {
    for (groups, has_nulls) in [(4, false), (1000, false), (1000, true), (1_000_000, false)] {
        let nulls = if has_nulls { ", nulls" } else { "" };
        let names = ["sum of i64", "exact sum of i64", "sum of decimals", "sum of f64", "min of i64", "max of f64"];
        let names = names.map(|what| format!("grouped {what}, {} groups{nulls}", count(groups)));
        if names.iter().any(|name| track.wants(name)) {
            races(track, names, groups, has_nulls);
        }
    }
}

fn races(
    track: &mut dyn Track,
    [wrapping, exact, decimal, float, min, max]: [String; 6],
    groups: usize,
    has_nulls: bool,
) {
    let mut rng = SmallRng::seed_from_u64(1);
    let batches = &Vec::from_iter((0..8.max(4 * groups / ROWS)).map(|_| Batch::new(groups, has_nulls, &mut rng)))[..];
    let rows = batches.len() * ROWS;
    fn each<S>(batches: &[Batch], mut states: S, add: impl Fn(&Batch, &mut S) -> farro_kernels::Result<()>) -> S {
        batches.iter().for_each(|batch| add(batch, &mut states).unwrap());
        states
    }

    let longs = |_| accumulate(batches, |batch| &batch.longs, vec![0; groups], |sum, x| *sum = sum.wrapping_add(x));
    let farro =
        |_| each(batches, vec![0; groups], |batch, sums| grouped::wrapping_sum(&batch.longs, batch.groups(), sums));
    Race::new(wrapping, rows, 1, farro, identity).peer(PEER, longs, identity).run(track);

    let farro =
        |_| each(batches, vec![0; groups], |batch, sums| grouped::sum(&batch.longs, batch.groups(), sums, |_, _| ()));
    let widened = |sums: Vec<i64>| sums.into_iter().map(i128::from).collect();
    Race::new(exact, rows, 1, farro, identity).peer(PEER, longs, widened).run(track);

    let farro = |_| {
        each(batches, vec![0; groups], |batch, sums| grouped::sum(&batch.decimals, batch.groups(), sums, |_, _| ()))
    };
    let peer = |_| accumulate(batches, |batch| &batch.decimals, vec![0; groups], |sum, x| *sum = sum.wrapping_add(x));
    Race::new(decimal, rows, 1, farro, identity).peer(PEER, peer, identity).run(track);

    let farro =
        |_| each(batches, vec![0.0; groups], |batch, sums| grouped::float_sum(&batch.doubles, batch.groups(), sums));
    let peer = |_| accumulate(batches, |batch| &batch.doubles, vec![0.0; groups], |sum, x| *sum += x);
    Race::new(float, rows, 1, farro, identity).peer(PEER, peer, identity).run(track);

    let farro = |_| {
        each(batches, (vec![i64::MAX; groups], vec![false; groups]), |batch, (kept, seen)| {
            grouped::pick(Pick::Least, &batch.longs, batch.groups(), kept, seen)
        })
    };
    let peer = |_| accumulate(batches, |batch| &batch.longs, vec![i64::MAX; groups], |least, x| *least = x.min(*least));
    Race::new(min, rows, 1, farro, |picked| picked.0).peer(PEER, peer, identity).run(track);

    let farro = |_| {
        each(batches, (vec![f64::MIN; groups], vec![false; groups]), |batch, (kept, seen)| {
            grouped::pick(Pick::Greatest, &batch.doubles, batch.groups(), kept, seen)
        })
    };
    let keep = |greatest: &mut f64, x: f64| {
        if x.partial_cmp(greatest).is_none_or(|order| order.is_gt()) {
            *greatest = x;
        }
    };
    let peer = |_| accumulate(batches, |batch| &batch.doubles, vec![f64::MIN; groups], keep);
    Race::new(max, rows, 1, farro, |picked| picked.0).peer(PEER, peer, identity).run(track);
}
