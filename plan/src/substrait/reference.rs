//! References to fields: of the input, of an enclosing query, and inside nested values.

use farro_expr::Expr;
use farro_expr::function::nested;

use super::expression::Scope;
use super::proto::expression as message;
use super::proto::expression::field_reference::outer_reference::OuterReferenceType;
use super::proto::expression::field_reference::{OuterReference, ReferenceType, RootType};
use super::proto::expression::mask_expression::{StructSelect, select};
use super::proto::expression::reference_segment::ReferenceType as Segment;
use super::translator::{Translator, known};

impl<'a> Translator<'a> {
    pub fn reference(&mut self, reference: &'a message::FieldReference, scope: &mut Scope) -> Option<Expr> {
        let mut parameters = None;
        let row = match &reference.root_type {
            Some(RootType::RootReference(_)) | None => None,
            Some(RootType::OuterReference(outer)) => Some(self.outer_row(outer)?),
            Some(RootType::LambdaParameterReference(lambda)) => {
                parameters = Some(self.lambda_parameters(lambda, scope)?);
                None
            }
            Some(RootType::Expression(root)) => {
                let root = self.at("expression", |t| t.expression(root, scope))?;
                return match &reference.reference_type {
                    Some(ReferenceType::DirectReference(segment)) => self.descend(root, Some(segment)),
                    Some(ReferenceType::MaskedReference(mask)) => {
                        self.masked(mask, |t, field| t.check(nested::field(root.clone(), field)))
                    }
                    None => Some(root),
                };
            }
        };
        let column = |t: &mut Self, field| match row {
            Some(level) => {
                let columns = t.outer[level].columns.clone();
                Some(t.column(columns.as_deref()?, field)?.as_outer(level))
            }
            None => t.column(parameters.as_deref().or(scope.row.columns.as_deref())?, field),
        };
        match &reference.reference_type {
            Some(ReferenceType::DirectReference(segment)) => match &segment.reference_type {
                Some(Segment::StructField(step)) => {
                    column(self, step.field).and_then(|root| self.descend(root, step.child.as_deref()))
                }
                _ => self.refuse("a reference into a record must start with a struct field"),
            },
            Some(ReferenceType::MaskedReference(mask)) => self.masked(mask, column),
            None => self.refuse("a reference to no field"),
        }
    }

    pub fn column(&mut self, columns: &[Expr], field: i32) -> Option<Expr> {
        match usize::try_from(field).ok().and_then(|field| columns.get(field)) {
            Some(column) => known(column.clone()),
            None => self.refuse(format!("field {field} of an input that has {}", columns.len())),
        }
    }

    #[expect(deprecated, reason = "most producers still count steps")]
    fn outer_row(&mut self, outer: &OuterReference) -> Option<usize> {
        let level = match outer.outer_reference_type {
            Some(OuterReferenceType::StepsOut(steps @ 1..)) => {
                (0..self.outer.len()).filter(|&level| !self.outer[level].lateral).nth_back(steps as usize - 1)
            }
            Some(OuterReferenceType::RelReference(anchor)) => {
                self.outer.iter().rposition(|row| row.anchors.contains(&anchor))
            }
            _ => None,
        };
        self.check(level.ok_or("an outer reference to no enclosing query".into()))
    }

    fn descend(&mut self, mut value: Expr, mut path: Option<&'a message::ReferenceSegment>) -> Option<Expr> {
        while let Some(segment) = path {
            let (part, child) = match self.check(segment.reference_type.as_ref().ok_or("an empty reference".into()))? {
                Segment::StructField(step) => (nested::field(value, step.field), &step.child),
                Segment::ListElement(step) => (nested::element(value, step.offset), &step.child),
                Segment::MapKey(step) => {
                    (nested::lookup(value, self.required("map_key", &step.map_key, Self::literal)?), &step.child)
                }
            };
            (value, path) = (self.check(part)?, child.as_deref());
        }
        Some(value)
    }

    /// The struct that a mask keeps of a record; or its one field, unless the mask says to keep the struct.
    fn masked(
        &mut self,
        mask: &'a message::MaskExpression,
        field: impl Fn(&mut Self, i32) -> Option<Expr>,
    ) -> Option<Expr> {
        let keep = mask.maintain_singular_struct;
        let fields = self.required("select", &mask.select, |t, select| t.select(select, keep, &field))?;
        Some(record(fields, keep))
    }

    /// The fields that a mask keeps of a record, whose fields `field` gives.
    pub fn select(
        &mut self,
        select: &'a StructSelect,
        keep: bool,
        field: &dyn Fn(&mut Self, i32) -> Option<Expr>,
    ) -> Option<Vec<Expr>> {
        self.each("struct_items", &select.struct_items, |t, item| {
            let value = field(t, item.field)?;
            match item.child.as_ref().and_then(|child| child.r#type.as_ref()) {
                None => Some(value),
                Some(select::Type::Struct(inner)) => {
                    let kept =
                        record(t.select(inner, keep, &|t, field| t.check(nested::field(value.clone(), field)))?, keep);
                    Some(Expr::if_else(value.is_null(), Expr::null(kept.data_type()), kept))
                }
                Some(_) => t.refuse("a mask into a list or a map"),
            }
        })
    }
}

fn record(mut fields: Vec<Expr>, keep_singular: bool) -> Expr {
    if fields.len() == 1 && !keep_singular { fields.remove(0) } else { nested::make_struct(fields) }
}
