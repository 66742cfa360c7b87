//! Boolean functions, comparisons and the choices built on them. All come down to the evaluator's own operations.

use farro_kernels::arrow::schema::Field;

use super::coerce::{comparable, unify};
use super::context::{BindContext, Bound};
use super::registry::Function;
use crate::array;
use crate::expr::Comparison::{Eq, Gt, GtEq, Lt, LtEq, NotEq};
use crate::expr::{Comparison, Expr, Nulls, Op, Program};
use crate::signature::{Declaration, Dialect, Returns, Signature, Type};

pub(super) fn functions() -> Vec<Function> {
    let standard = Declaration::standard;
    let (x, y) = (("x", Type::Any), ("y", Type::Any));
    let booleans = || Signature::new([("x", Type::Boolean)], Type::Boolean).optional(1).variadic();
    let two_booleans = || Signature::new([("x", Type::Boolean), ("y", Type::Boolean)], Type::Boolean);
    let several = || Signature::new([x], Returns::Argument(0)).variadic();
    let test = |declaration: Declaration, accepted, build: fn(Expr) -> Expr| {
        declaration.takes([("x", accepted)], Type::Boolean).bind(move |context| Ok(build(context.args[0].clone())))
    };
    let total = |names, description| standard(names, description).nulls(Nulls::Never);
    let comparison = |names: &'static [&str], description, comparison| {
        let declaration = standard(names, description).and_spark(names[0]).takes([x, y], Type::Boolean);
        declaration.bind(move |context| compared(&context.args[0], comparison, &context.args[1]))
    };
    let extreme = |names, description, beats, skips_nulls| {
        let declaration = standard(names, description).signature(several()).nulls(Nulls::Handled);
        declaration.bind(move |context| extreme(context, beats, skips_nulls || context.dialect == Dialect::Bare))
    };
    vec![
        standard(&["and"], "False if any is false, else null if any is null.")
            .signature(booleans())
            .nulls(Nulls::Handled)
            .bind(|context| Ok(Expr::and(context.args.clone()).unwrap_or_else(|| Expr::boolean(true)))),
        standard(&["or"], "True if any is true, else null if any is null.")
            .signature(booleans())
            .nulls(Nulls::Handled)
            .bind(|context| Ok(Expr::or(context.args.clone()).unwrap_or_else(|| Expr::boolean(false)))),
        standard(&["and_not"], "`x AND NOT y`.").signature(two_booleans()).nulls(Nulls::Handled).bind(|context| {
            let [x, y] = context.args();
            Ok(Expr::and([x, y.not()]).expect("there are two terms"))
        }),
        standard(&["xor"], "Whether just one is true.").signature(two_booleans()).bind(|context| {
            let [x, y] = context.args();
            Ok(x.compare(NotEq, y))
        }),
        test(standard(&["not"], "`NOT x`."), Type::Boolean, Expr::not),
        test(total(&["is_true"], "`x IS TRUE`."), Type::Boolean, |x| x.is_true()),
        test(total(&["is_not_true"], "`x IS NOT TRUE`."), Type::Boolean, |x| x.is_true().not()),
        test(total(&["is_false"], "`x IS FALSE`."), Type::Boolean, |x| x.not().is_true()),
        test(total(&["is_not_false"], "`x IS NOT FALSE`."), Type::Boolean, |x| x.not().is_true().not()),
        test(total(&["is_null", "is_unknown"], "`x IS NULL`."), Type::Any, |x| x.is_null()),
        test(total(&["is_not_null", "is_not_unknown"], "`x IS NOT NULL`."), Type::Any, |x| x.is_null().not()),
        comparison(
            &["equal"],
            "`x = y`. In all comparisons NaN equals itself and is greatest, and -0.0 equals 0.0.",
            Eq,
        ),
        comparison(&["not_equal"], "`x <> y`.", NotEq),
        comparison(&["lt"], "`x < y`.", Lt),
        comparison(&["lte"], "`x <= y`.", LtEq),
        comparison(&["gt"], "`x > y`.", Gt),
        comparison(&["gte"], "`x >= y`.", GtEq),
        total(&["is_not_distinct_from"], "`equal`, but true of two nulls and false of one.")
            .and_spark("null_safe_equal")
            .takes([x, y], Type::Boolean)
            .bind(null_safe_eq),
        total(&["is_distinct_from"], "`not_equal`, but false of two nulls and true of one.")
            .takes([x, y], Type::Boolean)
            .bind(|context| null_safe_eq(context).map(Expr::not)),
        standard(&["between"], "`x >= low AND x <= high`.")
            .takes([x, ("low", Type::Any), ("high", Type::Any)], Type::Boolean)
            .nulls(Nulls::Handled)
            .bind(|context| {
                let [x, low, high] = context.args();
                let bounds = [compared(&x, GtEq, &low)?, compared(&x, LtEq, &high)?];
                Ok(Expr::and(bounds).expect("there are two terms").sharing(&x))
            }),
        standard(&["nullif"], "`x`, or null if it equals `y`.")
            .takes([x, y], Returns::Argument(0))
            .nulls(Nulls::Handled)
            .bind(|context| {
                let [x, y] = context.args();
                Ok(Expr::if_else(compared(&x, Eq, &y)?, Expr::null(x.data_type()), x.clone()).sharing(&x))
            }),
        standard(&["coalesce", "nvl"], "The first value that is not null.")
            .signature(several())
            .nulls(Nulls::Handled)
            .bind(|context| {
                let args = unify(context.args.clone())?;
                let result = args[0].data_type().clone();
                Ok(Expr::new(Op::Coalesce, args, result))
            }),
        extreme(&["least"], "The least value, or null if any is null.", Lt, false),
        extreme(&["greatest"], "The greatest value, or null if any is null.", Gt, false),
        extreme(&["least_skip_null"], "The least value that is not null.", Lt, true),
        extreme(&["greatest_skip_null"], "The greatest value that is not null.", Gt, true),
    ]
}

fn compared(left: &Expr, comparison: Comparison, right: &Expr) -> Bound {
    let [left, right] = comparable(left.clone(), right.clone())?;
    Ok(left.compare(comparison, right))
}

fn null_safe_eq(context: &BindContext) -> Bound {
    let [left, right] = context.args();
    let [left, right] = comparable(left, right)?;
    Ok(left.null_safe_eq(right))
}

/// `least` or `greatest`: the first argument that no later one `beats`.
fn extreme(context: &BindContext, beats: Comparison, skips_nulls: bool) -> Bound {
    let args = unify(context.args.clone())?;
    let result = args[0].data_type().clone();
    // The choice names each operand three times, so it runs on their values: nested calls would grow exponentially.
    let [best, next] = [0, 1].map(|index| Expr::column(index, &Field::new("", result.clone(), true)));
    let null = if skips_nulls { best.is_null() } else { next.is_null() };
    let replaced = Expr::or([null, compared(&next, beats, &best)?]).expect("there are two terms");
    let choice = Program::new(&[Expr::if_else(replaced, next, best)]);
    let call = context.call(move |args, rows| {
        args[1..].iter().try_fold(args[0].to_array(rows)?, |best, next| {
            Ok(choice.evaluate(&array::batch(vec![best, next.to_array(rows)?], rows))?.remove(0))
        })
    });
    Ok(if skips_nulls { call.nulls(Nulls::Handled) } else { call }.apply(args, result))
}
