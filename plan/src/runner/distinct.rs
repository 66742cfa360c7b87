//! `DISTINCT`: rows are first grouped by the keys and the distinct arguments, and the other states are merged later.
//!
//! With several lists of distinct arguments, each row is copied once for each list, and tagged with the list's number.
//! The copies share their columns, so that the work grows with the number of lists and not with its square: a column
//! holds whichever argument of its type the copy has. The states that are not distinct are spread over the copies
//! in the same way. Each group then has a row for each tag, and a state takes only the row that is tagged for it.

use std::collections::HashMap;

use farro_expr::{Expr, index_or_push};
use farro_kernels::arrow::schema::DataType;

use super::aggregate::expand;
use super::lower::{Lowering, project};
use super::physical::PhysicalNode;
use crate::operator::aggregate::{Aggregation, Slot};

/// The columns of the copies.
struct Copies {
    /// What the input has in each of its columns.
    input: Vec<Expr>,
    projections: Vec<Vec<Expr>>,
}

impl Copies {
    /// Adds a column that is null in every copy so far.
    fn add(&mut self, data_type: &DataType) -> usize {
        let null = Expr::null(data_type);
        self.projections.iter_mut().for_each(|exprs| exprs.push(null.clone()));
        self.projections[0].len() - 1
    }

    fn types(&self, columns: &[usize]) -> Vec<DataType> {
        columns.iter().map(|&column| self.input[column].data_type().clone()).collect()
    }

    /// Has one copy take the input's columns `from` as its columns `to`.
    fn fill(&mut self, copy: usize, from: &[usize], to: &[usize]) {
        from.iter().zip(to).for_each(|(&from, &to)| self.projections[copy][to] = self.input[from].clone());
    }

    /// Makes each list the arguments of one copy, and gives the columns that it has there.
    fn share(&mut self, lists: &[Vec<usize>]) -> Vec<Vec<usize>> {
        let mut shared = HashMap::new();
        let share = |(copy, list): (usize, &Vec<usize>)| {
            let types = self.types(list);
            let column = |(at, data_type): (usize, &DataType)| {
                let earlier = types[..at].iter().filter(|other| *other == data_type).count();
                *shared.entry((data_type.clone(), earlier)).or_insert_with(|| self.add(data_type))
            };
            let columns: Vec<_> = types.iter().enumerate().map(column).collect();
            self.fill(copy, list, &columns);
            columns
        };
        lists.iter().enumerate().map(share).collect()
    }

    /// Gives each slot a copy, and one of fewer slots that computes it there. Returns both for each, and those slots.
    fn assign<'a>(&mut self, slots: impl Iterator<Item = &'a Slot>) -> (Vec<(usize, usize)>, Vec<Slot>) {
        let (mut kinds, mut next, mut shared) = (Vec::new(), HashMap::new(), Vec::<Slot>::new());
        let assign = |slot: &Slot| {
            let types = self.types(&slot.columns);
            let kind = index_or_push(&mut kinds, (slot.state.clone(), slot.merges, types.clone()));
            let free = next.get(&kind).copied().filter(|&(copy, _)| copy < self.projections.len());
            let (copy, index) = free.unwrap_or_else(|| {
                shared.push(Slot { columns: types.iter().map(|of| self.add(of)).collect(), ..slot.clone() });
                (0, shared.len() - 1)
            });
            next.insert(kind, (copy + 1, index));
            self.fill(copy, &slot.columns, &shared[index].columns);
            (copy, index)
        };
        (slots.map(assign).collect(), shared)
    }
}

impl Lowering<'_> {
    /// Rows and slots that give the same states as `slots` would on `input` if those marked `distinct` saw each value
    /// once. The first `keys` columns are the keys, and stay so.
    pub(super) fn distinct(
        &self,
        input: PhysicalNode,
        keys: usize,
        slots: Vec<Slot>,
        distinct: &[bool],
    ) -> (PhysicalNode, Vec<Slot>) {
        let those = |wanted| slots.iter().zip(distinct).filter(move |(_, is)| **is == wanted).map(|(slot, _)| slot);
        let mut lists = Vec::new();
        let list_of: Vec<_> = those(true).map(|slot| index_or_push(&mut lists, slot.columns.clone())).collect();
        let (columns, tagged) = (Expr::all_columns(&input.schema), lists.len() > 1);
        let start = |copy| columns[..keys].iter().cloned().chain(tagged.then(|| Expr::int32(copy))).collect();
        let mut copies = Copies { projections: (0..lists.len() as i32).map(start).collect(), input: columns.clone() };
        let lists = copies.share(&lists);
        let width = copies.projections[0].len();
        let (assigned, plain) = copies.assign(those(false));
        let node =
            if tagged { expand(input, copies.projections) } else { project(input, copies.projections.remove(0)) };

        let first = Aggregation { keys: node.schema.fields()[..width].to_vec(), slots: plain, sort_fallback: None };
        let merged = first.merger().slots;
        let node = self.stages(node, first, false);
        let (mut list_of, mut assigned) = (list_of.into_iter(), assigned.into_iter());
        let second = slots.iter().zip(distinct).map(|(slot, &distinct)| match distinct {
            true => list_of.next().map(|copy| (copy, Slot { columns: lists[copy].clone(), ..slot.clone() })),
            false => assigned.next().map(|(copy, index)| (copy, merged[index].clone())),
        });
        let second = second.map(|placed| placed.expect("each slot was placed"));
        if !tagged {
            return (node, second.map(|(_, slot)| slot).collect());
        }

        let mut shared = Vec::new();
        let places: Vec<_> = second.map(|(copy, slot)| (copy, index_or_push(&mut shared, slot))).collect();
        let second = Aggregation { keys: node.schema.fields()[..=keys].to_vec(), slots: shared, sort_fallback: None };
        let merged = second.merger().slots;
        let last = places.into_iter().map(|(copy, index)| Slot { tag: Some(copy as u32), ..merged[index].clone() });
        (self.stages(node, second, false), last.collect())
    }
}
