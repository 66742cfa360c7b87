//! Window functions, in their own relation or in a projection.

use std::borrow::Borrow;

use farro_expr::Expr;
use farro_expr::aggregate::{Definition, Invocation, Phase};
use farro_expr::signature::Dialect;
use farro_kernels::arrow::schema::DataType;

use super::expression::{Arguments, Scope};
use super::proto::aggregate_function::AggregationInvocation;
use super::proto::expression::window_function::{Bound, BoundsType, bound};
use super::proto::{self, AggregationPhase};
use super::translator::{Translator, all};
use crate::rel::{Frame, Node, Offsets, Rel, SortKey, Window, WindowCall, WindowFunction, WindowSpec};

/// What the two messages for a call share.
struct Written<'a> {
    function_reference: u32,
    arguments: &'a [proto::FunctionArgument],
    options: &'a [proto::FunctionOption],
    output_type: &'a Option<proto::Type>,
    phase: i32,
    invocation: i32,
    bounds_type: i32,
    lower_bound: Option<&'a Bound>,
    upper_bound: Option<&'a Bound>,
}

macro_rules! written {
    ($call:expr) => {
        Written {
            function_reference: $call.function_reference,
            arguments: &$call.arguments,
            options: &$call.options,
            output_type: &$call.output_type,
            phase: $call.phase,
            invocation: $call.invocation,
            bounds_type: $call.bounds_type,
            lower_bound: $call.lower_bound.as_ref().map(Borrow::borrow),
            upper_bound: $call.upper_bound.as_ref().map(Borrow::borrow),
        }
    };
}

pub(super) fn is_by_one_integer(order: &[SortKey]) -> bool {
    matches!(order, [key] if key.expr.data_type().is_signed_integer())
}

impl<'a> Translator<'a> {
    pub fn window(&mut self, window: &'a proto::ConsistentPartitionWindowRel) -> Option<Rel> {
        let (input, mut scope) = self.scoped(&window.common, &window.input);
        let keys =
            self.window_keys(("partition_expressions", &window.partition_expressions), &window.sorts, &mut scope);
        let calls = self
            .each("window_functions", &window.window_functions, |t, call| t.window_call(written!(call), &mut scope));
        let (keys, (calls, types)): (_, (Vec<_>, Vec<_>)) = (keys?, calls?.into_iter().unzip());
        let spec = self.window_spec(keys, calls)?;
        let input = self.attach(input?, scope.subqueries)?;
        let (width, rel) = (input.width(), self.windowed(input, spec));
        let results = rel.columns().split_off(width).into_iter().zip(types);
        let results = all(results.map(|(result, declared)| self.narrowed(result, declared)))?;
        Some(rel.project([scope.row.columns?, results].concat()))
    }

    /// A call in a projection, as a column of a window that is to be put under that.
    pub fn projected_window(&mut self, call: &'a proto::expression::WindowFunction, scope: &mut Scope) -> Option<Expr> {
        // While these are taken, the call's operands can have no window function of their own.
        let Some(mut windows) = scope.windows.take() else {
            let name = self.declared.get(&call.function_reference).map_or("", |(name, _)| name);
            return self
                .refuse(format!("window function {name} outside a projection of a logical plan, or inside another"));
        };
        let keys = self.window_keys(("partitions", &call.partitions), &call.sorts, scope);
        let found = self.window_call(written!(call), scope);
        let result = keys.zip(found).and_then(|(keys, (call, declared))| {
            let earlier: usize = windows.iter().map(|spec| spec.calls.len()).sum();
            let column = Expr::column(scope.row.columns.as_ref()?.len() + earlier, &call.field());
            self.check_window_clauses(&call, &keys.1)?;
            let spec = self.window_spec(keys, vec![call])?;
            match windows.last_mut() {
                Some(last) if (&last.partition, &last.order) == (&spec.partition, &spec.order) => {
                    last.calls.extend(spec.calls)
                }
                _ => windows.push(spec),
            }
            self.narrowed(column, declared)
        });
        scope.windows = Some(windows);
        result
    }

    /// The input with a column for each call.
    pub fn windowed(&self, mut input: Rel, spec: WindowSpec) -> Rel {
        let keys = spec.partition.iter().map(|key| SortKey { expr: key.clone(), options: Default::default() });
        let keys = Vec::from_iter(keys.chain(spec.order.clone()));
        if !self.physical {
            input = Node::Sort { input, keys }.into();
        }
        Rel::new(Node::Window(Window { input, spec }))
    }

    fn window_keys(
        &mut self,
        (field, partition): (&'static str, &'a [proto::Expression]),
        sorts: &'a [proto::SortField],
        scope: &mut Scope,
    ) -> Option<(Vec<Expr>, Vec<SortKey>)> {
        let partition = self.operands(field, partition, scope);
        let partition = partition.and_then(|keys| all(keys.into_iter().map(|key| self.orderable(key))));
        partition.zip(self.each("sorts", sorts, |t, key| t.sort_key(key, scope)))
    }

    fn window_spec(
        &mut self,
        (partition, order): (Vec<Expr>, Vec<SortKey>),
        calls: Vec<WindowCall>,
    ) -> Option<WindowSpec> {
        if !calls.iter().all(|call| call.frame.suits(&order)) {
            return self.refuse("a range with an offset, where the order is not by one integer");
        }
        Some(WindowSpec { partition, order, calls })
    }

    fn narrowed(&mut self, result: Expr, declared: Option<DataType>) -> Option<Expr> {
        match declared {
            Some(narrower) if narrower.is_integer() && result.data_type().is_integer() => {
                self.check(result.cast(&narrower))
            }
            _ => Some(result),
        }
    }

    /// A call, and the type that the plan declares for it.
    fn window_call(&mut self, call: Written<'a>, scope: &mut Scope) -> Option<(WindowCall, Option<DataType>)> {
        let name = self.function_name(call.function_reference);
        let arguments = self.arguments((call.arguments, &[]), call.options, scope, |_, _| ());
        let by_rows = self.choice("bounds_type", call.bounds_type).map(|kind: BoundsType| kind == BoundsType::Rows);
        let (start, end) = (self.bound("lower_bound", call.lower_bound), self.bound("upper_bound", call.upper_bound));
        let ((name, dialect), Arguments { values: mut args, enums, mut options }) = name.zip(arguments)?;
        let mut asks = |name: &str, wanted: &str| {
            let is_it = |(option, values): &mut (String, Vec<String>)| {
                option.eq_ignore_ascii_case(name) && values.iter().any(|value| value.eq_ignore_ascii_case(wanted))
            };
            options.extract_if(.., is_it).count() > 0
        };
        let offsets = match (asks("bounds", "SORT_KEYS"), asks("bound_overflow", "WRAP")) {
            (true, _) => Offsets::SortKeys,
            (_, true) => Offsets::Wrapping,
            _ => Offsets::Exact,
        };
        let (frame, declared) =
            (Frame { by_rows: by_rows?, start: start?, end: end?, offsets }, self.declared_type(call.output_type));
        let is_whole = matches!(
            self.choice("phase", call.phase)?,
            AggregationPhase::Unspecified | AggregationPhase::InitialToResult
        );
        if !is_whole
            || self.choice::<AggregationInvocation>("invocation", call.invocation)? == AggregationInvocation::Distinct
        {
            return self.refuse(format!("window function {name} with DISTINCT, or in a partial phase"));
        }
        // DataFusion leaves it to the function to bring its default to the type of its values.
        if let (Dialect::Bare, "lead" | "lag", [value, _, default]) = (dialect, name.as_str(), &mut args[..]) {
            *default = self.check(default.clone().cast(value.data_type()))?;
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
            constants: &Vec::from_iter(args.iter().map(|arg| arg.as_literal().cloned())),
            order: &[],
            enums: &enums,
            options: &options,
            phase,
            declared: declared.as_ref(),
            id,
            jvm: None,
        };
        let function = WindowFunction::Aggregate(self.check(definition.resolve(&call))?);
        Some((WindowCall { function, args, frame }, declared))
    }

    /// An end of a frame; the inner `None` if it has no bound.
    fn bound(&mut self, field: &'static str, given: Option<&'a Bound>) -> Option<Option<i64>> {
        #[expect(deprecated, reason = "older plans have only that field")]
        let (sign, old, current) = match given.and_then(|bound| bound.kind.as_ref()) {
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
