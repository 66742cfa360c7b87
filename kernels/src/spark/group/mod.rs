//! Grouping by keys of any type. As in Spark, nulls are equal, NaNs are equal, and -0.0 is 0.0.
//!
//! A row's keys are packed into a few words, with each string or nested value replaced by the number that an
//! [`Interner`] gives it. One [`HashTable`] then maps the words to ids.

mod codes;
mod interner;
mod packer;

use std::ops::Range;

use arrow_array::{ArrayRef, UInt32Array};
use arrow_schema::DataType;

pub use self::interner::Interner;
pub(super) use self::packer::KeyPacker;
use self::packer::KeyUnpacker;
use crate::Result;
use crate::compat::take::take_arrays;
use crate::error::{check_len, check_room, check_row_count};
use crate::slice::table::HashTable;

/// How many groups are moved to a wider table at a time.
const MOVED_GROUPS: usize = 8192;

/// The distinct keys seen so far, numbered from zero without a gap. With no key columns there is always one group.
///
/// A key column may come as a dictionary of its type. Strings and bytes are quickest as views.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::StringViewArray, schema::DataType};
/// use farro_kernels::spark::group::GroupTable;
///
/// let (mut groups, mut ids) = (GroupTable::new([DataType::Utf8View], 1 << 20)?, [0; 3]);
/// groups.insert(&[Arc::new(StringViewArray::from(vec![Some("rye"), None, Some("rye")]))], &mut ids)?;
/// assert_eq!(ids, [0, 1, 0]);
/// assert_eq!(&*groups.into_keys()?.get(0..2)?[0], &StringViewArray::from(vec![Some("rye"), None]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct GroupTable {
    types: Vec<DataType>,
    /// Whether a key has been null. Most that may be never are, and are narrower without a bit for it.
    has_nulls: bool,
    packer: KeyPacker,
    table: HashTable,
    spare_bytes: usize,
}

impl GroupTable {
    /// An empty table for keys of these types. While it has few groups it takes up to about `spare_bytes`, for speed.
    pub fn new(types: impl IntoIterator<Item = DataType>, spare_bytes: usize) -> Result<Self> {
        Self::empty(types.into_iter().collect(), false, spare_bytes)
    }

    fn empty(types: Vec<DataType>, has_nulls: bool, spare_bytes: usize) -> Result<Self> {
        let packer = KeyPacker::new(types.iter().map(|data_type| (data_type, has_nulls)))?;
        let table = HashTable::new(packer.width())?.with_spare_bytes(spare_bytes);
        Ok(Self { types, has_nulls, packer, table, spare_bytes })
    }

    /// The number of groups.
    pub fn len(&self) -> usize {
        if self.types.is_empty() { 1 } else { self.table.len() }
    }

    /// Whether there is no group.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory that it holds. While it grows, it briefly holds up to half as much again.
    pub fn bytes(&self) -> usize {
        self.packer.bytes() + self.table.bytes()
    }

    /// Writes each row's group, and adds the groups that are new.
    pub fn insert(&mut self, keys: &[ArrayRef], ids: &mut [u32]) -> Result<()> {
        check_len("the list of keys", keys.len(), self.types.len())?;
        check_row_count(ids.len())?;
        keys.iter().try_for_each(|key| check_len("a key", key.len(), ids.len()))?;
        if keys.is_empty() {
            ids.fill(0);
            return Ok(());
        }
        if !self.has_nulls && keys.iter().any(|key| key.logical_null_count() > 0) {
            self.allow_nulls()?;
        }
        let Some(combinations) = codes::combine(keys, ids)? else { return self.look_up(keys, ids) };
        codes::replace(ids, combinations, |examples| {
            let mut groups = vec![0; examples.len()];
            self.look_up(&take_arrays(keys, &UInt32Array::from(examples), None)?, &mut groups)?;
            Ok(groups)
        })
    }

    /// Ends the grouping.
    pub fn into_keys(self) -> Result<GroupKeys> {
        Ok(GroupKeys { len: self.len(), unpacker: self.packer.into_unpacker()?, table: self.table, max_dictionary: 0 })
    }

    /// Moves the groups, which keep their ids, to a table that tells nulls from zeros.
    fn allow_nulls(&mut self) -> Result<()> {
        let old = std::mem::replace(self, Self::empty(self.types.clone(), true, self.spare_bytes)?).into_keys()?;
        (0..old.len).step_by(MOVED_GROUPS).try_for_each(|start| {
            let groups = start..old.len.min(start + MOVED_GROUPS);
            self.look_up(&old.get(groups.clone())?, &mut vec![0; groups.len()])
        })
    }

    fn look_up(&mut self, keys: &[ArrayRef], ids: &mut [u32]) -> Result<()> {
        self.table.insert(&self.packer.pack(keys, ids.len())?, ids)
    }
}

/// The keys of a [`GroupTable`]'s groups.
#[derive(Debug)]
pub struct GroupKeys {
    len: usize,
    unpacker: KeyUnpacker,
    table: HashTable,
    max_dictionary: usize,
}

impl GroupKeys {
    /// Gives a column of views as a dictionary with `Int32` keys if it has up to `max_values` distinct values, and at
    /// least twice as many groups are asked for.
    pub fn with_dictionaries(self, max_values: usize) -> Self {
        Self { max_dictionary: max_values, ..self }
    }

    /// A column for each key, with a row for each of these groups.
    pub fn get(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        check_room("the list of groups", self.len, groups.end)?;
        let width = self.unpacker.width();
        let words = self.table.keys().get(groups.start.min(groups.end) * width..groups.end * width);
        self.unpacker.unpack(words.unwrap_or_default(), self.max_dictionary)
    }
}
