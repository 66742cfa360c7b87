//! The build side of a hash join on keys of any type. Floats are equal as in Spark, or by their bits as in
//! arrow-rs: see [`FloatKeys`]. Nothing else here is particular to Spark.

mod filter;

use std::borrow::Cow;

use arrow_array::{ArrayRef, UInt32Array};
use arrow_buffer::NullBuffer;

pub use self::filter::RuntimeFilter;
use super::group::{FloatKeys, KeyTable};
use super::values::{flatten, integers};
use crate::bitmap::Bitmap;
use crate::compat::take::take_arrays;
use crate::error::{check_len, check_row_count};
use crate::slice::filter::indices;
use crate::slice::join::Chains;
use crate::slice::table::{ABSENT, PerfectHash, fill_unselected};
use crate::{Error, Result};

/// A large table estimates from this many first rows how many keys to make room for.
const SAMPLE_ROWS: usize = 1 << 14;

/// Finds the build rows whose keys equal a probe row's: [`find`](Self::find) gives the id of each probe row's key, and
/// the [`chains`](Self::chains) have the rows of each id. Any number of threads can probe it at once.
///
/// A key column may come as a dictionary of its type. With no keys, every row matches every other.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::Int64Array;
/// use farro_kernels::{slice::join::Cursor, spark::join::JoinTable};
///
/// let table = JoinTable::new(&[Arc::new(Int64Array::from(vec![Some(7), None, Some(7)]))], &[false], 3, None)?;
/// let mut ids = [0; 3];
/// table.find(&[Arc::new(Int64Array::from(vec![None, Some(7), Some(8)]))], None, &mut ids)?;
/// let [probe, build] = table.chains().pairs(&ids, &mut Cursor::default(), 8192, |_| false)?.unwrap();
/// assert_eq!((probe, build), (vec![1, 1], vec![0, 2]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct JoinTable {
    null_safe: Vec<bool>,
    lookup: Lookup,
    chains: Chains,
}

#[derive(Debug)]
enum Lookup {
    /// With no keys, all rows have the id zero.
    Keyless,
    Perfect(PerfectHash),
    Hashed(Box<KeyTable>),
}

impl JoinTable {
    /// A table of `rows` rows, or of those that are valid in `only`. A null equals a null in the keys that are
    /// `null_safe`, and nothing in the others. Floats are equal as in Spark.
    pub fn new(keys: &[ArrayRef], null_safe: &[bool], rows: usize, only: Option<&NullBuffer>) -> Result<Self> {
        Self::with_floats(keys, null_safe, rows, only, FloatKeys::Spark)
    }

    /// The same, with a choice of which floats are equal.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use farro_kernels::arrow::array::Float64Array;
    /// use farro_kernels::spark::{group::FloatKeys, join::JoinTable};
    ///
    /// let zeros = Arc::new(Float64Array::from(vec![0.0, -0.0]));
    /// assert_eq!(JoinTable::with_floats(&[zeros], &[false], 2, None, FloatKeys::Bits)?.chains().distinct(), 2);
    /// # Ok::<(), farro_kernels::Error>(())
    /// ```
    pub fn with_floats(
        keys: &[ArrayRef],
        null_safe: &[bool],
        rows: usize,
        only: Option<&NullBuffer>,
        floats: FloatKeys,
    ) -> Result<Self> {
        check_row_count(rows)?;
        let (mut keys, mut positions) = (keys.to_vec(), None);
        if let Some(usable) = usable_rows(&keys, null_safe, rows, only)? {
            let mut rows = vec![0; rows - usable.null_count()];
            indices((&usable).into(), &mut rows)?;
            keys = take_arrays(&keys, positions.insert(UInt32Array::from(rows)), None)?;
        }
        let mut ids = vec![0; positions.as_ref().map_or(rows, UInt32Array::len)];
        let values = if null_safe == [false] { integers(&keys[0]) } else { None };
        let (lookup, distinct) = if keys.is_empty() {
            (Lookup::Keyless, ids.len().min(1))
        } else if let Some(values) = values
            && let Some(table) = PerfectHash::new(&values)?
        {
            table.find(&values, &mut ids)?;
            let distinct = table.len();
            (Lookup::Perfect(table), distinct)
        } else {
            let table = hashed(&keys, floats, &mut ids)?;
            let distinct = table.len();
            (Lookup::Hashed(table.into()), distinct)
        };
        let chains = Chains::new(&ids, distinct, positions.as_ref().map(|positions| &positions.values()[..]))?;
        Ok(Self { null_safe: null_safe.to_vec(), lookup, chains })
    }

    /// The build rows of each id.
    pub fn chains(&self) -> &Chains {
        &self.chains
    }

    /// See [`Chains::reverse`].
    pub fn reverse_chains(&mut self) {
        self.chains.reverse();
    }

    /// The memory that it holds. That counts the buffers of string keys, which it may share with their arrays.
    pub fn bytes(&self) -> usize {
        self.chains.bytes()
            + match &self.lookup {
                Lookup::Keyless => 0,
                Lookup::Perfect(table) => table.bytes(),
                Lookup::Hashed(table) => table.bytes(),
            }
    }

    /// Writes the id of each probe row's key, or [`ABSENT`], which is also what the rows that are null in `only` get.
    pub fn find(&self, keys: &[ArrayRef], only: Option<&NullBuffer>, ids: &mut [u32]) -> Result<()> {
        let usable = usable_rows(keys, &self.null_safe, ids.len(), only)?;
        match &self.lookup {
            _ if self.chains.distinct() == 0 => ids.fill(ABSENT),
            Lookup::Keyless => ids.fill(0),
            Lookup::Perfect(table) => {
                let key = flatten(&keys[0])?;
                let values =
                    integers(&key).ok_or_else(|| Error::unsupported("a join with integers", key.data_type()))?;
                table.find(&values, ids)?;
            }
            Lookup::Hashed(table) => {
                table.check(keys, ids.len())?;
                table.find(keys, ids)?;
            }
        }
        fill_unselected(ids, usable.as_ref().map(Bitmap::from), ABSENT)
    }
}

/// A table of these keys, whose ids it writes.
fn hashed(keys: &[ArrayRef], floats: FloatKeys, ids: &mut [u32]) -> Result<KeyTable> {
    let mut table = KeyTable::new(keys.iter().map(|key| key.data_type()), floats, 0)?;
    let (rows, mut done, mut room) = (ids.len(), 0, ids.len());
    let part = |start: usize, end: usize| Vec::from_iter(keys.iter().map(|key| key.slice(start, end - start)));
    table.share(keys);
    // Keys that repeat in a long cycle look distinct in the first sample.
    for end in [SAMPLE_ROWS, rows / 16] {
        if rows > 8 * SAMPLE_ROWS && end > 2 * done {
            table.reserve(room.min(end))?;
            table.insert(&part(done, end), &mut ids[done..end])?;
            // Among `n` rows drawn from `k` keys, about `n * n / 2k` are repeats.
            let estimate = end.saturating_mul(end).checked_div(2 * (end - table.len())).unwrap_or(rows);
            (done, room) = (end, room.min(1 << 31).min(estimate));
        }
    }
    table.reserve(room)?;
    table.insert(&if done == 0 { Cow::Borrowed(keys) } else { part(done, rows).into() }, &mut ids[done..])?;
    table.compact()?;
    Ok(table)
}

/// The rows of `only` that have no null where it could equal nothing. `None` is all rows.
fn usable_rows(
    keys: &[ArrayRef],
    null_safe: &[bool],
    rows: usize,
    only: Option<&NullBuffer>,
) -> Result<Option<NullBuffer>> {
    check_len("the list of keys", keys.len(), null_safe.len())?;
    keys.iter().try_for_each(|key| check_len("a key", key.len(), rows))?;
    only.iter().try_for_each(|only| check_len("the mask", only.len(), rows))?;
    let strict = keys.iter().zip(null_safe).filter(|(_, null_safe)| !**null_safe);
    let masks = strict.filter_map(|(key, _)| key.logical_nulls()).chain(only.cloned());
    Ok(masks.filter(|mask| mask.null_count() > 0).reduce(|all, mask| NullBuffer::new(all.inner() & mask.inner())))
}
