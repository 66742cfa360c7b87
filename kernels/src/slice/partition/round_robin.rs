//! Spark's round robin, which starts each map task at a partition of its own.

use super::{check_partitions, pmod};
use crate::Result;
use crate::slice::random::XorShift;

/// Deals rows to partitions in turn, from where Spark starts for the same map task.
///
/// ```
/// use farro_kernels::spark::partition::RoundRobin;
///
/// let mut ids = [0; 4];
/// RoundRobin::new(0, 3)?.ids(&mut ids)?;
/// assert_eq!(ids.map(|id| (id + 3 - ids[0]) % 3), [0, 1, 2, 0]);
/// # Ok::<(), farro_kernels::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RoundRobin {
    /// A Java int in Spark, so it wraps.
    position: i32,
    partitions: u32,
}

impl RoundRobin {
    /// The dealer for the map task that reads input partition `map_partition`.
    pub fn new(map_partition: i32, partitions: u32) -> Result<Self> {
        check_partitions(partitions)?;
        Ok(Self { position: XorShift::new(map_partition.into()).below(partitions) as i32, partitions })
    }

    /// Writes the partitions of the next `ids.len()` rows.
    pub fn ids(&mut self, ids: &mut [u32]) -> Result<()> {
        let (positions, mut position) = (bytemuck::cast_slice_mut(ids), self.position);
        for slot in positions.iter_mut() {
            position = position.wrapping_add(1);
            *slot = position;
        }
        pmod(positions, self.partitions)?;
        self.position = position;
        Ok(())
    }
}
