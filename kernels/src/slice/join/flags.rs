//! A byte of flags for each row of a join's side, which says whether the row has matched. The caller picks the bits.

use std::ops::Range;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use super::Chains;
use crate::bitmap::{BLOCK, write_bits};
use crate::error::{check_len, check_room, check_row_count};
use crate::simd::autovectorize;
use crate::slice::table::ABSENT;
use crate::{Error, Result};

/// Adds `flag` to the flags of each of `rows`.
///
/// ```
/// use farro_kernels::slice::join::{flag_rows, test_flags};
///
/// let (mut flags, mut out) = ([0, 2, 0], [0]);
/// flag_rows(&mut flags, &[2, 2], 1)?;
/// test_flags(&flags, 1, &mut out)?;
/// assert_eq!(out, [0b100]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn flag_rows(flags: &mut [u8], rows: &[u32], flag: u8) -> Result<()> {
    for_each_index(rows, flags.len(), move |row| flags[row] |= flag)
}

/// The same for flags that threads share. Returns the union of the flags that it found there.
pub fn flag_shared_rows(flags: &[AtomicU8], rows: &[u32], flag: u8) -> Result<u8> {
    let mut found = 0;
    for_each_index(rows, flags.len(), |row| found |= add(&flags[row], flag))?;
    Ok(found)
}

/// Adds `flag` to the flags of each row whose id is not [`ABSENT`].
pub fn flag_found(flags: &mut [u8], ids: &[u32], flag: u8) -> Result<()> {
    check_len("the flags", flags.len(), ids.len())?;
    autovectorize(
        #[inline(always)]
        move || {
            for (flags, &id) in flags.iter_mut().zip(ids) {
                *flags |= flag * u8::from(id != ABSENT);
            }
        },
    );
    Ok(())
}

impl Chains {
    /// Adds `flag` to the flags of all the build rows of `ids`. `id_flags` has the flags of each id, so that a popular
    /// key's rows are visited only once.
    pub fn flag(&self, flags: &[AtomicU8], id_flags: &[AtomicU8], ids: &[u32], flag: u8) -> Result<()> {
        check_len("the ids' flags", id_flags.len(), self.distinct())?;
        autovectorize(
            #[inline(always)]
            || {
                for &id in ids {
                    let Some(known) = id_flags.get(id as usize) else { continue };
                    // Losing a race here costs only a second visit.
                    let old = known.load(Relaxed);
                    if old & flag != flag {
                        known.store(old | flag, Relaxed);
                        visit_indices(self.rows(id), flags.len(), |row| _ = add(&flags[row], flag))?;
                    }
                }
                Ok(())
            },
        )
    }
}

/// Whether one of `rows`, which ascend, comes twice or already has a flag: a second match where only one is allowed.
pub fn has_repeats(flags: &[u8], rows: &[u32]) -> Result<bool> {
    let (mut last, mut repeats) = (None, false);
    for_each_index(rows, flags.len(), |row| repeats |= (flags[row] != 0) | (last.replace(row) == Some(row)))?;
    Ok(repeats)
}

/// Sets a bit of `out` for each row that has one of the flags `any`. `out` has a word for every 64 rows or part of
/// that.
pub fn test_flags(flags: &[u8], any: u8, out: &mut [u64]) -> Result<()> {
    check_len("the output", out.len(), flags.len().div_ceil(BLOCK))?;
    autovectorize(
        #[inline(always)]
        move || write_bits(flags, out, move |flags| flags & any != 0),
    );
    Ok(())
}

/// For an outer join that keeps its probe side's order: puts each of `rows` that has no flag in its place among the
/// pairs, whose probe rows ascend. Its build row is 0. Also returns a bit for each pair, which is set if it is a match.
///
/// `None` if all of `rows` have a flag.
///
/// ```
/// let (pairs, matched) = farro_kernels::slice::join::with_unmatched(&[1, 0, 1], 0..3, [&[0, 2], &[7, 8]])?.unwrap();
/// assert_eq!((pairs, matched), ([vec![0, 1, 2], vec![7, 0, 8]], vec![0b101]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[expect(clippy::type_complexity, reason = "the pairs are as `Chains::pairs` gives them")]
pub fn with_unmatched(
    flags: &[u8],
    rows: Range<usize>,
    [probe, build]: [&[u32]; 2],
) -> Result<Option<([Vec<u32>; 2], Vec<u64>)>> {
    check_room("the flags", flags.len(), rows.end)?;
    check_row_count(rows.end)?;
    check_len("the build rows", build.len(), probe.len())?;
    Ok(autovectorize(
        #[inline(always)]
        || {
            let unmatched = flags.get(rows.clone())?.iter().filter(|&&flags| flags == 0).count();
            let (count, mut at) = (probe.len() + (unmatched > 0).then_some(unmatched)?, 0);
            let (mut all_probe, mut all_build) = (Vec::with_capacity(count), Vec::with_capacity(count));
            let mut matched = vec![u64::MAX; count.div_ceil(BLOCK)];
            matched[count.div_ceil(BLOCK) - 1] >>= count.next_multiple_of(BLOCK) - count;
            for row in rows.filter(|&row| flags[row] == 0) {
                while probe.get(at).is_some_and(|&next| (next as usize) < row) {
                    all_probe.push(probe[at]);
                    all_build.push(build[at]);
                    at += 1;
                }
                matched[all_probe.len() / BLOCK] ^= 1 << (all_probe.len() % BLOCK);
                all_probe.push(row as u32);
                all_build.push(0);
            }
            all_probe.extend_from_slice(&probe[at..]);
            all_build.extend_from_slice(&build[at..]);
            Some(([all_probe, all_build], matched))
        },
    ))
}

/// Returns the flags that there were. It reads first, since writing takes the cache line from other threads.
#[inline(always)]
fn add(flags: &AtomicU8, flag: u8) -> u8 {
    let old = flags.load(Relaxed);
    if old & flag == flag { old } else { flags.fetch_or(flag, Relaxed) }
}

fn for_each_index(indices: &[u32], len: usize, visit: impl FnMut(usize)) -> Result<()> {
    autovectorize(
        #[inline(always)]
        move || visit_indices(indices, len, visit),
    )
}

#[inline(always)]
fn visit_indices(indices: &[u32], len: usize, mut visit: impl FnMut(usize)) -> Result<()> {
    for (row, &index) in indices.iter().enumerate() {
        if index as usize >= len {
            return Err(Error::IndexOutOfRange { index: index.into(), row, len });
        }
        visit(index as usize);
    }
    Ok(())
}
