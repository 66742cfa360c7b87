//! `regexp_replace`.

use arrow_array::{Array, ArrayRef};

use super::matcher::Matcher;
use super::{Regex, refused, units};
use crate::spark::utf8;
use crate::text::{Text, TextColumn};
use crate::{Error, Result, map};

#[derive(Debug)]
enum Piece {
    Literal(String),
    Group(usize),
}

/// What takes the place of each match of a pattern.
#[derive(Debug)]
pub struct Replacement {
    regex: Regex,
    pieces: Vec<Piece>,
}

impl Replacement {
    /// In `template`, `$1` and `${name}` stand for groups, and a backslash escapes. Fails if it is malformed, which to
    /// Java is an error only once there is a match.
    pub fn new(regex: Regex, template: &str) -> Result<Self> {
        let (mut pieces, mut rest) = (Vec::new(), template.chars());
        while let Some(character) = rest.next() {
            if character == '$' {
                let (group, after) =
                    reference(&regex, rest.as_str()).map_or_else(|| refused("a $ names no group"), Ok)?;
                regex.has_group(group as i32)?;
                pieces.push(Piece::Group(group));
                rest = after.chars();
                continue;
            }
            match (if character == '\\' { rest.next() } else { Some(character) }, pieces.last_mut()) {
                (Some(character), Some(Piece::Literal(literal))) => literal.push(character),
                (Some(character), _) => pieces.push(Piece::Literal(character.into())),
                (None, _) => return refused("the replacement ends with a backslash"),
            }
        }
        Ok(Self { regex, pieces })
    }

    /// The bytes of each string with every match replaced that follows its first `skipped` characters.
    pub fn apply(&self, strings: &ArrayRef, skipped: u32) -> Result<ArrayRef> {
        let decoded = utf8::decode_all(strings)?;
        let (given, column) = (TextColumn::unscanned(strings)?, TextColumn::unscanned(&decoded)?);
        let mut matcher = Matcher::new(&self.regex);
        map::write_strings::<Error>(strings.len(), strings.nulls().cloned(), false, |row, out| {
            let (text, written, mut done) = (column.get(row), out.len(), 0);
            let start = text.offset(skipped.into());
            if skipped > 0 && start == text.len() {
                out.push(given.get(row));
                return Ok(());
            }
            matcher.start_at(start);
            while let Some(found) = matcher.next(text) {
                out.push(text.part(done..found.start));
                for piece in &self.pieces {
                    out.push(match piece {
                        Piece::Literal(literal) => Text::from(literal.as_str()),
                        Piece::Group(group) => text.part(matcher.group(*group)),
                    });
                    out.check_room(0)?;
                }
                done = found.end;
            }
            out.push(text.part(done..text.len()));
            if std::mem::take(&mut matcher.has_halved) {
                units::mend(&out.bytes.split_off(written), out);
            }
            Ok(())
        })
    }
}

/// The group that the text after a `$` names, and the rest of that text. A number has as many digits as name a group.
fn reference<'a>(regex: &Regex, text: &'a str) -> Option<(usize, &'a str)> {
    if let Some(named) = text.strip_prefix('{') {
        let (name, rest) = named.split_once('}')?;
        return Some((regex.groups.iter().position(|group| group.name.as_deref() == Some(name))?, rest));
    }
    let digits = text.bytes().take_while(u8::is_ascii_digit).count();
    let group = |len| Some((text[..len].parse().ok().filter(|&group| group < regex.groups.len())?, &text[len..]));
    (1..=digits).map_while(group).last()
}
