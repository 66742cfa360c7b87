//! `like`, `starts_with`, `ends_with` and `contains`.

use std::sync::Arc;

use farro_kernels::arrow::array::BinaryViewArray;
use farro_kernels::arrow::schema::DataType;
use farro_kernels::map;
use farro_kernels::slice::text::Case;
use farro_kernels::spark::compare;
use farro_kernels::text::{Letters, Pattern, Shape, Text};

use super::adapter::{self, Last};
use super::context::{BindContext, Bound, Unbound};
use super::options::CaseSensitivity;
use super::registry::Function;
use super::string::case_fold;
use crate::expr::{Call, Comparison, Expr};
use crate::signature::{Declaration, Signature, Type};

pub(super) fn functions() -> Vec<Function> {
    const CONSTANT: Type = Type::Constant(&Type::String);
    let standard = Declaration::standard;
    let patterned =
        || Signature::new([("text", Type::String), ("pattern", Type::String), ("escape", CONSTANT)], Type::Boolean);
    let no_escape = || [Expr::null(&DataType::Utf8View)];
    vec![
        has(standard(&["starts_with"], "Whether `text` starts with `part`.").and_spark("starts_with"), Shape::Prefix),
        has(standard(&["ends_with"], "Whether `text` ends with `part`.").and_spark("ends_with"), Shape::Suffix),
        has(standard(&["contains"], "Whether `part` is in `text`.").and_spark("contains"), Shape::Infix),
        standard(
            &["like", "like_escape"],
            "SQL's `LIKE`. A backslash escapes, unless `escape` is another character or empty.",
        )
        .signature(patterned())
        .option::<CaseSensitivity>()
        .bind(like)
        .defaults(no_escape()),
        standard(&["ilike"], "`like`, ignoring case.")
            .signature(patterned())
            .bind(|context| like(&context.with_option(CaseSensitivity::Insensitive)))
            .defaults(no_escape()),
        Declaration::spark("like", "Whether `text`, as Java decodes it, matches `pattern`.")
            .takes([("text", Type::Binary), ("pattern", CONSTANT), ("escape", CONSTANT)], Type::Boolean)
            .bind(like_as_decoded),
        among(Declaration::spark("like_any", "Whether `text` is `like` any of the patterns."), Expr::or),
        among(Declaration::spark("like_all", "Whether `text` is `like` all of the patterns."), Expr::and),
    ]
}

fn like_as_decoded(context: &BindContext) -> Bound {
    match context.string(1).zip(context.string(2)).ok_or(Unbound::Arguments)? {
        (pattern, _) if pattern.contains(char::REPLACEMENT_CHARACTER) => {
            Err("the pattern has the replacement character".into())
        }
        _ => like(context),
    }
}

fn among(declaration: Declaration, connect: fn(Vec<Expr>) -> Option<Expr>) -> Function {
    let parameters = [("text", Type::Binary), ("pattern", Type::Constant(&Type::String))];
    declaration.signature(Signature::new(parameters, Type::Boolean).variadic()).bind(move |context| {
        let text = &context.args[0];
        let test = |pattern: &Expr| {
            let args = vec![text.clone(), pattern.clone(), Expr::string("\\")];
            like_as_decoded(&BindContext { name: "like", given: &args, args: args.clone(), ..context.clone() })
        };
        let tests = context.args[1..].iter().map(test).collect::<Bound<_>>()?;
        Ok(connect(tests).ok_or(Unbound::Arguments)?.sharing(text))
    })
}

fn has(declaration: Declaration, shape: Shape) -> Function {
    let declaration = declaration.takes([("text", Type::Text), ("part", Type::Text)], Type::Boolean);
    declaration.takes([("text", Type::Binary), ("part", Type::Binary)], Type::Boolean).option::<CaseSensitivity>().bind(
        move |context| {
            let fold = case_fold(context);
            let [text, part] = context.args();
            if fold.is_some() && !Type::Text.accepts(text.data_type(), context.dialect) {
                return Err("a binary has no case".into());
            }
            Ok(shaped(folded(text, fold), shape, folded(part, fold)))
        },
    )
}

fn shaped(text: Expr, shape: Shape, part: Expr) -> Expr {
    let call = match shape {
        Shape::Equal => return text.compare(Comparison::Eq, part),
        Shape::Prefix => Call::new("starts_with", |args, _| Ok(Arc::new(compare::starts_with(&args[0], &args[1])?))),
        Shape::Suffix => Call::new("ends_with", |args, _| Ok(Arc::new(compare::ends_with(&args[0], &args[1])?))),
        Shape::Infix => Call::new("contains", |args, _| Ok(Arc::new(compare::contains(&args[0], &args[1])?))),
    };
    call.apply([text, part], DataType::Boolean)
}

/// The text with the case of these letters folded.
fn folded(text: Expr, letters: Option<Letters>) -> Expr {
    let Some(letters) = letters else { return text };
    let call = Call::new(if letters == Letters::Ascii { "fold_ascii_case" } else { "fold_case" }, move |args, _| {
        Ok(map::change_case(args[0].array(), Case::Folded, letters)?)
    });
    let result = text.data_type().clone();
    call.apply([text], result)
}

fn like(context: &BindContext) -> Bound {
    let ([text, pattern, _], fold) = (context.args(), case_fold(context));
    let mut escapes = context.string(2).unwrap_or("\\").chars();
    let (escape, None) = (escapes.next(), escapes.next()) else {
        return Err("the escape must be one character".into());
    };
    let text = folded(text, fold);
    let compiled = context.string(1).map(|constant| Pattern::new(constant, escape, fold));
    if let Some((shape, part)) = compiled.as_ref().and_then(Pattern::shape) {
        let part = Expr::literal(Arc::new(BinaryViewArray::from(vec![part]))).cast(text.data_type())?;
        return Ok(shaped(text, shape, part));
    }
    let call = match compiled {
        Some(compiled) => context.call(move |args, _| Ok(Arc::new(compiled.matches_all(args[0].array())?))),
        None => context.call(move |args, rows| {
            let mut last = Last::new();
            adapter::values::<(Text, &str), _>(args, rows, |(text, pattern)| {
                Ok(Some(last.get(pattern, |pattern| Ok(Pattern::new(pattern, escape, fold)))?.matches(text)))
            })
        }),
    };
    let call = if escape == Some('\\') { call } else { call.with(format!("escape {escape:?}")) };
    Ok(call.apply([text, pattern], DataType::Boolean))
}
