//! Each group's distinct values, for `collect_set`, and with their counts for `percentile` and `mode`.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type};
use arrow_array::{Array, ArrayRef, Int32Array, Int64Array, ListArray, StructArray};
use arrow_schema::{DataType, Field};

use super::{GroupLists, check_ids, checked, counted, doubles, items, pick_ids, ranges, take_rows, valid_rows};
use crate::Result;
use crate::error::check_len;
use crate::spark::group::{FloatKeys, GroupTable};
use crate::spark::values::{flatten, value_type};

/// What a table may take while it is small, for speed.
const SPARE_BYTES: usize = 1 << 16;

/// One table numbers the distinct pairs of a group and a value, so that a group costs no allocation.
#[derive(Debug)]
struct Pairs {
    table: GroupTable,
    values: GroupLists,
}

impl Pairs {
    fn new(data_type: &DataType, floats: FloatKeys) -> Result<Self> {
        let table = GroupTable::with_floats([DataType::Int32, value_type(data_type).clone()], SPARE_BYTES, floats)?;
        Ok(Self { table, values: GroupLists::new(data_type) })
    }

    /// Each row's pair, and whether the row is the first of it.
    fn insert(&mut self, values: &ArrayRef, ids: &[u32]) -> Result<(Vec<u32>, Vec<bool>)> {
        check_ids(ids, values.len(), self.values.sizes().len())?;
        let (known, mut pairs) = (self.table.len(), vec![0; ids.len()]);
        let groups = Int32Array::from(bytemuck::cast_slice::<_, i32>(ids).to_vec());
        self.table.insert(&[Arc::new(groups), values.clone()], &mut pairs)?;
        // The first place stands for all the pairs that were known.
        let mut is_unseen = vec![true; 1 + self.table.len() - known];
        is_unseen[0] = false;
        let is_first = |&pair: &u32| std::mem::take(&mut is_unseen[(pair as usize + 1).saturating_sub(known)]);
        let firsts = pairs.iter().map(is_first).collect();
        Ok((pairs, firsts))
    }

    /// Keeps the values of the flagged rows, and gives those rows.
    fn keep(&mut self, values: &ArrayRef, ids: &[u32], flags: &[bool]) -> Result<Vec<u32>> {
        let rows = Vec::from_iter((0..).zip(flags).filter(|(_, flag)| **flag).map(|(row, _)| row));
        self.values.push(&take_rows(values, &rows)?, &pick_ids(ids, &rows)).map(|()| rows)
    }

    fn bytes(&self) -> usize {
        self.table.bytes() + self.values.bytes()
    }
}

/// Each group's distinct values, in the order of their first rows. As in Spark, the two zeros are one value and each
/// NaN is one of its own, but floats inside a list or a struct are told apart by their bits.
///
/// It also follows the size of the table that Scala's `HashSet` would have, for [`in_hash_set_order`](super::in_hash_set_order).
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::{ArrayRef, Int32Array}, schema::DataType};
///
/// let mut sets = farro_kernels::spark::aggregate::GroupSets::new(&DataType::Int32)?;
/// sets.resize(1);
/// sets.update(&(Arc::new(Int32Array::from(vec![7, 3, 7])) as ArrayRef), &[0; 3])?;
/// let (lists, buckets) = sets.get(0..1)?;
/// assert_eq!((&*lists.value(0), buckets), (&Int32Array::from(vec![7, 3]) as _, vec![16]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct GroupSets {
    pairs: Pairs,
    tables: Vec<HashSetSize>,
}

#[derive(Clone, Copy, Debug)]
struct HashSetSize {
    len: u32,
    buckets: u32,
}

const MAX_BUCKETS: u32 = 1 << 30;

impl GroupSets {
    /// For values of this type, which has no map in it.
    pub fn new(data_type: &DataType) -> Result<Self> {
        let floats = if value_type(data_type).is_floating() { FloatKeys::Spark } else { FloatKeys::Bits };
        Ok(Self { pairs: Pairs::new(data_type, floats)?, tables: Vec::new() })
    }

    /// Adds empty groups until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        self.pairs.values.resize(groups);
        self.tables.resize(groups.max(self.tables.len()), HashSetSize { len: 0, buckets: 16 });
    }

    /// Adds each value to its group's.
    pub fn update(&mut self, values: &ArrayRef, ids: &[u32]) -> Result<()> {
        if let Some(rows) = valid_rows(values) {
            check_len("the ids", ids.len(), values.len())?;
            return self.update(&take_rows(values, &rows)?, &pick_ids(ids, &rows));
        }
        for (is_new, &id) in self.add(values, ids)?.into_iter().zip(ids) {
            // Scala makes room before it knows whether the value is new.
            let HashSetSize { len, buckets } = &mut self.tables[id as usize];
            *buckets <<= u32::from(*len + 1 >= *buckets / 4 * 3 && *buckets < MAX_BUCKETS);
            *len += u32::from(is_new);
        }
        Ok(())
    }

    /// Adds each list's items to its group's. Without their tables' `buckets`, it does so as Spark merges its buffers:
    /// a table grows to fit each list, but not their union.
    pub fn merge(&mut self, lists: &ListArray, buckets: Option<&[u32]>, ids: &[u32]) -> Result<()> {
        check_ids(ids, lists.len(), self.tables.len())?;
        check_len("the buckets", buckets.map_or(ids.len(), <[u32]>::len), ids.len())?;
        for (row, (list, &id)) in ranges(lists).zip(ids).enumerate() {
            let wanted = buckets.map_or((list.len() + 1) * 4 / 3, |buckets| buckets[row] as usize);
            let table = &mut self.tables[id as usize];
            table.buckets = table.buckets.max(wanted.min(MAX_BUCKETS as usize).next_power_of_two() as u32);
        }
        let (items, ids) = items(lists, ids)?;
        for (is_new, id) in self.add(&items, &ids)?.into_iter().zip(ids) {
            self.tables[id as usize].len += u32::from(is_new);
        }
        Ok(())
    }

    /// Says which values were new.
    fn add(&mut self, values: &ArrayRef, ids: &[u32]) -> Result<Vec<bool>> {
        let (_, mut is_new) = self.pairs.insert(values, ids)?;
        if value_type(values.data_type()).is_floating() {
            is_new.iter_mut().zip(&doubles(values)?).for_each(|(is_new, value)| *is_new |= value.is_nan());
        }
        self.pairs.keep(values, ids, &is_new).map(|_| is_new)
    }

    /// The values of some groups, and the number of buckets in the table of each.
    pub fn get(&self, groups: Range<usize>) -> Result<(ListArray, Vec<u32>)> {
        let tables = &self.tables[checked(groups.clone(), self.tables.len())?];
        Ok((self.pairs.values.get(groups)?, tables.iter().map(|table| table.buckets).collect()))
    }

    /// The bytes of each group's values.
    pub fn sizes(&self) -> &[usize] {
        self.pairs.values.sizes()
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.pairs.bytes() + self.tables.capacity() * size_of::<HashSetSize>()
    }
}

/// Each group's distinct values with their counts, in the order of their first rows. As in Spark, all NaNs are one value
/// and the two zeros are two.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::{ArrayRef, Int32Array, Int64Array, cast::AsArray}, schema::DataType};
///
/// let mut counts = farro_kernels::spark::aggregate::GroupCounts::new(&DataType::Int32)?;
/// counts.resize(1);
/// counts.update(&(Arc::new(Int32Array::from(vec![7, 3, 7])) as ArrayRef), None, &[0; 3])?;
/// assert_eq!(&**counts.get(0..1)?.values().as_struct().column(1), &Int64Array::from(vec![2, 1]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct GroupCounts {
    pairs: Pairs,
    /// By pair.
    counts: Vec<i64>,
    /// The pair of each value that is kept.
    kept: Vec<u32>,
}

impl GroupCounts {
    /// For values of this type, which has no map in it.
    pub fn new(data_type: &DataType) -> Result<Self> {
        Ok(Self { pairs: Pairs::new(data_type, FloatKeys::Bits)?, counts: Vec::new(), kept: Vec::new() })
    }

    /// Adds empty groups until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        self.pairs.values.resize(groups);
    }

    /// Counts each value once, or as often as `frequencies` says. Counts wrap around.
    pub fn update(&mut self, values: &ArrayRef, frequencies: Option<&[i64]>, ids: &[u32]) -> Result<()> {
        check_len("the frequencies", frequencies.map_or(ids.len(), <[i64]>::len), ids.len())?;
        if let Some(rows) = valid_rows(values) {
            check_len("the ids", ids.len(), values.len())?;
            let frequencies = frequencies.map(|all| Vec::from_iter(rows.iter().map(|&row| all[row as usize])));
            return self.update(&take_rows(values, &rows)?, frequencies.as_deref(), &pick_ids(ids, &rows));
        }
        let values = with_one_nan(values)?;
        let (pairs, is_first) = self.pairs.insert(&values, ids)?;
        self.kept.extend(pick_ids(&pairs, &self.pairs.keep(&values, ids, &is_first)?));
        self.counts.resize(self.kept.len(), 0);
        for (row, pair) in pairs.into_iter().enumerate() {
            let count = &mut self.counts[pair as usize];
            *count = count.wrapping_add(frequencies.map_or(1, |frequencies| frequencies[row]));
        }
        Ok(())
    }

    /// Adds each list's counts to its group's.
    pub fn merge(&mut self, lists: &ListArray, ids: &[u32]) -> Result<()> {
        let (items, ids) = items(lists, ids)?;
        counted(&items).and_then(|(values, counts)| self.update(values, Some(counts), &ids))
    }

    /// For each of some groups, a list of structs of a value and its count.
    pub fn get(&self, groups: Range<usize>) -> Result<ListArray> {
        self.pairs.values.get_with(groups, |values, rows| {
            let counts = rows.iter().map(|&row| self.counts[self.kept[row as usize] as usize]);
            let fields =
                vec![Field::new("c0", values.data_type().clone(), true), Field::new("c1", DataType::Int64, true)];
            Arc::new(StructArray::new(
                fields.into(),
                vec![values, Arc::new(Int64Array::from_iter_values(counts))],
                None,
            ))
        })
    }

    /// The bytes of each group's values, without their counts.
    pub fn sizes(&self) -> &[usize] {
        self.pairs.values.sizes()
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.pairs.bytes() + 8 * self.counts.capacity() + 4 * self.kept.capacity()
    }
}

fn with_one_nan(values: &ArrayRef) -> Result<ArrayRef> {
    Ok(match value_type(values.data_type()) {
        DataType::Float32 => {
            let one = |value: f32| if value.is_nan() { f32::NAN } else { value };
            Arc::new(flatten(values)?.as_primitive::<Float32Type>().unary::<_, Float32Type>(one))
        }
        DataType::Float64 => {
            let one = |value: f64| if value.is_nan() { f64::NAN } else { value };
            Arc::new(flatten(values)?.as_primitive::<Float64Type>().unary::<_, Float64Type>(one))
        }
        _ => values.clone(),
    })
}
