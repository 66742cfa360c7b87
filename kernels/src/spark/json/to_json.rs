//! `to_json`.

use arrow_array::cast::AsArray;
use arrow_array::types::*;
use arrow_array::{Array, ArrayRef};
use arrow_schema::{DataType, TimeUnit};

use super::Options;
use super::writer::Writer;
use crate::slice::calendar::Day;
use crate::spark::datetime::{Pattern, Zone};
use crate::spark::text::{print_date, print_decimal};
use crate::spark::{Mode, utf8};
use crate::text::{TextColumn, TextWriter};
use crate::{Error, Result, map};

/// `to_json`: each value as JSON, without the fields of structs that are null. Strings must be views.
pub fn to_json(values: &dyn Array, options: &Options) -> Result<ArrayRef> {
    let write = printer(values, options, &mut options.names.iter())?;
    map::write_strings(values.len(), values.nulls().cloned(), false, |row, out| write(row, &mut writer(out, options)))
}

fn writer<'a>(out: &'a mut TextWriter, options: &Options) -> Writer<'a> {
    let mut writer = Writer::new(out, options.digits);
    writer.escapes_pairs = false;
    writer
}

/// Writes the value of a row, which is not null.
type Printer<'a> = Box<dyn Fn(usize, &mut Writer) -> Result<()> + 'a>;

fn each<'a, T: ArrowPrimitiveType>(values: &'a dyn Array, write: impl Fn(T::Native, &mut Writer) + 'a) -> Printer<'a> {
    let values = values.as_primitive::<T>().values();
    Box::new(move |row, writer| {
        write(values[row], writer);
        Ok(())
    })
}

fn integers<T: ArrowPrimitiveType<Native: Into<i128>>>(values: &dyn Array) -> Printer<'_> {
    each::<T>(values, |value, writer| print_decimal(value.into(), 0, Mode::Legacy, writer.out))
}

fn printer<'a>(
    values: &'a dyn Array,
    options: &'a Options,
    names: &mut impl Iterator<Item = &'a String>,
) -> Result<Printer<'a>> {
    Ok(match values.data_type() {
        DataType::Boolean => Box::new(move |row, writer| {
            writer.out.push(if values.as_boolean().value(row) { "true" } else { "false" });
            Ok(())
        }),
        DataType::Int8 => integers::<Int8Type>(values),
        DataType::Int16 => integers::<Int16Type>(values),
        DataType::Int32 => integers::<Int32Type>(values),
        DataType::Int64 => integers::<Int64Type>(values),
        DataType::Float32 => each::<Float32Type>(values, |value, writer| writer.float(value)),
        DataType::Float64 => each::<Float64Type>(values, |value, writer| writer.double(value)),
        &DataType::Decimal128(_, scale @ 0..) => each::<Decimal128Type>(values, move |value, writer| {
            print_decimal(value, scale as u8, Mode::Legacy, writer.out)
        }),
        DataType::Date32 => each::<Date32Type>(values, |date, writer| {
            writer.quoted_unless(false, |out, _| print_date(Day(date.into()), out));
        }),
        DataType::Timestamp(TimeUnit::Microsecond, label) => {
            let (zone, pattern) = match (label, &options.timestamps) {
                (Some(_), Some(pattern)) => (options.zone.clone(), Some(pattern.clone())),
                (Some(_), None) => (options.zone.clone(), Pattern::new("yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX")),
                (None, _) => (Zone::UTC, Pattern::new("yyyy-MM-dd'T'HH:mm:ss.SSS")),
            };
            let (pattern, text) = (pattern.expect("it is a pattern"), std::cell::RefCell::new(TextWriter::default()));
            each::<TimestampMicrosecondType>(values, move |micros, writer| {
                let text = &mut *text.borrow_mut();
                text.bytes.clear();
                pattern.format(micros, &zone, text);
                writer.string(text.bytes[..].into());
            })
        }
        DataType::BinaryView | DataType::Utf8View => {
            let strings = TextColumn::of_array(values, false)?;
            Box::new(move |row, writer| {
                match strings.get(row) {
                    text if text.is_ascii() => writer.string(text),
                    text => writer.string(utf8::decode(text.bytes(), &mut String::new()).into()),
                }
                writer.out.check_room(0)
            })
        }
        DataType::List(_) => {
            let lists = values.as_list::<i32>();
            members(lists.value_offsets(), b"[]", None, lists.values(), printer(lists.values(), options, names)?)
        }
        DataType::Map(..) => {
            let (maps, key_type) = (values.as_map(), values.as_map().key_type());
            let key = printer(maps.keys(), options, names)?;
            let key: Printer = match key_type {
                DataType::BinaryView | DataType::Utf8View => key,
                _ if key_type.is_integer() => Box::new(move |row, writer| {
                    writer.byte(b'"');
                    key(row, writer).map(|()| writer.byte(b'"'))
                }),
                _ => return Err(Error::unsupported("to_json", values.data_type())),
            };
            members(maps.value_offsets(), b"{}", Some(key), maps.values(), printer(maps.values(), options, names)?)
        }
        DataType::Struct(fields) => {
            let mut printers = Vec::new();
            for (field, column) in fields.iter().zip(values.as_struct().columns()) {
                let mut name = TextWriter::default();
                writer(&mut name, options).string(names.next().unwrap_or(field.name()).as_str().into());
                name.push(":");
                printers.push((name.bytes, column.nulls(), printer(column, options, names)?));
            }
            Box::new(move |row, writer| {
                writer.byte(b'{');
                for (name, _, write) in printers.iter().filter(|(_, nulls, _)| nulls.is_none_or(|n| n.is_valid(row))) {
                    writer.out.push(&name[..]);
                    write(row, writer)?;
                    writer.byte(b',');
                }
                writer.close(b'}');
                writer.out.check_room(0)
            })
        }
        other => return Err(Error::unsupported("to_json", other)),
    })
}

fn members<'a>(
    offsets: &'a [i32],
    &[opener, closer]: &[u8; 2],
    key: Option<Printer<'a>>,
    values: &'a dyn Array,
    value: Printer<'a>,
) -> Printer<'a> {
    let nulls = values.nulls();
    Box::new(move |row, writer| {
        writer.byte(opener);
        for item in offsets[row] as usize..offsets[row + 1] as usize {
            if let Some(key) = &key {
                key(item, writer)?;
                writer.byte(b':');
            }
            match nulls.is_some_and(|nulls| nulls.is_null(item)) {
                true => writer.out.push("null"),
                false => value(item, writer)?,
            }
            writer.byte(b',');
        }
        writer.close(closer);
        writer.out.check_room(0)
    })
}
