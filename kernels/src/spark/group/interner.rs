//! Gives each distinct byte string of a column an id.

use std::sync::{Arc, Weak};

use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, BinaryViewArray, DictionaryArray, StringViewArray, UInt32Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::DataType;

use crate::bitmap::Bitmap;
use crate::compat::take::take;
use crate::error::{check_len, check_row_count};
use crate::simd::autovectorize;
use crate::slice::Strings;
use crate::slice::table::{ABSENT, StringTable, fill_unselected};
use crate::spark::values::{flatten, value_type};
use crate::{Error, Result};

/// Numbers strings or bytes from zero, in the order in which it first sees them, and keeps a copy of each. It takes
/// any of their layouts, and dictionaries of them. The null is one more value.
///
/// ```
/// use std::sync::Arc;
/// use farro_kernels::arrow::array::{ArrayRef, StringViewArray};
///
/// let (mut interner, mut ids) = (farro_kernels::spark::group::Interner::new()?, [0; 3]);
/// interner.insert(&(Arc::new(StringViewArray::from(vec!["rye", "oat", "rye"])) as ArrayRef), &mut ids)?;
/// assert_eq!(ids[0], ids[2]);
/// assert_eq!(interner.into_values()?.value(ids[1] as usize), b"oat");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Debug)]
pub struct Interner {
    pub(super) table: StringTable,
    /// Whether every value came from an array of strings, and so is UTF-8.
    is_text: bool,
    /// The values of the last dictionary, which batches often share, and the ids of those that rows have had. The
    /// reference keeps another array from taking their address, but does not keep their buffers.
    dictionary: Option<(Weak<dyn Array>, Vec<u32>)>,
    /// How many rows have had that dictionary.
    rows: usize,
}

/// A dictionary's ids are remembered once it has up to this many values for each row that has had it.
const VALUES_PER_ROW: usize = 16;

/// Whether it is a type of strings or bytes of any length.
pub(super) fn is_bytes(data_type: &DataType) -> bool {
    use DataType::*;
    matches!(data_type, Utf8 | LargeUtf8 | Utf8View | Binary | LargeBinary | BinaryView)
}

impl Interner {
    /// An empty one, with a seed of its own.
    pub fn new() -> Result<Self> {
        Ok(Self::with_spare_bytes(0))
    }

    pub(super) fn with_spare_bytes(bytes: usize) -> Self {
        Self { table: StringTable::new().with_spare_bytes(bytes), is_text: true, dictionary: None, rows: 0 }
    }

    /// See [`StringTable::share`]. Views of large offsets do not count from the start of their buffer, so those are
    /// copied.
    pub(super) fn share(&mut self, values: &ArrayRef) {
        self.table.share(match values.data_type() {
            DataType::Utf8 => vec![values.as_string::<i32>().values().clone()],
            DataType::Binary => vec![values.as_binary::<i32>().values().clone()],
            DataType::Utf8View => values.as_string_view().data_buffers().to_vec(),
            DataType::BinaryView => values.as_binary_view().data_buffers().to_vec(),
            _ => return,
        });
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.table.bytes() + self.dictionary.as_ref().map_or(0, |(_, ids)| ids.capacity() * 4)
    }

    /// Writes each value's id, which is a new one if it has none.
    pub fn insert(&mut self, values: &ArrayRef, ids: &mut [u32]) -> Result<()> {
        check_len("the ids", ids.len(), values.len())?;
        check_row_count(ids.len())?;
        self.is_text &= value_type(values.data_type()).is_string();
        let dictionary = values.as_dictionary_opt::<Int32Type>();
        let Some((dictionary, known)) = dictionary.and_then(|own| Some((own, self.remember(own.values(), ids.len())?)))
        else {
            return self.insert_flat(&flatten(values)?, ids);
        };
        by_code(known, dictionary.keys().values(), ids);
        fill_unselected(ids, valid(dictionary), self.table.null_id().unwrap_or(ABSENT))?;
        if !autovectorize(
            #[inline(always)]
            || ids.iter().fold(false, |any, &id| any | (id == ABSENT)),
        ) {
            return Ok(());
        }
        self.insert_unknown(dictionary, ids)
    }

    /// The ids that it knows of a dictionary's values. `None` if those are too many to be worth remembering.
    fn remember(&mut self, values: &ArrayRef, rows: usize) -> Option<&[u32]> {
        let array = Arc::downgrade(values);
        if self.dictionary.as_ref().is_none_or(|(last, _)| !last.ptr_eq(&array)) {
            (self.dictionary, self.rows) = (Some((array, Vec::new())), 0);
        }
        self.rows = self.rows.saturating_add(rows);
        let is_worth = (1..=self.rows.saturating_mul(VALUES_PER_ROW)).contains(&values.len());
        let (_, known) = self.dictionary.as_mut().filter(|_| is_worth)?;
        known.resize(values.len(), ABSENT);
        Some(known)
    }

    /// Settles the rows of the remembered dictionary that have no id, by looking up the first that has each code. That
    /// leaves out the values that no row has.
    fn insert_unknown(&mut self, dictionary: &DictionaryArray<Int32Type>, ids: &mut [u32]) -> Result<()> {
        const LISTED: u32 = ABSENT - 1;
        let Some((array, mut known)) = self.dictionary.take() else { return Ok(()) };
        let (codes, valid) = (&dictionary.keys().values()[..], valid(dictionary));
        let code = |row: usize| valid.is_none_or(|valid| valid.get(row)).then(|| codes[row] as usize);
        let (mut rows, mut null) = (Vec::new(), ABSENT);
        for row in (0..ids.len()).filter(|&row| ids[row] == ABSENT) {
            if std::mem::replace(code(row).map_or(&mut null, |code| &mut known[code]), LISTED) == ABSENT {
                rows.push(row as u32);
            }
        }
        let (rows, mut new) = (UInt32Array::from(rows.clone()), rows);
        self.insert_flat(&flatten(&take(dictionary, &rows, None)?)?, &mut new)?;
        for (&row, id) in rows.values().iter().zip(new) {
            *code(row as usize).map_or(&mut null, |code| &mut known[code]) = id;
        }
        by_code(&known, codes, ids);
        self.dictionary = Some((array, known));
        fill_unselected(ids, valid, self.table.null_id().unwrap_or(ABSENT))
    }

    /// Writes each value's id, or [`ABSENT`].
    pub fn find(&self, values: &ArrayRef, ids: &mut [u32]) -> Result<()> {
        check_len("the ids", ids.len(), values.len())?;
        if let Some(dictionary) = small_dictionary(values) {
            return self.find_by_code(dictionary, ids);
        }
        let values = flatten(values)?;
        self.table.find(strings(&values)?, valid(&values), ids)
    }

    /// The values, by their ids.
    pub fn into_values(self) -> Result<BinaryViewArray> {
        let nulls = only_null(self.table.null_id(), 0..self.table.len());
        Ok(self.into_binary(nulls))
    }

    /// The same with an empty value for the null.
    pub(super) fn into_bytes(self) -> BinaryViewArray {
        self.into_binary(None)
    }

    /// The same as strings. Fails if one is not UTF-8.
    pub(super) fn into_text(self) -> Result<StringViewArray> {
        if !self.is_text {
            return Ok(self.into_bytes().to_string_view()?);
        }
        // SAFETY: each value is empty or a copy of one of an array of strings.
        Ok(unsafe { self.into_bytes().to_string_view_unchecked() })
    }

    fn into_binary(self, nulls: Option<NullBuffer>) -> BinaryViewArray {
        let (views, buffers) = self.table.into_views();
        let buffers: Arc<[Buffer]> = buffers.into();
        // SAFETY: each of the table's views is inline and padded with zeros, or has the length, the prefix and the
        // place of a value in its buffers. `nulls` has a bit for each.
        unsafe { BinaryViewArray::new_unchecked(views.into(), buffers, nulls) }
    }

    fn insert_flat(&mut self, values: &ArrayRef, ids: &mut [u32]) -> Result<()> {
        self.table.insert(strings(values)?, valid(values), ids)
    }

    fn find_by_code(&self, dictionary: &DictionaryArray<Int32Type>, ids: &mut [u32]) -> Result<()> {
        let mut known = vec![0; dictionary.values().len()];
        self.find(dictionary.values(), &mut known)?;
        by_code(&known, dictionary.keys().values(), ids);
        fill_unselected(ids, valid(dictionary), self.table.null_id().unwrap_or(ABSENT))
    }
}

/// The column as a dictionary, if it has fewer values than rows.
pub(super) fn small_dictionary(column: &ArrayRef) -> Option<&DictionaryArray<Int32Type>> {
    column.as_dictionary_opt().filter(|dictionary| (1..column.len()).contains(&dictionary.values().len()))
}

/// Writes each code's value. A code under a null may be anything.
pub(super) fn by_code<T: Copy>(values: &[T], codes: &[i32], out: &mut [T]) {
    autovectorize(
        #[inline(always)]
        move || {
            for (out, &code) in out.iter_mut().zip(codes) {
                *out = values[(code as u32 as usize).min(values.len() - 1)];
            }
        },
    );
}

/// The validity of some ids, of which `null` is the only one that is not valid.
pub(super) fn only_null(null: Option<u32>, ids: std::ops::Range<usize>) -> Option<NullBuffer> {
    let null = null.map(|id| id as usize).filter(|id| ids.contains(id))? - ids.start;
    Some(BooleanBuffer::collect_bool(ids.len(), |at| at != null).into())
}

/// The column's own bitmap, if it has a null.
pub(super) fn valid(column: &dyn Array) -> Option<Bitmap<'_>> {
    column.nulls().filter(|nulls| nulls.null_count() > 0).map(Bitmap::from)
}

fn strings(values: &ArrayRef) -> Result<Strings<'_>> {
    Strings::of(values).ok_or_else(|| Error::unsupported("a table of strings", values.data_type()))
}
