//! Lists as sets. A result has its items in the order of their first occurrences, with one null at most, and with its
//! floats [normalized](normalize).

use arrow_array::{ArrayRef, BooleanArray, Datum};

use super::operand::{Lists, shape};
use super::picks::{Picks, gather, joined, list, positions};
use super::search::ids;
use crate::spark::order::normalize;
use crate::{Error, Result, map};

/// One set of ids after another. Each id keeps the number of the last set that had it, so nothing has to be cleared.
pub(super) struct Sets(Vec<u32>);

impl Sets {
    pub fn new(ids: usize) -> Self {
        Self(vec![u32::MAX; ids])
    }

    /// Says whether the id is new to the set.
    #[inline(always)]
    pub fn insert(&mut self, set: usize, id: u32) -> bool {
        std::mem::replace(&mut self.0[id as usize], set as u32) != set as u32
    }
}

/// The items of one row of some lists at a time. Rows that follow each other with the same list fill it once.
pub(super) struct Members<'a> {
    lists: &'a Lists<'a>,
    ids: Vec<u32>,
    sets: Sets,
    current: Option<usize>,
}

impl<'a> Members<'a> {
    /// Those of `right`, and the ids of the items of `left`.
    pub fn new(left: &Lists, right: &'a Lists<'a>) -> Result<(Self, Vec<u32>)> {
        let ([left, ids], count) = ids([&left.items, &right.items])?;
        Ok((Self { lists: right, ids, sets: Sets::new(count), current: None }, left))
    }

    /// The test for the ids that a row has.
    #[inline(always)]
    pub fn of(&mut self, row: usize) -> impl Fn(u32) -> bool {
        let set = self.lists.rows.index(row);
        if self.current.replace(set) != Some(set) {
            self.ids[self.lists.range(row)].iter().for_each(|&id| _ = self.sets.insert(set, id));
        }
        let sets = &self.sets.0;
        move |id| sets[id as usize] == set as u32
    }
}

pub(super) fn normalized(picks: Picks, items: &ArrayRef) -> Result<ArrayRef> {
    list(picks.offsets, normalize(&gather(items, picks.positions)?)?, picks.nulls)
}

/// A list without its repeated items.
pub fn distinct(lists: &dyn Datum) -> Result<ArrayRef> {
    let (shape, lists) = (shape(&[lists])?, Lists::new(lists)?);
    let ([ids], count) = ids([&lists.items])?;
    let mut seen = Sets::new(count);
    let picks = Picks::collect(shape, ids.len(), |row, out| {
        out.extend(positions(lists.range(row), 0).filter(|&item| seen.insert(row, ids[item as usize])));
        Ok(())
    })?;
    normalized(picks, &lists.items)
}

/// The distinct items of both lists.
pub fn union(left: &dyn Datum, right: &dyn Datum) -> Result<ArrayRef> {
    let (shape, left, right) = (shape(&[left, right])?, Lists::new(left)?, Lists::new(right)?);
    let (items, starts) = joined(&[&left.items, &right.items])?;
    let ([ids], count) = ids([&items])?;
    let mut seen = Sets::new(count);
    let picks = Picks::collect(shape, ids.len(), |row, out| {
        let both = positions(left.range(row), 0).chain(positions(right.range(row), starts[1]));
        out.extend(both.filter(|&item| seen.insert(row, ids[item as usize])));
        Ok(())
    })?;
    normalized(picks, &items)
}

/// The distinct items of `left` that `right` has too.
pub fn intersect(left: &dyn Datum, right: &dyn Datum) -> Result<ArrayRef> {
    by_membership(left, right, true)
}

/// The distinct items of `left` that `right` lacks.
pub fn except(left: &dyn Datum, right: &dyn Datum) -> Result<ArrayRef> {
    by_membership(left, right, false)
}

fn by_membership(left: &dyn Datum, right: &dyn Datum, wanted: bool) -> Result<ArrayRef> {
    let (shape, left, right) = (shape(&[left, right])?, Lists::new(left)?, Lists::new(right)?);
    let (mut members, ids) = Members::new(&left, &right)?;
    let mut seen = Sets::new(members.sets.0.len());
    let picks = Picks::collect(shape, ids.len(), |row, out| {
        let is_member = members.of(row);
        let mut is_kept = |id| is_member(id) == wanted && seen.insert(row, id);
        out.extend(positions(left.range(row), 0).filter(|&item| is_kept(ids[item as usize])));
        Ok(())
    })?;
    normalized(picks, &left.items)
}

/// Whether two lists share an item that is not null. It is null if they do not, neither is empty, and one has a null.
pub fn overlap(left: &dyn Datum, right: &dyn Datum) -> Result<BooleanArray> {
    let (rows, nulls) = shape(&[left, right])?;
    // A scalar on the right is gone through only once.
    let (left, right) = if left.get().1 { (right, left) } else { (left, right) };
    let (left, right) = (Lists::new(left)?, Lists::new(right)?);
    let (mut members, ids) = Members::new(&left, &right)?;
    let (our_nulls, their_nulls) = (left.null_items(), right.null_items());
    let (overlaps, nulls) = map::bits::<Error>(rows, nulls, |row| {
        let (is_member, ours, theirs) = (members.of(row), left.range(row), right.range(row));
        let is_shared = ours.clone().any(|item| is_member(ids[item]) && !our_nulls.has(item));
        let is_known = is_shared || ours.is_empty() || theirs.is_empty();
        Ok((is_known || our_nulls.first(ours).or(their_nulls.first(theirs)).is_none()).then_some(is_shared))
    })?;
    Ok(BooleanArray::new(overlaps, nulls))
}
