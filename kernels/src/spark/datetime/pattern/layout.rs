//! Most patterns give each digit a fixed place. Then to format is to fill in a template, and to parse is to gather.

use super::{Field, Item, Number};
use crate::slice::clock::{SECONDS_PER_DAY, Time};
use crate::spark::datetime::construct;
use crate::spark::datetime::digits::spell;
use crate::text::TextWriter;

/// `yyyyMMddHHmmss`, a spare digit and nine of the fraction, as they are where a pattern leaves them out.
const DEFAULTS: [u8; 24] = *b"197001010000000000000000";

#[derive(Clone, Debug)]
pub(super) struct Layout {
    template: Vec<u8>,
    /// The place in the text of each digit, and its place in [`DEFAULTS`].
    digits: Vec<(u8, u8)>,
    /// The other places.
    literals: Vec<u8>,
}

impl Layout {
    pub fn new(items: &[Item]) -> Option<Self> {
        let mut layout = Self { template: Vec::new(), digits: Vec::new(), literals: Vec::new() };
        for item in items {
            let sources = match *item {
                Item::Literal(ref text) => {
                    for &byte in text {
                        layout.literals.push(layout.template.len().try_into().ok()?);
                        layout.template.push(byte);
                    }
                    continue;
                }
                Item::Number(Number { field: Field::Year, least: 4, .. }) => 0..4,
                Item::Number(Number { field: Field::Month, least: 2, .. }) => 4..6,
                Item::Number(Number { field: Field::Day, least: 2, .. }) => 6..8,
                Item::Number(Number { field: Field::Hour, least: 2, .. }) => 8..10,
                Item::Number(Number { field: Field::Minute, least: 2, .. }) => 10..12,
                Item::Number(Number { field: Field::Second, least: 2, .. }) => 12..14,
                Item::Fraction(count) => 15..15 + count as u8,
                _ => return None,
            };
            for source in sources {
                if layout.digits.iter().any(|&(_, earlier)| earlier == source) {
                    return None;
                }
                layout.digits.push((layout.template.len().try_into().ok()?, source));
                layout.template.push(DEFAULTS[usize::from(source)]);
            }
        }
        Some(layout)
    }

    pub fn example(&self) -> &[u8] {
        &self.template
    }

    /// Writes nothing, and is false, unless the year has four digits.
    #[inline(always)]
    pub fn format(&self, local: Time, out: &mut TextWriter) -> bool {
        let (year @ 0..=9999, month, day) = local.day().civil() else { return false };
        let (second, mut digits) = (local.seconds.rem_euclid(SECONDS_PER_DAY) as u32, DEFAULTS);
        digits[..8].copy_from_slice(&spell::<8>((10_000 * year + 100 * month + day) as u32));
        digits[8..14].copy_from_slice(&spell::<6>(second / 3600 * 10_000 + second / 60 % 60 * 100 + second % 60));
        digits[14..24].copy_from_slice(&spell::<10>(local.nanos));
        let start = out.len();
        out.bytes.extend_from_slice(&self.template);
        let text = &mut out.bytes[start..];
        for &(place, source) in &self.digits {
            text[usize::from(place)] = digits[usize::from(source)];
        }
        true
    }

    /// `None` says only that the text is no valid time of exactly this shape.
    #[inline(always)]
    pub fn parse(&self, text: &[u8]) -> Option<Time> {
        if text.len() != self.template.len() {
            return None;
        }
        let (mut digits, mut fits) = (DEFAULTS, true);
        for &place in &self.literals {
            fits &= text[usize::from(place)] == self.template[usize::from(place)];
        }
        for &(place, source) in &self.digits {
            digits[usize::from(source)] = text[usize::from(place)];
            fits &= text[usize::from(place)].is_ascii_digit();
        }
        let number =
            |at: usize, len| digits[at..at + len].iter().fold(0, |sum, digit| 10 * sum + i64::from(digit & 15));
        let date = construct::date(number(0, 4), number(4, 2), number(6, 2)).filter(|_| fits)?;
        let second = construct::second_of_day(number(8, 2), number(10, 2), number(12, 2))?;
        Some(Time { seconds: date.0 * SECONDS_PER_DAY + second, nanos: number(15, 9) as u32 })
    }
}
