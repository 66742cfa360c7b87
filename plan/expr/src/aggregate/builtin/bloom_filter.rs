//! The Bloom filters that Spark builds for its runtime filters.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, BinaryViewArray, BooleanArray, UInt32Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::compat::nullif::nullif;
use farro_kernels::compat::take::take;
use farro_kernels::slice::partition::permutation;
use farro_kernels::spark::bloom::{BloomFilter, Version};

use super::sum::strict_cast;
use crate::aggregate::{Accumulator, BindContext, Definition, Implementation, Rows};
use crate::array::flatten;
use crate::function::options::choice;
use crate::signature::{Choice, Declaration, Type};
use crate::{Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let declare = |name, description, parameter| {
        let parameters = [parameter, ("hashes", Type::Constant(&Type::Int64)), ("bits", Type::Constant(&Type::Int64))];
        let declaration = Declaration::spark(name, description).takes(parameters, Type::Binary);
        declaration.option::<Version>().option::<IfEmpty>().nulls(Nulls::Handled)
    };
    vec![
        Definition {
            declaration: declare(
                "bloom_filter",
                "Spark's serialized Bloom filter of the values, with so many hash functions and bits, by default in version 2.",
                ("x", Type::OneOf(&[Type::Integer, Type::Binary])),
            ),
            bind: |call| Some(bind(call)?.ignores_duplicates()),
        },
        Definition {
            declaration: declare("merge_bloom_filters", "The union of such filters.", ("filter", Type::Binary)),
            bind: |call| Some(bind(call)?.takes_states()),
        },
    ]
}

impl Choice for Version {
    const NAME: &str = "version";
    const VALUES: &[(&str, Self)] = &[("V1", Self::V1), ("V2", Self::V2)];
}

choice! {
    enum IfEmpty = "if_empty" { Filter = "FILTER", Null = "NULL" }
}

/// A filter is one value, whose length has 31 bits.
const MAX_BITS: u64 = 1 << 33;

fn bind(call: &BindContext) -> Option<Implementation> {
    let (version, bits) = (call.options.get().unwrap_or(Version::V2), call.integer(2)?);
    let filters = Filters { version, hashes: call.integer(1)?, bits, filters: Vec::new() };
    let implementation = Implementation::new(filters, DataType::BinaryView).yields_buffer();
    (1..=MAX_BITS).contains(&bits).then(|| match call.options.get().unwrap_or(IfEmpty::Filter) {
        IfEmpty::Filter => implementation,
        IfEmpty::Null => implementation.finish(|state| {
            let is_empty = |bytes: Option<&[u8]>| Some(BloomFilter::read(bytes?).ok()?.is_empty());
            Ok(nullif(&state[0], &BooleanArray::from_iter(state[0].as_binary_view().iter().map(is_empty)))?)
        }),
    })
}

#[derive(Clone, Debug, PartialEq)]
struct Filters {
    version: Version,
    hashes: i32,
    bits: u64,
    filters: Vec<BloomFilter<Vec<u8>>>,
}

impl Filters {
    fn size(&self) -> usize {
        self.filters.first().map_or(0, |filter| filter.as_bytes().len())
    }
}

impl Accumulator for Filters {
    fn name(&self) -> &'static str {
        "bloom_filter"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::BinaryView]
    }

    fn resize(&mut self, groups: usize) {
        let empty = || BloomFilter::new(self.version, self.hashes, self.bits).expect("its size was checked");
        self.filters.resize_with(groups, empty);
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let values = match &rows.columns[0] {
            integers if integers.data_type().is_integer() => strict_cast(integers, &DataType::Int64)?,
            strings => strings.clone(),
        };
        if let [only] = &mut self.filters[..] {
            return Ok(only.insert(&values)?);
        }
        let (mut offsets, mut sorted) = (vec![0; self.filters.len() + 1], vec![0; rows.ids.len()]);
        permutation(rows.ids, &mut offsets, &mut sorted)?;
        let values = take(&values, &UInt32Array::from(sorted), None)?;
        for (filter, ends) in self.filters.iter_mut().zip(offsets.windows(2)).filter(|(_, ends)| ends[0] < ends[1]) {
            filter.insert(&values.slice(ends[0] as usize, (ends[1] - ends[0]) as usize))?;
        }
        Ok(())
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        for (bytes, &id) in flatten(&rows.columns[0])?.as_binary_view().iter().zip(rows.ids) {
            bytes.map(|bytes| self.filters[id as usize].merge(&BloomFilter::read(bytes)?)).transpose()?;
        }
        Ok(())
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(BinaryViewArray::from_iter_values(self.filters[groups].iter().map(BloomFilter::as_bytes)))])
    }

    fn bytes(&self) -> usize {
        self.filters.capacity() * size_of::<BloomFilter<Vec<u8>>>() + self.filters.len() * self.size()
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(vec![self.size(); self.filters.len()])
    }
}
