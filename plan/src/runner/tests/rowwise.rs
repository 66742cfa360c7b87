use farro_expr::Comparison;

use super::*;
use crate::rel::Distribution;

fn check(rel: Node, tables: &Tables, expected: &[Row], forms: &[Form]) {
    let rel = rel.into();
    for runner in runners() {
        assert_eq!(sorted_lines(&run(&runner, &rel, tables).unwrap().0), sorted_lines(&to_batch(expected, forms)));
    }
}

#[test]
fn filter_union_expand_and_repeat_match_their_loops() {
    let (rows, mut tables, forms) =
        (random_rows(&mut seeded(1), 500, &[80, 9]), Tables::new(), [Form::Int, Form::Dictionary]);
    let input = bind(&mut tables, "t", &rows, &forms);
    let (number, text) = (column(&input, 0), column(&input, 1));

    let positive: Vec<_> = rows.iter().filter(|row| row[0] > Some(0)).cloned().collect();
    let predicate = number.clone().compare(Comparison::Gt, Expr::int64(0));
    check(Node::Filter { input: input.clone(), predicate }, &tables, &positive, &forms);

    check(Node::Union(vec![input.clone(); 3]), &tables, &[&rows[..]; 3].concat(), &forms);

    let expanded: Vec<_> = rows.iter().flat_map(|row| [vec![row[0], None], vec![Some(7), row[1]]]).collect();
    let projections = vec![vec![number.clone(), Expr::null(text.data_type())], vec![Expr::int64(7), text]];
    check(Node::Expand { input: input.clone(), projections }, &tables, &expanded, &forms);

    let repeated: Vec<_> = rows.iter().flat_map(|row| vec![row.clone(); row[0].unwrap_or(0).max(0) as usize]).collect();
    check(Node::Repeat { input, count: number }, &tables, &repeated, &forms);
}

#[test]
fn a_fetch_takes_a_tables_rows_in_their_stored_order() {
    let (rows, mut tables) = (random_rows(&mut seeded(2), 500, &[1000]), Tables::new());
    let input = bind(&mut tables, "t", &rows, &[Form::Int]);
    check(
        Node::Fetch { input, offset: 190, limit: Some(120), with_ties: false },
        &tables,
        &rows[190..310],
        &[Form::Int],
    );
}

#[test]
fn every_exchange_keeps_every_row() {
    let (rows, mut tables, forms) =
        (random_rows(&mut seeded(3), 900, &[50, 50]), Tables::new(), [Form::Nested, Form::Dictionary]);
    let input = bind(&mut tables, "t", &rows, &forms);
    let by_hash = Distribution::Hash(Expr::all_columns(input.schema()));
    for distribution in [
        by_hash,
        Distribution::Bucket(Expr::int32(-3)),
        Distribution::RoundRobin,
        Distribution::Single,
        Distribution::Broadcast,
    ] {
        for partitions in [None, Some(1), Some(200)] {
            check(
                Node::Exchange { input: input.clone(), distribution: distribution.clone(), partitions },
                &tables,
                &rows,
                &forms,
            );
        }
    }
}
