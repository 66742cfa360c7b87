//! The expression tree: how to build one, and what can be asked of it without data.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use farro_kernels::arrow::array::{ArrayRef, BooleanArray, Int32Array, Int64Array, StringViewArray, new_null_array};
use farro_kernels::arrow::schema::{DataType, Field, Schema};

use super::{Call, Comparison, Literal, Nulls};

/// What an expression does with its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A column of the input.
    Column(usize),
    /// A column of the row that a subquery runs for. Unnesting removes it before anything is evaluated.
    Outer {
        /// The subquery's nesting level.
        scope: usize,
        /// The column's position in that row.
        column: usize,
    },
    /// A lambda at this nesting level, whose one argument is its body. It can only be an argument of a function, and
    /// binding that removes it.
    Lambda(usize),
    /// A parameter of an enclosing lambda.
    Parameter {
        /// The lambda's nesting level.
        lambda: usize,
        /// The parameter's position.
        index: usize,
    },
    /// A constant.
    Literal(Literal),
    /// Three-valued and variadic. An argument sees only the rows that those before it left undecided.
    And,
    /// The same, where a true argument decides.
    Or,
    /// Three-valued negation.
    Not,
    /// Whether its argument is null.
    IsNull,
    /// False in place of null.
    IsTrue,
    /// Like `IsTrue`, but where its argument fails it may be true on any row. So it never fails, and drops only rows
    /// that its argument would.
    MayHold,
    /// Whether its argument raises an error on this row. It raises none itself.
    Fails,
    /// The value of an expression whose columns are the arguments.
    Let(Expr),
    /// Compares two values of one type, or two decimals. NaN equals itself and is greatest; -0.0 equals 0.0.
    Compare(Comparison),
    /// Equality under which null equals null.
    NullSafeEq,
    /// Whether the argument is among constants of its own type.
    InList(Literal),
    /// Pairs of a condition and a result, and then the result for all other rows.
    Case,
    /// The first argument that is not null.
    Coalesce,
    /// A function.
    Call(Call),
}

/// The input columns that an expression depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reads {
    Nothing,
    Only(usize),
    More,
}

/// A typed expression over the columns of one input. Cloning is cheap, and equality is structural.
#[derive(Clone)]
pub struct Expr(Arc<Node>);

struct Node {
    op: Op,
    args: Vec<Expr>,
    data_type: DataType,
    nullable: bool,
    // The rest is derived once, so that asking does not walk the tree.
    hash: u64,
    reads: Reads,
    can_fail: bool,
    volatile: bool,
    costly: bool,
    depth: usize,
    size: usize,
}

impl Expr {
    /// The deepest nesting that is accepted. Every pass over an expression recurses.
    pub const MAX_DEPTH: usize = 256;

    fn build(op: Op, args: Vec<Expr>, data_type: DataType, nullable: bool) -> Self {
        let mut hasher = DefaultHasher::new();
        (&op, &args, &data_type).hash(&mut hasher);
        let call = if let Op::Call(call) = &op { Some(call) } else { None };
        let body = if let Op::Let(body) = &op { Some(body) } else { None };
        let parts = || args.iter().chain(body).chain(call.into_iter().flat_map(Call::bodies));
        let catches = matches!(op, Op::MayHold | Op::Fails);
        let own = match op {
            Op::Column(index) => Reads::Only(index),
            Op::Outer { .. } | Op::Parameter { .. } | Op::Call(Call { by_row: true, .. }) => Reads::More,
            _ => Reads::Nothing,
        };
        let reads = args.iter().fold(own, |reads, arg| match (reads, arg.0.reads) {
            (Reads::Nothing, other) | (other, Reads::Nothing) => other,
            (ours, theirs) if ours == theirs => ours,
            _ => Reads::More,
        });
        Self(Arc::new(Node {
            hash: hasher.finish(),
            reads,
            can_fail: call.is_some_and(|call| call.can_fail) || (!catches && parts().any(Self::can_fail)),
            volatile: call.is_some_and(|call| call.volatile) || parts().any(Self::volatile),
            costly: call.is_some() || op == Op::Case || parts().any(Self::costly),
            depth: 1 + parts().map(Self::depth).max().unwrap_or(0),
            size: parts().map(Self::size).fold(1, usize::saturating_add),
            op,
            args,
            data_type,
            nullable,
        }))
    }

    /// Applies `op` to arguments whose types suit it.
    pub fn new(op: Op, args: Vec<Expr>, data_type: DataType) -> Self {
        let nullable = match &op {
            Op::IsNull | Op::IsTrue | Op::MayHold | Op::Fails | Op::NullSafeEq => false,
            Op::Call(Call { nulls: Nulls::Never, .. }) => false,
            Op::Let(body) => body.nullable(),
            Op::Call(Call { nulls: Nulls::Added | Nulls::Handled, .. }) => true,
            Op::Literal(values) | Op::InList(values) if values.has_null() => true,
            Op::Case => args.chunks(2).any(|branch| branch[branch.len() - 1].nullable()),
            Op::Coalesce => args.iter().all(Self::nullable),
            _ => args.iter().any(Self::nullable),
        };
        Self::build(op, args, data_type, nullable)
    }

    /// The input's column `index`, which `field` describes.
    pub fn column(index: usize, field: &Field) -> Self {
        Self::build(Op::Column(index), Vec::new(), field.data_type().clone(), field.is_nullable())
    }

    /// Column `column` of the row that the subquery at nesting level `scope` runs for.
    pub fn outer(scope: usize, column: usize, field: &Field) -> Self {
        Self::build(Op::Outer { scope, column }, Vec::new(), field.data_type().clone(), field.is_nullable())
    }

    /// The lambda at nesting level `level` that has this body. The outermost has level 0.
    pub fn lambda(level: usize, body: Self) -> Self {
        let data_type = body.data_type().clone();
        Self::new(Op::Lambda(level), vec![body], data_type)
    }

    /// Parameter `index` of the lambda at nesting level `lambda`.
    pub fn parameter(lambda: usize, index: usize, data_type: DataType) -> Self {
        Self::build(Op::Parameter { lambda, index }, Vec::new(), data_type, true)
    }

    /// Every column of `schema`, in order.
    pub fn all_columns(schema: &Schema) -> Vec<Self> {
        schema.fields().iter().enumerate().map(|(index, field)| Self::column(index, field)).collect()
    }

    /// The one value of `array`.
    pub fn literal(array: ArrayRef) -> Self {
        let data_type = array.data_type().clone();
        Self::new(Op::Literal(Literal::new(array)), Vec::new(), data_type)
    }

    /// The null of a type.
    pub fn null(data_type: &DataType) -> Self {
        Self::literal(new_null_array(data_type, 1))
    }

    /// An `i32` literal.
    pub fn int32(value: i32) -> Self {
        Self::literal(Arc::new(Int32Array::from(vec![value])))
    }

    /// An `i64` literal.
    pub fn int64(value: i64) -> Self {
        Self::literal(Arc::new(Int64Array::from(vec![value])))
    }

    /// A string literal.
    pub fn string(value: &str) -> Self {
        Self::literal(Arc::new(StringViewArray::from(vec![value])))
    }

    /// A boolean literal.
    pub fn boolean(value: bool) -> Self {
        Self::literal(Arc::new(BooleanArray::from(vec![value])))
    }

    /// Compares two expressions of one type.
    pub fn compare(self, comparison: Comparison, other: Self) -> Self {
        Self::new(Op::Compare(comparison), vec![self, other], DataType::Boolean)
    }

    /// Equality under which null equals null.
    pub fn null_safe_eq(self, other: Self) -> Self {
        Self::new(Op::NullSafeEq, vec![self, other], DataType::Boolean)
    }

    /// Whether this is among `values`, which have its type.
    pub fn in_list(self, values: ArrayRef) -> Self {
        Self::new(Op::InList(Literal::new(values)), vec![self], DataType::Boolean)
    }

    /// `self IS NULL`.
    pub fn is_null(&self) -> Self {
        Self::new(Op::IsNull, vec![self.clone()], DataType::Boolean)
    }

    /// `self IS TRUE`.
    pub fn is_true(&self) -> Self {
        if self.nullable() { Self::new(Op::IsTrue, vec![self.clone()], DataType::Boolean) } else { self.clone() }
    }

    /// This where it is not null, and elsewhere `other`, which has the same type.
    pub fn or_else(self, other: Self) -> Self {
        let data_type = self.data_type().clone();
        Self::new(Op::Coalesce, vec![self, other], data_type)
    }

    /// `NOT self`.
    #[expect(clippy::should_implement_trait, reason = "it builds a tree, like the methods beside it")]
    pub fn not(self) -> Self {
        Self::new(Op::Not, vec![self], DataType::Boolean)
    }

    /// The conjunction of `terms`, or `None` if there are none.
    pub fn and(terms: impl IntoIterator<Item = Self>) -> Option<Self> {
        Self::connect(Op::And, terms)
    }

    /// The disjunction of `terms`, or `None` if there are none.
    pub fn or(terms: impl IntoIterator<Item = Self>) -> Option<Self> {
        Self::connect(Op::Or, terms)
    }

    fn connect(op: Op, terms: impl IntoIterator<Item = Self>) -> Option<Self> {
        let mut terms: Vec<_> = terms.into_iter().flat_map(|term| term.terms(&op).to_vec()).collect();
        if terms.len() > 1 { Some(Self::new(op, terms, DataType::Boolean)) } else { terms.pop() }
    }

    /// `then` where `condition` is true, and elsewhere `otherwise`, which has the same type.
    pub fn if_else(condition: Self, then: Self, otherwise: Self) -> Self {
        let data_type = then.data_type().clone();
        Self::new(Op::Case, vec![condition, then, otherwise], data_type)
    }

    /// What it does with its arguments.
    pub fn op(&self) -> &Op {
        &self.0.op
    }

    /// Its arguments.
    pub fn args(&self) -> &[Self] {
        &self.0.args
    }

    /// The logical type. A value of a string type may also come as a dictionary.
    pub fn data_type(&self) -> &DataType {
        &self.0.data_type
    }

    /// Whether it may be null.
    pub fn nullable(&self) -> bool {
        self.0.nullable
    }

    /// A field that can hold this expression's values.
    pub fn field(&self, name: impl Into<String>) -> Field {
        Field::new(name, self.data_type().clone(), self.nullable())
    }

    /// Whether evaluating this can raise an error on some row.
    pub fn can_fail(&self) -> bool {
        self.0.can_fail
    }

    /// Whether two evaluations on one row may differ. Such an expression is never copied, shared or folded.
    pub fn volatile(&self) -> bool {
        self.0.volatile
    }

    /// Whether it shows which rows it is evaluated on, by an error or by its later values.
    pub fn has_effects(&self) -> bool {
        self.can_fail() || self.volatile()
    }

    /// Whether evaluating this costs more than picking out the rows that need it.
    pub fn costly(&self) -> bool {
        self.0.costly
    }

    /// The levels of the tree.
    pub fn depth(&self) -> usize {
        self.0.depth
    }

    /// The number of nodes, with a shared part counted at each use.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// Whether this has the same value on every row.
    pub fn is_constant(&self) -> bool {
        self.0.reads == Reads::Nothing && !self.volatile()
    }

    /// The column that alone decides this value, if there is one.
    pub fn sole_column(&self) -> Option<usize> {
        match self.0.reads {
            Reads::Only(index) if !self.volatile() => Some(index),
            _ => None,
        }
    }

    /// Whether this is sure to be null on a row where the columns that `is_null` picks are.
    pub fn is_null_with(&self, is_null: &impl Fn(usize) -> bool) -> bool {
        let null = |arg: &Self| arg.is_null_with(is_null);
        match self.op() {
            Op::Column(index) => is_null(*index),
            Op::Literal(value) => value.has_null(),
            Op::Not | Op::Compare(_) | Op::InList(_) => self.args().iter().any(null),
            Op::Call(call) => matches!(call.nulls, Nulls::Passed | Nulls::Added) && self.args().iter().any(null),
            Op::And | Op::Or | Op::Coalesce => self.args().iter().all(null),
            Op::Case => self.args().chunks(2).all(|branch| null(&branch[branch.len() - 1])),
            Op::Let(_) | Op::Lambda(_) | Op::Parameter { .. } => false,
            Op::Outer { .. } | Op::IsNull | Op::IsTrue | Op::MayHold | Op::Fails | Op::NullSafeEq => false,
        }
    }

    /// The position of the input column that this is, if it is one.
    pub fn as_column(&self) -> Option<usize> {
        if let Op::Column(index) = self.op() { Some(*index) } else { None }
    }

    /// Whether this is a lambda.
    pub fn is_lambda(&self) -> bool {
        matches!(self.op(), Op::Lambda(_))
    }

    /// The constant that this is, if it is one.
    pub fn as_literal(&self) -> Option<&Literal> {
        if let Op::Literal(literal) = self.op() { Some(literal) } else { None }
    }

    /// The terms that must all be true for this to be.
    pub fn conjuncts(&self) -> &[Self] {
        self.terms(&Op::And)
    }

    /// The terms of which one must be true for this to be.
    pub fn disjuncts(&self) -> &[Self] {
        self.terms(&Op::Or)
    }

    fn terms(&self, connective: &Op) -> &[Self] {
        if self.op() == connective { self.args() } else { std::slice::from_ref(self) }
    }

    /// Calls `visit` on this expression and on every one inside it.
    pub fn walk(&self, visit: &mut impl FnMut(&Self)) {
        visit(self);
        self.args().iter().for_each(|arg| arg.walk(visit));
    }

    /// Whether this expression, or one inside it, passes `test`.
    pub fn any(&self, test: &impl Fn(&Self) -> bool) -> bool {
        test(self) || self.args().iter().any(|arg| arg.any(test))
    }

    /// The input columns that this reads.
    pub fn columns(&self) -> BTreeSet<usize> {
        let mut columns = BTreeSet::new();
        self.walk(&mut |expr| columns.extend(expr.as_column()));
        columns
    }

    /// The same operation on other arguments of the same types.
    pub fn with_args(&self, args: Vec<Self>) -> Self {
        match self.op() {
            _ if args.is_empty() => self.clone(),
            Op::And | Op::Or => Self::connect(self.op().clone(), args).expect("there are arguments"),
            op => Self::new(op.clone(), args, self.data_type().clone()),
        }
    }
}

/// Nullability does not count: it says what is known of the input, not what is computed.
impl PartialEq for Expr {
    fn eq(&self, other: &Self) -> bool {
        let (a, b) = (&self.0, &other.0);
        Arc::ptr_eq(a, b) || (a.hash == b.hash && a.op == b.op && a.data_type == b.data_type && a.args == b.args)
    }
}

impl Eq for Expr {}

impl Hash for Expr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0.hash);
    }
}
