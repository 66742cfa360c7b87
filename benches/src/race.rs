//! One case: farro and its peers doing the same work, with their answers compared before anything is timed.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// The peer that is the limit, not a rival.
pub const MEMCPY: &str = "memcpy";

/// Where a group sends its cases: the scoreboard, or criterion.
pub trait Track {
    /// Whether the case of this name is to run. A group asks before it builds costly input.
    fn wants(&self, case: &str) -> bool;

    /// Times a case.
    fn time(&mut self, case: Case<'_>);

    /// Records a size in bytes per row, for farro and for one peer.
    fn size(&mut self, case: &str, peer: &str, farro: f64, other: f64);
}

/// One side of a race. `run` takes the number of the input to work on.
pub struct Entrant<'a> {
    pub name: &'static str,
    pub run: Box<dyn FnMut(usize) + 'a>,
}

impl<'a> Entrant<'a> {
    fn new<T>(name: &'static str, mut run: impl FnMut(usize) -> T + 'a) -> Self {
        Self { name, run: Box::new(move |input| drop(black_box(run(black_box(input))))) }
    }
}

/// A race whose answers agree. The first entrant is farro.
pub struct Case<'a> {
    pub name: String,
    pub rows: usize,
    /// The inputs that take turns, so that the branch predictor cannot learn one by heart.
    pub inputs: usize,
    pub entrants: Vec<Entrant<'a>>,
}

/// Builds a [`Case`]. `A` is the form in which answers are compared; converting to it is not timed.
pub struct Race<'a, A> {
    case: Case<'a>,
    answers: Vec<A>,
}

impl<'a, A: PartialEq> Race<'a, A> {
    /// Starts with farro's side. Each call of `run` works on `rows` rows of one of the `inputs`.
    pub fn new<T>(
        name: impl Into<String>,
        rows: usize,
        inputs: usize,
        mut run: impl FnMut(usize) -> T + 'a,
        answer: impl Fn(T) -> A,
    ) -> Self {
        let answers = (0..inputs).map(|input| answer(run(input))).collect();
        Self { case: Case { name: name.into(), rows, inputs, entrants: vec![Entrant::new("farro", run)] }, answers }
    }

    /// Adds a peer. Panics if any of its answers differs from farro's.
    pub fn peer<T>(
        mut self,
        name: &'static str,
        mut run: impl FnMut(usize) -> T + 'a,
        answer: impl Fn(T) -> A,
    ) -> Self {
        for (input, expected) in self.answers.iter().enumerate() {
            assert!(answer(run(input)) == *expected, "{}: farro and {name} disagree", self.case.name);
        }
        self.case.entrants.push(Entrant::new(name, run));
        self
    }

    /// Adds the limit: a copy that reads and writes as much in all as the `traffic` bytes that the kernel must.
    pub fn memcpy(mut self, traffic: usize) -> Self {
        let (from, mut to) = (vec![1u8; traffic / 2], vec![0u8; traffic / 2]);
        self.case.entrants.push(Entrant::new(MEMCPY, move |_| black_box(&mut to).copy_from_slice(black_box(&from))));
        self
    }

    /// Hands the case to the track, if it is wanted there.
    pub fn run(self, track: &mut dyn Track) {
        drop(self.answers);
        if track.wants(&self.case.name) {
            track.time(self.case);
        }
    }
}

impl Case<'_> {
    /// Each entrant's nanoseconds per row: the least of many samples, with the entrants taking turns.
    pub fn measure(&mut self, each: Duration) -> Vec<f64> {
        const SAMPLE: Duration = Duration::from_micros(200);
        const LEAST_SAMPLES: usize = 5;

        let inputs = self.inputs;
        let sample = |entrant: &mut Entrant<'_>, rounds: usize| {
            let start = Instant::now();
            (0..rounds).for_each(|_| (0..inputs).for_each(&mut entrant.run));
            start.elapsed()
        };
        // The first rounds are cold, so they say little of how many fill a sample.
        let calibrate = |entrant: &mut Entrant<'_>| {
            let mut rounds = 1;
            while sample(entrant, rounds) < SAMPLE || (rounds * inputs < 64 && sample(entrant, rounds) < SAMPLE) {
                rounds *= 2;
            }
            rounds
        };
        let rounds: Vec<usize> = self.entrants.iter_mut().map(calibrate).collect();
        let mut best = vec![f64::INFINITY; rounds.len()];
        let (end, mut samples) = (Instant::now() + each * rounds.len() as u32, 0);
        while samples < LEAST_SAMPLES || Instant::now() < end {
            for ((entrant, &rounds), best) in self.entrants.iter_mut().zip(&rounds).zip(&mut best) {
                *best = best.min(sample(entrant, rounds).as_secs_f64() * 1e9 / (rounds * inputs * self.rows) as f64);
            }
            samples += 1;
        }
        best
    }
}
