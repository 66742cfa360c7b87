//! Prints a timestamp by a pattern.

use super::{Field, Item, Number, Pattern, Sign};
use crate::decimal::TENS;
use crate::slice::calendar::{DateField, Weekday};
use crate::slice::clock::{Time, TimeField, Unit};
use crate::spark::datetime::Zone;
use crate::spark::datetime::digits::{push_padded, spell};
use crate::text::TextWriter;

impl Pattern {
    /// Appends the wall clock at a timestamp. Optional sections are all written.
    #[inline]
    pub fn format(&self, micros: i64, zone: &Zone, out: &mut TextWriter) {
        let instant = Unit::Microsecond.to_time(micros);
        let offset = zone.offset_at(instant.seconds);
        self.format_local(Time { seconds: instant.seconds + i64::from(offset), ..instant }, offset, out);
    }

    /// Appends the start of a date, which need not fit a timestamp.
    #[inline]
    pub fn format_date(&self, date: i32, out: &mut TextWriter) {
        self.format_local(Unit::Day.to_time(date.into()), 0, out);
    }

    #[inline(always)]
    fn format_local(&self, local: Time, offset: i32, out: &mut TextWriter) {
        if !self.layout.as_ref().is_some_and(|layout| layout.format(local, out)) {
            Fields { local, civil: local.day().civil(), offset }.write(&self.items, out);
        }
    }
}

struct Fields {
    local: Time,
    civil: (i64, i64, i64),
    offset: i32,
}

impl Fields {
    #[inline(always)]
    fn get(&self, field: Field) -> i64 {
        let ((year, month, day), hour) = (self.civil, || self.local.field(TimeField::Hour));
        match field {
            Field::Year => year,
            Field::Quarter => (month + 2) / 3,
            Field::Month => month,
            Field::Day => day,
            Field::DayOfYear => self.local.day().field(DateField::DayOfYear),
            Field::Weekday => self.local.day().field(DateField::DayOfWeek(Weekday::Monday)),
            Field::Hour => hour(),
            Field::ClockHour => (hour() + 23) % 24 + 1,
            Field::HourOfHalfDay => hour() % 12,
            Field::ClockHourOfHalfDay => (hour() + 11) % 12 + 1,
            Field::HalfDay => hour() / 12 + 1,
            Field::Minute => self.local.field(TimeField::Minute),
            Field::Second => self.local.seconds.rem_euclid(60),
            Field::Nano => self.local.nanos.into(),
            Field::Offset => self.offset.into(),
        }
    }

    fn write(&self, items: &[Item], out: &mut TextWriter) {
        for item in items {
            match *item {
                Item::Literal(ref text) => out.push(&text[..]),
                Item::Number(Number { field, least, sign, .. }) => {
                    let value = self.get(field);
                    if value < 0 || (sign == Sign::IfWide && i128::from(value) >= TENS[least]) {
                        out.bytes.push(if value < 0 { b'-' } else { b'+' });
                    }
                    push_padded(value.unsigned_abs() as u32, least, out);
                }
                Item::ShortYear => out.bytes.extend_from_slice(&spell::<2>(self.civil.0.unsigned_abs() as u32)),
                Item::Name(field, names) => out.push(names[self.get(field) as usize - 1]),
                Item::Fraction(count) => out.bytes.extend_from_slice(&spell::<10>(self.local.nanos)[1..=count]),
                Item::Offset(letters, zero) => write_offset(self.offset, letters, zero, out),
                Item::Optional(ref items) => self.write(items, out),
            }
        }
    }
}

fn write_offset(offset: i32, letters: usize, zero: &str, out: &mut TextWriter) {
    let total = offset.unsigned_abs();
    let (hours, minutes, seconds) = (total / 3600, total / 60 % 60, if letters >= 4 { total % 60 } else { 0 });
    if hours + minutes + seconds == 0 {
        return out.push(zero);
    }
    out.bytes.push(if offset < 0 { b'-' } else { b'+' });
    push_padded(hours, 2, out);
    for (part, is_shown) in [(minutes, letters > 1 || minutes > 0), (seconds, seconds > 0)] {
        if is_shown {
            out.bytes.extend(matches!(letters, 3 | 5).then_some(b':'));
            push_padded(part, 2, out);
        }
    }
}
