//! `split` and `str_to_map`.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, MapArray, StructArray, UInt32Array};
use arrow_buffer::OffsetBuffer;
use arrow_schema::{DataType, Field};

use super::Regex;
use crate::compat::take::take;
use crate::spark::map::Duplicates;
use crate::text::TextColumn;
use crate::{Error, Result, map};

impl Regex {
    /// The fields between matches, as lists of bytes. If `limit` is positive there are at most so many, and the last has
    /// all the rest. The empty pattern gives each character, and decodes nothing.
    pub fn split(&self, strings: &ArrayRef, limit: i32) -> Result<ListArray> {
        let cuts = if limit > 0 { limit as usize - 1 } else { usize::MAX };
        if self.is_empty {
            return characters(strings, cuts);
        }
        self.lists(
            strings,
            #[inline(always)]
            |matcher, text, fields| {
                let (mut start, mut left) = (0, cuts);
                matcher.start_at(0);
                while left > 0
                    && let Some(found) = matcher.next(text)
                {
                    // An empty match at the start makes no field.
                    if found.end > 0 {
                        fields.push(start..found.start);
                        (start, left) = (found.end, left - 1);
                    }
                }
                fields.push(start..text.len());
                Ok(())
            },
        )
    }
}

fn characters(strings: &ArrayRef, cuts: usize) -> Result<ListArray> {
    map::substring_lists(TextColumn::unscanned(strings)?, strings.len(), strings.nulls().cloned(), |text, fields| {
        let mut start = 0;
        for character in text.characters().take(cuts) {
            if start + character.len() < text.len() {
                fields.push(start..start + character.len());
                start += character.len();
            }
        }
        fields.push(start..text.len());
        Ok(())
    })
}

/// Maps of bytes, from the fields between the matches of `entries`. Each is a key, and if `separator` matches in it, a
/// value after that.
pub fn str_to_map(strings: &ArrayRef, entries: &Regex, separator: &Regex, duplicates: Duplicates) -> Result<MapArray> {
    let lists = entries.split(strings, -1)?;
    let pairs = separator.split(lists.values(), 2)?;
    let (parts, bounds) = (pairs.values().as_binary_view(), pairs.value_offsets());
    let (mut keys, mut values, mut ends) = (Vec::new(), Vec::new(), vec![0]);
    let mut places = HashMap::<_, usize, _>::with_hasher(ahash::RandomState::with_seed(0));
    for row in lists.value_offsets().windows(2) {
        // Clearing takes time by the capacity, which one large map would leave to all later rows.
        places.shrink_to(4 * places.len().max(16));
        places.clear();
        for pair in bounds[row[0] as usize..=row[1] as usize].windows(2) {
            let (key, value) = (pair[0] as u32, (pair[1] - pair[0] > 1).then_some(pair[0] as u32 + 1));
            match places.entry(parts.value(key as usize)) {
                Entry::Occupied(place) if duplicates == Duplicates::LastWins => values[*place.get()] = value,
                Entry::Occupied(_) => return Err(Error::malformed("a map has a key twice")),
                Entry::Vacant(place) => {
                    place.insert(keys.len());
                    keys.push(key);
                    values.push(value);
                }
            }
        }
        ends.push(keys.len() as i32);
    }
    let columns = vec![take(parts, &UInt32Array::from(keys), None)?, take(parts, &UInt32Array::from(values), None)?];
    let fields = vec![Field::new("key", DataType::BinaryView, false), Field::new("value", DataType::BinaryView, true)];
    let entries = StructArray::new(fields.into(), columns, None);
    let field = Arc::new(Field::new("entries", entries.data_type().clone(), false));
    Ok(MapArray::new(field, OffsetBuffer::new(ends.into()), entries, lists.nulls().cloned(), false))
}
