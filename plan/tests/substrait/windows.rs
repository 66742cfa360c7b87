//! The window relation. The expected rows are DuckDB's.

use super::*;

/// A frame's end: an offset from the current row, or `None` for no bound.
type End = Option<i64>;

fn window(partition: &[&str], order: &str, call: &str, (unit, start, end): (&str, End, End)) -> Value {
    let bound = |end: End| match end {
        None => json!({"unbounded": {}}),
        Some(0) => json!({"currentRow": {}}),
        Some(offset) => json!({if offset < 0 { "preceding" } else { "following" }: {"offset": offset.abs()}}),
    };
    let mut call = function(call);
    (call["boundsType"], call["lowerBound"], call["upperBound"]) =
        (json!(format!("BOUNDS_TYPE_{unit}")), bound(start), bound(end));
    json!({"window": {
        "input": table("i32, i32?, i32?", "1, 3, 10; 1, 1, null; 2, 5, 7; 1, 3, 30; 1, 6, 40; 2, null, 8"),
        "windowFunctions": [call],
        "partitionExpressions": partition.iter().map(|key| expr(key)).collect::<Vec<_>>(),
        "sorts": [{"expr": expr(order), "direction": "SORT_DIRECTION_ASC_NULLS_FIRST"}],
    }})
}

const SO_FAR: (&str, End, End) = ("RANGE", None, Some(0));

#[test]
fn peers_share_their_rank_and_their_range() {
    for (call, frame, expected) in [
        ("rank()", SO_FAR, "1, 1, 1; 1, 3, 2; 1, 3, 2; 1, 6, 4; 2, 5, 2; 2, null, 1"),
        ("dense_rank()", SO_FAR, "1, 1, 1; 1, 3, 2; 1, 3, 2; 1, 6, 3; 2, 5, 2; 2, null, 1"),
        ("cume_dist()", SO_FAR, "1, 1, 0.25; 1, 3, 0.75; 1, 3, 0.75; 1, 6, 1.0; 2, 5, 1.0; 2, null, 0.5"),
        ("sum($2)", SO_FAR, "1, 1, null; 1, 3, 40; 1, 3, 40; 1, 6, 80; 2, 5, 15; 2, null, 8"),
        ("count($2)", ("RANGE", Some(-2), Some(0)), "1, 1, 0; 1, 3, 2; 1, 3, 2; 1, 6, 1; 2, 5, 1; 2, null, 1"),
        (
            "var_pop($2)",
            ("RANGE", Some(-2), Some(0)),
            "1, 1, null; 1, 3, 100.0; 1, 3, 100.0; 1, 6, 0.0; 2, 5, 0.0; 2, null, 0.0",
        ),
        ("approx_count_distinct($2)", SO_FAR, "1, 1, 0; 1, 3, 2; 1, 3, 2; 1, 6, 3; 2, 5, 2; 2, null, 1"),
        ("max($2)", ("RANGE", None, Some(-1)), "1, 1, null; 1, 3, null; 1, 3, null; 1, 6, 30; 2, 5, 8; 2, null, 8"),
    ] {
        assert_eq!(rows(emit(window(&["$0"], "$1", call, frame), &[0, 1, 3])), expected, "{call}");
    }
}

#[test]
fn rows_are_counted_in_their_order() {
    for (call, frame, expected) in [
        ("row_number()", SO_FAR, "10, 4; 30, 5; 40, 6; 7, 2; 8, 3; null, 1"),
        ("ntile(4::i32)", SO_FAR, "10, 2; 30, 3; 40, 4; 7, 1; 8, 2; null, 1"),
        ("lag($1, 2::i32, -1::i32)", SO_FAR, "10, 5; 30, null; 40, 3; 7, -1; 8, 1; null, -1"),
        ("nth_value($1, 2::i32)", ("ROWS", Some(-1), Some(1)), "10, 3; 30, 3; 40, 6; 7, 5; 8, null; null, 5"),
        ("last_value($1)", ("ROWS", Some(1), Some(2)), "10, 6; 30, 6; 40, null; 7, 3; 8, 3; null, null"),
    ] {
        assert_eq!(rows(emit(window(&[], "$2", call, frame), &[2, 3])), expected, "{call}");
    }
}

#[test]
fn a_filter_above_a_window_leaves_its_frames_whole() {
    assert_eq!(rows(emit(filter(window(&["$0"], "$1", "sum($2)", SO_FAR), "equal($1, 6::i32)"), &[3])), "80");
}

#[test]
fn what_a_window_cannot_compute_is_refused() {
    for (order, call, frame, cause) in [
        ("$1", "ntile($2)", SO_FAR, "window function ntile with these arguments"),
        ("$1", "quantile($2)", SO_FAR, "unknown aggregate function quantile"),
        ("is_null($1)", "sum($2)", ("RANGE", Some(-1), None), "a range with an offset"),
    ] {
        let refused = refusals(document(window(&[], order, call, frame)).to_string().as_bytes());
        assert!(refused.len() == 1 && refused[0].starts_with(cause), "{refused:?}");
    }
}
