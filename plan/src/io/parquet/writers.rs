//! What known writers get wrong, by the `created_by` of a footer.

use farro_kernels::slice::parquet::read_varint;
use parquet::basic::{Encoding, Type as Physical};
use parquet::column::page::Page;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::schema::types::ColumnDescriptor;

use super::size::after_levels;
use crate::BoxError;

/// The program that wrote a file.
#[derive(Clone, Copy)]
pub(super) struct Writer<'a> {
    name: &'a str,
    version: Option<[u32; 3]>,
}

impl<'a> Writer<'a> {
    /// `created_by` is like `parquet-mr version 1.8.3 (build aef7230)`.
    pub fn new(created_by: Option<&'a str>) -> Self {
        let mut words = created_by.unwrap_or_default().split_whitespace();
        let name = words.next().unwrap_or_default();
        let version = words.skip_while(|&word| word != "version").nth(1).and_then(|version| {
            let mut numbers = version.split(|c: char| !c.is_ascii_digit()).map(|number| number.parse().ok());
            Some([numbers.next()??, numbers.next()??, numbers.next()??])
        });
        Self { name, version }
    }

    /// A release's candidates and snapshots come before it, so the one that has a fix counts as faulty too.
    fn is_parquet_mr_up_to(self, release: [u32; 3]) -> bool {
        self.name == "parquet-mr" && self.version.is_none_or(|version| version <= release)
    }

    /// Whether it orders a decimal in bytes by its value. parquet-cpp before Arrow 4 (PARQUET-1655), Polars, ClickHouse
    /// and, for bytes of varying length, parquet-rs have all compared the bytes in some other way.
    pub fn orders_decimal_bytes(self, column: &ColumnDescriptor) -> bool {
        match self.name {
            "parquet-mr" | "parquet-cpp-arrow" | "impala" | "DuckDB" => true,
            "parquet-rs" | "datafusion" => column.physical_type() == Physical::FIXED_LEN_BYTE_ARRAY,
            _ => false,
        }
    }

    /// Whether it may count no nulls in a categorical column that has some (ARROW-12513).
    pub fn may_miss_nulls(self) -> bool {
        matches!(self.name, "parquet-cpp" | "parquet-cpp-arrow")
            && self.version.is_none_or(|version| version < [6, 0, 0])
    }

    /// Whether a chunk's length may leave out the header of its dictionary (PARQUET-816).
    pub fn may_understate_chunks(self) -> bool {
        self.is_parquet_mr_up_to([1, 2, 9])
    }

    /// Whether a page's first value may share a prefix with the last of the page before (PARQUET-246). The parquet-mr
    /// of that time sometimes left no name (PARQUET-297).
    pub fn may_carry_prefixes(self, chunk: &ColumnChunkMetaData) -> bool {
        (self.name.is_empty() || self.is_parquet_mr_up_to([1, 8, 0]))
            && chunk.encodings().any(|encoding| encoding == Encoding::DELTA_BYTE_ARRAY)
    }
}

/// Fails if the page's first value has a prefix, which the library would drop without a word.
pub(super) fn check_first_prefix(page: &Page, column: &ColumnDescriptor) -> Result<(), BoxError> {
    if page.encoding() != Encoding::DELTA_BYTE_ARRAY {
        return Ok(());
    }
    let mut rest = after_levels(page, column).ok_or("a page ends before its values")?;
    // The prefixes' lengths start with the sizes of a block and a miniblock, their count, and the first of them.
    let [_, _, count, first] = std::array::from_fn(|_| read_varint(&mut rest).unwrap_or(0));
    if count > 0 && first > 0 {
        return Err("a page's first value depends on the page before, as parquet-mr wrote it before 1.8; write the \
                    file again with Spark"
            .into());
    }
    Ok(())
}
