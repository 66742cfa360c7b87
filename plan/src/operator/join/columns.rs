//! Yields the columns of a build side. Strings whose rows match many times become a dictionary, so that the operators
//! above hash, test and copy each distinct value once, and otherwise handle its code.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, BinaryViewArray, UInt32Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::take::take;
use farro_kernels::spark::group::Interner;
use farro_kernels::spark::size::array_bytes;

use crate::exec::{Context, Reservation};
use crate::{Result, batch};

/// A column is encoded once it has yielded this many values for each of its own, which bounds what that can waste.
const USES_PER_ROW: usize = 2;

/// The most that a column may take to be encoded. The operators above keep something for each of its values.
const MAX_BYTES: usize = 16 << 20;

/// What an interner needs for a value while it grows, besides a copy of it.
const INDEX_BYTES: usize = 48;

pub(super) struct BuildColumn {
    values: ArrayRef,
    yielded: AtomicUsize,
    /// `None` inside if it is too large.
    encoded: OnceLock<Option<Encoded>>,
}

struct Encoded {
    codes: UInt32Array,
    distinct: ArrayRef,
    _memory: Reservation,
}

impl BuildColumn {
    pub fn new(values: &ArrayRef) -> Self {
        Self { values: values.clone(), yielded: AtomicUsize::new(0), encoded: OnceLock::new() }
    }

    pub fn gather(&self, context: &Context, rows: &UInt32Array) -> Result<ArrayRef> {
        let is_strings = matches!(self.values.data_type(), DataType::Utf8View | DataType::BinaryView);
        let least = (USES_PER_ROW * self.values.len()).max(batch::MAX_ROWS);
        let is_due = is_strings && self.yielded.fetch_add(rows.len(), Relaxed) >= least;
        match is_due.then(|| self.encoded.get_or_init(|| self.encode(context))) {
            Some(Some(Encoded { codes, distinct, .. })) => {
                batch::dictionary(distinct, take(codes, rows, None)?.as_primitive())
            }
            _ => batch::gather(&self.values, rows),
        }
    }

    fn encode(&self, context: &Context) -> Option<Encoded> {
        let (rows, bytes, memory) = (self.values.len(), array_bytes(&self.values), context.resident_memory());
        if bytes > MAX_BYTES || !memory.resize(2 * bytes + rows * INDEX_BYTES) {
            return None;
        }
        let (mut interner, mut codes) = (Interner::new().ok()?, vec![0; rows]);
        interner.insert(&self.values, &mut codes).ok()?;
        // The codes have the nulls.
        let (views, buffers, _) = interner.into_values().ok()?.into_parts();
        let distinct = BinaryViewArray::try_new(views, buffers, None).ok()?;
        let distinct: ArrayRef = match self.values.data_type() {
            DataType::Utf8View => Arc::new(distinct.to_string_view().ok()?),
            _ => Arc::new(distinct),
        };
        memory.resize(distinct.get_buffer_memory_size() + size_of_val(&codes[..]));
        Some(Encoded { codes: UInt32Array::new(codes.into(), self.values.nulls().cloned()), distinct, _memory: memory })
    }
}
