//! The commonest formats of `java.util.Formatter`.

use arrow_array::cast::AsArray;
use arrow_array::types::Int64Type;
use arrow_array::{ArrayRef, Datum};
use arrow_buffer::NullBuffer;

use crate::error::{check_len, check_room};
use crate::spark::utf8;
use crate::text::{Text, TextColumn, TextWriter};
use crate::{Error, Result, map};

/// Where a value goes.
#[derive(Debug)]
struct Field {
    flag: Option<char>,
    width: usize,
    is_number: bool,
    /// The text between it and the next.
    after: String,
}

/// A format of `format_string` that has only `%%`, `%s` and `%d`. Those may have a width, and before it `-`, or `0` for
/// a number.
#[derive(Debug)]
pub struct Format {
    start: String,
    fields: Vec<Field>,
}

enum Column<'a> {
    Strings(TextColumn<'a>),
    Numbers(&'a [i64]),
}

impl Format {
    /// Fails on any other format.
    pub fn new(mut format: &str) -> Result<Self> {
        let (mut start, mut fields) = (String::new(), Vec::<Field>::new());
        loop {
            let text = fields.last_mut().map_or(&mut start, |field| &mut field.after);
            let Some((before, rest)) = format.split_once('%') else {
                text.push_str(format);
                return Ok(Self { start, fields });
            };
            text.push_str(before);
            if let Some(rest) = rest.strip_prefix('%') {
                text.push('%');
                format = rest;
                continue;
            }
            let (field, rest) =
                Field::parse(rest).ok_or_else(|| Error::malformed("the format has more than %s and %d"))?;
            fields.push(field);
            format = rest;
        }
    }

    /// The bytes of the format with `values` in its fields: views of strings, which are decoded, or `Int64`. A null is
    /// written as `null`.
    pub fn apply(&self, values: &[&dyn Datum], rows: usize) -> Result<ArrayRef> {
        check_room("the values", values.len(), self.fields.len())?;
        let columns = self.fields.iter().zip(values).map(|(field, &value)| field.read(value, rows));
        let (columns, mut scratch, mut digits) =
            (columns.collect::<Result<Vec<_>>>()?, String::new(), itoa::Buffer::new());
        map::write_strings::<Error>(rows, None, false, |row, out| {
            out.push(self.start.as_str());
            for (field, (column, nulls, mask)) in self.fields.iter().zip(&columns) {
                match column {
                    _ if nulls.is_some_and(|nulls| nulls.is_null(row & mask)) => {
                        field.write("null".into(), false, out)?
                    }
                    Column::Strings(strings) => {
                        field.write(utf8::decode_text(strings.get(row), &mut scratch), false, out)?
                    }
                    Column::Numbers(numbers) => field.write(digits.format(numbers[row & mask]).into(), true, out)?,
                }
                out.push(field.after.as_str());
            }
            Ok(())
        })
    }
}

impl Field {
    /// The field that follows a `%`, and the rest of the format.
    fn parse(format: &str) -> Option<(Self, &str)> {
        let end = format.find(['s', 'd'])?;
        let (flag, is_number) =
            (format.chars().next().filter(|flag| matches!(flag, '-' | '0')), &format[end..=end] == "d");
        let width = match &format[usize::from(flag.is_some())..end] {
            "" if flag.is_none() => 0,
            digits if digits.starts_with(['0', '+']) || (flag == Some('0') && !is_number) => return None,
            digits => digits.parse::<u16>().ok()?.into(),
        };
        Some((Self { flag, width, is_number, after: String::new() }, &format[end + 1..]))
    }

    /// A value's column, its nulls, and the mask that takes a row to its index, which in a scalar is 0.
    fn read<'a>(&self, value: &'a dyn Datum, rows: usize) -> Result<(Column<'a>, Option<&'a NullBuffer>, usize)> {
        let (array, is_scalar) = value.get();
        check_len("the values", array.len(), if is_scalar { 1 } else { rows })?;
        let column = match array.as_primitive_opt::<Int64Type>() {
            Some(numbers) => Column::Numbers(numbers.values()),
            None if self.is_number => return Err(Error::unsupported("%d", array.data_type())),
            None => Column::Strings(TextColumn::new(value)?),
        };
        Ok((column, array.nulls(), if is_scalar { 0 } else { usize::MAX }))
    }

    /// The width is in Java's units, of which a character beyond the basic plane is two.
    #[inline(always)]
    fn write(&self, text: Text, is_number: bool, out: &mut TextWriter) -> Result<()> {
        if self.width == 0 {
            out.push(text);
            return Ok(());
        }
        let missing =
            self.width.saturating_sub(text.count() + text.bytes().iter().filter(|&&byte| byte >= 0xF0).count());
        let (before, filler) = match self.flag {
            Some('-') => (text.len(), b" "),
            Some('0') if is_number => (usize::from(text.bytes().starts_with(b"-")), b"0"),
            _ => (0, b" "),
        };
        out.push(text.part(0..before));
        out.repeat(filler, missing)?;
        out.push(text.part(before..text.len()));
        Ok(())
    }
}
