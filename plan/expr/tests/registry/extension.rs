//! Writes the Substrait extension file of Spark's functions.

use farro_expr::Nulls;
use farro_expr::function::{SPARK_URN, declarations};
use farro_expr::signature::{Declaration, Returns, Signature, Type};

const HEAD: &str = "\
%YAML 1.2
---
# Apache Spark 4's behaviour, where it differs from the standard functions or has no standard function.
# Generated from the declarations in plan/expr by `cargo test --test registry`.
#
# The option `mode` says what becomes of an overflow or a division by zero. ANSI, the default, raises an error. LEGACY
# wraps integers and gives null otherwise. TRY gives null. A decimal result has the call's output type, since Spark's
# settings decide how many digits it keeps; the formulas here are those of its default settings.
#
# Spark's strings need not be UTF-8, so they have the type binary here.
";

/// The scalar functions that farro-plan has, since they need the shuffle's rows.
const ROW_FUNCTIONS: &str = r#"  - name: to_unsafe_row
    description: "The bytes of an UnsafeRow whose one field is `x`."
    impls:
      - {args: [{name: x, value: "any1"}], return: "binary"}
  - name: from_unsafe_row
    description: "The one field of an UnsafeRow, in the call's output type."
    impls:
      - {args: [{name: bytes, value: "binary"}], return: "any1"}
  - name: to_unsafe_items
    description: "Each struct, list or map in its unsafe form, as it lies inside an UnsafeRow."
    impls:
      - {args: [{name: items, value: "list<any1>"}], return: "list<binary>"}
  - name: from_unsafe_items
    description: "The items that have these unsafe forms, in the call's output type."
    impls:
      - {args: [{name: bytes, value: "list<binary>"}], return: "list<any1>"}
  - name: to_unsafe_rows
    description: "Each struct as an UnsafeRow after its size in 4 big-endian bytes, and then the size -1."
    impls:
      - {args: [{name: structs, value: "list<any1>"}], return: "binary"}
  - name: from_unsafe_rows
    description: "The list of structs in such bytes, in the call's output type."
    impls:
      - {args: [{name: bytes, value: "binary"}], return: "list<any1>"}
"#;

const WINDOW_FUNCTIONS: &str = r#"# Any call in a window relation may have the option `bound_overflow` with the value WRAP. A range's offsets are then added
# to the order's key in its own type, and each end of the frame only moves on from where it was for the row before.
# With the option `bounds` at SORT_KEYS, a range's offset is instead the position, from 0, of the sort key that holds the
# bound for each row. The first key may then be any number, date or timestamp.
window_functions:
  - name: nth_valid
    description: >-
      The frame's value at `position`, from 1, among those that are not null. In a frame of rows, a negative position
      counts back from its end.
    impls:
      - {args: [{name: x, value: "any1"}, {name: position, value: "i32", constant: true}], nullability: DECLARED_OUTPUT,
         return: "any1?", window_type: PARTITION}
  - name: overflowing_offset
    description: >-
      An offset of the call's range that wrapped around for this row, or null. A preceding one is negative. An end that
      has no row left to pass computes no bound.
    impls:
      - {args: [], options: {bound_overflow: {values: [WRAP]}}, nullability: DECLARED_OUTPUT, return: "i64?",
         window_type: PARTITION}
"#;

/// The types of a set as an extension file spells them, for the argument with this number. The set's usual one is first.
fn spellings(set: Type, number: usize) -> Vec<String> {
    let each = |sets: &[Type]| sets.iter().flat_map(|&set| spellings(set, number)).collect();
    let names: &[&str] = match set {
        Type::Boolean => &["boolean"],
        Type::Int32 | Type::Count => &["i32"],
        Type::Int64 => &["i64"],
        Type::Integer => &["i32", "i8", "i16", "i64"],
        Type::Float64 => &["fp64"],
        Type::Float => &["fp64", "fp32"],
        Type::Decimal => return vec![format!("decimal<P{number},S{number}>")],
        Type::Number => return each(&[Type::Integer, Type::Float, Type::Decimal]),
        Type::String => &["string"],
        Type::Binary | Type::Text => &["binary"],
        Type::Date => &["date"],
        Type::Timestamp => &["precision_timestamp_tz<6>", "precision_timestamp<6>"],
        Type::Instant => return each(&[Type::Date, Type::Timestamp]),
        Type::Time => &["precision_time<6>"],
        Type::Interval => &["interval_year", "interval_day<6>"],
        Type::List => return vec![format!("list<any{number}>")],
        Type::Map => return vec![format!("map<any{number},any{}>", number + 5)],
        Type::Any | Type::Struct => return vec![format!("any{number}")],
        Type::Lambda => return vec![format!("func<any1 -> any{number}>")],
        Type::OneOf(sets) => return each(sets),
        Type::Constant(inner) => return spellings(*inner, number),
    };
    names.iter().map(|&name| name.to_owned()).collect()
}

/// Each list of types that a signature stands for. Numbers of one set go together, since they meet in a common type.
fn argument_lists(signature: &Signature, count: usize) -> Vec<Vec<String>> {
    let mut lists = vec![Vec::<(usize, String)>::new()];
    for (at, &(_, set)) in signature.parameters[..count].iter().enumerate() {
        let is_numeric = set.accepts(&farro_expr::arrow::schema::DataType::Int8, farro_expr::signature::Dialect::Spark);
        let leader = signature.parameters[..at].iter().position(|&(_, other)| is_numeric && other == set);
        // A plan may give a narrower integer for an `i64`, and Spark's own are of 32 bits.
        let choices = if matches!(set, Type::Int64 | Type::Constant(Type::Int64)) {
            vec!["i32".into(), "i64".into()]
        } else {
            spellings(set, at + 1)
        };
        let extended = |list: &Vec<(usize, String)>| {
            let fitting =
                choices.iter().cloned().enumerate().filter(|(choice, _)| leader.is_none_or(|at| list[at].0 == *choice));
            fitting.map(|choice| [list.clone(), vec![choice]].concat()).collect::<Vec<_>>()
        };
        lists = lists.iter().flat_map(extended).collect();
    }
    lists.into_iter().map(|list| list.into_iter().map(|(_, name)| name).collect()).collect()
}

fn implementation(declaration: &Declaration, signature: &Signature, types: &[String]) -> String {
    let argument = |(&(name, set), spelled): (&(&str, Type), &String)| {
        let constant = if matches!(set, Type::Constant(_)) { ", constant: true" } else { "" };
        let spelled = if signature.is_variadic && set == Type::Any { "any" } else { spelled };
        format!("{{name: {name}, value: {spelled:?}{constant}}}")
    };
    let mut fields = vec![format!(
        "args: [{}]",
        signature.parameters.iter().zip(types).map(argument).collect::<Vec<_>>().join(", ")
    )];
    if signature.is_variadic {
        let consistency = if signature.parameter(usize::MAX) == Some(Type::Any) {
            ", parameterConsistency: INCONSISTENT"
        } else {
            ""
        };
        fields.push(format!("variadic: {{min: {}{consistency}}}", signature.required + 1 - signature.parameters.len()));
    }
    let options = declaration.options.iter().map(|option| format!("{}: {{values: {:?}}}", option.name, option.values));
    fields
        .extend(options.reduce(|all, next| format!("{all}, {next}")).map(|options| format!("options: {{{options}}}")));
    fields.extend((declaration.nulls != Nulls::Passed).then(|| "nullability: DECLARED_OUTPUT".into()));
    let mut result = match &signature.returns {
        Returns::Type(set) => spellings(*set, 1).swap_remove(0),
        Returns::Argument(at) => types[*at].clone(),
        Returns::Derived(_, derivation) => derivation.clone(),
    };
    if matches!(declaration.nulls, Nulls::Added | Nulls::Handled) && !matches!(signature.returns, Returns::Derived(..))
    {
        result.insert(result.find('<').unwrap_or(result.len()), '?');
    }
    format!("      - {{{}, return: {result:?}}}\n", fields.join(", "))
}

fn function(declaration: &Declaration) -> Option<String> {
    let mut text =
        format!("  - name: {}\n    description: {:?}\n    impls:\n", declaration.spark?, declaration.description);
    let mut seen = Vec::new();
    for signature in &declaration.signatures {
        let fewest = if signature.is_variadic { signature.parameters.len() } else { signature.required };
        for types in (fewest..=signature.parameters.len()).flat_map(|count| argument_lists(signature, count)) {
            if !seen.contains(&types) {
                text += &implementation(declaration, signature, &types);
                seen.push(types);
            }
        }
    }
    Some(text)
}

#[test]
fn the_extension_file_is_up_to_date() {
    let scalars: String = declarations().filter_map(|(_, declaration)| function(declaration)).collect();
    let aggregates: String = crate::aggregates().filter_map(function).collect();
    let functions = format!(
        "scalar_functions:\n{scalars}{ROW_FUNCTIONS}# These take a task's rows in their order.\naggregate_functions:\n{aggregates}"
    );
    crate::regenerate(
        "../extensions/functions_spark.yaml",
        &format!("{HEAD}urn: {SPARK_URN}\n{functions}{WINDOW_FUNCTIONS}"),
    );
}
