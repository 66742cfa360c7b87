//! `approx_count_distinct`, by HyperLogLog sketches that are exact while a group has few values.
//!
//! Its state is an object, serialized: either the sorted hashes, 8 little-endian bytes each, or the 16,384 registers.

use std::ops::Range;
use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{ArrayRef, BinaryViewArray, Int64Array};
use farro_kernels::arrow::schema::DataType;
use farro_kernels::slice::aggregate::grouped;
use farro_kernels::slice::aggregate::hyperloglog::{self, REGISTERS};
use farro_kernels::spark::hash::xxhash64;

use super::count::{count_type, widen};
use crate::aggregate::{Accumulator, BindContext, Definition, Implementation, Rows};
use crate::array::flatten;
use crate::signature::{Declaration, Type};
use crate::{Error, Nulls, Result};

pub(super) fn definitions() -> Vec<Definition> {
    let description = "The number of distinct values: exact up to 512, and beyond that with a standard error of 0.8%.";
    let declaration = Declaration::standard(&["approx_count_distinct", "approx_distinct"], description)
        .takes([("x", Type::Any)], Type::Int64)
        .nulls(Nulls::Never);
    vec![Definition { declaration, bind }]
}

fn bind(call: &BindContext) -> Option<Implementation> {
    let sketches = Sketches { sketches: Vec::new(), heap: 0, result: count_type(call) };
    Some(Implementation::new(sketches, count_type(call)).ignores_duplicates())
}

const MAX_HASHES: usize = 512;

#[derive(Clone, Debug, PartialEq)]
enum Sketch {
    Hashes(Vec<u64>),
    Registers(Box<[u8; REGISTERS]>),
}

impl Sketch {
    #[inline]
    fn add(&mut self, hash: u64) {
        match self {
            Self::Hashes(hashes) => match hashes.binary_search(&hash) {
                Ok(_) => {}
                Err(at) if hashes.len() < MAX_HASHES => hashes.insert(at, hash),
                Err(_) => hyperloglog::add(self.registers(), hash),
            },
            Self::Registers(registers) => hyperloglog::add(registers, hash),
        }
    }

    /// Moves any hashes into registers.
    fn registers(&mut self) -> &mut [u8; REGISTERS] {
        if let Self::Hashes(hashes) = self {
            let mut registers = Box::new([0; REGISTERS]);
            hashes.iter().for_each(|&hash| hyperloglog::add(&mut registers, hash));
            *self = Self::Registers(registers);
        }
        let Self::Registers(registers) = self else { unreachable!("it has just been given registers") };
        registers
    }

    /// False if the bytes are not a sketch.
    fn merge(&mut self, bytes: &[u8]) -> bool {
        match bytes.as_chunks::<8>() {
            (hashes, []) if hashes.len() <= MAX_HASHES => {
                hashes.iter().for_each(|&hash| self.add(u64::from_le_bytes(hash)));
                true
            }
            _ => bytes.try_into().is_ok_and(|theirs| hyperloglog::merge(self.registers(), theirs).is_ok()),
        }
    }

    fn serialized(&self) -> &[u8] {
        match self {
            Self::Hashes(hashes) => bytemuck::cast_slice(hashes),
            Self::Registers(registers) => &registers[..],
        }
    }

    fn bytes(&self) -> usize {
        if let Self::Hashes(hashes) = self { hashes.capacity() * size_of::<u64>() } else { REGISTERS }
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Sketches {
    sketches: Vec<Sketch>,
    heap: usize,
    result: DataType,
}

impl Sketches {
    fn for_each(&mut self, rows: &Rows, mut change: impl FnMut(&mut Sketch, usize)) -> Result<()> {
        Ok(grouped::fold(rows.groups(), &mut self.sketches, |sketch, row| {
            self.heap -= sketch.bytes();
            change(sketch, row);
            self.heap += sketch.bytes();
        })?)
    }
}

impl Accumulator for Sketches {
    fn name(&self) -> &'static str {
        "sketch"
    }

    fn state_types(&self) -> Vec<DataType> {
        vec![DataType::BinaryView]
    }

    fn resize(&mut self, groups: usize) {
        self.sketches.resize(groups, Sketch::Hashes(Vec::new()));
    }

    fn update(&mut self, rows: &Rows) -> Result<()> {
        let mut hashes = vec![0; rows.ids.len()];
        xxhash64(rows.columns, &mut hashes)?;
        self.for_each(rows, |sketch, row| sketch.add(hashes[row] as u64))
    }

    fn merge(&mut self, rows: &Rows) -> Result<()> {
        let (states, mut are_sketches) = (flatten(&rows.columns[0])?, true);
        let states = states.as_binary_view();
        self.for_each(rows, |sketch, row| are_sketches &= sketch.merge(states.value(row)))?;
        let damaged = || Error::evaluation("approx_count_distinct", "an intermediate value is not farro's sketch");
        are_sketches.then_some(()).ok_or_else(damaged)
    }

    fn state(&self, groups: Range<usize>) -> Result<Vec<ArrayRef>> {
        Ok(vec![Arc::new(BinaryViewArray::from_iter_values(self.sketches[groups].iter().map(Sketch::serialized)))])
    }

    fn finish(&self, state: &[ArrayRef]) -> Result<ArrayRef> {
        let estimate = |bytes: &[u8]| bytes.try_into().map_or(bytes.len() as i64 / 8, hyperloglog::estimate);
        let sketches = state[0].as_binary_view().iter().map(Option::unwrap_or_default);
        widen(&(Arc::new(Int64Array::from_iter_values(sketches.map(estimate))) as ArrayRef), &self.result)
    }

    fn bytes(&self) -> usize {
        self.sketches.capacity() * size_of::<Sketch>() + self.heap
    }

    fn state_sizes(&self) -> Option<Vec<usize>> {
        Some(self.sketches.iter().map(|sketch| sketch.serialized().len()).collect())
    }
}
