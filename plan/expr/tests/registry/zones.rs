//! Time zones far from today. The expected values are Java's `ZonedDateTime`'s.

use std::sync::Arc;

use farro_expr::Expr;
use farro_expr::arrow::array::TimestampSecondArray;
use farro_expr::function::{Dialect, Functions, Invocation};

fn offset(zone: &str, seconds: i64) -> Option<i64> {
    let time = Expr::literal(Arc::new(TimestampSecondArray::from(vec![seconds]).with_timezone("+00:00")));
    let (args, enums) = (&[time, Expr::string(zone)], &["TIMEZONE_OFFSET".to_owned()]);
    let call =
        Invocation { id: None, name: "extract", dialect: Dialect::Standard, args, enums, options: &[], declared: None };
    Functions::default().bind(&call).unwrap().as_literal()?.as_i64()
}

#[test]
fn a_zones_last_rule_holds_for_ever_and_its_first_offset_since_ever() {
    for (zone, seconds, expected) in [
        ("America/New_York", -1_640_012_140_800, -17_762),
        ("America/New_York", 4_108_690_799, -18_000),
        ("America/New_York", 4_108_690_800, -14_400),
        ("America/New_York", 253_377_010_799, -18_000),
        ("America/New_York", 253_377_010_800, -14_400),
        ("America/New_York", 7_827_076_940_399, -18_000),
        ("America/New_York", 7_827_076_940_400, -14_400),
        ("Australia/Sydney", -1_640_012_140_800, 36_292),
        ("Australia/Sydney", 4_110_451_199, 39_600),
        ("Australia/Sydney", 4_110_451_200, 36_000),
        ("Australia/Sydney", 253_378_771_199, 39_600),
        ("Australia/Sydney", 253_378_771_200, 36_000),
        ("Australia/Sydney", 7_827_078_700_799, 39_600),
        ("Australia/Sydney", 7_827_078_700_800, 36_000),
    ] {
        assert_eq!(offset(zone, seconds), Some(expected), "{zone} at {seconds}");
    }
}
