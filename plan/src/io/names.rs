//! Finds stored columns and struct fields by the names that a plan declares, or by their field ids.

use farro_kernels::arrow::schema::Fields;

use super::field_ids;

/// Whether two names are the same but for letter case.
pub(super) fn alike(a: &str, b: &str) -> bool {
    a.chars().flat_map(char::to_lowercase).eq(b.chars().flat_map(char::to_lowercase))
}

/// What the caller gave this name last, or else last in another letter case.
pub(super) fn last_named<'a, T>(given: &'a [(String, T)], name: &str) -> Option<&'a T> {
    let exact = given.iter().rfind(|(known, _)| known == name);
    exact.or_else(|| given.iter().rfind(|(known, _)| alike(known, name))).map(|(_, value)| value)
}

/// Whether `name`, though like the `wanted` one, is exactly that of another of the declared columns.
pub(super) fn is_anothers(name: &str, declared: &Fields, wanted: &str) -> bool {
    name != wanted && declared.find(name).is_some()
}

/// Like [`last_named`] for one of the declared columns, which never gets what was given to another.
pub(super) fn given_to<'a, T>(given: &'a [(String, T)], declared: &Fields, name: &str) -> Option<&'a T> {
    let exact = given.iter().rfind(|(known, _)| known == name);
    let is_free = |known: &str| alike(known, name) && !is_anothers(known, declared, name);
    exact.or_else(|| given.iter().rfind(|(known, _)| is_free(known))).map(|(_, value)| value)
}

fn positions(fields: &Fields, is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
    (0..fields.len()).filter(|&position| is_wanted(fields[position].name())).collect()
}

/// The one stored column of this name, or else the only one that has it in another letter case.
fn find(stored: &Fields, name: &str) -> Result<usize, String> {
    let exact = positions(stored, |other| other == name);
    match (if exact.is_empty() { positions(stored, |other| alike(other, name)) } else { exact })[..] {
        [only] => Ok(only),
        [a, b, ..] => Err(format!("column {name} could be {} or {}", stored[a].name(), stored[b].name())),
        [] => {
            let visible = |name: &String| if name.trim() == name { name.clone() } else { format!("{name:?}") };
            let names = Vec::from_iter(stored.iter().map(|field| visible(field.name())));
            Err(format!("there is no column {name}; the columns are {}", names.join(", ")))
        }
    }
}

/// The same for one of the declared columns. A name that both sides repeat equally often is matched in order.
pub(super) fn find_declared(stored: &Fields, declared: &Fields, index: usize) -> Result<usize, String> {
    let name = declared[index].name();
    find(stored, name).or_else(|error| {
        let [stored, declared] = [stored, declared].map(|fields| positions(fields, |other| other == name));
        if stored.len() == declared.len() { Ok(stored[declared.partition_point(|&at| at < index)]) } else { Err(error) }
    })
}

/// The same, but by its field id if it has one. `None` if that is not stored: the field is younger than the file.
pub(super) fn find_field(stored: &Fields, declared: &Fields, index: usize) -> Result<Option<usize>, String> {
    let Some(id) = field_ids::wanted(&declared[index]) else { return find_declared(stored, declared, index).map(Some) };
    let mut found = (0..stored.len()).filter(|&position| field_ids::stored(&stored[position]) == Some(id));
    match (found.next(), found.next()) {
        (Some(a), Some(b)) => {
            Err(format!("the field id {id} is that of {} and {}", stored[a].name(), stored[b].name()))
        }
        (only, _) => Ok(only),
    }
}

/// Whether a struct's fields are matched by position, because they have no ids and no name is shared.
pub(super) fn are_positional(stored: &Fields, declared: &Fields) -> bool {
    let is_stored = |name| stored.iter().any(|field| alike(field.name(), name));
    stored.len() == declared.len()
        && !declared.iter().any(|field| field_ids::wanted(field).is_some() || is_stored(field.name()))
}
