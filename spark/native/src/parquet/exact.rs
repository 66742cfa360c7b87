//! Decides whether our scan gives a file's rows just as its source's own reader would, and which fields it lacks. That
//! reader gets all other files, which covers the Julian calendar, and its errors for what it cannot read.

use std::collections::HashMap;
use std::slice::Iter;
use std::sync::Arc;

use farro_plan::arrow::schema::{DataType, Field, FieldRef, Fields, TimeUnit};
use farro_plan::parquet::arrow::PARQUET_FIELD_ID_META_KEY;
use farro_plan::parquet::basic::Type as Physical;
use farro_plan::{ParquetSplit, Quirks};
use jni::JNIEnv;
use jni::objects::JObject;

use super::widening::Widening;
use crate::boundary::Result;

/// The Scala class `MatchRules`, which documents them.
pub struct Rules {
    case_sensitive: bool,
    uses_ids: bool,
    needs_ids: bool,
    trusts_names: bool,
    doubts_calendar: bool,
    takes_fixed: bool,
    widening: Widening,
    empty_structs: i32,
}

/// The Scala object `EmptyStructs`.
const KEPT: i32 = 0;
const MISSING: i32 = 1;

impl Rules {
    pub fn of(env: &mut JNIEnv, rules: &JObject) -> Result<Self> {
        let mut number = |name| env.call_method(rules, name, "()I", &[])?.i();
        let widening = Widening { level: number("widening")?, filter_bytes: number("filterBytes")? };
        let empty_structs = number("emptyStructs")?;
        let mut flag = |name| env.call_method(rules, name, "()Z", &[])?.z();
        Ok(Self {
            case_sensitive: flag("caseSensitive")?,
            uses_ids: flag("usesIds")?,
            needs_ids: flag("needsIds")?,
            trusts_names: flag("trustsNames")?,
            doubts_calendar: flag("doubtsCalendar")?,
            takes_fixed: flag("takesFixed")?,
            widening,
            empty_structs,
        })
    }
}

/// A column, or a field, an item, a key or a value inside one.
pub struct Requested {
    pub field: FieldRef,
    id: Option<String>,
    may_be_missing: bool,
    may_be_narrower: bool,
    is_text: bool,
    children: Vec<Requested>,
}

impl Requested {
    /// `numbers` are the `fields` of `Bridge.bindFiles`.
    pub fn all(fields: &[FieldRef], numbers: &mut Iter<[u64; 4]>, rules: &Rules) -> Vec<Self> {
        let each = |field: &FieldRef| {
            let &[id, may_be_missing, may_be_narrower, is_text] = numbers.next().unwrap_or(&[i64::MAX as u64, 0, 0, 0]);
            Self {
                field: field.clone(),
                id: i32::try_from(id as i64).ok().filter(|_| rules.uses_ids).map(|id| id.to_string()),
                may_be_missing: may_be_missing != 0,
                may_be_narrower: may_be_narrower != 0,
                is_text: is_text != 0,
                children: Self::all(children(field.data_type()), numbers, rules),
            }
        };
        fields.iter().map(each).collect()
    }

    fn missing(&self) -> Field {
        Field::clone(&self.field).with_metadata([(ParquetSplit::MISSING_FIELD, "")])
    }
}

pub fn is_missing(field: &Field) -> bool {
    field.metadata().contains_key(ParquetSplit::MISSING_FIELD)
}

/// The requested columns as [`ParquetSplit::with_field_ids`] takes them, or `None` if the file is not ours to read.
pub fn resolve(split: &ParquetSplit, requested: &[&Requested], rules: &Rules) -> Option<Vec<Field>> {
    let (stored, quirks) = (split.schema(), split.quirks());
    let lacks_ids = rules.needs_ids && stored.fields().iter().all(|field| id(field).is_none());
    if quirks.encrypted || quirks.faulty_pages || lacks_ids {
        return None;
    }
    let matcher = Matcher { quirks, rules, split };
    matcher.fields(stored.fields(), 0, requested, true)
}

/// Whether the file needs a name mapping, as no field of it has an id.
pub fn is_unmapped(split: &ParquetSplit, rules: &Rules) -> bool {
    rules.needs_ids && split.schema().flattened_fields().into_iter().all(|field| id(field).is_none())
}

fn id(field: &Field) -> Option<&String> {
    field.metadata().get(PARQUET_FIELD_ID_META_KEY)
}

fn children(data_type: &DataType) -> &[FieldRef] {
    match data_type {
        DataType::Struct(fields) => fields,
        DataType::Map(entries, _) => children(entries.data_type()),
        DataType::List(item) => std::slice::from_ref(item),
        _ => &[],
    }
}

fn leaf_count(fields: &[FieldRef]) -> usize {
    fields.iter().map(|field| leaf_count(children(field.data_type())).max(1)).sum()
}

struct Matcher<'a> {
    quirks: Quirks,
    rules: &'a Rules,
    split: &'a ParquetSplit,
}

impl Matcher<'_> {
    /// Matches the fields of a struct whose leaves start at `first`.
    fn fields(&self, stored: &Fields, first: usize, requested: &[&Requested], widens: bool) -> Option<Vec<Field>> {
        let names = Vec::from_iter(stored.iter().map(|field| field.name().to_lowercase()));
        let mut is_taken = vec![false; stored.len()];
        let each = |&wanted: &&Requested| {
            let Some(at) = self.find(stored, &names, wanted)? else {
                return wanted.may_be_missing.then(|| wanted.missing());
            };
            if std::mem::replace(&mut is_taken[at], true) {
                return None;
            }
            // Spark 3.5 looks for the type to read it as by the stored name.
            let is_renamed = self.rules.trusts_names && names[at] != wanted.field.name().to_lowercase();
            self.field(&stored[at], first + leaf_count(&stored[..at]), wanted, widens && !is_renamed)
        };
        requested.iter().map(each).collect()
    }

    /// The position of the stored field, if there is one. `None` if another could be taken for it.
    fn find(&self, stored: &Fields, names: &[String], wanted: &Requested) -> Option<Option<usize>> {
        let (name, lowercase) = (wanted.field.name(), wanted.field.name().to_lowercase());
        let only = |test: &dyn Fn(usize) -> bool| {
            let mut found = (0..stored.len()).filter(|&at| test(at));
            Some(found.next()).filter(|_| found.next().is_none())
        };
        let by_name = || match self.rules.case_sensitive {
            true => only(&|at| stored[at].name() == name),
            false => only(&|at| names[at] == lowercase)
                .filter(|found| found.is_none_or(|at| stored[at].name().eq_ignore_ascii_case(name))),
        };
        if wanted.id.is_none() {
            return by_name();
        }
        let found = only(&|at| id(&stored[at]) == wanted.id.as_ref())?;
        (!self.rules.trusts_names || by_name()?.is_none_or(|namesake| Some(namesake) == found)).then_some(found)
    }

    fn field(&self, stored: &Field, leaf: usize, wanted: &Requested, widens: bool) -> Option<Field> {
        use DataType::*;
        let parts = children(stored.data_type());
        let part = |at: usize| self.field(&parts[at], leaf + leaf_count(&parts[..at]), &wanted.children[at], widens);
        let mut metadata = Vec::from_iter(wanted.id.as_deref().map(|id| (PARQUET_FIELD_ID_META_KEY, id)));
        let data_type = match (stored.data_type(), wanted.field.data_type()) {
            (List(_), List(_)) => match part(0)? {
                item if is_missing(&item) => return Some(wanted.missing()),
                item => List(Arc::new(item)),
            },
            (Map(..), Map(entries, sorted)) if parts.len() == 2 => {
                let pair = Some([part(0)?, part(1)?]).filter(|pair| !pair.iter().any(is_missing))?;
                Map(Arc::new(Field::clone(entries).with_data_type(Struct(Fields::from_iter(pair)))), *sorted)
            }
            (Struct(stored), Struct(_)) => {
                let fields = self.fields(stored, leaf, &Vec::from_iter(&wanted.children), widens)?;
                if fields.iter().all(is_missing) && self.rules.empty_structs != KEPT {
                    return (self.rules.empty_structs == MISSING && wanted.may_be_missing).then(|| wanted.missing());
                }
                Struct(fields.into())
            }
            (FixedSizeBinary(width), BinaryView) if self.rules.takes_fixed && (!wanted.is_text || *width == 16) => {
                metadata.extend(wanted.is_text.then_some((ParquetSplit::UUID_FIELD, "")));
                BinaryView
            }
            (stored, declared) if self.reads_as(stored, leaf, declared, widens && wanted.may_be_narrower) => {
                declared.clone()
            }
            _ => return None,
        };
        let metadata = metadata.into_iter().map(|(key, value)| (key.to_owned(), value.to_owned()));
        Some(Field::clone(&wanted.field).with_data_type(data_type).with_metadata(HashMap::from_iter(metadata)))
    }

    fn reads_as(&self, stored: &DataType, leaf: usize, declared: &DataType, widens: bool) -> bool {
        use DataType::*;
        let is_julian = if *stored == Date32 { self.quirks.julian_dates } else { self.quirks.julian_timestamps };
        let may_be_julian = is_julian || (self.rules.doubts_calendar && !self.split.names_its_calendar());
        if may_be_julian && self.split.depends_on_calendar(leaf, stored) {
            return false;
        }
        let Some(leaf) = self.split.leaves().get(leaf) else { return false };
        match (stored, declared) {
            (Binary, BinaryView) => true,
            (Timestamp(TimeUnit::Nanosecond, None), Timestamp(_, Some(_))) => leaf.physical_type() == Physical::INT96,
            (Timestamp(TimeUnit::Millisecond | TimeUnit::Microsecond, zone), Timestamp(_, wanted)) => {
                zone.is_some() == wanted.is_some()
            }
            _ => stored == declared || (widens && self.rules.widening.allows(stored, leaf, declared)),
        }
    }
}
