//! Random arrays of Spark's types in every layout, each with the values that Spark would see in it.

use std::cmp::Ordering;
use std::sync::Arc;

use bytemuck::Pod;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::*;
use farro_kernels::arrow::array::*;
use farro_kernels::arrow::buffer::{NullBuffer, OffsetBuffer};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::{DataType, Field, Fields, SortOptions, TimeUnit};
use farro_kernels::arrow::select::take::take;
use rand::Rng;

use crate::Random;
use crate::guard::guarded_buffer;
use crate::support::{bits, nulls};

/// The derived order is Spark's ascending one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Value {
    Null,
    Int(i32),
    Long(i64),
    Float(Number),
    Double(Number),
    WideDecimal(i128),
    Bytes(Vec<u8>),
    /// The fields of a struct, or the elements of a list.
    Sequence(Vec<Value>),
}

/// A float under Spark's order.
#[derive(Clone, Debug)]
pub struct Number(pub f64);

impl Ord for Number {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.partial_cmp(&other.0).unwrap_or(self.0.is_nan().cmp(&other.0.is_nan()))
    }
}

impl PartialOrd for Number {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Number {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Number {}

pub fn spark_order(left: &Value, right: &Value, options: SortOptions) -> Ordering {
    let has_null = *left == Value::Null || *right == Value::Null;
    let reversed = if has_null { !options.nulls_first } else { options.descending };
    if reversed { right.cmp(left) } else { left.cmp(right) }
}

pub type Column = (ArrayRef, Vec<Value>);

/// A type nested at most `depth` deep. Only an `ordered` one is sure to hold no map.
pub fn random_type(depth: usize, ordered: bool, rng: &mut Random) -> DataType {
    use DataType::*;
    let child = |rng: &mut Random| Arc::new(Field::new("item", random_type(depth - 1, ordered, rng), true));
    let flat =
        [Null, Boolean, Int8, Int16, Int32, Int64, Float32, Float64, Date32, Timestamp(TimeUnit::Microsecond, None)];
    let varied = [Decimal128(18, 2), Decimal128(38, 2), Binary, LargeBinary, BinaryView, Utf8, Utf8View];
    match rng.random_range(if depth == 0 { 9..11 } else { 0..20 }) {
        0 => List(child(rng)),
        1 => LargeList(child(rng)),
        2 => ListView(child(rng)),
        3 => FixedSizeList(child(rng), rng.random_range(1..4)),
        4 | 5 => Struct((0..rng.random_range(1..4)).map(|_| child(rng)).collect()),
        6 => Dictionary(Int16.into(), child(rng).data_type().clone().into()),
        7 => RunEndEncoded(Field::new("run_ends", Int32, false).into(), child(rng)),
        8 if !ordered => {
            let entry = Fields::from(vec![Arc::new(Field::new("key", Int32, false)), child(rng)]);
            Map(Field::new("entries", Struct(entry), false).into(), false)
        }
        choice if choice % 2 == 0 => flat[rng.random_range(0..flat.len())].clone(),
        _ => varied[rng.random_range(0..varied.len())].clone(),
    }
}

/// A slice of a larger array, with garbage under its nulls, whose buffers end at guard pages.
pub fn column(data_type: &DataType, rows: usize, rng: &mut Random) -> Column {
    let skip = rng.random_range(0..4);
    let nulls = nulls(skip + rows, rng);
    let (array, mut values) = unsliced(data_type, skip + rows, nulls, rng);
    for (row, _) in array.nulls().into_iter().flatten().enumerate().filter(|(_, valid)| !valid) {
        values[row] = Value::Null;
    }
    (array.slice(skip, rows), values.split_off(skip))
}

/// A column whose values repeat, as keys do. It may be a dictionary of its type.
pub fn keys(data_type: &DataType, rows: usize, rng: &mut Random) -> Column {
    let (distinct, values) = column(data_type, [1, 3, 20, rows + 1][rng.random_range(0..4)], rng);
    let codes = Int32Array::new((0..rows).map(|_| rng.random_range(0..values.len() as i32)).collect(), None);
    let values = codes.values().iter().map(|&code| values[code as usize].clone()).collect();
    match rng.random_ratio(1, 3) {
        true => (Arc::new(DictionaryArray::new(codes, distinct)), values),
        false => (take(&distinct, &codes, None).unwrap(), values),
    }
}

/// An integer of a random width up to `width` bits, so that small, equal and extreme values are all common.
fn integer(width: u32, rng: &mut Random) -> i128 {
    let edges = [0, -1, i128::MIN, i128::MAX];
    let wide = edges.get(rng.random_range(0..16)).copied().unwrap_or(rng.random());
    wide >> (128 - rng.random_range(1..=width + width / 4).min(width))
}

fn float(rng: &mut Random) -> f64 {
    let edges = [0.0, -0.0, 1.0, f64::NAN, -f64::NAN, f64::from_bits(u64::MAX >> 1), f64::INFINITY, f64::NEG_INFINITY];
    edges.get(rng.random_range(0..20)).copied().unwrap_or(f32::from_bits(rng.random()).into())
}

fn primitive<T: ArrowPrimitiveType<Native: Pod>>(
    data_type: &DataType,
    natives: impl Iterator<Item = T::Native>,
    nulls: Option<NullBuffer>,
    value: impl Fn(T::Native) -> Value,
) -> Column {
    let natives: Vec<_> = natives.collect();
    let array = PrimitiveArray::<T>::new(guarded_buffer(&natives).into(), nulls).with_data_type(data_type.clone());
    (Arc::new(array), natives.into_iter().map(value).collect())
}

fn strings(data_type: &DataType, rows: usize, nulls: Option<NullBuffer>, rng: &mut Random) -> Column {
    let longest = [0, 3, 8, 15, 16, 31, 32, 70, 200][rng.random_range(0..9)];
    let stem = &b"Customer#00000"[..rng.random_range(0..30usize).saturating_sub(15)];
    let alphabet = if data_type.is_string() { 0..=0x7F } else { [0..=0xFF, 0..=1][rng.random_range(0..2)].clone() };
    let string = |_| -> Vec<u8> {
        let (stem, longest) = if rng.random_ratio(1, 200) { (&[][..], 600) } else { (stem, longest) };
        stem.iter()
            .copied()
            .chain((0..rng.random_range(0..=longest)).map(|_| rng.random_range(alphabet.clone())))
            .collect()
    };
    let values: Vec<_> = (0..rows).map(string).collect();
    let offsets = OffsetBuffer::<i32>::from_lengths(values.iter().map(Vec::len));
    let offsets = OffsetBuffer::new(guarded_buffer(&offsets).into());
    // The casts keep the guarded buffer of bytes.
    let array = cast(&BinaryArray::new(offsets, guarded_buffer(&values.concat()), nulls), data_type).unwrap();
    let array = match array.as_binary_view_opt() {
        Some(array) => {
            let views = guarded_buffer(array.views()).into();
            Arc::new(BinaryViewArray::new(views, array.data_buffers().to_vec(), array.nulls().cloned()))
        }
        None => array,
    };
    (array, values.into_iter().map(Value::Bytes).collect())
}

fn lists(data_type: &DataType, item: &Arc<Field>, rows: usize, nulls: Option<NullBuffer>, rng: &mut Random) -> Column {
    let len = |_| match data_type {
        DataType::FixedSizeList(_, len) => *len as usize,
        _ if rng.random_ratio(1, 50) => 12,
        _ => rng.random_range(0..4),
    };
    let offsets = OffsetBuffer::<i32>::from_lengths((0..rows).map(len));
    let count = offsets[rows] as usize;
    let (elements, values) = match data_type {
        DataType::Map(..) => unsliced(item.data_type(), count, None, rng),
        _ => column(item.data_type(), count, rng),
    };
    let values = offsets.windows(2).map(|ends| Value::Sequence(values[ends[0] as usize..ends[1] as usize].to_vec()));
    let (values, item) = (values.collect(), item.clone());
    let array: ArrayRef = match data_type {
        DataType::Map(..) => Arc::new(MapArray::new(item, offsets, elements.as_struct().clone(), nulls, false)),
        DataType::FixedSizeList(_, len) => Arc::new(FixedSizeListArray::new(item, *len, elements, nulls)),
        DataType::LargeList(_) => {
            Arc::new(LargeListArray::new(item, OffsetBuffer::from_lengths(offsets.lengths()), elements, nulls))
        }
        DataType::ListView(_) => Arc::new(ListViewArray::from(ListArray::new(item, offsets, elements, nulls))),
        _ => Arc::new(ListArray::new(item, offsets, elements, nulls)),
    };
    (array, values)
}

fn unsliced(data_type: &DataType, rows: usize, nulls: Option<NullBuffer>, rng: &mut Random) -> Column {
    use DataType::*;
    let all = 0..rows;
    match data_type {
        Null => (Arc::new(NullArray::new(rows)), vec![Value::Null; rows]),
        Boolean => {
            let bits = bits(rows, 0.5, rng);
            (Arc::new(BooleanArray::new(bits.clone(), nulls)), bits.iter().map(|bit| Value::Int(bit.into())).collect())
        }
        Int8 => primitive::<Int8Type>(data_type, all.map(|_| integer(8, rng) as _), nulls, |x| Value::Int(x.into())),
        Int16 => primitive::<Int16Type>(data_type, all.map(|_| integer(16, rng) as _), nulls, |x| Value::Int(x.into())),
        Int32 => primitive::<Int32Type>(data_type, all.map(|_| integer(32, rng) as _), nulls, Value::Int),
        Date32 => primitive::<Date32Type>(data_type, all.map(|_| integer(32, rng) as _), nulls, Value::Int),
        Int64 => primitive::<Int64Type>(data_type, all.map(|_| integer(64, rng) as _), nulls, Value::Long),
        Timestamp(..) => {
            primitive::<TimestampMicrosecondType>(data_type, all.map(|_| integer(64, rng) as _), nulls, Value::Long)
        }
        Float32 => {
            primitive::<Float32Type>(data_type, all.map(|_| float(rng) as _), nulls, |x| Value::Float(Number(x.into())))
        }
        Float64 => primitive::<Float64Type>(data_type, all.map(|_| float(rng)), nulls, |x| Value::Double(Number(x))),
        Decimal128(18, _) => {
            primitive::<Decimal128Type>(data_type, all.map(|_| integer(60, rng)), nulls, |x| Value::Long(x as i64))
        }
        Decimal128(..) => {
            let width = [20, 64, 66, 128][rng.random_range(0..4)];
            primitive::<Decimal128Type>(data_type, all.map(|_| integer(width, rng)), nulls, Value::WideDecimal)
        }
        List(item) | LargeList(item) | ListView(item) | FixedSizeList(item, _) | Map(item, _) => {
            lists(data_type, item, rows, nulls, rng)
        }
        Struct(fields) => {
            let child = |field: &Arc<Field>| match field.is_nullable() {
                true => column(field.data_type(), rows, rng),
                false => unsliced(field.data_type(), rows, None, rng),
            };
            let (arrays, values): (_, Vec<_>) = fields.iter().map(child).unzip();
            let row = |row: usize| Value::Sequence(values.iter().map(|field| field[row].clone()).collect());
            (Arc::new(StructArray::new(fields.clone(), arrays, nulls)), all.map(row).collect())
        }
        Dictionary(_, inner) => {
            let (entries, values) = column(inner, [1, 5, 300][rng.random_range(0..3)], rng);
            let garbage = |row| nulls.as_ref().is_some_and(|nulls| nulls.is_null(row));
            let key = |row| if garbage(row) { rng.random() } else { rng.random_range(0..values.len() as i16) };
            let keys: Vec<i16> = all.map(key).collect();
            let values = keys.iter().map(|&key| values.get(key as usize).cloned().unwrap_or(Value::Null)).collect();
            (Arc::new(DictionaryArray::new(Int16Array::new(guarded_buffer(&keys).into(), nulls), entries)), values)
        }
        RunEndEncoded(_, inner) => {
            let ends: Vec<i32> = (1..=rows as i32).filter(|&end| end == rows as i32 || rng.random_bool(0.3)).collect();
            let (entries, values) = column(inner.data_type(), ends.len(), rng);
            let values = all.map(|row| values[ends.partition_point(|&end| end as usize <= row)].clone()).collect();
            let runs = RunArray::<Int32Type>::try_new(&ends.into(), &entries).unwrap();
            (make_array(runs.into_data().into_builder().data_type(data_type.clone()).build().unwrap()), values)
        }
        _ => strings(data_type, rows, nulls, rng),
    }
}
