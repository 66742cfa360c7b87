//! The aggregate functions, a file for each family.

mod approx_count_distinct;
mod avg;
pub(super) mod count;
mod pick;
mod running_sum;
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
    approx_count_distinct::definitions,
];

/// Every built-in aggregate function, in the manual's order.
pub fn definitions() -> &'static [Definition] {
    static ALL: LazyLock<Vec<Definition>> = LazyLock::new(|| FAMILIES.iter().flat_map(|family| family()).collect());
    &ALL
}
