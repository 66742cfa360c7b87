//! The functions that arrow-rs lacks, by the methods of DataFusion 56: its checks for ASCII, its unchecked access, and
//! its sharing of offsets and buffers. Where DataFusion goes through a general builder, these write to plain vectors.

use std::sync::Arc;

use farro_kernels::arrow::array::TimestampMicrosecondArray;
use farro_kernels::arrow::array::builder::make_view;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::TimestampMicrosecondType;
use farro_kernels::arrow::array::{Array, ArrayRef, Int32Array, StringArray, StringArrayType, StringViewArray};
use farro_kernels::arrow::buffer::{Buffer, OffsetBuffer};
use farro_kernels::arrow::schema::ArrowError;
use farro_kernels::slice::clock::Period;
use memchr::memmem::Finder;

pub fn char_length(array: &dyn Array) -> ArrayRef {
    fn lengths<'a>(strings: impl StringArrayType<'a>) -> Vec<i32> {
        // SAFETY: every row is below the length.
        let rows = (0..strings.len()).map(|row| (row, unsafe { strings.value_unchecked(row) }));
        if strings.is_ascii() {
            return rows.map(|(_, text)| text.len() as i32).collect();
        }
        let count = |text: &str| if text.is_ascii() { text.len() } else { text.chars().count() };
        rows.map(|(row, text)| if strings.is_null(row) { 0 } else { count(text) as i32 }).collect()
    }
    let lengths = array.as_string_view_opt().map_or_else(|| lengths(array.as_string::<i32>()), lengths);
    Arc::new(Int32Array::new(lengths.into(), array.nulls().cloned()))
}

pub fn position(array: &dyn Array, part: &str) -> ArrayRef {
    fn positions<'a>(strings: impl StringArrayType<'a>, finder: &Finder) -> Vec<i32> {
        let is_ascii = strings.is_ascii();
        let position = |text: &str| {
            let found = finder.find(text.as_bytes())?;
            Some(1 + if is_ascii { found } else { text[..found].chars().count() } as i32)
        };
        strings.iter().map(|text| text.and_then(position).unwrap_or(0)).collect()
    }
    let finder = Finder::new(part);
    let positions = match array.as_string_view_opt() {
        Some(views) => positions(views, &finder),
        None => positions(array.as_string::<i32>(), &finder),
    };
    Arc::new(Int32Array::new(positions.into(), array.nulls().cloned()))
}

/// The strings that `write` appends for each row that is not null.
fn written(strings: &StringArray, write: impl Fn(&str, &mut Vec<u8>)) -> ArrayRef {
    let (mut offsets, mut bytes) =
        (Vec::with_capacity(strings.len() + 1), Vec::with_capacity(strings.values().len() + 8));
    offsets.push(0);
    for text in strings {
        text.inspect(|text| write(text, &mut bytes));
        offsets.push(bytes.len() as i32);
    }
    // SAFETY: the offsets ascend, and each row is a whole string.
    Arc::new(unsafe {
        StringArray::new_unchecked(OffsetBuffer::new_unchecked(offsets.into()), bytes.into(), strings.nulls().cloned())
    })
}

/// Views of the part that `pick` returns of each string.
fn narrowed(strings: &StringViewArray, pick: impl Fn(&str) -> &str) -> ArrayRef {
    let narrow = |(text, &view): (Option<&str>, &u128)| {
        text.map_or(0, |text| {
            let part = pick(text);
            let skipped = (part.as_ptr().addr() - text.as_ptr().addr()) as u32;
            make_view(part.as_bytes(), (view >> 64) as u32, ((view >> 96) as u32).wrapping_add(skipped))
        })
    };
    let views = Vec::from_iter(strings.iter().zip(strings.views()).map(narrow));
    // SAFETY: each view is of a part of a string, in the buffer that holds that.
    Arc::new(unsafe {
        StringViewArray::new_unchecked(views.into(), strings.data_buffers().clone(), strings.nulls().cloned())
    })
}

pub fn trim(array: &dyn Array) -> ArrayRef {
    fn trimmed(text: &str) -> &str {
        let rest = &text[text.bytes().take_while(|&byte| byte == b' ').count()..];
        &rest[..rest.len() - rest.bytes().rev().take_while(|&byte| byte == b' ').count()]
    }
    match array.as_string_view_opt() {
        Some(views) => narrowed(views, trimmed),
        None => written(array.as_string(), |text, out| out.extend_from_slice(trimmed(text).as_bytes())),
    }
}

/// `substr` of views.
pub fn substring(array: &dyn Array, start: usize, count: usize) -> ArrayRef {
    let strings = array.as_string_view();
    // To check a whole column costs more than to walk a short prefix.
    if start + count > 32 && strings.is_ascii() {
        return narrowed(strings, |text| &text[start.min(text.len())..(start + count).min(text.len())]);
    }
    narrowed(strings, |text| {
        let (mut from, mut to) = (text.len(), text.len());
        for (index, (at, _)) in text.char_indices().enumerate() {
            if index == start {
                from = at;
            }
            if index == start + count {
                to = at;
                break;
            }
        }
        &text[from..to]
    })
}

pub fn change_case<const UPPER: bool>(array: &dyn Array) -> ArrayRef {
    let byte = |byte: &u8| if UPPER { byte.to_ascii_uppercase() } else { byte.to_ascii_lowercase() };
    let write = |text: &str, is_ascii: bool, out: &mut Vec<u8>| match is_ascii || text.is_ascii() {
        true => out.extend(text.as_bytes().iter().map(byte)),
        false => out.extend_from_slice(if UPPER { text.to_uppercase() } else { text.to_lowercase() }.as_bytes()),
    };
    let Some(strings) = array.as_string_view_opt() else {
        let strings = array.as_string::<i32>();
        if !strings.is_ascii() {
            return written(strings, |text, out| write(text, false, out));
        }
        let bytes = Buffer::from_vec(strings.values().iter().map(byte).collect());
        // SAFETY: the bytes are ASCII, and as many as before.
        return Arc::new(unsafe {
            StringArray::new_unchecked(strings.offsets().clone(), bytes, strings.nulls().cloned())
        });
    };
    let (is_ascii, mut bytes) = (strings.is_ascii(), Vec::with_capacity(strings.total_buffer_bytes_used() + 64));
    let change = |(text, view): (Option<&str>, &u128)| match text {
        None => 0,
        Some(text) if is_ascii && text.len() <= 12 => u128::from_le_bytes(view.to_le_bytes().each_ref().map(byte)),
        Some(text) => {
            let start = bytes.len();
            write(text, is_ascii, &mut bytes);
            let view = make_view(&bytes[start..], 0, start as u32);
            bytes.truncate(if view as u32 <= 12 { start } else { usize::MAX });
            view
        }
    };
    let views = Vec::from_iter(strings.iter().zip(strings.views()).map(change));
    // SAFETY: each view was made from a whole string in the one buffer.
    Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), [bytes.into()].into(), strings.nulls().cloned()) })
}

/// The year, the month and the day, by Howard Hinnant's method.
fn civil(days: i64) -> (i64, i64, i64) {
    let (era, day) = ((days + 719_468).div_euclid(146_097), (days + 719_468).rem_euclid(146_097));
    let year = (day - day / 1460 + day / 36_524 - day / 146_096) / 365;
    let day = day - (365 * year + year / 4 - year / 100);
    let month = (5 * day + 2) / 153;
    (400 * era + year + i64::from(month >= 10), (month + 2) % 12 + 1, day - (153 * month + 2) / 5 + 1)
}

/// `date_trunc` of microseconds to an hour, a day, a week, a month or a year.
pub fn date_trunc(array: &dyn Array, period: Period) -> ArrayRef {
    const HOUR: i64 = 3_600_000_000;
    let micros = array.as_primitive::<TimestampMicrosecondType>();
    if period <= Period::Day {
        let (length, mut may_overflow) = (if period == Period::Hour { HOUR } else { 24 * HOUR }, false);
        let start = |count: &i64| {
            may_overflow |= *count < i64::MIN + length;
            count.wrapping_sub(count.rem_euclid(length))
        };
        let starts = Vec::from_iter(micros.values().iter().map(start));
        assert!(!may_overflow);
        return Arc::new(TimestampMicrosecondArray::new(starts.into(), micros.nulls().cloned()));
    }
    let start = |count: i64| {
        let days = count.div_euclid(24 * HOUR);
        let first = match period {
            Period::Week => days - (days + 3).rem_euclid(7),
            Period::Month => days + 1 - civil(days).2,
            _ => {
                let before = civil(days).0 - 1;
                let (era, year) = (before.div_euclid(400), before.rem_euclid(400));
                146_097 * era + 365 * year + year / 4 - year / 100 + 306 - 719_468
            }
        };
        first.checked_mul(24 * HOUR).ok_or_else(|| ArrowError::ComputeError("out of range".into()))
    };
    Arc::new(micros.try_unary::<_, TimestampMicrosecondType, _>(start).expect("the times are ordinary"))
}
