//! Which partition each row goes to.

mod sampler;
mod sorter;

use farro_kernels::arrow::array::ArrayRef;
use farro_kernels::arrow::schema::{Schema, SortOptions};
use farro_kernels::spark::partition::{RangeBounds, RoundRobin, hash_ids};
pub use sampler::RangeSampler;
pub(crate) use sorter::Sorter;

use crate::shape::Shapes;
use crate::{Error, Result};

/// The most partitions that a writer can have, which is also Spark's limit.
pub const MAX_PARTITIONS: u32 = 1 << 24;

/// How rows are assigned to partitions. Hash, range and round robin place every row where Spark does.
///
/// ```
/// use farro_shuffle::Partitioning;
///
/// let by_first_two_columns = Partitioning::hash(vec![0, 1], 200);
/// assert_eq!(by_first_two_columns.partitions(), 200);
/// # Ok::<(), farro_shuffle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Partitioning {
    partitions: u32,
    rule: Rule,
}

#[derive(Clone, Debug)]
enum Rule {
    Hash { keys: Vec<usize> },
    Range { keys: Vec<usize>, bounds: Vec<ArrayRef>, order: Vec<SortOptions> },
    RoundRobin { map_partition: i32, sorted: bool },
    Single,
    Supplied,
}

impl Partitioning {
    /// By Spark's murmur3 hash of the columns at the indices `keys`.
    pub fn hash(keys: Vec<usize>, partitions: u32) -> Self {
        Self { partitions, rule: Rule::Hash { keys } }
    }

    /// By the number of bounds that sort strictly before the row's `keys`, so into one more partition than there are
    /// bounds. `bounds` and `order` have one entry for each key. A [`RangeSampler`] finds bounds.
    pub fn range(keys: Vec<usize>, bounds: Vec<ArrayRef>, order: Vec<SortOptions>) -> Self {
        let partitions = u32::try_from(bounds.first().map_or(0, |bounds| bounds.len()) + 1).unwrap_or(u32::MAX);
        Self { partitions, rule: Rule::Range { keys, bounds, order } }
    }

    /// Evenly, as Spark's map task number `map_partition` deals its rows by default: after sorting them by the hash
    /// and the bytes of their `UnsafeRow`. A retry that sees the same rows in another order places them alike.
    ///
    /// The sort stays within the writer's memory, and decides the order of the rows within a partition too.
    pub fn round_robin(map_partition: i32, partitions: u32) -> Self {
        Self { partitions, rule: Rule::RoundRobin { map_partition, sorted: partitions > 1 } }
    }

    /// Like [`round_robin`](Self::round_robin) without the sort, as with `sortBeforeRepartition` off. It is much
    /// cheaper, and repeatable only if the rows come in the same order.
    pub fn round_robin_unsorted(map_partition: i32, partitions: u32) -> Self {
        Self { partitions, rule: Rule::RoundRobin { map_partition, sorted: false } }
    }

    /// All to one partition. The writer then streams to its sink, and never spills.
    pub fn single() -> Self {
        Self { partitions: 1, rule: Rule::Single }
    }

    /// By the ids given to [`Writer::push_with_ids`](crate::Writer::push_with_ids).
    pub fn supplied(partitions: u32) -> Self {
        Self { partitions, rule: Rule::Supplied }
    }

    /// The number of partitions.
    pub fn partitions(&self) -> u32 {
        self.partitions
    }

    pub(crate) fn sorts_rows(&self) -> bool {
        matches!(self.rule, Rule::RoundRobin { sorted: true, .. })
    }
}

/// A [`Partitioning`] that has been checked against a schema.
pub(crate) enum Assigner {
    Hash { keys: Vec<usize>, partitions: u32 },
    Range { keys: Vec<usize>, bounds: RangeBounds },
    RoundRobin(RoundRobin),
    Single,
    Supplied,
}

impl Assigner {
    pub fn new(Partitioning { partitions, rule }: Partitioning, schema: &Schema) -> Result<Self> {
        if !(1..=MAX_PARTITIONS).contains(&partitions) {
            return Err(Error::InvalidArgument(format!(
                "there can be 1 to {MAX_PARTITIONS} partitions, not {partitions}"
            )));
        }
        let key_types = |keys: &[usize]| -> Result<Vec<_>> {
            let missing = |key| {
                Error::InvalidArgument(format!(
                    "the key is column {key}, but there are {} columns",
                    schema.fields().len()
                ))
            };
            keys.iter()
                .map(|&key| schema.fields().get(key).map(|field| field.data_type()).ok_or_else(|| missing(key)))
                .collect()
        };
        Ok(match rule {
            Rule::Hash { keys } => key_types(&keys).map(|_| Self::Hash { keys, partitions })?,
            Rule::Range { keys, bounds, order } => {
                Shapes::of_types(key_types(&keys)?)?.check(bounds.iter().map(|bounds| bounds.data_type()))?;
                Self::Range { keys, bounds: RangeBounds::new(&bounds, &order)? }
            }
            Rule::RoundRobin { map_partition, .. } => Self::RoundRobin(RoundRobin::new(map_partition, partitions)?),
            Rule::Single => Self::Single,
            Rule::Supplied => Self::Supplied,
        })
    }

    /// Sets the id of each row of `columns`.
    pub fn assign(&mut self, columns: &[ArrayRef], ids: &mut [u32]) -> Result<()> {
        let select = |keys: &[usize]| Vec::from_iter(keys.iter().map(|&key| columns[key].clone()));
        match self {
            Self::Hash { keys, partitions } => hash_ids(&select(keys), *partitions, ids)?,
            Self::Range { keys, bounds } => bounds.ids(&select(keys), ids)?,
            Self::RoundRobin(dealer) => dealer.ids(ids)?,
            Self::Single => ids.fill(0),
            Self::Supplied => unreachable!("the writer has checked that ids came with the rows"),
        }
        Ok(())
    }
}
