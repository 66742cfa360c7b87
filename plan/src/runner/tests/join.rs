use farro_expr::Comparison;
use farro_kernels::arrow::array::cast::AsArray;

use super::*;
use crate::rel::JoinKind::{self, *};
use crate::rel::{Join, JoinKey, JoinOrder, NullKeys};

const KINDS: [JoinKind; 13] = [
    Inner,
    Left,
    Right,
    Full,
    LeftSemi,
    RightSemi,
    LeftAnti,
    RightAnti,
    NullAwareAnti,
    LeftSingle,
    RightSingle,
    LeftMark,
    RightMark,
];

/// Both sides have two possible keys and an integer, which the residual compares.
#[derive(Debug)]
struct Case<'a> {
    kind: JoinKind,
    keys: &'a [NullKeys],
    residual: bool,
    form: Form,
}

impl Case<'_> {
    /// Three-valued.
    fn verdict(&self, left: &Row, right: &Row) -> Option<bool> {
        let keys = self.keys.iter().enumerate().map(|(key, nulls)| match (left[key].zip(right[key]), nulls) {
            (Some((a, b)), _) => Some(a == b),
            (None, NullKeys::Differ) => Some(false),
            (None, NullKeys::Equal) => Some(left[key] == right[key]),
            (None, NullKeys::Unknown) => None,
        });
        let mut terms = keys.chain(self.residual.then(|| Some(left[2]? < right[2]?)));
        if terms.clone().any(|term| term == Some(false)) {
            Some(false)
        } else {
            terms.all(|term| term.is_some()).then_some(true)
        }
    }

    /// `None` if a single join must fail.
    fn expected(&self, left: &[Row], right: &[Row]) -> Option<RecordBatch> {
        let flipped = matches!(self.kind, Right | RightSemi | RightAnti | RightSingle | RightMark);
        let (outer, inner) = if flipped { (right, left) } else { (left, right) };
        let (mut rows, mut used, nulls) = (Vec::new(), vec![false; inner.len()], vec![None; 3]);
        let pair = |a: &Row, b: &Row| if flipped { [&b[..], a].concat() } else { [&a[..], b].concat() };
        for row in outer {
            let verdict = |other| if flipped { self.verdict(other, row) } else { self.verdict(row, other) };
            let verdicts: Vec<_> = inner.iter().map(verdict).collect();
            let matches: Vec<_> = (0..inner.len()).filter(|&at| verdicts[at] == Some(true)).collect();
            let mark = if matches.is_empty() { (!verdicts.contains(&None)).then_some(0) } else { Some(1) };
            matches.iter().for_each(|&at| used[at] = true);
            match self.kind {
                LeftSingle | RightSingle if matches.len() > 1 => return None,
                Left | Right | Full | LeftSingle | RightSingle if matches.is_empty() => rows.push(pair(row, &nulls)),
                Inner | Left | Right | Full | LeftSingle | RightSingle => {
                    rows.extend(matches.iter().map(|&at| pair(row, &inner[at])))
                }
                LeftSemi | RightSemi => rows.extend((mark == Some(1)).then(|| row.clone())),
                LeftAnti | RightAnti => rows.extend((mark != Some(1)).then(|| row.clone())),
                NullAwareAnti => rows.extend((mark == Some(0)).then(|| row.clone())),
                LeftMark | RightMark => rows.push([&row[..], &[mark]].concat()),
            }
        }
        rows.extend((0..inner.len()).filter(|&at| self.kind == Full && !used[at]).map(|at| pair(&nulls, &inner[at])));
        let side = [self.form, Form::Int, Form::Int];
        Some(match self.kind {
            LeftSemi | RightSemi | LeftAnti | RightAnti | NullAwareAnti => to_batch(&rows, &side),
            LeftMark | RightMark => {
                let mark: BooleanArray = rows.iter().map(|row| Some(row[3]? == 1)).collect();
                batch::new([to_batch(&rows, &side).columns(), &[Arc::new(mark)]].concat(), rows.len())
            }
            _ => to_batch(&rows, &[side, side].concat()),
        })
    }

    fn plan(&self, left_rows: &[Row], right_rows: &[Row], order: Option<JoinOrder>) -> (Rel, Tables) {
        let (mut tables, forms) = (Tables::new(), [self.form, Form::Int, Form::Int]);
        let (left, right) = (bind(&mut tables, "l", left_rows, &forms), bind(&mut tables, "r", right_rows, &forms));
        let key = |(at, &nulls)| JoinKey { left: column(&left, at), right: column(&right, at), nulls };
        let keys = self.keys.iter().enumerate().map(key).collect();
        let residual =
            self.residual.then(|| column(&left, 2).compare(Comparison::Lt, column(&right, 2).remap(|at| at + 3)));
        (Node::Join(Join { left, right, kind: self.kind, keys, residual, order }).into(), tables)
    }

    fn check(&self, runners: &[Runner], left_rows: &[Row], right_rows: &[Row]) -> Vec<Metrics> {
        let (rel, tables) = self.plan(left_rows, right_rows, None);
        let expected = self.expected(left_rows, right_rows).as_ref().map(sorted_lines);
        let check = |runner| match (run(runner, &rel, &tables), &expected) {
            (Ok((rows, metrics)), Some(expected)) => {
                assert_eq!(&sorted_lines(&rows), expected, "{self:?} on {runner:?}");
                Some(metrics)
            }
            (Err(error), None) if error.to_string().contains("more than one row") => None,
            (got, _) => panic!("{self:?} on {runner:?} gave {got:?}"),
        };
        runners.iter().filter_map(check).collect()
    }
}

const KEY_LISTS: [&[NullKeys]; 7] = {
    use NullKeys::*;
    [&[], &[Differ], &[Equal], &[Unknown], &[Differ, Equal], &[Unknown, Differ], &[Unknown, Unknown]]
};

#[test]
fn every_kind_matches_a_nested_loop_whichever_side_is_built() {
    let (mut random, mut forms) = (seeded(1), FORMS.into_iter().cycle());
    for (kind, keys) in KINDS.into_iter().flat_map(|kind| KEY_LISTS.map(|keys| (kind, keys))) {
        for (turn, (left, right)) in [(30, 6), (6, 30), (0, 5), (5, 0), (12, 1)].into_iter().enumerate() {
            let [left, right] = [left, right].map(|count| random_rows(&mut random, count, &[9, 3, 20]));
            for residual in [false, true] {
                Case { kind, keys, residual, form: forms.nth(2).unwrap() }.check(
                    &runners()[turn % 2..][..1],
                    &left,
                    &right,
                );
            }
        }
    }
}

#[test]
fn every_kind_gives_the_same_rows_when_it_spills() {
    let (mut random, mut forms) = (seeded(2), FORMS.into_iter().cycle());
    for (turn, kind) in KINDS.into_iter().enumerate() {
        for (keys, sizes) in [(KEY_LISTS[1], [450, 550]), (KEY_LISTS[5], [550, 450]), (KEY_LISTS[3], [450, 550])] {
            let [mut left, mut right] = sizes.map(|count| random_rows(&mut random, count, &[600, 3, 20]));
            if matches!(kind, LeftSingle | RightSingle) {
                [&mut left, &mut right]
                    .into_iter()
                    .flat_map(|rows| rows.iter_mut().zip(0..))
                    .for_each(|(row, key)| row[0] = Some(key));
            }
            let case = Case { kind, keys, residual: random.random(), form: forms.next().unwrap() };
            let metrics = case.check(&[tight(&runners()[turn % 2])], &left, &right);
            assert!(spills(&metrics[0]) > 0, "{case:?} did not spill");
        }
    }
}

#[test]
fn an_ordered_join_yields_the_nested_loops_rows_in_its_order_even_from_disk() {
    let (mut random, mut forms) = (seeded(5), FORMS.into_iter().cycle());
    let kinds = [Inner, Left, Right, LeftSemi, LeftAnti, NullAwareAnti, LeftMark, RightMark];
    for (kind, (count, span)) in kinds.into_iter().flat_map(|kind| [(40, 9), (500, 200)].map(|size| (kind, size))) {
        let streamed = usize::from(matches!(kind, Right | RightMark));
        let sides = [0, 1].map(|_| random_rows(&mut random, count, &[span, 3, 20]));
        let case = Case { kind, keys: KEY_LISTS[1], residual: random.random(), form: forms.next().unwrap() };
        for is_hashed in [false, true] {
            let (rel, tables) = case.plan(&sides[0], &sides[1], Some(JoinOrder { streamed, is_hashed }));
            let query = tight(&runners()[0]).start(&rel, true, rel.schema().clone(), &tables).unwrap();
            let monitor = query.monitor();
            let rows = query.flat_map(|batch| lines(&batch.unwrap())).collect::<Vec<_>>();
            let mut sides = sides.clone();
            if is_hashed {
                sides[1 - streamed].reverse();
            }
            assert_eq!(rows, lines(&case.expected(&sides[0], &sides[1]).unwrap()), "{case:?}");
            assert_eq!(spills(&monitor.metrics()) > 0, count == 500, "{case:?}");
        }
    }
}

#[test]
fn unmatched_rows_keep_their_places_where_a_rows_pairs_span_batches() {
    let row = |key, id| vec![Some(key), None, Some(id)];
    let left = Vec::from_iter((0..9).map(|id| row(id % 2, id)));
    let right = Vec::from_iter((0..5000).map(|id| row(1, id)));
    let case = Case { kind: Left, keys: KEY_LISTS[1], residual: true, form: Form::Int };
    let (rel, tables) = case.plan(&[&left[..]; 2].concat(), &right, Some(JoinOrder { streamed: 0, is_hashed: false }));
    let query = runners()[0].start(&rel, true, rel.schema().clone(), &tables).unwrap();
    let rows = query.flat_map(|batch| lines(&batch.unwrap())).collect::<Vec<_>>();
    assert!(rows == lines(&case.expected(&[&left[..]; 2].concat(), &right).unwrap()));
}

#[test]
fn one_long_value_does_not_shorten_the_batches_that_lack_it() {
    let mut tables = Tables::new();
    let left = bind(&mut tables, "l", &vec![vec![Some(1)]; 5000], &[Form::Int]);
    let texts: ArrayRef = Arc::new(StringViewArray::from(vec!["x".repeat(8 << 20), "short".into()]));
    let right = RecordBatch::try_from_iter([("k", Form::Int.store(vec![Some(0), Some(1)])), ("s", texts)]).unwrap();
    let right: Rel = Node::Values(right).into();
    let keys = vec![JoinKey { left: column(&left, 0), right: column(&right, 0), nulls: NullKeys::Differ }];
    let rel: Rel = Node::Join(Join { left, right, kind: Inner, keys, residual: None, order: None }).into();
    let query = runners()[0].start(&rel, false, rel.schema().clone(), &tables).unwrap();
    assert!(query.map(|batch| batch.unwrap().num_rows()).all(|rows| rows >= 1000));
}

#[test]
fn a_build_side_of_one_key_is_joined_a_part_at_a_time() {
    let mut random = seeded(3);
    let [left, right] = [1500, 1600].map(|count| random_rows(&mut random, count, &[1, 1, 3000]));
    for kind in [LeftSemi, RightSemi, LeftMark, RightMark, NullAwareAnti] {
        let case = Case { kind, keys: KEY_LISTS[1], residual: true, form: Form::Int };
        let metrics = &case.check(&[tight(&runners()[0])], &left, &right)[0];
        assert!(spills(metrics) > 0);
    }
}

#[test]
fn a_build_side_filters_the_probe_sides_scan() {
    let mut random = seeded(4);
    let (many, few) = (random_rows(&mut random, 3000, &[1000, 1, 1]), random_rows(&mut random, 10, &[1000, 1, 1]));
    for form in FORMS {
        let case = |kind| Case { kind, keys: KEY_LISTS[1], residual: false, form };
        assert!(
            counter(&case(Inner).check(&runners(), &many, &few)[0], "rows dropped by join keys") > 2500,
            "{form:?}"
        );
        assert_eq!(counter(&case(Left).check(&runners(), &many, &few)[0], "rows dropped by join keys"), 0);
    }
}

#[test]
fn strings_that_match_many_times_become_a_dictionary_if_there_is_room() {
    let mut tables = Tables::new();
    let name = |key: i64| (key % 7 > 0 && key < 9000).then_some(key % 5000 - 2500);
    let probes =
        random_rows(&mut seeded(6), 60_000, &[10_000]).into_iter().map(|row| vec![row[0].map(|key| key + 5000)]);
    let (probes, names) = (Vec::from_iter(probes), Vec::from_iter((0..9000).map(|key| vec![Some(key), name(key)])));
    let left = bind(&mut tables, "l", &probes, &[Form::Int]);
    let right = bind(&mut tables, "r", &names, &[Form::Int, Form::Text]);
    let keys = vec![JoinKey { left: column(&left, 0), right: column(&right, 0), nulls: NullKeys::Differ }];
    let order = Some(JoinOrder { streamed: 0, is_hashed: true });
    let rel: Rel = Node::Join(Join { left, right, kind: Left, keys, residual: None, order }).into();
    let expected = Vec::from_iter(probes.iter().map(|row| vec![row[0].and_then(name)]));
    for (limit, is_encoded) in [(64 << 20, true), (2100 << 10, false)] {
        let runner = Runner::new().with_threads(1).with_any_layout().with_memory_limit(limit);
        let query = runner.start(&rel, true, rel.schema().clone(), &tables).unwrap();
        let found = Vec::from_iter(query.map(|batch| batch.unwrap().project(&[2]).unwrap()));
        assert_eq!(found.iter().any(|batch| batch.column(0).as_any_dictionary_opt().is_some()), is_encoded);
        assert!(found.iter().flat_map(lines).eq(lines(&to_batch(&expected, &[Form::Text]))));
    }
}

#[test]
fn a_key_filter_does_not_pass_below_a_limit() {
    let mut tables = Tables::new();
    let all = bind(&mut tables, "all", &(0..100).map(|key| vec![Some(key)]).collect::<Vec<_>>(), &[Form::Int]);
    let left: Rel = Node::Fetch { input: all, offset: 0, limit: Some(50), with_ties: false }.into();
    let right = bind(&mut tables, "two", &[vec![Some(7)], vec![Some(70)]], &[Form::Int]);
    let keys = vec![JoinKey { left: column(&left, 0), right: column(&right, 0), nulls: NullKeys::Differ }];
    let rel = Node::Join(Join { left, right, kind: LeftSemi, keys, residual: None, order: None }).into();
    assert_eq!(lines(&run(&runners()[1], &rel, &tables).unwrap().0), ["7"]);
}

#[test]
fn batches_of_long_values_are_capped_in_bytes() {
    let mut tables = Tables::new();
    let left = bind(&mut tables, "l", &vec![vec![Some(1)]; 200], &[Form::Int]);
    let long =
        RecordBatch::try_from_iter([("s", Arc::new(StringViewArray::from(vec!["x".repeat(1 << 20)])) as ArrayRef)])
            .unwrap();
    let rel: Rel = Node::Join(Join {
        left,
        right: Node::Values(long).into(),
        kind: Inner,
        keys: vec![],
        residual: None,
        order: None,
    })
    .into();
    let query = runners()[0].start(&rel, false, rel.schema().clone(), &tables).unwrap();
    let sizes: Vec<_> = query.map(|batch| batch.unwrap().num_rows()).collect();
    assert_eq!(sizes.iter().sum::<usize>(), 200);
    assert!(sizes.iter().all(|&rows| rows << 20 <= batch::MAX_BYTES));
}
