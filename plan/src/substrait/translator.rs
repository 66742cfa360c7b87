//! The state of one translation: the plan's declarations, the place reached, and the refusals so far.
//!
//! A step that cannot be translated records why and gives `None`. Its siblings and parents are still visited, so that
//! one pass finds every cause, but they add no refusal that merely follows from it.

use std::borrow::Borrow;
use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use farro_expr::Expr;
use farro_expr::function::{Dialect, Functions, SPARK_URN};
use farro_expr::types::contains;
use farro_kernels::arrow::schema::{DataType, Schema};

use super::expression::Row;
use super::proto::extensions::simple_extension_declaration::MappingType;
use super::proto::plan_rel::RelType;
use super::types::named;
use super::{
    MAX_MESSAGES, MAX_NESTING, MAX_RELATION_DEPTH, MAX_RELATIONS, StoredZones, Translation, past_limit, proto,
};
use crate::error::Refusal;
use crate::rel::{Node, Rel, Write as WriteNode};
use crate::rewrite::{as_written, rewrite};
use crate::{Error, Result};

pub(super) struct Translator<'a> {
    pub plan: &'a proto::Plan,
    /// The tree being translated, whose detached parts ordinals refer to.
    pub tree: &'a proto::PlanRel,
    pub functions: &'a Functions,
    /// Whether the plan is to run as it is written.
    pub physical: bool,
    /// Empty until the tables have been opened, and then unless one has a zone of its own or the plan casts to a zone.
    pub zones: &'a [StoredZones],
    /// Whether one of DataFusion's casts met so far goes to a zone.
    pub casts_to_zone: bool,
    /// Whether some `Float32` met so far stands for a half float of DataFusion's.
    pub has_halves: bool,
    /// Whether the plan has named the compound interval type, or a value of it.
    pub has_compounds: bool,
    /// Whether the plan is DataFusion's, and a read has shown that its optimizer dropped the columns that nothing needs.
    pub is_pruned: bool,
    /// The [spare columns](Self::spare_columns) of the last projection.
    pub spare: BTreeSet<usize>,
    /// Each function anchor's name.
    pub declared: HashMap<u32, (String, Dialect)>,
    pub variations: HashMap<u32, &'a str>,
    /// The rows of the queries around the subquery being translated, outermost first.
    pub outer: Vec<Row>,
    pub relation_depth: usize,
    pub relations: usize,
    path: Vec<(&'static str, Option<usize>)>,
    steps: usize,
    refusals: Vec<Refusal>,
    /// The positions of those that are about the type of a table's column, which nothing has read so far.
    excused: Vec<usize>,
    /// The limit that the plan has passed. Nothing more is visited then.
    limit: Option<Refusal>,
}

pub(super) fn translate(
    plan: &proto::Plan,
    functions: &Functions,
    physical: bool,
    zones: &[StoredZones],
) -> Result<Translation> {
    let is_root = |tree: &proto::PlanRel| matches!(tree.rel_type, Some(RelType::Root(_)));
    let mut roots = plan.relations.iter().enumerate().filter(|(_, tree)| is_root(tree)).map(|(index, _)| index);
    let first = roots.next().or(plan.relations.len().checked_sub(1));
    let first = first.ok_or_else(|| Error::Decode { reason: "it has no relation".into() })?;
    let mut translator = Translator::new(plan, &plan.relations[first], functions, physical, zones);
    for other in roots {
        translator.item("relations", other, |t| t.refuse::<()>("a second root: a plan has one result"));
    }
    let prepare = if physical { as_written } else { rewrite };
    let translation = translator.item("relations", first, Translator::root).and_then(|(rel, names)| {
        let rel = if translator.causes() == 0 { translator.within_limits(prepare(rel))? } else { return None };
        if !translator.excused.is_empty() && reads(&rel, &DataType::is_null) {
            translator.excused.clear();
            return None;
        }
        let is_instant = |data_type: &DataType| matches!(data_type, DataType::Timestamp(_, Some(_)));
        let heeds_zones = translator.is_datafusions() && reads(&rel, &|data_type| contains(data_type, &is_instant));
        let casts_to_zone = translator.casts_to_zone;
        Some(Translation { rel, names, heeds_zones: heeds_zones || casts_to_zone, casts_to_zone })
    });
    let refusals = translator.refusals.into_iter().enumerate();
    let causes = refusals.filter(|(at, _)| translator.excused.binary_search(at).is_err()).map(|(_, cause)| cause);
    match (translation, translator.limit) {
        (_, Some(limit)) => Err(Error::Unsupported(vec![limit])),
        (Some(translation), None) => Ok(translation),
        (None, None) => Err(Error::Unsupported(causes.collect())),
    }
}

/// Whether any table under a relation is read for a column of such a type.
fn reads(rel: &Rel, is_such: &dyn Fn(&DataType) -> bool) -> bool {
    match rel.node() {
        Node::Scan(scan) => scan.used().into_iter().any(|column| is_such(scan.base.field(column).data_type())),
        Node::Values(rows) => rows.columns().iter().any(|column| is_such(column.data_type())),
        _ => rel.inputs().into_iter().any(|input| reads(input, is_such)),
    }
}

impl<'a> Translator<'a> {
    fn new(
        plan: &'a proto::Plan,
        tree: &'a proto::PlanRel,
        functions: &'a Functions,
        physical: bool,
        zones: &'a [StoredZones],
    ) -> Self {
        let urns: HashMap<_, _> = plan.extension_urns.iter().map(|e| (e.extension_urn_anchor, &e.urn)).collect();
        let uris: HashMap<_, _> = plan.extension_uris.iter().map(|e| (e.extension_uri_anchor, &e.uri)).collect();
        let (mut declared, mut variations) = (HashMap::new(), HashMap::new());
        for mapping in plan.extensions.iter().filter_map(|extension| extension.mapping_type.as_ref()) {
            match mapping {
                MappingType::ExtensionFunction(function) => {
                    let urn = urns.get(&function.extension_urn_reference);
                    let dialect = match urn.or(uris.get(&function.extension_uri_reference)) {
                        Some(name) if *name == SPARK_URN || name.ends_with("/functions_spark.yaml") => Dialect::Spark,
                        Some(_) => Dialect::Standard,
                        None if function.name.contains(':') => Dialect::Standard,
                        None => Dialect::Bare,
                    };
                    let name = function.name.split(':').next().unwrap_or_default().to_ascii_lowercase();
                    declared.insert(function.function_anchor, (name, dialect));
                }
                MappingType::ExtensionTypeVariation(variation) => {
                    variations.insert(variation.type_variation_anchor, variation.name.as_str());
                }
                MappingType::ExtensionType(_) => {}
            }
        }
        let (outer, path, refusals) = (Vec::new(), Vec::new(), Vec::new());
        let (relation_depth, relations, steps, limit) = (0, 0, 0, None);
        Self {
            plan,
            tree,
            functions,
            physical,
            zones,
            casts_to_zone: false,
            has_halves: false,
            has_compounds: false,
            is_pruned: false,
            spare: BTreeSet::new(),
            declared,
            variations,
            outer,
            relation_depth,
            relations,
            path,
            steps,
            refusals,
            excused: Vec::new(),
            limit,
        }
    }

    /// The result, and the names of its columns.
    fn root(&mut self) -> Option<(Rel, Vec<String>)> {
        let Some(RelType::Root(root)) = &self.tree.rel_type else {
            let rel = self.subtree()?;
            let names = rel.schema().fields().iter().map(|field| field.name().clone()).collect();
            let rel = self.in_utc(rel)?;
            return Some((self.with_day_times(rel), names));
        };
        self.at("root", |t| {
            let rel = t.input("input", &root.input)?;
            if let Node::Write(WriteNode { returns_rows: false, names, .. }) = rel.node() {
                // It yields no records, so producers give it any names or none.
                let names = names.clone();
                return Some((rel, names));
            }
            let rel = t.in_utc(rel)?;
            let schema = t.at("names", |t| t.check(named(rel.schema().fields(), &root.names)))?;
            let names = schema.fields().iter().map(|field| field.name().clone()).collect();
            let rel = t.conform(rel, &schema)?;
            Some((t.with_day_times(rel), names))
        })
    }

    /// The result in the types that it had before the tables' zones were known.
    fn in_utc(&mut self, rel: Rel) -> Option<Rel> {
        if self.zones.is_empty() {
            return Some(rel);
        }
        let columns = rel.columns().into_iter().map(|column| self.check(column.in_utc()));
        Some(rel.project(all(columns)?))
    }

    /// The current tree's relation.
    pub fn subtree(&mut self) -> Option<Rel> {
        match &self.tree.rel_type {
            Some(RelType::Rel(rel)) => self.at("rel", |t| t.relation(rel)),
            Some(RelType::Root(root)) => self.at("root", |t| t.input("input", &root.input)),
            None => self.refuse("the relation is missing"),
        }
    }

    /// The relation with its columns cast to the types of `schema`.
    pub fn conform(&mut self, rel: Rel, schema: &Schema) -> Option<Rel> {
        if rel.width() != schema.fields().len() {
            return self.refuse(format!("{} columns where {} are expected", rel.width(), schema.fields().len()));
        }
        let columns = rel.columns().into_iter().zip(schema.fields());
        let columns = columns.map(|(column, field)| self.check(known(column)?.cast(field.data_type())));
        Some(rel.project(all(columns)?))
    }

    fn enter<T>(
        &mut self,
        step: (&'static str, Option<usize>),
        visit: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.steps += 1;
        // References can make a plan far larger and deeper than its bytes, or endless.
        self.limited(self.steps, MAX_MESSAGES, "messages")?;
        self.limited(self.path.len(), MAX_NESTING, "nested messages")?;
        self.path.push(step);
        let (causes, visited) = (self.causes(), visit(self));
        self.path.pop();
        // A step that fails and gives no cause has read a refused column.
        if visited.is_none() && self.causes() == causes {
            self.excused.clear();
        }
        visited
    }

    /// How many refusals count.
    fn causes(&self) -> usize {
        self.refusals.len() - self.excused.len()
    }

    /// Visits the type of a table's column, whose refusal counts only once something reads a refused column.
    pub fn excusing<T>(&mut self, visit: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let (before, visited) = (self.refusals.len(), visit(self));
        self.excused.extend(before..self.refusals.len());
        visited
    }

    /// Visits a field.
    pub fn at<T>(&mut self, field: &'static str, visit: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.enter((field, None), visit)
    }

    /// Visits one item of a repeated field.
    pub fn item<T>(
        &mut self,
        field: &'static str,
        index: usize,
        visit: impl FnOnce(&mut Self) -> Option<T>,
    ) -> Option<T> {
        self.enter((field, Some(index)), visit)
    }

    /// Visits a field that must be set.
    pub fn required<M: 'a, T>(
        &mut self,
        field: &'static str,
        message: &'a Option<impl Borrow<M>>,
        visit: impl FnOnce(&mut Self, &'a M) -> Option<T>,
    ) -> Option<T> {
        self.at(field, |t| match message {
            Some(message) => visit(t, message.borrow()),
            None => t.refuse("a required field is missing"),
        })
    }

    /// Visits every item of a repeated field, even after one is refused.
    pub fn each<M, T>(
        &mut self,
        field: &'static str,
        items: &'a [M],
        mut visit: impl FnMut(&mut Self, &'a M) -> Option<T>,
    ) -> Option<Vec<T>> {
        all(items.iter().enumerate().map(|(index, item)| self.item(field, index, |t| visit(t, item))))
    }

    pub fn refuse<T>(&mut self, cause: impl Into<String>) -> Option<T> {
        let mut place = String::new();
        for (field, index) in &self.path {
            place.extend([if place.is_empty() { "" } else { "." }, field]);
            index.inspect(|index| write!(place, "[{index}]").expect("a string grows"));
        }
        self.refusals.push(Refusal::new(cause, place));
        self.limited(self.refusals.len(), MAX_RELATIONS, "refusals").and(None)
    }

    pub fn check<T>(&mut self, result: Result<T, String>) -> Option<T> {
        result.map_or_else(|cause| self.refuse(cause), Some)
    }

    /// A call's `output_type`, if we have such a type. It is only a hint, so one that we lack is no cause to refuse.
    pub fn declared_type(&mut self, given: &'a Option<proto::Type>) -> Option<DataType> {
        let refusals = self.refusals.len();
        let declared = self.data_type(given.as_ref()?);
        self.refusals.truncate(refusals);
        declared
    }

    /// An enumeration's value, which must be one that the schema names.
    pub fn choice<E: TryFrom<i32>>(&mut self, field: &'static str, number: i32) -> Option<E> {
        E::try_from(number).ok().or_else(|| self.at(field, |t| t.refuse(format!("unknown value {number}"))))
    }

    /// Stops the translation if `count` is past `limit`, or if it has stopped already.
    pub fn limited(&mut self, count: usize, limit: usize, of: &str) -> Option<()> {
        if count > limit {
            self.limit.get_or_insert_with(|| past_limit(limit, of));
        }
        self.limit.is_none().then_some(())
    }

    /// Checks a relation that may have more nodes than the plan wrote, as each subquery becomes joins.
    pub fn within_limits(&mut self, rel: Rel) -> Option<Rel> {
        let (depth, size) = rel.extent();
        self.limited(depth, 4 * MAX_RELATION_DEPTH, "nested operators")?;
        self.limited(size, 4 * MAX_RELATIONS, "operators").map(|()| rel)
    }
}

/// All the results, if none is missing. Unlike `collect`, it does not stop early.
pub(super) fn all<T>(results: impl Iterator<Item = Option<T>>) -> Option<Vec<T>> {
    results.collect::<Vec<_>>().into_iter().collect()
}

/// What stands for a column whose expression was refused. No Substrait type maps to Arrow's `Null`.
pub(super) fn refused() -> Expr {
    Expr::null(&DataType::Null)
}

/// The expression, unless it stands for a refused one.
pub(super) fn known(expr: Expr) -> Option<Expr> {
    (!expr.data_type().is_null()).then_some(expr)
}
