//! Where each declared column's values come from in one fragment.

use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, new_empty_array, new_null_array};
use farro_kernels::arrow::schema::{DataType, Field, Fields};

use super::deletes::DeletedRows;
use super::fragment::{Fragment, table_error};
use super::{DeletedKeys, conform, field_ids, folders, names};
use crate::Result;
use crate::rel::Scan;

#[derive(Clone)]
pub(super) enum ColumnSource {
    /// The fragment's column at this position.
    Stored(usize),
    /// One value for all rows.
    Constant(ArrayRef),
    RowPosition,
}

/// What a host has said of a fragment, which overrides what is stored.
#[derive(Clone, Default)]
pub(super) struct Overlay {
    pub columns: Vec<(String, ColumnSource)>,
    /// The table's schema, whose field ids the fragment's columns are found by.
    pub field_ids: Option<Fields>,
    pub deleted: Arc<DeletedRows>,
    pub deleted_keys: Vec<Arc<DeletedKeys>>,
    pub inherited: Vec<(String, Inherited)>,
}

/// What takes the place of a column's nulls: `first`, plus the row's position if it `counts`.
#[derive(Clone, Copy)]
pub(super) struct Inherited {
    pub first: i64,
    pub counts: bool,
}

pub(super) struct ColumnMapping {
    pub fragment: Arc<dyn Fragment>,
    /// The plan's columns, and then those that only deletes read.
    base: Fields,
    /// The same, with the field ids that they have in this fragment.
    pub declared: Fields,
    /// For each of those that the scan uses.
    pub sources: Vec<Option<ColumnSource>>,
    /// Each set of deleted keys, and its columns.
    pub deleted_keys: Vec<(Arc<DeletedKeys>, Vec<usize>)>,
}

/// The declared columns, with the field ids that they have in a fragment.
pub(super) fn identified(fragment: &dyn Fragment, declared: &Fields) -> Fields {
    let table = fragment.overlay().and_then(|overlay| overlay.field_ids.as_ref());
    table.map_or_else(|| declared.clone(), |table| field_ids::assign(declared, table))
}

impl ColumnMapping {
    /// Fails unless the fragment has the columns that `scan` uses, in types that can be read as the declared ones.
    pub fn new(table: &str, fragment: &Arc<dyn Fragment>, scan: &Scan) -> Result<Self> {
        let mut base = scan.base.fields().to_vec();
        let sets = fragment.overlay().into_iter().flat_map(|overlay| &overlay.deleted_keys);
        let deleted_keys = Vec::from_iter(sets.map(|keys| (keys.clone(), keys.columns_in(&mut base))));
        let base = Fields::from(base);
        let (stored, declared) = (fragment.schema().fields(), identified(fragment.as_ref(), &base));
        let fail = |reason| table_error(table, fragment.path(), reason);
        let find = |index| names::find_field(stored, &declared, index);
        let in_folder = |field: &Field| folders::value(fragment.path()?, field);
        let given = |field: &Field| names::given_to(&fragment.overlay()?.columns, &declared, field.name());
        // Even a scan of no columns should not count the rows of some other table.
        let is_missing =
            |index| find(index).is_err() && in_folder(&declared[index]).is_none() && given(&declared[index]).is_none();
        if !declared.is_empty() && (0..declared.len()).all(is_missing) {
            find(0).map_err(fail)?;
        }
        let source = |index: usize| -> Result<ColumnSource, String> {
            let field = &*base[index];
            let constant = match (given(field), find(index)) {
                (Some(ColumnSource::Constant(value)), _) if value.len() != 1 => {
                    Err(format!("the constant {} has {} values, not one", field.name(), value.len()))
                }
                (Some(ColumnSource::Constant(value)), _) => conform::column(value, field),
                (Some(positions), _) => {
                    return conform::column(&new_empty_array(&DataType::Int64), field).map(|_| positions.clone());
                }
                // The stored column is another's, whose name differs only in letter case.
                (None, Ok(Some(found)))
                    if field_ids::wanted(&declared[index]).is_none()
                        && names::is_anothers(stored[found].name(), &declared, field.name())
                        && let Some(value) = in_folder(field) =>
                {
                    value
                }
                (None, Ok(Some(found))) => {
                    let empty = new_empty_array(stored[found].data_type());
                    return conform::column(&empty, &declared[index]).map(|_| ColumnSource::Stored(found));
                }
                (None, Ok(None)) => conform::column(&new_null_array(field.data_type(), 1), field),
                (None, Err(missing)) => in_folder(field).unwrap_or(Err(missing)),
            };
            constant.map(ColumnSource::Constant)
        };
        let mut sources = vec![None; declared.len()];
        for index in scan.used().into_iter().chain(deleted_keys.iter().flat_map(|(_, columns)| columns.clone())) {
            sources[index] = Some(source(index).map_err(fail)?);
        }
        Ok(Self { fragment: fragment.clone(), base, declared, sources, deleted_keys })
    }

    /// What a column's nulls become. Neither statistics nor its source then say what values it has.
    pub fn inherited(&self, column: usize) -> Option<Inherited> {
        names::given_to(&self.fragment.overlay()?.inherited, &self.declared, self.declared[column].name()).copied()
    }

    /// The position in the fragment of a declared column, if it is read from there.
    pub fn stored(&self, column: usize) -> Option<usize> {
        if let Some(ColumnSource::Stored(stored)) = self.sources[column] { Some(stored) } else { None }
    }

    /// A column's stored values as the plan declares them.
    pub fn conform(&self, column: usize, stored: &ArrayRef) -> Result<ArrayRef, String> {
        let (values, field) = (conform::column(stored, &self.declared[column])?, &self.base[column]);
        // The ids inside a nested type are no part of the plan's.
        if self.declared[column].data_type() == field.data_type() {
            Ok(values)
        } else {
            conform::column(&values, field)
        }
    }
}
