//! Reads a timestamp by a pattern: first its fields, and then the time that they agree on.

use super::{Field, Item, Number, Pattern, Sign};
use crate::slice::calendar::Day;
use crate::slice::clock::{SECONDS_PER_DAY, Time, Unit};
use crate::spark::datetime::digits::Reader;
use crate::spark::datetime::zone::MAX_OFFSET;
use crate::spark::datetime::{SECOND, Zone, construct};

impl Pattern {
    /// The instant that all of a text spells, in `zone` unless it has its own offset. Missing fields are 1970-01-01's.
    #[inline]
    pub fn parse(&self, text: &[u8], zone: &Zone) -> Option<i128> {
        let (local, offset) = self.fields(text)?;
        let seconds = match offset {
            Some(offset) => local.seconds - Some(offset).filter(|offset| offset.abs() <= MAX_OFFSET.into())?,
            None => zone.resolve(local.seconds),
        };
        // Spark overflows on the whole seconds, even if the fraction would bring them back in range.
        let nanos = if seconds < i64::MIN / SECOND { 0 } else { local.nanos };
        Some(Unit::Microsecond.count_at(Time { seconds, nanos }))
    }

    /// The time on the wall clock that all of a text spells, whatever its offset.
    #[inline]
    pub fn parse_local(&self, text: &[u8]) -> Option<Time> {
        Some(self.fields(text)?.0)
    }

    #[inline(always)]
    fn fields(&self, text: &[u8]) -> Option<(Time, Option<i64>)> {
        match self.layout.as_ref().filter(|_| self.parses_by_layout).and_then(|layout| layout.parse(text)) {
            Some(local) => Some((local, None)),
            None => read(&self.items, text),
        }
    }
}

/// The wall clock, and the offset if there is one.
pub(super) fn read(items: &[Item], text: &[u8]) -> Option<(Time, Option<i64>)> {
    let mut parser = Parser { text: Reader(text), fields: Fields::default(), has_failed: false };
    parser.items(items).filter(|()| parser.text.is_empty() && !parser.has_failed)?;
    parser.fields.resolve()
}

#[derive(Clone, Copy, Default)]
struct Fields([Option<i64>; Field::Offset as usize + 1]);

impl Fields {
    fn get(&self, field: Field) -> Option<i64> {
        self.0[field as usize]
    }

    /// `None` if it has another value already.
    fn set(&mut self, field: Field, value: i64) -> Option<()> {
        (*self.0[field as usize].get_or_insert(value) == value).then_some(())
    }

    fn allows(&self, field: Field, value: i64) -> bool {
        self.get(field).is_none_or(|given| given == value)
    }

    fn resolve(mut self) -> Option<(Time, Option<i64>)> {
        let (second, has_time) = self.second_of_day()?;
        let has = |field| self.get(field).is_some();
        let has_date = has(Field::Year) && (has(Field::DayOfYear) || (has(Field::Month) && has(Field::Day)));
        let offset = self.get(Field::Offset);
        // Java checks the offset itself only when it has an instant to compute.
        if has_date && has_time && offset.is_some_and(|offset| offset.abs() > MAX_OFFSET.into()) {
            return None;
        }
        let nanos = self.get(Field::Nano).unwrap_or(0) as u32;
        Some((Time { seconds: self.date()?.0 * SECONDS_PER_DAY + second, nanos }, offset))
    }

    fn date(&self) -> Option<Day> {
        let year = self.get(Field::Year).unwrap_or(1970);
        let Some(day_of_year) = self.get(Field::DayOfYear) else {
            return construct::date(year, self.get(Field::Month).unwrap_or(1), self.get(Field::Day).unwrap_or(1));
        };
        let date = Day(construct::date(year, 1, 1).filter(|_| (1..=366).contains(&day_of_year))?.0 + day_of_year - 1);
        let (its_year, month, day) = date.civil();
        (its_year == year && self.allows(Field::Month, month) && self.allows(Field::Day, day)).then_some(date)
    }

    /// Also whether Java makes a time of the fields, for which they must start with the hour and have no gap.
    fn second_of_day(&mut self) -> Option<(i64, bool)> {
        let clocks = [(Field::ClockHour, Field::Hour, 24), (Field::ClockHourOfHalfDay, Field::HourOfHalfDay, 12)];
        for (from_one, from_zero, hours) in clocks {
            if let Some(hour) = self.get(from_one) {
                self.set(from_zero, Some(hour).filter(|hour| (1..=hours).contains(hour))? % hours)?;
            }
        }
        let (half, of_half) = (self.get(Field::HalfDay), self.get(Field::HourOfHalfDay));
        let by_halves = Some(of_half.unwrap_or(0)).filter(|hour| (0..12).contains(hour));
        let by_halves = by_halves.map(|hour| hour + 12 * half.map_or(0, |half| half - 1));
        if half.is_some() && of_half.is_some() {
            self.set(Field::Hour, by_halves?)?;
        }
        let [hour, minute, second, nano] =
            [Field::Hour, Field::Minute, Field::Second, Field::Nano].map(|it| self.get(it));
        let is_time = hour.is_some() && [minute, second, nano].is_sorted_by_key(Option::is_none);
        let hour = hour.or(by_halves)?;
        let agrees = self.allows(Field::HalfDay, hour / 12 + 1) && self.allows(Field::HourOfHalfDay, hour % 12);
        let second = construct::second_of_day(hour, minute.unwrap_or(0), second.unwrap_or(0))?;
        (agrees || !is_time).then_some((second, is_time))
    }
}

struct Parser<'a> {
    text: Reader<'a>,
    fields: Fields,
    /// Java has thrown, which no optional section catches.
    has_failed: bool,
}

impl Parser<'_> {
    fn items(&mut self, items: &[Item]) -> Option<()> {
        for item in items {
            let (field, value) = match *item {
                Item::Literal(ref text) => {
                    self.literal(text)?;
                    continue;
                }
                Item::Optional(ref items) => {
                    let before = (self.text, self.fields);
                    if self.items(items).is_none() {
                        (self.text, self.fields) = before;
                    }
                    continue;
                }
                Item::Number(number) => (number.field, self.number(number)?),
                Item::ShortYear => (Field::Year, 2000 + self.text.number(2..=2)?),
                Item::Name(field, names) => {
                    (field, names.iter().position(|name| self.literal(name.as_bytes()).is_some())? as i64 + 1)
                }
                Item::Fraction(count) => (Field::Nano, self.text.nanos(1..=count)?),
                Item::Offset(letters, zero) => (Field::Offset, self.offset(letters, zero)?),
            };
            self.fields.set(field, value)?;
        }
        Some(())
    }

    /// Reads it in any case, or reads nothing. Java lets four letters from outside ASCII stand for ones in it.
    fn literal(&mut self, literal: &[u8]) -> Option<()> {
        let mut text = self.text.0;
        for wanted in literal {
            text = match (wanted.to_ascii_lowercase(), text) {
                (_, [byte, rest @ ..]) if byte.eq_ignore_ascii_case(wanted) => rest,
                (b'i', [0xC4, 0xB0 | 0xB1, rest @ ..]) | (b's', [0xC5, 0xBF, rest @ ..]) => rest,
                (b'k', [0xE2, 0x84, 0xAA, rest @ ..]) => rest,
                _ => return None,
            };
        }
        self.text.0 = text;
        Some(())
    }

    fn number(&mut self, Number { least, most, sign, reserved, .. }: Number) -> Option<i64> {
        let given = self.text.sign();
        let found = self.text.0.iter().take(most + reserved).take_while(|byte| byte.is_ascii_digit()).count();
        let mut count = Some(found.saturating_sub(reserved).max(least)).filter(|_| found >= least)?;
        let mut value = self.text.0[..count].iter().fold(0, |sum, digit| 10 * sum + u64::from(digit - b'0'));
        let is_allowed = match (given, sign) {
            (None, Sign::IfWide) => count == least,
            (None, _) => true,
            (Some(_), Sign::Never) | (Some(1), Sign::IfNegative) => false,
            (Some(1), _) => count > least,
            (Some(_), _) => value != 0,
        };
        // Java leaves the digit that would overflow.
        if i64::try_from(value).is_err() {
            (value, count) = (value / 10, count - 1);
        }
        self.text.0 = &self.text.0[count..];
        is_allowed.then_some(given.unwrap_or(1) * value as i64)
    }

    fn offset(&mut self, letters: usize, zero: &str) -> Option<i64> {
        if self.literal(zero.as_bytes()).is_some() {
            return Some(0);
        }
        let (sign, has_colons) = (self.text.sign()?, matches!(letters, 3 | 5));
        let mut part = |has_colon: bool| {
            let mut text = self.text;
            let value = (!has_colon || text.skip(b':')).then(|| text.number(2..=2))?.filter(|&value| value < 60)?;
            self.text = text;
            Some(value)
        };
        let hours = part(false)?;
        let minutes = part(has_colons).or((letters == 1).then_some(0))?;
        let seconds = if letters >= 4 { part(has_colons).unwrap_or(0) } else { 0 };
        self.has_failed |= hours > 23;
        Some(sign * (3600 * hours + 60 * minutes + seconds))
    }
}
