//! `GroupValuesColumn`, which finds groups by their hashes and then compares a column at a time.
//!
//! It keeps bytes where DataFusion keeps bits, which is quicker, and leaves out the lists for keys that share all 64
//! bits of a hash, of which the cases have none.

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Int32Type, Int64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, ArrowPrimitiveType};
use farro_kernels::arrow::schema::DataType;
use hashbrown::HashTable;

use super::group::{GroupValues, StoredViews};
use super::hash::create_hashes;

trait GroupColumn {
    fn append(&mut self, column: &ArrayRef, rows: &[usize]);

    /// Clears `equal` for each row that differs from its group.
    fn compare(&self, groups: &[usize], column: &ArrayRef, rows: &[usize], equal: &mut [bool]);
}

/// The values, and which are null, up to the last that is.
#[derive(Default)]
struct Stored<V>(V, Vec<bool>);

impl<V> Stored<V> {
    fn append_nulls(&mut self, known: usize, column: &dyn Array, rows: &[usize]) {
        if let Some(nulls) = column.nulls().filter(|nulls| nulls.null_count() > 0) {
            self.1.resize(known, false);
            self.1.extend(rows.iter().map(|&row| nulls.is_null(row)));
        }
    }

    #[inline(always)]
    fn compare_by(
        &self,
        (groups, column, rows): (&[usize], &dyn Array, &[usize]),
        equal: &mut [bool],
        same: impl Fn(usize, usize) -> bool,
    ) {
        let (pairs, nulls) = (groups.iter().zip(rows).zip(equal), column.nulls());
        if self.1.is_empty() && column.null_count() == 0 {
            return pairs.for_each(|((&group, &row), equal)| *equal &= same(group, row));
        }
        for ((&group, &row), equal) in pairs {
            *equal &= match (self.1.get(group) == Some(&true), nulls.is_some_and(|nulls| nulls.is_null(row))) {
                (false, false) => same(group, row),
                (known, own) => known == own,
            };
        }
    }
}

struct Primitives<T: ArrowPrimitiveType>(Stored<Vec<T::Native>>);

impl<T: ArrowPrimitiveType> GroupColumn for Primitives<T> {
    fn append(&mut self, column: &ArrayRef, rows: &[usize]) {
        self.0.append_nulls(self.0.0.len(), column, rows);
        let values = column.as_primitive::<T>().values();
        self.0.0.extend(rows.iter().map(|&row| values[row]));
    }

    fn compare(&self, groups: &[usize], column: &ArrayRef, rows: &[usize], equal: &mut [bool]) {
        let (known, values) = (&self.0.0[..], &column.as_primitive::<T>().values()[..]);
        self.0.compare_by((groups, column, rows), equal, |group, row| known[group] == values[row]);
    }
}

impl GroupColumn for Stored<StoredViews> {
    fn append(&mut self, column: &ArrayRef, rows: &[usize]) {
        self.append_nulls(self.0.views.len(), column, rows);
        let column = column.as_string_view();
        rows.iter().for_each(|&row| _ = self.0.push(column.views()[row], || column.value(row).as_bytes()));
    }

    fn compare(&self, groups: &[usize], column: &ArrayRef, rows: &[usize], equal: &mut [bool]) {
        let text = column.as_string_view();
        self.compare_by((groups, column, rows), equal, |group, row| {
            self.0.equals(self.0.views[group], text.views()[row], || text.value(row).as_bytes())
        });
    }
}

#[derive(Default)]
pub struct Columns {
    map: HashTable<(u64, usize)>,
    columns: Vec<Box<dyn GroupColumn>>,
    hashes: Vec<u64>,
    new_rows: Vec<usize>,
    known_rows: Vec<usize>,
    known_groups: Vec<usize>,
    equal: Vec<bool>,
}

impl Columns {
    pub fn new(types: &[DataType]) -> Self {
        let column = |data_type: &DataType| -> Box<dyn GroupColumn> {
            match data_type {
                DataType::Int32 => Box::new(Primitives::<Int32Type>(Stored::default())),
                DataType::Int64 => Box::new(Primitives::<Int64Type>(Stored::default())),
                _ => Box::new(Stored::<StoredViews>::default()),
            }
        };
        Self { columns: types.iter().map(column).collect(), ..Self::default() }
    }
}

impl GroupValues for Columns {
    fn intern(&mut self, columns: &[ArrayRef], groups: &mut Vec<usize>) {
        create_hashes(columns, &mut self.hashes);
        groups.clear();
        groups.resize(self.hashes.len(), usize::MAX);
        [&mut self.new_rows, &mut self.known_rows, &mut self.known_groups].into_iter().for_each(Vec::clear);
        for (row, &hash) in self.hashes.iter().enumerate() {
            if let Some(&(_, group)) = self.map.find(hash, |own| own.0 == hash) {
                self.known_rows.push(row);
                self.known_groups.push(group);
            } else {
                groups[row] = self.map.len();
                self.map.insert_unique(hash, (hash, groups[row]), |own| own.0);
                self.new_rows.push(row);
            }
        }
        self.equal.clear();
        self.equal.resize(self.known_rows.len(), true);
        for (known, column) in self.columns.iter_mut().zip(columns) {
            known.append(column, &self.new_rows);
            known.compare(&self.known_groups, column, &self.known_rows, &mut self.equal);
        }
        for ((&row, &group), &equal) in self.known_rows.iter().zip(&self.known_groups).zip(&self.equal) {
            assert!(equal, "two keys share a hash");
            groups[row] = group;
        }
    }
}
