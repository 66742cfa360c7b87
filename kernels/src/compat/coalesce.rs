//! `arrow_select::coalesce`: makes batches of one size from batches of any, filtering as it copies.

use std::collections::{HashMap, VecDeque};

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BooleanArray, RecordBatch, UInt64Array};
use arrow_buffer::Buffer;
use arrow_data::ArrayData;
use arrow_schema::{ArrowError, DataType, SchemaRef};

use super::builder::{Builder, string_bytes};
use super::concat::concat;
use super::filter::{FilterBuilder, FilterPredicate};
use super::interleave::interleave_record_batch;
use super::selection::{Selection, has_u32_rows};
use super::take::{take, take_record_batch};
use crate::bitmap::{BLOCK, Bitmap, SetBits};

type Result<T = ()> = std::result::Result<T, ArrowError>;

/// Columns start with room for no more rows than this, however large a batch may become.
const MOST_PLANNED: usize = 1 << 16;

/// Joins the rows that are pushed into batches of a target size, in their order.
///
/// The rows that a filter selects go straight into the batch that is being built. Views keep their source's buffers
/// only if they use half of them, and get a copy of their strings otherwise.
///
/// ```
/// use farro_kernels::arrow::array::{BooleanArray, record_batch};
/// use farro_kernels::compat::coalesce::BatchCoalescer;
///
/// let batch = record_batch!(("n", Int32, [7, 8, 9]))?;
/// let mut coalescer = BatchCoalescer::new(batch.schema(), 3);
/// for _ in 0..2 {
///     coalescer.push_batch_with_filter(batch.clone(), &BooleanArray::from(vec![true, false, true]))?;
/// }
/// assert_eq!(coalescer.next_completed_batch(), Some(record_batch!(("n", Int32, [7, 9, 7]))?));
/// assert_eq!(coalescer.get_buffered_rows(), 1);
/// # Ok::<(), farro_kernels::arrow::schema::ArrowError>(())
/// ```
#[derive(Debug)]
pub struct BatchCoalescer {
    schema: SchemaRef,
    target: usize,
    limit: Option<usize>,
    /// Empty unless rows are buffered.
    columns: Vec<Column>,
    /// The bytes of each column's strings in the last batch, which the next is sized for.
    bytes: Vec<usize>,
    rows: usize,
    completed: VecDeque<RecordBatch>,
}

#[derive(Debug)]
enum Column {
    Flat(Builder),
    /// Arrays of any other type, to be concatenated.
    Parts(Vec<ArrayRef>),
}

impl BatchCoalescer {
    /// Every batch but the last will have `target_batch_size` rows, or one if that is 0.
    pub fn new(schema: SchemaRef, target_batch_size: usize) -> Self {
        let (target, bytes) = (target_batch_size.max(1), vec![0; schema.fields().len()]);
        Self { schema, target, limit: None, columns: Vec::new(), bytes, rows: 0, completed: VecDeque::new() }
    }

    /// See [`Self::set_biggest_coalesce_batch_size`].
    pub fn with_biggest_coalesce_batch_size(self, limit: Option<usize>) -> Self {
        Self { limit, ..self }
    }

    /// See [`Self::set_biggest_coalesce_batch_size`].
    pub fn biggest_coalesce_batch_size(&self) -> Option<usize> {
        self.limit
    }

    /// Passes on a batch of more than `limit` rows without a copy, if no rows are buffered or more than that are.
    pub fn set_biggest_coalesce_batch_size(&mut self, limit: Option<usize>) {
        self.limit = limit;
    }

    /// The schema of the batches.
    pub fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    /// Adds a batch's rows. Fails unless its columns have the schema's types.
    pub fn push_batch(&mut self, batch: RecordBatch) -> Result {
        let (mut start, rows) = (0, batch.num_rows());
        self.finish_if_full()?;
        if self.passes_on(rows) {
            self.finish_buffered_batch()?;
            self.completed.push_back(batch);
            return Ok(());
        }
        while start < rows {
            let len = (rows - start).min(self.target - self.rows);
            if len == rows { self.append(&batch, None) } else { self.append(&batch.slice(start, len), None) }?;
            start += len;
        }
        Ok(())
    }

    /// Adds the rows where `filter` is true.
    pub fn push_batch_with_filter(&mut self, batch: RecordBatch, filter: &BooleanArray) -> Result {
        self.push_batch_with_filter_builder(batch, FilterBuilder::new(filter))
    }

    /// Adds the rows that a filter selects. Fails if it is longer than the batch.
    pub fn push_batch_with_filter_builder(&mut self, batch: RecordBatch, filter_builder: FilterBuilder) -> Result {
        self.finish_if_full()?;
        let predicate = filter_builder.optimize().build();
        let (mask, mut start, mut left) = (predicate.mask().bits, 0, predicate.count());
        if mask.len() > batch.num_rows() {
            let (mask, rows) = (mask.len(), batch.num_rows());
            let message = format!("Filter predicate of length {mask} is larger than target array of length {rows}");
            return Err(ArrowError::InvalidArgumentError(message));
        } else if left == mask.len() || self.passes_on(left) || !batch.columns().iter().all(|of| has_u32_rows(of)) {
            return self.push_batch(predicate.filter_record_batch(&batch)?);
        } else if (1..=self.target - self.rows).contains(&left) {
            return self.append(&batch, Some(&predicate));
        }
        while left > 0 {
            let count = left.min(self.target - self.rows);
            let len = rows_with(Bitmap::from(mask).slice(start, mask.len() - start), count);
            let part = FilterBuilder::new(&mask.slice(start, len).into()).optimize().build();
            self.append(&batch.slice(start, len), Some(&part))?;
            (start, left) = (start + len, left - part.count());
        }
        Ok(())
    }

    /// Adds the rows at `indices`.
    pub fn push_batch_with_indices(&mut self, batch: RecordBatch, indices: &dyn Array) -> Result {
        self.push_batch(take_record_batch(&batch, indices)?)
    }

    /// Adds the rows at `indices`, each the number of a batch and of a row in it.
    pub fn push_batch_interleaved(&mut self, batches: &[RecordBatch], indices: &[(usize, usize)]) -> Result {
        if batches.is_empty() {
            let message = "push_batch_interleaved requires at least one input batch";
            return Err(ArrowError::InvalidArgumentError(message.into()));
        }
        self.push_batch(interleave_record_batch(&Vec::from_iter(batches), indices)?)
    }

    /// The rows that are in no completed batch yet.
    pub fn get_buffered_rows(&self) -> usize {
        self.rows
    }

    /// Completes a batch of the buffered rows, if there are any. After an error they are still buffered.
    pub fn finish_buffered_batch(&mut self) -> Result {
        if self.rows == 0 {
            return Ok(());
        }
        for (column, field) in self.columns.iter_mut().zip(self.schema.fields()) {
            if let Column::Parts(parts) = column {
                let name = field.name();
                let failed =
                    |error| ArrowError::ComputeError(format!("Failed to concatenate column '{name}': {error}"));
                *parts = vec![concat_parts(parts).map_err(failed)?];
            }
        }
        let arrays = Vec::from_iter(self.columns.drain(..).map(|column| match column {
            Column::Flat(builder) => builder.finish(),
            Column::Parts(mut parts) => parts.swap_remove(0),
        }));
        self.bytes.iter_mut().zip(&arrays).for_each(|(bytes, array)| *bytes = string_bytes(array));
        // SAFETY: `append` gave each column of the schema these rows, from arrays of its type.
        let batch = unsafe { RecordBatch::new_unchecked(self.schema(), arrays, std::mem::take(&mut self.rows)) };
        self.completed.push_back(batch);
        Ok(())
    }

    /// Whether it holds no rows, buffered or completed.
    pub fn is_empty(&self) -> bool {
        self.rows == 0 && self.completed.is_empty()
    }

    /// Whether [`Self::next_completed_batch`] has one.
    pub fn has_completed_batch(&self) -> bool {
        !self.completed.is_empty()
    }

    /// Takes the oldest completed batch.
    pub fn next_completed_batch(&mut self) -> Option<RecordBatch> {
        self.completed.pop_front()
    }

    /// The bytes of memory that it holds, in buffered rows and completed batches.
    pub fn size(&self) -> usize {
        let buffered = self.columns.iter().map(|column| match column {
            Column::Flat(builder) => builder.size(),
            Column::Parts(parts) => parts.iter().map(|part| part.get_array_memory_size()).sum(),
        });
        buffered.chain(self.completed.iter().map(RecordBatch::get_array_memory_size)).sum()
    }

    fn passes_on(&self, rows: usize) -> bool {
        self.limit.is_some_and(|limit| rows > limit && (self.rows == 0 || self.rows > limit))
    }

    /// Adds rows that fit the buffered batch, to all columns or to none.
    fn append(&mut self, batch: &RecordBatch, filter: Option<&FilterPredicate>) -> Result {
        let (fields, columns) = (self.schema.fields(), batch.num_columns());
        if columns != fields.len() {
            let message = format!("Batch has {columns} columns but BatchCoalescer expects {}", fields.len());
            return Err(ArrowError::InvalidArgumentError(message));
        }
        if self.columns.is_empty() {
            let column = |(field, &bytes): (&arrow_schema::FieldRef, &usize)| {
                let builder = Builder::new(field.data_type(), self.target.min(MOST_PLANNED), bytes + bytes / 8);
                builder.map_or(Column::Parts(Vec::new()), Column::Flat)
            };
            self.columns.extend(fields.iter().zip(&self.bytes).map(column));
        }
        for (at, array) in batch.columns().iter().enumerate() {
            if let Err(error) = self.columns[at].push(fields[at].data_type(), array, filter) {
                for column in &mut self.columns[..at] {
                    column.forget_last(self.rows);
                }
                if let Column::Flat(builder) = &mut self.columns[at] {
                    builder.truncate(self.rows);
                }
                return Err(error);
            }
        }
        self.rows += filter.map_or(batch.num_rows(), |filter| filter.count());
        self.finish_if_full()
    }

    /// A batch stays full only if finishing it has failed, and then takes no more rows.
    fn finish_if_full(&mut self) -> Result {
        if self.rows == self.target { self.finish_buffered_batch() } else { Ok(()) }
    }
}

impl Column {
    fn push(&mut self, data_type: &DataType, array: &ArrayRef, filter: Option<&FilterPredicate>) -> Result {
        match self {
            Self::Flat(builder) => builder.push(array, filter.map(|filter| Selection::Mask(filter.mask())))?,
            Self::Parts(_) if array.data_type() != data_type => {
                return Err(crate::Error::mismatch("concatenation", data_type, array.data_type()).into());
            }
            Self::Parts(parts) => parts.push(filter.map_or_else(|| Ok(array.clone()), |filter| filter.filter(array))?),
        }
        Ok(())
    }

    /// Undoes a push, before which it had `rows` rows.
    fn forget_last(&mut self, rows: usize) {
        match self {
            Self::Flat(builder) => builder.truncate(rows),
            Self::Parts(parts) => drop(parts.pop()),
        }
    }
}

/// Parts that share a dictionary are joined first. `concat` would add its values once for each, and run out of keys.
fn concat_parts(parts: &[ArrayRef]) -> Result<ArrayRef> {
    let (mut sources, mut latest) = (Vec::<(ArrayData, Vec<&dyn Array>, usize)>::new(), HashMap::new());
    let mut places = Vec::new();
    for part in parts {
        let Some(values) = part.as_any_dictionary_opt().map(|part| part.values().to_data()) else { break };
        let source = latest.entry(values.buffers().first().map(Buffer::as_ptr)).or_insert(sources.len());
        if !sources.get(*source).is_some_and(|(known, ..)| known.ptr_eq(&values)) {
            *source = sources.len();
            sources.push((values, Vec::new(), 0));
        }
        let (_, sharing, rows) = &mut sources[*source];
        places.push((*source, *rows..*rows + part.len()));
        sharing.push(part);
        *rows += part.len();
    }
    if sources.len() <= 1 || sources.len() == parts.len() {
        return concat(&Vec::from_iter(parts.iter().map(AsRef::as_ref)));
    }
    let joined = sources.iter().map(|(_, sharing, _)| concat(sharing)).collect::<Result<Vec<_>>>()?;
    let starts = Vec::from_iter(joined.iter().scan(0, |end, rows| Some(std::mem::replace(end, *end + rows.len()))));
    let order = places.into_iter().flat_map(|(source, rows)| starts[source] + rows.start..starts[source] + rows.end);
    let order = UInt64Array::from_iter_values(order.map(|row| row as u64));
    take(&concat(&Vec::from_iter(joined.iter().map(AsRef::as_ref)))?, &order, None)
}

/// The fewest rows at the start of a mask that select `count`, which is not 0, or all of them if they select fewer.
fn rows_with(mask: Bitmap, mut count: usize) -> usize {
    for block in 0..mask.len().div_ceil(BLOCK) {
        let word = mask.word(block);
        match count.checked_sub(word.count_ones() as usize) {
            Some(rest @ 1..) => count = rest,
            _ => return block * BLOCK + SetBits(word).nth(count - 1).expect("the word has so many") + 1,
        }
    }
    mask.len()
}
