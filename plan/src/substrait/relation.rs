//! Relations: the dispatch, `emit`, and those with one input and little to decide.

use std::borrow::Borrow;

use farro_expr::Expr;
use farro_expr::function::{comparable, unify};
use farro_expr::types::type_name;
use farro_kernels::arrow::schema::{DataType, SortOptions};

use super::expression::Scope;
use super::proto::exchange_rel::ExchangeKind;
use super::proto::expand_rel::expand_field::FieldType;
use super::proto::rel::RelType;
use super::proto::rel_common::EmitKind;
use super::proto::sort_field::{SortDirection, SortKind};
use super::proto::write_rel::{CreateMode, OutputMode, WriteOp, WriteType};
use super::translator::{Translator, all, known, refused};
use super::{MAX_RELATION_DEPTH, MAX_RELATIONS, proto};
use crate::rel::{Distribution, Node, Rel, SortKey, Write, WriteMode};

/// A relation's field name in `Rel`, and its common part.
fn header(rel: &RelType) -> (&'static str, Option<&proto::RelCommon>) {
    let (name, common) = match rel {
        RelType::Read(rel) => ("read", &rel.common),
        RelType::Filter(rel) => ("filter", &rel.common),
        RelType::Fetch(rel) => ("fetch", &rel.common),
        RelType::Aggregate(rel) => ("aggregate", &rel.common),
        RelType::Sort(rel) => ("sort", &rel.common),
        RelType::Join(rel) => ("join", &rel.common),
        RelType::LateralJoin(rel) => ("lateral_join", &rel.common),
        RelType::Project(rel) => ("project", &rel.common),
        RelType::Set(rel) => ("set", &rel.common),
        RelType::Cross(rel) => ("cross", &rel.common),
        RelType::Write(rel) => ("write", &rel.common),
        RelType::HashJoin(rel) => ("hash_join", &rel.common),
        RelType::MergeJoin(rel) => ("merge_join", &rel.common),
        RelType::NestedLoopJoin(rel) => ("nested_loop_join", &rel.common),
        RelType::Exchange(rel) => ("exchange", &rel.common),
        RelType::Expand(rel) => ("expand", &rel.common),
        RelType::TopN(rel) => ("top_n", &rel.common),
        RelType::Window(rel) => ("window", &rel.common),
        RelType::ExtensionSingle(rel) => ("extension_single", &rel.common),
        RelType::ExtensionMulti(_) => ("extension_multi", &None),
        RelType::ExtensionLeaf(_) => ("extension_leaf", &None),
        RelType::Ddl(_) => ("ddl", &None),
        RelType::Update(_) => ("update", &None),
        RelType::Reference(_) => ("reference", &None),
        RelType::DetachedRelOrdinal(_) => ("detached_rel_ordinal", &None),
    };
    (name, common.as_ref())
}

pub(super) fn emits(common: &proto::RelCommon) -> bool {
    matches!(common.emit_kind, Some(EmitKind::Emit(_)))
}

impl<'a> Translator<'a> {
    /// Translates a field that must hold a relation.
    pub fn input(&mut self, field: &'static str, given: &'a Option<impl Borrow<proto::Rel>>) -> Option<Rel> {
        self.required(field, given, Self::relation)
    }

    /// A relation's one input, and the scope of expressions on it. Producers anchor either of the two relations.
    pub fn scoped(
        &mut self,
        common: &Option<proto::RelCommon>,
        given: &'a Option<Box<proto::Rel>>,
    ) -> (Option<Rel>, Scope) {
        let inner = given.as_ref().and_then(|rel| header(rel.rel_type.as_ref()?).1);
        let anchors = common.iter().chain(inner).filter_map(|common| common.rel_anchor).collect();
        let input = self.input("input", given);
        let scope = Scope::over(&input, anchors);
        (input, scope)
    }

    pub fn relation(&mut self, given: &'a proto::Rel) -> Option<Rel> {
        let given = self.check(given.rel_type.as_ref().ok_or("an empty relation".into()))?;
        (self.relation_depth, self.relations) = (self.relation_depth + 1, self.relations + 1);
        self.limited(self.relation_depth, MAX_RELATION_DEPTH, "nested relations")?;
        self.limited(self.relations, MAX_RELATIONS, "relations")?;
        let (name, common) = header(given);
        let rel = self.at(name, |t| {
            let rel = t.direct(name, given)?;
            let Some(EmitKind::Emit(emit)) = common.and_then(|common| common.emit_kind.as_ref()) else {
                return Some(rel);
            };
            let columns = rel.columns();
            let emitted = t.each("common.emit.output_mapping", &emit.output_mapping, |t, &field| {
                let found = usize::try_from(field).ok().and_then(|field| columns.get(field).cloned());
                t.check(found.ok_or_else(|| format!("field {field} of a relation that has {}", columns.len())))
            })?;
            Some(rel.project(emitted))
        });
        self.relation_depth -= 1;
        let hint =
            common.and_then(|common| common.hint.as_ref()).filter(|hint| self.physical && !hint.alias.is_empty());
        rel.map(|rel| rel.known_as(hint.map(|hint| hint.alias.clone())))
    }

    /// The relation before its `emit`.
    fn direct(&mut self, name: &str, given: &'a RelType) -> Option<Rel> {
        let unsupported = |t: &mut Self| t.refuse(format!("relation {name}"));
        match given {
            RelType::Read(read) => self.read(read),
            RelType::Filter(filter) => {
                let (input, scope) = self.scoped(&filter.common, &filter.input);
                self.filtered(input, "condition", &filter.condition, scope)
            }
            RelType::Project(project) => self.project(project),
            RelType::Aggregate(aggregate) => self.aggregate(aggregate),
            RelType::Sort(sort) => self.sorted(&sort.common, &sort.input, &sort.sorts, Some),
            RelType::Fetch(fetch) => self.fetch(fetch),
            RelType::TopN(top) => self.top(top),
            RelType::Cross(cross) => {
                let (left, right) = self.input("left", &cross.left).zip(self.input("right", &cross.right))?;
                Some(left.cross(right))
            }
            RelType::Join(join) => self.logical_join(join),
            RelType::LateralJoin(join) => self.lateral_join(join),
            RelType::HashJoin(join) => self.hash_join(join),
            RelType::MergeJoin(join) => self.merge_join(join),
            RelType::NestedLoopJoin(join) => self.nested_loop_join(join),
            RelType::Set(set) => self.set(set),
            RelType::Expand(expand) => self.expand(expand),
            RelType::Exchange(exchange) => self.exchange(exchange),
            RelType::Write(write) => self.write(write),
            RelType::Reference(reference) => {
                let ordinal = reference.subtree_ordinal;
                let tree = usize::try_from(ordinal).ok().and_then(|ordinal| self.plan.relations.get(ordinal));
                let tree = self.check(tree.ok_or_else(|| format!("there is no relation {ordinal} to refer to")))?;
                let referrer = std::mem::replace(&mut self.tree, tree);
                let rel = self.item("relations", ordinal as usize, Self::subtree);
                self.tree = referrer;
                rel
            }
            RelType::DetachedRelOrdinal(ordinal) => match self.tree.detached_rels.get(*ordinal as usize) {
                Some(detached) => self.item("detached_rels", *ordinal as usize, |t| t.relation(detached)),
                None => self.refuse(format!("there is no detached relation {ordinal}")),
            },
            RelType::Window(window) => self.window(window),
            RelType::ExtensionSingle(single) => self.extension(single),
            RelType::ExtensionMulti(multi) => self.each("inputs", &multi.inputs, Self::relation).and(unsupported(self)),
            RelType::ExtensionLeaf(_) | RelType::Ddl(_) | RelType::Update(_) => unsupported(self),
        }
    }

    /// The rows that pass a condition. If that is refused, the columns are still known.
    pub fn filtered(
        &mut self,
        input: Option<Rel>,
        field: &'static str,
        condition: &'a Option<impl Borrow<proto::Expression>>,
        mut scope: Scope,
    ) -> Option<Rel> {
        scope.conjunct = true;
        match self.condition(field, condition, &mut scope) {
            Some(condition) => self.at(field, |t| t.filter(input?, &condition, scope)),
            None => input,
        }
    }

    fn project(&mut self, project: &'a proto::ProjectRel) -> Option<Rel> {
        let (input, mut scope) = self.scoped(&project.common, &project.input);
        let is_on_project =
            matches!(project.input.as_ref().and_then(|rel| rel.rel_type.as_ref()), Some(RelType::Project(_)));
        let spare = Some(std::mem::take(&mut self.spare)).filter(|_| is_on_project).unwrap_or_default();
        scope.windows = (!self.physical).then(Vec::new);
        let added = self.each("expressions", &project.expressions, |t, given| {
            Some(t.expression(given, &mut scope).unwrap_or_else(refused))
        })?;
        let windows = scope.windows.unwrap_or_default();
        if !windows.is_empty() && !scope.subqueries.is_empty() {
            return self.refuse("a window function and a subquery in one projection");
        }
        if scope.subqueries.is_empty() {
            self.check_calls_differ(project)?;
            self.check_spares_are_read(&spare, &added)?;
        }
        let input = self.attach(input?, scope.subqueries)?;
        self.spare = self.spare_columns(input.width(), &windows);
        let input = windows.into_iter().try_fold(input, |input, spec| {
            let windowed = self.windowed(input, spec);
            self.within_limits(windowed)
        })?;
        Some(input.project([scope.row.columns?, added].concat()))
    }

    /// The input in order, with whatever `then` does directly to the sort.
    fn sorted(
        &mut self,
        common: &Option<proto::RelCommon>,
        input: &'a Option<Box<proto::Rel>>,
        sorts: &'a [proto::SortField],
        then: impl FnOnce(Rel) -> Option<Rel>,
    ) -> Option<Rel> {
        let (input, mut scope) = self.scoped(common, input);
        let Some(keys) = self.each("sorts", sorts, |t, key| t.sort_key(key, &mut scope)) else { return input };
        let input = self.attach(input?, scope.subqueries)?;
        let sorted = if keys.is_empty() { self.refuse("a sort without keys")? } else { Node::Sort { input, keys } };
        Some(then(sorted.into())?.project(scope.row.columns?))
    }

    pub fn sort_key(&mut self, key: &'a proto::SortField, scope: &mut Scope) -> Option<SortKey> {
        let expr = self.operand("expr", &key.expr, scope).and_then(|expr| self.orderable(expr));
        let Some(SortKind::Direction(direction)) = key.sort_kind else {
            return self.refuse("a sort key without a direction");
        };
        let (descending, nulls_first) = match self.choice("direction", direction)? {
            SortDirection::AscNullsFirst | SortDirection::Clustered => (false, true),
            SortDirection::AscNullsLast => (false, false),
            SortDirection::DescNullsFirst => (true, true),
            SortDirection::DescNullsLast => (true, false),
            SortDirection::Unspecified => return self.refuse("a sort key without a direction"),
        };
        Some(SortKey { expr: expr?, options: SortOptions { descending, nulls_first } })
    }

    /// A key to sort or group by, if its type has an order.
    pub fn orderable(&mut self, key: Expr) -> Option<Expr> {
        self.check(comparable(key.clone(), key.clone())).map(|_| key)
    }

    fn fetch(&mut self, fetch: &'a proto::FetchRel) -> Option<Rel> {
        let input = self.input("input", &fetch.input);
        let offset = self.row_count("offset_expr", &fetch.offset_expr, fetch.offset);
        // Before 0.63 a count of zero was not written. Only then does a fetch that gives nothing at all have a purpose.
        let old = self.plan.version.as_ref().is_some_and(|v| v.major_number == 0 && (1..63).contains(&v.minor_number));
        let count = fetch.count.or((old && offset == Some(None)).then_some(0));
        let limit = self.row_count("count_expr", &fetch.count_expr, count.filter(|&count| count != -1));
        Some(Node::Fetch { input: input?, offset: offset?.unwrap_or(0), limit: limit?, with_ties: false }.into())
    }

    fn top(&mut self, top: &'a proto::TopNRel) -> Option<Rel> {
        let (offset, limit) = (self.row_count("offset", &top.offset, None), self.row_count("count", &top.count, None));
        let with_ties = self.choice("mode", top.mode).map(|mode: proto::FetchMode| mode == proto::FetchMode::WithTies);
        self.sorted(&top.common, &top.input, &top.sorts, |input| {
            Some(Node::Fetch { input, offset: offset?.unwrap_or(0), limit: limit?, with_ties: with_ties? }.into())
        })
    }

    /// A constant number of rows from the current field, or else the old one; the inner `None` if neither has one.
    fn row_count(
        &mut self,
        field: &'static str,
        given: &'a Option<Box<proto::Expression>>,
        old: Option<i64>,
    ) -> Option<Option<usize>> {
        let count = match given {
            Some(_) => self.operand(field, given, &mut Scope::empty())?.simplified(),
            None => old.map_or_else(|| Expr::null(&DataType::Int64), Expr::int64),
        };
        let whole = count.data_type().is_integer() || matches!(count.data_type(), DataType::Decimal128(_, 0));
        let whole = count.clone().cast(&DataType::Int64).ok().filter(|_| whole);
        match whole.as_ref().and_then(Expr::as_literal).map(|count| count.as_i64().map(usize::try_from).transpose()) {
            Some(Ok(count)) => Some(count),
            _ => self.at(field, |t| t.refuse(format!("the row count {count} is not a constant of zero or more"))),
        }
    }

    fn expand(&mut self, expand: &'a proto::ExpandRel) -> Option<Rel> {
        let (input, mut scope) = self.scoped(&expand.common, &expand.input);
        let fields = self.each("fields", &expand.fields, |t, field| match &field.field_type {
            Some(FieldType::ConsistentField(given)) => Some((vec![t.expression(given, &mut scope)?], true)),
            Some(FieldType::SwitchingField(field)) if !field.duplicates.is_empty() => {
                let duplicates = t.operands("switching_field.duplicates", &field.duplicates, &mut scope)?;
                Some((t.check(unify(duplicates))?, false))
            }
            _ => t.refuse("an expand field without an expression"),
        })?;
        let (input, columns) = (self.attach(input?, scope.subqueries)?, scope.row.columns?);
        let copies = fields.iter().map(|(values, _)| values.len()).max().unwrap_or(1);
        let projections = (0..copies).map(|copy| {
            let fields = fields.iter().map(|(values, consistent)| {
                let value = values.get(if *consistent { 0 } else { copy });
                value.cloned().unwrap_or_else(|| Expr::null(values[0].data_type()))
            });
            fields.chain(columns.iter().skip(expand.fields.len()).cloned()).chain([Expr::int32(copy as i32)]).collect()
        });
        let rel = Rel::new(Node::Expand { input, projections: projections.collect() });
        // substrait-java takes the output to be the fields alone, and shows it by naming just those.
        let named = expand.common.as_ref().filter(|common| !emits(common)).and_then(|common| common.hint.as_ref());
        let mut columns = rel.columns();
        if named.is_some_and(|hint| !hint.output_names.is_empty() && hint.output_names.len() == fields.len()) {
            columns.truncate(fields.len());
        }
        Some(rel.project(columns))
    }

    fn exchange(&mut self, exchange: &'a proto::ExchangeRel) -> Option<Rel> {
        let (input, mut scope) = self.scoped(&exchange.common, &exchange.input);
        if exchange.targets.iter().any(|target| target.target_type.is_some()) {
            self.at("targets", |t| t.refuse::<()>("an exchange that sends its rows to a named target"));
        }
        let distribution = match &exchange.exchange_kind {
            Some(ExchangeKind::ScatterByFields(scatter)) if scatter.fields.is_empty() => Distribution::Single,
            Some(ExchangeKind::ScatterByFields(scatter)) => {
                Distribution::Hash(
                    self.each("scatter_by_fields.fields", &scatter.fields, |t, key| t.reference(key, &mut scope))?,
                )
            }
            Some(ExchangeKind::SingleTarget(bucket)) => {
                match self.operand("single_target.expression", &bucket.expression, &mut scope)? {
                    bucket if bucket.data_type().is_integer() => {
                        Distribution::Bucket(self.check(bucket.cast(&DataType::Int32))?)
                    }
                    other => return self.refuse(format!("a bucket number of type {}", type_name(other.data_type()))),
                }
            }
            Some(ExchangeKind::RoundRobin(_)) => Distribution::RoundRobin,
            Some(ExchangeKind::Broadcast(_)) => Distribution::Broadcast,
            Some(ExchangeKind::MultiTarget(_)) => {
                return self.refuse("an exchange that sends a row to several buckets");
            }
            None => return self.refuse("an exchange of no kind"),
        };
        let partitions = match u32::try_from(exchange.partition_count) {
            Ok(0) => None,
            Ok(count @ ..=farro_shuffle::MAX_PARTITIONS) => Some(count as usize),
            _ => return self.refuse(format!("an exchange into {} partitions", exchange.partition_count)),
        };
        let input = self.attach(input?, scope.subqueries)?;
        Some(Rel::new(Node::Exchange { input, distribution, partitions }).project(scope.row.columns?))
    }

    fn write(&mut self, write: &'a proto::WriteRel) -> Option<Rel> {
        let input = self.input("input", &write.input);
        let schema = self.required("table_schema", &write.table_schema, Self::schema);
        let table = match &write.write_type {
            Some(WriteType::NamedTable(table)) if !table.names.is_empty() => Some(table.names.clone()),
            _ => self.refuse("a write to anything but a named table"),
        };
        let mode = match (self.choice("op", write.op)?, self.choice("create_mode", write.create_mode)?) {
            // The specification gives the mode a meaning only for a table's creation.
            (WriteOp::Insert, _) => WriteMode::Insert,
            (WriteOp::Ctas, CreateMode::ReplaceIfExists) => WriteMode::Replace,
            (WriteOp::Ctas, CreateMode::AppendIfExists) => WriteMode::Append,
            (WriteOp::Ctas, CreateMode::IgnoreIfExists) => WriteMode::Ignore,
            (WriteOp::Ctas, CreateMode::ErrorIfExists | CreateMode::Unspecified) => WriteMode::Fail,
            (other, _) => return self.refuse(format!("write operation {}", other.as_str_name())),
        };
        let returns_rows = self.choice::<OutputMode>("output", write.output)? == OutputMode::ModifiedRecords;
        let (input, schema) = input.zip(schema)?;
        all(Expr::all_columns(&schema).into_iter().map(known))?;
        let names = schema.fields().iter().map(|field| field.name().clone()).collect();
        Some(
            Node::Write(Write { input: self.conform(input, &schema)?, table: table?, names, mode, returns_rows })
                .into(),
        )
    }
}
