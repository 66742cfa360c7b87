//! The window kernels, run on pages of random lengths, against their definitions on the whole input.

use std::num::NonZeroUsize;
use std::ops::Range;

use farro_kernels::Error;
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::SortOptions;
use farro_kernels::slice::window::{self, Offsets, RangeFrames, Slider, UNKNOWN_END};
use rand::Rng;
use rand::seq::IndexedRandom;

use crate::Random;
use crate::support::{at_every_level, properties};

properties! {
    groups_and_ranks_are_their_definitions = 60,
    frames_hold_the_rows_within_their_offsets = 100,
    a_slider_combines_each_frame_in_its_order = 60,
    floats_are_folded_in_the_order_of_their_rows = 60,
}

/// Sorted rows, each with a partition and a key.
struct Sorted {
    rows: Vec<(u32, Option<i64>)>,
    order: SortOptions,
    pages: Vec<Range<usize>>,
}

impl Sorted {
    fn new(rows: usize, rng: &mut Random) -> Self {
        let (partitions, page) = (*[1, 3, 40].choose(rng).unwrap(), rng.random_range(1..200));
        let mut row = |_| (rng.random_range(0..partitions), rng.random_bool(0.9).then(|| rng.random_range(-99..99)));
        let pages = (0..rows).step_by(page).map(|first| first..rows.min(first + page)).collect();
        let (mut rows, order) = (Vec::from_iter((0..rows).map(&mut row)), SortOptions::new(rng.random(), rng.random()));
        rows.sort_by_key(|row| (row.0, position(row.1, order)));
        Self { rows, order, pages }
    }

    /// For each row, the run of rows that have the same `key`.
    fn runs<K: PartialEq>(&self, key: impl Fn(&(u32, Option<i64>)) -> K) -> Vec<Range<usize>> {
        let mut runs = Vec::new();
        for run in self.rows.chunk_by(|a, b| key(a) == key(b)) {
            runs.extend(vec![runs.len()..runs.len() + run.len(); run.len()]);
        }
        runs
    }

    fn partitions(&self) -> Vec<Range<usize>> {
        self.runs(|row| row.0)
    }

    /// What `kernel` writes, page by page.
    fn paged<T: Clone + Default>(&self, mut kernel: impl FnMut(Range<usize>, &mut [T]) -> Result<(), Error>) -> Vec<T> {
        let mut out = vec![T::default(); self.rows.len()];
        self.pages.iter().for_each(|page| kernel(page.clone(), &mut out[page.clone()]).unwrap());
        out
    }

    fn each<T>(&self, value: impl FnMut(usize) -> T) -> Vec<T> {
        (0..self.rows.len()).map(value).collect()
    }

    fn row_frames(&self, offsets: Offsets) -> Vec<Range<usize>> {
        let partitions = self.partitions();
        self.paged(|page, out| window::row_frames(page.start, &partitions[page], offsets, out))
    }
}

fn position(key: Option<i64>, order: SortOptions) -> i128 {
    let null = if order.nulls_first { i128::MIN } else { i128::MAX };
    key.map_or(null, |key| i128::from(if order.descending { -key } else { key }))
}

fn any_offsets(rng: &mut Random) -> Offsets {
    let offsets = [None, None, Some(-i64::MAX), Some(-70), Some(-2), Some(0), Some(1), Some(50), Some(i64::MAX)];
    [(); 2].map(|()| *offsets.choose(rng).unwrap())
}

fn groups_and_ranks_are_their_definitions(rows: usize, rng: &mut Random) {
    let (sorted, buckets) = (Sorted::new(rows, rng), NonZeroUsize::new(rng.random_range(1..20)).unwrap());
    let (partitions, peers) = (sorted.partitions(), sorted.runs(|row| *row));
    let (before, size) = (|row: usize| peers[row].start - partitions[row].start, |row: usize| partitions[row].len());
    let dense = sorted.each(|row| sorted.rows[partitions[row].start..=row].chunk_by(|a, b| a == b).count() as i64);
    let dealt = partitions.chunk_by(|a, b| a == b).flat_map(|partition| {
        let mut dealt = Vec::from_iter((0..partition.len()).map(|row| (row % buckets + 1) as i64));
        dealt.sort();
        dealt
    });
    let dealt = Vec::from_iter(dealt);
    at_every_level(|level| {
        let mut marks = vec![0; rows];
        for (kind, groups) in [(2, &partitions), (1, &peers)] {
            let starts = BooleanBuffer::collect_bool(rows, |row| groups[row].start == row);
            window::mark((&starts).into(), kind, &mut marks).unwrap();
            let found = sorted.paged(|page, out| {
                let end = window::next_start(&marks[page.end..], kind).map_or(rows, |at| page.end + at);
                let outer = groups[page.start.saturating_sub(1)].start..end;
                window::groups(&marks[page.clone()], kind, page.start, outer, out)
            });
            assert_eq!(&found, groups, "{level}");
        }
        let of = |page: &Range<usize>| (&partitions[page.clone()], &peers[page.clone()]);
        let numbers = sorted.paged(|page, out| window::row_number(page.start, of(&page).0, out));
        assert_eq!(numbers, sorted.each(|row| (row - partitions[row].start + 1) as i64), "{level}");
        let ranks = sorted.paged(|page, out| window::rank(of(&page).0, of(&page).1, out));
        assert_eq!(ranks, sorted.each(|row| before(row) as i64 + 1), "{level}");
        let ranks = sorted.paged(|page, out| {
            window::dense_rank(page.start, of(&page).0, of(&page).1, dense[page.start.saturating_sub(1)], out)
        });
        assert_eq!(ranks, dense, "{level}");
        let shares = sorted.paged(|page, out| window::percent_rank(of(&page).0, of(&page).1, out));
        assert_eq!(shares, sorted.each(|row| before(row) as f64 / (size(row) - 1).max(1) as f64), "{level}");
        let shares = sorted.paged(|page, out| window::cume_dist(of(&page).0, of(&page).1, out));
        assert_eq!(shares, sorted.each(|row| (before(row) + peers[row].len()) as f64 / size(row) as f64), "{level}");
        assert_eq!(sorted.paged(|page, out| window::ntile(page.start, of(&page).0, buckets, out)), dealt, "{level}");
    });
}

fn frames_hold_the_rows_within_their_offsets(rows: usize, rng: &mut Random) {
    let (sorted, offsets) = (Sorted::new(rows.min(400), rng), any_offsets(rng));
    let (partitions, peers) = (sorted.partitions(), sorted.runs(|row| *row));
    let within = |offsets: Offsets, place: &dyn Fn(usize) -> i128| {
        sorted.each(|row| {
            let is_null = [i128::MIN, i128::MAX].contains(&place(row));
            let bound = |offset: i64| place(row) + if is_null { 0 } else { offset.into() };
            let places = offsets[0].map_or(i128::MIN, bound)..=offsets[1].map_or(i128::MAX, bound);
            Vec::from_iter(partitions[row].clone().filter(|&other| places.contains(&place(other))))
        })
    };
    let by_key = |row: usize| position(sorted.rows[row].1, sorted.order);
    let (by_rows, by_range) = (within(offsets, &|row| row as i128), within(offsets, &by_key));
    let so_far = within([None, Some(0)], &by_key);
    let listed = |frames: &[Range<usize>]| Vec::from_iter(frames.iter().cloned().map(Vec::from_iter));
    at_every_level(|level| {
        let frames = sorted.row_frames(offsets);
        assert_eq!(listed(&frames), by_rows, "{offsets:?} at {level}");
        let lengths = sorted.paged(|page, out| window::frame_lengths(&frames[page], out));
        assert_eq!(lengths, sorted.each(|row| by_rows[row].len() as i64), "{level}");
        let [third, last] =
            [Some(2), None].map(|at| sorted.paged(|page, out| window::nth_rows(&frames[page], at, out)));
        assert_eq!(third, sorted.each(|row| by_rows[row].get(2).copied()), "{level}");
        assert_eq!(last, sorted.each(|row| by_rows[row].last().copied()), "{level}");

        let frames = sorted.paged(|page, out| window::peer_frames(&partitions[page.clone()], &peers[page], out));
        assert_eq!(listed(&frames), so_far, "{level}");

        let mut ranges = RangeFrames::new(offsets, sorted.order, None, |row: usize| Ok(sorted.rows[row].1));
        let frames = sorted.paged(|page, out| {
            let (mut known, mut wrapped) = (partitions[page.clone()].to_vec(), vec![Some(1); page.len()]);
            let last = partitions[page.end - 1].clone();
            known.iter_mut().filter(|it| **it == last && offsets[1].is_some()).for_each(|it| it.end = UNKNOWN_END);
            let outcome = ranges.advance(page.start, &known, |row| Ok(row < last.end), out, &mut wrapped);
            assert!(wrapped.iter().all(Option::is_none));
            outcome
        });
        assert_eq!(listed(&frames), by_range, "{offsets:?} at {level}");
    });
}

#[test]
fn a_bound_that_wraps_around_stops_its_end_and_is_reported() {
    let key = |row: usize| Ok::<_, Error>(Some([100, 120, 127][row]));
    at_every_level(|level| {
        let (mut frames, mut wrapped) = ([const { 0..0 }; 3], [None; 3]);
        let mut ranges = RangeFrames::new([None, Some(10)], SortOptions::default(), Some(8), key);
        ranges.advance(0, &[const { 0..3 }; 3], |_| unreachable!(), &mut frames, &mut wrapped).unwrap();
        assert_eq!((frames, wrapped), ([const { 0..1 }; 3], [None, Some(10), Some(10)]), "{level}");
    });
}

/// Composes the maps `x -> a * x + b`, which gives another result in another order.
fn compose((a, b): (u64, u64), (c, d): (u64, u64)) -> (u64, u64) {
    (a.wrapping_mul(c), b.wrapping_mul(c).wrapping_add(d))
}

fn check_slider(sorted: &Sorted, offsets: Offsets, step: usize, rng: &mut Random) {
    let maps = sorted.each(|_| rng.random_bool(0.9).then(|| (rng.random::<u64>() | 1, rng.random())));
    let frames = sorted.row_frames(offsets);
    let composed = |frame: &Range<usize>| maps[frame.clone()].iter().flatten().copied().fold((1, 0), compose);
    let expected = Vec::from_iter(frames.iter().step_by(step).map(composed));
    at_every_level(|level| {
        let mut slider = Slider::new((1, 0), |row: usize| Ok(maps[row]), |earlier, later| Ok(compose(earlier, later)));
        let found = sorted.paged(|page, out| slider.slide(&frames[page], out));
        assert_eq!(Vec::from_iter(found.into_iter().step_by(step)), expected, "{offsets:?} at {level}");
    });
}

fn a_slider_combines_each_frame_in_its_order(rows: usize, rng: &mut Random) {
    check_slider(&Sorted::new(rows, rng), any_offsets(rng), 1 + rows / 300, rng);
}

#[test]
#[cfg_attr(miri, ignore)]
fn a_slider_takes_frames_of_several_blocks() {
    let rng = &mut <Random as rand::SeedableRng>::seed_from_u64(1);
    let sorted = Sorted { rows: vec![(0, None); 20_000], ..Sorted::new(20_000, rng) };
    [[Some(0), None], [Some(-9000), Some(5)]].into_iter().for_each(|offsets| check_slider(&sorted, offsets, 97, rng));
}

fn floats_are_folded_in_the_order_of_their_rows(rows: usize, rng: &mut Random) {
    let (sorted, share) = (Sorted::new(rows.min(400), rng), *[0.0, 0.01, 0.5].choose(rng).unwrap());
    let values = sorted.each(|_| match rng.random_bool(share) {
        true => *[Some(0.1), Some(2f64.powi(53)), Some(5e-324), Some(f64::MAX), Some(f64::NAN)].choose(rng).unwrap(),
        false => *[None, Some(0.0), Some(-0.0), Some(1.0), Some(-0.25)].choose(rng).unwrap(),
    });
    let (frames, value) = (sorted.row_frames(any_offsets(rng)), |row: usize| Ok(values[row]));
    let bits = |sums: Vec<f64>| Vec::from_iter(sums.iter().map(|sum| (!sum.is_nan()).then(|| sum.to_bits())));
    let sum = |row: usize| values[frames[row].clone()].iter().flatten().fold(0.0, |sum, value| sum + value);
    let expected = bits(sorted.each(sum));
    at_every_level(|level| {
        let (mut plain, mut quick) = (window::fold_in_order(0.0, value, |a, b| a + b), window::float_sums(value));
        assert_eq!(bits(sorted.paged(|page, out| plain(&frames[page], out))), expected, "{level}");
        assert_eq!(bits(sorted.paged(|page, out| quick(&frames[page], out))), expected, "{level}");
    });
}

#[test]
fn a_frame_that_moves_back_is_an_error() {
    for frames in [[2..4, 1..4], [2..4, 2..3], [0..1, Range { start: 3, end: 2 }]] {
        let mut slider = Slider::new(0, |_| Ok(Some(1)), |earlier, later| Ok(earlier + later));
        assert!(matches!(slider.slide(&frames, &mut [0; 2]), Err(Error::InvalidArgument { .. })));
    }
}
