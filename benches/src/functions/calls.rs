//! The 30 functions, and how each is called.
//!
//! They are the operators and scalar functions in the queries of TPC-H, TPC-DS and ClickBench, filled up with those of
//! standard SQL.

use self::Argument::*;
use super::input::*;

/// An argument of a call: one of the input's two columns, or a constant.
#[derive(Clone, Copy)]
pub enum Argument {
    X,
    Y,
    Text(&'static str),
    Integer(i64),
}

/// The case's name, the function's name in the plans that DataFusion writes, its arguments, and the inputs.
pub type Call = (&'static str, &'static str, &'static [Argument], &'static [Input]);

const STRINGS: &[Input] = &[SHORT, LONG, NON_ASCII];
const NUMBERS: &[Input] = &[I64, F64, DECIMAL];
const FRACTIONS: &[Input] = &[F64, DECIMAL];
const BOTH: &[Input] = &[SHORT, LONG, NON_ASCII, I64, F64, DECIMAL];

/// From ClickBench, where it finds a URL's host.
const HOST: &str = r"^https?://(?:www\.)?([^/]+)/.*$";

pub const CALLS: &[Call] = &[
    ("x + y", "add", &[X, Y], NUMBERS),
    ("x - y", "subtract", &[X, Y], NUMBERS),
    ("x * y", "multiply", &[X, Y], NUMBERS),
    // The two give a quotient of decimals different scales.
    ("x / y", "divide", &[X, Y], &[I64, F64]),
    ("x % y", "modulus", &[X, Y], NUMBERS),
    ("x = y", "equal", &[X, Y], BOTH),
    ("x = 'Grace'", "equal", &[X, Text("Grace")], STRINGS),
    ("x <> ''", "not_equal", &[X, Text("")], STRINGS),
    ("x < y", "lt", &[X, Y], BOTH),
    ("coalesce(x, y)", "coalesce", &[X, Y], BOTH),
    ("nullif(x, y)", "nullif", &[X, Y], BOTH),
    ("abs(x)", "abs", &[X], NUMBERS),
    ("round(x, 1)", "round", &[X, Integer(1)], FRACTIONS),
    ("floor(x)", "floor", &[X], FRACTIONS),
    ("ceil(x)", "ceil", &[X], FRACTIONS),
    ("sqrt(x)", "sqrt", &[X], &[F64]),
    ("power(x, 3)", "power", &[X, Integer(3)], &[F64]),
    ("ln(x)", "ln", &[X], &[F64]),
    ("exp(x)", "exp", &[X], &[F64]),
    ("date_part('year', x)", "date_part", &[Text("year"), X], &[DATE, TIMESTAMP]),
    ("date_part('minute', x)", "date_part", &[Text("minute"), X], &[TIMESTAMP]),
    ("date_trunc('month', x)", "date_trunc", &[Text("month"), X], &[TIMESTAMP]),
    ("date_trunc('minute', x)", "date_trunc", &[Text("minute"), X], &[TIMESTAMP]),
    ("x LIKE 'Mar%'", "like", &[X, Text("Mar%")], STRINGS),
    ("x LIKE '%art%'", "like", &[X, Text("%art%")], STRINGS),
    ("x LIKE '%ar%ar%'", "like", &[X, Text("%ar%ar%")], STRINGS),
    ("length(x)", "character_length", &[X], STRINGS),
    ("octet_length(x)", "octet_length", &[X], STRINGS),
    ("substr(x, 1, 2)", "substr", &[X, Integer(1), Integer(2)], STRINGS),
    ("substr(x, 5, 30)", "substr", &[X, Integer(5), Integer(30)], STRINGS),
    ("upper(x)", "upper", &[X], STRINGS),
    ("lower(x)", "lower", &[X], STRINGS),
    ("trim(x)", "btrim", &[X], STRINGS),
    ("concat(x, ' ', y)", "concat", &[X, Text(" "), Y], STRINGS),
    ("strpos(x, 'ar')", "strpos", &[X, Text("ar")], STRINGS),
    (r"regexp_replace(x, host, '\1')", "regexp_replace", &[X, Text(HOST), Text(r"\1")], &[LONG]),
    ("regexp_replace(x, '[aeiou]+', '_')", "regexp_replace", &[X, Text("[aeiou]+"), Text("_")], STRINGS),
];
