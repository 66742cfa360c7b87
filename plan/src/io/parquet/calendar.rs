//! Files whose old dates are Julian: those of Spark 2, and of later versions in their legacy mode.
//!
//! The same stored number is another day in our calendar, and putting it right needs the writer's time zone rules. So
//! such a value is an error, as it is in Spark by default. All later values mean the same in both calendars.

use farro_kernels::arrow::array::{Array, make_array};
use farro_kernels::arrow::schema::{DataType, TimeUnit};
use farro_kernels::slice::aggregate::min;
use farro_kernels::spark::values::integers;
use parquet::file::metadata::{ColumnChunkMetaData, FileMetaData, KeyValue};
use parquet::file::statistics::Statistics;

use crate::BoxError;

/// 1582-10-15 in days, and 1900-01-01 in seconds.
const FIRST_SAFE_DAY: i64 = -141_427;
const FIRST_SAFE_SECOND: i64 = -2_208_988_800;

/// Which of a file's types are in the Julian calendar if they are old enough.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Julian {
    pub dates: bool,
    pub timestamps: bool,
}

impl Julian {
    pub fn of(file: &FileMetaData) -> Self {
        let version = spark_version(file);
        let is_before = |release: &str| version.is_some_and(|version| version < release);
        let dates = is_before("3.0") || entry(file, "org.apache.spark.legacyDateTime").is_some();
        Self { dates, timestamps: dates || is_before("3.1") || entry(file, "org.apache.spark.legacyINT96").is_some() }
    }

    /// The least value of this type that needs no conversion, if some do.
    pub fn first_safe(self, data_type: &DataType) -> Option<i64> {
        match data_type {
            DataType::Date32 if self.dates => Some(FIRST_SAFE_DAY),
            DataType::Timestamp(unit, _) if self.timestamps => Some(match unit {
                TimeUnit::Second => FIRST_SAFE_SECOND,
                TimeUnit::Millisecond => FIRST_SAFE_SECOND * 1_000,
                TimeUnit::Microsecond => FIRST_SAFE_SECOND * 1_000_000,
                TimeUnit::Nanosecond => FIRST_SAFE_SECOND * 1_000_000_000,
            }),
            _ => None,
        }
    }

    pub fn check(self, column: &dyn Array) -> Result<(), BoxError> {
        if self == Self::default() {
            return Ok(());
        }
        if let Some(first) = self.first_safe(column.data_type())
            && let Some(values) = integers(column)
            && min(&values, column.nulls().map(Into::into))?.is_some_and(|least| least < first)
        {
            return Err("Spark wrote it in the Julian calendar, with a date before 1582-10-15 or a timestamp before \
                        1900; write it again with Spark's rebase modes set to CORRECTED"
                .into());
        }
        column.to_data().child_data().iter().try_for_each(|child| self.check(&make_array(child.clone())))
    }
}

/// Whether a chunk of this type may hold a value that the two calendars read differently, as far as its statistics tell.
pub(super) fn may_be_early(chunk: &ColumnChunkMetaData, data_type: &DataType) -> bool {
    let Some(first) = Julian { dates: true, timestamps: true }.first_safe(data_type) else { return false };
    let least = match chunk.statistics() {
        Some(nulls) if nulls.null_count_opt() == u64::try_from(chunk.num_values()).ok() => return false,
        Some(Statistics::Int32(days)) => days.min_opt().map(|&least| least.into()),
        Some(Statistics::Int64(times)) => times.min_opt().copied(),
        _ => None,
    };
    least.is_none_or(|least| least < first)
}

fn entry<'a>(file: &'a FileMetaData, key: &str) -> Option<&'a KeyValue> {
    file.key_value_metadata()?.iter().find(|entry| entry.key == key)
}

pub(super) fn spark_version(file: &FileMetaData) -> Option<&str> {
    entry(file, "org.apache.spark.version")?.value.as_deref()
}
