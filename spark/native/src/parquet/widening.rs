//! The narrower types that a source's own reader takes for a requested one, and gives the same values as a cast.

use farro_plan::arrow::schema::DataType;
use farro_plan::parquet::basic::Type as Physical;
use farro_plan::parquet::schema::types::ColumnDescriptor;

/// The levels of the Scala object `Widening`, which documents them.
const WITHIN_STORAGE: i32 = 0;
const PROMOTIONS: i32 = 1;
const ALL: i32 = 2;

/// The digits of the decimals that Spark holds in 32 bits and in 64.
const INT_DIGITS: u8 = 9;
const LONG_DIGITS: u8 = 18;

pub struct Widening {
    pub level: i32,
    /// `MatchRules.filterBytes`.
    pub filter_bytes: i32,
}

impl Widening {
    pub fn allows(&self, stored: &DataType, leaf: &ColumnDescriptor, declared: &DataType) -> bool {
        use DataType::*;
        let whole = |precision: &u8, scale: &i8| i32::from(*precision) - i32::from(*scale);
        let needed = match (stored, declared) {
            (Int8, Int16) | (Int8 | Int16, Int32) => Some(WITHIN_STORAGE),
            (Int8 | Int16 | Int32, Int64) | (Float32, Float64) => Some(PROMOTIONS),
            (Int8 | Int16 | Int32, Float64) | (Date32, Timestamp(_, None)) => Some(ALL),
            (Int8 | Int16 | Int32, Decimal128(precision, scale)) => (whole(precision, scale) >= 10).then_some(ALL),
            (Int64, Decimal128(precision, scale)) => (whole(precision, scale) >= 20).then_some(ALL),
            (Decimal128(from, small), Decimal128(to, large)) if whole(from, small) > whole(to, large) => None,
            (Decimal128(_, small), Decimal128(_, large)) if small < large => Some(ALL),
            (Decimal128(from, small), Decimal128(to, large)) if small == large => self.for_digits(leaf, *from, *to),
            _ => None,
        };
        needed.is_some_and(|needed| needed <= self.level)
    }

    /// The level that gives a decimal more digits. Spark's dictionaries fail on some that it would not store so itself.
    fn for_digits(&self, leaf: &ColumnDescriptor, from: u8, to: u8) -> Option<i32> {
        let up_to = |digits| if to <= digits { WITHIN_STORAGE } else { PROMOTIONS };
        let (bytes, level) = match leaf.physical_type() {
            Physical::INT32 => (4, up_to(INT_DIGITS)),
            Physical::INT64 if from > INT_DIGITS || to <= INT_DIGITS => (8, up_to(LONG_DIGITS)),
            Physical::FIXED_LEN_BYTE_ARRAY => (leaf.type_length(), WITHIN_STORAGE),
            Physical::BYTE_ARRAY if to > LONG_DIGITS => (i32::MAX, WITHIN_STORAGE),
            _ => return None,
        };
        (self.filter_bytes <= bytes).then_some(level)
    }
}
