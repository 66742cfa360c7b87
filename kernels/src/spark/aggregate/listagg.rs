//! `listagg`, from each group's list.

use arrow_array::builder::BinaryViewBuilder;
use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryViewArray, ListArray};
use arrow_schema::SortOptions;

use super::{ranges, rearranged, sorted_items};
use crate::error::check_len;
use crate::spark::values::byte_views;
use crate::{Error, Result};

/// Each list's values in a stable order. If the items are structs, a value is the first field and the others are its
/// keys, each with its `order`. Any other item is its own key, if there is an `order` at all.
pub fn sort_lists(lists: &ListArray, order: &[SortOptions]) -> Result<ListArray> {
    let items = lists.values();
    let (values, keys) = match items.as_struct_opt().and_then(|fields| fields.columns().split_first()) {
        Some(fields) => fields,
        None => (items, &std::slice::from_ref(items)[..order.len().min(1)]),
    };
    check_len("the order", order.len(), keys.len())?;
    rearranged(lists, values, &sorted_items(lists, &Vec::from_iter(keys.iter().zip(order.iter().copied())))?)
}

/// Joins each list's strings, which are views, with a delimiter between them. Nulls are skipped, and none gives null.
///
/// ```
/// use farro_kernels::arrow::array::builder::{ListBuilder, StringViewBuilder};
///
/// let mut lists = ListBuilder::new(StringViewBuilder::new());
/// lists.append_value([Some("rye"), None, Some("oat")]);
/// assert_eq!(farro_kernels::spark::aggregate::join_lists(&lists.finish(), b", ")?.value(0), b"rye, oat");
/// # Ok::<(), farro_kernels::Error>(())
/// ```
pub fn join_lists(lists: &ListArray, delimiter: &[u8]) -> Result<BinaryViewArray> {
    const MAX_BYTES: usize = i32::MAX as usize;
    let (strings, mut joined, mut text) = (byte_views(lists.values())?, BinaryViewBuilder::new(), Vec::new());
    for items in ranges(lists) {
        let mut is_first = true;
        text.clear();
        for row in items.filter(|&row| strings.is_valid(row)) {
            text.extend_from_slice(if std::mem::take(&mut is_first) { &[] } else { delimiter });
            text.extend_from_slice(strings.value(row));
            if text.len() > MAX_BYTES {
                return Err(Error::TooLong(MAX_BYTES));
            }
        }
        joined.append_option((!is_first).then_some(&text));
    }
    Ok(joined.finish())
}
