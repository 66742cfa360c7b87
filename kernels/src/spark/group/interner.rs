//! Gives each distinct byte string an id. Values come many at a time, so that the cache misses of their lookups
//! overlap.

use std::borrow::Cow;
use std::ops::Deref;

use ahash::RandomState;
use arrow_array::builder::make_view;
use arrow_array::cast::AsArray;
use arrow_array::types::Int32Type;
use arrow_array::{Array, ArrayRef, BinaryViewArray};
use arrow_buffer::Buffer;
use arrow_data::{ByteView, MAX_INLINE_VIEW_LEN};

use crate::Result;
use crate::error::check_len;
use crate::simd::autovectorize;
use crate::slice::table::{ABSENT, HashTable, mix};
use crate::spark::values::{byte_views, flatten};

/// Blocks double from the least size to the greatest, and are never moved.
const BLOCK_BYTES: [usize; 2] = [1 << 10, 1 << 20];

/// The table of a chunk's distinct views stays in the cache.
const CHUNK_ROWS: usize = 8192;

/// Numbers strings or bytes from zero, without a gap, and keeps a copy of each. It takes views and dictionaries of
/// them. A null row gets any id, and may add a value.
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
    /// Numbers the values' hashes. A value whose hash another has taken is hashed anew, until it has its own.
    table: HashTable,
    hasher: RandomState,
    views: Vec<u128>,
    blocks: Vec<Vec<u8>>,
}

impl Interner {
    /// An empty one, with a seed of its own.
    pub fn new() -> Result<Self> {
        Ok(Self { table: HashTable::new(1)?, hasher: RandomState::new(), views: Vec::new(), blocks: Vec::new() })
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.table.bytes() + self.views.capacity() * 16 + self.blocks.iter().map(Vec::capacity).sum::<usize>()
    }

    /// Writes each value's id, which is a new one if it has none. It may also add a dictionary's unused values.
    pub fn insert(&mut self, values: &ArrayRef, ids: &mut [u32]) -> Result<()> {
        check_len("the ids", ids.len(), values.len())?;
        look_up_distinct(values, ids, 1, &mut |views, buffers| self.insert_views(views, buffers, 0))
    }

    /// Writes each value's id, or [`ABSENT`].
    pub fn find(&self, values: &ArrayRef, ids: &mut [u32]) -> Result<()> {
        check_len("the ids", ids.len(), values.len())?;
        look_up_distinct(values, ids, 1, &mut |views, buffers| self.find_views(views, buffers, 0))
    }

    /// The values, by their ids.
    pub fn into_values(self) -> Result<BinaryViewArray> {
        let blocks: Vec<_> = self.blocks.into_iter().map(Buffer::from_vec).collect();
        Ok(BinaryViewArray::try_new(self.views.into(), blocks, None)?)
    }

    /// The first `attempt` is zero.
    pub(super) fn find_views(&self, views: &[u128], buffers: &[Buffer], attempt: u64) -> Result<Vec<u32>> {
        let (mut ids, mut collided) = (vec![0; views.len()], Vec::new());
        self.table.find(&self.hashes(views, buffers, attempt), &mut ids)?;
        autovectorize(
            #[inline(always)]
            || {
                for (at, (&view, &id)) in views.iter().zip(&ids).enumerate() {
                    if id != ABSENT && !self.is(id, view, buffers) {
                        collided.push(at);
                    }
                }
            },
        );
        retry(views, collided, ids, |views| self.find_views(views, buffers, attempt + 1))
    }

    pub(super) fn insert_views(&mut self, views: &[u128], buffers: &[Buffer], attempt: u64) -> Result<Vec<u32>> {
        let (mut ids, mut collided) = (vec![0; views.len()], Vec::new());
        self.table.insert(&self.hashes(views, buffers, attempt), &mut ids)?;
        autovectorize(
            #[inline(always)]
            || {
                for (at, (&view, &id)) in views.iter().zip(&ids).enumerate() {
                    if id as usize == self.views.len() {
                        let kept = long_bytes(view, buffers).map_or(view, |bytes| self.keep(bytes));
                        self.views.push(kept);
                    } else if !self.is(id, view, buffers) {
                        collided.push(at);
                    }
                }
            },
        );
        retry(views, collided, ids, |views| self.insert_views(views, buffers, attempt + 1))
    }

    fn hashes(&self, views: &[u128], buffers: &[Buffer], attempt: u64) -> Vec<u64> {
        let mut hashes = vec![0; views.len()];
        autovectorize(
            #[inline(always)]
            || {
                for (&view, out) in views.iter().zip(&mut hashes) {
                    let hash = match long_bytes(view, buffers) {
                        Some(bytes) => self.hasher.hash_one(bytes),
                        None => self.hasher.hash_one(view),
                    };
                    // With 32 bits, two values share a hash often enough for a test to see it, and too rarely to cost
                    // time.
                    *out = mix(hash ^ attempt) >> 32;
                }
            },
        );
        hashes
    }

    #[inline(always)]
    fn is(&self, id: u32, view: u128, buffers: &[Buffer]) -> bool {
        let known = self.views[id as usize];
        long_bytes(view, buffers).map_or(known == view, |bytes| long_bytes(known, &self.blocks) == Some(bytes))
    }

    /// Copies a long value, and returns its view.
    fn keep(&mut self, bytes: &[u8]) -> u128 {
        if self.blocks.last().is_none_or(|block| block.capacity() - block.len() < bytes.len()) {
            let doubled = 2 * self.blocks.last().map_or(0, Vec::capacity);
            self.blocks.push(Vec::with_capacity(doubled.clamp(BLOCK_BYTES[0], BLOCK_BYTES[1]).max(bytes.len())));
        }
        let last = self.blocks.len() - 1;
        let view = make_view(bytes, last as u32, self.blocks[last].len() as u32);
        self.blocks[last].extend_from_slice(bytes);
        view
    }
}

/// The bytes of a value, if it is too long to be in its view.
#[inline(always)]
fn long_bytes(view: u128, buffers: &[impl Deref<Target = [u8]>]) -> Option<&[u8]> {
    let ByteView { length, buffer_index, offset, .. } = view.into();
    (length > MAX_INLINE_VIEW_LEN).then(|| &buffers[buffer_index as usize][offset as usize..][..length as usize])
}

/// Replaces the ids at `collided` by those that `look_up` gives their values.
fn retry(
    views: &[u128],
    collided: Vec<usize>,
    mut ids: Vec<u32>,
    look_up: impl FnOnce(&[u128]) -> Result<Vec<u32>>,
) -> Result<Vec<u32>> {
    if !collided.is_empty() {
        let found = look_up(&collided.iter().map(|&at| views[at]).collect::<Vec<_>>())?;
        collided.into_iter().zip(found).for_each(|(at, id)| ids[at] = id);
    }
    Ok(ids)
}

/// Gives the ids of some views into some buffers.
pub(super) type LookUp<'a> = dyn FnMut(&[u128], &[Buffer]) -> Result<Vec<u32>> + 'a;

/// Writes each row's id to every `stride`th place of `out`. A value that many rows take from one place, such as a
/// dictionary, is looked up once.
pub(super) fn look_up_distinct(column: &ArrayRef, out: &mut [u32], stride: usize, look_up: &mut LookUp) -> Result<()> {
    let dictionary = column.as_dictionary_opt::<Int32Type>().filter(|dictionary| {
        (1..column.len()).contains(&dictionary.values().len()) && dictionary.values().as_any_dictionary_opt().is_none()
    });
    if let Some(dictionary) = dictionary {
        let values = byte_views(dictionary.values())?;
        let ids = look_up(&valid_views(&values), values.data_buffers())?;
        write_by_code(&ids, bytemuck::cast_slice(dictionary.keys().values()), out, stride);
        return Ok(());
    }
    let values = byte_views(&flatten(column)?)?;
    for (views, out) in valid_views(&values).chunks(CHUNK_ROWS).zip(out.chunks_mut(CHUNK_ROWS * stride)) {
        let (mut distinct, mut codes) = (HashTable::new(2)?, vec![0; views.len()]);
        distinct.insert(bytemuck::cast_slice(views), &mut codes)?;
        let views: Vec<u128> = bytemuck::pod_collect_to_vec(distinct.keys());
        write_by_code(&look_up(&views, values.data_buffers())?, &codes, out, stride);
    }
    Ok(())
}

/// The views, with an empty value for each null.
fn valid_views(values: &BinaryViewArray) -> Cow<'_, [u128]> {
    let mut views = Cow::Borrowed(&values.views()[..]);
    if let Some(nulls) = values.nulls() {
        (!nulls.inner()).set_indices().for_each(|row| views.to_mut()[row] = 0);
    }
    views
}

/// A code under a null may be anything.
fn write_by_code(ids: &[u32], codes: &[u32], out: &mut [u32], stride: usize) {
    autovectorize(
        #[inline(always)]
        move || {
            for (out, &code) in out.iter_mut().step_by(stride).zip(codes) {
                *out = ids[(code as usize).min(ids.len() - 1)];
            }
        },
    );
}
