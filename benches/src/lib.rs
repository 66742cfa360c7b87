//! The benchmark cases, written once for the scoreboard and for criterion.

#[cfg(feature = "datafusion")]
pub mod functions;
pub mod kernels;
pub mod race;
pub mod shuffle;

use kernels::compat;
use race::Track;

/// Both sides of every race allocate their output, so they get an allocator that keeps freed memory mapped, as
/// query engines do.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A named list of cases.
pub type Group = (&'static str, fn(&mut dyn Track));

/// Every group. One whose name ends in `-extra` runs only when it is asked for.
pub const GROUPS: &[Group] = &[
    ("arithmetic", compat::arithmetic::standard),
    ("arithmetic-extra", compat::arithmetic::extra),
    ("compare", compat::compare::standard),
    ("compare-extra", compat::compare::extra),
    ("filter", compat::filter::standard),
    ("filter-extra", compat::filter::extra),
    ("select", compat::select::cases),
    ("cast", compat::cast::cases),
    ("aggregate", compat::aggregate::cases),
    ("hash", kernels::hash::standard),
    ("hash-extra", kernels::hash::extra),
    ("partition", kernels::partition::standard),
    ("partition-extra", kernels::partition::extra),
    ("sort", kernels::sort::cases),
    ("sort-extra", kernels::sort::extra),
    ("tables", kernels::tables::cases),
    ("strings", kernels::strings::cases),
    #[cfg(feature = "parquet")]
    ("parquet", kernels::parquet::cases),
    ("pack-extra", kernels::pack::cases),
    #[cfg(feature = "datafusion")]
    ("functions", functions::cases),
    ("shuffle-write", shuffle::writes),
    ("shuffle-read", shuffle::reads),
    ("shuffle-bytes", shuffle::sizes),
    ("shuffle-bytes-extra", shuffle::sizes_when_spilling),
    ("shuffle-growth-extra", shuffle::growth),
];
