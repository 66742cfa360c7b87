//! Regular expressions, against the `regex` crate.

use std::sync::Arc;

use farro_expr::arrow::array::cast::AsArray;
use farro_expr::arrow::array::{ArrayRef, StringViewArray};
use farro_expr::function::{Dialect, Functions, Invocation};
use farro_expr::{Expr, Program, array};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(300) })]

    #[test]
    fn a_pattern_that_takes_the_rest_of_the_text_replaces_as_any_other(
        texts in prop::collection::vec("[abé/\n]{0,9}", 1..20),
        pattern in r"(\(\?[sm]\))?\^?(a|b\?|é|/|\(a\*\)|\(\[\^/\]\+\)|\(b\|ab\)|\(\.\*\?\)|\|){0,4}\.\*\??\$",
        replacement in r"(x|\$\{[012]\}){0,3}",
        flags in "g?",
    ) {
        assert_replaces_as_the_crate(&texts, &pattern, &replacement, &flags);
    }

    #[test]
    fn groups_are_those_of_the_crate(
        texts in prop::collection::vec("[aaabé1/]{0,24}", 1..20),
        pattern in r"(\(\?i\))?\^?((a|é|/|\.|\\w|\[ab\]|\[\^/\]|\(a\|ab\)|\(\.\*\)|\(\[\^b\]\+\)|\(\?:\(a\)\|\(b\)\)|\(\\d\?/\))(|||\?|\*|\+|\+\?|\{1,2\})){1,4}\$?",
        replacement in r"(x|\$\{[0-3]\}){0,3}",
        flags in "g?",
    ) {
        assert_replaces_as_the_crate(&texts, &pattern, &replacement, &flags);
        let (regex, skipped) = (regex::Regex::new(&pattern).unwrap(), flags.len());
        let group = regex.captures_len() - 1;
        let args = [Expr::string(&pattern), Expr::int64(1), Expr::int64(skipped as i64 + 1), Expr::int64(group as i64)];
        let expected = texts.iter().map(|text| Some(regex.captures_iter(text).nth(skipped)?.get(group)?.as_str()));
        prop_assert_eq!(evaluate("regexp_match_substring", &texts, &args), StringViewArray::from_iter(expected));
    }
}

#[test]
fn a_pattern_that_backtracks_without_end_is_left_to_the_crate() {
    assert_replaces_as_the_crate(&["a".repeat(5000), "a".repeat(5000) + "b"], "^(?:(a+)+c|(a|aa)*b)", "${2}", "");
}

#[test]
fn a_pattern_that_needs_a_deep_stack_is_left_to_the_crate() {
    assert_replaces_as_the_crate(&["ab".repeat(20_000), "ab".into()], "^(.)*$", "${1}", "");
}

fn assert_replaces_as_the_crate(texts: &[String], pattern: &str, replacement: &str, flags: &str) {
    let actual = evaluate("regexp_replace", texts, &[pattern, replacement, flags].map(Expr::string));
    let regex = regex::Regex::new(pattern).unwrap();
    let expected = texts.iter().map(|text| regex.replacen(text, flags.is_empty().into(), replacement));
    assert_eq!(actual, StringViewArray::from_iter_values(expected));
}

/// A function of a column of `texts` and some constants.
fn evaluate(name: &str, texts: &[String], constants: &[Expr]) -> StringViewArray {
    let batch = array::batch(vec![Arc::new(StringViewArray::from_iter_values(texts)) as ArrayRef], texts.len());
    let args = &[&[Expr::column(0, batch.schema().field(0))], constants].concat();
    let call = Invocation { id: None, name, dialect: Dialect::Bare, args, enums: &[], options: &[], declared: None };
    Program::new(&[Functions::default().bind(&call).unwrap()]).evaluate(&batch).unwrap()[0].as_string_view().clone()
}
