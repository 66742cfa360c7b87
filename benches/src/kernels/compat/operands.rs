//! Columns as engines have them, in the shapes that every case runs in.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::{BooleanBuffer, NullBuffer, OffsetBuffer, i256};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::data::ArrayData;
use farro_kernels::arrow::schema::{DataType, Field, TimeUnit};
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};

use crate::kernels::{LARGE_ROWS, ROWS};
use crate::race::Track;

pub const MONEY: DataType = DataType::Decimal128(18, 2);
pub const MICROS: DataType = DataType::Timestamp(TimeUnit::Microsecond, None);

/// The kinds of strings.
#[derive(Clone, Copy, Debug)]
pub enum Text {
    /// One of a few words of 3 to 10 bytes.
    Codes,
    /// Random letters, 5 to 15 of them.
    Names,
    /// 30 to 70 bytes, of which the first 20 are often the same.
    Urls,
}

/// A kind of column.
#[derive(Clone, Debug)]
pub enum Column {
    /// Uniform values of up to this many bits that are not zero. A decimal's are unscaled, and a float's thousandths.
    Numbers(DataType, u32),
    /// Dates or timestamps from 1990 to 2030.
    Times(DataType),
    Booleans,
    Strings(Text),
    Views(Text),
    /// 32-bit keys into this many values, which all arrays of a case share.
    Dictionary(usize, &'static Column),
    /// Up to nine integers.
    Lists,
    /// This many floats.
    Vectors(i32),
}

/// A source of arrays of one length.
pub struct Operands {
    pub rows: usize,
    /// Whether a tenth of the rows are null, and the arrays are slices that start inside a byte of the validity.
    rough: bool,
    pub rng: StdRng,
}

impl Operands {
    /// A whole batch, a small one, and what a filter leaves of one.
    pub fn batches() -> impl Iterator<Item = Self> {
        [ROWS, 1024, 100].into_iter().flat_map(Self::of)
    }

    /// Inputs that leave the cache.
    pub fn large() -> [Self; 2] {
        Self::of(LARGE_ROWS)
    }

    pub fn of(rows: usize) -> [Self; 2] {
        [false, true].map(|rough| Self { rows, rough, rng: StdRng::seed_from_u64(1) })
    }

    /// The full name of a case on these operands, if it is to run. Its input does not depend on the cases before it.
    pub fn start(&mut self, track: &dyn Track, case: &str) -> Option<String> {
        self.rng = StdRng::seed_from_u64(1);
        let name = format!("{case}{}, {} rows", if self.rough { ", sliced with nulls" } else { "" }, self.rows);
        track.wants(&name).then_some(name)
    }

    /// Inputs to take turns in a case that branches on its rows: more than a branch predictor can learn.
    pub fn turns<T>(&mut self, mut input: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..(1usize << 16).div_ceil(self.rows).min(256)).map(|_| input(self)).collect()
    }

    pub fn array(&mut self, column: &Column) -> ArrayRef {
        if !self.rough {
            return values(column, self.rows, &mut self.rng);
        }
        let (offset, len) = (3, self.rows + 3);
        let nulls = NullBuffer::new(bits(0.9, len, &mut self.rng));
        let data = values(column, len, &mut self.rng).to_data().into_builder().nulls(Some(nulls));
        make_array(data.build().expect("any row can be null")).slice(offset, self.rows)
    }

    pub fn scalar(&mut self, column: &Column) -> Scalar<ArrayRef> {
        Scalar::new(values(column, 1, &mut self.rng))
    }

    /// A mask that selects this share of the stretches of `stretch` rows.
    pub fn mask(&mut self, share: f64, stretch: usize) -> BooleanArray {
        let stretches = bits(share, self.rows.div_ceil(stretch), &mut self.rng);
        BooleanBuffer::collect_bool(self.rows, |row| stretches.value(row / stretch)).into()
    }
}

pub fn constant(text: &str, data_type: &DataType) -> Scalar<ArrayRef> {
    Scalar::new(cast(&StringArray::from(vec![text]), data_type).expect("the text has the type"))
}

/// The bytes of an array's values.
pub fn size(array: &dyn Array) -> usize {
    array.to_data().get_slice_memory_size().expect("the sizes fit")
}

fn bits(share: f64, rows: usize, rng: &mut StdRng) -> BooleanBuffer {
    BooleanBuffer::collect_bool(rows, |_| rng.random_bool(share))
}

fn values(column: &Column, rows: usize, rng: &mut StdRng) -> ArrayRef {
    match column {
        Column::Numbers(data_type, bits) => {
            let least = if data_type.is_unsigned_integer() { 0 } else { 1 - (1 << bits) };
            let values = (0..rows).map(|_| rng.random_range(least..1i128 << bits));
            numbers(data_type, values.map(|value| value + i128::from(value == 0)))
        }
        Column::Times(data_type) => {
            let per_day = match data_type {
                DataType::Timestamp(unit, _) => 86_400 * 1000i128.pow(*unit as u32),
                _ => 1,
            };
            numbers(data_type, (0..rows).map(|_| rng.random_range(7305 * per_day..21_915 * per_day)))
        }
        Column::Booleans => Arc::new(BooleanArray::new(bits(0.5, rows, rng), None)),
        Column::Strings(text) => Arc::new(StringArray::from_iter_values(strings(*text, rows, rng))),
        Column::Views(text) => Arc::new(StringViewArray::from_iter_values(strings(*text, rows, rng))),
        Column::Dictionary(len, of) => {
            let keys = Int32Array::from_iter_values((0..rows).map(|_| rng.random_range(0..*len as i32)));
            Arc::new(DictionaryArray::new(keys, values(of, *len, &mut StdRng::seed_from_u64(2))))
        }
        Column::Lists => {
            let offsets = OffsetBuffer::<i32>::from_lengths((0..rows).map(|_| rng.random_range(0..10)));
            let elements = values(&Column::Numbers(DataType::Int32, 30), offsets[rows] as usize, rng);
            Arc::new(ListArray::new(Arc::new(Field::new_list_field(DataType::Int32, true)), offsets, elements, None))
        }
        &Column::Vectors(size) => {
            let elements = values(&Column::Numbers(DataType::Float32, 20), rows * size as usize, rng);
            let field = Arc::new(Field::new_list_field(DataType::Float32, true));
            Arc::new(FixedSizeListArray::new(field, size, elements, None))
        }
    }
}

fn numbers(data_type: &DataType, values: impl Iterator<Item = i128>) -> ArrayRef {
    if data_type.is_floating() {
        let reals = Float64Array::from_iter_values(values.map(|value| value as f64 / 1000.0));
        return cast(&reals, data_type).expect("floats convert");
    }
    let width = data_type.primitive_width().expect("numbers have a width");
    let bytes = Vec::from_iter(values.flat_map(|value| i256::from_i128(value).to_le_bytes().into_iter().take(width)));
    let data = ArrayData::builder(data_type.clone()).len(bytes.len() / width).add_buffer(bytes[..].into());
    make_array(data.build().expect("any bytes are numbers"))
}

fn strings(text: Text, rows: usize, rng: &mut StdRng) -> Vec<String> {
    const CODES: [&str; 7] = ["AIR", "MAIL", "RAIL", "SHIP", "TRUCK", "REG AIR", "RAIL CARGO"];
    const HOSTS: [&str; 3] = ["https://www.example.com/", "https://www.example.org/", "http://shop.example.net/"];
    let word = |rng: &mut StdRng, least, most| {
        String::from_iter((0..rng.random_range(least..=most)).map(|_| rng.random_range('a'..='z')))
    };
    let string = |_| match text {
        Text::Codes => CODES.choose(rng).expect("there are codes").to_string(),
        Text::Names => word(rng, 5, 15),
        Text::Urls => format!("{}{}", HOSTS.choose(rng).expect("there are hosts"), word(rng, 6, 46)),
    };
    (0..rows).map(string).collect()
}

/// The same strings in buffers of their own, as the two sides of a join have them.
pub fn copy(views: &dyn Array) -> ArrayRef {
    Arc::new(StringViewArray::from_iter(views.as_string_view()))
}
