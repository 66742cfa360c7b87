//! From the bytes of a Substrait plan to a typed plan, or to every reason why it cannot run.

mod aggregate;
mod datafusion;
mod decode;
mod expression;
mod extension;
mod join;
mod lambda;
mod literal;
mod lost_clauses;
mod messages;
mod read;
mod reference;
mod relation;
mod set;
mod subquery;
mod translator;
mod types;
mod unsafe_row;
mod window;

use farro_expr::function::Functions;
use farro_kernels::arrow::schema::SchemaRef;

use self::messages::substrait as proto;
use crate::error::Refusal;
use crate::rel::{Rel, Source};
use crate::{Error, Result};

/// The largest plan that is accepted, in either encoding.
pub(crate) const MAX_BYTES: usize = 64 << 20;
/// The most messages in a plan, counting a shared relation at each use.
const MAX_MESSAGES: usize = 2_000_000;
/// The deepest nesting of messages. A relation takes two levels, and a function call three.
const MAX_NESTING: usize = 2_000;
/// The deepest nesting of relations.
const MAX_RELATION_DEPTH: usize = 256;
/// The most relations in a plan.
const MAX_RELATIONS: usize = 10_000;

/// Room for the deepest plan that is accepted, several times over even in a build that is not optimized.
const STACK_BYTES: usize = 256 << 20;

/// A plan that is ready to be cut into stages.
pub(crate) struct Translation {
    pub rel: Rel,
    /// The result's column names.
    pub names: Vec<String>,
    /// Whether its meaning may depend on the time zones that its tables are stored in.
    pub heeds_zones: bool,
    /// Whether it casts to a zone that it does not name, which may be another than UTC on any tables.
    pub casts_to_zone: bool,
}

/// The columns of one scan of a table, with the time zones that they are stored in.
pub(crate) struct StoredZones {
    pub source: Source,
    pub zoned: SchemaRef,
    /// Whether it reads one whose zone is not UTC.
    pub has_local_times: bool,
}

/// Decodes, translates and rewrites a plan. All three recurse, so they run on a stack of known size.
pub(crate) fn load(bytes: &[u8], functions: &Functions, physical: bool, zones: &[StoredZones]) -> Result<Translation> {
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("farro-load".into()).stack_size(STACK_BYTES);
        let loading =
            thread.spawn_scoped(scope, || translator::translate(&decode::decode(bytes)?, functions, physical, zones));
        let loading = loading.map_err(|error| Error::Thread(error.into()))?;
        loading.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })
}

/// The refusal of a plan that is past one of the limits.
fn past_limit(limit: usize, of: &str) -> Refusal {
    Refusal::new(format!("the plan is past the limit of {limit} {of}"), "the plan as a whole")
}
