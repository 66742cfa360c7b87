//! What follows a backslash.

use std::fmt::Write;

use super::assertion::Assertion;
use super::class::Class;
use super::refused;
use super::syntax::Parser;
use crate::Result;

pub enum Escape {
    Character(u32),
    Class(Class),
    Assertion(Assertion),
}

/// The pattern with an escape for each character between `\Q` and `\E` that may need one.
pub fn unquoted(pattern: &str) -> String {
    let (mut unquoted, mut rest) = (String::new(), pattern.chars());
    while let Some(character) = rest.next() {
        match rest.as_str().strip_prefix('Q').filter(|_| character == '\\') {
            None if character == '\\' => unquoted.extend([character].into_iter().chain(rest.next())),
            None => unquoted.push(character),
            Some(quoted) => {
                let (quoted, after) = quoted.split_once(r"\E").unwrap_or((quoted, ""));
                for character in quoted.chars() {
                    match character.is_ascii() && !character.is_ascii_alphabetic() {
                        true => write!(unquoted, r"\x{:02x}", character as u8).expect("a string takes any text"),
                        false => unquoted.push(character),
                    }
                }
                rest = after.chars();
            }
        }
    }
    unquoted
}

const SPACES: &str = "\t\r  ";
const BLANKS: &str = "\t\t  \u{A0}\u{A0}\u{1680}\u{1680}\u{180E}\u{180E}\u{2000}\u{200A}\u{202F}\u{202F}\u{205F}\u{205F}\u{3000}\u{3000}";

impl Parser<'_> {
    pub fn escape(&mut self) -> Result<Escape> {
        let letter = self.next()?;
        let class = |class: Class| Ok(Escape::Class(if letter.is_ascii_uppercase() { class.negated() } else { class }));
        let asserting = |assertion| Ok(Escape::Assertion(assertion));
        Ok(Escape::Character(match letter {
            'd' | 'D' => return class(Class::of("09")),
            'h' | 'H' => return class(Class::of(BLANKS)),
            'p' | 'P' => return class(self.property()?),
            's' | 'S' => return class(Class::of(SPACES)),
            'v' | 'V' => return class(Class::of("\n\r\u{85}\u{85}\u{2028}\u{2029}")),
            'w' | 'W' => return class(Class::of("09AZ__az")),
            'A' => return asserting(Assertion::Start),
            'b' if self.categories.is_some() => return asserting(Assertion::Boundary),
            'B' if self.categories.is_some() => return asserting(Assertion::NoBoundary),
            'z' => return asserting(Assertion::End),
            'Z' => return asserting(Assertion::LastLineEnd),
            'a' => 0x07,
            'e' => 0x1B,
            'f' => 0x0C,
            'n' => 0x0A,
            'r' => 0x0D,
            't' => 0x09,
            '0' => {
                let most = if self.rest.starts_with(['0', '1', '2', '3']) { 3 } else { 2 };
                self.number(self.rest.bytes().take(most).take_while(|byte| (b'0'..b'8').contains(byte)).count(), 8)?
            }
            'x' if self.eat("{") => number(self.until('}')?, 16)?,
            'x' => self.number(2, 16)?,
            'u' => {
                let unit = self.number(4, 16)?;
                let next = self.rest.strip_prefix(r"\u").and_then(|rest| number(rest.get(..4)?, 16).ok());
                match (unit, next) {
                    (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) => {
                        self.rest = &self.rest[6..];
                        0x1_0000 + ((unit & 0x3FF) << 10 | low & 0x3FF)
                    }
                    _ => unit,
                }
            }
            _ if letter.is_ascii_alphanumeric() => {
                return refused("the pattern has an escape that is not matched here");
            }
            _ => letter.into(),
        }))
    }

    fn number(&mut self, len: usize, radix: u32) -> Result<u32> {
        let (digits, rest) = self.rest.split_at_checked(len).unwrap_or(("", self.rest));
        self.rest = rest;
        number(digits, radix)
    }

    /// The class that follows `\p`.
    fn property(&mut self) -> Result<Class> {
        let name = if self.eat("{") { self.until('}')?.to_owned() } else { self.next()?.to_string() };
        let ignores_case = self.flags.ignores_case;
        let bounds = match name.as_str() {
            "Lower" if !ignores_case => "az",
            "Upper" if !ignores_case => "AZ",
            "Alpha" | "Lower" | "Upper" => "AZaz",
            "Alnum" => "09AZaz",
            "ASCII" => "\0\x7F",
            "Blank" => "\t\t  ",
            "Cntrl" => "\0\x1F\x7F\x7F",
            "Digit" => "09",
            "Graph" => "!~",
            "Print" => " ~",
            "Punct" => "!/:@[`{~",
            "Space" => SPACES,
            "XDigit" => "09AFaf",
            name => {
                let is_cased = |name: &str| matches!(name, "Lu" | "Ll" | "Lt");
                let has =
                    |its: &str| its == name || its[..1] == *name || (ignores_case && is_cased(its) && is_cased(name));
                let runs = self.categories.iter().flat_map(|categories| categories.runs());
                let class = Class::new(runs.filter(|&(.., its)| has(its)).map(|(first, last, _)| (first, last)));
                if class.ranges.is_empty() {
                    return refused("the pattern has a property that is no general category or class of POSIX");
                }
                return Ok(Class { is_basic: false, ..class });
            }
        };
        Ok(Class::of(bounds))
    }
}

fn number(digits: &str, radix: u32) -> Result<u32> {
    let code = u32::from_str_radix(digits, radix).ok().filter(|&code| code <= char::MAX.into());
    code.map_or_else(|| refused("an escape has a malformed number"), Ok)
}
