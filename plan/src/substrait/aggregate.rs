//! Aggregations.

use farro_expr::Expr;
use farro_expr::function::Dialect;
use farro_kernels::arrow::schema::DataType;

use super::datafusion::absent_keys;
use super::expression::{Arguments, Scope};
use super::proto::aggregate_function::AggregationInvocation;
use super::proto::{self, AggregationPhase};
use super::relation::emits;
use super::translator::{Translator, all};
use crate::rel::{Aggregate, AggregateFunction, AggregateKind, Measure, Node, Phase, Rel, Signature};

impl<'a> Translator<'a> {
    pub fn aggregate(&mut self, aggregate: &'a proto::AggregateRel) -> Option<Rel> {
        let (input, mut scope) = self.scoped(&aggregate.common, &aggregate.input);
        let grouping = self.grouping(aggregate, &mut scope);
        let measures = self.each("measures", &aggregate.measures, |t, measure| t.measure(measure, &mut scope));
        let ((mut keys, mut sets), measures) = grouping.zip(measures)?;
        if let Some(unused) = (0..keys.len()).find(|key| !sets.iter().any(|set| set.contains(key))) {
            return self.item("grouping_expressions", unused, |t| t.refuse("a key that is in no grouping set"));
        } else if sets.len() == 1 {
            sets.clear();
        }
        let as_datafusion = self.is_datafusions() && !sets.is_empty() && !aggregate.common.as_ref().is_some_and(emits);
        if as_datafusion {
            let given = std::mem::take(&mut keys);
            sets.iter_mut().flatten().for_each(|key| *key = position(&mut keys, given[*key].clone()));
        }
        let (input, width) = (self.attach(input?, scope.subqueries)?, keys.len());
        let (measures, types): (_, Vec<_>) = measures.into_iter().unzip();
        let rel = Rel::new(Node::Aggregate(Aggregate { input, keys, grouping_sets: sets.clone(), measures }));
        let mut columns = rel.columns();
        for (column, data_type) in columns[width..].iter_mut().zip(types) {
            *column = self.check(column.clone().cast(&data_type))?;
        }
        if as_datafusion {
            let mask = absent_keys(&columns.pop()?, &sets, width);
            columns.insert(width, self.check(mask)?);
        }
        Some(rel.project(columns))
    }

    /// The keys, and each set's indices into them.
    fn grouping(
        &mut self,
        aggregate: &'a proto::AggregateRel,
        scope: &mut Scope,
    ) -> Option<(Vec<Expr>, Vec<Vec<usize>>)> {
        let keys = self.operands("grouping_expressions", &aggregate.grouping_expressions, scope);
        let mut inline = Vec::new();
        let sets = self.each("groupings", &aggregate.groupings, |t, set| {
            if !aggregate.grouping_expressions.is_empty() || !set.expression_references.is_empty() {
                return t.each("expression_references", &set.expression_references, |t, &key| {
                    let found = Some(key as usize).filter(|&key| key < aggregate.grouping_expressions.len());
                    t.check(found.ok_or_else(|| format!("there is no grouping expression {key}")))
                });
            }
            // In the old form each set has its own expressions, and equal ones are one key.
            let keys = t.operands("grouping_expressions", &set.grouping_expressions, scope)?;
            Some(keys.into_iter().map(|key| position(&mut inline, key)).collect())
        });
        all(keys?.into_iter().chain(inline).map(|key| self.orderable(key))).zip(sets)
    }

    /// A measure, and the type in which the plan wants its values.
    fn measure(
        &mut self,
        measure: &'a proto::aggregate_rel::Measure,
        scope: &mut Scope,
    ) -> Option<(Measure, DataType)> {
        let filter = measure.filter.as_ref().map(|_| self.condition("filter", &measure.filter, scope));
        scope.reached.extend(filter.iter().flatten().map(Expr::is_true));
        let call = self.required("measure", &measure.measure, |t, call| t.aggregate_call(call, scope));
        scope.reached.clear();
        let filter = filter.map_or(Some(None), |filter| filter.map(Some))?;
        call.map(|(call, data_type)| (Measure { filter, ..call }, data_type))
    }

    /// No standard function that we have depends on the order of its rows, so a call's `sorts` change nothing.
    fn aggregate_call(&mut self, call: &'a proto::AggregateFunction, scope: &mut Scope) -> Option<(Measure, DataType)> {
        let name = self.function_name(call.function_reference).and_then(|(name, dialect)| {
            let names = if dialect == Dialect::Spark { AggregateKind::SPARK_NAMES } else { AggregateKind::NAMES };
            let known = names.iter().any(|(known, _)| *known == name);
            if known { Some((name, dialect)) } else { self.refuse(format!("unknown aggregate function {name}")) }
        });
        let arguments = self.arguments((&call.arguments, &call.args), &call.options, scope, |_, _| ());
        let ((name, dialect), Arguments { values: args, enums, options }) = name.zip(arguments)?;
        if dialect == Dialect::Spark && !call.sorts.is_empty() {
            return self.refuse(format!("aggregate function {name} with an order of its own"));
        }
        let phase = match self.choice("phase", call.phase)? {
            // The specification reads no phase as the last one. The producers that leave it out mean the whole.
            AggregationPhase::Unspecified | AggregationPhase::InitialToResult => Phase::InitialToResult,
            AggregationPhase::InitialToIntermediate => Phase::InitialToIntermediate,
            AggregationPhase::IntermediateToIntermediate => Phase::IntermediateToIntermediate,
            AggregationPhase::IntermediateToResult => Phase::IntermediateToResult,
        };
        let distinct =
            self.choice::<AggregationInvocation>("invocation", call.invocation)? == AggregationInvocation::Distinct;
        if distinct && (phase != Phase::InitialToResult || args.is_empty()) {
            return self.refuse(format!("aggregate function {name}: DISTINCT needs arguments, and a single phase"));
        } else if distinct {
            all(args.iter().map(|arg| self.orderable(arg.clone())))?;
        }
        let types: Vec<_> = args.iter().map(|arg| arg.data_type().clone()).collect();
        // DataFusion declares no type, and its average of anything but decimals is an `fp64`.
        let real = dialect == Dialect::Bare && name == "avg" && !types.iter().any(DataType::is_decimal);
        let declared = self.declared_type(&call.output_type).or(real.then_some(DataType::Float64));
        let signature = Signature {
            name: &name,
            args: &types,
            enums: &enums,
            options: &options,
            phase,
            declared: declared.as_ref(),
        };
        let function = self.check(AggregateFunction::resolve(&signature))?;
        // One standard extension has counts that are decimals.
        let counts = matches!(function.kind, AggregateKind::Count | AggregateKind::ApproxCountDistinct);
        let decimal = declared.filter(|of| counts && phase.yields_result() && *of == DataType::Decimal128(38, 0));
        let data_type = decimal.unwrap_or(function.data_type());
        Some((Measure { function, args, distinct, filter: None }, data_type))
    }
}

/// Where `key` is among `keys`, to which it is added if it is new.
fn position(keys: &mut Vec<Expr>, key: Expr) -> usize {
    keys.iter().position(|known| *known == key).unwrap_or_else(|| {
        keys.push(key);
        keys.len() - 1
    })
}
