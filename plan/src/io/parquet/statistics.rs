//! A leaf's statistics, less those that its file gives no right to trust.

use farro_expr::Comparison;
use farro_kernels::arrow::array::{Array, ArrayRef, BooleanArray, UInt64Array, new_null_array};
use farro_kernels::arrow::buffer::BooleanBuffer;
use farro_kernels::arrow::schema::{DataType, Field};
use farro_kernels::compat::nullif::nullif;
use farro_kernels::spark::compare::{FloatOrder, compare};
use parquet::arrow::arrow_reader::statistics::StatisticsConverter;
use parquet::basic::{ColumnOrder, ConvertedType, SortOrder, Type as Physical};
use parquet::file::metadata::ParquetMetaData;

use super::{ParquetFile, nested};
use crate::error::catch;
use crate::io::conform;
use crate::io::prune::ZoneMap;
use crate::io::scan::as_floats;
use crate::{BoxError, batch};

/// Which of a leaf's bounds are in the order of its values.
#[derive(Clone, Copy, PartialEq)]
enum Trust {
    Nothing,
    /// Not the deprecated `min` and `max`, for which integers and bytes were compared as signed. That also leaves out
    /// the bounds that parquet-mr corrupted before 1.8 (PARQUET-251).
    CurrentFields,
    All,
}

/// The statistics of a flat column, or of a field that is inside structs alone.
pub(super) struct LeafStatistics<'a> {
    file: &'a ParquetFile,
    pub index: usize,
    converter: StatisticsConverter<'a>,
    pub stored: &'a DataType,
    pub declared: Field,
}

/// The least and greatest value of a stored column of numbers, for estimates.
pub(super) fn bounds(file: &ParquetFile, column: usize) -> Option<(f64, f64)> {
    let leaf = LeafStatistics::find(file, column, file.metadata.schema().field(column), &[])?;
    let groups = file.metadata.metadata().row_groups();
    let bounds = || Ok([leaf.converter.row_group_mins(groups)?, leaf.converter.row_group_maxes(groups)?]);
    let [mins, maxes] = catch(bounds).ok()?;
    Some((as_floats(&mins)?.into_iter().reduce(f64::min)?, as_floats(&maxes)?.into_iter().reduce(f64::max)?))
}

impl<'a> LeafStatistics<'a> {
    /// The leaf at a `path` through a stored column as it is `declared`.
    pub fn find(file: &'a ParquetFile, column: usize, declared: &Field, path: &[usize]) -> Option<Self> {
        let (index, stored) = nested::leaf_at(
            &file.metadata.schema().fields()[column],
            declared.data_type(),
            file.leaves[column].start,
            path,
        )?;
        let declared = path.iter().try_fold(declared, |parent, &field| match parent.data_type() {
            DataType::Struct(fields) => Some(&*fields[field]),
            _ => None,
        })?;
        let converter = StatisticsConverter::from_column_index(index, stored, file.metadata.parquet_schema()).ok()?;
        let converter = converter.with_missing_null_counts_as_zero(false);
        Some(Self {
            file,
            index,
            converter,
            stored: stored.data_type(),
            declared: declared.clone().with_nullable(true),
        })
    }

    /// By the rules of `ColumnOrder` and `Statistics` in parquet.thrift.
    fn trust(&self) -> Trust {
        let column = self.file.metadata.parquet_schema().column(self.index);
        let orders = self.file.metadata.metadata().file_metadata().column_orders();
        let order = orders.and_then(|orders| orders.get(self.index)).copied().unwrap_or(ColumnOrder::UNDEFINED);
        let is_bytes = matches!(column.physical_type(), Physical::BYTE_ARRAY | Physical::FIXED_LEN_BYTE_ARRAY);
        let is_decimal = column.converted_type() == ConvertedType::DECIMAL;
        match (column.physical_type(), column.sort_order()) {
            _ if order.sort_order() == SortOrder::UNDEFINED => Trust::Nothing,
            (Physical::INT96, _) | (_, SortOrder::UNDEFINED) => Trust::Nothing,
            (Physical::BOOLEAN | Physical::FLOAT | Physical::DOUBLE, _) => Trust::All,
            (Physical::INT32 | Physical::INT64, SortOrder::SIGNED) => Trust::All,
            // A footer without column orders does not say how any bounds were compared.
            _ if order == ColumnOrder::UNDEFINED => Trust::Nothing,
            _ if is_bytes && is_decimal && !self.file.writer().orders_decimal_bytes(&column) => Trust::Nothing,
            _ => Trust::CurrentFields,
        }
    }

    /// A zone for each of these row groups.
    pub fn row_groups(&self, groups: &[usize]) -> Option<ZoneMap> {
        let (groups, trust) = (|| groups.iter().map(|&group| self.file.group(group)), self.trust());
        let trusted = groups().map(|group| match (trust, group.column(self.index).statistics()) {
            (Trust::CurrentFields, Some(statistics)) => !statistics.is_min_max_deprecated(),
            _ => trust == Trust::All,
        });
        let bounds = || Ok([self.converter.row_group_mins(groups())?, self.converter.row_group_maxes(groups())?]);
        let rows = groups().map(|group| group.num_rows() as u64).collect();
        Some(self.zones(bounds, trusted.collect(), self.converter.row_group_null_counts(groups()).ok()?, rows))
    }

    /// A zone for each page of a row group, if the page index in `indexed` covers just its rows.
    pub fn pages(&self, indexed: &ParquetMetaData, group: usize) -> Option<ZoneMap> {
        let index = indexed.page_index()?.as_ref();
        let starts = index.offset_index(group, self.index)?.page_locations().iter().map(|page| page.first_row_index);
        let edges = Vec::from_iter(starts.chain([self.file.group(group).num_rows()]));
        let null_counts = self.converter.data_page_null_counts(index, &[group]).ok()?;
        if edges[0] != 0 || !edges.is_sorted() || null_counts.len() + 1 != edges.len() {
            return None;
        }
        let rows = Vec::from_iter(edges.windows(2).map(|pair| (pair[1] - pair[0]) as u64));
        let trusted = BooleanBuffer::from(vec![self.trust() != Trust::Nothing; rows.len()]);
        let bounds =
            || Ok([self.converter.data_page_mins(index, &[group])?, self.converter.data_page_maxes(index, &[group])?]);
        Some(self.zones(bounds, trusted, null_counts, rows))
    }

    fn zones(
        &self,
        bounds: impl FnOnce() -> Result<[ArrayRef; 2], BoxError>,
        trusted: BooleanBuffer,
        null_counts: UInt64Array,
        rows: Vec<u64>,
    ) -> ZoneMap {
        let unknown = || new_null_array(self.declared.data_type(), rows.len());
        // The library panics on some malformed bounds.
        let [mins, maxes] = catch(|| self.checked(bounds()?, &trusted)).unwrap_or_else(|_| [unknown(), unknown()]);
        // Writers leave NaN, the greatest value, out of a maximum.
        let maxes = if self.declared.data_type().is_floating() { unknown() } else { maxes };
        let is_doubtful = self.file.writer().may_miss_nulls();
        let null_counts = null_counts.unary_opt(|count| Some(count).filter(|&count| count > 0 || !is_doubtful));
        ZoneMap { mins, maxes, null_counts, rows }
    }

    /// The bounds in the declared type, with nulls for each pair that is not trusted or cannot be right.
    fn checked(&self, stored: [ArrayRef; 2], trusted: &BooleanBuffer) -> Result<[ArrayRef; 2], BoxError> {
        // A zone with a Julian value must be read, so that it is refused and not passed over.
        let has_julian =
            |first| as_floats(&stored[0]).is_none_or(|mins| mins.iter().any(|&least| least < first as f64));
        if self.file.julian.first_safe(stored[0].data_type()).is_some_and(has_julian) {
            return Err("a bound is in the Julian calendar".into());
        }
        let [mins, maxes] = stored
            .map(|bounds| -> Result<_, BoxError> { Ok(batch::flatten(&conform::column(&bounds, &self.declared)?)?) });
        let (mins, maxes) = (mins?, maxes?);
        // A writer that compares in the wrong order often gives itself away by a minimum above the maximum.
        let ordered = compare(Comparison::LtEq, &mins, &maxes, FloatOrder::Spark)?;
        let is_float = maxes.data_type().is_floating();
        let is_sound = |zone: usize| {
            // Old writers let a NaN into a bound, after which their comparisons meant nothing.
            let is_nan = || as_floats(&maxes.slice(zone, 1)).is_none_or(|max| max[0].is_nan());
            trusted.value(zone) && ordered.is_valid(zone) && ordered.value(zone) && !(is_float && is_nan())
        };
        let unsound = BooleanArray::new(!&BooleanBuffer::collect_bool(trusted.len(), is_sound), None);
        Ok([nullif(&mins, &unsound)?, nullif(&maxes, &unsound)?])
    }
}
