//! The aggregate functions, a file for each family.

mod approx_count_distinct;
mod avg;
mod bits;
mod bloom_filter;
mod collect;
pub(super) mod count;
mod count_values;
mod digest;
mod hyperloglog;
mod jvm;
mod moments;
mod pick;
mod pick_by;
mod pivot;
mod running_sum;
mod sets;
mod sum;
mod variance;

use std::sync::LazyLock;

use super::Definition;

const FAMILIES: &[fn() -> Vec<Definition>] = &[
    count::definitions,
    sum::definitions,
    avg::definitions,
    pick::definitions,
    running_sum::definitions,
    variance::definitions,
    moments::definitions,
    bits::definitions,
    pick_by::definitions,
    pivot::definitions,
    collect::definitions,
    sets::definitions,
    count_values::definitions,
    digest::definitions,
    approx_count_distinct::definitions,
    hyperloglog::definitions,
    bloom_filter::definitions,
    jvm::definitions,
];

/// Every built-in aggregate function, in the manual's order.
pub fn definitions() -> &'static [Definition] {
    static ALL: LazyLock<Vec<Definition>> = LazyLock::new(|| FAMILIES.iter().flat_map(|family| family()).collect());
    &ALL
}
