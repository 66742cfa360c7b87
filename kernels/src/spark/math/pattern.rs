//! The patterns of `to_number` and `to_char`.

use crate::decimal::{DecimalType, Exact};
use crate::spark::categories;
use crate::text::TextWriter;

/// How a pattern marks the sign.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Sign {
    /// `S`.
    PlusOrMinus,
    /// `MI`.
    Minus,
    /// `PR`.
    Brackets,
}

const SIGNS: [(&str, Sign); 3] = [("S", Sign::PlusOrMinus), ("MI", Sign::Minus), ("PR", Sign::Brackets)];

/// The digits between two commas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Group {
    digits: usize,
    /// Whether it starts with `0`, and so has all its digits.
    is_full: bool,
}

/// A pattern such as `S$999,999.00`.
///
/// ```
/// # use farro_kernels::{spark::math::NumberPattern, text::TextWriter};
/// let (pattern, mut out) = (NumberPattern::new("99G999D9S").unwrap(), TextWriter::default());
/// pattern.print(-14548, 1, &mut out);
/// assert_eq!((pattern.parse(b"1,454.8-"), &out.into_bytes()[..]), (Some(-14548), &b" 1,454.8-"[..]));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NumberPattern {
    leading: Option<Sign>,
    has_dollar: bool,
    groups: Vec<Group>,
    /// The digits after the point, if there is one.
    places: Option<usize>,
    trailing: Option<Sign>,
    decimal: DecimalType,
}

impl NumberPattern {
    /// `None` unless it is well formed, and has 1 to 38 digits with at least one before the point.
    pub fn new(pattern: &str) -> Option<Self> {
        let pattern = pattern.to_ascii_uppercase().replace('G', ",").replace('D', ".");
        let leading = SIGNS[..2].iter().find_map(|&(name, sign)| Some((Some(sign), pattern.strip_prefix(name)?)));
        let (leading, rest) = leading.unwrap_or((None, &pattern));
        let trailing = SIGNS.iter().find_map(|&(name, sign)| Some((Some(sign), rest.strip_suffix(name)?)));
        let (trailing, rest) = trailing.unwrap_or((None, rest));
        let number = rest.strip_prefix('$').unwrap_or(rest);
        let (whole, fraction) = number.split_once('.').map_or((number, None), |(whole, rest)| (whole, Some(rest)));
        let count = |digits: &str| digits.bytes().all(|byte| b"09".contains(&byte)).then_some(digits.len());
        let group = |digits: &str| {
            Some(Group { digits: count(digits).filter(|&count| count > 0)?, is_full: digits.starts_with('0') })
        };
        let groups = whole.split(',').map(group).collect::<Option<Vec<_>>>()?;
        let scale = count(fraction.unwrap_or_default())?;
        let precision = scale + groups.iter().map(|group| group.digits).sum::<usize>();
        let decimal = DecimalType::new(precision.try_into().ok()?, scale.try_into().ok()?).ok()?;
        Some(Self { leading, has_dollar: number != rest, groups, places: fraction.map(|_| scale), trailing, decimal })
    }

    /// The type of what it parses.
    pub fn decimal_type(&self) -> DecimalType {
        self.decimal
    }

    /// The unscaled value of a text that matches. Among its digits, white space is ignored.
    pub fn parse(&self, text: &[u8]) -> Option<i128> {
        let mut rest = str::from_utf8(text).ok()?;
        let is_bracketed = self.trailing == Some(Sign::Brackets) && skip(&mut rest, '<');
        let mut is_negative = skip_sign(&mut rest, self.leading) != is_bracketed;
        if self.has_dollar && !skip(&mut rest, '$') {
            return None;
        }
        let whole = take_digits(&mut rest);
        let has_point = self.places.is_some() && skip(&mut rest, '.');
        let fraction = if has_point && self.decimal.scale > 0 { take_digits(&mut rest) } else { "" };
        is_negative ^= skip_sign(&mut rest, self.trailing);

        let (mut given, places) = (whole.rsplit(',').map(|group| digits(group).count()), digits(fraction).count());
        let fits = |group: &Group, count| if group.is_full { count == group.digits } else { count <= group.digits };
        let matches = rest == if is_bracketed { ">" } else { "" }
            && self.groups.iter().rev().all(|group| fits(group, given.next().unwrap_or(0)))
            && given.next().is_none()
            && !fraction.contains(',');
        let missing = usize::from(self.decimal.scale).checked_sub(places).filter(|_| matches)?;
        let value = digits(whole).chain(digits(fraction)).map(i128::from).reduce(|value, digit| 10 * value + digit)?;
        value.scaled_up(missing as u32).map(|value| if is_negative { -value } else { value })
    }

    /// Appends a decimal. One with more digits on either side of the point than the pattern has is all `#`.
    pub fn print(&self, unscaled: i128, scale: u8, out: &mut TextWriter) {
        let (mut buffer, places) = (itoa::Buffer::new(), self.places.unwrap_or(0));
        let digits = if unscaled == 0 { "" } else { buffer.format(unscaled.unsigned_abs()) }.as_bytes();
        let (scale, width) = (usize::from(scale), usize::from(self.decimal.whole()));
        let from_last = |index: usize| digits.iter().rev().nth(index).copied();
        let overflows = digits.len() > scale + width
            || (0..scale.saturating_sub(places)).any(|index| from_last(index).is_some_and(|digit| digit != b'0'));

        let mut line = Line { start: out.len(), bytes: &mut out.bytes, is_negative: unscaled < 0 };
        line.bytes.extend((self.trailing == Some(Sign::Brackets) && line.is_negative).then_some(b'<'));
        line.sign(self.leading);
        line.bytes.extend(self.has_dollar.then_some(b'$'));
        let mut index = scale + width;
        for group in &self.groups {
            if index < scale + width {
                line.push_or_pad(line.bytes.last().is_some_and(u8::is_ascii_digit).then_some(b','));
            }
            for _ in 0..group.digits {
                index -= 1;
                line.push_or_pad(overflows.then_some(b'#').or(from_last(index)).or(group.is_full.then_some(b'0')));
            }
        }
        if self.places.is_some() {
            if let Some(last @ b' ') = line.bytes.last_mut() {
                *last = b'0';
            }
            let digit =
                |place| if overflows { b'#' } else { scale.checked_sub(place).and_then(from_last).unwrap_or(b'0') };
            line.bytes.push(b'.');
            line.bytes.extend((1..=places).map(digit));
        }
        line.sign(self.trailing);
        line.blank_lone_point();
    }
}

fn skip(rest: &mut &str, mark: char) -> bool {
    rest.strip_prefix(mark).map(|after| *rest = after).is_some()
}

/// Whether there was a minus.
fn skip_sign(rest: &mut &str, sign: Option<Sign>) -> bool {
    match sign {
        Some(Sign::PlusOrMinus) => !skip(rest, '+') && skip(rest, '-'),
        Some(Sign::Minus) => skip(rest, '-'),
        _ => false,
    }
}

/// Takes the digits, the commas and Java's white space from the start.
fn take_digits<'a>(rest: &mut &'a str) -> &'a str {
    let belongs = |character| match character {
        ',' | '\u{1C}'..='\u{1F}' => true,
        '\u{85}' | '\u{A0}' | '\u{2007}' | '\u{202F}' => false,
        _ => categories::digit(character).is_some() || character.is_whitespace(),
    };
    let (taken, after) = rest.split_at(rest.len() - rest.trim_start_matches(belongs).len());
    *rest = after;
    taken
}

fn digits(text: &str) -> impl Iterator<Item = u8> {
    text.chars().filter_map(categories::digit).map(|digit| digit as u8)
}

/// The text of one number so far.
struct Line<'a> {
    bytes: &'a mut Vec<u8>,
    start: usize,
    is_negative: bool,
}

impl Line<'_> {
    /// Puts a byte before those at the end that are among `passed`.
    fn insert(&mut self, byte: u8, passed: &[u8]) {
        let count = self.bytes[self.start..].iter().rev().take_while(|byte| passed.contains(byte)).count();
        self.bytes.insert(self.bytes.len() - count, byte);
    }

    /// A sign stays next to the digits.
    fn push_or_pad(&mut self, byte: Option<u8>) {
        match byte {
            Some(byte) => self.bytes.push(byte),
            None => self.insert(b' ', b"+-<"),
        }
    }

    fn sign(&mut self, sign: Option<Sign>) {
        let Some(sign) = sign else { return };
        self.blank_lone_point();
        match (sign, self.is_negative) {
            (Sign::PlusOrMinus, false) => self.insert(b'+', b" "),
            (Sign::Minus, false) => self.bytes.push(b' '),
            (Sign::Brackets, false) => self.bytes.extend_from_slice(b"  "),
            (Sign::Brackets, true) => self.insert(b'>', b" "),
            (_, true) => self.insert(b'-', b" "),
        }
    }

    fn blank_lone_point(&mut self) {
        if let [.., last @ b'.'] = &mut self.bytes[self.start..] {
            *last = b' ';
        }
    }
}
