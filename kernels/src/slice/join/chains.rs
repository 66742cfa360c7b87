//! The build rows of each key, side by side in one array.

use super::pairs::{ExpandRuns, FindRuns, UniquePairs};
use crate::error::{check_count, check_len, check_row_count};
use crate::simd::{autovectorize, dispatch};
use crate::slice::partition::{histogram, permutation};
use crate::slice::table::{ABSENT, prefetch};
use crate::slice::take::{is_identity, take};
use crate::{Error, Result};

/// An array with a word for up to this many ids is in the cache, and needs no prefetching.
pub(super) const CACHED_IDS: usize = 1 << 17;

/// For each id of a key, the build rows that have it.
///
/// ```
/// use farro_kernels::slice::join::{Chains, Cursor};
/// use farro_kernels::slice::table::ABSENT;
///
/// let (chains, mut cursor) = (Chains::new(&[1, 0, 1], 2, None)?, Cursor::default());
/// let [probe, build] = chains.pairs(&[1, ABSENT, 0], &mut cursor, 8192, |_| false)?.unwrap();
/// assert_eq!((probe, build), (vec![0, 0, 2], vec![0, 2, 1]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Chains {
    /// Build rows, ordered by id.
    rows: Vec<u32>,
    /// Where each id's rows start, and where the last one's end. `None` if every id has one row.
    starts: Option<Vec<u32>>,
    /// Whether `rows` just counts up, as it does for a table in the order of its key.
    ids_are_rows: bool,
}

/// How far the pairs of a probe batch have been listed. The default is its start.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub(super) row: usize,
    /// How many of that row's matches.
    pub(super) matches: usize,
}

impl Cursor {
    /// The first probe row that may have more pairs.
    pub fn row(&self) -> usize {
        self.row
    }
}

impl Chains {
    /// Chains the rows with these ids, all below `distinct`. `numbers` gives each row a number other than its position.
    pub fn new(ids: &[u32], distinct: usize, numbers: Option<&[u32]>) -> Result<Self> {
        check_row_count(ids.len())?;
        check_count("the number of ids", distinct, ABSENT as usize, "below 2^32")?;
        if distinct == ids.len() && numbers.is_none() && is_identity(ids) {
            return Ok(Self { rows: ids.to_vec(), starts: None, ids_are_rows: true });
        }
        let (mut rows, mut starts) = (vec![ABSENT; ids.len()], None);
        if distinct != ids.len() || !invert(ids, &mut rows) {
            let starts = starts.insert(vec![0; distinct + 1]);
            if ids.len() <= CACHED_IDS {
                permutation(ids, starts, &mut rows)?
            } else {
                sort_large(ids, starts, &mut rows)?
            }
        }
        if let Some(numbers) = numbers {
            check_len("the rows' numbers", numbers.len(), ids.len())?;
            take(numbers, &std::mem::replace(&mut rows, vec![0; ids.len()]), &mut rows)?;
        }
        Ok(Self { ids_are_rows: is_identity(&rows), rows, starts })
    }

    /// Lists each id's rows from the last to the first, as Spark's hash joins meet them.
    pub fn reverse(&mut self) {
        for range in self.starts.iter().flat_map(|starts| starts.windows(2)) {
            self.rows[range[0] as usize..range[1] as usize].reverse();
        }
    }

    /// The number of ids.
    pub fn distinct(&self) -> usize {
        self.starts.as_ref().map_or(self.rows.len(), |starts| starts.len() - 1)
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        4 * (self.rows.len() + self.starts.as_ref().map_or(0, Vec::len))
    }

    /// The build rows of an id. One that is out of range, as [`ABSENT`] is, has none.
    #[inline(always)]
    pub fn rows(&self, id: u32) -> &[u32] {
        let id = id as usize;
        match self.starts.as_ref().map(|starts| starts.get(id..id + 2)) {
            Some(Some(ends)) => &self.rows[ends[0] as usize..ends[1] as usize],
            Some(None) => &[],
            None => self.rows.get(id..id + 1).unwrap_or_default(),
        }
    }

    /// The probe rows and the build rows of up to `limit` more pairs, in the order of the probe rows, or `None` after
    /// the last. `ids` has each probe row's id.
    ///
    /// If ids have several rows, it leaves out the pairs of each probe row for which `skip` holds, such as one that a
    /// semi join has already matched.
    pub fn pairs(
        &self,
        ids: &[u32],
        cursor: &mut Cursor,
        limit: usize,
        skip: impl Fn(usize) -> bool,
    ) -> Result<Option<[Vec<u32>; 2]>> {
        check_row_count(ids.len())?;
        if limit == 0 {
            return Err(Error::InvalidArgument { name: "the limit", value: 0, allowed: "at least 1" });
        } else if cursor.row >= ids.len() || self.rows.is_empty() {
            return Ok(None);
        } else if let Some(starts) = &self.starts {
            let runs = dispatch(FindRuns { starts, rows: &self.rows, ids, cursor, limit, skip: &skip })?;
            return dispatch(ExpandRuns { rows: &self.rows, runs: &runs })?.map(Some);
        }
        let (start, len) = (cursor.row, limit.min(ids.len() - cursor.row));
        cursor.row += len;
        let (rows, ids_are_rows) = (&self.rows[..], self.ids_are_rows);
        dispatch(UniquePairs { rows, ids_are_rows, ids: &ids[start..][..len], start: start as u32 })?.map(Some)
    }
}

/// As [`permutation`], for `starts` of zeros. It finds the places of a group of rows before it writes to any, so that
/// the cache misses overlap.
fn sort_large(ids: &[u32], starts: &mut [u32], rows: &mut [u32]) -> Result<()> {
    const GROUP: usize = 256;
    let cursors = &mut starts[1..];
    histogram(ids, cursors)?;
    cursors.iter_mut().fold(0, |start, cursor| start + std::mem::replace(cursor, start));
    let mut places = [0; GROUP];
    for (group, own) in ids.chunks(GROUP).enumerate() {
        let later = ids.get((group + 1) * GROUP..).unwrap_or_default();
        for (at, (&id, place)) in own.iter().zip(&mut places).enumerate() {
            prefetch(cursors, *later.get(at).unwrap_or(&id) as usize);
            *place = cursors[id as usize];
            cursors[id as usize] += 1;
            prefetch(rows, *place as usize);
        }
        for (at, &place) in places[..own.len()].iter().enumerate() {
            rows[place as usize] = (group * GROUP + at) as u32;
        }
    }
    Ok(())
}

/// Writes the position of each id to `rows`, which is all [`ABSENT`]. Returns whether each place got one.
fn invert(ids: &[u32], rows: &mut [u32]) -> bool {
    autovectorize(
        #[inline(always)]
        || {
            for (row, &id) in ids.iter().enumerate() {
                if let Some(slot) = rows.get_mut(id as usize) {
                    *slot = row as u32;
                }
            }
            !rows.contains(&ABSENT)
        },
    )
}
