//! The table of keys of any types that grouping and joining share.

use std::borrow::Cow;
use std::ops::Range;

use arrow_array::{ArrayRef, Int32Array};
use arrow_buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow_schema::DataType;
use bytemuck::{cast_slice, try_cast_slice};

use super::FloatKeys;
use super::column::{Column, Encoded};
use super::interner::{Interner, only_null};
use super::packer::Packer;
use crate::bitmap::Bitmap;
use crate::error::check_len;
use crate::slice::table::{ABSENT, CHUNK, HashTable, fill_unselected};
use crate::{Result, map};

/// Longer input is cut into pieces of this many rows, so that their packed words stay in the cache.
const PIECE_ROWS: usize = 8192;

/// Numbers keys from zero, in the order in which it first sees them. Nulls are equal.
///
/// A lone key needs just one table, which also numbers its null: the interner if it has one, or else `table`.
#[derive(Debug)]
pub(in crate::spark) struct KeyTable {
    columns: Vec<Column>,
    /// That of each column that is interned.
    interners: Vec<Option<Interner>>,
    packer: Packer,
    table: HashTable,
    spare_bytes: usize,
}

/// The lanes of one key, and the nulls that they do not tell.
type Lanes = (Buffer, Option<NullBuffer>);

impl KeyTable {
    pub fn new<'a>(types: impl Iterator<Item = &'a DataType>, floats: FloatKeys, spare_bytes: usize) -> Result<Self> {
        let columns = types.map(|data_type| Column::new(data_type, floats)).collect::<Result<Vec<_>>>()?;
        let interner = || Interner::with_spare_bytes(spare_bytes / columns.len());
        let interners = columns.iter().map(|column| column.is_interned().then(interner)).collect();
        let packer = Packer::new(columns.iter().map(Column::lanes));
        let table = HashTable::new(packer.width())?.with_spare_bytes(spare_bytes);
        Ok(Self { columns, interners, packer, table, spare_bytes })
    }

    pub fn columns(&self) -> usize {
        self.columns.len()
    }

    pub fn len(&self) -> usize {
        if let [Some(lone)] = &self.interners[..] { lone.table.len() } else { self.table.len() }
    }

    pub fn bytes(&self) -> usize {
        self.table.bytes() + self.interners.iter().flatten().map(Interner::bytes).sum::<usize>()
    }

    /// Makes room for `keys` in all, also in each column that has had a value for nearly every key.
    pub fn reserve(&mut self, keys: usize) -> Result<()> {
        let most = self.len() - self.len() / 64;
        for interner in self.interners.iter_mut().flatten().filter(|interner| interner.table.len() >= most) {
            interner.table.reserve(keys)?;
        }
        if matches!(self.interners[..], [Some(_)]) { Ok(()) } else { self.table.reserve(keys) }
    }

    /// Has an empty table refer to the strings of these keys, which are all that it will be given, in place of copying
    /// them.
    pub fn share(&mut self, keys: &[ArrayRef]) {
        for (interner, key) in self.interners.iter_mut().zip(keys) {
            interner.iter_mut().for_each(|interner| interner.share(key));
        }
    }

    /// Lets go of shared strings that are mostly of no use to it.
    pub fn compact(&mut self) -> Result<()> {
        self.interners.iter_mut().flatten().try_for_each(|interner| interner.table.compact())
    }

    /// Fails unless these are keys of `rows` rows that it can take.
    pub fn check(&self, keys: &[ArrayRef], rows: usize) -> Result<()> {
        check_len("the list of keys", keys.len(), self.columns.len())?;
        keys.iter().try_for_each(|key| check_len("a key", key.len(), rows))?;
        self.columns.iter().zip(keys).try_for_each(|(column, key)| column.check(key))
    }

    /// Writes each row's id, and adds the keys that are new. They have passed the [`check`](Self::check).
    pub fn insert(&mut self, keys: &[ArrayRef], ids: &mut [u32]) -> Result<()> {
        in_pieces(keys, ids, &mut |keys, ids| {
            let mut lanes = Vec::with_capacity(keys.len());
            for ((column, interner), key) in self.columns.iter().zip(&mut self.interners).zip(keys) {
                lanes.push(match (column.encode(key)?, interner) {
                    (Encoded::Strings(values), Some(lone)) if keys.len() == 1 => return lone.insert(&values, ids),
                    (Encoded::Strings(values), Some(interner)) => interned(ids, |ids| interner.insert(&values, ids))?,
                    (encoded, _) => plain(encoded),
                });
            }
            if let [(_, nulls)] = &lanes[..] {
                return self.table.insert_nullable(
                    &self.pack(&lanes, ids.len()),
                    nulls.as_ref().map(Bitmap::from),
                    ids,
                );
            } else if lanes.iter().enumerate().any(|(key, lanes)| lanes.1.is_some() && !self.packer.has_null_bit(key)) {
                self.add_null_bits()?;
            }
            self.table.insert(&self.pack(&lanes, ids.len()), ids)
        })
    }

    /// Writes each row's id, or [`ABSENT`]. The keys have passed the [`check`](Self::check).
    pub fn find(&self, keys: &[ArrayRef], ids: &mut [u32]) -> Result<()> {
        in_pieces(keys, ids, &mut |keys, ids| {
            let mut lanes = Vec::with_capacity(keys.len());
            for ((column, interner), key) in self.columns.iter().zip(&self.interners).zip(keys) {
                lanes.push(match (column.encode(key)?, interner) {
                    (Encoded::Strings(values), Some(lone)) if keys.len() == 1 => return lone.find(&values, ids),
                    (Encoded::Strings(values), Some(interner)) => interned(ids, |ids| interner.find(&values, ids))?,
                    (encoded, _) => plain(encoded),
                });
            }
            if let [(_, nulls)] = &lanes[..] {
                return self.table.find_nullable(&self.pack(&lanes, ids.len()), nulls.as_ref().map(Bitmap::from), ids);
            }
            self.table.find(&self.pack(&lanes, ids.len()), ids)?;
            let mut never_null = lanes.iter().enumerate().filter(|&(key, _)| !self.packer.has_null_bit(key));
            never_null.try_for_each(|(_, (_, nulls))| fill_unselected(ids, nulls.as_ref().map(Bitmap::from), ABSENT))
        })
    }

    fn pack<'a>(&self, lanes: &'a [Lanes], rows: usize) -> Cow<'a, [u64]> {
        if let [(lone, _)] = lanes {
            if self.columns[0].lanes() == 1 {
                // With their sign, integers around zero stay close together.
                return map::unary::<i32, _>(cast_slice(lone), |lane| i64::from(lane) as u64).into();
            } else if let Ok(words) = try_cast_slice(lone) {
                return Cow::Borrowed(words);
            }
        }
        let mut words = self.packer.pack(&Vec::from_iter(lanes.iter().map(|lanes| lanes.0.typed_data())), rows);
        for (key, (_, nulls)) in lanes.iter().enumerate() {
            if let Some(nulls) = nulls.as_ref().filter(|_| self.packer.has_null_bit(key)) {
                self.packer.flag_nulls(key, nulls.into(), &mut words);
            }
        }
        words.into()
    }

    /// Moves the keys, which keep their ids, to a table of wider rows.
    fn add_null_bits(&mut self) -> Result<()> {
        let (narrow, wide) = (&self.packer, self.packer.with_null_bits());
        let mut table = HashTable::new(wide.width())?.with_spare_bytes(self.spare_bytes);
        table.reserve(self.table.len())?;
        for keys in self.table.keys().chunks(CHUNK * narrow.width()) {
            table.insert(&narrow.widen(keys, &wide), &mut [0; CHUNK][..keys.len() / narrow.width()])?;
        }
        (self.packer, self.table) = (wide, table);
        Ok(())
    }

    pub(super) fn into_keys(self) -> Result<StoredKeys> {
        let known = self.columns.iter().zip(self.interners).map(|(column, interner)| {
            interner.map(|interner| Ok((interner.table.null_id(), column.known_values(interner)?))).transpose()
        });
        let known = known.collect::<Result<_>>()?;
        Ok(StoredKeys { columns: self.columns, known, packer: self.packer, table: self.table })
    }
}

type Piece<'a> = dyn FnMut(&[ArrayRef], &mut [u32]) -> Result<()> + 'a;

fn in_pieces(keys: &[ArrayRef], ids: &mut [u32], visit: &mut Piece<'_>) -> Result<()> {
    if ids.len() <= 2 * PIECE_ROWS {
        return if ids.is_empty() { Ok(()) } else { visit(keys, ids) };
    }
    ids.chunks_mut(PIECE_ROWS).enumerate().try_for_each(|(piece, ids)| {
        visit(&Vec::from_iter(keys.iter().map(|key| key.slice(piece * PIECE_ROWS, ids.len()))), ids)
    })
}

fn interned(rows: &[u32], look_up: impl FnOnce(&mut [u32]) -> Result<()>) -> Result<Lanes> {
    let mut ids = vec![0; rows.len()];
    look_up(&mut ids).map(|()| (ids.into(), None))
}

fn plain(encoded: Encoded) -> Lanes {
    match encoded {
        Encoded::Lanes(lanes, nulls) => (lanes, nulls),
        Encoded::Strings(_) => unreachable!("a column of strings has an interner"),
    }
}

/// The keys of a table that takes no more.
#[derive(Debug)]
pub(super) struct StoredKeys {
    columns: Vec<Column>,
    /// For each column that is interned, the id of its null and the values that its ids stand for.
    known: Vec<Option<(Option<u32>, ArrayRef)>>,
    packer: Packer,
    table: HashTable,
}

impl StoredKeys {
    /// The keys of some ids, all of which it has.
    pub fn get(&self, ids: Range<usize>, max_dictionary: usize) -> Result<Vec<ArrayRef>> {
        let (width, is_lone) = (self.packer.width(), self.columns.len() == 1);
        let words = self.table.keys().get(ids.start * width..ids.end * width).unwrap_or_default();
        let column = |(key, column): (usize, &Column)| {
            let some = |nulls: Option<NullBuffer>| nulls.filter(|nulls| nulls.null_count() > 0);
            let Some((null, known)) = &self.known[key] else {
                let nulls =
                    if is_lone { only_null(self.table.null_id(), ids.clone()) } else { self.packer.nulls(key, words) };
                return column.decode(self.packer.unpack(key, words), some(nulls));
            };
            let own =
                if is_lone { (ids.start as u32..ids.end as u32).collect() } else { self.packer.unpack(key, words) };
            let nulls = null.map(|null| BooleanBuffer::collect_bool(own.len(), |row| own[row] != null).into());
            let own = Int32Array::new(Buffer::from(own).into(), some(nulls));
            column.look_up(own, known, max_dictionary.min(ids.len() / 2))
        };
        self.columns.iter().enumerate().map(column).collect()
    }
}
