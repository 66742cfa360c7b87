//! The loops of the higher-order functions. The caller evaluates the lambda, on columns of many rows' items.

use std::cmp::Reverse;
use std::ops::Range;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, Int32Array, UInt32Array, make_array};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_data::ArrayData;
use arrow_schema::DataType;

use super::operand::{Lists, Marks};
use super::picks::{NULL, Picks, gather, list, map, positions};
use crate::compat::concat::concat;
use crate::compat::filter::filter;
use crate::compat::take::take_arrays;
use crate::error::check_len;
use crate::spark::size::compact;
use crate::{Error, Result};

/// The items of the lists, or the entries of the maps, that are not null. Each method that takes a lambda's results
/// takes one for each item.
///
/// ```
/// use farro_kernels::arrow::array::{BooleanArray, ListArray, types::Int32Type};
/// use farro_kernels::spark::list::Items;
///
/// let lists = ListArray::from_iter_primitive::<Int32Type, _, _>([Some(vec![Some(1), Some(2)]), Some(vec![])]);
/// let is_even = BooleanArray::from(vec![false, true]);
/// assert_eq!(Items::of(&lists)?.exists(&is_even)?, BooleanArray::from(vec![true, false]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct Items {
    offsets: OffsetBuffer<i32>,
    nulls: Option<NullBuffer>,
    values: ArrayRef,
    is_map: bool,
}

impl Items {
    /// They are copied only if some lie under a null.
    pub fn of(array: &dyn Array) -> Result<Self> {
        let (lists, nulls) = (Lists::of(array)?, array.nulls().filter(|nulls| nulls.null_count() > 0).cloned());
        let hides_items = |nulls: &NullBuffer| (!nulls.inner()).set_indices().any(|row| !lists.range(row).is_empty());
        let (offsets, values) = if nulls.as_ref().is_some_and(hides_items) {
            let picks = Picks::collect((array.len(), nulls.clone()), lists.items.len(), |row, out| {
                out.extend(positions(lists.range(row), 0));
                Ok(())
            })?;
            (picks.offsets, gather(&lists.items, picks.positions)?)
        } else {
            (lists.offsets(), lists.items)
        };
        Ok(Self { offsets, nulls, values, is_map: array.as_map_opt().is_some() })
    }

    /// All of them, in order. Those of maps are structs of a key and a value.
    pub fn values(&self) -> &ArrayRef {
        &self.values
    }

    /// Where a row's are among them.
    #[inline(always)]
    pub fn range(&self, row: usize) -> Range<usize> {
        self.offsets[row] as usize..self.offsets[row + 1] as usize
    }

    /// The rows from that of the first of some items to that of the last.
    pub fn rows(&self, items: Range<usize>) -> Range<usize> {
        let ends = &self.offsets[1..];
        let first = ends.partition_point(|&end| end as usize <= items.start);
        first..self.offsets.partition_point(|&start| (start as usize) < items.end).clamp(first, ends.len())
    }

    /// The row of each of some items, counted from the first one's.
    pub fn owners(&self, items: Range<usize>) -> Int32Array {
        let mut owners = Vec::with_capacity(items.len());
        for (row, owner) in self.rows(items.clone()).zip(0..) {
            owners.resize(self.range(row).end.min(items.end) - items.start, owner);
        }
        owners.into()
    }

    /// Each one's position in its list, counted from 0.
    pub fn positions(&self) -> Int32Array {
        let mut positions = Vec::with_capacity(self.values.len());
        self.offsets.windows(2).for_each(|ends| positions.extend(0..ends[1] - ends[0]));
        positions.into()
    }

    /// Lists of the results.
    pub fn to_lists(&self, results: ArrayRef) -> Result<ArrayRef> {
        check_len("the results", results.len(), self.values.len())?;
        list(self.offsets.clone(), results, self.nulls.clone())
    }

    /// Maps from the first field of each item to its result.
    pub fn to_maps(&self, results: ArrayRef) -> Result<ArrayRef> {
        let keys = self.values.as_struct_opt().and_then(|entries| entries.columns().first());
        let keys = keys.ok_or_else(|| Error::unsupported("a map's entries", self.values.data_type()))?;
        map(self.offsets.clone(), [keys.clone(), results], self.nulls.clone())
    }

    /// The lists or maps with just the items whose result is true.
    pub fn filter(&self, results: &BooleanArray) -> Result<ArrayRef> {
        check_len("the results", results.len(), self.values.len())?;
        let kept = results.nulls().map_or_else(|| results.values().clone(), |nulls| results.values() & nulls.inner());
        let count = |row| self.range(row).filter(|&item| kept.value(item)).count();
        let offsets = OffsetBuffer::from_lengths((0..self.offsets.len() - 1).map(count));
        let values = filter(&self.values, &kept.into())?;
        match self.is_map {
            true => map(offsets, [0, 1].map(|at| values.as_struct().column(at).clone()), self.nulls.clone()),
            false => list(offsets, values, self.nulls.clone()),
        }
    }

    /// The three-valued `OR` of each row's results.
    pub fn exists(&self, results: &BooleanArray) -> Result<BooleanArray> {
        self.reduce(results, true)
    }

    /// Their three-valued `AND`.
    pub fn for_all(&self, results: &BooleanArray) -> Result<BooleanArray> {
        self.reduce(results, false)
    }

    fn reduce(&self, results: &BooleanArray, decisive: bool) -> Result<BooleanArray> {
        check_len("the results", results.len(), self.values.len())?;
        let decides = if decisive { results.values().clone() } else { !results.values() };
        let decides = Marks(Some(results.nulls().map_or_else(|| decides.clone(), |nulls| &decides & nulls.inner())));
        let is_null = Marks(results.nulls().map(|nulls| !nulls.inner()));
        let (values, nulls) = crate::map::bits::<Error>(self.offsets.len() - 1, self.nulls.clone(), |row| {
            let is_decided = decides.first(self.range(row)).is_some();
            Ok((is_decided || is_null.first(self.range(row)).is_none()).then_some(is_decided == decisive))
        })?;
        Ok(BooleanArray::new(values, nulls))
    }
}

/// Spark's `aggregate`: merges the items of each list into its state in turn, from `zero`, and finishes that.
///
/// `merge` is called once for each position, with the states and the items of all the lists that reach it, followed by
/// their rows of the `captured` columns. `finish` is called once, with the states of the lists that are not null,
/// followed by the same.
pub fn fold<E: From<Error>>(
    lists: &dyn Array,
    zero: &ArrayRef,
    captured: &[ArrayRef],
    mut merge: impl FnMut(Vec<ArrayRef>) -> Result<ArrayRef, E>,
    finish: impl FnOnce(Vec<ArrayRef>) -> Result<ArrayRef, E>,
) -> Result<ArrayRef, E> {
    // With the longest lists first, the rows that go on are always a slice.
    let (mut order, mut ranks) =
        (Vec::from_iter((0..lists.len()).filter(|&row| lists.is_valid(row))), vec![NULL; lists.len()]);
    let lists = Lists::of(lists)?;
    order.sort_by_key(|&row| Reverse(lists.range(row).len()));
    order.iter().zip(0..).for_each(|(&row, rank)| ranks[row] = rank);
    let ranges = Vec::from_iter(order.iter().map(|&row| positions(lists.range(row), 0)));
    let order = UInt32Array::from_iter_values(order.iter().map(|&row| row as u32));
    let mut captured =
        take_arrays(&[captured, std::slice::from_ref(zero)].concat(), &order, None).map_err(Error::from)?;
    let (mut states, mut finished) = (captured.remove(captured.len() - 1), Vec::new());
    for position in 0.. {
        let going = ranges.partition_point(|range| range.len() > position as usize);
        if going == 0 {
            break;
        } else if going < states.len() {
            // A slice would keep the states that go on.
            finished.push(compact(&gather(&states, (going as u32..states.len() as u32).collect())?)?);
        }
        let items = gather(&lists.items, ranges[..going].iter().map(|range| range.start + position).collect())?;
        let columns = [&states, &items].into_iter().chain(&captured).map(|column| column.slice(0, going));
        states = with_few_buffers(merge(columns.collect())?)?;
        check_len("the states", states.len(), going)?;
    }
    let parts = Vec::from_iter([&states].into_iter().chain(finished.iter().rev()).map(AsRef::as_ref));
    captured.insert(0, concat(&parts).map_err(Error::from)?);
    Ok(gather(&finish(captured)?, ranks)?)
}

/// Kernels on views join the buffers of their operands, so a state that is used twice would double its own at each step.
fn with_few_buffers(states: ArrayRef) -> Result<ArrayRef> {
    fn has_many(data: &ArrayData) -> bool {
        data.buffers().len() > 64 || data.child_data().iter().any(has_many)
    }
    fn compacted(data: ArrayData) -> Result<ArrayData> {
        Ok(match data.data_type() {
            _ if !has_many(&data) => data,
            DataType::Utf8View => make_array(data).as_string_view().gc().into_data(),
            DataType::BinaryView => make_array(data).as_binary_view().gc().into_data(),
            _ => {
                let children = data.child_data().iter().cloned().map(compacted).collect::<Result<_>>()?;
                data.into_builder().child_data(children).build()?
            }
        })
    }
    Ok(if states.data_type().is_primitive() { states } else { make_array(compacted(states.to_data())?) })
}
