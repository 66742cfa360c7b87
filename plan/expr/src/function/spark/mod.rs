//! Spark's own behaviour: the functions of `extensions/functions_spark.yaml`.
//!
//! Spark's strings need not be UTF-8, so these functions take and give them as bytes.

pub mod case;
pub mod cast;
pub mod date;
pub mod hash;
pub mod number;
pub mod text;
pub mod time;

use farro_kernels::spark::Mode;

use super::site::{Bound, Kind, Site};
use crate::expr::{Call, Expr, Nulls, Op};

/// The URN of our extension.
pub const SPARK_URN: &str = "extension:io.farro:functions_spark";

fn mode(site: &Site) -> (Mode, &'static str) {
    match site.option("mode") {
        Some("LEGACY") => (Mode::Legacy, "spark legacy"),
        Some("TRY") => (Mode::Try, "spark try"),
        _ => (Mode::Ansi, "spark ansi"),
    }
}

/// Marks a call that meets values with no result: ANSI mode raises on them, and the other two may give null.
fn partial(call: Call, mode: Mode) -> Call {
    call.can_fail(mode == Mode::Ansi).adds_nulls(mode != Mode::Ansi)
}

/// Whether evaluating the argument raises an error on this row.
pub fn fails(site: &Site) -> Bound {
    let [value] = site.exactly()?;
    Ok(value.fails())
}

/// Binds a function. A call that raises errors also gets its kernel for try mode, which finds all of them in one pass.
pub(super) fn bind_with_try_mode(mut site: Site, bind: fn(&Site) -> Bound) -> Bound {
    let expr = bind(&site)?;
    let Op::Call(call @ Call { can_fail: true, nulls: Nulls::Passed, .. }) = expr.op() else { return Ok(expr) };
    site.options = vec![("mode", "TRY")];
    let or_null = match bind(&site)?.op() {
        Op::Call(lenient) if !lenient.can_fail && lenient.name == call.name => Some(lenient.kernel.clone()),
        _ => None,
    };
    Ok(Expr::new(Op::Call(Call { or_null, ..call.clone() }), expr.args().to_vec(), expr.data_type().clone()))
}

/// Raises an error on any row that reaches it. The second argument only gives the call a type.
pub fn fail(site: &Site) -> Bound {
    let [message, like] = site.exactly()?;
    let (message, result) = (Kind::Text.accept(&message)?, like.data_type().clone());
    let call = site.call(|args, _| Err(super::rows::texts(&args[0])(0).into()));
    Ok(call.can_fail(true).nulls(Nulls::Handled).variant(&result).apply([message], result))
}
