//! The last step of a pivot, which spreads rows over columns.

use std::ops::Range;

use arrow_array::{Array, ArrayRef};
use arrow_schema::DataType;

use super::{check_ids, checked, take_rows};
use crate::Result;
use crate::error::{check_len, check_row_count};
use crate::slice::aggregate::grouped::Pick;
use crate::spark::group::{GroupPicks, GroupTable};

/// For each group and each of some labels, the last value that had the label. A null is a label like any other.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::{ArrayRef, Int32Array}, schema::DataType};
///
/// let column = |values: &[i32]| Arc::new(Int32Array::from(values.to_vec())) as ArrayRef;
/// let mut pivots = farro_kernels::spark::aggregate::GroupPivots::new(column(&[2024, 2025]), &DataType::Int32)?;
/// pivots.resize(1);
/// pivots.update(&column(&[2025, 1999, 2024]), &column(&[1, 2, 3]), &[0; 3])?;
/// assert_eq!(pivots.get(0..1)?, [column(&[3]), column(&[1])]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct GroupPivots {
    labels: ArrayRef,
    groups: usize,
    /// One group's after another.
    cells: GroupPicks,
}

impl PartialEq for GroupPivots {
    fn eq(&self, other: &Self) -> bool {
        (&self.labels, &self.cells) == (&other.labels, &other.cells)
    }
}

impl GroupPivots {
    /// For these distinct labels, and values of this type.
    pub fn new(labels: ArrayRef, data_type: &DataType) -> Result<Self> {
        Ok(Self { labels, groups: 0, cells: GroupPicks::new(Pick::Last, data_type)? })
    }

    /// Adds empty groups until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        self.groups = groups;
        self.cells.resize(groups * self.labels.len());
    }

    fn check(&self, ids: &[u32], rows: usize) -> Result<()> {
        check_row_count(self.groups * self.labels.len()).and(check_ids(ids, rows, self.groups))
    }

    /// Takes in each row's label and value.
    pub fn update(&mut self, labels: &ArrayRef, values: &ArrayRef, ids: &[u32]) -> Result<()> {
        self.check(ids, values.len())?;
        let (width, mut table) = (self.labels.len(), GroupTable::new([self.labels.data_type().clone()], 0)?);
        let (mut wanted, mut found) = (vec![0; width], vec![0; ids.len()]);
        table.insert(std::slice::from_ref(&self.labels), &mut wanted)?;
        table.insert(std::slice::from_ref(labels), &mut found)?;
        let mut columns = vec![None; table.len()];
        (0..).zip(wanted).for_each(|(column, label)| columns[label as usize] = Some(column));
        let cell = |row: usize| Some((row as u32, ids[row] * width as u32 + columns[found[row] as usize]?));
        let (rows, cells): (Vec<_>, Vec<_>) = (0..ids.len()).filter_map(cell).unzip();
        self.cells.update(&take_rows(values, &rows)?, &cells)
    }

    /// Takes in a column for each label.
    pub fn merge(&mut self, columns: &[ArrayRef], ids: &[u32]) -> Result<()> {
        check_len("the columns", columns.len(), self.labels.len())?;
        self.check(ids, ids.len())?;
        (0..).zip(columns).try_for_each(|(at, column)| {
            self.cells.update(column, &Vec::from_iter(ids.iter().map(|id| id * columns.len() as u32 + at)))
        })
    }

    /// A column for each label, with a row for each of some groups.
    pub fn get(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        let (groups, width) = (checked(groups, self.groups)?, self.labels.len());
        let cells = self.cells.get(groups.start * width..groups.end * width)?;
        let column = |at| take_rows(&cells, &Vec::from_iter((at..cells.len() as u32).step_by(width)));
        (0..width as u32).map(column).collect()
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.cells.bytes()
    }
}
