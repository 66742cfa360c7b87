//! Function cases in the specification's `.test` format, run as whole plans: the specification's own, and ours.

use std::path::Path;

use farro_expr::function::declarations;
use farro_expr::signature::Type;
use farro_kernels::arrow::array::cast::AsArray;
use farro_kernels::arrow::array::types::Float64Type;
use farro_kernels::arrow::array::{Array, ArrayRef};
use farro_kernels::arrow::cast::cast;
use farro_kernels::arrow::schema::DataType;
use farro_plan::{Error, Plan, Runner, Tables};
use libtest_mimic::Trial;
use serde_json::{Value, json};

use crate::notation::{data_type, expr, function, inside, parts, plan, split, values};

/// The manual lists the cases that we refuse or answer otherwise, and this test holds us to that list.
const MANUAL: &str = include_str!("../../../docs/substrait.md");

/// One test for each case in or below `folder`.
pub fn trials(folder: &Path) -> Vec<Trial> {
    let mut paths: Vec<_> = std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let of_path = |path: &Path| match path.extension() {
        _ if path.is_dir() => trials(path),
        Some(extension) if extension == "test" => cases(path),
        _ => Vec::new(),
    };
    paths.iter().flat_map(|path| of_path(path)).collect()
}

fn cases(path: &Path) -> Vec<Trial> {
    let text = std::fs::read_to_string(path).unwrap();
    let urn = text.lines().find_map(|line| line.strip_prefix("### SUBSTRAIT_INCLUDE:")).unwrap_or_default().trim();
    let aggregate = text.contains("SUBSTRAIT_AGGREGATE_TEST");
    let file =
        path.iter().skip(path.iter().count() - 2).map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/");
    let lines = text.lines().zip(1..).filter(|(line, _)| !line.starts_with('#') && !line.trim().is_empty());
    let trial = |(line, number): (&str, usize)| {
        let (line, urn, listed) = (line.to_owned(), urn.to_owned(), listed(&file, line));
        Trial::test(format!("functions/{file}:{number}"), move || match (check(&line, &urn, aggregate), listed) {
            (Ok(()), None) | (Err(Miss::Refused(_)), Some("refused")) | (Err(Miss::Differs(_)), Some("differs")) => {
                Ok(())
            }
            (Ok(()), Some(listed)) => Err(format!("{line}\npasses, but the manual says: {listed}").into()),
            (Err(Miss::Refused(what) | Miss::Differs(what)), _) => Err(format!("{line}\n{what}").into()),
        })
        .with_kind(listed.unwrap_or_default())
    };
    lines.map(trial).collect()
}

/// What the manual's row for this case says that farro does. A row gives a file, and parts of its cases' lines.
fn listed(file: &str, case: &str) -> Option<&'static str> {
    MANUAL.lines().find_map(|row| match row.split(" | ").collect::<Vec<_>>()[..] {
        [name, cases, outcome, _] if name == format!("| `{file}`") => {
            cases.split('`').skip(1).step_by(2).any(|part| case.contains(part)).then_some(outcome)
        }
        _ => None,
    })
}

enum Miss {
    Refused(String),
    Differs(String),
}

fn check(line: &str, urn: &str, aggregate: bool) -> Result<(), Miss> {
    let [call, expected] = split(split(line, " #")[0], " = ")[..] else { panic!("malformed case") };
    let declared = split(expected, "::").get(1).map(|of| data_type(of));
    for rel in if aggregate { vec![aggregation(call)] } else { projections(call, declared, urn) } {
        match (run(rel, urn), expected) {
            (Err(Error::Unsupported(_)), "<!REFUSED>")
            | (Err(Error::Evaluation { .. }), "<!ERROR>" | "<!UNDEFINED>") => {}
            (Err(error @ Error::Unsupported(_)), _) => return Err(Miss::Refused(error.to_string())),
            (Ok(_), "<!UNDEFINED>") => {}
            (Ok(results), _) if !expected.starts_with("<!") => {
                let [value, of] = split(expected, "::")[..] else { panic!("malformed result") };
                let wanted = run(values(&[of], &[vec![value]]), urn).unwrap();
                if results.is_empty() || !(0..results.len()).all(|row| same(&results.slice(row, 1), &wanted)) {
                    return Err(Miss::Differs(format!("gave {results:?}")));
                }
            }
            (other, _) => return Err(Miss::Differs(format!("gave {other:?}"))),
        }
    }
    Ok(())
}

/// Whether a standard function has this parameter, and always as a constant.
fn takes_constant(name: &str, index: usize) -> bool {
    let declared = declarations().filter(|(_, declaration)| declaration.standard.contains(&name));
    let signatures = declared.flat_map(|(_, declaration)| &declaration.signatures);
    let mut parameters = signatures.filter_map(|signature| signature.parameter(index)).peekable();
    parameters.peek().is_some() && parameters.all(|parameter| matches!(parameter, Type::Constant(_)))
}

/// The call on constants, which is folded, and on columns. Only the second has an output type, unless it is needed.
fn projections(call: &str, declared: Option<Value>, urn: &str) -> Vec<Value> {
    let (mut types, mut row, mut on_columns) = (Vec::new(), Vec::new(), expr(call));
    let is_constant = |name: &str, index| {
        takes_constant(name, index)
            || (name == "round" && index == 1 && (call.contains("fp64") || urn.contains("io.farro")))
    };
    let (name, arguments, _) = parts(call);
    for (index, argument) in arguments.into_iter().enumerate() {
        if let [value, of] = split(argument, "::")[..]
            && of != "enum"
            && !is_constant(name, index)
            && !(of == "str" && (value.contains('/') || (name, index) == ("regexp_replace", 3)))
        {
            let slot = if name.ends_with("cast") && on_columns.get("cast").is_some() {
                "/cast/input".into()
            } else {
                format!("/scalarFunction/arguments/{index}/value")
            };
            *on_columns.pointer_mut(&slot).unwrap() = expr(&format!("${}", row.len()));
            row.push(value);
            types.push(of);
        }
    }
    let forms = [
        (expr(call), values(&[], &[vec![]]), 0),
        (on_columns, values(&types, &[row.clone(), row.clone(), row]), types.len()),
    ];
    let project = |(mut call, input, width): (Value, Value, usize)| {
        if let Some(call) = call.get_mut("scalarFunction").filter(|_| width > 0 || !urn.contains("io.substrait")) {
            call["outputType"] = declared.clone().unwrap_or(data_type("i8"));
        }
        json!({"project": {"common": {"emit": {"outputMapping": [width]}}, "input": input, "expressions": [call]}})
    };
    forms.map(project).into()
}

/// An aggregate of a column in the call, `sum((1, 2)::i8)`, or of a table before it, `((1), (2)) sum(col0::i8)`. Beyond
/// the specification's notation, the call may be followed by `ORDER BY col1::i8`.
fn aggregation(case: &str) -> Value {
    let table = split(case, " ").first().copied().filter(|word| word.starts_with('('));
    let clauses = split(&case[table.map_or(0, str::len)..], " ORDER BY ");
    let arguments = parts(clauses[0]).1.into_iter().chain(clauses.get(1).copied());
    let columns = Vec::from_iter(arguments.filter(|argument| argument.starts_with("col") || argument.starts_with('(')));
    let types = Vec::from_iter(columns.iter().map(|column| split(column, "::")[1]));
    let rows = split(inside(table.unwrap_or(split(columns[0], "::")[0])), ",").into_iter();
    let rows = Vec::from_iter(rows.map(|row| split(row.trim_matches(['(', ')']), ",")).filter(|row| !row.is_empty()));
    let fields = columns.iter().enumerate();
    let mut measure =
        function(&fields.fold(clauses[0].to_owned(), |call, (at, column)| call.replace(column, &format!("${at}"))));
    measure["phase"] = json!("AGGREGATION_PHASE_INITIAL_TO_RESULT");
    if clauses.len() > 1 {
        let key = expr(&format!("${}", columns.len() - 1));
        measure["sorts"] = json!([{"expr": key, "direction": "SORT_DIRECTION_ASC_NULLS_LAST"}]);
    }
    json!({"aggregate": {"input": values(&types, &rows), "measures": [{"measure": measure}]}})
}

fn run(rel: Value, urn: &str) -> Result<ArrayRef, Error> {
    let plan = Plan::load(plan(json!({"root": {"input": rel, "names": ["result"]}}), urn).to_string().as_bytes())?;
    let batches = Runner::new().with_threads(1).run(&plan, &Tables::new())?.collect::<Result<Vec<_>, _>>()?;
    Ok(farro_kernels::arrow::select::concat::concat_batches(&plan.schema(), &batches)?.column(0).clone())
}

/// Equal in type and value. Maths libraries differ in the last place, so floats may too.
fn same(ours: &ArrayRef, theirs: &ArrayRef) -> bool {
    let epsilon = match ours.data_type() {
        _ if ours.data_type() != theirs.data_type() || ours.is_null(0) || theirs.is_null(0) => return ours == theirs,
        DataType::Float32 => f32::EPSILON.into(),
        DataType::Float64 => f64::EPSILON,
        _ => return ours == theirs,
    };
    let [ours, theirs] =
        [ours, theirs].map(|array| cast(array, &DataType::Float64).unwrap().as_primitive::<Float64Type>().value(0));
    ours == theirs
        || (ours.is_nan() && theirs.is_nan())
        || (theirs.is_finite() && (ours - theirs).abs() <= 2.0 * epsilon * theirs.abs())
}
