//! `max_by` and `min_by`.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, BooleanArray};
use arrow_row::{RowConverter, SortField};
use arrow_schema::DataType;

use super::{checked, pick_ids, take_rows};
use crate::Result;
use crate::bitmap::Bitmap;
use crate::compat::nullif::nullif;
use crate::error::{check_len, check_row_count};
use crate::slice::aggregate::grouped::{Groups, Pick, fold};
use crate::spark::group::GroupPicks;
use crate::spark::order::{has_ranks, normalize, ranks};
use crate::spark::values::{byte_views, flatten, value_type};

/// The value at each group's greatest or least key. Of equal keys the last counts, as in Spark, and its value may be null.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::{array::{ArrayRef, Int32Array}, schema::DataType};
///
/// let column = |values: [i32; 3]| Arc::new(Int32Array::from(values.to_vec())) as ArrayRef;
/// let mut picks = farro_kernels::spark::aggregate::GroupPicksBy::new(true, &DataType::Int32, &DataType::Int32)?;
/// picks.resize(1);
/// picks.update(&column([1, 2, 3]), &column([50, 50, 20]), &[0; 3])?;
/// assert_eq!(&*picks.get(0..1)?[0], &Int32Array::from(vec![2]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct GroupPicksBy {
    greatest: bool,
    best: Best,
    values: GroupPicks,
    keys: GroupPicks,
    is_null: Vec<bool>,
}

/// Each group's best key in a form that compares quickly, and the row that it had in its batch.
#[derive(Clone, Debug, PartialEq)]
enum Best {
    /// Complemented, if the least is wanted.
    Ranks(Vec<(i128, u32)>),
    Bytes {
        keys: Vec<(Option<Vec<u8>>, u32)>,
        heap: usize,
    },
}

impl GroupPicksBy {
    /// For values and keys of these types, which have no maps in them.
    pub fn new(greatest: bool, value: &DataType, key: &DataType) -> Result<Self> {
        let best = match has_ranks(value_type(key)) {
            true => Best::Ranks(Vec::new()),
            false => Best::Bytes { keys: Vec::new(), heap: 0 },
        };
        let (values, keys) = (GroupPicks::new(Pick::Last, value)?, GroupPicks::new(Pick::Last, key)?);
        Ok(Self { greatest, best, values, keys, is_null: Vec::new() })
    }

    /// Adds empty groups until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        match &mut self.best {
            Best::Ranks(ranks) => ranks.resize(groups, (i128::MIN, 0)),
            Best::Bytes { keys, .. } => keys.resize(groups, (None, 0)),
        }
        self.values.resize(groups);
        self.keys.resize(groups);
        self.is_null.resize(groups, false);
    }

    /// Takes in a batch, or what [`get`](Self::get) gave. A row whose key is null is skipped.
    pub fn update(&mut self, values: &ArrayRef, keys: &ArrayRef, ids: &[u32]) -> Result<()> {
        check_len("the values", values.len(), ids.len())?;
        check_len("the keys", keys.len(), ids.len())?;
        check_row_count(ids.len())?;
        let rows = self.winners(&flatten(keys)?, ids)?;
        let (values, ids) = (flatten(&take_rows(values, &rows)?)?, pick_ids(ids, &rows));
        ids.iter().enumerate().for_each(|(row, &id)| self.is_null[id as usize] = values.is_null(row));
        self.values.update(&values, &ids)?;
        self.keys.update(&take_rows(keys, &rows)?, &ids)
    }

    /// The rows that are now the best of their groups. Only their values are ever read.
    fn winners(&mut self, column: &ArrayRef, ids: &[u32]) -> Result<Vec<u32>> {
        let (nulls, greatest, mut rows) = (column.logical_nulls(), self.greatest, Vec::new());
        let groups = Groups::new(ids, nulls.as_ref().map(Bitmap::from))?;
        match &mut self.best {
            Best::Ranks(best) => {
                let (ranks, flip) = (ranks(column)?, -i128::from(!greatest));
                fold(groups, best, |best, row| {
                    if ranks[row] ^ flip >= best.0 {
                        *best = (ranks[row] ^ flip, row as u32);
                        rows.push(row as u32);
                    }
                })?;
                rows.retain(|&row| best[ids[row as usize] as usize].1 == row);
            }
            Best::Bytes { keys, heap } => {
                let bytes = match byte_views(column) {
                    Ok(views) => views,
                    Err(_) => {
                        let converter = RowConverter::new(vec![SortField::new(column.data_type().clone())])?;
                        converter.convert_columns(&[normalize(column)?])?.iter().map(|row| Some(row.data())).collect()
                    }
                };
                fold(groups, keys, |(best, best_row), row| {
                    let key = bytes.value(row);
                    if best.as_deref().is_none_or(|best| if greatest { key >= best } else { key <= best }) {
                        let best = best.get_or_insert_default();
                        *heap -= best.capacity();
                        key.clone_into(best);
                        (*heap, *best_row) = (*heap + best.capacity(), row as u32);
                        rows.push(row as u32);
                    }
                })?;
                rows.retain(|&row| keys[ids[row as usize] as usize].1 == row);
            }
        }
        Ok(rows)
    }

    /// The values and the keys of some groups. Both are null for one that has had no key.
    pub fn get(&self, groups: Range<usize>) -> Result<[ArrayRef; 2]> {
        let is_null = BooleanArray::from(self.is_null[checked(groups.clone(), self.is_null.len())?].to_vec());
        Ok([nullif(&self.values.get(groups.clone())?, &is_null)?, self.keys.get(groups)?])
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        let best = match &self.best {
            Best::Ranks(ranks) => ranks.capacity() * size_of::<(i128, u32)>(),
            Best::Bytes { keys, heap } => keys.capacity() * size_of::<(Vec<u8>, u32)>() + heap,
        };
        best + self.values.bytes() + self.keys.bytes() + self.is_null.capacity()
    }
}
