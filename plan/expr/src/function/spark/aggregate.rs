//! What Spark's imperative aggregates make of their buffers. Several results can so share one buffer.

use std::sync::Arc;

use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::{Float64Type, Int64Type};
use farro_kernels::arrow::array::{Array, ArrayRef, Float64Array, Int64Array, ListArray, UInt32Array};
use farro_kernels::arrow::buffer::{Buffer, OffsetBuffer, ScalarBuffer};
use farro_kernels::arrow::schema::{DataType, Field, SortOptions};
use farro_kernels::compat::take::take;
use farro_kernels::map::unary;
use farro_kernels::spark::aggregate::{self, BiasTable, Digest, Interpolation, Ties};

use crate::array::primitive;
use crate::expr::{Nulls, Outcome};
use crate::function::context::{BindContext, Bound, Unbound};
use crate::function::options::choice;
use crate::function::registry::Function;
use crate::signature::{Choice, Declaration, Returns, Signature, Type};

pub fn functions() -> Vec<Function> {
    let spark = |name, description| Declaration::spark(name, description).nulls(Nulls::Added);
    let (counts, fractions) =
        (("counts", Type::List), ("fractions", Type::Constant(&Type::OneOf(&[Type::Float, Type::List]))));
    let table = |name| (name, Type::Constant(&Type::List));
    vec![
        spark(
            "percentiles",
            "From the result of `count_values`, the value at a fraction of the way through the sorted rows, or a list of \
             those, in the call's output type.",
        )
        .takes([counts, fractions], Type::Any)
        .option::<Interpolation>()
        .option::<Direction>()
        .bind(percentiles),
        spark("digest_percentiles", "The same from the result of `digest`.")
            .takes([("digest", Type::Binary), fractions], Type::Any)
            .bind(digest_percentiles),
        spark("most_frequent", "The most frequent value in the result of `count_values`.")
            .takes([counts], Type::Any)
            .option::<Ties>()
            .bind(most_frequent),
        spark("in_hash_map_order", "The result of `count_values` in the order in which Spark's hash map would give it.")
            .takes([counts], Returns::Argument(0))
            .bind(|context| {
                let order = |counts: &ArrayRef| Ok(Arc::new(aggregate::in_hash_map_order(counts.as_list())?) as _);
                of_buffer(context, context.args[0].data_type().clone(), order)
            }),
        spark(
            "estimate_distinct",
            "The number of distinct values that the result of `hyperloglog` stands for, by the tables of its precision.",
        )
        .takes(
            [
                ("words", Type::Struct),
                ("precision", Type::Constant(&Type::Int32)),
                ("threshold", Type::Constant(&Type::Float64)),
                table("estimates"),
                table("biases"),
            ],
            Type::Int64,
        )
        .bind(estimate_distinct),
        spark(
            "listagg",
            "The strings, sorted and joined, or null if there are none. In a list of structs, each string has its keys \
             after it. An `order` is 0, plus 1 if descending, plus 2 if nulls come first.",
        )
        .signature(
            Signature::new(
                [("list", Type::List), ("delimiter", Type::Constant(&Type::Binary)), ("order", Type::Constant(&Type::Int32))],
                Type::Binary,
            )
            .optional(1)
            .variadic(),
        )
        .bind(listagg),
    ]
}

impl Choice for Interpolation {
    const NAME: &str = "interpolation";
    const VALUES: &[(&str, Self)] = &[
        ("LINEAR", Self::Linear),
        ("LINEAR_FROM_LOWER", Self::LinearFromLower),
        ("CUMULATIVE", Self::Cumulative),
        ("EARLIER", Self::Earlier),
    ];
}

impl Choice for Ties {
    const NAME: &str = "ties";
    const VALUES: &[(&str, Self)] = &[("FIRST", Self::First), ("LEAST", Self::Least), ("GREATEST", Self::Greatest)];
}

choice! {
    enum Direction = "direction" { Ascending = "ASCENDING", Descending = "DESCENDING" }
}

/// A function of the first argument, which fails if that is not the buffer that it is for.
fn of_buffer(
    context: &BindContext,
    result: DataType,
    body: impl Fn(&ArrayRef) -> Outcome + Send + Sync + 'static,
) -> Bound {
    let call = context.call(move |args, _| body(args[0].clone().flat()?.array()));
    Ok(call.can_fail(true).adds_nulls(true).apply(&context.args[..1], result))
}

/// A constant that is a number or a list of them.
fn numbers(context: &BindContext, position: usize) -> Bound<ScalarBuffer<f64>> {
    let constant = context.args[position].as_literal().filter(|constant| !constant.has_null());
    let constant = constant.ok_or(Unbound::Arguments)?.array();
    let numbers = constant.as_list_opt::<i32>().map_or(constant.clone(), |lists| lists.value(0));
    aggregate::doubles(&numbers).or(Err(Unbound::Arguments))
}

/// A call whose `body` gives a list of doubles for each buffer. They become the declared type as in Java's casts.
fn at_fractions(
    context: &BindContext,
    body: impl Fn(&ArrayRef, &[f64]) -> Outcome<ListArray> + Send + Sync + 'static,
) -> Bound {
    let (fractions, is_list) = (numbers(context, 1)?, context.args[1].data_type().is_nested());
    let item = match context.declared {
        Some(DataType::List(item)) if is_list => item.data_type().clone(),
        Some(declared) if !is_list => declared.clone(),
        _ => DataType::Float64,
    };
    let convert: fn(&[f64]) -> Buffer = match item {
        DataType::Int8 => |values| unary(values, |value| value as i32 as i8).into(),
        DataType::Int16 => |values| unary(values, |value| value as i32 as i16).into(),
        DataType::Int32 | DataType::Date32 => |values| unary(values, |value| value as i32).into(),
        DataType::Int64 | DataType::Timestamp(..) => |values| unary(values, |value| value as i64).into(),
        DataType::Float32 => |values| unary(values, |value| value as f32).into(),
        DataType::Float64 => |values| values.to_vec().into(),
        other => return Err(format!("it yields no {other}").into()),
    };
    let item = Arc::new(Field::new_list_field(item, true));
    let result = if is_list { DataType::List(item.clone()) } else { item.data_type().clone() };
    of_buffer(context, result, move |buffers| {
        let (_, offsets, values, nulls) = body(buffers, &fractions)?.into_parts();
        let values =
            primitive(item.data_type(), convert(values.as_primitive::<Float64Type>().values()), None, values.len())?;
        if is_list {
            return Ok(Arc::new(ListArray::try_new(item.clone(), offsets, values, nulls)?));
        }
        let firsts = offsets.windows(2).map(|ends| (ends[0] < ends[1]).then_some(ends[0] as u32));
        Ok(take(&values, &UInt32Array::from_iter(firsts), None)?)
    })
}

fn percentiles(context: &BindContext) -> Bound {
    let interpolation = context.option().unwrap_or(Interpolation::Linear);
    let descending = context.option() == Some(Direction::Descending);
    at_fractions(context, move |counts, fractions| {
        Ok(aggregate::percentiles(counts.as_list(), fractions, interpolation, descending)?)
    })
}

fn digest_percentiles(context: &BindContext) -> Bound {
    at_fractions(context, |digests, fractions| {
        let (mut found, mut lengths) = (Vec::new(), Vec::new());
        for bytes in digests.as_binary_view() {
            let before = found.len();
            bytes.map(Digest::read).transpose()?.inspect(|digest| digest.percentiles(fractions, &mut found));
            lengths.push(found.len() - before);
        }
        let nulls = lengths.iter().map(|&length| length > 0).collect();
        let (item, found) = (Field::new_list_field(DataType::Float64, true), Float64Array::from(found));
        Ok(ListArray::try_new(item.into(), OffsetBuffer::from_lengths(lengths), Arc::new(found), Some(nulls))?)
    })
}

fn most_frequent(context: &BindContext) -> Bound {
    let DataType::List(item) = context.args[0].data_type() else { return Err(Unbound::Arguments) };
    let value = if let DataType::Struct(pair) = item.data_type() { pair.first().unwrap_or(item) } else { item };
    let ties = context.option().unwrap_or(Ties::First);
    of_buffer(context, value.data_type().clone(), move |counts| Ok(aggregate::modes(counts.as_list(), ties)?))
}

fn estimate_distinct(context: &BindContext) -> Bound {
    let precision = context.integer(1).ok_or(Unbound::Arguments)? as u32;
    let (threshold, estimates, biases) = (numbers(context, 2)?[0], numbers(context, 3)?, numbers(context, 4)?);
    of_buffer(context, DataType::Int64, move |sketches| {
        let words = sketches.as_struct().columns().iter();
        let words = words.map(|word| Some(&word.as_primitive_opt::<Int64Type>()?.values()[..]));
        let words: Vec<_> = words.collect::<Option<_>>().ok_or("a sketch's words have 64 bits")?;
        let counts = aggregate::estimate_distinct(&words, precision, &BiasTable::new(threshold, &estimates, &biases)?)?;
        Ok(Arc::new(Int64Array::new(counts.into(), sketches.nulls().cloned())))
    })
}

fn listagg(context: &BindContext) -> Bound {
    let delimiter = context.args[1].as_literal().ok_or(Unbound::Arguments)?.array().as_binary_view();
    let delimiter = delimiter.iter().flatten().next().unwrap_or_default().to_vec();
    let options = |at| context.integer(at).map(|order| SortOptions::new(order & 1 != 0, order & 2 != 0));
    let order: Vec<_> = (2..context.args.len()).map(options).collect::<Option<_>>().ok_or(Unbound::Arguments)?;
    of_buffer(context, DataType::BinaryView, move |lists| {
        Ok(Arc::new(aggregate::join_lists(&aggregate::sort_lists(lists.as_list(), &order)?, &delimiter)?))
    })
}
