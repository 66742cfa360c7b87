//! A hash table from keys of a fixed number of words to dense ids.

use std::ops::Range;

use super::chunk::{CHUNK, chunks, fill_unselected, first_null, part, row_set, rows_of};
use super::direct::Direct;
use super::hasher::{KeyHasher, check_width};
use super::index::{Index, OneByOne, check_key_count};
use super::settle::Keys;
use super::words::{Words, append};
use super::{ABSENT, range, union};
use crate::Result;
use crate::bitmap::{Bitmap, check_mask};
use crate::error::check_len;

/// One-word keys index an array directly while their range is within this many slots for each key, plus the allowance.
const DIRECT_SLOTS_PER_KEY: usize = 16;
const DIRECT_ALLOWANCE: usize = 1 << 20;

/// Numbers keys from zero, in the order in which it first sees them. A key is a fixed number of 64-bit words, or null.
///
/// Each table draws its own seed, so that no input can be made to collide. One-word keys that lie close together as
/// `i64`s are not hashed at all.
///
/// ```
/// use farro_kernels::slice::table::{ABSENT, HashTable};
///
/// let (mut table, mut ids) = (HashTable::new(2)?, [0; 3]);
/// table.insert(&[7, 1, 7, 2, 7, 1], &mut ids)?;
/// assert_eq!((ids, table.keys()), ([0, 1, 0], &[7, 1, 7, 2][..]));
/// table.find(&[7, 2, 2, 7, 7, 1], &mut ids)?;
/// assert_eq!(ids, [1, ABSENT, 0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct HashTable {
    width: usize,
    /// The keys, by id.
    keys: Vec<u64>,
    /// Knows every id but that of the null.
    lookup: Lookup,
    null: Option<u32>,
    spare_bytes: usize,
    /// The keys that it was asked to make room for.
    reserved: usize,
}

#[derive(Clone, Debug)]
enum Lookup {
    Direct(Direct),
    Hashed(Index, KeyHasher),
}

impl HashTable {
    /// An empty table for keys of `width` words, which is at least one.
    pub fn new(width: usize) -> Result<Self> {
        check_width(width)?;
        let lookup = match width {
            1 => Lookup::Direct(Direct::new()),
            _ => Lookup::Hashed(Index::with_capacity(0), KeyHasher::random()),
        };
        Ok(Self { width, keys: Vec::new(), lookup, null: None, spare_bytes: 0, reserved: 0 })
    }

    /// Lets it take about this much memory while it has few keys, to hash less and to grow less often.
    pub fn with_spare_bytes(self, bytes: usize) -> Self {
        Self { spare_bytes: bytes.min(4 * DIRECT_ALLOWANCE), ..self }
    }

    /// The number of distinct keys.
    pub fn len(&self) -> usize {
        self.keys.len() / self.width
    }

    /// Whether it has no key.
    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    /// The words of all the keys, in the order of their ids. Those of the null are zeros.
    pub fn keys(&self) -> &[u64] {
        &self.keys
    }

    /// The id of the null, if it has seen one.
    pub fn null_id(&self) -> Option<u32> {
        self.null
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.keys.capacity() * 8
            + match &self.lookup {
                Lookup::Direct(direct) => direct.bytes(),
                Lookup::Hashed(index, _) => index.bytes(),
            }
    }

    /// Makes room for `keys` keys in all, which spares it from growing in steps. Fails past 2^31 keys.
    pub fn reserve(&mut self, keys: usize) -> Result<()> {
        check_key_count(keys)?;
        self.reserved = keys;
        self.keys.reserve_exact(keys.saturating_sub(self.len()).saturating_mul(self.width));
        if let Lookup::Hashed(index, _) = &mut self.lookup {
            index.reserve(keys, 0);
        }
        Ok(())
    }

    /// Writes the id of each key in `words`, and adds those that are new. Fails if the keys that it has and these
    /// together pass 2^31.
    pub fn insert(&mut self, words: &[u64], ids: &mut [u32]) -> Result<()> {
        self.insert_nullable(words, None, ids)
    }

    /// The same, where the rows that `valid` does not select are null. The null is one more key.
    ///
    /// ```
    /// use farro_kernels::slice::{Bitmap, table::HashTable};
    ///
    /// let (mut table, mut ids) = (HashTable::new(1)?, [0; 4]);
    /// table.insert_nullable(&[7, 7, 0, 9], Some(Bitmap::new(&[0b0101], 0, 4)?), &mut ids)?;
    /// assert_eq!((ids, table.null_id()), ([0, 1, 2, 1], Some(1)));
    /// # Ok::<(), farro_kernels::Error>(())
    /// ```
    pub fn insert_nullable(&mut self, words: &[u64], valid: Option<Bitmap<'_>>, ids: &mut [u32]) -> Result<()> {
        check_len("the keys' words", words.len(), ids.len().saturating_mul(self.width))?;
        check_mask(valid, ids.len())?;
        check_key_count(self.len() + ids.len())?;
        let mut start = 0;
        if let Some(row) = first_null(valid.filter(|_| self.null.is_none())) {
            self.insert_valid(words, None, ids, 0..row)?;
            (self.null, start) = (Some(self.len() as u32), row);
            self.keys.resize(self.keys.len() + self.width, 0);
        }
        self.insert_valid(words, valid, ids, start..ids.len())?;
        fill_unselected(ids, valid, self.null.unwrap_or(ABSENT))
    }

    /// Writes the id of each key in `words`, or [`ABSENT`].
    pub fn find(&self, words: &[u64], ids: &mut [u32]) -> Result<()> {
        self.find_nullable(words, None, ids)
    }

    /// The same, where the rows that `valid` does not select are null.
    pub fn find_nullable(&self, words: &[u64], valid: Option<Bitmap<'_>>, ids: &mut [u32]) -> Result<()> {
        check_len("the keys' words", words.len(), ids.len().saturating_mul(self.width))?;
        check_mask(valid, ids.len())?;
        match &self.lookup {
            Lookup::Direct(direct) => direct.find(words, ids)?,
            Lookup::Hashed(index, hasher) => {
                let (mut tags, keys, width) = ([0; CHUNK], &self.keys[..], self.width);
                for (words, ids) in words.chunks(CHUNK * width).zip(ids.chunks_mut(CHUNK)) {
                    let tags = &mut tags[..ids.len()];
                    hasher.tags(words, width, tags)?;
                    index.candidates(tags, keys, width, ids)?;
                    let words = Words { known: keys, rows: words, width };
                    for row in rows_of(&words.check(ids, &[0; _])?.wrong) {
                        ids[row] = index.find(OneByOne, tags[row], |id| words.is_known(row, id));
                    }
                }
            }
        }
        fill_unselected(ids, valid, self.null.unwrap_or(ABSENT))
    }

    fn insert_valid(
        &mut self,
        all: &[u64],
        valid: Option<Bitmap<'_>>,
        ids: &mut [u32],
        mut rows: Range<usize>,
    ) -> Result<()> {
        let (mut tags, mut new, width) = ([0; CHUNK], [0; _], self.width);
        while let Some(chunk) = chunks(rows.clone()).next() {
            let (known, limit) = (self.len(), self.direct_limit(rows.len()));
            let room = known + chunk.len();
            match &mut self.lookup {
                Lookup::Direct(direct) => {
                    let (words, ids) = (&all[rows.clone()], &mut ids[rows.clone()]);
                    rows.start += direct.insert(&mut self.keys, words, part(valid, &rows), ids)?;
                    let rest = range(bytemuck::cast_slice(&all[rows.clone()]), part(valid, &rows))?;
                    if rest.is_some_and(|rest| !direct.cover(rest, limit)) {
                        self.start_hashing(rows.len().min(CHUNK))?;
                    }
                }
                Lookup::Hashed(index, hasher) if index.has_room(room) => {
                    let own = &all[chunk.start * width..chunk.end * width];
                    let words = Words { known: &self.keys, rows: own, width };
                    let (tags, ids, mut open) =
                        (&mut tags[..chunk.len()], &mut ids[chunk.clone()], row_set(valid, &chunk));
                    hasher.tags(own, width, tags)?;
                    if !index.expects_new {
                        index.candidates(tags, words.known, width, ids)?;
                        // Checking the null rows too is quicker than stepping around them.
                        open = words.check(ids, &[0; _])?.unsettled(&open);
                    }
                    let new = index.settle((words, known), (tags, &open), ids, &mut new)?;
                    append(&mut self.keys, own, width, new);
                    rows.start = chunk.end;
                }
                Lookup::Hashed(..) => self.grow(room)?,
            }
        }
        Ok(())
    }

    fn direct_limit(&self, more_keys: usize) -> u64 {
        (self.spare_bytes / 4 + DIRECT_SLOTS_PER_KEY * (self.len() + more_keys)) as u64
    }

    /// The ids before that of the null, and those after it.
    fn valid_ids(&self) -> [Range<usize>; 2] {
        let null = self.null.map_or(self.len(), |id| id as usize);
        [0..null, self.len().min(null + 1)..self.len()]
    }

    fn start_hashing(&mut self, more_keys: usize) -> Result<()> {
        let keys = (self.len() + more_keys).max(self.reserved);
        let (mut index, hasher) = (Index::with_capacity(keys), KeyHasher::random());
        let mut tags = [0; CHUNK];
        for ids in self.valid_ids().into_iter().flat_map(chunks) {
            hasher.tags(&self.keys[ids.clone()], 1, &mut tags[..ids.len()])?;
            index.add_all(&tags[..ids.len()], ids.start as u32);
        }
        self.lookup = Lookup::Hashed(index, hasher);
        Ok(())
    }

    /// Keys that come in no order look far apart at first, so each time it grows it asks again if they are close.
    fn grow(&mut self, room: usize) -> Result<()> {
        let (keys, limit): (&[i64], _) = (bytemuck::cast_slice(&self.keys), self.direct_limit(0));
        let [early, late] = self.valid_ids();
        let is_near = |key: &i64| keys.last().is_some_and(|last| last.abs_diff(*key) < limit);
        if self.width == 1 && keys[early.clone()].iter().chain(&keys[late.clone()]).take(8).all(is_near) {
            let (all, mut direct) =
                (union(range(&keys[early.clone()], None)?, range(&keys[late.clone()], None)?), Direct::new());
            if all.is_some_and(|all| direct.cover(all, limit)) {
                [early, late].into_iter().for_each(|ids| direct.restore(&self.keys[ids.clone()], ids.start));
                self.lookup = Lookup::Direct(direct);
                return Ok(());
            }
        }
        if let Lookup::Hashed(index, _) = &mut self.lookup {
            index.reserve(room, self.spare_bytes);
        }
        Ok(())
    }
}
