//! Decides whether our scan gives a file's rows just as Spark's reader would. Spark reads all others itself, which
//! covers missing columns, widened types, the Julian calendar, and its errors for what it cannot read.

use farro_plan::arrow::schema::{DataType, Field, FieldRef, Fields, TimeUnit};
use farro_plan::{ParquetSplit, Quirks};

pub fn is_exact(split: &ParquetSplit, declared: &[FieldRef], case_sensitive: bool) -> bool {
    let (stored, matcher) = (split.schema(), Matcher { quirks: split.quirks(), case_sensitive });
    let is_read_alike = |field: &FieldRef| {
        matcher.find(stored.fields(), field).is_some_and(|(column, stored)| {
            matcher.reads_as(stored.data_type(), field.data_type(), matcher.quirks.int96_columns.contains(&column))
        })
    };
    !matcher.quirks.encrypted && !matcher.quirks.faulty_pages && declared.iter().all(is_read_alike)
}

struct Matcher {
    quirks: Quirks,
    case_sensitive: bool,
}

impl Matcher {
    /// The stored field of that name, if no other could be taken for it.
    fn find<'a>(&self, stored: &'a Fields, declared: &Field) -> Option<(usize, &'a FieldRef)> {
        let name = declared.name();
        let mut alike =
            stored.iter().enumerate().filter(|(_, field)| field.name().to_lowercase() == name.to_lowercase());
        let matches =
            |field: &Field| field.name() == name || (!self.case_sensitive && field.name().eq_ignore_ascii_case(name));
        alike.next().filter(|(_, field)| matches(field) && alike.next().is_none())
    }

    fn reads_as(&self, stored: &DataType, declared: &DataType, is_int96: bool) -> bool {
        use DataType::*;
        let inner =
            |stored: &Field, declared: &Field| self.reads_as(stored.data_type(), declared.data_type(), is_int96);
        match (stored, declared) {
            (Date32, _) if self.quirks.julian_dates => false,
            (Timestamp(..), _) if self.quirks.julian_timestamps => false,
            (Binary, BinaryView) => true,
            (Timestamp(TimeUnit::Nanosecond, None), Timestamp(_, Some(_))) => is_int96,
            (Timestamp(TimeUnit::Millisecond | TimeUnit::Microsecond, zone), Timestamp(_, wanted)) => {
                zone.is_some() == wanted.is_some()
            }
            (List(stored), List(declared)) => inner(stored, declared),
            (Map(stored, _), Map(declared, _)) => match (stored.data_type(), declared.data_type()) {
                (Struct(stored), Struct(declared)) => stored.iter().zip(declared).all(|(a, b)| inner(a, b)),
                _ => false,
            },
            (Struct(stored), Struct(declared)) => {
                let is_stored =
                    |field: &FieldRef| self.find(stored, field).is_some_and(|(_, stored)| inner(stored, field));
                !declared.is_empty() && declared.iter().all(is_stored)
            }
            _ => stored == declared,
        }
    }
}
