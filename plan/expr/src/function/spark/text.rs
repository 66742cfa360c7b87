//! Strings.

use std::borrow::Cow;
use std::sync::Arc;

use farro_kernels::arrow::array::Int32Array;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::schema::DataType;

use crate::expr::Expr;
use crate::function::like::{self, Pattern, Place};
use crate::function::rows::{bytes, each, each_bytes, integers, room_for};
use crate::function::site::{Bound, Kind, Site, Unbound};
use crate::function::string::Change;

/// Where each character starts. Spark goes by its first byte alone, and takes one that can start none as a character.
fn starts(text: &[u8]) -> impl Iterator<Item = usize> {
    let width = |first: u8| match first {
        0xC2..=0xDF => 2,
        0xE0..=0xEF => 3,
        0xF0..=0xF4 => 4,
        _ => 1,
    };
    std::iter::successors(Some(0), move |&at| Some(at + width(*text.get(at)?))).take_while(|&at| at < text.len())
}

fn count(text: &[u8]) -> usize {
    if text.is_ascii() { text.len() } else { starts(text).count() }
}

/// The bytes of the first `characters`, and the rest.
///
/// A last character that is cut short ends with the text. Spark has no answer there: it reads whatever memory follows.
fn split(text: &[u8], characters: i64) -> (&[u8], &[u8]) {
    let characters = (characters.max(0) as usize).min(text.len());
    text.split_at(if text[..characters].is_ascii() {
        characters
    } else {
        starts(text).nth(characters).unwrap_or(text.len())
    })
}

pub fn length(site: &Site) -> Bound {
    let call = site.call(|args, rows| {
        let text = bytes(&args[0]);
        each::<Int32Array, _>(args, rows, |row| Ok(Some(count(text(row)) as i32)))
    });
    Ok(call.apply(site.of([Kind::Bytes])?, DataType::Int32))
}

pub fn substring(site: &Site) -> Bound {
    let call = site.call(|args, rows| {
        let (text, position, length) = (bytes(&args[0]), integers(&args[1]), integers(&args[2]));
        each_bytes(args, rows, |row, into| {
            let (text, position) = (text(row), position(row));
            let start = if position < 0 { count(text) as i64 + position } else { (position - 1).max(0) };
            into.extend_from_slice(split(split(text, start).1, length(row).saturating_add(start.min(0))).0);
            Ok(())
        })
    });
    Ok(call.apply(site.of([Kind::Bytes, Kind::Integer, Kind::Integer])?, DataType::BinaryView))
}

pub fn concat(site: &Site) -> Bound {
    let call = site.call(|args, rows| {
        let parts: Vec<_> = args.iter().map(bytes).collect();
        each_bytes(args, rows, |row, into| {
            parts.iter().for_each(|part| into.extend_from_slice(part(row)));
            Ok(())
        })
    });
    Ok(call.apply(site.all(Kind::Bytes)?, DataType::BinaryView))
}

/// Adds spaces up to a length, as Spark does to a `CHAR` column that it reads.
pub fn pad(site: &Site) -> Bound {
    let call = site.call(|args, rows| {
        let (text, length) = (bytes(&args[0]), integers(&args[1]));
        each_bytes(args, rows, |row, into| {
            let spaces = (length(row).max(0) as usize).saturating_sub(count(text(row)));
            room_for(spaces)?;
            into.extend(text(row).iter().chain(std::iter::repeat_n(&b' ', spaces)));
            Ok(())
        })
    });
    Ok(call.apply(site.of([Kind::Bytes, Kind::Integer])?, DataType::BinaryView))
}

fn transform(site: &Site, change: impl Fn(&[u8], &mut Vec<u8>) + Send + Sync + 'static) -> Bound {
    let call = site.call(move |args, rows| {
        let text = bytes(&args[0]);
        each_bytes(args, rows, |row, into| {
            change(text(row), into);
            Ok(())
        })
    });
    Ok(call.apply(site.of([Kind::Bytes])?, DataType::BinaryView))
}

pub fn trim(site: &Site, start: bool, end: bool) -> Bound {
    transform(site, move |text, into| {
        let text = &text[text.iter().take_while(|&&byte| start && byte == b' ').count()..];
        into.extend_from_slice(
            &text[..text.len() - text.iter().rev().take_while(|&&byte| end && byte == b' ').count()],
        );
    })
}

pub fn hex(site: &Site) -> Bound {
    let digits = |byte: &u8| [byte >> 4, byte & 15].map(|digit| b"0123456789ABCDEF"[usize::from(digit)]);
    transform(site, move |text, into| into.extend(text.iter().flat_map(digits)))
}

pub fn change_case(site: &Site, change: Change) -> Bound {
    transform(site, move |text, into| {
        let mut changed = String::from_utf8(std::mem::take(into)).unwrap_or_default();
        change(&String::from_utf8_lossy(text), &mut changed);
        *into = changed.into_bytes();
    })
}

pub fn has(site: &Site, place: Place) -> Bound {
    let [text, wanted] = site.of([Kind::Bytes; 2])?;
    Ok(like::substring_test(text, place, wanted))
}

/// The string that Java decodes. It differs from Rust's only in making one replacement of an encoded surrogate.
fn as_java_reads(text: &[u8]) -> Cow<'_, str> {
    let Some(at) = text.windows(2).position(|pair| matches!(pair, [0xED, 0xA0..=0xBF])) else {
        return String::from_utf8_lossy(text);
    };
    let (mut decoded, mut rest) = (String::from_utf8_lossy(&text[..at]).into_owned(), &text[at..]);
    while let Some(chunk) = rest.utf8_chunks().next() {
        decoded.push_str(chunk.valid());
        decoded.extend(chunk.invalid().first().map(|_| char::REPLACEMENT_CHARACTER));
        rest = match &rest[chunk.valid().len()..] {
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, after @ ..] | [0xED, 0xA0..=0xBF, after @ ..] => after,
            after => &after[chunk.invalid().len()..],
        };
    }
    decoded.into()
}

pub fn like(site: &Site) -> Bound {
    let [text, pattern, escape] = site.of([Kind::Bytes, Kind::Text, Kind::Text])?;
    let constant = |arg: &Expr| arg.as_literal()?.as_str().map(str::to_owned);
    let (pattern, escape) = constant(&pattern).zip(constant(&escape)).ok_or(Unbound::Arguments)?;
    if pattern.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Unbound::Because("the pattern has the replacement character".into()));
    }
    let compiled = Pattern::parse(&pattern, escape.chars().next(), None);
    let call = site.call(move |args, _| {
        let texts = args[0].array().as_binary_view();
        Ok(Arc::new(compiled.test_all(texts, |row| as_java_reads(texts.value(row)))))
    });
    Ok(call.variant(format!("{pattern:?} escape {escape:?}")).apply([text], DataType::Boolean))
}
