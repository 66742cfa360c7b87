//! Casts. An extension cannot make a result's type a parameter, so the target is the type of a second argument.

use std::io::Write;

use farro_kernels::arrow::array::{ArrayRef, Int64Array, make_array};
use farro_kernels::arrow::schema::{ArrowError, DataType};
use farro_kernels::spark::{self, Mode};

use super::{mode, partial};
use crate::expr::{Call, Expr, Outcome};
use crate::function::calendar::Day;
use crate::function::cast::{Loss, loss, numeric};
use crate::function::coerce::type_name;
use crate::function::rows::{bytes, each, each_bytes, range, stored};
use crate::function::site::{Bound, Site, Unbound};

pub fn cast(site: &Site) -> Bound {
    let [arg, like] = site.exactly()?;
    converted(arg, like.data_type(), mode(site))
}

pub(super) fn converted(arg: Expr, to: &DataType, (mode, label): (Mode, &str)) -> Bound {
    let from = arg.data_type();
    let is_exact = |data_type: &DataType| data_type.is_integer() || data_type.is_decimal();
    let call = match (from, to) {
        _ if from.is_numeric() && to.is_numeric() => {
            let call = if loss(from, to) == Loss::Fails { partial(numeric(to, mode), mode) } else { numeric(to, mode) };
            // As decimals, NaN and infinity are null in every mode.
            call.adds_nulls(from.is_floating() && to.is_decimal())
        }
        (_, DataType::BinaryView) if is_exact(from) || from == &DataType::Date32 => printing(from.clone(), mode),
        (DataType::BinaryView, _) if to.is_integer() || to == &DataType::Date32 => {
            partial(parsing(to.clone(), mode), mode)
        }
        _ => return Err(Unbound::Arguments),
    };
    Ok(call.variant(type_name(to)).variant(label).apply([arg], to.clone()))
}

/// The value of another type that is stored as the same integer. If that is too large for it, the result is null
/// unless ANSI mode is asked for.
pub fn reinterpret(site: &Site) -> Bound {
    let [arg, like] = site.exactly()?;
    let to = like.data_type().clone();
    let [stored_from, stored_to] = [arg.data_type(), &to].map(|data_type| match data_type {
        DataType::Decimal128(precision, _) => Some(DataType::Decimal128(*precision, 0)),
        DataType::Date32 | DataType::Int32 => Some(DataType::Int32),
        DataType::Timestamp(..) | DataType::Int64 => Some(DataType::Int64),
        _ => None,
    });
    let (stored_from, stored_to) = stored_from.zip(stored_to).ok_or(Unbound::Arguments)?;
    let (is_partial, result) = (loss(&stored_from, &stored_to) == Loss::Fails, to.clone());
    let mode = if site.option("mode") == Some("ANSI") { Mode::Ansi } else { Mode::Try };
    let call = site.call(move |args, _| {
        let values = labelled(args[0].array(), &stored_from)?;
        Ok(labelled(&spark::cast::cast(&values, &stored_to, mode)?, &to)?)
    });
    Ok(if is_partial { partial(call, mode) } else { call }.variant(type_name(&result)).apply([arg], result))
}

fn labelled(values: &ArrayRef, data_type: &DataType) -> Result<ArrayRef, ArrowError> {
    Ok(make_array(values.to_data().into_builder().data_type(data_type.clone()).build()?))
}

fn printing(from: DataType, mode: Mode) -> Call {
    Call::new("cast", move |args, rows| {
        let values = stored(args[0].array());
        each_bytes(args, rows, |row, into| match (values[row], &from) {
            (day, DataType::Date32) => print_date(Day(day as i64), into),
            (unscaled, &DataType::Decimal128(_, scale @ 1..)) => print_decimal(unscaled, scale as usize, mode, into),
            (whole, _) => Ok(write!(into, "{whole}")?),
        })
    })
}

fn print_date(day: Day, into: &mut Vec<u8>) -> Outcome<()> {
    let (year, month, day) = day.civil();
    let sign = if year < 0 {
        "-"
    } else if year > 9999 {
        "+"
    } else {
        ""
    };
    Ok(write!(into, "{sign}{:04}-{month:02}-{day:02}", year.abs())?)
}

/// In legacy mode as Java's `BigDecimal` prints itself, which is with an exponent if that is below -6.
fn print_decimal(unscaled: i128, scale: usize, mode: Mode, into: &mut Vec<u8>) -> Outcome<()> {
    let (sign, digits) = (if unscaled < 0 { "-" } else { "" }, unscaled.unsigned_abs().to_string());
    if mode == Mode::Legacy && scale > digits.len() + 5 {
        let (first, rest) = digits.split_at(1);
        let point = if rest.is_empty() { "" } else { "." };
        return Ok(write!(into, "{sign}{first}{point}{rest}E-{}", scale - rest.len())?);
    }
    let (whole, fraction) = digits.split_at(digits.len().saturating_sub(scale));
    Ok(write!(into, "{sign}{whole:0>1}.{fraction:0>scale$}")?)
}

fn parsing(to: DataType, mode: Mode) -> Call {
    let ((least, greatest), is_date) = (range(&to), to == DataType::Date32);
    Call::new("cast", move |args, rows| {
        let text = bytes(&args[0]);
        let values = each::<Int64Array, _>(args, rows, |row| {
            let text = trimmed(text(row));
            let value = if is_date { parse_date(text) } else { parse_integer(text, mode == Mode::Legacy) };
            match value.filter(|&value| (least..=greatest).contains(&value.into())) {
                None if mode == Mode::Ansi => Err(format!("the text is no {}", type_name(&to)).into()),
                value => Ok(value),
            }
        })?;
        let narrow = spark::cast::cast(&values, if is_date { &DataType::Int32 } else { &to }, Mode::Legacy)?;
        Ok(labelled(&narrow, &to)?)
    })
}

/// Without ASCII's spaces and control characters at either end.
fn trimmed(text: &[u8]) -> &[u8] {
    let is_kept = |byte: &u8| *byte != b' ' && !byte.is_ascii_control();
    let text = &text[text.iter().position(is_kept).unwrap_or(text.len())..];
    &text[..text.iter().rposition(is_kept).map_or(0, |last| last + 1)]
}

/// 1 or -1, and the text after its sign.
fn signed(text: &[u8]) -> (i64, &[u8]) {
    match text {
        [b'-', rest @ ..] => (-1, rest),
        [b'+', rest @ ..] | rest => (1, rest),
    }
}

/// The number that `digits` spell, with this sign. No digits are zero.
fn number(sign: i64, digits: &[u8]) -> Option<i64> {
    let append =
        |value: i64, &digit: &u8| value.checked_mul(10)?.checked_add(sign * i64::from(char::from(digit).to_digit(10)?));
    digits.iter().try_fold(0, append)
}

fn parse_integer(text: &[u8], drops_fraction: bool) -> Option<i64> {
    let (sign, text) = signed(text);
    let mut parts = text.splitn(2, |&byte| byte == b'.' && drops_fraction);
    let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
    number(sign, whole).filter(|_| !text.is_empty() && fraction.iter().all(u8::is_ascii_digit))
}

/// A year, maybe a month, and maybe a day. Anything may follow a day after a space or a `T`.
fn parse_date(text: &[u8]) -> Option<i64> {
    let (sign, text) = signed(text);
    let date = text.split(|byte| b" T".contains(byte)).next()?;
    let (mut fields, mut given) = ([1; 3], 0);
    for digits in date.splitn(3, |&byte| byte == b'-') {
        let lengths = if given == 0 { 4..=7 } else { 1..=2 };
        fields[given] = number(1, digits).filter(|_| lengths.contains(&digits.len()))?;
        given += 1;
    }
    let [year, month, day] = fields;
    let found = Day(Day::first_of(sign * year, month).0 + day - 1);
    (found.civil() == (sign * year, month, day) && (given == 3 || date.len() == text.len())).then_some(found.0)
}
