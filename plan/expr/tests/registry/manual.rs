//! Writes the manual's page of functions.

use farro_expr::function::{SPARK_URN, declarations};
use farro_expr::signature::{Declaration, Dialect, Returns, Signature, Type};

const HEAD: &str = "\
# Functions

<!-- Generated from the declarations in plan/expr by `cargo test --test registry`. -->

The scalar and aggregate functions that a plan may call. [Substrait](substrait.md#scalar-functions) says how a call finds
one, and what its options default to. A parameter in brackets may be left out, and one with dots may repeat.
";

fn signature(signature: &Signature, dialect: Dialect) -> String {
    let result = match &signature.returns {
        Returns::Argument(at) => format!("type of {}", signature.parameters[*at].0),
        Returns::Type(Type::Count) if dialect == Dialect::Spark => "i32".into(),
        Returns::Type(Type::Int64) => "i64".into(),
        Returns::Type(Type::Float64) => "fp64".into(),
        Returns::Type(set) | Returns::Derived(set, _) => set.name(dialect),
    };
    format!("`{} -> {result}`", signature.display(dialect))
}

fn row(declaration: &Declaration, dialect: Dialect) -> String {
    let names: Vec<_> = declaration.names(dialect).iter().map(|name| format!("`{name}`")).collect();
    let mut signatures: Vec<_> = declaration.signatures.iter().map(|each| signature(each, dialect)).collect();
    signatures.dedup();
    let options = declaration.options.iter().map(|option| format!("`{}`: {}", option.name, option.values.join(", ")));
    let options = options.collect::<Vec<_>>().join("<br>");
    format!("| {} | {} | {} | {options} |\n", names.join(", "), signatures.join("<br>"), declaration.description)
}

fn tables(dialect: Dialect) -> String {
    let all = declarations().chain(crate::aggregates().map(|declaration| ("Aggregates", declaration)));
    let mut families: Vec<(&str, String)> = Vec::new();
    for (title, declaration) in all.filter(|(_, declaration)| !declaration.names(dialect).is_empty()) {
        match families.iter_mut().find(|(known, _)| *known == title) {
            Some((_, rows)) => *rows += &row(declaration, dialect),
            None => families.push((title, row(declaration, dialect))),
        }
    }
    let table = |(title, rows)| {
        format!("\n### {title}\n\n| Names | Signatures | Result | Options |\n|---|---|---|---|\n{rows}")
    };
    families.into_iter().map(table).collect()
}

#[test]
fn the_manual_is_up_to_date() {
    let spark = format!(
        "[`functions_spark.yaml`](../plan/extensions/functions_spark.yaml) declares these, under the URN\n`{SPARK_URN}`.\n\
         The option `mode` says what becomes of an overflow or a division by zero. `ANSI`, the default, raises an error.\n\
         `LEGACY` wraps integers and gives null otherwise. `TRY` gives null.\n"
    );
    let [standard, extension] = [Dialect::Standard, Dialect::Spark].map(tables);
    crate::regenerate(
        "../../docs/functions.md",
        &format!("{HEAD}\n## Standard functions\n{standard}\n## Spark's functions\n\n{spark}{extension}"),
    );
}
