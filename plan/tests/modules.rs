//! The top-level modules of each crate depend on one another in one direction only.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// The modules that each module names.
type Graph = BTreeMap<String, BTreeSet<String>>;

/// The words and marks of a file, without its comments and the tests at its end.
fn tokens(source: &str) -> Vec<&str> {
    let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let mut tokens = Vec::new();
    for mut rest in code.lines().map(str::trim).filter(|line| !line.starts_with("//")) {
        while let Some(first) = rest.chars().next() {
            let word = rest.find(|c| !is_word(c)).unwrap_or(rest.len());
            let (token, after) = rest.split_at(if rest.starts_with("::") { 2 } else { word.max(first.len_utf8()) });
            tokens.push(token);
            rest = after.trim_start();
        }
    }
    tokens
}

/// The first name of a path, or of each path in braces.
fn heads<'a>(path: &[&'a str]) -> Vec<&'a str> {
    let (mut heads, mut depth) = (vec![path[0]], 0);
    for pair in path.windows(2) {
        depth += i32::from(pair[0] == "{") - i32::from(pair[0] == "}");
        match (depth, pair[0]) {
            (0, _) => break,
            (1, "{" | ",") => heads.push(pair[1]),
            _ => {}
        }
    }
    heads
}

/// What a module that is `depth` below the crate's root takes from the root.
fn taken_from_root(source: &str, depth: usize) -> Vec<&str> {
    let (tokens, roots) = (tokens(source), [vec!["crate", "::"], ["super", "::"].repeat(depth)]);
    let paths = (0..tokens.len()).flat_map(|at| roots.iter().map(move |root| (at, root)));
    paths.filter_map(|(at, root)| tokens[at..].strip_prefix(&root[..])).flat_map(heads).collect()
}

/// Each file's text and depth, from a module's file or folder.
fn sources(path: &Path, depth: usize) -> Vec<(String, usize)> {
    match path.file_name().unwrap().to_str().unwrap() {
        "tests" | "tests.rs" => Vec::new(),
        _ if path.is_dir() => path.read_dir().unwrap().flat_map(|at| sources(&at.unwrap().path(), depth + 1)).collect(),
        name if name.ends_with(".rs") => {
            vec![(std::fs::read_to_string(path).unwrap(), depth - usize::from(name == "mod.rs"))]
        }
        _ => Vec::new(),
    }
}

fn graph(src: &Path) -> Graph {
    let root = std::fs::read_to_string(src.join("lib.rs")).unwrap();
    let root = tokens(&root);
    let modules = BTreeSet::from_iter(root.windows(2).filter(|pair| pair[0] == "mod").map(|pair| pair[1]));
    let files = |module: &str| [module.to_owned(), format!("{module}.rs")].map(|name| src.join(name));
    let sources_of = |module| files(module).into_iter().filter(|path| path.exists()).flat_map(|path| sources(&path, 1));
    // A name that the root re-exports counts as its module's.
    let mut owners = BTreeMap::from_iter(modules.iter().map(|&module| (module.to_owned(), module)));
    for item in root.split(|&token| token == ";").filter(|item| item.contains(&"use")) {
        let mut path =
            item.iter().skip_while(|&&token| token != "use").filter(|token| !matches!(**token, "self" | "::"));
        let Some(&module) = path.nth(1).filter(|first| modules.contains(*first)) else { continue };
        let mut names = Vec::from_iter(path.map(|name| name.to_string()));
        if names == ["*"] {
            for (source, _) in sources_of(module) {
                let declares = |word| matches!(word, "struct" | "enum" | "trait" | "type" | "const");
                let tokens = tokens(&source);
                let public = tokens.windows(3).filter(|three| three[0] == "pub" && declares(three[1]));
                names.extend(public.map(|three| three[2].to_owned()));
            }
        }
        for name in names.into_iter().filter(|name| name.starts_with(char::is_alphabetic)) {
            owners.entry(name).or_insert(module);
        }
    }
    let edges = |module| {
        let sources = Vec::from_iter(sources_of(module));
        let names = sources.iter().flat_map(|(source, depth)| taken_from_root(source, *depth));
        names
            .filter_map(|name| owners.get(name))
            .filter(|&&other| other != module)
            .map(|other| other.to_string())
            .collect()
    };
    modules.iter().map(|&module| (module.to_owned(), edges(module))).collect()
}

/// What is left once every module that starts or ends no chain is taken away.
fn cycles(mut graph: Graph) -> Graph {
    loop {
        let before = graph.clone();
        graph.retain(|module, used| {
            used.retain(|other| before.contains_key(other));
            !used.is_empty() && before.values().any(|used| used.contains(module))
        });
        if graph == before {
            return graph;
        }
    }
}

#[test]
fn no_modules_form_a_cycle() {
    for src in ["src", "expr/src"] {
        let graph = graph(&Path::new(env!("CARGO_MANIFEST_DIR")).join(src));
        assert!(graph.values().any(|used| used.contains("error")), "no import was found in {src}");
        assert_eq!(cycles(graph), Graph::new(), "these modules of {src} depend on one another");
    }
}

#[test]
fn a_cycle_is_found_through_any_kind_of_path() {
    let src = tempfile::tempdir().unwrap();
    std::fs::create_dir(src.path().join("c")).unwrap();
    for (name, source) in [
        ("lib.rs", "mod a; mod b; mod c; mod d; mod e;\npub use b::{B, Other};\npub use self::d::*;"),
        ("a.rs", "use crate::{e::{x, c}, B};\n// crate::d"),
        ("b.rs", "fn f() { crate::c::g() }\n#[cfg(test)]\nmod tests { use crate::a; }"),
        ("c/mod.rs", "mod inner;"),
        ("c/inner.rs", "use super::b;\nuse super::super::D;"),
        ("d.rs", "pub struct D(super::a::A);"),
        ("e.rs", ""),
    ] {
        std::fs::write(src.path().join(name), source).unwrap();
    }
    let ring = [("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")].map(|(from, to)| (from.into(), [to.into()].into()));
    assert_eq!(cycles(graph(src.path())), Graph::from(ring));
}
