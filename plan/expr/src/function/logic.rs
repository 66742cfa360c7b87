//! Boolean functions, comparisons and the choices built on them. All come down to the evaluator's own operations.

use farro_kernels::arrow::schema::{DataType, Field};

use super::coerce::{comparable, unify};
use super::site::{Bound, Dialect, Kind, Site, Unbound};
use crate::array;
use crate::expr::{Comparison, Expr, Nulls, Op, Program};

pub(super) fn and(site: &Site) -> Bound {
    Ok(Expr::and(site.all(Kind::Boolean)?).unwrap_or_else(|| Expr::boolean(true)))
}

pub(super) fn or(site: &Site) -> Bound {
    Ok(Expr::or(site.all(Kind::Boolean)?).unwrap_or_else(|| Expr::boolean(false)))
}

pub(super) fn of_boolean(site: &Site, build: fn(Expr) -> Expr) -> Bound {
    let [value] = site.of([Kind::Boolean])?;
    Ok(build(value))
}

pub(super) fn and_not(site: &Site) -> Bound {
    let [a, b] = site.of([Kind::Boolean; 2])?;
    Expr::and([a, b.not()]).ok_or(Unbound::Arguments)
}

pub(super) fn xor(site: &Site) -> Bound {
    let [a, b] = site.of([Kind::Boolean; 2])?;
    Ok(a.compare(Comparison::NotEq, b))
}

pub(super) fn is_null(site: &Site) -> Bound {
    let [value] = site.exactly()?;
    Ok(value.is_null())
}

fn compared(left: &Expr, comparison: Comparison, right: &Expr) -> Bound {
    let [left, right] = comparable(left.clone(), right.clone())?;
    Ok(left.compare(comparison, right))
}

pub(super) fn compare(site: &Site, comparison: Comparison) -> Bound {
    let [left, right] = site.exactly()?;
    compared(&left, comparison, &right)
}

pub(super) fn null_safe_eq(site: &Site) -> Bound {
    let [left, right] = site.exactly()?;
    let [left, right] = comparable(left, right)?;
    Ok(left.null_safe_eq(right))
}

pub(super) fn between(site: &Site) -> Bound {
    let [value, low, high] = site.exactly()?;
    let bounds = [compared(&value, Comparison::GtEq, &low)?, compared(&value, Comparison::LtEq, &high)?];
    Ok(Expr::and(bounds).ok_or(Unbound::Arguments)?.holding_once(&value))
}

pub(super) fn nullif(site: &Site) -> Bound {
    let [value, other] = site.exactly()?;
    Ok(Expr::if_else(compared(&value, Comparison::Eq, &other)?, Expr::null(value.data_type()), value.clone())
        .holding_once(&value))
}

fn alike(site: &Site) -> Bound<(Vec<Expr>, DataType)> {
    let args = unify(site.args.to_vec())?;
    let result = args.first().ok_or(Unbound::Arguments)?.data_type().clone();
    Ok((args, result))
}

pub(super) fn coalesce(site: &Site) -> Bound {
    let (args, result) = alike(site)?;
    Ok(Expr::new(Op::Coalesce, args, result))
}

/// `least` or `greatest`: the first argument that no later one `beats`.
pub(super) fn extreme(site: &Site, beats: Comparison, skip_nulls: bool) -> Bound {
    let ((args, result), skip_nulls) = (alike(site)?, skip_nulls || site.dialect == Dialect::Bare);
    // The choice names each operand three times, so it runs on their values: nested calls would grow exponentially.
    let [best, next] = [0, 1].map(|index| Expr::column(index, &Field::new("", result.clone(), true)));
    let null = if skip_nulls { best.is_null() } else { next.is_null() };
    let replaced = Expr::or([null, compared(&next, beats, &best)?]).ok_or(Unbound::Arguments)?;
    let choice = Program::new(&[Expr::if_else(replaced, next, best)]);
    let call = site.call(move |args, rows| {
        args[1..].iter().try_fold(args[0].to_array(rows)?, |best, next| {
            Ok(choice.evaluate(&array::batch(vec![best, next.to_array(rows)?], rows))?.remove(0))
        })
    });
    Ok(if skip_nulls { call.variant("without nulls").nulls(Nulls::Handled) } else { call }.apply(args, result))
}
