//! Casts of lists, maps and structs.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, BinaryViewArray, BooleanArray, ListArray, MapArray, StructArray, UInt32Array};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::DataType;

use crate::compat::nullif::nullif;
use crate::compat::take::take;
use crate::text::TextWriter;
use crate::{Error, Result, map};

/// Values of the same shape and the type `to`, where `flat` casts each column that has no others inside it. That meets no
/// value which a null hides, so it may fail on any. A map's key must not become null.
///
/// ```
/// use farro_kernels::arrow::array::{ArrayRef, ListArray, types::{Int8Type, Int32Type}};
/// use farro_kernels::arrow::schema::DataType;
/// use farro_kernels::spark::{Mode, cast};
///
/// let lists: ArrayRef = std::sync::Arc::new(ListArray::from_iter_primitive::<Int32Type, _, _>([Some([Some(7), Some(300)])]));
/// let narrow = cast::elements(&lists, &DataType::new_list(DataType::Int8, true), &|flat, to| cast::cast(flat, to, Mode::Try))?;
/// assert_eq!(narrow.as_ref(), &ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(7), None])]));
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn elements<E: From<Error>>(
    values: &ArrayRef,
    to: &DataType,
    flat: &impl Fn(&ArrayRef, &DataType) -> Result<ArrayRef, E>,
) -> Result<ArrayRef, E> {
    let nulls = values.nulls().filter(|nulls| nulls.null_count() > 0).cloned();
    Ok(match (values.data_type(), to) {
        (DataType::List(_), DataType::List(item)) => {
            let lists = values.as_list::<i32>();
            let (offsets, items) = visible(lists.offsets(), nulls.as_ref(), lists.values())?;
            let items = elements(&items, item.data_type(), flat)?;
            Arc::new(ListArray::try_new(item.clone(), offsets, items, nulls).map_err(Error::from)?)
        }
        (DataType::Map(..), DataType::Map(entry, _)) if matches!(entry.data_type(), DataType::Struct(_)) => {
            let (offsets, entries) = visible(values.as_map().offsets(), nulls.as_ref(), values.as_map().entries())?;
            let entries = elements(&entries, entry.data_type(), flat)?.as_struct().clone();
            Arc::new(MapArray::try_new(entry.clone(), offsets, entries, nulls, false).map_err(Error::from)?)
        }
        (DataType::Struct(from), DataType::Struct(fields)) if from.len() == fields.len() => {
            let hidden = nulls.as_ref().map(|nulls| BooleanArray::new(!nulls.inner(), None));
            let columns = values.as_struct().columns().iter().zip(fields).map(|(column, field)| {
                let shown = hidden.as_ref().map(|hidden| nullif(column, hidden)).transpose().map_err(Error::from)?;
                elements(shown.as_ref().unwrap_or(column), field.data_type(), flat)
            });
            let columns = columns.collect::<Result<_, E>>()?;
            Arc::new(StructArray::try_new(fields.clone(), columns, nulls).map_err(Error::from)?)
        }
        _ => flat(values, to)?,
    })
}

/// The items of the rows that are not null, and the rows' offsets among those.
fn visible(
    offsets: &OffsetBuffer<i32>,
    nulls: Option<&NullBuffer>,
    items: &dyn Array,
) -> Result<(OffsetBuffer<i32>, ArrayRef)> {
    let rows = offsets.len() - 1;
    let ranges = (0..rows).map(|row| match nulls {
        Some(nulls) if nulls.is_null(row) => 0..0,
        _ => offsets[row] as u32..offsets[row + 1] as u32,
    });
    let kept = OffsetBuffer::<i32>::from_lengths(ranges.clone().map(|range| range.len()));
    if kept[rows] == offsets[rows] - offsets[0] {
        let items = items.slice(offsets[0] as usize, kept[rows] as usize);
        return Ok((kept, items));
    }
    Ok((kept, take(items, &UInt32Array::from_iter_values(ranges.flatten()), None)?))
}

/// How Spark writes a list, a map or a struct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Notation {
    /// That of a cast: `{1, null}`.
    Cast,
    /// That of a cast under `spark.sql.legacy.castComplexTypesToString.enabled`: `[1,]`.
    Legacy,
    /// That of `show`: `{1, NULL}`.
    Pretty,
}

impl Notation {
    /// What encloses a map or a struct.
    fn brackets(self) -> [u8; 2] {
        if self == Self::Legacy { *b"[]" } else { *b"{}" }
    }

    /// Appends an element after `mark`, with a space between them if both are there.
    fn push(self, mark: &[u8], texts: &BinaryViewArray, at: usize, out: &mut TextWriter) {
        out.bytes.extend_from_slice(mark);
        let text: &[u8] = match self {
            _ if texts.is_valid(at) => texts.value(at),
            Self::Cast => b"null",
            Self::Pretty => b"NULL",
            Self::Legacy => return,
        };
        out.bytes.extend((!mark.is_empty()).then_some(b' '));
        out.bytes.extend_from_slice(text);
    }
}

/// The text of lists, maps or structs whose innermost values are text already. Both are `BinaryView`.
pub fn join(values: &dyn Array, notation: Notation) -> Result<ArrayRef> {
    let joined = |inner: &ArrayRef| Ok::<_, Error>(join(inner, notation)?.as_binary_view().clone());
    let enclosed = |[open, close]: [u8; 2], write: &dyn Fn(usize, &mut TextWriter)| {
        map::write_strings(values.len(), values.nulls().cloned(), false, |row, out| {
            out.bytes.push(open);
            write(row, out);
            out.bytes.push(close);
            Ok(())
        })
    };
    let comma = |index: usize| &b","[..index.min(1)];
    match values.data_type() {
        DataType::BinaryView => Ok(values.slice(0, values.len())),
        DataType::List(_) => {
            let (offsets, items) = (values.as_list::<i32>().offsets(), joined(values.as_list::<i32>().values())?);
            enclosed(*b"[]", &|row, out| {
                for (index, at) in (offsets[row] as usize..offsets[row + 1] as usize).enumerate() {
                    notation.push(comma(index), &items, at, out);
                }
            })
        }
        DataType::Map(..) => {
            let maps = values.as_map();
            let (offsets, keys, items) = (maps.offsets(), joined(maps.keys())?, joined(maps.values())?);
            enclosed(notation.brackets(), &|row, out| {
                for (index, at) in (offsets[row] as usize..offsets[row + 1] as usize).enumerate() {
                    notation.push(comma(index), &keys, at, out);
                    notation.push(b" ->", &items, at, out);
                }
            })
        }
        DataType::Struct(_) => {
            let fields = values.as_struct().columns().iter().map(joined).collect::<Result<Vec<_>>>()?;
            enclosed(notation.brackets(), &|row, out| {
                fields.iter().enumerate().for_each(|(index, field)| notation.push(comma(index), field, row, out));
            })
        }
        other => Err(Error::unsupported("join", other)),
    }
}
