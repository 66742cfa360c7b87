//! Spark's casts of one timestamp or time to and from a string. Those of dates are in [`spark::text`](crate::spark::text).
//!
//! ```
//! use farro_kernels::spark::datetime::{HOUR, Zone, ZoneNames, text};
//!
//! let found = text::parse_timestamp(b"1970-1-1T03:00:00 +01", &Zone::UTC, &mut ZoneNames::default())?;
//! assert_eq!(found, Some(2 * HOUR));
//! # Ok::<(), farro_kernels::Error>(())
//! ```

use std::time::{SystemTime, UNIX_EPOCH};

use super::digits::{Reader, push_fraction, spell};
use super::{Zone, ZoneNames, construct};
use crate::Result;
use crate::slice::calendar::Day;
use crate::slice::clock::{SECONDS_PER_DAY, Time, Unit};
use crate::spark::text::print_date;
use crate::text::TextWriter;

/// `yyyy-mm-dd hh:mm:ss` on the wall clock, and any fraction of a second.
#[inline]
pub fn print_timestamp(micros: i64, zone: &Zone, out: &mut TextWriter) {
    let local = zone.to_local(micros);
    match local.day().civil() {
        (year @ 0..=9999, month, day) => {
            let [a, b, c, d, e, f, g, h] = spell((10_000 * year + 100 * month + day) as u32);
            out.bytes.extend_from_slice(&[a, b, c, d, b'-', e, f, b'-', g, h]);
        }
        _ => print_date(local.day(), out),
    }
    out.bytes.push(b' ');
    print_clock(local, out);
}

/// `hh:mm:ss`, and any fraction of a second.
#[inline]
pub fn print_time(nanos: i64, out: &mut TextWriter) {
    print_clock(Unit::Nanosecond.to_time(nanos), out);
}

#[inline(always)]
fn print_clock(local: Time, out: &mut TextWriter) {
    let second = local.seconds.rem_euclid(SECONDS_PER_DAY) as u32;
    let [a, b, c, d, e, f] = spell(second / 3600 * 10_000 + second / 60 % 60 * 100 + second % 60);
    out.bytes.extend_from_slice(&[a, b, b':', c, d, b':', e, f]);
    push_fraction(local.nanos, out);
}

/// The text without the spaces and control characters at its ends, which a cast skips.
#[inline]
pub fn trimmed(text: &[u8]) -> &[u8] {
    Reader::trimmed(text).0
}

/// What a string says. Its time of day is not checked yet.
struct Written<'a> {
    date: Option<Day>,
    clock: [i64; 3],
    nanos: u32,
    /// Empty if it names none.
    zone: &'a [u8],
}

impl<'a> Written<'a> {
    #[inline(always)]
    fn read(whole: &'a [u8], places: usize) -> Option<Self> {
        let (date, clock, mut text) = match Self::usual_fields(whole) {
            Some((date, clock, rest)) => (Some(date), clock, rest),
            None => Self::any_fields(whole)?,
        };
        let mut nanos = 0;
        if text.skip(b'.') {
            nanos = text.nanos(0..=places)? as u32;
            text.skip_while(u8::is_ascii_digit);
        }
        text.skip_while(|&byte| byte <= b' ');
        let date = match date {
            Some([year, month, day]) => Some(construct::date(year, month, day)?),
            None => None,
        };
        Some(Self { date, clock, nanos, zone: text.0 })
    }

    /// Reads `yyyy-mm-dd hh:mm:ss` without a branch for each digit.
    #[inline(always)]
    fn usual_fields(whole: &'a [u8]) -> Option<([i64; 3], [i64; 3], Reader<'a>)> {
        let (head, rest) = Reader::trimmed(whole).0.split_first_chunk::<19>()?;
        let digits = [0, 1, 2, 3, 5, 6, 8, 9, 11, 12, 14, 15, 17, 18].map(|at| head[at].wrapping_sub(b'0'));
        let pair = |at: usize| 10 * i64::from(digits[at]) + i64::from(digits[at + 1]);
        let is_usual = digits.iter().fold(true, |all, &digit| all & (digit < 10))
            && matches!([head[4], head[7], head[10], head[13], head[16]], [b'-', b'-', b' ' | b'T', b':', b':'])
            && !rest.first().is_some_and(u8::is_ascii_digit);
        is_usual.then(|| ([100 * pair(0) + pair(2), pair(4), pair(6)], [pair(8), pair(10), pair(12)], Reader(rest)))
    }

    /// The text may end after any field. Only after the seconds may anything else follow.
    fn any_fields(whole: &'a [u8]) -> Option<(Option<[i64; 3]>, [i64; 3], Reader<'a>)> {
        let mut text = Reader::trimmed(whole);
        let mut fields = [0, 1, 1, 0, 0, 0];
        let is_time = (whole.starts_with(b"T") && text.skip(b'T'))
            || text.0.iter().find(|byte| !byte.is_ascii_digit()) == Some(&b':');
        let first = if is_time { 3 } else { 0 };
        fields[first] = if is_time { text.number(1..=2)? } else { text.sign().unwrap_or(1) * text.number(4..=6)? };
        for (field, &separator) in fields[1..].iter_mut().zip(b"-- ::").skip(first) {
            if text.is_empty() {
                break;
            } else if !(text.skip(separator) || (separator == b' ' && text.skip(b'T'))) {
                return None;
            }
            *field = text.number(1..=2)?;
        }
        let [year, month, day, hour, minute, second] = fields;
        let date = (!is_time).then_some([year, month, day]);
        (!text.0.first().is_some_and(u8::is_ascii_digit)).then_some((date, [hour, minute, second], text))
    }

    #[inline(always)]
    fn on(&self, date: Day) -> Option<Time> {
        let [hour, minute, second] = self.clock;
        let seconds = date.0 * SECONDS_PER_DAY + construct::second_of_day(hour, minute, second)?;
        Some(Time { seconds, nanos: self.nanos })
    }
}

/// The instant that a string spells, in `zone` unless it names its own. A time without a date is today's.
#[inline]
pub fn parse_timestamp(text: &[u8], zone: &Zone, names: &mut ZoneNames) -> Result<Option<i64>> {
    let Some(written) = Written::read(text, 6) else { return Ok(None) };
    let in_zone = |zone: &Zone| {
        let local = written.on(written.date.unwrap_or_else(|| today(zone)))?;
        i64::try_from(zone.to_instant(local)).ok()
    };
    Ok(if written.zone.is_empty() { in_zone(zone) } else { names.get(written.zone)?.and_then(|own| in_zone(&own)) })
}

#[cold]
fn today(zone: &Zone) -> Day {
    zone.to_local(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as i64).day()
}

/// The timestamp without a zone that a string spells. A zone that it names must exist, and is ignored.
#[inline]
pub fn parse_timestamp_ntz(text: &[u8], names: &mut ZoneNames) -> Result<Option<i64>> {
    let Some(written) = Written::read(text, 6) else { return Ok(None) };
    let is_valid = written.zone.is_empty() || names.get(written.zone)?.is_some();
    let local = written.date.filter(|_| is_valid).and_then(|date| written.on(date));
    Ok(local.and_then(|local| Unit::Microsecond.count_at(local).try_into().ok()))
}

/// The time of day that a string spells, in nanoseconds, of which only the microseconds are read. It may end in `AM` or `PM`.
pub fn parse_time(text: &[u8]) -> Option<i64> {
    time_to_places(text, 6)
}

/// [`parse_time`] as Spark has it from 4.3 on, which reads the nanoseconds too.
pub fn parse_time_to_nanos(text: &[u8]) -> Option<i64> {
    time_to_places(text, 9)
}

fn time_to_places(text: &[u8], places: usize) -> Option<i64> {
    let text = &text[..text.iter().rposition(|&byte| byte != b' ')? + 1];
    let (text, half_day) = without_half_day(text);
    let mut written =
        Written::read(text, places).filter(|written| written.date.is_none() && written.zone.is_empty())?;
    if let Some(start) = half_day {
        written.clock[0] = Some(written.clock[0]).filter(|hour| (1..=12).contains(hour))? % 12 + start;
    }
    Some(Unit::Nanosecond.count_at(written.on(Day(0))?) as i64)
}

/// The text before `AM` or `PM`, and the hour at which that half of the day starts. Spark decodes those two letters
/// without checking them, so some bytes that are not UTF-8 spell them too.
fn without_half_day(text: &[u8]) -> (&[u8], Option<i64>) {
    let (mut last_two, mut at) = ([(0, 0); 2], 0);
    while let Some(&lead) = text.get(at) {
        let len = if (0xC2..=0xF4).contains(&lead) { lead.leading_ones() as usize } else { 1 };
        let Some(rest) = text.get(at + 1..at + len) else { return (text, None) };
        let bits = u32::from(lead & if len == 1 { 0x7F } else { 0x7F >> len });
        last_two = [last_two[1], (at, rest.iter().fold(bits, |code, byte| code << 6 | u32::from(byte & 0x3F)))];
        at += len;
    }
    match last_two.map(|(_, code)| char::from_u32(code | 0x20)) {
        [Some('a'), Some('m')] => (&text[..last_two[0].0], Some(0)),
        [Some('p'), Some('m')] => (&text[..last_two[0].0], Some(12)),
        _ => (text, None),
    }
}
