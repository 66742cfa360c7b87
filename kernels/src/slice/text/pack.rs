//! Copies the strings of a block one after another.

use super::spans::{Lanes, Spans};
use crate::Result;
use crate::bitmap::{BLOCK, SetBits};
use crate::simd::autovectorize;
use crate::writer::{Writer, append};

/// The most that a copy writes past its end.
pub(crate) const SLACK: usize = 128;

/// Appends the first `lens` bytes of the `tail` of each of `rows`, whose other lanes are zero, and returns where each
/// of those ends among the new bytes. They must be under 4 GiB in all for that to be right.
#[inline(always)]
pub(crate) fn pack<'a>(rows: u64, lens: &Lanes, tail: impl Fn(usize) -> &'a [u8], out: &mut Vec<u8>) -> Result<Lanes> {
    let (mut total, mut longest, mut ends) = (0, 0, [0; BLOCK]);
    for &len in lens {
        (total, longest) = (total + len as usize, longest.max(len));
    }
    append(
        out,
        total + SLACK,
        #[inline(always)]
        |out| {
            out.window(
                total + SLACK,
                #[inline(always)]
                |out| match longest {
                    0..=16 => copy::<[u128; 1]>(rows, lens, tail, &mut ends, out),
                    17..=32 => copy::<[u128; 2]>(rows, lens, tail, &mut ends, out),
                    33..=64 => copy::<[u128; 4]>(rows, lens, tail, &mut ends, out),
                    _ => copy::<[u128; 8]>(rows, lens, tail, &mut ends, out),
                },
            );
            Ok(())
        },
    )?;
    Ok(ends)
}

/// A copy of a fixed size is a few instructions, where one of the true size is a call that mispredicts.
#[inline(always)]
fn copy<'a, C: bytemuck::Pod>(
    rows: u64,
    lens: &Lanes,
    tail: impl Fn(usize) -> &'a [u8],
    ends: &mut Lanes,
    out: &mut Writer<'_, u8>,
) {
    for row in SetBits(rows) {
        let (tail, len) = (tail(row % BLOCK), lens[row % BLOCK] as usize);
        match tail.get(..size_of::<C>()) {
            Some(chunk) if len <= size_of::<C>() => out.push_prefix(bytemuck::pod_read_unaligned::<C>(chunk), len),
            _ => {
                std::hint::cold_path();
                out.extend_from_slice(&tail[..len]);
            }
        }
        ends[row % BLOCK] = out.len() as u32;
    }
}

impl Spans<'_> {
    /// [`pack`] of the bytes from `starts` to `ends` of each of `rows`.
    #[inline(never)]
    pub fn pack(&self, rows: u64, starts: &Lanes, ends: &Lanes, out: &mut Vec<u8>) -> Result<Lanes> {
        autovectorize(
            #[inline(always)]
            || {
                let mut lens = [0; BLOCK];
                for (row, len) in lens.iter_mut().enumerate() {
                    *len = if rows >> row & 1 != 0 { ends[row] - starts[row] } else { 0 };
                }
                pack(
                    rows,
                    &lens,
                    #[inline(always)]
                    |row| &self.tail(row)[starts[row] as usize..],
                    out,
                )
            },
        )
    }
}
