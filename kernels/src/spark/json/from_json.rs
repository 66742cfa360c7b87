//! `from_json`.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, MapArray, StructArray};
use arrow_buffer::{MutableBuffer, NullBuffer};
use arrow_schema::{DataType, TimeUnit};

use super::columns::{Lists, Texts};
use super::reader::{Read, Reader, Stop, Token};
use super::writer::Writer;
use super::{Options, Parsed, each_document};
use crate::datum::primitive;
use crate::spark::Mode;
use crate::spark::datetime::ZoneNames;
use crate::spark::datetime::text::{parse_timestamp, parse_timestamp_ntz};
use crate::spark::float::{parse_double, parse_float};
use crate::spark::text::{parse_date, parse_decimal, parse_integer};
use crate::{Error, Result};

/// `from_json` in Spark's permissive mode: each document as a struct, a list or a map, whose strings are `BinaryView`.
///
/// A struct's field is null if its value has another type, and all are if the document is no object. Many
/// faults of syntax leave a row undecided, as do a field that occurs twice and a time that does not parse.
pub fn from_json(documents: &dyn Array, to: &DataType, options: &Options) -> Result<Parsed> {
    if !to.is_nested() {
        return Err(Error::unsupported("from_json", to));
    }
    let mut root = Column::new(to, &mut options.names.iter())?;
    let mut parser = Parser { options, zones: ZoneNames::default() };
    let undecided = each_document(documents, |reader| {
        let before = root.valid.len();
        let Some(reader) = reader.and_then(|reader| reader.peek().map(|_| reader)) else {
            return root.push_null().map(|()| None);
        };
        reader.allows_controls = false;
        let outcome = match (reader.peek(), &root.values) {
            (Some(b'['), Values::Structs(_)) => Err(None),
            (Some(b'{' | b'['), _) => match reader.token().and_then(|token| parser.item(reader, token, &mut root)) {
                Err(Stop::Malformed) if reader.is_beyond_recovery() => Err(None),
                outcome => outcome.or(Err(Some(Stop::Undecided))),
            },
            _ => Err(None),
        };
        let Err(stop) = outcome else { return Ok(None) };
        root.truncate(before);
        root.push_null()?;
        root.valid[before] = stop.is_none() && matches!(root.values, Values::Structs(_));
        Ok(stop)
    })?;
    Ok(Parsed { values: root.finish()?, undecided })
}

struct Column<'a> {
    data_type: &'a DataType,
    valid: Vec<bool>,
    values: Values<'a>,
}

enum Values<'a> {
    Booleans(Vec<bool>),
    /// The width of each, and their bytes.
    Fixed(usize, MutableBuffer),
    Texts(Texts),
    Lists(Lists, Box<Column<'a>>),
    Maps(Lists, Texts, Box<Column<'a>>),
    Structs(Vec<(&'a str, Column<'a>)>),
}

impl<'a> Column<'a> {
    fn new(data_type: &'a DataType, names: &mut impl Iterator<Item = &'a String>) -> Result<Self> {
        use DataType::*;
        let values = match data_type {
            Boolean => Values::Booleans(Vec::new()),
            Int8
            | Int16
            | Int32
            | Int64
            | Float32
            | Float64
            | Decimal128(..)
            | Date32
            | Timestamp(TimeUnit::Microsecond, _) => {
                Values::Fixed(data_type.primitive_width().expect("these have a width"), MutableBuffer::new(0))
            }
            BinaryView => Values::Texts(Texts::default()),
            List(item) => Values::Lists(Lists::default(), Self::new(item.data_type(), names)?.into()),
            Map(entries, _) => match entries.data_type() {
                Struct(pair) if pair.len() == 2 && *pair[0].data_type() == BinaryView => {
                    Values::Maps(Lists::default(), Texts::default(), Self::new(pair[1].data_type(), names)?.into())
                }
                _ => return Err(Error::unsupported("from_json", data_type)),
            },
            Struct(fields) => {
                let column = |field: &'a arrow_schema::FieldRef| {
                    Ok((names.next().unwrap_or(field.name()).as_str(), Self::new(field.data_type(), names)?))
                };
                Values::Structs(fields.iter().map(column).collect::<Result<_>>()?)
            }
            _ => return Err(Error::unsupported("from_json", data_type)),
        };
        Ok(Self { data_type, valid: Vec::new(), values })
    }

    fn push_null(&mut self) -> Result<()> {
        self.valid.push(false);
        match &mut self.values {
            Values::Booleans(values) => values.push(false),
            Values::Fixed(width, bytes) => bytes.extend_zeros(*width),
            Values::Texts(texts) => texts.end(false)?,
            Values::Lists(lists, _) | Values::Maps(lists, ..) => lists.end(lists.items())?,
            Values::Structs(fields) => fields.iter_mut().try_for_each(|(_, field)| field.push_null())?,
        }
        Ok(())
    }

    fn truncate(&mut self, len: usize) {
        self.valid.truncate(len);
        match &mut self.values {
            Values::Booleans(values) => values.truncate(len),
            Values::Fixed(width, bytes) => bytes.truncate(len * *width),
            Values::Texts(texts) => texts.truncate(len),
            Values::Lists(lists, items) => {
                lists.truncate(len);
                items.truncate(lists.items());
            }
            Values::Maps(lists, keys, values) => {
                lists.truncate(len);
                keys.truncate(lists.items());
                values.truncate(lists.items());
            }
            Values::Structs(fields) => fields.iter_mut().for_each(|(_, field)| field.truncate(len)),
        }
    }

    fn finish(self) -> Result<ArrayRef> {
        let (rows, nulls) =
            (self.valid.len(), Some(NullBuffer::from(self.valid)).filter(|nulls| nulls.null_count() > 0));
        Ok(match (self.values, self.data_type) {
            (Values::Booleans(values), _) => Arc::new(BooleanArray::new(values.into(), nulls)),
            (Values::Fixed(_, bytes), data_type) => primitive(data_type, bytes.into(), nulls),
            (Values::Texts(texts), _) => texts.finish()?,
            (Values::Lists(lists, items), DataType::List(item)) => {
                lists.finish(item.clone(), items.finish()?, nulls)?
            }
            (Values::Maps(lists, keys, values), DataType::Map(entries, _)) => {
                let DataType::Struct(pair) = entries.data_type() else { unreachable!("`new` has checked it") };
                let pairs = StructArray::try_new(pair.clone(), vec![keys.finish()?, values.finish()?], None)?;
                Arc::new(MapArray::try_new(entries.clone(), lists.offsets(), pairs, nulls, false)?)
            }
            (Values::Structs(columns), DataType::Struct(fields)) => {
                let columns = columns.into_iter().map(|(_, column)| column.finish()).collect::<Result<_>>()?;
                Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls, rows)?)
            }
            _ => unreachable!("the values were made for the type"),
        })
    }
}

struct Parser<'a> {
    options: &'a Options,
    zones: ZoneNames,
}

/// A column that has no room for a value leaves its row to Spark.
fn stored(outcome: Result<()>) -> Read {
    outcome.or(Err(Stop::Undecided))
}

impl Parser<'_> {
    /// Outside a struct, a value of another type makes Spark lose its place in the document.
    fn item(&mut self, reader: &mut Reader, token: Token, column: &mut Column) -> Read {
        if self.value(reader, token, column)? { Ok(()) } else { Err(Stop::Undecided) }
    }

    /// Reads a value into the column, unless it has another type.
    #[inline(always)]
    fn value(&mut self, reader: &mut Reader, token: Token, column: &mut Column) -> Read<bool> {
        match (&mut column.values, token) {
            (_, Token::Null) => return stored(column.push_null()).map(|()| true),
            (Values::Booleans(values), Token::Boolean(value)) => values.push(value),
            (Values::Fixed(width, bytes), _) => match self.fixed(token, column.data_type)? {
                Some(bits) => bytes.extend_from_slice(&bits.to_le_bytes()[..*width]),
                None => return Ok(false),
            },
            (Values::Texts(texts), _) => {
                Writer::new(&mut texts.out, self.options.digits).bare(reader, token)?;
                stored(texts.end(true))?;
            }
            (Values::Lists(..), Token::Array) | (Values::Maps(..) | Values::Structs(_), Token::Object) => {
                self.members(reader, column)?;
            }
            _ => return Ok(false),
        }
        column.valid.push(true);
        Ok(true)
    }

    fn members(&mut self, reader: &mut Reader, column: &mut Column) -> Read {
        match &mut column.values {
            Values::Lists(lists, items) => {
                reader.items(|reader, item| self.item(reader, item, items))?;
                stored(lists.end(items.valid.len()))
            }
            Values::Maps(lists, keys, values) => {
                reader.fields(|reader, key| {
                    key.unescape(&mut keys.out);
                    stored(keys.end(true))?;
                    reader.token().and_then(|value| self.item(reader, value, values))
                })?;
                stored(lists.end(keys.len()))
            }
            Values::Structs(fields) => {
                // Documents mostly have their fields in the schema's order.
                let (row, mut next) = (column.valid.len(), 0);
                reader.fields(|reader, name| {
                    let value = reader.token()?;
                    let Some(at) = (next..fields.len()).chain(0..next).find(|&at| name.is(fields[at].0)) else {
                        return reader.skip(value);
                    };
                    next = at + 1;
                    if fields[at].1.valid.len() > row {
                        return Err(Stop::Undecided);
                    }
                    if self.value(reader, value, &mut fields[at].1)? { Ok(()) } else { reader.skip(value) }
                })?;
                let mut missing = fields.iter_mut().filter(|(_, field)| field.valid.len() == row);
                stored(missing.try_for_each(|(_, field)| field.push_null()))
            }
            _ => unreachable!("only these have members"),
        }
    }

    /// The bits of a value, or `None` if the token is none of this type.
    #[inline(always)]
    fn fixed(&mut self, token: Token, data_type: &DataType) -> Read<Option<i128>> {
        use DataType::*;
        let integer = |digits, least: i64, greatest: i64| {
            parse_integer(digits, Mode::Ansi).filter(|value| (least..=greatest).contains(value)).map(i128::from)
        };
        Ok(match (data_type, token) {
            (Int8, Token::Integer(digits)) => integer(digits, -128, 255),
            (Int16, Token::Integer(digits)) => integer(digits, i16::MIN.into(), i16::MAX.into()),
            (Int32, Token::Integer(digits)) => integer(digits, i32::MIN.into(), i32::MAX.into()),
            (Int64, Token::Integer(digits)) => integer(digits, i64::MIN, i64::MAX),
            (Timestamp(_, Some(_)), Token::Integer(digits)) => {
                integer(digits, i64::MIN, i64::MAX).map(|s| s * 1_000_000)
            }
            (Float32 | Float64, Token::Integer(b"-0")) => Some(0),
            (Float32, Token::Integer(digits) | Token::Float(digits)) => parse_float(digits).map(|x| x.to_bits().into()),
            (Float64, Token::Integer(digits) | Token::Float(digits)) => {
                parse_double(digits).map(|x| x.to_bits().into())
            }
            (&Decimal128(precision, scale), Token::Integer(digits) | Token::Float(digits)) => {
                Some(plain_decimal(digits, precision, scale).ok_or(Stop::Undecided)?)
            }
            // The names of NaN and of the infinities.
            (Float32 | Float64, Token::String(text)) if text.bytes.iter().any(|byte| b"NI\\".contains(byte)) => {
                return Err(Stop::Undecided);
            }
            (Decimal128(..) | Date32 | Timestamp(..), Token::String(text)) if !text.bytes.is_empty() => {
                Some(text.with_text(|text| self.spelled(text, data_type)).ok_or(Stop::Undecided)?)
            }
            _ => None,
        })
    }

    fn spelled(&mut self, text: &[u8], data_type: &DataType) -> Option<i128> {
        let Options { zone, timestamps, .. } = self.options;
        let micros = match (data_type, timestamps) {
            (&DataType::Decimal128(precision, scale), _) => return plain_decimal(text, precision, scale),
            (DataType::Date32, _) => return i32::try_from(parse_date(text)?.0).ok().map(i128::from),
            (DataType::Timestamp(_, Some(_)), Some(pattern)) => pattern.parse(text, zone)?.try_into().ok(),
            (DataType::Timestamp(_, Some(_)), None) => parse_timestamp(text, zone, &mut self.zones).ok()?,
            // Unlike a cast, it takes no zone here.
            _ if text.iter().skip(10).any(|byte| !b"0123456789:. T".contains(byte)) || text.len() < 10 => None,
            _ => parse_timestamp_ntz(text, &mut self.zones).ok()?.filter(|_| text[7] == b'-'),
        };
        micros.map(i128::from)
    }
}

fn plain_decimal(text: &[u8], precision: u8, scale: i8) -> Option<i128> {
    parse_decimal(text, precision, scale).filter(|_| text.iter().all(|byte| matches!(byte, b'0'..=b'9' | b'-' | b'.')))
}
