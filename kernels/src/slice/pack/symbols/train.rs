//! Finding the symbols that suit a sample: greedily, by what each saves on the bytes that none covers yet.

use std::collections::BinaryHeap;

use super::encode::{PREFIX, hash};
use super::{NOTHING, SymbolEncoder, WIDTH};
use crate::Result;
use crate::simd::{Kernel, Simd, Vector, dispatch};

/// The most bytes that are learnt from. Places in them have 16 bits.
const MAX_SAMPLE_LEN: usize = 60 << 10;
/// They are taken in pieces from all over the text.
const PIECE_LEN: usize = 512;
/// The places of the sample are grouped by a hash of this many bits of their first bytes.
const GROUP_BITS: u32 = 13;
/// A symbol is to occur this often in the sample.
const LEAST_COUNT: usize = 3;
/// What a use of a symbol costs, in literals: its code and its run.
const USE_COST: usize = 2;

impl SymbolEncoder {
    /// The most that [`train`](Self::train) takes on the heap for a sample of this length, apart from its result.
    pub fn training_memory(sample_len: usize) -> usize {
        4 * sample_len.min(MAX_SAMPLE_LEN) + (32 << GROUP_BITS)
    }

    /// An encoder for text like `text`, from a sample of about `sample_len` bytes of it, and at most 60 KiB. The time
    /// goes by that, and 16 KiB come within a tenth of the best result.
    ///
    /// Its table is to be stored once for every `block_len` bytes of such text, so it has only the symbols that save
    /// more there than they take.
    pub fn train(text: &[u8], sample_len: usize, block_len: usize) -> Result<Self> {
        let pieces = sample_len.clamp(PIECE_LEN, MAX_SAMPLE_LEN) / PIECE_LEN;
        let mut sample = Vec::with_capacity(text.len().min(pieces * PIECE_LEN) + WIDTH);
        match text.len() / pieces {
            ..PIECE_LEN => sample.extend(text),
            step => text.chunks_exact(step).take(pieces).for_each(|part| sample.extend(&part[..PIECE_LEN])),
        }
        let len = sample.len();
        sample.resize(len + WIDTH, 0);
        // What follows the sample counts as covered, so that no symbol reaches into it.
        let mut covered = vec![0; len / 8];
        covered.extend([u8::MAX << (len % 8)].into_iter().chain([u8::MAX; 8]));
        dispatch(Trainer { sample: &sample, len, covered, block_len })
    }
}

struct Trainer<'a> {
    /// `len` bytes, and `WIDTH` more.
    sample: &'a [u8],
    len: usize,
    /// A bit for each byte that a symbol covers.
    covered: Vec<u8>,
    block_len: usize,
}

/// The best symbol that begins like the places of a group. They order by gain.
#[derive(Clone, Copy, Default, Eq, Ord, PartialEq, PartialOrd)]
struct Candidate {
    gain: u32,
    place: u16,
    len: u8,
}

impl Trainer<'_> {
    /// The places in order of their groups, and where each group starts.
    fn group(&self) -> (Vec<u16>, Vec<u16>) {
        let group =
            |bytes: &[u8; PREFIX]| (u32::from_le_bytes(*bytes).wrapping_mul(0x9E37_79B1) >> (32 - GROUP_BITS)) as usize;
        let (prefixes, mut starts) = (self.sample[..self.len].array_windows(), vec![0u16; (1 << GROUP_BITS) + 1]);
        prefixes.clone().for_each(|bytes| starts[group(bytes)] += 1);
        let mut places = vec![0; prefixes.len()];
        starts.iter_mut().fold(0, |sum, count| {
            *count += sum;
            *count
        });
        for (place, bytes) in prefixes.enumerate().rev() {
            starts[group(bytes)] -= 1;
            places[usize::from(starts[group(bytes)])] = place as u16;
        }
        (places, starts)
    }

    /// The bytes from `place` on that no symbol covers, up to at least `WIDTH`.
    #[inline(always)]
    fn free(&self, place: u16) -> usize {
        let bits =
            u64::from_le_bytes(*self.covered[usize::from(place / 8)..].first_chunk().expect("eight bytes follow"));
        (bits >> (place % 8)).trailing_zeros() as usize
    }

    #[inline(always)]
    fn bytes(&self, place: u16) -> &[u8; WIDTH] {
        self.sample[place.into()..].first_chunk().expect("that many follow")
    }

    /// Moves the places at which a symbol still has room to the front, and returns their number.
    #[inline(always)]
    fn keep_free(&self, places: &mut [u16]) -> usize {
        let mut kept = 0;
        for index in 0..places.len() {
            places[kept] = places[index];
            kept += usize::from(self.free(places[index]) >= PREFIX);
        }
        kept
    }

    /// Tries the bytes at two of `places`, at every length. The group had `all` places before any was covered.
    #[inline(always)]
    fn best(&self, places: &[u16], all: u16, common: impl Fn(&[u8; WIDTH], &[u8; WIDTH]) -> usize) -> Candidate {
        let mut best = Candidate::default();
        if places.len() < LEAST_COUNT {
            return best;
        }
        for model in [places[0], places[places.len() / 2]] {
            let (mut counts, room) = ([0u16; WIDTH + 1], self.free(model).min(WIDTH));
            for &place in places {
                counts[common(self.bytes(model), self.bytes(place)).min(self.free(place)).min(room)] += 1;
            }
            let mut count = 0;
            for len in (PREFIX..=room).rev() {
                count += usize::from(counts[len]);
                // The model's own place is no evidence. The encoder loses time at each place where only the start matches.
                let gain = ((count - 1) * (len - USE_COST)).saturating_sub((usize::from(all) - count) / 2);
                if count >= LEAST_COUNT && gain.saturating_mul(self.block_len) > (len + USE_COST) * self.len {
                    best = best.max(Candidate { gain: gain as u32, place: model, len: len as u8 });
                }
            }
        }
        best
    }

    /// `common` gives the length of a common prefix.
    #[inline(always)]
    fn run(mut self, common: impl Fn(&[u8; WIDTH], &[u8; WIDTH]) -> usize + Copy) -> SymbolEncoder {
        let (mut places, starts) = self.group();
        // Each group waits with a bound on its gain, since that only falls as bytes are covered.
        let mut queue = Vec::new();
        for &[start, end] in starts.array_windows().filter(|[start, end]| usize::from(end - start) >= LEAST_COUNT) {
            let best = self.best(&places[start.into()..end.into()], end - start, common);
            queue.extend((best.gain > 0).then_some((best.gain, start, end, end - start)));
        }
        let (mut queue, mut symbols, mut taken) = (BinaryHeap::from(queue), Vec::new(), [false; 256]);
        while let Some((_, start, end, all)) = queue.pop().filter(|_| symbols.len() < usize::from(NOTHING)) {
            let places = &mut places[start.into()..end.into()];
            let free = self.keep_free(places);
            let Candidate { gain, place, len } = self.best(&places[..free], all, common);
            let symbol = &self.sample[place.into()..][..len.into()];
            if gain == 0 || taken[usize::from(hash(symbol)[1])] {
                continue;
            }
            if queue.peek().is_some_and(|next| next.0 > gain + gain / 8) {
                queue.push((gain, start, start + free as u16, all));
                continue;
            }
            for &other in &places[..free] {
                if common(self.bytes(place), self.bytes(other)).min(self.free(other)) >= symbol.len() {
                    let bits = self.covered[usize::from(other / 8)..].first_chunk_mut().expect("eight bytes follow");
                    *bits = (u64::from_le_bytes(*bits) | ((1 << len) - 1) << (other % 8)).to_le_bytes();
                }
            }
            taken[usize::from(hash(symbol)[1])] = true;
            symbols.push(symbol);
        }
        SymbolEncoder::new(&symbols)
    }
}

impl Kernel for Trainer<'_> {
    type Output = SymbolEncoder;

    fn scalar(self) -> SymbolEncoder {
        self.run(|a, b| a.iter().zip(b).take_while(|(a, b)| a == b).count())
    }

    #[inline(always)]
    fn vector<S: Simd>(self, simd: S) -> SymbolEncoder {
        self.run(
            #[inline(always)]
            |a, b| Vector::<S, u8>::equal_bytes(simd, a, b).trailing_ones() as usize,
        )
    }
}
