//! The table of scalar functions. Lookup, refusals and the manual's table all come from it.

use farro_kernels::spark::arithmetic::Op;

use super::calendar::Weekday;
use super::coerce::type_name;
use super::like::Place;
use super::site::{Bound, Dialect, Invocation, Site, Unbound};
use super::{arithmetic, case, datetime, extract, like, logic, math, nested, regex, rounding, spark, string};
use crate::expr::{Comparison, Expr};

/// An option, and the values of it that we honour.
type Choice = (&'static str, &'static [&'static str]);

pub(super) struct Function {
    /// Its name and any others for it, with spaces between them.
    names: &'static str,
    takes: &'static str,
    options: &'static [Choice],
    bind: fn(&Site) -> Bound,
}

const fn function(
    names: &'static str,
    takes: &'static str,
    options: &'static [Choice],
    bind: fn(&Site) -> Bound,
) -> Function {
    Function { names, takes, options, bind }
}

const OVERFLOW: Choice = ("overflow", &["ERROR", "SATURATE", "SILENT"]);
const DIRECTED: Choice = ("rounding", &["TIE_TO_EVEN", "TIE_AWAY_FROM_ZERO", "TRUNCATE", "CEILING", "FLOOR"]);
/// The maths library's functions have no other rounding.
const NEAREST: Choice = ("rounding", &["TIE_TO_EVEN"]);
const ROUNDING: Choice = (
    "rounding",
    &[
        "TIE_AWAY_FROM_ZERO",
        "TIE_TO_EVEN",
        "TIE_TO_ODD",
        "TIE_UP",
        "TIE_DOWN",
        "TIE_TOWARDS_ZERO",
        "TRUNCATE",
        "CEILING",
        "FLOOR",
        "AWAY_FROM_ZERO",
    ],
);
const DOMAIN: Choice = ("on_domain_error", &["NAN", "NULL", "NONE", "ERROR"]);
const EXACT_DOMAIN: Choice = ("on_domain_error", &["ERROR", "NULL", "NAN"]);
const BY_ZERO: Choice = ("on_division_by_zero", &["ERROR", "NULL", "IEEE", "LIMIT", "NAN"]);
const DIVISION: Choice = ("division_type", &["TRUNCATE", "FLOOR"]);
const COMPLEX: Choice = ("complex_number_result", &["NAN", "ERROR"]);
const CASE: Choice = ("case_sensitivity", &["CASE_SENSITIVE", "CASE_INSENSITIVE", "CASE_INSENSITIVE_ASCII"]);
const START: Choice = ("negative_start", &["WRAP_FROM_END", "LEFT_OF_BEGINNING", "ERROR"]);
const NULLS: Choice = ("null_handling", &["ACCEPT_NULLS", "IGNORE_NULLS"]);
const MODE: &[Choice] = &[("mode", &["ANSI", "LEGACY", "TRY"])];
const REAL: &[Choice] = &[NEAREST, DOMAIN];
const LOG: &[Choice] = &[NEAREST, DOMAIN, ("on_log_zero", &["MINUS_INFINITY", "NAN", "ERROR"])];
const LETTERS: &[Choice] = &[("char_set", &["UTF8", "ASCII_ONLY"]), ("full_unicode", &["TRUE", "FALSE"])];
const TRIM: &[Choice] = &[("spaces_only", &["FALSE", "TRUE"])];
const REGEX: &[Choice] = &[
    ("case_sensitivity", &["CASE_SENSITIVE", "CASE_INSENSITIVE"]),
    ("multiline", &["MULTILINE_DISABLED", "MULTILINE_ENABLED"]),
    ("dotall", &["DOTALL_DISABLED", "DOTALL_ENABLED"]),
    ("lookaround", &["TRUE", "FALSE"]),
];

const NUMBER: &str = "a number";
const NUMBERS: &str = "two numbers";
const WHOLE: &str = "two integers, or decimals of scale 0";
const INTEGERS: &str = "two integers";
const PLACES: &str = "a number, and maybe a count of places";
const BOOLEAN: &str = "a boolean";
const VALUES: &str = "two values of a common type";
const SEVERAL: &str = "values of a common type";
const TEXT: &str = "a string";
const TEXTS: &str = "two strings";
const COUNTED: &str = "a string and a count";
const TRIMMED: &str = "a string, and maybe the characters to remove";
const PADDED: &str = "a string, a length, and maybe the padding";
const BYTES: &str = "a binary";
const TWO_BYTES: &str = "two binaries";
const DATE: &str = "a date";
const CLOCK: &str = "a timestamp, and a constant offset";
const UNIT: &str = "a constant unit, and a date, time or timestamp";

#[rustfmt::skip]
const STANDARD: &[Function] = &[
    function("add", "two numbers; a date or timestamp, an interval and maybe a time zone; or two intervals", &[OVERFLOW, DIRECTED], |s| arithmetic::binary(s, Op::Add)),
    function("subtract", "what add takes, or two dates or timestamps", &[OVERFLOW, DIRECTED], |s| arithmetic::binary(s, Op::Subtract)),
    function("multiply", "two numbers, or an interval and an integer", &[OVERFLOW, DIRECTED], |s| arithmetic::binary(s, Op::Multiply)),
    function("divide", NUMBERS, &[OVERFLOW, DIRECTED, BY_ZERO, EXACT_DOMAIN], |s| arithmetic::binary(s, Op::Divide)),
    function("modulus modulo mod", NUMBERS, &[OVERFLOW, DIVISION, EXACT_DOMAIN], |s| arithmetic::binary(s, Op::Remainder)),
    function("negate negative", NUMBER, &[OVERFLOW], |s| arithmetic::unary(s, false)),
    function("abs", NUMBER, &[OVERFLOW], |s| arithmetic::unary(s, true)),
    function("sign signum", NUMBER, &[], arithmetic::sign),
    function("factorial", "an integer, or a decimal of scale 0", &[OVERFLOW], arithmetic::factorial),
    function("power pow", NUMBERS, &[OVERFLOW, COMPLEX], math::power),
    function("bitwise_and", WHOLE, &[], |s| arithmetic::bitwise(s, |a, b| a & b)),
    function("bitwise_or", WHOLE, &[], |s| arithmetic::bitwise(s, |a, b| a | b)),
    function("bitwise_xor", WHOLE, &[], |s| arithmetic::bitwise(s, |a, b| a ^ b)),
    function("bitwise_not", "an integer", &[], arithmetic::bitwise_not),
    function("shift_left bitwise_shift_left", INTEGERS, &[], |s| arithmetic::shift(s, |x, by, _| x << by)),
    function("shift_right bitwise_shift_right", INTEGERS, &[], |s| arithmetic::shift(s, |x, by, _| x >> by)),
    function("shift_right_unsigned", INTEGERS, &[], |s| arithmetic::shift(s, |x, by, bits| x.rem_euclid(1 << bits) >> by)),

    function("sqrt", NUMBER, &[DIRECTED, DOMAIN], math::sqrt),
    function("cbrt", NUMBER, REAL, |s| math::unary(s, f64::cbrt)),
    function("exp", NUMBER, REAL, |s| math::unary(s, f64::exp)),
    function("sin", NUMBER, REAL, |s| math::unary(s, f64::sin)),
    function("cos", NUMBER, REAL, |s| math::unary(s, f64::cos)),
    function("tan", NUMBER, REAL, |s| math::unary(s, f64::tan)),
    function("sinh", NUMBER, REAL, |s| math::unary(s, f64::sinh)),
    function("cosh", NUMBER, REAL, |s| math::unary(s, f64::cosh)),
    function("tanh", NUMBER, REAL, |s| math::unary(s, f64::tanh)),
    function("asin", NUMBER, REAL, |s| math::unary(s, f64::asin)),
    function("acos", NUMBER, REAL, |s| math::unary(s, f64::acos)),
    function("atan", NUMBER, REAL, |s| math::unary(s, f64::atan)),
    function("asinh", NUMBER, REAL, |s| math::unary(s, libm::asinh)),
    function("acosh", NUMBER, REAL, |s| math::unary(s, |x| if x < 1.0 { f64::NAN } else { libm::acosh(x) })),
    function("atanh", NUMBER, REAL, |s| math::unary(s, libm::atanh)),
    function("atan2", NUMBERS, REAL, |s| math::binary(s, f64::atan2)),
    function("radians", NUMBER, REAL, |s| math::unary(s, f64::to_radians)),
    function("degrees", NUMBER, REAL, |s| math::unary(s, f64::to_degrees)),
    function("ln", NUMBER, LOG, |s| math::unary(s, f64::ln)),
    function("log2", NUMBER, LOG, |s| math::unary(s, f64::log2)),
    function("log10", NUMBER, LOG, |s| math::unary(s, f64::log10)),
    function("log1p", NUMBER, LOG, |s| math::unary(s, f64::ln_1p)),
    function("logb", "a number, and a base if not ten", LOG, math::logb),
    function("pi", "nothing", &[], math::pi),
    function("is_nan isnan", NUMBER, &[], |s| math::test(s, f64::is_nan)),
    function("is_finite", NUMBER, &[], |s| math::test(s, f64::is_finite)),
    function("is_infinite", NUMBER, &[], |s| math::test(s, f64::is_infinite)),

    function("round", PLACES, &[ROUNDING], |s| rounding::to_places(s, s.option("rounding").unwrap_or(ROUNDING.1[0]))),
    function("trunc", PLACES, &[], |s| rounding::to_places(s, "TRUNCATE")),
    function("ceil", NUMBER, &[], |s| rounding::to_whole(s, "CEILING")),
    function("floor", NUMBER, &[], |s| rounding::to_whole(s, "FLOOR")),

    function("and", "booleans", &[], logic::and),
    function("or", "booleans", &[], logic::or),
    function("and_not", "two booleans", &[], logic::and_not),
    function("xor", "two booleans", &[], logic::xor),
    function("not", BOOLEAN, &[], |s| logic::of_boolean(s, Expr::not)),
    function("is_true", BOOLEAN, &[], |s| logic::of_boolean(s, |x| x.is_true())),
    function("is_not_true", BOOLEAN, &[], |s| logic::of_boolean(s, |x| x.is_true().not())),
    function("is_false", BOOLEAN, &[], |s| logic::of_boolean(s, |x| x.not().is_true())),
    function("is_not_false", BOOLEAN, &[], |s| logic::of_boolean(s, |x| x.not().is_true().not())),
    function("is_null is_unknown", "any value", &[], logic::is_null),
    function("is_not_null is_not_unknown", "any value", &[], |s| logic::is_null(s).map(Expr::not)),
    function("equal", VALUES, &[], |s| logic::compare(s, Comparison::Eq)),
    function("not_equal", VALUES, &[], |s| logic::compare(s, Comparison::NotEq)),
    function("lt", VALUES, &[], |s| logic::compare(s, Comparison::Lt)),
    function("lte", VALUES, &[], |s| logic::compare(s, Comparison::LtEq)),
    function("gt", VALUES, &[], |s| logic::compare(s, Comparison::Gt)),
    function("gte", VALUES, &[], |s| logic::compare(s, Comparison::GtEq)),
    function("is_not_distinct_from", VALUES, &[], logic::null_safe_eq),
    function("is_distinct_from", VALUES, &[], |s| logic::null_safe_eq(s).map(Expr::not)),
    function("between", "a value and two bounds", &[], logic::between),
    function("nullif", VALUES, &[], logic::nullif),
    function("coalesce nvl", SEVERAL, &[], logic::coalesce),
    function("least", SEVERAL, &[], |s| logic::extreme(s, Comparison::Lt, false)),
    function("greatest", SEVERAL, &[], |s| logic::extreme(s, Comparison::Gt, false)),
    function("least_skip_null", SEVERAL, &[], |s| logic::extreme(s, Comparison::Lt, true)),
    function("greatest_skip_null", SEVERAL, &[], |s| logic::extreme(s, Comparison::Gt, true)),

    function("add_intervals", "two intervals of one kind", &[], |s| datetime::sum_of_intervals(s, 1)),
    function("extract", "a component, maybe its indexing, a date, time or timestamp, and maybe a time zone", &[], extract::extract),
    function("date_part", UNIT, &[], extract::date_part),
    function("date_trunc", UNIT, &[], extract::date_trunc),

    function("char_length character_length length", TEXT, &[], |s| string::measure(s, string::length)),
    function("octet_length", TEXT, &[], |s| string::measure(s, |text| text.len() as i64)),
    function("bit_length", TEXT, &[], |s| string::measure(s, |text| 8 * text.len() as i64)),
    function("lower", TEXT, LETTERS, |s| case::change(s, case::lower, case::lower_ascii)),
    function("upper", TEXT, LETTERS, |s| case::change(s, case::upper, case::upper_ascii)),
    function("initcap", TEXT, &[], |s| string::transform(s, case::initcap)),
    function("reverse", TEXT, &[], |s| string::transform(s, |text, into| into.extend(text.chars().rev()))),
    function("concat", "strings", &[NULLS], string::concat),
    function("str_concat", "strings", &[], string::concat),
    function("concat_ws", "a separator and strings", &[], string::concat_ws),
    function("substring", "a string, a start, and maybe a length", &[START], string::substring),
    function("substr", "a string, a start, and maybe a length", &[], string::substring),
    function("left", COUNTED, &[], |s| string::cut(s, string::left)),
    function("right", COUNTED, &[], |s| string::cut(s, string::right)),
    function("repeat", COUNTED, &[], string::repeat),
    function("trim btrim", TRIMMED, TRIM, |s| string::trim(s, true, true)),
    function("ltrim", TRIMMED, TRIM, |s| string::trim(s, true, false)),
    function("rtrim", TRIMMED, TRIM, |s| string::trim(s, false, true)),
    function("lpad", PADDED, &[], |s| string::pad(s, true)),
    function("rpad", PADDED, &[], |s| string::pad(s, false)),
    function("replace", "three strings", &[CASE], string::replace),
    function("strpos position", TEXTS, &[CASE], |s| string::search(s, string::position)),
    function("count_substring", TEXTS, &[CASE], |s| string::search(s, |text, part| text.matches(part).count() as i64)),
    function("string_split", TEXTS, &[], string::split),
    function("split_part", "a string, a separator and a position", &[], string::split_part),
    function("starts_with", TEXTS, &[CASE], |s| like::has(s, Place::Start)),
    function("ends_with", TEXTS, &[CASE], |s| like::has(s, Place::End)),
    function("contains", TEXTS, &[CASE], |s| like::has(s, Place::Anywhere)),
    function("like like_escape", "a string, a pattern, and maybe an escape character", &[CASE], like::like),
    function("ilike", "a string, a pattern, and maybe an escape character", &[], like::ilike),
    function("regexp_like regex_match", "a string, a pattern, and maybe constant flags", REGEX, regex::like),
    function("regex_imatch", TEXTS, &[], regex::ilike),
    function("regex_not_match", TEXTS, &[], |s| regex::like(s).map(Expr::not)),
    function("regex_not_imatch", TEXTS, &[], |s| regex::ilike(s).map(Expr::not)),
    function("regexp_count_substring", "a string, a pattern, and maybe a position", REGEX, regex::count),
    function("regexp_match_substring", "a string, a pattern, and maybe a position, an occurrence and a group", REGEX, regex::substring),
    function("regexp_replace", "a string, a pattern, a replacement, and maybe a position and an occurrence", REGEX, regex::replace),
    function("regexp_string_split", "a string and a pattern", REGEX, regex::split),

    function("get_field", "a struct and a constant name, or a map and a constant key", &[], nested::get_field),
    function("array_element", "a list and a constant position, from 1 or back from -1", &[], nested::array_element),
    function("cardinality", "a list whose items are not lists", &[], nested::cardinality),
    function("struct", "any values", &[], |s| Ok(nested::make_struct(s.args.to_vec()))),
    function("named_struct", "pairs of a constant name and a value", &[], nested::named_struct),
    function("make_array", SEVERAL, &[], |s| Ok(nested::make_list(s.args.to_vec())?)),
];

#[rustfmt::skip]
const SPARK: &[Function] = &[
    function("add", NUMBERS, MODE, |s| spark::number::binary(s, Op::Add)),
    function("subtract", NUMBERS, MODE, |s| spark::number::binary(s, Op::Subtract)),
    function("multiply", NUMBERS, MODE, |s| spark::number::binary(s, Op::Multiply)),
    function("divide", NUMBERS, MODE, |s| spark::number::binary(s, Op::Divide)),
    function("integral_divide", "two integers or two decimals", MODE, |s| spark::number::binary(s, Op::IntegralDivide)),
    function("remainder", NUMBERS, MODE, |s| spark::number::binary(s, Op::Remainder)),
    function("pmod", NUMBERS, MODE, |s| spark::number::binary(s, Op::Pmod)),
    function("negate", NUMBER, MODE, |s| spark::number::unary(s, false)),
    function("abs", NUMBER, MODE, |s| spark::number::unary(s, true)),
    function("cast", "a value, and any value of the type wanted", MODE, spark::cast::cast),
    function("equal", VALUES, &[], |s| logic::compare(s, Comparison::Eq)),
    function("not_equal", VALUES, &[], |s| logic::compare(s, Comparison::NotEq)),
    function("lt", VALUES, &[], |s| logic::compare(s, Comparison::Lt)),
    function("lte", VALUES, &[], |s| logic::compare(s, Comparison::LtEq)),
    function("gt", VALUES, &[], |s| logic::compare(s, Comparison::Gt)),
    function("gte", VALUES, &[], |s| logic::compare(s, Comparison::GtEq)),
    function("null_safe_equal", VALUES, &[], logic::null_safe_eq),
    function("hash", "values of Spark's types", &[], spark::hash::murmur3),
    function("xxhash64", "values of Spark's types", &[], spark::hash::xxhash64),
    function("reinterpret", "a value, and any value of the type wanted", MODE, spark::cast::reinterpret),
    function("normalize", "any value", &[], spark::number::normalize),
    function("fail", "a message, and any value of the type wanted", &[], spark::fail),
    function("fails", "any value", &[], spark::fails),
    function("round", "a double, and a constant from 0 to 20", &[], spark::number::round),
    function("length", BYTES, &[], spark::text::length),
    function("upper", BYTES, &[], |s| spark::text::change_case(s, spark::case::upper)),
    function("lower", BYTES, &[], |s| spark::text::change_case(s, spark::case::lower)),
    function("trim", BYTES, &[], |s| spark::text::trim(s, true, true)),
    function("ltrim", BYTES, &[], |s| spark::text::trim(s, true, false)),
    function("rtrim", BYTES, &[], |s| spark::text::trim(s, false, true)),
    function("hex", BYTES, &[], spark::text::hex),
    function("concat", "binaries", &[], spark::text::concat),
    function("substring", "a binary, a position and a length", &[], spark::text::substring),
    function("pad", "a binary and a length", &[], spark::text::pad),
    function("starts_with", TWO_BYTES, &[], |s| spark::text::has(s, Place::Start)),
    function("ends_with", TWO_BYTES, &[], |s| spark::text::has(s, Place::End)),
    function("contains", TWO_BYTES, &[], |s| spark::text::has(s, Place::Anywhere)),
    function("like", "a binary, and a pattern and an escape that are constant strings", &[], spark::text::like),
    function("year", DATE, &[], |s| spark::date::field(s, |day| day.civil().0)),
    function("quarter", DATE, &[], |s| spark::date::field(s, |day| (day.civil().1 + 2) / 3)),
    function("month", DATE, &[], |s| spark::date::field(s, |day| day.civil().1)),
    function("day", DATE, &[], |s| spark::date::field(s, |day| day.civil().2)),
    function("day_of_year", DATE, &[], |s| spark::date::field(s, |day| day.of_year() + 1)),
    function("day_of_week", DATE, &[], |s| spark::date::field(s, |day| day.of_week(Weekday::Sunday) + 1)),
    function("week_of_year", DATE, &[], |s| spark::date::field(s, |day| day.midweek(Weekday::Monday).of_year() / 7 + 1)),
    function("add_months", "a date and a count", &[], spark::date::add_months),
    function("convert_time", "a date or timestamp, any value of the type wanted, and a constant offset", MODE, spark::time::convert),
    function("hour", CLOCK, &[], spark::time::field::<{ 3600 * spark::time::SECOND }, 24>),
    function("minute", CLOCK, &[], spark::time::field::<{ 60 * spark::time::SECOND }, 60>),
    function("second", CLOCK, &[], spark::time::field::<{ spark::time::SECOND }, 60>),
];

pub(super) fn find(name: &str, dialect: Dialect) -> Option<&'static Function> {
    let table = if dialect == Dialect::Spark { SPARK } else { STANDARD };
    table.iter().find(|function| function.names.split(' ').any(|known| known == name))
}

/// The expression that a call stands for, or why there is none.
pub(super) fn bind(call: &Invocation) -> Result<Expr, String> {
    let &Invocation { name, dialect, args, enums, declared, .. } = call;
    let refuse = |reason: String| {
        let types = enums.iter().cloned().chain(args.iter().map(|arg| type_name(arg.data_type())));
        format!("function {name}({}): {reason}", types.collect::<Vec<_>>().join(", "))
    };
    let function =
        find(name, dialect).ok_or_else(|| refuse("none is registered for these types and options".into()))?;
    let options = call.options.iter().map(|(option, preferred)| function.choose(option, preferred).map_err(refuse));
    let name = function.names.split(' ').next().unwrap_or_default();
    let site = Site { name, dialect, args, enums, options: options.collect::<Result<_, _>>()?, declared };
    let bound = match dialect {
        _ if !enums.is_empty() && name != "extract" => Err(Unbound::Arguments),
        Dialect::Spark => spark::bind_with_try_mode(site, function.bind),
        _ => (function.bind)(&site),
    };
    bound.map_err(|unbound| match unbound {
        Unbound::Arguments => refuse(format!("it takes {}", function.takes)),
        Unbound::Because(reason) => refuse(reason),
    })
}

impl Function {
    /// The first of an option's preferred values that we honour.
    fn choose(&self, option: &str, preferred: &[String]) -> Result<(&'static str, &'static str), String> {
        let known = self.options.iter().find(|(name, _)| name.eq_ignore_ascii_case(option));
        let (name, values) = known.ok_or_else(|| format!("it has no option {option}"))?;
        let chosen = preferred.iter().find_map(|wanted| values.iter().find(|value| value.eq_ignore_ascii_case(wanted)));
        let refusal = || format!("option {name} is {}, and must be {}", preferred.join(" or "), values.join(" or "));
        Ok((name, chosen.ok_or_else(refusal)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The manual's rows for a table. Neighbours that take the same arguments and options share one.
    fn rows(table: &[Function]) -> String {
        let row = |alike: &[Function]| {
            let names = alike.iter().map(|function| format!("`{}`", function.names.replace(' ', "` = `")));
            let options = alike[0].options.iter().map(|(name, values)| format!("`{name}`: {}", values.join(", ")));
            let (names, options) = (names.collect::<Vec<_>>().join(", "), options.collect::<Vec<_>>().join("<br>"));
            format!("| {names} | {} | {options} |\n", alike[0].takes)
        };
        table.chunk_by(|a, b| a.takes == b.takes && a.options == b.options).map(row).collect()
    }

    #[test]
    fn the_manual_lists_exactly_these_functions() {
        let expected = [STANDARD, SPARK].map(|table| format!("|---|---|---|\n{}\n", rows(table)));
        let manual = include_str!("../../../../docs/substrait.md");
        assert!(expected.iter().all(|table| manual.contains(table)), "the manual needs:\n{}", expected.concat());
    }

    #[test]
    fn the_extension_file_declares_exactly_the_spark_functions() {
        let file = include_str!("../../../extensions/functions_spark.yaml");
        let declared: Vec<_> = file.lines().filter_map(|line| line.strip_prefix("  - name: ")).collect();
        let aggregates = crate::aggregate::definitions().iter().filter_map(|each| each.declaration.spark);
        let others = aggregates.chain(["overflowing_offset"]);
        assert_eq!(declared, SPARK.iter().map(|function| function.names).chain(others).collect::<Vec<_>>());
        assert!(file.contains(&format!("urn: {}\n", spark::SPARK_URN)));
    }
}
