//! Spares a scan the fields of a struct that nothing reads.

use std::sync::Arc;

use farro_expr::function::nested;
use farro_expr::{Call, Expr, FieldPath, Op};
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::{Array, ArrayRef, StructArray, new_null_array};
use farro_kernels::arrow::schema::{ArrowError, DataType, Field, FieldRef, Schema};

use crate::rel::{Join, JoinKey, Node, Rel, Scan};

/// Ends the path to a struct of which only the nulls are read. It is the position of no field.
const NO_FIELD: usize = usize::MAX;

/// What is read of each column of a relation: all that lies on or below these paths from it.
#[derive(Clone)]
struct Reads(Vec<Vec<Vec<usize>>>);

impl Reads {
    fn none(width: usize) -> Self {
        Self(vec![Vec::new(); width])
    }

    fn all(width: usize) -> Self {
        Self(vec![vec![Vec::new()]; width])
    }

    fn add(&mut self, expr: &Expr) {
        match (expr.as_field_path(), expr.op(), expr.args()) {
            (Some(path), ..) => self.add_below(&path, &[]),
            (_, Op::IsNull, [value]) if let Some(path) = value.as_field_path() => self.add_below(&path, &[NO_FIELD]),
            (.., args) => args.iter().for_each(|arg| self.add(arg)),
        }
    }

    fn add_below(&mut self, path: &FieldPath, rest: &[usize]) {
        self.0[path.column].push([&path.fields, rest].concat());
    }

    /// A column that is passed on for nothing must still be there, with the least of it.
    fn or_nulls(mut self) -> Self {
        self.0.iter_mut().filter(|paths| paths.is_empty()).for_each(|paths| paths.push(vec![NO_FIELD]));
        self
    }

    fn narrowed(self, schema: &Schema) -> Vec<Field> {
        let columns = schema.fields().iter().zip(self.or_nulls().0);
        columns.map(|(field, paths)| narrowed(field, &Vec::from_iter(paths.iter().map(Vec::as_slice)))).collect()
    }
}

/// Declares each unread field to be of the null type, so that all the others keep their names and positions.
pub(super) fn prune(rel: Rel) -> Rel {
    let width = rel.width();
    if scans_structs(&rel) { narrow(rel, Reads::all(width)) } else { rel }
}

fn scans_structs(rel: &Rel) -> bool {
    match rel.node() {
        Node::Scan(scan) => scan.base.fields().iter().any(|field| matches!(field.data_type(), DataType::Struct(_))),
        _ => rel.inputs().into_iter().any(scans_structs),
    }
}

/// The relation with at least what is `wanted` of its columns.
fn narrow(rel: Rel, wanted: Reads) -> Rel {
    let (wanted, schema) = (wanted.or_nulls(), rel.schema().clone());
    let mut reads = Reads::none(rel.inputs().first().map_or(0, |input| input.width()));
    match rel.node() {
        Node::Scan(scan) => return narrow_scan(scan, wanted),
        Node::Values(_) => return rel,
        Node::Join(join) => return narrow_join(join.clone(), wanted),
        Node::Union(_) => {
            let fields = wanted.clone().narrowed(&schema);
            return rel.map_inputs(|input| with_only(narrow(input, wanted.clone()), &fields));
        }
        Node::Project { exprs, .. } => {
            for (expr, below) in exprs.iter().zip(&wanted.0) {
                match expr.as_field_path() {
                    Some(path) => below.iter().for_each(|rest| reads.add_below(&path, rest)),
                    None => reads.add(expr),
                }
            }
        }
        Node::Expand { .. } | Node::Aggregate(_) => rel.own_exprs().into_iter().for_each(|expr| reads.add(expr)),
        Node::Explode { input, .. } => reads = Reads::all(input.width()),
        Node::Write(_) => reads = Reads::all(rel.width()),
        Node::Filter { .. }
        | Node::Window(_)
        | Node::Sort { .. }
        | Node::Fetch { .. }
        | Node::Repeat { .. }
        | Node::Exchange { .. } => {
            reads.0.iter_mut().zip(wanted.0).for_each(|(column, paths)| *column = paths);
            rel.own_exprs().into_iter().for_each(|expr| reads.add(expr));
        }
    }
    let mut node = rel.into_node();
    let input = node.only_input().expect("it has one input");
    *input = narrow(std::mem::replace(input, Rel::one_row()), reads);
    let input = input.schema().clone();
    node.map_own_exprs(&|expr| retyped(expr, input.fields())).into()
}

fn narrow_scan(scan: &Scan, wanted: Reads) -> Rel {
    let mut reads = Reads::none(scan.base.fields().len());
    scan.projection.iter().zip(wanted.0).for_each(|(&column, paths)| reads.0[column].extend(paths));
    scan.filter.iter().chain(&scan.hint).for_each(|expr| reads.add(expr));
    let base = Arc::new(Schema::new_with_metadata(reads.narrowed(&scan.base), scan.base.metadata().clone()));
    let [filter, hint] = [&scan.filter, &scan.hint].map(|expr| expr.as_ref().map(|expr| retyped(expr, base.fields())));
    Node::Scan(Scan { filter, hint, base, ..scan.clone() }).into()
}

fn narrow_join(join: Join, wanted: Reads) -> Rel {
    // Columns are numbered here as the residual numbers them. The output lacks those of a side that it does not show.
    let (width, shows) = (join.left.width(), join.kind.shows());
    let both = width + join.right.width();
    let (mut reads, shown) = (Reads::none(both), if shows[0] { 0 } else { width }..if shows[1] { both } else { width });
    shown.zip(wanted.0).for_each(|(column, paths)| reads.0[column] = paths);
    let keys = join.keys.iter().flat_map(|key| [key.left.clone(), key.right.shifted(width)]);
    keys.chain(join.residual.clone()).for_each(|expr| reads.add(&expr));

    let right = narrow(join.right, Reads(reads.0.split_off(width)));
    let left = narrow(join.left, reads);
    let [ours, theirs] = [&left, &right].map(|side| &side.schema().fields()[..]);
    let key = |key: JoinKey| JoinKey { left: retyped(&key.left, ours), right: retyped(&key.right, theirs), ..key };
    let keys = join.keys.into_iter().map(key).collect();
    let residual = join.residual.map(|residual| retyped(&residual, &[ours, theirs].concat()));
    Node::Join(Join { left, right, keys, residual, ..join }).into()
}

/// The relation without the fields that it kept for its own use, as a union's inputs must be of the same types.
fn with_only(rel: Rel, fields: &[Field]) -> Rel {
    let column = |(column, field): (Expr, &Field)| match field.data_type().clone() {
        target @ DataType::Struct(_) if *column.data_type() != target => {
            let call = Call::new("fields", move |args, _| Ok(emptied(args[0].array(), &target)?));
            call.apply([column], field.data_type().clone())
        }
        _ => column,
    };
    let columns = rel.columns().into_iter().zip(fields).map(column).collect();
    rel.project(columns)
}

fn emptied(values: &ArrayRef, target: &DataType) -> Result<ArrayRef, ArrowError> {
    Ok(match (values.as_struct_opt(), target) {
        (_, DataType::Null) => new_null_array(target, values.len()),
        (Some(structs), DataType::Struct(fields)) => {
            let columns = structs.columns().iter().zip(fields).map(|(part, field)| emptied(part, field.data_type()));
            let (columns, nulls) = (columns.collect::<Result<_, _>>()?, structs.nulls().cloned());
            Arc::new(StructArray::try_new_with_length(fields.clone(), columns, nulls, structs.len())?)
        }
        _ => values.clone(),
    })
}

/// The field with only what lies on or below these paths from it.
fn narrowed(field: &Field, paths: &[&[usize]]) -> Field {
    match field.data_type() {
        _ if paths.is_empty() => Field::new(field.name(), DataType::Null, true),
        DataType::Struct(children) if paths.iter().all(|path| !path.is_empty()) => {
            let child = |at: usize| {
                narrowed(&children[at], &Vec::from_iter(paths.iter().filter_map(|path| path.strip_prefix(&[at]))))
            };
            field.clone().with_data_type(DataType::Struct((0..children.len()).map(child).collect()))
        }
        _ => field.clone(),
    }
}

/// The same expression on columns of narrowed types.
fn retyped(expr: &Expr, columns: &[FieldRef]) -> Expr {
    expr.replace(&mut |expr| {
        let path = expr.as_field_path()?;
        let column = &columns[path.column];
        if !matches!(column.data_type(), DataType::Struct(_)) {
            return Some(expr.clone());
        }
        let whole = Expr::column(path.column, column);
        Some(path.fields.iter().try_fold(whole, |parent, &at| nested::field(parent, at as i32)).expect("it was kept"))
    })
}
