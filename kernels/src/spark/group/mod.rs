//! Grouping by keys of any type, their hash, and the sums and extremes of the groups.
//!
//! Nulls are equal to each other, as in SQL's `GROUP BY`. Floats are equal as in Spark, or by their bits as in
//! arrow-rs: see [`FloatKeys`]. Nothing else here is particular to Spark.
//!
//! A row's keys are packed into a few words, with each string or nested value replaced by the number that an
//! [`Interner`] gives it. One [`HashTable`](crate::slice::table::HashTable) then maps the words to ids.

mod codes;
mod column;
mod hash;
mod interner;
mod packer;
mod picks;
mod sums;
mod table;

use std::ops::Range;

use arrow_array::{ArrayRef, UInt32Array};
use arrow_schema::DataType;

pub use self::hash::hash_keys;
pub use self::interner::Interner;
pub use self::picks::GroupPicks;
pub use self::sums::GroupSums;
pub(super) use self::table::KeyTable;
use self::table::StoredKeys;
use crate::Result;
use crate::compat::take::take_arrays;
use crate::error::{check_room, check_row_count};

/// Which floats are the same key, at any depth of a nested value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FloatKeys {
    /// All NaNs are one key, and -0.0 is 0.0. A table gives them back as Java's NaN and as 0.0.
    Spark,
    /// Only the same bits are, as in arrow-rs's comparisons and its row format.
    Bits,
}

/// The distinct keys seen so far, numbered from zero without a gap. With no key columns there is always one group.
///
/// A key column may come as a dictionary of its type, and strings and bytes in any layout. The groups that one batch
/// adds are numbered in no promised order.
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
    table: KeyTable,
}

impl GroupTable {
    /// An empty table for keys of these types. While it has few groups it takes up to about `spare_bytes`, for speed.
    /// Floats are equal as in Spark.
    pub fn new(types: impl IntoIterator<Item = DataType>, spare_bytes: usize) -> Result<Self> {
        Self::with_floats(types, spare_bytes, FloatKeys::Spark)
    }

    /// The same, with a choice of which floats are equal.
    ///
    /// ```
    /// use std::sync::Arc;
    /// use farro_kernels::arrow::{array::Float64Array, schema::DataType};
    /// use farro_kernels::spark::group::{FloatKeys, GroupTable};
    ///
    /// let mut groups = GroupTable::with_floats([DataType::Float64], 0, FloatKeys::Bits)?;
    /// groups.insert(&[Arc::new(Float64Array::from(vec![0.0, -0.0]))], &mut [0; 2])?;
    /// assert_eq!(groups.len(), 2);
    /// # Ok::<(), farro_kernels::Error>(())
    /// ```
    pub fn with_floats(
        types: impl IntoIterator<Item = DataType>,
        spare_bytes: usize,
        floats: FloatKeys,
    ) -> Result<Self> {
        Ok(Self { table: KeyTable::new(Vec::from_iter(types).iter(), floats, spare_bytes)? })
    }

    /// The number of groups.
    pub fn len(&self) -> usize {
        if self.table.columns() == 0 { 1 } else { self.table.len() }
    }

    /// Whether there is no group.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The memory that it holds. While it grows, it briefly holds up to half as much again.
    pub fn bytes(&self) -> usize {
        self.table.bytes()
    }

    /// Writes each row's group, and adds the groups that are new.
    pub fn insert(&mut self, keys: &[ArrayRef], ids: &mut [u32]) -> Result<()> {
        check_row_count(ids.len())?;
        self.table.check(keys, ids.len())?;
        if keys.is_empty() {
            ids.fill(0);
            return Ok(());
        }
        let Some(combinations) = codes::combine(keys, ids)? else { return self.table.insert(keys, ids) };
        codes::replace(ids, combinations, |examples| {
            let mut groups = vec![0; examples.len()];
            self.table.insert(&take_arrays(keys, &UInt32Array::from(examples), None)?, &mut groups)?;
            Ok(groups)
        })
    }

    /// Ends the grouping.
    pub fn into_keys(self) -> Result<GroupKeys> {
        Ok(GroupKeys { len: self.len(), keys: self.table.into_keys()?, max_dictionary: 0 })
    }
}

/// The keys of a [`GroupTable`]'s groups.
#[derive(Debug)]
pub struct GroupKeys {
    len: usize,
    keys: StoredKeys,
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
        self.keys.get(checked(groups, self.len)?, self.max_dictionary)
    }
}

/// The range, if it is within `len` groups. One that ends before its start is empty.
fn checked(groups: Range<usize>, len: usize) -> Result<Range<usize>> {
    check_room("the list of groups", len, groups.end).map(|()| groups.start.min(groups.end)..groups.end)
}
