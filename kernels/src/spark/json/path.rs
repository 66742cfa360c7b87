//! The paths of `get_json_object`.

use super::reader::{Read, Reader, Stop, Token};
use super::writer::Writer;

/// A path such as `$.a['b c'][0][*]`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path(Vec<Step>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Step {
    Field(String),
    Index(i64),
    EveryItem,
}

/// How a value that is found gets written. Wildcards change it, by rules that Spark has from Hive.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    /// A string loses its quotes.
    Bare,
    Quoted,
    /// An array gives its items, at any depth.
    Flat,
}

impl Path {
    /// `None` for what is no path, and for a path with `.*` or with white space before a name or between steps.
    pub fn parse(path: &str) -> Option<Self> {
        let (mut rest, mut steps) = (path.strip_prefix('$')?, Vec::new());
        let field = |name: &str| {
            let is_plain = name.starts_with(|first: char| first != '*' && !first.is_whitespace());
            is_plain.then(|| Step::Field(name.into()))
        };
        while !rest.is_empty() {
            let step;
            (step, rest) = if let Some(rest) = rest.strip_prefix('.') {
                let (name, rest) = rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len()));
                (field(name)?, rest)
            } else if let Some(rest) = rest.strip_prefix("['") {
                let (name, rest) = rest.split_once('\'')?;
                (field(name)?, rest.strip_prefix(']')?)
            } else {
                match rest.strip_prefix('[')?.split_once(']')? {
                    ("*", rest) => (Step::EveryItem, rest),
                    (digits, _) if !digits.bytes().all(|digit| digit.is_ascii_digit()) => return None,
                    (digits, rest) => (Step::Index(digits.parse().ok()?), rest),
                }
            };
            steps.push(step);
        }
        Some(Self(steps))
    }

    /// Writes what it leads to in a document, and says whether that is anything.
    #[inline(always)]
    pub(super) fn select(&self, reader: &mut Reader, writer: &mut Writer) -> Read<bool> {
        let token = reader.token()?;
        // Whether a bare number or word ends where it seems to depends on Java's classes of characters.
        if self.0.is_empty() && !matches!(token, Token::Object | Token::Array | Token::String(_)) {
            return if reader.peek().is_some() {
                Err(Stop::Undecided)
            } else {
                writer.copy(reader, token).map(|()| true)
            };
        }
        select(reader, token, &self.0, Style::Bare, writer, &mut Level { separator: b' ', is_empty: true })
    }
}

/// The array, or the top level, that values are being written into.
#[derive(Clone, Copy)]
struct Level {
    separator: u8,
    is_empty: bool,
}

impl Level {
    fn start_value(&mut self, writer: &mut Writer) {
        if !std::mem::take(&mut self.is_empty) {
            writer.byte(self.separator);
        }
    }
}

fn select(
    reader: &mut Reader,
    token: Token,
    steps: &[Step],
    style: Style,
    writer: &mut Writer,
    level: &mut Level,
) -> Read<bool> {
    let mut is_found = false;
    match (token, steps) {
        (Token::String(_), []) if style == Style::Bare => return writer.bare(reader, token).map(|()| true),
        (Token::Array, []) if style == Style::Flat => {
            reader.items(|reader, item| {
                select(reader, item, steps, style, writer, level).map(|found| is_found |= found)
            })?;
        }
        (_, []) => {
            level.start_value(writer);
            return writer.copy(reader, token).map(|()| true);
        }
        (Token::Object, [Step::Field(wanted), rest @ ..]) => reader.fields(|reader, name| match reader.token()? {
            value if !is_found && name.is(wanted) && !matches!(value, Token::Null) => {
                select(reader, value, rest, style, writer, level).map(|found| is_found = found)
            }
            value => reader.skip(value),
        })?,
        (Token::Array, [Step::Index(index), rest @ ..]) => {
            let (mut positions, style) = (0.., if let [Step::EveryItem, ..] = rest { Style::Quoted } else { style });
            reader.items(|reader, item| match positions.next() == Some(*index) {
                true => select(reader, item, rest, style, writer, level).map(|found| is_found = found),
                false => reader.skip(item),
            })?;
        }
        (Token::Array, [Step::EveryItem, Step::EveryItem, rest @ ..]) => {
            is_found = every_item(reader, rest, Style::Flat, writer, level)? > 0;
        }
        (Token::Array, [Step::EveryItem, rest @ ..]) if style == Style::Quoted => {
            is_found = every_item(reader, rest, style, writer, level)? > 0;
        }
        (Token::Array, [Step::EveryItem, rest @ ..]) => {
            let (before, start, escapes_pairs) = (*level, writer.out.len(), std::mem::take(&mut writer.escapes_pairs));
            let count =
                every_item(reader, rest, if style == Style::Bare { Style::Quoted } else { style }, writer, level)?;
            (writer.escapes_pairs, is_found) = (escapes_pairs, count > 0);
            if count == 0 {
                writer.out.bytes.truncate(start);
                *level = before;
            } else if count == 1 {
                writer.out.bytes.pop();
                writer.out.bytes.remove(start + usize::from(!before.is_empty));
            }
        }
        _ => reader.skip(token)?,
    }
    Ok(is_found)
}

/// Writes an array of what is found in each item, and returns in how many that is anything.
fn every_item(
    reader: &mut Reader,
    steps: &[Step],
    style: Style,
    writer: &mut Writer,
    level: &mut Level,
) -> Read<usize> {
    level.start_value(writer);
    writer.byte(b'[');
    let (mut inner, mut count) = (Level { separator: b',', is_empty: true }, 0);
    reader.items(|reader, item| {
        select(reader, item, steps, style, writer, &mut inner).map(|found| count += usize::from(found))
    })?;
    writer.byte(b']');
    Ok(count)
}
