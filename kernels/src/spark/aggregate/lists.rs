//! `collect_list`.

use std::ops::Range;
use std::sync::OnceLock;

use arrow_array::{Array, ArrayRef, ListArray, new_empty_array};
use arrow_schema::DataType;

use super::{check_ids, checked, items, lists_of, pick_ids, take_rows, valid_rows};
use crate::compat::concat::concat;
use crate::error::{check_len, check_row_count};
use crate::slice::partition::permutation;
use crate::spark::size::{add_row_sizes, array_bytes, compact};
use crate::spark::values::{flatten, value_type};
use crate::{Error, Result};

/// Each group's values, in the order of their rows. Batches are only appended, and are sorted by group when read.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::{ArrayRef, Int32Array}, schema::DataType};
///
/// let mut lists = farro_kernels::spark::aggregate::GroupLists::new(&DataType::Int32);
/// lists.resize(2);
/// lists.update(&(Arc::new(Int32Array::from(vec![Some(7), None, Some(3)])) as ArrayRef), &[0, 1, 0])?;
/// assert_eq!(&*lists.get(0..2)?.value(0), &Int32Array::from(vec![7, 3]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GroupLists {
    data_type: DataType,
    chunks: Vec<ArrayRef>,
    chunk_bytes: usize,
    /// The group of each value.
    ids: Vec<u32>,
    sizes: Vec<usize>,
    sorted: OnceLock<Sorted>,
}

#[derive(Clone, Debug)]
struct Sorted {
    /// All the chunks.
    values: ArrayRef,
    /// Where each group's rows start among `rows`.
    offsets: Vec<u32>,
    rows: Vec<u32>,
}

impl GroupLists {
    /// For values of this type.
    pub fn new(data_type: &DataType) -> Self {
        let (data_type, sorted) = (value_type(data_type).clone(), OnceLock::new());
        Self { data_type, chunks: Vec::new(), chunk_bytes: 0, ids: Vec::new(), sizes: Vec::new(), sorted }
    }

    /// The type of its values.
    pub fn data_type(&self) -> &DataType {
        &self.data_type
    }

    /// Adds empty groups until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        if groups > self.sizes.len() {
            self.unsort();
            self.sizes.resize(groups, 0);
        }
    }

    /// Appends each value to its group's.
    pub fn update(&mut self, values: &ArrayRef, ids: &[u32]) -> Result<()> {
        check_len("the ids", ids.len(), values.len())?;
        match valid_rows(values) {
            Some(rows) => self.push(&take_rows(values, &rows)?, &pick_ids(ids, &rows)),
            // A slice would hold on to the rest of its array.
            None => self.push(&take_rows(values, &Vec::from_iter(0..ids.len() as u32))?, ids),
        }
    }

    /// Appends each list's items to its group's.
    pub fn merge(&mut self, lists: &ListArray, ids: &[u32]) -> Result<()> {
        items(lists, ids).and_then(|(items, ids)| self.push(&items, &ids))
    }

    pub(super) fn push(&mut self, values: &ArrayRef, ids: &[u32]) -> Result<()> {
        check_ids(ids, values.len(), self.sizes.len())?;
        check_row_count(self.ids.len() + ids.len())?;
        if !value_type(values.data_type()).equals_datatype(&self.data_type) {
            return Err(Error::mismatch("collecting by group", &self.data_type, values.data_type()));
        } else if ids.is_empty() {
            return Ok(());
        }
        let (values, mut sizes) = (compact(&flatten(values)?)?, vec![0; ids.len()]);
        add_row_sizes(std::slice::from_ref(&values), &mut sizes)?;
        ids.iter().zip(sizes).for_each(|(&id, size)| self.sizes[id as usize] += size);
        self.unsort();
        self.ids.extend_from_slice(ids);
        self.chunk_bytes += array_bytes(&values);
        self.chunks.push(values);
        Ok(())
    }

    fn unsort(&mut self) {
        if let Some(sorted) = self.sorted.take() {
            self.chunks = vec![sorted.values];
        }
    }

    fn sorted(&self) -> Result<&Sorted> {
        if let Some(sorted) = self.sorted.get() {
            return Ok(sorted);
        }
        let values = match &self.chunks[..] {
            [] => new_empty_array(&self.data_type),
            chunks => concat(&Vec::from_iter(chunks.iter().map(AsRef::as_ref)))?,
        };
        let (mut offsets, mut rows) = (vec![0; self.sizes.len() + 1], vec![0; self.ids.len()]);
        permutation(&self.ids, &mut offsets, &mut rows)?;
        Ok(self.sorted.get_or_init(|| Sorted { values, offsets, rows }))
    }

    /// The lists of some groups.
    pub fn get(&self, groups: Range<usize>) -> Result<ListArray> {
        self.get_with(groups, |values, _| values)
    }

    /// The same, with what `items` makes of their values and of those values' positions among all that were pushed.
    pub(super) fn get_with(
        &self,
        groups: Range<usize>,
        items: impl FnOnce(ArrayRef, &[u32]) -> ArrayRef,
    ) -> Result<ListArray> {
        let (groups, Sorted { values, offsets, rows }) = (checked(groups, self.sizes.len())?, self.sorted()?);
        let rows = &rows[offsets[groups.start] as usize..offsets[groups.end] as usize];
        let lengths = groups.map(|group| (offsets[group + 1] - offsets[group]) as usize);
        lists_of(lengths, items(take_rows(values, rows)?, rows), None)
    }

    /// The bytes of each group's values.
    pub fn sizes(&self) -> &[usize] {
        &self.sizes
    }

    /// The memory that it holds while it is read, when it has the values twice.
    pub fn bytes(&self) -> usize {
        2 * self.chunk_bytes + 4 * (self.ids.capacity() + self.ids.len()) + 12 * self.sizes.capacity()
    }
}
