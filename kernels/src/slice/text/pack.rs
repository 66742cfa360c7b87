//! Copies the strings of a block one after another.

use super::spans::{Lanes, Spans};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::autovectorize;
use crate::writer::{Writer, append};

/// The most that a copy writes past its end.
pub(crate) const SLACK: usize = 128;

impl Spans<'_> {
    /// Appends the bytes from `starts` to `ends` of each of `rows`, and returns where each of those ends among the new
    /// bytes. They must be under 4 GiB in all for that to be right.
    #[inline(never)]
    pub fn pack(&self, rows: u64, starts: &Lanes, ends: &Lanes, out: &mut Vec<u8>) -> Result<Lanes> {
        let (mut lens, mut packed) = ([0; BLOCK], [0; BLOCK]);
        let (total, longest) = autovectorize(
            #[inline(always)]
            || {
                let (mut total, mut longest) = (0, 0);
                for (row, len) in lens.iter_mut().enumerate() {
                    *len = ends[row].wrapping_sub(starts[row]) * (rows >> row & 1) as u32;
                    (total, longest) = (total + *len as usize, longest.max(*len));
                }
                (total, longest)
            },
        );
        append(out, total + SLACK, |out| {
            autovectorize(
                #[inline(always)]
                || {
                    let copy = Packing { spans: self, rows, starts, lens: &lens, ends: &mut packed };
                    out.window(
                        total + SLACK,
                        #[inline(always)]
                        |out| match longest {
                            0..=16 => copy.in_chunks::<16>(out),
                            17..=32 => copy.in_chunks::<32>(out),
                            33..=64 => copy.in_chunks::<64>(out),
                            _ => copy.in_chunks::<SLACK>(out),
                        },
                    );
                },
            );
            Ok(())
        })?;
        Ok(packed)
    }
}

struct Packing<'s, 'a> {
    spans: &'s Spans<'a>,
    rows: u64,
    starts: &'s Lanes,
    lens: &'s Lanes,
    ends: &'s mut Lanes,
}

impl Packing<'_, '_> {
    /// A copy of a fixed size is a few instructions, where one of the true size is a call that mispredicts.
    #[inline(always)]
    fn in_chunks<const N: usize>(self, out: &mut Writer<'_, u8>) {
        let Self { spans, rows, starts, lens, ends } = self;
        for row in SetBits(rows) {
            let (row, tail) = (row % BLOCK, spans.tail(row));
            let (at, len) = (starts[row] as usize, lens[row] as usize);
            match tail.get(at..at + N).and_then(<[u8]>::first_chunk::<N>) {
                Some(chunk) if len <= N => out.push_prefix(*chunk, len),
                _ => {
                    std::hint::cold_path();
                    out.extend_from_slice(&tail[at..at + len]);
                }
            }
            ends[row] = out.len() as u32;
        }
    }
}
