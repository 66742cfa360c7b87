//! The trait that an aggregate implements, and the handle through which operators use it.

use std::any::Any;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::{Array, ArrayRef, StructArray};
use farro_kernels::arrow::buffer::{ArrowNativeType, NullBuffer, ScalarBuffer};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::cast::cast;
use farro_kernels::slice::Bitmap;
use farro_kernels::slice::aggregate::grouped::Groups;

use super::{Column, Sliding};
use crate::array::rows_without_nulls;
use crate::types::struct_fields;
use crate::{Error, Result};

/// The states of one aggregate, one for each group.
///
/// An implementation is also `Clone` and `PartialEq`. A plan holds one that has no groups: each table starts from a clone
/// of it, and calls whose accumulators and arguments are equal share their states.
pub trait Accumulator: Debug + Send + Sync + 'static {
    /// What `explain` calls its state.
    fn name(&self) -> &'static str;

    /// The columns that hold a state between stages and in spills. An object is one `BinaryView`, serialized.
    fn state_types(&self) -> Vec<DataType>;

    /// Adds empty states until there are `groups`.
    fn resize(&mut self, groups: usize);

    /// Takes in arguments.
    fn update(&mut self, rows: &Rows) -> Result<()>;

    /// Takes in what [`state`](Self::state) gave.
    fn merge(&mut self, rows: &Rows) -> Result<()>;

    /// The states of some groups, as columns.
    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>>;

    /// The same, for groups that will only be [`finish`](Self::finish)ed.
    fn final_state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        self.state(groups)
    }

    /// The same, as they are once Spark has set them aside for a sort and read them back.
    fn reloaded_state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        self.state(groups)
    }

    /// The results, from what [`state`](Self::state) gave. By default they are its first column.
    fn finish(&self, state: &[ArrayRef]) -> Result<ArrayRef> {
        Ok(state[0].clone())
    }

    /// The memory that it holds. This is asked after every batch.
    fn bytes(&self) -> usize;

    /// Whether what it holds outside those [`bytes`](Self::bytes) is over a limit of its own.
    fn is_full(&self) -> bool {
        false
    }

    /// The bytes of each group's state as columns, if a state can be larger than the rows that it has taken in.
    fn state_sizes(&self) -> Option<Vec<usize>> {
        None
    }

    /// False if all that matters of its arguments is whether they are null.
    fn reads_values(&self) -> bool {
        true
    }

    /// A quicker way to the states of window frames. Without one, a frame is [`update`](Self::update)d from its start,
    /// unless the frame before it has the same start.
    fn sliding(&self, _arguments: &[Column]) -> Result<Option<Sliding<Vec<ArrayRef>>>> {
        Ok(None)
    }
}

/// A batch as an accumulator sees it. A row with a null in any column does not count.
#[derive(Debug)]
pub struct Rows<'a> {
    /// Each row's group.
    pub ids: &'a [u32],
    /// The arguments or the states. Strings may be dictionaries.
    pub columns: &'a [ArrayRef],
    /// The rows to skip, if there are any.
    pub nulls: Option<NullBuffer>,
}

impl Rows<'_> {
    /// The rows that count, as the kernels take them.
    pub fn mask(&self) -> Option<Bitmap<'_>> {
        self.nulls.as_ref().map(Bitmap::from)
    }

    /// The rows that count and their groups, as the kernels take them.
    pub fn groups(&self) -> Groups<'_> {
        Groups::new(self.ids, self.mask()).expect("each row has an id")
    }

    /// The values of a column whose native type is `T`.
    pub fn values<T: ArrowNativeType>(&self, column: usize) -> ScalarBuffer<T> {
        native(&self.columns[column])
    }

    /// The values of a column of any numbers, as floats.
    pub fn floats(&self, column: usize) -> Result<ScalarBuffer<f64>> {
        Ok(native(&cast(&self.columns[column], &DataType::Float64)?))
    }
}

/// Columns as the fields of one struct.
pub(super) fn as_struct(columns: &[ArrayRef]) -> Result<ArrayRef> {
    let fields = struct_fields(columns.iter().map(|column| column.data_type().clone()));
    Ok(Arc::new(StructArray::try_new(fields, columns.to_vec(), None)?))
}

/// The values of a column whose native type is `T`, with anything under its nulls.
pub(super) fn native<T: ArrowNativeType>(column: &dyn Array) -> ScalarBuffer<T> {
    debug_assert_eq!(column.data_type().primitive_width(), Some(size_of::<T>()));
    let data = column.to_data();
    ScalarBuffer::new(data.buffers()[0].clone(), data.offset(), data.len())
}

/// `Clone` and `PartialEq` for a trait object.
trait Erased: Accumulator + Any {
    fn boxed(&self) -> Box<dyn Erased>;
    fn equals(&self, other: &dyn Any) -> bool;
}

impl<A: Accumulator + Clone + PartialEq> Erased for A {
    fn boxed(&self) -> Box<dyn Erased> {
        Box::new(self.clone())
    }

    fn equals(&self, other: &dyn Any) -> bool {
        other.downcast_ref() == Some(self)
    }
}

/// An [`Accumulator`] of any type, and the call to which its errors belong.
#[derive(Debug)]
pub struct States {
    accumulator: Box<dyn Erased>,
    pub(super) call: Option<u32>,
}

impl States {
    pub(super) fn new(accumulator: impl Accumulator + Clone + PartialEq) -> Self {
        Self { accumulator: Box::new(accumulator), call: None }
    }

    /// Takes in a batch of arguments, or of states if it `merges`. There are `groups` groups, and each id is below that.
    pub fn add(&mut self, columns: &[ArrayRef], merges: bool, ids: &[u32], groups: usize) -> Result<()> {
        let rows = Rows { ids, columns, nulls: rows_without_nulls(columns) };
        self.resize(groups);
        let outcome = if merges { self.accumulator.merge(&rows) } else { self.accumulator.update(&rows) };
        outcome.map_err(|error| in_call(error, self.call))
    }

    /// Adds empty states until there are `groups`.
    pub fn resize(&mut self, groups: usize) {
        self.accumulator.resize(groups);
    }
}

pub(super) fn in_call(mut error: Error, id: Option<u32>) -> Error {
    if let Error::Evaluation { call, .. } = &mut error {
        *call = id;
    }
    error
}

impl std::ops::Deref for States {
    type Target = dyn Accumulator;

    fn deref(&self) -> &Self::Target {
        &*self.accumulator
    }
}

impl Clone for States {
    fn clone(&self) -> Self {
        Self { accumulator: self.accumulator.boxed(), call: self.call }
    }
}

impl PartialEq for States {
    fn eq(&self, other: &Self) -> bool {
        self.accumulator.equals(&*other.accumulator)
    }
}
