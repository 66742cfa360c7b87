//! Recognizes the predicates that a column's statistics can decide.

use farro_kernels::arrow::array::ArrayRef;

use super::{Comparison, Expr, Op};

/// A predicate on one column and constants.
pub struct ColumnTest<'a> {
    /// The column's position in the input.
    pub column: usize,
    /// What is asked of it.
    pub test: Test<'a>,
}

/// What is asked of the column. Constants have its type, though a decimal's precision and scale may differ.
pub enum Test<'a> {
    /// `column <comparison> value`, where the array holds one value.
    Compare(Comparison, &'a ArrayRef),
    /// `column IN (values)`.
    In(&'a ArrayRef),
    /// `column IS NULL`.
    IsNull,
    /// `column IS NOT NULL`.
    IsNotNull,
}

/// A column, and then a field's position in each struct on the way down from it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldPath {
    /// The column's position in the input.
    pub column: usize,
    /// The fields' positions, from the outermost in.
    pub fields: Vec<usize>,
}

impl FieldPath {
    /// The path of a whole column.
    pub fn of(column: usize) -> Self {
        Self { column, fields: Vec::new() }
    }
}

impl Expr {
    /// The column or the field of one that this reads, if it does nothing else.
    pub fn as_field_path(&self) -> Option<FieldPath> {
        match (self.op(), self.args()) {
            (Op::Call(call), [parent]) if call.name == "field" => {
                let mut path = parent.as_field_path()?;
                path.fields.push(*call.parameter()?);
                Some(path)
            }
            _ => self.as_column().map(FieldPath::of),
        }
    }

    /// This predicate as a test of one column, if it is one.
    pub fn as_column_test(&self) -> Option<ColumnTest<'_>> {
        let (path, test) = self.as_field_test()?;
        path.fields.is_empty().then_some(ColumnTest { column: path.column, test })
    }

    /// The same for a test of a column or of a field in it.
    pub fn as_field_test(&self) -> Option<(FieldPath, Test<'_>)> {
        let (column, test) = match (self.op(), self.args()) {
            (Op::Compare(comparison), [left, right]) => match left.as_literal() {
                Some(value) => (right, Test::Compare(comparison.mirrored(), value.array())),
                None => (left, Test::Compare(*comparison, right.as_literal()?.array())),
            },
            (Op::InList(values), [column]) => (column, Test::In(values.array())),
            (Op::IsNull, [column]) => (column, Test::IsNull),
            (Op::Not, [inner]) if *inner.op() == Op::IsNull => (&inner.args()[0], Test::IsNotNull),
            _ => return None,
        };
        Some((column.as_field_path()?, test))
    }

    /// The column or field and the one value, if this asks whether the former starts with the latter.
    pub fn as_prefix_test(&self) -> Option<(FieldPath, &ArrayRef)> {
        match (self.op(), self.args()) {
            (Op::Call(call), [text, prefix]) if call.name == "starts_with" && !call.by_row => {
                Some((text.as_field_path()?, prefix.as_literal()?.array()))
            }
            _ => None,
        }
    }
}
