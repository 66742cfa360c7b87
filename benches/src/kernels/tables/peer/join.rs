//! `JoinHashMapU32` with the comparison of keys that follows it, and `ArrayMap`, which takes its place for dense
//! integers.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Int32Type, Int64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use farro_kernels::arrow::buffer::NullBuffer;
use farro_kernels::arrow::schema::DataType;
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::hash::create_hashes;
use crate::kernels::ROWS;

/// The probe rows and the build rows of some pairs.
#[derive(Default)]
pub struct Pairs {
    pub probe: Vec<u32>,
    pub build: Vec<u64>,
}

impl Pairs {
    #[inline(always)]
    fn push(&mut self, probe: usize, build: u32) {
        self.probe.push(probe as u32);
        self.build.push(build.into());
    }

    /// Lists the pairs a batch at a time. `head` gives a row's first build row, and `next` the one after each. Both
    /// count from one, and zero is none. Without duplicates `next` is empty.
    #[inline(always)]
    fn list(&mut self, rows: usize, head: impl Fn(usize) -> u32, next: &[u32], mut emit: impl FnMut(&mut Self)) {
        let mut flush = |pairs: &mut Self| {
            emit(pairs);
            pairs.probe.clear();
            pairs.build.clear();
        };
        if next.is_empty() {
            (0..rows).for_each(|row| head(row).checked_sub(1).into_iter().for_each(|build| self.push(row, build)));
            return flush(self);
        }
        for row in 0..rows {
            let mut link = head(row);
            while let Some(build) = link.checked_sub(1) {
                self.push(row, build);
                link = next[build as usize];
                if self.probe.len() == ROWS {
                    flush(self);
                }
            }
        }
        flush(self);
    }

    #[inline(always)]
    fn retain(&mut self, same: impl Fn(usize, usize) -> bool) {
        let mut kept = 0;
        for at in 0..self.probe.len() {
            let (probe, build) = (self.probe[at], self.build[at]);
            if same(probe as usize, build as usize) {
                (self.probe[kept], self.build[kept]) = (probe, build);
                kept += 1;
            }
        }
        self.probe.truncate(kept);
        self.build.truncate(kept);
    }

    fn retain_equal(&mut self, probe: &ArrayRef, build: &ArrayRef) {
        fn values<T: ArrowPrimitiveType>(column: &ArrayRef) -> &[T::Native] {
            column.as_primitive::<T>().values()
        }
        match probe.data_type() {
            DataType::Int32 => {
                let (probe, build) = (values::<Int32Type>(probe), values::<Int32Type>(build));
                self.retain(|i, j| probe[i] == build[j]);
            }
            DataType::Int64 => {
                let (probe, build) = (values::<Int64Type>(probe), values::<Int64Type>(build));
                self.retain(|i, j| probe[i] == build[j]);
            }
            DataType::Utf8 => {
                let (probe, build) = (probe.as_string::<i32>(), build.as_string::<i32>());
                self.retain(|i, j| probe.value(i) == build.value(j));
            }
            _ => {
                let (probe, build) = (probe.as_string_view(), build.as_string_view());
                self.retain(|i, j| match probe.views()[i] {
                    view if view as u32 <= 12 => view == build.views()[j],
                    _ => probe.value(i) == build.value(j),
                });
            }
        }
    }
}

pub trait JoinMap {
    fn probe(&self, batches: &[Vec<ArrayRef>], emit: &mut dyn FnMut(&Pairs));
}

pub struct HashMap<'a> {
    keys: &'a [ArrayRef],
    map: HashTable<(u64, u32)>,
    next: Vec<u32>,
}

fn valid_rows(keys: &[ArrayRef]) -> Option<NullBuffer> {
    keys.iter().fold(None, |all, key| NullBuffer::union(all.as_ref(), key.nulls()))
}

impl<'a> HashMap<'a> {
    /// Rows go in from the last to the first, so that each chain ascends.
    pub fn new(keys: &'a [ArrayRef]) -> Self {
        let (rows, mut hashes, mut chained) = (keys[0].len(), Vec::new(), false);
        let (mut map, mut next) = (HashTable::<(u64, u32)>::with_capacity(rows), vec![0; rows]);
        for start in (0..rows).step_by(ROWS).rev() {
            let batch = Vec::from_iter(keys.iter().map(|key| key.slice(start, ROWS.min(rows - start))));
            create_hashes(&batch, &mut hashes);
            let valid = valid_rows(&batch);
            for (row, &hash) in hashes.iter().enumerate().rev() {
                if valid.as_ref().is_some_and(|valid| valid.is_null(row)) {
                    continue;
                }
                let link = (start + row + 1) as u32;
                match map.entry(hash, |own| own.0 == hash, |own| own.0) {
                    Entry::Occupied(mut entry) => {
                        (next[start + row], chained) = (std::mem::replace(&mut entry.get_mut().1, link), true);
                    }
                    Entry::Vacant(entry) => _ = entry.insert((hash, link)),
                }
            }
        }
        Self { keys, map, next: if chained { next } else { Vec::new() } }
    }
}

impl JoinMap for HashMap<'_> {
    fn probe(&self, batches: &[Vec<ArrayRef>], emit: &mut dyn FnMut(&Pairs)) {
        let (mut hashes, mut pairs) = (Vec::new(), Pairs::default());
        for batch in batches {
            create_hashes(batch, &mut hashes);
            let valid = valid_rows(batch);
            let head = |row: usize| match hashes[row] {
                _ if valid.as_ref().is_some_and(|valid| valid.is_null(row)) => 0,
                hash => self.map.find(hash, |own| own.0 == hash).map_or(0, |own| own.1),
            };
            pairs.list(hashes.len(), head, &self.next, |pairs| {
                batch.iter().zip(self.keys).for_each(|(probe, build)| pairs.retain_equal(probe, build));
                emit(pairs);
            });
        }
    }
}

pub struct ArrayMap {
    least: i64,
    heads: Vec<u32>,
    next: Vec<u32>,
}

impl ArrayMap {
    pub fn new(key: &ArrayRef) -> Self {
        key.as_primitive_opt::<Int32Type>().map_or_else(|| Self::of(key.as_primitive::<Int64Type>()), Self::of)
    }

    fn of<T: ArrowPrimitiveType<Native: Into<i64>>>(key: &PrimitiveArray<T>) -> Self {
        use farro_kernels::arrow::arith::aggregate::{max, min};
        let (least, greatest): (i64, i64) = (min(key).unwrap().into(), max(key).unwrap().into());
        let (mut heads, mut next) = (vec![0; (greatest - least) as usize + 1], Vec::new());
        for (row, value) in key.iter().enumerate().rev() {
            let Some(value) = value else { continue };
            let later = std::mem::replace(&mut heads[(value.into() - least) as usize], row as u32 + 1);
            if later != 0 {
                if next.is_empty() {
                    next = vec![0; key.len()];
                }
                next[row] = later;
            }
        }
        Self { least, heads, next }
    }

    fn list<T: ArrowPrimitiveType<Native: Into<i64>>>(
        &self,
        key: &PrimitiveArray<T>,
        pairs: &mut Pairs,
        emit: &mut dyn FnMut(&Pairs),
    ) {
        let (has_nulls, values) = (key.null_count() > 0, &key.values()[..]);
        let head = |row: usize| match has_nulls && key.is_null(row) {
            true => 0,
            false => self.heads.get(values[row].into().wrapping_sub(self.least) as usize).copied().unwrap_or(0),
        };
        pairs.list(values.len(), head, &self.next, |pairs| emit(pairs));
    }
}

impl JoinMap for ArrayMap {
    fn probe(&self, batches: &[Vec<ArrayRef>], emit: &mut dyn FnMut(&Pairs)) {
        let mut pairs = Pairs::default();
        for batch in batches {
            match batch[0].as_primitive_opt::<Int32Type>() {
                Some(key) => self.list(key, &mut pairs, emit),
                None => self.list(batch[0].as_primitive::<Int64Type>(), &mut pairs, emit),
            }
        }
    }
}
