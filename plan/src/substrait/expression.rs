//! Expressions.

use std::borrow::Borrow;

use farro_expr::function::{Dialect, Invocation, OnFailure, comparable, nested, truncated, unify};
use farro_expr::types::type_name;
use farro_expr::{Comparison, Expr, Op};
use farro_kernels::arrow::schema::DataType;

use super::proto::expression::nested::NestedType;
use super::proto::expression::{self as message, RexType, cast::FailureBehavior};
use super::proto::function_argument::ArgType;
use super::proto::r#type::Kind;
use super::translator::{Translator, all, known};
use super::types::{MAX_TYPE_DEPTH, depth};
use super::unsafe_row;
use super::{MAX_MESSAGES, proto};
use crate::rel::{Rel, WindowSpec};
use crate::rewrite::Subquery;

/// The record that a relation's expressions read.
#[derive(Clone, Default)]
pub(super) struct Row {
    /// `None` if the input was refused.
    pub columns: Option<Vec<Expr>>,
    /// The relation anchors by which a subquery may refer to it.
    pub anchors: Vec<u32>,
    /// Whether it is the left row of a lateral join, which is no step out of a subquery.
    pub lateral: bool,
}

/// What the expressions of one relation share.
#[derive(Default)]
pub(super) struct Scope {
    pub row: Row,
    /// The subqueries met so far. Each stands in its expression as one more column after the row's.
    pub subqueries: Vec<Subquery>,
    /// The window functions met so far, which stand for such columns too. `None` where there may be none.
    pub windows: Option<Vec<WindowSpec>>,
    /// What holds on the rows that reach the part being translated.
    pub reached: Vec<Expr>,
    /// Whether that part is a conjunct of a filter, which applies its conjuncts one by one.
    pub conjunct: bool,
    /// Whether that part is an argument of a scalar function, and so may be a lambda.
    pub takes_lambda: bool,
    /// The parameters of the lambdas around it, outermost first.
    pub lambdas: Vec<Vec<Expr>>,
}

impl Scope {
    /// The scope of expressions that read nothing.
    pub fn empty() -> Self {
        Self::of(Some(Vec::new()), Vec::new())
    }

    pub fn of(columns: Option<Vec<Expr>>, anchors: Vec<u32>) -> Self {
        Self { row: Row { columns, anchors, lateral: false }, ..Self::default() }
    }

    pub fn over(input: &Option<Rel>, anchors: Vec<u32>) -> Self {
        Self::of(input.as_ref().map(Rel::columns), anchors)
    }
}

/// The arguments of a call.
pub(super) struct Arguments {
    pub values: Vec<Expr>,
    pub enums: Vec<String>,
    pub options: Vec<(String, Vec<String>)>,
}

impl<'a> Translator<'a> {
    /// Translates a field that must hold an expression.
    pub fn operand(
        &mut self,
        field: &'static str,
        given: &'a Option<impl Borrow<proto::Expression>>,
        scope: &mut Scope,
    ) -> Option<Expr> {
        self.required(field, given, |t, given| t.expression(given, scope))
    }

    pub fn operands(
        &mut self,
        field: &'static str,
        given: &'a [proto::Expression],
        scope: &mut Scope,
    ) -> Option<Vec<Expr>> {
        self.each(field, given, |t, given| t.expression(given, scope))
    }

    /// Translates a field that must hold a boolean expression.
    pub fn condition(
        &mut self,
        field: &'static str,
        given: &'a Option<impl Borrow<proto::Expression>>,
        scope: &mut Scope,
    ) -> Option<Expr> {
        self.required(field, given, |t, given| match t.expression(given, scope)? {
            condition if *condition.data_type() == DataType::Boolean => Some(condition),
            other => t.refuse(format!("a condition of type {}", type_name(other.data_type()))),
        })
    }

    pub fn expression(&mut self, given: &'a proto::Expression, scope: &mut Scope) -> Option<Expr> {
        let (conjunct, reached) = (std::mem::take(&mut scope.conjunct), scope.reached.len());
        let takes_lambda = std::mem::take(&mut scope.takes_lambda);
        let expr = match self.check(given.rex_type.as_ref().ok_or("an empty expression".into()))? {
            RexType::Literal(literal) => self.at("literal", |t| t.literal(literal)),
            RexType::Selection(reference) => self.at("selection", |t| t.reference(reference, scope)),
            RexType::ScalarFunction(call) => self.at("scalar_function", |t| t.call(call, scope, conjunct)),
            RexType::IfThen(choice) => self.at("if_then", |t| t.if_then(choice, scope)),
            RexType::SwitchExpression(switch) => self.at("switch_expression", |t| t.switch(switch, scope)),
            RexType::SingularOrList(list) => self.at("singular_or_list", |t| t.in_list(list, scope)),
            RexType::MultiOrList(list) => self.at("multi_or_list", |t| t.in_records(list, scope)),
            RexType::Cast(cast) => self.at("cast", |t| t.cast(cast, scope)),
            RexType::Subquery(_) if !scope.lambdas.is_empty() => self.refuse("a subquery in a lambda"),
            RexType::Subquery(subquery) => self.at("subquery", |t| t.subquery(subquery, scope)),
            RexType::Nested(nested) => self.at("nested", |t| t.nested(nested, scope)),
            RexType::DynamicParameter(parameter) => self.at("dynamic_parameter", |t| t.parameter(parameter)),
            RexType::DetachedExpressionOrdinal(ordinal) => {
                match self.tree.detached_expressions.get(*ordinal as usize) {
                    Some(detached) => {
                        self.item("detached_expressions", *ordinal as usize, |t| t.expression(detached, scope))
                    }
                    None => self.refuse(format!("there is no detached expression {ordinal}")),
                }
            }
            RexType::WindowFunction(_) if !scope.lambdas.is_empty() => self.refuse("a window function in a lambda"),
            RexType::WindowFunction(call) => self.at("window_function", |t| t.projected_window(call, scope)),
            RexType::Lambda(lambda) if takes_lambda => self.at("lambda", |t| t.lambda(lambda, scope)),
            RexType::Lambda(_) | RexType::LambdaInvocation(_) | RexType::NamedLambdaReference(_) => {
                self.refuse("a lambda that is not written out as an argument of a scalar function")
            }
            RexType::ExecutionContextVariable(_) => self.refuse("an execution context variable"),
        };
        scope.reached.truncate(reached);
        self.within_expression_limits(expr?)
    }

    pub fn within_expression_limits(&mut self, expr: Expr) -> Option<Expr> {
        self.limited(expr.depth(), Expr::MAX_DEPTH, "nested expressions")?;
        self.limited(expr.size(), MAX_MESSAGES, "nodes in one expression")?;
        self.limited(depth(expr.data_type()), MAX_TYPE_DEPTH, "nested types").map(|()| expr)
    }

    pub fn function_name(&mut self, anchor: u32) -> Option<(String, Dialect)> {
        let declared = self.declared.get(&anchor).filter(|(name, _)| !name.is_empty()).cloned();
        self.check(declared.ok_or_else(|| format!("function {anchor}, for which the plan declares no name")))
    }

    /// Translates a call's arguments, and tells `after` of each value in turn.
    pub fn arguments(
        &mut self,
        (current, old): (&'a [proto::FunctionArgument], &'a [proto::Expression]),
        options: &[proto::FunctionOption],
        scope: &mut Scope,
        after: impl Fn(&Expr, &mut Scope),
    ) -> Option<Arguments> {
        let (mut enums, conjunct) = (Vec::new(), scope.conjunct);
        let takes_lambda = std::mem::take(&mut scope.takes_lambda);
        let mut value = |t: &mut Self, given| {
            (scope.conjunct, scope.takes_lambda) = (conjunct, takes_lambda);
            t.expression(given, scope).inspect(|value| after(value, scope))
        };
        let values = if current.is_empty() {
            self.each("args", old, value)?
        } else {
            let arguments = self.each("arguments", current, |t, argument| match &argument.arg_type {
                Some(ArgType::Value(given)) => value(t, given).map(Some),
                Some(ArgType::Enum(choice)) => {
                    enums.push(choice.to_ascii_uppercase());
                    Some(None)
                }
                _ => t.refuse("an argument that is neither a value nor an enumeration"),
            });
            arguments?.into_iter().flatten().collect()
        };
        let options = options.iter().map(|option| (option.name.clone(), option.preference.clone())).collect();
        Some(Arguments { values, enums, options })
    }

    fn call(&mut self, call: &'a message::ScalarFunction, scope: &mut Scope, conjunct: bool) -> Option<Expr> {
        let function = self.function_name(call.function_reference).and_then(|(name, dialect)| {
            if self.functions.knows(&name, dialect) || unsafe_row::knows(&name, dialect) {
                Some((name, dialect))
            } else {
                self.refuse(format!("unknown function {name}"))
            }
        });
        let name = function.as_ref().map_or("", |(name, _)| name);
        (scope.conjunct, scope.takes_lambda) = (conjunct && name == "and", true);
        let arguments = self.arguments((&call.arguments, &call.args), &call.options, scope, |value, scope| {
            let boolean = *value.data_type() == DataType::Boolean;
            scope.reached.extend(match name {
                "and" if boolean && !conjunct => Some(value.clone().not().is_true().not()),
                "or" if boolean => Some(value.is_true().not()),
                "coalesce" => Some(value.is_null()),
                _ => None,
            });
        });
        scope.conjunct = false;
        let ((name, dialect), Arguments { values, enums, options }) = function.zip(arguments)?;
        let declared = self.declared_type(&call.output_type);
        let invocation = Invocation {
            id: Some(call.function_reference),
            name: &name,
            dialect,
            args: &values,
            enums: &enums,
            options: &options,
            declared: declared.as_ref(),
        };
        let value = self.check(unsafe_row::bind(&invocation).unwrap_or_else(|| self.functions.bind(&invocation)))?;
        Some(self.rounded_as_declared(value, &call.output_type))
    }

    fn if_then(&mut self, choice: &'a message::IfThen, scope: &mut Scope) -> Option<Expr> {
        // DataFusion writes `CASE x WHEN ...` with a first clause that holds `x` and no result.
        let (tested, clauses) = match choice.ifs.split_first() {
            Some((first, rest)) if first.then.is_none() && !rest.is_empty() => {
                (Some(self.item("ifs", 0, |t| t.operand("if", &first.r#if, scope))), rest)
            }
            _ => (None, &choice.ifs[..]),
        };
        let first = choice.ifs.len() - clauses.len();
        let branches = all(clauses.iter().enumerate().map(|(index, clause)| {
            self.item("ifs", first + index, |t| {
                let condition = match &tested {
                    Some(tested) => {
                        t.operand("if", &clause.r#if, scope).and_then(|value| t.equal(tested.clone()?, value))
                    }
                    None => t.condition("if", &clause.r#if, scope),
                };
                t.branch(condition, &clause.then, scope)
            })
        }));
        let choice = self.case(branches, &choice.r#else, scope)?;
        Some(tested.iter().flatten().fold(choice, Expr::sharing))
    }

    fn switch(&mut self, switch: &'a message::SwitchExpression, scope: &mut Scope) -> Option<Expr> {
        let tested = self.operand("match", &switch.r#match, scope);
        let branches = self.each("ifs", &switch.ifs, |t, clause| {
            let condition =
                t.required("if", &clause.r#if, Self::literal).and_then(|value| t.equal(tested.clone()?, value));
            t.branch(condition, &clause.then, scope)
        });
        Some(self.case(branches, &switch.r#else, scope)?.sharing(&tested?))
    }

    fn branch(
        &mut self,
        condition: Option<Expr>,
        then: &'a Option<impl Borrow<proto::Expression>>,
        scope: &mut Scope,
    ) -> Option<(Expr, Expr)> {
        scope.reached.push(condition.as_ref().map_or_else(|| Expr::boolean(true), Expr::is_true));
        let result = self.operand("then", then, scope);
        let taken = scope.reached.pop()?;
        scope.reached.push(taken.not());
        condition.zip(result)
    }

    fn case(
        &mut self,
        branches: Option<Vec<(Expr, Expr)>>,
        otherwise: &'a Option<impl Borrow<proto::Expression>>,
        scope: &mut Scope,
    ) -> Option<Expr> {
        let otherwise = otherwise.as_ref().map(|_| self.operand("else", otherwise, scope));
        let (conditions, mut results): (Vec<_>, Vec<_>) = branches?.into_iter().unzip();
        let first = self.check(results.first().ok_or("a choice without branches".into()))?;
        results.push(otherwise.unwrap_or_else(|| Some(Expr::null(first.data_type())))?);
        let mut results = self.check(unify(results))?;
        let otherwise = results.pop()?;
        let data_type = otherwise.data_type().clone();
        let args = conditions.into_iter().zip(results).flat_map(<[Expr; 2]>::from).chain([otherwise]);
        Some(Expr::new(Op::Case, args.collect(), data_type))
    }

    pub fn compare(&mut self, left: Expr, comparison: Comparison, right: Expr) -> Option<Expr> {
        let [left, right] = self.check(comparable(known(left)?, known(right)?))?;
        Some(left.compare(comparison, right))
    }

    fn equal(&mut self, left: Expr, right: Expr) -> Option<Expr> {
        self.compare(left, Comparison::Eq, right)
    }

    /// Whether two records are equal in every field.
    pub fn equal_records(&mut self, left: &[Expr], right: &[Expr]) -> Option<Expr> {
        if left.len() != right.len() || left.is_empty() {
            return self.refuse(format!("{} values are compared with {}", left.len(), right.len()));
        }
        Expr::and(all(left.iter().zip(right).map(|(left, right)| self.equal(left.clone(), right.clone())))?)
    }

    fn in_list(&mut self, list: &'a message::SingularOrList, scope: &mut Scope) -> Option<Expr> {
        let (value, options) =
            self.operand("value", &list.value, scope).zip(self.operands("options", &list.options, scope))?;
        // The options that have the value's own type, once they are comparable with it, are looked up together.
        let (mut alike, mut others) = (Vec::new(), Vec::new());
        let tests = all(options.into_iter().map(|option| self.equal(value.clone(), option)))?;
        let tested = tests.first().map_or(&value, |test| &test.args()[0]).clone();
        for test in tests {
            match test.args() {
                [left, option] if *left == tested && option.data_type() == tested.data_type() => {
                    alike.push(option.clone())
                }
                _ => others.push(test),
            }
        }
        let found = Expr::or([tested.among(alike)].into_iter().chain(others))?;
        Some(if found.size() > 2 * value.size() { found.sharing(&value) } else { found })
    }

    fn in_records(&mut self, list: &'a message::MultiOrList, scope: &mut Scope) -> Option<Expr> {
        let value = self.operands("value", &list.value, scope);
        let tests = self.each("options", &list.options, |t, record| {
            let fields = t.operands("fields", &record.fields, scope)?;
            t.equal_records(value.as_ref()?, &fields)
        });
        Some(Expr::or(value.and(tests)?).unwrap_or_else(|| Expr::boolean(false)))
    }

    fn cast(&mut self, cast: &'a message::Cast, scope: &mut Scope) -> Option<Expr> {
        let target = self.required("type", &cast.r#type, Self::data_type);
        let (target, input) = target.zip(self.operand("input", &cast.input, scope))?;
        let on_failure = match self.choice("failure_behavior", cast.failure_behavior)? {
            FailureBehavior::ReturnNull => OnFailure::Null,
            FailureBehavior::ThrowException | FailureBehavior::Unspecified => OnFailure::Raise,
        };
        let value = match self.is_datafusions() {
            true => self.datafusions_cast(input, (&cast.r#type, &target), on_failure),
            false => input.cast_or(&target, on_failure),
        };
        let value = self.check(value)?;
        Some(match cast.r#type.as_ref().and_then(|target| target.kind.as_ref()) {
            Some(Kind::Varchar(text)) if text.length > 0 => truncated(value, text.length.into()),
            Some(Kind::FixedChar(text)) if text.length > 0 => truncated(value, text.length.into()),
            _ => value,
        })
    }

    fn nested(&mut self, given: &'a message::Nested, scope: &mut Scope) -> Option<Expr> {
        let built = match &given.nested_type {
            Some(NestedType::Struct(value)) => {
                Ok(nested::make_struct(self.operands("struct.fields", &value.fields, scope)?))
            }
            Some(NestedType::List(list)) => nested::make_list(self.operands("list.values", &list.values, scope)?),
            Some(NestedType::Map(map)) => {
                nested::make_map(self.each("map.key_values", &map.key_values, |t, pair| {
                    t.operand("key", &pair.key, scope).zip(t.operand("value", &pair.value, scope))
                })?)
            }
            None => Err("an empty expression".into()),
        };
        self.check(built)
    }

    fn parameter(&mut self, parameter: &'a proto::DynamicParameter) -> Option<Expr> {
        let anchor = parameter.parameter_reference;
        let binding = self.plan.parameter_bindings.iter().find(|binding| binding.parameter_anchor == anchor);
        let binding = self.check(binding.ok_or_else(|| format!("parameter {anchor} has no value")))?;
        let value = self.required("value", &binding.value, Self::literal);
        let (value, data_type) = value.zip(self.required("type", &parameter.r#type, Self::data_type))?;
        self.check(value.cast(&data_type))
    }
}
