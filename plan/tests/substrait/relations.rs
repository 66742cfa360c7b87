//! Each relation and expression means what the specification says.

use crate::notation::literal;
use crate::*;

#[test]
fn set_operations_give_the_specifications_examples() {
    let examples = [
        ("MINUS_PRIMARY", ["1; 2; 2; 3; 3; 3; 4", "1; 2", "3"], "4"),
        ("MINUS_PRIMARY_ALL", ["1; 2; 2; 3; 3; 3; 3", "1; 2; 3; 4", "3"], "2; 3; 3"),
        ("MINUS_MULTISET", ["1; 2; 3; 4", "1; 2", "1; 2; 3"], "3; 4"),
        ("INTERSECTION_PRIMARY", ["1; 2; 2; 3; 3; 3; 4", "1; 2; 3; 5", "2; 3; 6"], "1; 2; 3"),
        ("INTERSECTION_MULTISET", ["1; 2; 3; 4; null", "2; 3; null", "3; 4; null"], "3; null"),
        ("INTERSECTION_MULTISET_ALL", ["1; 2; 2; 3; 3; 3; 4", "1; 2; 3; 3; 5", "2; 3; 3; 6"], "2; 3; 3"),
        ("UNION_DISTINCT", ["1; 2; 2; null", "2; 3; null", "1; 6"], "1; 2; 3; 6; null"),
        ("UNION_ALL", ["1; 2; 2", "2; 3", ""], "1; 2; 2; 2; 3"),
    ];
    for (op, inputs, expected) in examples {
        let set = json!({"set": {"op": format!("SET_OP_{op}"), "inputs": inputs.map(|rows| table("i32?", rows))}});
        assert_eq!(rows(set), expected, "{op}");
    }
}

#[test]
fn every_kind_of_join_is_the_same_in_each_join_relation() {
    let kinds = [
        ("INNER", "1, 1"),
        ("LEFT", "1, 1; 2, null; null, null"),
        ("RIGHT", "1, 1; null, 3"),
        ("OUTER", "1, 1; 2, null; null, 3; null, null"),
        ("LEFT_SEMI", "1"),
        ("RIGHT_SEMI", "1"),
        ("LEFT_ANTI", "2; null"),
        ("RIGHT_ANTI", "3"),
        ("LEFT_SINGLE", "1, 1; 2, null; null, null"),
        ("RIGHT_SINGLE", "1, 1; null, 3"),
        ("LEFT_MARK", "1, true; 2, false; null, null"),
        ("RIGHT_MARK", "1, true; 3, null"),
    ];
    let key = &expr("$0")["selection"];
    let keys = json!([{"left": key, "right": key, "comparison": {"simple": "SIMPLE_COMPARISON_TYPE_EQ"}}]);
    let forms = [
        ("join", json!({"expression": expr("equal($0, $1)")})),
        ("nestedLoopJoin", json!({"expression": expr("and(lte($0, $1), gte($0, $1))")})),
        ("hashJoin", json!({"keys": keys})),
        ("mergeJoin", json!({"leftKeys": [key], "rightKeys": [key]})),
    ];
    for (kind, expected) in kinds {
        for (relation, mut fields) in forms.clone() {
            (fields["left"], fields["right"]) = (table("i32?", "1; 2; null"), table("i64", "1; 3"));
            fields["type"] = json!(format!("JOIN_TYPE_{kind}"));
            assert_eq!(rows(json!({relation: fields})), expected, "{kind} {relation}");
        }
    }
}

#[test]
fn a_post_join_filter_sees_the_padded_rows() {
    let mut rel = join("LEFT", table("i32", "1; 2"), table("i32", "1"), "equal($0, $1)");
    rel["join"]["postJoinFilter"] = expr("is_null($1)");
    assert_eq!(rows(rel), "2, null");
}

#[test]
fn an_anti_join_on_maybe_equal_is_not_in() {
    for on in [
        "or(equal($0, $1), is_null(equal($0, $1)))",
        "or(is_null($1), equal($0, $1), is_null($0))",
        "is_not_false(equal($0, $1))",
    ] {
        let not_in = |right| join("LEFT_ANTI", table("i32?", "1; 2; null"), table("i32?", right), on);
        assert_eq!([rows(not_in("1")), rows(not_in("1; null")), rows(not_in(""))], ["2", "", "1; 2; null"], "{on}");
    }
}

#[test]
fn a_reads_filter_sees_the_columns_before_its_projection() {
    let mut read = table("i32, str, i32", "1, 'a', 10; 2, 'b', 20");
    read["read"]["filter"] = expr("equal($1, 'b'::str)");
    read["read"]["projection"] = json!({"select": {"structItems": [{"field": 2}, {"field": 0}]}});
    assert_eq!(rows(emit(read, &[1, 0, 1])), "2, 20, 2");
}

#[test]
fn a_virtual_table_may_compute_its_values() {
    let cells = [expr("add(1::i32, 2::i32)"), json!({"subquery": {"scalar": {"input": table("i32", "9")}}})];
    let table = json!({"expressions": cells.map(|cell| json!({"fields": [cell]}))});
    assert_eq!(rows(json!({"read": {"baseSchema": schema(&["i64"]), "virtualTable": table}})), "3; 9");
}

#[test]
fn grouping_sets_number_their_rows_in_either_form() {
    let forms = [
        json!({"groupingExpressions": [expr("$0")], "groupings": [{"expressionReferences": [0]}, {}]}),
        json!({"groupings": [{"groupingExpressions": [expr("$0")]}, {}]}),
    ];
    for mut form in forms {
        form["input"] = table("i32?, i32", "1, 5; 1, 5; null, 7");
        let mut distinct = function("sum($1)");
        distinct["invocation"] = json!("AGGREGATION_INVOCATION_DISTINCT");
        form["measures"] =
            json!([{"measure": distinct}, {"measure": function("count()"), "filter": expr("lt($1, 6::i32)")}]);
        assert_eq!(rows(json!({"aggregate": form})), "1, 5, 2, 0; null, 12, 2, 1; null, 7, 0, 0");
    }
}

#[test]
fn an_aggregate_can_run_in_phases() {
    let phases = ["INITIAL_TO_INTERMEDIATE", "INTERMEDIATE_TO_INTERMEDIATE", "INTERMEDIATE_TO_RESULT"];
    for (name, expected) in [("avg($0)", "3.0"), ("count($0)", "3"), ("max($0)", "6.0")] {
        let phase = |input, phase| {
            let mut rel = total(input, name);
            rel["aggregate"]["measures"][0]["measure"]["phase"] = json!(format!("AGGREGATION_PHASE_{phase}"));
            rel
        };
        assert_eq!(rows(phases.into_iter().fold(table("fp64?", "1; 2; null; 6"), phase)), expected);
    }
}

#[test]
fn top_n_keeps_ties_when_asked() {
    let sorts = json!([{"expr": expr("negate($0)"), "direction": "SORT_DIRECTION_ASC_NULLS_LAST"}]);
    let top = |mode| json!({"topN": {"input": table("i32?", "2; null; 3; 2; 1"), "sorts": sorts, "offset": expr("1::i8"), "count": expr("1::i64"), "mode": mode}});
    assert_eq!([rows(top("FETCH_MODE_ROWS_ONLY")), rows(top("FETCH_MODE_WITH_TIES"))], ["2", "2; 2"]);
}

#[test]
fn expand_pads_short_fields_passes_the_rest_and_numbers_its_copies() {
    let fields = json!([{"switchingField": {"duplicates": [expr("$0"), expr("$1")]}}, {"switchingField": {"duplicates": [expr("$1")]}}]);
    assert_eq!(
        rows(json!({"expand": {"input": table("i32, i32, str", "1, 2, 'x'"), "fields": fields}})),
        "1, 2, x, 0; 2, null, x, 1"
    );
}

#[test]
fn an_expand_that_names_only_its_fields_has_no_others() {
    let fields = json!([{"switchingField": {"duplicates": [expr("$0"), expr("$1")]}}]);
    let expand =
        json!({"common": {"hint": {"outputNames": ["n"]}}, "input": table("i32, i32", "1, 2"), "fields": fields});
    assert_eq!(rows(emit(project(json!({"expand": expand}), ["negate($0)"]), &[1])), "-1; -2");
}

#[test]
fn a_reference_reaches_into_structs_lists_and_maps() {
    let of = "struct?<list?<i32>, map<str, i32>>";
    let mut input = table(of, "([1, 2, 3], ['a', 7]); (null, ['b', 8]); null");
    input["read"]["baseSchema"]["names"] = json!(["s", "items", "pairs"]);
    let reach = |field, child| {
        let path = json!({"structField": {"field": 0, "child": {"structField": {"field": field, "child": child}}}});
        json!({"selection": {"directReference": path, "rootReference": {}}})
    };
    let items = [0, -1, 3, -4].map(|offset| reach(0, json!({"listElement": {"offset": offset}})));
    let value = reach(1, json!({"mapKey": {"mapKey": literal("'b'", "str")}}));
    let rel = emit(project(input, items.into_iter().chain([value])), &[1, 2, 3, 4, 5]);
    assert_eq!(rows(rel), "1, 3, null, null, null; null, null, null, null, 8; null, null, null, null, null");
}

#[test]
fn the_root_names_nested_fields_depth_first() {
    let pair = json!({"nested": {"struct": {"fields": [expr("$0"), {"nested": {"list": {"values": [expr("$0"), expr("7::i32")]}}}]}}});
    let root = plan(
        json!({"root": {"input": emit(project(table("i32", "1; 2"), [pair]), &[1, 0]), "names": ["pair", "a", "b", "n"]}}),
        "",
    );
    let plan = Plan::load(root.to_string().as_bytes()).unwrap();
    assert_eq!(plan.schema().field(1).name(), "n");
    assert_eq!(run(&plan, &Tables::new()).unwrap(), ["{a: 1, b: [1, 7]}, 1", "{a: 2, b: [2, 7]}, 2"]);
}

#[test]
fn switches_and_in_lists_follow_three_valued_logic() {
    let switch = json!({"switchExpression": {"match": expr("$0"), "ifs": [{"if": literal("1", "i32"), "then": expr("'one'::str")}]}});
    let list = |options: &[&str]| json!({"singularOrList": {"value": expr("$0"), "options": options.iter().map(|o| expr(o)).collect::<Vec<_>>()}});
    let records = json!({"multiOrList": {"value": [expr("$0"), expr("$0")], "options": [{"fields": [expr("1::i32"), expr("null::i32?")]}]}});
    let tests =
        [switch, list(&["1::i64", "5::i8", "5000000000::i64"]), list(&["1::i32", "null::i32?"]), list(&[]), records];
    assert_eq!(
        rows(project(table("i32?", "1; 2; null"), tests)),
        "1, one, true, true, false, null; 2, null, false, null, false, false; null, null, null, null, false, null"
    );
}

#[test]
fn parameters_aliases_and_detached_parts_stand_for_what_they_name() {
    let alias = json!({"alias": {"typeAliasReference": 4}});
    let parameter = json!({"dynamicParameter": {"parameterReference": 2, "type": alias}});
    let mut plan = document(project(json!({"detachedRelOrdinal": 0}), [json!({"detachedExpressionOrdinal": 0})]));
    plan["relations"][0]["detachedRels"] = json!([table("i32", "1")]);
    plan["relations"][0]["detachedExpressions"] = json!([parameter]);
    plan["parameterBindings"] = json!([{"parameterAnchor": 2, "value": literal("'bound'", "str")}]);
    plan["typeAliases"] = json!([{"typeAliasAnchor": 4, "type": {"string": {}}}]);
    assert_eq!(run(&Plan::load(plan.to_string().as_bytes()).unwrap(), &Tables::new()).unwrap(), ["1, bound"]);
}

#[test]
fn a_count_declared_as_a_decimal_divides_as_one() {
    let mut count = total(table("i32", "1; 2; 3"), "count()");
    count["aggregate"]["measures"][0]["measure"]["outputType"] = notation::data_type("dec<38, 0>");
    assert_eq!(rows(project(count, ["divide($0, 2::i64)"])), "3, 1.500000");
}

#[test]
fn a_constant_string_compares_with_a_date_only_if_it_spells_one() {
    let before = |text| filter(table("date", "2020-01-01; 2020-01-02"), format!("lt($0, '{text}'::str)"));
    assert_eq!(rows(before("2020-01-02")), "2020-01-01");
    for text in ["2020-01-02 12:00:00", "soon"] {
        assert!(load(before(text)).unwrap_err().to_string().contains("no common type"));
    }
}

#[test]
fn nested_calls_of_least_stay_small() {
    let nested = (1..40).fold("$0".to_owned(), |inner, bound| format!("least({inner}, {}::i32)", 50 - bound));
    assert_eq!(rows(project(table("i32?", "3; 70; null"), [nested])), "3, 3; 70, 11; null, null");
}

#[test]
fn a_create_mode_counts_only_when_a_table_is_created() {
    for (op, mode, expected) in [
        ("INSERT", "UNSPECIFIED", "1; 2"),
        ("INSERT", "APPEND_IF_EXISTS", "1; 2"),
        ("INSERT", "REPLACE_IF_EXISTS", "1; 2"),
        ("INSERT", "IGNORE_IF_EXISTS", "1; 2"),
        ("INSERT", "ERROR_IF_EXISTS", "1; 2"),
        ("CTAS", "UNSPECIFIED", "failed; 1"),
        ("CTAS", "APPEND_IF_EXISTS", "1; 2"),
        ("CTAS", "REPLACE_IF_EXISTS", "2"),
        ("CTAS", "IGNORE_IF_EXISTS", "1"),
        ("CTAS", "ERROR_IF_EXISTS", "failed; 1"),
        ("UNSPECIFIED", "REPLACE_IF_EXISTS", "failed; 1"),
        ("UPDATE", "REPLACE_IF_EXISTS", "failed; 1"),
        ("DELETE", "REPLACE_IF_EXISTS", "failed; 1"),
    ] {
        let folder = tempfile::tempdir().unwrap();
        let tables = Tables::new().with_directory(folder.path());
        let write = |op, mode, row| {
            let write = json!({"write": {
                "namedTable": {"names": ["t"]}, "tableSchema": schema(&["i64"]), "input": table("i64", row),
                "op": format!("WRITE_OP_{op}"), "createMode": format!("CREATE_MODE_{mode}"),
            }});
            run(&load(write)?, &tables)
        };
        write("CTAS", "UNSPECIFIED", "1").unwrap();
        let failure = write(op, mode, "2").err().map(|_| "failed".to_owned());
        let stored = run(&load(named("t", "i64")).unwrap(), &tables).unwrap();
        assert_eq!(Vec::from_iter(failure.into_iter().chain(stored)).join("; "), expected, "{op} {mode}");
    }
}

#[test]
fn an_aggregates_error_has_the_anchor_of_its_call() {
    let (longs, sum) = (table("i64", "9223372036854775807; 1"), function("sum($0)"));
    let mut sketches = total(table("vbin", "'abc'"), "approx_count_distinct($0)");
    sketches["aggregate"]["measures"][0]["measure"]["phase"] = json!("AGGREGATION_PHASE_INTERMEDIATE_TO_RESULT");
    let window = json!({"window": {"input": longs, "windowFunctions": [sum]}});
    for rel in [total(longs, "sum($0)"), window, sketches] {
        // Another call, so that there is more than one anchor.
        let rel = project(rel, ["is_null($0)"]);
        let extensions = document(rel.clone())["extensions"].clone();
        let Err(Error::Evaluation { operation, call, .. }) = run(&load(rel).unwrap(), &Tables::new()) else { panic!() };
        assert_eq!(extensions[call.unwrap() as usize]["extensionFunction"]["name"], operation);
    }
}
