//! Aggregations.

use farro_expr::aggregate::{Definition, Invocation, Phase};
use farro_expr::signature::Dialect;
use farro_expr::{Expr, index_or_push};

use super::datafusion::absent_keys;
use super::expression::{Arguments, Scope};
use super::extension::sort_fallback;
use super::proto::aggregate_function::AggregationInvocation;
use super::proto::{self, AggregationPhase};
use super::relation::emits;
use super::translator::{Translator, all};
use crate::rel::{Aggregate, Measure, Node, Rel};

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
            sets.iter_mut().flatten().for_each(|key| *key = index_or_push(&mut keys, given[*key].clone()));
        }
        let (input, width) = (self.attach(input?, scope.subqueries)?, keys.len());
        let (grouping_sets, sort_fallback) = (sets.clone(), sort_fallback(aggregate).filter(|_| self.physical));
        let rel = Rel::new(Node::Aggregate(Aggregate { input, keys, grouping_sets, measures, sort_fallback }));
        let mut columns = rel.columns();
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
            Some(keys.into_iter().map(|key| index_or_push(&mut inline, key)).collect())
        });
        all(keys?.into_iter().chain(inline).map(|key| self.orderable(key))).zip(sets)
    }

    fn measure(&mut self, measure: &'a proto::aggregate_rel::Measure, scope: &mut Scope) -> Option<Measure> {
        let filter = measure.filter.as_ref().map(|_| self.condition("filter", &measure.filter, scope));
        scope.reached.extend(filter.iter().flatten().map(Expr::is_true));
        let call = self.required("measure", &measure.measure, |t, call| t.aggregate_call(call, scope));
        scope.reached.clear();
        let filter = filter.map_or(Some(None), |filter| filter.map(Some))?;
        call.map(|call| Measure { filter, ..call })
    }

    fn aggregate_call(&mut self, call: &'a proto::AggregateFunction, scope: &mut Scope) -> Option<Measure> {
        let name = self.function_name(call.function_reference).and_then(|(name, dialect)| {
            let definition =
                Definition::find(&name, dialect).ok_or_else(|| format!("unknown aggregate function {name}"));
            Some((self.check(definition)?, name, dialect))
        });
        let arguments = self.arguments((&call.arguments, &call.args), &call.options, scope, |_, _| ());
        let ((definition, name, dialect), Arguments { values: mut args, enums, options }) = name.zip(arguments)?;
        self.check_null_treatment(&name)?;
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
        let constants = Vec::from_iter(args.iter().map(|arg| arg.as_literal().cloned()));
        let keys = self.each("sorts", &call.sorts, |t, key| t.sort_key(key, scope))?;
        let order = Vec::from_iter(keys.iter().map(|key| (key.expr.data_type().clone(), key.options)));
        let (declared, id) = (self.declared_type(&call.output_type), Some(call.function_reference));
        let call = Invocation {
            dialect,
            args: &types,
            constants: &constants,
            order: &order,
            enums: &enums,
            options: &options,
            phase,
            declared: declared.as_ref(),
            id,
            jvm: self.functions.jvm(),
        };
        let function = self.check(definition.resolve(&call))?;
        args.extend(keys.into_iter().filter(|_| function.is_ordered()).map(|key| key.expr));
        Some(Measure { function, args, distinct, filter: None })
    }
}
