//! The `GroupValues` of one column: `GroupValuesPrimitive`, `ArrowBytesViewMap` and `ArrowBytesMap`.

use std::hash::{BuildHasher, Hash};

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Int32Type, Int64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, ArrowPrimitiveType};
use farro_kernels::arrow::schema::DataType;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::columns::Columns;
use super::hash::{STATE, create_hashes};

pub trait GroupValues {
    fn intern(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>);
}

pub fn group_values(types: &[DataType]) -> Box<dyn GroupValues> {
    match types {
        [DataType::Int32] => Box::new(Primitives::<Int32Type>::new()),
        [DataType::Int64] => Box::new(Primitives::<Int64Type>::new()),
        [DataType::Utf8View] => Box::new(Views { map: HashTable::with_capacity(512), ..Views::default() }),
        [DataType::Utf8] => Box::new(Strings::new()),
        _ => Box::new(Columns::new(types)),
    }
}

struct Primitives<T: ArrowPrimitiveType> {
    map: HashTable<(usize, u64)>,
    values: Vec<T::Native>,
    null: Option<usize>,
}

impl<T: ArrowPrimitiveType> Primitives<T> {
    fn new() -> Self {
        Self { map: HashTable::with_capacity(128), values: Vec::with_capacity(128), null: None }
    }
}

impl<T: ArrowPrimitiveType<Native: Hash>> GroupValues for Primitives<T> {
    fn intern(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) {
        groups.clear();
        for key in columns[0].as_primitive::<T>() {
            let Some(key) = key else {
                groups.push(*self.null.get_or_insert_with(|| {
                    self.values.push(Default::default());
                    self.values.len() - 1
                }));
                continue;
            };
            let hash = STATE.hash_one(key);
            // SAFETY: each group in the map has a value.
            let is_key =
                |&(group, own): &(usize, u64)| own == hash && unsafe { *self.values.get_unchecked(group) } == key;
            groups.push(match self.map.entry(hash, is_key, |entry| entry.1) {
                Entry::Occupied(entry) => entry.get().0,
                Entry::Vacant(entry) => {
                    entry.insert((self.values.len(), hash));
                    self.values.push(key);
                    self.values.len() - 1
                }
            });
        }
    }
}

/// Views, and blocks of their long values.
#[derive(Default)]
pub struct StoredViews {
    pub views: Vec<u128>,
    completed: Vec<Vec<u8>>,
    in_progress: Vec<u8>,
}

impl StoredViews {
    const BLOCK_BYTES: usize = 2 << 20;

    /// Appends a view whose bytes, if it is long, `value` gives. Returns the view that it keeps.
    #[inline]
    pub fn push<'a>(&mut self, mut view: u128, value: impl FnOnce() -> &'a [u8]) -> u128 {
        if view as u32 > 12 {
            let value = value();
            if self.in_progress.len() + value.len() > Self::BLOCK_BYTES {
                self.completed.push(std::mem::replace(&mut self.in_progress, Vec::with_capacity(Self::BLOCK_BYTES)));
            }
            view =
                u128::from(view as u64) | (self.completed.len() as u128) << 64 | (self.in_progress.len() as u128) << 96;
            self.in_progress.extend_from_slice(value);
        }
        self.views.push(view);
        view
    }

    #[inline(always)]
    pub fn equals<'a>(&self, known: u128, view: u128, value: impl FnOnce() -> &'a [u8]) -> bool {
        if view as u32 <= 12 || known as u64 != view as u64 {
            return known == view;
        }
        let block = self.completed.get((known >> 64) as u32 as usize).unwrap_or(&self.in_progress);
        &block[(known >> 96) as usize..][..known as u32 as usize] == value()
    }
}

#[derive(Default)]
struct Views {
    /// A view, its hash and its group.
    map: HashTable<(u128, u64, usize)>,
    stored: StoredViews,
    hashes: Vec<u64>,
    null: Option<usize>,
}

impl GroupValues for Views {
    fn intern(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) {
        groups.clear();
        create_hashes(columns, &mut self.hashes);
        let column = columns[0].as_string_view();
        for (row, (&view, &hash)) in column.views().iter().zip(&self.hashes).enumerate() {
            let (value, next) = (|| column.value(row).as_bytes(), self.stored.views.len());
            let group = if column.is_null(row) {
                *self.null.get_or_insert_with(|| {
                    self.stored.views.push(0);
                    next
                })
            } else if let Some(entry) =
                self.map.find(hash, |own| own.1 == hash && self.stored.equals(own.0, view, value))
            {
                entry.2
            } else {
                self.map.insert_unique(hash, (self.stored.push(view, value), hash, next), |own| own.1);
                next
            };
            groups.push(group);
        }
    }
}

struct StringEntry {
    hash: u64,
    offset_or_inline: usize,
    len: i32,
    group: usize,
}

struct Strings {
    map: HashTable<StringEntry>,
    bytes: Vec<u8>,
    offsets: Vec<i32>,
    hashes: Vec<u64>,
    null: Option<usize>,
}

impl Strings {
    fn new() -> Self {
        let (map, bytes) = (HashTable::with_capacity(128), Vec::with_capacity(8 << 10));
        Self { map, bytes, offsets: vec![0], hashes: Vec::new(), null: None }
    }
}

impl GroupValues for Strings {
    fn intern(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) {
        groups.clear();
        create_hashes(columns, &mut self.hashes);
        for (value, &hash) in columns[0].as_string::<i32>().iter().zip(&self.hashes) {
            let next = self.offsets.len() - 1;
            let Some(value) = value.map(str::as_bytes) else {
                groups.push(*self.null.get_or_insert_with(|| {
                    self.offsets.push(self.bytes.len() as i32);
                    next
                }));
                continue;
            };
            let (len, offset_or_inline) = (value.len() as i32, self.bytes.len());
            let (found, offset_or_inline) = if value.len() <= 8 {
                let inline = value.iter().fold(0, |all, &byte| all << 8 | usize::from(byte));
                (
                    self.map.find(hash, |own| own.hash == hash && own.len == len && own.offset_or_inline == inline),
                    inline,
                )
            } else {
                // SAFETY: an entry of this length has its value at that offset.
                let known = |at: usize| unsafe { self.bytes.get_unchecked(at..at + value.len()) };
                let is_key =
                    |own: &StringEntry| own.hash == hash && own.len == len && known(own.offset_or_inline) == value;
                (self.map.find(hash, is_key), offset_or_inline)
            };
            groups.push(found.map(|entry| entry.group).unwrap_or_else(|| {
                self.bytes.extend_from_slice(value);
                self.offsets.push(self.bytes.len() as i32);
                self.map.insert_unique(hash, StringEntry { hash, offset_or_inline, len, group: next }, |own| own.hash);
                next
            }));
        }
    }
}
