//! The window relation.

use farro_expr::Expr;
use farro_expr::aggregate::{Definition, Invocation, Phase};
use farro_expr::signature::Dialect;
use farro_kernels::arrow::schema::DataType;

use super::expression::{Arguments, Scope};
use super::proto::aggregate_function::AggregationInvocation;
use super::proto::consistent_partition_window_rel::WindowRelFunction;
use super::proto::expression::window_function::{Bound, BoundsType, bound};
use super::proto::{self, AggregationPhase};
use super::translator::{Translator, all};
use crate::rel::{Frame, Node, Rel, SortKey, Window, WindowCall, WindowFunction, WindowSpec};

impl<'a> Translator<'a> {
    pub fn window(&mut self, window: &'a proto::ConsistentPartitionWindowRel) -> Option<Rel> {
        let (input, mut scope) = self.scoped(&window.common, &window.input);
        let partition = self.operands("partition_expressions", &window.partition_expressions, &mut scope);
        let partition = partition.and_then(|keys| all(keys.into_iter().map(|key| self.orderable(key))));
        let order = self.each("sorts", &window.sorts, |t, key| t.sort_key(key, &mut scope));
        let calls = self.each("window_functions", &window.window_functions, |t, call| t.window_call(call, &mut scope));
        let (partition, order, (calls, types)): (_, _, (Vec<_>, Vec<_>)) =
            (partition?, order?, calls?.into_iter().unzip());
        let is_integer = |key: &SortKey| key.expr.data_type().is_signed_integer();
        if calls.iter().any(|call| call.frame.measures_the_key()) && !matches!(&order[..], [key] if is_integer(key)) {
            return self.refuse("a range with an offset, where the order is not by one integer");
        }
        let mut input = self.attach(input?, scope.subqueries)?;
        let width = input.width();
        if !self.physical {
            let keys = partition.iter().map(|key| SortKey { expr: key.clone(), options: Default::default() });
            input = Node::Sort { input, keys: keys.chain(order.clone()).collect() }.into();
        }
        let rel = Rel::new(Node::Window(Window { input, spec: WindowSpec { partition, order, calls } }));
        let results = rel.columns().split_off(width).into_iter().zip(types).map(|(result, declared)| match declared {
            Some(narrower) if narrower.is_integer() && result.data_type().is_integer() => {
                self.check(result.cast(&narrower))
            }
            _ => Some(result),
        });
        let results = all(results)?;
        Some(rel.project([scope.row.columns?, results].concat()))
    }

    /// A call, and the type that the plan declares for it.
    fn window_call(
        &mut self,
        call: &'a WindowRelFunction,
        scope: &mut Scope,
    ) -> Option<(WindowCall, Option<DataType>)> {
        let name = self.function_name(call.function_reference);
        let arguments = self.arguments((&call.arguments, &[]), &call.options, scope, |_, _| ());
        let by_rows = self.choice("bounds_type", call.bounds_type).map(|kind: BoundsType| kind == BoundsType::Rows);
        let (start, end) = (self.bound("lower_bound", &call.lower_bound), self.bound("upper_bound", &call.upper_bound));
        let ((name, dialect), Arguments { values: args, enums, mut options }) = name.zip(arguments)?;
        let asks_to_wrap = |(option, values): &mut (String, Vec<String>)| {
            option.eq_ignore_ascii_case("bound_overflow")
                && values.iter().any(|value| value.eq_ignore_ascii_case("WRAP"))
        };
        let wraps = options.extract_if(.., asks_to_wrap).count() > 0;
        let (frame, declared) =
            (Frame { by_rows: by_rows?, start: start?, end: end?, wraps }, self.declared_type(&call.output_type));
        let is_whole = matches!(
            self.choice("phase", call.phase)?,
            AggregationPhase::Unspecified | AggregationPhase::InitialToResult
        );
        if !is_whole
            || self.choice::<AggregationInvocation>("invocation", call.invocation)? == AggregationInvocation::Distinct
        {
            return self.refuse(format!("window function {name} with DISTINCT, or in a partial phase"));
        }
        if let Some(found) = WindowCall::resolve(&name, &args, frame).filter(|_| options.is_empty() && enums.is_empty())
        {
            return Some((self.check(found)?, declared));
        }
        let types: Vec<_> = args.iter().map(|arg| arg.data_type().clone()).collect();
        // Here a name is looked up in both dialects, whatever its extension.
        let definition =
            [dialect, Dialect::Standard, Dialect::Spark].into_iter().find_map(|of| Definition::find(&name, of));
        let definition = self.check(definition.ok_or_else(|| format!("unknown aggregate function {name}")))?;
        let (phase, id) = (Phase::InitialToResult, Some(call.function_reference));
        let call = Invocation {
            dialect,
            args: &types,
            enums: &enums,
            options: &options,
            phase,
            declared: declared.as_ref(),
            id,
        };
        let function = WindowFunction::Aggregate(self.check(definition.resolve(&call))?);
        Some((WindowCall { function, args, frame }, declared))
    }

    /// An end of a frame; the inner `None` if it has no bound.
    fn bound(&mut self, field: &'static str, given: &'a Option<Bound>) -> Option<Option<i64>> {
        #[expect(deprecated, reason = "older plans have only that field")]
        let (sign, old, current) = match given.as_ref().and_then(|bound| bound.kind.as_ref()) {
            None | Some(bound::Kind::Unbounded(_)) => return Some(None),
            Some(bound::Kind::CurrentRow(_)) => return Some(Some(0)),
            Some(bound::Kind::Preceding(before)) => (-1, before.offset, &before.offset_expr),
            Some(bound::Kind::Following(after)) => (1, after.offset, &after.offset_expr),
        };
        let offset = match current {
            Some(_) => self.operand(field, current, &mut Scope::empty())?.simplified(),
            None => Expr::int64(old),
        };
        let whole = Some(&offset)
            .filter(|offset| offset.data_type().is_integer())
            .and_then(|offset| offset.clone().cast(&DataType::Int64).ok());
        match whole.and_then(|whole| whole.as_literal()?.as_i64()).filter(|&offset| offset >= 0) {
            Some(offset) => Some(Some(sign * offset)),
            None => {
                self.at(field, |t| t.refuse(format!("the offset {offset} is not a constant integer of zero or more")))
            }
        }
    }
}
